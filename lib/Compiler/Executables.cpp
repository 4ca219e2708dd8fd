//===- Executables.cpp - From a kernel and a device to an executable ------===//

#include "Compiler/Variants.h"

#include "Interpreter/Interpreter.h"
#include "Runtime/CpuExecutable.h"
#include "Runtime/GpuExecutable.h"

namespace kernelc {

namespace {
using ExecutableOrError = Expected<std::unique_ptr<Executable>>;

/// Gives the IR of a kernel alone. A module's is parsed only if it is needed.
using SourceFn = std::function<Expected<KernelSource>()>;

struct Providers {
  Providers(const SourceFn &getSource, const CompileOptions &options)
      : cpu([=](const VariantSpec &spec) -> Expected<Variant> {
          Expected<KernelSource> source = getSource();
          return source ? compileVariant(*source, "", spec, options)
                        : source.error();
        }),
        gpu([=](const GpuVariantSpec &spec) -> Expected<GpuVariant> {
          Expected<KernelSource> source = getSource();
          return source ? compileGpuVariant(*source, "", spec, options)
                        : source.error();
        }) {}

  VariantProvider cpu;
  GpuVariantProvider gpu;
};
} // namespace

static ExecutableOrError interpret(const KernelSource &kernel,
                                   const CompileOptions &options) {
  auto interpreter = createInterpreter(kernel, "", options);
  if (!interpreter)
    return interpreter.error();
  return std::move(*interpreter);
}

/// Adds the variant that nearly every launch takes.
static Status addLikelyVariant(CompiledKernel &kernel,
                               const VariantProvider &provider,
                               std::optional<CpuIsa> maxIsa) {
  Expected<CpuIsa> isa = getUsableCpuIsa(maxIsa);
  if (!isa)
    return isa.error();
  Expected<Variant> variant =
      provider({.isa = *isa, .predicates = {LaunchPredicate::UnitStride}});
  if (!variant)
    return variant.error();
  kernel.variants.push_back(std::move(*variant));
  return {};
}

static Status addLikelyVariant(CompiledKernel &kernel,
                               const GpuVariantProvider &provider,
                               const GpuDevice &gpu) {
  Expected<GpuTarget> target = gpu.getTarget();
  if (!target)
    return target.error();
  Expected<GpuVariant> variant = provider({.target = *target, .aligned = true});
  if (!variant)
    return variant.error();
  kernel.gpuVariants.push_back(std::move(*variant));
  return {};
}

ExecutableOrError
KernelSource::createExecutable(std::string_view kernel,
                               const DeviceOptions &device,
                               const CompileOptions &options) const {
  Expected<KernelSource> selected = select(kernel);
  if (!selected)
    return selected.error();
  if (device.device == Device::Interpreter)
    return interpret(*selected, options);

  SourceFn getSource = [source = *selected] { return source; };
  CompileOptions laterOptions = options;
  if (options.compileNow)
    laterOptions.onRemark = nullptr;
  Providers now(getSource, options);
  Providers later(getSource, laterOptions);
  CompiledKernel compiled{selected->signatures.front()};

  if (device.device == Device::Cpu) {
    if (options.compileNow)
      if (Status status = addLikelyVariant(compiled, now.cpu, device.maxIsa);
          !status)
        return status.error();
    return createCpuExecutable(std::move(compiled), {device.maxIsa, later.cpu});
  }
  Expected<GpuDevice> gpu = openGpu(device);
  if (!gpu)
    return gpu.error();
  if (options.compileNow)
    if (Status status = addLikelyVariant(compiled, now.gpu, *gpu); !status)
      return status.error();
  return createGpuExecutable(std::move(compiled), *gpu,
                             {.provider = later.gpu, .anyTarget = true});
}

static ExecutableOrError createForStoredLevels(const CompiledKernel &kernel,
                                               std::optional<CpuIsa> maxIsa,
                                               VariantProvider provider) {
  Expected<CpuIsa> usable = getUsableCpuIsa(maxIsa);
  if (!usable)
    return usable.error();
  std::optional<CpuIsa> best;
  for (const Variant &variant : kernel.variants)
    if (variant.spec.architecture == getHostArchitecture() &&
        variant.spec.isa <= *usable)
      best = std::max(best.value_or(CpuIsa::Generic), variant.spec.isa);
  // Without a provider, the runtime names the features that the host lacks.
  if (!best)
    return createCpuExecutable(kernel, {maxIsa});
  return createCpuExecutable(kernel, {best, std::move(provider)});
}

ExecutableOrError createCompilingExecutable(const Module &module,
                                            std::string_view kernel,
                                            const DeviceOptions &device,
                                            const CompileOptions &options) {
  Expected<const CompiledKernel *> found =
      module.getContents().findKernel(kernel);
  if (!found)
    return found.error();
  const CompiledKernel &compiled = **found;
  SourceFn getSource = [module, name = compiled.signature.name] {
    Expected<KernelSource> source = KernelSource::fromModule(module);
    return source ? source->select(name) : source;
  };

  if (device.device == Device::Interpreter) {
    Expected<KernelSource> source = getSource();
    return source ? interpret(*source, options) : source.error();
  }
  Providers providers(getSource, options);
  if (device.device == Device::Cpu)
    return createForStoredLevels(compiled, device.maxIsa, providers.cpu);
  Expected<GpuDevice> gpu = openGpu(device);
  if (!gpu)
    return gpu.error();
  return createGpuExecutable(compiled, *gpu, {.provider = providers.gpu});
}

} // namespace kernelc
