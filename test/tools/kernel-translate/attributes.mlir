// RUN: not kernel-translate %s --emit=llvm 2>&1 | FileCheck %s
// RUN: not kernel-opt %s --kernel-normalize 2>&1 | FileCheck %s
// RUN: sed 's/persistant/my.note/' %s > %t.mlir
// RUN: kernel-translate %t.mlir --emit=llvm -o /dev/null
// RUN: not kernel-translate %t.mlir --strided -o %t.kmod 2>&1 | FileCheck %s --check-prefix=STRIDED
// STRIDED: --strided is for text

kernel.func @misspelt() {
  // CHECK: attributes.mlir:[[@LINE+1]]:3: error: 'kernel.grid' op has no attribute
  kernel.grid () attributes {persistant} {
  }
}
