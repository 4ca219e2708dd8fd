//===- Ops.cpp - The kernel_cpu dialect -----------------------------------===//

#include "Dialect/KernelCPU/IR/Ops.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

#include "Dialect/KernelCPU/IR/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/KernelCPU/IR/Ops.cpp.inc"

void KernelCPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/KernelCPU/IR/Ops.cpp.inc"
      >();
}

bool cpu::isBuffer(Value ref) {
  return isa_and_nonnull<ScratchOp, PackOp>(ref.getDefiningOp());
}

Value cpu::getLoadedBuffer(Value tile) {
  auto load = tile.getDefiningOp<LoadOp>();
  if (load && load.coversWholeRef() && isBuffer(load.getRef()))
    return load.getRef();
  return {};
}

bool cpu::needsBufferedOperands(Operation *op) {
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return !keepsElementsInPlace(reshape);
  return isa<MicrokernelOp, PrintOp>(op);
}

bool cpu::hasBufferedOperands(Operation *op) {
  return llvm::all_of(op->getOperands(), [](Value operand) {
    return !isTileType(operand.getType()) || getLoadedBuffer(operand);
  });
}

bool cpu::isAnchor(Operation *op) {
  return isa<MicrokernelOp, ReduceOp, ScanOp, MapOp, AtomicOp, AtomicCasOp,
             PrintOp>(op) &&
         touchesTiles(op);
}

//===----------------------------------------------------------------------===//
// FusionOp
//===----------------------------------------------------------------------===//

Operation *FusionOp::getAnchor() {
  for (Operation &op : *getBody())
    if (isAnchor(&op))
      return &op;
  return nullptr;
}

ArrayRef<int64_t> FusionOp::getDomain() {
  Operation *anchor = getAnchor();
  if (isa_and_nonnull<PrintOp>(anchor))
    return {};
  if (isa_and_nonnull<MicrokernelOp>(anchor))
    return getShapeOf(anchor->getResult(0).getType());
  if (anchor)
    return getShapeOf(anchor->getOperand(0).getType());
  for (StoreOp store : getOps<StoreOp>())
    return getShapeOf(store.getValue().getType());
  return {};
}

static bool isStoredToScratch(Value result) {
  if (!result.hasOneUse())
    return false;
  auto store = dyn_cast<StoreOp>(*result.user_begin());
  return store && store.coversWholeRef() &&
         store.getRef().getDefiningOp<ScratchOp>();
}

static LogicalResult verifyFusedOp(Operation *op, FusionOp fusion) {
  if (!isElementwise(op) && !isAnchor(op) &&
      !isa<arith::ConstantOp, LoadOp, StoreOp, IotaOp, BroadcastOp, ReshapeOp,
           TransposeOp, SliceOp>(op))
    return op->emitOpError("cannot be part of a fusion");
  if (isAnchor(op) && op != fusion.getAnchor())
    return op->emitOpError("is a second anchor in its fusion");

  if (needsBufferedOperands(op) && !hasBufferedOperands(op))
    return op->emitOpError("must load its tiles from buffers in a fusion");

  if (isa<ReduceOp, ScanOp>(op) &&
      !llvm::all_of(op->getResults(), isStoredToScratch))
    return op->emitOpError("must store each result to scratch in a fusion");

  auto store = dyn_cast<StoreOp>(op);
  if (store && !store.getValue().getDefiningOp<ReduceOp>() &&
      getShapeOf(store.getValue().getType()) != fusion.getDomain())
    return op->emitOpError("stores ")
           << store.getValue().getType()
           << ", which is not the shape of its fusion";
  return success();
}

