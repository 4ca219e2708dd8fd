// RUN: kernel-opt %s --kernel-gpu-distribute=target=sm_90a | FileCheck %s

// A producer would run ahead of the store that makes its operand.
// CHECK-LABEL: @written
// CHECK-NOT:   kernel_gpu.channel
// CHECK:       kernel_gpu.write
// CHECK-NEXT:  kernel_gpu.fence
// CHECK:       kernel_gpu.multiply {{.*}} warpgroups
// CHECK-NOT:   kernel_gpu.bulk_store
kernel.func @written(%x: inout [64, 64] f16) {
  kernel.grid () {
    %a = kernel.load %x : !kernel.ref<64x64xf16>
    %aa = kernel.dot %a, %a : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    %rounded = arith.truncf %aa : tensor<64x64xf32> to tensor<64x64xf16>
    kernel.store %rounded, %x : !kernel.ref<64x64xf16>
  }
}

// Only the consumers know where this window is.
// CHECK-LABEL: @placed_by_a_tile
// CHECK-NOT:   kernel_gpu.channel
// CHECK:       kernel_gpu.copy_async
kernel.func @placed_by_a_tile(%rows: in [32] i32, %x: in [M, 64] f16) {
  kernel.grid () {
    %all = kernel.load %rows : !kernel.ref<32xi32>
    %sum = kernel.reduce arith.addi %all over [0] : tensor<32xi32>
    %top = arith.index_cast %sum : i32 to index
    %window = kernel.view %x[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
    %a = kernel.load %window : !kernel.ref<64x64xf16>
    %aa = kernel.dot %a, %a : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    %total = kernel.reduce arith.addf %aa over [0, 1] : tensor<64x64xf32>
    kernel.print "{}", %total : f32
  }
}

// The copy engine would fill in the array's own elements where the inner view ends.
// CHECK-LABEL: @cut_short
// CHECK-NOT:   kernel_gpu.channel
// CHECK:       kernel_gpu.copy_async
kernel.func @cut_short(%x: in [128, 64] f16, %y: out [64, 64] f32) {
  kernel.grid () {
    %part = kernel.view %x[0 for 40, 0 for 64] : !kernel.ref<128x64xf16>
    %window = kernel.view %part[0 for 64, 0 for 64] padded : !kernel.ref<40x64xf16>
    %a = kernel.load %window : !kernel.ref<64x64xf16>
    %aa = kernel.dot %a, %a : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    kernel.store %aa, %y : !kernel.ref<64x64xf32>
  }
}

// A bulk store cannot start before its array, so threads store such a window.
// CHECK-LABEL: @anywhere
// CHECK:       %[[INSIDE:.*]] = arith.cmpi sge
// CHECK-NEXT:  scf.if %[[INSIDE]]
// CHECK-NEXT:    kernel_gpu.bulk_store
// CHECK-NEXT:  else
// CHECK-NEXT:    kernel.store
kernel.func @anywhere(%place: in [] i32, %x: in [64, 64] f16, %y: out [M, 64] f16) {
  kernel.grid () {
    %loaded = kernel.load %place : !kernel.ref<i32>
    %top = arith.index_cast %loaded : i32 to index
    %window = kernel.view %y[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
    %a = kernel.load %x : !kernel.ref<64x64xf16>
    %aa = kernel.dot %a, %a : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    %rounded = arith.truncf %aa : tensor<64x64xf32> to tensor<64x64xf16>
    kernel.store %rounded, %window : !kernel.ref<64x64xf16>
  }
}
