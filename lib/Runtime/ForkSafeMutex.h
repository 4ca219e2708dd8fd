//===- ForkSafeMutex.h - A lock that a child does not inherit ---*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_FORKSAFEMUTEX_H
#define KERNELC_LIB_RUNTIME_FORKSAFEMUTEX_H

#include <atomic>
#include <unistd.h>

namespace kernelc {

/// For a lock that is held too long for `fork` to wait. A child finds it free,
/// so what it guards must be usable at every moment.
class ForkSafeMutex {
public:
  void lock() {
    pid_t self = getpid();
    while (holder.exchange(self) == self)
      holder.wait(self);
  }
  void unlock() {
    holder = 0;
    holder.notify_all();
  }

private:
  std::atomic<pid_t> holder = 0;
};

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_FORKSAFEMUTEX_H
