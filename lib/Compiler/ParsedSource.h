//===- ParsedSource.h - Kernel IR in a context of its own -------*- C++ -*-===//

#ifndef KERNELC_LIB_COMPILER_PARSEDSOURCE_H
#define KERNELC_LIB_COMPILER_PARSEDSOURCE_H

#include "Compiler/Compiler.h"
#include "ContextLease.h"
#include "Diagnostics.h"
#include "Dialect/Kernel/IR/Ops.h"

namespace kernelc {

/// A verified module that holds one kernel or more, and nothing else.
///
/// Parsing costs little beside compiling, so each compilation and interpreter
/// parses its own. No two that are alive share any state.
class ParsedSource {
public:
  static Expected<std::unique_ptr<ParsedSource>> parse(std::string_view text,
                                                       std::string_view name);

  /// Parses, and erases every kernel that `source` has not selected.
  static Expected<std::unique_ptr<ParsedSource>>
  parse(const KernelSource &source);

  mlir::ModuleOp getModule() { return *module; }
  auto getKernels() { return module->getOps<mlir::kernel::FuncOp>(); }
  const DiagnosticLog &getDiagnostics() const { return diagnostics; }

  /// Text that parses to the same kernels with the same locations.
  std::string print();

private:
  ParsedSource(std::string_view text, std::string_view name);
  mlir::LogicalResult parseKernels();

  llvm::SourceMgr sources;
  ContextLease context;
  DiagnosticLog diagnostics;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace kernelc

#endif // KERNELC_LIB_COMPILER_PARSEDSOURCE_H
