//===- PlanArena.cpp - Place buffers in the arena of a thread -------------===//

#include "Dialect/Kernel/Utils/Arena.h"
#include "Dialect/KernelCPU/IR/Ops.h"
#include "Dialect/KernelCPU/Transforms/Passes.h"
#include "Runtime/CpuAbi.h"

namespace mlir::kernel::cpu {
#define GEN_PASS_DEF_PLANARENAPASS
#include "Dialect/KernelCPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::cpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

static bool needsDenseOperands(Operation *op) {
  return needsBufferedOperands(op) && !isa<MicrokernelOp>(op);
}

/// The microkernel updates a column of rows at once. If they lie a multiple of
/// a large power of two apart, they share a few sets of the L1 cache, and evict
/// each other and the operands. A line between them spreads them out.
static int64_t chooseRowGap(ScratchOp scratch) {
  constexpr int64_t kCollidingBytes = 2048;
  ArrayRef<int64_t> shape = scratch.getType().getShape();
  int64_t bytes = getElementBytes(scratch.getType().getElementType());
  if (shape.size() < 2 || shape.end()[-2] < 2 ||
      shape.back() * bytes % kCollidingBytes != 0)
    return 0;
  bool holdsSums = false;
  for (Operation *user : scratch->getUsers()) {
    if (auto load = dyn_cast<LoadOp>(user);
        load && getLoadedBuffer(load) &&
        llvm::any_of(load->getUsers(), needsDenseOperands))
      return 0;
    auto fusion = dyn_cast<FusionOp>(user->getParentOp());
    holdsSums |= isa<StoreOp>(user) && fusion &&
                 isa_and_nonnull<MicrokernelOp>(fusion.getAnchor());
  }
  return holdsSums ? kLineBytes / bytes : 0;
}

static int64_t getBytes(Operation *op) {
  if (auto pack = dyn_cast<PackOp>(op))
    return pack.getBytes();
  RefType type = cast<ScratchOp>(op).getType();
  auto shape = llvm::to_vector(type.getShape());
  if (auto loop = dyn_cast<RowLoopOp>(op->getParentOp()))
    shape.front() = static_cast<int64_t>(loop.getStep());
  if (auto gap = op->getAttrOfType<IntegerAttr>(kRowGapAttr))
    shape.back() += gap.getInt();
  return ShapedType::getNumElements(shape) *
         getElementBytes(type.getElementType());
}

namespace {
struct PlanArena : cpu::impl::PlanArenaPassBase<PlanArena> {
  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>())
      plan(grid);
  }

  void plan(GridOp grid) {
    Builder builder(&getContext());
    grid.walk([&](ScratchOp scratch) {
      if (int64_t gap = chooseRowGap(scratch))
        scratch->setAttr(kRowGapAttr, builder.getI64IntegerAttr(gap));
    });
    SmallVector<Allocation> allocations =
        findAllocations(grid, llvm::IsaPred<ScratchOp, PackOp>);
    for (Allocation &allocation : allocations)
      allocation.bytes = getBytes(allocation.op);
    sortLargestFirst(allocations);

    Arena arena(kernelc::abi::kBufferAlignment);
    for (const Allocation &allocation : allocations)
      allocation.op->setAttr(kArenaOffsetAttr, builder.getI64IntegerAttr(
                                                   *arena.place(allocation)));
    int64_t bytes =
        allocations.empty() ? 0 : arena.getBytes() + kBufferSlackBytes;
    grid->setAttr(kArenaBytesAttr, builder.getI64IntegerAttr(bytes));
  }
};
} // namespace
