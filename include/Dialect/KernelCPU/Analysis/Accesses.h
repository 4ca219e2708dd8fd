//===- Accesses.h - How loop nests touch memory -----------------*- C++ -*-===//

#ifndef KERNELC_DIALECT_KERNELCPU_ANALYSIS_ACCESSES_H
#define KERNELC_DIALECT_KERNELCPU_ANALYSIS_ACCESSES_H

#include "Dialect/KernelCPU/IR/Ops.h"

namespace mlir::kernel::cpu {

/// What an access touches while its nest is at some position of the domain.
enum class Alignment : uint8_t {
  /// Anything.
  None,
  /// Only the row of the ref with the same leading coordinate.
  Row,
  /// Only the element of the ref with the same coordinates.
  Element,
};

struct NestAccess {
  AccessOpInterface op;
  Alignment alignment;

  bool isWrite() const { return !isa<LoadOp>(*op); }
};

/// The ops that compute the tile operands of `consumer`, each after its own
/// operands.
SmallVector<Operation *> getTileProducers(Operation *consumer);

/// The loads among the producers of `consumer`, a store or an anchor.
SmallVector<NestAccess> getFusedLoads(Operation *consumer);

/// The loads and stores of a fusion whose anchor, if any, is a reduce or scan.
SmallVector<NestAccess> getAccesses(FusionOp fusion);

/// Whether two refs may share an element. Views of one source do not if
/// constants keep them apart, as with the halves of a row, or its even and odd
/// elements.
bool mayOverlap(Value first, Value second);

/// Whether two sets of accesses may be interleaved in units of `unit`: where
/// they share memory that one writes, both are aligned to it in the same ref.
bool canInterleave(ArrayRef<NestAccess> first, ArrayRef<NestAccess> second,
                   Alignment unit);

/// Knows which ops of a kernel may change what a load would read.
class Writers {
public:
  explicit Writers(Operation *scope);

  /// Whether repeating `load` just before `later`, which it dominates, could
  /// give another value.
  bool mayChangeBefore(LoadOp load, Operation *later) const;

  /// Drops `op`, which is about to be erased.
  void forget(AccessOpInterface op);

private:
  DenseMap<Value, SmallVector<Operation *>> byRoot;
  /// Past an atomic, other programs may write what this one has read.
  SmallVector<Operation *> atomics;
};

} // namespace mlir::kernel::cpu

#endif // KERNELC_DIALECT_KERNELCPU_ANALYSIS_ACCESSES_H
