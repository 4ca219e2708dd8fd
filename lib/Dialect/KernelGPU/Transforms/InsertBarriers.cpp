//===- InsertBarriers.cpp - Make the threads act as one program -----------===//
//
// The pass keeps the accesses since the last barrier, and adds a barrier just
// before any access that conflicts with one of them. Control flow outside maps
// is the same in all threads, so a barrier may stand anywhere there.
//
//===----------------------------------------------------------------------===//

#include "Dialect/KernelGPU/Analysis/Effects.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

namespace {

enum class Space : uint8_t { Global, Shared, Workspace, Reports };

/// Which threads make an access. Two accesses with the same, known owner need
/// no barrier.
struct Owner {
  enum class Kind : uint8_t {
    Unknown,
    FirstThread,
    /// Each element of `ref` goes to the one thread that the layout gives it.
    ByLayout,
    /// Atomics of one kind whose order no one can tell.
    Commuting,
  };
  Kind kind = Kind::Unknown;
  Attribute detail;
  Value ref;

  bool operator==(const Owner &) const = default;
};

struct Touch {
  Space space;
  /// In global memory, the array; null for all of them.
  Value root;
  int64_t begin = 0;
  int64_t end = 1;
  bool writes = true;
  Owner owner;

  bool operator==(const Touch &) const = default;

  bool conflictsWith(const Touch &other) const {
    return space == other.space && (writes || other.writes) &&
           (!root || !other.root || root == other.root) && begin < other.end &&
           other.begin < end &&
           (owner.kind == Owner::Kind::Unknown || owner != other.owner);
  }
};

using Touches = SmallVector<Touch, 0>;

class BarrierInserter {
public:
  explicit BarrierInserter(GridOp grid) : memory(grid) {}

  /// Returns what is pending at the end of `block`.
  Touches run(Block &block, Touches pending);

private:
  void addMemory(Touches &touches, Value touched, bool writes,
                 Owner owner = {});
  void addTouches(Touches &touches, Operation *op, bool isInMap);
  bool onlyStartsCopies(Operation *op) const;
  Touches runLoop(Operation *loop, Touches pending);

  GridMemory memory;
  /// What an iteration of each loop may leave pending. Further barriers only
  /// make that less, so it is found once.
  DenseMap<Operation *, Touches> leftovers;
};

} // namespace

static void merge(Touches &touches, ArrayRef<Touch> more) {
  for (const Touch &touch : more)
    if (!llvm::is_contained(touches, touch))
      touches.push_back(touch);
}

static Owner getOwner(AccessOpInterface access) {
  if (auto atomic = dyn_cast<AtomicOp>(*access);
      atomic && atomic->use_empty() && atomic.getKind() != AtomicKind::Exchange)
    return {Owner::Kind::Commuting, atomic.getKindAttr()};
  // An atomic on a byte touches its neighbour too.
  if (isa<AtomicOp, AtomicCasOp>(*access) &&
      getElementBytes(access.getRef().getType().getElementType()) == 1)
    return {};

  bool isLoad = isa<LoadOp>(*access);
  auto tile =
      dyn_cast<RankedTensorType>(isLoad ? access->getResult(0).getType()
                                        : access->getOperand(0).getType());
  if (!tile)
    return {isLoad ? Owner::Kind::Unknown : Owner::Kind::FirstThread};
  if (!access.getIndices().empty() || !hasLayout(tile) ||
      (isLoad && getLayout(tile).getReplicaMask() != 0))
    return {};
  return {Owner::Kind::ByLayout, tile.getEncoding(), access.getRef()};
}

void BarrierInserter::addMemory(Touches &touches, Value touched, bool writes,
                                Owner owner) {
  Value root = getRootMemory(touched);
  Operation *allocation = root.getDefiningOp();
  // A channel has barriers of its own.
  if (isa_and_nonnull<ReceiveOp>(allocation))
    return;
  if (!isa_and_nonnull<AllocOp, ScratchOp>(allocation)) {
    if (memory.isWritten(root))
      touches.push_back({.space = Space::Global,
                         .root = root,
                         .writes = writes,
                         .owner = owner});
    return;
  }
  bool isShared = allocation->hasAttr(kSharedAttr);
  int64_t offset =
      allocation
          ->getAttrOfType<IntegerAttr>(isShared ? kSharedAttr : kWorkspaceAttr)
          .getInt();
  touches.push_back({isShared ? Space::Shared : Space::Workspace, Value(),
                     offset, offset + getAllocatedBytes(allocation), writes,
                     owner});
}

