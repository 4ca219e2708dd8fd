// Each runs for ever, or as good as, if %n is 2^62. It counts up to %n in %count.

kernel.func @programs(%n: in [] i64, %count: inout [] i64) {
  %wide = kernel.load %n : !kernel.ref<i64>
  %end = arith.index_cast %wide : i64 to index
  %one = arith.constant 1 : i64
  kernel.grid (%i in %end parallel) {
    %old = kernel.atomic add %one, %count : !kernel.ref<i64>
  }
}

kernel.func @steps(%n: in [] i64, %count: inout [] i64) {
  %wide = kernel.load %n : !kernel.ref<i64>
  %end = arith.index_cast %wide : i64 to index
  %one = arith.constant 1 : i64
  kernel.grid (%i in %end sequential) {
    %old = kernel.atomic add %one, %count : !kernel.ref<i64>
  }
}

kernel.func @lanes(%n: in [] i64, %count: inout [] i64) {
  %end = kernel.load %n : !kernel.ref<i64>
  %one = arith.constant 1 : i64
  kernel.grid () {
    %starts = kernel.iota 0 : tensor<8xi64>
    %ends = kernel.map (%start = %starts) : tensor<8xi64> -> tensor<8xi64> {
      %last = scf.while (%i = %start) : (i64) -> i64 {
        %goes_on = arith.cmpi slt, %i, %end : i64
        scf.condition(%goes_on) %i : i64
      } do {
      ^bb0(%i: i64):
        %next = arith.addi %i, %one : i64
        scf.yield %next : i64
      }
      kernel.yield %last : i64
    }
    %least = kernel.reduce arith.minsi %ends over [0] : tensor<8xi64>
    kernel.store %least, %count : !kernel.ref<i64>
  }
}

// Each loop is short, and only the nest is long.
kernel.func @nest(%n: in [] i64, %count: inout [] i64) {
  %wanted = kernel.load %n : !kernel.ref<i64>
  %one = arith.constant 1 : i64
  %few = arith.constant 100 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 60000 : index
  %is_long = arith.cmpi sgt, %wanted, %few : i64
  kernel.grid () {
    scf.if %is_long {
      scf.for %i = %c0 to %end step %c1 {
        scf.for %j = %c0 to %end step %c1 {
          scf.for %k = %c0 to %end step %c1 {
            %old = kernel.atomic add %one, %count : !kernel.ref<i64>
          }
        }
      }
    }
    kernel.store %wanted, %count : !kernel.ref<i64>
  }
}

kernel.func @before_grids(%n: in [] i64, %count: inout [] i64) {
  %end = kernel.load %n : !kernel.ref<i64>
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %total = scf.for %i = %zero to %end step %one iter_args(%sum = %zero) -> i64 : i64 {
    %next = arith.addi %i, %one : i64
    %most = arith.maxui %sum, %next : i64
    scf.yield %most : i64
  }
  kernel.grid () {
    kernel.store %total, %count : !kernel.ref<i64>
  }
}
