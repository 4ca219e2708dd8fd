//===- State.cpp - The simulator's entry points ---------------------------===//

#include "Simulator/Driver/State.h"

#include <mutex>
#include <new>
#include <utility>

namespace kernelc::sim {

static std::mutex stateMutex;

State &state() {
  // Never destroyed: the caller's destructors may still use the driver.
  static auto *instance = new State;
  return *instance;
}

uintptr_t newHandle() {
  // Above CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
  static uintptr_t last = 0x1000;
  return last += 16;
}

namespace {

template <auto function>
struct Entry;

/// What each call does first.
template <typename... Arguments, CUresult (*function)(Arguments...)>
struct Entry<function> {
  template <bool needsInit>
  static CUresult call(Arguments... arguments) {
    std::lock_guard lock(stateMutex);
    if (needsInit && state().contexts.empty())
      return CUDA_ERROR_NOT_INITIALIZED;
    try {
      return function(arguments...);
    } catch (const std::bad_alloc &) {
      return CUDA_ERROR_OUT_OF_MEMORY;
    }
  }
};

constexpr bool needsInit(std::string_view name) {
  return name != "cuInit" && name != "cuDriverGetVersion" &&
         !name.starts_with("cuGetError");
}

} // namespace

void *findSymbol(std::string_view name) {
#define KERNELC_FIND(member, symbol, parameters)                               \
  if (name == #symbol)                                                         \
    return reinterpret_cast<void *>(                                           \
        &Entry<api::member>::call<needsInit(#symbol)>);
  KERNELC_CUDA_FUNCTIONS(KERNELC_FIND)
  std::lock_guard lock(stateMutex);
  if (state().configuration.driverVersion < 12000)
    return nullptr;
  KERNELC_CUDA_HOPPER_FUNCTIONS(KERNELC_FIND)
#undef KERNELC_FIND
  return nullptr;
}

void configure(Configuration configuration) {
  std::lock_guard lock(stateMutex);
  state() = {std::move(configuration), state().seed};
}

void setSeed(uint64_t seed) {
  std::lock_guard lock(stateMutex);
  state().seed = seed;
}

void setStopFlag(const std::atomic<bool> *flag) {
  std::lock_guard lock(stateMutex);
  state().stop = flag;
}

std::optional<Report> lastReport() {
  std::lock_guard lock(stateMutex);
  return state().lastReport;
}

Counters takeCounters() {
  std::lock_guard lock(stateMutex);
  return std::exchange(state().counters, {});
}

Resources liveResources() {
  std::lock_guard lock(stateMutex);
  const State &all = state();
  return {all.memory.numAllocations(), all.modules.objects.size(),
          all.streams.objects.size(), all.events.objects.size()};
}

} // namespace kernelc::sim
