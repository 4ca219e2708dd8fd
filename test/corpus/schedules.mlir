// planar_snake and nd_loop.

// Writes each step into its cell, for both minor dimensions.
kernel.func @snake_tables(%minor0: inout [M, N] i32, %minor1: inout [M, N] i32) {
  %M = kernel.size M
  %N = kernel.size N
  %steps = arith.muli %M, %N : index
  kernel.grid (%t in %steps parallel) {
    %step = arith.index_cast %t : index to i32
    %r0, %k0 = kernel.planar_snake %t in [%M, %N] minor 0 width $width
    kernel.store %step, %minor0[%r0, %k0] : !kernel.ref<?x?xi32>
    %r1, %k1 = kernel.planar_snake %t in [%M, %N] minor 1 width $width
    kernel.store %step, %minor1[%r1, %k1] : !kernel.ref<?x?xi32>
  }
}

// Steps and extents out of range give (0, 0). The last query is a constant.
kernel.func @snake_queries(%queries: in [B, 3] i64, %cells: out [B, 2] i64,
    %folded: out [2] i64) {
  %B = kernel.size B
  %c7 = arith.constant 7 : index
  %c5 = arith.constant 5 : index
  %c3 = arith.constant 3 : index
  kernel.grid (%b in %B parallel) {
    %q0 = kernel.load %queries[%b, 0] : !kernel.ref<?x3xi64>
    %q1 = kernel.load %queries[%b, 1] : !kernel.ref<?x3xi64>
    %q2 = kernel.load %queries[%b, 2] : !kernel.ref<?x3xi64>
    %step = arith.index_cast %q0 : i64 to index
    %rows = arith.index_cast %q1 : i64 to index
    %columns = arith.index_cast %q2 : i64 to index
    %r, %c = kernel.planar_snake %step in [%rows, %columns] minor 0 width 2
    %row = arith.index_cast %r : index to i64
    %column = arith.index_cast %c : index to i64
    kernel.store %row, %cells[%b, 0] : !kernel.ref<?x2xi64>
    kernel.store %column, %cells[%b, 1] : !kernel.ref<?x2xi64>
  }
  kernel.grid () {
    %r, %c = kernel.planar_snake %c7 in [%c5, %c3] minor 0 width 2
    %row = arith.index_cast %r : index to i64
    %column = arith.index_cast %c : index to i64
    kernel.store %row, %folded[0] : !kernel.ref<2xi64>
    kernel.store %column, %folded[1] : !kernel.ref<2xi64>
  }
}

kernel.func @snake_in_nd_loop(%sums: out [4] i64) {
  %c15 = arith.constant 15 : index
  %c4 = arith.constant 4 : index
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c3 = arith.constant 3 : index
  %c1000 = arith.constant 1000 : index
  kernel.grid (%p in 4 parallel) {
    %sum = kernel.nd_loop (%s) in [%c15] worker %p of %c4
        iter_args(%acc = %c0) -> (index) {
      %row, %column = kernel.planar_snake %s in [%c5, %c3] minor 0 width 2
      %scaled = arith.muli %row, %c1000 : index
      %code = arith.addi %scaled, %column : index
      %next = arith.addi %acc, %code : index
      kernel.yield %next : index
    }
    %wide = arith.index_cast %sum : index to i64
    kernel.store %wide, %sums[%p] : !kernel.ref<4xi64>
  }
}

