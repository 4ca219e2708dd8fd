//===- Functions.h - Operators and functions on handles ---------*- C++ -*-===//
//
// Each finds the builder of its operands, and calls the method that documents
// it.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_BUILDER_FUNCTIONS_H
#define KERNELC_BUILDER_FUNCTIONS_H

#include "Builder/Builder.h"

namespace kernelc::builder {

/// Internal. An argument that knows where it was passed, since an operator can
/// have no parameter for that.
template <typename T>
struct Located {
  template <std::convertible_to<T> Argument>
  Located(const Argument &argument, Location at = {})
      : argument(argument), at(at) {}

  T argument;
  Location at;
};

/// A value or a number.
using Term = Located<Operand>;

namespace detail {
/// The builder of the first value. Numbers alone get one that has failed, and
/// so fails whichever builder uses their result.
Builder findBuilder(const Operands &operands, Location at);

inline Value apply(Elementwise op, const Operands &operands, Location at) {
  return findBuilder(operands, at).apply(op, operands, at);
}
} // namespace detail

//===----------------------------------------------------------------------===//
// Elementwise arithmetic
//===----------------------------------------------------------------------===//

#define KERNELC_UNARY(name, op)                                                \
  inline Value name(const Term &x) {                                           \
    return detail::apply(Elementwise::op, {x.argument}, x.at);                 \
  }
#define KERNELC_BINARY(name, op)                                               \
  inline Value name(const Term &x, const Term &y) {                            \
    return detail::apply(Elementwise::op, {x.argument, y.argument}, x.at);     \
  }
// NOLINTBEGIN(bugprone-macro-parentheses): an operator cannot be bracketed.
#define KERNELC_OPERATOR(symbol, op)                                           \
  KERNELC_BINARY(operator symbol, op)                                          \
  inline Value &operator symbol## = (Value & x, const Term &y) {               \
    return x = detail::apply(Elementwise::op, {x, y.argument}, y.at);          \
  }
// NOLINTEND(bugprone-macro-parentheses)

KERNELC_OPERATOR(+, Add)
KERNELC_OPERATOR(-, Sub)
KERNELC_OPERATOR(*, Mul)
KERNELC_OPERATOR(/, Div)
KERNELC_OPERATOR(%, Rem)
KERNELC_OPERATOR(&, And)
KERNELC_OPERATOR(|, Or)
KERNELC_OPERATOR(^, Xor)
KERNELC_OPERATOR(<<, Shl)
KERNELC_OPERATOR(>>, Shr)
KERNELC_BINARY(operator==, Eq)
KERNELC_BINARY(operator!=, Ne)
KERNELC_BINARY(operator<, Lt)
KERNELC_BINARY(operator<=, Le)
KERNELC_BINARY(operator>, Gt)
KERNELC_BINARY(operator>=, Ge)
KERNELC_UNARY(operator-, Neg)
KERNELC_UNARY(operator~, Not)

KERNELC_BINARY(min, Min)
KERNELC_BINARY(max, Max)
KERNELC_BINARY(minNum, MinNum)
KERNELC_BINARY(maxNum, MaxNum)
KERNELC_BINARY(pow, Pow)
KERNELC_BINARY(floorDiv, FloorDiv)
KERNELC_BINARY(ceilDiv, CeilDiv)
KERNELC_BINARY(mulHigh, MulHigh)
KERNELC_BINARY(copySign, CopySign)
KERNELC_BINARY(atan2, Atan2)
KERNELC_UNARY(abs, Abs)
KERNELC_UNARY(clz, Clz)
KERNELC_UNARY(ctz, Ctz)
KERNELC_UNARY(popcount, Popcount)
KERNELC_UNARY(sqrt, Sqrt)
KERNELC_UNARY(rsqrt, Rsqrt)
KERNELC_UNARY(cbrt, Cbrt)
KERNELC_UNARY(exp, Exp)
KERNELC_UNARY(exp2, Exp2)
KERNELC_UNARY(expm1, Expm1)
KERNELC_UNARY(log, Log)
KERNELC_UNARY(log2, Log2)
KERNELC_UNARY(log10, Log10)
KERNELC_UNARY(log1p, Log1p)
KERNELC_UNARY(sin, Sin)
KERNELC_UNARY(cos, Cos)
KERNELC_UNARY(tan, Tan)
KERNELC_UNARY(asin, Asin)
KERNELC_UNARY(acos, Acos)
KERNELC_UNARY(atan, Atan)
KERNELC_UNARY(sinh, Sinh)
KERNELC_UNARY(cosh, Cosh)
KERNELC_UNARY(tanh, Tanh)
KERNELC_UNARY(asinh, Asinh)
KERNELC_UNARY(acosh, Acosh)
KERNELC_UNARY(atanh, Atanh)
KERNELC_UNARY(erf, Erf)
KERNELC_UNARY(erfc, Erfc)
KERNELC_UNARY(floor, Floor)
KERNELC_UNARY(ceil, Ceil)
KERNELC_UNARY(trunc, Trunc)
KERNELC_UNARY(round, Round)
KERNELC_UNARY(roundEven, RoundEven)
KERNELC_UNARY(isNan, IsNan)
KERNELC_UNARY(isInf, IsInf)
KERNELC_UNARY(isFinite, IsFinite)
KERNELC_UNARY(isNormal, IsNormal)

