// Frozen: see README.md.

kernel.func @structure(%x: in [M, N] i32, %order: in [2] ui8, %sums: out [M] i32,
                       %windows: out [2, 2 * N - N floordiv 2 + N mod 3 + N ceildiv 4] i32,
                       %counts: inout [4, 4] i32) {
  %M = kernel.size M
  %N = kernel.dim %x, 1 : !kernel.ref<?x?xi32>
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %rows = arith.ceildivsi %M, %c4 : index
  %steps = arith.ceildivsi %N, %c4 : index
  %partial = kernel.temporary(%M) : !kernel.ref<?xi32>
  %xs = kernel.block_spec %x [4, 4] (%i, %k) -> (%i, %k)
  %ps = kernel.block_spec %partial [4] (%i, %k) -> (%i)
  kernel.grid (%i in %rows parallel, %k in %steps sequential)
      blocks(%block = %xs, %total = %ps) scratch(%acc: [4] i32) {
    %is_first = arith.cmpi eq, %k, %c0 : index
    scf.if %is_first {
      %zeros = arith.constant dense<0> : tensor<4xi32>
      kernel.store %zeros, %acc : !kernel.ref<4xi32>
    }
    %tile = kernel.load %block : !kernel.ref<4x4xi32>
    %here = kernel.reduce arith.addi %tile over [1] : tensor<4x4xi32>
    %old = kernel.load %acc : !kernel.ref<4xi32>
    %new = arith.addi %old, %here : tensor<4xi32>
    kernel.store %new, %acc : !kernel.ref<4xi32>
    kernel.store %new, %total : !kernel.ref<4xi32>
  }
  kernel.grid () {
    kernel.copy %partial to %sums : !kernel.ref<?xi32>, !kernel.ref<?xi32>
  }

  %picked = kernel.block_spec %x [squeezed, element 16 pad(1, 15)] (%i) {
    %byte = kernel.load %order[%i] : !kernel.ref<2xi8>
    %row = arith.index_castui %byte : i8 to index
    kernel.yield %row, %i : index, index
  }
  %ws = kernel.block_spec %windows [squeezed, 16] (%i) -> (%i, 0)
  kernel.grid (%i in 2) blocks(%from = %picked, %to = %ws) {
    %tile = kernel.load %from : !kernel.ref<16xi32>
    kernel.store %tile, %to : !kernel.ref<16xi32>
  }

  kernel.grid (%i in 4 parallel, %j in 4 parallel) order <minor 1, width 2> persistent {
    %step = arith.muli %i, %j : index
    %row, %column = kernel.planar_snake %step in [%c4, %N] minor 0 width 3
    %value = kernel.load %x[%row, %column] : !kernel.ref<?x?xi32>
    %old = kernel.load %counts[%i, %j] : !kernel.ref<4x4xi32>
    %new = arith.addi %old, %value : i32
    kernel.store %new, %counts[%i, %j] : !kernel.ref<4x4xi32>
  }
}

kernel.func @schedules(%x: in [4, 8] i32, %copy: out [4, 8] i32, %walk: out [3] i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %workers = kernel.num_workers
  kernel.grid (%p in %workers parallel) {
    kernel.nd_loop (%r, %s) in [%c4, %c8] worker %p of %workers {
      %value = kernel.load %x[%r, %s] : !kernel.ref<4x8xi32>
      kernel.store %value, %copy[%r, %s] : !kernel.ref<4x8xi32>
    }
  }
  kernel.grid (%p in 3) {
    %hash = kernel.nd_loop (%r, %s) in [%c4, %c8] worker %p of %c3 tiling [2, 4]
        step(%done, %total) iter_args(%so_far = %c0) -> (index) {
      %shifted = arith.muli %so_far, %c3 : index
      %a = arith.muli %r, %total : index
      %b = arith.xori %s, %done : index
      %ab = arith.addi %a, %b : index
      %next = arith.addi %shifted, %ab : index
      kernel.yield %next : index
    }
    %wide = arith.index_cast %hash : index to i64
    kernel.store %wide, %walk[%p] : !kernel.ref<3xi64>
  }
}

