//===- CpuCodegen.cpp - From the LLVM dialect to CPU code -----------------===//

#include "Target/CpuCodegen.h"

#include "Emitter.h"
#include "ImageLinker.h"
#include "MaskedAccesses.h"
#include "Optimizer.h"
#include "StopChecks.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using kernelc::CpuIsa;
using kernelc::Error;
using kernelc::Expected;

namespace mlir::kernel::cpu {

static constexpr Processor kProcessors[] = {
    {"x86_64", CpuIsa::Generic, "x86-64", 128, 16, false},
    {"x86_64", CpuIsa::Avx2, "x86-64-v3", 256, 16, true},
    {"x86_64", CpuIsa::Avx512, "x86-64-v4", 512, 32, true},
    {"x86_64", CpuIsa::Avx512Bf16, "x86-64-v4", 512, 32, true, true,
     "+avx512bf16,+avx512vnni"},
    {"aarch64", CpuIsa::Generic, "generic", 128, 32, true},
};

/// Vector shapes and register blocks are decided before LLVM sees the code, so
/// nothing here vectorises, unrolls or turns a loop into a library call.
static constexpr llvm::StringLiteral kPipeline =
    "always-inline,"
    "globaldce,"
    "function("
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm<allowspeculation>),"
    "loop(indvars,loop-deletion),"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg)";

Expected<Processor> findProcessor(StringRef architecture, CpuIsa isa) {
  bool known = false;
  for (const Processor &processor : kProcessors) {
    if (processor.architecture != architecture)
      continue;
    if (processor.isa == isa)
      return processor;
    known = true;
  }
  if (!known)
    return Error{"cannot compile for the architecture '" + architecture.str() +
                 "': expected x86_64 or aarch64"};
  return Error{architecture.str() + " has no level '" +
               std::string(getName(isa)) + "'"};
}

static void initializeTargets() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeX86AsmParser();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeAArch64AsmParser();
}

static Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(const Processor &processor) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeTargets);

  llvm::Triple triple(processor.architecture, "unknown", "linux", "gnu");
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return Error{problem};
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, processor.llvmName, processor.llvmFeatures, llvm::TargetOptions(),
      llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

static void setTargetAttributes(llvm::Function &function,
                                const Processor &processor) {
  function.addFnAttr("target-cpu", processor.llvmName);
  if (!processor.llvmFeatures.empty())
    function.addFnAttr("target-features", processor.llvmFeatures);
  // Without both, LLVM splits each 512-bit vector in two.
  std::string vectorBits = std::to_string(processor.vectorBits);
  function.addFnAttr("prefer-vector-width", vectorBits);
  function.addFnAttr("min-legal-vector-width", vectorBits);
  // A large frame must not step over the guard page of a thread's stack.
  function.addFnAttr("probe-stack", "inline-asm");
  // The runtime offers only a few library functions, so LLVM may invent none.
  function.addFnAttr("no-builtins");
  function.setDoesNotThrow();
}

/// Whether it is the `abi::EntryFn` of a kernel or the `abi::ProgramFn` of a
/// grid.
static bool takesWorker(const llvm::Function &function) {
  StringRef name = function.getName();
  return !function.isDeclaration() &&
         (name.starts_with("kernel.") || name.starts_with("grid."));
}

static Expected<std::string>
emit(ModuleOp module, const Processor &processor,
     std::optional<llvm::CodeGenFileType> fileType) {
  auto machine = createTargetMachine(processor);
  if (!machine)
    return machine.error();
  auto prepare = [&](llvm::Module &code) {
    for (llvm::Function &function : code)
      if (!function.isDeclaration())
        setTargetAttributes(function, processor);
    kernelc::Status status = kernelc::optimize(code, **machine, kPipeline);
    for (llvm::Function &function : code) {
      if (takesWorker(function))
        kernelc::insertStopChecks(function);
      kernelc::bypassFullMasks(function, **machine);
    }
    return status;
  };
  return kernelc::emitCode(module, **machine, prepare, fileType);
}

Expected<std::string> emitLLVM(ModuleOp module, const Processor &processor) {
  return emit(module, processor, std::nullopt);
}

Expected<std::string> emitAssembly(ModuleOp module,
                                   const Processor &processor) {
  return emit(module, processor, llvm::CodeGenFileType::AssemblyFile);
}

Expected<kernelc::CodeImage>
emitImage(ModuleOp module, const Processor &processor, StringRef entry) {
  auto object = emit(module, processor, llvm::CodeGenFileType::ObjectFile);
  if (!object)
    return object.error();
  return kernelc::linkImage(*object, entry);
}

} // namespace mlir::kernel::cpu
