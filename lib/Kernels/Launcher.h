//===- Launcher.h - Builds, keeps and launches an op's kernels --*- C++ -*-===//
//
// A kernel is a function of a config: a struct of all that shapes its IR, with
// a defaulted `<=>`. The config is also its key in the cache, so no key can
// leave something out.
//
//   struct Config { DType type; int64_t block; auto operator<=>(...) ... };
//   Expected<KernelSource> buildScale(const Config &config);
//   return launcher.launch<buildScale>(Config{x.type, 256}, {x, y});
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_LAUNCHER_H
#define KERNELC_LIB_KERNELS_LAUNCHER_H

#include "Builder/Kernel.h"
#include "Kernels/Op.h"

#include <mutex>

namespace kernelc::ops {

/// What block sizes are chosen for. The interpreter takes those of the CPU.
enum class Target : uint8_t { Cpu, Sm80, Sm90a };

class Launcher {
public:
  /// `gpu` is where the arrays are. Fails if the device is missing.
  static Expected<Launcher> create(Device device, std::optional<int> gpu,
                                   const LaunchOptions &options,
                                   LaunchFn launchFn);

  Target getTarget() const { return target; }

  /// Launches the kernel `Build(config)`, which is built on first need.
  template <auto Build, typename Config>
  Status launch(const Config &config,
                const std::vector<ArrayView> &arrays) const {
    // Never destroyed: other threads may launch while the process exits.
    static auto &kept = *new std::map<std::pair<Device, Config>, Shared>;
    std::pair key(device, config);

    std::unique_lock lock(getMutex());
    auto found = kept.find(key);
    Shared executable = found == kept.end() ? nullptr : found->second;
    lock.unlock();
    if (!executable) {
      Expected<Shared> built = compile(Build(config));
      if (!built)
        return built.error();
      decltype(kept.extract(key)) evicted;
      std::lock_guard relock(getMutex());
      if (kept.size() >= kMaxKept)
        evicted = kept.extract(kept.begin());
      executable = kept.emplace(std::move(key), *built).first->second;
    }
    return launch(*executable, arrays);
  }

  /// The argument for a parameter made by `declareNumber`. `number` is clamped
  /// to ±2^40.
  ArrayView passNumber(int64_t number) const;

private:
  using Shared = std::shared_ptr<const Executable>;
  /// For each kernel. It bounds the memory of a caller whose options never
  /// repeat.
  static constexpr size_t kMaxKept = 512;

  Launcher(Device device, std::optional<int> gpu, const LaunchOptions &options,
           LaunchFn launchFn)
      : device(device), gpu(gpu), options(options), launchFn(launchFn) {}

  static std::mutex &getMutex();
  Expected<Shared> compile(const Expected<KernelSource> &source) const;
  Status launch(const Executable &executable,
                std::span<const ArrayView> arrays) const;

  Device device;
  std::optional<int> gpu;
  Target target = Target::Cpu;
  const LaunchOptions &options;
  LaunchFn launchFn;
};

/// Adds a parameter that carries an integer, and returns that as an `Index`.
/// The integer is an extent of an empty array, so a new value needs no new
/// kernel and no copy to a GPU. `name` is in lower case.
builder::Value declareNumber(builder::Kernel &k, const std::string &name,
                             builder::Location at = {});

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_LAUNCHER_H
