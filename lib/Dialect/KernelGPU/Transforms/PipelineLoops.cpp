//===- PipelineLoops.cpp - Copy ahead of the loop that computes -----------===//
//
// With three stages, the copies run two iterations ahead:
//
//     copy 0 to ring[0]; commit; copy 1 to ring[1]; commit
//     for i:
//       wait until 1 group is pending
//       copy i + 2 to ring[(i + 2) % 3]; commit
//       compute on ring[i % 3]
//
// A copy past the last iteration is skipped, but its empty group is committed,
// so the count holds. The barrier that the copy needs, to replace what the last
// iteration read, is also the one that makes this iteration's data visible.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/Analysis/Ranges.h"
#include "Dialect/KernelGPU/Analysis/Effects.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"
#include "SharedMemory.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

constexpr int64_t kMaxStages = 4;
/// More than three stages only take memory from other blocks, unless each is as
/// small as this.
constexpr int64_t kSmallStageBytes = 8192;

namespace {

class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, const GridMemory &memory)
      : loop(loop), memory(memory), builder(loop.getLoc(), loop) {}

  void run(int64_t sharedBytes);

private:
  bool collectSlice(Value value, SetVector<Operation *> &ops);
  void findCopies();
  int64_t chooseStages(int64_t sharedBytes);
  Value constant(Type type, int64_t value) {
    return arith::ConstantOp::create(builder,
                                     builder.getIntegerAttr(type, value));
  }
  /// Emits the copies of the iteration that is `distance` after `counter`, if
  /// there is one and `isRunning`, which may be null.
  void copyAhead(Value counter, int64_t distance, Value stage, Value isRunning);

  scf::ForOp loop;
  const GridMemory &memory;
  ImplicitLocOpBuilder builder;
  int64_t step = 0;
  SmallVector<CopyAsyncOp> copies;
  /// The ops of the body that say what the copies read, each after its
  /// operands.
  SetVector<Operation *> slice;
  SmallVector<Value> rings;
};

} // namespace

/// Fails unless `value` follows from the counter and from memory that does not
/// change.
bool Pipeliner::collectSlice(Value value, SetVector<Operation *> &ops) {
  constexpr size_t kMaxOps = 256;
  SetVector<Operation *> found;
  SmallVector<Value> open = {value};
  while (!open.empty()) {
    Value next = open.pop_back_val();
    if (loop.isDefinedOutsideOfLoop(next) || next == loop.getInductionVar())
      continue;
    Operation *op = next.getDefiningOp();
    auto load = dyn_cast_or_null<LoadOp>(op);
    if (!op || op->getNumRegions() != 0 || touchesTiles(op) ||
        found.size() > kMaxOps ||
        (load ? memory.isWritten(load.getRef()) : !isMemoryEffectFree(op)))
      return false;
    if (found.insert(op))
      llvm::append_range(open, op->getOperands());
  }
  ops.insert_range(found);
  return true;
}

void Pipeliner::findCopies() {
  SetVector<Operation *> ops;
  for (CopyAsyncOp copy : loop.getOps<CopyAsyncOp>()) {
    auto alloc = copy.getBuffer().getDefiningOp<AllocOp>();
    if (alloc && alloc->getBlock() == loop.getBody() &&
        collectSlice(copy.getRef(), ops))
      copies.push_back(copy);
  }
  for (Operation &op : *loop.getBody())
    if (ops.contains(&op))
      slice.insert(&op);
}

int64_t Pipeliner::chooseStages(int64_t sharedBytes) {
  SetVector<Operation *> others;
  loop.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (Operation *root = getRootMemory(operand).getDefiningOp();
          isa_and_nonnull<AllocOp, ScratchOp>(root))
        others.insert(root);
  });
  int64_t stageBytes = 0;
  for (CopyAsyncOp copy : copies) {
    stageBytes += copy.getBuffer().getType().getBytes();
    others.remove(copy.getBuffer().getDefiningOp());
  }
  for (Operation *other : others)
    sharedBytes -= getAllocatedBytes(other);

  int64_t stages =
      std::min(sharedBytes / stageBytes,
               stageBytes <= kSmallStageBytes ? kMaxStages : kMaxStages - 1);
  if (std::optional<APInt> trips = loop.getStaticTripCount())
    stages = std::min<int64_t>(stages, trips->getLimitedValue(kMaxStages));
  return stages;
}

