"""Decides whether a device gave the interpreter's answer. Nothing is approximate."""

import re
from dataclasses import dataclass

import numpy as np
from devices import INTERPRETER, Device
from kernels import ASSERT_MESSAGE


@dataclass(frozen=True)
class Failure:
    device: Device
    # "mismatch", or the trouble of an `Outcome`. On `interp`, the generator is at fault
    # if it is "error".
    kind: str
    message: str

    def __str__(self):
        return f"{self.kind} on {self.device.isa or self.device.name}: {self.message}"

    @property
    def symptom(self):
        """What must stay the same while a case shrinks."""
        if self.kind in ("mismatch", "stray write"):
            return self.kind, ""
        return self.kind, re.sub(r"0x\w+|\d+", "", self.message.partition("\n")[0])[:60]


def fails_assert(outcome):
    return (
        outcome.trouble == "error"
        and ASSERT_MESSAGE in outcome.message.partition("\n")[0]
    )


def check_reference(want):
    if want.trouble and not fails_assert(want):
        return Failure(INTERPRETER, want.trouble, want.message)
    return None


def find_difference(argument, got, want):
    bits = f"u{got.itemsize}"
    agree = got.view(bits) == want.view(bits)
    if got.dtype.kind not in "biu":
        with np.errstate(invalid="ignore"):
            got, want = got.astype(np.float64), want.astype(np.float64)
        agree = agree | (np.isnan(got) & np.isnan(want))
        if not argument.signed_zeros:
            agree = agree | (got == want)
    wrong = np.argwhere(~np.asarray(agree))
    if not len(wrong):
        return None
    first = tuple(wrong[0].tolist())
    return (
        f"{argument.name}{list(first)} is {got[first]}, not {want[first]}; "
        f"{len(wrong)} of {want.size} elements differ"
    )


def compare(case, device, got, want):
    if got.trouble and not fails_assert(got):
        return Failure(device, got.trouble, got.message)
    if got.message != want.message:
        return Failure(
            device, "mismatch", f"fails with {got.message!r}, not {want.message!r}"
        )
    if want.trouble:
        return None
    for arrays in zip(case.arguments, got.arrays, want.arrays, strict=True):
        if difference := find_difference(*arrays):
            return Failure(device, "mismatch", difference)
    if got.printed != want.printed:
        return Failure(device, "mismatch", "the prints differ")
    if got.traced != want.traced:
        return Failure(device, "mismatch", "the traces differ")
    return None


def find_failure(worker, case, devices, dump_folder=""):
    want = worker.run(case, INTERPRETER)
    if failure := check_reference(want):
        return failure
    for device in devices:
        if failure := compare(
            case, device, worker.run(case, device, dump_folder), want
        ):
            return failure
    return None
