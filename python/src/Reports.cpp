//===- Reports.cpp - Where prints and traces go in Python -----------------===//
//
// XLA launches kernels on its own threads, which know nothing of the Python
// thread that asked. So a recorder hears of every launch in the process.
//
//===----------------------------------------------------------------------===//

#include "Reports.h"

#include "Errors.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <limits>
#include <mutex>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>
#include <shared_mutex>

namespace nb = nanobind;
using namespace kernelc;

namespace {

struct TracedLaunch {
  std::string kernel;
  Trace trace;
};

/// Collects the launches that end while it is open.
struct Recorder {
  Recorder();
  Recorder(const Recorder &) = delete;
  Recorder &operator=(const Recorder &) = delete;
  ~Recorder() { close(); }

  void close();
  /// The launches since the last call.
  std::vector<TracedLaunch> take();

  std::vector<TracedLaunch> launches;
};

struct Listeners {
  /// Guards `recorders` and what they hold.
  std::mutex mutex;
  std::vector<Recorder *> recorders;
  std::atomic<bool> anyRecorder = false;

  /// A thread that asks for the GIL as Python exits is killed, so it holds this
  /// first.
  std::shared_mutex exitMutex;
  bool exiting = false;
};

} // namespace

/// Never destroyed: XLA may still launch while the process exits.
static Listeners &getListeners() {
  static Listeners *listeners = [] {
    pthread_atfork([] { getListeners().mutex.lock(); },
                   [] { getListeners().mutex.unlock(); },
                   [] {
                     getListeners().mutex.unlock();
                     // The threads that shared it do not exist in the child.
                     std::construct_at(&getListeners().exitMutex);
                   });
    return new Listeners;
  }();
  return *listeners;
}

Recorder::Recorder() {
  Listeners &listeners = getListeners();
  std::lock_guard lock(listeners.mutex);
  listeners.recorders.push_back(this);
  listeners.anyRecorder = true;
}

void Recorder::close() {
  Listeners &listeners = getListeners();
  std::lock_guard lock(listeners.mutex);
  std::erase(listeners.recorders, this);
  listeners.anyRecorder = !listeners.recorders.empty();
}

std::vector<TracedLaunch> Recorder::take() {
  std::lock_guard lock(getListeners().mutex);
  return std::exchange(launches, {});
}

static void record(const TracedLaunch &launch) {
  Listeners &listeners = getListeners();
  std::lock_guard lock(listeners.mutex);
  for (Recorder *recorder : listeners.recorders)
    recorder->launches.push_back(launch);
}

/// Runs `body` with the GIL, or returns false if Python is exiting.
static bool enterPython(const std::function<void()> &body) {
  Listeners &listeners = getListeners();
  std::shared_lock lock(listeners.exitMutex);
  if (listeners.exiting)
    return false;
  nb::gil_scoped_acquire gil;
  body();
  return true;
}

static Status print(std::string_view text) {
  Status status;
  bool entered = enterPython([&] {
    try {
      // Ctrl-C would end the print. The launch raises KeyboardInterrupt anyway.
      if (StopScope::getFlag() && PyErr_CheckSignals() != 0)
        PyErr_Clear();
      nb::print(python::decode(text), nb::str(""));
    } catch (const nb::python_error &error) {
      status = Error{std::string("cannot print to sys.stdout: ") +
                     nb::repr(error.value()).c_str()};
    }
  });
  if (!entered) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }
  return status;
}

void python::logRemark(std::string_view remark) {
  enterPython([&] {
    try {
      nb::module_::import_("logging").attr("getLogger")("kernelc").attr("info")(
          "%s", decode(remark));
    } catch (nb::python_error &error) {
      error.discard_as_unraisable("the logger of kernelc");
    }
  });
}

void python::logRemarks(const ExecutableHandle &handle) {
  for (const std::string &remark : handle.remarks)
    logRemark(remark);
}

Status python::launchAndReport(const Executable &executable,
                               std::span<const ArrayView> arguments,
                               LaunchOptions options) {
  // Waiting for the GIL once for each line could take milliseconds each.
  std::string printed;
  options.print = [&](std::string_view line) {
    printed.append(line).push_back('\n');
  };
  Trace trace;
  if (getListeners().anyRecorder)
    options.trace = &trace;

  Status launched = executable.launch(arguments, options);
  if (!trace.spans.empty() || !trace.values.empty())
    record({executable.getSignature().name, std::move(trace)});
  Status delivered = printed.empty() ? Status() : print(printed);
  return launched ? delivered : launched;
}

static nb::object toPython(const Scalar &scalar) {
  if (scalar.type == DType::Bool)
    return nb::bool_(scalar.bits != 0);
  if (isFloat(scalar.type))
    return nb::float_(scalar.toDouble());
  return isUnsigned(scalar.type) ? nb::int_(scalar.bits)
                                 : nb::int_(scalar.toInteger());
}

static nb::list getValues(const TracedLaunch &launch) {
  nb::list values;
  for (const TraceValue &value : launch.trace.values)
    values.append(nb::make_tuple(python::decode(value.label),
                                 toPython(value.value), value.point));
  return values;
}

static int64_t getStartTime(const TracedLaunch &launch) {
  int64_t start = std::numeric_limits<int64_t>::max();
  for (const ProgramSpan &span : launch.trace.spans)
    start = std::min(start, span.startTime);
  for (const TraceValue &value : launch.trace.values)
    start = std::min(start, value.time);
  return start;
}

void python::bindReports(nb::module_ &runtime) {
  nb::class_<TracedLaunch>(runtime, "TracedLaunch")
      .def_prop_ro(
          "kernel",
          [](const TracedLaunch &launch) { return decode(launch.kernel); })
      .def_prop_ro("values", getValues)
      .def_prop_ro("start_time", getStartTime)
      .def("to_json", [](const TracedLaunch &launch) {
        return launch.trace.toJson(launch.kernel);
      });
  nb::class_<Recorder>(runtime, "Recorder")
      .def(nb::init())
      .def("close", &Recorder::close)
      .def("take", &Recorder::take);
  runtime.def("leave_python", [] {
    withoutGil([] {
      std::lock_guard lock(getListeners().exitMutex);
      getListeners().exiting = true;
    });
  });
}
