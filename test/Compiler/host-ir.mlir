// RUN: kernel-opt %s --split-input-file --kernel-to-cpu --verify-diagnostics
// RUN: kernel-opt %s --split-input-file --kernel-to-gpu --verify-diagnostics
// RUN: kernel-opt %s --split-input-file \
// RUN:   --pass-pipeline='builtin.module(builtin.module(kernel-to-cpu))' | FileCheck %s

// CHECK: func.func @host
// CHECK-NEXT: math.exp
// CHECK: llvm.func @kernel.nested
func.func @host(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
module {
  // expected-error @below {{this kernel is in a nested module}}
  kernel.func @nested() {
  }
}

// -----

kernel.func @beside() {
}
// expected-error @below {{a module of kernels alone, but found 'func.func'}}
func.func private @host()
