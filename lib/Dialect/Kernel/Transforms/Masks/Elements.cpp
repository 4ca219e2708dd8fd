//===- Elements.cpp - Evaluating a mask element by element ----------------===//
//
// A structured mask lets each query attend to one span of keys. The ends of the
// spans are worked out once per query, as 32-bit positions within the block,
// and conjunctions and the lengths only tighten them. So a causal mask costs
// one comparison for each element, and a local one two.
//
// In a transposed tile each key gets a span of queries instead. The spans then
// still follow the rows, of which a GPU's thread holds few.
//
//===----------------------------------------------------------------------===//

#include "Elements.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::expr;
using namespace mlir::kernel::masks;

using Kind = Node::Kind;

namespace {
/// The elements under evaluation: all those of a block, as tiles, or only one.
class Domain {
public:
  Domain(const MaskBlock &block, bool transposed)
      : block(block), transposed(transposed) {}
  Domain(const MaskBlock &block, Expr query, Expr key)
      : block(block), element({query, key}) {}

  Axis getRowAxis() const { return transposed ? Axis::Keys : Axis::Queries; }
  Axis getColumnAxis() const { return transposed ? Axis::Queries : Axis::Keys; }
  const BlockSide &getSide(Axis axis) const {
    return axis == Axis::Queries ? block.queries : block.keys;
  }

  /// The `i32` positions within the block along `axis`.
  Expr getPositions(Axis axis) const;
  /// Repeats a scalar for each row.
  Expr repeatForRows(Expr scalar) const;
  /// Repeats what has one value per position of `axis` for each element.
  Expr spread(Expr values, Axis axis) const;
  /// Reads the ids of the positions along `axis`, or the elements of an array.
  Expr loadIds(Value ids, Axis axis) const;
  Expr loadDense(const Node &dense) const;

  const MaskBlock &block;

private:
  ImplicitLocOpBuilder &getBuilder() const {
    return block.queries.span.begin.getBuilder();
  }
  ViewDim getWindow(Axis axis) const {
    return {Value(getSide(axis).span.begin),
            getBuilder().getIndexAttr(getSide(axis).size)};
  }
  Value getElement(Axis axis) const {
    return element[axis == Axis::Queries ? 0 : 1];
  }
  Expr wrap(Value value) const { return {getBuilder(), value}; }

  bool transposed = false;
  /// The position of the one element; empty for tiles.
  SmallVector<Value, 2> element;
};
} // namespace

static Expr narrow(Expr index) {
  return index.convert<arith::IndexCastOp>(index.getBuilder().getI32Type());
}

Expr Domain::getPositions(Axis axis) const {
  if (!element.empty())
    return narrow(wrap(getElement(axis)));
  Type type = getValueType(getSide(axis).size, getBuilder().getI32Type());
  return wrap(IotaOp::create(getBuilder(), type, /*dim=*/0));
}

Expr Domain::repeatForRows(Expr scalar) const {
  if (!element.empty())
    return scalar;
  Type type = getValueType(getSide(getRowAxis()).size, scalar.getType());
  return wrap(
      BroadcastOp::create(getBuilder(), type, scalar, ArrayRef<int64_t>()));
}

Expr Domain::spread(Expr values, Axis axis) const {
  if (!element.empty())
    return values;
  std::array<int64_t, 2> shape = {block.queries.size, block.keys.size};
  if (transposed)
    std::swap(shape[0], shape[1]);
  int64_t dim = (axis == Axis::Keys) != transposed ? 1 : 0;
  return wrap(BroadcastOp::create(getBuilder(),
                                  getValueType(shape, values.getElementType()),
                                  values, ArrayRef(dim)));
}

Expr Domain::loadIds(Value ids, Axis axis) const {
  Value view = ViewOp::create(getBuilder(), ids, ArrayRef(getWindow(axis)),
                              /*padded=*/true);
  if (element.empty())
    return wrap(LoadOp::create(getBuilder(), view));
  return wrap(LoadOp::create(getBuilder(), view, getElement(axis)));
}

