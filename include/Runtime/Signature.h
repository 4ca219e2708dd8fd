//===- Signature.h - The arrays that a kernel takes -------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_SIGNATURE_H
#define KERNELC_RUNTIME_SIGNATURE_H

#include "Runtime/Array.h"

#include <map>

namespace kernelc {

/// An extent, as a function of the named sizes.
struct Extent {
  /// `sizes` follows the signature's `sizeNames`. Fails if a size is missing,
  /// on overflow and on division by zero.
  Expected<int64_t> evaluate(std::span<const int64_t> sizes) const;
  std::string toString(std::span<const std::string> sizeNames) const;

  // The rest is internal. The steps are in postfix order: `N ceildiv 4` is
  // `{{Size, 0}, {Constant, 4}, {CeilDiv}}`.

  /// Module files store these numbers. `Mod` takes the sign of the divisor.
  enum class Op : uint8_t {
    Constant,
    Size,
    Add,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
    Min,
    Max
  };
  struct Step {
    Op op;
    /// The value of a constant, or the position of a size among the names.
    int64_t operand = 0;
  };
  std::vector<Step> steps;

  static Extent constant(int64_t value) { return {{{Op::Constant, value}}}; }
  static Extent size(int64_t position) { return {{{Op::Size, position}}}; }
  static Extent binary(Op op, Extent lhs, const Extent &rhs);
};

enum class Access : uint8_t { In, Out, InOut };

struct Parameter {
  /// Without the `%`.
  std::string name;
  Access access = Access::In;
  DType type = DType::F32;
  std::vector<Extent> shape;

  bool isInput() const { return access != Access::Out; }
  bool isOutput() const { return access != Access::In; }
};

/// A launch refuses a larger named size, and compiled code relies on that.
inline constexpr int64_t kMaxNamedSize = int64_t{1} << 56;

/// Values that a caller gives to named sizes.
using SizeValues = std::map<std::string, int64_t>;

struct Signature {
  /// The name of the kernel, without the `@`.
  std::string name;
  std::vector<std::string> sizeNames;
  std::vector<Parameter> parameters;

  /// Internal. Checks the number, types and shapes of all the arguments of a
  /// launch, and returns the value of each named size.
  Expected<std::vector<int64_t>>
  bindSizes(std::span<const ArrayView> arguments) const;

  /// Checks the `in` and `inout` arrays, and returns the shape of every
  /// parameter. `sizes` must hold the names that no input binds.
  Expected<std::vector<Shape>> inferShapes(std::span<const ArrayView> inputs,
                                           const SizeValues &sizes = {}) const;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_SIGNATURE_H
