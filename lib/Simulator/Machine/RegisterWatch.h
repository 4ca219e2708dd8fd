//===- RegisterWatch.h - The registers of wgmma -----------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_REGISTERWATCH_H
#define KERNELC_SIMULATOR_MACHINE_REGISTERWATCH_H

#include "Simulator/PTX/Program.h"

#include <span>

namespace kernelc::sim {

/// Follows the registers of one frame, to report those that are touched while a
/// wgmma has them, or that reach one without a `wgmma.fence`.
class RegisterWatch {
public:
  explicit RegisterWatch(uint32_t numRows) : registers(numRows) {}

  /// Before any instruction runs.
  void check(Warp &warp, const Instruction &instruction);

  void fence() {
    ++epoch;
    hasWaited = false;
  }
  /// A wgmma in `group`, counted from 1, takes these registers. Only equal
  /// shapes may share an accumulator without a fence.
  void issue(Warp &warp, std::span<const Operand> accumulator,
             std::span<const Operand> factor, uint32_t group, uint32_t shape);
  /// The groups up to this one are complete.
  void retire(uint32_t group) {
    lastRetired = group;
    hasWaited = true;
  }

private:
  struct Register {
    /// Of the last wgmma that took it.
    uint32_t group = 0, wgmma = 0, wgmmaEpoch = 0, shape = 0;
    /// When other instructions last wrote and touched it, and the last of them.
    uint32_t writeEpoch = 0, touchEpoch = 0, toucher = 0;
    bool isAccumulator = false;
    /// A `mov` has given its role to another register.
    bool isMoved = false;
  };

  bool isInFlight(const Register &reg) const { return reg.group > lastRetired; }
  void move(Warp &warp, Operand result, Operand source);
  void failInFlight(Warp &warp, const Register &reg, bool isWrite) const;

  std::vector<Register> registers;
  /// How many fences there have been.
  uint32_t epoch = 0, lastRetired = 0;
  /// Since the last fence.
  bool hasWaited = false;
};

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_REGISTERWATCH_H
