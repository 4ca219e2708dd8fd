//===- SharedMemory.cpp - Who needs how much shared memory ----------------===//

#include "SharedMemory.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

SmallVector<Allocation> gpu::findTransients(GridOp grid) {
  SmallVector<Allocation> allocations =
      findAllocations(grid, llvm::IsaPred<AllocOp, ScratchOp>);
  for (Allocation &allocation : allocations)
    allocation.bytes = getAllocatedBytes(allocation.op);
  // Buffers gain most from shared memory, so they choose before scratch.
  sortLargestFirst(allocations);
  auto isBuffer = [](const Allocation &each) { return isa<AllocOp>(each.op); };
  auto ordered = llvm::filter_to_vector(allocations, isBuffer);
  llvm::copy_if(allocations, std::back_inserter(ordered),
                std::not_fn(isBuffer));
  return ordered;
}

int64_t gpu::getArenaAlignment(GridOp grid) {
  int64_t alignment = kSharedAlignment;
  grid.walk([&](MultiplyOp multiply) {
    if (multiply.suitsWarpgroups())
      alignment = kPanelAlignment;
  });
  return alignment;
}

SmallVector<Operation *> gpu::findResidents(GridOp grid) {
  SmallVector<Operation *> residents;
  grid.walk([&](Operation *op) {
    if (isa<ChannelOp, BulkStoreOp>(op))
      residents.push_back(op);
  });
  return residents;
}

int64_t gpu::getResidentBytes(GridOp grid) {
  int64_t bytes = 0;
  int64_t stages = 0;
  for (Operation *op : findResidents(grid)) {
    bytes += llvm::alignTo(getAllocatedBytes(op), kPanelAlignment);
    if (auto channel = dyn_cast<ChannelOp>(op))
      stages += static_cast<int64_t>(channel.getStages());
  }
  return stages == 0 ? bytes
                     : bytes + kQueueBytes + stages * kStageBarrierBytes;
}
