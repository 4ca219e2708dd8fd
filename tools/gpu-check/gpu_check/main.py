"""Checks kernelc's GPU code against the interpreter's results, then times it."""

import argparse
import importlib
import os
import re
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gpu_check import BUNDLE, TIMED, checks, launcher, list_builds, locate
from gpu_check.workers import JobError, Worker

# Each has a CUDA context, and compiles PTX on a core of its own.
MAX_WORKERS = 12
# The share of the time that checks may take when timings follow.
CHECKING_SHARE = 0.65
# A work, its sizes, the unit of its rate, and its peers.
WORKLOADS = [
    ("matmul", (4096,), "TFLOP/s", ["cuBLAS", "Triton"]),
    ("attention", (32, 4096), "TFLOP/s", ["cuDNN", "Triton"]),
    ("softmax", (65536, 1024), "TB/s", ["PyTorch", "Triton", "copy"]),
    ("matmul", (8192,), "TFLOP/s", ["cuBLAS", "Triton"]),
    ("attention", (8, 16384), "TFLOP/s", ["cuDNN", "Triton"]),
    ("softmax", (16384, 4096), "TB/s", ["PyTorch", "Triton", "copy"]),
]


def _call_timings(name: str, *arguments: Any) -> Any:
    """Only the process that times imports PyTorch."""
    return getattr(importlib.import_module("gpu_check.timings"), name)(*arguments)


def _one_line(error: object) -> str:
    return " ".join(str(error).split())[:600]


class Run:
    """Each stage yields lines of the report."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._start = time.monotonic()
        self._targets: list[str] = []
        self.has_failed = False

    def _deadline(self, share: float = 1) -> float:
        end: float = self._start + share * self._options.seconds
        return min(end, time.monotonic() + float(self._options.kernel_seconds))

    def _list_builds(self, name: str) -> list[str]:
        """A bundle leaves out each build in which a step makes no difference."""
        return [
            build
            for target in self._targets
            for build in list_builds(target)
            if build == target or locate(name, build).exists()
        ]

    def _check_all(self, jobs: deque[tuple[str, str]]) -> list[str]:
        worker = Worker()
        faults: list[str] = []
        share = CHECKING_SHARE if self._options.time else 1
        while True:
            try:
                job = jobs.popleft()
            except IndexError:
                worker.stop()
                return faults
            try:
                deadline = self._deadline(share)
                fault = worker.run(deadline, checks.check, *job, self._options.device)
            except JobError as error:
                fault = str(error)
            if fault:
                # After a fault CUDA may refuse all further work.
                worker.stop()
                faults.append(f"- `{job[0]}` for {job[1]}: {_one_line(fault)}")

    def _check(self) -> Iterator[str]:
        names = [n for n in checks.list_kernels() if re.search(self._options.filter, n)]
        jobs = deque(
            (name, build) for name in names for build in self._list_builds(name)
        )
        total = len(jobs)
        count = min(len(os.sched_getaffinity(0)), MAX_WORKERS)
        with ThreadPoolExecutor(count) as pool:
            faults = sorted(sum(pool.map(self._check_all, [jobs] * count), []))
        self.has_failed |= bool(faults) or not total
        yield "\n## Checks\n"
        yield f"{total - len(faults)} of {total} passed: each build of each kernel.\n"
        yield from faults

    def _time(self, worker: Worker) -> Iterator[str]:
        yield "\n## Times\n"
        yield worker.run(self._deadline(), _call_timings, "describe_machine")
        yield "\n| Work | Contender | Median ms | Rate | Speed over the best peer's |"
        yield "|---|---|---|---|---|"
        for work, sizes, unit, peers in WORKLOADS:
            best = float("inf")
            for contender in [*peers, *self._list_builds(TIMED[work])]:
                is_ours = contender not in peers
                row = f"| {work} {'x'.join(map(str, sizes))} | "
                row += f"kernelc {contender}" if is_ours else contender
                try:
                    job = "measure", work, sizes, contender
                    took, rate = worker.run(self._deadline(), _call_timings, *job)
                except JobError as error:
                    self.has_failed |= is_ours
                    yield f"{row} | | | {_one_line(error)} |"
                    continue
                # A copy is a bound, not a rival.
                if not is_ours and contender != "copy":
                    best = min(best, took)
                ratio = f"{best / took:.2f}" if is_ours else ""
                yield f"{row} | {took:.3f} | {rate:.2f} {unit} | {ratio} |"

    def write(self) -> Iterator[str]:
        device, worker = self._options.device, Worker()
        yield f"# kernelc on `{device}`{'' if device == 'cuda' else ' (simulated)'}\n"
        yield (BUNDLE / "version.txt").read_text()
        try:
            self._targets = worker.run(self._deadline(), launcher.find_targets, device)
            yield f"Targets: {', '.join(self._targets)}"
            if self._options.check:
                yield from self._check()
            if self._options.time:
                yield from self._time(worker)
        except JobError as error:
            self.has_failed = True
            yield f"Cannot go on. {error}"
        finally:
            worker.stop()
        outcome = "FAILED" if self.has_failed else "Passed"
        yield f"\n{outcome}, in {time.monotonic() - self._start:.0f} s."


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/gpu-check BUNDLE", description=__doc__)
    add = parser.add_argument
    add("--report", type=Path, default="gpu-check.md", help="default: %(default)s")
    add("--device", choices=["cuda", "sim:sm_80", "sim:sm_90a"], default="cuda")
    add("--only", choices=["checks", "times"])
    add("--filter", type=re.compile, default="", metavar="REGEX", help="what to check")
    add("--seconds", type=float, default=450, help="for everything; default: 450")
    add("--kernel-seconds", type=float, default=60, help="for each job; default: 60")
    options = parser.parse_args()
    options.check = options.only != "times"
    options.time = options.only != "checks" and options.device == "cuda"
    if not options.check and not options.time:
        parser.error("the simulator cannot be timed")
    try:
        options.report = options.report.open("w", encoding="utf-8")
    except OSError as error:
        parser.error(f"cannot write the report: {error}")
    return options


def main() -> int:
    options = _parse_options()
    os.environ["KERNELC_GPU_KEEP_LAYOUTS"] = "1"
    run = Run(options)
    with options.report as report:
        for line in run.write():
            print(line, flush=True)
            print(line, file=report, flush=True)
    return int(run.has_failed)
