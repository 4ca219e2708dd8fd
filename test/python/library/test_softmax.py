"""Softmax and its gradient, against f64."""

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
)
from package_support import run_python

import kernelc
from kernelc import ops


@pytest.mark.parametrize(
    "shape, dtype",
    [
        ((1,), np.float32),
        ((300, 3), np.float32),
        simulated((2, 19, 125), np.float32),
        ((5, 1024), np.float32),
        simulated((5, 1024), BF16),
        ((7, 768), np.float16),
        ((2, 16384), np.float32),
        simulated((2, 33000), np.float32),
        ((1, 40001), BF16),
        ((3, 771), np.float32),
        ((2, 131073), np.float32),
    ],
)
def test_result_and_gradient(shape, dtype, device):
    x, dy = normal(shape, dtype), normal(shape, dtype, seed=1)
    y, (dx,) = differentiate(lambda x: ops.softmax(x, device=device), [x], dy)
    assert_close(y, reference.softmax(x), dtype)
    assert_close(dx, reference.softmax_gradient(y, dy), dtype)


@pytest.mark.parametrize("width", [100, 40000, 140000])
def test_extreme_scores(width, device):
    x = np.tile(normal(width), (7, 1))
    x[0] += 1e4
    x[1] -= 1e4
    x[2, : width - 5] = -np.inf
    x[3] = np.finfo(np.float32).min
    x[4] = -np.inf
    x[5, 70] = np.nan
    x[6, 70] = np.inf
    y = ops.softmax(x, device=device)
    np.testing.assert_allclose(y[:4], reference.softmax(x[:4]), rtol=1e-5)
    assert np.isnan(y[4:]).all()


@pytest.mark.parametrize("width", [32000, 128256])
def test_a_long_row_of_equal_terms_sums_without_drift(width, device):
    x = np.full((1, width), -0.3, np.float32)
    x[0, 0] = 0
    y = ops.softmax(x, device=device)
    np.testing.assert_allclose(y, reference.softmax(x), rtol=5e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, device):
    x = normal((2, 3, 5, 100))
    y = ops.softmax(layout(x), device=device)
    assert_close(y, reference.softmax(x), np.float32)


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (2, 0, 5)])
def test_empty(shape, device):
    x = normal(shape)
    y, (dx,) = differentiate(lambda x: ops.softmax(x, device=device), [x], x)
    assert y.shape == dx.shape == shape


def test_only_a_new_bucket_builds_a_kernel():
    # In this process, an earlier test may have built any of them.
    run_python(
        """
        import numpy as np
        from kernelc import _compiler, ops

        for shape in (3, 400), (1, 385), (77, 448), (2, 3, 420):
            ops.softmax(np.ones(shape, np.float16))
        assert _compiler.count_library_kernels() == 1
        ops.softmax(np.ones((3, 2500), np.float16))
        assert _compiler.count_library_kernels() == 2
        """
    )


@pytest.mark.parametrize(
    "x, message",
    [
        (np.ones(3), "have the dtype f32, f16 or bf16, but has f64"),
        (np.ones((), np.float32), r"have the shape \[..., width\], but has \[\]"),
    ],
)
def test_refusals(x, message):
    with pytest.raises(kernelc.LaunchError, match=f"softmax: .*'x' must {message}"):
        ops.softmax(x)
