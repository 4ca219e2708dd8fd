//===- State.h - What the simulated driver holds ----------------*- C++ -*-===//
//
// Work is queued on its stream and runs only when something waits for it, so a
// missing synchronisation or dependency gives a wrong answer every time.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_SIMULATOR_DRIVER_STATE_H
#define KERNELC_SIMULATOR_DRIVER_STATE_H

#include "Runtime/CudaDriver.h"
#include "Simulator/Machine/Memory.h"
#include "Simulator/PTX/Program.h"

#include <deque>
#include <functional>

namespace kernelc::sim {

using namespace cuda;

struct Context;

struct Stream {
  Context *context = nullptr;
  /// It takes turns with the context's default stream.
  bool isBlocking = true;
  std::deque<std::function<void()>> queue;
  uint64_t numQueued = 0;

  uint64_t numStarted() const { return numQueued - queue.size(); }
  /// Runs work until this much has run.
  void drain(uint64_t count);
};

/// A place in a stream.
struct Mark {
  std::weak_ptr<Stream> stream;
  uint64_t count = 0;

  /// Runs the work before it. Returns whether there was any.
  bool reach() const;
};

struct Event {
  Context *context = nullptr;
  bool hasTiming = true;
  std::optional<Mark> mark;
};

struct Module {
  Context *context = nullptr;
  Program program;
  /// By variable. Zero for shared ones.
  std::vector<uint64_t> addresses;
  std::map<std::string, CUfunction> kernels;
};

struct Kernel {
  Context *context = nullptr;
  Module *module = nullptr;
  const Function *function = nullptr;
  SharedLayout layout;
  int maxDynamicSharedBytes = 0;
  int carveout = -1;
};

/// A device and its primary context.
struct Context {
  Chip chip;
  CUdevice device = 0;
  CUcontext handle = nullptr;
  unsigned numRetains = 0;
  /// Once a kernel has failed, every call gives this, until a reset.
  CUresult stickyError = CUDA_SUCCESS;
  std::shared_ptr<Stream> defaultStream;
};

/// Handles are never used twice, so a stale one is always noticed.
uintptr_t newHandle();

template <typename Handle, typename Object>
class Registry {
public:
  Handle add(Object object) {
    auto handle = reinterpret_cast<Handle>(newHandle());
    objects.emplace(handle, std::make_shared<Object>(std::move(object)));
    return handle;
  }

  /// Also fails on the sticky error of the object's context.
  CUresult get(Handle handle, std::shared_ptr<Object> &object) const {
    auto entry = objects.find(handle);
    if (entry == objects.end())
      return CUDA_ERROR_INVALID_HANDLE;
    object = entry->second;
    return object->context->stickyError;
  }
  void eraseAll(const Context &context) {
    std::erase_if(objects, [&](const auto &entry) {
      return entry.second->context == &context;
    });
  }

  std::map<Handle, std::shared_ptr<Object>> objects;
};

struct State {
  Configuration configuration;
  uint64_t seed = 0;
  const std::atomic<bool> *stop = nullptr;
  /// Empty until cuInit succeeds.
  std::vector<Context> contexts;
  Memory memory;
  Registry<CUmodule, Module> modules;
  Registry<CUfunction, Kernel> kernels;
  Registry<CUstream, Stream> streams;
  Registry<CUevent, Event> events;
  std::optional<Report> lastReport;
  Counters counters;
};

/// Only for the functions of the driver, which hold its lock.
State &state();

/// Sets `context` to the calling thread's. Fails if it has none, or on a sticky
/// error.
CUresult getCurrent(Context *&context);
/// Sets `stream`, where null stands for the current context's default stream.
CUresult getStream(CUstream handle, std::shared_ptr<Stream> &stream);
/// The work is skipped if a kernel has failed by then.
void enqueue(const std::shared_ptr<Stream> &stream, std::function<void()> work);
CUresult synchronize(Stream &stream);
CUresult synchronize(Context &context);
/// Null if the device or the host has no room.
const Allocation *allocate(const Context &context, uint64_t bytes,
                           Allocation::Kind kind, uint64_t alignment = 0);

constexpr int maxThreadsPerBlock = 1024, maxThreadsPerMultiprocessor = 2048,
              maxBlocksPerMultiprocessor = 32;
constexpr int maxDefaultSharedBytes = 48 << 10;
constexpr Dim3 maxBlockDim = {1024, 1024, 64},
               maxGridDim = {INT32_MAX, 65535, 65535};

inline int maxSharedBytes(const Chip &chip) {
  return chip.sharedBytesPerMultiprocessor - sharedBase;
}

/// Stores the result of a call.
template <typename T>
CUresult give(T *result, std::type_identity_t<T> value) {
  if (!result)
    return CUDA_ERROR_INVALID_VALUE;
  *result = value;
  return CUDA_SUCCESS;
}

#define KERNELC_TRY(call)                                                      \
  if (CUresult failure = (call))                                               \
  return failure

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KERNELC_DECLARE(member, symbol, parameters) CUresult member parameters;
namespace api {
KERNELC_CUDA_FUNCTIONS(KERNELC_DECLARE)
KERNELC_CUDA_HOPPER_FUNCTIONS(KERNELC_DECLARE)
} // namespace api
#undef KERNELC_DECLARE

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_DRIVER_STATE_H
