// Each slow path is reported at its line, and its fast neighbour is not.

// RUN: kernel-opt %s --kernel-to-cpu=vector-registers=8 --verify-diagnostics -o /dev/null

kernel.func @indexed(%x: in [N] f32, %at: in [64] i32, %y: inout [N] f32) {
  %N = kernel.size N
  kernel.grid (%i in %N sequential) {
    %places = kernel.load %at : !kernel.ref<64xi32>
    // expected-remark @+1 {{this gathers, one element at a time: its indices are not known to be consecutive}}
    %found = kernel.load %x[%places] : !kernel.ref<?xf32>
    // expected-remark @+1 {{this scatters, one element at a time: its indices}}
    kernel.store %found, %y[%places] : !kernel.ref<?xf32>
  }
}

kernel.func @consecutive(%x: in [N] f32, %y: out [64] f32) {
  kernel.grid () {
    %places = kernel.iota 0 : tensor<64xi32>
    %found = kernel.load %x[%places] : !kernel.ref<?xf32>
    %more = kernel.map (%p = %places) : tensor<64xi32> -> tensor<64xf32> {
      %value = kernel.load %x[%p] : !kernel.ref<?xf32>
      kernel.yield %value : f32
    }
    %sum = arith.addf %found, %more : tensor<64xf32>
    kernel.store %sum, %y : !kernel.ref<64xf32>
  }
}

// One gather for each row is little beside the rows.
kernel.func @minor(%x: in [N] f32, %at: in [64] i32, %y: inout [64, 64] f32) {
  kernel.grid () {
    %places = kernel.load %at : !kernel.ref<64xi32>
    %found = kernel.load %x[%places] : !kernel.ref<?xf32>
    %weights = math.exp %found : tensor<64xf32>
    %column = kernel.broadcast %weights dims [0] : tensor<64xf32> -> tensor<64x64xf32>
    %rows = kernel.load %y : !kernel.ref<64x64xf32>
    %scaled = arith.mulf %rows, %column : tensor<64x64xf32>
    kernel.store %scaled, %y : !kernel.ref<64x64xf32>
  }
}

kernel.func @transposed(%x: in [64, 64] f32, %y: out [64, 64] f32, %z: out [64, 64] f32) {
  kernel.grid () {
    // expected-remark @+1 {{this gathers, one element at a time: it is transposed or strided}}
    %tile = kernel.load %x : !kernel.ref<64x64xf32>
    %turned = kernel.transpose %tile [1, 0] : tensor<64x64xf32> -> tensor<64x64xf32>
    %other = kernel.load %z : !kernel.ref<64x64xf32>
    %sum = arith.addf %turned, %other : tensor<64x64xf32>
    kernel.store %sum, %y : !kernel.ref<64x64xf32>
  }
  // A transpose alone happens in registers.
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<64x64xf32>
    %turned = kernel.transpose %tile [1, 0] : tensor<64x64xf32> -> tensor<64x64xf32>
    kernel.store %turned, %y : !kernel.ref<64x64xf32>
  }
  // Packing an operand of a dot is cheap beside the dot.
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<64x64xf32>
    %turned = kernel.transpose %tile [1, 0] : tensor<64x64xf32> -> tensor<64x64xf32>
    %product = kernel.dot %tile, %turned : tensor<64x64xf32>, tensor<64x64xf32> -> tensor<64x64xf32>
    kernel.store %product, %z : !kernel.ref<64x64xf32>
  }
}

kernel.func @large(%x: in [1024, 1024] f32, %y: out [1024, 1024] f32, %z: out [1024, 1024] f32) {
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<1024x1024xf32>
    // expected-remark @+1 {{this tile leaves the cache: it takes 4096 KiB of the}}
    %product = kernel.dot %tile, %tile : tensor<1024x1024xf32>, tensor<1024x1024xf32> -> tensor<1024x1024xf32>
    kernel.store %product, %y : !kernel.ref<1024x1024xf32>
  }
  // This tile is never whole in memory.
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<1024x1024xf32>
    %twice = arith.addf %tile, %tile : tensor<1024x1024xf32>
    kernel.store %twice, %z : !kernel.ref<1024x1024xf32>
  }
}

kernel.func @state(%x: inout [64] i64, %n: in [] i64) {
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<64xi64>
    %steps = kernel.load %n : !kernel.ref<i64>
    %c1 = arith.constant 1 : i64
    %sums = kernel.map (%v = %tile) : tensor<64xi64> -> tensor<64xi64> {
      // expected-remark @+1 {{the state of this loop leaves the registers: it needs 10 vector registers, and there are 8}}
      %last:5 = scf.for %i = %c1 to %steps step %c1
          iter_args(%a = %v, %b = %v, %c = %v, %d = %v, %e = %v) -> (i64, i64, i64, i64, i64) : i64 {
        %sum = arith.addi %a, %e : i64
        scf.yield %b, %c, %d, %e, %sum : i64, i64, i64, i64, i64
      }
      kernel.yield %last#0 : i64
    }
    kernel.store %sums, %x : !kernel.ref<64xi64>
  }
}

kernel.func @printing(%x: inout [64] i32) {
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<64xi32>
    // expected-remark @+1 {{this map runs one element at a time}}
    %same = kernel.map (%v = %tile) : tensor<64xi32> -> tensor<64xi32> {
      kernel.print "{}", %v : i32
      kernel.yield %v : i32
    }
    kernel.store %same, %x : !kernel.ref<64xi32>
  }
}
