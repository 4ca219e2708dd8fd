"""What a benchmark of the library is made of.

Each `cases_*.py` in this folder has a function `cases(small: bool)` that yields
`Case`s. Yielding one costs nothing: its arrays are made by `prepare`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES: dict[str, Any] = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
}
# For `Contest.tolerance`. They leave room for peers that round each step.
TOLERANCES = {"f32": 1e-5, "f16": 3e-3, "bf16": 2e-2}


@dataclass(frozen=True)
class Contender:
    run: Callable[[], Any]
    """What is timed. JAX's results are awaited for it."""
    get_result: Callable[[Any], Any] = lambda returned: returned
    """From what the first run returns to what is checked, untimed."""
    reset: Callable[[], object] = lambda: None
    """Called before each run, untimed."""
    expected: Callable[[], Any] | None = None
    """In place of the contest's, for a contender that does other work."""
    tolerance: float | None = None
    """In place of the contest's, for a peer that is known to be less accurate."""


@dataclass(frozen=True)
class Contest:
    expected: Callable[[], Any]
    """The right result: an array, or a sequence of them."""
    contenders: dict[str, Callable[[], Any] | Contender]
    """One is "kernelc". The others are its peers."""
    tolerance: float = 0
    """The largest error, as a share of the norm of each array. 0 asks for equality."""
    note: Callable[[], str] | None = None
    """Measures something other than time, for a line of its own."""
    bytes_moved: int | None = None
    """What the op must read and write. A plain copy of as much is timed beside it."""


@dataclass(frozen=True)
class Case:
    name: str
    """The op, and then what sets the case apart: "softmax/4096x1024/f32"."""
    prepare: Callable[[], Contest]
    target: float | None = None
    """The least speed over the fastest peer that counts as met."""
    quick: bool = False
    """Whether `--quick` runs it. Keep each file's share of those under 40 s."""
    rival: str | None = None
    """The peer that the target is about, in place of the fastest."""
    copy_target: float | None = None
    """A speed over that of the plain copy that also counts as met."""


def normal(shape: tuple[int, ...], dtype: str = "f32", seed: int = 0) -> Array:
    values = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return values.astype(DTYPES[dtype])


def to_torch(array: Array) -> Any:
    """It shares the memory of `array`."""
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_numpy(array: Any) -> Array:
    if not isinstance(array, torch.Tensor):
        return np.asarray(array)
    if array.dtype == torch.bfloat16:
        array = array.detach().view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        return np.asarray(array)
    return np.asarray(array.detach().numpy())
