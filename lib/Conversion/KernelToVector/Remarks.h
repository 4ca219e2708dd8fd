//===- Remarks.h - Tells a kernel's author why it is slow -------*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_REMARKS_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_REMARKS_H

#include "Dialect/KernelCPU/Analysis/RegisterTile.h"
#include "Dialect/KernelCPU/IR/Ops.h"

namespace mlir::kernel::cpu {

/// Records that `access` was emitted with an address for each lane. Only the
/// lowering knows, and an analysis that guessed would drift away from it.
void markScattered(Operation *access);

/// `func` must have been lowered, and not yet erased.
void remarkOnSlowPaths(FuncOp func, VectorTarget target, bool unitStride);

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_REMARKS_H
