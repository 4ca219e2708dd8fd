// Dots in grids and loops, where operands are packed and reused.

// TPU style: a sequential axis, an accumulator in scratch, and an epilogue.
kernel.func @scratch_accumulator(%a: in [M, K] $operand, %b: in [K, N] $operand,
    %bias: in [N] f32, %c: inout [M, N] f32) {
  %K = kernel.size K
  %M = kernel.size M
  %N = kernel.size N
  %cdepth = arith.constant $depth : index
  %c1 = arith.constant 1 : index
  %crows = arith.constant $rows : index
  %ccolumns = arith.constant $columns : index
  %c0 = arith.constant 0 : index
  %all0 = arith.constant dense<0.0> : tensor<${rows}x${columns}xf32>
  %steps = arith.ceildivsi %K, %cdepth : index
  %last_step = arith.subi %steps, %c1 : index
  %i_blocks = arith.ceildivsi %M, %crows : index
  %j_blocks = arith.ceildivsi %N, %ccolumns : index
  %a_spec = kernel.block_spec %a [$rows, $depth] (%i, %j, %k) -> (%i, %k)
  %b_spec = kernel.block_spec %b [$depth, $columns] (%i, %j, %k) -> (%k, %j)
  %bias_spec = kernel.block_spec %bias [$columns] (%i, %j, %k) -> (%j)
  %c_spec = kernel.block_spec %c [$rows, $columns] (%i, %j, %k) -> (%i, %j)
  kernel.grid (%i in %i_blocks parallel, %j in %j_blocks parallel,
               %k in %steps sequential)
      blocks(%ab = %a_spec, %bb = %b_spec, %bias_block = %bias_spec, %cb = %c_spec)
      scratch(%acc: [$rows, $columns] f32) {
    %first = arith.cmpi eq, %k, %c0 : index
    scf.if %first {
      kernel.store %all0, %acc : !kernel.ref<${rows}x${columns}xf32>
    }
    %x = kernel.load %ab : !kernel.ref<${rows}x${depth}x$operand>
    %y = kernel.load %bb : !kernel.ref<${depth}x${columns}x$operand>
    %old = kernel.load %acc : !kernel.ref<${rows}x${columns}xf32>
    %new = kernel.dot %x, %y acc %old
        : tensor<${rows}x${depth}x$operand>, tensor<${depth}x${columns}x$operand>
        -> tensor<${rows}x${columns}xf32>
    kernel.store %new, %acc : !kernel.ref<${rows}x${columns}xf32>
    %last = arith.cmpi eq, %k, %last_step : index
    scf.if %last {
      %sum = kernel.load %acc : !kernel.ref<${rows}x${columns}xf32>
      %row = kernel.load %bias_block : !kernel.ref<${columns}xf32>
      %rows = kernel.broadcast %row dims [1]
          : tensor<${columns}xf32> -> tensor<${rows}x${columns}xf32>
      %shifted = arith.addf %sum, %rows : tensor<${rows}x${columns}xf32>
      %w = arith.maximumf %shifted, %all0 : tensor<${rows}x${columns}xf32>
      kernel.store %w, %cb : !kernel.ref<${rows}x${columns}xf32>
    }
  }
}

// The output block accumulates, by a separate addition, from transposed arrays.
kernel.func @output_accumulator(%a: in [K, M] i8, %b: in [N, K] i8,
    %c: inout [M, N] i32) {
  %M = kernel.size M
  %N = kernel.size N
  %K = kernel.size K
  %c7 = arith.constant 7 : index
  %c33 = arith.constant 33 : index
  %c17 = arith.constant 17 : index
  %i_blocks = arith.ceildivsi %M, %c7 : index
  %j_blocks = arith.ceildivsi %N, %c33 : index
  %k_blocks = arith.ceildivsi %K, %c17 : index
  %a_spec = kernel.block_spec %a [17, 7] (%i, %j, %k) -> (%k, %i)
  %b_spec = kernel.block_spec %b [33, 17] (%i, %j, %k) -> (%j, %k)
  %c_spec = kernel.block_spec %c [7, 33] (%i, %j, %k) -> (%i, %j)
  kernel.grid (%i in %i_blocks parallel, %j in %j_blocks parallel,
               %k in %k_blocks sequential)
      blocks(%ab = %a_spec, %bb = %b_spec, %cb = %c_spec) {
    %x = kernel.load %ab : !kernel.ref<17x7xi8>
    %y = kernel.load %bb : !kernel.ref<33x17xi8>
    %product = kernel.dot %x transposed, %y transposed
        : tensor<17x7xi8>, tensor<33x17xi8> -> tensor<7x33xi32>
    %old = kernel.load %cb : !kernel.ref<7x33xi32>
    %new = arith.addi %old, %product : tensor<7x33xi32>
    kernel.store %new, %cb : !kernel.ref<7x33xi32>
  }
}

