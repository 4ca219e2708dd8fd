//===- UseWarpgroups.cpp - Multiplies by four warps together --------------===//

#include "Dialect/KernelGPU/Transforms/Passes.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_USEWARPGROUPSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

static bool isInSharedMemory(Value buffer) {
  Operation *root = getRootMemory(buffer).getDefiningOp();
  return root && (isa<ReceiveOp>(root) || root->hasAttr(kSharedAttr));
}

static void useWarpgroups(FuncOp func) {
  DenseSet<Value> roots;
  func.walk([&](MultiplyOp multiply) {
    auto buffers =
        llvm::filter_to_vector(multiply.getOperands(), [](Value operand) {
          return isa<BufferType>(operand.getType());
        });
    if (!multiply.suitsWarpgroups() || !llvm::all_of(buffers, isInSharedMemory))
      return;
    multiply.setWarpgroups(true);
    roots.insert_range(llvm::map_range(buffers, getRootMemory));
  });

  func.walk([&](Operation *op) {
    if (!isa<WriteOp, WaitOp>(op) ||
        llvm::none_of(op->getOperands(), [&](Value operand) {
          return roots.contains(getRootMemory(operand));
        }))
      return;
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    FenceOp::create(builder, op->getLoc());
  });
}

namespace {
struct UseWarpgroups : gpu::impl::UseWarpgroupsPassBase<UseWarpgroups> {
  void runOnOperation() override { useWarpgroups(getOperation()); }
};
} // namespace
