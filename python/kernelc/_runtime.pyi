"""Loads and launches kernels. It links no LLVM, and needs no JAX."""

from collections.abc import Callable, Sequence
from typing import Any, final

from kernelc._cuda import Placement

@final
class Compiler: ...

@final
class Executable:
    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> list[tuple[str, str, str, list[str]]]:
        """The name, access, element type and extents of each."""
    @property
    def takes_gpu_arrays(self) -> bool: ...
    def log_remarks(self) -> None: ...
    def launch(
        self,
        arguments: list[Any],
        allocate: bool,
        as_numpy: bool,
        sizes: dict[str, int],
        threads: int,
        placement: Placement | None,
        /,
    ) -> None:
        """If `allocate`, puts new arrays in `arguments` for the `out` parameters."""

@final
class ModuleFile:
    @staticmethod
    def load(path: str, /) -> ModuleFile: ...
    def save(self, path: str, /) -> None: ...
    def create_executables(self, device: str, /) -> list[Executable]: ...

@final
class Library: ...

@final
class View:
    """Memory that the caller keeps alive. `gpu` is negative for the host's."""

    def __init__(
        self,
        address: int,
        dtype: str,
        shape: Sequence[int],
        strides: Sequence[int],
        gpu: int,
        /,
    ) -> None: ...

@final
class Op:
    """An input is a `View`, an array on the host, or None."""

    def __init__(self, library: Library, name: str, /) -> None: ...
    @property
    def inputs(self) -> list[tuple[str, str, bool]]:
        """The name of each; "one", "optional" or "rest"; whether it is written."""
    @property
    def options(self) -> list[tuple[str, str]]:
        """The name of each, and "int", "float", "str" or "int[]"."""
    def infer(
        self, inputs: Sequence[Any], options: Sequence[Any], device: str | None, /
    ) -> list[tuple[list[int], str]]:
        """The shape and dtype of each output."""
    def call(
        self,
        inputs: Sequence[Any],
        options: Sequence[Any],
        device: str | None,
        allocate: Callable[[list[int], str], tuple[Any, View] | None] | None,
        stream: int,
        /,
    ) -> list[Any]:
        """Without `allocate`, the outputs are NumPy's. Where it gives None, they
        are on the host and offer DLPack."""

@final
class TracedLaunch:
    @property
    def kernel(self) -> str: ...
    @property
    def values(self) -> list[tuple[str, bool | int | float, list[int]]]:
        """The label, value and grid point of each."""
    @property
    def start_time(self) -> int:
        """The time, in nanoseconds, that `to_json` counts from."""
    def to_json(self) -> str: ...

@final
class Recorder:
    """Turns tracing on, and collects launches until it is closed."""

    def close(self) -> None: ...
    def take(self) -> list[TracedLaunch]: ...

def write_file(path: str, text: str, /) -> None:
    """Replaces the file whole, or raises OSError and leaves it as it was."""

def leave_python() -> None:
    """From now on prints go to the C library's `stdout`, which needs no GIL."""

def get_xla_state_type() -> dict[str, object]: ...
def get_xla_handlers(compiler: Compiler, /) -> dict[str, object]: ...
def get_xla_cuda_handler() -> object:
    """It needs the compiler that `get_xla_handlers` is given."""

def get_xla_op_handlers(library: Library, /) -> dict[str, object]:
    """By platform."""

def is_used_by_xla() -> bool:
    """Whether XLA has ever loaded a program that holds a kernel."""
