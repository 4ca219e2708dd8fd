//===- GpuExecutable.cpp - Choosing a GPU and a variant for each launch ---===//

#include "Runtime/GpuExecutable.h"

#include "../Arguments.h"
#include "Launch.h"
#include "Runtime/GpuAbi.h"
#include "TensorMaps.h"

#include <algorithm>
#include <list>

using namespace kernelc;

namespace {

struct Candidate : LoadedGpuVariant {
  using LoadedGpuVariant::LoadedGpuVariant;

  /// Code that reports trace values to no one is slow, and waits.
  bool tracesNeedlessly(const GpuVariantSpec &wanted) const {
    return !wanted.traced &&
           std::ranges::count(variant.sites, ReportSite::Kind::TraceValue,
                              &ReportSite::kind) != 0;
  }
  bool fits(const GpuVariantSpec &wanted) const {
    return variant.spec.target == wanted.target &&
           variant.spec.aligned == wanted.aligned &&
           (variant.spec.traced || !wanted.traced) &&
           (wanted.unmapped ? tensorMaps.empty() : !variant.spec.unmapped);
  }

  const std::vector<gpu_step::TensorMap> tensorMaps = variant.getTensorMaps();
};

class GpuExecutable final : public Executable {
public:
  GpuExecutable(CompiledKernel kernel, GpuDevice device, GpuOptions options);

  bool takesGpuArrays() const override { return true; }

private:
  Status run(const CheckedLaunch &launch) const override;

  Expected<GpuTarget> chooseTarget(const GpuChip &chip) const;
  Expected<const Candidate *> select(GpuVariantSpec wanted,
                                     std::span<const ArrayView> views) const;
  /// Null if the kernel has none and there is no provider.
  Expected<const Candidate *> obtain(const GpuVariantSpec &wanted) const;
  const Candidate *find(const GpuVariantSpec &wanted) const;

  GpuDevice device;
  GpuOptions options;
  std::vector<GpuTarget> storedTargets;

  // Launches that need no new variant go on while the provider compiles.
  mutable std::mutex providerMutex;
  mutable std::mutex listMutex;
  mutable std::list<Candidate> candidates;
};

} // namespace

static bool liesInWholeVectors(const ArrayView &array) {
  if (array.getNumElements() == 0)
    return true;
  int64_t lanes = abi::gpu::kVectorBytes / getByteWidth(array.type);
  if (array.shape.empty() || array.strides.back() != 1 ||
      array.shape.back() % lanes != 0 ||
      getAddress(array) % abi::gpu::kVectorBytes != 0)
    return false;
  for (size_t dim = 0; dim + 1 < array.shape.size(); ++dim)
    if (array.shape[dim] > 1 && array.strides[dim] % lanes != 0)
      return false;
  return true;
}

GpuExecutable::GpuExecutable(CompiledKernel kernel, GpuDevice device,
                             GpuOptions options)
    : Executable(std::move(kernel.signature)), device(std::move(device)),
      options(std::move(options)) {
  for (GpuVariant &variant : kernel.gpuVariants) {
    storedTargets.push_back(variant.spec.target);
    candidates.emplace_back(std::move(variant), this->device.driver);
  }
}

Expected<GpuTarget> GpuExecutable::chooseTarget(const GpuChip &chip) const {
  Expected<std::vector<GpuTarget>> targets = device.driver->listTargets(chip);
  if (!targets)
    return targets.error();
  for (GpuTarget target : *targets)
    if (options.anyTarget || std::ranges::count(storedTargets, target) != 0)
      return target;
  return makeError("kernel @", getSignature().name, " was built for ",
                   getName(storedTargets.front()), ", which ", chip.describe(),
                   " cannot run with compute capability ", chip.major, ".",
                   chip.minor, " and CUDA ", device.driver->describeVersion(),
                   "; compile it for ", getName(targets->front()));
}

const Candidate *GpuExecutable::find(const GpuVariantSpec &wanted) const {
  std::lock_guard lock(listMutex);
  const Candidate *fallback = nullptr;
  for (const Candidate &candidate : candidates) {
    if (!candidate.fits(wanted))
      continue;
    if (!candidate.tracesNeedlessly(wanted))
      return &candidate;
    fallback = &candidate;
  }
  return options.provider ? nullptr : fallback;
}

