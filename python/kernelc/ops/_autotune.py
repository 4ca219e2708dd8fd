"""Tunes the library's kernels on the calls that a program makes."""

import contextlib
import threading
from collections.abc import Iterator

from kernelc import _compiler, _trace

_lock = threading.Lock()
# The options of the open blocks, by a token each. The latest is in force.
_open_blocks: dict[object, tuple[bool, bool]] = {}


@contextlib.contextmanager
def autotune(*, again: bool = False, progress: bool = True) -> Iterator[None]:
    """Tunes each kernel that an op launches during the block, in any thread.

    Later calls with arrays of about the same shapes use the winners, in this
    process and in others. Calls give their usual results, and write only those.

    Args:
        again: Also tune the kernels that have a winner.
        progress: Show each candidate on standard error.
    """
    token = object()
    with _lock:
        _compiler.start_library_tuning(bool(again), bool(progress))
        _open_blocks[token] = bool(again), bool(progress)
    try:
        yield
        # JAX may only have queued the calls of the block.
        for barrier in _trace.barriers:
            barrier()
    finally:
        with _lock:
            del _open_blocks[token]
            _compiler.stop_library_tuning()
            if _open_blocks:
                _compiler.start_library_tuning(*next(reversed(_open_blocks.values())))
