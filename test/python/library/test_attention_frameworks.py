"""Attention under the compilers and the autodiff of PyTorch and JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from attention_reference import Attention, causal, dense, local, patchy
from library_support import BF16, assert_close, normal, to_numpy, to_torch

import kernelc
from kernelc import masks, ops


def make_inputs(q_len=40, kv_len=50, dtype=np.float32):
    """q, k, v and the sinks."""
    shapes = [(2, 4, q_len, 16), (2, 2, kv_len, 16), (2, 2, kv_len, 8), (4,)]
    return [normal(shape, dtype, seed) for seed, shape in enumerate(shapes)]


def assert_all_close(found, wanted, dtype=np.float32):
    for got, want in zip(found, wanted, strict=True):
        assert_close(got, want, dtype)


@pytest.mark.parametrize("dtype", [np.float32, BF16])
def test_jax_jit_and_grad(device, dtype):
    """The mask's array and the segment ids are traced."""
    inputs = make_inputs(dtype=dtype)
    stored = patchy((40, 50), patch=8)
    ids = [np.arange(2 * n, dtype=np.int32).reshape(2, n) % 2 for n in (40, 50)]
    d_out = normal((2, 4, 40, 8), dtype, 9)

    def loss(q, k, v, sinks, stored, ids):
        out = ops.attention(
            *(q, k, v, masks.dense(stored) | masks.local(2, 2)),
            q_segment_ids=ids[0],
            kv_segment_ids=ids[1],
            soft_cap=4.0,
            sinks=sinks,
            device=device,
        )
        return (out * d_out).sum(), out

    gradients, out = jax.jit(jax.grad(loss, (0, 1, 2, 3), has_aux=True))(
        *inputs, stored, ids
    )
    want = Attention(
        *(*inputs[:3], dense(stored) | local(2, 2)),
        q_segment_ids=ids[0],
        kv_segment_ids=ids[1],
        soft_cap=4.0,
        sinks=inputs[3],
    )
    assert isinstance(out, jax.Array)
    assert_all_close([out, *gradients], [want.out, *want.find_gradients(d_out)], dtype)


@pytest.mark.parametrize("library", ["jax", "torch"])
def test_gradient_through_the_lse_alone(library):
    q, k, v, _ = make_inputs()

    def loss(q, k, v):
        return ops.attention(q, k, v, masks.causal(), return_lse=True)[1].sum()

    if library == "jax":
        gradients = jax.grad(loss, (0, 1, 2))(*map(jnp.asarray, (q, k, v)))
    else:
        leaves = [to_torch(array, requires_grad=True) for array in (q, k, v)]
        gradients = torch.autograd.grad(loss(*leaves), leaves)
    want = Attention(q, k, v, causal())
    assert_all_close(gradients, want.find_gradients(np.zeros_like(want.out), 1))


def test_jax_reports_bad_input_as_it_traces():
    q, k, v, _ = make_inputs()
    with pytest.raises(kernelc.LaunchError, match="'k' must have the shape"):
        jax.eval_shape(ops.attention, q, v, v)


def test_jax_takes_equal_and_different_arrays_for_heads():
    q, k, v, _ = make_inputs()
    stored = np.stack([patchy((40, 50), seed, patch=8) for seed in (0, 1, 0, 2)])
    mask = masks.per_head(map(masks.dense, stored))
    out = jax.jit(lambda *qkv: ops.attention(*qkv, mask))(q, k, v)
    assert_close(out, Attention(q, k, v, dense(stored)).out, np.float32)


def test_torch_compile_with_dynamic_lengths():
    """The mask is made inside the compiled function, which has no graph break."""
    torch.compiler.reset()
    graphs = []

    def backend(graph, example):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, example)

    @torch.compile(backend=backend, fullgraph=True, dynamic=True)
    def layer(q, k, v, sinks, stored):
        mask = masks.local(9, 0) | masks.dense(stored)
        return ops.attention(q, k, v, mask, 0.3, sinks=sinks)

    for lengths in [(40, 50), (45, 61)]:
        inputs, stored = make_inputs(*lengths), patchy(lengths, patch=8)
        leaves = [to_torch(array, requires_grad=True) for array in inputs]
        out = layer(*leaves, to_torch(stored))
        d_out = normal(out.shape, seed=9)
        gradients = torch.autograd.grad(out, leaves, to_torch(d_out))
        want = Attention(*inputs[:3], local(9, 0) | dense(stored), 0.3, sinks=inputs[3])
        assert_all_close([out, *gradients], [want.out, *want.find_gradients(d_out)])
    assert len(graphs) == 1


def test_torch_compile_with_an_offset_from_the_lengths():
    torch.compiler.reset()

    @torch.compile(backend="aot_eager", fullgraph=True, dynamic=True)
    def layer(q, k, v):
        return ops.attention(q, k, v, masks.causal(k.shape[2] - q.shape[2]))

    for kv_len, stance in (50, "default"), (61, "fail_on_recompile"):
        inputs = make_inputs(40, kv_len)[:3]
        leaves = [to_torch(array, requires_grad=True) for array in inputs]
        with torch.compiler.set_stance(stance):
            out = layer(*leaves)
        d_out = normal(out.shape, seed=9)
        gradients = torch.autograd.grad(out, leaves, to_torch(d_out))
        want = Attention(*inputs, causal(kv_len - 40))
        assert_all_close([out, *gradients], [want.out, *want.find_gradients(d_out)])


def test_agrees_with_pytorch_on_transposed_heads():
    """Models keep [batch, tokens, heads, size], and pass a view of that."""
    q, k, v = (
        to_torch(x.swapaxes(1, 2).copy()).transpose(1, 2) for x in make_inputs()[:3]
    )
    want = torch.nn.functional.scaled_dot_product_attention(
        q.double(), k.double(), v.double(), is_causal=True, enable_gqa=True
    )
    out = ops.attention(q, k, v, masks.causal())
    assert isinstance(out, torch.Tensor)
    assert_close(out, to_numpy(want), np.float32)
