//===- WorkerPool.h - Threads that help whoever launches --------*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_WORKERPOOL_H
#define KERNELC_LIB_RUNTIME_WORKERPOOL_H

#include "Runtime/ThreadPool.h"

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace kernelc {

/// The caller of `run` works too, and waits only for the workers that joined in
/// time. One that the system keeps off its CPU therefore delays nothing.
class WorkerPool final : public ThreadPool {
public:
  /// Null if the system refuses a thread. The caller counts as one.
  static std::shared_ptr<WorkerPool> create(int threads);
  ~WorkerPool() override;

  int getNumThreads() const override {
    return static_cast<int>(workers.size()) + 1;
  }
  void run(int count, const std::function<void(int)> &task) override;

private:
  struct Job;

  void serve();

  std::vector<std::thread> workers;
  /// Held for the whole of a `run`.
  std::mutex turn;

  /// Guards writes to all that follows. The atomics may be polled without it.
  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable left;
  /// Null while there is none to join.
  Job *job = nullptr;
  bool isClosing = false;
  /// Counts the jobs, and the closing.
  std::atomic<uint64_t> posts = 0;
  std::atomic<int> joined = 0;
};

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_WORKERPOOL_H
