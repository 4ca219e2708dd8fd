// RUN: kernel-run %s --device=sim:sm_80 --check --tolerance=0
// RUN: kernel-run %s --device=sim:sm_90a --check --tolerance=0

// A signed true is -1. The map keeps it in memory, so that LLVM cannot fold it.
kernel.func @signed_bool(%y: out [5, 5] bf16) {
  kernel.grid () {
    %true = arith.constant dense<true> : tensor<5x5xi1>
    %signs = kernel.map (%each = %true) : tensor<5x5xi1> -> tensor<5x5xbf16> {
      %sign = arith.sitofp %each : i1 to bf16
      kernel.yield %sign : bf16
    }
    kernel.store %signs, %y : !kernel.ref<5x5xbf16>
  }
}
