"""Matrix products."""

from collections.abc import Sequence
from typing import Any

from kernelc.ops._op import Gradient, Op, Options


def _differentiate(
    saved: Sequence[Any],
    grads: Sequence[Any],
    needed: Sequence[bool],
    options: Options,
    device: str | None,
) -> list[Any]:
    wanted = [int(need) for need in needed]
    found = iter(_BACKWARD((*saved, *grads), (*options, *wanted), device))
    return [next(found) if need else None for need in needed]


_FORWARD = Op("matmul", Gradient(_differentiate, inputs=slice(2)))
_BACKWARD = Op("matmul_backward")


def matmul(
    a: Any,
    b: Any,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    device: str | None = None,
) -> Any:
    """`a @ b`, with NumPy's rules for batches and vectors.

    Both are f32, f16 or bf16, as the result is; or int8, and the result is int32.
    A transposed view is read in place. JAX has no views, so there use
    `transpose_a` and `transpose_b`, which swap the last two axes of a matrix.
    """
    return _FORWARD((a, b), (1 if transpose_a else 0, 1 if transpose_b else 0), device)[
        0
    ]
