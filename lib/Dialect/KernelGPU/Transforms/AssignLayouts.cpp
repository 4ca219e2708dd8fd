//===- AssignLayouts.cpp - Give every tile its layout ---------------------===//

#include "Dialect/Kernel/Utils/Scratch.h"
#include "Dialect/KernelGPU/Analysis/Alignment.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"
#include "LayoutChoice.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

namespace {

/// Writes the decisions of a `LayoutChoice` into the types of a grid.
class Distributor {
public:
  Distributor(GridOp grid, BlockShape block)
      : grid(grid), choice(grid, block) {}

  void run();

private:
  void setTypes(Operation *op);
  Layout getWantedLayout(OpOperand &operand);
  Value getInLayout(Value tile, const Layout &layout);
  Value recompute(Operation *op, RankedTensorType type);

  GridOp grid;
  LayoutChoice choice;
  DenseMap<Operation *, Layout> opLayouts;
  DenseMap<std::pair<Value, Type>, Value> versions;
};

} // namespace

void Distributor::setTypes(Operation *op) {
  auto setTypeOfGroup = [&](ValueRange values) {
    for (Value value : values)
      if (isTileType(value.getType()))
        value.setType(withLayout(value.getType(), choice.getLayout(value)));
  };
  if (getDomain(op).empty()) {
    setTypeOfGroup(op->getResults());
    for (Region &region : op->getRegions())
      setTypeOfGroup(region.getArguments());
    return;
  }
  Layout layout = choice.getLayout(op);
  opLayouts.insert({op, layout});
  if (auto reduce = dyn_cast<ReduceOp>(op))
    layout = layout.dropDim(reduce.getDims().front());
  for (Value result : op->getResults())
    if (isTileType(result.getType()))
      result.setType(withLayout(result.getType(), layout));
}

/// The result or the block argument that an operand of an `scf` op becomes.
static Value getSuccessor(OpOperand &operand) {
  Operation *op = operand.getOwner();
  unsigned position = operand.getOperandNumber();
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    return loop.getTiedLoopRegionIterArg(&operand);
  if (isa<scf::ConditionOp>(op))
    return op->getParentOp()->getResult(position - 1);
  if (auto loop = dyn_cast<scf::WhileOp>(op->getParentOp()))
    return loop.getBeforeArguments()[position];
  return op->getParentOp()->getResult(position);
}

Layout Distributor::getWantedLayout(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Value tile = operand.get();
  if (!opLayouts.contains(op))
    return getLayout(getSuccessor(operand).getType());
  // These go to a buffer, from whatever layout they have.
  if (isa<DotOp>(op) && operand.getOperandNumber() < 2)
    return choice.isRecomputed(tile) ? choice.getLayout(tile)
                                     : getLayout(tile.getType());
  const Layout &layout = opLayouts.at(op);
  return isa<BroadcastOp, TransposeOp, ReshapeOp>(op)
             ? getSourceLayout(op, layout)
             : layout;
}

Value Distributor::recompute(Operation *op, RankedTensorType type) {
  Layout layout = getLayout(type);
  if (!isElementwise(op) && op->getNumOperands() == 1)
    layout = getSourceLayout(op, layout);
  OpBuilder builder(op);
  Operation *copy = builder.clone(*op);
  for (OpOperand &operand : copy->getOpOperands())
    if (isTileType(operand.get().getType()))
      operand.set(getInLayout(operand.get(), layout));
  copy->getResult(0).setType(type);
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));
  return copy->getResult(0);
}

Value Distributor::getInLayout(Value tile, const Layout &layout) {
  RankedTensorType type = withLayout(tile.getType(), layout);
  if (type == tile.getType())
    return tile;
  if (Value known = versions.lookup({tile, type}))
    return known;
  OpBuilder builder(tile.getContext());
  builder.setInsertionPointAfterValue(tile);
  Value version = choice.isRecomputed(tile)
                      ? recompute(tile.getDefiningOp(), type)
                      : ConvertOp::create(builder, tile.getLoc(), type, tile);
  return versions[{tile, type}] = version;
}

