"""Runs JAX's Pallas kernels, unmodified, on kernelc's devices.

import kernelc.jax
kernelc.jax.enable("cpu")
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax

from kernelc.jax._errors import UnsupportedError

__all__ = ["UnsupportedError", "autotune", "disable", "enable", "use"]

_SUPPORTED_JAX = "0.10.2"
_DEVICES = ("cpu", "interp", "cuda", "sim:sm_80", "sim:sm_90a")


def enable(device: str = "cpu") -> None:
    """Sends every Pallas kernel to `device`, in all threads.

    The devices are "cpu", "interp", "cuda", "sim:sm_80" and "sim:sm_90a". All take
    arrays on JAX's cpu platform, and "cuda" also those on its cuda platform.

    Raises:
        ValueError: There is no such device.
        RuntimeError: The installed version of JAX is not supported.
    """
    _check_device(device)
    _setting().set_global(device)


def disable() -> None:
    """Undoes `enable`, and so leaves Pallas kernels to JAX."""
    if jax.__version__ == _SUPPORTED_JAX:
        _setting().set_global(None)


@contextlib.contextmanager
def use(device: str | None) -> Iterator[None]:
    """Chooses the device for this thread within a `with` block.

    `None` leaves kernels to JAX. The choice overrides `enable` and `disable`, and
    the errors are those of `enable`.
    """
    if device is not None:
        _check_device(device)
    with _setting()(device):
        yield


def autotune(
    options: Mapping[str, Sequence[Any]],
    *,
    again: bool = False,
    progress: bool = True,
    tolerance: float | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorates a function, to give it the fastest values of keyword arguments.

    The first call with some shapes times the candidates, unless the cache holds a
    winner. Those that raise, or disagree with the first that runs, are dropped.

    Args:
        options: The values to try for each keyword, the default first.
        again: Tune even if the cache holds a winner.
        progress: Show each candidate on `sys.stderr`.
        tolerance: How far floats may differ, relatively. The default follows the
            dtype.
    """
    _setting()
    from kernelc.jax import _autotune

    space = _autotune.check_space(options)
    if tolerance is not None and not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be from 0 to below 1, but is {tolerance}")
    settings = _autotune.Settings(bool(again), bool(progress), tolerance)
    return lambda function: _autotune.wrap(
        function, space, settings, lambda: _setting().value
    )


def _check_device(device: str) -> None:
    if device not in _DEVICES:
        known = ", ".join(map(repr, _DEVICES))
        raise ValueError(f"there is no device {device!r}; the devices are {known}")


def _setting() -> Any:
    if jax.__version__ != _SUPPORTED_JAX:
        raise RuntimeError(
            f"kernelc supports jax {_SUPPORTED_JAX}, but jax {jax.__version__} is "
            f"installed; run `pip install jax=={_SUPPORTED_JAX}`"
        )
    # With another version of JAX this import itself could fail.
    from kernelc.jax import _hooks

    return _hooks.device
