// RUN: kernel-opt %s --kernel-gathers-to-views --canonicalize | FileCheck %s

!lanes = tensor<4xi32>
!plane = tensor<4x3xi32>
!vector = !kernel.ref<16xi32>
!matrix = !kernel.ref<8x8xi32>
!array = !kernel.ref<?xi32>

// The rows of the tile follow the columns of the array.
// CHECK-LABEL: @transposed
// CHECK: %[[FROM:.*]] = kernel.view %a[1 for 3, 0 for 4 step 2] :
// CHECK: %[[READ:.*]] = kernel.load %[[FROM]] :
// CHECK: %[[TILE:.*]] = kernel.transpose %[[READ]] [1, 0]
// CHECK: %[[TO:.*]] = kernel.view %b[0 for 4, 1 for 3] :
// CHECK: kernel.store %[[TILE]], %[[TO]] :
kernel.func @transposed(%a: in [8, 8] i32, %b: inout [8, 8] i32) {
  %ones = arith.constant dense<1> : !plane
  kernel.grid () {
    %lanes = kernel.iota 0 : !lanes
    %column = kernel.reshape %lanes : !lanes -> tensor<4x1xi32>
    %rows = kernel.broadcast %column dims [0, 1] : tensor<4x1xi32> -> !plane
    %even = arith.shli %rows, %ones : !plane
    %columns = kernel.iota 1 : !plane
    %shifted = arith.addi %columns, %ones : !plane
    %v = kernel.load %a[%shifted, %even] : !matrix
    kernel.store %v, %b[%rows, %shifted] : !matrix
  }
}

// CHECK-LABEL: @rotated
// CHECK: kernel.view %a[0 for 4, 0 for 2, 0 for 3] :
// CHECK: kernel.transpose %{{.*}} [1, 2, 0]
// CHECK: kernel.view %b[0 for 3, 0 for 4, 0 for 2] :
// CHECK: kernel.atomic add %{{[^[]*}} :
kernel.func @rotated(%a: in [5, 5, 5] i32, %b: inout [5, 5, 5] i32) {
  kernel.grid () {
    %i = kernel.iota 0 : tensor<2x3x4xindex>
    %j = kernel.iota 1 : tensor<2x3x4xindex>
    %k = kernel.iota 2 : tensor<2x3x4xindex>
    %v = kernel.load %a[%k, %i, %j] : !kernel.ref<5x5x5xi32>
    kernel.print "{}", %v : tensor<2x3x4xi32>
    %old = kernel.atomic add %v, %b[%j, %k, %i] : !kernel.ref<5x5x5xi32>
    kernel.print "{}", %old : tensor<2x3x4xi32>
  }
}

// A load may repeat an element. A store to the same places must stay.
// CHECK-LABEL: @repeated
// CHECK: %[[ROW:.*]] = kernel.view %a[%{{.*}}, 0 for 3] :
// CHECK: %[[READ:.*]] = kernel.load %[[ROW]] :
// CHECK: kernel.broadcast %[[READ]] dims [1]
// CHECK: kernel.store %{{.*}}, %b[%{{.*}}, %{{.*}}]
kernel.func @repeated(%a: in [8, 8] i32, %b: inout [8, 8] i32) {
  kernel.grid (%i in 2) {
    %rows = kernel.iota 0 : !plane
    %columns = kernel.iota 1 : !plane
    %v = kernel.load %a[%i, %columns] : !matrix
    %w = arith.addi %v, %rows : !plane
    kernel.store %w, %b[%i, %columns] : !matrix
  }
}

// A bound becomes padding, unless what is masked off must read something else.
// CHECK-LABEL: @masks
// CHECK: %[[EDGE:.*]] = kernel.view %a[%{{.*}} for 4] padded
// CHECK: kernel.load %[[EDGE]] :
// CHECK: %[[PLAIN:.*]] = kernel.view %a[%{{.*}} for 4] :
// CHECK: kernel.load %[[PLAIN]] mask %{{.*}} else
// CHECK: %[[SHORT:.*]] = kernel.view %b[0 for %{{.*}}] :
// CHECK: %[[TO:.*]] = kernel.view %[[SHORT]][%{{.*}} for 4] padded
// CHECK: kernel.store %{{.*}}, %[[TO]] mask %cst
kernel.func @masks(%a: in [N] i32, %b: inout [16] i32) {
  %N = kernel.size N
  %c4 = arith.constant 4 : index
  %zeros = arith.constant dense<0> : !lanes
  %nines = arith.constant dense<9> : !lanes
  %some = arith.constant dense<[true, false, true, true]> : tensor<4xi1>
  kernel.grid (%i in 4) {
    %start = arith.muli %i, %c4 : index
    %starts = kernel.broadcast %start : index -> tensor<4xindex>
    %lanes = kernel.iota 0 : tensor<4xindex>
    %at = arith.addi %starts, %lanes : tensor<4xindex>
    %limit = kernel.broadcast %N : index -> tensor<4xindex>
    %live = arith.cmpi slt, %at, %limit : tensor<4xindex>
    %v = kernel.load %a[%at] mask %live else %zeros : !array
    %w = kernel.load %a[%at] mask %live else %nines : !array
    %sum = arith.addi %v, %w : !lanes
    %chosen = arith.andi %live, %some : tensor<4xi1>
    kernel.store %sum, %b[%at] mask %chosen : !vector
  }
}

