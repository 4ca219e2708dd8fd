// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{expected 'in', 'out' or 'inout'}}
kernel.func @f(%a: [N] f32) {}

// -----

// expected-error @below {{expected a number or a named size}}
kernel.func @f(%a: in [?] f32) {}

// -----

// expected-error @below {{an extent cannot be negative, but got -1}}
kernel.func @f(%a: in [2 - 3] f32) {}

// -----

// expected-error @below {{a divisor in an extent must be positive, but got 0}}
kernel.func @f(%a: in [N, N floordiv 0] f32) {}

// -----

// expected-error @below {{a number in an extent must be above -2^63}}
kernel.func @f(%a: in [N, N * -9223372036854775808] f32) {}

// -----

// expected-error @below {{f16, bf16, f32 or f64, but got 'index'}}
kernel.func @f(%a: in [N] index) {}

// -----

// expected-error @below {{f16, bf16, f32 or f64, but got 'ui1'}}
kernel.func @f(%a: in [N] ui1) {}

// -----

// expected-error @below {{f16, bf16, f32 or f64, but got 'si8'}}
kernel.func @f(%a: in [N] si8) {}

// -----

// expected-error @below {{so that a launch can bind it, but 'N' never does}}
kernel.func @f(%a: in [N + 1] f32) {}

// -----

// expected-error @below {{a size is named by an identifier, but got 'N.x'}}
kernel.func @f(%a: in [N.x] f32) {}

// -----

// expected-error @below {{an array holds at most 2^56 elements, but got shape [4294967296, 4294967296]}}
kernel.func @f(%a: in [4294967296, 4294967296] f32) {}

// -----

// expected-error @below {{sizes need distinct names, but 'N' repeats}}
"kernel.func"() <{sym_name = "f", size_names = ["N", "N"], parameters = [#kernel.parameter<"a", in, affine_map<()[m, n] -> (m, n)>, f32>]}> ({
^body(%a: !kernel.ref<?x?xf32>):
}) : () -> ()

// -----

// expected-error @below {{parameters need distinct names, but 'a' repeats}}
"kernel.func"() <{sym_name = "f", size_names = [], parameters = [#kernel.parameter<"a", in, affine_map<() -> ()>, f32>, #kernel.parameter<"a", in, affine_map<() -> ()>, f32>]}> ({
^body:
}) : () -> ()

// -----

// expected-error @below {{the shape of 'a' needs one symbol for each of 1 named sizes, but got 0}}
"kernel.func"() <{sym_name = "f", size_names = ["N"], parameters = [#kernel.parameter<"a", in, affine_map<() -> ()>, f32>]}> ({
^body:
}) : () -> ()

// -----

// expected-error @below {{the arguments of the body must have types ('!kernel.ref<f32>'), but got ()}}
"kernel.func"() <{sym_name = "f", size_names = [], parameters = [#kernel.parameter<"a", in, affine_map<() -> ()>, f32>]}> ({
^body:
}) : () -> ()

// -----

// expected-error @below {{a parameter needs a name}}
module attributes {kernel.a = #kernel.parameter<"", in, affine_map<() -> ()>, f32>} {}

// -----

// expected-error @below {{the shape of a parameter takes only symbols}}
module attributes {kernel.a = #kernel.parameter<"a", in, affine_map<(d) -> (d)>, f32>} {}

// -----

// expected-error @below {{a squeezed dimension has size 1, but got 2}}
module attributes {kernel.a = #kernel.block_dim<squeezed, 2, 0, 0>} {}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{must name a size of the enclosing kernel, but got 'K'}}
  %k = kernel.size K
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{a block size must be positive, but got 0}}
  %s = kernel.block_spec %a [0] (%i) -> (%i)
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{only an element dimension has padding, but got 1}}
  %s = kernel.block_spec %a [4 pad(1, 0)] (%i) -> (%i)
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{padding must be in [0, 2^30], but got -1}}
  %s = kernel.block_spec %a [element 4 pad(0, -1)] (%i) -> (%i)
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{needs one block size for each of 2 dimensions, but got 1}}
  %s = kernel.block_spec %a [4] (%i) -> (%i)
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{a block holds at most 2^30 elements, but got shape [65536, 65536]}}
  %s = kernel.block_spec %a [65536, 65536] (%i) -> (%i, 0)
}

// -----

kernel.func @f(%a: in [M, N] f32) {
  // expected-error @below {{the yielded values must have types ('index', 'index'), but got ('index')}}
  %s = kernel.block_spec %a [4, 4] (%i) -> (%i)
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{coordinates need distinct names, but '%i' repeats}}
  %s = kernel.block_spec %a [4] (%i, %i) -> (%i)
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{expected a value or a number}}
  %s = kernel.block_spec %a [4] (%i) -> (i)
}

// -----

kernel.func @f(%a: in [N] f32) {
  %n = kernel.size N
  // expected-error @below {{expected '%n' to be a ref defined above}}
  %s = kernel.block_spec %n [4] (%i) -> (%i)
}

// -----

