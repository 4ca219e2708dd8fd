//===- ComputeOps.cpp - Dots, reductions and maps -------------------------===//

#include "Semantics.h"

#include "Runtime/Stop.h"

namespace mlir::kernel::interp {

//===----------------------------------------------------------------------===//
// Dots
//===----------------------------------------------------------------------===//

namespace {
struct DotShape {
  int64_t batches, rows, columns, depth;
};
} // namespace

/// The operand with its last two dimensions in the order that the product
/// takes. A transposed one is put in `spare`.
static const Tile &orient(Machine &machine, Value operand, bool isTransposed,
                          Tile &spare) {
  const Tile &tile = machine.getTile(operand);
  if (!isTransposed)
    return tile;
  ArrayRef<int64_t> shape = getShapeOf(operand.getType());
  Index permutation = llvm::to_vector<4>(llvm::seq<int64_t>(std::ssize(shape)));
  std::swap(permutation.end()[-1], permutation.end()[-2]);
  transposeTile(shape, tile, permutation, spare);
  return spare;
}

/// Floats sum in `double`, and integers in a `Word`, which wraps.
template <typename Sum>
static std::vector<Sum> widen(const Tile &tile, Value value, bool isUnsigned) {
  ElementType type(value.getType());
  std::vector<Sum> wide(tile.size());
  llvm::transform(tile.words, wide.begin(), [&](Word word) -> Sum {
    if constexpr (std::is_same_v<Sum, double>)
      return type.toDouble(word);
    else
      return isUnsigned ? word : type.toSigned(word);
  });
  return wide;
}

/// Adds the product of one row and a matrix to `sums`.
template <typename Sum>
static void multiplyRow(const Sum *row, const Sum *matrix, Sum *__restrict sums,
                        int64_t depth, int64_t columns) {
  int64_t k = 0;
  for (; k + 4 <= depth; k += 4, matrix += 4 * columns)
    for (int64_t n = 0; n < columns; ++n)
      sums[n] += (row[k] * matrix[n] + row[k + 1] * matrix[columns + n]) +
                 (row[k + 2] * matrix[2 * columns + n] +
                  row[k + 3] * matrix[3 * columns + n]);
  for (; k < depth; ++k, matrix += columns)
    for (int64_t n = 0; n < columns; ++n)
      sums[n] += row[k] * matrix[n];
}

template <typename Sum>
static std::vector<Sum> multiply(Machine &machine, DotOp op, DotShape shape,
                                 const Tile &lhs, const Tile &rhs) {
  auto [batches, rows, columns, depth] = shape;
  auto left = widen<Sum>(lhs, op.getLhs(), op.getLhsUnsigned());
  auto right = widen<Sum>(rhs, op.getRhs(), op.getRhsUnsigned());
  std::vector<Sum> sums;
  if (Value acc = op.getAcc())
    sums = widen<Sum>(machine.getTile(acc), acc, false);
  sums.resize(batches * rows * columns);
  const std::atomic<bool> &stop = kernelc::StopScope::getFlag();
  for (int64_t row = 0; row < batches * rows && !stop; ++row)
    multiplyRow(&left[row * depth], &right[row / rows * depth * columns],
                &sums[row * columns], depth, columns);
  return sums;
}

/// An unwritten operand spoils its row or column even against a zero, since it
/// may be NaN.
static void shadeProduct(DotShape shape, const Tile &lhs, const Tile &rhs,
                         Tile &result) {
  auto [batches, rows, columns, depth] = shape;
  std::vector<Origin> ofRow(batches * rows), ofColumn(batches * columns);
  for (int64_t i = 0; i < std::ssize(lhs.origins); ++i)
    if (lhs.origins[i])
      ofRow[i / depth] = lhs.origins[i];
  for (int64_t i = 0; i < std::ssize(rhs.origins); ++i)
    if (rhs.origins[i])
      ofColumn[i / (depth * columns) * columns + i % columns] = rhs.origins[i];
  for (int64_t row = 0, i = 0; row < batches * rows; ++row)
    for (int64_t n = 0; n < columns; ++n, ++i)
      result.setOrigin(i, result.getOrigin(i) | ofRow[row] |
                              ofColumn[row / rows * columns + n]);
}

LogicalResult execute(Machine &machine, DotOp op) {
  ArrayRef<int64_t> extents = op.getType().getShape();
  Tile &result = machine.getTile(op);
  result.reset(countElements(extents));
  DotShape shape{countElements(extents.drop_back(2)), extents.end()[-2],
                 extents.back(), op.getDepth()};
  Tile spareLhs, spareRhs;
  const Tile &lhs =
      orient(machine, op.getLhs(), op.getLhsTransposed(), spareLhs);
  const Tile &rhs =
      orient(machine, op.getRhs(), op.getRhsTransposed(), spareRhs);

  ElementType type(op.getType());
  if (type.isFloat())
    llvm::transform(multiply<double>(machine, op, shape, lhs, rhs),
                    result.words.begin(),
                    [&](double sum) { return type.fromDouble(sum); });
  else
    llvm::transform(multiply<Word>(machine, op, shape, lhs, rhs),
                    result.words.begin(),
                    [&](Word sum) { return type.wrap(sum); });

  if (Value acc = op.getAcc())
    result.origins = machine.getTile(acc).origins;
  if (!lhs.origins.empty() || !rhs.origins.empty())
    shadeProduct(shape, lhs, rhs, result);
  return success();
}

//===----------------------------------------------------------------------===//
// Reductions and scans
//===----------------------------------------------------------------------===//

namespace {

/// One tile for each source of a reduce or a scan.
using Tiles = std::vector<Tile>;

/// Runs a combiner on many pairs at once, which it can since its ops are all
/// elementwise. A plain float sum is made in double instead.
class Combiner {
public:
  template <typename OpTy>
  Combiner(Machine &machine, OpTy op)
      : machine(machine), body(*op.getBody()),
        isFloatSum(isa_and_present<arith::AddFOp>(op.getSimpleCombiner())),
        type(op.getSources().front().getType()) {}

