"""Compares the devices with the interpreter on random kernels. See README.md."""

import argparse
import contextlib
import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
os.environ.update(KERNELC_CACHE="0", KERNELC_GPU_KEEP_LAYOUTS="1")
# NumPy's idle threads would spin.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tools  # noqa: E402

sys.path.insert(0, str(tools.BUILD.resolve() / "python"))

import campaign  # noqa: E402
import devices  # noqa: E402
import kernels  # noqa: E402
import planted  # noqa: E402
import reproducer  # noqa: E402
from ledger import Ledger  # noqa: E402

DEVICES = ("cpu", "sim:sm_80", "sim:sm_90a")


def parse_seeds(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end) if end else int(first) + 1)


def parse_options():
    parser = argparse.ArgumentParser("test/generator", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def add_command(function):
        command = commands.add_parser(function.__name__, help=function.__doc__)
        command.set_defaults(command=function)
        return command.add_argument

    folder = {
        "type": Path,
        "default": tools.BUILD / "generated",
        "help": "for the record of seeds, and reproducers",
    }
    limit = {"type": float, "default": 60, "help": "a launch that takes more has hung"}

    add = add_command(run)
    add("seeds", nargs="+", type=parse_seeds, help="SEED, or FIRST:END without END")
    add("--folder", **folder)
    add("--devices", nargs="+", choices=(*DEVICES, "normalized"), default=DEVICES)
    add("--minutes", type=float, help="start no seed after this long")
    add(
        "--survey",
        type=int,
        default=11,
        metavar="N",
        help="follow the passes on one seed in N; 0 for none",
    )
    add(
        "--attempts",
        type=int,
        default=400,
        help="the most cases to try in shrinking one",
    )
    add("--cpu-seconds", **limit)
    add("--plant", choices=planted.FAULTS, help="add a fault, to test the generator")
    add_command(report)("--folder", **folder)
    add_command(show)("seed", type=int)
    add = add_command(replay)
    add("reproducer", type=Path)
    add("--cpu-seconds", **limit)
    return parser.parse_args()


def run(options):
    """check the seeds that have not yet passed"""
    if options.plant:
        options.folder /= "planted"
    ledger = Ledger(options.folder, options.devices)
    deadline = time.monotonic() + 60 * (options.minutes or float("inf"))
    launch = planted.FAULTS.get(options.plant, devices.launch)
    all_pass = True
    with contextlib.closing(devices.Worker(options.cpu_seconds, launch)) as worker:
        for seed in (seed for seeds in options.seeds for seed in seeds):
            if time.monotonic() > deadline:
                break
            if not ledger.has_passed(seed):
                all_pass &= campaign.run_seed(worker, ledger, seed, options)
    print(ledger.summarize())
    return all_pass


def report(options):
    """count the kernels that reached each op and pass"""
    ledger = Ledger(options.folder, DEVICES)
    for name, count in sorted(ledger.count_reached().items()):
        print(f"{count:6} {name}")
    slowest = (f"{seed} ({seconds} s)" for seed, seconds in ledger.list_slowest(8))
    print("slowest:", ", ".join(slowest))
    print(ledger.summarize())
    return True


def show(options):
    """print the kernel of a seed"""
    print(kernels.generate(options.seed).text, end="")
    return True


def replay(options):
    """check a reproducer again, with its exact strides"""
    case, device = reproducer.read(options.reproducer)
    with contextlib.closing(devices.Worker(options.cpu_seconds)) as worker:
        failure, _ = campaign.check(worker, case, [device], follows_passes=True)
    print(failure or "passed")
    return not failure


if __name__ == "__main__":
    options = parse_options()
    try:
        sys.exit(0 if options.command(options) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