Expr Domain::loadDense(const Node &dense) const {
  SmallVector<ViewDim> dims;
  if (dense.head)
    dims.push_back({dense.head});
  dims.append({getWindow(Axis::Queries), getWindow(Axis::Keys)});
  Value view = ViewOp::create(getBuilder(), dense.array, dims, /*padded=*/true);
  Expr bits = wrap(LoadOp::create(getBuilder(), view, element));
  if (!transposed)
    return bits;
  Type type = getValueType({block.keys.size, block.queries.size},
                           bits.getElementType());
  return wrap(
      TransposeOp::create(getBuilder(), type, bits, ArrayRef<int64_t>{1, 0}));
}

namespace {
/// The elements whose column lies in `[begin, end)` of their row, and that
/// `bits` selects. An absent part excludes nothing.
struct Selection {
  std::optional<Expr> begin, end, bits;

  Selection intersect(const Selection &other) const {
    auto merge = [](std::optional<Expr> a, std::optional<Expr> b, auto fn) {
      if (a && b)
        return std::optional<Expr>(fn(*a, *b));
      return a ? a : b;
    };
    return {merge(begin, other.begin, signedMax),
            merge(end, other.end, signedMin),
            merge(bits, other.bits, [](Expr a, Expr b) { return a & b; })};
  }
};

class Evaluator : public FormulaVisitor<Evaluator, Selection> {
public:
  explicit Evaluator(const Domain &domain)
      : domain(domain), rows(domain.getSide(domain.getRowAxis())),
        columns(domain.getSide(domain.getColumnAxis())),
        row(domain.getPositions(domain.getRowAxis())) {}

  /// Evaluates `formula` within the lengths.
  Expr run(const Formula &formula);

  Selection compute(const Node &node);

private:
  Expr toBits(const Selection &selection) const;
  Selection selectBand(const Node &band) const;
  Selection selectChunks(Expr size) const;

  /// A scalar as an `i32` for each row. Values so far out that adding a
  /// row's position leaves them outside the block are drawn in.
  Expr perRow(Expr scalar) const {
    return domain.repeatForRows(
        narrow(clamp(scalar, -rows.size, columns.size)));
  }

  /// The position within the block of the column `distance` past each row.
  Expr getColumnAt(Term distance) const {
    return row + perRow(rows.span.begin - columns.span.begin + distance);
  }

  const Domain &domain;
  BlockSide rows, columns;
  Expr row;
};
} // namespace

Expr Evaluator::run(const Formula &formula) {
  Expr numRows = domain.repeatForRows(narrow(rows.getNumPositions()));
  Expr numColumns = domain.repeatForRows(narrow(columns.getNumPositions()));
  return toBits(
      visit(formula).intersect({.end = select(row < numRows, numColumns, 0)}));
}

Expr Evaluator::toBits(const Selection &selection) const {
  Axis down = domain.getRowAxis(), across = domain.getColumnAxis();
  Expr column = domain.spread(domain.getPositions(across), across);
  std::optional<Expr> bits = selection.bits;
  auto require = [&](Expr holds) { bits = bits ? *bits & holds : holds; };
  if (selection.begin)
    require(column >= domain.spread(*selection.begin, down));
  if (selection.end)
    require(column < domain.spread(*selection.end, down));
  return bits ? *bits : column >= 0;
}

/// `values % divisor` for a scalar divisor in [1, 2^31), without dividing each
/// element: a reciprocal that is rounded down underestimates by at most one.
static Expr remainderByScalar(const Domain &domain, Expr values, Expr divisor) {
  Expr reciprocal = domain.repeatForRows(narrow(quotient(
      constantLike(divisor, std::numeric_limits<uint32_t>::max()), divisor)));
  Expr divisors = domain.repeatForRows(narrow(divisor));
  Expr estimate = values.wrap(
      arith::MulUIExtendedOp::create(values.getBuilder(), values, reciprocal)
          .getHigh());
  Expr rest = values - estimate * divisors;
  return unsignedMin(rest, rest - divisors);
}

Selection Evaluator::selectBand(const Node &band) const {
  bool ofQueries = domain.getRowAxis() == Axis::Queries;
  auto getDistance = [&](Value bound) {
    Expr distance = row.wrap(bound);
    return ofQueries ? distance : constantLike(distance, 0) - distance;
  };
  Selection selection;
  if (Value below = ofQueries ? band.lowest : band.highest)
    selection.begin = getColumnAt(getDistance(below));
  if (Value above = ofQueries ? band.highest : band.lowest)
    selection.end = getColumnAt(getDistance(above) + 1);
  return selection;
}

