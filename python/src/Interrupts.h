//===- Interrupts.h - Ctrl-C as a flag that stops native work ---*- C++ -*-===//
//
// Python's handler of SIGINT only notes the signal, for when the main thread
// next runs Python code. Ours stands in front of it, and also sets a flag. It
// lives in the shared runtime, so that both extension modules use one handler.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_PYTHON_SRC_INTERRUPTS_H
#define KERNELC_PYTHON_SRC_INTERRUPTS_H

#include <atomic>
#include <pthread.h>

namespace kernelc::python {

/// Names the thread that Python runs its signal handlers on.
void setMainThread(pthread_t thread);

/// A cleared flag that the next SIGINT sets. Null on any other than the main
/// thread, and unless `raisesInterrupt` says that the signal would raise
/// KeyboardInterrupt. That is asked only if the handler has changed.
const std::atomic<bool> *watchForInterrupt(bool (*raisesInterrupt)());

} // namespace kernelc::python

#endif // KERNELC_PYTHON_SRC_INTERRUPTS_H
