//===- HopperOps.cpp - Ops that only sm_90a has ---------------------------===//

#include "Dialect/KernelGPU/IR/Ops.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

bool gpu::hasSchedule(GridOp grid, StringRef schedule) {
  auto chosen = grid->getAttrOfType<StringAttr>(kScheduleAttr);
  return chosen && chosen == schedule;
}

Block &gpu::getConsumerBlock(GridOp grid) {
  for (RolesOp roles : grid.getBody()->getOps<RolesOp>())
    return roles.getConsumers().front();
  return *grid.getBody();
}

int64_t gpu::getClusterSize(GridOp grid) {
  return llvm::any_of(grid.getBody()->getOps<ChannelOp>(),
                      [](ChannelOp channel) { return channel.getMulticast(); })
             ? 2
             : 1;
}

//===----------------------------------------------------------------------===//
// Bulk transfers
//===----------------------------------------------------------------------===//

static LogicalResult verifyChannel(Operation *op, Value channel) {
  if (channel.getDefiningOp<ChannelOp>())
    return success();
  return op->emitOpError("needs the result of a kernel_gpu.channel");
}

LogicalResult SendOp::verify() {
  if (failed(verifyChannel(*this, getChannel())))
    return failure();
  ArrayRef<BufferType> buffers = getChannel().getType().getBuffers();
  if (getRefs().size() != buffers.size())
    return emitOpError("needs a ref for each of ")
           << buffers.size() << " buffers";
  for (auto [type, buffer] : llvm::zip_equal(getRefs().getTypes(), buffers)) {
    auto ref = cast<RefType>(type);
    ArrayRef<int64_t> shape = ref.getShape();
    if (!isTileType(ref.getValueType()) ||
        ref.getElementType() != buffer.getElementType() ||
        !llvm::equal(shape, buffer.getShape(), std::less_equal()) ||
        !llvm::equal(
            shape, buffer.getSwizzle().getValue().getAtom(),
            [](int64_t extent, int64_t atom) { return extent % atom == 0; }))
      return emitOpError() << ref << " does not fill whole atoms of " << buffer;
  }
  bool isMulticast = getChannel().getDefiningOp<ChannelOp>().getMulticast();
  if (getCommon().size() != (isMulticast ? buffers.size() : 0))
    return emitOpError("needs a condition for each ref if its channel is "
                       "multicast, and otherwise none");
  return success();
}

LogicalResult ReceiveOp::verify() { return verifyChannel(*this, getChannel()); }

LogicalResult ReleaseOp::verify() { return verifyChannel(*this, getChannel()); }

static std::optional<int64_t> chooseStorePanel(RankedTensorType tile) {
  std::optional<int64_t> columns =
      getColumnsOfWarp(getLayout(tile), tile.getShape());
  // `stmatrix` moves nothing else, and wider elements fill whole sectors as
  // they are.
  if (!columns || getElementBytes(tile.getElementType()) != 2)
    return std::nullopt;
  return choosePanelBytes(2 * *columns);
}

bool BulkStoreOp::canStore(RankedTensorType tile) {
  return chooseStorePanel(tile).has_value();
}

BufferType BulkStoreOp::getStageType() {
  RankedTensorType tile = getTile().getType();
  Swizzle swizzle = getPanelSwizzle(*chooseStorePanel(tile), 2);
  return BufferType::get(
      getContext(),
      {kMmaRows << getLayout(tile).getWarpBits().size(), swizzle.getAtom()[1]},
      tile.getElementType(), SwizzleAttr::get(getContext(), swizzle));
}

int64_t BulkStoreOp::countPieces() {
  return getTile().getType().getNumElements() /
         ShapedType::getNumElements(getStageType().getShape());
}

LogicalResult BulkStoreOp::verify() {
  RankedTensorType tile = getTile().getType();
  if (!canStore(tile))
    return emitOpError("needs 16-bit elements in a layout of the tensor cores, "
                       "but got ")
           << tile;
  if (getRef().getType().getValueType() != tile.dropEncoding())
    return emitOpError("cannot store ") << tile << " to " << getRef().getType();
  return success();
}

//===----------------------------------------------------------------------===//
// Warpgroups
//===----------------------------------------------------------------------===//

bool MultiplyOp::suitsWarpgroups() {
  Type element = getRhs().getType().getElementType();
  int64_t bytes = getElementBytes(element);
  std::optional<int64_t> columns =
      getColumnsOfWarpgroup(getLayout(getType()), getType().getShape());
  if (!getTensorCores() || !columns || *columns % kMmaRows != 0 ||
      getDepth() * bytes % kMmaDepthBytes != 0 ||
      getLhsUnsigned() != getRhsUnsigned())
    return false;

  for (unsigned operand : {0, 1}) {
    auto buffer = dyn_cast<BufferType>(getOperand(operand).getType());
    if (!buffer)
      continue;
    std::optional<int64_t> panel = buffer.getPanelBytes();
    if (!panel)
      return false;
    // If the depth runs down the panels, an instruction takes whole ones.
    if (getFragments(operand).depthDim == 0 &&
        (bytes != 2 || (operand == 1 && *columns * bytes % *panel != 0)))
      return false;
  }
  return true;
}

LogicalResult RolesOp::verify() {
  for (Operation &op : *(*this)->getBlock())
    if (&op != *this && (!isa<ChannelOp>(op) || !op.isBeforeInBlock(*this)))
      return emitOpError("may share its grid only with channels before it");
  return success();
}

LogicalResult PartnerOp::verify() {
  auto grid = (*this)->getParentOfType<GridOp>();
  if (!grid || grid.getRank() != getPoint().size())
    return emitOpError("must give one coordinate for each axis of its grid");
  return success();
}
