//===- Compare.h - Comparing an array with its reference --------*- C++ -*-===//

#ifndef KERNELC_TUNING_COMPARE_H
#define KERNELC_TUNING_COMPARE_H

#include "Runtime/Array.h"

#include <optional>

namespace kernelc {

/// Compares arrays of one type and shape, except where `ignored` is set; that
/// is in row-major order, or empty. The error says how many elements differ,
/// and gives the first.
///
/// Integers must be equal. A NaN matches a NaN, and an infinity itself. Other
/// floats may be off by `tolerance * (|reference| + scale)`, where `scale` is a
/// typical magnitude of the reference. The default tolerance follows the type.
Status compareArrays(const ArrayView &actual, const ArrayView &reference,
                     const std::vector<bool> &ignored = {},
                     std::optional<double> tolerance = std::nullopt);

/// `compareArrays`, for many arrays with one reference.
class Reference {
public:
  Reference(ArrayView array, std::vector<bool> ignored,
            std::optional<double> tolerance)
      : reference(std::move(array)), ignored(std::move(ignored)),
        tolerance(tolerance) {}

  Status compare(const ArrayView &actual);

private:
  ArrayView reference;
  std::vector<bool> ignored;
  std::optional<double> tolerance;
  /// Found on first need, since that takes a sort.
  std::optional<double> scale;
};

} // namespace kernelc

#endif // KERNELC_TUNING_COMPARE_H
