// RUN: kernel-opt %s --kernel-cpu-fuse --kernel-cpu-merge-fusions | FileCheck %s

// The exponentials reach both consumers in a register, and need no buffer.
// CHECK-LABEL: @forwarded
// CHECK-NOT:  kernel.scratch : !kernel.ref<4x64xf32>
// CHECK:      kernel_cpu.fusion {
// CHECK-NEXT:   kernel.load %x
// CHECK-NEXT:   %[[EXP:.*]] = math.exp
// CHECK-NEXT:   kernel.store %[[EXP]], %y
// CHECK-NEXT:   kernel.reduce arith.addf %[[EXP]]
kernel.func @forwarded(%x: in [4, 64] f32, %y: out [4, 64] f32, %z: out [4] f32) {
  kernel.grid () {
    %t = kernel.load %x : !kernel.ref<4x64xf32>
    %e = math.exp %t : tensor<4x64xf32>
    kernel.store %e, %y : !kernel.ref<4x64xf32>
    %sums = kernel.reduce arith.addf %e over [1] : tensor<4x64xf32>
    kernel.store %sums, %z : !kernel.ref<4xf32>
  }
}

// The consumer needs elements that the producer makes later.
// CHECK-LABEL: @transposed
// CHECK-COUNT-2: kernel_cpu.fusion
kernel.func @transposed(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid () {
    %t = kernel.load %x : !kernel.ref<8x8xf32>
    %e = math.exp %t : tensor<8x8xf32>
    %turned = kernel.transpose %e [1, 0] : tensor<8x8xf32> -> tensor<8x8xf32>
    %sum = arith.addf %e, %turned : tensor<8x8xf32>
    kernel.store %sum, %y : !kernel.ref<8x8xf32>
  }
}

// Reduces of one tile become one reduce, which loads it once.
// CHECK-LABEL: @siblings
// CHECK:      kernel_cpu.fusion {
// CHECK-NEXT:   %[[T:.*]] = kernel.load %x
// CHECK-NEXT:   %[[SQUARES:.*]] = arith.mulf %[[T]], %[[T]]
// CHECK-NEXT:   kernel.reduce %[[T]], %[[SQUARES]] over [1]
// CHECK-NEXT:     arith.maximumf
// CHECK-NEXT:     arith.addf
kernel.func @siblings(%x: in [4, 64] f32, %y: out [4] f32) {
  kernel.grid () {
    %t = kernel.load %x : !kernel.ref<4x64xf32>
    %squares = arith.mulf %t, %t : tensor<4x64xf32>
    %max = kernel.reduce arith.maximumf %t over [1] : tensor<4x64xf32>
    %sums = kernel.reduce arith.addf %squares over [1] : tensor<4x64xf32>
    %ratios = arith.divf %max, %sums : tensor<4xf32>
    kernel.store %ratios, %y : !kernel.ref<4xf32>
  }
}

// The halves of a row share nothing, so one nest updates both in place.
// CHECK-LABEL: @halves
// CHECK-NOT:     kernel.scratch
// CHECK:         kernel_cpu.fusion {
// CHECK-COUNT-2:   kernel.load
// CHECK-NOT:       kernel.load
// CHECK-NOT:     kernel_cpu.fusion
kernel.func @halves(%x: inout [64] f32) {
  kernel.grid () {
    %low = kernel.view %x[0 for 32] : !kernel.ref<64xf32>
    %high = kernel.view %x[32 for 32] : !kernel.ref<64xf32>
    %a = kernel.load %low : !kernel.ref<32xf32>
    %b = kernel.load %high : !kernel.ref<32xf32>
    %sum = arith.addf %a, %b : tensor<32xf32>
    %difference = arith.subf %a, %b : tensor<32xf32>
    kernel.store %sum, %low : !kernel.ref<32xf32>
    kernel.store %difference, %high : !kernel.ref<32xf32>
  }
}

// CHECK-LABEL: @even_and_odd
// CHECK-NOT: kernel.scratch
// CHECK:     kernel_cpu.fusion
// CHECK-NOT: kernel_cpu.fusion
kernel.func @even_and_odd(%x: inout [64] f32) {
  kernel.grid () {
    %even = kernel.view %x[0 for 32 step 2] : !kernel.ref<64xf32>
    %odd = kernel.view %x[1 for 32 step 2] : !kernel.ref<64xf32>
    %b = kernel.load %odd : !kernel.ref<32xf32>
    kernel.store %b, %even : !kernel.ref<32xf32>
  }
}

// CHECK-LABEL: @one_element_in_common
// CHECK:         kernel.scratch
// CHECK-COUNT-2: kernel_cpu.fusion
kernel.func @one_element_in_common(%x: inout [64] f32) {
  kernel.grid () {
    %low = kernel.view %x[0 for 32] : !kernel.ref<64xf32>
    %high = kernel.view %x[31 for 32] : !kernel.ref<64xf32>
    %a = kernel.load %low : !kernel.ref<32xf32>
    kernel.store %a, %high : !kernel.ref<32xf32>
  }
}
