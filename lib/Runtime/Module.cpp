//===- Module.cpp - Compiled kernels --------------------------------------===//

#include "Runtime/Module.h"

#include "Runtime/CpuExecutable.h"
#include "Runtime/GpuExecutable.h"

using namespace kernelc;

Module::Module(ModuleContents held)
    : contents(std::make_shared<const ModuleContents>(std::move(held))) {
  for (const CompiledKernel &kernel : contents->kernels)
    signatures.push_back(kernel.signature);
}

static Expected<Module> wrap(Expected<ModuleContents> contents) {
  if (!contents)
    return contents.error();
  return Module(std::move(*contents));
}

Expected<Module> Module::load(const std::string &path) {
  return wrap(ModuleContents::load(path));
}

Expected<Module> Module::deserialize(std::string_view bytes) {
  return wrap(ModuleContents::deserialize(bytes));
}

Status Module::save(const std::string &path) const {
  return contents->save(path);
}

std::string Module::serialize() const { return contents->serialize(); }

const std::string &Module::getIr() const { return contents->ir; }

Expected<std::unique_ptr<Executable>>
Module::createExecutable(std::string_view kernel,
                         const DeviceOptions &device) const {
  Expected<const CompiledKernel *> found = contents->findKernel(kernel);
  if (!found)
    return found.error();
  if (device.device == Device::Cpu)
    return createCpuExecutable(**found, {device.maxIsa});
  if (device.device == Device::Interpreter)
    return Error{"the device interp needs the compiler"};
  Expected<GpuDevice> gpu = openGpu(device);
  if (!gpu)
    return gpu.error();
  return createGpuExecutable(**found, std::move(*gpu));
}
