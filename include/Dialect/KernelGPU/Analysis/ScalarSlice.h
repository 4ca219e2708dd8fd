//===- ScalarSlice.h - What one thread can compute ahead --------*- C++ -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_ANALYSIS_SCALARSLICE_H
#define KERNELC_DIALECT_KERNELGPU_ANALYSIS_SCALARSLICE_H

#include "Dialect/KernelGPU/Analysis/Effects.h"

namespace mlir::kernel::gpu {

/// Some ops of a program, with the scalars and the control flow that they
/// depend on. All of that follows from the program's point and from memory that
/// the grid does not write, so any thread can run it at any time.
class ScalarSlice {
public:
  ScalarSlice(GridOp grid, const GridMemory &memory)
      : grid(grid), memory(memory) {}

  // These fail if more than that is needed, and leave the slice unusable.

  bool addValue(Value value);
  /// What decides whether `op` runs, and how often.
  bool addControlOf(Operation *op);
  /// Both, for the operands of `op`; and `op` itself, whatever its effects.
  bool addRoot(Operation *op);

  bool contains(Value value) const { return values.contains(value); }
  bool dependsOnPoint() const;

  /// Clones the part of the slice that is in `block`. Loops and branches keep
  /// only the results that it needs.
  void clone(Block &block, OpBuilder &builder, IRMapping &mapping) const;

private:
  void need(Value value);
  void need(OpOperand &operand);
  void need(Operation *op);
  void needCarried(Operation *op, Value value);
  bool settle();

  GridOp grid;
  const GridMemory &memory;
  DenseSet<Value> values;
  DenseSet<OpOperand *> operands;
  DenseSet<Operation *> ops;
  SmallVector<Value> open;
};

} // namespace mlir::kernel::gpu

#endif // KERNELC_DIALECT_KERNELGPU_ANALYSIS_SCALARSLICE_H
