//===- TileEvaluator.cpp - One vector of a tile, on demand ----------------===//

#include "TileEvaluator.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

TileEvaluator::TileEvaluator(KernelLowering &kernel, VectorSlot slot)
    : kernel(kernel), b(kernel.b), slot(slot) {
  if (slot.isMasked && slot.rowLength % slot.lanes != 0)
    liveLanes =
        getLanesBelow(hoistIf(true, [&] { return b.i64(slot.rowLength); }));
}

TileEvaluator::Key TileEvaluator::makeKey(Value value,
                                          const Position &position) {
  Builder builder(value.getContext());
  auto intern = [&](int64_t number) {
    return builder.getIndexAttr(number).getAsOpaquePointer();
  };
  Key key = {value.getAsOpaquePointer()};
  for (Value coordinate : position.index) {
    std::optional<int64_t> constant = getConstantIntValue(coordinate);
    key.push_back(constant ? intern(*constant)
                           : coordinate.getAsOpaquePointer());
  }
  if (position.laneDim)
    key.append({intern(*position.laneDim), intern(position.laneStep)});
  return key;
}

void TileEvaluator::provide(Value tile, const Position &position, Value lanes) {
  known[makeKey(tile, position)] = lanes;
}

Value TileEvaluator::evaluate(Value value, const Position &position) {
  if (!isTileType(value.getType()))
    return kernel.getScalar(value);
  Key key = makeKey(value, position);
  if (!known.contains(key))
    execute(value.getDefiningOp(), position);
  return known.at(key);
}

Values TileEvaluator::evaluateVectors(ValueRange values,
                                      const Position &position) {
  Values vectors;
  for (Value value : values)
    vectors.push_back(b.splat(evaluate(value, position), slot.lanes));
  return vectors;
}

void TileEvaluator::execute(Operation *op, const Position &position) {
  Values results = compute(op, position);
  for (auto [result, lanes] : llvm::zip(op->getResults(), results))
    provide(result, position, lanes);
}

Values TileEvaluator::compute(Operation *op, const Position &position) {
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return {computeAccess(access, position)};
  if (auto iota = dyn_cast<IotaOp>(op))
    return {computeIota(iota, position)};
  if (auto map = dyn_cast<MapOp>(op))
    return computeMap(map, position);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    if (Value holds = computeColumnTest(compare, position))
      return {holds};

  if (DenseElementsAttr tile;
      matchPattern(op, m_Constant(&tile)) && !tile.isSplat())
    return {load(hoistIf(true, [&] { return kernel.getConstant(tile); }),
                 position)};

  if (auto reshape = dyn_cast<ReshapeOp>(op);
      reshape && !keepsElementsInPlace(reshape)) {
    const RefDescriptor &source =
        kernel.getRef(getLoadedBuffer(reshape.getSource()));
    RefDescriptor reshaped = hoistIf(true, [&] {
      return RefDescriptor::getBuffer(b, source.element, source.base,
                                      reshape.getType().getShape());
    });
    return {load(reshaped, position)};
  }

  if (isa<BroadcastOp, TransposeOp, ReshapeOp, SliceOp>(op))
    return {evaluate(op->getOperand(0), getSourcePosition(op, position))};

  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(evaluate(operand, position));
  if (getLanes(operands))
    return b.applyElementwise(op, operands, getLiveLanes());
  return hoistIf(true, [&] { return b.applyElementwise(op, operands); });
}

Value TileEvaluator::computeIota(IotaOp op, const Position &position) {
  Type element = getLoweredElementType(op.getType());
  Value first = position.index[op.getDim()];
  if (position.laneDim != op.getDim())
    return hoistIf(true, [&] { return b.castInteger(first, element); });
  first = b.add(first, b.mul(slot.column, position.laneStep));
  return b.add(b.castInteger(first, element),
               b.mul(b.laneNumbers(element, slot.lanes), position.laneStep));
}

