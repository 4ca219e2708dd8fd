//===- Executable.cpp - The launch path of every device -------------------===//

#include "Runtime/Executable.h"

#include "Arguments.h"
#include "DefaultThreadPool.h"
#include "Runtime/CheckedLaunch.h"
#include "Runtime/FloatEnvironment.h"
#include "Runtime/Stop.h"
#include "Support.h"

#include <algorithm>

using namespace kernelc;

int LaunchOptions::getNumThreads() const {
  if (threads != 0)
    return threads;
  return std::clamp(threadPool ? threadPool->getNumThreads()
                               : countUsableCpus(),
                    1, kMaxThreads);
}

static bool isMisaligned(const ArrayView &array) {
  return reinterpret_cast<uintptr_t>(array.data) % getByteWidth(array.type) !=
         0;
}

/// The host can neither use nor copy an array that lies on a GPU.
static Status checkGpuArrays(const Executable &executable,
                             std::span<const ArrayView> arguments) {
  const Signature &signature = executable.getSignature();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const ArrayView &array = arguments[i];
    const Parameter &parameter = signature.parameters[i];
    if (array.gpu && !executable.takesGpuArrays())
      return makeArgumentError(signature, parameter, "is on GPU ", *array.gpu,
                               ", which this device cannot reach; copy it to "
                               "the host, or use the device cuda");
    if (array.gpu && isMisaligned(array))
      return makeArgumentError(signature, parameter,
                               "is on a GPU, and so must be aligned to its ",
                               getByteWidth(array.type), "-byte elements");
  }
  return {};
}

/// Calls `body` with aligned copies in place of the misaligned arguments.
template <typename Body>
static Status withAlignedArguments(const Signature &signature,
                                   std::span<const ArrayView> arguments,
                                   Body body) {
  if (std::ranges::none_of(arguments, isMisaligned))
    return body(arguments);

  std::vector<ArrayView> aligned(arguments.begin(), arguments.end());
  std::vector<Array> copies;
  for (ArrayView &argument : aligned) {
    if (!isMisaligned(argument))
      continue;
    Expected<Array> copy = Array::copyOf(argument);
    if (!copy)
      return copy.error();
    argument = copies.emplace_back(std::move(*copy)).getView();
  }
  Status status = body(aligned);
  for (size_t i = 0; i < arguments.size(); ++i)
    if (signature.parameters[i].isOutput() && isMisaligned(arguments[i]))
      copyElements(aligned[i], arguments[i]);
  return status;
}

Status Executable::launch(std::span<const ArrayView> arguments,
                          const LaunchOptions &options) const {
  return launchWith(arguments, options, [this](const CheckedLaunch &launch) {
    return run(launch);
  });
}

Status Executable::launchWith(std::span<const ArrayView> arguments,
                              const LaunchOptions &options,
                              const RunFn &runner) const {
  return catchExceptions([&]() -> Status {
    if (options.threads < 0 || options.threads > LaunchOptions::kMaxThreads)
      return makeError("a launch takes at most ", LaunchOptions::kMaxThreads,
                       " threads, or 0 for the default, but got ",
                       options.threads);
    Expected<std::vector<int64_t>> sizes = signature.bindSizes(arguments);
    if (!sizes)
      return sizes.error();
    if (Status status = checkArgumentMemory(signature, arguments); !status)
      return status;
    if (Status status = checkGpuArrays(*this, arguments); !status)
      return status;
    StopScope scope(options.stop);
    if (Status status = StopScope::check(); !status)
      return status;

    return withAlignedArguments(
        signature, arguments, [&](std::span<const ArrayView> aligned) {
          DefaultFloatEnvironment environment;
          ReportLog reports(options.print, options.trace);
          Status ran = runner({aligned, *sizes, options, reports});
          // Whatever failure a stopped device gives, the stop is the cause.
          if (Status status = StopScope::check(); !status) {
            reports.salvage();
            return status;
          }
          // An assert that is still in the log failed before the device did.
          Status flushed = reports.flush();
          return flushed ? ran : flushed;
        });
  });
}
