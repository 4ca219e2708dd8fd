"""The kernel of JAX's benchmark of `planar_snake`, and its right result."""

from typing import Any

import numpy as np

# The multiprocessors of an H100.
WORKERS = 132

# Each worker sums `1000 * row + column` over its steps. `extents` is empty.
KERNEL = """
kernel.func @snake(%extents: in [M, N, 0] i8, %sums: out [WORKERS] i32) {
  %M = kernel.size M
  %N = kernel.size N
  %cells = arith.muli %M, %N : index
  %zero = arith.constant 0 : index
  %thousand = arith.constant 1000 : index
  %workers = arith.constant WORKERS : index
  kernel.grid (%worker in %workers parallel) {
    %sum = kernel.nd_loop (%step) in [%cells] worker %worker of %workers
        iter_args(%partial = %zero) -> (index) {
      %row, %column = kernel.planar_snake %step in [%M, %N] minor 0 width WIDTH
      %scaled = arith.muli %row, %thousand : index
      %code = arith.addi %scaled, %column : index
      %next = arith.addi %partial, %code : index
      kernel.yield %next : index
    }
    %narrow = arith.index_cast %sum : index to i32
    kernel.store %narrow, %sums[%worker] : !kernel.ref<WORKERSxi32>
  }
}
""".replace("WORKERS", str(WORKERS))


def write_kernel(width: int) -> str:
    return KERNEL.replace("WIDTH", str(width))


def sum_by_walking(rows: int, columns: int, width: int) -> Any:
    codes = 1000 * np.arange(rows)[:, None] + np.arange(columns)
    bands = np.split(codes, range(width, rows, width))
    path = np.concatenate([b.T[:: (-1) ** i].ravel() for i, b in enumerate(bands)])
    return np.array([path[i::WORKERS].sum() for i in range(WORKERS)]).astype(np.int32)
