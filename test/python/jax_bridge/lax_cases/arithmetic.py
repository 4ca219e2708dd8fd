"""Elementwise primitives and conversions, on every pair of edge values."""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import ad_checkpoint, lax
from jax._src import ad_util, dtypes
from jax.experimental import layout, shard_alike, xla_metadata
from jax.extend.core import primitives
from test_math_accuracy import documented_bound

from lax_cases.case import (
    DTYPES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    UNSIGNED,
    Case,
    edge_pairs,
    edge_values,
    edges,
    group,
    small,
    uniform,
)

# What XLA's f64 functions may add to our error, in ULP.
XLA_ERROR = 4


def named(names, *inputs):
    return [Case(name, getattr(lax, name), *inputs) for name in names.split()]


@group(DTYPES)
def elementwise(dtype):
    x, y = edge_pairs(dtype)
    z = edges(dtype, *x.shape)
    yield from named("eq ne lt le gt ge min max", x, y)
    for name in ("eq_to", "lt_to", "le_to"):
        yield Case(name, getattr(primitives, f"{name}_p").bind, x, y)
    yield Case("select", lax.select, edges("bool", *x.shape), x, y)
    if dtype in NUMBERS:
        yield from named("add sub mul div rem", x, y)
        yield Case("clamp", lax.clamp, x, z, y)
        yield from named("neg sign square", x)
        yield Case("integer_pow", lambda x: [x**0, lax.integer_pow(x, 5)], x)
    if dtype in FLOATS + SIGNED:
        yield from named("abs", x)
    if dtype not in FLOATS:
        yield from named("bitwise_and bitwise_or bitwise_xor", x, y)
        yield from named("bitwise_not", x)
    if dtype in INTEGERS:
        yield from named("shift_left shift_right_logical shift_right_arithmetic", x, y)
        yield from named("mulhi", x, y)
        yield from named("clz population_count", x)
    if dtype in FLOATS:
        yield from named("floor ceil round is_finite", x)
        yield from named("nextafter", x, y)
        yield Case("round to even", jnp.rint, x)
        yield Case("negative power", lambda x: x**-1, x)
        near_ties = np.append(x, np.arange(-512, 512) / 32).astype(dtype)
        for bits in ((2, 1), (4, 3), (5, 0), (8, 7), (11, 52)):
            # XLA's two code generators disagree on a NaN that is left no mantissa.
            operand = near_ties if bits[1] else near_ties[~np.isnan(near_ties)]

            def narrowed(x, bits=bits):
                return lax.reduce_precision(x, *bits)

            yield Case(f"reduce_precision {bits}", narrowed, operand)


@group(("float32", "bfloat16", "float64"), full=FLOATS)
def functions(dtype):
    def bound(name):
        if dtype == "float64":
            return documented_bound(name, "f64") + XLA_ERROR
        return documented_bound(name, "f32") if dtype == "float32" else 1

    x = np.append(edge_values(dtype), uniform(dtype, -1, 1, 40))
    x = np.append(x, uniform(dtype, -8, 8, 40))
    names = """exp expm1 log log1p sqrt rsqrt cbrt erf erfc
        sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"""
    # XLA is far less accurate in these.
    references = {
        n: getattr(np, n)
        for n in ("exp2", "cbrt", "log1p", "sinh", "cosh", "asin", "atanh")
    }
    references["erfc"] = np.vectorize(math.erfc)
    for name in ("exp2", *names.split()):
        reference = references.get(name)
        yield Case(name, getattr(lax, name), x, ulps=bound(name), reference=reference)
    yield Case("logistic", lax.logistic, x, ulps=bound("exp") + 1)
    x, y = edge_pairs(dtype)
    yield Case("atan2", lax.atan2, x, y, ulps=bound("atan2"))
    yield Case("pow", lax.pow, x, y, ulps=bound("powf"))
    yield Case(
        "pow of integers", lax.pow, x, small("int32", *x.shape), ulps=bound("powf")
    )


