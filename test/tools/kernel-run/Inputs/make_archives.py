"""Writes .npz files as NumPy and other programs do, and damaged ones."""

import io
import warnings
import zipfile
from pathlib import Path

import numpy as np

# Large enough to inflate in several steps.
total = np.arange(50_000, dtype="i4")
step = np.int32(5)
np.save("total", total)
np.save("step", step)

np.savez("stored", step=step, total=total, notes={"pickled": "but unused"})
np.savez_compressed("compressed", step=step, total=total)
np.savez("unnamed", total, step)
np.savez("mixed", step, total=total)
np.savez("step", step=step)
np.savez("total", total=total)

np.savez("appended", total, step * 0)
with (
    warnings.catch_warnings(action="ignore"),
    zipfile.ZipFile("appended.npz", "a") as archive,
):
    archive.write("step.npy", "arr_1.npy")

np.savez("other", **{f"w{i}": step for i in range(10)})
np.savez("misspelt", total=total, Step=step)
np.savez("double", total=total, step=5.0)
np.savez("pickled", total=total, step=None)
np.savez("empty")


def pack(file, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.comment = b"made by hand"
        archive.writestr("README", "not an array")
        archive.write("total.npy")
        archive.write("step.npy")


class Pipe(io.FileIO):
    def seek(self, *arguments):
        raise OSError


with Pipe("streamed.npz", "w") as pipe:
    pack(pipe)
pack("bzip2.npz", zipfile.ZIP_BZIP2)

for name in ("stored", "compressed"):
    data = bytearray(Path(f"{name}.npz").read_bytes())
    Path(f"short-{name}.npz").write_bytes(data[:-1])
    data[len(data) // 2] ^= 1
    Path(f"flipped-{name}.npz").write_bytes(data)
data = Path("stored.npz").read_bytes()
Path("renamed.npz").write_bytes(data.replace(b"step.npy", b"stop.npy", 1))
Path("shifted.npz").write_bytes(data[:1000] + data[2000:])

# What an archive of over 2 GB gets.
zipfile.ZIP64_LIMIT = 0
np.savez_compressed("zip64", step=step, total=total)
