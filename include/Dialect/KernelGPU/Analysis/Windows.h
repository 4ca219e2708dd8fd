//===- Windows.h - Refs that the copy engine can reach ----------*- C++ -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_ANALYSIS_WINDOWS_H
#define KERNELC_DIALECT_KERNELGPU_ANALYSIS_WINDOWS_H

#include "Dialect/KernelGPU/IR/Ops.h"

namespace mlir::kernel::gpu {

/// A matrix in an argument, whose positions are backed exactly where they lie
/// in that argument. Its columns run along the last dimension, and start at a
/// whole vector.
struct ArrayWindow {
  static std::optional<ArrayWindow> match(Value ref);

  BlockArgument array;
  /// The dimension of the array along which the rows follow each other.
  int64_t rowDim = 0;
  /// For each dimension of the array, the terms of the first position.
  SmallVector<SmallVector<OpFoldResult, 2>> offsets;
};

} // namespace mlir::kernel::gpu

#endif // KERNELC_DIALECT_KERNELGPU_ANALYSIS_WINDOWS_H
