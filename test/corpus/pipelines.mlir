// Dots large enough for warpgroups, on operands that the copy engine can fetch.

// pipelines.py fills in how each operand is stored.
kernel.func @tiled(%a: in [$a_sizes] $T, %b: in [$b_sizes] $T, %c: out [M, N] $result) {
  %M = kernel.size M
  %N = kernel.size N
  %K = kernel.size K
  %c0 = arith.constant 0 : index
  %height = arith.constant $m : index
  %width = arith.constant $n : index
  %step = arith.constant $k : index
  %rows = arith.ceildivsi %M, %height : index
  %columns = arith.ceildivsi %N, %width : index
  %cs = kernel.block_spec %c [$m, $n] (%i, %j) -> (%i, %j)
  kernel.grid (%i in %rows parallel, %j in %columns parallel) blocks(%z = %cs) $order {
    %top = arith.muli %i, %height : index
    %left = arith.muli %j, %width : index
    %zeros = arith.constant dense<$zero> : tensor<${m}x${n}x$sum>
    %total = scf.for %k = %c0 to %K step %step iter_args(%acc = %zeros)
        -> tensor<${m}x${n}x$sum> {
      %x = kernel.view %a[$a_window] padded : !kernel.ref<?x?x$T>
      %y = kernel.view %b[$b_window] padded : !kernel.ref<?x?x$T>
      %lhs = kernel.load %x : !kernel.ref<${a_tile}x$T>
      %rhs = kernel.load %y : !kernel.ref<${b_tile}x$T>
      %next = kernel.dot %lhs $a_flag, %rhs $b_flag acc %acc $precision
          : tensor<${a_tile}x$T>, tensor<${b_tile}x$T> -> tensor<${m}x${n}x$sum>
      scf.yield %next : tensor<${m}x${n}x$sum>
    }
    %stored = $narrow %total : tensor<${m}x${n}x$sum> to tensor<${m}x${n}x$result>
    kernel.store %stored, %z : !kernel.ref<${m}x${n}x$result>
  }
}

// Scalars choose the windows, which start before, in and after the arrays.
kernel.func @shifted(%shifts: in [G, 3] i32, %a: in [M, K] f16, %b: in [K, 64] f16,
                     %c: inout [G, R, 64] f16) {
  %G = kernel.size G
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  kernel.grid (%g in %G parallel) {
    %s0 = kernel.load %shifts[%g, %c0] : !kernel.ref<?x3xi32>
    %s1 = kernel.load %shifts[%g, %c1] : !kernel.ref<?x3xi32>
    %s2 = kernel.load %shifts[%g, %c2] : !kernel.ref<?x3xi32>
    %top = arith.index_cast %s0 : i32 to index
    %vectors = arith.index_cast %s1 : i32 to index
    %place = arith.index_cast %s2 : i32 to index
    %first = arith.muli %vectors, %c8 : index
    %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
    %total = scf.for %step = %c0 to %c3 step %c1 iter_args(%acc = %zeros) -> tensor<64x64xf32> {
      %ahead = arith.muli %step, %c32 : index
      %k = arith.addi %first, %ahead : index
      %x = kernel.view %a[%top for 64, %k for 32] padded : !kernel.ref<?x?xf16>
      %y = kernel.view %b[%k for 32, 0 for 64] padded : !kernel.ref<?x64xf16>
      %lhs = kernel.load %x : !kernel.ref<64x32xf16>
      %rhs = kernel.load %y : !kernel.ref<32x64xf16>
      %next = kernel.dot %lhs, %rhs acc %acc
          : tensor<64x32xf16>, tensor<32x64xf16> -> tensor<64x64xf32>
      scf.yield %next : tensor<64x64xf32>
    }
    %halves = arith.truncf %total : tensor<64x64xf32> to tensor<64x64xf16>
    %z = kernel.view %c[%g, %place for 64, 0 for 64] padded : !kernel.ref<?x?x64xf16>
    kernel.store %halves, %z : !kernel.ref<64x64xf16>
  }
}

