"""What cannot be compiled is an error that names the primitive and the user's line."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jax.experimental.pallas import tpu as pltpu
from jax.extend import core
from pallas_support import Out, assert_equal, counting, marked_line

import kernelc.jax

pytestmark = pytest.mark.usefixtures("device")

X = counting(8, 128, dtype=np.float32)

unknown_p = core.Primitive("home_made")
unknown_p.def_abstract_eval(lambda x: x)


def refusal(mark, primitive, reason):
    pattern = rf"^{marked_line(mark)}\d+: cannot compile '{primitive}': .*{reason}"
    return pytest.raises(kernelc.jax.UnsupportedError, match=pattern)


def copy(x_ref, o_ref):
    o_ref[...] = x_ref[...]


def remote_copy(x_ref, o_ref, done, _):
    pltpu.async_remote_copy(x_ref, o_ref, done, done, (0,)).wait()  # <remote_copy>


def other_core(x_ref, o_ref, _, semaphore):
    pl.semaphore_signal(semaphore, core_index=1)  # <other_core>


def barrier(x_ref, o_ref, *_):
    pl.semaphore_wait(pltpu.get_barrier_semaphore())  # <barrier>


def callback(x_ref, o_ref, *_):
    jax.debug.callback(print, x_ref[0, 0])  # <callback>


def nested(x_ref, o_ref, *_):
    def step(_, x):
        return unknown_p.bind(x)  # <nested>

    @pl.when(x_ref[0, 0] > 0)
    def _():
        o_ref[...] = jax.jit(lambda x: lax.fori_loop(0, 2, step, x))(x_ref[...])


def within_jax(x_ref, o_ref, *_):
    o_ref[...] = jnp.fft.fft(x_ref[...]).real  # <within_jax>


def foreign(x_ref, o_ref, *_):
    o_ref[...] = jax.ffi.ffi_call("target", X)(x_ref[...])  # <foreign>


def exported(x_ref, o_ref, *_):
    function = jax.export.export(jax.jit(jnp.sin))(X)
    o_ref[...] = function.call(x_ref[...])  # <exported>


def inspected(x_ref, o_ref, *_):
    jax.debug.inspect_array_sharding(x_ref[...], callback=print)  # <inspected>


def sharded(x_ref, o_ref, *_):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "i")
    function = jax.shard_map(jnp.sin, mesh=mesh, in_specs=jax.P(), out_specs=jax.P())
    o_ref[...] = function(x_ref[...])  # <sharded>


def launch(x_ref, o_ref, *_):
    o_ref[...] = pl.pallas_call(copy, X)(x_ref[...])  # <launch>


def missing_argument(x_ref, o_ref, *_):
    pl.debug_print("{} and {}", x_ref[0, 0])  # <missing_argument>


@pytest.mark.parametrize(
    ("kernel", "primitive", "reason"),
    [
        (remote_copy, "dma_start", "remote DMA"),
        (other_core, "semaphore_signal", "another core"),
        (barrier, "get_barrier_semaphore", "another device"),
        (callback, "debug_callback", "cannot call Python"),
        (nested, "home_made", "no rule"),
        (within_jax, "convert_element_type", "no element type complex64"),
        (foreign, "ffi_call", "outside the kernel"),
        (exported, "call_exported", "call the original function"),
        (inspected, "inspect_sharding", "no sharding"),
        (sharded, "shard_map", "one device"),
        (launch, "pallas_call", "cannot launch another"),
        (missing_argument, "debug_print", "no argument fits"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_an_equation_that_cannot_be_compiled(kernel, primitive, reason):
    semaphores = [pltpu.SemaphoreType.DMA, pltpu.SemaphoreType.REGULAR]
    call = pl.pallas_call(kernel, X, scratch_shapes=semaphores, interpret=True)
    with refusal(kernel.__name__, primitive, reason):
        call(X)
    assert_equal(pl.pallas_call(copy, X)(X), X)


def test_a_collective_over_the_grid():
    def body(o_ref):
        o_ref[...] = lax.psum(lax.axis_index("block"), "block")  # <collective>

    call = plgpu.kernel(
        body, out_type=Out((), np.int32), grid=(2,), grid_names=("block",)
    )
    with refusal("collective", "psum", "a vmap within the kernel"):
        call()


def test_an_index_map_that_cannot_be_compiled():
    spec = pl.BlockSpec((8, 128), lambda i: (unknown_p.bind(i), 0))  # <index_map>
    with refusal("index_map", "home_made", "no rule"):
        pl.pallas_call(copy, X, grid=1, in_specs=[spec])(X)


def test_a_call_that_cannot_be_compiled():
    def run(x, **options):
        jax.jit(lambda x: pl.pallas_call(copy, x, **options)(x))(x)  # <call>

    with refusal("call", "pallas_call", "no element type complex64"):
        run(X.astype(np.complex64))
    with refusal("call", "pallas_call", "grid's 1 axes, but has 2"):
        run(X, grid=1, compiler_params=pltpu.CompilerParams(["parallel"] * 2))
    with refusal("call", "pallas_call", "unknown entry 'paralel'"):
        run(X, grid=1, compiler_params=pltpu.CompilerParams(["paralel"]))
    with refusal("call", "pallas_call", "BoundedSlice.*only emit_pipeline"):
        spec = pl.BlockSpec((pl.BoundedSlice(8), 128), lambda i: (pl.ds(i, 8), 0))
        run(X, grid=1, in_specs=[spec])


def test_a_call_outside_jit_that_cannot_be_compiled():
    x = X.astype(np.complex64)
    call = pl.pallas_call(copy, x)
    with refusal("eager", "pallas_call", "no element type complex64"):
        call(x)  # <eager>


def test_symbolic_shapes():
    def function(x):
        row = pl.BlockSpec((None, 128), lambda i: (i, 0))
        call = pl.pallas_call(copy, x, grid=x.shape[:1], in_specs=[row], out_specs=row)
        return call(x)  # <symbolic>

    with refusal("symbolic", "pallas_call", r"must be static, but got \(n, 128\)"):
        jax.export.export(jax.jit(function))(
            Out(jax.export.symbolic_shape("n, 128"), X.dtype)
        )


def test_threads_that_wait_for_each_other():
    def body(o_ref, barrier):
        plgpu.barrier_arrive(barrier)  # <threads>
        plgpu.barrier_wait(barrier)

    call = plgpu.kernel(
        body,
        out_type=Out((), np.int32),
        scratch_types=[plgpu.Barrier(num_arrivals=2)],
        num_threads=2,
        thread_name="thread",
    )
    with refusal("threads", "mosaic_gpu.barrier_arrive", "wait for each other"):
        call()


def test_another_platform_does_not_fall_back_to_jaxs_interpreter():
    def function(x):
        return pl.pallas_call(copy, x, interpret=True)(x)  # <platform>

    with refusal("platform", "pallas_call", "but are on cuda"):
        jax.jit(function).trace(X).lower(lowering_platforms=("cuda",))