void Distributor::run() {
  SmallVector<Operation *> kept;
  SmallVector<Operation *> recomputed;
  grid.walk([&](Operation *op) {
    if (op->getNumResults() == 1 && choice.isRecomputed(op->getResult(0)))
      recomputed.push_back(op);
    else if (touchesTiles(op))
      kept.push_back(op);
  });

  for (Operation *op : kept)
    setTypes(op);
  for (Operation *op : kept)
    for (OpOperand &operand : op->getOpOperands())
      if (isTileType(operand.get().getType()))
        operand.set(getInLayout(operand.get(), getWantedLayout(operand)));
  for (Operation *op : llvm::reverse(recomputed))
    op->erase();
}

static SmallVector<Value> reduceInWarps(ImplicitLocOpBuilder &builder,
                                        ReduceOp op, ValueRange sources) {
  int64_t dim = op.getDims().front();
  auto types =
      llvm::map_to_vector(sources.getTypes(), [&](Type source) -> Type {
        return WarpReduceOp::getReducedType(source, dim);
      });
  auto reduce = WarpReduceOp::create(builder, types, sources, dim);
  IRMapping mapping;
  op.getCombiner().cloneInto(&reduce.getCombiner(), mapping);
  IRRewriter rewriter(builder.getContext());
  Operation *yield = reduce.getBody()->getTerminator();
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<CombinedOp>(yield, yield->getOperands());
  return reduce.getResults();
}

/// Where several warps have a part, each then takes all parts and reduces them.
static void distributeReduce(ReduceOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  int64_t dim = op.getDims().front();
  SmallVector<Value> parts = reduceInWarps(builder, op, op.getSources());
  if (Layout layout = getLayout(parts.front().getType());
      layout.splitsAcrossWarps(dim)) {
    auto dims = llvm::to_vector(llvm::seq(layout.getRank()));
    dims[dim] = -1;
    for (Value &part : parts)
      part = ConvertOp::create(
          builder,
          withLayout(part.getType(), layout.mapDims(dims, layout.getRank())),
          part);
    parts = reduceInWarps(builder, op, parts);
  }
  for (auto [result, part] : llvm::zip_equal(op.getResults(), parts)) {
    if (isTileType(result.getType()))
      result.replaceAllUsesWith(
          ReshapeOp::create(builder, result.getType(), part));
    else
      result.replaceAllUsesWith(
          ExtractOp::create(builder, result.getType(), part));
  }
  op.erase();
}

/// Only the first replica runs `op`, so the others get its results from memory.
static void shareResults(Operation *op) {
  for (Value result : op->getResults()) {
    Type type = result.getType();
    if (!result.use_empty() &&
        (!isTileType(type) || getLayout(type).getReplicaMask() != 0))
      spill(result)->getNextNode()->getResult(0).setType(type);
  }
}

static LogicalResult checkReady(GridOp grid) {
  WalkResult walk = grid.walk([](Operation *op) -> WalkResult {
    bool isReady = !touchesTiles(op) || isSimplified(op) ||
                   isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp,
                       scf::ConditionOp>(op);
    for (Value operand : op->getOperands())
      isReady &= !isTileType(operand.getType()) ||
                 (!hasLayout(operand.getType()) &&
                  op->getParentOfType<GridOp>()->isAncestor(
                      operand.getParentRegion()->getParentOp()));
    if (isReady)
      return WalkResult::advance();
    return op->emitOpError("cannot get a layout; this pass runs once, after "
                           "kernel-normalize and kernel-gpu-simplify-ops");
  });
  return failure(walk.wasInterrupted());
}

namespace {
struct AssignLayouts : gpu::impl::AssignLayoutsPassBase<AssignLayouts> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp func = getOperation();
    Builder builder(func);
    if (aligned)
      func->setAttr(kAlignedAttr,
                    builder.getDenseI64ArrayAttr(findVectorArguments(func)));
    for (GridOp grid : func.getOps<GridOp>()) {
      if (failed(checkReady(grid)))
        return signalPassFailure();
      BlockShape block = chooseBlockShape(grid, warpgroups);
      grid->setAttr(kWarpsAttr, builder.getI64IntegerAttr(1 << block.warpBits));
      Distributor(grid, block).run();
      grid.walk([](Operation *op) {
        if (auto reduce = dyn_cast<ReduceOp>(op))
          distributeReduce(reduce);
        else if (isa<AtomicOp, AtomicCasOp, MapOp>(op) && mustRunOnce(op) &&
                 !op->getParentOfType<MapOp>())
          shareResults(op);
      });
    }
  }
};
} // namespace
