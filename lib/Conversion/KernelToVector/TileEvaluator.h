//===- TileEvaluator.h - One vector of a tile, on demand --------*- C++ -*-===//
//
// A loop nest walks its domain in *rows*: runs along the last dimension that is
// longer than 1. Lane `l` of a vector is `column + l` steps into the row. To
// evaluate a tile there, shape ops translate the position, loads read it, and
// elementwise ops combine what comes back. Whatever does not vary along the row
// stays scalar and is computed before the loop over columns.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_TILEEVALUATOR_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_TILEEVALUATOR_H

#include "KernelLowering.h"

#include <map>

namespace mlir::kernel::cpu {

/// How a row of the nest runs through some tile.
struct Position {
  /// The coordinates at column 0.
  Values index;
  /// The coordinate that grows with the column; none if the row stays put.
  std::optional<unsigned> laneDim;
  int64_t laneStep = 1;
};

/// Which vector of a row is being computed.
struct VectorSlot {
  int64_t rowLength;
  int64_t lanes;
  Value column;
  /// Whether lanes may lie past the row or outside a ref. If not, the caller
  /// keeps the vector below `TileEvaluator::getSafeLength`.
  bool isMasked;
  /// Code for the whole row goes before this op; in place if it is null.
  Operation *columnLoop = nullptr;

  /// Whether a masked loop takes over where this one ends.
  bool isInterior() const { return columnLoop && !isMasked; }
};

class TileEvaluator {
public:
  TileEvaluator(KernelLowering &kernel, VectorSlot slot);

  /// The lanes of a tile or scalar, which come back uniform if they can.
  Value evaluate(Value value, const Position &position);
  /// The lanes of each of `values`, as vectors.
  Values evaluateVectors(ValueRange values, const Position &position);
  /// Supplies the lanes of a tile that was computed some other way.
  void provide(Value tile, const Position &position, Value lanes);
  /// Runs a store, an atomic or a map.
  void execute(Operation *op, const Position &position);

  Value load(const RefDescriptor &ref, const Position &position);
  void store(const RefDescriptor &ref, const Position &position, Value lanes);

  /// The lanes that lie in the row; null if all do.
  Value getLiveLanes() const { return liveLanes; }
  Value getColumn() const { return slot.column; }
  /// How many columns from the start of the row are backed in all the refs
  /// accessed so far. Defined before the column loop.
  Value getSafeLength();

private:
  using Key = SmallVector<const void *>;
  static Key makeKey(Value value, const Position &position);

  /// Runs `emit` before the column loop if `isUniform`, else in place.
  template <typename Fn>
  auto hoistIf(bool isUniform, Fn emit) {
    OpBuilder::InsertionGuard guard(b);
    if (isUniform && slot.columnLoop)
      b.setInsertionPoint(slot.columnLoop);
    return emit();
  }

  Values compute(Operation *op, const Position &position);
  Value computeIota(IotaOp op, const Position &position);
  /// Null unless `op` compares the column with one bound for the whole tile.
  Value computeColumnTest(arith::CmpIOp op, const Position &position);
  Value computeAccess(AccessOpInterface op, const Position &position);
  Values computeMap(MapOp op, const Position &position);
  /// The position in the source of an op that only moves elements.
  Position getSourcePosition(Operation *op, const Position &position);

  /// The address of the lanes at `position` in the whole of `ref`, masked by
  /// the bounds of the ref but not by the end of the row.
  Address getRowAddress(const RefDescriptor &ref, const Position &position);
  Address getIndexedAddress(AccessOpInterface op, const Position &position);
  /// The lanes whose column is below `bound`, which is the same for the row.
  Value getLanesBelow(Value bound);
  /// Keeps the unchecked loop below `bound`, which is the same for the row.
  void limitSafeLength(Value bound);
  Value getLanesToRead(const RefDescriptor &ref, const Address &address);

  KernelLowering &kernel;
  CodeBuilder &b;
  VectorSlot slot;
  std::map<Key, Value> known;
  Value liveLanes;
  Value safeLength;
};

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_TILEEVALUATOR_H
