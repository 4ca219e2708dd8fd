"""The cases of LMCache's microbenchmarks."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lmcache_fallback as fallback
import numpy as np
import torch
from case import Array, Case, Contender, Contest, normal, to_torch

from kernelc import ops

BINS = 32
HEADS, HEAD_SIZE, POSITIONS = 8, 128, 2048


@functools.cache
def load_loops() -> ctypes.CDLL:
    root = Path(__file__).resolve().parents[2]
    build = Path(os.environ.get("KERNELC_BUILD_DIR", root / "build"))
    return ctypes.CDLL(str(build / "benchmarks" / "liblmcache-loops.so"))


def run_loop(name: str, *arguments: Array | int) -> None:
    words = [a if isinstance(a, int) else a.ctypes.data for a in arguments]
    threads = len(os.sched_getaffinity(0))
    getattr(load_loops(), name)(*map(ctypes.c_int64, [threads, *words]))


def make_symbols(shape: tuple[int, int, int]) -> Array:
    return np.random.default_rng(0).integers(BINS, size=shape, dtype=np.uint8)


def writing(run: Callable[..., None], *initial: Array) -> Contender:
    """A contender that writes to its own copies of `initial`."""
    arrays = [array.copy() for array in initial]
    result = arrays if len(arrays) > 1 else arrays[0]
    return Contender(lambda: run(*arrays), get_result=lambda _: result)


def prepare_cdf(shape: tuple[int, int, int]) -> Contest:
    sym = make_symbols(shape)

    def run_in_cpp() -> Array:
        cdf = np.empty((shape[0], shape[2], BINS + 1), np.int16)
        run_loop("calculateCdf", sym, cdf, *shape, BINS)
        return cdf

    return Contest(
        lambda: fallback.calculate_cdf(sym, BINS),
        {
            "kernelc": lambda: ops.calculate_cdf(sym, BINS),
            "numpy": lambda: fallback.calculate_cdf(sym, BINS),
            "c++": run_in_cpp,
        },
    )


def make_code(sym: Array) -> tuple[Array, Array, Array]:
    """Returns `cdf`, `buf` and `lens`."""
    cdf = fallback.calculate_cdf(sym, BINS)
    buf = np.empty((*cdf.shape[:2], fallback.ROW_BYTES), np.uint8)
    lens = np.empty(cdf.shape[:2], np.int32)
    run_loop("encode", cdf, sym, buf, lens, *sym.shape, BINS)
    return cdf, buf, lens


def prepare_encode(shape: tuple[int, int, int]) -> Contest:
    sym = make_symbols(shape)
    cdf, buf, lens = make_code(sym)

    def run_in_cpp(buf: Array, lens: Array) -> None:
        run_loop("encode", cdf, sym, buf, lens, *shape, BINS)

    run_ours = functools.partial(ops.encode_fast_new, cdf, sym)
    return Contest(
        lambda: (buf, lens),
        {
            "kernelc": writing(run_ours, ~buf, ~lens),
            "numpy": lambda: fallback.encode(cdf, sym),
            "c++": writing(run_in_cpp, ~buf, ~lens),
        },
    )


def prepare_decode(shape: tuple[int, int, int]) -> Contest:
    sym = make_symbols(shape)
    code = make_code(sym)
    return Contest(
        lambda: sym,
        {
            "kernelc": writing(lambda out: ops.decode_fast_new(*code, out), ~sym),
            "numpy": lambda: fallback.decode(*code, shape[1]),
            "c++": writing(
                lambda out: run_loop("decode", *code, out, *shape, BINS), ~sym
            ),
        },
    )


def rotate_in_torch(old: Any, new: Any, key: Any, cache: Any) -> None:
    x, y = key.chunk(2, dim=-1)
    cos, sin = cache[old, None].chunk(2, dim=-1)
    p, q = x * cos + y * sin, y * cos - x * sin
    cos, sin = cache[new, None].chunk(2, dim=-1)
    torch.sub(p * cos, q * sin, out=x)
    torch.add(q * cos, p * sin, out=y)


def prepare_rotation(tokens: int) -> Contest:
    old = np.arange(tokens) % POSITIONS
    new = (old + 1) % POSITIONS
    key = normal((tokens, HEADS, HEAD_SIZE), "f16")
    # True cosines and sines, so that a key stays finite however often it turns.
    angles = np.outer(np.arange(POSITIONS), 1e-4 ** np.linspace(0, 1, HEAD_SIZE // 2))
    cache = np.hstack([np.cos(angles), np.sin(angles)]).astype(np.float16)

    def run_ours(key: Array) -> None:
        ops.rotary_embedding_k_fused(old, new, key, HEAD_SIZE, cache, True)

    def run_in_torch(key: Array) -> None:
        rotate_in_torch(*map(to_torch, (old, new, key, cache)))

    def run_in_cpp(key: Array) -> None:
        run_loop("rotate", old, new, key, cache, *key.shape)

    def rotate_once() -> Array:
        run_in_torch(moved := key.copy())
        return moved

    return Contest(
        rotate_once,
        {
            "kernelc": writing(run_ours, key),
            "torch": writing(run_in_torch, key),
            "c++": writing(run_in_cpp, key),
        },
        bytes_moved=2 * key.nbytes,
    )


def cases(small: bool) -> Iterator[Case]:
    layers, channels = (2, 40) if small else (32, 1024)
    for name, prepare, lengths in [
        ("cdf", prepare_cdf, [256, 1024, 4096]),
        ("encode", prepare_encode, [64, 256]),
        ("decode", prepare_decode, [256]),
    ]:
        for tokens in lengths:
            yield Case(
                f"lmcache_{name}/{layers}x{tokens}x{channels}",
                functools.partial(prepare, (layers, tokens, channels)),
                target=1.5 if tokens == 256 and not small else None,
                quick=tokens == 256,
            )
    for tokens in [20] if small else [256, 1024, 4096]:
        yield Case(
            f"lmcache_rotation/{tokens}x{HEADS}x{HEAD_SIZE}/f16",
            functools.partial(prepare_rotation, tokens),
            target=5 if tokens == 4096 else None,
            quick=tokens == 4096,
            rival="torch",
        )
