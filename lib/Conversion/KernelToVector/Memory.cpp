//===- Memory.cpp - Loads, stores and atomics on lanes --------------------===//

#include "Memory.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

void Address::widen(CodeBuilder &b, int64_t count) {
  if (lanes || !count)
    return;
  lanes = count;
  offsets = b.splat(b.i64(0), count);
}

static Value getLaneMask(CodeBuilder &b, const Address &address) {
  return b.splat(address.mask ? address.mask : b.constant(b.getI1Type(), 1),
                 address.lanes);
}

static Value getLanePointers(CodeBuilder &b, const Address &address) {
  return b.offsetPointer(address.base, address.offsets,
                         getElementBytes(address.element));
}

/// What `body` gives where `condition` holds, and zero elsewhere.
static Value zeroUnless(CodeBuilder &b, Value condition, Type type,
                        function_ref<Value()> body) {
  if (!condition)
    return body();
  return b.ifElse(
      condition, [&] { return Values{body()}; },
      [&] { return Values{b.zero(type)}; })[0];
}

bool cpu::takesEveryOther(const Address &address) {
  DenseIntElementsAttr offsets;
  return address.offsets &&
         matchPattern(address.offsets, m_Constant(&offsets)) &&
         llvm::all_of(llvm::enumerate(offsets.getValues<int64_t>()),
                      [](auto each) {
                        return std::cmp_equal(each.value(), 2 * each.index());
                      });
}

/// One load of twice the lanes is far cheaper than a gather.
static Value loadEveryOther(CodeBuilder &b, const Address &address) {
  int64_t lanes = address.lanes;
  Value mask = getLaneMask(b, address);
  auto spread = llvm::map_to_vector(llvm::seq(2 * lanes), [&](int64_t lane) {
    return lane / 2 + lane % 2 * lanes;
  });
  Type wide = getLanesType(getStorageType(address.element), 2 * lanes);
  Value all = LLVM::MaskedLoadOp::create(
      b, wide, address.base,
      vector::ShuffleOp::create(b, mask, b.zero(mask.getType()), spread),
      b.zero(wide), getElementBytes(address.element));
  auto even = llvm::map_to_vector(llvm::seq(lanes),
                                  [](int64_t lane) { return 2 * lane; });
  return vector::ShuffleOp::create(b, all, all, even);
}

Value cpu::emitLoad(CodeBuilder &b, const Address &address) {
  Type type = getLanesType(getStorageType(address.element), address.lanes);
  unsigned alignment = getElementBytes(address.element);
  Value stored;
  if (takesEveryOther(address))
    stored = loadEveryOther(b, address);
  else if (address.offsets)
    stored = LLVM::masked_gather::create(b, type, getLanePointers(b, address),
                                         getLaneMask(b, address),
                                         ValueRange(b.zero(type)), alignment);
  else if (getLanes(address.mask))
    stored = LLVM::MaskedLoadOp::create(b, type, address.base, address.mask,
                                        b.zero(type), alignment);
  else
    stored = zeroUnless(b, address.mask, type, [&] {
      return LLVM::LoadOp::create(b, type, address.base, alignment);
    });
  return fromStorage(b, stored, address.element);
}

