//===- LowerSchedules.cpp - Lowers nd_loop and planar_snake ---------------===//

#include "Dialect/Kernel/IR/Ops.h"
#include "Dialect/Kernel/Transforms/Passes.h"
#include "IndexExprs.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_LOWERSCHEDULESPASS
#include "Dialect/Kernel/Transforms/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::expr;

/// Dividing in stages keeps every product below the step, so none overflows.
static void lowerSnake(PlanarSnakeOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  bool rowsAreMinor = op.getMinor() == 0;
  Expr step(builder, op.getStep());
  Expr majors(builder, rowsAreMinor ? op.getColumns() : op.getRows());
  Expr minors(builder, rowsAreMinor ? op.getRows() : op.getColumns());
  Expr width = indexConstant(builder, op.getWidthAttr().getInt());

  Expr linesDone = quotient(step, signedMax(majors, 1));
  Expr isCell = (step >= 0) & (majors > 0) & (linesDone < minors);
  Expr band = quotient(linesDone, width);
  Expr bandStart = band * width;
  Expr bandWidth = clamp(minors - bandStart, 1, width);
  Expr stepInBand = step - bandStart * majors;
  Expr rise = quotient(stepInBand, bandWidth);

  Value minor = select(isCell, bandStart + (stepInBand - rise * bandWidth), 0);
  Value major =
      select(isCell, select((band & 1) == 0, rise, majors - 1 - rise), 0);
  op.getRow().replaceAllUsesWith(rowsAreMinor ? minor : major);
  op.getColumn().replaceAllUsesWith(rowsAreMinor ? major : minor);
  op.erase();
}

namespace {
/// One digit of a step of an nd_loop, which is a mixed-radix number: first the
/// coordinates of the tile, then those within it.
struct Digit {
  /// Positive, even in a loop that runs nothing.
  Expr radix;
  /// The digit adds `weight` times its value to index `dim`.
  unsigned dim;
  int64_t weight;
};

/// The digits, most significant first, and how many numbers they can spell.
struct StepSpace {
  SmallVector<Digit> digits;
  Expr size;
};
} // namespace

/// The product of two non-negative values, or the largest index on overflow.
static Expr multiplySaturating(Expr lhs, Expr rhs) {
  auto product = arith::MulUIExtendedOp::create(lhs.getBuilder(), lhs, rhs);
  Expr low = lhs.wrap(product.getLow());
  return select((lhs.wrap(product.getHigh()) == 0) & (low >= 0), low,
                std::numeric_limits<int64_t>::max());
}

static StepSpace getStepSpace(ImplicitLocOpBuilder &builder, NdLoopOp op) {
  SmallVector<Digit> digits;
  SmallVector<Digit> withinTile;
  std::optional<Expr> size;
  for (unsigned dim : llvm::seq(op.getRank())) {
    int64_t tile = op.getTiling() ? (*op.getTiling())[dim] : 1;
    Expr extent = signedMax({builder, op.getExtents()[dim]}, 0);
    Expr tiles = extent;
    if (tile > 1) {
      tiles = quotient(extent, tile);
      extent = tiles * tile;
      withinTile.push_back({indexConstant(builder, tile), dim, 1});
    }
    digits.push_back({signedMax(tiles, 1), dim, tile});
    size = size ? multiplySaturating(*size, extent) : extent;
  }
  llvm::append_range(digits, withinTile);
  return {digits, size ? *size : indexConstant(builder, 1)};
}

/// The leading digit takes whatever the others leave.
static SmallVector<Value> splitIntoDigits(Expr number, ArrayRef<Digit> digits) {
  SmallVector<Value> values(digits.size(), number);
  for (size_t i = digits.size(); i > 1; --i) {
    values[i - 1] = remainder(number, digits[i - 1].radix);
    number = quotient(number, digits[i - 1].radix);
    values[0] = number;
  }
  return values;
}

/// Adds two numbers digit by digit, as on paper.
static SmallVector<Value> addDigits(ValueRange lhs, ValueRange rhs,
                                    ArrayRef<Digit> digits) {
  SmallVector<Value> sums(digits.size());
  std::optional<Expr> carry;
  for (size_t i : llvm::reverse(llvm::seq(digits.size()))) {
    Expr radix = digits[i].radix;
    Expr sum = radix.wrap(lhs[i]) + radix.wrap(rhs[i]);
    if (carry)
      sum = sum + *carry;
    if (i > 0) {
      Expr fits = unsignedLess(sum, radix);
      carry = select(fits, constantLike(sum, 0), 1);
      sum = select(fits, sum, sum - radix);
    }
    sums[i] = sum;
  }
  return sums;
}

