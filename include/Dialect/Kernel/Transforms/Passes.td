//===- Passes.td - Target-independent passes ---------------*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNEL_TRANSFORMS_PASSES_TD
#define KERNELC_DIALECT_KERNEL_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerMasksPass : Pass<"kernel-lower-masks"> {
  let summary = "Replace masks and plans with loops and comparisons";
  let description = [{
    `kernel.mask.for_each` becomes loops over runs of partial and of full
    blocks, and the copy of its body for full blocks holds no mask code.
    `kernel.mask.classify` becomes interval arithmetic, and looks at elements
    only where that is inconclusive. A plan with dense parts that stands outside
    the grids gets a grid of its own, which classifies its blocks into a table.
    `docs/masks.md` has the details.
  }];
}

def LowerSchedulesPass : Pass<"kernel-lower-schedules"> {
  let summary = "Replace `nd_loop` and `planar_snake` with `scf` and `arith`";
  let description = [{
    The arithmetic never divides by zero, whatever the operands. An `nd_loop`
    divides only before its first step: it carries its indices, and advances
    them with additions and comparisons. So does a snake of fixed extents whose
    step is the only index of such a loop, unless the loop holds a dot, which
    dwarfs a division and needs the registers.
  }];
}

def MakeTotalPass : Pass<"kernel-make-total"> {
  let summary = "Give a result to what `arith`, `math` and `scf` leave undefined";
  let description = [{
    Guards division, shifts, integer powers, `atan2`, conversions to integers and
    the steps of loops, so that they have the results listed in
    `docs/numerics.md`, and drops overflow, exact and fastmath flags. Upstream
    passes exploit the undefined cases, so this pass runs before any of them.

    An op whose constant operands rule those cases out is left alone, and so is
    one that is already guarded.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def InferParallelPass : Pass<"kernel-infer-parallel"> {
  let summary = "Decide whether each undeclared axis is parallel or sequential";
  let description = [{
    An undeclared axis becomes parallel where no one can tell, even if it runs
    outside every sequential axis. Any other becomes sequential, with a remark
    that gives the reason.
  }];
}

def PrivatizeBlocksPass : Pass<"kernel-privatize-blocks"> {
  let summary = "Give each program its own copy of a shared output block";
  let description = [{
    Where programs along a parallel axis share a block and each overwrites it
    before reading it, the block becomes scratch, which the last of them writes
    back. If they store to the same places and that cannot be proved, the axis
    becomes sequential, with a remark.
  }];
}

def LowerBlockSpecsPass : Pass<"kernel-lower-block-specs"> {
  let summary = "Turn blocks into padded views";
  let description = [{
    Inlines each index map into the grids that use it. Does the work of
    `kernel-privatize-blocks` first.
  }];
}

def SequentialToLoopsPass : Pass<"kernel-sequential-to-loops"> {
  let summary = "Turn sequential axes into loops inside the parallel ones";
  let description = [{
    Undeclared axes count as sequential. The scratch of a grid becomes
    `kernel.scratch` before the loops, and reports record their grid point. Does
    the work of `kernel-lower-block-specs` first.
  }];
}

def LowerGridOrderPass : Pass<"kernel-lower-grid-order"> {
  let summary = "Turn `order` and `persistent` into `planar_snake` and `nd_loop`";
  let description = [{
    On a grid that has either, does the work of `kernel-sequential-to-loops`
    first.
  }];
}

def DecomposeOpsPass : Pass<"kernel-decompose-ops"> {
  let summary = "Express some ops through simpler ones";
  let description = [{
    `argmax` and `argmin` become reductions, plain sums of f16 and bf16 become
    sums of f32, `copy` becomes loads and stores, and `scf.index_switch` becomes
    `scf.if`.
  }];
}

def GathersToViewsPass : Pass<"kernel-gathers-to-views"> {
  let summary = "Turn index tiles that are affine in iotas into strided views";
  let description = [{
    Each dimension of the ref must follow at most one dimension of the tile,
    with a constant positive step. A mask of the form `index < limit` becomes
    padding where a masked position gives zero.
  }];
}

def FoldViewsPass : Pass<"kernel-fold-views"> {
  let summary = "Merge a view of a view into one view";
  let description = [{
    Only where the bounds of the view in between cut nothing off.
  }];
}

def HoistInvariantsPass : Pass<"kernel-hoist-invariants"> {
  let summary = "Move invariant scalars and views out of loops";
  let description = [{
    Tiles stay, since computing one again is often cheaper than keeping it. A
    scalar load from an `in` argument moves if it is sure to run.
  }];
}

def PeelStepsPass : Pass<"kernel-peel-steps"> {
  let summary = "Move first-step and last-step branches out of loops";
  let description = [{
    `if (k == 0)` moves before its loop and `if (k == n - 1)` after it, under a
    test that the loop runs, where their effects allow. The rest of the body is
    not duplicated.
  }];
}

def PromoteRefsPass : Pass<"kernel-promote-refs"> {
  let summary = "Turn scratch and revisited views into loop-carried tiles";
  let description = [{
    Applies to a `kernel.scratch` without indexed accesses or views, and to an
    invariant ref that a loop reads and writes whole.
  }];
}

def SinkConstantsPass : Pass<"kernel-sink-constants"> {
  let summary = "Copy tile constants into the grids that use them";
  let description = [{
    Afterwards no tile crosses into a grid.
  }];
}

def StripTracesPass : Pass<"kernel-strip-traces"> {
  let summary = "Remove every `kernel.trace_value`";
}

#endif // KERNELC_DIALECT_KERNEL_TRANSFORMS_PASSES_TD
