//===- MaskOps.cpp - Attention masks, one element at a time ---------------===//
//
// Nothing here reasons about intervals: a block is classified by looking at its
// elements, which makes this a fair check of the planning that devices do.
//
//===----------------------------------------------------------------------===//

#include "Semantics.h"

#include "Runtime/Stop.h"

namespace mlir::kernel::interp {
namespace {

/// What a segments mask is taken to be.
enum class Segments : uint8_t { Compared, True, False };

/// Whether the mask of one head holds at a query and a key, neither negative.
using Predicate = std::function<bool(int64_t q, int64_t k, Segments)>;

/// Reads a mask's array, which is zero wherever it has no element.
Word lookUp(const Ref &ref, ArrayRef<int64_t> index) {
  int64_t position = ref.resolve(index);
  return position < 0 ? 0 : ref.buffer->read(position).word;
}

/// The present value of a plan, for one head.
class Plan {
public:
  /// `head` may be null.
  Plan(Machine &machine, Value plan, Value head) : machine(machine) {
    auto op = plan.getDefiningOp<MaskPlanOp>();
    headNumber = head ? machine.getInteger(head, origin) : 0;
    queryLength = getParameter(op.getQueryLength());
    keyLength = getParameter(op.getKeyLength());
    queryBlock = static_cast<int64_t>(op.getQueryBlock());
    keyBlock = static_cast<int64_t>(op.getKeyBlock());
    predicate = build(op.getMask());
  }

  /// True if anything that the plan depends on is unwritten.
  Origin getOrigin() const { return origin; }

  int64_t countRows() const { return countBlocks(queryLength, queryBlock); }
  int64_t countColumns() const { return countBlocks(keyLength, keyBlock); }

  /// Whether the mask holds at element `[i, j]` of a block.
  bool holds(int64_t row, int64_t column, int64_t i, int64_t j,
             Segments segments) const {
    __int128 q = static_cast<__int128>(row) * queryBlock + i;
    __int128 k = static_cast<__int128>(column) * keyBlock + j;
    return q >= 0 && q < queryLength && k >= 0 && k < keyLength &&
           predicate(static_cast<int64_t>(q), static_cast<int64_t>(k),
                     segments);
  }

  bool isEmpty(int64_t row, int64_t column) const {
    return !takesValue(row, column, Segments::True, true);
  }
  bool isFull(int64_t row, int64_t column) const {
    return !takesValue(row, column, Segments::False, false);
  }

private:
  static int64_t countBlocks(int64_t length, int64_t block) {
    return length <= 0 ? 0 : (length - 1) / block + 1;
  }

  bool takesValue(int64_t row, int64_t column, Segments segments,
                  bool value) const {
    // Any block will do for the body of a loop to find that it must stop.
    if (kernelc::StopScope::getFlag())
      return true;
    // A huge block adds nothing beyond its first element past the length.
    for (int64_t i = 0; i < queryBlock && (i == 0 || i <= queryLength); ++i)
      for (int64_t j = 0; j < keyBlock && (j == 0 || j <= keyLength); ++j)
        if (holds(row, column, i, j, segments) == value)
          return true;
    return false;
  }

  /// A length, an offset, a window or a chunk size; 0 if it is absent.
  int64_t getParameter(Value value) {
    constexpr int64_t kLimit = int64_t{1} << 60;
    return value
               ? std::clamp(machine.getInteger(value, origin), -kLimit, kLimit)
               : 0;
  }

  const Ref *getArray(Value value) {
    const Ref &ref = machine.getRef(value);
    origin = origin | ref.origin;
    return &ref;
  }

  /// The mask `low <= k - q <= high`.
  static Predicate band(int64_t low, int64_t high) {
    return [=](int64_t q, int64_t k, Segments) {
      return low <= k - q && k - q <= high;
    };
  }

