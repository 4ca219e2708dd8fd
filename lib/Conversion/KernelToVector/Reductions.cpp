//===- Reductions.cpp - Loop nests that reduce ----------------------------===//
//
// A reduce has no initial value, so the first element to reach an accumulator
// replaces it. Along a row the accumulators are vector registers; across rows
// they are the result buffers.
//
//===----------------------------------------------------------------------===//

#include "Nests.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

/// A power of two, like the number of lanes.
static constexpr int64_t kVectorsInRun = 128;

static bool combines(Operation *op, ArrayRef<Value> pair) {
  return llvm::equal(op->getOperands(), pair) ||
         (op->hasTrait<OpTrait::IsCommutative>() &&
          llvm::equal(op->getOperands(), llvm::reverse(pair)));
}

/// For each source the one op that combines it, if that is all there is.
static SmallVector<Operation *> getSeparateCombiners(ReduceOp op) {
  Block *body = op.getBody();
  SmallVector<Operation *> combiners;
  for (auto [index, result] :
       llvm::enumerate(body->getTerminator()->getOperands())) {
    Operation *combiner = result.getDefiningOp();
    Value own[] = {body->getArgument(index),
                   body->getArgument(op.getNumResults() + index)};
    if (!combiner || !isElementwise(combiner) ||
        combiner->getNumResults() != 1 || !combines(combiner, own))
      return {};
    combiners.push_back(combiner);
  }
  if (combiners.size() + 1 != body->getOperations().size())
    return {};
  return combiners;
}

/// The value that `combiner` leaves any other unchanged with, if it is known.
static TypedAttr getIdentity(Operation *combiner) {
  Type type = getLoweredElementType(combiner->getResult(0).getType());
  if (auto floatType = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = floatType.getFloatSemantics();
    if (isa<arith::AddFOp>(combiner))
      return FloatAttr::get(type, APFloat::getZero(format, /*Negative=*/true));
    if (isa<arith::MaximumFOp, arith::MinimumFOp>(combiner))
      return FloatAttr::get(
          type, APFloat::getInf(format, isa<arith::MaximumFOp>(combiner)));
  }
  if (isa<arith::AddIOp, arith::OrIOp, arith::XOrIOp, arith::MaxUIOp>(combiner))
    return IntegerAttr::get(type, 0);
  return {};
}

namespace {

/// Combines the lanes of a row, each source in the form that is fastest.
///
/// A maximum or minimum that honours NaN and the sign of zero takes six
/// dependent instructions on x86. So it works on *keys*: integers in the order
/// of the floats, rotated until the NaNs of both signs lie at the winning end.
class RowCombiner {
public:
  RowCombiner(Nest &nest, ReduceOp op)
      : nest(nest), b(nest.b), combiners(getSeparateCombiners(op)) {
    if (!llvm::all_of(combiners, getIdentity))
      combiners.clear();
  }

  /// Whether an error builds up as more elements are combined.
  bool rounds() const {
    return llvm::any_of(combiners, llvm::IsaPred<arith::AddFOp>);
  }
  /// Encoded; empty if they are not known.
  Values getIdentities();
  Values encode(Values elements);
  Values decode(Values sums);
  Values combine(ArrayRef<Value> earlier, ArrayRef<Value> later);

private:
  static bool usesKeys(Operation *combiner) {
    return isa<arith::MaximumFOp, arith::MinimumFOp>(combiner);
  }
  static FloatType getFloatType(Operation *combiner) {
    return cast<FloatType>(combiner->getResult(0).getType());
  }
  /// How far keys are rotated: the number of NaNs of one sign.
  static int64_t getRotation(Operation *combiner);
  /// Reverses the order of the negative numbers, and is its own inverse.
  Value flipNegatives(Value bits);

  Nest &nest;
  CodeBuilder &b;
  /// Empty unless each source has its own, with an identity.
  SmallVector<Operation *> combiners;
};

} // namespace

int64_t RowCombiner::getRotation(Operation *combiner) {
  int64_t nans =
      (int64_t{1} << (getFloatType(combiner).getFPMantissaWidth() - 1)) - 1;
  return isa<arith::MaximumFOp>(combiner) ? -nans : nans;
}

Value RowCombiner::flipNegatives(Value bits) {
  Type element = getElementTypeOrSelf(bits);
  Value magnitude =
      b.constant(element, llvm::maxIntN(element.getIntOrFloatBitWidth()));
  Value signs = b.binary<arith::ShRSIOp>(
      bits, b.constant(element, element.getIntOrFloatBitWidth() - 1));
  return b.binary<arith::XOrIOp>(bits,
                                 b.binary<arith::AndIOp>(signs, magnitude));
}

Values RowCombiner::getIdentities() {
  Values identities;
  for (Operation *combiner : combiners)
    identities.push_back(arith::ConstantOp::create(b, getIdentity(combiner)));
  return encode(identities);
}

Values RowCombiner::encode(Values elements) {
  for (auto [combiner, value] : llvm::zip(combiners, elements)) {
    if (!usesKeys(combiner))
      continue;
    Type bits = b.getIntegerType(getFloatType(combiner).getWidth());
    value = b.add(flipNegatives(b.bitcast(value, bits)), getRotation(combiner));
  }
  return elements;
}

Values RowCombiner::decode(Values sums) {
  for (auto [combiner, value] : llvm::zip(combiners, sums))
    if (usesKeys(combiner))
      value = b.bitcast(flipNegatives(b.add(value, -getRotation(combiner))),
                        getFloatType(combiner));
  return sums;
}

