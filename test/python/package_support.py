"""What the tests of the Python package share."""

import ctypes
import functools
import mmap
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np

import kernelc
import tools

KERNELS = Path(__file__).with_name("package_kernels.mlir")

DTYPES = {
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
}


def _write_copy_kernel():
    """Copies an array of each type."""
    parameters = [f"%from_{name}: in [5] {name}" for name in DTYPES]
    parameters += [f"%to_{name}: out [5] {name}" for name in DTYPES]
    lines = [
        f"kernel.func @copy({', '.join(parameters)}) {{",
        "kernel.grid (%i in 1) {",
    ]
    for name in DTYPES:
        element = name.removeprefix("u")
        ref = f"!kernel.ref<5x{element}>"
        lines.append(f"%{name} = kernel.load %from_{name} : {ref}")
        lines.append(f"kernel.store %{name}, %to_{name} : {ref}")
    return "\n".join([*lines, "}", "}"])


def get_ir(name):
    if name == "copy":
        return _write_copy_kernel()
    pattern = rf"^kernel\.func @{name}\(.*?^}}"
    return re.search(pattern, KERNELS.read_text(), re.M | re.S)[0]


@functools.cache
def get_kernel(name, device="cpu"):
    return kernelc.compile(get_ir(name), device)[name]


def make_array_of_each_type():
    return [np.array([1, 0, -3, 100, 7]).astype(dtype) for dtype in DTYPES.values()]


def before_a_hole(values):
    """A copy that ends where an inaccessible page starts."""
    size = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    hole = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(hole, mmap.PAGESIZE, 0) == 0
    copy = memory[size - values.nbytes : size].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def start_python(program, *arguments, cwd=None):
    """Starts a Python process that can import the tests' modules."""
    path = os.pathsep.join([str(KERNELS.parent), os.environ["PYTHONPATH"]])
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path, "JAX_PLATFORMS": "cpu"},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """Returns what a process printed, and fails unless it succeeds."""
    try:
        output, errors = process.communicate(timeout=tools.TIMEOUT_SECONDS)
    finally:
        process.kill()
    assert process.returncode == 0, errors[-4000:]
    return output


def run_python(program, *arguments, cwd=None):
    return finish(start_python(program, *arguments, cwd=cwd))


def start_in_child(function, *arguments):
    """Calls a test module's function, with strings, in a new process."""
    program = f"import sys; from {function.__module__} import {function.__name__} as f"
    return start_python(f"{program}; f(*sys.argv[1:])", *arguments)


def call_in_child(function, *arguments):
    return finish(start_in_child(function, *arguments))
