//===- GpuPipeline.cpp - From a kernel to the LLVM and NVVM dialects ------===//

#include "Compiler/GpuPipeline.h"

#include "Conversion/Passes.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"

#include "mlir/Pass/PassOptions.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::kernel;

using kernelc::GpuTarget;
using kernelc::HopperStep;

static bool isHopper(const GpuPipelineOptions &options) {
  return options.target == GpuTarget::Sm90a;
}

static void buildLayoutStage(OpPassManager &pm,
                             const GpuPipelineOptions &options) {
  OpPassManager &kernels = pm.nest<FuncOp>();
  kernels.addPass(gpu::createPlanLaunchPass());
  kernels.addPass(gpu::createSimplifyOpsPass());
  kernels.addPass(createCSEPass());
  kernels.addPass(gpu::createSplitLargeTilesPass());
  kernels.addPass(
      gpu::createAssignLayoutsPass({options.aligned, isHopper(options)}));
}

static void buildBufferStage(OpPassManager &pm,
                             const GpuPipelineOptions &options) {
  OpPassManager &kernels = pm.nest<FuncOp>();
  auto addStep = [&](HopperStep step, std::unique_ptr<Pass> pass) {
    if (isHopper(options) && options.hopper.has(step))
      kernels.addPass(std::move(pass));
  };
  int64_t sharedBytes = options.sharedBytes;
  addStep(HopperStep::Epilogue, gpu::createUseBulkStoresPass({sharedBytes}));
  kernels.addPass(gpu::createUseBuffersPass({isHopper(options)}));
  addStep(HopperStep::Tma, gpu::createUseChannelsPass({sharedBytes}));
  kernels.addPass(gpu::createPipelineLoopsPass({sharedBytes}));
  kernels.addPass(gpu::createPlaceBuffersPass({sharedBytes}));
  addStep(HopperStep::Wgmma, gpu::createUseWarpgroupsPass());
  addStep(HopperStep::Producer, gpu::createSplitRolesPass());
  addStep(HopperStep::Persistent, gpu::createPersistPass());
  addStep(HopperStep::Multicast, gpu::createMulticastPass());
  kernels.addPass(gpu::createInsertBarriersPass());
  addStep(HopperStep::Overlap, gpu::createOverlapDotsPass());
}

static void buildThreadStage(OpPassManager &pm,
                             const GpuPipelineOptions &options) {
  pm.addPass(createConvertKernelToNVVMPass({options.hopper.waitSeconds}));
  pm.addPass(createCSEPass());
}

static void buildLLVMStage(OpPassManager &pm, const GpuPipelineOptions &) {
  pm.addPass(createEmulateNarrowFloatsPass({.native = true}));
  pm.addPass(createExpandMathPass({.nvptx = true}));
  addUpstreamLoweringsToLLVM(pm);
}

ArrayRef<PipelineStage<GpuPipelineOptions>> kernel::getGpuStages() {
  static constexpr PipelineStage<GpuPipelineOptions> kStages[] = {
      {"normal", buildNormalStage},  {"layouts", buildLayoutStage},
      {"buffers", buildBufferStage}, {"threads", buildThreadStage},
      {"llvm", buildLLVMStage},
  };
  return kStages;
}

void kernel::buildGpuPipeline(OpPassManager &pm,
                              const GpuPipelineOptions &options) {
  for (const auto &stage : getGpuStages())
    stage.build(pm, options);
}

namespace {
struct Flags : PassPipelineOptions<Flags> {
  Option<bool> aligned{
      *this, "aligned",
      llvm::cl::desc("Arguments lie in whole vectors where that pays"),
      llvm::cl::init(GpuPipelineOptions().aligned)};
  Option<bool> trace{*this, "trace", llvm::cl::desc("Keep kernel.trace_value"),
                     llvm::cl::init(GpuPipelineOptions().trace)};
  Option<GpuTarget> target{
      *this, "target", llvm::cl::desc("The chip"),
      llvm::cl::init(GpuPipelineOptions().target),
      llvm::cl::values(clEnumValN(GpuTarget::Sm80, "sm_80", "Ampere and later"),
                       clEnumValN(GpuTarget::Sm90a, "sm_90a", "Hopper"))};
  Option<int64_t> sharedBytes{
      *this, "shared-bytes",
      llvm::cl::desc("The shared memory that a block may have; by default all "
                     "that the target has")};

  GpuPipelineOptions get() const {
    return {aligned, trace, target,
            sharedBytes.hasValue() ? sharedBytes : getSharedBytes(target)};
  }
};
} // namespace

void kernel::registerGpuPipelines() {
  gpu::registerKernelGPUPasses();
  PassPipelineRegistration<Flags>(
      "kernel-gpu-distribute",
      "Decide the layouts, buffers and barriers of the normal form",
      [](OpPassManager &pm, const Flags &flags) {
        buildLayoutStage(pm, flags.get());
        buildBufferStage(pm, flags.get());
      });
  PassPipelineRegistration<Flags>(
      "kernel-to-gpu", "Lower kernels to the LLVM and NVVM dialects, for a GPU",
      [](OpPassManager &pm, const Flags &flags) {
        buildGpuPipeline(pm, flags.get());
      });
}
