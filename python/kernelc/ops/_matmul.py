"""Matrix products."""

from collections.abc import Sequence
from itertools import compress, zip_longest
from typing import Any

from kernelc.ops._op import Gradient, Op, Options, Shapes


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


def _shape_product(shapes: Shapes, transposes: Options) -> Shapes:
    a, b = shapes
    batches = zip_longest(a[:-2][::-1], b[:-2][::-1], fillvalue=1)
    shape = [y if _is_one(x) else x for x, y in batches][::-1]
    if len(a) > 1:
        shape.append(a[-1 if transposes[0] else -2])
    if len(b) > 1:
        shape.append(b[-2 if transposes[1] else -1])
    return [shape]


def _is_one(extent: Any) -> bool:
    """A symbol stands for no 1, and comparing it would constrain it."""
    return isinstance(extent, int) and extent == 1


def _shape_gradients(shapes: Shapes, options: Options) -> Shapes:
    return list(compress(shapes, options[2:]))


_FORWARD = Op("matmul", Gradient(_differentiate, inputs=slice(2)), _shape_product)
_BACKWARD = Op("matmul_backward", shapes=_shape_gradients)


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
    transposes = (1 if transpose_a else 0, 1 if transpose_b else 0)
    return _FORWARD((a, b), transposes, device)[0]
