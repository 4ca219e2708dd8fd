//===- CpuTarget.h - Architectures and instruction sets ---------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_CPUTARGET_H
#define KERNELC_RUNTIME_CPUTARGET_H

#include "Runtime/Error.h"

#include <cstdint>
#include <string_view>

namespace kernelc {

/// Each level includes those before it. Module files store these numbers.
enum class CpuIsa : uint8_t {
  /// The baseline of the architecture, and the only level outside x86-64.
  Generic,
  /// x86-64-v3.
  Avx2,
  /// x86-64-v4.
  Avx512,
  /// That with the dot products of AVX512_BF16 and AVX512_VNNI.
  Avx512Bf16,
};

/// "generic", "avx2", "avx512" or "avx512bf16".
std::string_view getName(CpuIsa isa);
Expected<CpuIsa> parseCpuIsa(std::string_view name);

/// As in an LLVM triple: "x86_64", "aarch64" and so on.
std::string_view getHostArchitecture();

/// The best level that the processor and the operating system support, held
/// down to `cap` and to the environment variable KERNELC_CPU_ISA. Fails if that
/// variable names no level.
Expected<CpuIsa> getUsableCpuIsa(std::optional<CpuIsa> cap = std::nullopt);

} // namespace kernelc

#endif // KERNELC_RUNTIME_CPUTARGET_H
