// Work along rows, long enough for vectors of several registers.

kernel.func @row_extremes(%x: in [8, 531] $T, %high: out [8] $T, %low: out [8] $T) {
  kernel.grid () {
    %t = kernel.load %x : !kernel.ref<8x531x$T>
    %max = kernel.reduce arith.maximumf %t over [1] : tensor<8x531x$T>
    %min = kernel.reduce arith.minimumf %t over [1] : tensor<8x531x$T>
    kernel.store %max, %high : !kernel.ref<8x$T>
    kernel.store %min, %low : !kernel.ref<8x$T>
  }
}

kernel.func @rows_cut_short(%lengths: in [R] i32, %x: in [R, 150] f32,
    %kept: out [R, 150] f32, %sums: out [R] f32) {
  %R = kernel.size R
  kernel.grid (%r in %R parallel) {
    %length = kernel.load %lengths[%r] : !kernel.ref<?xi32>
    %bound = kernel.broadcast %length : i32 -> tensor<150xi32>
    %column = kernel.iota 0 : tensor<150xi32>
    %inside = arith.cmpi slt, %column, %bound : tensor<150xi32>
    %row = kernel.view %x[%r, 0 for 150] : !kernel.ref<?x150xf32>
    %ones = arith.constant dense<1.0> : tensor<150xf32>
    %t = kernel.load %row mask %inside else %ones : !kernel.ref<150xf32>
    %sum = kernel.reduce arith.addf %t over [0] : tensor<150xf32>
    kernel.store %sum, %sums[%r] : !kernel.ref<?xf32>
    %target = kernel.view %kept[%r, 0 for 150] : !kernel.ref<?x150xf32>
    kernel.store %t, %target : !kernel.ref<150xf32>
  }
}

// Neighbouring nests that share a load, with a store to its array between them.
kernel.func @sibling_nests(%x: inout [5, 83] f32, %y: out [5, 83] f32,
    %before: out [5] f32, %after: out [5] f32) {
  kernel.grid () {
    %old = kernel.load %x : !kernel.ref<5x83xf32>
    %squares = arith.mulf %old, %old : tensor<5x83xf32>
    %first = kernel.reduce arith.addf %squares over [1] : tensor<5x83xf32>
    %doubled = arith.addf %old, %old : tensor<5x83xf32>
    kernel.store %doubled, %x : !kernel.ref<5x83xf32>
    %new = kernel.load %x : !kernel.ref<5x83xf32>
    %again = arith.mulf %new, %new : tensor<5x83xf32>
    kernel.store %again, %y : !kernel.ref<5x83xf32>
    %second = kernel.reduce arith.maximumf %new over [1] : tensor<5x83xf32>
    kernel.store %first, %before : !kernel.ref<5xf32>
    kernel.store %second, %after : !kernel.ref<5xf32>
  }
}
