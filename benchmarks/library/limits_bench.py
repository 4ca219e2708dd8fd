"""Times the library against the machine's limits, at usual sizes and ten times those.

docs/performance.md gives the method.
"""

import argparse
import ctypes
import os
import re
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from case import normal, to_torch

from kernelc import masks, ops

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNELC_BUILD_DIR", ROOT / "build"))
CORES = len(os.sched_getaffinity(0))
PEAK_STEPS = 2_000_000
TURN_SECONDS = 0.05
PAUSE_SECONDS = 0.1


@dataclass
class Work:
    run: Callable[[], Any]
    dtype: str
    operations: float = 0
    # If there are no operations, the bytes that it must read and write.
    moved: int = 0


def draw(shape: tuple[int, ...], dtype: str) -> Any:
    return to_torch(normal(shape, dtype))


def differentiate(op: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    output = op(*(tensor.requires_grad_() for tensor in inputs))
    gradient = torch.randn_like(output)
    return lambda: torch.autograd.grad(output, inputs, gradient, retain_graph=True)


def matmul(m: int, k: int, n: int, dtype: str, scale: float) -> Work:
    is_thin = m <= 16
    m, k = (m, int(scale * k)) if is_thin else (int(scale * m), k)
    a, b = draw((m, k), dtype), draw((k, n), dtype)
    return Work(partial(ops.matmul, a, b), dtype, 2 * m * k * n * (m > 1), b.nbytes)


def rows(name: str, dtype: str, is_backward: bool, scale: float) -> Work:
    op, x = getattr(ops, name), draw((int(scale * 4096), 1024), dtype)
    vectors = {"softmax": 0, "rms_norm": 1, "layer_norm": 2}[name]
    inputs = [x, *(draw((1024,), dtype) for _ in range(vectors))]
    run = differentiate(op, inputs) if is_backward else partial(op, *inputs)
    return Work(run, dtype, moved=(2 + is_backward) * x.nbytes)


def attention(size: int, mask: str, is_backward: bool, scale: float) -> Work:
    """A local mask gets more tokens, and the others more heads."""
    heads, tokens = (8, 8192 * scale) if mask == "local" else (8 * scale, 2048)
    inputs = [draw((1, max(int(heads), 1), int(tokens), size), "f32") for _ in "qkv"]
    chosen, keys = {
        "full": (None, tokens),
        "causal": (masks.causal(), tokens / 2),
        "local": (masks.local(256, 0), 257),
    }[mask]
    op = partial(ops.attention, mask=chosen)
    run = differentiate(op, inputs) if is_backward else partial(op, *inputs)
    return Work(run, "f32", (10 if is_backward else 4) * inputs[0].numel() * keys)


def rotation(scale: float) -> Work:
    key, angles = draw((int(scale * 4096), 8, 128), "f16"), draw((4096, 64), "f32")
    cache = torch.cat([angles.cos(), angles.sin()], 1).half()
    old, new = torch.randint(4096, (2, len(key)))
    run = partial(ops.rotary_embedding_k_fused, old, new, key, 128, cache, True)
    return Work(run, "f16", moved=2 * key.nbytes)


def encoding(scale: float) -> Work:
    layers = max(int(scale * 32), 1)
    symbols = np.random.default_rng(0).integers(
        16, size=(layers, 256, 1024), dtype="u1"
    )
    cdf = ops.calculate_cdf(symbols, 32)
    streams = np.zeros((layers, 1024, 256), "u1")
    lengths = np.zeros((layers, 1024), "i4")
    run = partial(ops.encode_fast_new, cdf, symbols, streams, lengths)
    return Work(run, "u8", moved=symbols.nbytes * 3 // 2 + cdf.nbytes)


def list_works() -> Iterator[tuple[str, Callable[[float], Work]]]:
    passes = {"": False, "_backward": True}
    for m, k, n in (
        (512,) * 3,
        (2048,) * 3,
        (4096, 1024, 256),
        (1, 4096, 4096),
        (16, 4096, 4096),
    ):
        for dtype in ["f32", "bf16"][: 1 + (m > 16)]:
            yield f"matmul/{m}x{k}x{n}/{dtype}", partial(matmul, m, k, n, dtype)
    for suffix, is_backward in passes.items():
        for name in "softmax", "layer_norm", "rms_norm":
            for dtype in "f32", "bf16":
                yield f"{name}{suffix}/{dtype}", partial(rows, name, dtype, is_backward)
        for size in 64, 128:
            for mask in "full", "causal":
                make = partial(attention, size, mask, is_backward)
                yield f"attention{suffix}/{size}/{mask}", make
    yield "attention/64/local", partial(attention, 64, "local", False)
    yield "lmcache_rotation", rotation
    yield "lmcache_encode", encoding


def measure(run: Callable[[], Any]) -> float:
    """The least seconds of one turn."""
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def measure_limit(work: Work, pool: ThreadPoolExecutor) -> float:
    """The seconds that the work would take at the machine's limit."""
    if not work.operations:
        # PyTorch's threads would go on spinning, and slow the next turn.
        sources, targets = np.ones((2, CORES, work.moved // 2 // CORES), np.uint8)
        return measure(lambda: list(pool.map(np.copyto, targets, sources)))
    peaks = ctypes.CDLL(str(BUILD / "benchmarks" / "libpeaks.so"))
    multiply = peaks.multiplyBf16 if work.dtype == "bf16" else peaks.multiplyF32
    multiply.restype, multiply.argtypes = ctypes.c_int64, [ctypes.c_int64]
    if not (each := multiply(1)):
        return float("nan")
    seconds = measure(lambda: list(pool.map(multiply, [PEAK_STEPS] * CORES)))
    return float(work.operations * seconds / (each * PEAK_STEPS * CORES))


def read_megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) / 1024


def describe(make: Callable[[float], Work], scale: float, rounds: int) -> str:
    work = make(scale)
    work.run()
    with ThreadPoolExecutor(CORES) as pool:
        turns = [(measure(work.run), measure_limit(work, pool)) for _ in range(rounds)]
    seconds = statistics.median(ours for ours, _ in turns)
    share = statistics.median(limit / ours for ours, limit in turns)

    large = make(10 * scale)
    # This resets the peak of resident memory.
    Path("/proc/self/clear_refs").write_text("5")
    before = read_megabytes("VmRSS")
    large.run()
    growth = read_megabytes("VmHWM") - before
    limit = "FMA peak" if work.operations else "a copy"
    longer = measure(large.run) / seconds
    return f"{1e3 * seconds:.2f} | {share:.0%} of {limit} | {longer:.1f} | {growth:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench limits", description=__doc__)
    parser.add_argument("--filter", type=re.compile, default="", metavar="REGEX")
    parser.add_argument("--small", action="store_true", help="a hundredth of each size")
    options = parser.parse_args()
    torch.set_num_threads(CORES)
    print("| Work | ms | Share | Time at 10x, over that | Memory at 10x, MB |")
    print("|---|---|---|---|---|", flush=True)
    for name, make in list_works():
        if not options.filter.search(name):
            continue
        # A process for each, so that none finds memory that another has freed.
        if not os.fork():
            row = describe(make, *((0.01, 1) if options.small else (1, 5)))
            print(f"| {name} | {row} |", flush=True)
            return
        if os.wait()[1]:
            raise SystemExit(f"{name} failed")


if __name__ == "__main__":
    main()
