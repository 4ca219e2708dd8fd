"""Matmul and its gradients, against f64."""

import functools
import tracemalloc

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
    wide,
)
from package_support import run_python

import kernelc
from kernelc import ops

F32, F16 = np.float32, np.float16


def check(a, b, device):
    want = wide(a) @ wide(b)
    dc = normal(want.shape, a.dtype, seed=2)
    function = functools.partial(ops.matmul, device=device)
    c, gradients = differentiate(function, [a, b], dc)
    assert_close(c, want, a.dtype)
    for got, want in zip(gradients, reference.matmul_gradients(a, b, dc), strict=True):
        assert_close(got, want, a.dtype)


@pytest.mark.parametrize(
    "m, k, n, dtype",
    [
        simulated(70, 33, 67, F32),
        simulated(72, 136, 80, BF16),
        (70, 133, 67, F16),
        (5, 3, 2, F32),
    ],
)
def test_result_and_gradients(m, k, n, dtype, device):
    check(normal((m, k), dtype), normal((k, n), dtype, seed=1), device)


@pytest.mark.parametrize(
    "m, k, n, dtype",
    [
        # The largest blocks.
        (584, 392, 392, F32),
        (584, 72, 2312, BF16),
        # Few rows.
        (1, 400, 400, F16),
        (1, 1025, 256, F32),
        (3, 1280, 301, BF16),
        (4, 1100, 4200, F32),
        (9, 24, 1024, F16),
    ],
)
def test_blocks_of_each_kind(m, k, n, dtype, device):
    a, b = normal((m, k), dtype), normal((k, n), dtype, seed=1)
    assert_close(ops.matmul(a, b, device=device), wide(a) @ wide(b), dtype)


@pytest.mark.parametrize(
    "a, b",
    [
        ((3, 8, 9), (3, 9, 10)),
        ((2, 3, 4, 9), (9, 10)),
        ((8, 9), (2, 3, 9, 10)),
        simulated((2, 1, 8, 16), (3, 16, 8)),
        ((9,), (9,)),
        ((9,), (2, 9, 10)),
        ((2, 8, 9), (9,)),
        ((2, 1, 1), (1, 1, 1)),
    ],
)
def test_batches_and_vectors(a, b, device):
    check(normal(a), normal(b, seed=1), device)


def test_random_batches_and_strides():
    """Which dimensions can merge depends on both."""
    rng = np.random.default_rng(0)

    def make(batch, matrix):
        batch = [extent if rng.random() < 0.6 else 1 for extent in batch]
        shape = np.array(batch[rng.integers(len(batch) + 1) :] + matrix)
        order = np.arange(len(shape))
        if rng.random() < 0.5:
            rng.shuffle(order)
        values = normal(shape[order], seed=rng.integers(100))
        return values.transpose(np.argsort(order))

    for _ in range(60):
        *batch, m, k, n = rng.integers(1, 4, 6).tolist()
        check(make(batch, [m, k]), make(batch, [k, n]), "interp")


@pytest.mark.parametrize("swapped", ["a", "b", "ab"])
def test_transposed_views(swapped, device):
    a, b = normal((2, 24, 24), F16), normal((2, 24, 24), F16, seed=1)
    check(a.mT if "a" in swapped else a, b.mT if "b" in swapped else b, device)


def test_transposed_views_are_not_copied():
    a, b = normal((100_000, 8)).T, normal((8, 100_000)).T
    tracemalloc.start()
    c = ops.matmul(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 10
    assert_close(c, wide(a) @ wide(b), F32)


def test_transpose_options(device):
    a, b, dc = normal((3, 9, 8)), normal((10, 9), seed=1), normal((3, 8, 10), seed=2)
    function = functools.partial(
        ops.matmul, transpose_a=True, transpose_b=True, device=device
    )
    c, (da, db) = differentiate(function, [a, b], dc)
    assert_close(c, wide(a.mT) @ wide(b.mT), F32)
    want_da, want_db = reference.matmul_gradients(a.mT, b.mT, dc)
    assert_close(da, want_da.mT, F32)
    assert_close(db, want_db.mT, F32)


@pytest.mark.parametrize(
    "k, n, transposed", [simulated(144, 80, True), (144, 80, False), (131, 67, False)]
)
def test_int8_is_exact(k, n, transposed, device):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-128, 128, s, np.int8) for s in [(2, 35, k), (k, n)])
    a[0, 0], b[:, 0] = -128, -128
    c = ops.matmul(a, np.asfortranarray(b) if transposed else b, device=device)
    np.testing.assert_array_equal(c, a.astype(np.int32) @ b, strict=True)


def test_narrow_sums_round_once(device):
    """In bf16, a running sum of ones would stop at 256."""
    ones = np.ones((2, 1024), BF16)
    assert (ops.matmul(ones, ones.T, device=device) == 1024).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, device):
    a, b = normal((2, 3, 8, 9)), normal((3, 9, 10), seed=1)
    c = ops.matmul(layout(a), layout(b), device=device)
    assert_close(c, wide(a) @ wide(b), F32)


def test_broadcast_views(device):
    a = np.broadcast_to(normal((8, 1)), (3, 8, 9))
    b = np.broadcast_to(normal(10), (3, 9, 10))
    assert_close(ops.matmul(a, b, device=device), wide(a) @ wide(b), F32)


@pytest.mark.parametrize(
    "a, b",
    [((0, 9), (9, 10)), ((8, 0), (0, 10)), ((0, 8, 9), (9, 10)), ((8, 9), (0, 9, 10))],
)
def test_empty(a, b, device):
    check(normal(a), normal(b), device)


def test_only_a_new_bucket_builds_a_kernel():
    # In this process, an earlier test may have built any of them.
    run_python(
        """
        import numpy as np
        from kernelc import _compiler, ops

        def multiply(m, k, n):
            ops.matmul(np.ones((m, k), np.float16), np.ones((k, n), np.float16))
            return _compiler.count_library_kernels()

        assert multiply(20, 17, 17) == multiply(48, 64, 64) == multiply(33, 40, 21) == 1
        assert multiply(20, 17, 65) == 2
        assert multiply(1, 1025, 4096) == multiply(1, 1700, 4096) == 3
        """
    )


@pytest.mark.parametrize(
    "a, b, message",
    [
        (np.ones((2, 2)), np.ones((2, 2)), "'a' .* f32, f16, bf16 or i8, but has f64"),
        (normal(2), normal(2, F16), "'b' .* f32 to match 'a', but has f16"),
        (normal(2), np.ones((), F32), r"'b' .* \[..., K, N\] or \[K\], but has \[\]"),
        (normal((2, 3)), normal((4, 5)), r"'b' .* K = 3 .* \[2, 3\], but .* \[4, 5\]"),
        (normal((2, 3, 3)), normal((4, 3, 3)), r"'b' .* broadcast .* \[4, 3, 3\]"),
    ],
)
def test_refusals(a, b, message):
    with pytest.raises(kernelc.LaunchError, match=f"matmul: argument {message}"):
        ops.matmul(a, b)
