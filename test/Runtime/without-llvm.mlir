// A program that links only the runtime loads a module and launches it.

// RUN: kernel-translate %s --target=cpu -o %t.kmod
// RUN: launch-module %t.kmod | FileCheck %s
// CHECK: 1 4 9

// RUN: ldd %bin/launch-module > %t.links
// RUN: llvm-nm --demangle %bin/launch-module >> %t.links
// RUN: FileCheck %s --check-prefix=LINKS < %t.links \
// RUN:   --implicit-check-not='{{libLLVM|libMLIR|llvm::|mlir::}}'
// LINKS: libz.so
// LINKS: kernelc::Module::load

kernel.func @square(%x: in [N] f32, %y: out [N] f32) {
  %N = kernel.size N
  kernel.grid (%i in %N parallel) {
    %value = kernel.load %x[%i] : !kernel.ref<?xf32>
    %square = arith.mulf %value, %value : f32
    kernel.store %square, %y[%i] : !kernel.ref<?xf32>
  }
}