// GPU style: a loop in the body, over masked loads at computed indices.
kernel.func @loop_in_body(%a: in [M, K] f32, %b: in [K, N] f32, %c: out [M, N] f32) {
  %M = kernel.size M
  %N = kernel.size N
  %K = kernel.size K
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %all0 = arith.constant dense<0.0> : tensor<16x32xf32>
  %all0_2 = arith.constant dense<0.0> : tensor<16x8xf32>
  %i_blocks = arith.ceildivsi %M, %c16 : index
  %j_blocks = arith.ceildivsi %N, %c32 : index
  %c_spec = kernel.block_spec %c [16, 32] (%i, %j) -> (%i, %j)
  kernel.grid (%i in %i_blocks parallel, %j in %j_blocks parallel)
      blocks(%cb = %c_spec) {
    %top = arith.muli %i, %c16 : index
    %left = arith.muli %j, %c32 : index
    %down = kernel.iota 0 : tensor<16x8xindex>
    %across = kernel.iota 1 : tensor<16x8xindex>
    %top_all = kernel.broadcast %top : index -> tensor<16x8xindex>
    %rows = arith.addi %down, %top_all : tensor<16x8xindex>
    %M_all = kernel.broadcast %M : index -> tensor<16x8xindex>
    %row_inside = arith.cmpi slt, %rows, %M_all : tensor<16x8xindex>
    %result = scf.for %k = %c0 to %K step %c8
        iter_args(%acc = %all0) -> (tensor<16x32xf32>) {
      %k_all = kernel.broadcast %k : index -> tensor<16x8xindex>
      %columns = arith.addi %across, %k_all : tensor<16x8xindex>
      %K_all = kernel.broadcast %K : index -> tensor<16x8xindex>
      %column_inside = arith.cmpi slt, %columns, %K_all : tensor<16x8xindex>
      %live = arith.andi %row_inside, %column_inside : tensor<16x8xi1>
      %x = kernel.load %a[%rows, %columns] mask %live else %all0_2
          : !kernel.ref<?x?xf32>
      %panel = kernel.view %b[%k for 8, %left for 32] padded : !kernel.ref<?x?xf32>
      %y = kernel.load %panel : !kernel.ref<8x32xf32>
      %next = kernel.dot %x, %y acc %acc
          : tensor<16x8xf32>, tensor<8x32xf32> -> tensor<16x32xf32>
      scf.yield %next : tensor<16x32xf32>
    }
    kernel.store %result, %cb : !kernel.ref<16x32xf32>
  }
}

// Operands are computed. Padding turns into ones, and the right operand depends
// on the program although its block does not.
kernel.func @computed_operands(%a: in [M, K] f32, %b: in [K, N] i8,
    %c: inout [M, N] f32) {
  %M = kernel.size M
  %N = kernel.size N
  %K = kernel.size K
  %c7 = arith.constant 7 : index
  %c17 = arith.constant 17 : index
  %c5 = arith.constant 5 : index
  %all1 = arith.constant dense<1.0> : tensor<7x5xf32>
  %i_blocks = arith.ceildivsi %M, %c7 : index
  %j_blocks = arith.ceildivsi %N, %c17 : index
  %k_blocks = arith.ceildivsi %K, %c5 : index
  %a_spec = kernel.block_spec %a [7, 5] (%i, %j, %k) -> (%i, %k)
  %b_spec = kernel.block_spec %b [5, 17] (%i, %j, %k) -> (%k, %j)
  %c_spec = kernel.block_spec %c [7, 17] (%i, %j, %k) -> (%i, %j)
  kernel.grid (%i in %i_blocks parallel, %j in %j_blocks parallel,
               %k in %k_blocks sequential)
      blocks(%ab = %a_spec, %bb = %b_spec, %cb = %c_spec) {
    %x = kernel.load %ab : !kernel.ref<7x5xf32>
    %lhs = arith.addf %x, %all1 : tensor<7x5xf32>
    %bytes = kernel.load %bb : !kernel.ref<5x17xi8>
    %y = arith.sitofp %bytes : tensor<5x17xi8> to tensor<5x17xf32>
    %i32 = arith.index_cast %i : index to i32
    %offset = arith.sitofp %i32 : i32 to f32
    %offset_all = kernel.broadcast %offset : f32 -> tensor<5x17xf32>
    %rhs = arith.addf %y, %offset_all : tensor<5x17xf32>
    %old = kernel.load %cb : !kernel.ref<7x17xf32>
    %new = kernel.dot %lhs, %rhs acc %old
        : tensor<7x5xf32>, tensor<5x17xf32> -> tensor<7x17xf32>
    kernel.store %new, %cb : !kernel.ref<7x17xf32>
  }
}

