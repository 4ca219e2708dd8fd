// RUN: kernel-opt %s --verify-roundtrip | FileCheck %s
// RUN: kernel-opt %s --mlir-print-op-generic | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --mlir-print-debuginfo | kernel-opt | kernel-opt | FileCheck %s

// CHECK:      kernel.func @signature(
// CHECK-SAME:   %x: in [M, N] ui8, %scalar: in [] bf16, %flags: inout [0, 3] i1,
// CHECK-SAME:   %y: out [(M + 1) floordiv 2, M * N, N ceildiv (M mod 7), M - N * 2 - 1, M - (N + M mod 2)] f64)
// CHECK-SAME:   attributes {my.note = 1 : i64} {
// CHECK-NEXT:   %N = kernel.size N
// CHECK-NEXT:   kernel.dim %x, 1 : !kernel.ref<?x?xi8>
// CHECK-NEXT:   kernel.load %scalar : !kernel.ref<bf16>
kernel.func @signature(%x: in [M, N] ui8, %scalar: in [] bf16, %flags: inout [0, 3] i1,
    %y: out [(M + 1) floordiv 2, M * N, N ceildiv (M mod 7), M - 2 * N -1, M - (N + M mod 2)] f64)
    attributes {my.note = 1} {
  %n = kernel.size N
  %columns = kernel.dim %x, 1 : !kernel.ref<?x?xi8>
  %value = kernel.load %scalar[] : !kernel.ref<bf16>
}

// CHECK-LABEL: kernel.func @empty() {
// CHECK-NEXT:  }
kernel.func @empty() {
}

// CHECK-LABEL: @grids
kernel.func @grids(%a: in [M, N] f32, %table: in [T] i32, %c: out [M, N] f32) {
  %m = kernel.size M
  // CHECK: %[[ROWS:.*]] = kernel.block_spec %a [128, squeezed] (%[[I:.*]], %{{.*}}, %{{.*}}) -> (%[[I]], -1)
  %rows = kernel.block_spec %a [128, squeezed] (%i, %j, %k) -> (%i, -1)
  // CHECK-NEXT: kernel.block_spec %a [element 3, 5] () -> (%M, 0) attributes {my.note}
  %fixed = kernel.block_spec %a [element 3, 5] () -> (%m, 0) attributes {my.note}
  // CHECK-NEXT: %[[PAGES:.*]] = kernel.block_spec %c [squeezed, element 8 pad(1, 2)] (%[[I:.*]], %[[J:.*]], %{{.*}}) {
  // CHECK-NEXT:   kernel.load %table[%[[I]]] : !kernel.ref<?xi32>
  // CHECK-NEXT:   %[[ROW:.*]] = arith.index_cast
  // CHECK-NEXT:   kernel.yield %[[ROW]], %[[J]] : index, index
  %pages = kernel.block_spec %c [squeezed, element 8 pad(1, 2)] (%i, %j, %k) {
    %page = kernel.load %table[%i] : !kernel.ref<?xi32>
    %row = arith.index_cast %page : i32 to index
    kernel.yield %row, %j : index, index
  }

  // CHECK:      %c4 = arith.constant 4 : index
  // CHECK-NEXT: kernel.grid (%{{.*}} in %M parallel, %{{.*}} in %c4 parallel, %{{.*}} in %M sequential)
  // CHECK-SAME:   blocks(%[[X:.*]] = %[[ROWS]], %{{.*}} = %[[PAGES]])
  // CHECK-SAME:   scratch(%{{.*}}: [2, 128] f32, %[[COUNT:.*]]: [] index)
  // CHECK-SAME:   order <minor 1, width 4> persistent attributes {my.note} {
  // CHECK-NEXT:   kernel.load %[[X]] : !kernel.ref<128xf32>
  // CHECK-NEXT:   kernel.load %[[COUNT]] : !kernel.ref<index>
  kernel.grid (%i in %m parallel, %j in 4 parallel, %k in %m sequential)
      blocks(%x = %rows, %y = %pages) scratch(%acc: [2, 128] f32, %count: [] index)
      order <minor 1, width 4> persistent attributes {my.note} {
    %tile = kernel.load %x : !kernel.ref<128xf32>
    %seen = kernel.load %count : !kernel.ref<index>
  }
  // CHECK: kernel.grid (%{{.*}} in %M) {
  kernel.grid (%i in %m) {
  }
  // CHECK: kernel.grid () {
  kernel.grid () {
  }
}

// CHECK-LABEL: @schedules
kernel.func @schedules(%a: in [M, N] f32) {
  %m = kernel.size M
  %n = kernel.size N
  // CHECK: %[[WORKERS:.*]] = kernel.num_workers
  %workers = kernel.num_workers
  // CHECK: kernel.planar_snake %M in [%M, %N] minor 0 width 2
  %row, %column = kernel.planar_snake %m in [%m, %n] minor 0 width 2
  // CHECK: kernel.grid (%[[P:.*]] in
  kernel.grid (%p in %workers) {
    // CHECK:      kernel.nd_loop (%{{.*}}, %{{.*}}) in [%M, %c6] worker %[[P]] of %[[WORKERS]] tiling [1, 3]
    // CHECK-SAME:   step(%[[DONE:.*]], %[[TOTAL:.*]]) iter_args(%[[SUM:.*]] = %N) -> (index) {
    // CHECK-NEXT:   %[[LEFT:.*]] = arith.subi %[[TOTAL]], %[[DONE]]
    // CHECK-NEXT:   arith.addi %[[SUM]], %[[LEFT]]
    %sum = kernel.nd_loop (%r, %c) in [%m, 6] worker %p of %workers tiling [1, 3]
        step(%done, %total) iter_args(%partial = %n) -> (index) {
      %left = arith.subi %total, %done : index
      %next = arith.addi %partial, %left : index
      kernel.yield %next : index
    }
    // CHECK:      kernel.nd_loop (%[[R:.*]]) in [%M] worker %c0 of %c1 iter_args(%[[X:.*]] = %N) -> (index) {
    // CHECK-NEXT:   arith.subi %[[R]], %[[X]]
    %last = kernel.nd_loop (%r) in [%m] worker 0 of 1 iter_args(%x = %n) -> (index) {
      %next = arith.subi %r, %x : index
      kernel.yield %next : index
    }
    // CHECK:      kernel.nd_loop () in [] worker %[[P]] of %[[WORKERS]] {
    // CHECK-NEXT: }
    kernel.nd_loop () in [] worker %p of %workers {
    }
  }
}
