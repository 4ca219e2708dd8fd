"""Tuning the library's kernels. No test depends on which candidate is fastest."""

import re

import cuda_support
import lmcache_reference
import numpy as np
import pytest
from library_support import assert_close, normal
from package_support import run_python

import kernelc
from kernelc import _runtime, masks, ops
from kernelc.ops import _lmcache


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELC_CACHE", "1")
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("KERNELC_CUDA_DRIVER", str(cuda_support.DRIVER))
    return tmp_path / "cache"


def softmax(x):
    weights = np.exp(x.astype(np.float64))
    return weights / weights.sum(-1, keepdims=True)


def test_a_winner_serves_like_shapes_and_later_processes(capfd, monkeypatch, tmp_path):
    x = normal((40, 30))
    with ops.autotune():
        assert_close(ops.softmax(x), softmax(x), np.float32)
        log = capfd.readouterr().err
        assert_close(ops.softmax(x[:35, :20]), softmax(x[:35, :20]), np.float32)
        ops.softmax(x, device="interp")
    assert log.startswith("tuning softmax([40, 30] f32) on cpu\n  1. rows=")
    assert "  5. rows=" in log and "dropped" not in log
    assert capfd.readouterr().err == ""

    monkeypatch.setenv("KERNELC_TUNE", "1")
    monkeypatch.setenv("KERNELC_DUMP_DIR", str(tmp_path / "ir"))
    run_python("import kernelc, numpy; kernelc.ops.softmax(numpy.ones((40, 30), 'f4'))")
    (compiled,) = tmp_path.glob("ir/*/*/0-input.mlir")
    (rows,) = re.findall(r"winner: rows=(\d+)", log)
    assert f"tensor<{rows}x32xf32>" in compiled.read_text()


def test_again_and_quietly(capfd, cache):
    x = normal((3, 16))
    with ops.autotune(progress=False):
        ops.softmax(x)
    assert capfd.readouterr().err == "" and len(list(cache.glob("*.note"))) == 1
    with ops.autotune(again=True):
        ops.softmax(x)
        ops.softmax(x)
    ops.softmax(normal((300, 16)))
    assert capfd.readouterr().err.count("winner") == 1


def test_an_array_is_updated_once(capfd):
    old, new = np.random.default_rng(0).integers(9, size=(2, 5))
    table, whole = normal((9, 8)), normal((5, 2, 8))
    want = whole.copy()
    key = whole[::-1, :1]
    want[::-1, :1] = lmcache_reference.rotate(old, new, key, table, True)
    with ops.autotune():
        ops.rotary_embedding_k_fused(old, new, key, 8, table, True)
    np.testing.assert_array_equal(whole, want)
    log = capfd.readouterr().err
    assert "winner" in log and "dropped" not in log


def test_arrays_on_a_gpu_are_updated_once(capfd):
    """They arrive on the caller's stream, and lie on the second GPU."""
    old, new = np.random.default_rng(0).integers(9, size=(2, 5))
    table, whole = normal((9, 8)), normal((5, 2, 8))
    want = whole.copy()
    want[:, 1:] = lmcache_reference.rotate(old, new, whole[:, 1:], table, True)
    stream = cuda_support.create_stream(1)

    def upload(array):
        return cuda_support.upload(array.ctypes.data, array.nbytes, 1, stream)

    address = upload(whole)
    views = [
        _runtime.View(upload(old), "i64", [5], [1], 1),
        _runtime.View(upload(new), "i64", [5], [1], 1),
        _runtime.View(address + 32, "f32", [5, 1, 8], [16, 8, 1], 1),
        _runtime.View(upload(table), "f32", [9, 8], [8, 1], 1),
    ]
    with ops.autotune():
        _lmcache._ROTATE.native.call(views, (8, True), None, None, stream)
    cuda_support.download(address, whole.ctypes.data, whole.nbytes, 1, stream)
    np.testing.assert_array_equal(whole, want)
    log = capfd.readouterr().err
    assert "on cuda" in log and "winner" in log and "dropped" not in log


def test_a_failing_call_fails_as_usual(cache):
    symbols = np.full((1, 4, 3), 9, np.uint8)
    with pytest.raises(kernelc.LaunchError) as usual:
        ops.calculate_cdf(symbols, 4)
    with ops.autotune(), pytest.raises(kernelc.LaunchError) as tuned:
        ops.calculate_cdf(symbols, 4)
    assert str(tuned.value) == str(usual.value)
    assert not list(cache.glob("*.note"))


def with_gradients(op, *shapes, **options):
    def run():
        import jax

        arrays = [jax.numpy.asarray(normal(s, seed=i)) for i, s in enumerate(shapes)]
        result, pull_back = jax.vjp(lambda *a: op(*a, **options), *arrays)
        return [result, *pull_back(result)]

    return run


def code_and_decode():
    symbols = np.random.default_rng(0).integers(16, size=(2, 20, 70), dtype=np.uint8)
    buf, lens = np.zeros((2, 70, 64), np.uint8), np.zeros((2, 70), np.int32)
    cdf, out = ops.calculate_cdf(symbols, 16), np.zeros_like(symbols)
    ops.encode_fast_new(cdf, symbols, buf, lens)
    ops.decode_fast_new(cdf, buf, lens, out)
    return [cdf, lens, out]


CALLS = {
    "matmul": lambda: [ops.matmul(normal((2, 75, 131)), normal((70, 131)).T)],
    "split_matmul": lambda: [ops.matmul(normal((2, 1101)), normal((1101, 300)))],
    "softmax": with_gradients(ops.softmax, (37, 125)),
    "long_softmax": with_gradients(ops.softmax, (3, 40001)),
    "layer_norm": with_gradients(ops.layer_norm, (301, 125), (125,), (125,)),
    "long_rms_norm": with_gradients(ops.rms_norm, (3, 40001), (40001,)),
    "attention": with_gradients(
        ops.attention, *[(1, 2, 150, 24)] * 3, mask=masks.causal()
    ),
    "split_attention": lambda: [
        ops.attention(normal((1, 1, 3, 16)), *[normal((1, 1, 5000, 16))] * 2)
    ],
    "codec": code_and_decode,
}


def test_the_dense_kernels_take_no_slow_path(cache):
    """An entry of the cache holds the remarks of its compilation."""
    program = """
        import numpy as np
        from kernelc import ops
        x = np.ones((1, 1, 1024, 1024), "f4")
        ops.matmul(x, x), ops.softmax(x), ops.layer_norm(x, x[0, 0, 0], None)
        ops.attention(*[x[..., :128]] * 3)
        ops.softmax(x[..., ::2])
    """
    run_python(program)
    entries = [entry.read_bytes() for entry in cache.glob("*.kmod")]
    (remark,) = re.findall(rb"// remark: .*", b"".join(entries))
    assert len(entries) == 5 and b"is not contiguous" in remark


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        full = metafunc.config.getoption("--full")
        metafunc.parametrize("name", CALLS if full else ["softmax"])


def test_every_candidate_is_right(name, capfd):
    """A winner also serves shapes that it has not run on, so none may be wrong."""
    want = list(map(np.asarray, CALLS[name]()))
    with ops.autotune():
        got = CALLS[name]()
    log = capfd.readouterr().err
    assert "winner" in log and "dropped" not in log, log
    for mine, theirs in zip(got, want, strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-5 * np.abs(theirs).max())
