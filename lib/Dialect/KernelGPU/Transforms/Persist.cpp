//===- Persist.cpp - Blocks that run many programs ------------------------===//

#include "Dialect/KernelGPU/Analysis/ScalarSlice.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_PERSISTPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

static void persist(RolesOp roles) {
  auto grid = cast<GridOp>(roles->getParentOp());
  GridMemory memory(grid);
  ScalarSlice control(grid, memory);
  bool isKnown = true;
  roles.walk([&](SendOp send) { isKnown &= control.addControlOf(send); });
  bool isEven = isKnown && !control.dependsOnPoint();
  grid->setAttr(kScheduleAttr,
                StringAttr::get(grid.getContext(),
                                isEven ? kStridedSchedule : kQueuedSchedule));
}

namespace {
struct Persist : gpu::impl::PersistPassBase<Persist> {
  void runOnOperation() override { getOperation().walk(persist); }
};
} // namespace
