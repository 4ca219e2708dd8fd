//===- Memory.h - Loads, stores and atomics on lanes ------------*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_MEMORY_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_MEMORY_H

#include "Conversion/Common/Data.h"

namespace mlir::kernel::cpu {

/// Where the lanes of one access lie.
struct Address {
  Type element;
  Value base;
  /// Each lane's distance from `base` in elements; null if lane `l` is at `l`.
  Value offsets;
  /// Which lanes exist, as a vector or for all at once; null if all do.
  Value mask;
  /// 0 for a scalar access.
  int64_t lanes = 0;

  /// Makes a scalar access one of `count` lanes, all at the same place.
  void widen(CodeBuilder &b, int64_t count);
};

/// Lanes that are masked off read zero.
Value emitLoad(CodeBuilder &b, const Address &address);

/// Of lanes with one address, the last wins.
void emitStore(CodeBuilder &b, Address address, Value value);

/// Runs the `kernel.atomic` or `kernel.atomic_cas` on one lane after another.
/// `values` are its operands before the ref. Returns the old values.
Value emitAtomic(CodeBuilder &b, Operation *op, Address address,
                 ArrayRef<Value> values);

/// Whether the lanes are two elements apart, which a load does without a
/// gather.
bool takesEveryOther(const Address &address);

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_MEMORY_H