kernel.func @f(%a: in [N] f32) {
  %s = kernel.block_spec %a [4] (%i) {
    %n = kernel.size N
    // expected-error @below {{expects parent op to be one of}}
    scf.yield
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{the result must have type '!kernel.spec<4xf32>', but got '!kernel.spec<5xf32>'}}
  %s = "kernel.block_spec"(%a) <{dims = [#kernel.block_dim<blocked, 4, 0, 0>]}> ({
  ^map(%i: index):
    kernel.yield %i : index
  }) : (!kernel.ref<?xf32>) -> !kernel.spec<5xf32>
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{the coordinates must have types ('index'), but got ('i32')}}
  %s = "kernel.block_spec"(%a) <{dims = [#kernel.block_dim<blocked, 4, 0, 0>]}> ({
  ^map(%i: i32):
    kernel.yield %i : i32
  }) : (!kernel.ref<?xf32>) -> !kernel.spec<4xf32>
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-note @below {{the block spec is here}}
  %s = kernel.block_spec %a [4] (%i) -> (%i)
  // expected-error @below {{an index map needs one coordinate for each of 2 axes, but got 1}}
  kernel.grid (%i in 2, %j in 2) blocks(%x = %s) {
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{expected '%a' to be a block spec defined above}}
  kernel.grid () blocks(%x = %a) {
  }
}

// -----

kernel.func @f() {
  // expected-error @below {{an axis is 'parallel' or 'sequential', but got 'arbitrary'}}
  kernel.grid (%i in 2 arbitrary) {
  }
}

// -----

kernel.func @f() {
  %n = arith.constant 1 : i32
  // expected-error @below {{must be variadic of index, but got 'i32'}}
  kernel.grid (%i in %n) {
  }
}

// -----

kernel.func @f() {
  // expected-error @below {{an extent cannot be negative, but got -2}}
  kernel.grid () scratch(%s: [-2] f32) {
  }
}

// -----

kernel.func @f() {
  // expected-error @below {{the elements of a ref must be i1, i8, i16, i32, i64, index, f16, bf16, f32 or f64, but got 'i4'}}
  kernel.grid () scratch(%s: [2] i4) {
  }
}

// -----

kernel.func @f() {
  // expected-error @below {{scratch holds at most 2^30 elements}}
  kernel.grid () scratch(%s: [4294967296, 4294967296] f32) {
  }
}

// -----

kernel.func @f() {
  // expected-error @below {{a snake order needs two parallel axes, but got 1}}
  kernel.grid (%i in 2 parallel, %j in 2) order <minor 0, width 2> {
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  %n = kernel.size N
  // expected-error @below {{needs one axis kind for each of 1 dimensions, but got 0}}
  "kernel.grid"(%n) <{axis_kinds = [], operandSegmentSizes = array<i32: 1, 0>}> ({
  ^body(%i: index):
  }) : (index) -> ()
}

// -----

kernel.func @f(%a: in [N] f32) {
  %n = kernel.size N
  // expected-error @below {{the coordinates and blocks must have types ('index'), but got ()}}
  "kernel.grid"(%n) <{axis_kinds = [#kernel.axis<parallel>], operandSegmentSizes = array<i32: 1, 0>}> ({
  ^body:
  }) : (index) -> ()
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{expects parent op 'kernel.func'}}
    kernel.grid () {
    }
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  %n = kernel.size N
  // expected-error @below {{the minor dimension must be 0 or 1, but got 2}}
  %r, %c = kernel.planar_snake %n in [%n, %n] minor 2 width 1
}

// -----

kernel.func @f(%a: in [N] f32) {
  %n = kernel.size N
  // expected-error @below {{the band width must be positive, but got 0}}
  %r, %c = kernel.planar_snake %n in [%n, %n] minor 0 width 0
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{needs one index for each of 2 extents, but got 1}}
    kernel.nd_loop (%r) in [2, 2] worker 0 of 1 {
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{'step' names two values, but got 1}}
    kernel.nd_loop (%r) in [2] worker 0 of 1 step(%done) {
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{needs one tile size for each of 1 dimensions, but got 2}}
    kernel.nd_loop (%r) in [2] worker 0 of 1 tiling [1, 1] {
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{a tile size must be positive, but got 0}}
    kernel.nd_loop (%r) in [2] worker 0 of 1 tiling [0] {
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid () {
    // expected-error @below {{the tiling must divide the extents, but 2 does not divide 7}}
    kernel.nd_loop (%r) in [7] worker 0 of 1 tiling [2] {
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid (%i in 2) {
    // expected-error @below {{the yielded values must have types ('index'), but got ()}}
    %x = kernel.nd_loop (%r) in [2] worker 0 of 1 iter_args(%y = %i) -> (index) {
    }
  }
}

// -----

kernel.func @f() {
  kernel.grid (%i in 2) {
    // expected-error @below {{the results must have types (), but got ('f32')}}
    %x = "kernel.nd_loop"(%i, %i) <{operandSegmentSizes = array<i32: 0, 1, 1, 0>}> ({
      kernel.yield
    }) : (index, index) -> f32
  }
}

// -----

kernel.func @f() {
  kernel.grid (%i in 2) {
    // expected-error @below {{the arguments of the body must have types ('index', 'index'), but got ()}}
    "kernel.nd_loop"(%i, %i) <{operandSegmentSizes = array<i32: 0, 1, 1, 0>}> ({
      kernel.yield
    }) : (index, index) -> ()
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{but got 'N'; 'kernel.size' gives the value of a named size}}
  kernel.grid (%i in N parallel) {
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{a block size is fixed at compile time, so it must be a number}}
  %s = kernel.block_spec %a [N] (%i) -> (0)
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{a scratch extent is fixed at compile time, so it must be a number}}
  kernel.grid () scratch(%s: [8, N] f32) {
  }
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{a short index map does no arithmetic; write a region}}
  %s = kernel.block_spec %a [4] (%i) -> (%i + 1)
}

// -----

kernel.func @f(%a: in [N] f32) {
  // expected-error @below {{the region must end in 'kernel.yield', but got 'llvm.unreachable'}}
  %s = kernel.block_spec %a [4] (%i) {
    llvm.unreachable
  }
}
