"""Conditions, loops and calls within a kernel, against the same code in plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.compute_on import compute_on2
from jax.experimental.custom_partitioning import custom_partitioning
from jax.experimental.pallas import fuser
from jax.experimental.scheduling_groups import scheduling_group
from pallas_support import Out, assert_equal, counting, reference

pytestmark = pytest.mark.usefixtures("device")


def assert_as_in_jax(function):
    """Runs `function(n, x)` for a few run-time `n`, one in each program."""
    ns, x = np.array([-2, 0, 1, 2, 5], np.int32), counting(4, 3, dtype=np.float32)
    want = jax.tree.leaves(reference(lambda: lax.map(lambda n: function(n, x), ns)))

    def kernel(n_ref, x_ref, *out_refs):
        step = pl.program_id(0)
        results = jax.tree.leaves(function(n_ref[step], x_ref[...]))
        for out_ref, result in zip(out_refs, results, strict=True):
            out_ref[step] = result

    shapes = [Out(each.shape, each.dtype) for each in want]
    assert_equal(pl.pallas_call(kernel, shapes, grid=len(ns))(ns, x), want)


def test_conditions():
    branches = [lambda x: x + 1, lambda x: x * 3, lambda x: -x, lambda x: x[::-1]]

    def function(n, x):
        return [
            lax.cond(n > 0, lambda: (x * n, n, x[:0]), lambda: (x, -n, x[:0] + 1)),
            lax.cond(n > 0, lambda: lax.cond(n > 1, jnp.max, jnp.min, x), x.sum),
            lax.cond(True, jnp.negative, jnp.square, x),
            lax.switch(n, branches, x),
            lax.switch(n, branches[:2], x),
            lax.platform_dependent(x, tpu=jnp.negative, default=jnp.square),
        ]

    assert_as_in_jax(function)


def test_counted_loops():
    def function(n, x):
        def step(i, y):
            return 2 * y + i

        def advance(state):
            return state[0] + 1, step(*state)

        return [
            lax.fori_loop(2, 6, step, x),
            lax.fori_loop(0, 4, step, x, unroll=True),
            lax.fori_loop(3, 3, step, x),
            lax.fori_loop(n, 3, step, x),
            lax.fori_loop(-1, n, lambda i, y: lax.fori_loop(i, n, step, y), x),
            lax.while_loop(lambda state: state[0] < n, advance, (1, x)),
            lax.while_loop(lambda state: state[0] < 2, advance, (n, x)),
        ]

    assert_as_in_jax(function)


def test_while_loops_that_only_look_counted():
    def function(n, x):
        def loop(condition, body, *state):
            return lax.while_loop(lambda s: condition(*s), lambda s: body(*s), state)

        return [
            loop(lambda i, end: i < end, lambda i, end: (i + 1, end - 1), n, 9),
            loop(lambda i, j: i < 7, lambda i, j: (i + 3, j + 1), n, 0),
            loop(lambda i, j: n < i, lambda i, j: (i - 1, j + 1), 3, 0),
            loop(lambda i, j: i < 7, lambda i, j: (j + 1, i + 1), n, 0),
            loop(lambda y, e: y.sum() < 900, lambda y, e: (2 * y, e), x + n * n, x[:0]),
            jax.vmap(lambda y: loop(lambda y: y[0] < 8, lambda y: (y + 2,), y))(x + n),
        ]

    assert_as_in_jax(function)


def test_scans():
    def function(n, x):
        def step(carry, row):
            total, count = carry
            return (2 * total + row, count + 3), (total * count, row[0], row[:0])

        start = (x[0], n)
        return [
            lax.scan(step, start, x),
            lax.scan(step, start, x, reverse=True),
            lax.scan(step, start, x[:0]),
            lax.scan(lambda c, _: (c - 1, c), n, length=3),
            lax.map(jnp.sum, x),
        ]

    assert_as_in_jax(function)


def test_calls_and_derivatives():
    @jax.custom_jvp
    def forward(x):
        return 2 * x

    @jax.custom_vjp
    def backward(x):
        return 3 * x

    @jax.custom_batching.custom_vmap
    def batched(x):
        return x + 1

    @fuser.fusible
    def fused(x_fusion, _):
        return x_fusion() + 2

    @fuser.custom_fusion
    def fusion(x):
        return x + 3

    def linear(x):
        return jax.custom_derivatives.linear_call(jnp.multiply, jnp.multiply, 2.0, x)

    fusion.def_pull_block_spec(lambda specs: specs)
    fusion.def_eval_rule(lambda _, x: (x + 3,))
    batched.def_vmap(lambda size, is_batched, x: (x + 1, True))
    forward.defjvp(lambda xs, dxs: (forward(*xs), 5 * dxs[0]))
    backward.defvjp(
        lambda x: (backward(x), x), lambda x, dy: (x * dy,), optimize_remat=True
    )

    def function(n, x):
        def loss(x):
            squares = jax.checkpoint(lambda y: y * y)(x)
            looped = lax.scan(lambda c, row: (c * row[0], c), 1.0, x + 1)[1]
            return (forward(x) + backward(x) + squares * n).sum() + looped.sum()

        return [
            jax.jit(loss)(x),
            jax.grad(loss)(x),
            batched(x),
            fusion(fused(linear(x))),
            jax.nn.relu(x - n),
        ]

    assert_as_in_jax(function)


def test_calls_that_only_advise_xla():
    x = counting(4, 3, dtype=np.float32)
    on_device = compute_on2(
        compute_type="device", out_memory_spaces=jax.memory.Space.Device
    )
    subtract = custom_partitioning(lambda a, b: a - b)
    subtract.def_partition(partition=None, sharding_rule="i j, i j -> i j")

    def kernel(x_ref, o_ref):
        x = x_ref[...]
        squares = scheduling_group("first")(lambda y: x * y)(x)
        o_ref[...] = subtract(on_device(lambda y: 2 * y + x)(squares), squares)

    assert_equal(pl.pallas_call(kernel, x)(x), x * x + x)


def test_refs_within_control_flow():
    def kernel(x_ref, o_ref):
        o_ref[...] = jnp.zeros_like(o_ref)

        @pl.loop(1, x_ref[1, 3], step=2)
        def _(i):
            @pl.when(i != 3)
            def _():
                jax.jit(lambda ref: ref.addupdate(x_ref[0] + i, i))(o_ref)

        def add_row(total, row_ref):
            row_ref[0] += total
            return total + row_ref[1], None

        lax.scan(add_row, 0, o_ref)

    want = np.zeros((8, 4), np.int32)
    want[[1, 5]] = [[1, 2, 3, 4], [5, 6, 7, 8]]
    want[:, 0] += [0, 0, 2, 2, 2, 2, 8, 8]
    assert_equal(pl.pallas_call(kernel, Out((8, 4), np.int32))(counting(2, 4)), want)
