//===- GpuTarget.h - The chips that PTX is written for ----------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_GPUTARGET_H
#define KERNELC_RUNTIME_GPUTARGET_H

#include <cstdint>
#include <string_view>

namespace kernelc {

/// Module files store these numbers.
enum class GpuTarget : uint8_t { Sm80, Sm90a };

/// As PTX names it.
constexpr std::string_view getName(GpuTarget target) {
  return target == GpuTarget::Sm80 ? "sm_80" : "sm_90a";
}

} // namespace kernelc

#endif // KERNELC_RUNTIME_GPUTARGET_H