// Numbers alone have no builder, and these are the likeliest to be given them.
void min(Number auto, Number auto) = delete;
void max(Number auto, Number auto) = delete;
void floorDiv(Number auto, Number auto) = delete;
void ceilDiv(Number auto, Number auto) = delete;

#undef KERNELC_OPERATOR
#undef KERNELC_BINARY
#undef KERNELC_UNARY

/// As in C++, whether `x` is zero.
inline Value operator!(const Term &x) {
  return detail::apply(Elementwise::Eq, {x.argument, 0}, x.at);
}
inline Value fma(const Term &x, const Operand &y, const Operand &z) {
  return detail::apply(Elementwise::Fma, {x.argument, y, z}, x.at);
}
inline Value select(const Value &condition, const Operand &ifTrue,
                    const Operand &ifFalse, Location at = {}) {
  return condition.getBuilder().select(condition, ifTrue, ifFalse, at);
}
inline Value convert(const Value &x, DType dtype, Location at = {}) {
  return x.getBuilder().convert(x, dtype, at);
}
inline Value bitcast(const Value &x, DType dtype, Location at = {}) {
  return x.getBuilder().bitcast(x, dtype, at);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

inline Value broadcast(const Value &x, const Shape &shape, Location at = {}) {
  return x.getBuilder().broadcast(x, shape, std::nullopt, at);
}
/// Inserts a dimension of extent 1, which becomes `dim`.
Value expand(const Value &x, int64_t dim, Location at = {});
inline Value reshape(const Value &x, const Shape &shape, Location at = {}) {
  return x.getBuilder().reshape(x, shape, at);
}
/// By default it swaps the last two dimensions.
Value transpose(const Value &x, Shape permutation = {}, Location at = {});
inline Value slice(const Value &x, const Operands &offsets, const Shape &shape,
                   const Shape &steps = {}, Location at = {}) {
  return x.getBuilder().slice(x, offsets, shape, steps, at);
}
inline Value updateSlice(const Value &target, const Value &update,
                         const Operands &offsets, Location at = {}) {
  return target.getBuilder().updateSlice(target, update, offsets, at);
}
inline Value concatenate(const Values &parts, int64_t dim, Location at = {}) {
  return detail::findBuilder({parts.begin(), parts.end()}, at)
      .concatenate(parts, dim, at);
}
inline Value gather(const Value &x, const Operands &indices, Location at = {}) {
  return x.getBuilder().gather(x, indices, at);
}

//===----------------------------------------------------------------------===//
// Dots and reductions
//===----------------------------------------------------------------------===//

inline Value dot(const Value &lhs, const Value &rhs,
                 const DotOptions &options = {}, Location at = {}) {
  return lhs.getBuilder().dot(lhs, rhs, options, at);
}

/// The dimensions of a reduction.
struct Over {
  /// Leaves each with extent 1, so that the result broadcasts against the
  /// source.
  Over keep() const { return {dims, true}; }

  Shape dims;
  bool isKept = false;
};

template <std::integral... Dims>
Over over(Dims... dims) {
  return {{int64_t{dims}...}};
}

Value reduce(Elementwise op, const Value &x, const Over &dims,
             Location at = {});
inline Value sum(const Value &x, const Over &dims, Location at = {}) {
  return reduce(Elementwise::Add, x, dims, at);
}
inline Value min(const Value &x, const Over &dims, Location at = {}) {
  return reduce(Elementwise::Min, x, dims, at);
}
inline Value max(const Value &x, const Over &dims, Location at = {}) {
  return reduce(Elementwise::Max, x, dims, at);
}
inline Value argmin(const Value &x, int64_t dim, Location at = {}) {
  return x.getBuilder().argmin(x, dim, DType::I32, at);
}
inline Value argmax(const Value &x, int64_t dim, Location at = {}) {
  return x.getBuilder().argmax(x, dim, DType::I32, at);
}
inline Value cumulativeSum(const Value &x, int64_t dim, Location at = {}) {
  return x.getBuilder().scan({x}, dim, Elementwise::Add, false, at).front();
}

//===----------------------------------------------------------------------===//
// Memory and masks
//===----------------------------------------------------------------------===//

inline Ref view(const Ref &ref, const std::vector<ViewDim> &dims,
                Location at = {}) {
  return ref.getBuilder().view(ref, dims, /*padded=*/false, at);
}
/// What lies outside `ref` reads as zero, and writes to it are dropped.
inline Ref paddedView(const Ref &ref, const std::vector<ViewDim> &dims,
                      Location at = {}) {
  return ref.getBuilder().view(ref, dims, /*padded=*/true, at);
}
inline Value load(const Ref &ref, const Operands &indices = {},
                  const Operand &mask = {}, const Operand &other = {},
                  Location at = {}) {
  return ref.getBuilder().load(ref, indices, mask, other, at);
}
inline void store(const Ref &ref, const Operand &value,
                  const Operands &indices = {}, const Operand &mask = {},
                  Location at = {}) {
  ref.getBuilder().store(ref, value, indices, mask, at);
}

inline Mask operator&(const Located<Mask> &lhs, const Mask &rhs) {
  return rhs.getBuilder().intersectMasks(lhs.argument, rhs, lhs.at);
}
inline Mask operator|(const Located<Mask> &lhs, const Mask &rhs) {
  return rhs.getBuilder().uniteMasks(lhs.argument, rhs, lhs.at);
}

} // namespace kernelc::builder

#endif // KERNELC_BUILDER_FUNCTIONS_H
