"""Traces of launches."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from kernelc import _runtime
from kernelc._module import StrPath

# Each waits for the launches that some host, such as XLA, has queued.
barriers: list[Callable[[], None]] = []


def _wait_for_launches() -> None:
    for barrier in barriers:
        barrier()


@dataclass(frozen=True, kw_only=True)
class TraceValue:
    """One execution of a `trace_value`."""

    label: str
    value: bool | int | float
    point: tuple[int, ...]
    """The point of the grid."""
    kernel: str


class Trace:
    """What `kernelc.trace` collects."""

    def __init__(self) -> None:
        _wait_for_launches()
        self._recorder: _runtime.Recorder | None = _runtime.Recorder()
        self._launches: list[_runtime.TracedLaunch] = []
        self._values: list[TraceValue] = []

    @property
    def values(self) -> list[TraceValue]:
        """In the order in which launches ended, and in grid order within each."""
        self._collect()
        return list(self._values)

    def save(self, path: StrPath) -> None:
        """Writes the JSON file that https://ui.perfetto.dev opens."""
        self._collect()
        events = _merge_events(self._launches)
        text = json.dumps({"displayTimeUnit": "ns", "traceEvents": events})
        _runtime.write_file(os.fspath(path), text)

    def _collect(self) -> None:
        if self._recorder is None:
            return
        _wait_for_launches()
        for launch in self._recorder.take():
            self._launches.append(launch)
            kernel = launch.kernel
            self._values += (
                TraceValue(label=label, value=value, point=tuple(point), kernel=kernel)
                for label, value, point in launch.values
            )

    def _close(self) -> None:
        assert self._recorder is not None
        try:
            self._collect()
        finally:
            self._recorder.close()
            self._recorder = None


def _merge_events(launches: list[_runtime.TracedLaunch]) -> list[dict[str, Any]]:
    """Puts launches on one clock. Those that overlap get a group of tracks each."""
    starts = [launch.start_time for launch in launches]
    origin = min(starts, default=0)
    group_ends: list[float] = []
    track_names = {}
    events = []
    for position in sorted(range(len(launches)), key=starts.__getitem__):
        start = (starts[position] - origin) / 1000
        group = next((i for i, end in enumerate(group_ends) if end <= start), None)
        if group is None:
            group = len(group_ends)
            group_ends.append(start)
        for event in json.loads(launches[position].to_json())["traceEvents"]:
            event["pid"] = group + 1
            if event["ph"] != "M":
                event["ts"] = round(event["ts"] + start, 3)
                end = event["ts"] + event.get("dur", 0)
                group_ends[group] = max(group_ends[group], end)
                events.append(event)
                continue
            if event["name"] == "process_name":
                event["args"]["name"] = "kernelc"
            track_names[event["name"], group, event["tid"]] = event
    return [*track_names.values(), *events]


@contextlib.contextmanager
def trace() -> Iterator[Trace]:
    """Traces every launch in the process, those of JAX included, during the block."""
    collected = Trace()
    try:
        yield collected
    finally:
        collected._close()
