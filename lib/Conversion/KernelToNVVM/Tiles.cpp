//===- Tiles.cpp - Ops that each thread does alone ------------------------===//

#include "GridLowering.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

static Values applyToScalars(CodeBuilder &b, Operation *op,
                             ArrayRef<Value> operands) {
  // For a conversion to i1, LLVM's NVPTX only tests whether the bits are zero.
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) &&
      getElementTypeOrSelf(op->getResult(0)).isInteger(1))
    return {b.castInteger(
        arith::FPToSIOp::create(b, b.getI32Type(), operands.front()),
        b.getI1Type())};
  return b.applyElementwise(op, operands);
}

void gpu::lowerElementwise(GridLowering &grid, Operation *op) {
  int64_t count = countSlots(op->getResult(0).getType());
  SmallVector<Values> results(op->getNumResults());
  // After a broadcast many slots hold the same values.
  DenseMap<Values, Values> known;
  for (int64_t slot = 0; slot < count; ++slot) {
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(
          grid.get(operand)[isTileType(operand.getType()) ? slot : 0]);
    Values &computed = known[operands];
    if (computed.empty())
      computed = applyToScalars(grid.b, op, operands);
    for (auto [result, value] : llvm::zip_equal(results, computed))
      result.push_back(value);
  }
  for (auto [result, values] : llvm::zip_equal(op->getResults(), results))
    grid.set(result, values);
}

void gpu::lowerIota(GridLowering &grid, IotaOp op) {
  CodeBuilder &b = grid.b;
  int64_t dim = op.getDim();
  Value origin = b.castInteger(grid.getOrigin(getLayout(op.getType()), dim),
                               getLoweredElementType(op.getType()));
  Slots slots = getSlots(op.getType());
  DenseMap<int64_t, Value> positions;
  for (int64_t offset : slots.getOffsets(dim))
    positions[offset] = b.add(origin, offset);
  Values values;
  for (int64_t slot = 0; slot < slots.size(); ++slot)
    values.push_back(positions.at(slots[slot][dim]));
  grid.set(op, values);
}

void gpu::lowerMovement(GridLowering &grid, Operation *op) {
  Value source = op->getOperand(0);
  Slots slots = getSlots(op->getResult(0).getType());
  Values values(slots.size(), grid.get(source).front());
  if (isTileType(source.getType())) {
    Slots sourceSlots = getSlots(source.getType());
    SmallVector<int64_t> dims = getSourceDims(op);
    for (auto [slot, value] : llvm::enumerate(values)) {
      Coordinates from(getShapeOf(source.getType()).size(), 0);
      for (auto [dim, offset] : llvm::zip_equal(dims, slots[slot]))
        if (dim >= 0)
          from[dim] = offset;
      value = grid.get(source)[*sourceSlots.find(from)];
    }
  }
  grid.set(op->getResult(0), values);
}

namespace {

/// Values that a loop can pick from, in the thread's local memory.
class LocalArray {
public:
  LocalArray(CodeBuilder &b, ArrayRef<Value> values)
      : b(b), element(values.front().getType()), words(b.storeWords(values)) {}

  Value get(Value position) {
    return LLVM::LoadOp::create(b, element,
                                b.offsetPointer(words, position, 8));
  }
  void set(Value position, Value value) {
    LLVM::StoreOp::create(b, value, b.offsetPointer(words, position, 8));
  }

private:
  CodeBuilder &b;
  Type element;
  Value words;
};

} // namespace

/// A body may be long, so it is not repeated for each slot.
void gpu::lowerMap(GridLowering &grid, MapOp op) {
  CodeBuilder &b = grid.b;
  Type type = op.getSources().front().getType();
  Layout layout = getLayout(type);
  Slots slots = getSlots(type);
  Value runs = mustRunOnce(op) ? grid.isFirstReplica(layout) : Value();
  Values active;
  for (int64_t slot = 0; slot < slots.size(); ++slot)
    active.push_back(b.anyLane(
        b.both(runs, grid.isLive(layout, getShapeOf(type), slots[slot]))));

  Values zeros;
  for (Type result : op.getResultTypes())
    zeros.push_back(b.zero(getLoweredElementType(result)));
  auto runIf = [&](Value isActive, ArrayRef<Value> elements) {
    llvm::SaveAndRestore inMap(grid.isInMap, true);
    return b.ifElse(
        isActive, [&] { return grid.lowerBlock(*op.getBody(), elements); },
        [&] { return zeros; });
  };
  if (slots.size() == 1) {
    for (auto [result, value] :
         llvm::zip_equal(op.getResults(),
                         runIf(active.front(), grid.getAll(op.getSources()))))
      grid.set(result, value);
    return;
  }

  LocalArray flags(b, active);
  SmallVector<LocalArray> sources;
  SmallVector<LocalArray> results;
  for (Value source : op.getSources())
    sources.emplace_back(b, grid.get(source));
  for (Value zero : zeros)
    results.emplace_back(b, Values(slots.size(), zero));
  b.repeat(b.i64(slots.size()), [&](Value slot) {
    Values elements;
    for (LocalArray &source : sources)
      elements.push_back(source.get(slot));
    for (auto [result, value] :
         llvm::zip_equal(results, runIf(flags.get(slot), elements)))
      result.set(slot, value);
  });
  for (auto [result, array] : llvm::zip_equal(op.getResults(), results)) {
    Values values;
    for (int64_t slot = 0; slot < slots.size(); ++slot)
      values.push_back(array.get(b.i64(slot)));
    grid.set(result, values);
  }
}
