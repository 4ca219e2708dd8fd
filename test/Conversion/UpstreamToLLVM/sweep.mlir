// RUN: kernel-opt %s --split-input-file --convert-upstream-to-llvm | FileCheck %s

// CHECK-LABEL: @five_dialects
// CHECK:         llvm.mlir.poison
// CHECK:         llvm.shufflevector
// CHECK:         llvm.cond_br
// CHECK:         llvm.intr.sqrt
// CHECK:         llvm.fadd
// CHECK-NOT:     {{arith|cf|math|ub|vector}}.
llvm.func @five_dialects(%x: f32, %choice: i1) -> vector<4xf32> {
  %nothing = ub.poison : vector<4xf32>
  %lanes = vector.broadcast %x : f32 to vector<4xf32>
  cf.cond_br %choice, ^compute, ^end(%nothing : vector<4xf32>)
^compute:
  %roots = math.sqrt %lanes : vector<4xf32>
  %sum = arith.addf %roots, %lanes : vector<4xf32>
  cf.br ^end(%sum : vector<4xf32>)
^end(%result: vector<4xf32>):
  llvm.return %result : vector<4xf32>
}

// -----

// No pattern turns this op into LLVM's at once.
// CHECK-LABEL: @decomposed
// CHECK-NOT:     vector.
// CHECK:         llvm.shufflevector
llvm.func @decomposed(%x: vector<8xf32>) -> vector<4xf32> {
  %half = vector.extract_strided_slice %x {offsets = [4], sizes = [4], strides = [1]}
      : vector<8xf32> to vector<4xf32>
  llvm.return %half : vector<4xf32>
}
