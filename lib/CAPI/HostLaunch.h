//===- HostLaunch.h - A launch with a C caller's options --------*- C++ -*-===//

#ifndef KERNELC_LIB_CAPI_HOSTLAUNCH_H
#define KERNELC_LIB_CAPI_HOSTLAUNCH_H

#include "Handles.h"
#include "Runtime/ThreadPool.h"

namespace kernelc::capi {

/// Comes before any check, so that every failure leaves a null trace.
const KernelcLaunchOptions *clearTrace(const KernelcLaunchOptions *options);

class HostLaunch final : ThreadPool {
public:
  /// It calls `clearTrace`.
  HostLaunch(const KernelcLaunchOptions *given, std::string_view name);
  HostLaunch(const HostLaunch &) = delete;

  const LaunchOptions &getOptions() const { return options; }

  /// Hands over the trace, and throws if the launch failed.
  void finish(const Status &status, std::string_view kernelName);

private:
  int getNumThreads() const override;
  void run(int count, const std::function<void(int)> &task) override;

  const KernelcLaunchOptions host;
  LaunchOptions options;
  Trace trace;
};

} // namespace kernelc::capi

#endif // KERNELC_LIB_CAPI_HOSTLAUNCH_H
