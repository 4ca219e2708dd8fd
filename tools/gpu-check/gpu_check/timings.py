"""Times kernels of the corpus beside their peers. It needs PyTorch and Triton."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import triton
import triton_reference
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from gpu_check import TIMED, locate
from gpu_check.launcher import Kernel

PAUSE_SECONDS = 0.3
Tensor = Any
# Each is given an output to fill, and returns that or one of its own.
Peers = dict[str, Callable[[Tensor], Tensor]]


@dataclass
class Workload:
    inputs: list[Tensor]
    # In more precision than any contender has.
    expected: Tensor
    # Of the norm of `expected`.
    tolerance: float
    # In units of 10^12 operations or bytes.
    work: float
    peers: Peers


def _draw(count: int, *shape: int, dtype: Any) -> list[Tensor]:
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=dtype, device="cuda") for _ in range(count)]


def _matmul(size: int) -> Workload:
    a, b = _draw(2, size, size, dtype=torch.bfloat16)

    def with_triton(c: Tensor) -> Tensor:
        kernel = triton_reference.matmul[size // 128, size // 256]
        kernel(a, b, c, size, size, 128, 256, 64, num_warps=8, num_stages=3)
        return c

    peers: Peers = {
        "cuBLAS": lambda c: torch.matmul(a, b, out=c),
        "Triton": with_triton,
    }
    return Workload([a, b], a.float() @ b.float(), 2**-8, 2e-12 * size**3, peers)


def _attention(heads: int, tokens: int) -> Workload:
    q, k, v = inputs = _draw(3, heads, tokens, 128, dtype=torch.float16)

    def attend(backend: Any, *arrays: Tensor) -> Tensor:
        with sdpa_kernel(backend):
            query, key, value = (array[None] for array in arrays)
            return scaled_dot_product_attention(query, key, value, is_causal=True)[0]

    def with_triton(o: Tensor) -> Tensor:
        kernel = triton_reference.attention[tokens // 128, heads]
        kernel(q, k, v, o, tokens, 128**-0.5, 128, 64, 128, num_warps=8, num_stages=3)
        return o

    expected = [
        attend(SDPBackend.MATH, *(array[head, None].float() for array in inputs))
        for head in range(heads)
    ]
    peers: Peers = {
        "cuDNN": lambda _: attend(SDPBackend.CUDNN_ATTENTION, *inputs),
        "Triton": with_triton,
    }
    unmasked_half = 2e-12 * heads * tokens**2 * 128
    return Workload(inputs, torch.cat(expected), 2e-3, unmasked_half, peers)


def _softmax(rows: int, columns: int) -> Workload:
    (x,) = _draw(1, rows, columns, dtype=torch.float32)

    def with_triton(y: Tensor) -> Tensor:
        kernel = triton_reference.softmax[(rows,)]
        kernel(x, y, columns, triton.next_power_of_2(columns), num_warps=8)
        return y

    expected = torch.softmax(x.double(), 1)
    rounded = expected.float()
    peers: Peers = {
        "PyTorch": lambda _: torch.softmax(x, 1),
        "Triton": with_triton,
        "copy": lambda y: y.copy_(rounded),
    }
    return Workload([x], expected, 1e-5, 2e-12 * x.nbytes, peers)


@functools.lru_cache(maxsize=1)
def _prepare(work: str, sizes: tuple[int, ...]) -> Workload:
    makers: dict[str, Callable[..., Workload]] = {
        "matmul": _matmul,
        "attention": _attention,
        "softmax": _softmax,
    }
    return makers[work](*sizes)


def _check(workload: Workload, run: Callable[[Tensor], Tensor]) -> Tensor:
    expected = workload.expected
    output = torch.full_like(expected, math.nan, dtype=workload.inputs[0].dtype)
    error = float((run(output) - expected).norm() / expected.norm())
    if not error <= workload.tolerance:
        raise ValueError(f"the result is wrong: its relative error is {error:.2g}")
    return output


def _load(module: Path, workload: Workload) -> Callable[[Tensor], Tensor]:
    kernel = Kernel(module, "cuda")

    def run(output: Tensor) -> Tensor:
        kernel.launch([*workload.inputs, output])
        return output

    return run


def measure(work: str, sizes: tuple[int, ...], contender: str) -> tuple[float, float]:
    """Checks a peer, or a build of ours. Returns milliseconds and the rate."""
    workload = _prepare(work, sizes)
    run = workload.peers.get(contender)
    if run is None:
        _check(workload, _load(locate(TIMED[work], contender), workload))
        run = _load(locate(TIMED[work], contender, may_hang=True), workload)
    output = _check(workload, run)
    # A chip that the last contender has heated runs at a lower clock.
    time.sleep(PAUSE_SECONDS)
    # This times with events, and empties the L2 cache before each run.
    took = triton.testing.do_bench(lambda: run(output), rep=100, return_mode="median")
    return took, 1e3 * workload.work / took


def describe_machine() -> str:
    return (
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, "
        f"cuDNN {torch.backends.cudnn.version()}, Triton {triton.__version__}"
    )
