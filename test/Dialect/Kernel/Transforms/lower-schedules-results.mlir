// Schedules print the same on the interpreter before and after they are lowered.

// RUN: kernel-opt %s --kernel-lower-schedules -o %t.mlir
// RUN: not grep -E 'nd_loop|planar_snake' %t.mlir
// RUN: kernel-run %s --device interp > %t.before
// RUN: kernel-run %t.mlir --device interp > %t.after
// RUN: cmp %t.before %t.after
// RUN: FileCheck %s < %t.after

kernel.func @schedules() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %max = arith.constant 9223372036854775807 : index

  // CHECK: snake 12 of 3x5: 2 2, 0 4, 2 2
  kernel.grid (%m in 7, %n in 7, %t in 28) {
    %rows = arith.subi %m, %one : index
    %columns = arith.subi %n, %one : index
    %step = arith.subi %t, %one : index
    %r0, %c0 = kernel.planar_snake %step in [%rows, %columns] minor 0 width 2
    %r1, %c1 = kernel.planar_snake %step in [%rows, %columns] minor 1 width 2
    %r2, %c2 = kernel.planar_snake %step in [%rows, %columns] minor 1 width 9223372036854775807
    kernel.print "snake {} of {}x{}: {} {}, {} {}, {} {}", %step, %rows, %columns, %r0, %c0, %r1, %c1, %r2, %c2
        : index, index, index, index, index, index, index, index, index
  }

  // The product of the extents overflows.
  // CHECK: huge 9223372036854775806 3
  kernel.grid () {
    %far = arith.constant 9223372036854775806 : index
    %row, %column = kernel.planar_snake %far in [%max, %max] minor 1 width 1
    %r, %c = kernel.planar_snake %three in [%max, %max] minor 1 width 4
    kernel.print "huge {} {}", %row, %c : index, index
  }

  // A snake that follows a loop, where no product of the extents fits.
  // CHECK: along 9223372036854775806 of 2: 1 1, 4611686018427387903 0
  kernel.grid (%p in 3, %e in 3) {
    %far = arith.constant 4611686018427387902 : index
    %extent = arith.subi %max, %e : index
    kernel.nd_loop (%step) in [%max] worker %p of %far {
      %r0, %c0 = kernel.planar_snake %step in [%extent, %max] minor 0 width 9223372036854775807
      %r1, %c1 = kernel.planar_snake %step in [%max, %two] minor 1 width 3
      %r2, %c2 = kernel.planar_snake %step in [%extent, %three] minor 0 width 2
      kernel.print "along {} of {}: {} {}, {} {}, {} {}", %step, %e, %r0, %c0, %r1, %c1, %r2, %c2
          : index, index, index, index, index, index, index, index
    }
  }

  // CHECK: worker 1 of 4 in 3x2x3: step 4 of 5 at 2 1 2
  kernel.grid (%m in 5, %n in 4, %p in 6, %w in 6) {
    %rows = arith.subi %m, %one : index
    %worker = arith.subi %p, %one : index
    %workers = arith.subi %w, %one : index
    %sum = kernel.nd_loop (%i, %j, %k) in [%rows, %n, 3] worker %worker of %workers
        step(%done, %total) iter_args(%partial = %zero) -> (index) {
      kernel.print "worker {} of {} in {}x{}x3: step {} of {} at {} {} {}", %worker, %workers, %rows, %n, %done, %total, %i, %j, %k
          : index, index, index, index, index, index, index, index, index
      %next = arith.addi %partial, %i : index
      kernel.yield %next : index
    }
    kernel.print "sum {}", %sum : index

    %tall = arith.muli %rows, %two : index
    %wide = arith.muli %n, %three : index
    kernel.nd_loop (%i, %j, %k) in [%tall, 2, %wide] worker %worker of %workers tiling [2, 1, 3] {
      kernel.print "tiled {} {} {}", %i, %j, %k : index, index, index
    }
    kernel.nd_loop (%i) in [%wide] worker %worker of %workers {
      kernel.nd_loop () in [] worker %worker of %workers {
        kernel.print "nested {}", %i : index
      }
    }
    kernel.nd_loop (%i, %j) in [%n, 2] worker %worker of %max {
      kernel.print "alone {} {}", %i, %j : index, index
    }
  }
}
