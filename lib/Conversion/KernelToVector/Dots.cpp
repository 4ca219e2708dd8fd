//===- Dots.cpp - The microkernel of a dot --------------------------------===//
//
// The result is cut into panels of columns and each panel into tiles of rows.
// A panel of the right operand stays in the cache while the tiles stream the
// left one past it. A tile sums over the whole depth in registers, and the rest
// of the fusion, its epilogue, takes the sums from there.
//
//===----------------------------------------------------------------------===//

#include "Nests.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

constexpr int64_t kFewSums = 12;
constexpr int64_t kMaxUnroll = 4;
constexpr int64_t kBytesAheadInPlace = 1024;

namespace {

class DotLowering {
public:
  DotLowering(KernelLowering &kernel, FusionOp fusion, MicrokernelOp op);

  /// Loops over the batch dimensions after those in `batch`.
  void emitBatches();

private:
  void emitPanel(Value column, int64_t width);
  void emitTile(Value row, int64_t height, Value column, int64_t width);
  Values accumulate(Value row, int64_t height, Value column, int64_t width,
                    Value backed);
  void prefetchLhs(Value column, Value round, int64_t height);
  void prefetchRhs(Value panelRow, Value row, int64_t height, int64_t width);
  Value multiplyAdd(Value a, Value c, Value sum);
  Values locate(Value row, Value column) const;
  /// How many of `count` runs of `size`, from `start` on, begin below `used`.
  Value countUsed(int64_t count, int64_t size, int64_t start, Value used);

  KernelLowering &kernel;
  CodeBuilder &b;
  FusionOp fusion;
  MicrokernelOp op;
  const RefDescriptor &lhs;
  const RefDescriptor &rhs;
  ArrayRef<int64_t> shape;
  RegisterTile tile;
  /// The steps of the depth in one round of the loop.
  int64_t unroll = 1;
  Values batch;
};

} // namespace

DotLowering::DotLowering(KernelLowering &kernel, FusionOp fusion,
                         MicrokernelOp op)
    : kernel(kernel), b(kernel.b), fusion(fusion), op(op),
      lhs(kernel.getRef(getLoadedBuffer(op.getLhs()))),
      rhs(kernel.getRef(getLoadedBuffer(op.getRhs()))),
      shape(op.getType().getShape()),
      tile(chooseRegisterTile(kernel.module.target, shape.end()[-2],
                              shape.back(),
                              op.getType().getElementTypeBitWidth())) {
  // With few sums, the loop's own instructions would crowd out the products.
  if (rhs.panelWidth && tile.rows * tile.vectors <= kFewSums)
    unroll = std::gcd(op.getDepth(), kMaxUnroll);
}

Values DotLowering::locate(Value row, Value column) const {
  Values index = batch;
  index.append({row, column});
  return index;
}

Value DotLowering::countUsed(int64_t count, int64_t size, int64_t start,
                             Value used) {
  if (!used || count == 0)
    return b.i64(count);
  return b.min(b.countSteps(b.add(kernel.getScalar(used), -start), size),
               b.i64(count));
}

void DotLowering::emitBatches() {
  if (batch.size() + 2 < shape.size())
    return b.repeat(b.i64(shape[batch.size()]), [&](Value index) {
      batch.push_back(index);
      emitBatches();
      batch.pop_back();
    });

  int64_t width = tile.getColumns();
  int64_t rest = shape.back() % width;
  b.repeat(countUsed(shape.back() / width, width, 0, op.getUsedColumns()),
           [&](Value panel) { emitPanel(b.mul(panel, width), width); });
  b.repeat(
      countUsed(rest != 0, width, shape.back() - rest, op.getUsedColumns()),
      [&](Value) { emitPanel(b.i64(shape.back() - rest), rest); });
}

