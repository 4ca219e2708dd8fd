"""Softmax."""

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
    return _BACKWARD((*saved, *grads), options, device)


_FORWARD = Op("softmax", Gradient(_differentiate, outputs=slice(1)))
_BACKWARD = Op("softmax_backward")


def softmax(x: Any, *, device: str | None = None) -> Any:
    """The softmax along the last axis of `x`, which is f32, f16 or bf16."""
    return _FORWARD((x,), (), device)[0]
