"""Checks seeds, and turns each failure into a small reproducer."""

import tempfile
import time
from pathlib import Path

import kernels
import reproducer
import survey
from compare import find_failure
from devices import NORMALIZED, Device
from shrink import shrink

import tools

KERNEL_RUN = tools.BUILD.resolve() / "bin/kernel-run"


def list_isas():
    names = ["generic", "avx2", "avx512", "avx512bf16"]
    levels = [level.name for level in tools.runnable_cpu_levels()]
    return names[: 1 + max(names.index(name) for name in levels if name in names)]


ISAS = list_isas()


def choose_devices(seed, names):
    devices = (
        NORMALIZED,
        Device(
            "cpu",
            isa=ISAS[seed % len(ISAS)],
            threads=1 + seed // 4 % 3,
            has_holes=seed // 12 % 3 != 0,
        ),
        Device("sim:sm_80", seed=seed),
        Device("sim:sm_90a", seed=seed),
    )
    return [device for device in devices if device.name in names]


def check(worker, case, devices, follows_passes=False):
    """Gives a failure or None, and what the case reached."""
    reached = survey.list_ops(case.text)
    if not follows_passes:
        return find_failure(worker, case, devices), reached
    reached.add("surveyed")
    with tempfile.TemporaryDirectory() as folder:
        failure = find_failure(worker, case, devices, folder)
        for device in devices:
            if not failure and device.name in survey.STAGES:
                more, failure = survey.follow_passes(Path(folder), device)
                reached |= more
    return failure, reached


def save_failure(worker, case, failure, folder, attempts):
    """Shrinks the case and writes it to `folder`. Gives the small one."""
    devices = [] if failure.device.name == "interp" else [failure.device]
    symptom = failure.symptom

    def still_fails(candidate):
        nonlocal failure
        found, _ = check(worker, candidate, devices, failure.kind == "invalid IR")
        is_same = found and (found.device, found.symptom) == (failure.device, symptom)
        failure = found if is_same else failure
        return is_same

    # Each attempt at a hang may take the whole time limit.
    case = shrink(
        case, still_fails, attempts // 20 if failure.kind == "hang" else attempts
    )
    reproducer.write(folder, case, failure, KERNEL_RUN)
    return case


def run_seed(worker, ledger, seed, options):
    """Gives whether it passed."""
    start = time.monotonic()
    case = kernels.generate(seed)
    follows_passes = options.survey and seed % options.survey == 0
    failure, reached = check(
        worker, case, choose_devices(seed, options.devices), follows_passes
    )
    ledger.add(seed, failure, reached, time.monotonic() - start)
    if failure:
        print(f"seed {seed}: {str(failure).splitlines()[0]}", flush=True)
        folder = options.folder / f"seed-{seed}"
        small = save_failure(worker, case, failure, folder, options.attempts)
        lines = [len(each.text.splitlines()) for each in (case, small)]
        print(f"  shrunk from {lines[0]} lines to {lines[1]}: {folder}/run", flush=True)
    return not failure
