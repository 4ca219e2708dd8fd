//===- LoadedVariant.cpp - A variant's PTX in each context ----------------===//

#include "LoadedVariant.h"

#include "../Support.h"

#include <algorithm>
#include <array>

using namespace kernelc;
using namespace kernelc::cuda;

/// What a block may take without asking.
static constexpr int64_t kDefaultSharedBytes = 48 << 10;

LoadedGpuVariant::~LoadedGpuVariant() {
  for (const auto &[context, code] : loaded)
    driver->retire(context, [unload = driver->api.moduleUnload,
                             module = code.module] { unload(module); });
}

Expected<CUmodule> LoadedGpuVariant::loadModule() const {
  std::array<char, 4096> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER,
                        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // A size is passed in place of a pointer.
  std::array<void *, 2> values = {log.data(), toPointer(log.size() - 1)};
  CUmodule module = nullptr;
  CUresult result =
      driver->api.moduleLoadDataEx(&module, variant.ptx.c_str(), options.size(),
                                   options.data(), values.data());
  if (result == CUDA_SUCCESS)
    return module;

  Error error = driver->check(result, "load the kernel's PTX").error();
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    error = makeError("the CUDA driver is too old for the kernel's PTX: it "
                      "supports CUDA ",
                      driver->describeVersion(), "; update NVIDIA's driver");
  std::string_view said = log.data();
  said = said.substr(0, said.find_last_not_of('\n') + 1);
  return said.empty() ? error : makeError(error.message, "\n", said);
}

/// If nothing fits this counts one, and the launch says what is wrong.
static CUresult countResidentBlocks(const Driver &api,
                                    const gpu_step::RunGrid &grid,
                                    const GpuChip &chip, GpuEntry &entry) {
  int count = 0;
  if (grid.clusterSize <= 1 || !api.maxActiveClusters) {
    CUresult result = api.maxActiveBlocksPerMultiprocessor(
        &count, entry.function, static_cast<int>(grid.threads),
        grid.sharedBytes);
    entry.residentBlocks = int64_t{std::max(count, 1)} * chip.multiprocessors;
    return result;
  }
  auto size = static_cast<unsigned>(grid.clusterSize);
  CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {size, 1, 1};
  CUlaunchConfig config{size,
                        1,
                        1,
                        static_cast<unsigned>(grid.threads),
                        1,
                        1,
                        static_cast<unsigned>(grid.sharedBytes),
                        nullptr,
                        &cluster,
                        1};
  CUresult result = api.maxActiveClusters(&count, entry.function, &config);
  entry.residentBlocks = std::max(count, 1) * grid.clusterSize;
  return result;
}

Expected<GpuEntry> LoadedGpuVariant::prepareEntry(CUmodule module,
                                                  const gpu_step::RunGrid &grid,
                                                  const GpuChip &chip) const {
  if (grid.sharedBytes > chip.maxSharedBytes)
    return makeError("the kernel needs ", grid.sharedBytes,
                     " bytes of shared memory for a block, but ",
                     chip.describe(), " has ", chip.maxSharedBytes);
  const Driver &api = driver->api;
  GpuEntry entry;
  CUresult result =
      api.moduleGetFunction(&entry.function, module, grid.entry.c_str());
  if (result == CUDA_SUCCESS && grid.sharedBytes > kDefaultSharedBytes)
    result = api.funcSetAttribute(
        entry.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        static_cast<int>(grid.sharedBytes));
  if (result == CUDA_SUCCESS)
    result = countResidentBlocks(api, grid, chip, entry);
  if (result != CUDA_SUCCESS)
    return driver->check(result, "prepare the entry " + grid.entry).error();
  return entry;
}

Expected<std::span<const GpuEntry>>
LoadedGpuVariant::getEntries(GpuStream &stream) const {
  std::lock_guard lock(mutex);
  if (auto found = loaded.find(stream.context); found != loaded.end())
    return found->second.entries;

  driver->releaseRetired(stream.context);
  Expected<CUmodule> module = loadModule();
  if (!module)
    return module.error();
  Loaded code{*module};
  for (const GpuStep &step : variant.steps) {
    const auto *grid = std::get_if<gpu_step::RunGrid>(&step);
    if (!grid)
      continue;
    Expected<GpuEntry> entry = prepareEntry(*module, *grid, stream.chip);
    if (!entry) {
      driver->api.moduleUnload(*module);
      return entry.error();
    }
    code.entries.push_back(*entry);
  }
  return (loaded[stream.context] = std::move(code)).entries;
}
