//===- NarrowFloats.cpp - f16 and bf16 held in integers -------------------===//

#include "NarrowFloats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace mlir::kernel {
namespace {

/// How many more mantissa bits f32 has than f16, and than bf16.
constexpr int kF16Shift = 13;
constexpr int kBF16Shift = 16;
/// The difference between the biases of f32 and f16, in an f32 exponent field.
constexpr int kRebias = (127 - 15) << 23;

constexpr int kSignBit = 0x8000;
constexpr int kF16SmallestNormal = 0x0400;
constexpr int kF16Infinity = 0x7c00;
constexpr int kF16QuietNaN = 0x7e00;
constexpr int kQuietBit = 0x00400000;

Expr toI32(Expr bits) {
  return bits.convert<arith::ExtUIOp>(bits.getBuilder().getI32Type());
}

Expr toI16(Expr bits) {
  return bits.convert<arith::TruncIOp>(bits.getBuilder().getI16Type());
}

Expr asF32(Expr bits) { return bits.fromBits(bits.getBuilder().getF32Type()); }

/// After this, a shift right by `count` rounds to nearest even. A carry out of
/// the mantissa raises the exponent, as it should.
Expr addRounding(Expr bits, int count) {
  Expr lastKept = (bits >> count) & 1;
  return bits + ((1 << (count - 1)) - 1) + lastKept;
}

Expr extendBF16(Expr bits) { return asF32(toI32(bits) << kBF16Shift); }

Expr roundToBF16(Expr x) {
  Expr bits = x.toBits();
  Expr rounded = addRounding(bits, kBF16Shift);
  return toI16(select(isNaN(x), bits | kQuietBit, rounded) >> kBF16Shift);
}

Expr extendF16(Expr bits) {
  bits = toI32(bits);
  Expr magnitude = bits & (kSignBit - 1);
  // Rebiasing twice takes the exponent of infinity and NaN to that of f32.
  Expr normal =
      (magnitude << kF16Shift) + select(magnitude >= kF16Infinity, 2 * kRebias,
                                        constantLike(bits, kRebias));
  Expr subnormal =
      magnitude.convert<arith::SIToFPOp>(bits.getBuilder().getF32Type()) *
      0x1p-24;
  return asF32(
      select(magnitude < kF16SmallestNormal, subnormal.toBits(), normal) |
      ((bits & kSignBit) << 16));
}

Expr roundToF16(Expr x) {
  Expr a = abs(x);
  Expr normal = unsignedMin(
      addRounding(a.toBits() - kRebias, kF16Shift) >> kF16Shift, kF16Infinity);
  // The ULP of 0.5 is the smallest f16, so this addition does the rounding.
  Expr subnormal = (a + 0.5).toBits() & (2 * kF16SmallestNormal - 1);
  Expr magnitude =
      select(isNaN(x), kF16QuietNaN, select(a < 0x1p-14, subnormal, normal));
  return toI16(magnitude | ((x.toBits() >> 16) & kSignBit));
}

template <typename Narrow>
Expr extendInHardware(Expr bits) {
  Builder &builder = bits.getBuilder();
  return bits.fromBits(builder.getType<Narrow>())
      .template convert<arith::ExtFOp>(builder.getF32Type());
}

template <typename Narrow>
Expr roundInHardware(Expr x) {
  return x.convert<arith::TruncFOp>(x.getBuilder().getType<Narrow>()).toBits();
}

/// Turns a result that was rounded to nearest into one rounded to odd.
Expr makeOdd(Expr nearest, Expr isInexact, Expr isAwayFromZero) {
  Expr bits = nearest.toBits();
  Expr truncated = select(isAwayFromZero, bits - 1, bits);
  return select(isInexact, truncated | 1, bits)
      .fromBits(nearest.getElementType());
}

} // namespace

NarrowFloatCodec NarrowFloatCodec::get(Type type, bool inHardware) {
  if (type.isBF16() && inHardware)
    return {extendInHardware<BFloat16Type>, roundInHardware<BFloat16Type>};
  if (type.isBF16())
    return {extendBF16, roundToBF16};
  if (inHardware)
    return {extendInHardware<Float16Type>, roundInHardware<Float16Type>};
  return {extendF16, roundToF16};
}

Expr roundToOddF32(Expr x) {
  Expr nearest = toF32(x);
  Expr back = toF64(nearest);
  return makeOdd(nearest, back != x, abs(back) > abs(x));
}

Expr mulAddToOddF32(Expr a, Expr b, Expr c) {
  // The product is exact, and Knuth's two-sum recovers the error of the sum.
  Expr product = toF64(a) * toF64(b);
  Expr addend = toF64(c);
  Expr sum = product + addend;
  Expr kept = sum - product;
  Expr error = (product - (sum - kept)) + (addend - kept);
  return roundToOddF32(makeOdd(sum, abs(error) > 0, error * sum < 0));
}

Expr convertToOddF32(Expr x, bool isSigned) {
  Builder &builder = x.getBuilder();
  FloatType type =
      x.getWidth() > 32 ? builder.getF64Type() : builder.getF32Type();
  auto convert = [&](Expr integer) {
    return isSigned ? integer.convert<arith::SIToFPOp>(type)
                    : integer.convert<arith::UIToFPOp>(type);
  };
  Expr result = convert(x);
  int precision = static_cast<int>(type.getFPMantissaWidth());
  int excess = static_cast<int>(x.getWidth()) - precision;
  if (excess > 0) {
    // Fold the bits that may not fit into the one above them.
    int64_t lost = (int64_t{1} << excess) - 1;
    Expr odd = (x | ((x & lost) + lost)) & ~lost;
    result =
        select(abs(result) < std::ldexp(1, precision), result, convert(odd));
  }
  return type.isF32() ? result : roundToOddF32(result);
}

} // namespace mlir::kernel