// Snakes that follow a loop's steps, past their last cell too. Each query is
// rows, columns and workers. The third snake grows with the step.
kernel.func @snakes_along_steps(%queries: in [B, 3] i64, %cells: out [B, 40, 6] i64) {
  %B = kernel.size B
  kernel.grid (%b in %B parallel) {
    %q0 = kernel.load %queries[%b, 0] : !kernel.ref<?x3xi64>
    %q1 = kernel.load %queries[%b, 1] : !kernel.ref<?x3xi64>
    %q2 = kernel.load %queries[%b, 2] : !kernel.ref<?x3xi64>
    %rows = arith.index_cast %q0 : i64 to index
    %workers = arith.index_cast %q2 : i64 to index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %p = %c0 to %workers step %c1 {
      kernel.nd_loop (%s) in [40] worker %p of %workers {
        %columns = arith.index_cast %q1 : i64 to index
        %r0, %k0 = kernel.planar_snake %s in [%rows, %columns] minor 0 width $width
        %r1, %k1 = kernel.planar_snake %s in [%rows, %columns] minor 1 width $width
        %r2, %k2 = kernel.planar_snake %s in [%s, %columns] minor 1 width $width
        %r0_bits = arith.index_cast %r0 : index to i64
        kernel.store %r0_bits, %cells[%b, %s, 0] : !kernel.ref<?x40x6xi64>
        %k0_bits = arith.index_cast %k0 : index to i64
        kernel.store %k0_bits, %cells[%b, %s, 1] : !kernel.ref<?x40x6xi64>
        %r1_bits = arith.index_cast %r1 : index to i64
        kernel.store %r1_bits, %cells[%b, %s, 2] : !kernel.ref<?x40x6xi64>
        %k1_bits = arith.index_cast %k1 : index to i64
        kernel.store %k1_bits, %cells[%b, %s, 3] : !kernel.ref<?x40x6xi64>
        %r2_bits = arith.index_cast %r2 : index to i64
        kernel.store %r2_bits, %cells[%b, %s, 4] : !kernel.ref<?x40x6xi64>
        %k2_bits = arith.index_cast %k2 : index to i64
        kernel.store %k2_bits, %cells[%b, %s, 5] : !kernel.ref<?x40x6xi64>
      }
    }
  }
}

// Records who visits each point, and when. The first and the last program are
// not among the workers.
kernel.func @nd_loop_visits(%visits: inout [A, B, C, 3] i32,
    %carries: inout [P, 7] i32) {
  %P = kernel.size P
  %A = kernel.size A
  %B = kernel.size B
  %C = kernel.size C
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %all2 = arith.constant dense<2> : tensor<7xi32>
  %workers = arith.subi %P, %c2 : index
  %carries_spec = kernel.block_spec %carries [squeezed, 7] (%program) -> (%program, 0)
  kernel.grid (%program in %P parallel) blocks(%cb = %carries_spec) {
    %p = arith.subi %program, %c1 : index
    %start = kernel.load %cb : !kernel.ref<7xi32>
    %result = kernel.nd_loop (%a, %b, %c) in [%A, %B, %C] worker %p of %workers $tiling step(%done, %total)
        iter_args(%carry = %start) -> (tensor<7xi32>) {
      %who = arith.index_cast %p : index to i32
      %when = arith.index_cast %done : index to i32
      %of = arith.index_cast %total : index to i32
      kernel.store %who, %visits[%a, %b, %c, 0] : !kernel.ref<?x?x?x3xi32>
      kernel.store %when, %visits[%a, %b, %c, 1] : !kernel.ref<?x?x?x3xi32>
      kernel.store %of, %visits[%a, %b, %c, 2] : !kernel.ref<?x?x?x3xi32>
      %last = arith.index_cast %c : index to i32
      %twice = arith.muli %carry, %all2 : tensor<7xi32>
      %last_all = kernel.broadcast %last : i32 -> tensor<7xi32>
      %next = arith.addi %twice, %last_all : tensor<7xi32>
      kernel.yield %next : tensor<7xi32>
    }
    kernel.store %result, %cb : !kernel.ref<7xi32>
  }
}

// A persistent kernel written by hand: the result is the same for any workers.
kernel.func @one_program_per_worker(%x: in [M, N] f32, %y: inout [M, N] f32) {
  %M = kernel.size M
  %N = kernel.size N
  %c3 = arith.constant 3 : index
  %c17 = arith.constant 17 : index
  %workers = kernel.num_workers
  %rows = arith.ceildivsi %M, %c3 : index
  %columns = arith.ceildivsi %N, %c17 : index
  kernel.grid (%p in %workers parallel) {
    kernel.nd_loop (%i, %j) in [%rows, %columns] worker %p of %workers {
      %top = arith.muli %i, %c3 : index
      %left = arith.muli %j, %c17 : index
      %from = kernel.view %x[%top for 3, %left for 17] padded : !kernel.ref<?x?xf32>
      %to = kernel.view %y[%top for 3, %left for 17] padded : !kernel.ref<?x?xf32>
      %v = kernel.load %from : !kernel.ref<3x17xf32>
      %old = kernel.load %to : !kernel.ref<3x17xf32>
      %new = arith.addf %old, %v : tensor<3x17xf32>
      kernel.store %new, %to : !kernel.ref<3x17xf32>
    }
  }
}
