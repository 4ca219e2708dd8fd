//===- CpuPipeline.cpp - From a kernel to the LLVM dialect ----------------===//

#include "Compiler/Pipelines.h"
#include "Conversion/Passes.h"
#include "Dialect/KernelCPU/Transforms/Passes.h"

#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::kernel;

void kernel::addUpstreamLoweringsToLLVM(OpPassManager &pm) {
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertUpstreamToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void kernel::buildCpuBufferizePipeline(OpPassManager &pm,
                                       const CpuPipelineOptions &options) {
  OpPassManager &kernels = pm.nest<FuncOp>();
  kernels.addPass(cpu::createBufferizeControlFlowPass());
  kernels.addPass(cpu::createBufferizeOpsPass());
  kernels.addPass(cpu::createPackDotsPass(
      {options.vectorBits, options.vectorRegisters, options.bf16Dots}));
  kernels.addPass(cpu::createFusePass());
  kernels.addPass(cpu::createMergeFusionsPass());
  kernels.addPass(cpu::createSplitRowsPass());
  kernels.addPass(cpu::createSharePacksPass());
  kernels.addPass(cpu::createPlanArenaPass());
}

static void buildVectorStage(OpPassManager &pm,
                             const CpuPipelineOptions &options) {
  pm.addPass(createConvertKernelToVectorPass(
      {options.vectorBits, options.vectorRegisters, options.unitStride}));
  pm.addPass(createCSEPass());
}

static void buildLLVMStage(OpPassManager &pm,
                           const CpuPipelineOptions &options) {
  pm.addPass(createEmulateNarrowFloatsPass({options.f16Conversions}));
  pm.addPass(createExpandMathPass());
  addUpstreamLoweringsToLLVM(pm);
}

ArrayRef<PipelineStage<CpuPipelineOptions>> kernel::getCpuStages() {
  static constexpr PipelineStage<CpuPipelineOptions> kStages[] = {
      {"normal", buildNormalStage},
      {"bufferized", buildCpuBufferizePipeline},
      {"vector", buildVectorStage},
      {"llvm", buildLLVMStage},
  };
  return kStages;
}

void kernel::buildCpuPipeline(OpPassManager &pm,
                              const CpuPipelineOptions &options) {
  for (const auto &stage : getCpuStages())
    stage.build(pm, options);
}

void kernel::registerCpuPipelines() {
  cpu::registerKernelCPUPasses();
  registerKernelConversionPasses();
  registerPass([] { return createSCFToControlFlowPass(); });
  registerPass([] { return createReconcileUnrealizedCastsPass(); });
  PassPipelineRegistration<CpuPipelineOptions>(
      "kernel-cpu-bufferize",
      "Decide which tiles of the normal form become loop nests and buffers",
      buildCpuBufferizePipeline);
  PassPipelineRegistration<CpuPipelineOptions>(
      "kernel-to-cpu", "Lower kernels to the LLVM dialect, for a CPU",
      buildCpuPipeline);
}
