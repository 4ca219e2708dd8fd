"""Writes a failing case as files that kernel-run takes."""

import json
import shlex
from dataclasses import asdict

import numpy as np
from devices import Device
from kernels import replay


def write(folder, case, failure, kernel_run):
    folder.mkdir(parents=True, exist_ok=True)
    inputs = []
    for argument in case.arguments:
        if argument.access != "out":
            inputs.append(f"{argument.name[1:]}.npy")
            # Fortran order is as near as the format comes to other strides.
            _, array = argument.allocate()
            is_strided = array.ndim and array.strides[-1] != array.itemsize
            np.save(
                folder / inputs[-1], np.array(array, order="F" if is_strided else "C")
            )

    command = [
        str(kernel_run),
        "kernel.mlir",
        *failure.device.options,
        "--check",
        "--tolerance=0",
    ]
    command += [f"--size={name}={size}" for name, size in case.sizes.items()]
    command += ["--input", *inputs] if inputs else []
    script = folder / "run"
    script.write_text(
        '#!/bin/sh\ncd "$(dirname "$0")" || exit\n'
        f'KERNELC_CACHE=0 KERNELC_GPU_KEEP_LAYOUTS=1 exec {shlex.join(command)} "$@"\n'
    )
    script.chmod(0o755)
    (folder / "kernel.mlir").write_text(case.text)
    layouts = [
        f"{each.name}: {each.data.shape}, {each.layout}" for each in case.arguments
    ]
    (folder / "failure.txt").write_text("\n".join([str(failure), "", *layouts, ""]))
    (folder / "case.json").write_text(
        json.dumps({"device": asdict(failure.device), "choices": case.choices})
    )


def read(folder):
    """Gives the case, with its exact strides, and the device."""
    saved = json.loads((folder / "case.json").read_text())
    return replay(saved["choices"]), Device(**saved["device"])
