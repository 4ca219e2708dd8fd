"""Prints, as JSON, the seconds that the first call of some kernels takes.

latency_bench.py runs it with an empty compile cache, and again with that cache.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from references import attend, is_close, multiply, normal, softmax

import kernelc
from kernelc import masks, ops

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def call_example(name: str, *inputs: Any) -> Any:
    return kernelc.compile(EXAMPLES / f"{name}.mlir")[name](*inputs)


def main() -> None:
    x = normal((16, 64), np.float32)
    heads, halves = x[None, None], normal((1, 16, 128), np.float16)
    product, shares = multiply(x, x.T), softmax(x)
    transposed = x.T.copy()
    calls: dict[str, tuple[Callable[[], Any], Any]] = {
        "softmax.mlir": (lambda: call_example("softmax", x), shares),
        "matmul.mlir": (lambda: call_example("matmul", x, transposed), product),
        "attention_f16.mlir": (
            lambda: call_example("attention_f16", halves, halves, halves),
            attend(halves, halves, halves),
        ),
        "ops.softmax": (lambda: ops.softmax(x), shares),
        "ops.matmul": (lambda: ops.matmul(x, transposed), product),
        "ops.attention": (
            lambda: ops.attention(heads, heads, heads, masks.causal()),
            attend(heads, heads, heads),
        ),
    }

    # Other kernels load the compiler and start the threads.
    call_example("trace_value", x)
    ops.rms_norm(x, x[0])

    seconds = {}
    for name, (call, expected) in calls.items():
        start = time.perf_counter()
        result = call()
        seconds[name] = time.perf_counter() - start
        if not is_close(result, expected):
            sys.exit(f"{name} gives a wrong result")
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
