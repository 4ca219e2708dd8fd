"""The commands that pip installs. Each becomes the program that the package holds.

This is outside the package so that a command need not wait for NumPy to load.
"""

import os
import signal
import sys
from functools import partial


def _run(tool: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "kernelc", "bin", tool)
    os.execv(program, [program, *sys.argv[1:]])


lsp_server = partial(_run, "kernel-lsp-server")
opt = partial(_run, "kernel-opt")
run = partial(_run, "kernel-run")
translate = partial(_run, "kernel-translate")
