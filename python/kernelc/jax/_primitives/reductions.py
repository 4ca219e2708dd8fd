"""Reductions, and their running forms."""

import math
from collections.abc import Sequence
from typing import Any

from kernelc._compiler.builder import Builder, Value
from kernelc.jax import _jax
from kernelc.jax._dtypes import is_float, limits, widened
from kernelc.jax._errors import UnsupportedError
from kernelc.jax._lowering import Context, rule
from kernelc.jax._primitives.slicing import take
from kernelc.jax._values import Array, Empty

_COMBINERS = {
    "reduce_sum": "add",
    "reduce_prod": "mul",
    "reduce_min": "min",
    "reduce_max": "max",
    "reduce_and": "and",
    "reduce_or": "or",
    "reduce_xor": "xor",
}
# `vmap` turns the name of its axis into a position, which makes these reductions.
_COLLECTIVE_COMBINERS = {
    "psum": "add",
    "pmin": "min",
    "pmax": "max",
}
_RUNNING_COMBINERS = {
    "cumsum": "add",
    "cumprod": "mul",
    "cummin": "min",
    "cummax": "max",
}


def identity(combiner: str, dtype: str) -> float:
    least, greatest = limits(dtype)
    all_ones = True if dtype == "bool" else -1
    return {"mul": 1, "min": greatest, "max": least, "and": all_ones}.get(combiner, 0)


def _working_dtype(combiner: str, dtype: str) -> str:
    """Sums of narrow floats round once by themselves, and products should too."""
    return widened(dtype) if combiner == "mul" else dtype


def _combine(ctx: Context, combiner: str, x: Array, axes: Sequence[int]) -> Value:
    b = ctx.builder
    if isinstance(x, Empty):
        return b.constant(identity(combiner, x.dtype), x.dtype, ctx.out_shape)
    if not axes:
        return x
    wide = b.convert(x, _working_dtype(combiner, x.dtype))
    (result,) = b.reduce([wide], sorted(axes), combiner)
    if combiner == "add" and is_float(x.dtype):
        result += 0.0  # XLA starts from +0, so no sum is -0.
    return b.convert(result, x.dtype)


@rule(*_COMBINERS)
def _reduce_simply(ctx: Context, x: Array, *, axes: Sequence[int], **_: Any) -> Value:
    return _combine(ctx, _COMBINERS[ctx.name], x, axes)


@rule(*_COLLECTIVE_COMBINERS)
def _collective(ctx: Context, x: Array, *, axes: Sequence[Any], **_: Any) -> Value:
    if not all(isinstance(axis, int) for axis in axes):
        raise UnsupportedError(
            "the axis must be that of a vmap within the kernel; "
            "reduce over a grid or a mesh outside it"
        )
    return _combine(ctx, _COLLECTIVE_COMBINERS[ctx.name], x, axes)


@rule("reduce")
def _reduce(
    ctx: Context, *operands: Any, jaxpr: Any, dimensions: Sequence[int], **_: Any
) -> list[Value]:
    b, count = ctx.builder, len(operands) // 2
    sources, inits = operands[:count], operands[count:]
    if isinstance(sources[0], Empty):
        return [b.broadcast(init, ctx.out_shape) for init in inits]

    def combine(left: Sequence[Value], right: Sequence[Value]) -> list[Value]:
        return ctx.evaluate(jaxpr, [*left, *right])

    names = {eqn.primitive.name for eqn in _jax.equations(jaxpr.jaxpr)}
    if dimensions and names.isdisjoint(("cond", "scan", "while")):
        totals = b.reduce(sources, sorted(dimensions), combine)
        return b.map(totals, lambda total: combine(inits, total))

    # A combiner cannot branch or loop, but a map can.
    whole, shape = sources[0].shape, ctx.out_shape
    order = sorted(range(len(whole)), key=lambda dim: dim not in dimensions)
    length = math.prod(whole[dim] for dim in dimensions)
    lines = [b.reshape(b.transpose(x, order), [length, *shape]) for x in sources]

    def step(i: Value, totals: list[Value]) -> list[Value]:
        tiles = [*totals, *(take(b, line, 0, i) for line in lines)]
        return b.map(tiles, lambda xs: combine(xs[:count], xs[count:]))

    return b.for_loop(0, length, 1, [b.broadcast(init, shape) for init in inits], step)


@rule("argmax", "argmin")
def _arg_extreme(ctx: Context, x: Value, *, axes: Sequence[int], **_: Any) -> Value:
    b = ctx.builder
    find = b.argmax if ctx.name == "argmax" else b.argmin
    return b.convert(find(x, axes[0]), ctx.out_dtype)


@rule(*_RUNNING_COMBINERS)
def _cumulate(ctx: Context, x: Value, *, axis: int, reverse: bool) -> Value:
    b, combiner = ctx.builder, _RUNNING_COMBINERS[ctx.name]
    wide = b.convert(x, _working_dtype(combiner, x.dtype))
    return b.convert(b.scan([wide], axis, combiner, reverse)[0], x.dtype)


@rule("cumlogsumexp")
def _cumlogsumexp(ctx: Context, x: Value, *, axis: int, reverse: bool) -> Value:
    b = ctx.builder
    wide = b.convert(x, widened(x.dtype))
    (result,) = b.scan([wide], axis, lambda p, q: [_logaddexp(b, *p, *q)], reverse)
    return b.convert(result, x.dtype)


def _logaddexp(b: Builder, x: Value, y: Value) -> Value:
    gap = b.apply("abs", x - y)
    finite = b.apply("max", x, y) + b.apply("log1p", b.apply("exp", -gap))
    return b.select(b.apply("isnan", gap), x + y, finite)
