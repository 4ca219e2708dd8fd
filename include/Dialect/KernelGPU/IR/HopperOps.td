//===- HopperOps.td - Ops that only sm_90a has -------------*- tablegen -*-===//
//
// A part of Ops.td.
//
//===----------------------------------------------------------------------===//

//===----------------------------------------------------------------------===//
// Bulk transfers
//===----------------------------------------------------------------------===//

def KernelGPU_ChannelOp : KernelGPU_Op<"channel", [HasParent<"::mlir::kernel::GridOp">]> {
  let summary = "A queue of buffers that the copy engine fills";
  let description = [{
    Each entry is sent, received and released, first in, first out, and `stages`
    of them exist at once. A block keeps its channels from one program to the next.

    If it is `multicast`, two blocks go through the same steps with theirs, and a
    stage is free when both have released it.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$stages, UnitAttr:$multicast);
  let results = (outs Res<KernelGPU_ChannelType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    `stages` $stages (`multicast` $multicast^)? attr-dict `:` qualified(type($result))
  }];
}

def KernelGPU_SendOp : KernelGPU_Op<"send", [AttrSizedOperandSegments]> {
  let summary = "Waits for a free stage, and starts to copy refs to its buffers";
  let description = [{
    Nothing may write the refs. On a multicast channel each has a condition, under
    which the other block sends the same window, so that each fetches half for both.
  }];
  let arguments = (ins KernelGPU_ChannelType:$channel,
      Variadic<Kernel_RefType>:$refs, Variadic<I1>:$common);
  let assemblyFormat = [{
    $refs `to` $channel (`common` $common^)? attr-dict
    `:` type($refs) `to` qualified(type($channel))
  }];
  let hasVerifier = 1;
}

def KernelGPU_ReceiveOp : KernelGPU_Op<"receive", [
    TypesMatchWith<"the results are the buffers of the channel", "channel", "buffers",
                   "::llvm::to_vector_of<::mlir::Type>("
                   "::llvm::cast<ChannelType>($_self).getBuffers())",
                   "::llvm::equal">]> {
  let summary = "Waits until the next entry has arrived";
  let arguments = (ins KernelGPU_ChannelType:$channel);
  let results = (outs Variadic<KernelGPU_BufferType>:$buffers);
  let assemblyFormat = "$channel attr-dict `:` qualified(type($channel))";
  let hasVerifier = 1;
}

def KernelGPU_ReleaseOp : KernelGPU_Op<"release"> {
  let summary = "Ends this warp's use of the oldest entry that it has received";
  let arguments = (ins KernelGPU_ChannelType:$channel, Optional<I1>:$condition);
  let assemblyFormat = [{
    $channel (`if` $condition^)? attr-dict `:` qualified(type($channel))
  }];
  let hasVerifier = 1;
}

def KernelGPU_BulkStoreOp : KernelGPU_Op<"bulk_store"> {
  let summary = "Stores a result of the tensor cores through the copy engine";
  let description = [{
    Each warp passes its part, 16 rows of a panel at a time, through `stages` buffers
    of its own. The store may end as late as the grid, so nothing else there may touch
    that memory. The window must not start before the array.
  }];
  let arguments = (ins KernelGPU_Tile:$tile, Arg<Kernel_RefType, "", [MemWrite]>:$ref,
      ConfinedAttr<I64Attr, [IntPositive]>:$stages);
  let assemblyFormat = [{
    $tile `,` $ref `stages` $stages attr-dict `:` type($tile) `,` qualified(type($ref))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static bool canStore(RankedTensorType tile);
    /// One stage: the rows of each warp follow those of the one before.
    BufferType getStageType();
    /// How many transfers each warp makes.
    int64_t countPieces();
  }];
}

//===----------------------------------------------------------------------===//
// Warpgroups
//===----------------------------------------------------------------------===//

def KernelGPU_FenceOp : KernelGPU_Op<"fence"> {
  let summary = "Lets warpgroups read what this thread has put in buffers";
  let assemblyFormat = "attr-dict";
}

def KernelGPU_AwaitOp : KernelGPU_Op<"await", [
    RangedTypesMatchWith<"the results are the tiles", "tiles", "results",
                         "::llvm::make_range($_self.begin(), $_self.end())">]> {
  let summary = "Waits for all asynchronous multiplies but the `pending` latest";
  let description = [{ It gives back the tiles, which can then be used. }];
  let arguments = (ins Variadic<KernelGPU_Tile>:$tiles,
                       ConfinedAttr<I32Attr, [IntNonNegative]>:$pending);
  let results = (outs Variadic<KernelGPU_Tile>:$results);
  let assemblyFormat = "`pending` $pending (`for` $tiles^ `:` type($tiles))? attr-dict";
}

def KernelGPU_TakeTurnOp : KernelGPU_Op<"take_turn"> {
  let summary = "Waits until the other of two warpgroups has passed the turn";
  let description = [{ The first warpgroup has the first turn. }];
  let assemblyFormat = "attr-dict";
}

def KernelGPU_PassTurnOp : KernelGPU_Op<"pass_turn"> {
  let summary = "Lets the other warpgroup take its turn";
  let assemblyFormat = "attr-dict";
}

def KernelGPU_RolesOp : KernelGPU_Op<"roles", [
    NoRegionArguments, NoTerminator, SingleBlock, HasParent<"::mlir::kernel::GridOp">]> {
  let summary = "Runs a producer beside the warps of the program";
  let description = [{
    The producer is one warp of a further warpgroup, which gives up its registers.
    Only channels join the two, so it may be programs ahead. The grid holds nothing
    but its channels and this op.
  }];
  let regions = (region SizedRegion<1>:$producer, SizedRegion<1>:$consumers);
  let assemblyFormat = "`producer` $producer `consumers` $consumers attr-dict";
  let hasVerifier = 1;
}

def KernelGPU_PartnerOp : KernelGPU_Op<"partner", [Pure]> {
  let summary = "The program that the other block of the pair runs, if there is one";
  let description = [{ Without one, the point is that of this program. }];
  let results = (outs I1:$exists, Variadic<Index>:$point);
  let assemblyFormat = "attr-dict `:` type($point)";
  let hasVerifier = 1;
}