// The origin wraps in 32 bits, as the indices did.
// CHECK-LABEL: @narrow_origin
// CHECK: %[[ORIGIN:.*]] = arith.addi %{{.*}} : i32
// CHECK: %[[OFFSET:.*]] = arith.index_cast %[[ORIGIN]] : i32 to index
// CHECK: kernel.view %a[%[[OFFSET]] for 4] :
kernel.func @narrow_origin(%table: in [16] i32, %a: in [16] i32) {
  %sign = arith.constant -2147483648 : i32
  %signs = arith.constant dense<-2147483648> : !lanes
  kernel.grid () {
    %entry = kernel.load %table[0] : !vector
    %far = arith.ori %entry, %sign : i32
    %starts = kernel.broadcast %far : i32 -> !lanes
    %lanes = kernel.iota 0 : !lanes
    %away = arith.addi %starts, %lanes : !lanes
    %back = arith.addi %away, %signs : !lanes
    %at = arith.extsi %back : !lanes to tensor<4xi64>
    %v = kernel.load %a[%at] : !vector
    kernel.print "{}", %v : !lanes
  }
}

// CHECK-LABEL: @advanced
// CHECK: scf.for %[[K:.*]] = %c0 to %c12 step %c4 {
// CHECK-NEXT: kernel.view %a[%[[K]] for 4] :
kernel.func @advanced(%a: in [16] i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %fours = arith.constant dense<4> : !lanes
  kernel.grid () {
    %lanes = kernel.iota 0 : !lanes
    %end = scf.for %k = %c0 to %c12 step %c4 iter_args(%at = %lanes) -> (!lanes) {
      %v = kernel.load %a[%at] : !vector
      kernel.print "{}", %v : !lanes
      %next = arith.addi %at, %fours : !lanes
      scf.yield %next : !lanes
    }
  }
}

// A reversal, a diagonal, two tile dimensions in one, loaded indices, and an
// i8 that wraps before it is widened.
// CHECK-LABEL: @stays
// CHECK-NOT: kernel.view
kernel.func @stays(%a: in [16] i32, %b: in [8, 8] i32, %c: in [300] i32) {
  %threes = arith.constant dense<3> : !lanes
  %high = arith.constant dense<126> : tensor<4xi8>
  %middle = arith.constant dense<128> : !lanes
  kernel.grid () {
    %lanes = kernel.iota 0 : !lanes
    %down = arith.subi %threes, %lanes : !lanes
    %reversed = kernel.load %a[%down] : !vector
    %diagonal = kernel.load %b[%lanes, %lanes] : !matrix
    %rows = kernel.iota 0 : !plane
    %columns = kernel.iota 1 : !plane
    %both = arith.addi %rows, %columns : !plane
    %sliding = kernel.load %a[%both] : !vector
    %indirect = kernel.load %a[%reversed] : !vector
    %bytes = kernel.iota 0 : tensor<4xi8>
    %wrapped = arith.addi %bytes, %high : tensor<4xi8>
    %wide = arith.extsi %wrapped : tensor<4xi8> to !lanes
    %at = arith.addi %wide, %middle : !lanes
    %jumping = kernel.load %c[%at] : !kernel.ref<300xi32>
    kernel.print "{} {} {} {}", %diagonal, %sliding, %indirect, %jumping
        : !lanes, !plane, !lanes, !lanes
  }
}

// CHECK-LABEL: @needless_mask
// CHECK:       kernel.load %x : !kernel.ref<4xf32>
// CHECK:       kernel.store %{{.*}}, %y mask
kernel.func @needless_mask(%x: in [4] f32, %y: inout [4] f32) {
  kernel.grid () {
    %lanes = kernel.iota 0 : !lanes
    %three = arith.constant dense<3> : !lanes
    %zeros = arith.constant dense<0.0> : tensor<4xf32>
    %all = arith.cmpi sle, %lanes, %three : !lanes
    %some = arith.cmpi slt, %lanes, %three : !lanes
    %tile = kernel.load %x mask %all else %zeros : !kernel.ref<4xf32>
    kernel.store %tile, %y mask %some : !kernel.ref<4xf32>
  }
}
