// Updates in place. A loaded tile is a value: no later store may change it, and
// a later load sees every earlier store.

kernel.func @transpose_in_place(%x: inout [B, 17, 17] f32,
    %large: inout [100, 100] f32) {
  %B = kernel.size B
  %x_spec = kernel.block_spec %x [squeezed, 17, 17] (%b) -> (%b, 0, 0)
  kernel.grid (%b in %B parallel) blocks(%xb = %x_spec) {
    %v = kernel.load %xb : !kernel.ref<17x17xf32>
    %turned = kernel.transpose %v [1, 0] : tensor<17x17xf32> -> tensor<17x17xf32>
    kernel.store %turned, %xb : !kernel.ref<17x17xf32>
  }
  kernel.grid () {
    %v = kernel.load %large : !kernel.ref<100x100xf32>
    %turned = kernel.transpose %v [1, 0] : tensor<100x100xf32> -> tensor<100x100xf32>
    %w = arith.subf %v, %turned : tensor<100x100xf32>
    kernel.store %w, %large : !kernel.ref<100x100xf32>
  }
}

// Source and target overlap, in both directions, by a constant or not.
kernel.func @shifted_views(%shift: in [] i32, %right: inout [101] i32,
    %left: inout [101] i32, %down: inout [8, 33] i32, %moved: inout [120] i32) {
  %all2 = arith.constant dense<2> : tensor<7x33xi32>
  %all1 = arith.constant dense<1> : tensor<100xi32>
  kernel.grid () {
    %r0 = kernel.view %right[0 for 100] : !kernel.ref<101xi32>
    %r1 = kernel.view %right[1 for 100] : !kernel.ref<101xi32>
    %r = kernel.load %r0 : !kernel.ref<100xi32>
    kernel.store %r, %r1 : !kernel.ref<100xi32>
    %l0 = kernel.view %left[0 for 100] : !kernel.ref<101xi32>
    %l1 = kernel.view %left[1 for 100] : !kernel.ref<101xi32>
    %l = kernel.load %l1 : !kernel.ref<100xi32>
    %lower = kernel.load %l0 : !kernel.ref<100xi32>
    %sum = arith.addi %l, %lower : tensor<100xi32>
    kernel.store %sum, %l0 : !kernel.ref<100xi32>
    %d0 = kernel.view %down[0 for 7, 0 for 33] : !kernel.ref<8x33xi32>
    %d1 = kernel.view %down[1 for 7, 0 for 33] : !kernel.ref<8x33xi32>
    %d = kernel.load %d0 : !kernel.ref<7x33xi32>
    %twice = arith.muli %d, %all2 : tensor<7x33xi32>
    kernel.store %twice, %d1 : !kernel.ref<7x33xi32>
    %s = kernel.load %shift : !kernel.ref<i32>
    %start = arith.index_cast %s : i32 to index
    %m0 = kernel.view %moved[10 for 100] : !kernel.ref<120xi32>
    %m1 = kernel.view %moved[%start for 100] : !kernel.ref<120xi32>
    %m = kernel.load %m0 : !kernel.ref<100xi32>
    %more = arith.addi %m, %all1 : tensor<100xi32>
    kernel.store %more, %m1 : !kernel.ref<100xi32>
  }
}

kernel.func @swap(%x: inout [N] i32, %y: inout [N] i32, %difference: out [N] i32) {
  %N = kernel.size N
  %c83 = arith.constant 83 : index
  %i_blocks = arith.ceildivsi %N, %c83 : index
  %x_spec = kernel.block_spec %x [83] (%i) -> (%i)
  %y_spec = kernel.block_spec %y [83] (%i) -> (%i)
  %difference_spec = kernel.block_spec %difference [83] (%i) -> (%i)
  kernel.grid (%i in %i_blocks parallel)
      blocks(%xb = %x_spec, %yb = %y_spec, %db = %difference_spec) {
    %a = kernel.load %xb : !kernel.ref<83xi32>
    %b = kernel.load %yb : !kernel.ref<83xi32>
    %d = arith.subi %a, %b : tensor<83xi32>
    kernel.store %b, %xb : !kernel.ref<83xi32>
    kernel.store %a, %yb : !kernel.ref<83xi32>
    kernel.store %d, %db : !kernel.ref<83xi32>
  }
}

