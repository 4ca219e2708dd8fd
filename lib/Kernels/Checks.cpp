//===- Checks.cpp - Checks of an op's arguments ---------------------------===//

#include "Checks.h"

#include <algorithm>

using namespace kernelc;
using std::string;
using std::string_view;

Error ops::refuse(string_view name, string_view expected, string_view came) {
  return {"argument '" + string(name) + "' must " + string(expected) +
          ", but " + string(came)};
}

Status ops::firstError(std::initializer_list<Status> checks) {
  for (const Status &status : checks)
    if (!status)
      return status;
  return {};
}

static Error refuseDType(string_view name, const ArrayView &array,
                         const string &expected) {
  return ops::refuse(name, "have the dtype " + expected,
                     "has " + string(getName(array.type)));
}

static Error refuseShape(string_view name, const ArrayView &array,
                         const string &expected) {
  return ops::refuse(name, "have the shape " + expected,
                     "has " + formatShape(array.shape));
}

Status ops::checkDType(string_view name, const ArrayView &array,
                       std::initializer_list<DType> allowed) {
  if (std::ranges::count(allowed, array.type))
    return {};
  string names;
  for (const DType &type : allowed) {
    if (!names.empty())
      names += &type + 1 == allowed.end() ? " or " : ", ";
    names += getName(type);
  }
  return refuseDType(name, array, names);
}

Status ops::checkFloat(string_view name, const ArrayView &array) {
  return checkDType(name, array, {DType::F32, DType::F16, DType::BF16});
}

Status ops::checkSameDType(string_view name, const ArrayView &array,
                           string_view otherName, const ArrayView &other) {
  if (array.type == other.type)
    return {};
  return refuseDType(name, array,
                     string(getName(other.type)) + " to match '" +
                         string(otherName) + "'");
}

Status ops::checkRank(string_view name, const ArrayView &array, size_t rank,
                      string_view dims) {
  if (array.shape.size() == rank)
    return {};
  return refuseShape(name, array, string(dims));
}

Status ops::checkMinRank(string_view name, const ArrayView &array, size_t rank,
                         string_view dims) {
  if (array.shape.size() >= rank)
    return {};
  return refuseShape(name, array, string(dims));
}

Status ops::checkShape(string_view name, const ArrayView &array,
                       const Shape &shape, string_view reason) {
  if (array.shape == shape)
    return {};
  return refuseShape(name, array,
                     formatShape(shape) + (reason.empty() ? "" : " ") +
                         string(reason));
}

Status ops::checkRange(string_view name, int64_t value, int64_t least,
                       int64_t most) {
  if (value >= least && value <= most)
    return {};
  using std::to_string;
  return refuse(name, "be from " + to_string(least) + " to " + to_string(most),
                "is " + to_string(value));
}
