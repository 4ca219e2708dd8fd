//===- Options.h - What ops take besides values -----------------*- C++ -*-===//

#ifndef KERNELC_BUILDER_OPTIONS_H
#define KERNELC_BUILDER_OPTIONS_H

#include "Builder/Handles.h"
#include "Runtime/Array.h"

#include <string>

namespace kernelc::builder {

/// The dtype of the operands picks the op: signed, unsigned or float.
enum class Elementwise : uint8_t {
  // clang-format off
  // For numbers. Integer `Div` and `Rem` round towards zero.
  Add, Sub, Mul, Div, Rem, Neg, Abs, Pow,
  // For numbers and bools. NaN wins `Min` and `Max`, and satisfies only `Ne`.
  Min, Max, Eq, Ne, Lt, Le, Gt, Ge,
  // For integers. `Shr` follows the dtype.
  FloorDiv, CeilDiv, MulHigh, Clz, Ctz, Popcount,
  Shl, Shr, ShrLogical, ShrArithmetic,
  // For integers and bools.
  And, Or, Xor, Not,
  // For floats. `Round` takes halves away from zero.
  MinNum, MaxNum, CopySign, Atan2, Fma, Sqrt, Rsqrt, Cbrt,
  Exp, Exp2, Expm1, Log, Log2, Log10, Log1p,
  Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
  Erf, Erfc, Floor, Ceil, Trunc, Round, RoundEven,
  IsNan, IsInf, IsFinite, IsNormal,
  // clang-format on
};

namespace detail {
/// Finds an op by the name that errors give it, such as "add" or "mul_high".
std::optional<Elementwise> findElementwise(std::string_view name);
} // namespace detail

/// `Min` and `Max` follow the dtype.
enum class Atomic : uint8_t { Add, Min, Max, And, Or, Xor, Exchange };

/// An extent in a signature: a number, the name of a size, or a value made of
/// those with `+`, `-`, `*`, `floorDiv` and `ceilDiv`.
struct ArrayExtent {
  ArrayExtent(std::integral auto number) : contents(Operand(number)) {}
  ArrayExtent(const Value &value) : contents(Operand(value)) {}
  ArrayExtent(std::string name) : contents(std::move(name)) {}
  ArrayExtent(const char *name) : contents(std::string(name)) {}

  /// Internal.
  std::variant<Operand, std::string> contents;
};
using ArrayShape = std::vector<ArrayExtent>;

/// How a view covers one dimension. A lone position drops the dimension.
struct ViewDim {
  ViewDim(std::integral auto position) : offset(position) {}
  ViewDim(const Value &position) : offset(position) {}
  /// With neither an offset nor a size, the whole dimension.
  ViewDim(Operand offset, Operand size, int64_t step)
      : offset(std::move(offset)), size(std::move(size)), step(step) {}

  Operand offset;
  Operand size;
  int64_t step = 1;
};

/// `size` positions, `step` apart. A constant size gives a static extent.
inline ViewDim range(Operand offset, Operand size, int64_t step = 1) {
  return {std::move(offset), std::move(size), step};
}
inline ViewDim whole() { return {{}, {}, 1}; }

/// How a block covers one dimension. A number is a block size.
struct BlockDim {
  enum class Kind : uint8_t { Blocked, Squeezed, Element };

  BlockDim(int64_t size) : size(size) {}
  BlockDim(Kind kind, int64_t size, int64_t lowPadding, int64_t highPadding)
      : kind(kind), size(size), lowPadding(lowPadding),
        highPadding(highPadding) {}

  Kind kind = Kind::Blocked;
  int64_t size;
  int64_t lowPadding = 0;
  int64_t highPadding = 0;
};

/// One position, which the block has no dimension for.
inline BlockDim squeezed() { return {BlockDim::Kind::Squeezed, 1, 0, 0}; }
/// A block whose index counts elements, in an array taken to be padded.
inline BlockDim element(int64_t size, int64_t lowPadding = 0,
                        int64_t highPadding = 0) {
  return {BlockDim::Kind::Element, size, lowPadding, highPadding};
}

/// An axis of a grid. For a lone extent the compiler decides how it runs.
struct Axis {
  enum class Kind : uint8_t { Undeclared, Parallel, Sequential };

  Axis(std::integral auto extent) : extent(extent) {}
  Axis(const Value &extent) : extent(extent) {}
  Axis(Kind kind, Operand extent) : kind(kind), extent(std::move(extent)) {}

  Kind kind = Kind::Undeclared;
  Operand extent;
};

inline Axis parallel(Operand extent) {
  return {Axis::Kind::Parallel, std::move(extent)};
}
inline Axis sequential(Operand extent) {
  return {Axis::Kind::Sequential, std::move(extent)};
}

/// Memory that a grid keeps from one sequential step to the next.
struct Scratch {
  Shape shape;
  DType dtype;
};

/// A walk of two dimensions in bands, `width` wide, of dimension `minor`.
struct Snake {
  int64_t minor;
  int64_t width;
};

/// These change no result.
struct GridHints {
  std::optional<Snake> snake;
  bool persistent = false;
};

struct DotOptions {
  std::optional<Value> acc;
  /// By default that of `acc`, or else the operands' widened to 32 bits.
  std::optional<DType> dtype;
  bool transposeLhs = false;
  bool transposeRhs = false;
  /// Lets a device drop f32 operands to 10 fraction bits.
  bool tf32 = false;
};

/// One worker's round-robin share of a loop nest.
struct Share {
  Operand worker;
  Operand numWorkers;
  /// If given, the steps finish one tile of this shape after another.
  Shape tiling;
};

/// A row or a column of the blocks of a plan.
struct MaskLine {
  Operand position;
  /// Needed if the mask depends on it.
  Operand head;
  bool isColumn = false;
};

/// One block of a plan.
struct MaskBlock {
  Operand row;
  Operand column;
  /// Needed if the mask depends on it.
  Operand head;
};

} // namespace kernelc::builder

#endif // KERNELC_BUILDER_OPTIONS_H