// The store hides in a branch, a loop, a copy, an atomic and a map.
kernel.func @loaded_before_a_store(%flag: in [] i1, %x: inout [5, 33] i32,
    %y: out [5, 33] i32) {
  %c0 = arith.constant 0 : index
  %c33 = arith.constant 33 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %all0 = arith.constant dense<0> : tensor<33xi32>
  %all3 = arith.constant dense<3> : tensor<33xi32>
  kernel.grid () {
    %old = kernel.load %x : !kernel.ref<5x33xi32>
    %x0 = kernel.view %x[0, 0 for 33] : !kernel.ref<5x33xi32>
    %x1 = kernel.view %x[1, 0 for 33] : !kernel.ref<5x33xi32>
    %x2 = kernel.view %x[2, 0 for 33] : !kernel.ref<5x33xi32>
    %x3 = kernel.view %x[3, 0 for 33] : !kernel.ref<5x33xi32>
    %x4 = kernel.view %x[4, 0 for 33] : !kernel.ref<5x33xi32>
    %v0 = kernel.load %x0 : !kernel.ref<33xi32>
    %taken = kernel.load %flag : !kernel.ref<i1>
    scf.if %taken {
      kernel.store %all0, %x0 : !kernel.ref<33xi32>
    }
    %v1 = kernel.load %x1 : !kernel.ref<33xi32>
    scf.for %c = %c0 to %c33 step %c1 {
      kernel.store %c1_i32, %x[1, %c] : !kernel.ref<5x33xi32>
    }
    %v2 = kernel.load %x2 : !kernel.ref<33xi32>
    kernel.copy %x0 to %x2 : !kernel.ref<33xi32>, !kernel.ref<33xi32>
    %v3 = kernel.load %x3 : !kernel.ref<33xi32>
    %ignored = kernel.atomic add %all3, %x3 : !kernel.ref<33xi32>
    %v4 = kernel.load %x4 : !kernel.ref<33xi32>
    %columns = kernel.iota 0 : tensor<33xi32>
    kernel.map (%c = %columns) : tensor<33xi32> {
      kernel.store %c, %x[4, %c] : !kernel.ref<5x33xi32>
    }
    %joined = kernel.concatenate %v0, %v1, %v2, %v3, %v4 along 0
        : tensor<33xi32>, tensor<33xi32>, tensor<33xi32>, tensor<33xi32>, tensor<33xi32>
        -> tensor<165xi32>
    %rows = kernel.reshape %joined : tensor<165xi32> -> tensor<5x33xi32>
    %w = arith.addi %rows, %old : tensor<5x33xi32>
    kernel.store %w, %y : !kernel.ref<5x33xi32>
  }
}

// Each trip uses a tile loaded before the loop, which the loop overwrites.
kernel.func @loaded_before_a_loop(%trips: in [] i32, %x: inout [7, 17] i32) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  kernel.grid () {
    %original = kernel.load %x : !kernel.ref<7x17xi32>
    %n = kernel.load %trips : !kernel.ref<i32>
    scf.for %k = %c0_i32 to %n step %c1_i32 : i32 {
      %current = kernel.load %x : !kernel.ref<7x17xi32>
      %w = arith.addi %current, %original : tensor<7x17xi32>
      kernel.store %w, %x : !kernel.ref<7x17xi32>
    }
  }
}

