"""Layer norm, RMS norm and their gradients, against f64."""

import functools

import numpy as np
import ops_reference as reference
import pytest
from library_support import (
    BF16,
    LAYOUTS,
    assert_close,
    differentiate,
    normal,
    simulated,
    to_torch,
    wide,
)

import kernelc
from kernelc import ops

F32, F16 = np.float32, np.float16


def make_inputs(shape, dtype=F32, weight_dtype=F32):
    vectors = [normal(shape[-1], weight_dtype, seed) for seed in (1, 2)]
    return [normal(shape, dtype), *vectors]


def check(name, inputs, device, eps=1e-5):
    x, weight = inputs[:2]
    dy = normal(x.shape, x.dtype, seed=3)
    function = functools.partial(getattr(ops, name), eps=eps, device=device)
    y, gradients = differentiate(function, inputs, dy)
    assert_close(y, reference.norm(name, *inputs, eps=eps), x.dtype)
    wanted = reference.norm_gradients(name, x, weight, dy, eps)
    for got, want, like in zip(gradients, wanted, inputs, strict=False):
        assert_close(got, want, like.dtype)


@pytest.mark.parametrize(
    "name, shape, dtype, weight_dtype",
    [
        simulated("layer_norm", (2, 19, 125), F32, F32),
        ("layer_norm", (100,), F32, F32),
        ("layer_norm", (9, 768), F16, F16),
        ("layer_norm", (9, 1024), BF16, F32),
        # More tiles than parts, and more parts than one step adds up.
        ("layer_norm", (271, 2100), F32, F32),
        ("layer_norm", (3, 17000), F32, F32),
        simulated("layer_norm", (3, 25000), F32, F32),
        ("rms_norm", (2, 19, 125), F32, F32),
        ("rms_norm", (300, 5), F16, F32),
        simulated("rms_norm", (9, 1024), BF16, BF16),
        ("rms_norm", (67, 24600), BF16, BF16),
    ],
)
def test_result_and_gradients(name, shape, dtype, weight_dtype, device):
    check(name, make_inputs(shape, dtype, weight_dtype), device)


def test_without_bias(device):
    x, weight, _ = inputs = make_inputs((5, 100))
    check("rms_norm", inputs[:2], device)
    y = ops.layer_norm(x, weight, None, device=device)
    assert_close(y, reference.norm("layer_norm", x, weight), F32)


@pytest.mark.parametrize("eps, width", [(0, 100), (0.5, 100), (0, 25000)])
def test_eps(eps, width, device):
    check("layer_norm", make_inputs((5, width)), device, eps)


@pytest.mark.parametrize("width", [100, 25000])
@pytest.mark.parametrize("trained", [0, 2])
def test_one_gradient_alone(trained, width, device):
    inputs, dy = make_inputs((5, width)), normal((5, width), seed=3)
    tensors = [to_torch(x, i == trained) for i, x in enumerate(inputs)]
    ops.layer_norm(*tensors, device=device).backward(to_torch(dy))
    wanted = reference.norm_gradients("layer_norm", *inputs[:2], dy)
    assert_close(tensors[trained].grad, wanted[trained], F32)


@pytest.mark.parametrize("width", [100, 17000])
def test_a_large_mean_does_not_swamp_the_variance(width, device):
    """The mean square less the squared mean would be off by about a tenth."""
    x, weight, bias = make_inputs((3, width))
    x += 1000
    y = ops.layer_norm(x, weight, bias, device=device)
    want = reference.norm("layer_norm", x, weight, bias)
    np.testing.assert_allclose(wide(y), want, atol=2e-3)


@pytest.mark.parametrize("width", [771, 17000])
def test_a_constant_row_gives_the_bias(width, device):
    _, weight, bias = make_inputs((width,))
    x = np.float32([[3.3], [30000.1], [0.1]]).repeat(width, 1)
    y = ops.layer_norm(x, weight, bias, 1e-12, device=device)
    np.testing.assert_array_equal(y, [bias] * 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, device):
    inputs = make_inputs((3, 5, 100))
    y = ops.layer_norm(*map(layout, inputs), device=device)
    assert_close(y, reference.norm("layer_norm", *inputs), F32)


@pytest.mark.parametrize("shape", [(5, 3, 100), (3, 2, 25000)])
def test_gradients_of_rows_that_no_stride_spans(shape, device):
    x, weight, bias = make_inputs(shape)
    check("layer_norm", [x.swapaxes(0, 1), weight, bias], device)


@pytest.mark.parametrize("shape", [(0, 100), (3, 0), (2, 0, 100), (0, 25000)])
def test_empty(shape, device):
    inputs = make_inputs(shape)
    function = functools.partial(ops.layer_norm, device=device)
    y, (dx, dweight, dbias) = differentiate(function, inputs, inputs[0])
    assert y.shape == dx.shape == shape
    assert dweight.tolist() == dbias.tolist() == [0] * shape[-1]


@pytest.mark.parametrize("name", ["layer_norm", "rms_norm"])
@pytest.mark.parametrize(
    "argument, value, message",
    [
        ("x", np.ones((2, 4), np.int32), "dtype f32, f16 or bf16, but has i32"),
        ("x", np.ones((), F32), r"shape \[..., width\], but has \[\]"),
        ("weight", np.ones(4), "dtype f32, f16 or bf16, but has f64"),
        ("weight", np.ones(5, F32), r"shape \[4\] to match .* 'x', but has \[5\]"),
        ("bias", np.ones(4, F16), "dtype f32 to match 'weight', but has f16"),
        ("bias", np.ones((1, 4), F32), r"shape \[4\] .*, but has \[1, 4\]"),
        ("eps", -1e-5, "finite and not negative, but is -1e-05"),
        ("eps", np.nan, "finite and not negative, but is nan"),
        ("eps", np.inf, "finite and not negative, but is inf"),
    ],
)
def test_refusals(name, argument, value, message):
    arguments = dict(zip(("x", "weight", "bias"), make_inputs((2, 4)), strict=True))
    pattern = f"{name}: argument '{argument}' must .*{message}"
    with pytest.raises(kernelc.LaunchError, match=pattern):
        getattr(ops, name)(**arguments | {argument: value})
