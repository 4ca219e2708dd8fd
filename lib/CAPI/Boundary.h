//===- Boundary.h - What every function of the C API does -------*- C++ -*-===//
//
// No exception may reach a C caller, so each function runs under `serve`. That
// lets the checks here throw their refusals; none is thrown through LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CAPI_BOUNDARY_H
#define KERNELC_LIB_CAPI_BOUNDARY_H

#include "../Runtime/Support.h"
#include "Runtime/Array.h"
#include "kernelc-c/Runtime.h"

namespace kernelc::capi {

struct Failure {
  KernelcStatus status;
  std::string message;
};

void deliver(const KernelcDiagnosticHandler *diagnostics,
             KernelcSeverity severity, const char *message);

/// Delivers the exception that is being handled, and returns its status.
KernelcStatus
deliverException(const char *function,
                 const KernelcDiagnosticHandler *diagnostics) noexcept;

template <typename Body>
KernelcStatus serve(const char *function,
                    const KernelcDiagnosticHandler *diagnostics,
                    const Body &body) noexcept {
  try {
    body();
    return KernelcOk;
  } catch (...) {
    return deliverException(function, diagnostics);
  }
}

template <typename... Parts>
[[noreturn]] void refuseCall(const Parts &...parts) {
  throw Failure{KernelcInvalidCall, concat(parts...)};
}

inline void check(const Status &status) {
  if (!status)
    throw Failure{KernelcFailed, status.error().message};
}

template <typename T>
T take(Expected<T> result) {
  if (!result)
    check(result.error());
  return std::move(*result);
}

template <typename T>
T *require(T *pointer, std::string_view name) {
  if (!pointer)
    refuseCall("'", name, "' is null");
  return pointer;
}

template <typename T>
std::span<const T> readList(const T *items, size_t count,
                            std::string_view name) {
  return {count == 0 ? items : require(items, name), count};
}

/// Where a new handle goes. Call it first, so that any failure leaves null.
template <typename Handle>
Handle *&clearResult(Handle **result, std::string_view name) {
  return *require(result, name) = nullptr;
}

inline std::string_view readText(const char *text,
                                 std::string_view fallback = "") {
  return text && *text ? text : fallback;
}

/// Any other number is a field that was never set.
constexpr bool isStructSize(size_t size) {
  return size != 0 && size % sizeof(size_t) == 0 && size <= 4096;
}

void copySized(const void *from, std::span<std::byte> to,
               std::string_view name);

/// Takes a struct of any version. The fields that it lacks are zero, and those
/// that we lack must be. So a struct may have no padding: give each field eight
/// bytes.
template <typename Options>
Options readOptions(const Options *given, std::string_view name = "options") {
  Options options{};
  if (given)
    copySized(given, std::as_writable_bytes(std::span(&options, 1)), name);
  return options;
}

void writeAll(KernelcWriteFn write, void *data, std::string_view bytes);

void checkFlags(uint64_t flags, uint64_t known);

KernelcDType wrap(DType type);

ArrayView readArray(const KernelcArray *array, std::string_view name);
std::vector<ArrayView> readArrays(const KernelcArray *arrays, size_t count,
                                  std::string_view name);

} // namespace kernelc::capi

#endif // KERNELC_LIB_CAPI_BOUNDARY_H