// Every element of the result depends on elements that the store replaces.
kernel.func @whole_tile_dependence(%order: in [83] i32, %permuted: inout [83] i32,
    %scattered: inout [83] i32, %centred: inout [7, 83] i32,
    %squared: inout [17, 17] f32, %spread: inout [7, 83] i32) {
  kernel.grid () {
    %p = kernel.load %order : !kernel.ref<83xi32>
    %picked = kernel.load %permuted[%p] : !kernel.ref<83xi32>
    kernel.store %picked, %permuted : !kernel.ref<83xi32>
    %s = kernel.load %scattered : !kernel.ref<83xi32>
    kernel.store %s, %scattered[%p] : !kernel.ref<83xi32>
    %c = kernel.load %centred : !kernel.ref<7x83xi32>
    %sums = kernel.reduce arith.addi %c over [0] : tensor<7x83xi32>
    %totals = kernel.broadcast %sums dims [1] : tensor<83xi32> -> tensor<7x83xi32>
    %differences = arith.subi %c, %totals : tensor<7x83xi32>
    kernel.store %differences, %centred : !kernel.ref<7x83xi32>
    %m = kernel.load %squared : !kernel.ref<17x17xf32>
    %product = kernel.dot %m, %m acc %m
        : tensor<17x17xf32>, tensor<17x17xf32> -> tensor<17x17xf32>
    kernel.store %product, %squared : !kernel.ref<17x17xf32>
    %top = kernel.view %spread[0, 0 for 83] : !kernel.ref<7x83xi32>
    %t = kernel.load %top : !kernel.ref<83xi32>
    %tops = kernel.broadcast %t dims [1] : tensor<83xi32> -> tensor<7x83xi32>
    %all = kernel.load %spread : !kernel.ref<7x83xi32>
    %raised = arith.addi %all, %tops : tensor<7x83xi32>
    kernel.store %raised, %spread : !kernel.ref<7x83xi32>
  }
}

// A store replaces the indices, or the mask, that it uses.
kernel.func @stored_over_its_own_operands(%links: inout [83] i32,
    %flags: inout [84] i1) {
  %all1 = arith.constant dense<true> : tensor<83xi1>
  kernel.grid () {
    %p = kernel.load %links : !kernel.ref<83xi32>
    %positions = kernel.iota 0 : tensor<83xi32>
    kernel.store %positions, %links[%p] : !kernel.ref<83xi32>
    %front = kernel.view %flags[0 for 83] : !kernel.ref<84xi1>
    %back = kernel.view %flags[1 for 83] : !kernel.ref<84xi1>
    %live = kernel.load %front : !kernel.ref<83xi1>
    kernel.store %all1, %back mask %live : !kernel.ref<83xi1>
  }
}

// Rows written in one loop are read as columns in the next.
kernel.func @read_after_write(%x: in [17, 17] i32, %staged: out [17, 17] i32,
    %y: out [17, 17] i32) {
  %c0 = arith.constant 0 : index
  %c17 = arith.constant 17 : index
  %c1 = arith.constant 1 : index
  kernel.grid () {
    scf.for %r = %c0 to %c17 step %c1 {
      %from = kernel.view %x[%r, 0 for 17] : !kernel.ref<17x17xi32>
      %to = kernel.view %staged[%r, 0 for 17] : !kernel.ref<17x17xi32>
      %v = kernel.load %from : !kernel.ref<17xi32>
      %n = arith.index_cast %r : index to i32
      %n_all = kernel.broadcast %n : i32 -> tensor<17xi32>
      %w = arith.muli %v, %n_all : tensor<17xi32>
      kernel.store %w, %to : !kernel.ref<17xi32>
    }
    scf.for %c = %c0 to %c17 step %c1 {
      %from = kernel.view %staged[0 for 17, %c] : !kernel.ref<17x17xi32>
      %to = kernel.view %y[%c, 0 for 17] : !kernel.ref<17x17xi32>
      %v = kernel.load %from : !kernel.ref<17xi32>
      kernel.store %v, %to : !kernel.ref<17xi32>
    }
  }
}

// One array under three names: two blocks and the argument itself.
kernel.func @aliased_blocks(%x: inout [K, 7] i32) {
  %K = kernel.size K
  %x_spec = kernel.block_spec %x [squeezed, 7] (%k) -> (0, 0)
  %x_spec_2 = kernel.block_spec %x [squeezed, 7] (%k) -> (%k, 0)
  kernel.grid (%k in %K sequential) blocks(%top = %x_spec, %row = %x_spec_2) {
    %t = kernel.load %top : !kernel.ref<7xi32>
    %r = kernel.load %row : !kernel.ref<7xi32>
    %sum = arith.addi %t, %r : tensor<7xi32>
    kernel.store %sum, %row : !kernel.ref<7xi32>
    %corner = kernel.load %x[0, 0] : !kernel.ref<?x7xi32>
    %again = kernel.load %top : !kernel.ref<7xi32>
    %corner_all = kernel.broadcast %corner : i32 -> tensor<7xi32>
    %new = arith.addi %again, %corner_all : tensor<7xi32>
    kernel.store %new, %top : !kernel.ref<7xi32>
  }
}

