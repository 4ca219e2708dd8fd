"""The cases of JAX's benchmark of `planar_snake`."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from case import Case, Contest

import kernelc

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


def sum_by_arithmetic(xp: Any, rows: int, columns: int, width: int, first: Any) -> Any:
    """`first` is 0. As an argument, it keeps XLA from folding the work away."""
    turns = -(-rows * columns // WORKERS)
    step = first + xp.arange(turns * WORKERS, dtype=xp.int32)
    band, within = xp.divmod(step, width * columns)
    along, across = xp.divmod(within, xp.clip(rows - band * width, 1, width))
    column = xp.where(band % 2 == 1, columns - 1 - along, along)
    codes = xp.where(step < rows * columns, 1000 * (band * width + across) + column, 0)
    return codes.reshape(turns, WORKERS).sum(0, dtype=xp.int32)


def sum_by_walking(rows: int, columns: int, width: int) -> Any:
    codes = 1000 * np.arange(rows)[:, None] + np.arange(columns)
    bands = np.split(codes, range(width, rows, width))
    path = np.concatenate([b.T[:: (-1) ** i].ravel() for i, b in enumerate(bands)])
    return np.array([path[i::WORKERS].sum() for i in range(WORKERS)]).astype(np.int32)


def prepare(rows: int, columns: int, width: int) -> Contest:
    kernel = kernelc.compile(KERNEL.replace("WIDTH", str(width))).snake
    extents = np.empty((rows, columns, 0), np.int8)
    jitted = jax.jit(functools.partial(sum_by_arithmetic, jnp, rows, columns, width))
    return Contest(
        lambda: sum_by_walking(rows, columns, width),
        {
            "kernelc": lambda: kernel(extents),
            "xla": lambda: jitted(0),
            "numpy": lambda: sum_by_arithmetic(np, rows, columns, width, 0),
        },
    )


def cases(small: bool) -> Iterator[Case]:
    every = itertools.product((1024, 1025), (1024, 1025), (4, 5))
    for rows, columns, width in [(33, 32, 5)] if small else every:
        yield Case(
            f"planar_snake/{rows}x{columns}/width{width}",
            functools.partial(prepare, rows, columns, width),
            quick=(rows, columns, width) == (1025, 1025, 4),
        )
