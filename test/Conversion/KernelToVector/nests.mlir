// RUN: kernel-opt %s --kernel-cpu-bufferize --convert-kernel-to-vector --canonicalize --cse \
// RUN:   | FileCheck %s
// RUN: kernel-opt %s --kernel-cpu-bufferize --convert-kernel-to-vector=unit-stride=false \
// RUN:   | FileCheck %s --check-prefix=STRIDED

// The loop over the interior checks nothing; a masked loop takes over from it.
// CHECK-LABEL: llvm.func internal @grid.edges.0
// CHECK:      scf.for %{{.*}} = %{{.*}} to %[[SAFE:[0-9]+]] step %c8_i64
// CHECK-NOT:    arith.cmpi
// CHECK:        llvm.load {{.*}} -> vector<8xf32>
// CHECK-NOT:    arith.cmpi
// CHECK:        llvm.store {{.*}} : vector<8xf32>
// CHECK-NEXT: }
// CHECK:      scf.for %{{.*}} = %[[SAFE]] to %c4096_i64 step %c8_i64
// CHECK:        %[[MAPPED:.*]] = arith.select {{.*}} : !llvm.ptr
// CHECK:        llvm.intr.masked.load %[[MAPPED]]
// CHECK:        llvm.intr.masked.store
// STRIDED-LABEL: llvm.func internal @grid.edges.0
// STRIDED: llvm.intr.masked.gather
// STRIDED: llvm.intr.masked.scatter
kernel.func @edges(%y: inout [N] f32) {
  kernel.grid (%i in 4 parallel) {
    %block = kernel.view %y[%i for 4096] padded : !kernel.ref<?xf32>
    %t = kernel.load %block : !kernel.ref<4096xf32>
    %negated = arith.negf %t : tensor<4096xf32>
    kernel.store %negated, %block : !kernel.ref<4096xf32>
  }
}

// Static bounds need no masked loop, and a long sum takes four registers.
// CHECK-LABEL: llvm.func internal @grid.sum.0
// CHECK:         scf.for {{.*}} step %c32_i64 iter_args
// CHECK:           arith.addf {{.*}} : vector<32xf32>
// CHECK-NEXT:      scf.yield
// CHECK-NOT:     masked
// CHECK:         llvm.return
kernel.func @sum(%x: in [1024] f32, %y: out [] f32) {
  kernel.grid () {
    %t = kernel.load %x : !kernel.ref<1024xf32>
    %sum = kernel.reduce arith.addf %t over [0] : tensor<1024xf32>
    kernel.store %sum, %y : !kernel.ref<f32>
  }
}

// A maximum compares integers, and only the masked loop tests the column.
// CHECK-LABEL: llvm.func internal @grid.maximum.0
// CHECK:     scf.for {{.*}} step %c16_i64 iter_args
// CHECK-NOT:   arith.cmpi
// CHECK:       arith.maxsi {{.*}} : vector<16xi32>
// CHECK:     scf.for {{.*}} step %c16_i64 iter_args
// CHECK:       arith.cmpi slt
// CHECK-NOT: arith.maximumf
// CHECK:     llvm.return
kernel.func @maximum(%x: in [128] f32, %n: in [] i32, %y: out [] f32) {
  kernel.grid () {
    %length = kernel.load %n : !kernel.ref<i32>
    %bound = kernel.broadcast %length : i32 -> tensor<128xi32>
    %column = kernel.iota 0 : tensor<128xi32>
    %inside = arith.cmpi slt, %column, %bound : tensor<128xi32>
    %t = kernel.load %x mask %inside : !kernel.ref<128xf32>
    %max = kernel.reduce arith.maximumf %t over [0] : tensor<128xf32>
    kernel.store %max, %y : !kernel.ref<f32>
  }
}

