//===- Optimizer.cpp - Running LLVM passes --------------------------------===//

#include "Optimizer.h"

#include "Runtime/Stop.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

namespace kernelc {

/// Only f32 and f64 may fuse: an operation on a narrower type must round. This
/// follows the passes because they narrow operations, flags and all.
static void allowFusedMultiplyAdd(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::instructions(function)) {
    unsigned opcode = instruction.getOpcode();
    if (opcode != llvm::Instruction::FMul &&
        opcode != llvm::Instruction::FAdd && opcode != llvm::Instruction::FSub)
      continue;
    llvm::Type *element = instruction.getType()->getScalarType();
    if (element->isFloatTy() || element->isDoubleTy())
      instruction.setHasAllowContract(true);
  }
}

Status optimize(llvm::Module &module, llvm::TargetMachine &machine,
                llvm::StringRef pipeline) {
  llvm::PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback(
      [](llvm::StringRef, const llvm::Any &) { return !StopScope::getFlag(); });
  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager functionAnalyses;
  llvm::CGSCCAnalysisManager callGraphAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  llvm::PassBuilder builder(&machine, llvm::PipelineTuningOptions(),
                            std::nullopt, &callbacks);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses,
                               callGraphAnalyses, moduleAnalyses);

  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    return Error{llvm::toString(std::move(error))};
  passes.run(module, moduleAnalyses);

  for (llvm::Function &function : module)
    allowFusedMultiplyAdd(function);
  return {};
}

} // namespace kernelc
