//===- KernelToVector.cpp - The convert-kernel-to-vector pass -------------===//

#include "Conversion/Common/Readiness.h"
#include "Conversion/Passes.h"
#include "KernelLowering.h"
#include "Remarks.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_CONVERTKERNELTOVECTORPASS
#include "Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

static bool isPacked(MicrokernelOp dot, VectorTarget target) {
  auto pack = getLoadedBuffer(dot.getRhs()).getDefiningOp<PackOp>();
  Type element = dot.getType().getElementType();
  ArrayRef<int64_t> shape = dot.getType().getShape();
  RegisterTile tile = chooseRegisterTile(target, shape.end()[-2], shape.back(),
                                         element.getIntOrFloatBitWidth());
  return pack && pack.getPanelWidth().value_or(tile.getColumns()) ==
                     static_cast<uint64_t>(tile.getColumns());
}

/// The pass that should have dealt with `op`; empty if it can be lowered.
static StringRef findMissingPass(Operation *op, VectorTarget target) {
  if (isa<FusionOp>(op->getParentOp())) {
    auto dot = dyn_cast<MicrokernelOp>(op);
    return dot && !isPacked(dot, target)
               ? "kernel-cpu-pack-dots for the same registers"
               : "";
  }
  if (auto grid = dyn_cast<GridOp>(op)) {
    if (!isInNormalForm(grid))
      return "kernel-normalize";
    return op->hasAttrOfType<IntegerAttr>(kArenaBytesAttr)
               ? ""
               : "kernel-cpu-plan-arena";
  }
  if (isa<ScratchOp, PackOp>(op))
    return op->hasAttrOfType<IntegerAttr>(kArenaOffsetAttr)
               ? ""
               : "kernel-cpu-plan-arena";
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<IntegerAttr, FloatAttr, DenseElementsAttr>(constant.getValue())
               ? ""
               : "a pass that makes its value a dense attribute";
  if (touchesTiles(op))
    return "kernel-cpu-fuse";
  if (isElementwise(op) || op->hasTrait<OpTrait::IsTerminator>() ||
      isa<KernelCPUDialect>(op->getDialect()) ||
      isa<FuncOp, SizeOp, DimOp, NumWorkersOp, ViewOp, TemporaryOp,
          AccessOpInterface, ReportOpInterface, scf::ForOp, scf::IfOp,
          scf::WhileOp>(op))
    return "";
  return "kernel-normalize and kernel-cpu-bufferize-ops";
}

namespace {
struct ConvertKernelToVector
    : kernel::impl::ConvertKernelToVectorPassBase<ConvertKernelToVector> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    ModuleLowering shared;
    shared.target = {vectorBits, vectorRegisters};
    shared.unitStride = unitStride;
    if (!shared.target.isValid()) {
      module.emitError(VectorTarget::kRule);
      return signalPassFailure();
    }
    for (FuncOp func : llvm::make_early_inc_range(module.getOps<FuncOp>())) {
      if (failed(checkLowerable(func, [&](Operation *op) {
            return findMissingPass(op, shared.target);
          })))
        return signalPassFailure();
      KernelLowering(func, shared).run();
      remarkOnSlowPaths(func, shared.target, unitStride);
      func.erase();
    }
    module->setAttr("kernel.sites",
                    ArrayAttr::get(&getContext(), shared.sites));
  }
};
} // namespace
