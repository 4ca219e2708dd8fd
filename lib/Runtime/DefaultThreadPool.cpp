//===- DefaultThreadPool.cpp - The runtime's own threads ------------------===//

#include "DefaultThreadPool.h"

#include "ProcessState.h"
#include "WorkerPool.h"

#include <algorithm>
#include <array>
#include <sched.h>
#include <thread>
#include <vector>

using namespace kernelc;

int kernelc::countUsableCpus() {
  // One set holds 1024 CPUs, and the call fails if the machine has more.
  std::array<cpu_set_t, 4> mask{};
  if (sched_getaffinity(0, sizeof(mask), mask.data()) != 0)
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return CPU_COUNT_S(sizeof(mask), mask.data());
}

namespace {

/// The pools used most recently. A pool's size is fixed, and every thread of it
/// wakes for every grid, so each thread count has its own.
class PoolCache {
public:
  std::shared_ptr<ThreadPool> get(int threads) {
    auto found = std::ranges::find(pools, threads, &ThreadPool::getNumThreads);
    if (found != pools.end()) {
      std::rotate(found, found + 1, pools.end());
      return pools.back();
    }
    if (pools.size() == kMaxPools)
      pools.erase(pools.begin());
    std::shared_ptr<WorkerPool> pool = WorkerPool::create(threads);
    if (pool)
      pools.push_back(pool);
    return pool;
  }

  /// The threads no longer exist, and joining them would hang.
  void afterForkInChild() {
    abandoned.insert(abandoned.end(), pools.begin(), pools.end());
    pools.clear();
  }

private:
  static constexpr size_t kMaxPools = 4;
  std::vector<std::shared_ptr<WorkerPool>> pools;
  std::vector<std::shared_ptr<WorkerPool>> abandoned;
};

} // namespace

std::shared_ptr<ThreadPool> kernelc::getDefaultThreadPool(int threads) {
  // Every worker wakes for every grid, so thousands of them on a few CPUs would
  // stall the machine. A few too many still let tests interleave.
  constexpr int kAlwaysAllowed = 8;
  if (threads > kAlwaysAllowed)
    threads = std::min(threads, std::max(countUsableCpus(), kAlwaysAllowed));
  return ProcessState<PoolCache>()->get(threads);
}
