"""Launches modules through Launcher.cpp."""

import ctypes
import functools
import json
from collections.abc import Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_uint8, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from gpu_check import BUNDLE

LIBRARY = "libgpu-check-launcher.so"
# A label, a grid point and a value.
TraceValue = tuple[str, list[int], float]


class LaunchError(Exception):
    pass


class _Text(IntEnum):
    ERROR = 0
    TARGET = 1
    PRINTED = 2
    TRACE = 3


class _Argument(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("gpu", c_int),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(BUNDLE / LIBRARY))
    library.gpuCheckGetText.restype = c_char_p
    for name in ("FindTarget", "Load", "Launch"):
        getattr(library, f"gpuCheck{name}").restype = c_bool
    return library


def _read(kind: _Text) -> str:
    return bytes(_library().gpuCheckGetText(c_uint8(kind))).decode()


def _require(succeeded: bool) -> None:
    if not succeeded:
        raise LaunchError(_read(_Text.ERROR))


def find_targets(device: str) -> list[str]:
    """The targets that the device runs, with its best one last."""
    _require(_library().gpuCheckFindTarget(device.encode()))
    return sorted({"sm_80", _read(_Text.TARGET)})


def _describe(array: Any) -> _Argument:
    """Takes an array of NumPy or PyTorch."""
    if isinstance(array, np.ndarray):
        strides = [stride // array.itemsize for stride in array.strides]
        data, gpu = array.ctypes.data, -1
    else:
        data, strides, gpu = array.data_ptr(), array.stride(), array.get_device()
    numbers = c_int64 * array.ndim
    return _Argument(data, numbers(*array.shape), numbers(*strides), gpu)


class Kernel:
    def __init__(self, module: Path, device: str) -> None:
        self._handle = c_void_p()
        path = bytes(module)
        _require(_library().gpuCheckLoad(path, device.encode(), byref(self._handle)))

    def close(self) -> None:
        _library().gpuCheckFree(self._handle)

    def launch(self, arrays: Sequence[Any], traced: bool = False) -> None:
        """Uses the default stream, as PyTorch does."""
        arguments = (_Argument * len(arrays))(*map(_describe, arrays))
        _require(_library().gpuCheckLaunch(self._handle, arguments, None, traced))


def get_printed() -> list[str]:
    """The lines of the last launch, even if it failed."""
    return _read(_Text.PRINTED).splitlines()


def get_traced() -> list[TraceValue]:
    events = json.loads(_read(_Text.TRACE) or "{}").get("traceEvents", [])
    return [
        (event["name"], event["args"]["point"], event["args"]["value"])
        for event in events
        if event.get("cat") == "trace_value"
    ]
