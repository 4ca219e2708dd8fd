//===- Driver.h - A CUDA driver, NVIDIA's or the simulator's ----*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_GPU_DRIVER_H
#define KERNELC_LIB_RUNTIME_GPU_DRIVER_H

#include "Runtime/CheckedLaunch.h"
#include "Runtime/CudaDriver.h"
#include "Runtime/GpuCode.h"
#include "Runtime/GpuDevice.h"

#include <map>
#include <mutex>

namespace kernelc {

class GpuStream;

namespace cuda {

using MemoryPool = struct CUmemPoolHandle_st *;

/// CUmemPoolProps, for memory of one device that no other process shares.
struct PoolProperties {
  int allocType = 1; // CU_MEM_ALLOCATION_TYPE_PINNED
  int handleTypes = 0;
  int locationType = 1; // CU_MEM_LOCATION_TYPE_DEVICE
  int ordinal = 0;
  void *reserved[9] = {};
};

/// CU_MEMPOOL_ATTR_RELEASE_THRESHOLD.
inline constexpr int kPoolReleaseThreshold = 4;

/// With the functions that a driver may lack.
struct ExtendedDriver : Driver {
  CUresult (*ctxGetId)(CUcontext, unsigned long long *) = nullptr;
  CUresult (*memPoolCreate)(MemoryPool *, const PoolProperties *) = nullptr;
  CUresult (*memPoolSetAttribute)(MemoryPool, int, void *) = nullptr;
  CUresult (*memAllocFromPoolAsync)(CUdeviceptr *, size_t, MemoryPool,
                                    CUstream) = nullptr;
};

} // namespace cuda

/// The facts of one GPU.
struct GpuChip {
  /// "GPU 0 (NVIDIA A100)".
  std::string describe() const;

  int ordinal = 0;
  cuda::CUdevice handle = 0;
  std::string name;
  int major = 0;
  int minor = 0;
  int multiprocessors = 0;
  int maxBlocks = 0;
  int maxSharedBytes = 0;
};

/// A handle, and a number that tells apart the contexts which have had it: a
/// reset keeps the handle and destroys all that the context held.
using ContextKey = std::pair<cuda::CUcontext, uint64_t>;

/// Any thread may use one.
class GpuDriver {
public:
  using FindSymbol = std::function<void *(const char *)>;
  using StreamFn = std::function<Status(GpuStream &)>;

  /// Loads and initialises a shared library, which stays loaded.
  static Expected<std::shared_ptr<GpuDriver>> load(const std::string &path);

  virtual ~GpuDriver() = default;

  /// Needed once, before all else. Fails unless some GPU can run our code.
  Status initialize(const FindSymbol &findSymbol);

  /// Calls `body` in the context of `stream`; or else in the thread's, unless
  /// that is not on `gpu`; or else in a primary context.
  virtual Status withStream(const GpuDevice &device, std::optional<int> gpu,
                            void *stream, const StreamFn &body);

  /// That GPU; or else the thread's, or the first that can run our code.
  Expected<const GpuChip *> findChip(std::optional<int> gpu);

  /// `action` completes "cannot ...".
  Status check(cuda::CUresult result, std::string_view action);

  /// The targets whose code `chip` can run, best first.
  Expected<std::vector<GpuTarget>> listTargets(const GpuChip &chip) const;

  /// "12.4".
  std::string describeVersion() const;

  /// The runtime's own pool on `chip`, or null if the driver makes none.
  cuda::MemoryPool getPool(const GpuChip &chip);

  /// Calls `release` in that context after its queued work: now if the context
  /// is known to be alive, else at a later `releaseRetired`, or never if it is
  /// gone.
  void retire(ContextKey context, std::function<void()> release);
  /// `context` must be current.
  void releaseRetired(ContextKey context);

  cuda::ExtendedDriver api;

protected:
  /// The error for a kernel that has faulted, and so ruined its context.
  virtual Error explainFault(const std::string &cause);

  /// Destroys all that the primary context of a GPU holds.
  void resetPrimaryContext(int ordinal);

  /// Guards the maps below.
  std::recursive_mutex mutex;

private:
  struct Context {
    cuda::CUcontext handle = nullptr;
    const GpuChip *chip = nullptr;
  };

  std::string describe(cuda::CUresult result) const;
  Status start();
  Status addChip(int ordinal);

  Expected<Context> findCallerContext(cuda::CUstream stream);
  Expected<Context> getPrimaryContext(const GpuChip &chip);
  Expected<Context> chooseContext(std::optional<int> gpu,
                                  cuda::CUstream stream);
  Expected<ContextKey> getKey(cuda::CUcontext context);

  /// As cuDriverGetVersion gives it.
  int version = 0;
  std::vector<GpuChip> chips;
  /// The first that can run our code.
  int defaultGpu = 0;

  /// By ordinal. Each stays retained, or it would go with all its modules.
  std::map<int, cuda::CUcontext> primaryContexts;
  std::map<int, cuda::MemoryPool> pools;
  /// Stands in for the ID of a context, where the driver has none.
  std::map<cuda::CUcontext, uint64_t> resets;
  std::map<ContextKey, std::vector<std::function<void()>>> retired;
};

/// The one driver of the devices `sim:sm_80` and `sim:sm_90a`.
Expected<GpuDevice> openSimulator(GpuTarget target);

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_GPU_DRIVER_H