kernel.func @memory(%x: in [4, 8] i32, %gathered: out [8] i32, %edge: out [2, 4] i32,
                    %scattered: inout [8] i32, %cells: inout [10, 8] i32, %before: out [2, 8] i32) {
  kernel.grid (%i in 1) {
    %at = kernel.iota 0 : tensor<8xi32>
    %c5 = arith.constant dense<5> : tensor<8xi32>
    %c7 = arith.constant dense<7> : tensor<8xi32>
    %back = arith.subi %c7, %at : tensor<8xi32>
    %live = arith.cmpi slt, %at, %c5 : tensor<8xi32>
    %row = kernel.load %x[1, %back] mask %live else %c7 : !kernel.ref<4x8xi32>
    %own = kernel.scratch : !kernel.ref<8xi32>
    kernel.store %row, %own : !kernel.ref<8xi32>
    kernel.copy %own to %gathered : !kernel.ref<8xi32>, !kernel.ref<8xi32>
    kernel.store %row, %scattered[%back] mask %live : !kernel.ref<8xi32>

    %width = kernel.dim %edge, 1 : !kernel.ref<2x4xi32>
    %window = kernel.view %x[%i for 2 step 3, 3 for %width step 2] padded : !kernel.ref<4x8xi32>
    kernel.copy %window to %edge : !kernel.ref<2x?xi32>, !kernel.ref<2x4xi32>

    %old = kernel.atomic add %row, %cells[0, %at] mask %live : !kernel.ref<10x8xi32>
    %1 = kernel.atomic min %row, %cells[1, %at] : !kernel.ref<10x8xi32>
    %2 = kernel.atomic max %row, %cells[2, %at] : !kernel.ref<10x8xi32>
    %3 = kernel.atomic umin %row, %cells[3, %at] : !kernel.ref<10x8xi32>
    %4 = kernel.atomic umax %row, %cells[4, %at] : !kernel.ref<10x8xi32>
    %5 = kernel.atomic and %row, %cells[5, %at] : !kernel.ref<10x8xi32>
    %6 = kernel.atomic or %row, %cells[6, %at] : !kernel.ref<10x8xi32>
    %7 = kernel.atomic xor %row, %cells[7, %at] : !kernel.ref<10x8xi32>
    %8 = kernel.atomic exchange %row, %cells[8, %at] : !kernel.ref<10x8xi32>
    %last = kernel.load %cells[9, %at] : !kernel.ref<10x8xi32>
    %guess = arith.select %live, %last, %c7 : tensor<8xi1>, tensor<8xi32>
    %found = kernel.atomic_cas %guess -> %row, %cells[9, %at] : !kernel.ref<10x8xi32>
    %first = kernel.view %before[0, 0 for 8] : !kernel.ref<2x8xi32>
    kernel.store %old, %first : !kernel.ref<8xi32>
    kernel.store %found, %before[1, %at] : !kernel.ref<2x8xi32>
  }
}

kernel.func @shapes(%x: in [4, 8] i16, %joined: out [8, 8] i16, %picked: out [8] i16) {
  kernel.grid (%i in 1) {
    %tile = kernel.load %x : !kernel.ref<4x8xi16>
    %turned = kernel.transpose %tile [1, 0] : tensor<4x8xi16> -> tensor<8x4xi16>
    %flat = kernel.reshape %turned : tensor<8x4xi16> -> tensor<4x8xi16>
    %part = kernel.slice %tile[%i, 1] steps [1, 2] : tensor<4x8xi16> -> tensor<2x4xi16>
    %patched = kernel.update_slice %part into %flat[1, 9] : tensor<2x4xi16> into tensor<4x8xi16>
    %at = kernel.iota 0 : tensor<8xi16>
    %rows = kernel.broadcast %at dims [1] : tensor<8xi16> -> tensor<4x8xi16>
    %one = kernel.gather %tile[2, 3] : tensor<4x8xi16>
    %all = kernel.broadcast %one : i16 -> tensor<4x8xi16>
    %sum = arith.addi %rows, %all : tensor<4x8xi16>
    %tall = kernel.concatenate %patched, %sum along 0
        : tensor<4x8xi16>, tensor<4x8xi16> -> tensor<8x8xi16>
    kernel.store %tall, %joined : !kernel.ref<8x8xi16>
    %diagonal = kernel.gather %tile[%at, %at] : tensor<4x8xi16>
    kernel.store %diagonal, %picked : !kernel.ref<8xi16>
  }
}