  /// Brings a source to the form that `combine` takes, and a result back.
  void widen(Tile &tile) const {
    if (isFloatSum)
      for (Word &word : tile.words)
        word = std::bit_cast<Word>(type.toDouble(word));
  }
  void narrow(Tile &tile) const {
    if (isFloatSum)
      for (Word &word : tile.words)
        word = type.fromDouble(std::bit_cast<double>(word));
  }

  /// Leaves the combinations in `earlier`.
  LogicalResult combine(Tiles &earlier, const Tiles &later) {
    int64_t length = earlier.front().size();
    if (isFloatSum) {
      for (int64_t i = 0; i < length; ++i) {
        Element a = earlier.front().get(i), b = later.front().get(i);
        double sum =
            std::bit_cast<double>(a.word) + std::bit_cast<double>(b.word);
        earlier.front().set(i, {std::bit_cast<Word>(sum), a.origin | b.origin});
      }
      return success();
    }

    for (auto [number, first, second] : llvm::enumerate(earlier, later)) {
      machine.getTile(body.getArgument(number)) = first;
      machine.getTile(body.getArgument(earlier.size() + number)) = second;
    }
    if (failed(machine.run(body)))
      return failure();
    for (auto [tile, value] : llvm::zip(earlier, body.back().getOperands())) {
      const Tile &combined = machine.getTile(value);
      if (combined.size() == length)
        tile = combined;
      else
        tile.fill(length, combined.get(0));
    }
    return success();
  }

private:
  Machine &machine;
  Block &body;
  bool isFloatSum;
  ElementType type;
};

/// A tile as `[outer, length, inner]` around one of its dimensions.
struct Lines {
  Lines(Value tile, size_t dim) {
    ArrayRef<int64_t> shape = getShapeOf(tile.getType());
    outer = countElements(shape.take_front(dim));
    length = shape[dim];
    inner = countElements(shape.drop_front(dim + 1));
  }

  /// Where the `[outer, inner]` elements at one place along it lie.
  Layout getSlice(int64_t place) const {
    return {{length * inner, 1}, place * inner};
  }

