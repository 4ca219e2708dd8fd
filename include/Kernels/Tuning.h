//===- Tuning.h - Tuning the library's kernels ------------------*- C++ -*-===//

#ifndef KERNELC_KERNELS_TUNING_H
#define KERNELC_KERNELS_TUNING_H

#include "Tuning/Tuner.h"

namespace kernelc::ops {

/// Sets how all later calls of ops, on any thread, are tuned; nothing leaves
/// that to the environment. Returns the setting before. With `Mode::Again`,
/// each kernel is tuned once until the next setting.
std::optional<tuning::Options>
setTuning(std::optional<tuning::Options> options);

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_TUNING_H