@group(DTYPES)
def conversions(source):
    x = edge_values(source)
    if source in FLOATS:
        limits = [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64)]
        limits = np.outer(limits, [1, -1, 1 - 2**-8]).ravel()
        x = np.append(x, limits.astype(source))
    for target in DTYPES:
        yield Case(
            f"to {target}", lambda x, t=target: lax.convert_element_type(x, t), x
        )
    if source == "bool":
        return
    size = np.dtype(source).itemsize
    for target in UNSIGNED + ("int32", "float32"):
        parts = np.dtype(target).itemsize // size
        x = edges(source, 3, 11, *[parts] * (parts > 1))
        yield Case(
            f"as {target}", lambda x, t=target: lax.bitcast_convert_type(x, t), x
        )


@group()
def scalars_and_broadcasts():
    x, row, column = (edges("float32", *shape) for shape in ((5, 9), (1, 9), (5, 1)))
    a, i = np.float32(2.5), np.int32(-7)
    yield Case("row and column", lax.sub, row, column)
    yield Case(
        "scalar and tile", lambda a, x: [lax.div(a, x), lax.clamp(-a, x, a)], a, x
    )
    yield Case("floats", lambda a: [jnp.rint(a), jnp.sign(a), lax.nextafter(a, -a)], a)
    yield Case("integers", lambda i: [i // 2, i % 3, i >> 40, i**3, lax.clz(i)], i)
    yield Case("scalar to parts", lambda i: lax.bitcast_convert_type(i, "uint8"), i)
    yield Case(
        "parts to scalar",
        lambda x: lax.bitcast_convert_type(x, "int32"),
        edges("int8", 4),
    )
    yield Case(
        "power of arrays", jnp.power, small("int32", 9), np.arange(9, dtype="int32")
    )
    yield Case(
        "widening product",
        functools.partial(lax.mul, out_dtype="int32"),
        *edge_pairs("int8"),
    )
    yield Case("add_any", ad_util.add_jaxvals, x, x)
    yield Case("scalar select", lambda i, x: lax.select(i < 0, x, -x), i, x)
    for dtype in ("int32", "uint8"):
        which = small(dtype, 5, 9)
        yield Case(
            f"select_n {dtype}", lambda w, x: lax.select_n(w, x, -x, x * x), which, x
        )
    yield Case("one case", lambda x: lax.select_n(x > 0, x), x)


@group()
def annotations():
    x = edges("float32", 4, 8)
    mesh = jax.make_mesh((1,), ("x",), axis_types=(jax.sharding.AxisType.Auto,))
    sharding = jax.NamedSharding(mesh, jax.P("x"))
    explicit = jax.NamedSharding(jax.make_mesh((1,), ("x",)), jax.P())
    wrapper = dtypes.primal_tangent_dtype(jnp.float32, jnp.bfloat16)
    functions = {
        "copy": jnp.copy,
        "composite": lax.composite(lambda x: -x, "test.negate"),
        "dce_sink": lambda x: [lax.dce_sink(-x), x],
        "stop_gradient": lax.stop_gradient,
        "name": lambda x: ad_checkpoint.checkpoint_name(x, "kept"),
        "barrier": lambda x: lax.optimization_barrier((x, -x)),
        "device_put": jax.device_put,
        "sharding": lambda x: lax.with_sharding_constraint(x, sharding),
        "reshard": lambda x: jax.reshard(x, explicit),
        "layout": lambda x: layout.with_layout_constraint(x, layout.Layout((1, 0))),
        "shard_alike": lambda x: shard_alike.shard_alike(x, -x),
        "metadata": lambda x: xla_metadata.set_xla_metadata(-x, key="value"),
        "extended": lambda x: lax.convert_element_type(
            lax.convert_element_type(x, wrapper), x.dtype
        ),
    }
    for name, function in functions.items():
        yield Case(name, function, x)
