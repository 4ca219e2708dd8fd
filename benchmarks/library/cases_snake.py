"""The cases of JAX's benchmark of `planar_snake`."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from case import Case, Contest
from snake import WORKERS, sum_by_walking, write_kernel

import kernelc


def sum_by_arithmetic(xp: Any, rows: int, columns: int, width: int, first: Any) -> Any:
    """`first` is 0. As an argument, it keeps XLA from folding the work away."""
    turns = -(-rows * columns // WORKERS)
    step = first + xp.arange(turns * WORKERS, dtype=xp.int32)
    band, within = xp.divmod(step, width * columns)
    along, across = xp.divmod(within, xp.clip(rows - band * width, 1, width))
    column = xp.where(band % 2 == 1, columns - 1 - along, along)
    codes = xp.where(step < rows * columns, 1000 * (band * width + across) + column, 0)
    return codes.reshape(turns, WORKERS).sum(0, dtype=xp.int32)


def prepare(rows: int, columns: int, width: int) -> Contest:
    kernel = kernelc.compile(write_kernel(width)).snake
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
