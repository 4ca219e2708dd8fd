"""Compiles tile kernels and launches them on arrays.

`kernelc.jax` runs JAX's Pallas kernels the same way. `kernelc.ops` is a library of
ready kernels, and `kernelc.masks` has the masks of its attention.
"""

import importlib
from typing import TYPE_CHECKING

from kernelc._errors import CompileError, Error, LaunchError, ModuleFileError
from kernelc._module import Kernel, Module, Parameter, compile, load
from kernelc._trace import Trace, TraceValue, trace

__all__ = [
    "CompileError",
    "Error",
    "Kernel",
    "LaunchError",
    "Module",
    "ModuleFileError",
    "Parameter",
    "Trace",
    "TraceValue",
    "compile",
    "load",
    "trace",
]

if TYPE_CHECKING:
    from kernelc import masks as masks
    from kernelc import ops as ops
else:

    def __getattr__(name: str) -> object:
        # These load LLVM, which a program that only loads modules can do without.
        if name in ("masks", "ops"):
            return importlib.import_module(f"kernelc.{name}")
        raise AttributeError(f"module 'kernelc' has no attribute {name!r}")
