//===- KernelToNVVM.cpp - The convert-kernel-to-nvvm pass -----------------===//

#include "Conversion/Common/Readiness.h"
#include "Conversion/LaunchRules.h"
#include "Conversion/Passes.h"
#include "Dialect/KernelGPU/Analysis/HostExtents.h"
#include "Dialect/KernelGPU/Analysis/Windows.h"
#include "GridLowering.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_CONVERTKERNELTONVVMPASS
#include "Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// Whether each thread has the operands for its own part of the results.
static bool hasMatchingLayouts(Operation *op) {
  SmallVector<Value> tiles(op->getOperands());
  llvm::append_range(tiles, op->getResults());
  llvm::erase_if(tiles,
                 [](Value value) { return !isTileType(value.getType()); });
  if (!llvm::all_of(ValueRange(tiles).getTypes(), hasLayout))
    return false;
  if (tiles.size() < 2 ||
      isa<KernelGPUDialect, scf::SCFDialect>(op->getDialect()))
    return true;
  Layout last = getLayout(tiles.back().getType());
  if (!isa<BroadcastOp, TransposeOp, ReshapeOp>(op))
    return llvm::all_of(
        tiles, [&](Value tile) { return getLayout(tile.getType()) == last; });

  // What a thread holds does not matter if all its results are dead.
  Layout actual = getLayout(tiles.front().getType());
  Layout needed = getSourceLayout(op, last);
  for (auto [has, needs, bit] :
       llvm::zip(actual.getThreadBits(), needed.getThreadBits(),
                 last.getThreadBits()))
    if (has != needs && bit.step < getDomain(op)[bit.dim])
      return false;
  return true;
}

/// The pass that should have dealt with `op`; empty if it can be lowered.
static StringRef findMissingPass(Operation *op) {
  auto hasNumber = [&](StringRef name) {
    return op->hasAttrOfType<IntegerAttr>(name);
  };
  if (auto grid = dyn_cast<GridOp>(op)) {
    if (!isInNormalForm(grid))
      return "kernel-normalize";
    if (!hasNumber(kWarpsAttr))
      return "kernel-gpu-assign-layouts";
    return hasNumber(kSharedAttr) && hasNumber(kWorkspaceAttr)
               ? ""
               : "kernel-gpu-place-buffers";
  }
  if (isa<ScratchOp, AllocOp>(op))
    return hasNumber(kSharedAttr) || hasNumber(kWorkspaceAttr)
               ? ""
               : "kernel-gpu-place-buffers";
  if (isa<ChannelOp, BulkStoreOp>(op) &&
      (!hasNumber(kSharedAttr) ||
       !op->getParentOfType<GridOp>()->hasAttrOfType<IntegerAttr>(
           kBarriersAttr)))
    return "kernel-gpu-place-buffers";
  if (isa<SendOp, BulkStoreOp>(op) &&
      llvm::any_of(op->getOperands(), [](Value ref) {
        return isa<RefType>(ref.getType()) && !ArrayWindow::match(ref);
      }))
    return isa<SendOp>(op) ? "kernel-gpu-use-channels"
                           : "kernel-gpu-use-bulk-stores";
  if (isa<TemporaryOp>(op))
    return llvm::all_of(
               op->getOperands(),
               [](Value size) { return getHostExtent(size).has_value(); })
               ? ""
               : "kernel-gpu-plan-launch";
  if (isa<AssertOp>(op) && !op->getParentOfType<GridOp>())
    return "kernel-gpu-plan-launch";
  if (isa<ReduceOp>(op) || !hasMatchingLayouts(op))
    return "kernel-gpu-assign-layouts";
  if (isa<DotOp, ConvertOp>(op))
    return "kernel-gpu-use-buffers";
  if (isa<KernelGPUDialect, scf::SCFDialect>(op->getDialect()) &&
      !isa<scf::IndexSwitchOp>(op))
    return "";
  bool isKnown =
      touchesTiles(op)
          ? isSimplified(op)
          : isElementwise(op) ||
                isa<FuncOp, SizeOp, DimOp, NumWorkersOp, ViewOp, YieldOp,
                    AccessOpInterface, ReportOpInterface, arith::ConstantOp>(
                    op);
  return isKnown ? "" : "kernel-normalize and kernel-gpu-simplify-ops";
}

/// A name that PTX allows, that a profiler makes sense of, and that is new.
static std::string nameEntry(StringRef kernel, size_t grid,
                             llvm::StringSet<> &taken) {
  std::string name = kernel.str();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (name.empty() || !llvm::isAlpha(name.front()))
    name.insert(0, "k");
  name += "_grid" + std::to_string(grid);
  while (!taken.insert(name).second)
    name += '_';
  return name;
}

namespace {
struct ConvertKernelToNVVM
    : kernel::impl::ConvertKernelToNVVMPassBase<ConvertKernelToNVVM> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    ModuleLowering shared;
    shared.waitSeconds = waitSeconds;
    llvm::StringSet<> names;
    for (FuncOp func : llvm::make_early_inc_range(module.getOps<FuncOp>())) {
      if (failed(checkLowerable(func, findMissingPass)))
        return signalPassFailure();
      SmallVector<GridEntry> entries;
      for (GridOp grid : func.getOps<GridOp>())
        entries.push_back(
            GridLowering(grid, shared)
                .run(nameEntry(func.getSymName(), entries.size(), names)));
      writeLaunchRules(func, entries);
      func.erase();
    }
    module->setAttr("kernel.sites",
                    ArrayAttr::get(&getContext(), shared.sites));
  }
};
} // namespace
