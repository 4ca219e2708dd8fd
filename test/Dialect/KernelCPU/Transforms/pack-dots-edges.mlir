// RUN: kernel-opt %s --kernel-cpu-pack-dots="bf16-dots vector-bits=512 vector-registers=32" \
// RUN:   | FileCheck %s
// RUN: kernel-translate %s --target=cpu --emit=asm --cpu-arch=x86_64 --cpu-isa=avx512bf16 \
// RUN:   | FileCheck %s --check-prefix=ASM --implicit-check-not=gather --implicit-check-not=vpinsrw

// ASM: vdpbf16ps

// CHECK-LABEL: @edges
// CHECK:       kernel_cpu.pack borrows -> !kernel.ref<48x64xbf16>
// CHECK:       kernel_cpu.pack panels 64 -> !kernel.ref<32x128xi32>
// CHECK:       %[[DEPTH:.*]] = arith.maxsi
// CHECK:       %[[ROWS:.*]] = kernel_cpu.edge %[[OUT:.*]] along 0
// CHECK:       %[[COLUMNS:.*]] = kernel_cpu.edge %[[OUT]] along 1
// CHECK:       kernel_cpu.microkernel {{.*}} rows %[[ROWS]] columns %[[COLUMNS]] depth %[[DEPTH]]
kernel.func @edges(%a: in [M, K] bf16, %b: in [N, K] bf16, %c: out [M, N] f32) {
  kernel.grid () {
    %x = kernel.view %a[0 for 48, 0 for 64] padded : !kernel.ref<?x?xbf16>
    %y = kernel.view %b[0 for 128, 0 for 64] padded : !kernel.ref<?x?xbf16>
    %z = kernel.view %c[0 for 48, 0 for 128] padded : !kernel.ref<?x?xf32>
    %lhs = kernel.load %x : !kernel.ref<48x64xbf16>
    %rhs = kernel.load %y : !kernel.ref<128x64xbf16>
    %product = kernel.dot %lhs, %rhs transposed
        : tensor<48x64xbf16>, tensor<128x64xbf16> -> tensor<48x128xf32>
    kernel.store %product, %z : !kernel.ref<48x128xf32>
  }
}

// CHECK-LABEL: @thin
// CHECK:       kernel_cpu.pack borrows -> !kernel.ref<8x256xbf16>
// CHECK:       kernel_cpu.microkernel %{{[0-9]+}}, %{{[0-9]+}} : tensor<16x8xf32>, tensor<8x256xbf16>
kernel.func @thin(%a: in [16, 8] bf16, %b: in [8, 256] bf16, %c: out [16, 256] f32) {
  kernel.grid () {
    %lhs = kernel.load %a : !kernel.ref<16x8xbf16>
    %rhs = kernel.load %b : !kernel.ref<8x256xbf16>
    %product = kernel.dot %lhs, %rhs : tensor<16x8xbf16>, tensor<8x256xbf16> -> tensor<16x256xf32>
    kernel.store %product, %c : !kernel.ref<16x256xf32>
  }
}