void BarrierInserter::addTouches(Touches &touches, Operation *op,
                                 bool isInMap) {
  Owner first = isInMap ? Owner() : Owner{Owner::Kind::FirstThread};
  if (isa<ReportOpInterface>(op))
    touches.push_back({.space = Space::Reports, .owner = first});

  if (auto access = dyn_cast<AccessOpInterface>(op)) {
    Owner owner = isInMap ? Owner() : getOwner(access);
    addMemory(touches, access.getRef(), !isa<LoadOp>(op), owner);
    // It publishes what any thread wrote before, and lets any read on.
    if (isa<AtomicOp, AtomicCasOp>(op) && memory.ordersAtomics())
      touches.push_back(
          {.space = Space::Global,
           .owner = owner.kind == Owner::Kind::FirstThread ? owner : Owner()});
    return;
  }
  if (!isa<WriteOp, ReadOp, MultiplyOp, CopyAsyncOp, WaitOp, PrintMemoryOp>(op))
    return;
  for (Value operand : op->getOperands())
    if (isa<BufferType, RefType>(operand.getType()))
      addMemory(touches, operand,
                isa<WriteOp, CopyAsyncOp, WaitOp>(op) &&
                    isa<BufferType>(operand.getType()),
                isa<PrintMemoryOp>(op) ? first : Owner());
}

/// A branch of that kind counts as one op, so that its barrier stands outside
/// it and also serves what follows.
bool BarrierInserter::onlyStartsCopies(Operation *op) const {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return isa<CopyAsyncOp>(op);
  return !branch.elseBlock() &&
         llvm::all_of(*branch.thenBlock(), [&](Operation &inner) {
           auto load = dyn_cast<LoadOp>(inner);
           return load ? !memory.isWritten(load.getRef())
                       : isa<CopyAsyncOp>(inner) || isMemoryEffectFree(&inner);
         });
}

static bool conflict(ArrayRef<Touch> touches, ArrayRef<Touch> pending) {
  return llvm::any_of(touches, [&](const Touch &touch) {
    return llvm::any_of(pending, [&](const Touch &earlier) {
      return touch.conflictsWith(earlier);
    });
  });
}

static void addBarrier(Operation *before, Touches &pending) {
  OpBuilder builder(before);
  BarrierOp::create(builder, before->getLoc());
  pending.clear();
}

Touches BarrierInserter::runLoop(Operation *loop, Touches pending) {
  // A loop that only reads needs at most one barrier, and that before it.
  Touches all;
  loop->walk([&](Operation *op) { addTouches(all, op, /*isInMap=*/true); });
  if (llvm::none_of(all, [](const Touch &touch) { return touch.writes; }) &&
      conflict(all, pending))
    addBarrier(loop, pending);

  // An `scf.while` ends after its first region.
  Touches exit;
  auto runOnce = [&] {
    exit = run(loop->getRegion(0).front(), pending);
    Touches left = loop->getNumRegions() == 1
                       ? exit
                       : run(loop->getRegion(1).front(), exit);
    // In the next iteration the same ref is another window.
    for (Touch &touch : left)
      if (touch.owner.ref &&
          loop->isAncestor(touch.owner.ref.getParentRegion()->getParentOp()))
        touch.owner = {};
    return left;
  };
  if (!leftovers.contains(loop)) {
    Touches left = runOnce();
    leftovers[loop] = left;
  }
  Touches before = pending;
  merge(pending, leftovers.at(loop));
  Touches left = runOnce();
  if (isa<scf::WhileOp>(loop))
    return exit;
  merge(left, before);
  return left;
}

Touches BarrierInserter::run(Block &block, Touches pending) {
  for (Operation &op : block) {
    if (isa<BarrierOp>(op)) {
      pending.clear();
    } else if (isa<scf::ForOp, scf::WhileOp>(op)) {
      pending = runLoop(&op, std::move(pending));
    } else if (auto branch = dyn_cast<scf::IfOp>(op);
               branch && !onlyStartsCopies(&op)) {
      Touches taken = run(*branch.thenBlock(), pending);
      if (branch.elseBlock())
        pending = run(*branch.elseBlock(), std::move(pending));
      merge(pending, taken);
    } else {
      Touches touches;
      op.walk([&](Operation *inner) {
        addTouches(touches, inner, isa<MapOp>(op));
      });
      // A copy takes its memory as it starts, and has written it at the wait.
      if (!isa<WaitOp>(op) && conflict(touches, pending))
        addBarrier(&op, pending);
      if (!onlyStartsCopies(&op))
        merge(pending, touches);
    }
  }
  return pending;
}

namespace {
struct InsertBarriers : gpu::impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>()) {
      if (!grid->hasAttr(kSharedAttr)) {
        grid.emitOpError(
            "has no plan of its memory; first run kernel-gpu-place-buffers");
        return signalPassFailure();
      }
      BarrierInserter(grid).run(getConsumerBlock(grid), {});
    }
  }
};
} // namespace
