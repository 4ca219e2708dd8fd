//===- Nests.cpp - The loops over the domain of a fusion ------------------===//

#include "Nests.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

Nest::Nest(KernelLowering &kernel, FusionOp fusion)
    : kernel(kernel), b(kernel.b), fusion(fusion), anchor(fusion.getAnchor()),
      domain(fusion.getDomain()), laneDim(domain.size() - 1),
      prefetcher(kernel, fusion) {
  while (laneDim > 0 && domain[laneDim] == 1)
    --laneDim;
  rowLength = laneDim == 0 && kernel.rowWindow ? kernel.rowWindow->count
                                               : domain[laneDim];
  lanes = chooseLanes();
}

int64_t Nest::chooseLanes() {
  if (auto map = dyn_cast_or_null<MapOp>(anchor); map && needsSingleLane(map))
    return 1;
  int64_t widestBits = 8;
  int64_t length = rowLength;
  fusion->walk([&](Operation *op) {
    for (Type type : op->getResultTypes()) {
      // Narrow floats compute in f32. Indices seldom stay 64 bits wide for
      // long, and a map's lanes are worth more than its spills.
      Type element = getElementTypeOrSelf(type);
      bool countsAs32 = element.isIndex() || element.isF16() ||
                        element.isBF16() || op->getParentOfType<MapOp>();
      widestBits =
          std::max(widestBits, countsAs32 ? 32 : 8 * getElementBytes(element));
    }
    auto access = dyn_cast<AccessOpInterface>(op);
    if (!access)
      return;
    // Gathers and scatters take one step for each lane.
    if (!access.getIndices().empty() || !kernel.module.unitStride)
      widestBits = std::max<int64_t>(widestBits, 32);
    if (int64_t panel = kernel.getRef(access.getRef()).panelWidth)
      length = std::min(length, panel);
  });
  int64_t registerLanes = kernel.module.target.getLanes(widestBits, length);
  return registerLanes * chooseRegisters(registerLanes);
}

/// Whether each vector of the nest is one run of memory in every ref.
bool Nest::isContiguous() {
  return laneDim + 1 == domain.size() &&
         llvm::all_of(*fusion.getBody(), [&](Operation &op) {
           auto access = dyn_cast<AccessOpInterface>(op);
           if (!access)
             return !isa<TransposeOp, SliceOp>(op);
           const RefDescriptor &ref = kernel.getRef(access.getRef());
           return access.getIndices().empty() && !ref.panelWidth &&
                  (ref.dims.empty() || isOneInteger(ref.dims.back().stride));
         });
}

/// LLVM splits a vector of several registers op by op. That gives a sum or a
/// polynomial independent work to wait in, without repeating any IR.
int64_t Nest::chooseRegisters(int64_t registerLanes) {
  auto reduce = dyn_cast_or_null<ReduceOp>(anchor);
  if ((anchor && !reduce) || !isContiguous())
    return 1;
  bool hasPolynomial = llvm::any_of(*fusion.getBody(), [](Operation &op) {
    return isa<math::MathDialect>(op.getDialect()) && !isa<math::AbsFOp>(op);
  });
  // The end of a row may run masked, and should be a small part of it.
  int64_t rowRegisters = rowLength / registerLanes;
  if (reduce && !hasPolynomial && rowRegisters >= 32)
    return 4;
  // Below AVX-512, one instruction narrows two registers into one.
  if (kernel.module.target.bits < 512 && rowRegisters >= 32 &&
      llvm::any_of(
          fusion.getOps<arith::TruncFOp>(),
          [](arith::TruncFOp op) {
            return getElementTypeOrSelf(op.getType()).isBF16();
          }))
    return 2;
  return (reduce || hasPolynomial) && rowRegisters >= 4 ? 2 : 1;
}

void Nest::forEachRow(function_ref<void(const Position &)> body,
                      std::optional<unsigned> reversedDim) {
  Position row{Values(domain.size(), b.i64(0)), laneDim};
  auto loopFrom = [&](auto &self, unsigned dim) -> void {
    bool inWindow = dim == 0 && kernel.rowWindow;
    Value first = inWindow ? kernel.rowWindow->first : b.i64(0);
    row.index[dim] = first;
    if (dim == laneDim)
      return body(row);
    int64_t count = inWindow ? kernel.rowWindow->count : domain[dim];
    b.repeat(b.i64(count), [&](Value step) {
      row.index[dim] = dim == reversedDim ? b.sub(b.i64(count - 1), step)
                                          : b.add(step, first);
      self(self, dim + 1);
    });
  };
  loopFrom(loopFrom, 0);
}

