"""Times Triton from a kernel's source to its PTX."""

import contextlib
import dataclasses
import time
from typing import Any

import triton
import triton_reference


class _ReachedPtxError(Exception):
    pass


def time_to_ptx(name: str, capability: int) -> float:
    """CPU seconds for a reference kernel, with no cache, dumps or `ptxas`."""
    (reference,) = (r for r in triton_reference.references() if r.name == name)
    ends = []

    def stop(*_: Any) -> None:
        ends.append(time.process_time())
        raise _ReachedPtxError

    def replace_assembler(_backend: Any, stages: dict[str, Any], *_: Any) -> None:
        stages["cubin"] = stop

    knobs = triton.knobs
    with knobs.compilation.scope(), knobs.runtime.scope():
        knobs.compilation.disable_line_info = True
        knobs.compilation.store_binary_only = True
        knobs.runtime.add_stages_inspection_hook = replace_assembler
        start = time.process_time()
        with contextlib.suppress(_ReachedPtxError):
            triton_reference.compile_cold(
                dataclasses.replace(reference, capability=capability)
            )
    return ends[0] - start
