//===- CpuExecutable.h - Launching native CPU code --------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_CPUEXECUTABLE_H
#define KERNELC_RUNTIME_CPUEXECUTABLE_H

#include "Runtime/CheckedLaunch.h"
#include "Runtime/ModuleContents.h"

namespace kernelc {

/// Builds a variant of one kernel. An executable makes one call at a time, from
/// any thread, and keeps what it gets.
using VariantProvider = std::function<Expected<Variant>(const VariantSpec &)>;

struct CpuOptions {
  /// Behave as if the host had no level above this.
  std::optional<CpuIsa> maxIsa;
  /// Asked when the kernel lacks the best variant for a launch. Without one, a
  /// launch takes the best of those that the kernel has.
  VariantProvider provider;
};

/// Fails, naming the missing features, if the host can run no variant of the
/// kernel and there is no provider.
Expected<std::unique_ptr<Executable>>
createCpuExecutable(CompiledKernel kernel, CpuOptions options = {});

} // namespace kernelc

#endif // KERNELC_RUNTIME_CPUEXECUTABLE_H
