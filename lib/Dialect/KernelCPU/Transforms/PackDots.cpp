//===- PackDots.cpp - Give dots the operands that they need ---------------===//
//
// A dot becomes a microkernel, with its left operand in a buffer and its right
// operand in panels as wide as the register tile. Conversions
// and the accumulator are elementwise ops, which fuse like any other. Rows
// times a vector become a plain reduction instead.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/Utils/Expr.h"
#include "Dialect/Kernel/Utils/Scratch.h"
#include "Dialect/KernelCPU/Analysis/RegisterTile.h"
#include "Dialect/KernelCPU/Transforms/Passes.h"
#include "DotEdges.h"

namespace mlir::kernel::cpu {
#define GEN_PASS_DEF_PACKDOTSPASS
#include "Dialect/KernelCPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::cpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

static Value transposeMatrices(ImplicitLocOpBuilder &builder, Value tile) {
  auto type = cast<RankedTensorType>(tile.getType());
  auto permutation = llvm::to_vector(llvm::seq(type.getRank()));
  auto shape = llvm::to_vector(type.getShape());
  std::swap(permutation.end()[-1], permutation.end()[-2]);
  std::swap(shape.end()[-1], shape.end()[-2]);
  return TransposeOp::create(builder, type.clone(shape), tile, permutation);
}

/// The type of the operands if they can be multiplied in pairs along the depth.
static Type choosePairType(DotOp dot, Type sumType, bool hasBf16Dots) {
  auto fits = [](RankedTensorType type, bool isUnsigned) {
    return type.getElementTypeBitWidth() <= (isUnsigned ? 8 : 16);
  };
  RankedTensorType lhs = dot.getLhs().getType();
  RankedTensorType rhs = dot.getRhs().getType();
  if (dot.getDepth() % 2 != 0)
    return {};
  if (sumType.isInteger(32) && fits(lhs, dot.getLhsUnsigned()) &&
      fits(rhs, dot.getRhsUnsigned()))
    return IntegerType::get(dot.getContext(), 16);
  // The instruction has at least four lanes.
  if (hasBf16Dots && sumType.isF32() && lhs.getElementType().isBF16() &&
      rhs.getElementType().isBF16() && dot.getType().getShape().back() >= 4)
    return lhs.getElementType();
  return {};
}

/// Whether the right operand is read so few times that packing would cost more
/// than it saves. Rows far apart evict each other, so a second reading pays
/// only if they are few.
static bool readsRhsInPlace(DotOp dot, Type sumType, RegisterTile tile) {
  constexpr int64_t kMaxReadings = 4;
  constexpr int64_t kMaxRowsReadAgain = 32;
  auto load = dot.getRhs().getDefiningOp<LoadOp>();
  Type element = dot.getRhs().getType().getElementType();
  int64_t readings =
      llvm::divideCeilSigned(dot.getType().getShape().end()[-2], tile.rows);
  return load && load.coversWholeRef() && isReadOnlyRef(load.getRef()) &&
         !dot.getRhsTransposed() && (element == sumType || sumType.isF32()) &&
         readings <= (dot.getDepth() <= kMaxRowsReadAgain ? kMaxReadings : 1);
}

/// Joins each even row of an i32 tile with the next, 16 bits of each.
static Value pairRows(ImplicitLocOpBuilder &builder, Value tile) {
  auto shape = llvm::to_vector(getShapeOf(tile.getType()));
  shape.end()[-2] /= 2;
  auto type = RankedTensorType::get(shape, builder.getI32Type());
  SmallVector<int64_t> steps(shape.size(), 1);
  steps.end()[-2] = 2;
  auto takeRows = [&](int64_t first) -> Value {
    SmallVector<Value> offsets(shape.size(),
                               arith::ConstantIndexOp::create(builder, 0));
    offsets.end()[-2] = arith::ConstantIndexOp::create(builder, first);
    return SliceOp::create(builder, type, tile, offsets,
                           builder.getDenseI64ArrayAttr(steps));
  };
  auto splat = [&](int32_t value) -> Value {
    return arith::ConstantOp::create(builder,
                                     DenseElementsAttr::get(type, value));
  };
  Value even = takeRows(0);
  Value odd = takeRows(1);
  Value low = arith::AndIOp::create(builder, even, splat(0xFFFF));
  Value high = arith::ShLIOp::create(builder, odd, splat(16));
  return arith::OrIOp::create(builder, low, high);
}

/// Packs `tile` at the insertion point, and loads it back.
static Value pack(ImplicitLocOpBuilder &builder, Value tile,
                  IntegerAttr panelWidth) {
  auto type =
      RefType::get(getShapeOf(tile.getType()), getElementTypeOrSelf(tile));
  auto op = PackOp::create(builder, type, Value(), Value(), panelWidth);
  Block *body =
      builder.createBlock(&op.getRegion(), {}, {type}, {builder.getLoc()});
  StoreOp::create(builder, tile, body->getArgument(0));
  op.setBorrows(!panelWidth && op.getCopiedRef());
  builder.setInsertionPointAfter(op);
  return LoadOp::create(builder, op.getResult());
}

// Operands are packed where they are defined, which may be outside the loops
// around the dot.
static Value prepareLhs(DotOp dot, Type element, bool transpose) {
  Value lhs = dot.getLhs();
  if (getElementTypeOrSelf(lhs) == element && !transpose) {
    if (getLoadedBuffer(lhs))
      return lhs;
    // The other users can read the same buffer.
    if (!lhs.hasOneUse() && !lhs.getDefiningOp<LoadOp>()) {
      spill(lhs);
      return dot.getLhs();
    }
  }
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  builder.setInsertionPointAfterValue(lhs);
  if (transpose)
    lhs = transposeMatrices(builder, lhs);
  return pack(builder, convertTile(builder, lhs, element, dot.getLhsUnsigned()),
              IntegerAttr());
}

static Value prepareRhs(DotOp dot, Type sumType, bool paired,
                        RegisterTile tile) {
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  Value rhs = dot.getRhs();
  builder.setInsertionPointAfterValue(rhs);
  if (readsRhsInPlace(dot, sumType, tile))
    return pack(builder, rhs, IntegerAttr());
  if (dot.getRhsTransposed())
    rhs = transposeMatrices(builder, rhs);
  if (paired && sumType.isF32())
    rhs = arith::BitcastOp::create(
        builder,
        cast<RankedTensorType>(rhs.getType()).clone(builder.getI16Type()), rhs);
  rhs = convertTile(builder, rhs, paired ? builder.getI32Type() : sumType,
                    dot.getRhsUnsigned() || sumType.isF32());
  return pack(builder, paired ? pairRows(builder, rhs) : rhs,
              builder.getI64IntegerAttr(tile.getColumns()));
}

static Value createMicrokernel(ImplicitLocOpBuilder &builder, DotOp dot,
                               Type sumType, VectorTarget target,
                               bool hasBf16Dots, DotEdges edges) {
  ArrayRef<int64_t> shape = dot.getType().getShape();
  RegisterTile tile = chooseRegisterTile(target, shape.end()[-2], shape.back(),
                                         sumType.getIntOrFloatBitWidth());
  Type pairType = readsRhsInPlace(dot, sumType, tile)
                      ? Type()
                      : choosePairType(dot, sumType, hasBf16Dots);
  bool paired = bool(pairType);
  Value lhs = prepareLhs(dot, paired ? pairType : sumType,
                         paired && dot.getLhsTransposed());
  Value rhs = prepareRhs(dot, sumType, paired, tile);
  return MicrokernelOp::create(builder, dot.getType().clone(sumType), lhs, rhs,
                               edges.rows, edges.columns, edges.depth,
                               !paired && dot.getLhsTransposed());
}

/// Whether one operand is a vector, and the other has rows that run along the
/// depth and fill a few registers. The microkernel would then use one lane, or
/// transpose a whole matrix to use each element once.
static bool isRowsTimesVector(DotOp dot, Type sumType, VectorTarget target) {
  ArrayRef<int64_t> shape = dot.getType().getShape();
  bool lhsIsVector = shape.end()[-2] == 1;
  bool rhsIsVector = shape.back() == 1;
  return (lhsIsVector || rhsIsVector) &&
         (lhsIsVector || !dot.getLhsTransposed()) &&
         (rhsIsVector || dot.getRhsTransposed()) &&
         dot.getDepth() >= 2 * target.bits / sumType.getIntOrFloatBitWidth();
}

static Value createRowSums(ImplicitLocOpBuilder &builder, DotOp dot,
                           Type sumType) {
  auto shape = llvm::to_vector(dot.getType().getShape());
  shape.end()[-2] *= shape.back();
  shape.back() = dot.getDepth();
  auto dims = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  auto asRows = [&](Value tile, bool transpose, bool isUnsigned) {
    if (transpose)
      tile = transposeMatrices(builder, tile);
    return expr::Expr(
        builder, builder.createOrFold<BroadcastOp>(
                     RankedTensorType::get(shape, sumType),
                     convertTile(builder, tile, sumType, isUnsigned), dims));
  };
  auto lhs = asRows(dot.getLhs(), dot.getLhsTransposed(), dot.getLhsUnsigned());
  auto rhs =
      asRows(dot.getRhs(), !dot.getRhsTransposed(), dot.getRhsUnsigned());
  auto sums = ReduceOp::create(builder, ValueRange{lhs * rhs}, dims.back());

  Block *combiner = sums.getBody();
  auto inner = ImplicitLocOpBuilder::atBlockBegin(dot.getLoc(), combiner);
  expr::Expr first(inner, combiner->getArgument(0));
  YieldOp::create(inner, Value(first + first.wrap(combiner->getArgument(1))));
  return ReshapeOp::create(builder, dot.getType().clone(sumType),
                           sums.getResult(0));
}

static void packDot(DotOp dot, VectorTarget target, bool hasBf16Dots,
                    DotEdges edges) {
  Type resultType = dot.getType().getElementType();
  Type sumType = getSumType(resultType);
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  Value sum = isRowsTimesVector(dot, sumType, target)
                  ? createRowSums(builder, dot, sumType)
                  : createMicrokernel(builder, dot, sumType, target,
                                      hasBf16Dots, edges);
  if (dot.getAcc()) {
    Value acc = convertTile(builder, dot.getAcc(), sumType);
    if (isa<FloatType>(sumType))
      sum = arith::AddFOp::create(builder, acc, sum);
    else
      sum = arith::AddIOp::create(builder, acc, sum);
  }
  dot.replaceAllUsesWith(convertTile(builder, sum, resultType));
  dot.erase();
}

namespace {
struct PackDots : cpu::impl::PackDotsPassBase<PackDots> {
  using Base::Base;

  void runOnOperation() override {
    VectorTarget target{vectorBits, vectorRegisters};
    if (!target.isValid()) {
      getOperation().emitError(VectorTarget::kRule);
      return signalPassFailure();
    }
    SmallVector<std::pair<DotOp, DotEdges>> dots;
    getOperation().walk(
        [&](DotOp dot) { dots.push_back({dot, DotEdges::find(dot)}); });
    for (auto [dot, edges] : dots)
      packDot(dot, target, bf16Dots, edges);
  }
};
} // namespace