/// `iota < length` is how kernels mask the end of a row. Like a bounds check,
/// it is left to the masked loop.
Value TileEvaluator::computeColumnTest(arith::CmpIOp op,
                                       const Position &position) {
  auto iota = op.getLhs().getDefiningOp<IotaOp>();
  auto spread = op.getRhs().getDefiningOp<BroadcastOp>();
  bool isOneBound = spread ? !isTileType(spread.getSource().getType())
                           : matchPattern(op.getRhs(), m_Constant());
  if (!slot.isInterior() || op.getPredicate() != arith::CmpIPredicate::slt ||
      !iota || !isOneBound || position.laneDim != iota.getDim() ||
      position.laneStep != 1 ||
      getLoweredElementType(iota.getType()).getIntOrFloatBitWidth() < 32)
    return {};
  Value bound = evaluate(op.getRhs(), position);
  if (getLanes(bound))
    return {};
  return hoistIf(true, [&] {
    Value first = position.index[iota.getDim()];
    Value end = b.max(b.castInteger(bound, b.getI64Type()), first);
    limitSafeLength(b.sub(end, first));
    return b.constant(b.getI1Type(), 1);
  });
}

Values TileEvaluator::computeMap(MapOp op, const Position &position) {
  Values elements;
  for (Value source : op.getSources())
    elements.push_back(evaluate(source, position));
  if (slot.lanes > 1)
    return lowerMapLanes(kernel, op, elements, getLiveLanes(), slot.lanes);
  for (Value &element : elements)
    if (getLanes(element))
      element = vector::ExtractOp::create(b, element, 0);
  return b.splat(kernel.lowerBlock(*op.getBody(), elements), 1);
}

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