static SmallVector<Value> getIndices(ValueRange values, ArrayRef<Digit> digits,
                                     unsigned rank) {
  SmallVector<Value> indices(rank);
  for (auto [value, digit] : llvm::zip_equal(values, digits)) {
    Expr term = digit.radix.wrap(value);
    if (digit.weight != 1)
      term = term * digit.weight;
    Value &index = indices[digit.dim];
    index = index ? term.wrap(index) + term : term;
  }
  return indices;
}

//===----------------------------------------------------------------------===//
// A snake along the steps of a loop
//===----------------------------------------------------------------------===//

/// Moves what computes `value` before `loop`. Fails if it may vary there.
static bool hoistOutOf(NdLoopOp loop, Value value) {
  if (!loop.getRegion().isAncestor(value.getParentRegion()))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() || !isPure(op) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return hoistOutOf(loop, operand); }))
    return false;
  op->moveBefore(loop);
  return true;
}

/// The snakes of fixed extents whose step is that of `loop`.
static SmallVector<PlanarSnakeOp> findSnakesAlong(NdLoopOp loop) {
  // Beside a dot a division costs nothing, but a GPU's registers are scarce.
  if (loop.getRank() != 1 ||
      loop.walk([](DotOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return {};
  SmallVector<PlanarSnakeOp> snakes;
  loop.walk([&](PlanarSnakeOp snake) {
    if (snake.getStep() == loop.getIndices().front())
      snakes.push_back(snake);
  });
  llvm::erase_if(snakes, [&](PlanarSnakeOp snake) {
    return !hoistOutOf(loop, snake.getRows()) ||
           !hoistOutOf(loop, snake.getColumns());
  });
  return snakes;
}

namespace {
/// Follows a snake over the steps `first`, `first + stride` and so on, with two
/// counters of two digits. One holds the band and the step within it. The other
/// holds the rise and the offset in the narrower last band, and waits at the
/// first step that lies there.
class SnakeWalk {
public:
  static constexpr size_t kNumCarried = 4;

  /// Builds what comes before the loop, and appends the counters to `inits`.
  SnakeWalk(PlanarSnakeOp op, Expr first, Expr stride,
            SmallVectorImpl<Value> &inits)
      : op(op), rowsAreMinor(op.getMinor() == 0),
        width(constantLike(first, op.getWidthAttr().getInt())),
        majors(signedMax(
            first.wrap(rowsAreMinor ? op.getColumns() : op.getRows()), 0)),
        minors(signedMax(
            first.wrap(rowsAreMinor ? op.getRows() : op.getColumns()), 0)),
        lastBand(quotient(minors, width)), lastStart(lastBand * width),
        wideSteps(multiplySaturating(lastStart, majors)),
        cells(multiplySaturating(minors, majors)),
        wide(first, stride, multiplySaturating(width, majors)),
        narrow(getFirstNarrowStep(first, stride), stride, minors - lastStart) {
    llvm::append_range(inits, wide.start);
    llvm::append_range(inits, narrow.start);
  }

  /// Replaces the snake with its cell at `step`, and returns the next counters.
  ValueRange advance(Expr step, ValueRange carried) {
    ValueRange inWide = carried.take_front(2);
    ValueRange inNarrow = carried.take_back(2);
    auto yield = [&](Expr minor, Expr major, ValueRange nextWide,
                     ValueRange nextNarrow) {
      scf::YieldOp::create(step.getBuilder(),
                           ValueRange{minor, major, nextWide[0], nextWide[1],
                                      nextNarrow[0], nextNarrow[1]});
    };
    auto buildWide = [&](OpBuilder &, Location) {
      Expr band = step.wrap(inWide[0]);
      Expr stepInBand = step.wrap(inWide[1]);
      Expr rise = quotient(stepInBand, width);
      Expr minor = (band - rise) * width + stepInBand;
      Expr major = getMajor(band, rise);
      yield(minor, major, wide.next(inWide), inNarrow);
    };
    auto buildNarrow = [&](OpBuilder &, Location) {
      Expr isCell = step < cells;
      Expr minor = select(isCell, lastStart + step.wrap(inNarrow[1]), 0);
      Expr major =
          select(isCell, getMajor(lastBand, step.wrap(inNarrow[0])), 0);
      yield(minor, major, inWide, narrow.next(inNarrow));
    };
    ValueRange results = scf::IfOp::create(step.getBuilder(), step < wideSteps,
                                           buildWide, buildNarrow)
                             .getResults();
    op.getRow().replaceAllUsesWith(results[rowsAreMinor ? 0 : 1]);
    op.getColumn().replaceAllUsesWith(results[rowsAreMinor ? 1 : 0]);
    op.erase();
    return results.drop_front(2);
  }

private:
  /// The quotient and remainder of a number that grows by `stride`.
  struct Counter {
    Counter(Expr first, Expr stride, Expr divisor)
        : digits(2, {signedMax(divisor, 1)}),
          start(splitIntoDigits(first, digits)),
          increment(splitIntoDigits(stride, digits)) {}

    SmallVector<Value> next(ValueRange now) const {
      return addDigits(now, increment, digits);
    }

    SmallVector<Digit> digits;
    SmallVector<Value> start;
    SmallVector<Value> increment;
  };

  /// Counted from the start of the last band.
  Expr getFirstNarrowStep(Expr first, Expr stride) const {
    Expr beyond = stride - 1 - remainder(wideSteps - 1 - first, stride);
    return select(first < wideSteps, beyond, first - wideSteps);
  }

  Expr getMajor(Expr band, Expr rise) const {
    return select((band & 1) == 0, rise, majors - 1 - rise);
  }

  PlanarSnakeOp op;
  bool rowsAreMinor;
  Expr width, majors, minors, lastBand, lastStart, wideSteps, cells;
  Counter wide, narrow;
};
} // namespace

//===----------------------------------------------------------------------===//
// The loop
//===----------------------------------------------------------------------===//

/// The loop carries the digits of its step and adds those of the number of
/// workers, so that it divides only before it starts.
static void lowerNdLoop(NdLoopOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<PlanarSnakeOp> snakes = findSnakesAlong(op);
  StepSpace space = getStepSpace(builder, op);
  Expr worker(builder, op.getWorker());
  Expr workers(builder, op.getNumWorkers());
  Expr stride = signedMax(workers, 1);
  Expr hasWork = (worker >= 0) & (worker < workers) & (worker < space.size);
  Expr numSteps =
      select(hasWork, quotient(space.size - 1 - worker, stride) + 1, 0);

  SmallVector<Value> strideDigits = splitIntoDigits(stride, space.digits);
  SmallVector<Value> inits(op.getInits());
  llvm::append_range(inits, splitIntoDigits(worker, space.digits));
  SmallVector<SnakeWalk, 1> walks;
  for (PlanarSnakeOp snake : snakes)
    walks.emplace_back(snake, worker, stride, inits);

  auto buildStep = [&](Expr localIndex, ValueRange carried) {
    ValueRange digits = carried.slice(op.getNumResults(), space.digits.size());
    SmallVector<Value> arguments =
        getIndices(digits, space.digits, op.getRank());
    arguments.append({localIndex, numSteps});
    llvm::append_range(arguments, carried.take_front(op.getNumResults()));

    SmallVector<Value> nextCounters;
    ValueRange counters =
        carried.drop_front(op.getNumResults() + digits.size());
    for (SnakeWalk &walk : walks) {
      llvm::append_range(
          nextCounters,
          walk.advance(localIndex.wrap(arguments.front()),
                       counters.take_front(SnakeWalk::kNumCarried)));
      counters = counters.drop_front(SnakeWalk::kNumCarried);
    }

    Operation *yield = op.getBody()->getTerminator();
    IRRewriter rewriter(op.getContext());
    rewriter.mergeBlocks(op.getBody(), builder.getBlock(), arguments);
    SmallVector<Value> next(yield->getOperands());
    yield->erase();
    llvm::append_range(next, addDigits(digits, strideDigits, space.digits));
    llvm::append_range(next, nextCounters);
    return next;
  };
  ValueRange results =
      loop(indexConstant(builder, 0), numSteps, inits, buildStep);
  op.replaceAllUsesWith(results.take_front(op.getNumResults()));
  op.erase();
}

namespace {
struct LowerSchedulesPass
    : kernel::impl::LowerSchedulesPassBase<LowerSchedulesPass> {
  void runOnOperation() override {
    getOperation()->walk(lowerNdLoop);
    getOperation()->walk(lowerSnake);
  }
};
} // namespace
