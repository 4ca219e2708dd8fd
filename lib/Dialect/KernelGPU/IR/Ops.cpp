//===- Ops.cpp - The kernel_gpu dialect -----------------------------------===//

#include "Dialect/KernelGPU/IR/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

#include "Dialect/KernelGPU/IR/Dialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/KernelGPU/IR/Attributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/KernelGPU/IR/Types.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/KernelGPU/IR/Ops.cpp.inc"

namespace {
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &stream) const override {
    if (!isa<LayoutAttr, SwizzleAttr>(attr))
      return AliasResult::NoAlias;
    stream << (isa<LayoutAttr>(attr) ? "layout" : "swizzle");
    return AliasResult::FinalAlias;
  }
};
} // namespace

void KernelGPUDialect::initialize() {
  addAttributes<LayoutAttr, SwizzleAttr>();
  addTypes<BufferType, ChannelType>();
  addOperations<
#define GET_OP_LIST
#include "Dialect/KernelGPU/IR/Ops.cpp.inc"
      >();
  addInterfaces<Aliases>();
}

SmallVector<int64_t> gpu::getSourceDims(Operation *op) {
  ArrayRef<int64_t> from = getShapeOf(op->getOperand(0).getType());
  ArrayRef<int64_t> to = getShapeOf(op->getResult(0).getType());
  SmallVector<int64_t> dims(to.size(), -1);
  size_t nextLong = 0;
  for (auto [dim, extent] : llvm::enumerate(from)) {
    if (extent == 1)
      continue;
    if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
      dims[broadcast.getDims()[dim]] = dim;
    } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
      ArrayRef<int64_t> permutation = transpose.getPermutation();
      dims[llvm::find(permutation, dim) - permutation.begin()] = dim;
    } else {
      while (to[nextLong] == 1)
        ++nextLong;
      dims[nextLong++] = dim;
    }
  }
  return dims;
}

Layout gpu::getSourceLayout(Operation *op, const Layout &result) {
  return result.mapDims(getSourceDims(op),
                        std::ssize(getShapeOf(op->getOperand(0).getType())));
}

Value gpu::getRootMemory(Value memory) {
  if (auto stage = memory.getDefiningOp<StageOp>())
    return stage.getRing();
  return isa<RefType>(memory.getType()) ? getRootRef(memory) : memory;
}

int64_t gpu::getAllocatedBytes(Operation *op) {
  if (auto alloc = dyn_cast<AllocOp>(op))
    return static_cast<int64_t>(alloc.getStages()) * alloc.getType().getBytes();
  if (auto channel = dyn_cast<ChannelOp>(op))
    return static_cast<int64_t>(channel.getStages()) *
           channel.getType().getBytes();
  if (auto store = dyn_cast<BulkStoreOp>(op))
    return static_cast<int64_t>(store.getStages()) *
           store.getStageType().getBytes();
  RefType type = cast<ScratchOp>(op).getType();
  return ShapedType::getNumElements(type.getShape()) *
         getElementBytes(type.getElementType());
}

int64_t gpu::getNumberAttr(Operation *op, StringRef name) {
  return op->getAttrOfType<IntegerAttr>(name).getInt();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

RankedTensorType WarpReduceOp::getReducedType(Type source, int64_t dim) {
  Layout layout = getLayout(source);
  Coordinates shape(getShapeOf(source));
  int64_t warpMask = 0;
  for (Bit bit : layout.getWarpBits())
    warpMask |= bit.dim == dim ? bit.step : 0;

  // Warps keep their order along the dimension, so the live ones come first.
  SmallVector<Bit> bits(layout.getThreadBits());
  for (auto [position, bit] : llvm::enumerate(bits)) {
    if (!bit || bit.dim != dim)
      continue;
    int below = llvm::popcount<uint64_t>(warpMask & (bit.step - 1));
    bit = position < kLaneBits ? Bit() : Bit{dim, int64_t{1} << below};
  }
  shape[dim] = countOffsets(~warpMask, shape[dim]);
  return withLayout(RankedTensorType::get(shape, getElementTypeOrSelf(source)),
                    Layout(layout.getRank(), bits));
}

LogicalResult WarpReduceOp::verifyRegions() {
  if (getSources().empty() ||
      getDim() >= getShapeOf(getOperand(0).getType()).size())
    return emitOpError("needs a source that has dimension ") << getDim();
  auto first = cast<RankedTensorType>(getOperand(0).getType());
  SmallVector<Type> elements;
  SmallVector<Type> results;
  for (Type source : getOperandTypes()) {
    elements.push_back(getElementTypeOrSelf(source));
    if (source != first.clone(elements.back()))
      return emitOpError("the sources must share a shape and a layout");
    results.push_back(getReducedType(source, getDim()));
  }
  if (getResultTypes() != TypeRange(results))
    return emitOpError("the results must have types ") << results;
  auto end = dyn_cast_or_null<CombinedOp>(
      getBody()->empty() ? nullptr : &getBody()->back());
  if (!end || end.getOperandTypes() != TypeRange(elements) ||
      !llvm::equal(getBody()->getArgumentTypes(),
                   llvm::concat<Type>(elements, elements)))
    return emitOpError("the combiner must take two of each of ")
           << elements << ", and give one";
  return success();
}

LogicalResult ExtractOp::verify() {
  if (getSource().getType().getNumElements() != 1 ||
      llvm::any_of(getLayout(getSource().getType()).getThreadBits(),
                   [](Bit bit) { return bool(bit); }))
    return emitOpError("needs one element that every thread holds, but got ")
           << getSource().getType();
  return success();
}

Fragments MultiplyOp::getFragments(unsigned operand) {
  return {getLayout(getType()),
          getType().getShape(),
          {operand == 1, operand == 1 ? getRhsTransposed() : getLhsTransposed(),
           getElementBytes(getRhs().getType().getElementType())},
          getTensorCores()};
}

void MultiplyOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : getOperation()->getOpOperands())
    if (isa<BufferType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
}

