// RUN: kernel-opt %s --split-input-file --verify-diagnostics

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    kernel_cpu.fusion {
      %t = kernel.load %x : !kernel.ref<8x8xf32>
      // expected-error @+1 {{cannot be part of a fusion}}
      %c = kernel.concatenate %t, %t along 0 : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<16x8xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    kernel_cpu.fusion {
      %t = kernel.load %x : !kernel.ref<8x8xf32>
      %a = kernel.atomic add %t, %y : !kernel.ref<8x8xf32>
      // expected-error @+1 {{is a second anchor}}
      %b = kernel.atomic add %t, %y : !kernel.ref<8x8xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    kernel_cpu.fusion {
      %t = kernel.load %x : !kernel.ref<8x8xf32>
      // expected-error @+1 {{must load its tiles from buffers}}
      %d = kernel_cpu.microkernel %t, %t : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    kernel_cpu.fusion {
      %t = kernel.load %x : !kernel.ref<8x8xf32>
      // expected-error @+1 {{must load its tiles from buffers}}
      %r = kernel.reshape %t : tensor<8x8xf32> -> tensor<64xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    kernel_cpu.fusion {
      %t = kernel.load %x : !kernel.ref<8x8xf32>
      // expected-error @+1 {{must store each result to scratch}}
      %r = kernel.reduce arith.addf %t over [1] : tensor<8x8xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    %s = kernel.scratch : !kernel.ref<4xf32>
    kernel_cpu.fusion {
      %t = kernel.load %x : !kernel.ref<8x8xf32>
      %z = arith.constant dense<0.0> : tensor<4xf32>
      kernel.store %t, %y : !kernel.ref<8x8xf32>
      // expected-error @+1 {{stores 'tensor<4xf32>', which is not the shape of its fusion}}
      kernel.store %z, %s : !kernel.ref<4xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    // expected-error @+1 {{step 3 must divide the 8 rows}}
    kernel_cpu.row_loop 8 step 3 {
      %s = kernel.scratch : !kernel.ref<8xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    kernel_cpu.row_loop 8 step 2 {
      // expected-error @+1 {{is not a fusion or scratch of 8 rows}}
      %s = kernel.scratch : !kernel.ref<4xf32>
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    // expected-error @+1 {{needs a static shape of rank 2 or more}}
    %p = kernel_cpu.pack -> !kernel.ref<8xf32> {
    ^bb0(%t: !kernel.ref<8xf32>):
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    // expected-error @+1 {{needs a body with one argument}}
    %p = kernel_cpu.pack -> !kernel.ref<8x8xf32> {
    ^bb0(%t: !kernel.ref<8x4xf32>):
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  kernel.grid (%i in 2 parallel) {
    // expected-error @+1 {{power of two, not 6}}
    %p = kernel_cpu.pack panels 6 -> !kernel.ref<8x8xf32> {
    ^bb0(%t: !kernel.ref<8x8xf32>):
    }
  }
}

// -----

kernel.func @bad(%x: in [8, 8] f32, %y: out [8, 8] f32) {
  %slots = arith.constant 2 : index
  %cache = kernel_cpu.cache %slots of 64 bytes : !kernel.ref<?xi8>
  kernel.grid (%i in 2 parallel) {
    // expected-error @+1 {{needs a cache with slots of at least 256 bytes}}
    %p = kernel_cpu.pack in %cache[%i] : !kernel.ref<?xi8> -> !kernel.ref<8x8xf32> {
    ^bb0(%t: !kernel.ref<8x8xf32>):
    }
  }
}

// -----

kernel.func @bad() {
  kernel.grid () {
    %t = arith.constant dense<1> : tensor<8x8xi8>
    // expected-error @+1 {{needs matrices of 32- or 64-bit elements}}
    %d = kernel_cpu.microkernel %t, %t : tensor<8x8xi8>, tensor<8x8xi8> -> tensor<8x8xi8>
  }
}

// -----

kernel.func @bad() {
  kernel.grid () {
    %t = arith.constant dense<1> : tensor<8x8xi16>
    // expected-error @+1 {{needs, when paired, no transpose and an i32 result}}
    %d = kernel_cpu.microkernel %t, %t : tensor<8x8xi16>, tensor<8x8xi16> -> tensor<8x8xi64>
  }
}

// -----

kernel.func @bad() {
  kernel.grid () {
    %t = arith.constant dense<1> : tensor<8x8xi32>
    // expected-error @+1 {{needs operands of types 'tensor<4x8xi32>' and 'tensor<8x8xi32>'}}
    %d = kernel_cpu.microkernel %t, %t : tensor<8x8xi32>, tensor<8x8xi32> -> tensor<4x8xi32>
  }
}
