// RUN: kernel-opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: kernel-opt %S/../../../../examples/attention_f16.mlir --kernel-normalize \
// RUN:   --kernel-gpu-distribute=target=sm_90a -o %t
// RUN: kernel-opt %t --mlir-print-op-generic | kernel-opt | diff - %t

#panel = #kernel_gpu.swizzle<rank 2, [[0, 1], [0, 2], [0, 4], [0, 8], [1, 0], [2, 0], [4, 8]]>
!ring = !kernel_gpu.channel<<8x16xf16, #panel>>

// CHECK:      %[[RING:.*]] = kernel_gpu.channel stages 2 multicast
// CHECK-NEXT: kernel_gpu.roles producer {
// CHECK-NEXT:   %[[EXISTS:.*]], %{{.*}} = kernel_gpu.partner : index
// CHECK-NEXT:   kernel_gpu.send %x to %[[RING]] common %[[EXISTS]]
// CHECK-NEXT: } consumers {
// CHECK-NEXT:   kernel_gpu.receive %[[RING]]
// CHECK-NEXT:   kernel_gpu.release %[[RING]]
kernel.func @f(%x: in [8, 16] f16) {
  %c2 = arith.constant 2 : index
  kernel.grid (%i in %c2 parallel) {
    %ring = kernel_gpu.channel stages 2 multicast : !ring
    kernel_gpu.roles producer {
      %exists, %j = kernel_gpu.partner : index
      kernel_gpu.send %x to %ring common %exists : !kernel.ref<8x16xf16> to !ring
    } consumers {
      %buffer = kernel_gpu.receive %ring : !ring
      kernel_gpu.release %ring : !ring
    }
  }
}

// -----

// expected-error @below {{a channel carries only buffers of panels}}
!ring = !kernel_gpu.channel<<8xf16, #kernel_gpu.swizzle<rank 1, []>>>

// -----

#panel = #kernel_gpu.swizzle<rank 2, [[0, 1], [0, 2], [0, 4], [0, 8], [1, 0], [2, 0], [4, 8]]>
!ring = !kernel_gpu.channel<<8x16xf16, #panel>>

kernel.func @ragged(%x: in [7, 16] f16) {
  kernel.grid () {
    %ring = kernel_gpu.channel stages 1 : !ring
    // expected-error @below {{does not fill whole atoms}}
    kernel_gpu.send %x to %ring : !kernel.ref<7x16xf16> to !ring
  }
}

kernel.func @unconditional(%x: in [8, 16] f16) {
  kernel.grid () {
    %ring = kernel_gpu.channel stages 1 multicast : !ring
    // expected-error @below {{needs a condition for each ref if its channel is multicast}}
    kernel_gpu.send %x to %ring : !kernel.ref<8x16xf16> to !ring
  }
}

// -----

kernel.func @f() {
  kernel.grid () {
    %c0 = arith.constant 0 : index
    // expected-error @below {{may share its grid only with channels before it}}
    kernel_gpu.roles producer {
    ^bb0:
    } consumers {
    ^bb0:
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{must give one coordinate for each axis of its grid}}
    %exists, %i = kernel_gpu.partner : index
  }
}

// -----

#rows = #kernel_gpu.layout<lanes = [[0, 1], [0, 2], [0, 4], [0, 8], [1, 0]], warps = []>

kernel.func @f(%y: out [16, 16] f16) {
  kernel.grid () {
    %tile = arith.constant dense<0.0> : tensor<16x16xf16, #rows>
    // expected-error @below {{needs 16-bit elements in a layout of the tensor cores}}
    kernel_gpu.bulk_store %tile, %y stages 1 : tensor<16x16xf16, #rows>, !kernel.ref<16x16xf16>
  }
}
