//===- SplitRoles.cpp - A producer beside the consumers -------------------===//

#include "Dialect/KernelGPU/Analysis/ScalarSlice.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"

#include "mlir/IR/Iterators.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_SPLITROLESPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// Erases the views that only the sends used, and what only those needed.
static void eraseUnused(Block &block) {
  block.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

static LogicalResult splitRoles(GridOp grid) {
  Block &body = *grid.getBody();
  SmallVector<SendOp> sends;
  grid.walk([&](SendOp send) { sends.push_back(send); });
  if (sends.empty() || &getConsumerBlock(grid) != &body)
    return success();
  GridMemory memory(grid);
  ScalarSlice slice(grid, memory);
  for (SendOp send : sends)
    if (!slice.addRoot(send))
      return send.emitOpError(
          "depends on a tile, or on memory that the grid writes");

  auto builder = OpBuilder::atBlockEnd(&body);
  auto roles = RolesOp::create(builder, grid.getLoc());
  builder.createBlock(&roles.getProducer());
  IRMapping mapping;
  slice.clone(body, builder, mapping);

  Block &consumers = roles.getConsumers().emplaceBlock();
  for (SendOp send : sends)
    send.erase();
  for (Operation &op : llvm::make_early_inc_range(body))
    if (!isa<ChannelOp, RolesOp>(op))
      op.moveBefore(&consumers, consumers.end());
  eraseUnused(consumers);
  return success();
}

namespace {
struct SplitRoles : gpu::impl::SplitRolesPassBase<SplitRoles> {
  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>())
      if (failed(splitRoles(grid)))
        return signalPassFailure();
  }
};
} // namespace
