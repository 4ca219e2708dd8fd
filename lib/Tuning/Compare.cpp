//===- Compare.cpp - Comparing an array with its reference ----------------===//

#include "Tuning/Compare.h"

#include "Runtime/Scalar.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

using namespace kernelc;

namespace {
struct Precision {
  /// Four units in the last place for the 16-bit types, whose sums are made in
  /// f32. The wide types also leave room for long sums in another order.
  double tolerance;
  /// What a flushed or differently rounded subnormal may lose.
  double floor;
};
} // namespace

static Precision getPrecision(DType type) {
  switch (type) {
  case DType::F16:
    return {0x1p-8, 0x1p-24};
  case DType::BF16:
    return {0x1p-5, std::numeric_limits<float>::min()};
  case DType::F32:
    return {1e-4, std::numeric_limits<float>::min()};
  default:
    return {1e-11, std::numeric_limits<double>::min()};
  }
}

static Scalar getScalar(const ArrayView &array, int64_t position) {
  return Scalar::load(array.type, array.getElement(position));
}

static bool isRowMajor(const ArrayView &array) {
  return array.strides ==
         ArrayView::rowMajor(nullptr, array.type, array.shape).strides;
}

/// With one dimension if it is row-major, which spares `getElement` divisions.
static ArrayView flatten(const ArrayView &array) {
  return isRowMajor(array) ? ArrayView::rowMajor(array.data, array.type,
                                                 {array.getNumElements()})
                           : array;
}

/// A sum that cancels keeps an error as large as its neighbours', so the
/// tolerance needs their magnitude. The 90th percentile gives it without
/// letting a few huge elements excuse all the others. Each magnitude counts
/// once, so that a sentinel such as -1e30 is few however often it occurs.
static double findScale(const ArrayView &reference,
                        const std::vector<bool> &ignored) {
  std::vector<double> magnitudes;
  for (int64_t i = 0, count = reference.getNumElements(); i < count; ++i) {
    double value = getScalar(reference, i).toDouble();
    if (value != 0 && std::isfinite(value) && (ignored.empty() || !ignored[i]))
      magnitudes.push_back(std::abs(value));
  }
  if (magnitudes.empty())
    return 0;
  std::ranges::sort(magnitudes);
  size_t distinct = magnitudes.size() - std::ranges::unique(magnitudes).size();
  return magnitudes[(distinct - 1) * 9 / 10];
}

static Shape getIndices(const Shape &shape, int64_t position) {
  Shape indices(shape.size());
  for (size_t dim = shape.size(); dim-- > 0; position /= shape[dim])
    indices[dim] = position % shape[dim];
  return indices;
}

Status kernelc::compareArrays(const ArrayView &actual,
                              const ArrayView &reference,
                              const std::vector<bool> &ignored,
                              std::optional<double> tolerance) {
  return Reference(reference, ignored, tolerance).compare(actual);
}

Status Reference::compare(const ArrayView &actual) {
  int64_t count = reference.getNumElements();
  if (count == 0 || (isRowMajor(actual) && isRowMajor(reference) &&
                     std::memcmp(actual.data, reference.data,
                                 count * getByteWidth(actual.type)) == 0))
    return {};

  ArrayView flatActual = flatten(actual), flatReference = flatten(reference);
  bool exact = !isFloat(reference.type);
  Precision precision = getPrecision(reference.type);
  double relative = tolerance.value_or(precision.tolerance);
  auto matches = [&](Scalar got, Scalar wanted) {
    if (exact)
      return got.bits == wanted.bits;
    double x = got.toDouble();
    double y = wanted.toDouble();
    if (!std::isfinite(x) || !std::isfinite(y))
      return x == y || (std::isnan(x) && std::isnan(y));
    if (std::abs(x - y) <= relative * std::abs(y))
      return true;
    if (!scale)
      scale = findScale(flatReference, ignored);
    return std::abs(x - y) <=
           relative * std::abs(y) + (relative * *scale + precision.floor);
  };

  int64_t differences = 0;
  int64_t first = 0;
  for (int64_t i = 0; i < count; ++i) {
    if ((!ignored.empty() && ignored[i]) ||
        matches(getScalar(flatActual, i), getScalar(flatReference, i)))
      continue;
    if (differences++ == 0)
      first = i;
  }
  if (differences == 0)
    return {};
  return Error{std::to_string(differences) + " of " + std::to_string(count) +
               " elements differ; the first, at " +
               formatShape(getIndices(reference.shape, first)) + ", is " +
               getScalar(actual, first).toString() + " but should be " +
               getScalar(reference, first).toString()};
}
