//===- Limits.cpp - How large a kernel may be as it is written ------------===//

#include "Dialect/Kernel/IR/Limits.h"

#include "Dialect/Kernel/IR/Ops.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
class LimitChecker {
public:
  /// `depth` counts the regions around `op`, but for the kernel's.
  LogicalResult check(Operation *op, int64_t depth);

private:
  /// What a view or a mask is made of, written out as a tree.
  struct Tree {
    int64_t depth = 0;
    int64_t parts = 0;
  };

  LogicalResult checkTree(Operation *op);

  DenseMap<Value, Tree> trees;
};
} // namespace

static LogicalResult checkRanks(Operation *op, TypeRange types) {
  for (Type type : types) {
    auto ref = dyn_cast<RefType>(type);
    int64_t rank = ref ? ref.getRank() : std::ssize(getShapeOf(type));
    if (rank > kMaxRank)
      return op->emitError(ref ? "an array or a ref" : "a tile")
             << " has at most " << kMaxRank << " dimensions, but got " << rank;
  }
  return success();
}

/// MLIR lets any op carry any attribute. That would hide a misspelt one, and
/// would let a new one change what an old file means.
static LogicalResult checkAttributes(Operation *op) {
  if (!isa_and_present<KernelDialect>(op->getDialect()))
    return success();
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (StringRef name = attribute.getName(); !name.contains('.'))
      return op->emitOpError("has no attribute '")
             << name << "'; give one of your own a prefix, as in 'my." << name
             << "'";
  return success();
}

static int64_t countAxes(Operation *op) {
  if (auto grid = dyn_cast<GridOp>(op))
    return grid.getRank();
  auto loop = dyn_cast<NdLoopOp>(op);
  return loop ? loop.getRank() : 0;
}

LogicalResult LimitChecker::checkTree(Operation *op) {
  bool isView = isa<ViewOp>(op);
  if (!isView && !llvm::any_of(op->getResultTypes(), llvm::IsaPred<MaskType>))
    return success();
  Tree tree;
  for (Value operand : op->getOperands()) {
    if (!isView && !isa<MaskType>(operand.getType()))
      continue;
    Tree part = trees.lookup(operand);
    tree.depth = std::max(tree.depth, part.depth);
    tree.parts = isa<MaskPerHeadOp>(op) ? std::max(tree.parts, part.parts)
                                        : tree.parts + part.parts;
  }
  if (++tree.depth > kMaxHandleDepth)
    return op->emitError(isView ? "views" : "masks")
           << " nest at most " << kMaxHandleDepth << " deep";
  if (++tree.parts > kMaxMaskParts)
    return op->emitError("a mask has at most ")
           << kMaxMaskParts << " parts, counting each use of one, but got "
           << tree.parts << "; store it as a dense mask";
  trees[op->getResult(0)] = tree;
  return success();
}

LogicalResult LimitChecker::check(Operation *op, int64_t depth) {
  if (failed(checkRanks(op, op->getResultTypes())) || failed(checkTree(op)) ||
      failed(checkAttributes(op)))
    return failure();
  if (int64_t axes = countAxes(op); axes > kMaxAxes)
    return op->emitError(isa<GridOp>(op) ? "a grid" : "a kernel.nd_loop")
           << " has at most " << kMaxAxes << " axes, but got " << axes;
  if (op->getNumRegions() != 0 && depth >= kMaxRegionDepth)
    return op->emitError("regions nest at most ") << kMaxRegionDepth << " deep";

  for (Region &region : op->getRegions()) {
    if (failed(checkRanks(op, region.getArgumentTypes())))
      return failure();
    for (Operation &nested : region.getOps())
      if (failed(check(&nested, depth + 1)))
        return failure();
  }
  return success();
}

static LogicalResult checkLaunchWords(FuncOp func) {
  int64_t words = func.getSizeNames().size() +
                  llvm::range_size(func.getRegion().getOps<TemporaryOp>());
  for (Type type : func.getRegion().getArgumentTypes())
    words += 1 + cast<RefType>(type).getRank();
  if (words <= kMaxLaunchWords)
    return success();
  return emitError(func.getLoc(), "a kernel has at most ")
         << kMaxLaunchWords
         << " named sizes, arrays, dimensions of arrays and temporaries in "
            "all, "
            "but got "
         << words;
}

LogicalResult kernel::checkLimits(Operation *root) {
  WalkResult walk = root->walk<WalkOrder::PreOrder>([](FuncOp func) {
    return failed(LimitChecker().check(func, /*depth=*/-1)) ||
                   failed(checkLaunchWords(func))
               ? WalkResult::interrupt()
               : WalkResult::skip();
  });
  return failure(walk.wasInterrupted());
}
