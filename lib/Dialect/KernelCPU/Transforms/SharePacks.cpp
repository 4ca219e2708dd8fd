//===- SharePacks.cpp - Pack an operand once for all who need it ----------===//
//
// In a matmul every program of a row packs the same blocks of the left array.
// Such a pack depends only on where its view starts in a read-only array, so
// the block's number in that array names a cache slot. Slots fill on first use:
// blocks that no program reads cost nothing, and no phase waits for another.
//
//===----------------------------------------------------------------------===//

#include "Dialect/KernelCPU/IR/Ops.h"
#include "Dialect/KernelCPU/Transforms/Passes.h"
#include "Runtime/CpuAbi.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::kernel::cpu {
#define GEN_PASS_DEF_SHAREPACKSPASS
#include "Dialect/KernelCPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::cpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

/// A larger array is packed by each program for itself.
constexpr int64_t kMaxCacheBytes = int64_t(1) << 30;

/// What the body of `pack` takes from outside, if all memory among that is
/// read-only.
static std::optional<SetVector<Value>> getConstantInputs(PackOp pack) {
  SetVector<Value> inputs;
  getUsedValuesDefinedAbove(pack.getRegion(), inputs);
  if (llvm::any_of(inputs, [](Value input) {
        return isa<RefType>(input.getType()) && !isReadOnlyRef(input);
      }))
    return std::nullopt;
  return inputs;
}

/// Loads never trap here, so this is safe even if the loop does not run.
static void hoistOutOfLoops(PackOp pack, ArrayRef<Value> inputs) {
  while (auto loop = dyn_cast<scf::ForOp>(pack->getParentOp())) {
    if (!llvm::all_of(inputs, [&](Value input) {
          return loop.isDefinedOutsideOfLoop(input);
        }))
      return;
    pack->moveBefore(loop);
  }
}

static bool isSameInAllPrograms(Value value, GridOp grid) {
  return matchPattern(value, m_Constant()) ||
         !grid.getRegion().isAncestor(value.getParentRegion());
}

/// The window that alone makes the inputs of a pack differ between programs: a
/// null view if nothing does, and none if anything else does.
static std::optional<ViewOp> getVaryingView(ArrayRef<Value> inputs,
                                            GridOp grid) {
  auto varying = llvm::filter_to_vector(
      inputs, [&](Value input) { return !isSameInAllPrograms(input, grid); });
  if (varying.empty())
    return ViewOp();
  auto view = varying.front().getDefiningOp<ViewOp>();
  if (varying.size() > 1 || !view ||
      !isSameInAllPrograms(view.getSource(), grid) ||
      !view.getType().hasStaticShape() ||
      llvm::is_contained(view.getType().getShape(), 0) ||
      llvm::any_of(view.getSteps(), [](int64_t step) { return step != 1; }))
    return std::nullopt;
  return view;
}

namespace {

/// Which programs are likely to ask for the same windows.
struct Reuse {
  /// Axes that the offsets follow, so that each program has its own window.
  llvm::SmallBitVector followedAxes;
  /// Whether offsets come from a division, as in a snake order, which sends
  /// many programs or steps to one window.
  bool isFolded = false;

  bool operator==(const Reuse &) const = default;
};

} // namespace

static std::optional<unsigned> getAxis(Value value, GridOp grid) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && argument.getOwner() == grid.getBody() &&
      argument.getArgNumber() < grid.getRank())
    return argument.getArgNumber();
  return std::nullopt;
}

/// Marks the axes along which programs share out the range of a loop's
/// `counter`: it starts from their coordinate times a run-time length. A start
/// that moves by a constant is taken for that of overlapping windows.
static void markSplitAxes(Value counter, GridOp grid,
                          llvm::SmallBitVector &axes) {
  SetVector<Value> sources;
  sources.insert(counter);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    if (isSameInAllPrograms(source, grid))
      continue;
    Operation *op = source.getDefiningOp();
    if (!op) {
      if (auto loop =
              dyn_cast<scf::ForOp>(source.getParentBlock()->getParentOp()))
        sources.insert(loop.getLowerBound());
      continue;
    }
    sources.insert_range(op->getOperands());
    if (!isa<arith::MulIOp>(op) ||
        llvm::any_of(op->getOperands(), [](Value factor) {
          return matchPattern(factor, m_Constant());
        }))
      continue;
    for (Value factor : op->getOperands())
      if (std::optional<unsigned> axis = getAxis(factor, grid))
        axes.set(*axis);
  }
}

