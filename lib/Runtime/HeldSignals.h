//===- HeldSignals.h - Putting off Ctrl-C and its like ----------*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_HELDSIGNALS_H
#define KERNELC_LIB_RUNTIME_HELDSIGNALS_H

#include <csignal>
#include <initializer_list>

namespace kernelc {

/// While it lives, this thread takes none of the signals that ask a process to
/// end. The threads that it starts meanwhile never do.
class HeldSignals {
public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
      sigaddset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &before);
  }
  HeldSignals(const HeldSignals &) = delete;
  HeldSignals &operator=(const HeldSignals &) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before;
};

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_HELDSIGNALS_H
