"""Kernels written for Mosaic GPU: meshes, shared memory, barriers and wgmma."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from pallas_support import Out, assert_equal, counting, whole_numbers

pytestmark = pytest.mark.usefixtures("device")

SWIZZLED = (plgpu.TilingTransform((8, 64)), plgpu.SwizzleTransform(128))


def test_threads_and_clusters_under_vmap():
    def body(x_ref, o_ref):
        at = tuple(map(lax.axis_index, ["block", "cluster", "thread"]))
        o_ref[at] = x_ref[at] + 100 * at[0] + 10 * at[1] + at[2]

    call = plgpu.kernel(
        body,
        out_type=Out((3, 2, 2), np.int32),
        grid=(3,),
        grid_names=("block",),
        cluster=(2,),
        cluster_names=("cluster",),
        num_threads=2,
        thread_name="thread",
    )
    x = 1000 * counting(2, 3, 2, 2)
    assert_equal(
        jax.vmap(call)(x), x + np.tensordot([100, 10, 1], np.indices((3, 2, 2)), 1)
    )


def test_copies_through_shared_memory():
    x = counting(20, 64, dtype=np.float16)

    def body(x_ref, o_ref, total_ref, shared_ref, barrier):
        block = lax.axis_index("block")
        rows = pl.ds(16 * block, 16)
        plgpu.copy_gmem_to_smem(x_ref.at[rows], shared_ref, barrier)
        plgpu.barrier_arrive(barrier)
        plgpu.barrier_wait(barrier)
        shared_ref[:8] = -plgpu.load(shared_ref, pl.ds(0, 8), layout=plgpu.Layout.WGMMA)
        plgpu.commit_smem()
        plgpu.copy_smem_to_gmem(shared_ref, o_ref.at[rows])
        plgpu.copy_smem_to_gmem(shared_ref.at[0], total_ref.at[0], reduction_op="add")
        plgpu.copy_smem_to_gmem(shared_ref.at[1], total_ref.at[1], predicate=block == 1)
        plgpu.atomic_add(total_ref.at[2], shared_ref[2])
        plgpu.wait_smem_to_gmem(0)

    @jax.jit
    def run(x):
        refs = [jax.new_ref(y) for y in (x, x, jnp.zeros((3, 64), x.dtype))]
        shared = plgpu.SMEM((16, 64), x.dtype, transforms=SWIZZLED)

        @pl.core_map(plgpu.Mesh(grid=(2,), grid_names=("block",)))
        def _():
            pl.run_scoped(
                functools.partial(body, *refs), shared, plgpu.Barrier(num_arrivals=2)
            )

        return refs[1][...], refs[2][...]

    want = np.where(np.arange(20)[:, None] % 16 < 8, -x, x)
    assert_equal(run(x), [want, [-x[0] - x[16], -x[17], -x[2] - x[18]]])


def test_a_pipelined_wgmma():
    a = whole_numbers(0, (128, 192), -3, 4, np.float16)
    b = whole_numbers(1, (64, 192), -3, 4, np.float16)

    def body(a_ref, b_ref, c_ref):
        row = lax.axis_index("row")

        def accumulate(acc_ref):
            plgpu.emit_pipeline(
                lambda _, a_ref, b_ref: plgpu.wgmma(acc_ref, a_ref, b_ref.T),
                grid=(3,),
                in_specs=[
                    plgpu.BlockSpec((64, 64), lambda k: (row, k), transforms=SWIZZLED),
                    plgpu.BlockSpec((64, 64), lambda k: (0, k), transforms=SWIZZLED),
                ],
                max_concurrent_steps=2,
            )(a_ref, b_ref)
            plgpu.wgmma_wait(0)
            return acc_ref[...]

        c_ref[pl.ds(64 * row, 64)] = pl.run_scoped(
            accumulate, plgpu.ACC((64, 64), jnp.float32)
        )

    call = plgpu.kernel(
        body, out_type=Out((128, 64), np.float32), grid=(2,), grid_names=("row",)
    )
    assert_equal(call(a, b), np.float32(a) @ np.float32(b).T)


def test_block_specs_and_scratch_with_layouts():
    x = whole_numbers(2, (128, 64), -3, 4, np.float16)

    def kernel(x_ref, o_ref, scratch_ref):
        scratch_ref[...] = x_ref[...] + 1

        def multiply(acc_ref):
            plgpu.wgmma(acc_ref, x_ref[...], scratch_ref)

        o_ref[...] = pl.run_state(multiply)(
            plgpu.ACC.init(jnp.ones((64, 64), jnp.float32))
        )

    got = pl.pallas_call(
        kernel,
        Out(x.shape, np.float32),
        grid=2,
        in_specs=[plgpu.BlockSpec((64, 64), lambda i: (i, 0), transforms=SWIZZLED)],
        out_specs=plgpu.BlockSpec((64, 64), lambda i: (i, 0)),
        scratch_shapes=[plgpu.SMEM((64, 64), x.dtype, transforms=SWIZZLED)],
        compiler_params=plgpu.CompilerParams(dimension_semantics=["sequential"]),
    )(x)
    halves = np.float32(x).reshape(2, 64, 64)
    assert_equal(got, (halves @ (halves + 1) + 1).reshape(x.shape))


def test_nd_loop_with_a_tiling():
    def body(o_ref):
        @plgpu.nd_loop((4, 4), collective_axes="worker", tiling=(2, 2))
        def _(step):
            o_ref[step.index] = 3 * step.local_index + lax.axis_index("worker")

    got = plgpu.kernel(
        body, out_type=Out((4, 4), np.int32), grid=(3,), grid_names=("worker",)
    )()
    assert_equal(got, counting(2, 2, 2, 2).transpose(0, 2, 1, 3).reshape(4, 4))


def test_semaphores():
    def kernel(o_ref, semaphores):
        semaphore = semaphores.at[1]
        plgpu.semaphore_signal(semaphore, 5, memory_scope="gpu")
        plgpu.semaphore_wait(semaphore, 4, decrement=False)
        o_ref[0] = pl.semaphore_read(semaphore)
        plgpu.semaphore_wait(semaphore, 2)
        o_ref[1] = pl.semaphore_read(semaphore)

    scratch = [plgpu.SemaphoreType.REGULAR((2,))]
    call = pl.pallas_call(kernel, Out((2,), np.int32), scratch_shapes=scratch)
    assert_equal(call(), np.array([5, 3]))