static Reuse estimateReuse(ViewOp view, GridOp grid) {
  Reuse reuse{llvm::SmallBitVector(grid.getRank())};
  SetVector<Value> sources;
  if (view)
    sources.insert_range(view.getDynamicOffsets());
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    if (isSameInAllPrograms(source, grid))
      continue;
    if (isa<BlockArgument>(source)) {
      if (std::optional<unsigned> axis = getAxis(source, grid))
        reuse.followedAxes.set(*axis);
      else
        markSplitAxes(source, grid, reuse.followedAxes);
      continue;
    }
    Operation *op = source.getDefiningOp();
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::FloorDivSIOp>(op))
      reuse.isFolded = true;
    sources.insert_range(op->getOperands());
  }
  return reuse;
}

namespace {

/// Builds the `index` arithmetic that numbers the blocks of an array.
class SlotNumbering {
public:
  SlotNumbering(ViewOp view, GridOp grid, int64_t maxSlots);

  /// The number of slots, or 0 if sharing would not pay in this launch.
  Value countSlots(const Reuse &reuse);

  /// The slot of the view, or -1 if it does not start at a block.
  Value findSlot(PackOp pack);

private:
  struct Dim {
    Value offset;
    int64_t blockSize;
    Value blocks;
  };

  Value constant(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  template <typename Op, typename... Args>
  Value make(Args... args) {
    return builder.createOrFold<Op>(args...);
  }

  GridOp grid;
  int64_t maxSlots;
  ImplicitLocOpBuilder builder;
  /// The dimensions along which the window moves.
  SmallVector<Dim> dims;
};

} // namespace

/// The dimensions along which `view` moves, in the order of its slots. Those of
/// a loop's steps are neighbours, so that a prefetch past the end of one finds
/// the next.
static SmallVector<unsigned> getMovingDims(ViewOp view) {
  SmallVector<unsigned> moving, stepped;
  for (auto [position, dim] : llvm::enumerate(view.getDims()))
    if (auto offset = dyn_cast<Value>(dim.offset))
      (isa<scf::ForOp>(offset.getParentRegion()->getParentOp()) ? stepped
                                                                : moving)
          .push_back(position);
  llvm::append_range(moving, stepped);
  return moving;
}

SlotNumbering::SlotNumbering(ViewOp view, GridOp grid, int64_t maxSlots)
    : grid(grid), maxSlots(maxSlots), builder(grid.getLoc(), grid) {
  if (!view)
    return;
  for (unsigned position : getMovingDims(view)) {
    ViewDim dim = view.getDims()[position];
    int64_t size = dim.isDropped() ? 1 : *getConstantIntValue(dim.size);
    Value extent = make<DimOp>(view.getSource(), position);
    dims.push_back({cast<Value>(dim.offset), size,
                    make<arith::CeilDivUIOp>(extent, constant(size))});
  }
}

Value SlotNumbering::countSlots(const Reuse &reuse) {
  using arith::CmpIPredicate;
  // Saturating just past the limit keeps the product from overflowing.
  Value tooMany = constant(maxSlots + 1);
  Value slots = constant(1);
  for (const Dim &dim : dims) {
    Value blocks = make<arith::MinUIOp>(dim.blocks, tooMany);
    slots = make<arith::MinUIOp>(make<arith::MulIOp>(slots, blocks), tooMany);
  }

  Value isReused = arith::ConstantIntOp::create(builder, reuse.isFolded, 1);
  for (auto [axis, extent] : llvm::enumerate(grid.getExtents()))
    if (!reuse.followedAxes[axis])
      isReused = make<arith::OrIOp>(
          make<arith::CmpIOp>(CmpIPredicate::sgt, extent, constant(1)),
          isReused);
  Value fits = make<arith::CmpIOp>(CmpIPredicate::ult, slots, tooMany);
  return make<arith::SelectOp>(make<arith::AndIOp>(fits, isReused), slots,
                               constant(0));
}

Value SlotNumbering::findSlot(PackOp pack) {
  using arith::CmpIPredicate;
  builder.setInsertionPoint(pack);
  Value slot = constant(0);
  Value isBlock = arith::ConstantIntOp::create(builder, true, 1);
  for (const Dim &dim : dims) {
    Value size = constant(dim.blockSize);
    Value block = make<arith::DivUIOp>(dim.offset, size);
    Value isAligned = make<arith::CmpIOp>(
        CmpIPredicate::eq, make<arith::RemUIOp>(dim.offset, size), constant(0));
    Value isInside = make<arith::CmpIOp>(CmpIPredicate::ult, block, dim.blocks);
    isBlock =
        make<arith::AndIOp>(make<arith::AndIOp>(isInside, isAligned), isBlock);
    slot = make<arith::AddIOp>(block, make<arith::MulIOp>(dim.blocks, slot));
  }
  return make<arith::SelectOp>(isBlock, slot, constant(-1));
}

namespace {

/// A pack that can use a cache.
struct SharedPack {
  PackOp pack;
  /// Null if the pack is the same in all programs.
  ViewOp view;
  Reuse reuse;
};

} // namespace

/// Whether the views differ at most in the values of their run-time offsets.
static bool haveSameSlots(ViewOp a, ViewOp b) {
  if (!a || !b)
    return a == b;
  return a.getSource() == b.getSource() && a.getType() == b.getType() &&
         a.getProperties() == b.getProperties() &&
         getMovingDims(a) == getMovingDims(b);
}

/// Whether both put the same bytes in each slot, as the copies of a loop's body
/// for full and for partial blocks do.
static bool canUseOneCache(SharedPack a, SharedPack b) {
  if (a.pack->getParentOfType<GridOp>() != b.pack->getParentOfType<GridOp>() ||
      a.pack.getType() != b.pack.getType() ||
      a.pack.getPanelWidth() != b.pack.getPanelWidth() || a.reuse != b.reuse ||
      !haveSameSlots(a.view, b.view))
    return false;
  IRMapping counterparts;
  if (a.view)
    counterparts.map(a.view.getResult(), b.view.getResult());
  return OperationEquivalence::isRegionEquivalentTo(
      &a.pack.getRegion(), &b.pack.getRegion(),
      [&](Value x, Value y) {
        return success(counterparts.lookupOrDefault(x) == y);
      },
      [&](Value x, Value y) { counterparts.map(x, y); },
      OperationEquivalence::IgnoreLocations);
}

static void share(PackOp pack, ArrayRef<Value> inputs,
                  SmallVectorImpl<SharedPack> &owners) {
  auto grid = pack->getParentOfType<GridOp>();
  std::optional<ViewOp> view = getVaryingView(inputs, grid);
  if (!view)
    return;
  SharedPack shared{pack, *view, estimateReuse(*view, grid)};
  if (shared.reuse.followedAxes.all() && !shared.reuse.isFolded)
    return;

  auto slotBytes = static_cast<int64_t>(
      llvm::alignTo(pack.getBytes(), kernelc::abi::kBufferAlignment));
  SlotNumbering numbering(*view, grid, kMaxCacheBytes / slotBytes);
  auto *owner = llvm::find_if(owners, [&](const SharedPack &other) {
    return canUseOneCache(other, shared);
  });
  Value cache;
  if (owner != owners.end()) {
    cache = owner->pack.getCache();
  } else {
    Value slots = numbering.countSlots(shared.reuse);
    OpBuilder builder(grid);
    cache = CacheOp::create(
        builder, pack.getLoc(),
        RefType::get({ShapedType::kDynamic}, builder.getI8Type()), slots,
        slotBytes);
    owners.push_back(shared);
  }
  pack->setOperands({cache, numbering.findSlot(pack)});
}

namespace {
struct SharePacks : cpu::impl::SharePacksPassBase<SharePacks> {
  void runOnOperation() override {
    SmallVector<SharedPack> owners;
    getOperation().walk([&](PackOp pack) {
      std::optional<SetVector<Value>> inputs = getConstantInputs(pack);
      if (!inputs || pack.getCache() || !pack->getParentOfType<GridOp>())
        return;
      hoistOutOfLoops(pack, inputs->getArrayRef());
      share(pack, inputs->getArrayRef(), owners);
    });
  }
};
} // namespace
