//===- Ops.td - Ops of the CPU back end --------------------*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNELCPU_IR_OPS_TD
#define KERNELC_DIALECT_KERNELCPU_IR_OPS_TD

include "Dialect/Kernel/IR/Types.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def KernelCPU_Dialect : Dialect {
  let name = "kernel_cpu";
  let cppNamespace = "::mlir::kernel::cpu";
  let summary = "The decisions of the CPU back end, made readable";
  let description = [{
    These ops say which tiles become loop nests and which become buffers. They
    are internal: passes make them, and their syntax may change.
  }];
  let dependentDialects = ["::mlir::kernel::KernelDialect"];
}

class KernelCPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<KernelCPU_Dialect, mnemonic, traits>;

def KernelCPU_FusionOp : KernelCPU_Op<"fusion", [
    RecursiveMemoryEffects, SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "Tile ops that run as one loop nest";
  let description = [{
    No tile in the body is ever whole in memory: each is computed a vector at a
    time, for the stores that need it. The body has at most one *anchor*, which
    shapes the nest: a microkernel, reduce, scan, map, atomic or print.

    A *buffer* is a `kernel.scratch` or a `kernel_cpu.pack`. The operands of a
    microkernel, a print and a reshape that moves elements are loaded from
    buffers, and the results of a reduce and a scan are stored to buffers.
  }];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The anchor, or null for a nest that only stores.
    Operation *getAnchor();
    /// The shape that the nest loops over; empty for a print.
    ArrayRef<int64_t> getDomain();
  }];
}

def KernelCPU_MicrokernelOp : KernelCPU_Op<"microkernel", [
    Pure, AttrSizedOperandSegments]> {
  let summary = "A dot in the form that the instructions take";
  let description = [{
    Multiplies `[..., M, K]`, or its transpose, by `[..., K, N]`. All three
    have one element type, of 32 or 64 bits, except that the right operand of an
    f32 result may be a narrower float.

    In the paired form the left operand is `[..., M, 2K]` of `i16` or `bf16`, and
    each `i32` of the right one holds the bits of two successive rows, the earlier
    in its low half. One instruction then makes two products in each lane.

    The result may hold anything past the `rows` and `columns` that are given. Past
    `depth`, which counts the left operand's elements, both operands are zeros.
  }];
  let arguments = (ins Kernel_Tile:$lhs, Kernel_Tile:$rhs,
                       Optional<Index>:$used_rows, Optional<Index>:$used_columns,
                       Optional<Index>:$used_depth, UnitAttr:$lhs_transposed);
  let results = (outs Kernel_Tile:$result);
  let assemblyFormat = [{
    $lhs (`transposed` $lhs_transposed^)? `,` $rhs (`rows` $used_rows^)?
    (`columns` $used_columns^)? (`depth` $used_depth^)? attr-dict
    `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    bool isPaired() { return getLhs().getType().getElementTypeBitWidth() == 16; }
    /// The extent `K`.
    int64_t getDepth() { return getRhs().getType().getShape().end()[-2]; }
  }];
}

def KernelCPU_EdgeOp : KernelCPU_Op<"edge", [Pure]> {
  let summary = "A position along a dimension from which a ref is only padding";
  let arguments = (ins Kernel_RefType:$ref, ConfinedAttr<I64Attr, [IntNonNegative]>:$dim);
  let results = (outs Index:$result);
  let assemblyFormat = "$ref `along` $dim attr-dict `:` qualified(type($ref))";
  let hasVerifier = 1;
}

def KernelCPU_RowLoopOp : KernelCPU_Op<"row_loop", [
    RecursiveMemoryEffects, SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "Runs fusions a few rows at a time";
  let description = [{
    The domain of each fusion in the body has the same leading extent, which
    `step` divides. All of them finish `step` rows before any starts the next.
    Scratch defined in the body holds only those rows.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$rows,
                       ConfinedAttr<I64Attr, [IntPositive]>:$step);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$rows `step` $step attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def KernelCPU_CacheOp : KernelCPU_Op<"cache", [HasParent<"::mlir::kernel::FuncOp">]> {
  let summary = "Slots in which the programs of a grid share packed operands";
  let description = [{
    Every slot starts empty and holds what one `kernel_cpu.pack` makes.
  }];
  let arguments = (ins Index:$slots,
                       ConfinedAttr<I64Attr, [IntPositive]>:$slot_bytes);
  let results = (outs Res<Kernel_RefType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $slots `of` $slot_bytes `bytes` attr-dict `:` qualified(type($result))
  }];
}

def KernelCPU_PackOp : KernelCPU_Op<"pack", [
    SingleBlock, NoTerminator, SameVariadicOperandSize]> {
  let summary = "An operand of a dot, laid out for the microkernel";
  let description = [{
    The body fills its argument, which then becomes the read-only result. With
    `panels`, the last dimension is cut into panels of that width, each of them
    contiguous.

    With a cache, the first program to ask for a slot fills it, and later ones
    skip the body. A program packs privately rather than wait for another, and
    also when the slot is out of range.

    With `borrows`, the body only copies a read-only ref. If that has no padding
    and contiguous rows, and there are no slots, the result is the ref itself.
  }];
  let arguments = (ins Optional<Kernel_RefType>:$cache, Optional<Index>:$slot,
      OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$panel_width,
      UnitAttr:$borrows);
  let results = (outs Kernel_RefType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`panels` $panel_width^)? (`borrows` $borrows^)?
    (`in` $cache^ `[` $slot `]` `:` qualified(type($cache)))? attr-dict
    `->` qualified(type($result)) $region
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The size of the result, with the last panel filled up.
    int64_t getBytes();
    /// The read-only ref of which the body makes a plain copy, or null.
    Value getCopiedRef();
  }];
}

#endif // KERNELC_DIALECT_KERNELCPU_IR_OPS_TD
