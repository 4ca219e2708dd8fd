//===- DotEdges.h - The part of a dot that padding spares -------*- C++ -*-===//

#ifndef KERNELC_LIB_DIALECT_KERNELCPU_TRANSFORMS_DOTEDGES_H
#define KERNELC_LIB_DIALECT_KERNELCPU_TRANSFORMS_DOTEDGES_H

#include "Dialect/KernelCPU/IR/Ops.h"

namespace mlir::kernel::cpu {

/// As a microkernel takes them. Each is null if the whole extent counts.
struct DotEdges {
  /// Emits them before `dot`. No tile may be carried by a loop or a branch.
  static DotEdges find(DotOp dot);

  Value rows;
  Value columns;
  Value depth;
};

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_DIALECT_KERNELCPU_TRANSFORMS_DOTEDGES_H
