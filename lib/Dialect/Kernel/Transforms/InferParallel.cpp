//===- InferParallel.cpp - Decide undeclared axes -------------------------===//

#include "Dialect/Kernel/Analysis/Independence.h"
#include "Dialect/Kernel/Transforms/Passes.h"

namespace mlir::kernel {

#define GEN_PASS_DEF_INFERPARALLELPASS
#include "Dialect/Kernel/Transforms/Passes.h.inc"

/// Starts with every undeclared axis parallel, and gives them up one at a time.
/// Inner ones go first: a sequential inner axis can free an outer one, as when
/// scratch is reset at its first step.
static void inferParallelAxes(GridOp grid) {
  AxisSet declared = getParallelAxes(grid);
  AxisSet candidates(grid.getRank());
  for (unsigned axis : llvm::seq(grid.getRank()))
    candidates[axis] = grid.getAxisKind(axis) == AxisKind::Undeclared;

  auto giveUpOne = [&] {
    SmallVector<unsigned> axes = llvm::to_vector(candidates.set_bits());
    for (unsigned axis : llvm::reverse(axes)) {
      // Programs that differ on an outer candidate are compared in its turn.
      AxisSet outer = candidates;
      outer.reset(axis, grid.getRank());
      std::optional<std::string> obstacle =
          findObstacle(grid, axis, declared | candidates, declared | outer);
      if (!obstacle)
        continue;
      emitRemark(grid.getLoc())
          << "axis " << axis << " runs sequentially: " << *obstacle;
      grid.setAxisKind(axis, AxisKind::Sequential);
      candidates.reset(axis);
      return true;
    }
    return false;
  };
  while (giveUpOne()) {
  }
  for (unsigned axis : candidates.set_bits())
    grid.setAxisKind(axis, AxisKind::Parallel);
}

namespace {
struct InferParallelPass : impl::InferParallelPassBase<InferParallelPass> {
  void runOnOperation() override { getOperation()->walk(inferParallelAxes); }
};
} // namespace

} // namespace mlir::kernel