LogicalResult FusionOp::verifyRegions() {
  for (Operation &op : *getBody())
    if (failed(verifyFusedOp(&op, *this)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// MicrokernelOp
//===----------------------------------------------------------------------===//

LogicalResult MicrokernelOp::verify() {
  RankedTensorType result = getType();
  Type element = result.getElementType();
  if (result.getRank() < 2 || getRhs().getType().getRank() < 2 ||
      element.isIndex() || element.getIntOrFloatBitWidth() < 32)
    return emitOpError("needs matrices of 32- or 64-bit elements, not ")
           << result;
  Type left = getLhs().getType().getElementType();
  Type right = getRhs().getType().getElementType();
  if (isPaired() &&
      (getLhsTransposed() ||
       !(left.isBF16() ? element.isF32()
                       : left.isInteger() && element.isInteger(32))))
    return emitOpError("needs, when paired, no transpose and an i32 result of "
                       "i16 or an f32 result of bf16");

  auto lhsShape = llvm::to_vector(result.getShape());
  auto rhsShape = lhsShape;
  lhsShape.back() = getDepth() * (isPaired() ? 2 : 1);
  rhsShape.end()[-2] = getDepth();
  if (getLhsTransposed())
    std::swap(lhsShape.back(), lhsShape.end()[-2]);
  if (isPaired())
    right = IntegerType::get(getContext(), 32);
  else if (!element.isF32() || !(right.isF16() || right.isBF16()))
    right = element;
  auto lhs = RankedTensorType::get(lhsShape, isPaired() ? left : element);
  auto rhs = RankedTensorType::get(rhsShape, right);
  if (getLhs().getType() != lhs || getRhs().getType() != rhs)
    return emitOpError("needs operands of types ") << lhs << " and " << rhs;
  return success();
}

LogicalResult EdgeOp::verify() {
  if (std::cmp_less(getDim(), getRef().getType().getRank()))
    return success();
  return emitOpError() << getRef().getType() << " has no dimension "
                       << getDim();
}

//===----------------------------------------------------------------------===//
// RowLoopOp
//===----------------------------------------------------------------------===//

LogicalResult RowLoopOp::verifyRegions() {
  if (getRows() % getStep() != 0)
    return emitOpError("step ")
           << getStep() << " must divide the " << getRows() << " rows";
  for (Operation &op : *getBody()) {
    ArrayRef<int64_t> shape;
    if (auto fusion = dyn_cast<FusionOp>(op))
      shape = fusion.getDomain();
    else if (auto scratch = dyn_cast<ScratchOp>(op))
      shape = scratch.getType().getShape();
    if (shape.empty() || shape.front() != static_cast<int64_t>(getRows()))
      return op.emitOpError("is not a fusion or scratch of ")
             << getRows() << " rows, as its row loop needs";
  }
  return success();
}

//===----------------------------------------------------------------------===//
// PackOp
//===----------------------------------------------------------------------===//

int64_t PackOp::getBytes() {
  ArrayRef<int64_t> shape = getType().getShape();
  auto columns = static_cast<int64_t>(
      llvm::alignTo(shape.back(), getPanelWidth().value_or(1)));
  return ShapedType::getNumElements(shape.drop_back()) * columns *
         getElementBytes(getType().getElementType());
}

Value PackOp::getCopiedRef() {
  SmallVector<StoreOp> stores;
  getBody()->walk([&](StoreOp store) { stores.push_back(store); });
  if (stores.size() != 1 || !stores.front().coversWholeRef())
    return {};
  auto load = stores.front().getValue().getDefiningOp<LoadOp>();
  if (!load || !load.coversWholeRef() || !isReadOnlyRef(load.getRef()))
    return {};
  return load.getRef();
}

LogicalResult PackOp::verify() {
  if (getType().getRank() < 2 || !getType().hasStaticShape())
    return emitOpError("needs a static shape of rank 2 or more, not ")
           << getType();
  if (getBody()->getArgumentTypes() != TypeRange(getResult().getType()))
    return emitOpError("needs a body with one argument, of type ") << getType();
  if (!llvm::isPowerOf2_64(getPanelWidth().value_or(1)))
    return emitOpError("needs a panel width that is a power of two, not ")
           << *getPanelWidth();
  if (getBorrows() && (getPanelWidth() || !getCopiedRef()))
    return emitOpError("can borrow only without panels, and with a body that "
                       "copies a read-only ref");
  if (!getCache())
    return success();
  auto cache = getCache().getDefiningOp<CacheOp>();
  if (!cache || static_cast<int64_t>(cache.getSlotBytes()) < getBytes())
    return emitOpError("needs a cache with slots of at least ")
           << getBytes() << " bytes";
  return success();
}
