// RUN: kernel-opt %s --kernel-cpu-plan-arena | FileCheck %s

// %second reuses the memory of %first, which %kept outlives through its view.
// CHECK-LABEL: @reuse
// CHECK: kernel_cpu.arena_bytes = 1024
// CHECK: kernel.scratch {kernel_cpu.offset = 0 : i64} : !kernel.ref<100xf32>
// CHECK: kernel.scratch {kernel_cpu.offset = 448 : i64} : !kernel.ref<3xf32>
// CHECK: kernel.scratch {kernel_cpu.offset = 0 : i64} : !kernel.ref<50xf32>
kernel.func @reuse() {
  kernel.grid () {
    %x = arith.constant 1.0 : f32
    %first = kernel.scratch : !kernel.ref<100xf32>
    %kept = kernel.scratch : !kernel.ref<3xf32>
    %second = kernel.scratch : !kernel.ref<50xf32>
    %part = kernel.view %kept[1 for 2] : !kernel.ref<3xf32>
    kernel.store %x, %kept[0] : !kernel.ref<3xf32>
    kernel.store %x, %first[0] : !kernel.ref<100xf32>
    kernel.store %x, %second[0] : !kernel.ref<50xf32>
    kernel.store %x, %part[0] : !kernel.ref<2xf32>
  }
}

// Scratch from outside a loop lives from one iteration to the next.
// CHECK-LABEL: @loop
// CHECK: kernel.scratch {kernel_cpu.offset = 0 : i64}
// CHECK: kernel.scratch {kernel_cpu.offset = 64 : i64}
kernel.func @loop() {
  kernel.grid (%n in 4) {
    %x = arith.constant 1.0 : f32
    %c1 = arith.constant 1 : index
    %outer = kernel.scratch : !kernel.ref<16xf32>
    scf.for %i = %c1 to %n step %c1 {
      kernel.store %x, %outer[0] : !kernel.ref<16xf32>
      %inner = kernel.scratch : !kernel.ref<16xf32>
      kernel.store %x, %inner[0] : !kernel.ref<16xf32>
    }
  }
}

// Scratch in a row loop holds 2 rows, not 1000.
// CHECK-LABEL: @rows
// CHECK: kernel_cpu.arena_bytes = 640
kernel.func @rows() {
  kernel.grid () {
    kernel_cpu.row_loop 1000 step 2 {
      %rows = kernel.scratch : !kernel.ref<1000x16xf32>
    }
  }
}

// Only sums whose rows would collide in the cache get a gap, and only if
// nothing takes them for dense.
// CHECK-LABEL: @gaps
// CHECK: kernel.scratch {kernel_cpu.offset = {{[0-9]+}} : i64} : !kernel.ref<2x512xf32>
// CHECK: kernel.scratch {kernel_cpu.offset = 0 : i64, kernel_cpu.row_gap = 16 : i64} : !kernel.ref<4x512xf32>
// CHECK: kernel.scratch {kernel_cpu.offset = 8448 : i64} : !kernel.ref<4x512xf32>
kernel.func @gaps(%flat: out [2048] f32) {
  kernel.grid () {
    %lhs = kernel.scratch : !kernel.ref<4x2xf32>
    %rhs = kernel.scratch : !kernel.ref<2x512xf32>
    %sums = kernel.scratch : !kernel.ref<4x512xf32>
    %reshaped = kernel.scratch : !kernel.ref<4x512xf32>
    kernel_cpu.fusion {
      %a = kernel.load %lhs : !kernel.ref<4x2xf32>
      %b = kernel.load %rhs : !kernel.ref<2x512xf32>
      %c = kernel_cpu.microkernel %a, %b
          : tensor<4x2xf32>, tensor<2x512xf32> -> tensor<4x512xf32>
      kernel.store %c, %sums : !kernel.ref<4x512xf32>
      kernel.store %c, %reshaped : !kernel.ref<4x512xf32>
    }
    kernel_cpu.fusion {
      %c = kernel.load %reshaped : !kernel.ref<4x512xf32>
      %row = kernel.reshape %c : tensor<4x512xf32> -> tensor<2048xf32>
      kernel.store %row, %flat : !kernel.ref<2048xf32>
    }
  }
}
