"""usage: seeds.py READER FOLDER

Writes the first inputs of a fuzzer, made from the project's examples and tests.
"""

import ast
import io
import itertools
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "test/python"), str(ROOT / "test/python/simulator")]

from simulated import module, nvcc  # noqa: E402

from tools import BUILD  # noqa: E402

# A GPU's launch fetches the size of the temporary, and a CPU's code imports fmod.
FETCHES_AND_IMPORTS = """
kernel.func @f(%count: in [] i32, %x: inout [N] f64) {
  %loaded = kernel.load %count : !kernel.ref<i32>
  %size = arith.index_cast %loaded : i32 to index
  %room = kernel.temporary(%size) : !kernel.ref<?xf64>
  kernel.grid (%i in %size parallel) {
    %a = kernel.load %x[%i] : !kernel.ref<?xf64>
    %b = kernel.load %room[%i] : !kernel.ref<?xf64>
    %rest = arith.remf %a, %b : f64
    kernel.store %rest, %x[%i] : !kernel.ref<?xf64>
  }
}
"""


def find(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def translate(kernel, *options):
    command = [
        BUILD / "bin/kernel-translate",
        "/dev/stdin",
        "-o",
        "/dev/stdout",
        *options,
    ]
    environment = os.environ | {"KERNELC_CACHE": "0"}
    return subprocess.check_output(command, input=kernel.encode(), env=environment)


def read_kernels(*patterns):
    """Each kernel by itself, without comments."""
    for path in find(*patterns):
        text = re.sub(r"^\s*//.*\n", "", path.read_text(), flags=re.M)
        yield from re.findall(r"^kernel\.func.*?^}$", text, re.M | re.S)


def save(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def arrays():
    types = ["?", "<i2", ">u4", "<f2", ">f8", "V2"]
    shapes = [(), (0, 3), (2, 3)]
    versions = itertools.cycle([(1, 0), (2, 0), (3, 0), (1, 0)])
    for dtype, shape, order in itertools.product(types, shapes, "CF"):
        array = np.zeros(shape, dtype, order)
        yield save(lambda f, a=array: np.lib.format.write_array(f, a, next(versions)))
    # With a limit of 0, even a small archive has every record of ZIP64.
    for limit in (1 << 30, 0):
        zipfile.ZIP64_LIMIT = limit
        for savez in (np.savez, np.savez_compressed):
            yield save(lambda f, savez=savez: savez(f, np.eye(2), b=np.int8(1)))


def modules():
    sources = [
        "examples/matmul_f16.mlir",
        "test/tools/kernel-run/Inputs/kernels.mlir",
        "test/Dialect/Kernel/IR/debug.mlir",
        "test/Dialect/Kernel/IR/structure.mlir",
    ]
    for kernel in [FETCHES_AND_IMPORTS, *read_kernels(*sources)]:
        yield translate(kernel, "--target=cpu,sm_80,sm_90a", "--trace")


def shrink_ptx(text):
    """A small module for each function, and for each kind of instruction."""
    text = re.sub(r"//.*|^\s*\.loc.*\n", "", text, flags=re.M)
    head = text[: text.index(".address_size")] + ".address_size 64\n"
    pattern = r"^((?:\.\w+ +)?\.(?:entry|func)[^{;]*^{\n)(.*?)^}"
    functions = list(re.finditer(pattern, text, re.M | re.S))
    callees = "\n".join(found[0] for found in functions if ".func" in found[1])
    examples = {}
    for function in functions:
        yield head + (callees if "call" in function[2] else "") + function[0]
        registers = "".join(re.findall(r"^\s*\.reg[^;]*>;\n", function[2], re.M))
        for found in re.finditer(r"^\s*([a-z][\w.:]*)\s[^;]*;", function[2], re.M):
            examples[found[1]] = f"{head}{function[1]}{registers}{found[0]}\n}}\n"
    yield from examples.values()


def read_strings(path):
    """Those of a Python file, with a 1 for each field of an f-string."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.JoinedStr):
            yield "".join(
                part.value if isinstance(part, ast.Constant) else "1"
                for part in node.values
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def ptx():
    for kernel in read_kernels("examples/*_f16.mlir", "examples/trace_value.mlir"):
        for target in ("sm_80", "sm_90a"):
            text = translate(kernel, f"--target={target}", "--emit=ptx").decode()
            yield from shrink_ptx(text)
    for path in find("test/python/simulator/*.cu"):
        yield from shrink_ptx(nvcc(path.name, target="sm_90a"))
    for path in find("test/python/simulator/*.py"):
        for text in read_strings(path):
            if text.rstrip().endswith((";", "}")):
                place = ("", text) if ".func" in text else (text, "")
                yield module(*place, target="sm_90a")


def syntax():
    yield from read_kernels("examples/*.mlir", "test/Dialect/Kernel/IR/*.mlir")
    for path in find("test/Dialect/Kernel/IR/*.mlir"):
        if not path.name.startswith("invalid"):
            command = [BUILD / "bin/kernel-opt", path, "--split-input-file"]
            text = subprocess.check_output(
                [*command, "--mlir-print-op-generic", "--mlir-print-local-scope"],
                text=True,
            )
            yield from re.findall(r'^  "kernel\.func".*?^  }\).*?\n', text, re.M | re.S)


def main():
    reader, folder = sys.argv[1:]
    readers = {"arrays": arrays, "module": modules, "ptx": ptx, "syntax": syntax}
    for number, seed in enumerate(dict.fromkeys(readers[reader]())):
        data = seed.encode() if isinstance(seed, str) else seed
        Path(folder, f"seed-{number}").write_bytes(data)


main()
