//===- GpuCodegen.cpp - From the LLVM and NVVM dialects to PTX ------------===//

#include "Target/GpuCodegen.h"

#include "CudaToolkit.h"
#include "Emitter.h"
#include "Libdevice.h"
#include "Optimizer.h"
#include "Runtime/File.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using kernelc::Error;
using kernelc::Expected;
using kernelc::GpuTarget;
using kernelc::Status;

namespace mlir::kernel::gpu {

/// The code of a thread is already unrolled and vectorised, and ptxas optimises
/// it again.
static constexpr llvm::StringLiteral kPipeline =
    "always-inline,"
    "globaldce,"
    "function("
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm<allowspeculation>),"
    "early-cse,instsimplify,adce,simplifycfg)";

/// The most that the parameters of an entry may take before PTX 8.1.
static constexpr uint64_t kSmallParameterBytes = 4096;

static uint64_t getParameterBytes(LLVM::LLVMFuncOp function) {
  DataLayout layout = DataLayout::closest(function);
  uint64_t bytes = 0;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto byValue = function.getArgAttrOfType<TypeAttr>(
        index, LLVM::LLVMDialect::getByValAttrName());
    bytes += layout.getTypeSize(byValue ? byValue.getValue() : type);
  }
  return bytes;
}

/// Ten times the version. An older one lets an older driver load the code.
static int choosePtxVersion(ModuleOp module, GpuTarget target) {
  int version = target == GpuTarget::Sm80 ? 71 : 80;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (getParameterBytes(function) > kSmallParameterBytes)
      return 81;
  // Inline PTX may use any form that sm_80 has. The last of those came
  // with 7.8.
  module.walk([&](LLVM::InlineAsmOp) { version = std::max(version, 78); });
  return version;
}

static void initializeTarget() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  // LLVM offers 32-bit pointers to shared memory in no other way.
  static_cast<llvm::cl::opt<bool> *>(
      llvm::cl::getRegisteredOptions()["nvptx-short-ptr"])
      ->setValue(true);
}

static Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(GpuTarget gpu, int ptxVersion) {
  static std::once_flag initialized;
  std::call_once(initialized, initializeTarget);

  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return Error{problem};
  // With these options, what LLVM does not fuse names its rounding mode, and so
  // ptxas does not fuse it either.
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, getName(gpu), "+ptx" + std::to_string(ptxVersion),
      llvm::TargetOptions(), std::nullopt));
}

/// Gives each op the one place that diagnostics would name, in a scope that
/// asks for `.loc` and `.file` alone. Fuller debug information would turn off
/// ptxas's optimisations.
static void attachLineInformation(ModuleOp module) {
  MLIRContext *context = module.getContext();
  auto getFile = [&](Location location) {
    auto place = location->findInstanceOf<FileLineColLoc>();
    std::string name = place ? place.getFilename().str() : "unknown";
    // ptxas ends a string at any quotation mark, escaped or not.
    llvm::replace(name, '"', '\'');
    return LLVM::DIFileAttr::get(context, name, "");
  };
  auto makeIdentity = [&] {
    return DistinctAttr::create(UnitAttr::get(context));
  };
  auto unit = LLVM::DICompileUnitAttr::get(
      makeIdentity(), llvm::dwarf::DW_LANG_C, getFile(module.getLoc()),
      StringAttr::get(context, "kernelc"), /*isOptimized=*/true,
      LLVM::DIEmissionKind::DebugDirectivesOnly);

  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    LLVM::DIFileAttr file = getFile(function.getLoc());
    auto subprogram = LLVM::DISubprogramAttr::get(
        context, makeIdentity(), unit, file, function.getNameAttr(),
        function.getNameAttr(), file, /*line=*/1, /*scopeLine=*/1,
        LLVM::DISubprogramFlags::Definition |
            LLVM::DISubprogramFlags::Optimized,
        LLVM::DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}),
        {}, {});
    DenseMap<Location, LocationAttr> scoped;
    function.getBody().walk([&](Operation *op) {
      LocationAttr &location = scoped[op->getLoc()];
      if (!location) {
        // Line 0 stands for no place. A call must have some location.
        auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
        if (!place)
          place = FileLineColLoc::get(file.getName(), 0, 0);
        location = FusedLoc::get(
            context, {place},
            LLVM::DILexicalBlockFileAttr::get(subprogram, getFile(place), 0));
      }
      op->setLoc(location);
    });
    function->setLoc(FusedLoc::get(context, {function.getLoc()}, subprogram));
  }
}

