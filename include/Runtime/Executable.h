//===- Executable.h - A kernel that is ready to launch ----------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_EXECUTABLE_H
#define KERNELC_RUNTIME_EXECUTABLE_H

#include "Runtime/Signature.h"
#include "Runtime/Trace.h"

#include <atomic>
#include <functional>

namespace kernelc {

class ThreadPool;
struct CheckedLaunch;

/// Receives each printed line, without its newline.
using PrintSink = std::function<void(std::string_view line)>;

struct LaunchOptions {
  static constexpr int kMaxThreads = 4096;

  /// 0 asks for the pool's number: by default, each CPU that the caller may
  /// use.
  int threads = 0;
  /// Replaces the runtime's own pool.
  ThreadPool *threadPool = nullptr;
  /// Turns tracing on. The launch appends to it.
  Trace *trace = nullptr;
  /// Called on the launching thread. Lines go to standard output if empty.
  PrintSink print;
  /// The `CUstream` of a launch on a GPU; null for the default stream.
  void *stream = nullptr;
  /// Another thread or a signal handler may set this. The launch then fails
  /// soon, with its outputs partly written. A real GPU finishes its work.
  const std::atomic<bool> *stop = nullptr;

  /// The number of threads that the launch has: `threads`, or its default.
  int getNumThreads() const;
};

/// A kernel on some device. Several threads may launch it at once.
class Executable {
public:
  virtual ~Executable() = default;

  const Signature &getSignature() const { return signature; }

  /// Whether it takes arrays in a GPU's memory, beside those in the host's.
  virtual bool takesGpuArrays() const { return false; }

  /// Checks the arguments, one for each parameter, and runs the kernel to its
  /// end, or only queues it if all the arrays are on a GPU. If the checks fail,
  /// nothing has been written.
  Status launch(std::span<const ArrayView> arguments,
                const LaunchOptions &options = {}) const;

protected:
  // Internal: only kernelc derives from this class.

  explicit Executable(Signature signature) : signature(std::move(signature)) {}

  using RunFn = std::function<Status(const CheckedLaunch &)>;

  /// `launch`, with `runner` in place of `run`: for a device that offers more
  /// ways to launch.
  Status launchWith(std::span<const ArrayView> arguments,
                    const LaunchOptions &options, const RunFn &runner) const;

  virtual Status run(const CheckedLaunch &launch) const = 0;

private:
  Signature signature;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_EXECUTABLE_H
