//===- Passes.td - Passes of the GPU back end --------------*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_TRANSFORMS_PASSES_TD
#define KERNELC_DIALECT_KERNELGPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class KernelGPU_Pass<string name>
    : Pass<"kernel-gpu-" # name, "::mlir::kernel::FuncOp"> {
  let dependentDialects = ["::mlir::kernel::gpu::KernelGPUDialect"];
}

defvar SharedBytes = Option<"sharedBytes", "shared-bytes", "int64_t", "101376",
                            "The shared memory that a block may have">;

defvar Warpgroups = Option<"warpgroups", "warpgroups", "bool", "false",
                           "Prepare dots for the warpgroups of sm_90a">;

def PlanLaunchPass : KernelGPU_Pass<"plan-launch"> {
  let summary = "Leave outside the grids only what each grid can compute again";
  let description = [{
    An assert, or a load of memory that may change, moves to a grid of its own.
    The size of a temporary that the host cannot compute is fetched from the
    device.
  }];
}

def SimplifyOpsPass : KernelGPU_Pass<"simplify-ops"> {
  let summary = "Reduce the tile ops to those that threads can share out";
  let description = [{
    Slices, concatenations, gathers, prints and reshapes that move elements go
    through scratch, and a constant tile is loaded from a table. Each reduce gets
    one dimension, and each dot the types that its instructions take.
  }];
}

def SplitLargeTilesPass : KernelGPU_Pass<"split-large-tiles"> {
  let summary = "Loop over the tiles that do not fit the registers of a block";
  let description = [{
    Such a tile is computed a chunk at a time where it is needed, or else kept in
    scratch. An op that must keep the order of many elements is split too. Each
    grid that has one gets a remark.
  }];
  let options = [
    Option<"maxElements", "max-elements", "int64_t", "32768",
           "The largest tile that stays whole">
  ];
}

def AssignLayoutsPass : KernelGPU_Pass<"assign-layouts"> {
  let summary = "Spread each tile over the threads of a block";
  let description = [{
    Dots, scans and ordered writes are anchors. Their layouts spread through
    elementwise ops, loops, broadcasts and reductions, and what remains gets a
    coalesced one. Where two meet, a cheap tile is computed again, and any other
    gets a `kernel_gpu.convert`. Reductions become `kernel_gpu.warp_reduce`.
  }];
  let options = [
    Option<"aligned", "aligned", "bool", "true",
           "Assume that arguments lie in whole vectors where that pays">,
    Warpgroups
  ];
}

def UseBuffersPass : KernelGPU_Pass<"use-buffers"> {
  let summary = "Pass converted tiles and the operands of dots through buffers";
  let description = [{
    Each buffer gets the swizzle with the fewest bank conflicts. A tile that is
    loaded only to be put in one is copied asynchronously.
  }];
  let options = [Warpgroups];
}

def PipelineLoopsPass : KernelGPU_Pass<"pipeline-loops"> {
  let summary = "Start the copies of a loop some iterations ahead";
  let description = [{
    Their buffers become rings of two to four stages, as shared memory allows.
  }];
  let options = [SharedBytes];
}

def PlaceBuffersPass : KernelGPU_Pass<"place-buffers"> {
  let summary = "Place buffers and scratch in shared memory";
  let description = [{
    Those that are never live together share memory. What does not fit goes to a
    workspace in global memory, with a remark. Channels and bulk stores get more
    stages from what is left.
  }];
  let options = [SharedBytes];
}

def InsertBarriersPass : KernelGPU_Pass<"insert-barriers"> {
  let summary = "Order the accesses of different threads to the same memory";
}

//===----------------------------------------------------------------------===//
// For sm_90a
//===----------------------------------------------------------------------===//

def UseBulkStoresPass : KernelGPU_Pass<"use-bulk-stores"> {
  let summary = "Store results of the tensor cores through the copy engine";
  let description = [{
    It takes a store that runs at most once in a program, if the grid touches that
    array in no other way. The next program then need not wait for it.
  }];
  let options = [SharedBytes];
}

def UseChannelsPass : KernelGPU_Pass<"use-channels"> {
  let summary = "Turn copies to buffers of panels into bulk transfers";
  let description = [{
    It takes the copies that a producer could start on its own. Those that are used
    together become one entry of a channel, and later ones from the same arrays use
    that channel again.
  }];
  let options = [SharedBytes];
}

def UseWarpgroupsPass : KernelGPU_Pass<"use-warpgroups"> {
  let summary = "Give to warpgroups the multiplies that they can do";
}

def SplitRolesPass : KernelGPU_Pass<"split-roles"> {
  let summary = "Move the sends of each program to a producer";
  let description = [{
    The producer repeats the loops, branches and scalars that they depend on.
  }];
}

def PersistPass : KernelGPU_Pass<"persist"> {
  let summary = "Let each block with a producer run one program after another";
  let description = [{
    The transfers of one program then overlap the end of the one before. Programs
    that all take the same steps are dealt out in advance, and others from a queue.
  }];
}

def MulticastPass : KernelGPU_Pass<"multicast"> {
  let summary = "Let pairs of blocks fetch once what both need";
  let description = [{
    Neighbouring programs that take the same steps run side by side. Each producer
    also works out the other's windows, and shares those that are equal.
  }];
}

def OverlapDotsPass : KernelGPU_Pass<"overlap-dots"> {
  let summary = "Keep the tensor cores busy while warps do other work";
  let description = [{
    Each wait for a multiply moves as late as it can, even into the next iteration.
    In a loop that computes between its first multiply and its last, the last one is
    put off until the next first one, and two warpgroups take turns at that pair.
  }];
}

#endif // KERNELC_DIALECT_KERNELGPU_TRANSFORMS_PASSES_TD
