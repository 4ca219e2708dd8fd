"""The compiler. Importing it loads LLVM."""

from typing import final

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
    def save(self, path: str, targets: list[str], isas: list[str], /) -> None: ...

def get_handle() -> Compiler: ...
def get_library() -> Library: ...
def count_library_kernels() -> int:
    """How many kernels the library has built in this process."""
