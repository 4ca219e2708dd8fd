// Adds 4 to each element. Blocks of 4 fail an assert, and those of 6 add 6.
//
// blocks: 4:8,6

kernel.func @add(%x: inout [N] f32) {
  %N = kernel.size N
  %block = arith.constant 4 : index
  %programs = arith.ceildivsi %N, %block : index
  kernel.grid (%i in %programs parallel) {
    %c5 = arith.constant 5 : index
    %is_large = arith.cmpi sgt, %block, %c5 : index
    kernel.assert %is_large, "4 is too small" : i1

    %c7 = arith.constant 7 : index
    %is_right = arith.cmpi sgt, %block, %c7 : index
    %fours = arith.constant dense<4.0> : tensor<4xf32>
    %sixes = arith.constant dense<6.0> : tensor<4xf32>
    %terms = arith.select %is_right, %fours, %sixes : tensor<4xf32>
    %start = arith.muli %i, %block : index
    %part = kernel.view %x[%start for 4] padded : !kernel.ref<?xf32>
    %old = kernel.load %part : !kernel.ref<4xf32>
    %new = arith.addf %old, %terms : tensor<4xf32>
    kernel.store %new, %part : !kernel.ref<4xf32>
  }
}
