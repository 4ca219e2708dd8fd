"""Times the library against the machine's limits, at usual sizes and ten times those.

docs/performance.md gives the method.
"""

import argparse
import ctypes
import math
import os
import re
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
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

Shape = tuple[int, ...]
ROW_OPS = "softmax", "layer_norm", "rms_norm"
ROW_ARRAYS = [
    ((4096, 1024), "f32"),
    ((4096, 1024), "bf16"),
    ((32768, 125), "f32"),
    ((4000, 771), "f32"),
    ((64, 50257), "f32"),
]
HEADS = (8, 2048, 64), (8, 2048, 128)


@dataclass
class Work:
    run: Callable[[], Any]
    dtype: str
    operations: float = 0
    # If there are no operations, the bytes that it must read and write.
    moved: int = 0
    only_reads: bool = False

    @property
    def limit(self) -> str:
        return (
            "FMA peak" if self.operations else "a read" if self.only_reads else "a copy"
        )


def draw(shape: tuple[int, ...], dtype: str) -> Any:
    return to_torch(normal(shape, dtype))


def differentiate(op: Callable[..., Any], inputs: list[Any]) -> Callable[[], Any]:
    """The first call runs forward too, or that pass's freed memory would hide ours."""
    gradient = torch.randn_like(inputs[0])
    forward = cache(lambda: op(*(tensor.requires_grad_() for tensor in inputs)))
    return lambda: torch.autograd.grad(forward(), inputs, gradient, retain_graph=True)


def matmul(m: int, k: int, n: int, dtype: str, scale: float) -> Work:
    is_thin = m <= 16
    m, k = (m, int(scale * k)) if is_thin else (int(scale * m), k)
    a, b = draw((m, k), dtype), draw((k, n), dtype)
    run = partial(ops.matmul, a, b)
    if m == 1:
        return Work(run, dtype, moved=b.nbytes, only_reads=True)
    return Work(run, dtype, 2 * m * k * n)


def grow(shape: Shape, scale: float) -> Shape:
    return max(int(scale * shape[0]), 1), *shape[1:]


def rows(name: str, shape: Shape, dtype: str, is_backward: bool, scale: float) -> Work:
    op, x = getattr(ops, name), draw(grow(shape, scale), dtype)
    vectors = {"softmax": 0, "rms_norm": 1, "layer_norm": 2}[name]
    inputs = [x, *(draw(shape[1:], dtype) for _ in range(vectors))]
    run = differentiate(op, inputs) if is_backward else partial(op, *inputs)
    return Work(run, dtype, moved=(2 + is_backward) * x.nbytes)


def attention(shape: Shape, mask: str, is_backward: bool, scale: float) -> Work:
    """A local mask gets more tokens, and the others more heads."""
    heads, tokens, size = shape
    if mask == "local":
        tokens = int(tokens * scale)
    else:
        heads, _, _ = grow(shape, scale)
    inputs = [draw((1, heads, tokens, size), "f32") for _ in "qkv"]
    chosen, keys = {
        "full": (None, tokens),
        "causal": (masks.causal(), tokens / 2),
        "local": (masks.local(256, 0), 257),
    }[mask]
    op = partial(ops.attention, mask=chosen)
    run = differentiate(op, inputs) if is_backward else partial(op, *inputs)
    return Work(run, "f32", (10 if is_backward else 4) * inputs[0].numel() * keys)


def one_query(scale: float) -> Work:
    k, v = (draw((1, 1, int(scale * 131072), 128), "f32") for _ in "kv")
    run = partial(ops.attention, draw((1, 1, 1, 128), "f32"), k, v)
    return Work(run, "f32", moved=2 * k.nbytes, only_reads=True)


def pallas(name: str, shape: Shape, scale: float) -> Work:
    # JAX's threads would not survive the fork of each row.
    import cases_bridge

    shape = grow(shape, scale)
    kernel = getattr(cases_bridge, f"prepare_{name}")(shape).contenders["kernelc"]
    work = Work(lambda: kernel.run().block_until_ready(), "f32")
    if name in ("mha", "splash"):
        work.operations = 2 * math.prod(shape) * shape[1]
    else:
        work.moved = 8 * math.prod(shape)
    return work


