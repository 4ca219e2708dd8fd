//===- BuilderBindings.cpp - The builder in Python ------------------------===//

#include "BuilderBindings.h"

#include "BuilderSupport.h"

namespace nb = nanobind;
using namespace nb::literals;
using namespace kernelc::builder;

static std::optional<Operand> toInteger(nb::handle source) {
  nb::object number = nb::steal(PyNumber_Index(source.ptr()));
  if (int64_t small = 0; number && nb::try_cast(number, small))
    return small;
  if (uint64_t large = 0; number && nb::try_cast(number, large))
    return large;
  // Beyond 64 bits it can only serve as a float.
  if (double huge = 0; number && nb::try_cast(number, huge))
    return huge;
  PyErr_Clear();
  return std::nullopt;
}

bool nb::detail::type_caster<Operand>::from_python(handle source, uint8_t,
                                                   cleanup_list *) noexcept {
  using kernelc::builder::Value;
  if (nb::isinstance<Value>(source))
    value = *nb::inst_ptr<Value>(source);
  else if (PyBool_Check(source.ptr()))
    value = source.ptr() == Py_True;
  else if (PyFloat_Check(source.ptr()))
    value = PyFloat_AsDouble(source.ptr());
  else if (source.is_none())
    value = {};
  else if (std::optional<Operand> integer = toInteger(source))
    value = *integer;
  else
    return false;
  return true;
}

namespace kernelc::python {

void raiseIfFailed(const Builder &builder) {
  if (const Error *error = builder.getError())
    throw BuildError(error->message);
}

void refuse(Builder &builder, std::string_view cause) {
  builder.fail(cause);
  throw BuildError(builder.getError()->message);
}

DType parseDType(Builder &builder, std::string_view name) {
  for (int i = 0; i <= static_cast<int>(DType::Index); ++i)
    if (getName(static_cast<DType>(i)) == name)
      return static_cast<DType>(i);
  refuse(builder, "'" + std::string(name) + "' is not a dtype");
}

Elementwise parseElementwise(Builder &builder, std::string_view name) {
  if (std::optional<Elementwise> op = builder::detail::findElementwise(name))
    return *op;
  refuse(builder, "'" + std::string(name) + "' is not an elementwise op");
}

template <typename T>
static T castResult(nb::handle result, const char *expected) {
  T converted;
  if (!nb::try_cast(result, converted))
    nb::raise_type_error("a callback must return %s, but returned %s", expected,
                         nb::repr(result).c_str());
  return converted;
}

Operands toResults(nb::handle results) {
  if (results.is_none())
    return {};
  return castResult<Operands>(results, "a sequence of values and numbers");
}

Operand toOperand(nb::handle operand) {
  return castResult<Operand>(operand, "a value or a number");
}

template <typename T>
static nb::class_<T> bindShaped(nb::module_ &module, const char *name) {
  auto getShape = [](const T &handle) {
    nb::list extents;
    for (int64_t extent : handle.getShape())
      extents.append(extent == Ref::kDynamic ? nb::none() : nb::cast(extent));
    return nb::tuple(extents);
  };
  return nb::class_<T>(module, name, nb::is_final())
      .def_prop_ro("shape", getShape)
      .def_prop_ro("dtype",
                   [](const T &handle) { return getName(handle.getDType()); })
      .def("__repr__", [=](const T &handle) {
        return nb::str("<{} {} {}>")
            .format(name, getShape(handle), getName(handle.getDType()));
      });
}

static Value applyTo(const Value &self, Elementwise op,
                     const Operands &operands) {
  Builder builder = self.getBuilder();
  Value result = builder.apply(op, operands);
  raiseIfFailed(builder);
  return result;
}

static void bindValue(nb::module_ &module) {
  nb::class_<Value> type = bindShaped<Value>(module, "Value");
  type.def_prop_ro("constant", [](const Value &value) -> nb::object {
    std::optional<int64_t> constant = value.getConstant();
    if (constant && value.getDType() == DType::U64)
      return nb::int_(static_cast<uint64_t>(*constant));
    return nb::cast(constant);
  });

  struct Operator {
    Elementwise op;
    const char *name;
    const char *reflected = nullptr;
  };
  using enum Elementwise;
  for (auto [op, name, reflected] : std::initializer_list<Operator>{
           {Add, "__add__", "__radd__"},
           {Sub, "__sub__", "__rsub__"},
           {Mul, "__mul__", "__rmul__"},
           {Div, "__truediv__", "__rtruediv__"},
           {And, "__and__", "__rand__"},
           {Or, "__or__", "__ror__"},
           {Xor, "__xor__", "__rxor__"},
           {Shl, "__lshift__", "__rlshift__"},
           {Shr, "__rshift__", "__rrshift__"},
           {Lt, "__lt__"},
           {Le, "__le__"},
           {Gt, "__gt__"},
           {Ge, "__ge__"},
       }) {
    type.def(
        name,
        [op](const Value &self, const Operand &other) {
          return applyTo(self, op, {self, other});
        },
        nb::is_operator());
    if (reflected)
      type.def(
          reflected,
          [op](const Value &self, const Operand &other) {
            return applyTo(self, op, {other, self});
          },
          nb::is_operator());
  }
  type.def("__neg__", [](const Value &x) { return applyTo(x, Neg, {x}); });
  type.def("__invert__", [](const Value &x) { return applyTo(x, Not, {x}); });
}

static void bindKernel(nb::class_<Builder> &type) {
  type.def(
      "__init__",
      [](Builder *self, std::string_view name) {
        Location unknown("<unknown>", 0, 0);
        new (self) Builder(name, unknown);
        // No op may be located in this file.
        self->setLocation(unknown);
      },
      "name"_a);

  BuilderMethods def(type);
  def(
      "set_location",
      [](Builder &b, std::string_view file, unsigned line, unsigned column) {
        b.setLocation({file, line, column});
      },
      "file"_a, "line"_a, "column"_a = 0);
  def(
      "parameter",
      [](Builder &b, std::string_view name, std::string_view access,
         const std::vector<std::variant<std::string, int64_t>> &shape,
         std::string_view dtype) {
        ArrayShape extents;
        for (const auto &extent : shape)
          std::visit([&](const auto &e) { extents.emplace_back(e); }, extent);
        return b.parameter(
            name,
            parseChoice<Access>(b, access, {"in", "out", "inout"}, "an access"),
            extents, parseDType(b, dtype));
      },
      "name"_a, "access"_a, "shape"_a, "dtype"_a);
  def(
      "size", [](Builder &b, std::string_view name) { return b.size(name); },
      "name"_a);
  def("finish", [](Builder &b) {
    Expected<std::string> text = b.finishText();
    return text ? std::move(*text) : std::string();
  });
}

void bindBuilder(nb::module_ &compiler) {
  nb::module_ module = compiler.def_submodule("builder");
  [[maybe_unused]] nb::exception<BuildError> error(module, "BuildError",
                                                   PyExc_ValueError);
  bindValue(module);
  bindShaped<Ref>(module, "Ref");
  [[maybe_unused]] nb::object handles[] = {
      nb::class_<BlockSpec>(module, "BlockSpec", nb::is_final()),
      nb::class_<Mask>(module, "Mask", nb::is_final()),
      nb::class_<Plan>(module, "Plan", nb::is_final()),
  };

  nb::class_<Builder> type(module, "Builder", nb::is_final());
  bindKernel(type);
  bindBuilderOps(BuilderMethods(type));
  bindBuilderRegions(BuilderMethods(type));
}

} // namespace kernelc::python
