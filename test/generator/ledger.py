"""The record of which seeds have run, which lets a run stop and resume."""

import ast
import collections
import hashlib
import itertools
import json
from pathlib import Path

import kernels


def digest_generator():
    """Changes whenever a seed may come to mean another kernel."""
    files = sorted(Path(kernels.__file__).parent.glob("*.py"))
    code = "".join(ast.dump(ast.parse(file.read_text())) for file in files)
    return hashlib.sha256(code.encode()).hexdigest()[:12]


def format_seeds(seeds):
    """As ranges that leave out their end, like those of the command line."""
    runs = itertools.groupby(enumerate(sorted(seeds)), lambda pair: pair[1] - pair[0])
    runs = [[seed for _, seed in run] for _, run in runs]
    return " ".join(
        f"{run[0]}:{run[-1] + 1}" if run[1:] else str(run[0]) for run in runs
    )


class Ledger:
    """One line for each run of a seed. Several processes may append at once."""

    def __init__(self, folder, devices):
        self.digest = digest_generator()
        self._path = folder / f"seeds-{self.digest}.jsonl"
        self._devices = list(devices)
        self._entries = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._path.touch()
        for line in self._path.read_text().splitlines():
            try:
                entry = json.loads(line)
            except ValueError:
                # A run was killed in mid-line, so that seed runs again.
                continue
            if entry["failure"] or set(devices) <= set(entry["devices"]):
                self._entries[entry["seed"]] = entry

    def has_passed(self, seed):
        return seed in self._entries and not self._entries[seed]["failure"]

    def add(self, seed, failure, reached, seconds):
        entry = {
            "seed": seed,
            "devices": self._devices,
            "failure": failure and str(failure),
            "seconds": round(seconds, 2),
            "reached": sorted(reached),
        }
        self._entries[seed] = entry
        with self._path.open("a") as file:
            file.write("\n" + json.dumps(entry))

    def summarize(self):
        passed = {seed for seed in self._entries if self.has_passed(seed)}
        groups = {"passed": passed, "failed": self._entries.keys() - passed}
        return "\n".join(
            f"{len(seeds)} {name}: {format_seeds(seeds)}".rstrip(": ")
            for name, seeds in groups.items()
        )

    def list_slowest(self, count):
        entries = sorted(self._entries.values(), key=lambda entry: -entry["seconds"])
        return [(entry["seed"], entry["seconds"]) for entry in entries[:count]]

    def count_reached(self):
        return collections.Counter(
            each for entry in self._entries.values() for each in entry["reached"]
        )
