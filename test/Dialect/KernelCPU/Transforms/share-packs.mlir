// RUN: kernel-opt %s --kernel-cpu-pack-dots --kernel-cpu-fuse --kernel-cpu-share-packs \
// RUN:   | FileCheck %s

// The left window follows the only axis, so it is private, but leaves the loop.
// Every program wants the same right windows.
// CHECK-LABEL: @shared
// CHECK:     %[[CACHE:.*]] = kernel_cpu.cache %{{.*}} of 1024 bytes
// CHECK-NOT: kernel_cpu.cache
// CHECK:     kernel.grid
// CHECK:       kernel_cpu.pack borrows -> !kernel.ref<16x16xf32>
// CHECK:       scf.for
// CHECK:         kernel_cpu.pack borrows in %[[CACHE]][
kernel.func @shared(%a: in [B, 16, 16] f32, %b: in [16, N] f32, %c: out [B, 16, N] f32) {
  %B = kernel.size B
  %N = kernel.size N
  kernel.grid (%i in %B parallel) {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %left = kernel.view %a[%i, 0 for 16, 0 for 16] : !kernel.ref<?x16x16xf32>
    scf.for %j = %c0 to %N step %c16 {
      %right = kernel.view %b[0 for 16, %j for 16] padded : !kernel.ref<16x?xf32>
      %out = kernel.view %c[%i, 0 for 16, %j for 16] padded : !kernel.ref<?x16x?xf32>
      %x = kernel.load %left : !kernel.ref<16x16xf32>
      %y = kernel.load %right : !kernel.ref<16x16xf32>
      %d = kernel.dot %x, %y : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
      kernel.store %d, %out : !kernel.ref<16x16xf32>
    }
  }
}

// A whole array is one slot. The left operand is written, so it is not shared.
// CHECK-LABEL: @whole
// CHECK: kernel_cpu.pack -> !kernel.ref<16x16xf32>
// CHECK: kernel_cpu.pack borrows in
kernel.func @whole(%a: inout [16, 16] f32, %b: in [16, 16] f32, %c: out [B, 16, 16] f32) {
  %B = kernel.size B
  kernel.grid (%i in %B parallel) {
    %out = kernel.view %c[%i, 0 for 16, 0 for 16] : !kernel.ref<?x16x16xf32>
    %x = kernel.load %a : !kernel.ref<16x16xf32>
    %y = kernel.load %b : !kernel.ref<16x16xf32>
    %d = kernel.dot %x, %y : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
    kernel.store %d, %out : !kernel.ref<16x16xf32>
  }
}

// What is packed depends on the program, not only on the window.
// CHECK-LABEL: @scaled
// CHECK-NOT: kernel_cpu.cache
kernel.func @scaled(%s: in [B] f32, %b: in [16, 16] f32, %c: out [B, 16, 16] f32) {
  %B = kernel.size B
  kernel.grid (%i in %B parallel) {
    %out = kernel.view %c[%i, 0 for 16, 0 for 16] : !kernel.ref<?x16x16xf32>
    %scale = kernel.load %s[%i] : !kernel.ref<?xf32>
    %all = kernel.broadcast %scale : f32 -> tensor<16x16xf32>
    %y = kernel.load %b : !kernel.ref<16x16xf32>
    %scaled = arith.mulf %y, %all : tensor<16x16xf32>
    %d = kernel.dot %all, %scaled : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
    kernel.store %d, %out : !kernel.ref<16x16xf32>
  }
}

// The programs share out the range of the loop, so no two want one window.
// CHECK-LABEL: @split_range
// CHECK-NOT: kernel_cpu.cache
kernel.func @split_range(%a: in [P, 16, 16] f32, %b: in [16, N] f32, %c: out [16, N] f32) {
  %P = kernel.size P
  %N = kernel.size N
  %length = arith.divui %N, %P : index
  kernel.grid (%part in %P parallel) {
    %c16 = arith.constant 16 : index
    %begin = arith.muli %part, %length : index
    %end = arith.addi %begin, %length : index
    %left = kernel.view %a[%part, 0 for 16, 0 for 16] : !kernel.ref<?x16x16xf32>
    scf.for %j = %begin to %end step %c16 {
      %right = kernel.view %b[0 for 16, %j for 16] padded : !kernel.ref<16x?xf32>
      %out = kernel.view %c[0 for 16, %j for 16] padded : !kernel.ref<16x?xf32>
      %x = kernel.load %left : !kernel.ref<16x16xf32>
      %y = kernel.load %right : !kernel.ref<16x16xf32>
      %d = kernel.dot %x, %y : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
      kernel.store %d, %out : !kernel.ref<16x16xf32>
    }
  }
}

// The first two loops pack alike, and use one cache. The third packs other
// values from the same windows, and the fourth those of another row.
// CHECK-LABEL: @equal_packs
// CHECK:     %[[PLAIN:.*]] = kernel_cpu.cache
// CHECK:     %[[NEGATED:.*]] = kernel_cpu.cache
// CHECK:     %[[LOWER:.*]] = kernel_cpu.cache
// CHECK-NOT: kernel_cpu.cache
// CHECK:     kernel_cpu.pack {{.*}}in %[[PLAIN]][
// CHECK:     kernel_cpu.pack {{.*}}in %[[PLAIN]][
// CHECK:     kernel_cpu.pack {{.*}}in %[[NEGATED]][
// CHECK:     kernel_cpu.pack {{.*}}in %[[LOWER]][
kernel.func @equal_packs(%b: in [32, N] f32, %c: inout [B, 16, 16] f32) {
  %B = kernel.size B
  %N = kernel.size N
  kernel.grid (%i in %B parallel) {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %own = kernel.view %c[%i, 0 for 16, 0 for 16] : !kernel.ref<?x16x16xf32>
    scf.for %j = %c0 to %N step %c16 {
      %right = kernel.view %b[0 for 16, %j for 16] padded : !kernel.ref<32x?xf32>
      %x = kernel.load %own : !kernel.ref<16x16xf32>
      %y = kernel.load %right : !kernel.ref<16x16xf32>
      %d = kernel.dot %x, %y : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
      kernel.store %d, %own : !kernel.ref<16x16xf32>
    }
    scf.for %j = %c16 to %N step %c16 {
      %right = kernel.view %b[0 for 16, %j for 16] padded : !kernel.ref<32x?xf32>
      %x = kernel.load %own : !kernel.ref<16x16xf32>
      %y = kernel.load %right : !kernel.ref<16x16xf32>
      %d = kernel.dot %x, %y : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
      kernel.store %d, %own : !kernel.ref<16x16xf32>
    }
    scf.for %j = %c0 to %N step %c16 {
      %right = kernel.view %b[0 for 16, %j for 16] padded : !kernel.ref<32x?xf32>
      %x = kernel.load %own : !kernel.ref<16x16xf32>
      %y = kernel.load %right : !kernel.ref<16x16xf32>
      %z = arith.negf %y : tensor<16x16xf32>
      %d = kernel.dot %x, %z : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
      kernel.store %d, %own : !kernel.ref<16x16xf32>
    }
    scf.for %j = %c0 to %N step %c16 {
      %right = kernel.view %b[16 for 16, %j for 16] padded : !kernel.ref<32x?xf32>
      %x = kernel.load %own : !kernel.ref<16x16xf32>
      %y = kernel.load %right : !kernel.ref<16x16xf32>
      %d = kernel.dot %x, %y : tensor<16x16xf32>, tensor<16x16xf32> -> tensor<16x16xf32>
      kernel.store %d, %own : !kernel.ref<16x16xf32>
    }
  }
}
