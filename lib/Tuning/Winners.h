//===- Winners.h - What tuning has found, kept for later --------*- C++ -*-===//
//
// Later releases must find these, so a key holds nothing that changes with the
// compiler, and a winner gives its values by name. docs/tuning.md has the
// format.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_TUNING_WINNERS_H
#define KERNELC_LIB_TUNING_WINNERS_H

#include "Tuning/Tuner.h"

namespace kernelc::tuning {

/// The stored winners of one problem on this machine's hardware.
class Winners {
public:
  /// `problem` and `options` must outlive it.
  static Expected<Winners> open(const Problem &problem, const Options &options);

  /// The latest whose values are all among the problem's candidates.
  std::optional<Choice> recall() const;
  /// It replaces those that `recall` could give.
  void remember(const Choice &winner) const;

private:
  Winners(const Problem &problem, const Options &options, std::string hardware);
  std::string read() const;

  const Problem &problem;
  const Options &options;
  std::string hardware;
  std::string key;
};

} // namespace kernelc::tuning

#endif // KERNELC_LIB_TUNING_WINNERS_H