kernel.func @compute(%x: in [4, 8] f32, %bytes: in [4, 8] i8, %floats: out [8, 8] f32,
                     %integers: out [4, 4] i32, %extremes: out [8] f64, %running: out [4, 8] f16,
                     %places: out [16] i32, %mapped: out [4, 8] i8) {
  kernel.grid () {
    %tile = kernel.load %x : !kernel.ref<4x8xf32>
    %small = kernel.load %bytes : !kernel.ref<4x8xi8>
    %ones = arith.constant dense<1.0> : tensor<8x8xf32>
    %gram = kernel.dot %tile transposed, %tile acc %ones tf32
        : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<8x8xf32>
    kernel.store %gram, %floats : !kernel.ref<8x8xf32>
    %left = kernel.dot %small unsigned, %small transposed
        : tensor<4x8xi8>, tensor<4x8xi8> -> tensor<4x4xi32>
    %both = kernel.dot %small unsigned, %small transposed unsigned acc %left
        : tensor<4x8xi8>, tensor<4x8xi8> -> tensor<4x4xi32>
    kernel.store %both, %integers : !kernel.ref<4x4xi32>

    %low, %high = kernel.reduce %tile, %tile over [0]
        : tensor<4x8xf32>, tensor<4x8xf32> (%a0, %a1, %b0, %b1) {
      %min = arith.minimumf %a0, %b0 : f32
      %max = arith.maximumf %a1, %b1 : f32
      kernel.yield %min, %max : f32, f32
    }
    %range = arith.subf %high, %low : tensor<8xf32>
    %wide = arith.extf %range : tensor<8xf32> to tensor<8xf64>
    kernel.store %wide, %extremes : !kernel.ref<8xf64>
    %sums = kernel.scan arith.addf %tile along 1 reverse : tensor<4x8xf32>
    %sizes = math.absf %sums : tensor<4x8xf32>
    %narrow = arith.truncf %sizes : tensor<4x8xf32> to tensor<4x8xf16>
    kernel.store %narrow, %running : !kernel.ref<4x8xf16>

    %0 = kernel.argmax %tile along 1 : tensor<4x8xf32> -> tensor<4xi32>
    %1 = kernel.argmin %small along 1 : tensor<4x8xi8> -> tensor<4xi32>
    %2 = kernel.argmax %small unsigned along 1 : tensor<4x8xi8> -> tensor<4xi32>
    %3 = kernel.argmin %small unsigned along 1 : tensor<4x8xi8> -> tensor<4xi32>
    %found = kernel.concatenate %0, %1, %2, %3 along 0
        : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32> -> tensor<16xi32>
    kernel.store %found, %places : !kernel.ref<16xi32>

    %c0 = arith.constant 0 : i8
    %c1 = arith.constant 1 : i8
    %widths = kernel.map (%byte = %small) : tensor<4x8xi8> -> tensor<4x8xi8> {
      %end:2 = scf.while (%rest = %byte, %bits = %c0) : (i8, i8) -> (i8, i8) {
        %more = arith.cmpi ne, %rest, %c0 : i8
        scf.condition(%more) %rest, %bits : i8, i8
      } do {
      ^bb0(%rest: i8, %bits: i8):
        %half = arith.shrui %rest, %c1 : i8
        %next = arith.addi %bits, %c1 : i8
        scf.yield %half, %next : i8, i8
      }
      kernel.yield %end#1 : i8
    }
    kernel.store %widths, %mapped : !kernel.ref<4x8xi8>
  }
}

kernel.func @masks(%allowed: in [8, 8] i1, %ids: in [8] i32, %kinds: out [2, 2, 4] i32,
                   %by_row: inout [2, 8, 8] i32, %by_column: inout [2, 8, 8] i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %fill = arith.constant -1 : i32
  %all = kernel.mask.full
  %past = kernel.mask.causal offset %c1
  %near = kernel.mask.local left %c2 right %c0 offset %c1
  %chunks = kernel.mask.chunked_causal %c4
  %stored = kernel.mask.dense %allowed : !kernel.ref<8x8xi1>
  %same = kernel.mask.segments %ids, %ids : !kernel.ref<8xi32>, !kernel.ref<8xi32>
  %first = kernel.mask.and %all, %past
  %either = kernel.mask.or %near, %chunks
  %known = kernel.mask.and %stored, %same
  %second = kernel.mask.or %either, %known
  %heads = kernel.mask.per_head %first, %second
  %plan = kernel.mask.plan %heads lengths [%c7, %c8] blocks [4, 2]

  kernel.grid (%h in 2 parallel, %i in 2 parallel) {
    scf.for %j = %c0 to %c4 step %c1 {
      %kind = kernel.mask.classify %plan head %h block [%i, %j]
      kernel.store %kind, %kinds[%h, %i, %j] : !kernel.ref<2x2x4xi32>
    }
    %top = arith.muli %i, %c4 : index
    %count = kernel.mask.for_each %j in %plan head %h row %i iter_args(%seen = %c0) -> (index) {
      %number = arith.index_cast %seen : index to i32
      %tile = kernel.broadcast %number : i32 -> tensor<4x2xi32>
      %masked = kernel.mask.apply %plan head %h block [%i, %j] to %tile else %fill : tensor<4x2xi32>
      %left = arith.muli %j, %c2 : index
      %to = kernel.view %by_row[%h, %top for 4, %left for 2] : !kernel.ref<2x8x8xi32>
      kernel.store %masked, %to : !kernel.ref<4x2xi32>
      %next = arith.addi %seen, %c1 : index
      kernel.yield %next : index
    }
  }
  kernel.grid (%h in 2 parallel, %j in 4 parallel) {
    %left = arith.muli %j, %c2 : index
    kernel.mask.for_each %i in %plan head %h column %j {
      %tile = kernel.iota 1 : tensor<2x4xi32>
      %masked = kernel.mask.apply %plan head %h block [%i, %j] to %tile transposed else %fill : tensor<2x4xi32>
      %top = arith.muli %i, %c4 : index
      %to = kernel.view %by_column[%h, %left for 2, %top for 4] : !kernel.ref<2x8x8xi32>
      kernel.store %masked, %to : !kernel.ref<2x4xi32>
    }
  }
}