void cpu::emitStore(CodeBuilder &b, Address address, Value value) {
  address.widen(b, getLanes({value, address.mask}));
  Value stored = toStorage(b, b.splat(value, address.lanes));
  unsigned alignment = getElementBytes(address.element);
  if (address.offsets) {
    LLVM::masked_scatter::create(b, stored, getLanePointers(b, address),
                                 getLaneMask(b, address), alignment);
    return;
  }
  // A masked store is slow on some processors even if no lane is on.
  b.ifThen(b.anyLane(address.mask), [&] {
    if (getLanes(address.mask))
      LLVM::MaskedStoreOp::create(b, stored, address.base, address.mask,
                                  alignment);
    else
      LLVM::StoreOp::create(b, stored, address.base, alignment);
  });
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

static Value toBits(CodeBuilder &b, Value value) {
  return b.bitcast(value,
                   b.getIntegerType(value.getType().getIntOrFloatBitWidth()));
}

/// Returns the old bits, and whether they were the expected ones.
static std::pair<Value, Value> compareAndSwap(CodeBuilder &b, Value pointer,
                                              Value expected, Value desired) {
  Value outcome = LLVM::AtomicCmpXchgOp::create(b, pointer, expected, desired,
                                                LLVM::AtomicOrdering::acq_rel,
                                                LLVM::AtomicOrdering::acquire);
  return {LLVM::ExtractValueOp::create(b, outcome, ArrayRef<int64_t>{0}),
          LLVM::ExtractValueOp::create(b, outcome, ArrayRef<int64_t>{1})};
}

static Value updateFloat(CodeBuilder &b, AtomicKind kind, Value pointer,
                         Value value) {
  Type type = value.getType();
  unsigned width = type.getIntOrFloatBitWidth();
  Value guess = LLVM::LoadOp::create(b, b.getIntegerType(width), pointer,
                                     width / 8, false, false, false, false,
                                     LLVM::AtomicOrdering::monotonic);
  auto attempt = [&](ArrayRef<Value> seen) {
    Value old = b.bitcast(seen[0], type);
    Value updated =
        kind == AtomicKind::Add   ? b.binary<arith::AddFOp>(old, value)
        : kind == AtomicKind::Min ? b.binary<arith::MinimumFOp>(old, value)
                                  : b.binary<arith::MaximumFOp>(old, value);
    auto [found, swapped] =
        compareAndSwap(b, pointer, seen[0], toBits(b, updated));
    return Values{b.negate(swapped), found};
  };
  return b.whileLoop(guess, attempt,
                     [](ArrayRef<Value> seen) { return Values(seen); })[0];
}

static Value updateElement(CodeBuilder &b, Operation *op, Value pointer,
                           ArrayRef<Value> values) {
  Type type = values[0].getType();
  auto atomic = dyn_cast<AtomicOp>(op);
  Value oldBits;
  if (!atomic)
    oldBits =
        compareAndSwap(b, pointer, toBits(b, values[0]), toBits(b, values[1]))
            .first;
  else if (isa<FloatType>(type) && atomic.getKind() != AtomicKind::Exchange)
    oldBits = updateFloat(b, atomic.getKind(), pointer, values[0]);
  else
    oldBits = LLVM::AtomicRMWOp::create(b, getIntegerUpdate(atomic.getKind()),
                                        pointer, toBits(b, values[0]),
                                        LLVM::AtomicOrdering::acq_rel);
  return b.bitcast(oldBits, type);
}

Value cpu::emitAtomic(CodeBuilder &b, Operation *op, Address address,
                      ArrayRef<Value> values) {
  Type type = getStorageType(address.element);
  Values stored;
  for (Value value : values)
    stored.push_back(toStorage(b, value));
  auto updateIf = [&](Value enabled, Value pointer, ArrayRef<Value> operands) {
    return zeroUnless(b, enabled, type,
                      [&] { return updateElement(b, op, pointer, operands); });
  };
  if (!address.lanes)
    return fromStorage(b, updateIf(address.mask, address.base, stored),
                       address.element);

  auto updateLane = [&](Value lane, ArrayRef<Value> old) {
    auto pick = [&](Value value) -> Value {
      if (!getLanes(value))
        return value;
      return LLVM::ExtractElementOp::create(b, value, lane);
    };
    Value pointer = b.offsetPointer(
        address.base, address.offsets ? pick(address.offsets) : lane,
        getElementBytes(type));
    Value found = updateIf(pick(address.mask), pointer,
                           llvm::map_to_vector(stored, pick));
    return Values{LLVM::InsertElementOp::create(b, old[0], found, lane)};
  };
  Values old = b.forLoop(b.i64(0), b.i64(address.lanes), b.i64(1),
                         b.zero(getLanesType(type, address.lanes)), updateLane);
  return fromStorage(b, old[0], address.element);
}