// Each program follows a list of its own length, and skips the odd blocks on it.
kernel.func @linked(%heads: in [G] i32, %links: in [B] i32, %a: in [G, 128, 64] bf16,
                    %b: in [B, 64, 64] bf16, %c: out [G, 128, 64] f32) {
  %G = kernel.size G
  %as = kernel.block_spec %a [squeezed, 128, 64] (%g) -> (%g, 0, 0)
  %cs = kernel.block_spec %c [squeezed, 128, 64] (%g) -> (%g, 0, 0)
  kernel.grid (%g in %G parallel) blocks(%x = %as, %z = %cs) {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %zeros = arith.constant dense<0.0> : tensor<128x64xf32>
    %lhs = kernel.load %x : !kernel.ref<128x64xbf16>
    %head = kernel.load %heads[%g] : !kernel.ref<?xi32>
    %end:2 = scf.while (%at = %head, %acc = %zeros)
        : (i32, tensor<128x64xf32>) -> (i32, tensor<128x64xf32>) {
      %goes_on = arith.cmpi sge, %at, %c0 : i32
      scf.condition(%goes_on) %at, %acc : i32, tensor<128x64xf32>
    } do {
    ^bb0(%at: i32, %acc: tensor<128x64xf32>):
      %block = arith.index_cast %at : i32 to index
      %parity = arith.andi %at, %c1 : i32
      %is_even = arith.cmpi eq, %parity, %c0 : i32
      %next = scf.if %is_even -> tensor<128x64xf32> {
        %y = kernel.view %b[%block, 0 for 64, 0 for 64] : !kernel.ref<?x64x64xbf16>
        %rhs = kernel.load %y : !kernel.ref<64x64xbf16>
        %more = kernel.dot %lhs, %rhs acc %acc
            : tensor<128x64xbf16>, tensor<64x64xbf16> -> tensor<128x64xf32>
        scf.yield %more : tensor<128x64xf32>
      } else {
        scf.yield %acc : tensor<128x64xf32>
      }
      %link = kernel.load %links[%block] : !kernel.ref<?xi32>
      scf.yield %link, %next : i32, tensor<128x64xf32>
    }
    kernel.store %end#1, %z : !kernel.ref<128x64xf32>
  }
}

// relu(x up') down, like attention with no mask: one dot feeds the next.
kernel.func @two_layers(%x: in [M, 64] f16, %up: in [H, 64] f16, %down: in [H, $n] f16,
                        %y: out [M, $n] f16) {
  %M = kernel.size M
  %H = kernel.size H
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = arith.constant $m : index
  %width = arith.constant $h : index
  %rows = arith.ceildivsi %M, %height : index
  %steps = arith.ceildivsi %H, %width : index
  %xs = kernel.block_spec %x [$m, 64] (%i) -> (%i, 0)
  %ys = kernel.block_spec %y [$m, $n] (%i) -> (%i, 0)
  kernel.grid (%i in %rows parallel) blocks(%from = %xs, %to = %ys) {
    %inputs = kernel.load %from : !kernel.ref<${m}x64xf16>
    %floor = arith.constant dense<0.0> : tensor<${m}x${h}xf32>
    %zeros = arith.constant dense<0.0> : tensor<${m}x${n}xf32>
    %total = scf.for %j = %c0 to %steps step %c1 iter_args(%acc = %zeros)
        -> tensor<${m}x${n}xf32> {
      %start = arith.muli %j, %width : index
      %u = kernel.view %up[%start for $h, 0 for 64] padded : !kernel.ref<?x64xf16>
      %d = kernel.view %down[%start for $h, 0 for $n] padded : !kernel.ref<?x${n}xf16>
      %first = kernel.load %u : !kernel.ref<${h}x64xf16>
      %second = kernel.load %d : !kernel.ref<${h}x${n}xf16>
      %hidden = kernel.dot %inputs, %first transposed
          : tensor<${m}x64xf16>, tensor<${h}x64xf16> -> tensor<${m}x${h}xf32>
      %active = arith.maximumf %hidden, %floor : tensor<${m}x${h}xf32>
      %halves = arith.truncf %active : tensor<${m}x${h}xf32> to tensor<${m}x${h}xf16>
      %next = kernel.dot %halves, %second acc %acc
          : tensor<${m}x${h}xf16>, tensor<${h}x${n}xf16> -> tensor<${m}x${n}xf32>
      scf.yield %next : tensor<${m}x${n}xf32>
    }
    %rounded = arith.truncf %total : tensor<${m}x${n}xf32> to tensor<${m}x${n}xf16>
    kernel.store %rounded, %to : !kernel.ref<${m}x${n}xf16>
  }
}

