"""Changes of element type, and annotations that change nothing."""

from typing import Any

import numpy as np

from kernelc._compiler.builder import Builder, Value
from kernelc.jax import _narrow
from kernelc.jax._dtypes import width
from kernelc.jax._lowering import Context, rule
from kernelc.jax._primitives.slicing import take
from kernelc.jax._values import Array, element_type


@rule("convert_element_type")
def _convert(ctx: Context, x: Value, *, new_dtype: Any, **_: Any) -> Value:
    return _narrow.convert(ctx.builder, x, np.dtype(new_dtype))


@rule("bitcast_convert_type")
def _bitcast_convert_type(ctx: Context, x: Value, *, new_dtype: Any) -> Value:
    return bitcast(ctx.builder, x, element_type(new_dtype))


def bitcast(b: Builder, x: Value, dtype: str) -> Value:
    """The narrower type has one more dimension, which lists the low bits first."""
    if x.dtype == dtype:
        return x
    old, new = width(x.dtype), width(dtype)
    if old == new:
        return b.bitcast(x, dtype)
    bits, rank = b.bitcast(x, f"u{old}"), len(x.shape)
    if old > new:
        shape = (*x.shape, old // new)
        shifts = b.iota(shape, rank, bits.dtype) * new
        bits = b.broadcast(bits, shape, range(rank)) >> shifts
        return b.bitcast(b.convert(bits, f"u{new}"), dtype)
    whole = b.convert(take(b, bits, rank - 1, 0), f"u{new}")
    for part in range(1, new // old):
        whole |= b.convert(take(b, bits, rank - 1, part), f"u{new}") << part * old
    return b.bitcast(whole, dtype)


@rule(
    "copy",
    "from_edtype",
    "layout_constraint",
    "name",
    "reshard",
    "sharding_constraint",
    "stop_gradient",
    "to_edtype",
    "xla_metadata_value",
)
def _identity(ctx: Context, x: Array, **_: Any) -> Array:
    return x


@rule("device_put", "optimization_barrier", "shard_alike")
def _identities(ctx: Context, *operands: Array, **_: Any) -> tuple[Array, ...]:
    return operands


@rule("dce_sink")
def _sink(ctx: Context, x: Array, **_: Any) -> None:
    """Only keeps JAX from removing its operand."""
