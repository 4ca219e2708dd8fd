//===- Ops.td - Ops of the GPU back end --------------------*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_IR_OPS_TD
#define KERNELC_DIALECT_KERNELGPU_IR_OPS_TD

include "Dialect/Kernel/IR/Interfaces.td"
include "Dialect/KernelGPU/IR/Types.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class KernelGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<KernelGPU_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

def KernelGPU_ConvertOp : KernelGPU_Op<"convert", [
    Pure, AllShapesMatch<["source", "result"]>,
    AllElementTypesMatch<["source", "result"]>]> {
  let summary = "The same tile in another layout";
  let arguments = (ins KernelGPU_Tile:$source);
  let results = (outs KernelGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def KernelGPU_WarpReduceOp : KernelGPU_Op<"warp_reduce", [Pure, SingleBlock]> {
  let summary = "Reduces along a dimension as far as each warp can alone";
  let description = [{
    The combiner is that of `kernel.reduce`. The dimension stays, with one
    position for each warp that held some of it.
  }];
  let arguments = (ins Variadic<KernelGPU_Tile>:$sources, I64Attr:$dim);
  let results = (outs Variadic<KernelGPU_Tile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $sources `along` $dim attr-dict `:` type($sources) `->` type($results) $combiner
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    static RankedTensorType getReducedType(Type source, int64_t dim);
  }];
}

def KernelGPU_CombinedOp : KernelGPU_Op<"combined", [
    Pure, ReturnLike, Terminator, HasParent<"WarpReduceOp">]> {
  let summary = "Ends a combiner";
  let arguments = (ins Variadic<Kernel_Scalar>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def KernelGPU_ExtractOp : KernelGPU_Op<"extract", [
    Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "The one element of a tile that every thread holds";
  let arguments = (ins KernelGPU_Tile:$source);
  let results = (outs Kernel_Scalar:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def KernelGPU_MultiplyOp : KernelGPU_Op<"multiply", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    OptionalTypesMatchWith<"the accumulator has the type of the result",
                           "result", "acc", "$_self">]> {
  let summary = "A dot in the form that the instructions take";
  let description = [{
    As `kernel.dot`, summing over `depth` in the type of the result. The right
    operand is a buffer. The left one is too, unless the registers of a tile are
    already what the tensor cores take. Without `tensor_cores`, all three have
    one element type and each thread does its own multiply-adds.

    With `warpgroups`, four warps multiply together, straight from buffers of
    panels. What threads wrote there needs a `fence` before its barrier. With
    `async` too, the buffers stay in use until an `await` covers the op, and until
    then the result may only be the accumulator of the same op.
  }];
  let arguments = (ins AnyTypeOf<[KernelGPU_Tile, KernelGPU_BufferType]>:$lhs,
      KernelGPU_BufferType:$rhs, Optional<KernelGPU_Tile>:$acc,
      ConfinedAttr<I64Attr, [IntPositive]>:$depth, UnitAttr:$lhs_transposed,
      UnitAttr:$rhs_transposed, UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned,
      UnitAttr:$tensor_cores, UnitAttr:$warpgroups, UnitAttr:$async);
  let results = (outs KernelGPU_Tile:$result);
  let assemblyFormat = [{
    $lhs (`transposed` $lhs_transposed^)? (`unsigned` $lhs_unsigned^)? `,`
    $rhs (`transposed` $rhs_transposed^)? (`unsigned` $rhs_unsigned^)?
    (`acc` $acc^)? `depth` $depth (`tensor_cores` $tensor_cores^)?
    (`warpgroups` $warpgroups^)? (`async` $async^)? attr-dict
    `:` type($lhs) `,` qualified(type($rhs)) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// How the threads take the left operand (0) or the right one (1).
    Fragments getFragments(unsigned operand);
    /// Whether `wgmma` can do this, if the buffers are in shared memory.
    bool suitsWarpgroups();
  }];
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

def KernelGPU_AllocOp : KernelGPU_Op<"alloc"> {
  let summary = "A buffer, or a ring of them, until the end of the block";
  let arguments = (ins
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$stages);
  let results = (outs Res<KernelGPU_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = "(`stages` $stages^)? attr-dict `:` qualified(type($result))";
}

def KernelGPU_StageOp : KernelGPU_Op<"stage", [
    Pure, AllTypesMatch<["ring", "result"]>]> {
  let summary = "One buffer of a ring";
  let arguments = (ins KernelGPU_BufferType:$ring, I32:$stage);
  let results = (outs KernelGPU_BufferType:$result);
  let assemblyFormat = "$ring `[` $stage `]` attr-dict `:` qualified(type($ring))";
}

def KernelGPU_WriteOp : KernelGPU_Op<"write"> {
  let summary = "Puts a tile in a buffer";
  let arguments = (ins KernelGPU_Tile:$tile,
                       Arg<KernelGPU_BufferType, "", [MemWrite]>:$buffer);
  let assemblyFormat = [{
    $tile `,` $buffer attr-dict `:` type($tile) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def KernelGPU_ReadOp : KernelGPU_Op<"read"> {
  let summary = "Takes a tile from a buffer";
  let arguments = (ins Arg<KernelGPU_BufferType, "", [MemRead]>:$buffer);
  let results = (outs KernelGPU_Tile:$result);
  let assemblyFormat = [{
    $buffer attr-dict `:` qualified(type($buffer)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def KernelGPU_CopyAsyncOp : KernelGPU_Op<"copy_async"> {
  let summary = "Starts to copy a whole ref to a buffer";
  let description = [{
    Each thread copies the elements that `layout` gives it. Nothing may write
    the ref, or touch the buffer, until a `commit` and then a `wait` that covers
    it. Only after a further barrier does a thread see what others copied.
  }];
  let arguments = (ins Arg<Kernel_RefType, "", [MemRead]>:$ref,
      Arg<KernelGPU_BufferType, "", [MemWrite]>:$buffer, KernelGPU_LayoutAttr:$layout);
  let assemblyFormat = [{
    $ref `to` $buffer `in` `(` qualified($layout) `)` attr-dict
    `:` qualified(type($ref)) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Erases this, with the commit and the wait that belong to it.
    void eraseWithWait();
  }];
}

def KernelGPU_CommitOp : KernelGPU_Op<"commit"> {
  let summary = "Makes a group of the copies since the last one";
  let assemblyFormat = "attr-dict";
}

def KernelGPU_WaitOp : KernelGPU_Op<"wait"> {
  let summary = "Waits for all groups of copies but the `pending` latest";
  let description = [{ The operands are the buffers that this completes. }];
  let arguments = (ins Arg<Variadic<KernelGPU_BufferType>, "", [MemWrite]>:$buffers,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let assemblyFormat = "$buffers `pending` $pending attr-dict `:` qualified(type($buffers))";
}

def KernelGPU_BarrierOp : KernelGPU_Op<"barrier"> {
  let summary = "Orders what any thread did before with what any does after";
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// The rest
//===----------------------------------------------------------------------===//

def KernelGPU_TableOp : KernelGPU_Op<"table", [Pure]> {
  let summary = "Read-only memory that holds a constant tile";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Kernel_RefType:$result);
  let assemblyFormat = "attr-dict $value `as` qualified(type($result))";
  let hasVerifier = 1;
}

def KernelGPU_FetchOp : KernelGPU_Op<"fetch", [HasParent<"::mlir::kernel::FuncOp">]> {
  let summary = "Brings a number to the host, which waits for it";
  let arguments = (ins Arg<Kernel_RefType, "", [MemRead]>:$temporary);
  let results = (outs Index:$result);
  let assemblyFormat = "$temporary attr-dict `:` qualified(type($temporary))";
  let hasVerifier = 1;
}

def KernelGPU_PrintMemoryOp : KernelGPU_Op<"print_memory", [
    AttrSizedOperandSegments, Kernel_ReportOpInterface]> {
  let summary = "A `kernel.print` whose tiles are in scratch";
  let arguments = (ins StrAttr:$format,
      Variadic<AnyTypeOf<[Kernel_Scalar, Kernel_RefType]>>:$values,
      Variadic<Index>:$point);
  let assemblyFormat = [{
    $format `,` $values `:` type($values) (`at` ` ` `[` $point^ `]`)? attr-dict
  }];
}

include "Dialect/KernelGPU/IR/HopperOps.td"

#endif // KERNELC_DIALECT_KERNELGPU_IR_OPS_TD