// Two passes over a row fetch the next rows of both arrays.
// CHECK-LABEL: llvm.func internal @grid.passes.0
// CHECK:     llvm.intr.prefetch
// CHECK:     llvm.intr.prefetch
// CHECK:     llvm.return
kernel.func @passes(%x: in [64, 256] f32, %y: out [64, 256] f32) {
  kernel.grid (%i in 64 parallel) {
    %source = kernel.view %x[%i, 0 for 256] : !kernel.ref<64x256xf32>
    %target = kernel.view %y[%i, 0 for 256] : !kernel.ref<64x256xf32>
    %t = kernel.load %source : !kernel.ref<256xf32>
    %sum = kernel.reduce arith.addf %t over [0] : tensor<256xf32>
    %sums = kernel.broadcast %sum : f32 -> tensor<256xf32>
    %shares = arith.divf %t, %sums : tensor<256xf32>
    kernel.store %shares, %target : !kernel.ref<256xf32>
  }
}

// Gathering rows is no gather along them.
// CHECK-LABEL: llvm.func internal @grid.rows.0
// CHECK-NOT: llvm.intr.masked.gather
// CHECK:     llvm.intr.masked.load
// CHECK-NOT: llvm.intr.masked.gather
// CHECK:     llvm.return
kernel.func @rows(%ids: in [4] i32, %table: in [V, 64] f32, %y: out [4, 64] f32) {
  kernel.grid () {
    %id = kernel.load %ids : !kernel.ref<4xi32>
    %row = kernel.broadcast %id dims [0] : tensor<4xi32> -> tensor<4x64xi32>
    %column = kernel.iota 1 : tensor<4x64xi32>
    %t = kernel.load %table[%row, %column] : !kernel.ref<?x64xf32>
    kernel.store %t, %y : !kernel.ref<4x64xf32>
  }
}

// Nor do the lanes of a map gather what lies side by side.
// CHECK-LABEL: llvm.func internal @grid.columns.0
// CHECK-NOT: llvm.intr.masked.gather
// CHECK:     llvm.intr.masked.load
// CHECK-NOT: llvm.intr.masked.scatter
// CHECK:     llvm.intr.masked.store
// CHECK:     llvm.return
kernel.func @columns(%x: in [R, C] f32, %y: out [C] f32) {
  %R = kernel.size R
  kernel.grid () {
    %lanes = kernel.iota 0 : tensor<64xindex>
    kernel.map (%lane = %lanes) : tensor<64xindex> {
      %column = arith.addi %lane, %R : index
      %value = kernel.load %x[3, %column] : !kernel.ref<?x?xf32>
      kernel.store %value, %y[%lane] : !kernel.ref<?xf32>
    }
  }
}

// A wide value anywhere in a map costs it no lanes.
// CHECK-LABEL: llvm.func internal @grid.wide.0
// CHECK: arith.extsi {{.*}} to vector<8xi64>
kernel.func @wide(%x: in [64] i32, %y: out [64] i64) {
  kernel.grid () {
    %t = kernel.load %x : !kernel.ref<64xi32>
    kernel.map (%n = %t) : tensor<64xi32> {
      %zero = arith.constant 0 : i32
      %positive = arith.cmpi sgt, %n, %zero : i32
      scf.if %positive {
        %long = arith.extsi %n : i32 to i64
        kernel.store %long, %y[%n] : !kernel.ref<64xi64>
      }
    }
  }
}

// Lanes that disagree on a loop run it together while any is active.
// CHECK-LABEL: llvm.func internal @grid.lanes.0
// CHECK: scf.while
// CHECK:   arith.cmpi slt, {{.*}} : vector<8xi32>
// CHECK:   vector.reduction <or>
// CHECK:   arith.muli {{.*}} : vector<8xi32>
// CHECK:   arith.select
kernel.func @lanes(%y: inout [64] i32) {
  kernel.grid () {
    %t = kernel.load %y : !kernel.ref<64xi32>
    %factorials = kernel.map (%n = %t) : tensor<64xi32> -> tensor<64xi32> {
      %one = arith.constant 1 : i32
      %all = scf.for %i = %one to %n step %one iter_args(%p = %n) -> i32 : i32 {
        %next = arith.muli %p, %i : i32
        scf.yield %next : i32
      }
      kernel.yield %all : i32
    }
    kernel.store %factorials, %y : !kernel.ref<64xi32>
  }
}
