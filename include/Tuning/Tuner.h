//===- Tuner.h - Finds the fastest of several candidates --------*- C++ -*-===//
//
// The tuner knows a candidate only as one value for each knob, and as what it
// computes and how long that takes. docs/tuning.md is the guide.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_TUNING_TUNER_H
#define KERNELC_TUNING_TUNER_H

#include "Compiler/Compiler.h"

namespace kernelc::tuning {

enum class Mode : uint8_t {
  /// Ignore the winners of earlier runs.
  Off,
  /// Use them, and tune nothing.
  Recall,
  /// Tune what has no winner.
  Missing,
  /// Tune, and replace any winner.
  Again,
};

struct Options {
  /// What KERNELC_TUNE and the cache's variables ask for, with progress on
  /// standard error.
  static Expected<Options> fromEnvironment();

  Mode mode = Mode::Recall;
  /// Without a folder, a winner lasts as long as the process.
  CacheOptions cache;
  /// Receives each line of progress, without its newline.
  std::function<void(std::string_view)> onProgress;
  /// As for `compareArrays`.
  std::optional<double> tolerance;
};

/// A block size or an option. The first value is the default.
struct Knob {
  std::string name;
  std::vector<std::string> values;
};

/// The position of a value for each knob.
using Choice = std::vector<size_t>;

/// A candidate that has been compiled and has run once.
struct Trial {
  std::vector<Array> outputs;
  /// Runs it again, and returns the seconds that took.
  std::function<Expected<double>()> time;
};

using StartFn = std::function<Expected<Trial>(const Choice &)>;

struct Problem {
  /// "rows=96 keys=128".
  std::string describe(const Choice &choice) const;

  /// For the progress lines.
  std::string title;
  /// Problems share their winners if this and their hardware are equal. It must
  /// be the same in every release.
  std::string identity;
  /// Must be able to be timed.
  Device device = Device::Cpu;
  std::optional<int> gpu;
  std::vector<Knob> knobs;
  /// Without it, a winner can only be recalled.
  StartFn start;
};

/// The speed of the other devices says nothing about the code.
constexpr bool canBeTimed(Device device) {
  return device == Device::Cpu || device == Device::Cuda;
}

/// Recalls or finds the winner, as the mode allows; nothing if there is none.
/// Fails if every candidate does, with the error of the first.
Expected<std::optional<Choice>> findWinner(const Problem &problem,
                                           const Options &options);

/// `block`, then its half and its double, and with `reach` 2 also its quarter
/// and its quadruple. None of those is below `least`.
std::vector<int64_t> scaleBlock(int64_t block, int reach, int64_t least);

using BuildFn =
    std::function<Expected<std::shared_ptr<const Executable>>(const Choice &)>;

/// Trials that launch what `build` gives. They read `arguments`, which must
/// outlive them, and write only to copies. They neither print nor trace.
StartFn launchOnCopies(BuildFn build, std::span<const ArrayView> arguments,
                       Device device, const LaunchOptions &options);

} // namespace kernelc::tuning

#endif // KERNELC_TUNING_TUNER_H