Selection Evaluator::selectChunks(Expr size) const {
  // The first rows finish a chunk that may have started far away. For the
  // later ones, a chunk longer than the block acts like one of its length.
  Expr intoChunk = remainder(rows.span.begin, size);
  Expr pastFirst = row - domain.repeatForRows(
                             narrow(signedMin(size - intoChunk, rows.size)));
  Expr intoLater =
      remainderByScalar(domain, pastFirst, signedMin(size, rows.size));
  // The column `distance` past the start of each row's chunk.
  auto getFromStart = [&](Term distance) {
    Expr ofFirst =
        perRow(rows.span.begin - intoChunk - columns.span.begin + distance);
    return select(pastFirst < 0, ofFirst, getColumnAt(distance) - intoLater);
  };
  if (domain.getRowAxis() == Axis::Queries)
    return {getFromStart(0), getColumnAt(1)};
  return {getColumnAt(0), getFromStart(size)};
}

Selection Evaluator::compute(const Node &node) {
  auto scalar = [&](Value value) { return row.wrap(value); };
  switch (node.kind) {
  case Kind::Never:
    return {.end = constantLike(row, 0)};
  case Kind::Band:
    return selectBand(node);
  case Kind::Chunks:
    return selectChunks(scalar(node.chunkSize));
  case Kind::Dense:
    return {.bits = domain.loadDense(node)};
  case Kind::Segments: {
    auto ids = [&](Value ref, Axis axis) {
      return domain.spread(domain.loadIds(ref, axis), axis);
    };
    Expr queryIds = ids(node.queryIds, Axis::Queries);
    return {.bits = queryIds == ids(node.keyIds, Axis::Keys)};
  }
  case Kind::And: {
    Selection lhs = visit(node.lhs);
    return lhs.intersect(visit(node.rhs));
  }
  case Kind::Or: {
    Expr lhs = toBits(visit(node.lhs));
    return {.bits = lhs | toBits(visit(node.rhs))};
  }
  case Kind::Choice: {
    // Each side has its own evaluator, as its values stay inside its region.
    auto side = [&](const Formula &formula) {
      Evaluator nested(domain);
      return nested.toBits(nested.visit(formula));
    };
    return {.bits = branch(
                scalar(node.condition), [&] { return side(node.lhs); },
                [&] { return side(node.rhs); })};
  }
  }
  return {};
}

Expr masks::evaluate(const Formula &formula, const MaskBlock &block,
                     bool transposed) {
  Domain domain(block, transposed);
  return Evaluator(domain).run(formula);
}

Expr masks::quantify(Quantifier quantifier, const Formula &formula,
                     const MaskBlock &block, bool hasTiles) {
  ImplicitLocOpBuilder &builder = block.queries.span.begin.getBuilder();
  bool everywhere = quantifier == Quantifier::Everywhere;
  auto combine = [&](Value lhs, Value rhs) -> Value {
    Expr a(builder, lhs);
    return everywhere ? a & a.wrap(rhs) : a | a.wrap(rhs);
  };

  if (hasTiles) {
    Value bits = evaluate(formula, block, /*transposed=*/false);
    auto reduce = ReduceOp::create(builder, bits, ArrayRef<int64_t>{0, 1});
    OpBuilder::InsertionGuard guard(builder);
    Block *combiner = reduce.getBody();
    builder.setInsertionPointToStart(combiner);
    YieldOp::create(
        builder, combine(combiner->getArgument(0), combiner->getArgument(1)));
    return {builder, reduce.getResult(0)};
  }

  auto fold = [&](const BlockSide &side, Value init,
                  function_ref<Value(Expr, Value)> step) {
    return loop(indexConstant(builder, 0), indexConstant(builder, side.size),
                init,
                [&](Expr position, ValueRange soFar) {
                  return SmallVector<Value>{step(position, soFar.front())};
                })
        .front();
  };
  auto foldRow = [&](Expr query, Value before) {
    return fold(block.keys, before, [&](Expr key, Value soFar) {
      Domain domain(block, query, key);
      return combine(soFar, Evaluator(domain).run(formula));
    });
  };
  return {builder,
          fold(block.queries, boolConstant(builder, everywhere), foldRow)};
}
