"""Times compiling and launching, and reads the code of schedules and traces.

docs/benchmarks.md gives the method.
"""

import argparse
import ctypes
import functools
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["KERNELC_CACHE"] = "0"
# Its idle threads would spin, and count as time spent compiling.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import machine_code
import numpy as np
import references
import snake
from machine_code import BUILD, ROOT
from references import Array, normal

import kernelc

HERE = Path(__file__).resolve().parent
Timer = Callable[[], float]

TRIVIAL_KERNEL = """
kernel.func @double(%x: in [8] f32, %y: out [8] f32) {
  kernel.grid () {
    %value = kernel.load %x : !kernel.ref<8xf32>
    %sum = arith.addf %value, %value : tensor<8xf32>
    kernel.store %sum, %y : !kernel.ref<8xf32>
  }
}
"""


@dataclass(frozen=True)
class Pair:
    """One of our kernels, and Triton's for the same work."""

    source: Path
    for_sm_80: str
    for_sm_90a: str
    inputs: list[Array]
    compute: Callable[..., Array]


def list_pairs() -> list[Pair]:
    rows = [normal((3, 1000), np.float32)]
    operands = [normal((130, 72), np.float16), normal((72, 136), np.float16, 1)]
    heads = [normal((1, 130, 128), np.float16, seed) for seed in range(3)]
    softmax = "softmax_sm80", "softmax_sm80", rows, references.softmax
    matmul = "matmul_mma_sm80", "matmul_tma_sm90a", operands, references.multiply
    attention = "attention_sm80", "attention_sm90a", heads, references.attend
    return [
        Pair(HERE / "softmax_row.mlir", *softmax),
        Pair(ROOT / "examples/softmax.mlir", *softmax),
        Pair(ROOT / "examples/matmul_f16.mlir", *matmul),
        Pair(ROOT / "examples/attention_f16.mlir", *attention),
    ]


def require(is_right: bool, name: str) -> None:
    if not is_right:
        sys.exit(f"{name} gives a wrong result")


def timing(
    run: Callable[[], object], clock: Timer = time.perf_counter, repeats: int = 1
) -> Timer:
    def measure() -> float:
        start = clock()
        for _ in range(repeats):
            run()
        return (clock() - start) / repeats

    return measure


def take_turns(timers: Sequence[Timer], rounds: int) -> list[float]:
    """The median of each. A slow spell of the machine falls on all."""
    samples = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*samples, strict=True)]


def show_heading(title: str, ours: str, theirs: str) -> None:
    print(f"\n{title:42} {ours:>12} {theirs:>12} {'ratio':>7}  target")


def show_speed(name: str, ours: float, theirs: float, least: float) -> None:
    verdict = "met" if theirs / ours >= least else "MISSED"
    row = f"{name:42} {ours:12.2f} {theirs:12.2f} {theirs / ours:7.2f}"
    print(f"{row}  >= {least:g} {verdict}", flush=True)


def compare_compiling(rounds: int) -> None:
    from triton_timing import time_to_ptx

    time_to_ptx("softmax_sm80", 80)
    show_heading("Cold compile", "kernelc ms", "Triton ms")
    for pair in list_pairs():
        name, text = pair.source.stem, pair.source.read_text()
        timers: list[Timer] = []
        for device in "sim:sm_80", "sim:sm_90a", "cpu":
            build = functools.partial(kernelc.compile, text, device)
            result = build()[name](*pair.inputs)
            is_right = references.is_close(result, pair.compute(*pair.inputs))
            require(is_right, f"{name} on {device}")
            timers.append(timing(build, time.process_time))
        timers.append(functools.partial(time_to_ptx, pair.for_sm_80, 80))
        timers.append(functools.partial(time_to_ptx, pair.for_sm_90a, 90))
        ampere, hopper, cpu, *theirs = (1e3 * t for t in take_turns(timers, rounds))
        show_speed(f"compile/{name}/sm_80", ampere, theirs[0], 2)
        show_speed(f"compile/{name}/sm_90a", hopper, theirs[1], 2)
        show_speed(f"compile/{name}/cpu", cpu, min(theirs), 1)


