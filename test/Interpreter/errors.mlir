// Rules that only a launch can check.

// RUN: %python -c "import numpy; numpy.save(r'%t.npy', numpy.zeros((3, 0), dtype='i4'))"
// DEFINE: %{run} = not kernel-run %s --device interp --input %t.npy --kernel

// RUN: %{run} step 2>&1 | FileCheck %s --check-prefix=STEP
kernel.func @step(%x: in [Three, Zero] i32) {
  %zero = kernel.size Zero
  kernel.grid (%i in 1) {
    // STEP: errors.mlir:[[@LINE+1]]:{{[0-9]+}}: invalid loop at grid point (0): the step of scf.for must be positive, but is 0
    scf.for %j = %i to %i step %zero {
    }
  }
}

// RUN: %{run} tiling 2>&1 | FileCheck %s --check-prefix=TILING
kernel.func @tiling(%x: in [Three, Zero] i32) {
  %three = kernel.size Three
  kernel.grid (%i in 1) {
    // TILING: the tiling [2] must divide the extents [3]
    kernel.nd_loop (%j) in [%three] worker %i of %three tiling [2] {
    }
  }
}

// RUN: %{run} chunk 2>&1 | FileCheck %s --check-prefix=CHUNK
kernel.func @chunk(%x: in [Three, Zero] i32) {
  %zero = kernel.size Zero
  // CHUNK: invalid mask outside any grid: the chunk size must be positive, but is 0
  %mask = kernel.mask.chunked_causal %zero
}

// RUN: %{run} copy_shapes 2>&1 | FileCheck %s --check-prefix=SHAPES
kernel.func @copy_shapes(%x: in [Three, Zero] i32) {
  %three = kernel.size Three
  %t = kernel.temporary(%three, %three) : !kernel.ref<?x?xi32>
  kernel.grid () {
    // SHAPES: invalid copy at grid point (): the refs must have one shape, but have [3, 0] and [3, 3]
    kernel.copy %x to %t : !kernel.ref<?x?xi32>, !kernel.ref<?x?xi32>
  }
}

// The first copy interleaves its refs, which is no overlap.
// RUN: %{run} copy_overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
kernel.func @copy_overlap(%x: in [Three, Zero] i32) {
  kernel.grid (%i in 2) scratch(%s: [8] i32) {
    %odd = kernel.view %s[1 for 3 step 2] : !kernel.ref<8xi32>
    %other = kernel.view %s[%i for 3 step 2] : !kernel.ref<8xi32>
    // OVERLAP: invalid copy at grid point (1): the refs must not overlap, but both hold element [1] of the grid's scratch 0
    kernel.copy %odd to %other : !kernel.ref<3xi32>, !kernel.ref<3xi32>
  }
}

// RUN: %{run} deadlock 2>&1 | FileCheck %s --check-prefix=DEADLOCK
kernel.func @deadlock(%x: in [Three, Zero] i32) {
  %lock = kernel.temporary : !kernel.ref<1xi1>
  %false = arith.constant false
  %true = arith.constant true
  kernel.grid () {
    kernel.store %false, %lock[0] : !kernel.ref<1xi1>
  }
  kernel.grid (%i in 2 parallel) {
    // DEADLOCK: errors.mlir:[[@LINE+1]]:{{[0-9]+}}: endless loop at grid point (1):
    scf.while : () -> () {
      %busy = kernel.atomic exchange %true, %lock[0] : !kernel.ref<1xi1>
      scf.condition(%busy)
    } do {
      scf.yield
    }
  }
}

// RUN: %{run} huge_grid 2>&1 | FileCheck %s --check-prefix=GRID
kernel.func @huge_grid(%x: in [Three, Zero] i32) {
  %n = arith.constant 0x100000000 : index
  // GRID: invalid extents outside any grid: the product of [4294967296, 4294967296] overflows 64 bits
  kernel.grid (%i in %n, %j in %n) {
  }
}

// Under a sanitizer, `new` aborts instead of throwing.
// RUN: %if uninstrumented %{ \
// RUN:   %{run} huge_temporary 2>&1 | FileCheck %s --check-prefix=MEMORY %}
// RUN: %{run} overflowing_temporary 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: errors.mlir:{{[0-9:]+}} out of memory outside any grid: kernel.temporary needs more
kernel.func @huge_temporary(%x: in [Three, Zero] i32) {
  %n = arith.constant 0x80000000000000 : index
  %t = kernel.temporary(%n) : !kernel.ref<?xf64>
}
kernel.func @overflowing_temporary(%x: in [Three, Zero] i32) {
  %n = arith.constant 0x100000000 : index
  %t = kernel.temporary(%n, %n) : !kernel.ref<?x?xf64>
}

// The assert is the error, not the access that it guards.
// RUN: %{run} assert 2>&1 | FileCheck %s --check-prefix=ASSERT
kernel.func @assert(%x: in [Three, Zero] i32) {
  %three = kernel.size Three
  %t = kernel.temporary(%three) : !kernel.ref<?xi1>
  kernel.grid (%i in 5 parallel) {
    %inside = arith.cmpi slt, %i, %three : index
    // ASSERT: errors.mlir:[[@LINE+1]]:{{[0-9]+}}: assertion failed at grid point (3): too far
    kernel.assert %inside, "too far" : i1
    kernel.store %inside, %t[%i] : !kernel.ref<?xi1>
  }
}

// Reports that name their own points come back in the order of those.
// RUN: %{run} points 2>&1 | FileCheck %s --check-prefix=POINTS
kernel.func @points(%x: in [Three, Zero] i32) {
  %three = kernel.size Three
  %two = arith.constant 2 : index
  kernel.grid (%i in 4) {
    %point = arith.subi %three, %i : index
    %early = arith.cmpi slt, %point, %two : index
    // POINTS: step 3
    // POINTS-NEXT: step 2
    // POINTS-NEXT: assertion failed at grid point (2, 3): late
    kernel.assert %early, "late" : i1 at [%point, %three]
    kernel.print "step {}", %i : index at [%point, %three]
  }
  kernel.grid () {
    // POINTS-NOT: cancelled
    kernel.print "cancelled"
  }
}