// A table picks each program's weights, so neighbours may or may not share them.
kernel.func @experts(%choice: in [G] i32, %a: in [G, 7, K] f32,
    %weights: in [E, K, N] f32, %c: inout [G, 7, N] f32) {
  %G = kernel.size G
  %N = kernel.size N
  %K = kernel.size K
  %c33 = arith.constant 33 : index
  %c17 = arith.constant 17 : index
  %weight_spec = kernel.block_spec %weights [squeezed, 17, 33] (%j, %g, %k) {
    %expert = kernel.load %choice[%g] : !kernel.ref<?xi32>
    %e = arith.index_cast %expert : i32 to index
    kernel.yield %e, %k, %j : index, index, index
  }
  %j_blocks = arith.ceildivsi %N, %c33 : index
  %k_blocks = arith.ceildivsi %K, %c17 : index
  %a_spec = kernel.block_spec %a [squeezed, 7, 17] (%j, %g, %k) -> (%g, 0, %k)
  %c_spec = kernel.block_spec %c [squeezed, 7, 33] (%j, %g, %k) -> (%g, 0, %j)
  kernel.grid (%j in %j_blocks parallel, %g in %G parallel, %k in %k_blocks sequential)
      blocks(%ab = %a_spec, %wb = %weight_spec, %cb = %c_spec) {
    %x = kernel.load %ab : !kernel.ref<7x17xf32>
    %y = kernel.load %wb : !kernel.ref<17x33xf32>
    %old = kernel.load %cb : !kernel.ref<7x33xf32>
    %new = kernel.dot %x, %y acc %old
        : tensor<7x17xf32>, tensor<17x33xf32> -> tensor<7x33xf32>
    kernel.store %new, %cb : !kernel.ref<7x33xf32>
  }
}

// All programs share an operand, which changes between grids and between steps.
kernel.func @operand_changes(%a: in [M, 17] f32, %b: inout [17, 17] f32,
    %first: out [M, 17] f32, %second: out [M, 17] f32, %third: out [M, 17] f32) {
  %M = kernel.size M
  %c7 = arith.constant 7 : index
  %all1 = arith.constant dense<1.0> : tensor<17x17xf32>
  %i_blocks = arith.ceildivsi %M, %c7 : index
  %a_spec = kernel.block_spec %a [7, 17] (%i) -> (%i, 0)
  %first_spec = kernel.block_spec %first [7, 17] (%i) -> (%i, 0)
  kernel.grid (%i in %i_blocks parallel) blocks(%ab = %a_spec, %cb = %first_spec) {
    %x = kernel.load %ab : !kernel.ref<7x17xf32>
    %y = kernel.load %b : !kernel.ref<17x17xf32>
    %product = kernel.dot %x, %y
        : tensor<7x17xf32>, tensor<17x17xf32> -> tensor<7x17xf32>
    kernel.store %product, %cb : !kernel.ref<7x17xf32>
  }
  %i_blocks_2 = arith.ceildivsi %M, %c7 : index
  %a_spec_2 = kernel.block_spec %a [7, 17] (%i) -> (%i, 0)
  %second_spec = kernel.block_spec %second [7, 17] (%i) -> (%i, 0)
  kernel.grid (%i in %i_blocks_2 sequential)
      blocks(%ab = %a_spec_2, %cb = %second_spec) {
    %x = kernel.load %ab : !kernel.ref<7x17xf32>
    %y = kernel.load %b : !kernel.ref<17x17xf32>
    %changed = arith.addf %y, %all1 : tensor<17x17xf32>
    kernel.store %changed, %b : !kernel.ref<17x17xf32>
    %product = kernel.dot %x, %y
        : tensor<7x17xf32>, tensor<17x17xf32> -> tensor<7x17xf32>
    kernel.store %product, %cb : !kernel.ref<7x17xf32>
  }
  %i_blocks_3 = arith.ceildivsi %M, %c7 : index
  %a_spec_3 = kernel.block_spec %a [7, 17] (%i) -> (%i, 0)
  %third_spec = kernel.block_spec %third [7, 17] (%i) -> (%i, 0)
  kernel.grid (%i in %i_blocks_3 parallel) blocks(%ab = %a_spec_3, %cb = %third_spec) {
    %x = kernel.load %ab : !kernel.ref<7x17xf32>
    %y = kernel.load %b : !kernel.ref<17x17xf32>
    %product = kernel.dot %x, %y
        : tensor<7x17xf32>, tensor<17x17xf32> -> tensor<7x17xf32>
    kernel.store %product, %cb : !kernel.ref<7x17xf32>
  }
}

