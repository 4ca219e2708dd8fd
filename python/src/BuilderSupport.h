//===- BuilderSupport.h - The builder's arguments and errors ----*- C++ -*-===//

#ifndef KERNELC_PYTHON_SRC_BUILDERSUPPORT_H
#define KERNELC_PYTHON_SRC_BUILDERSUPPORT_H

#include "Builder/Builder.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <stdexcept>

/// Takes a `Value`, a bool, a float, whatever has `__index__`, or None.
template <>
struct nanobind::detail::type_caster<kernelc::builder::Operand> {
  NB_TYPE_CASTER(kernelc::builder::Operand, const_name("Value | int | float"))

  // NOLINTNEXTLINE(readability-identifier-naming)
  bool from_python(handle source, uint8_t flags, cleanup_list *) noexcept;
};

namespace kernelc::python {

struct BuildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void raiseIfFailed(const builder::Builder &builder);

/// Fails the builder, and raises.
[[noreturn]] void refuse(builder::Builder &builder, std::string_view cause);

DType parseDType(builder::Builder &builder, std::string_view name);
builder::Elementwise parseElementwise(builder::Builder &builder,
                                      std::string_view name);

/// The enumerator whose position is that of `name` among `names`.
template <typename Enum>
Enum parseChoice(builder::Builder &builder, std::string_view name,
                 std::initializer_list<std::string_view> names,
                 const char *what) {
  const auto *found = std::ranges::find(names, name);
  if (found == names.end())
    refuse(builder, "'" + std::string(name) + "' is not " + what);
  return static_cast<Enum>(found - names.begin());
}

/// What a callback returned: None, or a sequence of operands.
builder::Operands toResults(nanobind::handle results);
builder::Operand toOperand(nanobind::handle operand);

/// `method`, followed by a test for the builder's error.
template <typename Result, typename... Arguments>
auto checked(Result (*method)(builder::Builder &, Arguments...)) {
  return [method](builder::Builder &builder, Arguments... arguments) -> Result {
    if constexpr (std::is_void_v<Result>) {
      method(builder, arguments...);
      raiseIfFailed(builder);
    } else {
      Result result = method(builder, arguments...);
      raiseIfFailed(builder);
      return result;
    }
  };
}

/// Adds methods to `Builder` that raise once it has failed.
class BuilderMethods {
public:
  explicit BuilderMethods(nanobind::class_<builder::Builder> &type)
      : type(type) {}

  template <typename Lambda, typename... Extras>
  void operator()(const char *name, Lambda method, const Extras &...extras) {
    type.def(name, checked(+method), extras...);
  }

private:
  nanobind::class_<builder::Builder> &type;
};

/// The methods that take no callback, and those that do.
void bindBuilderOps(BuilderMethods def);
void bindBuilderRegions(BuilderMethods def);

} // namespace kernelc::python

#endif // KERNELC_PYTHON_SRC_BUILDERSUPPORT_H
