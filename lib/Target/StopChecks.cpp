//===- StopChecks.cpp - Letting long loops be stopped ---------------------===//
//
// A check is a load and a branch that is not taken. It makes no call, so it
// costs a loop none of its registers, and it comes after the optimiser, so it
// stands in the way of no pass.
//
//===----------------------------------------------------------------------===//

#include "StopChecks.h"

#include "Runtime/CpuAbi.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

/// The most iterations that a nest of loops runs without a check: a fraction of
/// a second.
static constexpr uint64_t kMaxUnchecked = uint64_t{1} << 22;

/// Adds the headers of the loops in this nest that need a check. Returns how
/// many iterations it can run without one.
static uint64_t findLongLoops(const Loop &loop, ScalarEvolution &evolution,
                              SmallVectorImpl<BasicBlock *> &headers) {
  uint64_t each = 1;
  for (const Loop *inner : loop)
    each += findLongLoops(*inner, evolution, headers);
  // 0 if it is unknown.
  uint64_t trips = evolution.getSmallConstantMaxTripCount(&loop);
  if (trips != 0 && trips <= kMaxUnchecked / each)
    return trips * each;
  headers.push_back(loop.getHeader());
  return 1;
}

static SmallVector<BasicBlock *> findLongLoops(Function &function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  TargetLibraryInfoImpl libraries(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(libraries);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  SmallVector<BasicBlock *> headers;
  for (const Loop *loop : loops)
    findLongLoops(*loop, evolution, headers);
  return headers;
}

void kernelc::insertStopChecks(Function &function) {
  SmallVector<BasicBlock *> headers = findLongLoops(function);
  if (headers.empty())
    return;

  LLVMContext &context = function.getContext();
  BasicBlock *stopped = BasicBlock::Create(context, "stopped", &function);
  IRBuilder<> b(stopped);
  b.CreateRetVoid();
  b.SetInsertPointPastAllocas(&function);
  Value *flag = b.CreateLoad(
      b.getPtrTy(), b.CreatePtrAdd(function.getArg(0),
                                   b.getInt64(offsetof(abi::Worker, stop))));

  static_assert(sizeof(std::atomic<bool>) == 1);
  for (BasicBlock *header : headers) {
    BasicBlock *body = header->splitBasicBlock(header->getFirstNonPHIIt());
    header->getTerminator()->eraseFromParent();
    b.SetInsertPoint(header);
    Value *isSet = b.CreateLoad(b.getInt8Ty(), flag, /*isVolatile=*/true);
    b.CreateCondBr(b.CreateIsNotNull(isSet), stopped, body,
                   MDBuilder(context).createUnlikelyBranchWeights());
  }
}
