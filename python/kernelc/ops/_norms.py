"""Layer norm and RMS norm."""

from collections.abc import Sequence
from typing import Any

from kernelc.ops._op import Gradient, Op, Options


def _define(name: str) -> Op:
    backward = Op(f"{name}_backward", shapes=lambda shapes, _: [*shapes[:2], shapes[1]])

    def differentiate(
        saved: Sequence[Any],
        grads: Sequence[Any],
        needed: Sequence[bool],
        options: Options,
        device: str | None,
    ) -> list[Any]:
        # The outputs are the gradients of x, weight and bias, as far as needed.
        wanted = (int(needed[1] or needed[2]), int(needed[2]))
        return backward((*saved, *grads), (*options, *wanted), device)

    return Op(name, Gradient(differentiate, inputs=slice(2)))


_LAYER_NORM = _define("layer_norm")
_RMS_NORM = _define("rms_norm")


def layer_norm(
    x: Any, weight: Any, bias: Any, eps: float = 1e-5, *, device: str | None = None
) -> Any:
    """`(x - mean) / sqrt(variance + eps) * weight + bias`, along the last axis.

    `x` is f32, f16 or bf16. `weight` and `bias` are vectors that share one of those
    types, and `bias` may be None. The result has the type of `x`.
    """
    return _LAYER_NORM((x, weight, bias), (eps,), device)[0]


def rms_norm(
    x: Any,
    weight: Any,
    bias: Any = None,
    eps: float = 1e-5,
    *,
    device: str | None = None,
) -> Any:
    """`x / sqrt(mean(x²) + eps) * weight + bias`, along the last axis.

    The types are as for `layer_norm`.
    """
    return _RMS_NORM((x, weight, bias), (eps,), device)[0]
