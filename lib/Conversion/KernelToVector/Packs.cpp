//===- Packs.cpp - Packed operands and their caches -----------------------===//
//
// A cache is an array of slots followed by one state byte for each.
//
//===----------------------------------------------------------------------===//

#include "KernelLowering.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

namespace {

enum SlotState : uint8_t { Empty, Filling, Ready };

class Cache {
public:
  Cache(CodeBuilder &b, CacheOp op, Value base, Value slots)
      : b(b), slotBytes(static_cast<int64_t>(op.getSlotBytes())), base(base),
        slots(slots) {}

  Value getSlot(Value slot) {
    return b.offsetPointer(base, b.mul(slot, slotBytes), 1);
  }
  Value getState(Value slot) {
    return b.offsetPointer(getSlot(slots), slot, 1);
  }
  Value encode(SlotState state) { return b.constant(b.getI8Type(), state); }

  /// Returns the state that the slot had. If that is Empty, the caller must
  /// fill it. A slot out of range is forever being filled by someone else.
  Value claim(Value slot);

private:
  CodeBuilder &b;
  int64_t slotBytes;
  Value base;
  Value slots;
};

} // namespace

Value Cache::claim(Value slot) {
  auto swap = [&] {
    Value outcome = LLVM::AtomicCmpXchgOp::create(
        b, getState(slot), encode(Empty), encode(Filling),
        LLVM::AtomicOrdering::acquire, LLVM::AtomicOrdering::acquire);
    return Values{
        LLVM::ExtractValueOp::create(b, outcome, ArrayRef<int64_t>{0})};
  };
  // Looking first keeps the line of state bytes shared among the cores.
  auto lookThenSwap = [&] {
    Value seen =
        LLVM::LoadOp::create(b, b.getI8Type(), getState(slot), 1, false, false,
                             false, false, LLVM::AtomicOrdering::acquire);
    return b.ifElse(b.equals(seen, Empty), swap, [&] { return Values{seen}; });
  };
  return b.ifElse(b.compare(arith::CmpIPredicate::ult, slot, slots),
                  lookThenSwap, [&] { return Values{encode(Filling)}; })[0];
}

void KernelLowering::lower(CacheOp op) {
  Value slots = getScalar(op.getSlots());
  auto slotBytes = static_cast<int64_t>(op.getSlotBytes());
  // Spare slots make room for the slack.
  int64_t spare = llvm::divideCeilSigned(kBufferSlackBytes, slotBytes);
  Value counted = b.select(b.equals(slots, 0), slots, b.add(slots, spare));
  Value base = allocate({counted, b.i64(slotBytes + 1)});
  scalars[op] = base;

  Cache cache(b, op, base, slots);
  b.repeat(slots, [&](Value slot) {
    LLVM::StoreOp::create(b, cache.encode(Empty), cache.getState(slot));
  });
}

/// Null if that is certain.
static Value reachesEnd(CodeBuilder &b, const RefDim &dim) {
  return b.both(b.compare(arith::CmpIPredicate::sge, dim.high, dim.size),
                Value());
}

/// Whether a microkernel can read `ref` as it is.
static Value canBorrow(CodeBuilder &b, const RefDescriptor &ref,
                       bool masksColumns) {
  Value can = b.both(ref.exists, b.equals(ref.dims.back().stride, 1));
  for (const RefDim &dim : ref.dims) {
    can = b.both(can, b.equals(dim.low, 0));
    if (!masksColumns || &dim != &ref.dims.back())
      can = b.both(can, reachesEnd(b, dim));
  }
  return can ? can : b.constant(b.getI1Type(), 1);
}

/// Whether `pack` is only ever a right operand, whose rows are loaded as
/// vectors that `target` can mask.
static bool canMaskColumns(PackOp pack, VectorTarget target) {
  auto isOnlyRhs = [](Operation *load) {
    return isa<LoadOp>(load) &&
           llvm::all_of(load->getUses(), [](OpOperand &use) {
             auto dot = dyn_cast<MicrokernelOp>(use.getOwner());
             return dot && &use == &dot.getRhsMutable();
           });
  };
  return (target.bits >= 512 ||
          getElementBytes(pack.getType().getElementType()) >= 4) &&
         llvm::all_of(pack->getUsers(), isOnlyRhs);
}

void KernelLowering::lower(PackOp op) {
  Value base = getArenaPointer(op);
  Value state;
  Value slot;
  Value slots = b.i64(0);
  std::optional<Cache> cache;
  if (op.getCache()) {
    auto cacheOp = op.getCache().getDefiningOp<CacheOp>();
    slots = getScalar(cacheOp.getSlots());
    slot = getScalar(op.getSlot());
    cache.emplace(b, cacheOp, getScalar(cacheOp), slots);
    state = cache->claim(slot);
    base = LLVM::SelectOp::create(b, b.equals(state, Filling), base,
                                  cache->getSlot(slot));
  }
  RefDescriptor ref = RefDescriptor::getBuffer(
      b, op.getType().getElementType(), base, op.getType().getShape(),
      static_cast<int64_t>(op.getPanelWidth().value_or(0)));
  setRef(op.getBody()->getArgument(0), ref);

  Value fills = cache ? b.negate(b.equals(state, Ready)) : Value();
  if (op.getBorrows()) {
    const RefDescriptor &source = getRef(op.getCopiedRef());
    const RefDim &columns = source.dims.back();
    bool masksColumns =
        reachesEnd(b, columns) && canMaskColumns(op, module.target);
    Value borrows =
        b.both(canBorrow(b, source, masksColumns), b.equals(slots, 0));
    if (!borrows)
      borrows = b.constant(b.getI1Type(), 1);
    fills = b.both(fills, b.negate(borrows));
    ref.base = LLVM::SelectOp::create(b, borrows, source.base, base);
    for (auto [dim, theirs] : llvm::zip(llvm::drop_end(ref.dims), source.dims))
      dim.stride = b.select(borrows, theirs.stride, dim.stride);
    ref.hasSlack = false;
    if (masksColumns)
      ref.backedColumns =
          b.select(borrows, b.max(columns.high, b.i64(0)), columns.size);
  }
  setRef(op, ref);
  b.ifThen(fills, [&] {
    lowerBlock(*op.getBody(), {});
    if (!cache)
      return;
    b.ifThen(b.equals(state, Empty), [&] {
      LLVM::StoreOp::create(b, cache->encode(Ready), cache->getState(slot), 1,
                            false, false, false, LLVM::AtomicOrdering::release);
    });
  });
}
