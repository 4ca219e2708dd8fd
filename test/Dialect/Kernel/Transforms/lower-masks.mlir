// RUN: kernel-opt %s --kernel-lower-masks | FileCheck %s \
// RUN:   --implicit-check-not=kernel.mask --implicit-check-not=kernel.temporary \
// RUN:   --implicit-check-not=scf.while --implicit-check-not=kernel.reduce \
// RUN:   --implicit-check-not=math.exp --implicit-check-not='x{{i64|index}}>' \
// RUN:   --implicit-check-not='{{(div|rem).i .*tensor}}' \
// RUN:   --implicit-check-not='cmpi {{.*}}tensor<{{8x16|16x8}}'

// A causal row is a run of full blocks, then one of partial blocks. The mask and
// the lengths together cost one comparison for each element.
// CHECK-LABEL: @causal_row
// CHECK:       %[[FULL:.*]] = scf.for %{{.*}} = %{{.*}} to %[[DIAGONAL:.*]] step %{{.*}} iter_args(%[[TILE:.*]] =
// CHECK-NEXT:    math.exp %[[TILE]]
// CHECK-NEXT:    scf.yield
// CHECK:       scf.for %{{.*}} = %[[DIAGONAL]] to %{{.*}} iter_args(%[[TILE:.*]] = %[[FULL]])
// CHECK-NOT:     scf.if
// CHECK:         %[[HOLDS:.*]] = arith.cmpi slt, {{.*}} : tensor<8x16xi32>
// CHECK:         %[[MASKED:.*]] = arith.select %[[HOLDS]], %[[TILE]],
// CHECK-NEXT:    math.exp %[[MASKED]]
kernel.func @causal_row(%x: inout [8, 16] f32, %lengths: in [Q, K] i8) {
  %q = kernel.size Q
  %k = kernel.size K
  %mask = kernel.mask.causal
  %plan = kernel.mask.plan %mask lengths [%q, %k] blocks [8, 16]
  kernel.grid (%i in %q) {
    %fill = arith.constant 0.0 : f32
    %first = kernel.load %x : !kernel.ref<8x16xf32>
    %last = kernel.mask.for_each %j in %plan row %i iter_args(%tile = %first) -> (tensor<8x16xf32>) {
      %masked = kernel.mask.apply %plan block [%i, %j] to %tile else %fill : tensor<8x16xf32>
      %next = math.exp %masked : tensor<8x16xf32>
      kernel.yield %next : tensor<8x16xf32>
    }
    kernel.store %last, %x : !kernel.ref<8x16xf32>
  }
}

// A conjunction of bands is a band: two rounds, and no block is classified. The
// spans follow the rows of the tile, which here are keys.
// CHECK-LABEL: @window_column
// CHECK:       scf.for %{{.*}} = %c0{{.*}} to %c2
// CHECK:         scf.for
// CHECK:           %[[BEGIN:.*]] = kernel.broadcast %{{.*}} dims [0] : tensor<16xi32>
// CHECK:           arith.cmpi sge, %{{.*}}, %[[BEGIN]] : tensor<16x8xi32>
// CHECK:           arith.cmpi slt, {{.*}} : tensor<16x8xi32>
// CHECK:           math.exp
// CHECK:         scf.for
// CHECK-NEXT:      kernel.load
// CHECK-NEXT:      math.exp
kernel.func @window_column(%x: inout [16, 8] f32, %lengths: in [Q, W] i8) {
  %q = kernel.size Q
  %w = kernel.size W
  %causal = kernel.mask.causal
  %local = kernel.mask.local left %w right %w
  %mask = kernel.mask.and %causal, %local
  %plan = kernel.mask.plan %mask lengths [%q, %q] blocks [8, 16]
  kernel.grid (%j in %q) {
    %fill = arith.constant 0.0 : f32
    kernel.mask.for_each %i in %plan column %j {
      %tile = kernel.load %x : !kernel.ref<16x8xf32>
      %masked = kernel.mask.apply %plan block [%i, %j] to %tile transposed else %fill : tensor<16x8xf32>
      %next = math.exp %masked : tensor<16x8xf32>
      kernel.store %next, %x : !kernel.ref<16x8xf32>
    }
  }
}

// Without an apply of its own block, a body is not copied.
// CHECK-LABEL: @no_apply
// CHECK:       scf.for
// CHECK-NEXT:    kernel.print
// CHECK-NOT:   kernel.print
kernel.func @no_apply(%lengths: in [Q] i8) {
  %q = kernel.size Q
  %mask = kernel.mask.chunked_causal %q
  %plan = kernel.mask.plan %mask lengths [%q, %q] blocks [8, 16]
  kernel.grid (%i in %q) {
    kernel.mask.for_each %j in %plan row %i {
      kernel.print "{}", %j : index
    }
  }
}