// One array is both operands, under two index maps, with a batch.
kernel.func @gram(%a: in [B, M, 17] f64, %c: out [B, M, M] f64) {
  %B = kernel.size B
  %M = kernel.size M
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %c9 = arith.constant 9 : index
  %b_blocks = arith.ceildivsi %B, %c2 : index
  %i_blocks = arith.ceildivsi %M, %c7 : index
  %j_blocks = arith.ceildivsi %M, %c9 : index
  %a_spec = kernel.block_spec %a [2, 7, 17] (%b, %i, %j) -> (%b, %i, 0)
  %a_spec_2 = kernel.block_spec %a [2, 9, 17] (%b, %i, %j) -> (%b, %j, 0)
  %c_spec = kernel.block_spec %c [2, 7, 9] (%b, %i, %j) -> (%b, %i, %j)
  kernel.grid (%b in %b_blocks parallel, %i in %i_blocks parallel,
               %j in %j_blocks parallel)
      blocks(%left = %a_spec, %right = %a_spec_2, %cb = %c_spec) {
    %x = kernel.load %left : !kernel.ref<2x7x17xf64>
    %y = kernel.load %right : !kernel.ref<2x9x17xf64>
    %product = kernel.dot %x, %y transposed
        : tensor<2x7x17xf64>, tensor<2x9x17xf64> -> tensor<2x7x9xf64>
    kernel.store %product, %cb : !kernel.ref<2x7x9xf64>
  }
}

// The carry is an operand, a scaled accumulator, and read after the dot.
kernel.func @carried_operands(%a: in [17, 17] f32, %trips: in [B] i32,
    %c: out [B, 51, 17] f32) {
  %B = kernel.size B
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %all0 = arith.constant dense<0.0> : tensor<17x17xf32>
  %all2 = arith.constant dense<2.0> : tensor<17x17xf32>
  %c_spec = kernel.block_spec %c [squeezed, 51, 17] (%b) -> (%b, 0, 0)
  kernel.grid (%b in %B parallel) blocks(%cb = %c_spec) {
    %x = kernel.load %a : !kernel.ref<17x17xf32>
    %n = kernel.load %trips[%b] : !kernel.ref<?xi32>
    %r0, %r1, %r2 = scf.for %k = %c0_i32 to %n step %c1_i32
        iter_args(%power = %x, %acc = %x, %history = %all0) -> (tensor<17x17xf32>, tensor<17x17xf32>, tensor<17x17xf32>)
        : i32 {
      %next_power = kernel.dot %x, %power
          : tensor<17x17xf32>, tensor<17x17xf32> -> tensor<17x17xf32>
      %scaled = arith.mulf %acc, %all2 : tensor<17x17xf32>
      %next_acc = kernel.dot %power, %x transposed acc %scaled
          : tensor<17x17xf32>, tensor<17x17xf32> -> tensor<17x17xf32>
      %next_history = arith.addf %history, %acc : tensor<17x17xf32>
      scf.yield %next_power, %next_acc, %next_history
          : tensor<17x17xf32>, tensor<17x17xf32>, tensor<17x17xf32>
    }
    %joined = kernel.concatenate %r0, %r1, %r2 along 0
        : tensor<17x17xf32>, tensor<17x17xf32>, tensor<17x17xf32> -> tensor<51x17xf32>
    kernel.store %joined, %cb : !kernel.ref<51x17xf32>
  }
}

