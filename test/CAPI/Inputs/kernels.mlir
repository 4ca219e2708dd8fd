kernel.func @square(%x: in [N] f32, %y: out [N] f32) {
  %N = kernel.size N
  kernel.grid (%i in %N parallel) {
    %value = kernel.load %x[%i] : !kernel.ref<?xf32>
    %square = arith.mulf %value, %value : f32
    kernel.store %square, %y[%i] : !kernel.ref<?xf32>
  }
}

kernel.func @report(%x: in [N] f32) {
  %N = kernel.size N
  %zero = arith.constant 0.0 : f32
  kernel.grid (%i in %N parallel) {
    %value = kernel.load %x[%i] : !kernel.ref<?xf32>
    kernel.trace_value "value", %value : f32
    kernel.trace_value "place", %i : index
    kernel.print "x is {}", %value : f32
    %fine = arith.cmpf oge, %value, %zero : f32
    kernel.assert %fine, "x is negative" : i1
  }
}

kernel.func @shapes(%a: in [M, 3] bf16, %b: inout [] ui8, %c: out [M ceildiv 4, K] i1) {
  kernel.grid () {
  }
}

// It ends only when it is stopped.
kernel.func @spin(%x: inout [] i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 0x4000000000000000 : index
  kernel.grid () {
    %start = kernel.load %x : !kernel.ref<i64>
    %last = scf.for %i = %c0 to %end step %c1 iter_args(%state = %start) -> (i64) {
      %step = arith.index_cast %i : index to i64
      %square = arith.muli %state, %state : i64
      %next = arith.addi %square, %step : i64
      scf.yield %next : i64
    }
    kernel.store %last, %x : !kernel.ref<i64>
  }
}
