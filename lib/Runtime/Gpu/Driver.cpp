//===- Driver.cpp - Starting a CUDA driver, and wording its errors --------===//

#include "Driver.h"

#include "../Support.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>

using namespace kernelc;
using namespace kernelc::cuda;

/// The first with stream-ordered allocation.
static constexpr int kOldestVersion = 11020;
/// The first that knows sm_90a.
static constexpr int kOldestVersionForSm90a = 12000;

static constexpr const char *kOtherDevices =
    "or use the device cpu, or sim:sm_80 to simulate a GPU";

/// The results after which the manual says that the process must start again.
static bool isFault(CUresult result) {
  static constexpr std::array kFaults = {226, 700, 702, 710, 714, 715,
                                         716, 717, 718, 719, 721, 911};
  return std::ranges::count(kFaults, result) != 0;
}

std::string GpuChip::describe() const {
  return concat("GPU ", ordinal, " (", name, ")");
}

Expected<std::shared_ptr<GpuDriver>> GpuDriver::load(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError("there is no CUDA driver (", dlerror(),
                     "); install NVIDIA's driver, ", kOtherDevices);
  auto driver = std::make_shared<GpuDriver>();
  Status status = driver->initialize(
      [&](const char *symbol) { return dlsym(library, symbol); });
  if (!status)
    return status.error();
  return driver;
}

Status GpuDriver::initialize(const FindSymbol &findSymbol) {
  const char *missing = nullptr;
  auto bind = [&]<typename Function>(Function &function, const char *symbol) {
    function = reinterpret_cast<Function>(findSymbol(symbol));
    return function != nullptr;
  };
#define KERNELC_BIND(member, symbol, parameters)                               \
  missing = bind(api.member, #symbol) ? missing : #symbol;
  KERNELC_CUDA_FUNCTIONS(KERNELC_BIND)
#undef KERNELC_BIND
#define KERNELC_BIND(member, symbol, parameters) bind(api.member, #symbol);
  KERNELC_CUDA_HOPPER_FUNCTIONS(KERNELC_BIND)
#undef KERNELC_BIND
  bind(api.ctxGetId, "cuCtxGetId");
  if (bind(api.memPoolSetAttribute, "cuMemPoolSetAttribute") &&
      bind(api.memAllocFromPoolAsync, "cuMemAllocFromPoolAsync"))
    bind(api.memPoolCreate, "cuMemPoolCreate");

  if (api.driverGetVersion && api.driverGetVersion(&version) == CUDA_SUCCESS &&
      version < kOldestVersion)
    return makeError("the CUDA driver is too old: it supports CUDA ",
                     describeVersion(),
                     ", and kernels need 11.2; update NVIDIA's driver");
  if (missing)
    return makeError("the CUDA driver lacks the function ", missing,
                     "; update NVIDIA's driver");
  return start();
}

Status GpuDriver::start() {
  int count = 0;
  CUresult result = api.init(0);
  if (result == CUDA_SUCCESS)
    result = api.deviceGetCount(&count);
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return makeError("there is no CUDA driver, only the toolkit's stub of one; "
                     "install NVIDIA's driver and take the folder 'stubs' out "
                     "of LD_LIBRARY_PATH, ",
                     kOtherDevices);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE)
    return makeError("cannot start the CUDA driver: ", describe(result),
                     "; see whether nvidia-smi works, ", kOtherDevices);
  if (count == 0)
    return makeError("the CUDA driver finds no GPU; check nvidia-smi and "
                     "CUDA_VISIBLE_DEVICES, ",
                     kOtherDevices);

  for (int ordinal = 0; ordinal < count; ++ordinal)
    if (Status status = addChip(ordinal); !status)
      return status;
  for (const GpuChip &chip : chips) {
    defaultGpu = chip.ordinal;
    if (listTargets(chip))
      return {};
  }
  return listTargets(chips.front()).error();
}

Status GpuDriver::addChip(int ordinal) {
  GpuChip &chip = chips.emplace_back(GpuChip{ordinal});
  std::array<char, 256> name{};
  CUresult result = api.deviceGet(&chip.handle, ordinal);
  if (result == CUDA_SUCCESS)
    result = api.deviceGetName(name.data(), name.size() - 1, chip.handle);
  chip.name = name.data();
  for (auto [value, attribute] : {
           std::pair(&chip.major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
           {&chip.minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
           {&chip.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
           {&chip.maxBlocks, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
           {&chip.maxSharedBytes,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
       })
    if (result == CUDA_SUCCESS)
      result = api.deviceGetAttribute(value, attribute, chip.handle);
  return check(result, concat("query GPU ", ordinal));
}

Expected<std::vector<GpuTarget>>
GpuDriver::listTargets(const GpuChip &chip) const {
  if (chip.major < 8)
    return makeError(chip.describe(), " is too old: it has compute capability ",
                     chip.major, ".", chip.minor,
                     ", and kernels need 8.0; use an Ampere or later GPU, ",
                     kOtherDevices);
  // PTX for sm_80 runs on every later chip, but that for sm_90a on no other.
  if (chip.major == 9 && chip.minor == 0 && version >= kOldestVersionForSm90a &&
      api.tensorMapEncodeTiled && api.maxActiveClusters)
    return std::vector{GpuTarget::Sm90a, GpuTarget::Sm80};
  return std::vector{GpuTarget::Sm80};
}

std::string GpuDriver::describeVersion() const {
  return concat(version / 1000, ".", version % 1000 / 10);
}

std::string GpuDriver::describe(CUresult result) const {
  const char *name = nullptr;
  const char *meaning = nullptr;
  if (api.getErrorName(result, &name) != CUDA_SUCCESS ||
      api.getErrorString(result, &meaning) != CUDA_SUCCESS)
    return concat("CUDA error ", static_cast<int>(result));
  return concat(meaning, " (", name, ")");
}

Error GpuDriver::explainFault(const std::string &cause) {
  return makeError(
      "this kernel or earlier work has faulted on the GPU: ", cause,
      "; CUDA allows no more work in this process, so start it "
      "again. The device sim:sm_80 shows where a kernel faults");
}

Status GpuDriver::check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS)
    return {};
  if (isFault(result))
    return explainFault(describe(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return makeError("out of GPU memory: cannot ", action,
                     "; use smaller arrays, or free what this process and "
                     "others hold there");
  // The driver has started, so that must have been in another process.
  if (result == CUDA_ERROR_NOT_INITIALIZED)
    return makeError("cannot ", action, ": ", describe(result),
                     "; CUDA does not survive fork, so spawn the process");
  return makeError("cannot ", action, ": ", describe(result));
}
