//===- WorkerPool.cpp - Threads that help whoever launches ----------------===//

#include "WorkerPool.h"

#include "HeldSignals.h"

#include <chrono>
#include <system_error>

using namespace kernelc;

struct WorkerPool::Job {
  /// Runs the tasks that no one has taken.
  void work() {
    for (int index = next++; index < count; index = next++)
      task(index);
  }

  const std::function<void(int)> &task;
  int count;
  /// The first is the caller's, so that it finds its arena in its own cache.
  std::atomic<int> next = 1;
};

/// Waits for `isReady`, and returns with `mutex` locked. It polls for about as
/// long as waking would take, which spans the gap between two grids, and then
/// leaves the CPU to the host's own threads.
template <typename Predicate>
static std::unique_lock<std::mutex>
await(std::mutex &mutex, std::condition_variable &change, Predicate isReady) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point end = Clock::now() + std::chrono::microseconds(50);
  std::unique_lock lock(mutex, std::defer_lock);
  while (!isReady() || !lock.try_lock()) {
    if (Clock::now() > end) {
      lock.lock();
      break;
    }
  }
  change.wait(lock, isReady);
  return lock;
}

std::shared_ptr<WorkerPool> WorkerPool::create(int threads) {
  auto pool = std::make_shared<WorkerPool>();
  // Those signals are for the host's threads, which may be holding them off.
  HeldSignals held;
  try {
    for (int i = 1; i < threads; ++i)
      pool->workers.emplace_back(&WorkerPool::serve, pool.get());
  } catch (const std::system_error &) {
    return nullptr;
  }
  return pool;
}

WorkerPool::~WorkerPool() {
  {
    std::lock_guard lock(mutex);
    isClosing = true;
    ++posts;
  }
  posted.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

void WorkerPool::run(int count, const std::function<void(int)> &task) {
  if (count < 1)
    return;
  std::lock_guard ownTurn(turn);
  Job own{task, count};
  {
    std::lock_guard lock(mutex);
    job = &own;
    ++posts;
  }
  posted.notify_all();
  task(0);
  own.work();
  std::unique_lock lock = await(mutex, left, [&] { return joined == 0; });
  job = nullptr;
}

void WorkerPool::serve() {
  for (uint64_t seen = 0;;) {
    std::unique_lock lock = await(mutex, posted, [&] { return posts != seen; });
    if (isClosing)
      return;
    seen = posts;
    Job *current = job;
    if (!current)
      continue;
    ++joined;
    lock.unlock();
    current->work();
    lock.lock();
    if (--joined == 0)
      left.notify_one();
  }
}
