"""Compares a kernel of the corpus with the interpreter's stored results."""

import contextlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from corpus.support.expected import describe_mismatch

from gpu_check import BUNDLE, launcher, locate


@dataclass
class StoredCase:
    label: str
    # One for each parameter; those that are only written hold zeros.
    arrays: list[Any]
    # By position of the parameter: its name, and the rule that holds its result.
    results: dict[int, tuple[str, Any]]
    printed: list[str]
    traced: list[launcher.TraceValue]
    error: str


def list_kernels() -> list[str]:
    return sorted(path.stem for path in (BUNDLE / "kernels").glob("*.cases"))


def _compare(
    kernel: launcher.Kernel, case: StoredCase, order: Any, traced: bool
) -> Iterator[str]:
    arrays = [np.array(array, order=order) for array in case.arrays]
    error = ""
    try:
        kernel.launch(arrays, traced)
    except launcher.LaunchError as failure:
        error = str(failure)
    if error != case.error:
        yield error or f"it did not fail with: {case.error}"
        return
    for position, (name, rule) in case.results.items():
        if fault := describe_mismatch(rule, arrays[position], rule.values):
            yield f"%{name} {fault}"
    if (printed := launcher.get_printed()) != case.printed:
        yield f"it printed {printed}, not {case.printed}"
    if traced and (values := launcher.get_traced()) != case.traced:
        yield f"it traced {values}, not {case.traced}"


def check(name: str, build: str, device: str) -> str:
    """Returns the first fault, or nothing."""
    cases = pickle.loads((BUNDLE / "kernels" / f"{name}.cases").read_bytes())
    with contextlib.closing(launcher.Kernel(locate(name, build), device)) as kernel:
        for case in cases:
            # Arrays in Fortran order take the variant for any strides.
            for order in "CF":
                for traced in {False, bool(case.traced)}:
                    for fault in _compare(kernel, case, order, traced):
                        return f"{case.label}, {order} order: {fault}"
    return ""
