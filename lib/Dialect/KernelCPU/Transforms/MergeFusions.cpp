//===- MergeFusions.cpp - Let a nest consume what it has just made --------===//
//
// In softmax, one nest stores `exp(x - max)` and the next sums it. Merged, the
// sum takes each vector from the register that it was computed in. Neighbours
// that read the same tile merge too, and then load and convert it once.
//
//===----------------------------------------------------------------------===//

#include "Dialect/KernelCPU/Analysis/Accesses.h"
#include "Dialect/KernelCPU/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::kernel::cpu {
#define GEN_PASS_DEF_MERGEFUSIONSPASS
#include "Dialect/KernelCPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::cpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

/// A longer nest gains nothing by merging, and must not regain the long chains
/// that were cut to make it.
constexpr unsigned kMaxProducerOps = 128;
/// Each takes up to four registers.
constexpr unsigned kMaxSums = 2;

/// The fusion that runs just before `fusion`, with no effect in between.
static FusionOp getPrecedingFusion(FusionOp fusion) {
  Operation *op = fusion->getPrevNode();
  while (op && !isa<FusionOp>(op) &&
         (isa<ScratchOp>(op) || isMemoryEffectFree(op)))
    op = op->getPrevNode();
  return dyn_cast_or_null<FusionOp>(op);
}

/// Whether one nest can run the anchors of both, if they have any.
static bool canShareAnchor(Operation *first, Operation *second) {
  auto earlier = dyn_cast_or_null<ReduceOp>(first);
  auto later = dyn_cast_or_null<ReduceOp>(second);
  if (!first)
    return !second || later;
  return earlier && later && earlier.getDims() == later.getDims() &&
         earlier.getNumResults() + later.getNumResults() <= kMaxSums;
}

/// Whether both go over all of one ref, element by element.
static bool readTheSame(ArrayRef<NestAccess> first,
                        ArrayRef<NestAccess> second) {
  auto readsElements = [](NestAccess access) {
    return !access.isWrite() && access.alignment == Alignment::Element;
  };
  return llvm::any_of(first, [&](NestAccess a) {
    return readsElements(a) && llvm::any_of(second, [&](NestAccess b) {
             return readsElements(b) && a.op.getRef() == b.op.getRef();
           });
  });
}

/// Replaces two reduces of one nest by one with the sources of both.
static void joinReduces(ReduceOp first, ReduceOp second) {
  OpBuilder builder(second);
  SmallVector<Value> sources(first.getSources());
  llvm::append_range(sources, second.getSources());
  auto joined =
      ReduceOp::create(builder, second.getLoc(), sources, second.getDims());
  Block *combiner = joined.getBody();
  builder.setInsertionPointToStart(combiner);
  SmallVector<Value> combined;
  for (ReduceOp part : {first, second}) {
    size_t offset = combined.size(), count = part.getNumResults();
    IRMapping copies;
    for (auto [index, argument] :
         llvm::enumerate(part.getBody()->getArguments()))
      copies.map(argument,
                 combiner->getArgument(index / count * sources.size() + offset +
                                       index % count));
    for (Operation &op : part.getBody()->without_terminator())
      builder.clone(op, copies);
    for (Value result : part.getBody()->getTerminator()->getOperands())
      combined.push_back(copies.lookupOrDefault(result));
    part->replaceAllUsesWith(joined.getResults().slice(offset, count));
    part.erase();
  }
  YieldOp::create(builder, joined.getLoc(), combined);
  for (Value result : llvm::reverse(joined.getResults()))
    result.user_begin()->moveAfter(joined);
}

/// Each nest came with its own copy of the producers that they have in common.
static void removeDuplicates(FusionOp fusion) {
  SmallVector<Operation *> kept;
  for (Operation &op : llvm::make_early_inc_range(*fusion.getBody())) {
    if (auto store = dyn_cast<StoreOp>(op)) {
      llvm::erase_if(kept, [&](Operation *other) {
        auto load = dyn_cast<LoadOp>(other);
        return load && mayOverlap(load.getRef(), store.getRef());
      });
      continue;
    }
    if (isAnchor(&op))
      continue;
    auto *same = llvm::find_if(kept, [&](Operation *other) {
      return other->getName() == op.getName() &&
             llvm::equal(other->getOperands(), op.getOperands()) &&
             OperationEquivalence::isEquivalentTo(
                 other, &op, OperationEquivalence::exactValueMatch, nullptr,
                 OperationEquivalence::IgnoreLocations);
    });
    if (same == kept.end()) {
      kept.push_back(&op);
      continue;
    }
    op.replaceAllUsesWith(*same);
    op.erase();
  }
}

static void mergeIntoConsumer(FusionOp producer, FusionOp consumer) {
  Operation *firstAnchor = producer.getAnchor();
  Operation *secondAnchor = consumer.getAnchor();
  if (!canShareAnchor(firstAnchor, secondAnchor) ||
      producer.getDomain() != consumer.getDomain() ||
      llvm::hasNItemsOrMore(*producer.getBody(), kMaxProducerOps + 1))
    return;
  SmallVector<NestAccess> made = getAccesses(producer);
  SmallVector<NestAccess> consumed = getAccesses(consumer);
  if (!canInterleave(made, consumed, Alignment::Element))
    return;

  DenseMap<Value, StoreOp> lastStores;
  for (StoreOp store : producer.getOps<StoreOp>())
    lastStores[store.getRef()] = store;
  SmallVector<std::pair<LoadOp, StoreOp>> forwarded;
  for (LoadOp load : consumer.getOps<LoadOp>()) {
    StoreOp store = lastStores.lookup(load.getRef());
    if (!store)
      continue;
    if (!getLoadedBuffer(load) || !store.coversWholeRef())
      return;
    forwarded.push_back({load, store});
  }
  if (forwarded.empty() && !readTheSame(made, consumed))
    return;

  Block *body = consumer.getBody();
  body->getOperations().splice(body->begin(),
                               producer.getBody()->getOperations());
  producer.erase();
  for (auto [load, store] : forwarded) {
    load.replaceAllUsesWith(store.getValue());
    load.erase();
    if (Value buffer = store.getRef(); buffer.hasOneUse()) {
      store.erase();
      buffer.getDefiningOp()->erase();
    }
  }
  if (firstAnchor)
    joinReduces(cast<ReduceOp>(firstAnchor), cast<ReduceOp>(secondAnchor));
  removeDuplicates(consumer);
}

namespace {
struct MergeFusions : cpu::impl::MergeFusionsPassBase<MergeFusions> {
  void runOnOperation() override {
    getOperation().walk([](FusionOp consumer) {
      if (FusionOp producer = getPrecedingFusion(consumer))
        mergeIntoConsumer(producer, consumer);
    });
  }
};
} // namespace
