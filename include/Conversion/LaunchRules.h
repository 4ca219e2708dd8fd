//===- LaunchRules.h - What the host must know about grids ------*- C++ -*-===//

#ifndef KERNELC_CONVERSION_LAUNCHRULES_H
#define KERNELC_CONVERSION_LAUNCHRULES_H

#include "Runtime/GpuCode.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::kernel::gpu {

/// The function that runs a grid.
struct GridEntry {
  std::string name;
  std::vector<kernelc::gpu_step::TensorMap> tensorMaps;
};

/// Fills `steps` and `alignedArguments` from what `convert-kernel-to-nvvm` has
/// recorded about `kernel` in the attributes of `module`.
void readLaunchRules(ModuleOp module, StringRef kernel,
                     kernelc::GpuVariant &variant);

/// Records that. `entries` names the function of each grid of `kernel`.
void writeLaunchRules(Operation *kernel, ArrayRef<GridEntry> entries);

} // namespace mlir::kernel::gpu

#endif // KERNELC_CONVERSION_LAUNCHRULES_H
