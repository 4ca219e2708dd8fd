//===- HopperInstructions.h - The instructions that sm_90a adds -*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTONVVM_HOPPERINSTRUCTIONS_H
#define KERNELC_LIB_CONVERSION_KERNELTONVVM_HOPPERINSTRUCTIONS_H

#include "Instructions.h"

namespace mlir::kernel::gpu {

// Numbers are i32, and a null predicate is true.

/// True in one lane of the warp, always the same.
Value electLane(CodeBuilder &b);

/// One of a block's 16 barriers, which `threads` threads reach.
void syncAtNamedBarrier(CodeBuilder &b, Value barrier, int64_t threads);
void arriveAtNamedBarrier(CodeBuilder &b, Value barrier, int64_t threads);

/// The registers that each thread starts with.
void setEntryRegisters(LLVM::LLVMFuncOp function, int64_t count);
void giveUpRegisters(CodeBuilder &b, int64_t remaining);
void takeRegisters(CodeBuilder &b, int64_t total);

/// Lets the copy engine and `wgmma` see what this thread wrote to shared
/// memory.
void emitProxyFence(CodeBuilder &b);

//===----------------------------------------------------------------------===//
// Clusters
//===----------------------------------------------------------------------===//

void setClusterSize(LLVM::LLVMFuncOp function, int64_t blocks);
Value readClusterRank(CodeBuilder &b);
/// For all threads of the cluster.
void emitClusterBarrier(CodeBuilder &b);
/// The same place in the shared memory of the block of that rank.
Value mapToBlock(CodeBuilder &b, Value pointer, Value rank);

//===----------------------------------------------------------------------===//
// Barriers in memory
//===----------------------------------------------------------------------===//

void initBarrier(CodeBuilder &b, Value barrier, int64_t arrivals);
/// Comes between `initBarrier` and the barrier that tells other threads.
void publishBarriers(CodeBuilder &b);
/// If `isMapped`, the barrier comes from `mapToBlock`.
void arrive(CodeBuilder &b, Value barrier, Value predicate = {},
            bool isMapped = false);
/// The phase then also waits for transfers of `bytes`.
void arriveExpecting(CodeBuilder &b, Value barrier, int64_t bytes);
/// Waits until the phase of that parity has ended. It traps after `seconds`, if
/// those are positive.
void waitForPhase(CodeBuilder &b, Value barrier, Value parity, int64_t seconds);

//===----------------------------------------------------------------------===//
// Bulk transfers
//===----------------------------------------------------------------------===//

struct Box {
  /// The address of a tensor map.
  Value map;
  /// In the order of the array's dimensions.
  Values coordinates;
  Value buffer;
};

/// If `toBoth`, it fills the same buffer and barrier in both blocks of a pair.
void loadBox(CodeBuilder &b, const Box &box, Value barrier, bool toBoth);
/// The store is a group of its own.
void storeBox(CodeBuilder &b, const Box &box);
/// Waits until all this thread's stores but the latest have read their buffers.
void waitForStores(CodeBuilder &b, int64_t pending);

/// One word of each of four matrices.
void storeMatrices(CodeBuilder &b, Value pointer, ArrayRef<Value> words);

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_CONVERSION_KERNELTONVVM_HOPPERINSTRUCTIONS_H
