//===- UpstreamToLLVM.cpp - Upstream's lowerings to LLVM, in one sweep ----===//

#include "Conversion/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::kernel {

#define GEN_PASS_DEF_CONVERTUPSTREAMTOLLVMPASS
#include "Conversion/Passes.h.inc"

namespace {

/// Whether `op` is a `vector` op that must first be rewritten into others.
bool needsDecomposing(Operation *op) {
  if (!isa_and_present<vector::VectorDialect>(op->getDialect()))
    return false;
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return isa<VectorType>(broadcast.getSourceType());
  return !isa<vector::BitCastOp, vector::ExtractOp, vector::FMAOp,
              vector::InsertOp, vector::ReductionOp, vector::ShuffleOp>(op);
}

struct ConvertUpstreamToLLVMPass
    : impl::ConvertUpstreamToLLVMPassBase<ConvertUpstreamToLLVMPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createConvertVectorToLLVMPass()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(decomposeVectorOps()) || failed(convert()))
      signalPassFailure();
  }

  /// Upstream's pass visits and folds every op, so it runs only if needed.
  LogicalResult decomposeVectorOps() {
    WalkResult search = getOperation()->walk([](Operation *op) {
      return needsDecomposing(op) ? WalkResult::interrupt()
                                  : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return success();
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createConvertVectorToLLVMPass());
    return runPipeline(passes, getOperation());
  }

  LogicalResult convert() {
    MLIRContext *context = &getContext();
    LLVMTypeConverter types(context);
    RewritePatternSet patterns(context);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    ub::populateUBToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    populateVectorToLLVMConversionPatterns(types, patterns);

    ConversionTarget target(*context);
    target.addLegalDialect<LLVM::LLVMDialect>();
    target.addLegalOp<UnrealizedConversionCastOp>();
    ConversionConfig config;
    config.allowPatternRollback = false;
    // LLVM folds for itself.
    config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
    return applyPartialConversion(getOperation(), target, std::move(patterns),
                                  config);
  }
};

} // namespace
} // namespace mlir::kernel
