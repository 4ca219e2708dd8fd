//===- GpuCompiler.cpp - Compiling kernels for a GPU ----------------------===//

#include "Compiler/Variants.h"

#include "Compiler/GpuPipeline.h"
#include "Compiler/Switches.h"
#include "Lowering.h"
#include "Metadata.h"
#include "Target/GpuCodegen.h"

using namespace mlir;

namespace kernelc {

static Lowering planLowering(const GpuVariantSpec &spec,
                             const CompileOptions &options) {
  kernel::GpuPipelineOptions pipeline{
      .aligned = spec.aligned, .trace = spec.traced, .target = spec.target};
  if (spec.target == GpuTarget::Sm90a)
    pipeline.hopper = Switches::of(options).hopper;
  std::string target(getName(spec.target));
  Lowering lowering{.variantName = target + (spec.aligned ? "" : "-strided") +
                                   (spec.traced ? "-traced" : "") +
                                   (spec.unmapped ? "-unmapped" : "") +
                                   pipeline.hopper.getSuffix(),
                    .product = "the PTX",
                    .translateOptions = "--emit=ptx --target=" + target +
                                        (spec.aligned ? "" : " --strided") +
                                        (spec.traced ? " --trace" : "")};
  if (spec.unmapped)
    pipeline.hopper.off.insert({HopperStep::Tma, HopperStep::Epilogue});
  for (const auto &stage : kernel::getGpuStages())
    lowering.stages.push_back({stage.name, [=](OpPassManager &passes) {
                                 stage.build(passes, pipeline);
                               }});
  return lowering;
}

Expected<std::string> compileToPtx(const KernelSource &source,
                                   const GpuVariantSpec &spec,
                                   const CompileOptions &options) {
  auto parsed = ParsedSource::parse(source);
  if (!parsed)
    return parsed.error();
  if (Status status =
          planLowering(spec, options).run(**parsed, getDigest(source), options);
      !status)
    return status.error();
  return kernel::gpu::emitPtx((*parsed)->getModule(), spec.target);
}

Expected<std::string> compileToCubin(const KernelSource &source,
                                     const GpuVariantSpec &spec,
                                     const CompileOptions &options) {
  Expected<std::string> ptx = compileToPtx(source, spec, options);
  return ptx ? kernel::gpu::assembleCubin(*ptx, spec.target) : ptx;
}

Expected<GpuVariant> compileGpuVariant(const KernelSource &source,
                                       std::string_view kernel,
                                       const GpuVariantSpec &spec,
                                       const CompileOptions &options) {
  Expected<KernelSource> selected = source.select(kernel);
  if (!selected)
    return selected.error();
  const Signature &signature = selected->getSignatures().front();
  std::string digest = getDigest(*selected);
  Lowering lowering = planLowering(spec, options);

  auto build = [&](ParsedSource &parsed) -> Expected<AnyVariant> {
    ModuleOp module = parsed.getModule();
    GpuVariant variant{spec};
    variant.spec.traced |= !hasTraceValues(module);
    if (Status status = lowering.run(parsed, digest, options); !status)
      return status.error();
    kernel::readLaunchRules(module, signature.name, variant);
    variant.sites = getReportSites(module);
    Expected<std::string> ptx = kernel::gpu::emitPtx(module, spec.target);
    if (!ptx)
      return Error{"cannot compile @" + signature.name + ": " +
                   ptx.error().message};
    variant.ptx = std::move(*ptx);
    return variant;
  };
  Expected<AnyVariant> variant = findOrBuildVariant(
      *selected, digest, lowering.variantName, options, build);
  if (!variant)
    return variant.error();
  return std::get<GpuVariant>(std::move(*variant));
}

} // namespace kernelc
