"""Passes arrays of every type, layout and format version through kernel-run."""

import io
import itertools
import subprocess
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np

TYPES = {"i1": "?", "bf16": ml_dtypes.bfloat16}
TYPES |= {f"i{8 * n}": f"i{n}" for n in (1, 2, 4, 8)}
TYPES |= {f"ui{8 * n}": f"u{n}" for n in (1, 2, 4, 8)}
TYPES |= {f"f{8 * n}": f"f{n}" for n in (2, 4, 8)}
SHAPES = [(), (5,), (0, 3), (2, 3, 4)]
VERSIONS = itertools.cycle([(1, 0), (2, 0), (3, 0)])

arrays, parameters = [], []
for (name, dtype), shape, order, swap in itertools.product(
    TYPES.items(), SHAPES, "CF", [False, True]
):
    array = (np.arange(1, np.prod(shape) + 1) % 7).reshape(shape).astype(dtype)
    stored = array.dtype.newbyteorder() if swap and name != "bf16" else array.dtype
    with open(f"in{len(arrays)}.npy", "wb") as file:
        stored_array = np.array(array, stored, order=order)
        np.lib.format.write_array(file, stored_array, next(VERSIONS))
    parameters.append(f"%a{len(arrays)}: inout {list(shape)} {name}")
    arrays.append(array)

Path("keep.mlir").write_text(f"kernel.func @keep({', '.join(parameters)}) {{}}")
inputs = [f"in{i}.npy" for i in range(len(arrays))]
outputs = [f"out{i}.npy" for i in range(len(arrays))]
command = ["kernel-run", "keep.mlir", "--device=interp"]
subprocess.run([*command, "--input", *inputs, "--output", *outputs], check=True)

with zipfile.ZipFile("in.npz", "w", zipfile.ZIP_DEFLATED) as archive:
    for i, path in reversed(list(enumerate(inputs))):
        archive.write(path, f"a{i}.npy")
subprocess.run([*command, "--input", "in.npz", "--output", "out.npz"], check=True)
archive = np.load("out.npz")
assert len(archive) == len(arrays)

for i, (array, path) in enumerate(zip(arrays, outputs, strict=True)):
    saved = io.BytesIO()
    np.save(saved, array)
    saved.seek(0)
    wanted = np.load(saved)
    for got in (np.load(path), archive[f"a{i}"]):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), path
        assert got.tobytes() == wanted.tobytes(), path
