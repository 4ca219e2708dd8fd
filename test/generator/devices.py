"""Runs a case on a device, in a process that may crash or hang."""

import contextlib
import io
import multiprocessing
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from kernels.arrays import fill, get_filler
from package_support import before_a_hole

import kernelc
import tools
from kernelc._compiler import Source

KERNEL_OPT = tools.BUILD.resolve() / "bin/kernel-opt"

# Only for a hang that uses no CPU. Others meet the limit on CPU time.
WALL_SECONDS = 600


@dataclass(frozen=True)
class Device:
    name: str
    isa: str = ""
    threads: int = 0
    seed: int = 0
    # Whether a read past the end of an array crashes. The simulator always sees one.
    has_holes: bool = False

    @property
    def options(self):
        """Those of kernel-run."""
        if self.name.startswith("sim:"):
            return [f"--device={self.name}", f"--sim-seed={self.seed}"]
        if self.isa:
            return [
                "--device=cpu",
                f"--cpu-isa={self.isa}",
                f"--threads={self.threads}",
            ]
        # Every back end starts from the normal form.
        return ["--device=interp" if self == INTERPRETER else "--device=cpu"]


INTERPRETER = Device("interp")
# The interpreter on the normal form. It tests the shared passes without LLVM's cost.
NORMALIZED = Device("normalized")


@dataclass
class Outcome:
    # "error", "crash", "hang" or "stray write", or empty if the launch ended well.
    trouble: str = ""
    message: str = ""
    # Every argument, after the launch.
    arrays: list = field(default_factory=list)
    printed: str = ""
    traced: list = field(default_factory=list)


def launch_normalized(case):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.mlir").write_text(case.text)
        command = [
            KERNEL_OPT,
            "kernel.mlir",
            "--kernel-normalize",
            "--mlir-print-debuginfo",
        ]
        done = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=WALL_SECONDS / 2,
        )
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "error:" in line]
        return (
            Outcome("error", errors[0])
            if errors
            else Outcome("crash", done.stderr[:2000])
        )
    return launch(replace(case, text=done.stdout), INTERPRETER)


def move_to_a_hole(buffer, array):
    if not array.size:
        return buffer, array
    start = buffer.ctypes.data
    moved = before_a_hole(buffer[: np.lib.array_utils.byte_bounds(array)[1] - start])
    offset = array.ctypes.data - start
    return moved, np.ndarray(array.shape, array.dtype, moved, offset, array.strides)


def launch(case, device, dump_folder=""):
    if device == NORMALIZED:
        return launch_normalized(case)
    os.environ["KERNELC_DUMP_DIR"] = dump_folder
    memory = [argument.allocate() for argument in case.arguments]
    if device.has_holes:
        memory = [move_to_a_hole(*each) for each in memory]
    inputs, outputs = [], []
    for argument, (_, array) in zip(case.arguments, memory, strict=True):
        (outputs if argument.access == "out" else inputs).append(array)
    # Tracing selects other code, which only these kernels need.
    tracing = (
        kernelc.trace() if "trace_value" in case.text else contextlib.nullcontext()
    )
    try:
        source = Source.parse(case.text, "kernel.mlir")
        kernel = kernelc.Kernel(source.prepare(device.name, device.isa, device.seed))
        with contextlib.redirect_stdout(io.StringIO()) as printed, tracing as trace:
            kernel(*inputs, out=tuple(outputs), threads=device.threads)
    except kernelc.Error as error:
        return Outcome("error", str(error))

    arrays = [np.array(array, order="C") for _, array in memory]
    for argument, (buffer, array) in zip(case.arguments, memory, strict=True):
        array[...] = fill(array.shape, array.dtype)
        if (buffer != get_filler(array.dtype)).any():
            return Outcome("stray write", f"beside {argument.name}")
    traced = (
        [(each.label, each.point, each.value) for each in trace.values] if trace else []
    )
    return Outcome(arrays=arrays, printed=printed.getvalue(), traced=traced)


class Worker:
    """A child process that calls `launch`, and is replaced when it dies."""

    def __init__(self, cpu_seconds, launch=launch):
        self._cpu_seconds = cpu_seconds
        self._launch = launch
        self._process = None

    def run(self, *arguments):
        if not self._process:
            self._start()
        self._pipe.send(arguments)
        is_asleep = not self._pipe.poll(WALL_SECONDS)
        if not is_asleep:
            with contextlib.suppress(EOFError, ConnectionError):
                return self._pipe.recv()
            self._process.join()
        status, errors = self.close()
        if is_asleep or status == -signal.SIGPROF:
            return Outcome("hang", "the compiler or the kernel does not end")
        cause = signal.Signals(-status).name if status < 0 else f"status {status}"
        return Outcome("crash", f"{cause}: {errors[:2000]}")

    def close(self):
        """Gives the exit status and the standard error of the child, if there is one."""
        process, self._process = self._process, None
        if not process:
            return None
        process.kill()
        process.join()
        with self._errors, self._pipe:
            self._errors.seek(0)
            return process.exitcode, self._errors.read()

    def _start(self):
        # A forked child has the compiler loaded already.
        context = multiprocessing.get_context("fork")
        self._pipe, far_end = context.Pipe()
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = context.Process(target=self._serve, args=[far_end], daemon=True)
        self._process.start()
        far_end.close()

    def _serve(self, pipe):
        self._pipe.close()
        os.dup2(self._errors.fileno(), 2)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with contextlib.suppress(EOFError):
            while True:
                arguments = pipe.recv()
                # Unlike the clock, CPU time does not depend on the machine's load.
                signal.setitimer(signal.ITIMER_PROF, self._cpu_seconds)
                pipe.send(self._launch(*arguments))
