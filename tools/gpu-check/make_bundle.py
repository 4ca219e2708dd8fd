"""Makes the one file that scripts/gpu-check needs on a machine with a GPU."""

import argparse
import contextlib
import dataclasses
import io
import os
import pickle
import re
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from corpus import KERNELS
from corpus.support.data import DTYPES
from gpu_check import TIMED, list_builds
from gpu_check.checks import StoredCase
from gpu_check.launcher import LIBRARY

import kernelc

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("KERNELC_BUILD_DIR", ROOT / "build")).resolve()
MAX_BYTES = 64 << 20
TARGETS = ("sm_80", "sm_90a")
WAIT_SECONDS = 10


def _make_arrays(kernel: kernelc.Kernel, case: Any) -> list[Any]:
    inputs, rules = iter(case.inputs), iter(case.expected.outputs)
    sizes = dict(word.split("=") for word in case.label.split() if "=" in word)
    arrays = []
    for parameter in kernel.parameters:
        rule = next(rules, None) if parameter.access != "in" else None
        if parameter.access != "out":
            arrays.append(next(inputs))
        elif rule:
            arrays.append(np.zeros_like(rule.values))
        else:
            shape = [int(sizes.get(extent, extent)) for extent in parameter.extents]
            arrays.append(np.zeros(shape, DTYPES[parameter.dtype]))
    return arrays


def _store(kernel: kernelc.Kernel, case: Any, is_interpretable: bool) -> StoredCase:
    expected, arrays = case.expected, _make_arrays(kernel, case)
    stored = StoredCase(case.label, arrays, {}, expected.printed, expected.traced, "")
    accesses = [parameter.access for parameter in kernel.parameters]
    outputs = [i for i, access in enumerate(accesses) if access != "in"]
    for position, rule in zip(outputs, expected.outputs, strict=False):
        stored.results[position] = kernel.parameters[position].name, rule
    if not is_interpretable:
        return stored

    copies = [np.array(array) for array in arrays]
    inputs = [copies[i] for i, access in enumerate(accesses) if access != "out"]
    outs = [copies[i] for i, access in enumerate(accesses) if access == "out"]
    with contextlib.redirect_stdout(io.StringIO()) as printed, kernelc.trace() as trace:
        try:
            kernel(*inputs, out=outs)
        except kernelc.LaunchError as error:
            if not expected.failure:
                raise
            stored.error = str(error)
    stored.printed = printed.getvalue().splitlines()
    stored.traced = [
        (each.label, list(each.point), each.value) for each in trace.values
    ]
    for position, (name, rule) in stored.results.items():
        result = dataclasses.replace(rule, values=copies[position])
        stored.results[position] = name, result
    return stored


def _compile(source: Path, build: str, wait_seconds: int) -> bytes:
    target, _, step = build.partition("-no-")
    os.environ["KERNELC_HOPPER_OFF"] = step
    os.environ["KERNELC_HOPPER_WAIT_SECONDS"] = str(wait_seconds)
    kernelc.compile(source, "interp").save("module", targets=[target])
    return Path("module").read_bytes()


def _compile_builds(source: Path, wait_seconds: int) -> dict[str, bytes]:
    modules = {}
    for target in TARGETS:
        whole = _compile(source, target, wait_seconds)
        modules[f"{source.stem}.{target}.kmod"] = whole
        if re.search(rb"wgmma\.|cp\.async\.bulk", whole):
            for build in list_builds(target)[1:]:
                if (module := _compile(source, build, wait_seconds)) != whole:
                    modules[f"{source.stem}.{build}.kmod"] = module
    return modules


def _prepare(number: int) -> dict[str, bytes]:
    """The files of one kernel of the corpus."""
    entry = KERNELS[number]
    text, cases = entry.load()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        source = Path(f"{entry.id}.mlir")
        source.write_text(text)
        module = kernelc.compile(source, "interp")
        (name,) = module
        stored = [_store(module[name], c, not entry.out_of_bounds) for c in cases]
        files = _compile_builds(source, WAIT_SECONDS)
        timed = _compile_builds(source, 0) if entry.id in TIMED.values() else {}
    files[source.name] = text.encode()
    files[f"{entry.id}.cases"] = pickle.dumps(stored)
    return {
        **{f"kernels/{file}": data for file, data in files.items()},
        **{f"timed/{file}": data for file, data in timed.items()},
    }


def _list_programs() -> dict[str, Path]:
    library = BUILD / "tools/gpu-check" / LIBRARY
    support = ROOT / "test/corpus/support"
    return {
        "__main__.py": HERE / "unpack.py",
        LIBRARY: library,
        **{f"gpu_check/{path.name}": path for path in HERE.glob("gpu_check/*.py")},
        **{f"corpus/support/{n}": support / n for n in ("data.py", "expected.py")},
        "triton_reference.py": ROOT / "test/python/simulator/triton_reference.py",
    }


def _describe_version() -> str:
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty"]
    commit = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    return f"Built from commit {commit or 'unknown'}."


def main() -> None:
    parser = argparse.ArgumentParser("scripts/gpu-check bundle", description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument(
        "--filter", type=re.compile, default="", metavar="REGEX", help="which kernels"
    )
    options = parser.parse_args()
    chosen = [i for i, kernel in enumerate(KERNELS) if options.filter.search(kernel.id)]
    if not chosen:
        parser.error("no kernel matches the filter")
    if not os.access(options.output.parent, os.W_OK):
        parser.error(f"cannot write to the folder of {options.output}")

    contents = io.BytesIO()
    with (
        zipfile.ZipFile(contents, "w", zipfile.ZIP_DEFLATED) as bundle,
        ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        bundle.writestr("version.txt", _describe_version())
        for name, path in _list_programs().items():
            bundle.write(path, name)
        for files in pool.map(_prepare, chosen):
            for name, data in files.items():
                bundle.writestr(name, data)
    if contents.tell() >= MAX_BYTES:
        sys.exit(f"error: the bundle takes {contents.tell()} bytes; use --filter")
    options.output.write_bytes(contents.getvalue())
    print(f"{options.output}: {len(chosen)} kernels, {contents.tell() / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
