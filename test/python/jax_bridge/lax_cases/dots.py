"""Matrix products and linear algebra."""

import functools

import jax.numpy as jnp
import numpy as np
from jax import lax

from lax_cases.case import DTYPES, FLOATS, Case, edges, group, small, uniform


@group()
def dot_dimensions():
    extents = {"i": 7, "j": 17, "k": 6, "l": 3, "b": 2, "c": 3, "m": 2}
    for formula in """ik,kj ik,jk ki,kj ki,jk k,k ik,k k,kj i,j ,j , b,b bk,bk bik,bkj
            ibk,jkb kbci,cjbk ikl,lkj kil,ljk mik,kj ikm,kj""".split():  # noqa: SIM905
        lhs, rhs = formula.split(",")

        def paired(letters, lhs=lhs, rhs=rhs):
            shared = [letter for letter in letters if letter in lhs]
            return [[side.index(letter) for letter in shared] for side in (lhs, rhs)]

        dot = functools.partial(
            lax.dot_general, dimension_numbers=(paired("lk"), paired("bc"))
        )
        x = small("float32", *map(extents.get, lhs))
        y = small("float32", *map(extents.get, rhs), seed=1)
        yield Case(formula, lambda x, y, dot=dot: dot(x + 5, y + 5), x, y)
    x, y = small("float32", 7, 6), small("float32", 6, 17)
    yield Case("no depth", lambda x, y: lax.dot(x[:, :0], y[:0]), x, y)
    x = x.copy()
    x[1, 2], x[2, 3], x[3, :2] = np.nan, np.inf, (np.inf, -np.inf)
    yield Case("not finite", lax.dot, x, y)


@group()
def dot_types():
    def case(lhs, rhs, result, precision=None):
        make = small if {lhs, rhs, result} & {"bool", *FLOATS} else edges
        x, y = make(lhs, 5, 8), make(rhs, 8, 9)
        dot = functools.partial(
            lax.dot, precision=precision, preferred_element_type=result
        )
        # To NumPy float64 equals None, so JAX's cache of lowerings now and then takes
        # this dot for the one with no result type.
        reference = (
            functools.partial(np.matmul, dtype=result) if result == "float64" else None
        )
        return Case(f"{lhs} {rhs} {result} {precision}", dot, x, y, reference=reference)

    for dtype in DTYPES:
        yield case(dtype, dtype, None)
    for (
        types
    ) in """bfloat16,bfloat16,float32 float16,float16,float32 float32,float32,bfloat16
            float32,float32,float64 float64,float64,float32 bfloat16,float16,float32
            float32,bfloat16,float32 float16,bfloat16,bfloat16 int8,bfloat16,float32
            int8,int8,int32 uint8,int8,int32 uint8,uint8,int32 uint16,uint16,uint64
            int32,uint32,int32 int8,int8,float32 float32,float32,int32 bool,bool,int32
            bool,float32,float32""".split():  # noqa: SIM905
        yield case(*types.split(","))
    for precision in ("highest", "BF16_BF16_F32_X3", "F16_F16_F16", "F64_F64_F64"):
        yield case("float32", "float32", None, precision)

    x, y = uniform("float32", 1, 2, 5, 40), uniform("float32", 1, 2, 40, 9)
    yield Case("default accuracy", lax.dot, x, y, ulps=8)
    x16, y16 = x.astype("bfloat16"), y.astype("bfloat16")
    yield Case("rounds once", lax.dot, x16, y16, ulps=0.51)

    def rounded(x, y):
        return x.astype("bfloat16").astype(float) @ y.astype("bfloat16").astype(float)

    algorithm = lax.DotAlgorithm(jnp.bfloat16, jnp.bfloat16, jnp.float32)
    for precision in (algorithm, lax.DotAlgorithmPreset.BF16_BF16_F32):
        dot = functools.partial(lax.dot, precision=precision)
        exact = rounded if precision is algorithm else np.matmul
        yield Case(str(precision), dot, x, y, ulps=8, reference=exact)
    tf32 = functools.partial(lax.dot, precision="TF32_TF32_F32")
    yield Case("tf32", tf32, x, y, ulps=2**13, reference=np.matmul)

    x, y = small("float32", 9, 6), small("float32", 3, 6, 5)
    yield Case("ragged", lax.ragged_dot, x, y, np.array([2, 0, 6], "int32"))
    x, y = x.astype("bfloat16"), y[0].astype("bfloat16")
    scales = small("bfloat16", 9, 3), small("bfloat16", 3, 5)

    def scaled(x, y, x_scale, y_scale):
        return lax.scaled_dot(x, y, lhs_scale=x_scale, rhs_scale=y_scale)

    yield Case("scaled", scaled, x, y, *scales)


@group(("float32",), full=("float64",))
def linear_algebra(dtype):
    """The matrices are well conditioned."""
    limits = {"ulps": 16, "scale": 1}
    a = uniform(dtype, -1, 1, 2, 9, 9) + 5 * np.eye(9, dtype=dtype)
    b = uniform(dtype, -1, 1, 2, 9, 9, seed=1)
    for flags in (
        "left_side lower",
        "left_side transpose_a",
        "lower",
        "transpose_a",
        "left_side",
    ):
        solve = functools.partial(
            lax.linalg.triangular_solve, **dict.fromkeys(flags.split(), True)
        )
        yield Case(
            flags, solve, a, b[:, :, :4] if "left" in flags else b[:, :4], **limits
        )
    unit = functools.partial(lax.linalg.triangular_solve, unit_diagonal=True)
    yield Case("unit diagonal", unit, a / 8, b, **limits)
    not_definite = a.copy()
    not_definite[1, 4, 4] = -1
    yield Case("cholesky", jnp.linalg.cholesky, not_definite, **limits)
    yield Case("lu", lax.linalg.lu, a[:, ::-1, :7], **limits)
    yield Case("solve", jnp.linalg.solve, a[0, ::-1], b[0], **limits)
    permute = functools.partial(lax.linalg.lu_pivots_to_permutation, permutation_size=5)
    yield Case("pivots", permute, np.array([3, 1, 4], "int32"))
    bands = [np.pad(np.diag(a[0], k), (max(-k, 0), max(k, 0))) for k in (-1, 0, 1)]
    yield Case("tridiagonal", lax.linalg.tridiagonal_solve, *bands, b[0], **limits)


@group(("float32",), full=("float64",))
def matrix_products(dtype):
    """The reflectors are those of a QR factorisation, so nothing grows."""
    limits = {"ulps": 16, "scale": 1}
    reflectors, taus = np.linalg.qr(uniform(dtype, -1, 1, 2, 7, 4), "raw")
    a, c = reflectors.swapaxes(1, 2), uniform(dtype, -1, 1, 2, 7, 7, seed=1)
    product = lax.linalg.householder_product
    yield Case("reflectors", product, a, taus, **limits)
    yield Case("fewer reflectors", product, a[0], taus[0, :2], **limits)
    yield Case(
        "no reflectors",
        lambda a: product(a, a[0, :0]),
        a[0],
        reference=lambda a: np.eye(7, 4),
    )
    for left, transpose in ((True, True), (False, False), (False, True)):
        reflect = functools.partial(lax.linalg.ormqr, left=left, transpose=transpose)
        yield Case(f"ormqr {left=} {transpose=}", reflect, a, taus, c, **limits)
    symmetric = functools.partial(lax.linalg.symmetric_product, alpha=0.5, beta=-2.0)
    yield Case("symmetric", symmetric, a, c, **limits)
