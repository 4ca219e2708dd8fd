//===- UseBulkStores.cpp - Stores through the copy engine -----------------===//

#include "Dialect/Kernel/Analysis/Refs.h"
#include "Dialect/KernelGPU/Analysis/Windows.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"
#include "SharedMemory.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_USEBULKSTORESPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// The stages of stores may take one part in this many of shared memory.
constexpr int64_t kShareOfStores = 6;

/// Null if the window cannot start before the array.
static Value checkOffsets(ImplicitLocOpBuilder &builder,
                          const ArrayWindow &window) {
  RangeAnalysis ranges;
  Value all;
  for (ArrayRef<OpFoldResult> terms : window.offsets) {
    for (OpFoldResult term : terms) {
      if (ranges.get(term).min >= 0)
        continue;
      auto constant = [&](int64_t number) {
        return arith::ConstantIndexOp::create(builder, number);
      };
      auto offset = dyn_cast<Value>(term);
      Value holds = arith::CmpIOp::create(
          builder, arith::CmpIPredicate::sge,
          offset ? offset : constant(*getConstantIntValue(term)), constant(0));
      all = all ? arith::AndIOp::create(builder, all, holds) : holds;
    }
  }
  return all;
}

static void useBulkStore(StoreOp store, GridOp grid, int64_t room) {
  auto convert = store.getValue().getDefiningOp<ConvertOp>();
  Value tile = convert ? convert.getSource() : store.getValue();
  if (!hasLayout(tile.getType()) || !store.coversWholeRef() ||
      store->getParentOfType<LoopLikeOpInterface>() ||
      !BulkStoreOp::canStore(cast<RankedTensorType>(tile.getType())))
    return;
  std::optional<ArrayWindow> window = ArrayWindow::match(store.getRef());
  if (!window || llvm::any_of(getAccesses(grid), [&](const RefAccess &access) {
        return access.op != store && getRootRef(access.ref) == window->array;
      }))
    return;

  ImplicitLocOpBuilder builder(store.getLoc(), store);
  auto bulk = BulkStoreOp::create(builder, tile, store.getRef(), 1);
  if (getResidentBytes(grid) > room)
    return bulk.erase();
  if (Value startsInside = checkOffsets(builder, *window)) {
    auto branch =
        scf::IfOp::create(builder, startsInside, /*withElseRegion=*/true);
    bulk->moveBefore(branch.thenYield());
    store->moveBefore(branch.elseYield());
    store.getValueMutable().set(tile);
  } else {
    store.erase();
  }
  if (convert && convert->use_empty())
    convert.erase();
}

namespace {
struct UseBulkStores : gpu::impl::UseBulkStoresPassBase<UseBulkStores> {
  using Base::Base;

  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>()) {
      SmallVector<StoreOp> stores;
      grid.walk([&](StoreOp store) { stores.push_back(store); });
      for (StoreOp store : stores)
        useBulkStore(store, grid, sharedBytes / kShareOfStores);
    }
  }
};
} // namespace
