//===- Lowering.h - What compiling is like for every target -----*- C++ -*-===//

#ifndef KERNELC_LIB_COMPILER_LOWERING_H
#define KERNELC_LIB_COMPILER_LOWERING_H

#include "Cache.h"
#include "ParsedSource.h"

#include "mlir/Pass/PassManager.h"

namespace kernelc {

bool hasTraceValues(mlir::Operation *op);

/// How one variant gets to the LLVM dialect.
struct Lowering {
  struct Stage {
    /// Names the result.
    llvm::StringRef name;
    std::function<void(mlir::OpPassManager &)> build;
  };

  /// Runs the stages on the module of `source`, and delivers its remarks.
  Status run(ParsedSource &source, std::string_view digest,
             const CompileOptions &options) const;

  /// Tells apart all that may be compiled from one kernel.
  std::string variantName;
  std::vector<Stage> stages;
  /// For the last file of a dump: what comes of it, and the options with which
  /// kernel-translate prints that.
  std::string product;
  std::string translateOptions;
};

using BuildVariantFn = llvm::function_ref<Expected<AnyVariant>(ParsedSource &)>;

/// The variant of the one kernel of `source` that the cache holds, or else the
/// one that `build` makes.
Expected<AnyVariant> findOrBuildVariant(const KernelSource &source,
                                        std::string_view digest,
                                        std::string_view variantName,
                                        const CompileOptions &options,
                                        BuildVariantFn build);

} // namespace kernelc

#endif // KERNELC_LIB_COMPILER_LOWERING_H
