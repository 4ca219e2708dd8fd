// RUN: kernel-opt %s --split-input-file --verify-diagnostics

kernel.func @f() {
  // expected-error @below {{needs one operand for each of 1 dynamic sizes, but got 0}}
  %t = kernel.temporary : !kernel.ref<?xf32>
}

// -----

kernel.func @f() {
  // expected-error @below {{an array holds at most 2^56 elements}}
  %t = kernel.temporary : !kernel.ref<4294967296x4294967296xf32>
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{scratch must be a ref of static shape, but got '!kernel.ref<?xf32>'}}
    %s = kernel.scratch : !kernel.ref<?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{a dimension must be in [0, 2), but got -1}}
  %d = kernel.dim %a, -1 : !kernel.ref<?x?xf32>
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{needs one entry for each of 2 dimensions, but got 1}}
  %v = kernel.view %a[0] : !kernel.ref<?x?xf32>
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{a size must be at least 0, but got -1}}
  %v = kernel.view %a[0, 0 for -1] : !kernel.ref<?x?xf32>
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{an offset must be at least -9223372036854775807}}
  %v = kernel.view %a[0, -9223372036854775808] : !kernel.ref<?x?xf32>
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{a step must be in [1, 2^31], but got 0}}
  %v = kernel.view %a[0, 0 for 2 step 0] : !kernel.ref<?x?xf32>
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{the result must be a ref of rank 1 with elements 'f32', but got '!kernel.ref<f32>'}}
  %v = "kernel.view"(%a) <{static_offsets = array<i64: 0>, steps = array<i64: 1>, dropped = array<i1: false>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (!kernel.ref<?xf32>) -> !kernel.ref<f32>
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{a dropped dimension has step 1, but got 2}}
  %v = "kernel.view"(%a) <{static_offsets = array<i64: 0>, steps = array<i64: 2>, dropped = array<i1: true>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (!kernel.ref<?xf32>) -> !kernel.ref<f32>
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{needs one operand for each of 1 dynamic sizes, but got 0}}
  %v = "kernel.view"(%a) <{static_offsets = array<i64: 0>, steps = array<i64: 1>, dropped = array<i1: false>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (!kernel.ref<?xf32>) -> !kernel.ref<?xf32>
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{needs one operand for each of 1 dynamic offsets, but got 0}}
  %v = "kernel.view"(%a) <{static_offsets = array<i64: -9223372036854775808>, steps = array<i64: 1>, dropped = array<i1: false>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (!kernel.ref<?xf32>) -> !kernel.ref<4xf32>
}

// -----

kernel.func @f(%a: in [3] f32, %c: out [4] f32) {
  kernel.grid () {
    // expected-error @below {{the refs must share an element type and a shape, but got '!kernel.ref<3xf32>' and '!kernel.ref<4xf32>'}}
    kernel.copy %a to %c : !kernel.ref<3xf32>, !kernel.ref<4xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    // expected-error @below {{without indices the ref must have static, positive extents, but got '!kernel.ref<?x?xf32>'}}
    %x = kernel.load %a : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [0] f32) {
  kernel.grid () {
    // expected-error @below {{without indices the ref must have static, positive extents}}
    %x = "kernel.load"(%a) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<0xf32>) -> f32
  }
}

// -----

kernel.func @f(%a: in [4] f32) {
  kernel.grid () {
    // expected-error @below {{the result must have type 'tensor<4xf32>', but got 'f32'}}
    %x = "kernel.load"(%a) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4xf32>) -> f32
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    // expected-error @below {{needs one index for each of 2 dimensions, but got 1}}
    %x = kernel.load %a[0] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    // expected-error @below {{use of an undefined value}}
    %x = kernel.load %nothing[0, 0] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    // expected-error @below {{use of undeclared SSA value name}}
    %x = kernel.load %a[0, %nothing] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    %b = arith.constant true
    // expected-error @below {{an index must be wider than i1, but got 'i1'}}
    %x = kernel.load %a[0, %b] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    %f = arith.constant 1.0 : f32
    // expected-error @below {{must be variadic of an integer or a tile of integers}}
    %x = kernel.load %a[0, %f] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    %p = arith.constant dense<1> : tensor<4xi32>
    %q = arith.constant dense<1> : tensor<5xi32>
    // expected-error @below {{tiles of indices must share a shape, but got [4] and [5]}}
    %x = kernel.load %a[%p, %q] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    %p = arith.constant dense<1> : tensor<4xi32>
    %b = arith.constant true
    // expected-error @below {{the mask must have type 'tensor<4xi1>', but got 'i1'}}
    %x = kernel.load %a[%p, 0] mask %b : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    %f = arith.constant 1.0 : f32
    // expected-error @below {{an 'else' value needs a mask}}
    %x = kernel.load %a[0, 0] else %f : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  kernel.grid () {
    %f = arith.constant 1.0 : f64
    %b = arith.constant true
    // expected-error @below {{the 'else' value must have type 'f32', but got 'f64'}}
    %x = kernel.load %a[0, 0] mask %b else %f : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%c: out [M, N] f32) {
  kernel.grid () {
    %t = arith.constant dense<1.0> : tensor<4xf32>
    // expected-error @below {{the value must have type 'f32', but got 'tensor<4xf32>'}}
    kernel.store %t, %c[0, 0] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%c: out [M, N] f32) {
  kernel.grid () {
    %f = arith.constant 1.0 : f32
    // expected-error @below {{'xor' is not defined on elements of type 'f32'}}
    %x = kernel.atomic xor %f, %c[0, 0] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%c: out [M, N] f32) {
  kernel.grid () {
    %f = arith.constant 1.0 : f32
    // expected-error @below {{'umin' is not defined on elements of type 'f32'}}
    %x = kernel.atomic umin %f, %c[0, 0] : !kernel.ref<?x?xf32>
  }
}

// -----

kernel.func @f(%c: inout [] i1) {
  kernel.grid () {
    %b = arith.constant true
    // expected-error @below {{'add' is not defined on elements of type 'i1'}}
    %x = kernel.atomic add %b, %c : !kernel.ref<i1>
  }
}

// -----

kernel.func @f(%c: out [M, N] f32) {
  kernel.grid () {
    %f = arith.constant 1.0 : f32
    %d = arith.constant 1.0 : f64
    // expected-error @below {{the expected value must have type 'f32', but got 'f64'}}
    %x = kernel.atomic_cas %d -> %f, %c[0, 0] : !kernel.ref<?x?xf32>
  }
}