// Threads widen one operand and write it to a buffer, and the copy engine brings the
// other. Two sums share it, and a store in the loop shows the first as it grows.
kernel.func @widened(%a: in [M, K] bf16, %b: in [K, 64] i8, %c: out [M, 64] f32,
                     %gram: out [M, 128] f32, %history: inout [L, M, 64] bf16) {
  %M = kernel.size M
  %K = kernel.size K
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  %rows = arith.ceildivsi %M, %c128 : index
  %cs = kernel.block_spec %c [128, 64] (%i) -> (%i, 0)
  %gs = kernel.block_spec %gram [128, 128] (%i) -> (%i, 0)
  kernel.grid (%i in %rows parallel) blocks(%z = %cs, %g = %gs) {
    %top = arith.muli %i, %c128 : index
    %zeros = arith.constant dense<0.0> : tensor<128x64xf32>
    %none = arith.constant dense<0.0> : tensor<128x128xf32>
    %total:2 = scf.for %k = %c0 to %K step %c32 iter_args(%acc = %zeros, %squares = %none)
        -> (tensor<128x64xf32>, tensor<128x128xf32>) {
      %x = kernel.view %a[%top for 128, %k for 32] padded : !kernel.ref<?x?xbf16>
      %y = kernel.view %b[%k for 32, 0 for 64] padded : !kernel.ref<?x64xi8>
      %lhs = kernel.load %x : !kernel.ref<128x32xbf16>
      %bytes = kernel.load %y : !kernel.ref<32x64xi8>
      %rhs = arith.sitofp %bytes : tensor<32x64xi8> to tensor<32x64xbf16>
      %next = kernel.dot %lhs, %rhs acc %acc
          : tensor<128x32xbf16>, tensor<32x64xbf16> -> tensor<128x64xf32>
      %more = kernel.dot %lhs, %lhs transposed acc %squares
          : tensor<128x32xbf16>, tensor<128x32xbf16> -> tensor<128x128xf32>
      %rounded = arith.truncf %next : tensor<128x64xf32> to tensor<128x64xbf16>
      %step = arith.divsi %k, %c32 : index
      %h = kernel.view %history[%step, %top for 128, 0 for 64] padded
          : !kernel.ref<?x?x64xbf16>
      kernel.store %rounded, %h : !kernel.ref<128x64xbf16>
      scf.yield %next, %more : tensor<128x64xf32>, tensor<128x128xf32>
    }
    kernel.store %total#0, %z : !kernel.ref<128x64xf32>
    kernel.store %total#1, %g : !kernel.ref<128x128xf32>
  }
}

