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
#include "Knobs.h"

#include <atomic>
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
  int getNumThreads() const { return options.getNumThreads(); }

  /// Launches the kernel `Build(config)`, which is built on first need. If the
  /// config has knobs, the tuner may set those first.
  template <auto Build, typename Config>
  Status launch(const Config &config,
                const std::vector<ArrayView> &arrays) const {
    Expected<Shared> executable = findExecutable<Build>(config, arrays);
    return executable ? launch(**executable, arrays) : executable.error();
  }

  /// The argument for a parameter made by `declareNumber`. `number` is clamped
  /// to ±2^40.
  ArrayView passNumber(int64_t number) const;

  /// Guards what is kept for all launchers.
  static std::mutex &getMutex();
  /// Counts the settings of the tuner, each of which may choose other kernels.
  static inline std::atomic<uint64_t> tuningEpoch = 0;

private:
  using Shared = std::shared_ptr<const Executable>;

  /// For each kernel. It bounds the memory of a caller whose options never
  /// repeat.
  static constexpr size_t kMaxKept = 512;

  Launcher(Device device, std::optional<int> gpu, const LaunchOptions &options,
           LaunchFn launchFn)
      : device(device), gpu(gpu), options(options), launchFn(launchFn) {}

  /// What `make` gave for `key`. Each place that calls this has its own table.
  template <typename Value, typename Key, typename Make>
  static Expected<Value> findOrMake(Key key, const Make &make) {
    // Never destroyed: other threads may launch while the process exits.
    static auto &kept = *new std::map<Key, Value>;
    {
      std::lock_guard lock(getMutex());
      if (auto found = kept.find(key); found != kept.end())
        return found->second;
    }
    Expected<Value> made = make();
    if (!made)
      return made;
    decltype(kept.extract(key)) evicted;
    std::lock_guard lock(getMutex());
    if (kept.size() >= kMaxKept)
      evicted = kept.extract(kept.begin());
    return kept.emplace(std::move(key), *made).first->second;
  }

  template <auto Build, typename Config>
  Expected<Shared> findBuilt(const Config &config) const {
    return findOrMake<Shared>(std::pair(device, config),
                              [&] { return compile(Build(config)); });
  }

  template <auto Build, typename Config>
  Expected<Shared> findExecutable(const Config &config,
                                  std::span<const ArrayView> arrays) const {
    // The epoch comes first, so that the choices of past ones are evicted.
    std::tuple key(tuningEpoch.load(), classifyShapes(arrays), gpu, device,
                   config);
    return findOrMake<Shared>(std::move(key), [&] {
      Config tuned = config;
      Knobs knobs(device);
      if constexpr (requires { tuned.listKnobs(knobs); })
        tuned.listKnobs(knobs);
      return findTuned(knobs, [&] { return findBuilt<Build>(tuned); }, arrays);
    });
  }

  /// Equal for calls whose extents round up to the same powers of two.
  static uint64_t classifyShapes(std::span<const ArrayView> arrays);
  /// What `build` gives once the knobs have their best known values.
  Expected<Shared> findTuned(const Knobs &knobs,
                             const std::function<Expected<Shared>()> &build,
                             std::span<const ArrayView> arrays) const;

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
