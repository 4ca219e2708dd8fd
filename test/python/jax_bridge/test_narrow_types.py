"""8-bit floats and integers of under 8 bits."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jax.experimental.pallas import tpu as pltpu
from jax.experimental.pallas import triton as plt
from pallas_support import Out, assert_equal, counting, reference

import kernelc.jax

pytestmark = pytest.mark.usefixtures("device")

FLOAT8_FORMATS = [
    "e3m4",
    "e4m3",
    "e4m3b11fnuz",
    "e4m3fn",
    "e4m3fnuz",
    "e5m2",
    "e5m2fnuz",
]


def run(function, want, *args):
    def kernel(*refs):
        results = function(*(ref[...] for ref in refs[: len(args)]))
        for ref, result in zip(refs[len(args) :], results, strict=True):
            ref[...] = result

    return pl.pallas_call(kernel, [Out(x.shape, x.dtype) for x in want])(*args)


def assert_same_values(got, want):
    """NaN equals NaN, and zeros have signs."""
    for g, w in zip(got, want, strict=True):
        assert g.dtype == w.dtype
        g, w = np.asarray(g).astype(np.float32), np.asarray(w).astype(np.float32)
        assert_equal((g, np.signbit(g) & (g == 0)), (w, np.signbit(w) & (w == 0)))


def test_rounding_to_8_bit_floats():
    # Every tie of these formats is a bfloat16. Its neighbours round away from it.
    ties = (np.arange(2**16, dtype=np.uint32) << 16).view(np.int32)
    x = (ties + np.array([[-1], [0], [1]], np.int32)).view(np.float32)
    dtypes = [jnp.dtype(f"float8_{name}") for name in FLOAT8_FORMATS]
    with np.errstate(all="ignore"):
        want = [x.astype(dtype).astype(np.float32) for dtype in dtypes]
    got = run(lambda x: [x.astype(dtype).astype(x.dtype) for dtype in dtypes], want, x)
    assert_same_values(got, want)


@pytest.mark.parametrize("name", ["e4m3fn", "e5m2"])
def test_arithmetic_on_all_pairs_of_8_bit_floats(name):
    values = counting(256, dtype=np.uint8).view(jnp.dtype(f"float8_{name}"))
    a, b = np.meshgrid(values, values)

    def function(a, b):
        return [a, a + b, a * b - 1.5, a / b, a < b]

    with np.errstate(all="ignore"):
        half = np.array(1.5, a.dtype)
        want = [a, a + b, a * b - half, a / b, a < b]
    assert_same_values(run(function, want, a, b), want)


@pytest.mark.parametrize("dtype", ["int2", "int4", "uint4"])
def test_integers_of_under_8_bits(dtype):
    dtype = jnp.dtype(dtype)
    a, b = np.meshgrid(*[counting(16).astype(dtype)] * 2)
    floats = np.array([-99, -8.5, -1.9, 0.5, 1, 7.9, 15.2, 300, np.nan], np.float32)

    def function(a, b, floats):
        return [
            a.astype(jnp.float32),
            (a + b).astype(jnp.int32),
            lax.max(a * b, ~b),
            (a.astype(jnp.int32) * 37).astype(dtype),
            floats.astype(dtype),
        ]

    want = reference(function, a, b, floats)
    assert_same_values(run(function, want, a, b, floats), want)


@pytest.mark.parametrize(
    ("dtype", "wide"), [("int4", "int32"), ("float8_e4m3fn", "float32")]
)
def test_a_quantised_matmul(dtype, wide):
    a, b = ((counting(24, 24) % n - 5).astype(jnp.dtype(dtype)) for n in (11, 13))
    want = [a.astype(wide) @ b.astype(wide)]
    assert_equal(
        run(lambda a, b: [jnp.dot(a, b, preferred_element_type=wide)], want, a, b), want
    )


@pytest.mark.parametrize(
    "read",
    [lambda ref: ref.bitcast(jnp.uint8)[...], lambda ref: ref[...].view(jnp.uint8)],
    ids=["ref", "value"],
)
def test_their_bits_are_out_of_reach(read):
    call = pl.pallas_call(
        lambda x_ref, o_ref: o_ref.set(read(x_ref)), Out((8, 8), np.uint8)
    )
    with pytest.raises(kernelc.jax.UnsupportedError, match="8-bit floats"):
        call(np.zeros((8, 8), jnp.float8_e4m3fn))


def test_the_extremes_of_no_elements():
    def extremes(x):
        return [f(x[:0], [0]).astype("int32") for f in (lax.reduce_min, lax.reduce_max)]

    want = [np.int32(7), np.int32(-8)]
    assert_equal(run(extremes, want, np.ones(4, jnp.int4)), want)


def update_sixteens(update, dtype=jnp.float8_e4m3fn):
    """What a ref of 16s holds after `update(ref, halves_ref, semaphore)`."""

    def kernel(o_ref, ref, x_ref, semaphore):
        x_ref[...] = jnp.full(ref.shape, 0.5, dtype)
        ref[...] = jnp.full(ref.shape, 16, dtype)
        update(ref, x_ref, semaphore)
        o_ref[...] = ref[...].astype(jnp.float32)

    scratch = [
        plgpu.GMEM((8, 8), dtype),
        plgpu.SMEM((8, 8), dtype),
        pltpu.SemaphoreType.DMA,
    ]
    return pl.pallas_call(kernel, Out((8, 8), np.float32), scratch_shapes=scratch)()


def multiply(ref, x_ref, dtype):
    def body(acc_ref):
        plgpu.wgmma(acc_ref, x_ref, x_ref)
        ref[...] = acc_ref[...].astype(ref.dtype)

    pl.run_scoped(body, plgpu.ACC(ref.shape, dtype))


SUMS_IN_MEMORY = {
    "addupdate": lambda ref, x, _: jax.ref.addupdate(ref, ..., x[...]),
    "atomic_rmw": lambda ref, x, _: plt.atomic_add(ref, ..., x[...]),
    "dma_start": lambda ref, x, done: pltpu.async_copy(x, ref, done, add=True).wait(),
    "copy_smem_to_gmem": lambda ref, x, _: plgpu.copy_smem_to_gmem(
        x, ref, reduction_op="add"
    ),
    "mgpu_atomic_store": lambda ref, x, _: plgpu.atomic_add(ref, x[...]),
    "wgmma_ref": lambda ref, x, _: multiply(ref, x, ref.dtype),
}


@pytest.mark.parametrize("dtype", [jnp.float8_e4m3fn, jnp.int4])
@pytest.mark.parametrize("primitive", SUMS_IN_MEMORY)
def test_no_sum_is_left_in_memory_unrounded(primitive, dtype):
    with pytest.raises(kernelc.jax.UnsupportedError, match=f"{primitive}': .*8-bit"):
        update_sixteens(SUMS_IN_MEMORY[primitive], dtype)


def test_wide_refs_cannot_be_added_as_narrow_ones():
    def add(ref, x_ref, done):
        refs = (each.bitcast(jnp.float8_e4m3fn) for each in (x_ref, ref))
        pltpu.async_copy(*refs, done, add=True).wait()

    with pytest.raises(kernelc.jax.UnsupportedError, match="8-bit floats"):
        update_sixteens(add, jnp.float32)


def test_a_copy_does_not_convert():
    def copy(ref, _, done):
        wide = pltpu.VMEM(ref.shape, jnp.float16)
        pl.run_scoped(lambda x_ref: pltpu.async_copy(x_ref, ref, done).wait(), wide)

    with pytest.raises(kernelc.jax.UnsupportedError, match="different dtypes"):
        update_sixteens(copy)


EXACT_UPDATES = {
    "+=": (lambda ref, x, _: ref.set(ref[...] + x[...]), 16),
    "copy": (lambda ref, x, done: pltpu.async_copy(x, ref, done).wait(), 0.5),
    "least copy": (
        lambda ref, x, _: plgpu.copy_smem_to_gmem(x, ref, reduction_op="min"),
        0.5,
    ),
    "atomic_min": (lambda ref, x, _: plgpu.atomic_min(ref, x[...]), 0.5),
    "wide wgmma": (lambda ref, x, _: multiply(ref, x, jnp.float32), 2),
}


@pytest.mark.parametrize("name", EXACT_UPDATES)
def test_updates_that_leave_narrow_values(name):
    update, want = EXACT_UPDATES[name]
    assert_equal(update_sixteens(update), np.full((8, 8), want))


def test_masked_off_lanes_are_rounded():
    def kernel(x_ref, o_ref):
        x = plt.load(x_ref, mask=jnp.arange(2) < 1, other=16.5)
        o_ref[...] = x.astype(jnp.float32)

    call = pl.pallas_call(kernel, Out((2,), np.float32))
    assert_equal(call(np.ones(2, jnp.float8_e4m3fn)), np.array([1, 16]))
