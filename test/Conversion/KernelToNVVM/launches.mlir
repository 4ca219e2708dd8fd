// RUN: kernel-opt %s --kernel-gpu-distribute --convert-kernel-to-nvvm | FileCheck %s
// RUN: not kernel-opt %s --convert-kernel-to-nvvm 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: kernel-gpu-assign-layouts

// The host counts the programs of the first grid. It cannot count those of the
// second, whose blocks therefore loop.
// CHECK:      kernel_gpu.launches = {"2-step" =
// CHECK-SAME: extents = [array<i64: 1, 0>], loops = false, queued = false, run = "k2_step_grid0"
// CHECK-SAME: loops = true, queued = false, run = "k2_step_grid1"

// CHECK-LABEL: llvm.func @k2_step_grid0
// CHECK-SAME:  llvm.byval
// CHECK-SAME:  nvvm.kernel, nvvm.reqntid = array<i32: 32>
// CHECK-NOT:   scf.while
// CHECK-LABEL: llvm.func @k2_step_grid1
// CHECK:       scf.while
// CHECK:       nvvm.read.ptx.sreg.nctaid.x
// CHECK-NOT:   kernel.func
kernel.func @"2-step"(%count: in [] i32, %y: out [N] i32) {
  %N = kernel.size N
  %loaded = kernel.load %count : !kernel.ref<i32>
  %programs = arith.index_cast %loaded : i32 to index
  kernel.grid (%i in %N parallel) {
    kernel.store %loaded, %y[%i] : !kernel.ref<?xi32>
  }
  kernel.grid (%i in %programs parallel) {
    %zero = arith.constant 0 : i32
    kernel.store %zero, %y[%i] : !kernel.ref<?xi32>
  }
}
