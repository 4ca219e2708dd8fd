"""Reductions and their running forms."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from lax_cases.case import DTYPES, FLOATS, NUMBERS, Case, edges, group, small, uniform


def with_few_nans(dtype, *shape):
    x = edges(dtype, *shape)
    if dtype in FLOATS:
        x[1:][np.isnan(x[1:])] = -0.0
        x[0, [3, 9]] = np.nan
    return x


@group(
    ("bool", "int8", "uint16", "int32", "uint64", "bfloat16", "float32", "float64"),
    full=DTYPES,
)
def reducing(dtype):
    x = with_few_nans(dtype, 7, 19)
    # Floats on which no order of operations rounds.
    terms = small(dtype, 7, 19) if dtype in FLOATS else x
    factors = (
        np.exp2(small(float, 7, 19) // 3).astype(dtype) if dtype in FLOATS else x | 1
    )
    inputs = {"min": x, "max": x}
    if dtype in NUMBERS:
        inputs |= {"sum": terms, "prod": factors}
        for position, (name, operand) in enumerate(inputs.items()):
            options = {"axis": position % 2, "reverse": position in (1, 2)}
            running = functools.partial(getattr(lax, f"cum{name}"), **options)
            yield Case(f"cum{name}", running, operand)
    if dtype not in FLOATS:
        inputs |= {"and": x, "or": x, "xor": x}
    for name, operand in inputs.items():
        reduce = getattr(lax, f"reduce_{name}")
        yield Case(name, lambda x, f=reduce: [f(x, [0]), f(x, [1])], operand)
        yield Case(f"empty {name}", lambda x, f=reduce: f(x[:0], [0]), operand)
    yield Case("argmax", lambda x: lax.argmax(x, 1, "int32"), x)
    yield Case("argmin", lambda x: lax.argmin(x, 0, "uint8"), x)


def farthest(a, b):
    keeps = (abs(a[0]) > abs(b[0])) | (abs(a[0]) == abs(b[0])) & (a[1] < b[1])
    return jnp.where(keeps, a[0], b[0]), jnp.where(keeps, a[1], b[1])


@group()
def reducing_in_general():
    x = small("float32", 3, 5, 19)
    yield Case(
        "axes",
        lambda x: [lax.reduce_sum(x, axes) for axes in ((2, 0), (0, 1, 2), ())],
        x,
    )
    yield Case("negative zeros", lambda x: x.sum(1), np.full((3, 40), -0.0, "float32"))
    yield Case("whole argmax", lambda x: [jnp.argmax(x), jnp.argmin(x[:1], 0)], x)

    def pairs(x, axes):
        places = lax.iota("int32", x.size).reshape(x.shape)
        return lax.reduce((x, places), (np.float32(0), np.int32(999)), farthest, axes)

    for axes in ((2,), (1, 0), (0, 1, 2), ()):
        yield Case(f"pairs over {axes}", functools.partial(pairs, axes=axes), x)
    # XLA cannot compile this one.
    multiples = 6 * small("int32", 3, 2, 9)
    yield Case(
        "a loop",
        lambda x: lax.reduce(x, np.int32(0), jnp.gcd, (1, 0)),
        multiples,
        reference=lambda x: np.gcd.reduce(x, (0, 1)),
    )
    yield Case("no pairs", lambda x: pairs(x[:0], (0,)), x)
    yield Case(
        "initial value",
        lambda x: lax.reduce(x, x[0, 0, 0] + 3, lambda a, b: lax.max(a, b), [1]),
        x,
    )

    for dtype in ("bfloat16", "float32"):
        x = uniform(dtype, 0.9, 1.1, 3, 300)
        # Narrow floats round once. In f32 the errors of 300 steps add up at random.
        ulps = 0.51 if dtype == "bfloat16" else 32
        for name in ("reduce_sum", "reduce_prod"):
            yield Case(
                f"{name} {dtype}",
                lambda x, n=name: getattr(lax, n)(x, [1]),
                x,
                ulps=ulps,
            )
        for name in ("cumsum", "cumprod", "cumlogsumexp"):
            yield Case(
                f"{name} {dtype}", lambda x, n=name: getattr(lax, n)(x, 1), x, ulps=ulps
            )
    x = np.array([[-np.inf, -np.inf, 1, 200, np.inf, np.inf, np.nan, 0]], "float32").T
    yield Case(
        "infinite logs", lambda x: lax.cumlogsumexp(x[::-1], reverse=True), x, ulps=2
    )


@group(("float32",), full=("int8", "uint32"))
def collectives(dtype):
    def over(axes, collective):
        inner = jax.vmap(lambda x: collective(x, axes), 1, axis_name="j")
        return jax.vmap(inner, axis_name="i")

    x = small(dtype, 3, 5, 4)
    for collective in (lax.psum, lax.pmax, lax.pmin):
        for axes in ("i", "j", ("j", "i")):
            yield Case(f"{collective.__name__} {axes}", over(axes, collective), x)
