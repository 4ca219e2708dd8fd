//===- Accesses.cpp - How loop nests touch memory -------------------------===//

#include "Dialect/KernelCPU/Analysis/Accesses.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

SmallVector<Operation *> cpu::getTileProducers(Operation *consumer) {
  SmallVector<Operation *> order;
  DenseSet<Operation *> seen;
  SmallVector<std::pair<Operation *, unsigned>> stack = {{consumer, 0}};
  while (!stack.empty()) {
    auto [op, next] = stack.back();
    if (next == op->getNumOperands()) {
      order.push_back(op);
      stack.pop_back();
      continue;
    }
    ++stack.back().second;
    Value operand = op->getOperand(next);
    Operation *producer = operand.getDefiningOp();
    if (isTileType(operand.getType()) && producer &&
        seen.insert(producer).second)
      stack.push_back({producer, 0});
  }
  order.pop_back();
  return order;
}

/// How the elements of `operand` that its user reads align with the element
/// that the user makes.
static Alignment getOperandAlignment(OpOperand &operand) {
  Operation *user = operand.getOwner();
  if (isa<MicrokernelOp>(user))
    return Alignment::None;
  if (!isa<BroadcastOp, TransposeOp, ReshapeOp, SliceOp>(user))
    return Alignment::Element;
  bool keepsRows =
      getShapeOf(operand.get().getType()).front() ==
          getShapeOf(user->getResult(0).getType()).front() &&
      TypeSwitch<Operation *, bool>(user)
          .Case([](BroadcastOp op) { return op.getDims().front() == 0; })
          .Case([](TransposeOp op) { return op.getPermutation().front() == 0; })
          .Default(true);
  return keepsRows ? Alignment::Row : Alignment::None;
}

SmallVector<NestAccess> cpu::getFusedLoads(Operation *consumer) {
  SmallVector<Operation *> ops = getTileProducers(consumer);
  DenseMap<Operation *, Alignment> alignments;
  auto passToOperands = [&](Operation *op, Alignment own) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isTileType(operand.get().getType()))
        continue;
      Alignment &known =
          alignments.try_emplace(operand.get().getDefiningOp(), own)
              .first->second;
      known = std::min({known, own, getOperandAlignment(operand)});
    }
  };

  passToOperands(consumer, Alignment::Element);
  SmallVector<NestAccess> loads;
  for (Operation *op : llvm::reverse(ops)) {
    Alignment own = alignments[op];
    passToOperands(op, own);
    if (auto load = dyn_cast<LoadOp>(op))
      loads.push_back(
          {load, load.getIndices().empty() ? own : Alignment::None});
  }
  return loads;
}

SmallVector<NestAccess> cpu::getAccesses(FusionOp fusion) {
  SmallVector<NestAccess> accesses;
  Operation *anchor = fusion.getAnchor();
  if (anchor)
    accesses = getFusedLoads(anchor);
  for (StoreOp store : fusion.getOps<StoreOp>()) {
    Operation *producer = store.getValue().getDefiningOp();
    Alignment alignment = Alignment::None;
    if (producer != anchor) {
      llvm::append_range(accesses, getFusedLoads(store));
      if (store.getIndices().empty())
        alignment = Alignment::Element;
    } else if (auto reduce = dyn_cast<ReduceOp>(anchor)) {
      if (!llvm::is_contained(reduce.getDims(), 0))
        alignment = Alignment::Row;
    } else if (cast<ScanOp>(anchor).getDim() != 0) {
      alignment = Alignment::Row;
    }
    accesses.push_back({store, alignment});
  }
  return accesses;
}

/// Whether `dim`, which starts at `first`, surely ends before `position`.
static bool endsBefore(const ViewDim &dim, int64_t first, int64_t position) {
  std::optional<int64_t> size =
      dim.isDropped() ? 1 : getConstantIntValue(dim.size);
  if (!size || *size <= 0)
    return false;
  std::optional<int64_t> last = llvm::checkedMulAdd(*size - 1, dim.step, first);
  return last && *last < position;
}

static bool areDisjoint(const ViewDim &a, const ViewDim &b) {
  std::optional<int64_t> firstOfA = getConstantIntValue(a.offset);
  std::optional<int64_t> firstOfB = getConstantIntValue(b.offset);
  if (!firstOfA || !firstOfB)
    return false;
  int64_t step = std::gcd(a.step, b.step);
  return llvm::mod(*firstOfA, step) != llvm::mod(*firstOfB, step) ||
         endsBefore(a, *firstOfA, *firstOfB) ||
         endsBefore(b, *firstOfB, *firstOfA);
}

bool cpu::mayOverlap(Value first, Value second) {
  if (getRootRef(first) != getRootRef(second))
    return false;
  auto a = first.getDefiningOp<ViewOp>();
  auto b = second.getDefiningOp<ViewOp>();
  if (!a || !b || a.getSource() != b.getSource())
    return true;
  return llvm::none_of(llvm::zip_equal(a.getDims(), b.getDims()),
                       [](auto dims) { return std::apply(areDisjoint, dims); });
}

bool cpu::canInterleave(ArrayRef<NestAccess> first, ArrayRef<NestAccess> second,
                        Alignment unit) {
  for (NestAccess a : first) {
    for (NestAccess b : second) {
      if ((!a.isWrite() && !b.isWrite()) ||
          !mayOverlap(a.op.getRef(), b.op.getRef()))
        continue;
      if (a.op.getRef() != b.op.getRef() ||
          std::min(a.alignment, b.alignment) < unit)
        return false;
    }
  }
  return true;
}

Writers::Writers(Operation *scope) {
  scope->walk([&](Operation *op) {
    if (auto copy = dyn_cast<CopyOp>(op))
      byRoot[getRootRef(copy.getTarget())].push_back(op);
    auto access = dyn_cast<AccessOpInterface>(op);
    if (!access || isa<LoadOp>(op))
      return;
    byRoot[getRootRef(access.getRef())].push_back(op);
    if (!isa<StoreOp>(op))
      atomics.push_back(op);
  });
}

void Writers::forget(AccessOpInterface op) {
  llvm::erase(byRoot[getRootRef(op.getRef())], op.getOperation());
}

/// Whether some block runs `first`, or an op around it, and later `second`.
static bool comesBefore(Operation *first, Operation *second) {
  for (; second && second->getBlock(); second = second->getParentOp())
    if (Operation *peer = second->getBlock()->findAncestorOpInBlock(*first))
      return peer != second && peer->isBeforeInBlock(second);
  return false;
}

bool Writers::mayChangeBefore(LoadOp load, Operation *later) const {
  Value root = getRootRef(load.getRef());
  auto found = byRoot.find(root);
  if (found == byRoot.end())
    return false;

  // In a loop that the load precedes, a write after `later` is also before it.
  Operation *loop = nullptr;
  for (Operation *op = later->getParentOp(); !op->isAncestor(load);
       op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op))
      loop = op;
  auto intervenes = [&](Operation *writer) {
    return (loop && loop->isAncestor(writer)) ||
           (comesBefore(load, writer) && comesBefore(writer, later));
  };
  auto changesLoad = [&](Operation *writer) {
    auto store = dyn_cast<StoreOp>(writer);
    return intervenes(writer) &&
           (!store || mayOverlap(store.getRef(), load.getRef()));
  };
  return llvm::any_of(found->second, changesLoad) ||
         (!isBuffer(root) && llvm::any_of(atomics, intervenes));
}
