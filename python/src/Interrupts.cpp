//===- Interrupts.cpp - Ctrl-C as a flag that stops native work -----------===//

#include "Interrupts.h"

#include <csignal>

using namespace kernelc;

static std::atomic<bool> isInterrupted;
static pthread_t mainThread;
/// The only handler that ours ever calls. One that came later may call ours.
static struct sigaction wrapped;

static void handleInterrupt(int number, siginfo_t *info, void *context) {
  if (wrapped.sa_flags & SA_SIGINFO)
    wrapped.sa_sigaction(number, info, context);
  else
    wrapped.sa_handler(number);
  isInterrupted = true;
}

void python::setMainThread(pthread_t thread) {
  mainThread = thread;
  pthread_atfork(nullptr, nullptr, [] { mainThread = pthread_self(); });
}

static bool wrap(struct sigaction action) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
    return false;
  if (!wrapped.sa_handler)
    wrapped = action;
  if (action.sa_handler != wrapped.sa_handler)
    return false;
  action.sa_flags |= SA_SIGINFO;
  action.sa_sigaction = handleInterrupt;
  return sigaction(SIGINT, &action, nullptr) == 0;
}

const std::atomic<bool> *python::watchForInterrupt(bool (*raisesInterrupt)()) {
  if (!pthread_equal(pthread_self(), mainThread))
    return nullptr;
  // Each call of `signal.signal` removes our handler.
  struct sigaction current{};
  sigaction(SIGINT, nullptr, &current);
  if (current.sa_sigaction != handleInterrupt &&
      !(raisesInterrupt() && wrap(current)))
    return nullptr;
  isInterrupted = false;
  return &isInterrupted;
}
