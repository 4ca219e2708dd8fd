"""The rotation of keys rounds each step as LMCache does, bit for bit."""

import lmcache_reference as reference
import numpy as np
import pytest
from library_support import BF16, backwards, misaligned, simulated, spread

import kernelc
from kernelc import ops

F16, F32 = np.float16, np.float32
POSITIONS = 12


def make_arguments(dtype=F16, shape=(7, 2, 40), rot_dim=20, is_neox=True, scale=1):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 7, (POSITIONS, rot_dim // 2))
    old, new = rng.integers(POSITIONS, size=(2, shape[0]))
    new[:1] = old[:1]  # Equal positions still round.
    return {
        "old_positions": old,
        "new_positions": new,
        "key": (scale * rng.normal(size=shape)).astype(dtype),
        "head_size": shape[2],
        "cos_sin_cache": np.hstack([np.cos(angles), np.sin(angles)]).astype(dtype),
        "is_neox": is_neox,
    }


def expect(old_positions, new_positions, key, head_size, cos_sin_cache, is_neox):
    heads = key.reshape(len(key), -1, head_size) if key.ndim == 2 else key
    moved = reference.rotate(
        old_positions, new_positions, heads, cos_sin_cache, is_neox
    )
    return moved.reshape(key.shape)


def assert_same_bits(got, want):
    bits = f"u{want.itemsize}"
    np.testing.assert_array_equal(got.view(bits), want.view(bits), strict=True)


def check(arguments, device):
    want = expect(**arguments)
    ops.rotary_embedding_k_fused(**arguments, device=device)
    assert_same_bits(arguments["key"], want)


@pytest.mark.parametrize("is_neox", [True, False])
@pytest.mark.parametrize(
    ("dtype", "shape", "rot_dim"),
    [
        simulated(F16, (19, 8, 128), 128),
        (F16, (7, 2, 40), 20),
        (BF16, (2, 19, 272), 272),
        simulated(F32, (7, 3, 41), 20),
        (F32, (5, 3, 64), 64),
    ],
)
def test_rotation(dtype, shape, rot_dim, is_neox, device):
    check(make_arguments(dtype, shape, rot_dim, is_neox), device)


@pytest.mark.parametrize(
    ("dtype", "shape", "scale"), [(F16, (7, 2, 40), 1e-5), (F32, (7, 3, 41), 1e-39)]
)
def test_subnormals_are_kept(dtype, shape, scale, device):
    check(make_arguments(dtype, shape, scale=scale), device)


@pytest.mark.parametrize("is_neox", [True, False])
def test_a_flat_key_within_a_wider_array(is_neox, device):
    arguments = make_arguments(is_neox=is_neox)
    qkv = np.tile(arguments["key"].reshape(7, 80), 3)
    before = qkv.copy()
    check(arguments | {"key": qkv[:, 80:160]}, device)
    assert_same_bits(qkv[:, :80], before[:, :80])
    assert_same_bits(qkv[:, 160:], before[:, 160:])


@pytest.mark.parametrize("layout", [misaligned, spread, backwards])
def test_any_layout(layout, device):
    arguments = make_arguments(is_neox=False)
    for name in "old_positions", "new_positions", "key", "cos_sin_cache":
        arguments[name] = layout(arguments[name])
        arguments[name].flags.writeable = name == "key"
    check(arguments, device)


@pytest.mark.parametrize(
    ("shape", "rot_dim"), [((0, 2, 40), 20), ((7, 0, 40), 20), ((7, 2, 40), 0)]
)
def test_nothing_to_rotate(shape, rot_dim, device):
    check(make_arguments(shape=shape, rot_dim=rot_dim), device)


def test_torch_tensors():
    import torch

    arguments = make_arguments()
    want = expect(**arguments)
    tensors = {
        name: torch.tensor(value) if isinstance(value, np.ndarray) else value
        for name, value in arguments.items()
    }
    ops.rotary_embedding_k_fused(**tensors)
    assert_same_bits(tensors["key"].numpy(), want)


@pytest.mark.parametrize("name", ["old_positions", "new_positions"])
@pytest.mark.parametrize("position", [-1, simulated(POSITIONS), 2**32])
def test_a_position_outside_the_cache_is_refused_first(name, position, device):
    arguments = make_arguments(shape=(300, 2, 40))
    arguments[name][-1] = position
    before = arguments["key"].copy()
    with pytest.raises(kernelc.LaunchError, match=f"'{name}' must be a row of"):
        ops.rotary_embedding_k_fused(**arguments, device=device)
    assert_same_bits(arguments["key"], before)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("old_positions", np.zeros(7, np.int32), "dtype i64, but has i32"),
        (
            "new_positions",
            np.zeros(6, np.int64),
            r"\[7\] to match 'key', but has \[6\]",
        ),
        ("key", np.zeros((7, 2, 40)), "f32, f16 or bf16, but has f64"),
        ("key", np.zeros((7, 4, 20), F16), r"heads, 40\] .* but has \[7, 4, 20\]"),
        ("key", np.zeros((7, 81), F16), r"heads \* 40\] .* but has \[7, 81\]"),
        ("head_size", 0, "be positive, but is 0"),
        ("cos_sin_cache", np.zeros((9, 20), F32), "f16 to match 'key', but has f32"),
        ("cos_sin_cache", np.zeros(20, F16), r"rot_dim\], but has \[20\]"),
        ("cos_sin_cache", np.zeros((9, 19), F16), r"even rot_dim .* \[9, 19\]"),
        ("cos_sin_cache", np.zeros((9, 42), F16), r"head_size, 40, .* \[9, 42\]"),
    ],
)
def test_wrong_arguments(name, value, message):
    with pytest.raises(kernelc.LaunchError, match=f"'{name}' must .*{message}"):
        ops.rotary_embedding_k_fused(**make_arguments() | {name: value})


def test_a_read_only_key():
    arguments = make_arguments()
    arguments["key"].flags.writeable = False
    with pytest.raises(TypeError, match="'key'.*read-only"):
        ops.rotary_embedding_k_fused(**arguments)
