//===- Optimizer.cpp - Running LLVM passes --------------------------------===//

#include "Optimizer.h"

#include "Runtime/Stop.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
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

/// LLVM 22's x86 back end turns a masked store of one lane of a truncation into
/// a store of the wide element, which overwrites its neighbours. Only the
/// passes show which masks are constant.
static void scalarizeSingleLaneStores(llvm::Function &function) {
  for (llvm::Instruction &instruction :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *store = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != llvm::Intrinsic::masked_store ||
        !llvm::isa<llvm::Constant>(store->getArgOperand(2)))
      continue;
    llvm::APInt lanes =
        llvm::possiblyDemandedEltsInMask(store->getArgOperand(2));
    if (!lanes.isPowerOf2())
      continue;
    llvm::IRBuilder<> builder(store);
    llvm::Value *element =
        builder.CreateExtractElement(store->getArgOperand(0), lanes.logBase2());
    llvm::Value *address = builder.CreateConstGEP1_32(
        element->getType(), store->getArgOperand(1), lanes.logBase2());
    builder.CreateAlignedStore(element, address, llvm::Align(1));
    store->eraseFromParent();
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

  for (llvm::Function &function : module) {
    allowFusedMultiplyAdd(function);
    scalarizeSingleLaneStores(function);
  }
  return {};
}

} // namespace kernelc