/// Heights differ by one at most: a short last tile would have too few sums to
/// keep the multipliers busy.
void DotLowering::emitPanel(Value column, int64_t width) {
  int64_t rows = shape.end()[-2];
  int64_t tiles = llvm::divideCeilSigned(rows, tile.rows);
  int64_t height = rows / tiles;
  int64_t taller = rows % tiles;
  b.repeat(countUsed(taller, height + 1, 0, op.getUsedRows()),
           [&](Value number) {
             emitTile(b.mul(number, height + 1), height + 1, column, width);
           });
  int64_t start = taller * (height + 1);
  b.repeat(countUsed(tiles - taller, height, start, op.getUsedRows()),
           [&](Value number) {
             Value row = b.add(b.mul(number, height), start);
             emitTile(row, height, column, width);
           });
}

Value DotLowering::multiplyAdd(Value a, Value c, Value sum) {
  if (isa<FloatType>(rhs.element))
    return vector::FMAOp::create(b, a, c, sum);
  if (!op.isPaired())
    return b.add(b.mul(a, c), sum);
  // Its intrinsic would need the type bf16, which a later pass removes.
  if (lhs.element.isBF16())
    return LLVM::InlineAsmOp::create(
               b, sum.getType(), ValueRange{c, a, sum}, "vdpbf16ps $2, $1, $0",
               "=v,v,v,0", /*has_side_effects=*/false, /*is_align_stack=*/false,
               LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr())
        .getRes();

  // LLVM knows this pattern as one instruction, such as `vpmaddwd`.
  auto widenHalves = [&](Value pairs) {
    Value halves = vector::BitCastOp::create(
        b, VectorType::get({2 * tile.lanes}, b.getI16Type()), pairs);
    return b.castInteger(halves, b.getI32Type());
  };
  Value wide = widenHalves(a);
  Value products = b.mul(wide, widenHalves(c));
  auto takeAlternate = [&](int64_t first) -> Value {
    auto picked = llvm::map_to_vector(
        llvm::seq(tile.lanes), [&](int64_t lane) { return 2 * lane + first; });
    return vector::ShuffleOp::create(b, products, products, picked);
  };
  Value even = takeAlternate(0);
  return b.add(b.add(even, takeAlternate(1)), sum);
}

static void prefetch(CodeBuilder &b, Value base, Value bytes, int level) {
  LLVM::Prefetch::create(b, b.offsetPointer(base, bytes, 1), /*rw=*/0,
                         /*hint=*/4 - level, /*cache=*/1);
}

/// Each round asks for this place in one more row of the next tile.
void DotLowering::prefetchLhs(Value column, Value round, int64_t height) {
  Value rows =
      b.add(b.urem(round, b.i64(llvm::bit_ceil<uint64_t>(height))), height);
  Value rowBytes =
      b.mul(lhs.dims.end()[-2].stride, getElementBytes(lhs.element));
  prefetch(b, column, b.mul(rows, rowBytes), /*level=*/1);
}

/// The tiles of a panel share the fetching of the next. With one tile, loads
/// come fast enough for the processor's own prefetcher.
void DotLowering::prefetchRhs(Value panelRow, Value row, int64_t height,
                              int64_t width) {
  if (shape.end()[-2] == height)
    return;
  int64_t bytes = getElementBytes(rhs.element);
  int64_t lines = llvm::divideCeilSigned(unroll * width * bytes, kLineBytes);
  if (!rhs.panelWidth) {
    for (int64_t line = 0; line < lines; ++line)
      prefetch(b, panelRow, b.i64(kBytesAheadInPlace + line * kLineBytes),
               /*level=*/1);
    return;
  }
  Value line = b.urem(b.udiv(row, b.i64(height)), b.i64(lines));
  prefetch(b, panelRow, b.add(b.mul(line, kLineBytes), rhs.panelStride * bytes),
           /*level=*/2);
}