def compare_first_calls(rounds: int) -> None:
    def call_first(folder: str) -> dict[str, float]:
        settings = {**os.environ, "KERNELC_CACHE": "1", "KERNELC_CACHE_DIR": folder}
        command = [sys.executable, str(HERE / "first_calls.py")]
        done = subprocess.run(command, env=settings, stdout=subprocess.PIPE)
        if done.returncode:
            sys.exit(done.returncode)
        return dict(json.loads(done.stdout))

    cold, warm = [], []
    for _ in range(max(rounds // 2, 1)):
        with tempfile.TemporaryDirectory() as folder:
            cold.append(call_first(folder))
            warm.append(call_first(folder))
    show_heading("First call, by disk cache", "warm ms", "cold ms")
    for name in cold[0]:
        hit, miss = (statistics.median(r[name] for r in runs) for runs in (warm, cold))
        show_speed(f"cache/{name}", 1e3 * hit, 1e3 * miss, 10)


def compare_launches(rounds: int) -> None:
    import jax

    x = normal((8,), np.float32)
    kernel = kernelc.compile(TRIVIAL_KERNEL).double
    function, array = jax.jit(lambda x: x + x), jax.numpy.asarray(x)
    runs: list[Callable[[], Any]] = [
        lambda: kernel(x),
        lambda: function(array).block_until_ready(),
    ]
    for run in runs:
        require(np.array_equal(run(), x + x), "the trivial kernel")
    ours, theirs = take_turns([timing(run, repeats=1000) for run in runs], 5 * rounds)
    show_heading("Launch from Python", "kernelc us", "jax.jit us")
    show_speed("launch/trivial", 1e6 * ours, 1e6 * theirs, 1)


def compare_snakes(rounds: int) -> None:
    loops = ctypes.CDLL(str(BUILD / "benchmarks/libsnake-loops.so"))

    def sum_in_cpp(rows: int, columns: int, width: int) -> Any:
        sums = np.empty(snake.WORKERS, np.int32)
        loops[f"sumSnake{width}"](rows, columns, ctypes.c_void_p(sums.ctypes.data))
        return sums

    show_heading("planar_snake in nd_loop, one thread", "kernelc ms", "C++ ms")
    for width, side in itertools.product((4, 5), (1024, 1025)):
        name = f"snake/{side}x{side}/width{width}"
        kernel = kernelc.compile(snake.write_kernel(width)).snake
        runs = [
            functools.partial(kernel, np.empty((side, side, 0), np.int8), threads=1),
            functools.partial(sum_in_cpp, side, side, width),
        ]
        expected = snake.sum_by_walking(side, side, width)
        require(all(np.array_equal(run(), expected) for run in runs), name)
        ours, theirs = take_turns([timing(run) for run in runs], 5 * rounds)
        show_speed(name, 1e3 * ours, 1e3 * theirs, 1)


def read_code(rounds: int) -> None:
    def show(name: str, found: object, wanted: object) -> None:
        verdict = "met" if found == wanted else "MISSED"
        print(f"{name:42} {found!s:>12} {'':20}  {wanted} {verdict}")

    traced = (ROOT / "examples/trace_value.mlir").read_text()
    print(f"\n{'Generated code':42} {'found':>12} {'':20}  target")
    for target, width in itertools.product(machine_code.TARGETS, (4, 5)):
        code = machine_code.translate(snake.write_kernel(width), target)
        divisions = machine_code.count_divisions_in_loops(code)
        show(f"code/snake_divisions/width{width}/{target}", divisions, 0)
    for target in machine_code.TARGETS:
        same = machine_code.is_tracing_free(traced, target)
        show(f"code/tracing_off/{target}", "same" if same else "other", "same")


PARTS = {
    "compile": compare_compiling,
    "cache": compare_first_calls,
    "launch": compare_launches,
    "snake": compare_snakes,
    "code": read_code,
}


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench latency", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error(f"--rounds must be positive, but is {options.rounds}")
    print("A ratio is the time in the second column over that in the first.")
    for part in options.only:
        PARTS[part](options.rounds)


if __name__ == "__main__":
    main()
