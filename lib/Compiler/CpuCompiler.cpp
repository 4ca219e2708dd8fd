//===- CpuCompiler.cpp - Compiling kernels for the CPU --------------------===//

#include "Compiler/Variants.h"

#include "Compiler/Pipelines.h"
#include "Compiler/Switches.h"
#include "Lowering.h"
#include "Metadata.h"
#include "Target/CpuCodegen.h"

using namespace mlir;
namespace cpu = mlir::kernel::cpu;

namespace kernelc {

Expected<CpuIsa> getDefaultCpuIsa(std::string_view architecture) {
  if (architecture != getHostArchitecture())
    return CpuIsa::Generic;
  return getUsableCpuIsa();
}

/// Tells apart all that may be compiled from one kernel: "x86_64-avx2-strided".
static std::string nameVariant(const VariantSpec &spec,
                               const CompileOptions &options) {
  std::string name = spec.architecture + "-" + std::string(getName(spec.isa));
  if (std::optional<CpuIsa> shape = Switches::of(options).vectorShape)
    name += "-as-" + std::string(getName(*shape));
  if (!spec.assumes(LaunchPredicate::UnitStride))
    name += "-strided";
  return spec.traced ? name + "-traced" : name;
}

static std::string getTranslateOptions(const VariantSpec &spec,
                                       const CompileOptions &options) {
  std::string text = llvm::formatv("--emit=llvm --cpu-arch={0} --cpu-isa={1}",
                                   spec.architecture, getName(spec.isa));
  if (std::optional<CpuIsa> shape = Switches::of(options).vectorShape)
    text += " --cpu-vector-shape=" + std::string(getName(*shape));
  if (!spec.assumes(LaunchPredicate::UnitStride))
    text += " --strided";
  return spec.traced ? text + " --trace" : text;
}

/// Lowers `source` to the LLVM dialect, and returns the processor it is for.
static Expected<cpu::Processor> lower(ParsedSource &source,
                                      std::string_view digest,
                                      const VariantSpec &spec,
                                      const CompileOptions &options) {
  auto processor = cpu::findProcessor(spec.architecture, spec.isa);
  if (!processor)
    return processor;
  auto shape = cpu::findProcessor(
      spec.architecture, Switches::of(options).vectorShape.value_or(spec.isa));
  if (!shape)
    return shape;

  kernel::CpuPipelineOptions pipeline;
  pipeline.vectorBits = shape->vectorBits;
  pipeline.vectorRegisters = shape->vectorRegisters;
  pipeline.f16Conversions = processor->f16Conversions;
  pipeline.bf16Dots = processor->bf16Dots;
  pipeline.unitStride = spec.assumes(LaunchPredicate::UnitStride);
  pipeline.trace = spec.traced;

  Lowering lowering{.variantName = nameVariant(spec, options),
                    .product = "the optimised LLVM IR",
                    .translateOptions = getTranslateOptions(spec, options)};
  for (const auto &stage : kernel::getCpuStages())
    lowering.stages.push_back({stage.name, [&](OpPassManager &passes) {
                                 stage.build(passes, pipeline);
                               }});
  if (Status status = lowering.run(source, digest, options); !status)
    return status.error();
  return processor;
}

Expected<std::string> compileToText(const KernelSource &source, CodeText format,
                                    const VariantSpec &spec,
                                    const CompileOptions &options) {
  auto parsed = ParsedSource::parse(source);
  if (!parsed)
    return parsed.error();
  Expected<cpu::Processor> processor =
      lower(**parsed, getDigest(source), spec, options);
  if (!processor)
    return processor.error();
  auto emit = format == CodeText::LLVM ? cpu::emitLLVM : cpu::emitAssembly;
  return emit((*parsed)->getModule(), *processor);
}

Expected<Variant> compileVariant(const KernelSource &source,
                                 std::string_view kernel,
                                 const VariantSpec &spec,
                                 const CompileOptions &options) {
  Expected<KernelSource> selected = source.select(kernel);
  if (!selected)
    return selected.error();
  const Signature &signature = selected->getSignatures().front();
  std::string digest = getDigest(*selected);

  auto build = [&](ParsedSource &parsed) -> Expected<AnyVariant> {
    ModuleOp module = parsed.getModule();
    Variant variant{spec};
    variant.spec.traced |= !hasTraceValues(module);
    Expected<cpu::Processor> processor = lower(parsed, digest, spec, options);
    if (!processor)
      return processor.error();
    auto image = cpu::emitImage(module, *processor, "kernel." + signature.name);
    if (!image)
      return Error{"cannot compile @" + signature.name + ": " +
                   image.error().message};
    variant.image = std::move(*image);
    variant.sites = getReportSites(module);
    return variant;
  };
  Expected<AnyVariant> variant = findOrBuildVariant(
      *selected, digest, nameVariant(spec, options), options, build);
  if (!variant)
    return variant.error();
  return std::get<Variant>(std::move(*variant));
}

} // namespace kernelc
