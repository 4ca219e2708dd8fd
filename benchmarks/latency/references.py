"""Inputs, and the right results in f64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def normal(shape: tuple[int, ...], dtype: Any, seed: int = 0) -> Array:
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def softmax(x: Array) -> Array:
    weights = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def multiply(a: Array, b: Array) -> Array:
    return np.asarray(a.astype(np.float64) @ b)


def attend(q: Array, k: Array, v: Array) -> Array:
    """Causal attention."""
    scores = multiply(q, k.swapaxes(-1, -2)) / np.sqrt(q.shape[-1])
    return multiply(softmax(np.where(np.tri(q.shape[-2]), scores, -np.inf)), v)


def is_close(result: Array, expected: Array) -> bool:
    tolerance = 3e-3 if result.dtype == np.float16 else 1e-5
    return result.shape == expected.shape and bool(
        np.linalg.norm(result - expected) <= tolerance * np.linalg.norm(expected)
    )
