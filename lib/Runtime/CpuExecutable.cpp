//===- CpuExecutable.cpp - Choosing a variant for each launch -------------===//

#include "Runtime/CpuExecutable.h"

#include "CpuFeatures.h"
#include "CpuLaunch.h"
#include "ForkSafeMutex.h"
#include "LoadedImage.h"
#include "Support.h"

#include <algorithm>
#include <atomic>
#include <mutex>

using namespace kernelc;

namespace {

struct LoadedVariant {
  /// Higher is better. Code that reports trace values to no one comes last.
  auto getMerit(const VariantSpec &wanted) const {
    return std::tuple(wanted.traced || !reportsTraceValues, spec.isa,
                      spec.predicates.size());
  }
  bool serves(const VariantSpec &wanted) const;
  bool isIdealFor(const VariantSpec &wanted) const {
    return serves(wanted) &&
           getMerit(wanted) ==
               std::tuple(true, wanted.isa, wanted.predicates.size());
  }

  VariantSpec spec;
  /// What the provider was asked for, if this is its answer.
  std::optional<VariantSpec> request;
  bool reportsTraceValues;
  std::vector<ReportSite> sites;
  LoadedImage image;
  std::unique_ptr<LoadedVariant> older;
};

class CpuExecutable final : public Executable {
public:
  CpuExecutable(Signature signature, CpuIsa isa, VariantProvider provider)
      : Executable(std::move(signature)), isa(isa),
        provider(std::move(provider)) {}

  /// Needs `mutex` once launches have begun.
  Expected<const LoadedVariant *>
  add(Variant variant, std::optional<VariantSpec> request = {}) const;

private:
  Status run(const CheckedLaunch &launch) const override;

  Expected<const LoadedVariant *> select(const VariantSpec &wanted) const;
  const LoadedVariant *findBest(const VariantSpec &wanted) const;
  Error explainNoVariant(const VariantSpec &wanted) const;

  CpuIsa isa;
  VariantProvider provider;

  // The variants form a list that only grows at its head, so launches read it
  // without a lock, even while the provider compiles.
  mutable ForkSafeMutex mutex;
  mutable std::unique_ptr<LoadedVariant> variants;
  mutable std::atomic<const LoadedVariant *> newest = nullptr;
};

} // namespace

static bool runsOnHost(const VariantSpec &spec, CpuIsa isa) {
  return spec.architecture == getHostArchitecture() && spec.isa <= isa;
}

static bool hasUnitStride(const ArrayView &array) {
  return array.shape.empty() || array.strides.back() == 1 ||
         array.shape.back() == 1 || array.getNumElements() == 0;
}

bool LoadedVariant::serves(const VariantSpec &wanted) const {
  auto holds = [&](LaunchPredicate predicate) {
    return wanted.assumes(predicate);
  };
  return (spec.traced || !wanted.traced) &&
         std::ranges::all_of(spec.predicates, holds);
}

Expected<const LoadedVariant *>
CpuExecutable::add(Variant variant, std::optional<VariantSpec> request) const {
  Expected<LoadedImage> image = LoadedImage::load(variant.image);
  if (!image)
    return makeError("cannot load kernel @", getSignature().name, ": ",
                     image.error().message);
  bool reportsTraceValues =
      std::ranges::count(variant.sites, ReportSite::Kind::TraceValue,
                         &ReportSite::kind) != 0;
  auto loaded = std::make_unique<LoadedVariant>(LoadedVariant{
      std::move(variant.spec), std::move(request), reportsTraceValues,
      std::move(variant.sites), std::move(*image)});
  loaded->older = std::move(variants);
  variants = std::move(loaded);
  newest = variants.get();
  return variants.get();
}

const LoadedVariant *CpuExecutable::findBest(const VariantSpec &wanted) const {
  const LoadedVariant *best = nullptr;
  for (const LoadedVariant *variant = newest; variant;
       variant = variant->older.get()) {
    if (!variant->serves(wanted))
      continue;
    if (variant->request == wanted)
      return variant;
    if (!best || variant->getMerit(wanted) > best->getMerit(wanted))
      best = variant;
  }
  return best;
}

Expected<const LoadedVariant *>
CpuExecutable::select(const VariantSpec &wanted) const {
  auto isFinal = [&](const LoadedVariant *variant) {
    return variant && (!provider || variant->request == wanted ||
                       variant->isIdealFor(wanted));
  };
  if (const LoadedVariant *best = findBest(wanted); isFinal(best))
    return best;
  if (!provider)
    return explainNoVariant(wanted);

  std::lock_guard lock(mutex);
  if (const LoadedVariant *best = findBest(wanted); isFinal(best))
    return best;
  Expected<Variant> built = provider(wanted);
  if (!built)
    return built.error();
  if (runsOnHost(built->spec, isa)) {
    Expected<const LoadedVariant *> added = add(std::move(*built), wanted);
    if (!added || (*added)->serves(wanted))
      return added;
  }
  return makeError("the variant built for kernel @", getSignature().name,
                   " does not suit the launch that asked for it");
}

Error CpuExecutable::explainNoVariant(const VariantSpec &wanted) const {
  VariantSpec untraced = wanted;
  untraced.traced = false;
  return makeError("kernel @", getSignature().name, " has no variant ",
                   findBest(untraced)
                       ? "that can trace this launch"
                       : "for arrays whose last dimension is not contiguous");
}

Status CpuExecutable::run(const CheckedLaunch &launch) const {
  VariantSpec wanted{.isa = isa, .traced = launch.options.trace != nullptr};
  if (std::ranges::all_of(launch.arguments, hasUnitStride))
    wanted.predicates.push_back(LaunchPredicate::UnitStride);

  Expected<const LoadedVariant *> variant = select(wanted);
  if (!variant)
    return variant.error();
  return runOnCpu((*variant)->image.getEntry(), (*variant)->sites, launch);
}

/// Describes the variant that the host comes nearest to running.
static Error explainUnsuitableHost(const CompiledKernel &kernel, CpuIsa isa) {
  std::string subject = concat("kernel @", kernel.signature.name);
  if (kernel.variants.empty())
    return makeError(subject, " has no code for the CPU");
  auto getDistance = [](const Variant &variant) {
    return std::pair(variant.spec.architecture != getHostArchitecture(),
                     variant.spec.isa);
  };
  const VariantSpec &nearest =
      std::ranges::min_element(kernel.variants, {}, getDistance)->spec;
  if (nearest.architecture != getHostArchitecture())
    return makeError(subject, " was built for ", nearest.architecture,
                     ", but this host is ", getHostArchitecture());
  return makeError(subject, " was built for ", getName(nearest.isa),
                   ", and needs CPU features that this host lacks: ",
                   describeMissingFeatures(nearest.isa, isa));
}

Expected<std::unique_ptr<Executable>>
kernelc::createCpuExecutable(CompiledKernel kernel, CpuOptions options) {
  return catchExceptions([&]() -> Expected<std::unique_ptr<Executable>> {
    Expected<CpuIsa> isa = getUsableCpuIsa(options.maxIsa);
    if (!isa)
      return isa.error();
    auto isRunnable = [&](const Variant &variant) {
      return runsOnHost(variant.spec, *isa);
    };
    if (!options.provider && std::ranges::none_of(kernel.variants, isRunnable))
      return explainUnsuitableHost(kernel, *isa);

    auto executable = std::make_unique<CpuExecutable>(
        std::move(kernel.signature), *isa, std::move(options.provider));
    for (Variant &variant : kernel.variants)
      if (isRunnable(variant))
        if (auto added = executable->add(std::move(variant)); !added)
          return added.error();
    return executable;
  });
}
