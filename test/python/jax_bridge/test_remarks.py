"""The compiler's remarks name the line of the Pallas kernel."""

import inspect
import logging
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import pallas as pl

import kernelc.jax


def gathers(x_ref, y_ref):
    places = x_ref[...].astype(jnp.int32)
    found = x_ref[1, places]  # Slow.
    y_ref[...] = found


def outgrows_the_cache(x_ref, y_ref):
    x = x_ref[...]
    weights = jnp.exp(x)  # Slow.
    y_ref[...] = weights / weights.sum(0)


def outgrows_the_registers(x_ref, y_ref):
    powers = [x_ref[...]]
    for _ in range(40):
        powers.append(powers[-1] * powers[0])
    result = powers.pop()
    while powers:
        result = result - powers.pop()
    y_ref[...] = result  # Slow.


@pytest.mark.parametrize(
    ("kernel", "side", "words"),
    [
        (gathers, 64, "this gathers"),
        (outgrows_the_cache, 1024, "this tile leaves the cache: it takes 4096 KiB"),
        (outgrows_the_registers, 64, "tiles leave the registers"),
    ],
)
def test_remark(kernel, side, words, caplog):
    x = np.ones((side, side), np.float32)
    with kernelc.jax.use("cpu"), caplog.at_level(logging.INFO, "kernelc"):
        pl.pallas_call(kernel, jax.ShapeDtypeStruct(x.shape, x.dtype))(x)
    lines, first = inspect.getsourcelines(kernel)
    line = first + next(i for i, text in enumerate(lines) if "# Slow." in text)
    (remark,) = (each.getMessage() for each in caplog.records if each.name == "kernelc")
    assert re.match(rf".*test_remarks.py:{line}:\d+: remark: {words}", remark)
