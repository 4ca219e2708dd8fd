"""Runs kernel-run and prints its error, which must be all that it changes.

The error must be one line, the exit status 1, and the working directory as it was.
"""

import re
import subprocess
import sys
from pathlib import Path


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


before = snapshot()
done = subprocess.run(["kernel-run", *sys.argv[1:]], capture_output=True, text=True)
assert done.returncode == 1, done
error = re.sub(r".*WARNING: AddressSanitizer failed to allocate.*\n", "", done.stderr)
assert error.count("\n") == 1, done
assert snapshot() == before, "files changed"
print(error, end="")
