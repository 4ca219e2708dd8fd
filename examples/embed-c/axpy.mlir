// y += 2 x, in blocks of 1024.

kernel.func @axpy(%x: in [N] f32, %y: inout [N] f32) {
  %xs = kernel.block_spec %x [1024] (%i) -> (%i)
  %ys = kernel.block_spec %y [1024] (%i) -> (%i)
  %N = kernel.size N
  %block = arith.constant 1024 : index
  %programs = arith.ceildivsi %N, %block : index

  kernel.grid (%i in %programs parallel) blocks(%from = %xs, %to = %ys) {
    %a = arith.constant dense<2.0> : tensor<1024xf32>
    %u = kernel.load %from : !kernel.ref<1024xf32>
    %v = kernel.load %to : !kernel.ref<1024xf32>
    %scaled = arith.mulf %a, %u : tensor<1024xf32>
    %sum = arith.addf %scaled, %v : tensor<1024xf32>
    kernel.store %sum, %to : !kernel.ref<1024xf32>
  }
}
