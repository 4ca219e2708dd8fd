//===- Nests.h - The loops over the domain of a fusion ----------*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_NESTS_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_NESTS_H

#include "Prefetcher.h"
#include "TileEvaluator.h"

namespace mlir::kernel::cpu {

class Nest {
public:
  Nest(KernelLowering &kernel, FusionOp fusion);

  /// Calls `body` with the start of each row in row-major order, except that
  /// `reversedDim` runs backwards.
  void forEachRow(function_ref<void(const Position &)> body,
                  std::optional<unsigned> reversedDim = std::nullopt);

  /// Emits one vector's work, and returns the new values of what is carried.
  using VectorBody = function_ref<Values(TileEvaluator &, ArrayRef<Value>)>;

  /// Emits the loops along the row that starts at `row`.
  Values walkRow(const Position &row, ArrayRef<Value> inits, VectorBody body);

  /// Runs the stores, and an anchor that works on each element alone.
  void runElementwise(TileEvaluator &evaluator, const Position &row);

  /// Where the anchor, a reduce or a scan, keeps each of its results.
  SmallVector<const RefDescriptor *> getResultBuffers();

  /// Applies the combiner of the anchor to uniform values or vectors.
  Values combine(ArrayRef<Value> earlier, ArrayRef<Value> later);

  KernelLowering &kernel;
  CodeBuilder &b;
  FusionOp fusion;
  Operation *anchor;
  ArrayRef<int64_t> domain;
  unsigned laneDim;
  int64_t rowLength;
  int64_t lanes;

private:
  int64_t chooseLanes();
  /// How many registers of `registerLanes` make one vector.
  int64_t chooseRegisters(int64_t registerLanes);
  bool isContiguous();

  Prefetcher prefetcher;
};

void lowerReduce(Nest &nest, ReduceOp op);
void lowerScan(Nest &nest, ScanOp op);
/// Returns false, and emits nothing, unless the nest stores a transposed tile.
bool lowerTransposed(Nest &nest);
void lowerDot(KernelLowering &kernel, FusionOp fusion, MicrokernelOp op);

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_NESTS_H
