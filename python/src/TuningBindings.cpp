//===- TuningBindings.cpp - The tuner, for Python -------------------------===//

#include "TuningBindings.h"

#include "Errors.h"
#include "Kernels/Tuning.h"

#include <cstring>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace kernelc;
using namespace kernelc::python;
using namespace kernelc::tuning;

static Options getOptions(bool again, bool progress) {
  Options options = check(kLaunchError, Options::fromEnvironment());
  if (options.mode != Mode::Off)
    options.mode = again ? Mode::Again : Mode::Missing;
  if (!progress)
    options.onProgress = nullptr;
  return options;
}

/// An `Exception` fails the candidate. An interrupt ends the search.
template <typename T, typename Body>
static Expected<T> callCandidate(Body body) {
  try {
    return body();
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    return Error{std::string(nb::str(error.type().attr("__name__")).c_str()) +
                 ": " + nb::str(error.value()).c_str()};
  }
}

/// `output` is the name of a dtype, a shape and the bytes.
static Expected<Array> toArray(nb::handle output) {
  int type = 0;
  while (getName(static_cast<DType>(type)) != nb::cast<std::string>(output[0]))
    if (++type == static_cast<int>(DType::Index))
      throw nb::value_error("there is no such dtype");
  Expected<Array> array =
      Array::zeros(static_cast<DType>(type), nb::cast<Shape>(output[1]));
  auto bytes = nb::cast<nb::bytes>(output[2]);
  if (!array)
    return array;
  if (bytes.size() != array->getBytes().size())
    throw nb::value_error("the bytes do not fill the shape");
  std::memcpy(array->getBytes().data(), bytes.data(), bytes.size());
  return array;
}

static Expected<Trial> startTrial(nb::handle start, const Choice &choice) {
  nb::object started = start(choice);
  Trial trial;
  for (nb::handle output : started[0]) {
    Expected<Array> array = toArray(output);
    if (!array)
      return array.error();
    trial.outputs.push_back(std::move(*array));
  }
  trial.time = [time = nb::object(started[1])] {
    return callCandidate<double>([&] { return nb::cast<double>(time()); });
  };
  return trial;
}

static std::optional<Choice> findPythonWinner(
    const std::string &title, const std::string &identity,
    const std::string &device,
    const std::vector<std::pair<std::string, std::vector<std::string>>> &knobs,
    nb::handle start, nb::handle onProgress, bool again,
    std::optional<double> tolerance) {
  Problem problem{title, identity, check(kLaunchError, parseDevice(device))};
  for (const auto &[name, values] : knobs)
    problem.knobs.push_back({name, values});
  if (!start.is_none())
    problem.start = [&](const Choice &choice) {
      return callCandidate<Trial>([&] { return startTrial(start, choice); });
    };
  Options options = getOptions(again, /*progress=*/false);
  options.tolerance = tolerance;
  options.onProgress = [&](std::string_view line) { onProgress(decode(line)); };
  if (options.mode == Mode::Off)
    return Choice(knobs.size());
  return check(kLaunchError, findWinner(problem, options));
}

void python::bindTuning(nb::module_ &compiler) {
  compiler.def("find_winner", findPythonWinner, nb::arg(), nb::arg(), nb::arg(),
               nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
               nb::arg().none());
  compiler.def("start_library_tuning", [](bool again, bool progress) {
    ops::setTuning(getOptions(again, progress));
  });
  compiler.def("stop_library_tuning", [] { ops::setTuning(std::nullopt); });
}
