"""Modules and their kernels."""

import atexit
import contextlib
import operator
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernelc import _arrays, _cuda, _runtime

StrPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """An array that a kernel takes."""

    name: str
    access: str
    """One of "in", "out" and "inout"."""
    dtype: str
    """Such as "f32", "u8" or "bool"."""
    shape: tuple[int | None, ...]
    """None for an extent that depends on a named size."""
    extents: tuple[str, ...]
    """Each extent as text, such as "64" or "N ceildiv 4"."""

    def __str__(self) -> str:
        return f"{self.name}: {self.access} [{', '.join(self.extents)}] {self.dtype}"


class Kernel:
    """A kernel that is ready to launch. Several threads may call it at once."""

    def __init__(self, executable: _runtime.Executable) -> None:
        self._launch = executable.launch
        self._takes_gpu_arrays = executable.takes_gpu_arrays
        self.name = executable.name
        self.parameters = tuple(
            Parameter(
                name=name,
                access=access,
                dtype=dtype,
                shape=tuple(
                    int(text) if text.isdecimal() else None for text in extents
                ),
                extents=tuple(extents),
            )
            for name, access, dtype, extents in executable.parameters
        )
        self._inputs = self._find_positions("in", "inout")
        self._outs = self._find_positions("out")
        self._inouts = self._find_positions("inout")
        self._results = self._find_positions("out", "inout")

    def __repr__(self) -> str:
        return f"<kernelc.Kernel {self.name}({', '.join(map(str, self.parameters))})>"

    def __call__(
        self,
        /,
        *inputs: Any,
        out: Any = None,
        sizes: Mapping[str, int] | None = None,
        threads: int | None = None,
    ) -> Any:
        """Runs the kernel to its end, or queues it if its arrays are PyTorch's on a GPU.

        Args:
            *inputs: The `in` and `inout` arrays, in order. The latter are
                updated in place.
            out: An array, or a tuple of them, for the `out` parameters. The
                default is new arrays, of the kind of the first input on a GPU,
                or else of the first input.
            sizes: The named sizes that no input gives.
            threads: The default is one for each CPU.

        Returns:
            The `out` and `inout` arrays in order: None, one array, or a tuple.
        """
        arguments: list[Any] = [None] * len(self.parameters)
        self._place(arguments, self._inputs, inputs, "input")
        if out is not None:
            if sizes:
                raise TypeError(
                    "give `sizes` or `out`, whose shapes fix them; not both"
                )
            outs = out if isinstance(out, tuple | list) else (out,)
            self._place(arguments, self._outs, outs, "`out` array")
        for position in self._inouts if out is None else self._results:
            if _arrays.is_immutable(array := arguments[position]):
                name = self.parameters[position].name
                raise TypeError(_arrays.explain_refusal(array, self.name, name, True))
        sizes = {} if sizes is None else _check_sizes(sizes)
        threads = 0 if threads is None else _check_integer("threads", threads, 32)

        placement = _cuda.place(arguments) if self._takes_gpu_arrays else None
        importer = None
        if out is None and inputs and self._outs:
            if placement is None:
                importer = _arrays.find_importer(inputs[0])
            elif not placement.joins_library:
                importer = _arrays.find_importer(placement.first)
        self._launch(
            arguments, out is None, importer is None, sizes, threads, placement
        )

        if importer:
            for position in self._outs:
                arguments[position] = importer(arguments[position])
        if len(self._results) == 1:
            return arguments[self._results[0]]
        return tuple(arguments[position] for position in self._results) or None

    def _find_positions(self, *accesses: str) -> list[int]:
        return [i for i, p in enumerate(self.parameters) if p.access in accesses]

    def _place(
        self,
        arguments: list[Any],
        positions: list[int],
        arrays: Sequence[Any],
        noun: str,
    ) -> None:
        if len(arrays) != len(positions):
            names = ", ".join(self.parameters[i].name for i in positions)
            raise TypeError(
                f"kernel @{self.name} takes {len(positions)} {noun}"
                f"{'' if len(positions) == 1 else 's'} ({names}), but got {len(arrays)}"
            )
        for i, position in enumerate(positions):
            arguments[position] = arrays[i]


