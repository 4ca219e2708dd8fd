"""Faults that show whether the generator finds one, survives it and shrinks it."""

import os
from dataclasses import replace

from devices import INTERPRETER, launch


def miscompile(case, device, *rest):
    """Reverse scans run forwards."""
    if device != INTERPRETER:
        case = replace(case, text=case.text.replace(" reverse :", " :"))
    return launch(case, device, *rest)


def crash(case, device, *rest):
    if device != INTERPRETER and "kernel.transpose" in case.text:
        os.abort()
    return launch(case, device, *rest)


def hang(case, device, *rest):
    while device != INTERPRETER:
        pass
    return launch(case, device, *rest)


def misreport(case, device, *rest):
    """The end of the prints, and the last trace value, are lost."""
    outcome = launch(case, device, *rest)
    if device == INTERPRETER:
        return outcome
    return replace(outcome, printed=outcome.printed[:-1], traced=outcome.traced[:-1])


FAULTS = {each.__name__: each for each in (miscompile, misreport, crash, hang)}
