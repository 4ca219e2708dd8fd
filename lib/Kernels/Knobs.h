//===- Knobs.h - What the tuner may change in a config ----------*- C++ -*-===//
//
// A config that can be tuned has a member `void listKnobs(Knobs &)`. Its kernel
// must be right for every combination of their values, on any arrays that the
// config was chosen for: a winner also serves arrays that it never ran on.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_KNOBS_H
#define KERNELC_LIB_KERNELS_KNOBS_H

#include "Tuning/Tuner.h"

namespace kernelc::ops {

/// The value that a field has when it is added is its default.
class Knobs {
public:
  explicit Knobs(Device device) : device(device) {}

  bool isForGpu() const { return runsPtx(device); }

  /// A size, which may be halved and doubled.
  void addBlock(const char *name, int64_t &field);
  /// The same, for a side of a dot. On a GPU it stays as large as a tensor
  /// core's.
  void addDotBlock(const char *name, int64_t &field);
  void addOption(const char *name, int64_t &field,
                 std::initializer_list<int64_t> values);
  void addSwitch(const char *name, bool &field);

  const std::vector<tuning::Knob> &get() const { return knobs; }
  /// Sets the fields.
  void apply(const tuning::Choice &choice) const;

private:
  void add(const char *name, int64_t &field, std::vector<int64_t> values);

  Device device;
  std::vector<tuning::Knob> knobs;
  std::vector<std::function<void(size_t)>> setters;
};

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_KNOBS_H
