//===- Ops.cpp - Calls of the library's ops -------------------------------===//

#include "Ops.h"

#include "Arrays.h"
#include "Errors.h"
#include "Reports.h"

#include <bit>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace kernelc;
using namespace kernelc::python;

namespace {
struct OpHandle {
  LibraryHandle library;
  const ops::Op &op;
};

/// The arguments of a call, and what keeps their memory alive.
struct Borrowed : ops::Arguments {
  Borrowed(const ops::Op &op, const nb::sequence &arrays,
           const nb::sequence &values);

  std::vector<nb::ndarray<nb::ro>> owners;
};
} // namespace

template <typename T>
static ops::Option castOption(const ops::Op &op, const ops::OptionSpec &spec,
                              nb::handle object, const char *expected) {
  if (T value; nb::try_cast(object, value))
    return value;
  PyErr_Format(PyExc_TypeError, "%s: argument '%s' must be %s, but is %R",
               op.name, spec.name, expected, object.ptr());
  throw nb::python_error();
}

static ops::Option toOption(const ops::Op &op, const ops::OptionSpec &spec,
                            nb::handle object) {
  using enum ops::OptionSpec::Kind;
  if (spec.kind == Integer)
    return castOption<int64_t>(op, spec, object, "a 64-bit integer");
  if (spec.kind == Real) {
    if (!PyFloat_Check(object.ptr()) &&
        nb::getattr(object, "requires_grad", nb::none()).is(Py_True)) {
      PyErr_Format(
          PyExc_TypeError,
          "%s: argument '%s' requires a gradient, but an option has none",
          op.name, spec.name);
      throw nb::python_error();
    }
    return castOption<double>(op, spec, object, "a number");
  }
  if (spec.kind == Text)
    return castOption<std::string>(op, spec, object, "a string");
  return castOption<std::vector<int64_t>>(op, spec, object, "64-bit integers");
}

Borrowed::Borrowed(const ops::Op &op, const nb::sequence &arrays,
                   const nb::sequence &values) {
  inputs.reserve(nb::len(arrays));
  for (nb::handle object : arrays) {
    const ops::InputSpec &spec = op.getInput(inputs.size());
    if (nb::isinstance<ArrayView>(object)) {
      inputs.emplace_back(nb::cast<const ArrayView &>(object));
    } else if (object.is_none() &&
               spec.count == ops::InputSpec::Count::Optional) {
      inputs.emplace_back();
    } else {
      PythonArray array =
          importArray(object, {op.name},
                      {spec.name, spec.isWritten ? Access::InOut : Access::In});
      inputs.emplace_back(std::move(array.view));
      owners.push_back(std::move(array.owner));
    }
  }
  if (nb::len(values) != op.options.size())
    throw nb::type_error("the op takes another number of options");
  for (size_t i = 0; i < op.options.size(); ++i)
    options.push_back(toOption(op, op.options[i], values[i]));
}

static std::optional<Device> toDevice(const ops::Op &op, nb::handle name) {
  if (name.is_none())
    return std::nullopt;
  ops::Option text = castOption<std::string>(op, {"device"}, name,
                                             "a string such as 'cpu', or None");
  Expected<Device> device = parseDevice(std::get<std::string>(text));
  if (!device)
    raiseError(kLaunchError,
               {op.name + (": argument 'device': " + device.error().message)});
  return *device;
}

static nb::list infer(const OpHandle &handle, const nb::sequence &inputs,
                      const nb::sequence &options, nb::handle device) {
  Borrowed arguments(handle.op, inputs, options);
  toDevice(handle.op, device);
  nb::list outputs;
  for (const ops::OutputSpec &spec :
       check(kLaunchError, handle.library.inferOutputs(handle.op, arguments)))
    outputs.append(nb::make_tuple(spec.shape, getName(spec.type)));
  return outputs;
}

static nb::list call(const OpHandle &handle, const nb::sequence &inputs,
                     const nb::sequence &options, nb::handle device,
                     nb::handle allocate, uintptr_t stream) {
  Borrowed arguments(handle.op, inputs, options);
  ops::Context context{toDevice(handle.op, device),
                       {.stream = std::bit_cast<void *>(stream)}};

  // Python's GPU arrays are real, so the simulator cannot take them.
  if (context.device && isSimulated(*context.device))
    for (size_t i = 0; i < arguments.inputs.size(); ++i)
      if (std::optional<int> gpu =
              arguments.has(i) ? arguments[i].gpu : std::nullopt)
        raiseError(kLaunchError, {std::string(handle.op.name) + ": argument '" +
                                  handle.op.getInput(i).name +
                                  "' must be on the host for the device " +
                                  std::string(getName(*context.device)) +
                                  ", but is on GPU " + std::to_string(*gpu)});

  nb::list objects;
  std::vector<ArrayView> outputs;
  for (ops::OutputSpec &spec :
       check(kLaunchError, handle.library.inferOutputs(handle.op, arguments))) {
    NewArray array;
    nb::object made = allocate.is_none()
                          ? nb::none()
                          : allocate(spec.shape, getName(spec.type));
    if (made.is_none())
      array = allocateArray(spec.type, std::move(spec.shape),
                            /*asNumPy=*/allocate.is_none());
    else
      array = {nb::cast<const ArrayView &>(made[1]), made[0]};
    objects.append(array.object);
    outputs.push_back(std::move(array.view));
  }
  checkWithoutGil(kLaunchError, [&] {
    return handle.library.run(handle.op, arguments, outputs, context,
                              launchAndReport);
  });
  return objects;
}

static void createView(ArrayView *view, uintptr_t address,
                       std::string_view dtype, Shape shape,
                       std::vector<int64_t> strides, int gpu) {
  int type = 0;
  while (getName(static_cast<DType>(type)) != dtype)
    if (++type == static_cast<int>(DType::Index))
      throw nb::value_error("there is no such dtype");
  new (view) ArrayView{std::bit_cast<void *>(address), static_cast<DType>(type),
                       std::move(shape), std::move(strides),
                       gpu < 0 ? std::nullopt : std::optional(gpu)};
}

static void createOp(OpHandle *handle, const LibraryHandle &library,
                     std::string_view name) {
  const ops::Op *op = library.findOp(name);
  if (!op)
    throw nb::value_error("the library has no such op");
  new (handle) OpHandle{library, *op};
}

static nb::list describeInputs(const OpHandle &handle) {
  static constexpr const char *kCounts[] = {"one", "optional", "rest"};
  nb::list inputs;
  for (const ops::InputSpec &spec : handle.op.inputs)
    inputs.append(nb::make_tuple(
        spec.name, kCounts[static_cast<int>(spec.count)], spec.isWritten));
  return inputs;
}

static nb::list describeOptions(const OpHandle &handle) {
  static constexpr const char *kKinds[] = {"int", "float", "str", "int[]"};
  nb::list options;
  for (const ops::OptionSpec &spec : handle.op.options)
    options.append(
        nb::make_tuple(spec.name, kKinds[static_cast<int>(spec.kind)]));
  return options;
}

void python::bindOps(nb::module_ &runtime) {
  nb::class_<LibraryHandle> libraryClass(runtime, "Library");
  nb::class_<ArrayView>(runtime, "View").def("__init__", createView);
  nb::class_<OpHandle>(runtime, "Op")
      .def("__init__", createOp)
      .def_prop_ro("inputs", describeInputs)
      .def_prop_ro("options", describeOptions)
      .def("infer", infer, nb::arg(), nb::arg(), nb::arg().none())
      .def("call", call, nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg());
}
