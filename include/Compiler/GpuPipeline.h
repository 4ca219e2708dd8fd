//===- GpuPipeline.h - Named pass pipelines for a GPU -----------*- C++ -*-===//

#ifndef KERNELC_COMPILER_GPUPIPELINE_H
#define KERNELC_COMPILER_GPUPIPELINE_H

#include "Compiler/HopperOptions.h"
#include "Compiler/Pipelines.h"
#include "Conversion/LaunchRules.h"

namespace mlir::kernel {

/// The most that a block may have on every chip that runs the target: for
/// sm_80, the limit of compute capabilities 8.6 and 8.9.
constexpr int64_t getSharedBytes(kernelc::GpuTarget target) {
  return target == kernelc::GpuTarget::Sm80 ? 101376 : 232448;
}

struct GpuPipelineOptions {
  bool aligned = true;
  bool trace = false;
  kernelc::GpuTarget target = kernelc::GpuTarget::Sm80;
  int64_t sharedBytes = getSharedBytes(target);
  /// Only for sm_90a.
  kernelc::HopperOptions hopper;
};

/// `kernel-to-gpu`: lowers a module, as users write it, to the LLVM and NVVM
/// dialects. Each grid becomes an entry, which `readLaunchRules` names. The
/// module attribute `kernel.sites` is as for `buildCpuPipeline`.
void buildGpuPipeline(OpPassManager &pm, const GpuPipelineOptions &options);

/// The parts of `kernel-to-gpu`, in order.
ArrayRef<PipelineStage<GpuPipelineOptions>> getGpuStages();

/// Makes the GPU pipelines, and each pass in them, known by name.
void registerGpuPipelines();

using gpu::readLaunchRules;

} // namespace mlir::kernel

#endif // KERNELC_COMPILER_GPUPIPELINE_H
