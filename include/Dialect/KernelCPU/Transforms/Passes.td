//===- Passes.td - Passes of the CPU back end --------------*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNELCPU_TRANSFORMS_PASSES_TD
#define KERNELC_DIALECT_KERNELCPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class KernelCPU_Pass<string name>
    : Pass<"kernel-cpu-" # name, "::mlir::kernel::FuncOp"> {
  let dependentDialects = ["::mlir::kernel::cpu::KernelCPUDialect"];
}

def BufferizeControlFlowPass : KernelCPU_Pass<"bufferize-control-flow"> {
  let summary = "Carry tiles through `scf` ops in scratch";
  let description = [{
    Nested loops and branches that carry the same tile share one scratch, so an
    accumulator is updated in place.
  }];
}

def BufferizeOpsPass : KernelCPU_Pass<"bufferize-ops"> {
  let summary = "Turn ops that a loop nest cannot compute into stores and loads";
  let description = [{
    These are `concatenate`, `update_slice` and `gather`. The operands of prints
    and of reshapes that move elements go to scratch, and an assert of a tile
    becomes a reduce.
  }];
}

def PackDotsPass : KernelCPU_Pass<"pack-dots"> {
  let summary = "Lay out the operands of dots for the microkernel";
  let description = [{
    Each dot becomes a `kernel_cpu.microkernel`. Operands are widened to the
    type of the sum, or joined in 16-bit pairs where the target multiplies those,
    and the right one is packed in panels as wide as the register tile. A dot of
    few rows reads it in place instead. The accumulator and the final rounding
    become elementwise ops. Long rows times a vector become a `kernel.reduce` of
    products. The microkernel leaves out what lies in the padding of views.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "unsigned", "256",
           "Width of a vector register">,
    Option<"vectorRegisters", "vector-registers", "unsigned", "16",
           "Number of vector registers">,
    Option<"bf16Dots", "bf16-dots", "bool", "false",
           "The target has x86's vdpbf16ps">,
  ];
}

def FusePass : KernelCPU_Pass<"fuse"> {
  let summary = "Group tile ops into loop nests";
  let description = [{
    Afterwards every tile lives in one `kernel_cpu.fusion`, and refs are read in
    place. A tile goes to scratch only if it is the result of a reduce, a scan,
    a map or an atomic, if it is costly and would be computed repeatedly, or if
    it is a load whose memory changes before its use. A cheap chain after a dot
    becomes the dot's epilogue.
  }];
}

def MergeFusionsPass : KernelCPU_Pass<"merge-fusions"> {
  let summary = "Merge a loop nest into the next, if that reads what it stores or reads";
}

def SplitRowsPass : KernelCPU_Pass<"split-rows"> {
  let summary = "Run chains of row-wise loop nests a few rows at a time";
  let description = [{
    Scratch that only the chain uses shrinks to those rows.
  }];
  let options = [
    Option<"cacheBytes", "cache-bytes", "unsigned", "16384",
           "How much memory one step may touch">,
  ];
}

def SharePacksPass : KernelCPU_Pass<"share-packs"> {
  let summary = "Pack each block of a read-only operand once";
  let description = [{
    Hoists packs out of the loops that they do not depend on. If the window of
    a pack ignores a parallel axis, the programs share it through a
    `kernel_cpu.cache`, in launches where that axis is longer than 1 and the
    cache needs at most 1 GiB.
  }];
}

def PlanArenaPass : KernelCPU_Pass<"plan-arena"> {
  let summary = "Place scratch and packs in the arena of a thread";
  let description = [{
    Buffers that are never live together share memory. Where the rows of a dot's
    sums would fall into the same sets of the cache, a gap follows each.
  }];
}

#endif // KERNELC_DIALECT_KERNELCPU_TRANSFORMS_PASSES_TD
