//===- Pipelines.h - Named pass pipelines -----------------------*- C++ -*-===//

#ifndef KERNELC_COMPILER_PIPELINES_H
#define KERNELC_COMPILER_PIPELINES_H

#include "Dialect/Kernel/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::kernel {

/// `kernel-normalize`: brings a module to the form that back ends start from.
void buildNormalizePipeline(OpPassManager &pm);

/// A part of a pipeline whose result is worth reading.
template <typename Options>
struct PipelineStage {
  /// Names the result.
  StringLiteral name;
  void (*build)(OpPassManager &pm, const Options &options);
};

/// The stage with which every back end starts.
template <typename Options>
void buildNormalStage(OpPassManager &pm, const Options &options) {
  if (!options.trace)
    pm.addPass(createStripTracesPass());
  buildNormalizePipeline(pm);
}

/// The passes with which every back end ends.
void addUpstreamLoweringsToLLVM(OpPassManager &pm);

struct CpuPipelineOptions : PassPipelineOptions<CpuPipelineOptions> {
  Option<unsigned> vectorBits{*this, "vector-bits",
                              llvm::cl::desc("Width of a vector register"),
                              llvm::cl::init(256)};
  Option<unsigned> vectorRegisters{*this, "vector-registers",
                                   llvm::cl::desc("Number of vector registers"),
                                   llvm::cl::init(16)};
  Option<bool> f16Conversions{
      *this, "f16-conversions",
      llvm::cl::desc("The target converts between f16 and f32 in hardware"),
      llvm::cl::init(true)};
  Option<bool> bf16Dots{*this, "bf16-dots",
                        llvm::cl::desc("The target has x86's vdpbf16ps"),
                        llvm::cl::init(false)};
  Option<bool> unitStride{
      *this, "unit-stride",
      llvm::cl::desc("The last dimension of every argument is contiguous"),
      llvm::cl::init(true)};
  Option<bool> trace{*this, "trace", llvm::cl::desc("Keep kernel.trace_value"),
                     llvm::cl::init(false)};
};

/// `kernel-cpu-bufferize`: takes the normal form, and decides what becomes a
/// loop nest and what becomes a buffer.
void buildCpuBufferizePipeline(OpPassManager &pm,
                               const CpuPipelineOptions &options);

/// `kernel-to-cpu`: lowers a module, as users write it, to the LLVM dialect.
///
/// Kernel `NAME` becomes `llvm.func @kernel.NAME`, an `abi::EntryFn`; all else
/// is internal. The module attribute `kernel.sites` numbers what the code
/// reports: an array of dictionaries, each with a `kind` ("print", "assert" or
/// "trace_value"), a `text`, a `location` and the operands' `types`.
void buildCpuPipeline(OpPassManager &pm, const CpuPipelineOptions &options);

/// The parts of `kernel-to-cpu`, in order.
ArrayRef<PipelineStage<CpuPipelineOptions>> getCpuStages();

/// Makes the CPU pipelines, and each pass in them, known by name.
void registerCpuPipelines();

} // namespace mlir::kernel

#endif // KERNELC_COMPILER_PIPELINES_H
