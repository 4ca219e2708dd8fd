"""Times the ops of the kernel library beside their peers, and draws a chart.

docs/library.md gives the method.
"""

import argparse
import importlib
import os
import re
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# These two pin OpenBLAS to kernels and cache sizes that may not be the host's.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["KERNELC_CACHE"] = "0"
# Each library reads its limit as it is loaded.
if "--avx2" in sys.argv:
    os.environ.update(
        KERNELC_CPU_ISA="avx2",
        OPENBLAS_CORETYPE="Haswell",
        XLA_FLAGS="--xla_cpu_max_isa=AVX2",
        ATEN_CPU_CAPABILITY="avx2",
        ONEDNN_MAX_CPU_ISA="AVX2",
        MKL_ENABLE_INSTRUCTIONS="AVX2",
    )

import jax
import numpy as np
import torch
from case import Case, Contender, Contest, to_numpy
from chart import Bar, draw_chart

HERE = Path(__file__).resolve().parent
OURS = "kernelc"
COPY = "copy"
# A contender that takes longer has no rounds: it is timed once.
SLOW_SECONDS = 1.5


@dataclass(frozen=True)
class Schedule:
    rounds: int
    pause: float
    """Before a turn, in seconds, for the last contender's threads to stop spinning."""
    turn: float
    """A turn repeats its contender for this many seconds."""


SCHEDULES = {
    "full": Schedule(5, 0.3, 0.2),
    "quick": Schedule(3, 0.2, 0.05),
    "small": Schedule(1, 0, 0),
}


def run_once(contender: Contender) -> tuple[Any, float]:
    contender.reset()
    start = time.perf_counter()
    returned = contender.run()
    for array in returned if isinstance(returned, tuple | list) else [returned]:
        if isinstance(array, jax.Array):
            array.block_until_ready()
    return returned, time.perf_counter() - start


def is_right(result: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, tuple | list):
        return len(result) == len(expected) and all(
            is_right(got, want, tolerance)
            for got, want in zip(result, expected, strict=True)
        )
    got, want = to_numpy(result), to_numpy(expected)
    if tolerance == 0 or got.shape != want.shape:
        return bool(np.array_equal(got, want))
    want = want.astype(np.float64, copy=False)
    error = np.linalg.norm(got.astype(np.float64) - want)
    return bool(error <= tolerance * np.linalg.norm(want))


def make_copy(bytes_moved: int) -> Contender:
    """It runs on all cores, into memory that is already mapped."""
    source = torch.arange(bytes_moved // 8, dtype=torch.int32)
    target = torch.empty_like(source)
    return Contender(lambda: target.copy_(source), expected=lambda: source)


def time_case(case: Case, contest: Contest, schedule: Schedule) -> dict[str, float]:
    """Checks every contender, and returns the median seconds of each."""
    contenders = {
        name: each if isinstance(each, Contender) else Contender(each)
        for name, each in contest.contenders.items()
    }
    if contest.bytes_moved:
        contenders[COPY] = make_copy(contest.bytes_moved)
    shared = contest.expected()
    for name, contender in contenders.items():
        result = contender.get_result(run_once(contender)[0])
        expected = contender.expected() if contender.expected else shared
        if not is_right(result, expected, contender.tolerance or contest.tolerance):
            sys.exit(f"{case.name}: {name} gives a wrong result")

    # Contenders take turns, so that a slow spell of the machine falls on all.
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(schedule.rounds):
        for name, contender in contenders.items():
            if min(samples[name], default=0) > SLOW_SECONDS:
                continue
            time.sleep(schedule.pause)
            turn = [run_once(contender)[1]]
            end = time.perf_counter() + schedule.turn
            while turn[0] <= SLOW_SECONDS and time.perf_counter() < end:
                turn.append(run_once(contender)[1])
            # The first run wakes the threads, so it counts only if it is alone.
            samples[name] += turn[1:] or turn
    return {name: statistics.median(times) for name, times in samples.items()}


def compare(case: Case, seconds: dict[str, float]) -> Bar | None:
    peers = {name: each for name, each in seconds.items() if name not in (OURS, COPY)}
    if not peers:
        return None
    best = case.rival or min(peers, key=peers.__getitem__)
    is_near_copy = (
        case.copy_target is not None
        and seconds[COPY] / seconds[OURS] >= case.copy_target
    )
    return Bar(case.name, peers[best] / seconds[OURS], best, case.target, is_near_copy)


def describe(seconds: dict[str, float], bar: Bar | None) -> str:
    ratio = f"{bar.ratio:8.2f}" if bar else ""
    verdict = ""
    if bar and bar.target is not None:
        verdict = f">= {bar.target:g} {'MISSED' if bar.is_missed else 'met'}"
        if bar.is_near_copy and bar.ratio < bar.target:
            verdict = "met by copy"
    peers = ", ".join(
        f"{name} {each * 1e3:.3f} ({each / seconds[OURS]:.2f})"
        for name, each in seconds.items()
        if name != OURS
    )
    return f"{seconds[OURS] * 1e3:10.3f} {ratio:8}  {verdict:14} {peers}"


def list_cases(small: bool) -> list[Case]:
    modules = [importlib.import_module(p.stem) for p in sorted(HERE.glob("cases_*.py"))]
    return [case for module in modules for case in module.cases(small)]


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'a CPU'}; "
        f"PyTorch {torch.__version__}, JAX {jax.__version__}, NumPy {np.__version__}"
    )


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench ops", description=__doc__)
    modes = parser.add_mutually_exclusive_group()
    for mode, text in (
        ("quick", "fewer rounds; without a filter, the main cases"),
        ("small", "tiny sizes"),
    ):
        modes.add_argument(
            f"--{mode}", dest="mode", action="store_const", const=mode, help=text
        )
    parser.add_argument("--filter", default="", metavar="REGEX", help="cases to run")
    parser.add_argument("--avx2", action="store_true", help="ask all for no AVX-512")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="where the SVG goes")
    parser.set_defaults(mode="full", chart=HERE.parents[1] / "build" / "ops.svg")
    options = parser.parse_args()
    try:
        wanted = re.compile(options.filter)
    except re.error as error:
        parser.error(f"--filter is no regular expression: {error}")
    if not options.chart.parent.is_dir():
        parser.error(f"there is no folder {options.chart.parent} for the chart")

    cases = [
        case
        for case in list_cases(options.mode == "small")
        if wanted.search(case.name)
        and (case.quick or options.mode != "quick" or options.filter)
    ]
    if not cases:
        parser.error("no case is left")

    # PyTorch would leave out hardware threads that the other contenders use.
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    width = max(len(case.name) for case in cases)
    print(describe_machine())
    print("A ratio is the speed of kernelc over that of a peer; first, the fastest.\n")
    print(f"{'Case':{width}} kernelc ms    ratio  {'target':14} peers: ms (ratio)")
    bars = []
    for case in cases:
        contest = case.prepare()
        seconds = time_case(case, contest, SCHEDULES[options.mode])
        if bar := compare(case, seconds):
            bars.append(bar)
        print(f"{case.name:{width}} {describe(seconds, bar)}", flush=True)
        if contest.note:
            print(f"{'':{width}} {contest.note()}", flush=True)
    options.chart.write_text(draw_chart(bars, describe_machine()), encoding="utf-8")
    print(f"\nThe chart is {options.chart}")


if __name__ == "__main__":
    main()
