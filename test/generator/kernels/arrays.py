"""The arguments of a launch: their contents, and how they lie in memory."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from .ir import DTYPES, width

GUARD_BYTES = 256
VECTOR_BYTES = 16


@dataclass(frozen=True)
class Layout:
    # The dimensions, from the slowest to the fastest.
    order: tuple
    # For each dimension. A negative step reverses it, and 0 repeats one element.
    steps: tuple
    # Unused elements after each row, and before the first.
    row_gap: int = 0
    start: int = 0


@dataclass
class Argument:
    name: str
    access: str
    # For `out`, the filler.
    data: np.ndarray
    layout: Layout
    # Whether the sign of a zero is defined.
    signed_zeros: bool

    def allocate(self):
        """Gives a buffer with guards at both ends, and the array within it."""
        layout, data = self.layout, self.data
        strides, span, first = [0] * data.ndim, 1, 0
        for d in reversed(layout.order):
            strides[d] = span * layout.steps[d]
            first += max(-strides[d], 0) * max(data.shape[d] - 1, 0)
            span *= max(data.shape[d] * abs(layout.steps[d]), 1)
            span += layout.row_gap if d == layout.order[-1] else 0
        size = data.itemsize
        length = (span + layout.start) * size + 3 * GUARD_BYTES
        buffer = np.full(length, get_filler(data.dtype), "u1")
        offset = GUARD_BYTES + -buffer.ctypes.data % GUARD_BYTES
        offset += (layout.start + first) * size
        strides = [stride * size for stride in strides]
        array = np.ndarray(data.shape, data.dtype, buffer, offset, strides)
        array[...] = data
        return buffer, array


def get_filler(dtype):
    """For each byte that a kernel must leave alone: a valid bool, or a float's NaN."""
    return 1 if dtype.kind in "biu" else 0xFF


def fill(shape, dtype):
    return np.full((*shape, dtype.itemsize), get_filler(dtype), "u1").view(dtype)[
        ..., 0
    ]


def choose_layout(c, rank, element, *, strided, aligned, read_only):
    order, steps = list(range(rank)), [1] * rank
    if rank > 1 and c.chance("turned", 0.3 * strided):
        order.reverse()
    elif rank > 2 and c.chance("outer turned", 0.1):
        order[:2] = order[1::-1]
    for d in range(rank):
        if c.chance(f"stepped {d}", 0.3 if strided else 0.04 * (d < rank - 1)):
            steps[d] = c.pick(f"step {d}", {2: 2, -1: 2, -3: 1, 0: read_only})
    unit = VECTOR_BYTES // DTYPES[element].itemsize if aligned else 1
    row_gap = unit * c.pick("row gap", {0: 6, 1: 1, 3: 1})
    return Layout(tuple(order), tuple(steps), row_gap, unit * c.chance("shifted", 0.2))


def list_special_values(element):
    if element[0] == "i":
        top = 2 ** (width(element) - 1)
        return [-top, top - 1, -top + 1, top // 2, width(element), -1, 0]
    limits = ml_dtypes.finfo(DTYPES[element])
    edges = limits.max, limits.smallest_normal, limits.smallest_subnormal
    sizes = [0.0, 0.5, 2.5, np.inf, *map(float, edges)]
    return [np.nan, *sizes, *(-size for size in sizes)]


def draw_data(c, type):
    rng = np.random.default_rng(c.noise("data"))
    shape, dtype = type.shape, DTYPES[type.element]
    if type.element == "i1":
        return np.asarray(rng.random(shape) < c.pick("density", (0.5, 0.1, 0.9)))
    if type.is_whole:
        most = min(type.exact_bound, c.pick("most", {4: 3, 60: 2, 5000: 1}))
        return np.asarray(rng.integers(-most, most + 1, shape)).astype(dtype)
    if type.is_real:
        most = c.pick("most", {1: 2, 8: 2, 300: 1})
        data = np.asarray(most * rng.standard_normal(shape)).astype(dtype)
    else:
        top = 2 ** (width(type.element) - 1) - 1
        most = c.pick("most", {9: 3, 120: 2, top: 2})
        data = np.asarray(rng.integers(-most, most, shape)).astype(dtype)
    if c.chance("special", 0.4):
        special = np.array(list_special_values(type.element), dtype)
        data = np.where(rng.random(shape) < 0.08, rng.choice(special, shape), data)
    return data