// The second grid fetches what the first has stored, unless the assert cancels it.
kernel.func @twice(%a: in [M, 64] f16, %b: in [64, 64] f16, %once: out [M, 64] f16,
                   %again: out [M, 64] f16) {
  %M = kernel.size M
  %c64 = arith.constant 64 : index
  %rows = arith.ceildivsi %M, %c64 : index
  kernel.grid (%i in %rows parallel) {
    %top = arith.muli %i, %c64 : index
    %starts_inside = arith.cmpi slt, %top, %M : index
    kernel.assert %starts_inside, "a block is empty" : i1
    %x = kernel.view %a[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
    %z = kernel.view %once[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
    %lhs = kernel.load %x : !kernel.ref<64x64xf16>
    %rhs = kernel.load %b : !kernel.ref<64x64xf16>
    %product = kernel.dot %lhs, %rhs : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf16>
    kernel.store %product, %z : !kernel.ref<64x64xf16>
  }
  kernel.grid (%i in %rows parallel) {
    %top = arith.muli %i, %c64 : index
    %x = kernel.view %once[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
    %z = kernel.view %again[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
    %lhs = kernel.load %x : !kernel.ref<64x64xf16>
    %rhs = kernel.load %b : !kernel.ref<64x64xf16>
    %product = kernel.dot %lhs, %rhs : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf16>
    kernel.store %product, %z : !kernel.ref<64x64xf16>
  }
}

// The loop over the depth lies under a branch, and if the columns are sequential, in a loop.
kernel.func @blocked(%a: in [M, K] f16, %b: in [K, N] f16, %c: out [M, N] f32) {
  %M = kernel.size M
  %N = kernel.size N
  %K = kernel.size K
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %rows = arith.ceildivsi %M, %c64 : index
  %columns = arith.ceildivsi %N, %c64 : index
  %steps = arith.ceildivsi %K, %c64 : index
  %as = kernel.block_spec %a [64, 64] (%i, %j, %k) -> (%i, %k)
  %bs = kernel.block_spec %b [64, 64] (%i, %j, %k) -> (%k, %j)
  %cs = kernel.block_spec %c [64, 64] (%i, %j, %k) -> (%i, %j)
  kernel.grid (%i in %rows parallel, %j in %columns $axis, %k in %steps sequential)
      blocks(%x = %as, %y = %bs, %z = %cs) {
    %is_first = arith.cmpi eq, %k, %c0 : index
    scf.if %is_first {
      %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
      kernel.store %zeros, %z : !kernel.ref<64x64xf32>
    }
    %lhs = kernel.load %x : !kernel.ref<64x64xf16>
    %rhs = kernel.load %y : !kernel.ref<64x64xf16>
    %acc = kernel.load %z : !kernel.ref<64x64xf32>
    %next = kernel.dot %lhs, %rhs acc %acc
        : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
    kernel.store %next, %z : !kernel.ref<64x64xf32>
  }
}

// Threads write the right operand of the loop's last dot, and the sum over rows needs a
// barrier after that dot. The scratch then takes the operand's memory.
kernel.func @reused_operand(%x: in [128, 64] f16, %up: in [H, 64] f16, %down: in [64, 64] f32,
                            %y: out [128, 64] i8, %sums: out [64] f32) {
  %H = kernel.size H
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %steps = arith.ceildivsi %H, %c64 : index
  kernel.grid (%i in %c1 parallel) {
    %inputs = kernel.load %x : !kernel.ref<128x64xf16>
    %wide = kernel.load %down : !kernel.ref<64x64xf32>
    %second = arith.truncf %wide : tensor<64x64xf32> to tensor<64x64xf16>
    %zeros = arith.constant dense<0.0> : tensor<128x64xf32>
    %start = kernel.reduce arith.addf %wide over [0] : tensor<64x64xf32>
    %total:2 = scf.for %j = %c0 to %steps step %c1 iter_args(%acc = %zeros, %sum = %start)
        -> (tensor<128x64xf32>, tensor<64xf32>) {
      %top = arith.muli %j, %c64 : index
      %u = kernel.view %up[%top for 64, 0 for 64] padded : !kernel.ref<?x64xf16>
      %first = kernel.load %u : !kernel.ref<64x64xf16>
      %hidden = kernel.dot %inputs, %first transposed
          : tensor<128x64xf16>, tensor<64x64xf16> -> tensor<128x64xf32>
      %halves = arith.truncf %hidden : tensor<128x64xf32> to tensor<128x64xf16>
      %next = kernel.dot %halves, %second acc %acc
          : tensor<128x64xf16>, tensor<64x64xf16> -> tensor<128x64xf32>
      %terms = kernel.reduce arith.addf %hidden over [0] : tensor<128x64xf32>
      %more = arith.addf %sum, %terms : tensor<64xf32>
      scf.yield %next, %more : tensor<128x64xf32>, tensor<64xf32>
    }
    %bytes = arith.fptosi %total#0 : tensor<128x64xf32> to tensor<128x64xi8>
    %scratch = kernel.scratch : !kernel.ref<128x64xi8>
    kernel.store %bytes, %scratch : !kernel.ref<128x64xi8>
    %window = kernel.view %scratch[%steps for 128, 0 for 64] padded : !kernel.ref<128x64xi8>
    %shifted = kernel.load %window : !kernel.ref<128x64xi8>
    kernel.store %shifted, %y : !kernel.ref<128x64xi8>
    kernel.store %total#1, %sums : !kernel.ref<64xf32>
  }
}
