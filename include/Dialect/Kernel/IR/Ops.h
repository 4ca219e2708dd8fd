//===- Ops.h - The kernel dialect -------------------------------*- C++ -*-===//
//
// The classes of ops, types and attributes are public, with the accessors and
// builders that MLIR derives from docs/ops.md. The rest is internal.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_DIALECT_KERNEL_IR_OPS_H
#define KERNELC_DIALECT_KERNEL_IR_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Kernel/IR/Dialect.h.inc"
#include "Dialect/Kernel/IR/Enums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/Kernel/IR/Types.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/Kernel/IR/Attributes.h.inc"

#include "Dialect/Kernel/IR/Interfaces.h.inc"

namespace mlir::kernel {

/// Whether `type` is a tensor of rank 1 or more with static, positive extents.
bool isTileType(Type type);

/// The shape of a tile; empty for a scalar.
ArrayRef<int64_t> getShapeOf(Type type);

/// A tile of `shape`, or `element` itself if the shape is empty.
Type getValueType(ArrayRef<int64_t> shape, Type element);

/// The bytes that one element takes in memory: 1 for `i1`, 8 for `index`.
int64_t getElementBytes(Type element);

/// The memory under `ref`, looking through views and blocks: an argument of the
/// kernel, a temporary, a `kernel.scratch` or a grid's scratch. Different roots
/// never overlap, unless neither is written.
Value getRootRef(Value ref);

/// Whether the root of `ref` is an `in` argument.
bool isReadOnlyRef(Value ref);

/// Whether `mask` has a per-head part.
bool dependsOnHead(Value mask);

/// How a view covers one dimension of its source.
struct ViewDim {
  OpFoldResult offset;
  /// Null if the dimension is dropped.
  OpFoldResult size;
  int64_t step = 1;

  bool isDropped() const { return !size; }
};

/// What prints, asserts and traces write to.
struct ReportResource : SideEffects::Resource::Base<ReportResource> {
  StringRef getName() final { return "kernel.reports"; }
};

} // namespace mlir::kernel

#define GET_OP_CLASSES
#include "Dialect/Kernel/IR/Ops.h.inc"

#endif // KERNELC_DIALECT_KERNEL_IR_OPS_H
