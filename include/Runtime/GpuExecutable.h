//===- GpuExecutable.h - Launching PTX --------------------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_GPUEXECUTABLE_H
#define KERNELC_RUNTIME_GPUEXECUTABLE_H

#include "Runtime/CheckedLaunch.h"
#include "Runtime/GpuDevice.h"
#include "Runtime/ModuleContents.h"

namespace kernelc {

/// Builds a variant of one kernel. An executable makes one call at a time, from
/// any thread, and keeps what it gets.
using GpuVariantProvider =
    std::function<Expected<GpuVariant>(const GpuVariantSpec &)>;

struct GpuOptions {
  /// Asked when the kernel lacks the best variant for a launch. Without one, a
  /// launch takes the best of those that the kernel has.
  GpuVariantProvider provider;
  /// Ask the provider even for a target that the kernel has no variant for.
  bool anyTarget = false;
};

/// Fails if the kernel has no GPU code, and can get none.
Expected<std::unique_ptr<Executable>>
createGpuExecutable(CompiledKernel kernel, GpuDevice device,
                    GpuOptions options = {});

/// `GpuDevice::open`, with the seed of `options`.
Expected<GpuDevice> openGpu(const DeviceOptions &options);

/// What the simulator has counted since the last call, as lines of text.
std::string takeSimulatorStats();

} // namespace kernelc

#endif // KERNELC_RUNTIME_GPUEXECUTABLE_H
