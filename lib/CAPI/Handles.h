//===- Handles.h - What the handles of the C API hold -----------*- C++ -*-===//
//
// Each keeps a C++ object, and beside it the C structs that point into it.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CAPI_HANDLES_H
#define KERNELC_LIB_CAPI_HANDLES_H

#include "Boundary.h"
#include "Runtime/Module.h"

struct KernelcSignature {
  /// `signature` must outlive it.
  explicit KernelcSignature(const kernelc::Signature &signature);
  KernelcSignature(KernelcSignature &&) = default;

  const kernelc::Signature &signature;
  std::vector<KernelcParameter> parameters;

private:
  // Those of all parameters, one after another.
  std::vector<int64_t> extents;
  std::vector<std::string> texts;
  std::vector<const char *> textPointers;
};

struct KernelcModule {
  explicit KernelcModule(kernelc::Module compiled);

  const kernelc::Module module;
  std::vector<KernelcSignature> signatures;
};

struct KernelcExecutable {
  explicit KernelcExecutable(std::unique_ptr<kernelc::Executable> made)
      : executable(std::move(made)), signature(executable->getSignature()) {}
  virtual ~KernelcExecutable() = default;

  /// A program may link both C libraries, and each holds a runtime. Being
  /// virtual, this runs in the one that made the handle.
  virtual kernelc::Status launch(std::span<const kernelc::ArrayView> arguments,
                                 const kernelc::LaunchOptions &options) const {
    return executable->launch(arguments, options);
  }

  const std::unique_ptr<kernelc::Executable> executable;
  const KernelcSignature signature;
};

struct KernelcStopFlag {
  std::atomic<bool> isSet = false;
};

struct KernelcTrace {
  KernelcTrace(kernelc::Trace recorded, std::string_view kernelName);

  const kernelc::Trace trace;
  const std::string kernelName;
  std::vector<KernelcTraceValue> values;
  std::vector<KernelcTraceSpan> spans;
};

namespace kernelc::capi {

/// Null if `index` is out of range.
template <typename T>
const T *findItem(const std::vector<T> &items, size_t index) {
  return index < items.size() ? &items[index] : nullptr;
}

} // namespace kernelc::capi

#endif // KERNELC_LIB_CAPI_HANDLES_H