// Every partial sum is stored, so the steps cannot be merged.
kernel.func @partial_sums(%a: in [7, K] f32, %b: in [K, 17] f32,
    %c: out [K ceildiv 3, 7, 17] f32) {
  %K = kernel.size K
  %c3 = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %all0 = arith.constant dense<0.0> : tensor<7x17xf32>
  %k_blocks = arith.ceildivsi %K, %c3 : index
  %a_spec = kernel.block_spec %a [7, 3] (%k) -> (0, %k)
  %b_spec = kernel.block_spec %b [3, 17] (%k) -> (%k, 0)
  %c_spec = kernel.block_spec %c [squeezed, 7, 17] (%k) -> (%k, 0, 0)
  kernel.grid (%k in %k_blocks sequential)
      blocks(%ab = %a_spec, %bb = %b_spec, %cb = %c_spec) scratch(%acc: [7, 17] f32) {
    %first = arith.cmpi eq, %k, %c0 : index
    scf.if %first {
      kernel.store %all0, %acc : !kernel.ref<7x17xf32>
    }
    %x = kernel.load %ab : !kernel.ref<7x3xf32>
    %y = kernel.load %bb : !kernel.ref<3x17xf32>
    %old = kernel.load %acc : !kernel.ref<7x17xf32>
    %new = kernel.dot %x, %y acc %old
        : tensor<7x3xf32>, tensor<3x17xf32> -> tensor<7x17xf32>
    kernel.store %new, %acc : !kernel.ref<7x17xf32>
    kernel.store %new, %cb : !kernel.ref<7x17xf32>
  }
}

// Few rows read b where it lies, unless a block meets an edge. Padding spares a
// step only if both operands have it: the other may hold an infinity.
kernel.func @few_rows(%a: in [$rows, K] $T, %b: in [L, N] $T, %c: inout [M, N] f32) {
  %N = kernel.size N
  %K = kernel.size K
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c83 = arith.constant 83 : index
  %columns = arith.ceildivsi %N, %c83 : index
  kernel.grid (%j in %columns parallel) {
    %left = arith.muli %j, %c83 : index
    %zeros = arith.constant dense<0.0> : tensor<${rows}x83xf32>
    %sum = scf.for %k = %c0 to %K step %c8 iter_args(%acc = %zeros) -> tensor<${rows}x83xf32> {
      %x = kernel.view %a[0 for $rows, %k for 8] padded : !kernel.ref<${rows}x?x$T>
      %y = kernel.view %b[%k for 8, %left for 83] padded : !kernel.ref<?x?x$T>
      %lhs = kernel.load %x : !kernel.ref<${rows}x8x$T>
      %rhs = kernel.load %y : !kernel.ref<8x83x$T>
      %next = kernel.dot %lhs, %rhs acc %acc
          : tensor<${rows}x8x$T>, tensor<8x83x$T> -> tensor<${rows}x83xf32>
      scf.yield %next : tensor<${rows}x83xf32>
    }
    %z = kernel.view %c[0 for $rows, %left for 83] padded : !kernel.ref<?x?xf32>
    kernel.store %sum, %z : !kernel.ref<${rows}x83xf32>
  }
}

// The store drops the product's last rows and columns, but the sum still needs them.
kernel.func @clipped_and_summed(%a: in [40, 16] f32, %b: in [16, 200] f32,
    %c: inout [M, N] f32, %total: out [] f32) {
  kernel.grid () {
    %lhs = kernel.load %a : !kernel.ref<40x16xf32>
    %rhs = kernel.load %b : !kernel.ref<16x200xf32>
    %product = kernel.dot %lhs, %rhs : tensor<40x16xf32>, tensor<16x200xf32> -> tensor<40x200xf32>
    %z = kernel.view %c[0 for 40, 0 for 200] padded : !kernel.ref<?x?xf32>
    kernel.store %product, %z : !kernel.ref<40x200xf32>
    %sum = kernel.reduce arith.addf %product over [0, 1] : tensor<40x200xf32>
    kernel.store %sum, %total : !kernel.ref<f32>
  }
}