// The first store is dead only where the later ones cover it.
kernel.func @overwritten_stores(%x: in [33] i32, %y: out [33] i32,
    %seen: out [33] i32) {
  %c3000_i32 = arith.constant 3000 : i32
  %all0 = arith.constant dense<0> : tensor<33xi32>
  %all1000 = arith.constant dense<1000> : tensor<33xi32>
  %all2000 = arith.constant dense<2000> : tensor<10xi32>
  kernel.grid () {
    %v = kernel.load %x : !kernel.ref<33xi32>
    kernel.store %v, %y : !kernel.ref<33xi32>
    %positive = arith.cmpi sgt, %v, %all0 : tensor<33xi32>
    kernel.store %all1000, %y mask %positive : !kernel.ref<33xi32>
    %between = kernel.load %y : !kernel.ref<33xi32>
    %part = kernel.view %y[3 for 10 step 3] : !kernel.ref<33xi32>
    kernel.store %all2000, %part : !kernel.ref<10xi32>
    kernel.store %c3000_i32, %y[32] : !kernel.ref<33xi32>
    kernel.store %between, %seen : !kernel.ref<33xi32>
  }
}

// All of this is one loop nest, which overwrites %y before it needs %mixed.
kernel.func @read_before_a_merged_store(%x: in [35] i32, %y: inout [35] i32,
    %sum: out [35] i32, %product: out [35] i32) {
  kernel.grid () {
    %xs = kernel.load %x : !kernel.ref<35xi32>
    %ys = kernel.load %y : !kernel.ref<35xi32>
    %bits = math.ctpop %xs : tensor<35xi32>
    %mixed = arith.maxui %bits, %ys : tensor<35xi32>
    kernel.store %bits, %y : !kernel.ref<35xi32>
    %s = arith.addi %mixed, %xs : tensor<35xi32>
    kernel.store %s, %sum : !kernel.ref<35xi32>
    %p = arith.muli %mixed, %xs : tensor<35xi32>
    kernel.store %p, %product : !kernel.ref<35xi32>
  }
}

// A scalar has one value, even if the products that it sums are fused.
kernel.func @uniform_sum(%x: in [R, 32] $T, %y: in [R, 32] $T, %spread: out [R] $T) {
  %R = kernel.size R
  kernel.grid (%i in %R parallel) {
    %xs = kernel.view %x[%i, 0 for 32] : !kernel.ref<?x32x$T>
    %ys = kernel.view %y[%i, 0 for 32] : !kernel.ref<?x32x$T>
    %a = kernel.load %xs : !kernel.ref<32x$T>
    %b = kernel.load %ys : !kernel.ref<32x$T>
    %products = arith.mulf %a, %b : tensor<32x$T>
    %sum = kernel.reduce arith.addf %products over [0] : tensor<32x$T>
    %sums = kernel.broadcast %sum : $T -> tensor<32x$T>
    %high = kernel.reduce arith.maximumf %sums over [0] : tensor<32x$T>
    %low = kernel.reduce arith.minimumf %sums over [0] : tensor<32x$T>
    %difference = arith.subf %high, %low : $T
    kernel.store %difference, %spread[%i] : !kernel.ref<?x$T>
  }
}

// Two windows of one array, which may or may not have elements in common.
kernel.func @butterfly(%x: inout [3, 120] i32) {
  kernel.grid () {
    %first = kernel.view %x[0 for 3, $AT for 20 step $STEP] : !kernel.ref<3x120xi32>
    %second = kernel.view %x[0 for 3, $OTHER_AT for 20 step $OTHER_STEP] : !kernel.ref<3x120xi32>
    %a = kernel.load %first : !kernel.ref<3x20xi32>
    %b = kernel.load %second : !kernel.ref<3x20xi32>
    %sum = arith.addi %a, %b : tensor<3x20xi32>
    %difference = arith.subi %a, %b : tensor<3x20xi32>
    kernel.store %sum, %first : !kernel.ref<3x20xi32>
    kernel.store %difference, %second : !kernel.ref<3x20xi32>
  }
}
