//===- Emitter.cpp - From the LLVM dialect to any target's code -----------===//

#include "Emitter.h"

#include "FatalErrors.h"
#include "Runtime/Stop.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"

using namespace kernelc;
using namespace mlir;

namespace {
/// LLVM cannot be cancelled, but it can hurry: after a stop it runs only the
/// passes that it cannot do without.
struct StopGate : llvm::OptPassGate {
  bool isEnabled() const override { return StopScope::getFlag(); }
  bool shouldRunPass(StringRef, StringRef) const override { return false; }
};
} // namespace

static Expected<std::unique_ptr<llvm::Module>>
translate(ModuleOp module, const llvm::TargetMachine &machine,
          llvm::LLVMContext &llvmContext) {
  MLIRContext *context = module.getContext();
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  // Translation takes default alignments from the layout.
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(context,
                      machine.createDataLayout().getStringRepresentation()));
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  StringAttr::get(context, machine.getTargetTriple().str()));

  std::string problem;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (problem.empty() &&
        diagnostic.getSeverity() == DiagnosticSeverity::Error)
      problem = diagnostic.str();
  });
  auto translated = translateModuleToLLVMIR(module, llvmContext, "kernel");
  if (!translated)
    return Error{"cannot translate to LLVM IR: " + problem};
  return translated;
}

/// Keeps the first error. LLVM's own handler would print it and exit.
static void recordError(const llvm::DiagnosticInfo *diagnostic, void *message) {
  auto &text = *static_cast<std::string *>(message);
  if (diagnostic->getSeverity() != llvm::DS_Error || !text.empty())
    return;
  llvm::raw_string_ostream stream(text);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

static Expected<std::string>
runLLVM(ModuleOp module, llvm::TargetMachine &machine, PrepareFn prepare,
        std::optional<llvm::CodeGenFileType> fileType) {
  std::string problem;
  StopGate gate;
  llvm::LLVMContext context;
  context.setOptPassGate(gate);
  context.setDiagnosticHandlerCallBack(recordError, &problem);
  auto translated = translate(module, machine, context);
  if (!translated)
    return translated.error();

  llvm::Module &code = **translated;
  if (Status status = prepare(code); !status)
    return status.error();
  if (Status status = StopScope::check(); !status)
    return status.error();

  SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  if (fileType) {
    llvm::legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr, *fileType))
      return Error{"LLVM cannot emit code for " +
                   machine.getTargetTriple().getArchName().str()};
    passes.run(code);
  } else {
    code.print(stream, nullptr);
  }
  if (!problem.empty())
    return Error{problem};
  return std::string(output);
}

Expected<std::string>
kernelc::emitCode(ModuleOp module, llvm::TargetMachine &machine,
                  PrepareFn prepare,
                  std::optional<llvm::CodeGenFileType> fileType) {
  Expected<std::string> result = "";
  Status status = runCatchingFatalErrors(
      [&] { result = runLLVM(module, machine, prepare, fileType); });
  if (Status going = StopScope::check(); !going)
    return going.error();
  if (!status)
    return Error{"LLVM failed: " + status.error().message};
  return result;
}
