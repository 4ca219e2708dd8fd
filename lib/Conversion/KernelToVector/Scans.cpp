//===- Scans.cpp - Loop nests that scan -----------------------------------===//

#include "Nests.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

/// Lane `l` of each result is lane `source(l)` of its vector.
static Values permute(CodeBuilder &b, ArrayRef<Value> vectors,
                      function_ref<int64_t(int64_t)> source) {
  auto picked = llvm::map_to_vector(llvm::seq(getLanes(vectors)), source);
  return llvm::map_to_vector<6>(vectors, [&](Value vector) -> Value {
    return vector::ShuffleOp::create(b, vector, vector, picked);
  });
}

/// Scans the lanes of `vectors` upwards, in doubling strides.
static Values scanLanes(Nest &nest, Values vectors) {
  CodeBuilder &b = nest.b;
  for (int64_t stride = 1; stride < nest.lanes; stride *= 2) {
    Values earlier = permute(b, vectors, [&](int64_t lane) {
      return std::max<int64_t>(lane - stride, 0);
    });
    Value isDone =
        b.less(b.laneNumbers(b.getI64Type(), nest.lanes), b.i64(stride));
    vectors = b.select(isDone, vectors, nest.combine(earlier, vectors));
  }
  return vectors;
}

/// Scans one row of the result buffers in place. A reverse scan takes its
/// vectors from the end and turns them round, so that either way the lanes
/// outside the row come last.
static void scanRow(Nest &nest, ScanOp op, const Position &row) {
  CodeBuilder &b = nest.b;
  int64_t lanes = nest.lanes;
  auto orient = [&](ArrayRef<Value> vectors) {
    if (!op.getReverse())
      return Values(vectors);
    return permute(b, vectors, [&](int64_t lane) { return lanes - 1 - lane; });
  };

  auto scanVector = [&](Value done, ArrayRef<Value> totals, Value live) {
    Values index = row.index;
    index[nest.laneDim] =
        op.getReverse() ? b.sub(b.i64(nest.rowLength - lanes), done) : done;
    SmallVector<Address> addresses;
    Values vectors;
    for (const RefDescriptor *buffer : nest.getResultBuffers()) {
      addresses.push_back({buffer->element, buffer->getPointer(b, index),
                           Value(), live, lanes});
      vectors.push_back(emitLoad(b, addresses.back()));
    }
    vectors = scanLanes(nest, orient(vectors));
    vectors =
        b.select(b.equals(done, 0), vectors, nest.combine(totals, vectors));
    for (auto [address, vector] : llvm::zip_equal(addresses, orient(vectors)))
      emitStore(b, address, vector);
    return permute(b, vectors, [&](int64_t) { return lanes - 1; });
  };

  Values totals;
  for (Type type : op.getResultTypes())
    totals.push_back(b.zero(getLanesType(getLoweredElementType(type), lanes)));
  int64_t rest = nest.rowLength % lanes;
  Value whole = b.i64(nest.rowLength - rest);
  totals = b.forLoop(b.i64(0), whole, b.i64(lanes), totals,
                     [&](Value done, ArrayRef<Value> carried) {
                       return scanVector(done, carried, Value());
                     });
  if (rest) {
    Value live = b.less(b.laneNumbers(b.getI64Type(), lanes), b.i64(rest));
    scanVector(whole, totals, orient(live)[0]);
  }
}

void cpu::lowerScan(Nest &nest, ScanOp op) {
  CodeBuilder &b = nest.b;
  SmallVector<const RefDescriptor *> buffers = nest.getResultBuffers();
  auto dim = static_cast<unsigned>(op.getDim());
  bool crossesRows = dim < nest.laneDim;

  auto runRow = [&](const Position &row) {
    Position previous = row;
    Value isFirstRow;
    if (crossesRows) {
      isFirstRow =
          b.equals(row.index[dim], op.getReverse() ? nest.domain[dim] - 1 : 0);
      previous.index[dim] =
          b.select(isFirstRow, row.index[dim],
                   b.add(row.index[dim], op.getReverse() ? 1 : -1));
    }
    nest.walkRow(row, {}, [&](TileEvaluator &evaluator, ArrayRef<Value>) {
      Values values = evaluator.evaluateVectors(op.getSources(), row);
      if (crossesRows) {
        Values earlier;
        for (const RefDescriptor *buffer : buffers)
          earlier.push_back(evaluator.load(*buffer, previous));
        values = b.select(isFirstRow, values, nest.combine(earlier, values));
      }
      for (auto [buffer, value] : llvm::zip_equal(buffers, values))
        evaluator.store(*buffer, row, value);
      return Values();
    });
    if (dim == nest.laneDim)
      scanRow(nest, op, row);
  };
  nest.forEachRow(runRow, op.getReverse() ? std::optional(dim) : std::nullopt);
}