  int64_t outer, length, inner;
};

} // namespace

LogicalResult execute(Machine &machine, ReduceOp op) {
  ArrayRef<int64_t> shape = getShapeOf(op.getSources().front().getType());
  Index permutation(op.getDims());
  for (int64_t dim = 0; dim < std::ssize(shape); ++dim)
    if (!llvm::is_contained(op.getDims(), dim))
      permutation.push_back(dim);

  // Each source becomes rows with one element for each of the result. Every
  // round combines neighbouring rows, so sums are pairwise.
  Combiner combiner(machine, op);
  size_t count = op.getSources().size();
  Tiles rows(count), even(count), odd(count);
  for (auto [tile, source] : llvm::zip(rows, op.getSources())) {
    transposeTile(shape, machine.getTile(source), permutation, tile);
    combiner.widen(tile);
  }
  int64_t width = countElements(getShapeOf(op.getType(0)));
  for (int64_t height = rows.front().size() / width; height > 1;) {
    int64_t pairs = height / 2;
    for (size_t i = 0; i < count; ++i) {
      extractWindow({pairs, width}, rows[i], {{2 * width, 1}}, even[i]);
      extractWindow({pairs, width}, rows[i], {{2 * width, 1}, width}, odd[i]);
    }
    if (failed(combiner.combine(even, odd)))
      return failure();
    height -= pairs;
    for (size_t i = 0; i < count; ++i) {
      Tile &next = odd[i];
      next.reset(height * width);
      copyWindow(pairs * width, even[i], {{1}}, next, {{1}});
      if (height > pairs)
        copyWindow(width, rows[i], {{1}, 2 * pairs * width}, next,
                   {{1}, pairs * width});
      std::swap(rows[i], next);
    }
  }

  for (auto [tile, result] : llvm::zip(rows, op.getResults())) {
    combiner.narrow(tile);
    machine.getTile(result) = tile;
  }
  return success();
}

LogicalResult execute(Machine &machine, ScanOp op) {
  Combiner combiner(machine, op);
  Lines lines(op.getSources().front(), op.getDim());
  Index slice{lines.outer, lines.inner};
  Layout packed{getRowMajorStrides(slice)};

  // The results start as the sources, and are updated one slice at a time.
  SmallVector<Tile *> results;
  for (auto [result, source] : llvm::zip(op.getResults(), op.getSources())) {
    results.push_back(&(machine.getTile(result) = machine.getTile(source)));
    combiner.widen(*results.back());
  }
  Tiles running(results.size()), next(results.size());
  for (int64_t step = 0; step < lines.length; ++step) {
    Layout place =
        lines.getSlice(op.getReverse() ? lines.length - 1 - step : step);
    for (auto [result, tile] : llvm::zip(results, step ? next : running))
      extractWindow(slice, *result, place, tile);
    if (step && failed(combiner.combine(running, next)))
      return failure();
    for (auto [result, tile] : llvm::zip(results, running))
      copyWindow(slice, tile, packed, *result, place);
  }
  for (Tile *result : results)
    combiner.narrow(*result);
  return success();
}

template <typename OpTy>
static LogicalResult findExtreme(Machine &machine, OpTy op) {
  ElementType type(op.getSource().getType());
  bool isUnsigned = op.getIsUnsigned() || type.getWidth() == 1;
  auto exceeds = [](auto a, auto b) {
    return std::is_same_v<OpTy, ArgMaxOp> ? a > b : a < b;
  };
  auto beats = [&](Word a, Word b) {
    if (!type.isFloat())
      return isUnsigned ? exceeds(a, b)
                        : exceeds(type.toSigned(a), type.toSigned(b));
    double x = type.toDouble(a), y = type.toDouble(b);
    return exceeds(x, y) || (std::isnan(x) && !std::isnan(y));
  };

  Lines lines(op.getSource(), op.getDim());
  const Tile &source = machine.getTile(op.getSource());
  ElementType resultType(op.getType());
  Tile &result = machine.getTile(op);
  result.reset(lines.outer * lines.inner);
  for (int64_t i = 0; i < result.size(); ++i) {
    int64_t first =
        i / lines.inner * lines.length * lines.inner + i % lines.inner;
    int64_t best = 0;
    Origin origin;
    for (int64_t place = 0; place < lines.length; ++place) {
      Element element = source.get(first + place * lines.inner);
      origin = origin | element.origin;
      if (beats(element.word, source.words[first + best * lines.inner]))
        best = place;
    }
    result.set(i, {resultType.wrap(best), origin});
  }
  return success();
}

LogicalResult execute(Machine &machine, ArgMaxOp op) {
  return findExtreme(machine, op);
}

LogicalResult execute(Machine &machine, ArgMinOp op) {
  return findExtreme(machine, op);
}

//===----------------------------------------------------------------------===//
// Maps
//===----------------------------------------------------------------------===//

LogicalResult execute(Machine &machine, MapOp op) {
  ArrayRef<int64_t> shape = getShapeOf(op.getSources().front().getType());
  int64_t count = countElements(shape);
  for (Value result : op.getResults())
    machine.getTile(result).reset(count);

  Block &body = *op.getBody();
  Timeline &timeline = machine.getTimeline();
  timeline.beginMap(shape);
  for (int64_t i = 0; i < count; ++i) {
    timeline.beginElement(i);
    for (auto [argument, source] :
         llvm::zip(body.getArguments(), op.getSources()))
      machine.getTile(argument).fill(1, machine.getTile(source).get(i));
    if (failed(machine.run(body)))
      return failure();
    for (auto [result, value] :
         llvm::zip(op.getResults(), body.back().getOperands()))
      machine.getTile(result).set(i, machine.getTile(value).get(0));
    timeline.endElement();
  }
  timeline.endMap();
  return success();
}

} // namespace mlir::kernel::interp
