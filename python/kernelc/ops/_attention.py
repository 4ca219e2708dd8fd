"""Attention that skips the empty blocks of its mask."""

from collections.abc import Sequence
from typing import Any

from kernelc import masks
from kernelc.ops._op import Gradient, Op, Options, Shapes

_BACKWARD = Op("attention_backward", shapes=lambda shapes, _: [*shapes[:3], shapes[5]])
_EVERY_KEY = masks.local(None, None)


def _differentiate(
    saved: Sequence[Any],
    grads: Sequence[Any],
    needed: Sequence[bool],
    options: Options,
    device: str | None,
) -> Sequence[Any]:
    q, k, v, q_ids, kv_ids, sinks, *dense, out, lse = saved
    d_out, d_lse = grads
    if d_out is None:
        d_out = out * 0
    arrays = (q, k, v, q_ids, kv_ids, sinks, out, lse, d_out, d_lse, *dense)
    dq, dk, dv, *d_sinks = _BACKWARD(arrays, options, device)
    return (dq, dk, dv, None, None, *d_sinks)


def _shape_results(shapes: Shapes, _: Options) -> Shapes:
    rows = shapes[0][:3]
    return [(*rows, shapes[2][3]), rows]


_FORWARD = Op(
    "attention",
    Gradient(_differentiate, inputs=slice(None), outputs=slice(None)),
    _shape_results,
)


def attention(
    q: Any,
    k: Any,
    v: Any,
    mask: masks.Mask | None = None,
    scale: float | None = None,
    *,
    q_segment_ids: Any = None,
    kv_segment_ids: Any = None,
    soft_cap: float | None = None,
    sinks: Any = None,
    return_lse: bool = False,
    device: str | None = None,
) -> Any:
    """softmax(scale * q k') v, over the keys that each query may attend to.

    Args:
        q: [batch, heads, q_len, size], of f32, f16 or bf16.
        k: [batch, kv_heads, kv_len, size]. `kv_heads` divides `heads`.
        v: [batch, kv_heads, kv_len, v_size].
        mask: From `kernelc.masks`. A query that it leaves no key gives zeros.
        scale: By default 1 / sqrt(size).
        q_segment_ids: [batch, q_len]. A query sees only the keys of its id.
        kv_segment_ids: [batch, kv_len].
        soft_cap: Turns each scaled score x into soft_cap * tanh(x / soft_cap).
        sinks: [heads]: one more logit for every query, with a value of zeros.
        return_lse: Also return the log-sum-exp of each query's logits, as f32
            [batch, heads, q_len].
        device: By default, where the arrays are.

    Returns:
        [batch, heads, q_len, v_size], or that and the log-sum-exp.
    """
    mask = _EVERY_KEY if mask is None else masks._check_mask("mask", mask)
    options = (
        mask._code,
        scale is not None,
        0.0 if scale is None else scale,
        soft_cap is not None,
        0.0 if soft_cap is None else soft_cap,
    )
    arrays = (q, k, v, q_segment_ids, kv_segment_ids, sinks, *mask._arrays)
    out, lse = _FORWARD(arrays, options, device)
    return (out, lse) if return_lse else out