def _check_integer(name: str, value: int, bits: int) -> int:
    if not hasattr(value, "__index__") or operator.index(value).bit_length() >= bits:
        raise TypeError(f"{name} must be a {bits}-bit integer, but is {value!r}")
    return operator.index(value)


def _check_sizes(sizes: Mapping[str, int]) -> dict[str, int]:
    if not isinstance(sizes, Mapping) or not all(isinstance(k, str) for k in sizes):
        raise TypeError(f"sizes must map names to integers, but is {sizes!r}")
    return {k: _check_integer(f"size {k}", v, 64) for k, v in sizes.items()}


class Module:
    """Kernels by name: `module["matmul"]`, or `module.matmul` unless that is a method."""

    def __init__(
        self,
        executables: Iterable[_runtime.Executable],
        save: Callable[[str, list[str], list[str]], None],
    ) -> None:
        self._kernels = {each.name: Kernel(each) for each in executables}
        self._save = save
        for name, kernel in self._kernels.items():
            if not hasattr(self, name):
                setattr(self, name, kernel)

    def __repr__(self) -> str:
        return f"<kernelc.Module of {', '.join(self._kernels)}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __getitem__(self, name: str) -> Kernel:
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        names = ", ".join(vars(self).get("_kernels", ()))
        raise AttributeError(f"the module has no kernel '{name}'; it has {names}")

    def save(
        self,
        path: StrPath,
        *,
        targets: Iterable[str] = (),
        cpu_isas: Iterable[str] = (),
    ) -> None:
        """Writes a module file for `kernelc.load`.

        Args:
            path: It is replaced whole, or left as it was.
            targets: What to compile for, of "cpu", "sm_80" and "sm_90a". The
                default is the first, or the other two if the device is a GPU.
            cpu_isas: The levels to compile for, of "generic", "avx2", "avx512" and
                "avx512bf16". The default is all that the architecture has.
        """
        self._save(os.fspath(path), _list_names(targets), _list_names(cpu_isas))


def _list_names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _is_ir(text: str) -> bool:
    return (
        not text
        or "\n" in text
        or ("{" in text and not text.endswith((".mlir", ".kmod")))
    )


def compile(source: StrPath, device: str = "cpu") -> Module:
    """Compiles kernel IR.

    Args:
        source: The IR, or the path of a file of IR or of a module. A string is
            taken for IR if it is empty or holds a line break, or if it holds a
            brace and does not end in ".mlir" or ".kmod".
        device: "cpu"; "interp" for the checking interpreter; "cuda" for an NVIDIA
            GPU; "sim:sm_80" or "sim:sm_90a" for a simulated one.
    """
    # Only compiling needs LLVM.
    from kernelc._compiler import Source

    if isinstance(source, str) and _is_ir(source):
        parsed = Source.parse(source, "<string>")
    else:
        parsed = Source.load(os.fspath(source))
    executables = parsed.compile(device)
    for executable in executables:
        executable.log_remarks()
    usual = ["cpu"] if device in ("cpu", "interp") else ["sm_80", "sm_90a"]

    def save(path: str, targets: list[str], isas: list[str]) -> None:
        parsed.save(path, targets or usual, isas)

    return Module(executables, save)


def load(path: StrPath, device: str = "cpu") -> Module:
    """Loads a module file for any device but "interp", without the compiler.

    A module is native code: load only what you would run as a program.
    """
    file = _runtime.ModuleFile.load(os.fspath(path))

    def save(path: str, targets: list[str], isas: list[str]) -> None:
        if targets or isas:
            raise ValueError(
                "a loaded module has only the levels that it was saved with, and "
                "only those targets; give its path to kernelc.compile for others"
            )
        file.save(path)

    return Module(file.create_executables(device), save)


@atexit.register
def _leave_python() -> None:
    """Daemon threads and queued XLA programs may print while Python shuts down."""
    _runtime.leave_python()
    # Python itself reports a stream that cannot be flushed.
    with contextlib.suppress(Exception):
        sys.stdout.flush()
