//===- SharedMemory.h - Who needs how much shared memory --------*- C++ -*-===//

#ifndef KERNELC_LIB_DIALECT_KERNELGPU_TRANSFORMS_SHAREDMEMORY_H
#define KERNELC_LIB_DIALECT_KERNELGPU_TRANSFORMS_SHAREDMEMORY_H

#include "Dialect/Kernel/Utils/Arena.h"
#include "Dialect/KernelGPU/IR/Ops.h"

namespace mlir::kernel::gpu {

/// The buffers and scratch of `grid`, in the order in which they get memory.
SmallVector<Allocation> findTransients(GridOp grid);

/// What the arena of those must be aligned to.
int64_t getArenaAlignment(GridOp grid);

/// The channels and bulk stores of `grid`. They keep their memory from one
/// program to the next.
SmallVector<Operation *> findResidents(GridOp grid);

/// The bytes of those with their present stages, and of their barriers.
int64_t getResidentBytes(GridOp grid);

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_DIALECT_KERNELGPU_TRANSFORMS_SHAREDMEMORY_H