/// Returns the sums of a tile, row by row. It reads `backed` of its columns.
Values DotLowering::accumulate(Value row, int64_t height, Value column,
                               int64_t width, Value backed) {
  int64_t lanes = tile.lanes;
  int64_t vectors = llvm::divideCeilSigned(width, lanes);
  int64_t bytes = getElementBytes(rhs.element);
  Type sumType = getLanesType(op.getType().getElementType(), lanes);
  Type factorType = op.isPaired() ? rhs.element : op.getType().getElementType();
  Value zero = b.i64(0);
  bool turned = op.getLhsTransposed();
  Value lhsStart =
      lhs.getPointer(b, turned ? locate(zero, row) : locate(row, zero));
  Value rowStride = lhs.dims.end()[turned ? -1 : -2].stride;
  Value depthStride =
      b.mul(lhs.dims.end()[turned ? -2 : -1].stride, op.isPaired() ? 2 : 1);
  int64_t lhsBytes = getElementBytes(lhs.element);
  Value panel = rhs.getPointer(b, locate(zero, column));

  auto locateRow = [&](Value depth) {
    return b.offsetPointer(panel, b.mul(depth, rhs.dims.end()[-2].stride),
                           bytes);
  };
  auto locateColumn = [&](Value depth) {
    return b.offsetPointer(lhsStart, b.mul(depth, depthStride), lhsBytes);
  };
  auto step = [&](Value depth, ArrayRef<Value> sums) {
    Value panelRow = locateRow(depth);
    Values factors;
    for (int64_t first = 0; first < width; first += lanes) {
      // What lies past the last column could be subnormal, and so slow.
      Value live =
          b.less(b.laneNumbers(b.getI32Type(), lanes), b.add(backed, -first));
      Value factor = emitLoad(
          b, {rhs.element, b.offsetPointer(panelRow, b.i64(first), bytes),
              Value(), b.both(live, Value()), lanes});
      if (rhs.element != factorType)
        factor = arith::ExtFOp::create(b, sumType, factor);
      factors.push_back(factor);
    }
    Value lhsColumn = locateColumn(depth);
    Values next;
    for (int64_t r = 0; r < height; ++r) {
      Value pointer = b.offsetPointer(lhsColumn, b.mul(rowStride, r), lhsBytes);
      Value element = b.splat(emitLoad(b, {factorType, pointer}), lanes);
      for (Value factor : factors)
        next.push_back(multiplyAdd(element, factor, sums[next.size()]));
    }
    return next;
  };
  Values zeros(height * vectors, b.zero(sumType));
  auto unrolled = [&](Value round, ArrayRef<Value> before) {
    Value depth = b.mul(round, unroll);
    prefetchRhs(locateRow(depth), row, height, width);
    if (!turned && shape.end()[-2] > height)
      prefetchLhs(locateColumn(depth), round, height);
    Values sums(before);
    for (int64_t i = 0; i < unroll; ++i)
      sums = step(b.add(depth, i), sums);
    return sums;
  };
  Value rounds =
      countUsed(op.getDepth() / unroll, unroll * (op.isPaired() ? 2 : 1), 0,
                op.getUsedDepth());
  return b.forLoop(zero, rounds, b.i64(1), zeros, unrolled);
}

void DotLowering::emitTile(Value row, int64_t height, Value column,
                           int64_t width) {
  auto readAll = [&] {
    return accumulate(row, height, column, width, b.i32(width));
  };
  Values sums;
  if (rhs.backedColumns) {
    Value backed = b.sub(rhs.backedColumns, column);
    auto readSome = [&] {
      return accumulate(row, height, column, width,
                        b.castInteger(backed, b.getI32Type()));
    };
    sums = b.ifElse(b.less(backed, b.i64(width)), readSome, readAll);
  } else {
    sums = readAll();
  }
  const Value *sum = sums.begin();
  for (int64_t r = 0; r < height; ++r) {
    Position position{locate(b.add(row, r), column), shape.size() - 1};
    for (int64_t first = 0; first < width; first += tile.lanes) {
      // Where nothing can be out of bounds, a masked slot emits no mask.
      bool isWhole = first + tile.lanes <= width;
      TileEvaluator evaluator(kernel, {isWhole ? first + tile.lanes : width,
                                       tile.lanes, b.i64(first), true});
      evaluator.provide(op, position, *sum++);
      for (StoreOp store : fusion.getOps<StoreOp>())
        evaluator.execute(store, position);
    }
  }
}

void cpu::lowerDot(KernelLowering &kernel, FusionOp fusion, MicrokernelOp op) {
  DotLowering(kernel, fusion, op).emitBatches();
}