// An apply on its own tests for a full block. Chunks divide no tile.
// CHECK-LABEL: @lone_apply
// CHECK:       %[[TILE:.*]] = kernel.load
// CHECK:       scf.if
// CHECK-NEXT:    scf.yield %[[TILE]]
// CHECK-NEXT:  else
// CHECK:         arith.cmpi sge, {{.*}} : tensor<8x16xi32>
// CHECK:         arith.cmpi slt, {{.*}} : tensor<8x16xi32>
kernel.func @lone_apply(%x: inout [8, 16] f32, %lengths: in [Q, C] i8) {
  %q = kernel.size Q
  %c = kernel.size C
  %mask = kernel.mask.chunked_causal %c
  %plan = kernel.mask.plan %mask lengths [%q, %q] blocks [8, 16]
  kernel.grid (%i in %q, %j in %q) {
    %fill = arith.constant 0.0 : f32
    %tile = kernel.load %x : !kernel.ref<8x16xf32>
    %masked = kernel.mask.apply %plan block [%i, %j] to %tile else %fill : tensor<8x16xf32>
    kernel.store %masked, %x : !kernel.ref<8x16xf32>
  }
}

// Intervals settle a choice among bands, and segments never need a look.
// CHECK-LABEL: @classify_by_intervals
// CHECK-NOT:   {{scf\.|tensor|kernel.load}}
// CHECK:       kernel.print
kernel.func @classify_by_intervals(%ids: in [Q] i32) {
  %q = kernel.size Q
  %causal = kernel.mask.causal
  %local = kernel.mask.local left %q
  %heads = kernel.mask.per_head %causal, %local
  %same = kernel.mask.segments %ids, %ids : !kernel.ref<?xi32>, !kernel.ref<?xi32>
  %mask = kernel.mask.and %heads, %same
  %plan = kernel.mask.plan %mask lengths [%q, %q] blocks [8, 16]
  kernel.grid (%h in 2, %i in %q, %j in %q) {
    %kind = kernel.mask.classify %plan head %h block [%i, %j]
    kernel.print "{}", %kind : i32
  }
}

// Two partial operands may cover a block between them, so only then is the tile
// evaluated. The scan for runs carries no tile.
// CHECK-LABEL: @union
// CHECK:       scf.for
// CHECK:         scf.while {{.*}} : (index, index, index, i32) ->
// CHECK:           scf.if
// CHECK:             scf.if
// CHECK:             else
// CHECK:               kernel.reduce arith.andi {{.*}} : tensor<4x4xi1>
// CHECK:         scf.for
// CHECK:           math.exp
// CHECK:         scf.for
// CHECK-NEXT:      math.exp
kernel.func @union(%x: inout [4, 4] f32, %lengths: in [Q, W] i8) {
  %q = kernel.size Q
  %w = kernel.size W
  %local = kernel.mask.local left %w right %w
  %chunks = kernel.mask.chunked_causal %w
  %mask = kernel.mask.or %local, %chunks
  %plan = kernel.mask.plan %mask lengths [%q, %q] blocks [4, 4]
  kernel.grid (%i in %q) {
    %fill = arith.constant 0.0 : f32
    %first = kernel.load %x : !kernel.ref<4x4xf32>
    %last = kernel.mask.for_each %j in %plan row %i iter_args(%tile = %first) -> (tensor<4x4xf32>) {
      %masked = kernel.mask.apply %plan block [%i, %j] to %tile else %fill : tensor<4x4xf32>
      %next = math.exp %masked : tensor<4x4xf32>
      kernel.yield %next : tensor<4x4xf32>
    }
    kernel.store %last, %x : !kernel.ref<4x4xf32>
  }
}

// A grid classifies a dense mask once; its users read only the table.
// CHECK-LABEL: @dense_table
// CHECK:       %[[TABLE:.*]] = kernel.temporary({{.*}}) : !kernel.ref<?x?x?xi8>
// CHECK-NEXT:  kernel.grid ({{.*}} parallel, {{.*}} parallel, {{.*}} parallel)
// CHECK:         kernel.reduce arith.ori
// CHECK:         kernel.reduce arith.andi
// CHECK:         kernel.store %{{.*}}, %[[TABLE]]
// CHECK:       kernel.grid
// CHECK-NOT:     view %allowed
// CHECK:         scf.while
// CHECK:           kernel.load %[[TABLE]]
// CHECK-NOT:     view %allowed
// CHECK:         kernel.print
kernel.func @dense_table(%allowed: in [Q, K] i1) {
  %q = kernel.size Q
  %k = kernel.size K
  %mask = kernel.mask.dense %allowed : !kernel.ref<?x?xi1>
  %plan = kernel.mask.plan %mask lengths [%q, %k] blocks [4, 4]
  kernel.grid (%i in %q) {
    kernel.mask.for_each %j in %plan row %i {
      kernel.print "{}", %j : index
    }
  }
}
