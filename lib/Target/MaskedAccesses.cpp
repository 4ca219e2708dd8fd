//===- MaskedAccesses.cpp - A short way round full masks ------------------===//
//
// Where a processor lacks a masked access, as AVX2 does for 8 and 16 bits, LLVM
// makes a branch for each lane. Yet most masks that depend on the data or on
// a run-time size have every lane on. This follows the optimiser, which would
// only be slowed by the new blocks.
//
//===----------------------------------------------------------------------===//

#include "MaskedAccesses.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

static bool writes(const IntrinsicInst &access) {
  return access.getType()->isVoidTy();
}

static Use &getMask(IntrinsicInst &access) {
  return access.getArgOperandUse(writes(access) ? 2 : 1);
}

static Align getAlignment(const IntrinsicInst &access) {
  return access.getParamAlign(writes(access) ? 1 : 0).valueOrOne();
}

static bool branchesForEachLane(const IntrinsicInst &call,
                                const TargetTransformInfo &target) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::masked_load:
    return !target.isLegalMaskedLoad(call.getType(), getAlignment(call), 0);
  case Intrinsic::masked_gather:
    return !target.isLegalMaskedGather(call.getType(), getAlignment(call));
  case Intrinsic::masked_store:
    return !target.isLegalMaskedStore(call.getArgOperand(0)->getType(),
                                      getAlignment(call), 0);
  case Intrinsic::masked_scatter:
    return !target.isLegalMaskedScatter(call.getArgOperand(0)->getType(),
                                        getAlignment(call));
  default:
    return false;
  }
}

static Instruction *createTwin(IRBuilder<> &b, IntrinsicInst &access) {
  if (access.getIntrinsicID() == Intrinsic::masked_load)
    return b.CreateAlignedLoad(access.getType(), access.getArgOperand(0),
                               getAlignment(access));
  if (access.getIntrinsicID() == Intrinsic::masked_store)
    return b.CreateAlignedStore(access.getArgOperand(0),
                                access.getArgOperand(1), getAlignment(access));
  auto *twin = cast<IntrinsicInst>(b.Insert(access.clone()));
  getMask(*twin) = Constant::getAllOnesValue(getMask(access)->getType());
  return twin;
}

/// Whether every lane of `mask` is on. The parts of a conjunction are tested
/// apart, as most are scalars or do not change in the loop.
static Value *createIsFull(IRBuilder<> &b, Value *mask, unsigned depth = 0) {
  using namespace PatternMatch;
  constexpr unsigned kMaxDepth = 3;
  if (Value *scalar = getSplatValue(mask))
    return scalar;
  Value *left = nullptr;
  Value *right = nullptr;
  if (depth == kMaxDepth ||
      !match(mask, m_LogicalAnd(m_Value(left), m_Value(right))))
    return b.CreateAndReduce(mask);
  Value *isLeftFull = createIsFull(b, left, depth + 1);
  return b.CreateLogicalAnd(isLeftFull, createIsFull(b, right, depth + 1));
}

static void bypass(IntrinsicInst &access) {
  IRBuilder<> b(&access);
  Instruction *whenFull = nullptr;
  Instruction *otherwise = nullptr;
  SplitBlockAndInsertIfThenElse(
      createIsFull(b, getMask(access)), &access, &whenFull, &otherwise,
      MDBuilder(b.getContext()).createLikelyBranchWeights());
  BasicBlock *after = access.getParent();
  access.moveBefore(otherwise->getIterator());
  b.SetInsertPoint(whenFull);
  Instruction *twin = createTwin(b, access);
  if (writes(access))
    return;

  b.SetInsertPoint(after->begin());
  PHINode *loaded = b.CreatePHI(access.getType(), 2);
  access.replaceAllUsesWith(loaded);
  loaded->addIncoming(twin, twin->getParent());
  loaded->addIncoming(&access, access.getParent());
}

void kernelc::bypassFullMasks(Function &function,
                              const TargetMachine &machine) {
  TargetTransformInfo target = machine.getTargetTransformInfo(function);
  SmallVector<IntrinsicInst *> accesses;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<IntrinsicInst>(&instruction))
      if (branchesForEachLane(*call, target) && !isa<Constant>(getMask(*call)))
        accesses.push_back(call);
  for (IntrinsicInst *access : accesses)
    bypass(*access);
}
