//===- Ops.h - The kernel_cpu dialect ---------------------------*- C++ -*-===//

#ifndef KERNELC_DIALECT_KERNELCPU_IR_OPS_H
#define KERNELC_DIALECT_KERNELCPU_IR_OPS_H

#include "Dialect/Kernel/Utils/Tiles.h"

#include "Dialect/KernelCPU/IR/Dialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/KernelCPU/IR/Ops.h.inc"

namespace mlir::kernel::cpu {

/// On a scratch or a pack: where it starts in the arena of its thread.
inline constexpr StringLiteral kArenaOffsetAttr = "kernel_cpu.offset";
/// On a scratch: the unused elements that follow each row.
inline constexpr StringLiteral kRowGapAttr = "kernel_cpu.row_gap";
/// On a grid: the size of that arena.
inline constexpr StringLiteral kArenaBytesAttr = "kernel_cpu.arena_bytes";

/// The size of a cache line.
inline constexpr int64_t kLineBytes = 64;
/// A vector load that starts in a buffer may run this far past its end.
inline constexpr int64_t kBufferSlackBytes = 512;

/// Whether `ref` is all of a scratch or a pack, so backed everywhere.
bool isBuffer(Value ref);

/// The ref of which `tile` is a plain load, if that is a buffer; else null.
Value getLoadedBuffer(Value tile);

/// Whether `op` reads its tiles in an order that only memory can give.
bool needsBufferedOperands(Operation *op);

/// Whether each tile that `op` takes is a plain load of a buffer.
bool hasBufferedOperands(Operation *op);

/// Whether `op` decides the structure of the loop nest that holds it.
bool isAnchor(Operation *op);

} // namespace mlir::kernel::cpu

#endif // KERNELC_DIALECT_KERNELCPU_IR_OPS_H
