//===- Launcher.cpp - The runtime, for gpu_check/launcher.py --------------===//
//
// Each function returns whether it succeeded, and leaves its error in `Error`.
//
//===----------------------------------------------------------------------===//

#include "Runtime/GpuDevice.h"
#include "Runtime/Module.h"

#include <array>

using namespace kernelc;

namespace {
struct Argument {
  void *data;
  const int64_t *shape;
  const int64_t *strides;
  /// Negative for the host.
  int gpu;
};

enum class Text : uint8_t { Error, Target, Printed, Trace, Count };
} // namespace

static std::string &getText(Text kind) {
  static thread_local std::array<std::string, static_cast<size_t>(Text::Count)>
      texts;
  return texts[static_cast<size_t>(kind)];
}

static bool fail(const Error &error) {
  getText(Text::Error) = error.message;
  return false;
}

extern "C" {

const char *gpuCheckGetText(Text kind) { return getText(kind).c_str(); }

bool gpuCheckFindTarget(const char *deviceName) {
  Expected<Device> device = parseDevice(deviceName);
  if (!device)
    return fail(device.error());
  Expected<GpuDevice> gpu = GpuDevice::open(*device);
  if (!gpu)
    return fail(gpu.error());
  Expected<GpuTarget> target = gpu->getTarget();
  if (!target)
    return fail(target.error());
  getText(Text::Target) = getName(*target);
  return true;
}

bool gpuCheckLoad(const char *path, const char *deviceName,
                  Executable **result) {
  Expected<Device> device = parseDevice(deviceName);
  if (!device)
    return fail(device.error());
  Expected<Module> module = Module::load(path);
  if (!module)
    return fail(module.error());
  auto executable = module->createExecutable("", {*device});
  if (!executable)
    return fail(executable.error());
  *result = executable->release();
  return true;
}

void gpuCheckFree(Executable *executable) { delete executable; }

/// There is an argument for each parameter, of its type and rank.
bool gpuCheckLaunch(const Executable *executable, const Argument *arguments,
                    void *stream, bool isTraced) {
  const Signature &signature = executable->getSignature();
  std::vector<ArrayView> views;
  for (const Parameter &parameter : signature.parameters) {
    auto [data, shape, strides, gpu] = arguments[views.size()];
    size_t rank = parameter.shape.size();
    views.push_back({data,
                     parameter.type,
                     {shape, shape + rank},
                     {strides, strides + rank},
                     gpu < 0 ? std::nullopt : std::optional(gpu)});
  }

  std::string &printed = getText(Text::Printed);
  printed.clear();
  Trace trace;
  Status status = executable->launch(
      views,
      {.trace = isTraced ? &trace : nullptr,
       .print = [&](std::string_view line) { printed.append(line) += '\n'; },
       .stream = stream});
  getText(Text::Trace) = isTraced ? trace.toJson(signature.name) : "";
  return status || fail(status.error());
}

} // extern "C"