Values RowCombiner::combine(ArrayRef<Value> earlier, ArrayRef<Value> later) {
  if (combiners.empty())
    return nest.combine(earlier, later);
  Values sums;
  for (auto [combiner, x, y] : llvm::zip_equal(combiners, earlier, later)) {
    if (!usesKeys(combiner))
      sums.push_back(b.applyElementwise(combiner, {x, y}).front());
    else
      sums.push_back(isa<arith::MaximumFOp>(combiner) ? b.max(x, y)
                                                      : b.min(x, y));
  }
  return sums;
}

/// Adds up a row in runs, and then the runs. In a single accumulator the error
/// would grow with the length of the row.
static Values accumulateInRuns(Nest &nest, const Position &row,
                               RowCombiner &combiner,
                               ArrayRef<Value> identities,
                               Nest::VectorBody accumulate) {
  CodeBuilder &b = nest.b;
  size_t count = identities.size();
  auto join = [](ArrayRef<Value> run, ArrayRef<Value> earlier) {
    return llvm::to_vector_of<Value>(llvm::concat<const Value>(run, earlier));
  };
  auto closeRun = [&](ArrayRef<Value> state) {
    return combiner.combine(state.drop_front(count), state.take_front(count));
  };
  auto step = [&](TileEvaluator &evaluator, ArrayRef<Value> carried) {
    Value place = b.binary<arith::AndIOp>(
        evaluator.getColumn(), b.i64(kVectorsInRun * nest.lanes - 1));
    Values state = b.ifElse(
        b.equals(place, 0), [&] { return join(identities, closeRun(carried)); },
        [&] { return Values(carried); });
    return join(accumulate(evaluator, ArrayRef(state).take_front(count)),
                ArrayRef(state).drop_front(count));
  };
  return closeRun(nest.walkRow(row, join(identities, identities), step));
}

/// Reduces one row to a uniform value for each source.
static Values reduceRow(Nest &nest, ReduceOp op, const Position &row) {
  CodeBuilder &b = nest.b;
  RowCombiner combiner(nest, op);
  Values inits = combiner.getIdentities();
  bool hasIdentities = !inits.empty();
  if (!hasIdentities)
    for (Type type : op.getSources().getTypes())
      inits.push_back(b.zero(getLoweredElementType(type)));

  // No row is shorter than a vector, so the first one fills every lane.
  auto accumulate = [&](TileEvaluator &evaluator, ArrayRef<Value> sums) {
    nest.runElementwise(evaluator, row);
    Values elements =
        combiner.encode(evaluator.evaluateVectors(op.getSources(), row));
    Values next = combiner.combine(sums, elements);
    if (!hasIdentities)
      next = b.select(b.equals(evaluator.getColumn(), 0), elements, next);
    return b.select(evaluator.getLiveLanes(), next, sums);
  };
  inits = b.splat(inits, nest.lanes);
  Values sums =
      combiner.rounds() && nest.rowLength > 2 * kVectorsInRun * nest.lanes
          ? accumulateInRuns(nest, row, combiner, inits, accumulate)
          : nest.walkRow(row, inits, accumulate);

  for (int64_t half = nest.lanes / 2; half > 0; half /= 2) {
    auto takeHalf = [&](int64_t first) {
      auto picked = llvm::to_vector(llvm::seq(first, first + half));
      return llvm::map_to_vector<6>(sums, [&](Value sum) -> Value {
        return vector::ShuffleOp::create(b, sum, sum, picked);
      });
    };
    Values low = takeHalf(0);
    sums = combiner.combine(low, takeHalf(half));
  }
  for (Value &sum : sums)
    sum = vector::ExtractOp::create(b, sum, 0);
  return combiner.decode(sums);
}

void cpu::lowerReduce(Nest &nest, ReduceOp op) {
  CodeBuilder &b = nest.b;
  SmallVector<const RefDescriptor *> buffers = nest.getResultBuffers();
  nest.forEachRow([&](const Position &row) {
    Position target;
    // Null if no other row reaches the same results.
    Value isFirstRow;
    for (auto [dim, index] : llvm::enumerate(row.index)) {
      if (llvm::is_contained(op.getDims(), dim)) {
        isFirstRow = b.both(isFirstRow, b.equals(index, 0));
        continue;
      }
      if (dim == nest.laneDim)
        target.laneDim = target.index.size();
      target.index.push_back(index);
    }

    auto accumulate = [&](TileEvaluator &evaluator, Values values) {
      if (isFirstRow) {
        Values sums;
        for (const RefDescriptor *buffer : buffers)
          sums.push_back(evaluator.load(*buffer, target));
        values = b.select(isFirstRow, values, nest.combine(sums, values));
      }
      for (auto [buffer, value] : llvm::zip_equal(buffers, values))
        evaluator.store(*buffer, target, value);
    };

    if (!target.laneDim) {
      TileEvaluator single(nest.kernel, {1, 1, b.i64(0), false});
      return accumulate(single, reduceRow(nest, op, row));
    }
    nest.walkRow(row, {}, [&](TileEvaluator &evaluator, ArrayRef<Value>) {
      nest.runElementwise(evaluator, row);
      accumulate(evaluator, evaluator.evaluateVectors(op.getSources(), row));
      return Values();
    });
  });
}
