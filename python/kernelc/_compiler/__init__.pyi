"""The compiler. Importing it loads LLVM."""

from collections.abc import Callable
from typing import Any, final

from kernelc._compiler import builder as builder
from kernelc._runtime import Compiler, Executable, Library

@final
class Source:
    """Verified kernels."""

    @staticmethod
    def parse(text: str, name: str, /) -> Source: ...
    @staticmethod
    def load(path: str, /) -> Source: ...
    def compile(self, device: str, /) -> list[Executable]: ...
    def prepare(self, device: str, isa: str, seed: int, /) -> Executable:
        """For tests: the only kernel, at a CPU level or with a simulator's seed."""

    def save(self, path: str, targets: list[str], isas: list[str], /) -> None: ...

def get_handle() -> Compiler: ...
def get_library() -> Library: ...
def count_library_kernels() -> int:
    """How many kernels the library has built in this process."""

def find_winner(
    title: str,
    identity: str,
    device: str,
    knobs: list[tuple[str, list[str]]],
    start: Callable[[list[int]], tuple[list[Any], Callable[[], float]]] | None,
    on_progress: Callable[[str], None],
    again: bool,
    tolerance: float | None,
    /,
) -> list[int] | None:
    """The position of the best value of each knob. Without `start` it only recalls.

    `start` runs a candidate. It returns the dtype, shape and bytes of each output,
    and a function that times another run.
    """

def start_library_tuning(again: bool, progress: bool, /) -> None: ...
def stop_library_tuning() -> None: ...
