//===- Peaks.cpp - The most that one core can multiply --------------------===//
//
// Each function returns how many operations it did, or 0 if it does not know
// the processor.
//
//===----------------------------------------------------------------------===//

#include <cstdint>

#if defined(__x86_64__)

/// Twelve sums hide the latency of two multipliers.
#define TWELVE(op, width)                                                      \
  asm volatile(".irp sum,2,3,4,5,6,7,8,9,10,11,12,13\n\t" op " %%" width       \
               "0, %%" width "1, %%" width "\\sum\n\t.endr" ::                 \
                   : "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",   \
                     "xmm9", "xmm10", "xmm11", "xmm12", "xmm13")

static void clearRegisters() {
  asm volatile("vzeroall" ::
                   : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
                     "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13",
                     "xmm14", "xmm15");
}

extern "C" int64_t multiplyWithAvx2(int64_t steps) {
  if (!__builtin_cpu_supports("fma"))
    return 0;
  clearRegisters();
  for (int64_t step = 0; step < steps; ++step)
    TWELVE("vfmadd231ps", "ymm");
  clearRegisters();
  return steps * 12 * 16;
}

extern "C" int64_t multiplyF32(int64_t steps) {
  if (!__builtin_cpu_supports("avx512f"))
    return multiplyWithAvx2(steps);
  clearRegisters();
  for (int64_t step = 0; step < steps; ++step)
    TWELVE("vfmadd231ps", "zmm");
  clearRegisters();
  return steps * 12 * 32;
}

extern "C" int64_t multiplyBf16(int64_t steps) {
  if (!__builtin_cpu_supports("avx512bf16"))
    return multiplyF32(steps);
  clearRegisters();
  for (int64_t step = 0; step < steps; ++step)
    TWELVE("vdpbf16ps", "zmm");
  clearRegisters();
  return steps * 12 * 64;
}

#else
extern "C" int64_t multiplyWithAvx2(int64_t) { return 0; }
extern "C" int64_t multiplyF32(int64_t) { return 0; }
extern "C" int64_t multiplyBf16(int64_t) { return 0; }
#endif
