//===- LowerMasks.cpp - Lowers masks to loops and comparisons -------------===//

#include "Dialect/Kernel/Transforms/Passes.h"
#include "Elements.h"
#include "Runs.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_LOWERMASKSPASS
#include "Dialect/Kernel/Transforms/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::expr;
using namespace mlir::kernel::masks;

/// How many of the innermost loops of a nest get a second body for full blocks.
/// Each such level doubles the code.
static constexpr int kMaxCopiedLevels = 2;

static MaskPlanOp getPlan(Value plan) {
  return plan.getDefiningOp<MaskPlanOp>();
}

static void replace(Operation *op, ValueRange values) {
  op->replaceAllUsesWith(values);
  op->erase();
}

/// What `op` gives, computed element by element.
static Expr buildMasked(ImplicitLocOpBuilder &builder, MaskApplyOp op) {
  MaskPlanOp plan = getPlan(op.getPlan());
  MaskBlock block =
      getBlock(plan, {builder, op.getRow()}, {builder, op.getColumn()});
  Expr holds = evaluate(buildFormula(builder, plan.getMask(), op.getHead()),
                        block, op.getTransposed());
  Value fill = BroadcastOp::create(builder, op.getType(), op.getFill(),
                                   ArrayRef<int64_t>());
  return select(holds, holds.wrap(op.getSource()), holds.wrap(fill));
}

static void lowerApply(MaskApplyOp op, const BlockTables &tables) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  std::optional<Expr> isFull =
      Classifier(builder, getPlan(op.getPlan()), op.getHead(), tables)
          .isSurelyFull({builder, op.getRow()}, {builder, op.getColumn()});
  auto unmasked = [&] { return Expr(builder, op.getSource()); };
  auto masked = [&] { return buildMasked(builder, op); };
  replace(op, Value(isFull ? branch(*isFull, unmasked, masked) : masked()));
}

static void lowerClassify(MaskClassifyOp op, const BlockTables &tables) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Classifier classifier(builder, getPlan(op.getPlan()), op.getHead(), tables);
  replace(op, Value(classifier.classify({builder, op.getRow()},
                                        {builder, op.getColumn()})));
}

/// The ops in the body of `op` that mask the very block that it is visiting.
static SmallVector<MaskApplyOp> findOwnApplies(MaskForEachOp op) {
  Value row = op.getLine();
  Value column = op.getBlockIndex();
  if (op.getByColumn())
    std::swap(row, column);
  bool headMatters = dependsOnHead(getPlan(op.getPlan()).getMask());
  SmallVector<MaskApplyOp> applies;
  op.walk([&](MaskApplyOp apply) {
    if (apply.getPlan() == op.getPlan() &&
        isEqualConstantIntOrValue(apply.getRow(), row) &&
        isEqualConstantIntOrValue(apply.getColumn(), column) &&
        (!headMatters ||
         isEqualConstantIntOrValue(apply.getHead(), op.getHead())))
      applies.push_back(apply);
  });
  return applies;
}

static void lowerForEach(MaskForEachOp op, const BlockTables &tables,
                         bool mayCopyBody) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<MaskApplyOp> applies = findOwnApplies(op);

  auto copyBody = [&](Span blocks, ValueRange inits, bool isFull) {
    IRMapping mapping;
    ValueRange results = loop(
        blocks.begin, blocks.end, inits, [&](Expr index, ValueRange carried) {
          mapping.map(op.getBlockIndex(), Value(index));
          mapping.map(op.getCarried(), carried);
          for (Operation &nested : op.getBody()->without_terminator())
            builder.clone(nested, mapping);
          return llvm::map_to_vector(
              op.getBody()->getTerminator()->getOperands(),
              [&](Value value) { return mapping.lookupOrDefault(value); });
        });
    for (MaskApplyOp original : applies) {
      auto apply = cast<MaskApplyOp>(mapping.lookup(original.getOperation()));
      ImplicitLocOpBuilder atApply(apply.getLoc(), apply);
      replace(apply, isFull ? Value(apply.getSource())
                            : Value(buildMasked(atApply, apply)));
    }
    return results;
  };
  auto buildRun = [&](Span blocks, ValueRange inits) {
    return copyBody(blocks, inits, /*isFull=*/false);
  };
  auto buildFullRun = [&](Span blocks, ValueRange inits) {
    return copyBody(blocks, inits, /*isFull=*/true);
  };

  Classifier classifier(builder, getPlan(op.getPlan()), op.getHead(), tables);
  replace(op,
          visitRuns(classifier, op.getByColumn() ? Axis::Keys : Axis::Queries,
                    {builder, op.getLine()}, op.getInits(), buildRun,
                    mayCopyBody && !applies.empty() ? RunBuilder(buildFullRun)
                                                    : nullptr));
}

static void lowerMasks(FuncOp func) {
  BlockTables tables;
  for (MaskPlanOp plan : llvm::to_vector(func.getOps<MaskPlanOp>()))
    tables[plan] = buildBlockTable(plan);

  // Loops go first, inner before outer, while they can still see their applies.
  DenseMap<Operation *, int> levelsWithin;
  func.walk([&](MaskForEachOp op) {
    int levels = levelsWithin.lookup(op) + 1;
    if (auto outer = op->getParentOfType<MaskForEachOp>())
      levelsWithin[outer] = std::max(levelsWithin.lookup(outer), levels);
    lowerForEach(op, tables, /*mayCopyBody=*/levels <= kMaxCopiedLevels);
  });
  func.walk([&](MaskClassifyOp op) { lowerClassify(op, tables); });
  func.walk([&](MaskApplyOp op) { lowerApply(op, tables); });

  // The masks and plans are now unused, like many of the scalars built above.
  SmallVector<Operation *> ops;
  func.getBody()->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      op->erase();
}

namespace {
struct LowerMasksPass : kernel::impl::LowerMasksPassBase<LowerMasksPass> {
  void runOnOperation() override { getOperation()->walk(lowerMasks); }
};
} // namespace
