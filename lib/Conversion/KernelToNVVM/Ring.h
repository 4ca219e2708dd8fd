//===- Ring.h - Stages that pass between warps ------------------*- C++ -*-===//
//
// Each stage has two barriers. A phase of *full* ends when its contents have
// arrived, and one of *empty* when every reader has released them. Each lap of
// the ring is one phase of both.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTONVVM_RING_H
#define KERNELC_LIB_CONVERSION_KERNELTONVVM_RING_H

#include "HopperInstructions.h"

namespace mlir::kernel::gpu {

class Ring {
public:
  /// Emits this thread's counters. The barriers start at `barriers`.
  Ring(CodeBuilder &b, Value barriers, int64_t stages, int64_t waitSeconds);

  /// For one thread. Every stage takes so many arrivals, and then releases.
  void initialize(int64_t senders, int64_t releases) const;

  // These two wait for the next stage, and return its number.
  Value awaitFree() const { return await(Cursor::Fill, kEmptyOffset); }
  Value awaitFull() const { return await(Cursor::Take, 0); }

  /// In this block, or that of `rank`.
  Value getFullBarrier(Value stage, Value rank = {}) const;

  /// Releases the oldest stage, unless `condition` fails. The lanes for which
  /// `signals` holds do so, in their own block or that of `rank`.
  void release(Value condition, Value signals, Value rank = {}) const;

private:
  enum class Cursor : uint8_t { Fill, Take, Release };
  static constexpr int64_t kEmptyOffset = 8;

  Value await(Cursor cursor, int64_t offset) const;
  /// Returns the stage and the parity from before the step.
  std::pair<Value, Value> advance(Cursor cursor, Value condition = {}) const;

  CodeBuilder &b;
  Value barriers;
  int64_t stages;
  int64_t waitSeconds;
  /// The stage and the parity of each cursor, in memory that LLVM turns into
  /// registers.
  Value cursors;
};

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_CONVERSION_KERNELTONVVM_RING_H
