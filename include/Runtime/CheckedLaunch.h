//===- CheckedLaunch.h - What a device is given to run ----------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_CHECKEDLAUNCH_H
#define KERNELC_RUNTIME_CHECKEDLAUNCH_H

#include "Runtime/Executable.h"
#include "Runtime/Report.h"

namespace kernelc {

/// A launch that has passed every check: the arguments match the signature,
/// each is aligned to its element, and none that is written overlaps any.
struct CheckedLaunch {
  std::span<const ArrayView> arguments;
  /// The value of each named size.
  std::span<const int64_t> sizes;
  const LaunchOptions &options;
  /// Flushed once more after the device returns, even if it fails.
  ReportLog &reports;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_CHECKEDLAUNCH_H