kernel.func @reports(%x: in [4, 8] i32) {
  kernel.grid (%i in 2 parallel) {
    %view = kernel.view %x[%i, 0 for 3] : !kernel.ref<4x8xi32>
    %row = kernel.load %view : !kernel.ref<3xi32>
    %value = kernel.gather %row[0] : tensor<3xi32>
    %limit = arith.constant dense<1000> : tensor<3xi32>
    %fits = arith.cmpi slt, %row, %limit : tensor<3xi32>
    kernel.assert %fits, "a value is too large" : tensor<3xi1>
    kernel.print "{{row {}}} is {}, or {u}", %i, %row, %value : index, tensor<3xi32>, i32
    kernel.trace_value "first", %value : i32
  }
}

kernel.func @types(%i1: inout [2] i1, %i8: inout [2] i8, %i16: inout [2] i16,
                   %i32: inout [2] i32, %i64: inout [2] i64, %ui8: inout [2] ui8,
                   %ui16: inout [2] ui16, %ui32: inout [2] ui32, %ui64: inout [2] ui64,
                   %f16: inout [2] f16, %bf16: inout [2] bf16, %f32: inout [2] f32,
                   %f64: inout [2] f64) {
  kernel.grid () {
    %first_i1 = kernel.load %i1[0] : !kernel.ref<2xi1>
    kernel.store %first_i1, %i1[1] : !kernel.ref<2xi1>
    %first_i8 = kernel.load %i8[0] : !kernel.ref<2xi8>
    kernel.store %first_i8, %i8[1] : !kernel.ref<2xi8>
    %first_i16 = kernel.load %i16[0] : !kernel.ref<2xi16>
    kernel.store %first_i16, %i16[1] : !kernel.ref<2xi16>
    %first_i32 = kernel.load %i32[0] : !kernel.ref<2xi32>
    kernel.store %first_i32, %i32[1] : !kernel.ref<2xi32>
    %first_i64 = kernel.load %i64[0] : !kernel.ref<2xi64>
    kernel.store %first_i64, %i64[1] : !kernel.ref<2xi64>
    %first_ui8 = kernel.load %ui8[0] : !kernel.ref<2xi8>
    kernel.store %first_ui8, %ui8[1] : !kernel.ref<2xi8>
    %first_ui16 = kernel.load %ui16[0] : !kernel.ref<2xi16>
    kernel.store %first_ui16, %ui16[1] : !kernel.ref<2xi16>
    %first_ui32 = kernel.load %ui32[0] : !kernel.ref<2xi32>
    kernel.store %first_ui32, %ui32[1] : !kernel.ref<2xi32>
    %first_ui64 = kernel.load %ui64[0] : !kernel.ref<2xi64>
    kernel.store %first_ui64, %ui64[1] : !kernel.ref<2xi64>
    %first_f16 = kernel.load %f16[0] : !kernel.ref<2xf16>
    kernel.store %first_f16, %f16[1] : !kernel.ref<2xf16>
    %first_bf16 = kernel.load %bf16[0] : !kernel.ref<2xbf16>
    kernel.store %first_bf16, %bf16[1] : !kernel.ref<2xbf16>
    %first_f32 = kernel.load %f32[0] : !kernel.ref<2xf32>
    kernel.store %first_f32, %f32[1] : !kernel.ref<2xf32>
    %first_f64 = kernel.load %f64[0] : !kernel.ref<2xf64>
    kernel.store %first_f64, %f64[1] : !kernel.ref<2xf64>
  }
}
