// The programs write different numbers to one place.
kernel.func @race(%y: out [] i32) {
  kernel.grid (%i in 64 parallel) {
    %number = arith.index_cast %i : index to i32
    kernel.store %number, %y : !kernel.ref<i32>
  }
}
