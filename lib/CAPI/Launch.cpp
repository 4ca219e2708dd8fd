//===- Launch.cpp - The C API of executables and launches -----------------===//

#include "HostLaunch.h"

using namespace kernelc;
using namespace kernelc::capi;

const KernelcLaunchOptions *
capi::clearTrace(const KernelcLaunchOptions *options) {
  if (options && isStructSize(options->structSize) &&
      options->structSize > offsetof(KernelcLaunchOptions, trace) &&
      options->trace)
    *options->trace = nullptr;
  return options;
}

HostLaunch::HostLaunch(const KernelcLaunchOptions *given, std::string_view name)
    : host(readOptions(clearTrace(given), name)) {
  if (host.trace)
    options.trace = &trace;
  if (host.threads < 0 || host.threads > LaunchOptions::kMaxThreads)
    refuseCall("'threads' must be from 0 to ", LaunchOptions::kMaxThreads,
               ", but is ", host.threads);
  options.threads = static_cast<int>(host.threads);
  options.stream = host.stream;
  if (host.parallelFor)
    options.threadPool = this;
  if (host.print)
    options.print = [this](std::string_view line) {
      host.print(host.printData, std::string(line).c_str());
    };
  if (host.stop)
    options.stop = &host.stop->isSet;
}

int HostLaunch::getNumThreads() const {
  return LaunchOptions().getNumThreads();
}

void HostLaunch::run(int count, const std::function<void(int)> &task) {
  auto call = [](void *function, int32_t index) {
    (*static_cast<const std::function<void(int)> *>(function))(index);
  };
  host.parallelFor(host.parallelForData, count, call,
                   const_cast<std::function<void(int)> *>(&task));
}

void HostLaunch::finish(const Status &status, std::string_view kernelName) {
  if (host.trace)
    *host.trace = new KernelcTrace(std::move(trace), kernelName);
  if (!status && host.stop && host.stop->isSet)
    throw Failure{KernelcStopped, status.error().message};
  check(status);
}

KernelcStatus
kernelcExecutableCreate(const KernelcModule *module,
                        const KernelcExecutableOptions *options,
                        KernelcExecutable **executable,
                        const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    KernelcExecutable *&result = clearResult(executable, "executable");
    KernelcExecutableOptions given = readOptions(options);
    require(module, "module");
    Device device = take(parseDevice(readText(given.device, "cpu")));
    if (device == Device::Interpreter)
      check(Error{"the device interp runs IR: give kernelcJit what "
                  "kernelcModuleGetIr returns"});
    result = new KernelcExecutable(take(
        module->module.createExecutable(readText(given.kernel), {device})));
  });
}

void kernelcExecutableDestroy(KernelcExecutable *executable) {
  delete executable;
}

const KernelcSignature *
kernelcExecutableGetSignature(const KernelcExecutable *executable) {
  return executable ? &executable->signature : nullptr;
}

KernelcStatus
kernelcStopFlagCreate(KernelcStopFlag **flag,
                      const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    KernelcStopFlag *&result = clearResult(flag, "flag");
    result = new KernelcStopFlag;
  });
}

void kernelcStopFlagSet(KernelcStopFlag *flag) {
  if (flag)
    flag->isSet = true;
}

void kernelcStopFlagDestroy(KernelcStopFlag *flag) { delete flag; }

KernelcStatus kernelcLaunch(const KernelcExecutable *executable,
                            const KernelcArray *arrays, size_t numArrays,
                            const KernelcLaunchOptions *options,
                            const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    HostLaunch launch(options, "options");
    require(executable, "executable");
    launch.finish(executable->launch(readArrays(arrays, numArrays, "arrays"),
                                     launch.getOptions()),
                  executable->executable->getSignature().name);
  });
}
