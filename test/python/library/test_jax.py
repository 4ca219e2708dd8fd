"""The library under JAX."""

import functools

import cuda_support
import jax
import jax.numpy as jnp
import numpy as np
import ops_reference as reference
import pytest
from library_support import BF16, assert_close, normal, wide
from package_support import run_python

import kernelc
from kernelc import _runtime, ops
from kernelc.ops import _jax, _op


def network(x, matrix, weight, bias, device=None):
    x = ops.layer_norm(x, weight, bias, device=device)
    x = ops.matmul(x, matrix, transpose_b=True, device=device)
    return ops.softmax(ops.rms_norm(x, weight, eps=0.1, device=device), device=device)


def plain_network(x, matrix, weight, bias):
    x = x - x.mean(-1, keepdims=True)
    x = (
        x / jnp.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * weight + bias
    ) @ matrix.T
    return jax.nn.softmax(x / jnp.sqrt((x * x).mean(-1, keepdims=True) + 0.1) * weight)


def pull_back(function, inputs, dy):
    y, pull = jax.vjp(function, *inputs)
    return y, *pull(dy)


SHAPES = [(2, 5, 24), (24, 24), 24, 24]
INPUTS = [normal(shape, seed=i) for i, shape in enumerate(SHAPES)]
DY = normal(SHAPES[0], seed=9)


@functools.cache
def get_exact():
    with jax.enable_x64(True):
        exact = jax.jit(functools.partial(pull_back, plain_network))
        return list(map(wide, exact(list(map(wide, INPUTS)), wide(DY))))


@pytest.mark.parametrize("jit", [False, True])
def test_result_and_gradients(jit, device):
    function = functools.partial(pull_back, functools.partial(network, device=device))
    got = (jax.jit(function) if jit else function)(list(map(jnp.asarray, INPUTS)), DY)
    for ours, want in zip(got, get_exact(), strict=True):
        assert isinstance(ours, jax.Array)
        assert_close(ours, want, np.float32)


@pytest.mark.parametrize("position", range(4))
def test_one_gradient_alone(position):
    def loss(*inputs):
        return (network(*inputs) * DY).sum()

    got = jax.jit(jax.grad(loss, position))(*INPUTS)
    assert_close(got, get_exact()[1 + position], np.float32)


def test_other_dtypes():
    x = normal((3, 20), BF16)
    assert_close(ops.softmax(jnp.asarray(x)), reference.softmax(x), BF16)
    ones = jnp.full((2, 3), 100, jnp.int8)
    np.testing.assert_array_equal(ops.matmul(ones, ones[0]), np.int32([30000] * 2))


def test_an_option_may_be_a_known_array():
    x, weight = normal((3, 20)), normal(20, seed=1)
    want = reference.norm("rms_norm", x, weight, eps=0.5)
    for eps in jnp.float32(0.5), np.array(0.5):
        assert_close(ops.rms_norm(jnp.asarray(x), weight, eps=eps), want, np.float32)


def test_integers_that_jax_would_cut_are_refused():
    q, ids = jnp.ones((1, 1, 2, 4)), np.array([[0, 2**32]])
    with pytest.raises(TypeError, match="'q_segment_ids' must have values that fit"):
        ops.attention(q, q, q, q_segment_ids=ids, kv_segment_ids=ids)


def test_vmap():
    x, weights = normal((3, 20)), normal((2, 20), seed=1)
    got = jax.vmap(ops.rms_norm, (None, 0))(x, weights)
    want = reference.norm("rms_norm", x, weights[:, None])
    assert_close(got, want, np.float32)


def test_shard_map_sums_the_gradients_of_replicated_inputs():
    program = """
        import jax, numpy as np
        jax.config.update("jax_num_cpu_devices", 2)
        from kernelc import ops

        x, w = np.float32([[3, 4], [1, 7]]), np.float32([2, 3])
        mesh = jax.sharding.Mesh(jax.devices(), "rows")
        rows = jax.P("rows")
        sharded = jax.shard_map(
            ops.rms_norm, mesh=mesh, in_specs=(rows, jax.P()), out_specs=rows
        )
        got, want = (
            jax.jit(jax.grad(lambda x, w: norm(x, w).sum(), (0, 1)))(x, w)
            for norm in (sharded, ops.rms_norm)
        )
        for pair in zip(got, want):
            np.testing.assert_allclose(*pair, rtol=1e-6)
    """
    run_python(program)


def test_empty():
    a, b = jnp.ones((2, 0)), jnp.ones((0, 3))
    assert ops.matmul(a, b).tolist() == [[0] * 3] * 2
    assert ops.softmax(a).shape == (2, 0)


def test_errors_come_while_tracing():
    x = jnp.ones(3)
    with pytest.raises(kernelc.LaunchError, match=r"'b' must have K = 3"):
        jax.jit(ops.matmul).trace(x, x[:2])
    with pytest.raises(kernelc.LaunchError, match="argument 'device'.*'gpu'"):
        jax.jit(functools.partial(ops.softmax, device="gpu")).trace(x)
    with pytest.raises(TypeError, match="'eps' must be a number, but is .*Tracer"):
        jax.jit(ops.rms_norm)(x, x, eps=0.5)
    symbolic = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    with pytest.raises(TypeError, match=r"'x' must have a static shape, but has \(n,"):
        jax.jit(ops.softmax).trace(symbolic)
    with pytest.raises(TypeError, match="'x' .* is an array of complex64"):
        ops.softmax(x * 1j)
    with pytest.raises(TypeError, match="'weight' must be an array, but has type list"):
        ops.rms_norm(x, [1, 1, 1])


def test_the_handler_of_the_cuda_platform(monkeypatch, request):
    monkeypatch.setenv("KERNELC_CUDA_DRIVER", str(cuda_support.DRIVER))
    x = jnp.asarray(normal((3, 20)))
    handler = _runtime.get_xla_op_handlers(_op.LIBRARY)["CUDA"]
    monkeypatch.setattr(
        _jax, "_TARGET", cuda_support.register_cuda_proxy(handler, 0)[0]
    )
    _jax._get_function.cache_clear()
    request.addfinalizer(_jax._get_function.cache_clear)

    assert_close(ops.softmax(x), reference.softmax(x), np.float32)
    with pytest.raises(
        Exception, match="must be cuda for arrays on JAX's cuda platform"
    ):
        ops.softmax(x, device="cpu").block_until_ready()
