//===- Errors.h - Failures as Python exceptions -----------------*- C++ -*-===//

#ifndef KERNELC_PYTHON_SRC_ERRORS_H
#define KERNELC_PYTHON_SRC_ERRORS_H

#include "Gil.h"
#include "Interrupts.h"
#include "Runtime/Stop.h"

#include <csignal>
#include <nanobind/nanobind.h>
#include <string_view>

namespace kernelc::python {

// The classes of kernelc._errors.
inline constexpr const char *kCompileError = "CompileError";
inline constexpr const char *kLaunchError = "LaunchError";
inline constexpr const char *kModuleFileError = "ModuleFileError";

/// Bytes that are not UTF-8, which a kernel's strings may hold, become U+FFFD.
inline nanobind::str decode(std::string_view text) {
  PyObject *decoded = PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (!decoded)
    throw nanobind::python_error();
  return nanobind::steal<nanobind::str>(decoded);
}

[[noreturn]] inline void raiseError(const char *kind, const Error &error) {
  nanobind::object type =
      nanobind::module_::import_("kernelc._errors").attr(kind);
  PyErr_SetObject(type.ptr(), decode(error.message).ptr());
  throw nanobind::python_error();
}

// These raise an error as `kind`.

inline void check(const char *kind, const Status &status) {
  if (!status)
    raiseError(kind, status.error());
}

template <typename T>
T check(const char *kind, Expected<T> result) {
  if (!result)
    raiseError(kind, result.error());
  return std::move(*result);
}

/// Whether SIGINT has Python's default handler.
inline bool raisesInterrupt() {
  nanobind::module_ signal = nanobind::module_::import_("_signal");
  return signal.attr("getsignal")(SIGINT).is(
      signal.attr("default_int_handler"));
}

/// Ctrl-C stops `body`, and raises KeyboardInterrupt.
template <typename Body>
auto checkWithoutGil(const char *kind, Body body) {
  const std::atomic<bool> *isInterrupted = watchForInterrupt(raisesInterrupt);
  // A signal may have come before the watch began.
  if (PyErr_CheckSignals() != 0)
    throw nanobind::python_error();
  StopScope scope(isInterrupted);
  auto result = withoutGil(body);
  if (isInterrupted && *isInterrupted) {
    // A print may have run Python's handler already.
    if (PyErr_CheckSignals() == 0)
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nanobind::python_error();
  }
  return check(kind, std::move(result));
}

} // namespace kernelc::python

#endif // KERNELC_PYTHON_SRC_ERRORS_H
