//===- Op.cpp - What every call of an op goes through ---------------------===//

#include "Kernels/Op.h"

#include "../Runtime/Support.h"
#include "Checks.h"
#include "Launcher.h"

#include <algorithm>

using namespace kernelc;
using namespace kernelc::ops;
using std::to_string;

namespace {
struct NamedArray {
  const char *name;
  const ArrayView &view;
  bool mayStayOnHost;
};
} // namespace

static Error blame(const Op &op, const Error &error) {
  return {op.name + (": " + error.message)};
}

static Status checkAgainstSpecs(const Op &op, const Arguments &arguments) {
  bool hasRest = op.inputs.back().count == InputSpec::Count::Rest;
  size_t fixed = op.inputs.size() - hasRest, given = arguments.inputs.size();
  if (given < fixed || (given > fixed && !hasRest))
    return Error{"the number of inputs must be " + to_string(fixed) +
                 ", but is " + to_string(given)};
  for (size_t i = 0; i < given; ++i) {
    const InputSpec &spec = op.getInput(i);
    if (!arguments.has(i) && spec.count != InputSpec::Count::Optional)
      return refuse(spec.name, "be an array", "is missing");
    if (arguments.has(i) &&
        std::ranges::any_of(arguments[i].shape, [](auto n) { return n < 0; }))
      return refuse(spec.name, "have no negative extent",
                    "has the shape " + formatShape(arguments[i].shape));
    if (arguments.has(i) && !checkedProduct(arguments[i].shape))
      return refuse(spec.name, "have fewer than 2^63 elements",
                    "has the shape " + formatShape(arguments[i].shape));
  }
  auto isOfKind = [](const Option &option, const OptionSpec &spec) {
    return option.index() == static_cast<size_t>(spec.kind);
  };
  if (!std::ranges::equal(arguments.options, op.options, isOfKind))
    return Error{"got options of the wrong number or kinds"};
  return {};
}

Expected<OutputSpecs> ops::inferOutputs(const Op &op,
                                        const Arguments &arguments) {
  if (Status status = checkAgainstSpecs(op, arguments); !status)
    return blame(op, status.error());
  Expected<OutputSpecs> outputs = op.infer(arguments);
  if (!outputs)
    return blame(op, outputs.error());
  return outputs;
}

static Status checkOutputs(const OutputSpecs &specs,
                           std::span<const ArrayView> outputs) {
  if (specs.size() != outputs.size())
    return Error{"the number of outputs must be " + to_string(specs.size()) +
                 ", but is " + to_string(outputs.size())};
  for (size_t i = 0; i < specs.size(); ++i)
    if (Status status =
            firstError({checkDType(specs[i].name, outputs[i], {specs[i].type}),
                        checkShape(specs[i].name, outputs[i], specs[i].shape)});
        !status)
      return status;
  return {};
}

static std::string describePlace(const ArrayView &array) {
  return array.gpu ? "on GPU " + to_string(*array.gpu) : "on the host";
}

/// `onGpu` is the first array that is on a GPU, or null.
static Status checkMemory(const NamedArray &array, const NamedArray *onGpu,
                          Device device) {
  const ArrayView &view = array.view;
  if (view.strides.size() != view.shape.size())
    return refuse(array.name, "have a stride for each dimension",
                  "has " + to_string(view.strides.size()) + " for the shape " +
                      formatShape(view.shape));
  if (view.gpu && !runsPtx(device))
    return refuse(array.name,
                  "be on the host for the device " +
                      std::string(getName(device)),
                  "is " + describePlace(view));
  if (onGpu && runsPtx(device) && view.gpu != onGpu->view.gpu &&
      (view.gpu || !array.mayStayOnHost))
    return refuse(array.name,
                  "be " + describePlace(onGpu->view) + " to match '" +
                      onGpu->name + "'",
                  "is " + describePlace(view));
  return {};
}

static Status runChecked(const Op &op, const Arguments &arguments,
                         const OutputSpecs &specs,
                         std::span<const ArrayView> outputs,
                         const Context &context, LaunchFn launch) {
  if (Status status = checkOutputs(specs, outputs); !status)
    return status;

  std::vector<NamedArray> arrays;
  arrays.reserve(arguments.inputs.size() + outputs.size());
  for (size_t i = 0; i < arguments.inputs.size(); ++i)
    if (const InputSpec &spec = op.getInput(i); arguments.has(i))
      arrays.push_back({spec.name, arguments[i], spec.mayStayOnHost});
  for (size_t i = 0; i < outputs.size(); ++i)
    arrays.push_back({specs[i].name, outputs[i], false});

  auto found = std::ranges::find_if(
      arrays, [](const NamedArray &array) { return !!array.view.gpu; });
  const NamedArray *onGpu = found == arrays.end() ? nullptr : &*found;
  Device device = context.device.value_or(onGpu ? Device::Cuda : Device::Cpu);
  for (const NamedArray &array : arrays)
    if (Status status = checkMemory(array, onGpu, device); !status)
      return status;

  Expected<Launcher> launcher = Launcher::create(
      device, onGpu ? onGpu->view.gpu : std::nullopt, context.launch, launch);
  return launcher ? op.run(arguments, outputs, *launcher) : launcher.error();
}

Status ops::run(const Op &op, const Arguments &arguments,
                std::span<const ArrayView> outputs, const Context &context,
                LaunchFn launch) {
  Expected<OutputSpecs> specs = inferOutputs(op, arguments);
  if (!specs)
    return specs.error();
  Status status = runChecked(op, arguments, *specs, outputs, context, launch);
  return status ? status : blame(op, status.error());
}