  Predicate build(Value mask) {
    Operation *op = mask.getDefiningOp();
    if (auto causal = dyn_cast<MaskCausalOp>(op))
      return band(INT64_MIN, getParameter(causal.getOffset()));
    if (auto local = dyn_cast<MaskLocalOp>(op)) {
      int64_t offset = getParameter(local.getOffset());
      Value left = local.getLeft(), right = local.getRight();
      return band(left ? offset - getParameter(left) : INT64_MIN,
                  right ? offset + getParameter(right) : INT64_MAX);
    }
    if (auto chunked = dyn_cast<MaskChunkedCausalOp>(op))
      return [size = std::max<int64_t>(getParameter(chunked.getSize()), 1)](
                 int64_t q, int64_t k, Segments) {
        return k <= q && q / size == k / size;
      };
    if (auto dense = dyn_cast<MaskDenseOp>(op))
      return [array = getArray(dense.getArray()),
              head = headNumber](int64_t q, int64_t k, Segments) {
        return lookUp(*array, ArrayRef<int64_t>({head, q, k})
                                  .take_back(array->shape.size())) != 0;
      };
    if (auto ids = dyn_cast<MaskSegmentsOp>(op))
      return [queries = getArray(ids.getQueryIds()),
              keys = getArray(ids.getKeyIds())](int64_t q, int64_t k,
                                                Segments segments) {
        if (segments != Segments::Compared)
          return segments == Segments::True;
        return lookUp(*queries, q) == lookUp(*keys, k);
      };
    if (isa<MaskAndOp, MaskOrOp>(op))
      return [lhs = build(op->getOperand(0)), rhs = build(op->getOperand(1)),
              isOr = isa<MaskOrOp>(op)](int64_t q, int64_t k, Segments s) {
        return isOr ? lhs(q, k, s) || rhs(q, k, s)
                    : lhs(q, k, s) && rhs(q, k, s);
      };
    if (auto heads = dyn_cast<MaskPerHeadOp>(op)) {
      if (headNumber >= 0 && headNumber < heads->getNumOperands())
        return build(heads.getMasks()[headNumber]);
      return [](int64_t, int64_t, Segments) { return false; };
    }
    assert(isa<MaskFullOp>(op) && "a mask op has no meaning here");
    return band(INT64_MIN, INT64_MAX);
  }

  Machine &machine;
  Origin origin;
  int64_t headNumber;
  int64_t queryLength, keyLength;
  int64_t queryBlock, keyBlock;
  Predicate predicate;
};

} // namespace

LogicalResult execute(Machine &machine, MaskChunkedCausalOp op) {
  Origin origin;
  int64_t size = machine.getInteger(op.getSize(), origin);
  if (size > 0 || origin)
    return success();
  return machine.fail(op, "invalid mask",
                      "the chunk size must be positive, but is " + Twine(size));
}

LogicalResult execute(Machine &machine, MaskClassifyOp op) {
  Plan plan(machine, op.getPlan(), op.getHead());
  Origin origin = plan.getOrigin();
  int64_t row = machine.getInteger(op.getRow(), origin);
  int64_t column = machine.getInteger(op.getColumn(), origin);
  int64_t kind = 0;
  if (!plan.isEmpty(row, column))
    kind = plan.isFull(row, column) ? 2 : 1;
  machine.setInteger(op, kind, origin);
  return success();
}

LogicalResult execute(Machine &machine, MaskForEachOp op) {
  Plan plan(machine, op.getPlan(), op.getHead());
  Origin origin = plan.getOrigin();
  int64_t line = machine.getInteger(op.getLine(), origin);
  if (failed(machine.requireWritten(op, origin, "the set of blocks")))
    return failure();

  bool byColumn = op.getByColumn();
  int64_t count = byColumn ? plan.countRows() : plan.countColumns();
  machine.assign(op.getCarried(), op.getInits());
  for (int64_t block = 0; block < count; ++block) {
    if (byColumn ? plan.isEmpty(block, line) : plan.isEmpty(line, block))
      continue;
    machine.setInteger(op.getBlockIndex(), block);
    if (failed(runIteration(machine, *op.getBody(), op.getCarried())))
      return failure();
  }
  machine.assign(op.getResults(), op.getCarried());
  return success();
}

LogicalResult execute(Machine &machine, MaskApplyOp op) {
  Plan plan(machine, op.getPlan(), op.getHead());
  Origin origin = plan.getOrigin();
  int64_t row = machine.getInteger(op.getRow(), origin);
  int64_t column = machine.getInteger(op.getColumn(), origin);
  Element fill = machine.getTile(op.getFill()).get(0);
  Tile &result = machine.getTile(op);
  result = machine.getTile(op.getSource());

  ArrayRef<int64_t> shape = getShapeOf(op.getType());
  bool isTransposed = op.getTransposed();
  for (int64_t i = 0; i < shape[0]; ++i)
    for (int64_t j = 0; j < shape[1]; ++j)
      if (!plan.holds(row, column, isTransposed ? j : i, isTransposed ? i : j,
                      Segments::Compared))
        result.set(i * shape[1] + j, fill);
  result.spoil(origin);
  return success();
}

} // namespace mlir::kernel::interp
