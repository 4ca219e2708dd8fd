"""The error for a kernel that cannot be compiled."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from kernelc._compiler.builder import BuildError
from kernelc._errors import CompileError


class Location(NamedTuple):
    """A place in Python source. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class UnsupportedError(CompileError, NotImplementedError):
    """Reads `file:line:column: cannot compile 'primitive': reason`.

    A rule gives only the reason. The rest is filled in from its equation.
    """

    __module__ = "kernelc.jax"

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.primitive: str | None = None
        self.location: Location | None = None


@contextlib.contextmanager
def blame(primitive: str, location: Location) -> Iterator[None]:
    """Completes a refusal that names no primitive yet, the builder's included."""
    try:
        try:
            yield
        except BuildError as cause:
            reason = str(cause).partition("error: ")[2] or str(cause)
            raise UnsupportedError(reason) from cause
    except UnsupportedError as error:
        if error.primitive is None:
            error.primitive, error.location = primitive, location
            error.args = (f"{location}: cannot compile '{primitive}': {error.reason}",)
        raise
