//===- Launcher.cpp - Builds, keeps and launches an op's kernels ----------===//

#include "Launcher.h"

#include "Runtime/GpuDevice.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <pthread.h>

using namespace kernelc;
using namespace kernelc::ops;

/// Added to a number, since an extent cannot be negative.
static constexpr int64_t kNumberBias = int64_t{1} << 40;

static std::atomic<int64_t> numBuiltKernels = 0;

int64_t ops::getNumBuiltKernels() { return numBuiltKernels; }

std::mutex &Launcher::getMutex() {
  static std::mutex *mutex = [] {
    // A forked child must not inherit the lock from a thread that it lacks.
    auto unlock = [] { getMutex().unlock(); };
    pthread_atfork([] { getMutex().lock(); }, unlock, unlock);
    return new std::mutex;
  }();
  return *mutex;
}

static Expected<Target> findCudaTarget(std::optional<int> gpu) {
  thread_local std::map<std::optional<int>, Target> known;
  if (auto found = known.find(gpu); found != known.end())
    return found->second;
  Expected<GpuDevice> device = GpuDevice::open(Device::Cuda);
  if (!device)
    return device.error();
  if (gpu)
    device->ordinal = gpu;
  Expected<GpuTarget> target = device->getTarget();
  if (!target)
    return target.error();
  return known[gpu] =
             *target == GpuTarget::Sm90a ? Target::Sm90a : Target::Sm80;
}

Expected<Launcher> Launcher::create(Device device, std::optional<int> gpu,
                                    const LaunchOptions &options,
                                    LaunchFn launchFn) {
  Launcher launcher(device, gpu, options, launchFn);
  if (isSimulated(device))
    launcher.target = device == Device::SimSm80 ? Target::Sm80 : Target::Sm90a;
  if (device == Device::Cuda) {
    Expected<Target> target = findCudaTarget(gpu);
    if (!target)
      return target.error();
    launcher.target = *target;
  }
  return launcher;
}

Expected<Launcher::Shared>
Launcher::compile(const Expected<KernelSource> &source) const {
  if (!source)
    return source.error();
  Expected<CompileOptions> settings = CompileOptions::fromEnvironment();
  if (!settings)
    return settings.error();
  auto executable = source->createExecutable("", {.device = device}, *settings);
  if (!executable)
    return executable.error();
  ++numBuiltKernels;
  return std::move(*executable);
}

Status Launcher::launch(const Executable &executable,
                        std::span<const ArrayView> arrays) const {
  return launchFn ? launchFn(executable, arrays, options)
                  : executable.launch(arrays, options);
}

ArrayView Launcher::passNumber(int64_t number) const {
  int64_t extent = std::clamp(number, -kNumberBias, kNumberBias) + kNumberBias;
  return {nullptr, DType::U8, {extent, 0}, {0, 1}, gpu};
}

builder::Value ops::declareNumber(builder::Kernel &k, const std::string &name,
                                  builder::Location at) {
  std::string size = name;
  for (char &letter : size)
    letter = static_cast<char>(std::toupper(letter));
  k.input(name, {size, 0}, DType::U8, at);
  return k.size(size, at) - kNumberBias;
}
