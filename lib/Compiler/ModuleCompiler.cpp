//===- ModuleCompiler.cpp - Compiling every variant ahead of time ---------===//

#include "Compiler/Variants.h"

#include "Lowering.h"
#include "Runtime/Stop.h"

#include "llvm/ADT/StringSet.h"

#include <thread>

namespace kernelc {

using AnySpec = std::variant<VariantSpec, GpuVariantSpec>;

Status ModuleOptions::setTargets(std::span<const std::string> names) {
  cpu = false;
  gpuTargets.clear();
  for (const std::string &name : names) {
    if (name == "cpu")
      cpu = true;
    else if (name == getName(GpuTarget::Sm80))
      gpuTargets.insert(GpuTarget::Sm80);
    else if (name == getName(GpuTarget::Sm90a))
      gpuTargets.insert(GpuTarget::Sm90a);
    else
      return Error{"unknown target '" + name +
                   "': expected cpu, sm_80 or sm_90a"};
  }
  return {};
}

static std::vector<AnySpec> listVariants(const ModuleOptions &options,
                                         mlir::kernel::FuncOp kernel) {
  std::vector<bool> tracings = {false};
  if (options.trace && hasTraceValues(kernel))
    tracings.push_back(true);
  std::vector<AnySpec> specs;
  for (CpuIsa isa : options.isas) {
    for (bool traced : tracings) {
      specs.emplace_back(VariantSpec{
          options.architecture, isa, {LaunchPredicate::UnitStride}, traced});
      specs.emplace_back(VariantSpec{options.architecture, isa, {}, traced});
    }
  }
  for (GpuTarget target : options.gpuTargets)
    for (bool traced : tracings)
      for (bool aligned : {true, false})
        specs.emplace_back(GpuVariantSpec{target, aligned, traced});
  return specs;
}

/// Gives each level once, in order, and all for none.
static Status settleLevels(ModuleOptions &options) {
  if (!options.cpu && !options.isas.empty())
    return Error{"CPU levels are named, but cpu is not among the targets"};
  std::ranges::sort(options.isas);
  options.isas.erase(llvm::unique(options.isas), options.isas.end());
  if (!options.cpu || !options.isas.empty())
    return {};
  options.isas = {CpuIsa::Generic};
  if (options.architecture == "x86_64")
    llvm::append_values(options.isas, CpuIsa::Avx2, CpuIsa::Avx512,
                        CpuIsa::Avx512Bf16);
  return {};
}

static Expected<AnyVariant> compileAny(const KernelSource &source,
                                       std::string_view kernel,
                                       const AnySpec &spec,
                                       const CompileOptions &options) {
  auto widen = [](auto variant) -> Expected<AnyVariant> {
    if (!variant)
      return variant.error();
    return std::move(*variant);
  };
  if (const auto *cpu = std::get_if<VariantSpec>(&spec))
    return widen(compileVariant(source, kernel, *cpu, options));
  return widen(compileGpuVariant(source, kernel, std::get<GpuVariantSpec>(spec),
                                 options));
}

/// Code with tensor maps needs a twin for the arrays that they cannot describe.
static std::optional<GpuVariantSpec>
findUnmappedTwin(const AnySpec &spec, const Expected<AnyVariant> &variant) {
  const auto *gpu = variant ? std::get_if<GpuVariant>(&*variant) : nullptr;
  if (!gpu || gpu->getTensorMaps().empty())
    return std::nullopt;
  auto twin = std::get<GpuVariantSpec>(spec);
  twin.unmapped = true;
  return twin;
}

/// Calls `task` with each of [begin, end), on this thread and on as many more
/// as can be started. LLVM's pools abort if they cannot start one.
static void runInParallel(size_t begin, size_t end,
                          llvm::function_ref<void(size_t)> task) {
  std::atomic<size_t> next = begin;
  const std::atomic<bool> &stop = StopScope::getFlag();
  auto work = [&] {
    StopScope scope(&stop);
    for (size_t i = next++; i < end; i = next++)
      task(i);
  };
  size_t wanted =
      std::min<size_t>(LaunchOptions().getNumThreads(), end - begin);
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < wanted)
      helpers.emplace_back(work);
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
    // The threads that there are do all the work.
  }
  work();
}

Expected<Module>
KernelSource::compileModule(ModuleOptions moduleOptions,
                            const CompileOptions &options) const {
  if (Status status = settleLevels(moduleOptions); !status)
    return status.error();
  auto source = ParsedSource::parse(*this);
  if (!source)
    return source.error();

  struct Job {
    size_t kernel;
    AnySpec spec;
    Expected<AnyVariant> variant = Error{};
    std::vector<std::string> remarks;
  };
  ModuleContents module{.ir = (*source)->print()};
  std::vector<Job> jobs;
  for (auto [position, kernel] : llvm::enumerate((*source)->getKernels())) {
    module.kernels.push_back({signatures[position]});
    for (AnySpec &spec : listVariants(moduleOptions, kernel))
      jobs.push_back({position, std::move(spec)});
  }

  auto runJob = [&](size_t position) {
    Job &job = jobs[position];
    CompileOptions jobOptions = options;
    jobOptions.onRemark = [&](std::string_view remark) {
      job.remarks.emplace_back(remark);
    };
    job.variant =
        compileAny(*this, signatures[job.kernel].name, job.spec, jobOptions);
  };
  runInParallel(0, jobs.size(), runJob);
  size_t done = jobs.size();
  for (size_t i = 0; i < done; ++i)
    if (std::optional<GpuVariantSpec> spec =
            findUnmappedTwin(jobs[i].spec, jobs[i].variant))
      jobs.push_back({jobs[i].kernel, *spec});
  runInParallel(done, jobs.size(), runJob);

  // The variants of a kernel mostly make the same remarks.
  llvm::StringSet<> delivered;
  for (Job &job : jobs) {
    if (!job.variant)
      return job.variant.error();
    addVariant(module.kernels[job.kernel], std::move(*job.variant));
    // Those variants are known to be slow, and few launches take them.
    if (const auto *cpu = std::get_if<VariantSpec>(&job.spec);
        cpu && (!cpu->assumes(LaunchPredicate::UnitStride) ||
                cpu->isa != moduleOptions.isas.back()))
      continue;
    for (const std::string &remark : job.remarks)
      if (options.onRemark && delivered.insert(remark).second)
        options.onRemark(remark);
  }
  return Module(std::move(module));
}

} // namespace kernelc
