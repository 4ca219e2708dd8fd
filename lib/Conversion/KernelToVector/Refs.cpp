//===- Refs.cpp - Refs as addresses and bounds ----------------------------===//

#include "Refs.h"

#include "Remarks.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

RefDescriptor RefDescriptor::getStrided(CodeBuilder &b, Type element,
                                        Value base, ArrayRef<Value> sizes,
                                        ArrayRef<Value> strides) {
  RefDescriptor ref{getLoweredElementType(element), base};
  for (auto [size, stride] : llvm::zip_equal(sizes, strides))
    ref.dims.push_back({size, stride, b.i64(0), size});
  return ref;
}

RefDescriptor RefDescriptor::getDense(CodeBuilder &b, Type element, Value base,
                                      ArrayRef<Value> sizes) {
  return getStrided(b, element, base, sizes, getDenseStrides(b, sizes));
}

RefDescriptor RefDescriptor::getBuffer(CodeBuilder &b, Type element, Value base,
                                       ArrayRef<int64_t> shape,
                                       int64_t panelWidth, int64_t rowGap) {
  Values sizes;
  for (int64_t extent : shape)
    sizes.push_back(b.i64(extent));
  Values padded = sizes;
  if (panelWidth)
    padded.back() = b.i64(llvm::alignToPowerOf2(shape.back(), panelWidth));
  else if (rowGap)
    padded.back() = b.i64(shape.back() + rowGap);
  RefDescriptor ref =
      getStrided(b, element, base, sizes, getDenseStrides(b, padded));
  ref.hasSlack = true;
  if (!panelWidth)
    return ref;
  ref.panelWidth = panelWidth;
  ref.panelStride = shape.end()[-2] * panelWidth;
  ref.dims.end()[-2].stride = b.i64(panelWidth);
  return ref;
}

RefDescriptor RefDescriptor::getView(CodeBuilder &b,
                                     ArrayRef<Window> windows) const {
  ViewedDims viewed = viewDims(b, dims, windows);
  return {element, getPointer(b, viewed.origin), viewed.dims,
          b.both(exists, viewed.exists), hasSlack};
}

Value RefDescriptor::getPointer(CodeBuilder &b, ArrayRef<Value> indices) const {
  Values inPanel(indices);
  Value offset = b.i64(0);
  if (panelWidth) {
    Value width = b.i64(panelWidth);
    offset = b.mul(b.udiv(indices.back(), width), panelStride);
    inPanel.back() = b.urem(indices.back(), width);
  }
  for (auto [dim, index] : llvm::zip_equal(dims, inPanel))
    offset = b.add(b.mul(index, dim.stride), offset);
  return b.offsetPointer(base, offset, getElementBytes(element));
}

/// How much the emitted vector `index` grows from lane to lane, if by a known
/// constant. Like the index itself, that counts modulo its width.
static std::optional<APInt> getLaneStep(Value index, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (index.getDefiningOp<vector::BroadcastOp>())
    return APInt::getZero(getElementTypeOrSelf(index).getIntOrFloatBitWidth());
  if (DenseIntElementsAttr numbers; matchPattern(index, m_Constant(&numbers))) {
    auto lanes = llvm::to_vector(numbers.getValues<APInt>());
    APInt step = lanes[1 % lanes.size()] - lanes[0];
    for (auto [earlier, later] : llvm::zip(lanes, llvm::drop_begin(lanes)))
      if (later - earlier != step)
        return std::nullopt;
    return step;
  }

  Operation *op = index.getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) || depth == kMaxDepth)
    return std::nullopt;
  std::optional<APInt> lhs = getLaneStep(op->getOperand(0), depth + 1);
  std::optional<APInt> rhs = getLaneStep(op->getOperand(1), depth + 1);
  if (!lhs || !rhs)
    return std::nullopt;
  return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
}

Address RefDescriptor::getAddress(CodeBuilder &b,
                                  ArrayRef<Value> indices) const {
  Address address{element};
  address.lanes = getLanes(indices);
  Values uniform;
  Value uniformMask = exists;
  for (auto [dim, narrowIndex] : llvm::zip_equal(dims, indices)) {
    Value index = b.castInteger(narrowIndex, b.getI64Type());
    if (!getLanes(index)) {
      uniform.push_back(index);
      uniformMask = b.both(uniformMask, dim.backs(b, index));
      continue;
    }
    uniform.push_back(b.i64(0));
    address.mask = b.both(address.mask, dim.backs(b, index));
    Value offsets = b.mul(index, dim.stride);
    address.offsets =
        address.offsets ? b.add(address.offsets, offsets) : offsets;
  }

  // Consecutive indices along a contiguous dimension need no gather. If they
  // wrap round they turn negative, and those lanes are masked off.
  if (address.lanes && !getLanes(indices.drop_back()) &&
      isOneInteger(dims.back().stride)) {
    if (std::optional<APInt> step = getLaneStep(indices.back());
        step && step->isOne()) {
      uniform.back() = b.castInteger(
          vector::ExtractOp::create(b, indices.back(), 0), b.getI64Type());
      address.offsets = {};
    }
  }
  address.base = getPointer(b, uniform);
  address.mask = b.both(address.mask, uniformMask);
  return address;
}

Value cpu::emitAccess(CodeBuilder &b, AccessOpInterface op, Address address,
                      Value active, function_ref<Value(Value)> getOperand) {
  if (address.offsets && !(isa<LoadOp>(*op) && takesEveryOther(address)))
    markScattered(op);
  Value wanted = op.getMask() ? getOperand(op.getMask()) : Value();
  if (auto load = dyn_cast<LoadOp>(*op)) {
    // Reading one backed element is harmless, whichever lanes want it.
    if (address.lanes)
      address.mask = b.both(address.mask, b.both(active, wanted));
    else if (!getLanes(wanted))
      address.mask = b.both(address.mask, wanted);
    Value loaded = emitLoad(b, address);
    if (load.getOther())
      return b.select(wanted, loaded, getOperand(load.getOther()));
    return loaded;
  }

  address.mask = b.both(address.mask, b.both(active, wanted));
  Values values;
  for (OpOperand &operand :
       op->getOpOperands().take_front(op.getRefMutable().getOperandNumber()))
    values.push_back(getOperand(operand.get()));
  if (!isa<StoreOp>(*op))
    return emitAtomic(b, op, address, values);
  emitStore(b, address, values[0]);
  return {};
}