static scf::ForOp getLoopOf(Value counter) {
  return cast<scf::ForOp>(counter.getParentBlock()->getParentOp());
}

Values Nest::walkRow(const Position &row, ArrayRef<Value> inits,
                     VectorBody body) {
  prefetcher.startRow(row.index);
  // Where the unchecked loop ends is known once its body has been emitted.
  Value safeEnd;
  auto runUnchecked = [&](Value column, ArrayRef<Value> carried) {
    scf::ForOp loop = getLoopOf(column);
    prefetcher.fetch(column, lanes);
    TileEvaluator evaluator(kernel, {rowLength, lanes, column, false, loop});
    Values next = body(evaluator, carried);
    safeEnd = evaluator.getSafeLength();
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(loop);
    safeEnd = b.binary<arith::AndIOp>(safeEnd, b.i64(-lanes));
    loop.setUpperBound(safeEnd);
    return next;
  };
  Value end = b.i64(rowLength);
  Values interior = b.forLoop(b.i64(0), end, b.i64(lanes), inits, runUnchecked);
  if (getConstantIntValue(safeEnd) == rowLength)
    return interior;

  auto runMasked = [&](Value column, ArrayRef<Value> carried) {
    prefetcher.fetch(column, lanes);
    TileEvaluator evaluator(
        kernel, {rowLength, lanes, column, true, getLoopOf(column)});
    return body(evaluator, carried);
  };
  return b.forLoop(safeEnd, end, b.i64(lanes), interior, runMasked);
}

void Nest::runElementwise(TileEvaluator &evaluator, const Position &row) {
  bool anchorRunsHere = !isa_and_nonnull<ReduceOp, ScanOp>(anchor);
  DenseSet<Value> written;
  for (StoreOp store : fusion.getOps<StoreOp>())
    written.insert(store.getRef());
  for (Operation &op : *fusion.getBody()) {
    // On demand could be too late: after a store that overwrites it.
    if (auto load = dyn_cast<LoadOp>(op);
        load && written.contains(load.getRef()))
      evaluator.evaluate(load, row);
    auto store = dyn_cast<StoreOp>(op);
    bool ofAnchor =
        &op == anchor || (store && store.getValue().getDefiningOp() == anchor);
    if (ofAnchor ? anchorRunsHere : bool(store))
      evaluator.execute(&op, row);
  }
}

SmallVector<const RefDescriptor *> Nest::getResultBuffers() {
  SmallVector<const RefDescriptor *> buffers;
  for (Value result : anchor->getResults())
    buffers.push_back(
        &kernel.getRef(cast<StoreOp>(*result.user_begin()).getRef()));
  return buffers;
}

Values Nest::combine(ArrayRef<Value> earlier, ArrayRef<Value> later) {
  auto arguments = llvm::to_vector(llvm::concat<const Value>(earlier, later));
  return b.splat(kernel.lowerBlock(anchor->getRegion(0).front(), arguments),
                 getLanes(arguments));
}

static void lowerElementwise(Nest &nest) {
  nest.forEachRow([&](const Position &row) {
    nest.walkRow(row, {}, [&](TileEvaluator &evaluator, ArrayRef<Value>) {
      nest.runElementwise(evaluator, row);
      return Values();
    });
  });
}

void cpu::lowerFusion(KernelLowering &kernel, FusionOp fusion) {
  // Folding may have left scalar constants here.
  for (Operation &op : *fusion.getBody())
    if (!touchesTiles(&op) && !isa<StoreOp>(op))
      kernel.lowerOp(&op);

  Operation *anchor = fusion.getAnchor();
  if (auto print = dyn_cast_or_null<PrintOp>(anchor))
    return kernel.emitReport(print);
  if (auto dot = dyn_cast_or_null<MicrokernelOp>(anchor))
    return lowerDot(kernel, fusion, dot);
  if (fusion.getDomain().empty())
    return;
  Nest nest(kernel, fusion);
  if (auto reduce = dyn_cast_or_null<ReduceOp>(anchor))
    return lowerReduce(nest, reduce);
  if (auto scan = dyn_cast_or_null<ScanOp>(anchor))
    return lowerScan(nest, scan);
  if (!lowerTransposed(nest))
    lowerElementwise(nest);
}
