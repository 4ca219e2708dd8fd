//===- Ops.h - The kernel_gpu dialect ---------------------------*- C++ -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_IR_OPS_H
#define KERNELC_DIALECT_KERNELGPU_IR_OPS_H

#include "Dialect/Kernel/Utils/Tiles.h"
#include "Dialect/KernelGPU/IR/Fragments.h"
#include "Dialect/KernelGPU/IR/Panels.h"

#include "Dialect/KernelGPU/IR/Dialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/KernelGPU/IR/Attributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/KernelGPU/IR/Types.h.inc"

namespace mlir::kernel::gpu {

/// On a kernel: the arguments that lie in whole vectors.
inline constexpr StringLiteral kAlignedAttr = "kernel_gpu.aligned";
/// On a grid: the warps of a block.
inline constexpr StringLiteral kWarpsAttr = "kernel_gpu.warps";
/// On a scratch or an alloc, where it starts in that memory. On a grid, how
/// much of the memory a block needs.
inline constexpr StringLiteral kSharedAttr = "kernel_gpu.shared";
inline constexpr StringLiteral kWorkspaceAttr = "kernel_gpu.workspace";
/// On a grid whose blocks run one program after another: how they get them.
inline constexpr StringLiteral kScheduleAttr = "kernel_gpu.schedule";
/// Each block takes programs at even intervals,
inline constexpr StringLiteral kStridedSchedule = "strided";
/// or the next one that no block has taken.
inline constexpr StringLiteral kQueuedSchedule = "queued";
/// On a grid with channels: how many blocks share a multiprocessor, and where
/// their barriers start in shared memory.
inline constexpr StringLiteral kBlocksAttr = "kernel_gpu.blocks";
inline constexpr StringLiteral kBarriersAttr = "kernel_gpu.barriers";

/// The room at that place: for the queue of programs, and for the two barriers
/// of each stage of each channel.
inline constexpr int64_t kQueueBytes = 64;
inline constexpr int64_t kStageBarrierBytes = 16;

/// A swizzle counts on starting at the first bank.
inline constexpr int64_t kSharedAlignment = 128;

/// Whether `type` is a tile with a layout of its own rank.
bool hasLayout(Type type);
Layout getLayout(Type tile);
RankedTensorType withLayout(Type tile, const Layout &layout);

/// The layout that the source of a broadcast, a transpose, or a reshape that
/// keeps its elements in place must have for the result to need no exchange.
Layout getSourceLayout(Operation *op, const Layout &result);

/// For each dimension of the result of such an op, the dimension of the source
/// that follows it, or -1.
SmallVector<int64_t> getSourceDims(Operation *op);

/// The alloc or the root ref under a buffer or a ref.
Value getRootMemory(Value memory);

} // namespace mlir::kernel::gpu

#define GET_OP_CLASSES
#include "Dialect/KernelGPU/IR/Ops.h.inc"

namespace mlir::kernel::gpu {

/// The bytes of a scratch, an alloc, a channel or a bulk store.
int64_t getAllocatedBytes(Operation *op);

/// The integer attribute `name`, which `op` must have.
int64_t getNumberAttr(Operation *op, StringRef name);

bool hasSchedule(GridOp grid, StringRef schedule);

/// The role of that grid that does all but its sends, or else its body.
Block &getConsumerBlock(GridOp grid);

/// The blocks of `grid` that run together: 2 if a channel is multicast.
int64_t getClusterSize(GridOp grid);

} // namespace mlir::kernel::gpu

#endif // KERNELC_DIALECT_KERNELGPU_IR_OPS_H