def rotation(scale: float) -> Work:
    key, angles = draw((int(scale * 4096), 8, 128), "f16"), draw((4096, 64), "f32")
    cache = torch.cat([angles.cos(), angles.sin()], 1).half()
    old, new = torch.randint(4096, (2, len(key)))
    run = partial(ops.rotary_embedding_k_fused, old, new, key, 128, cache, True)
    return Work(run, "f16", moved=2 * key.nbytes)


def codec(step: str, scale: float) -> Work:
    layers, tokens, channels = shape = grow((32, 256, 1024), scale)
    symbols = np.random.default_rng(0).integers(16, size=shape, dtype="u1")
    cdf = ops.calculate_cdf(symbols, 32)
    streams = np.zeros((layers, channels, tokens), "u1")
    lengths = np.zeros((layers, channels), "i4")
    ops.encode_fast_new(cdf, symbols, streams, lengths)
    runs: dict[str, Callable[[], Any]] = {
        "cdf": partial(ops.calculate_cdf, symbols, 32),
        "encode": partial(ops.encode_fast_new, cdf, symbols, streams, lengths),
        "decode": partial(ops.decode_fast_new, cdf, streams, lengths, symbols),
    }
    coded = 0 if step == "cdf" else int(lengths.sum())
    return Work(runs[step], "u8", moved=symbols.nbytes + cdf.nbytes + coded)


def spell(shape: Shape) -> str:
    return "x".join(map(str, shape))


def list_works() -> Iterator[tuple[str, Callable[[float], Work]]]:
    shape: Shape
    for shape in (512,) * 3, (2048,) * 3, (4096, 1024, 256), (1000, 1537, 771):
        for dtype in "f32", "bf16":
            yield f"matmul/{spell(shape)}/{dtype}", partial(matmul, *shape, dtype)
    for m, (k, n) in product((1, 16), [(4096, 4096), (4099, 3001)]):
        yield f"matmul/{m}x{k}x{n}/f32", partial(matmul, m, k, n, "f32")
    for suffix, is_backward in {"": False, "_backward": True}.items():
        for name, (shape, dtype) in product(ROW_OPS, ROW_ARRAYS):
            make = partial(rows, name, shape, dtype, is_backward)
            yield f"{name}{suffix}/{spell(shape)}/{dtype}", make
        for shape, mask in [
            *product(HEADS, ["full", "causal"]),
            ((5, 1537, 80), "causal"),
        ]:
            make = partial(attention, shape, mask, is_backward)
            yield f"attention{suffix}/{spell(shape)}/{mask}", make
    yield (
        "attention/1x8192x128/local",
        partial(attention, (1, 8192, 128), "local", False),
    )
    yield "attention/one_query", one_query
    yield "lmcache_rotation", rotation
    for step in "cdf", "encode", "decode":
        yield f"lmcache_{step}", partial(codec, step)
    for name, shape in [
        *product(["softmax", "layer_norm"], [(4096, 1024), (32768, 125)]),
        *product(["mha", "splash"], HEADS),
    ]:
        yield f"pallas_{name}/{spell(shape)}", partial(pallas, name, shape)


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
    # PyTorch's threads would go on spinning, and slow the next turn.
    if work.only_reads:
        parts = np.ones((CORES, work.moved // CORES), np.uint8)
        return measure(lambda: list(pool.map(np.max, parts)))
    if not work.operations:
        sources, targets = np.ones((2, CORES, work.moved // 2 // CORES), np.uint8)
        return measure(lambda: list(pool.map(np.copyto, targets, sources)))
    peaks = ctypes.CDLL(str(BUILD / "benchmarks" / "libpeaks.so"))
    multiply = peaks.multiplyBf16 if work.dtype == "bf16" else peaks.multiplyF32
    if os.environ.get("KERNELC_CPU_ISA") == "avx2":
        multiply = peaks.multiplyWithAvx2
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
    longer = measure(large.run) / seconds
    return f"{1e3 * seconds:.2f} | {share:.1%} of {work.limit} | {longer:.1f} | {growth:.0f}"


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