Position TileEvaluator::getSourcePosition(Operation *op,
                                          const Position &position) {
  ArrayRef<int64_t> from = getShapeOf(op->getOperand(0).getType());
  ArrayRef<int64_t> to = getShapeOf(op->getResult(0).getType());
  return hoistIf(true, [&] {
    Position source{Values(from.size(), b.i64(0)), std::nullopt,
                    position.laneStep};
    auto follow = [&](size_t sourceDim, size_t resultDim) {
      source.index[sourceDim] = position.index[resultDim];
      if (position.laneDim == resultDim)
        source.laneDim = sourceDim;
    };
    TypeSwitch<Operation *>(op)
        .Case([&](BroadcastOp broadcast) {
          for (auto [dim, resultDim] : llvm::enumerate(broadcast.getDims()))
            if (from[dim] != 1)
              follow(dim, resultDim);
        })
        .Case([&](TransposeOp transpose) {
          for (auto [dim, sourceDim] :
               llvm::enumerate(transpose.getPermutation()))
            follow(sourceDim, dim);
        })
        .Case([&](ReshapeOp) {
          size_t resultDim = 0;
          for (size_t dim = 0; dim < from.size(); ++dim) {
            if (from[dim] == 1)
              continue;
            while (to[resultDim] == 1)
              ++resultDim;
            follow(dim, resultDim++);
          }
        })
        .Case([&](SliceOp slice) {
          for (auto [dim, offset] : llvm::enumerate(slice.getOffsets())) {
            // A step that is never taken may be of any size.
            int64_t step = to[dim] == 1 ? 1 : slice.getStep(dim);
            int64_t room = from[dim] - 1 - (to[dim] - 1) * step;
            follow(dim, dim);
            source.index[dim] =
                b.add(b.mul(source.index[dim], step),
                      b.clamp(kernel.getScalar(offset), 0, room));
            if (position.laneDim == dim)
              source.laneStep *= step;
          }
        });
    return source;
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value TileEvaluator::getLanesBelow(Value bound) {
  Type i32 = b.getI32Type();
  Value room = hoistIf(true, [&] {
    return b.sub(b.castInteger(b.clamp(bound, 0, slot.rowLength), i32),
                 b.laneNumbers(i32, slot.lanes));
  });
  return b.less(b.castInteger(slot.column, i32), room);
}

void TileEvaluator::limitSafeLength(Value bound) {
  safeLength = hoistIf(true, [&] { return b.min(bound, getSafeLength()); });
}

Value TileEvaluator::getSafeLength() {
  if (!safeLength)
    safeLength = hoistIf(true, [&] { return b.i64(slot.rowLength); });
  return safeLength;
}

Address TileEvaluator::getRowAddress(const RefDescriptor &ref,
                                     const Position &position) {
  Value rowIsBacked = hoistIf(true, [&] {
    Value backed = ref.exists;
    for (auto [dim, index] : llvm::enumerate(position.index))
      if (position.laneDim != dim && !ref.dims[dim].isAllBacked())
        backed = b.both(backed, ref.dims[dim].backs(b, index));
    return backed;
  });
  if (!position.laneDim)
    return {ref.element,
            hoistIf(true, [&] { return ref.getPointer(b, position.index); }),
            Value(), rowIsBacked};

  Address address{ref.element};
  address.lanes = slot.lanes;
  const RefDim &dim = ref.dims[*position.laneDim];
  Values index = position.index;
  Value start = index[*position.laneDim];
  index[*position.laneDim] =
      b.add(b.mul(slot.column, position.laneStep), start);
  address.base = ref.getPointer(b, index);
  if (Value stride = b.mul(dim.stride, position.laneStep);
      slot.lanes > 1 && !isOneInteger(stride))
    address.offsets = b.mul(b.laneNumbers(b.getI64Type(), slot.lanes), stride);
  if (!rowIsBacked && dim.isAllBacked())
    return address;

  // The backed columns of this row are [begin, end).
  auto [begin, end] = hoistIf(true, [&] {
    auto countBelow = [&](Value bound) {
      return b.countSteps(b.sub(bound, start), position.laneStep);
    };
    return std::pair(isZeroInteger(dim.low) ? dim.low : countBelow(dim.low),
                     b.select(rowIsBacked, countBelow(dim.high), b.i64(0)));
  });
  if (!slot.isMasked) {
    limitSafeLength(hoistIf(
        true, [&] { return b.select(b.equals(begin, 0), end, b.i64(0)); }));
    return address;
  }
  // A masked load from a page that is not mapped takes hundreds of cycles.
  if (!address.offsets)
    address.base = b.select(b.less(slot.column, end), address.base,
                            kernel.getMappedPointer());
  address.mask = getLanesBelow(end);
  if (!isZeroInteger(begin))
    address.mask = b.both(address.mask, b.negate(getLanesBelow(begin)));
  return address;
}

Address TileEvaluator::getIndexedAddress(AccessOpInterface op,
                                         const Position &position) {
  const RefDescriptor &ref = kernel.getRef(op.getRef());
  Values indices;
  for (Value index : op.getIndices())
    indices.push_back(evaluate(index, position));
  return hoistIf(!getLanes(indices),
                 [&] { return ref.getAddress(b, indices); });
}

/// Lanes past the end of the row are ignored, so a load may as well read them
/// if memory is known to be there.
Value TileEvaluator::getLanesToRead(const RefDescriptor &ref,
                                    const Address &address) {
  if (!address.lanes || (ref.hasSlack && !address.offsets && !address.mask))
    return {};
  return getLiveLanes();
}

Value TileEvaluator::load(const RefDescriptor &ref, const Position &position) {
  Address address = getRowAddress(ref, position);
  address.mask = b.both(address.mask, getLanesToRead(ref, address));
  return hoistIf(!address.lanes, [&] { return emitLoad(b, address); });
}

void TileEvaluator::store(const RefDescriptor &ref, const Position &position,
                          Value lanes) {
  Address address = getRowAddress(ref, position);
  address.mask = b.both(address.mask, getLiveLanes());
  emitStore(b, address, lanes);
}

Value TileEvaluator::computeAccess(AccessOpInterface op,
                                   const Position &position) {
  const RefDescriptor &ref = kernel.getRef(op.getRef());
  Address address = op.getIndices().empty() ? getRowAddress(ref, position)
                                            : getIndexedAddress(op, position);
  auto getOperand = [&](Value operand) { return evaluate(operand, position); };
  if (!isa<LoadOp>(*op)) {
    address.widen(b, slot.lanes);
    return emitAccess(b, op, address, getLiveLanes(), getOperand);
  }

  bool isUniform = !address.lanes;
  for (Value operand : op->getOperands().drop_front())
    isUniform &= !getLanes(getOperand(operand));
  Value active = getLanesToRead(ref, address);
  return hoistIf(isUniform, [&] {
    return emitAccess(b, op, address, active, getOperand);
  });
}
