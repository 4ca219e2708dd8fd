"""Tuning Pallas functions. Only one candidate is right, so no time matters."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import pallas as pl

import kernelc.jax

X = np.arange(1, 25, dtype=np.float32)


@pytest.fixture(autouse=True)
def _on_cpu(monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELC_CACHE", "1")
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(tmp_path))
    with kernelc.jax.use("cpu"):
        yield


def scale(x, factor=2, *, block):
    """In place. It refuses blocks of 5, and those of 7 miss the last elements."""
    if block == 5:
        raise ValueError("5 is refused")

    def kernel(x_ref, y_ref):
        y_ref[...] = x_ref[...] * factor

    spec = pl.BlockSpec((block,), lambda i: i)
    return pl.pallas_call(
        kernel,
        jax.ShapeDtypeStruct(x.shape, x.dtype),
        grid=len(x) // block,
        in_specs=[spec],
        out_specs=spec,
        input_output_aliases={0: 0},
    )(x)


def tuned(blocks=(5, 8, 7), function=scale, **options):
    return kernelc.jax.autotune({"block": blocks}, **options)(function)


def test_tunes_once_and_remembers(capsys):
    x, function = jnp.asarray(X), tuned()
    np.testing.assert_array_equal(function(x), 2 * X)
    np.testing.assert_array_equal(x, X)
    title, refused, timed, wrong, winner = capsys.readouterr().err.splitlines()
    assert title == "tuning scale(float32[24]) on cpu"
    assert refused == "  1. block=5: dropped: ValueError: 5 is refused"
    assert timed.startswith("  2. block=8: ") and timed.endswith(" ms")
    assert wrong.startswith("  3. block=7: dropped: output 0 disagrees: 3 of 24")
    assert winner.startswith("  winner: block=8")

    # A new decorator has only the cache to go by.
    for again in function, tuned(), jax.jit(tuned()):
        np.testing.assert_array_equal(again(x), 2 * X)
    assert capsys.readouterr().err == ""
    np.testing.assert_array_equal(function(x, factor=3), 3 * X)
    tuned(again=True)(x)
    assert capsys.readouterr().err.count("winner") == 2


def test_traced_floats_are_made_up(capsys):
    function = jax.jit(jax.vmap(tuned()))
    x = X.astype(jnp.bfloat16)[None]
    np.testing.assert_array_equal(function(x), 2 * x)
    assert "block=7: dropped: output 0 disagrees" in capsys.readouterr().err


def test_traced_integers_need_a_call_outside_jit(capsys):
    x, function = X.astype(np.int32), tuned([8, 7], progress=False)
    with pytest.warns(UserWarning, match="cannot tune scale.* int32 is traced"):
        np.testing.assert_array_equal(jax.jit(function)(x), 2 * x)
    function(x)
    np.testing.assert_array_equal(jax.jit(tuned([8, 7]))(x), 2 * x)
    assert capsys.readouterr().err == ""


def test_a_ref_is_written_once():
    def double(ref, *, block):
        ref[...] = scale(ref[...], block=block)

    ref = jax.new_ref(jnp.asarray(X))
    with pytest.warns(UserWarning, match="it uses a ref"):
        tuned([8, 4], double)(ref)
    np.testing.assert_array_equal(ref[...], 2 * X)


def test_what_is_not_tuned(capsys, monkeypatch):
    np.testing.assert_array_equal(tuned()(X, block=4), 2 * X)
    with kernelc.jax.use("interp"), pytest.raises(ValueError, match="5 is refused"):
        tuned()(X)
    monkeypatch.setenv("KERNELC_TUNE", "0")
    with pytest.raises(ValueError, match="5 is refused"):
        tuned()(X)
    assert capsys.readouterr().err == ""


def test_failures():
    with pytest.raises(ValueError, match="5 is refused"):
        tuned([5])(X)
    with pytest.raises(ValueError, match="'block' has no value"):
        tuned([])
    with pytest.raises(TypeError, match="'block' must be a list, not 8"):
        tuned(8)
    with pytest.raises(TypeError, match="takes a dict .* got function"):
        kernelc.jax.autotune(scale)
    with pytest.raises(ValueError, match="tolerance must be from 0 to below 1"):
        tuned(tolerance=-1)


def test_an_interrupt_ends_the_search(tmp_path):
    def impatient(x, *, block):
        if block == 4:
            raise KeyboardInterrupt
        return scale(x, block=block)

    with pytest.raises(KeyboardInterrupt):
        tuned([8, 4, 2], impatient)(X)
    assert not list(tmp_path.glob("*.note"))
