// RUN: kernel-opt %s --kernel-lower-schedules | FileCheck %s

// Every divisor is a positive constant or has been raised to 1.
// CHECK-LABEL: @snake
// CHECK:       kernel.grid (%[[STEP:.*]] in %M)
// CHECK:         %[[MAJORS:.*]] = arith.maxsi %M, %c1
// CHECK:         %[[LINES:.*]] = arith.divui %[[STEP]], %[[MAJORS]]
// CHECK:         arith.divui %[[LINES]], %c4
// CHECK:         %[[RAISED:.*]] = arith.maxsi %{{.*}}, %c1
// CHECK:         %[[WIDTH:.*]] = arith.minsi %[[RAISED]], %c4
// CHECK:         arith.divui %{{.*}}, %[[WIDTH]]
// CHECK-NOT:     {{div|rem|planar_snake}}
// CHECK:         kernel.store
kernel.func @snake(%out: out [M, N] i1) {
  %m = kernel.size M
  %n = kernel.size N
  kernel.grid (%t in %m) {
    %row, %column = kernel.planar_snake %t in [%m, %n] minor 1 width 4
    %true = arith.constant true
    kernel.store %true, %out[%row, %column] : !kernel.ref<?x?xi1>
  }
}

// The loop carries the tile, then a digit for each extent and each tile size
// above 1, and never divides.
// CHECK-LABEL: @tiled_loop
// CHECK:       %[[RESULTS:.*]]:4 = scf.for {{.*}} -> (tensor<4xf32>, index, index, index)
// CHECK-NOT:     {{div|rem}}
// CHECK:         scf.yield
// CHECK:       kernel.store %[[RESULTS]]#0
kernel.func @tiled_loop(%in: in [M, N] f32, %out: out [4] f32) {
  %m = kernel.size M
  %n = kernel.size N
  %workers = kernel.num_workers
  kernel.grid (%p in %workers) {
    %zeros = arith.constant dense<0.0> : tensor<4xf32>
    %sum = kernel.nd_loop (%i, %j) in [%m, %n] worker %p of %workers tiling [2, 1]
        iter_args(%partial = %zeros) -> (tensor<4xf32>) {
      %x = kernel.load %in[%i, %j] : !kernel.ref<?x?xf32>
      %xs = kernel.broadcast %x : f32 -> tensor<4xf32>
      %next = arith.addf %partial, %xs : tensor<4xf32>
      kernel.yield %next : tensor<4xf32>
    }
    kernel.store %sum, %out : !kernel.ref<4xf32>
  }
}

// A snake along the steps of a loop adds two counters of two digits, and divides
// only by its constant width.
// CHECK-LABEL: @snake_along_steps
// CHECK:       scf.for {{.*}} -> (index, index, index, index, index)
// CHECK-NOT:     {{div|rem}}
// CHECK:         arith.divui %{{.*}}, %c5
// CHECK-NOT:     {{div|rem|planar_snake}}
// CHECK:         kernel.store
kernel.func @snake_along_steps(%out: out [M, N] i1) {
  %m = kernel.size M
  %workers = kernel.num_workers
  kernel.grid (%p in %workers) {
    kernel.nd_loop (%t) in [%m] worker %p of %workers {
      %n = kernel.size N
      %row, %column = kernel.planar_snake %t in [%m, %n] minor 1 width 5
      %true = arith.constant true
      kernel.store %true, %out[%row, %column] : !kernel.ref<?x?xi1>
    }
  }
}

// Beside a dot it divides, and carries nothing.
// CHECK-LABEL: @snake_beside_dot
// CHECK:       scf.for {{.*}} -> (index)
// CHECK:         arith.divui
// CHECK:         kernel.dot
kernel.func @snake_beside_dot(%tiles: inout [M, N, 4, 4] f32) {
  %m = kernel.size M
  %n = kernel.size N
  %workers = kernel.num_workers
  kernel.grid (%p in %workers) {
    kernel.nd_loop (%t) in [%m] worker %p of %workers {
      %row, %column = kernel.planar_snake %t in [%m, %n] minor 1 width 5
      %tile = kernel.view %tiles[%row, %column, 0 for 4, 0 for 4] : !kernel.ref<?x?x4x4xf32>
      %x = kernel.load %tile : !kernel.ref<4x4xf32>
      %square = kernel.dot %x, %x : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
      kernel.store %square, %tile : !kernel.ref<4x4xf32>
    }
  }
}