/// LLVM may copy a call into the arms of a branch unless it is convergent, and
/// cannot see what inline PTX or another function does.
static bool mayInvolveOtherThreads(const llvm::CallInst &call) {
  if (auto *code = dyn_cast<llvm::InlineAsm>(call.getCalledOperand()))
    return code->getAsmString().contains("sync") ||
           code->getAsmString().contains("bar");
  const llvm::Function *callee = call.getCalledFunction();
  return !callee || !callee->isDeclaration();
}

/// For sm_90, LLVM 22 converts a signed true to the bf16 1 instead of -1. Its
/// passes make such conversions out of wider ones, so this must follow them.
static void expandSignedBoolConversions(llvm::Function &function) {
  for (llvm::Instruction &cast :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!isa<llvm::SIToFPInst>(cast) ||
        !cast.getOperand(0)->getType()->isIntOrIntVectorTy(1))
      continue;
    cast.replaceAllUsesWith(llvm::IRBuilder<>(&cast).CreateSelect(
        cast.getOperand(0), llvm::ConstantFP::get(cast.getType(), -1),
        llvm::ConstantFP::get(cast.getType(), 0)));
    cast.eraseFromParent();
  }
}

static Status prepare(llvm::Module &code, llvm::TargetMachine &machine,
                      GpuTarget target) {
  for (llvm::Function &function : code) {
    if (function.isDeclaration())
      continue;
    function.setConvergent();
    function.setDoesNotThrow();
    // There is no C library to call.
    function.addFnAttr("no-builtins");
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      if (instruction.getOpcode() == llvm::Instruction::FRem)
        return Error{"llvm.frem is inexact on a GPU: call fmod instead"};
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      if (call && mayInvolveOtherThreads(*call))
        call->setConvergent();
    }
  }
  if (Status status = linkLibdevice(code, target); !status)
    return status;
  if (Status status = kernelc::optimize(code, machine, kPipeline); !status)
    return status;
  llvm::for_each(code, expandSignedBoolConversions);
  return {};
}

Expected<std::string> emitPtx(ModuleOp module, GpuTarget target) {
  auto machine = createTargetMachine(target, choosePtxVersion(module, target));
  if (!machine)
    return machine.error();
  registerNVVMDialectTranslation(*module.getContext());
  attachLineInformation(module);
  return kernelc::emitCode(
      module, **machine,
      [&](llvm::Module &code) { return prepare(code, **machine, target); },
      llvm::CodeGenFileType::AssemblyFile);
}

Expected<std::string> assembleCubin(StringRef ptx, GpuTarget target) {
  Expected<std::string> ptxas =
      kernelc::findInCudaToolkit("bin/ptxas", "nvidia-cuda-nvcc");
  if (!ptxas)
    return ptxas.error();

  std::array<std::string, 3> paths;
  std::array<llvm::FileRemover, 3> removers;
  for (auto [path, remover] : llvm::zip(paths, removers)) {
    SmallString<64> name;
    if (auto error = llvm::sys::fs::createTemporaryFile("kernelc", "", name))
      return Error{"cannot create a temporary file: " + error.message()};
    remover.setFile(name);
    path = name.str();
  }
  auto &[input, output, log] = paths;
  if (Status status = kernelc::writeFile(input, ptx); !status)
    return status.error();

  std::string problem;
  int exitStatus = llvm::sys::ExecuteAndWait(
      *ptxas,
      {*ptxas, "-arch", getName(target), "-lineinfo", "-o", output, input},
      std::nullopt, {"", log, log}, 0, 0, &problem);
  if (exitStatus == 0)
    return kernelc::readFile(output);
  if (Expected<std::string> said = kernelc::readFile(log);
      said && !said->empty())
    problem = StringRef(*said).trim();
  return Error{*ptxas + " failed: " + problem};
}

} // namespace mlir::kernel::gpu
