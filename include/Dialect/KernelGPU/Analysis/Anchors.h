//===- Anchors.h - The layouts that ops ask for -----------------*- C++ -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_ANALYSIS_ANCHORS_H
#define KERNELC_DIALECT_KERNELGPU_ANALYSIS_ANCHORS_H

#include "Dialect/KernelGPU/Analysis/Effects.h"

namespace mlir::kernel::gpu {

inline constexpr int kMaxWarpBits = 3;

/// Whether `dot`, with operands of one type, runs on the tensor cores.
bool usesTensorCores(DotOp dot);

/// The threads of a block.
struct BlockShape {
  /// Log2 of the warps.
  int warpBits = 0;
  /// Whether four warps can multiply together.
  bool hasWarpgroups = false;
};

/// The block that the tiles of `grid` need.
BlockShape chooseBlockShape(GridOp grid, bool hasWarpgroups);

/// A layout in which a thread has up to `run` neighbours in the last dimension,
/// and successive lanes follow each other in row-major order. Warps take other
/// rows where they can, so that reducing a row needs no memory.
Layout spreadThreads(ArrayRef<int64_t> shape, int64_t run, int warpBits,
                     const ThreadLimits &limits);

/// The bytes that lie together among those that a warp moves at once, when it
/// accesses the whole of `ref` in `layout`.
int64_t getCoalescedBytes(Value ref, const Layout &layout);

/// The layout for the result of `dot`.
Layout chooseDotLayout(DotOp dot, BlockShape block);

} // namespace mlir::kernel::gpu

#endif // KERNELC_DIALECT_KERNELGPU_ANALYSIS_ANCHORS_H
