//===- Stop.h - Ending long work early --------------------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_STOP_H
#define KERNELC_RUNTIME_STOP_H

#include "Runtime/CpuAbi.h"
#include "Runtime/Error.h"

#include <atomic>

namespace kernelc {

/// While it lives, the launches, compilations and tuning runs of this thread
/// fail soon after `*flag` becomes true. A null flag changes nothing.
class StopScope {
public:
  explicit StopScope(const std::atomic<bool> *flag);
  StopScope(const StopScope &) = delete;
  StopScope &operator=(const StopScope &) = delete;
  ~StopScope();

  /// The flag of this thread's innermost scope, or one that stays false.
  static const std::atomic<bool> &getFlag();
  /// The error "stopped on request" if that flag is set.
  static Status check();

private:
  const std::atomic<bool> *outer;
};

namespace abi {

/// What every `Worker` is the start of. Stored modules depend on its layout.
struct StoppableWorker {
  Worker worker;
  /// Never null. Code may return at any point once this is true.
  const std::atomic<bool> *stop;
};

} // namespace abi
} // namespace kernelc

#endif // KERNELC_RUNTIME_STOP_H
