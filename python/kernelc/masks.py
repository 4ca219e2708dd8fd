"""Masks for `kernelc.ops.attention`, their block plans, and snake orders.

`q` is the position of a query and `k` that of a key.
"""

import operator
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from kernelc._errors import LaunchError

if TYPE_CHECKING:
    from kernelc._compiler import masks as native

__all__ = [
    "Mask",
    "Plan",
    "SnakeOrder",
    "causal",
    "chunked_causal",
    "dense",
    "local",
    "per_head",
]

# The tags of lib/Kernels/Masks/Code.h. A mask is plain tuples, which PyTorch's
# compiler can trace.
_BAND, _CHUNKS, _DENSE, _AND, _OR, _PER_HEAD = range(6)
_KINDS = ("empty", "partial", "full")


class Mask:
    """Which keys each query may attend to. The functions of this module make one.

    `a & b` allows what both do, and `a | b` what either does. A mask has no
    lengths of its own, and is checked when it is used.
    """

    def __init__(self, code: tuple[int, ...], arrays: tuple[Any, ...] = ()) -> None:
        self._code = code
        self._arrays = arrays

    def __and__(self, other: "Mask") -> "Mask":
        return _compose((_AND,), (self, _check_mask("other", other)))

    def __or__(self, other: "Mask") -> "Mask":
        return _compose((_OR,), (self, _check_mask("other", other)))

    def __bool__(self) -> bool:
        raise TypeError("a mask has no truth value: join masks with & and |")

    def plan(
        self, q_len: int, kv_len: int, block: tuple[int, int] = (128, 128)
    ) -> "Plan":
        """Classifies the blocks, of `block` queries by keys, as attention does."""
        from kernelc._compiler import masks

        if not isinstance(block, tuple | list) or len(block) != 2:
            raise TypeError(f"argument 'block' must be two integers, but is {block!r}")
        return Plan(
            masks.plan(
                self._code,
                [_to_host(array) for array in self._arrays],
                _check_integer("q_len", q_len),
                _check_integer("kv_len", kv_len),
                *(_check_integer("block", size) for size in block),
            )
        )


def causal(offset: int = 0) -> Mask:
    """k <= q + offset. For the last queries of a cache, that is kv_len - q_len."""
    return local(None, 0, offset)


def local(left: int | None, right: int | None, offset: int = 0) -> Mask:
    """q + offset - left <= k <= q + offset + right. None removes a bound."""
    before = (0, 0) if left is None else (1, _check_integer("left", left))
    after = (0, 0) if right is None else (1, _check_integer("right", right))
    return Mask((_BAND, *before, *after, _check_integer("offset", offset)))


def chunked_causal(size: int) -> Mask:
    """k <= q and k // size == q // size."""
    return Mask((_CHUNKS, _check_integer("size", size)))


def dense(array: Any) -> Mask:
    """array[q, k] or array[head, q, k], of bools. The array is not copied."""
    return Mask((_DENSE,), (array,))


def per_head(masks: Iterable[Mask]) -> Mask:
    """One mask for each head of the queries."""
    operands = [_check_mask("masks", mask) for mask in masks]
    return _compose((_PER_HEAD, len(operands)), operands)


class Plan:
    """A mask cut into empty, partial and full blocks. A notebook draws it."""

    def __init__(self, plan: "native.Plan") -> None:
        self._plan = plan

    def __repr__(self) -> str:
        counts = (f"{self._plan.count(i)} {kind}" for i, kind in enumerate(_KINDS))
        return f"<kernelc.masks.Plan of {self.shape} blocks: {', '.join(counts)}>"

    @property
    def shape(self) -> tuple[int, int, int]:
        """Heads, rows and columns. There is one head if all share the mask."""
        return self._plan.shape

    def runs(self, row: int, head: int = 0) -> list[tuple[range, str]]:
        """The non-empty blocks of a row: columns, and "partial" or "full"."""
        heads, rows, _ = self.shape
        if row not in range(rows) or head not in range(heads):
            raise IndexError(
                f"there is no row {row} of head {head} in a plan of {rows} rows "
                f"and {heads} heads"
            )
        runs = self._plan.get_runs(row, head)
        return [(range(begin, end), _KINDS[kind]) for begin, end, kind in runs]

    def count(self, kind: Literal["empty", "partial", "full"]) -> int:
        """The number of such blocks, over all heads."""
        if kind not in _KINDS:
            raise ValueError(f"argument 'kind' must be of {_KINDS}, but is {kind!r}")
        return self._plan.count(_KINDS.index(kind))

    def to_array(self) -> NDArray[np.int8]:
        """0 for each empty block, 1 for a partial and 2 for a full one."""
        return self._plan.to_table()

    def to_svg(self) -> str:
        return self._plan.to_svg()

    _repr_svg_ = to_svg


class SnakeOrder:
    """The order in which `planar_snake` visits a grid. A notebook draws it.

    Dimension `minor` is cut into bands `width` wide.
    """

    def __init__(self, rows: int, columns: int, *, minor: int = 0, width: int) -> None:
        from kernelc._compiler import masks

        self._order = masks.walk_snake(
            _check_integer("rows", rows),
            _check_integer("columns", columns),
            _check_integer("minor", minor),
            _check_integer("width", width),
        )

    def to_array(self) -> NDArray[np.int64]:
        """The row and the column of each step."""
        return self._order.copy_cells()

    def to_svg(self) -> str:
        return self._order.to_svg()

    _repr_svg_ = to_svg


def _compose(code: tuple[int, ...], operands: Iterable[Mask]) -> Mask:
    arrays: tuple[Any, ...] = ()
    for mask in operands:
        code += mask._code
        arrays += mask._arrays
    return Mask(code, arrays)


def _check_mask(name: str, mask: object) -> Mask:
    if not isinstance(mask, Mask):
        raise TypeError(
            f"argument '{name}' must be a mask of kernelc.masks, but has type "
            f"{type(mask).__name__}; masks.dense makes one of an array"
        )
    return mask


def _check_integer(name: str, value: int) -> int:
    # PyTorch's symbolic integers count as `int`, and must stay symbolic.
    if not isinstance(value, int) and hasattr(value, "__index__"):
        value = operator.index(value)
    if not isinstance(value, int) or not -sys.maxsize <= value <= sys.maxsize:
        raise TypeError(f"argument '{name}' must be a 64-bit integer, but is {value!r}")
    return value


def _to_host(array: Any) -> NDArray[np.bool_]:
    host = np.asarray(array.cpu() if hasattr(array, "cpu") else array)
    if host.dtype != bool:
        raise LaunchError(
            f"plan: argument 'mask' must have the dtype bool, but has {host.dtype}"
        )
    return host