Expected<const Candidate *>
GpuExecutable::obtain(const GpuVariantSpec &wanted) const {
  if (const Candidate *found = find(wanted); found || !options.provider)
    return found;
  std::lock_guard building(providerMutex);
  if (const Candidate *found = find(wanted))
    return found;
  Expected<GpuVariant> built = options.provider(wanted);
  if (!built)
    return built.error();

  std::list<Candidate> added;
  const Candidate &candidate =
      added.emplace_back(std::move(*built), device.driver);
  if (!candidate.fits(wanted) || candidate.tracesNeedlessly(wanted))
    return makeError("the variant built for kernel @", getSignature().name,
                     " does not suit the launch that asked for it");
  std::lock_guard lock(listMutex);
  candidates.splice(candidates.end(), added);
  return &candidate;
}

Expected<const Candidate *>
GpuExecutable::select(GpuVariantSpec wanted,
                      std::span<const ArrayView> views) const {
  auto isAligned = [&](int64_t argument) {
    return static_cast<size_t>(argument) < views.size() &&
           liesInWholeVectors(views[argument]);
  };
  auto canMap = [&](const gpu_step::TensorMap &map) {
    return canEncode(map, views);
  };
  // Only an aligned variant knows which arguments it relies on. It is not worth
  // building when none would do.
  for (bool aligned : {true, false}) {
    if (aligned && options.provider && !views.empty() &&
        std::ranges::none_of(views, liesInWholeVectors))
      continue;
    wanted.aligned = aligned;
    Expected<const Candidate *> found = obtain(wanted);
    if (!found)
      return found;
    if (!*found ||
        !std::ranges::all_of((*found)->variant.alignedArguments, isAligned))
      continue;
    if (std::ranges::all_of((*found)->tensorMaps, canMap))
      return found;
    GpuVariantSpec unmapped = wanted;
    unmapped.unmapped = true;
    if (found = obtain(unmapped); !found || *found)
      return found;
  }
  wanted.traced = false;
  return makeError("kernel @", getSignature().name, " has no variant ",
                   find(wanted) ? "that can trace this launch"
                                : "for arrays of this alignment");
}

/// The GPU that holds the arrays, if any does.
static Expected<std::optional<int>>
findGpu(const Signature &signature, std::span<const ArrayView> arguments) {
  std::optional<int> gpu;
  size_t first = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::optional<int> place = arguments[i].gpu;
    if (place && gpu && place != gpu)
      return makeArgumentError(signature, signature.parameters[i], "is on GPU ",
                               *place, ", but '",
                               signature.parameters[first].name, "' is on GPU ",
                               *gpu, "; move all the arrays to one GPU");
    if (!gpu) {
      gpu = place;
      first = i;
    }
  }
  return gpu;
}

Status GpuExecutable::run(const CheckedLaunch &launch) const {
  Expected<std::optional<int>> gpu = findGpu(getSignature(), launch.arguments);
  if (!gpu)
    return gpu.error();
  return device.driver->withStream(
      device, *gpu, launch.options.stream, [&](GpuStream &stream) -> Status {
        Expected<GpuTarget> target = chooseTarget(stream.chip);
        if (!target)
          return target.error();
        StagedArguments arguments(getSignature(), launch.arguments);
        Expected<const Candidate *> code = select(
            {.target = *target, .traced = launch.options.trace != nullptr},
            arguments.getViews());
        if (!code)
          return code.error();
        return runOnGpu(**code, arguments, launch, stream);
      });
}

Expected<std::unique_ptr<Executable>>
kernelc::createGpuExecutable(CompiledKernel kernel, GpuDevice device,
                             GpuOptions options) {
  options.anyTarget &= static_cast<bool>(options.provider);
  if (kernel.gpuVariants.empty() && !options.anyTarget)
    return makeError("kernel @", kernel.signature.name,
                     " has no code for a GPU; compile it for sm_80 or sm_90a");
  return catchExceptions([&]() -> Expected<std::unique_ptr<Executable>> {
    return std::make_unique<GpuExecutable>(std::move(kernel), std::move(device),
                                           std::move(options));
  });
}