void Pipeliner::copyAhead(Value counter, int64_t distance, Value stage,
                          Value isRunning) {
  // What is left of a running loop is exact as an unsigned number.
  Value ahead = constant(counter.getType(), distance * step);
  Value left = arith::SubIOp::create(builder, loop.getUpperBound(), counter);
  Value exists =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ugt, left, ahead);
  if (isRunning)
    exists = arith::AndIOp::create(builder, isRunning, exists);

  auto branch = scf::IfOp::create(builder, exists, /*withElseRegion=*/false);
  builder.setInsertionPointToStart(branch.thenBlock());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(),
              arith::AddIOp::create(builder, counter, ahead));
  for (Operation *op : slice)
    builder.clone(*op, mapping);
  for (auto [copy, ring] : llvm::zip_equal(copies, rings)) {
    mapping.map(copy.getBuffer(),
                StageOp::create(builder, ring.getType(), ring, stage));
    builder.clone(*copy, mapping);
  }
  builder.setInsertionPointAfter(branch);
  CommitOp::create(builder);
}

void Pipeliner::run(int64_t sharedBytes) {
  step = getConstantIntValue(loop.getStep()).value_or(0);
  if (step < 1 || step > std::numeric_limits<int32_t>::max() / kMaxStages ||
      loop.getUnsignedCmp() || getIntegerWidth(loop.getStep().getType()) < 32)
    return;
  findCopies();
  int64_t stages = copies.empty() ? 0 : chooseStages(sharedBytes);
  if (stages < 2)
    return;

  Type i32 = builder.getI32Type();
  for (CopyAsyncOp copy : copies)
    rings.push_back(
        AllocOp::create(builder, copy.getBuffer().getType(), stages));
  Value runs =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  for (int64_t early = 0; early < stages - 1; ++early)
    copyAhead(loop.getLowerBound(), early, constant(i32, early), runs);

  // The loop carries the stage that it reads, and the one that it read last.
  Value first = constant(i32, 0);
  Value last = constant(i32, stages - 1);
  Value one = constant(i32, 1);
  auto advance = [&](OpBuilder &, Location,
                     ArrayRef<BlockArgument> carried) -> SmallVector<Value> {
    Value wraps = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                        carried[0], last);
    Value next = arith::AddIOp::create(builder, carried[0], one);
    return {arith::SelectOp::create(builder, wraps, first, next), carried[0]};
  };
  builder.setInsertionPoint(loop.getBody()->getTerminator());
  IRRewriter rewriter(loop.getContext());
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, {first, last}, /*replaceInitOperandUsesInLoop=*/false,
      advance));
  ArrayRef<BlockArgument> carried = loop.getRegionIterArgs().take_back(2);

  builder.setInsertionPointToStart(loop.getBody());
  WaitOp::create(builder, rings, stages - 2);
  copyAhead(loop.getInductionVar(), stages - 1, carried[1], Value());
  auto current = llvm::map_to_vector(rings, [&](Value ring) -> Value {
    return StageOp::create(builder, ring.getType(), ring, carried[0]);
  });
  for (auto [copy, stage] : llvm::zip_equal(copies, current)) {
    Operation *alloc = copy.getBuffer().getDefiningOp();
    copy.eraseWithWait();
    rewriter.replaceOp(alloc, stage);
  }
}

namespace {
struct PipelineLoops : gpu::impl::PipelineLoopsPassBase<PipelineLoops> {
  using Base::Base;

  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>()) {
      GridMemory memory(grid);
      int64_t room = sharedBytes - getResidentBytes(grid);
      grid.walk([&](scf::ForOp loop) { Pipeliner(loop, memory).run(room); });
    }
  }
};
} // namespace
