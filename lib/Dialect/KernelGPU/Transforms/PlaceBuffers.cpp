//===- PlaceBuffers.cpp - Shared memory, and the workspace ----------------===//

#include "Dialect/KernelGPU/Transforms/Passes.h"
#include "Runtime/GpuAbi.h"
#include "SharedMemory.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// A deeper ring hides no more latency.
constexpr uint64_t kMaxStages = 8;
/// With fewer, a lone block does better than two.
constexpr uint64_t kLeastStagesToShare = 3;
/// What a multiprocessor keeps for itself from the memory of each block.
constexpr int64_t kReservedBytes = 1024;

static void setNumber(Operation *op, StringRef name, int64_t number) {
  op->setAttr(name, Builder(op).getI64IntegerAttr(number));
}

/// Returns the bytes that they take of shared memory.
static int64_t placeTransients(GridOp grid, int64_t sharedBytes) {
  Arena shared(getArenaAlignment(grid), sharedBytes);
  Arena workspace(kernelc::abi::gpu::kBufferAlignment);
  for (const Allocation &allocation : findTransients(grid)) {
    if (std::optional<int64_t> offset = shared.place(allocation)) {
      setNumber(allocation.op, kSharedAttr, *offset);
      continue;
    }
    if (workspace.getBytes() == 0)
      emitRemark(allocation.op->getLoc())
          << allocation.bytes
          << " bytes for this tile do not fit in shared memory, so they are in "
             "global memory";
    setNumber(allocation.op, kWorkspaceAttr, *workspace.place(allocation));
  }
  setNumber(grid, kWorkspaceAttr, workspace.getBytes());
  return shared.getBytes();
}

/// Gives each of `ops` one more stage, if they then fit in `room`.
template <typename OpTy>
static bool addStage(GridOp grid, ArrayRef<OpTy> ops, int64_t room) {
  for (OpTy op : ops)
    op.setStages(op.getStages() + 1);
  if (!ops.empty() && getResidentBytes(grid) <= room)
    return true;
  for (OpTy op : ops)
    op.setStages(op.getStages() - 1);
  return false;
}

/// Returns how many blocks are to share a multiprocessor.
static int64_t addStages(GridOp grid, int64_t sharedBytes, int64_t taken) {
  SmallVector<ChannelOp> rings;
  SmallVector<ChannelOp> singles;
  for (ChannelOp channel : grid.getBody()->getOps<ChannelOp>())
    (channel.getStages() > 1 ? rings : singles).push_back(channel);
  auto deepen = [&](uint64_t stages, int64_t room) {
    while (!rings.empty() && rings.front().getStages() < stages)
      if (!addStage<ChannelOp>(grid, rings, room))
        return false;
    return getResidentBytes(grid) <= room;
  };

  // One warpgroup leaves the tensor cores idle whenever it does anything else.
  int64_t half = (sharedBytes - kReservedBytes) / 2 - taken;
  bool shares = getNumberAttr(grid, kWarpsAttr) <= kWarpgroupWarps &&
                deepen(kLeastStagesToShare, half);
  int64_t room = shares ? half : sharedBytes - taken;
  deepen(kMaxStages / 2, room);
  for (ChannelOp channel : singles)
    addStage<ChannelOp>(grid, channel, room);
  grid.walk([&](BulkStoreOp store) {
    if (store.countPieces() > 1)
      addStage<BulkStoreOp>(grid, store, room);
  });
  deepen(kMaxStages, room);
  return shares ? 2 : 1;
}

static void place(GridOp grid, int64_t sharedBytes) {
  SmallVector<Operation *> residents = findResidents(grid);
  if (residents.empty())
    return setNumber(grid, kSharedAttr, placeTransients(grid, sharedBytes));

  int64_t room = std::max<int64_t>(sharedBytes - getResidentBytes(grid), 0);
  int64_t start = llvm::alignTo(
      placeTransients(grid, llvm::alignDown(room, kPanelAlignment)),
      kPanelAlignment);
  setNumber(grid, kBlocksAttr, addStages(grid, sharedBytes, start));
  int64_t offset = start;
  for (Operation *op : residents) {
    setNumber(op, kSharedAttr, offset);
    offset += llvm::alignTo(getAllocatedBytes(op), kPanelAlignment);
  }
  setNumber(grid, kBarriersAttr, offset);
  setNumber(grid, kSharedAttr, start + getResidentBytes(grid));
}

namespace {
struct PlaceBuffers : gpu::impl::PlaceBuffersPassBase<PlaceBuffers> {
  using Base::Base;

  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>())
      place(grid, sharedBytes);
  }
};
} // namespace