LogicalResult MultiplyOp::verify() {
  int64_t rank = getType().getRank();
  Type element = getRhs().getType().getElementType();
  Type sum = getType().getElementType();
  bool hasMmaTypes =
      element.isInteger(8)
          ? sum.isInteger(32)
          : sum.isF32() && isa<FloatType>(element) && !element.isF64();
  if (rank < 2 || (getTensorCores() ? !hasMmaTypes : element != sum))
    return emitOpError("cannot multiply ") << element << " into " << getType();
  if (getTensorCores() &&
      !llvm::equal(getLayout(getType()).getLaneBits(), getMmaLanes(rank)))
    return emitOpError("the result must have the lanes of the tensor cores");

  for (unsigned operand : {0, 1}) {
    Fragments fragments = getFragments(operand);
    Coordinates shape = fragments.getPaddedShape(getDepth());
    Type type = getOperand(operand).getType();
    auto buffer = dyn_cast<BufferType>(type);
    if (buffer && buffer.getElementType() == element &&
        buffer.holds(fragments.layout, shape))
      continue;
    shape[fragments.depthDim] = getDepth();
    if (type !=
        withLayout(RankedTensorType::get(shape, element), fragments.layout))
      return emitOpError("cannot take operand ") << operand << " from " << type;
  }
  if (getWarpgroups() && !suitsWarpgroups())
    return emitOpError("does not have the layout, buffers and types that "
                       "warpgroups need");
  if (getAsync() && !getWarpgroups())
    return emitOpError("can be asynchronous only on warpgroups");
  return success();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static LogicalResult verifyHolds(Operation *op, BufferType buffer,
                                 const Layout &layout, ArrayRef<int64_t> shape,
                                 Type element) {
  if (buffer.getElementType() == element && buffer.holds(layout, shape))
    return success();
  return op->emitOpError() << buffer << " cannot hold [" << shape << "] of "
                           << element << " in that layout";
}

static LogicalResult verifyHolds(Operation *op, BufferType buffer,
                                 RankedTensorType tile) {
  return verifyHolds(op, buffer, getLayout(tile), tile.getShape(),
                     tile.getElementType());
}

LogicalResult WriteOp::verify() {
  return verifyHolds(*this, getBuffer().getType(), getTile().getType());
}

LogicalResult ReadOp::verify() {
  return verifyHolds(*this, getBuffer().getType(), getType());
}

LogicalResult CopyAsyncOp::verify() {
  RefType ref = getRef().getType();
  if (!isTileType(ref.getValueType()))
    return emitOpError("needs a ref with static, positive extents, but got ")
           << ref;
  return verifyHolds(*this, getBuffer().getType(), getLayout().getValue(),
                     ref.getShape(), ref.getElementType());
}

void CopyAsyncOp::eraseWithWait() {
  for (Operation *user : llvm::make_early_inc_range(getBuffer().getUsers())) {
    if (!isa<WaitOp>(user) || user->getNumOperands() != 1)
      continue;
    if (auto commit = dyn_cast_or_null<CommitOp>(user->getPrevNode()))
      commit.erase();
    user->erase();
  }
  erase();
}

LogicalResult TableOp::verify() {
  if (!isa<DenseElementsAttr>(getValue()) ||
      getValue().getType() != getType().getValueType())
    return emitOpError("needs a dense value of type ")
           << getType().getValueType();
  return success();
}

LogicalResult FetchOp::verify() {
  RefType type = getTemporary().getType();
  if (!getTemporary().getDefiningOp<TemporaryOp>() || type.getRank() != 0 ||
      !type.getElementType().isIndex())
    return emitOpError("needs a temporary that holds one index, but got ")
           << type;
  return success();
}
