//===- HopperOptions.h - Switches for the sm_90a target ---------*- C++ -*-===//

#ifndef KERNELC_COMPILER_HOPPEROPTIONS_H
#define KERNELC_COMPILER_HOPPEROPTIONS_H

#include "Runtime/Error.h"

#include <cstdint>
#include <set>

namespace kernelc {

/// What code for sm_90a has over that for sm_80. See docs/hopper.md.
enum class HopperStep : uint8_t {
  Wgmma,
  Tma,
  Producer,
  Overlap,
  Persistent,
  Epilogue,
  Multicast,
};

/// For finding out which step is wrong or slow.
struct HopperOptions {
  /// Switches off the steps in a list such as "tma,multicast".
  Status switchOff(std::string_view names);
  bool has(HopperStep step) const { return !off.contains(step); }

  /// Differs for options that differ, and is empty for the default ones.
  std::string getSuffix() const;

  std::set<HopperStep> off;
  /// If positive, a longer wait for a channel ends the kernel with a fault.
  int64_t waitSeconds = 0;
};

} // namespace kernelc

#endif // KERNELC_COMPILER_HOPPEROPTIONS_H
