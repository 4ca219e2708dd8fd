//===- Constants.cpp - Constants and conversions --------------------------===//

#include "Operands.h"

#include "Runtime/Scalar.h"

#include "llvm/ADT/StringExtras.h"

namespace kernelc::builder {

using llvm::APFloat;
using llvm::APInt;

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

/// A bool or an integer, signed, in a width that holds any of them.
static APInt getWideInteger(const Operand::Contents &number) {
  constexpr unsigned kWidth = 65;
  if (const auto *value = std::get_if<int64_t>(&number))
    return APInt(kWidth, *value, /*isSigned=*/true);
  if (const auto *value = std::get_if<uint64_t>(&number))
    return APInt(kWidth, *value);
  return APInt(kWidth, *std::get_if<bool>(&number));
}

static const llvm::fltSemantics &getSemantics(mlir::Type type) {
  return mlir::cast<mlir::FloatType>(type).getFloatSemantics();
}

static APFloat roundTo(const Operand::Contents &number, mlir::Type type) {
  if (const auto *value = std::get_if<double>(&number)) {
    APFloat result(*value);
    bool isInexact = false;
    result.convert(getSemantics(type), APFloat::rmNearestTiesToEven,
                   &isInexact);
    return result;
  }
  APFloat result(getSemantics(type));
  result.convertFromAPInt(getWideInteger(number), /*IsSigned=*/true,
                          APFloat::rmNearestTiesToEven);
  return result;
}

/// A scalar, a splat of one element, or a tile of all of them.
static Typed emitConstant(State &state, mlir::Type type, DType dtype,
                          ArrayRef<APInt> elements) {
  mlir::TypedAttr contents;
  auto tile = mlir::dyn_cast<mlir::ShapedType>(type);
  if (isFloat(dtype)) {
    SmallVector<APFloat, 1> floats;
    for (const APInt &bits : elements)
      floats.emplace_back(getSemantics(state.getType(dtype)), bits);
    if (tile)
      contents = mlir::DenseElementsAttr::get(tile, floats);
    else
      contents = mlir::FloatAttr::get(type, floats.front());
  } else if (tile) {
    contents = mlir::DenseElementsAttr::get(tile, elements);
  } else {
    contents = mlir::IntegerAttr::get(type, elements.front());
  }
  auto op = state.create<arith::ConstantOp>(type, contents);
  return {op.getResult(), dtype};
}

Typed makeConstant(State &state, const Operand &number, DType dtype,
                   ArrayRef<int64_t> shape) {
  mlir::Type type = state.getType(shape, dtype);
  if (!number.isPresent() || number.getValue())
    state.fail("expected a number, but got {0}",
               number.isPresent() ? "a value" : "nothing");
  if (state.failed())
    return {};

  const Operand::Contents &contents = number.getContents();
  if (isFloat(dtype))
    return emitConstant(
        state, type, dtype,
        roundTo(contents, state.getType(dtype)).bitcastToAPInt());
  if (const auto *value = std::get_if<double>(&contents))
    return state.fail("the float {0} cannot have the dtype {1}",
                      Scalar::load(DType::F64, value).toString(),
                      getName(dtype));
  APInt integer = getWideInteger(contents);
  unsigned width = getBitWidth(dtype);
  if (!integer.isIntN(width) && !integer.isSignedIntN(width))
    return state.fail("{0} does not fit {1}",
                      llvm::toString(integer, 10, /*Signed=*/true),
                      getName(dtype));
  return emitConstant(state, type, dtype, integer.trunc(width));
}

Value Builder::constant(const Operand &number, DType dtype, const Shape &shape,
                        Location at) {
  return state->wrap(makeConstant(state->enter(at), number, dtype, shape));
}

static Typed makeDense(State &state, std::span<const std::byte> data,
                       DType dtype, ArrayRef<int64_t> shape) {
  mlir::Type type = state.getType(shape, dtype);
  if (state.failed())
    return {};
  int64_t bytes = mlir::ShapedType::getNumElements(shape) * getByteWidth(dtype);
  if (std::ssize(data) != bytes)
    return state.fail("{0} {1} takes {2} bytes, but got {3}",
                      detail::describe(shape), getName(dtype), bytes,
                      data.size());

  if (shape.empty()) {
    uint64_t bits = Scalar::load(dtype, data.data()).bits;
    return emitConstant(
        state, type, dtype,
        APInt(getBitWidth(dtype), dtype == DType::Bool ? bits != 0 : bits));
  }
  auto tile = mlir::cast<mlir::ShapedType>(type);
  if (dtype == DType::Bool) {
    SmallVector<bool> flags;
    for (std::byte flag : data)
      flags.push_back(flag != std::byte{0});
    return state.emit<arith::ConstantOp>(
        dtype, mlir::DenseElementsAttr::get(tile, flags));
  }
  return state.emit<arith::ConstantOp>(
      dtype,
      mlir::DenseElementsAttr::getFromRawBuffer(
          tile, {reinterpret_cast<const char *>(data.data()), data.size()}));
}

Value Builder::denseConstant(std::span<const std::byte> data, DType dtype,
                             const Shape &shape, Location at) {
  return state->wrap(makeDense(state->enter(at), data, dtype, shape));
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static Typed testNonZero(State &state, Typed source) {
  Typed zero = makeConstant(state, 0, source.dtype, source.getShape());
  if (isFloat(source.dtype))
    return state.emit<arith::CmpFOp>(DType::Bool, arith::CmpFPredicate::UNE,
                                     source.value, zero.value);
  return state.emit<arith::CmpIOp>(DType::Bool, arith::CmpIPredicate::ne,
                                   source.value, zero.value);
}

static bool widensWithZeros(DType dtype) {
  return dtype == DType::Bool || isUnsigned(dtype);
}

static Typed convertInteger(State &state, Typed source, DType dtype) {
  unsigned width = getBitWidth(dtype);
  // Folding keeps a constant usable as a static size.
  if (std::optional<int64_t> constant = source.getConstant())
    return emitConstant(state, state.getType(dtype), dtype,
                        APInt(64, *constant).trunc(width));
  bool withZeros = widensWithZeros(source.dtype);
  if (source.dtype == DType::Index || dtype == DType::Index)
    return state.emit(withZeros ? "arith.index_castui" : "arith.index_cast",
                      dtype, source);
  if (width == getBitWidth(source.dtype))
    return {source.value, dtype};
  if (width < getBitWidth(source.dtype))
    return state.emit("arith.trunci", dtype, source);
  return state.emit(withZeros ? "arith.extui" : "arith.extsi", dtype, source);
}

Typed convertTo(State &state, Typed source, DType dtype) {
  DType from = source.dtype;
  if (state.failed() || from == dtype)
    return source;
  if (dtype == DType::Bool)
    return testNonZero(state, source);
  if (!isFloat(from) && !isFloat(dtype))
    return convertInteger(state, source, dtype);
  if (from == DType::Index || dtype == DType::Index)
    return convertTo(state, convertTo(state, source, DType::I64), dtype);
  if (!isFloat(from))
    return state.emit(widensWithZeros(from) ? "arith.uitofp" : "arith.sitofp",
                      dtype, source);
  if (!isFloat(dtype))
    return state.emit(isUnsigned(dtype) ? "arith.fptoui" : "arith.fptosi",
                      dtype, source);
  if (getBitWidth(from) == getBitWidth(dtype))
    return convertTo(state, convertTo(state, source, DType::F32), dtype);
  return state.emit(getBitWidth(from) < getBitWidth(dtype) ? "arith.extf"
                                                           : "arith.truncf",
                    dtype, source);
}

/// A value, or a number in a dtype from which it converts with one rounding.
static Typed getSource(State &state, const Operand &operand, DType target) {
  if (operand.getValue())
    return materialize(state, operand);
  if (isFloat(target))
    return makeConstant(state, operand, target);
  bool isReal = std::holds_alternative<double>(operand.getContents());
  return makeConstant(state, operand, isReal ? DType::F64 : DType::I64);
}

Value Builder::convert(const Operand &value, DType dtype, Location at) {
  State &s = state->enter(at);
  return s.wrap(convertTo(s, getSource(s, value, dtype), dtype));
}

static Typed reinterpret(State &state, Typed source, DType dtype) {
  DType from = source.dtype;
  if (getBitWidth(from) != getBitWidth(dtype))
    return state.fail("a bitcast keeps the width, but got {0} and {1}",
                      getName(from), getName(dtype));
  if (from == dtype || (!isFloat(from) && !isFloat(dtype)))
    return convertTo(state, source, dtype);
  if (from == DType::Index || dtype == DType::Index)
    return reinterpret(state, reinterpret(state, source, DType::I64), dtype);
  return state.emit("arith.bitcast", dtype, source);
}

Value Builder::bitcast(const Value &value, DType dtype, Location at) {
  State &s = state->enter(at);
  return s.wrap(reinterpret(s, s.use(value), dtype));
}

} // namespace kernelc::builder
