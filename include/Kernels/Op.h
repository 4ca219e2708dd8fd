//===- Op.h - The library's ops as data, for bindings -----------*- C++ -*-===//
//
// A binding finds an op by name, asks it for the types of its outputs,
// allocates them and runs it. C++ programs call the typed functions of the
// other headers, which come here too.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_KERNELS_OP_H
#define KERNELC_KERNELS_OP_H

#include "Kernels/Context.h"

namespace kernelc::ops {

/// An array that the caller supplies.
struct InputSpec {
  /// `Rest` is for the last input, and stands for any number of arrays.
  enum class Count : uint8_t { One, Optional, Rest };

  const char *name;
  Count count = Count::One;
  /// Updated in place. An op with such an input has no outputs.
  bool isWritten = false;
  /// It may be on the host while the others are on a GPU, at the cost of a copy
  /// and a wait.
  bool mayStayOnHost = false;
};

/// An argument that is no array.
struct OptionSpec {
  /// In the order of the alternatives of `Option`. A bool is an `Integer`.
  enum class Kind : uint8_t { Integer, Real, Text, Integers };

  const char *name;
  Kind kind;
};

using Option = std::variant<int64_t, double, std::string, std::vector<int64_t>>;

/// An array that an op fills.
struct OutputSpec {
  const char *name;
  DType type;
  Shape shape;
};
using OutputSpecs = std::vector<OutputSpec>;

/// The inputs and options of one call, in the order of their specs.
struct Arguments {
  std::vector<std::optional<ArrayView>> inputs;
  std::vector<Option> options;

  bool has(size_t input) const { return inputs[input].has_value(); }
  // NOLINTBEGIN(bugprone-unchecked-optional-access): `inferOutputs` checks.
  const ArrayView &operator[](size_t input) const { return *inputs[input]; }
  // NOLINTEND(bugprone-unchecked-optional-access)

  /// `T` is the type that the option's spec gives.
  template <typename T>
  const T &getOption(size_t option) const {
    return *std::get_if<T>(&options[option]);
  }
};

class Launcher;

struct Op {
  const char *name;
  std::vector<InputSpec> inputs;
  std::vector<OptionSpec> options;
  /// Checks types, shapes and options. It reads neither data nor strides, which
  /// a traced array lacks.
  Expected<OutputSpecs> (*infer)(const Arguments &arguments);
  /// Gets only what `infer` has accepted, and outputs as it described them.
  Status (*run)(const Arguments &arguments, std::span<const ArrayView> outputs,
                const Launcher &launcher);

  /// The spec of the array at `position` of a call.
  const InputSpec &getInput(size_t position) const {
    return inputs[std::min(position, inputs.size() - 1)];
  }
};

/// Null if there is none.
const Op *findOp(std::string_view name);

/// An error starts with the name of the op, here and in `run`.
Expected<OutputSpecs> inferOutputs(const Op &op, const Arguments &arguments);

/// Stands in for `Executable::launch`, for a binding that collects reports.
using LaunchFn = Status (*)(const Executable &, std::span<const ArrayView>,
                            LaunchOptions);

/// If the arguments are refused, nothing has been written.
Status run(const Op &op, const Arguments &arguments,
           std::span<const ArrayView> outputs, const Context &context,
           LaunchFn launch = nullptr);

/// How many kernels the library has built in this process.
int64_t getNumBuiltKernels();

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_OP_H
