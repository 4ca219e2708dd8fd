// Triton's reference softmax, step for step: a program takes one row of at most
// 4,096 elements.

kernel.func @softmax_row(%x: in [R, C] f32, %y: out [R, C] f32) {
  %R = kernel.size R
  %C = kernel.size C

  kernel.grid (%i in %R parallel) {
    %from = kernel.view %x[%i, 0 for 4096] padded : !kernel.ref<?x?xf32>
    %to = kernel.view %y[%i, 0 for 4096] padded : !kernel.ref<?x?xf32>

    %column = kernel.iota 0 : tensor<4096xi32>
    %count = arith.index_cast %C : index to i32
    %end = kernel.broadcast %count : i32 -> tensor<4096xi32>
    %inside = arith.cmpi slt, %column, %end : tensor<4096xi32>
    %outside = arith.constant dense<0xFF800000> : tensor<4096xf32>
    %loaded = kernel.load %from : !kernel.ref<4096xf32>
    %row = arith.select %inside, %loaded, %outside : tensor<4096xi1>, tensor<4096xf32>

    %max = kernel.reduce arith.maximumf %row over [0] : tensor<4096xf32>
    %maxima = kernel.broadcast %max : f32 -> tensor<4096xf32>
    %shifted = arith.subf %row, %maxima : tensor<4096xf32>
    %weights = math.exp %shifted : tensor<4096xf32>
    %sum = kernel.reduce arith.addf %weights over [0] : tensor<4096xf32>
    %sums = kernel.broadcast %sum : f32 -> tensor<4096xf32>
    %shares = arith.divf %weights, %sums : tensor<4096xf32>
    kernel.store %shares, %to : !kernel.ref<4096xf32>
  }
}
