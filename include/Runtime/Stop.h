//===- Stop.h - Ending long work early --------------------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_STOP_H
#define KERNELC_RUNTIME_STOP_H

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

  /// A scope in which nothing stops. Host code that may run other work on this
  /// thread, as a pool that steals tasks does, belongs in one.
  static StopScope suspend();

  /// The flag of this thread's innermost scope, or one that stays false.
  static const std::atomic<bool> &getFlag();
  /// The error "stopped on request" if that flag is set.
  static Status check();

private:
  const std::atomic<bool> *outer;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_STOP_H
