"""What comes before a kernel runs: planning a mask, and building IR."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from case import TOLERANCES, Array, Case, Contender, Contest
from jax.experimental.pallas.ops.tpu import splash_attention as splash
from jax.experimental.pallas.ops.tpu.splash_attention.splash_attention_mask_info import (
    process_mask,
)

import kernelc
from kernelc import masks

BLOCK = 128
BUILD = Path(os.environ.get("KERNELC_BUILD_DIR", Path(__file__).parents[2] / "build"))

# Prints the peak memory in kB after the compiler has run, and after the plan.
PLAN_IN_NEW_PROCESS = r"""
import re, sys
from kernelc import masks
for length in 1, int(sys.argv[1]):
    plan = masks.causal().plan(length, length)
    print(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
"""


def prepare_plan(length: int) -> Contest:
    def classify() -> Array:
        rows = length // BLOCK
        return (np.tri(rows, dtype=np.int8) + np.tri(rows, k=-1, dtype=np.int8))[None]

    theirs = splash.MultiHeadMask([splash.CausalMask((length, length))])
    return Contest(
        classify,
        {
            "kernelc": Contender(
                lambda: masks.causal().plan(length, length), masks.Plan.to_array
            ),
            "process_mask": Contender(
                lambda: process_mask(theirs, (BLOCK, BLOCK)),
                lambda returned: returned[0].block_mask,
                reset=process_mask.func.cache_clear,
            ),
        },
    )


def prepare_long_plan(length: int) -> Contest:
    def describe_memory() -> str:
        command = [sys.executable, "-c", PLAN_IN_NEW_PROCESS, str(length)]
        before, after = (int(n) / 1e3 for n in subprocess.check_output(command).split())
        verdict = "met" if after - before <= 100 else "MISSED"
        return (
            f"the plan takes {after - before:.1f} MB (<= 100 {verdict}), beside the "
            f"{before:.0f} MB of Python and the compiler"
        )

    rows = length // BLOCK
    planning = Contender(
        lambda: masks.causal().plan(length, length),
        lambda plan: [plan.count("partial"), plan.count("full")],
    )
    return Contest(
        lambda: [rows, rows * (rows - 1) // 2],
        {"kernelc": planning},
        note=describe_memory,
    )


def prepare_splash(step: str) -> Contest:
    """Multi-query attention under a random mask, as in JAX's benchmark."""
    random = np.random.default_rng(0)
    q, k, v = (random.random((n, 1024, 128), np.float32) for n in (2, 1, 1))
    allowed = splash.make_random_mask((1024, 1024), sparsity=0.5, seed=0)

    def attend() -> Array:
        weights = np.exp(q.astype(np.float64) @ k.mT) * allowed
        return np.asarray(weights @ v / weights.sum(-1, keepdims=True))

    # It ends when this process drops the pipe.
    builder = subprocess.Popen(
        [BUILD / "bin" / "splash-builder"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=1,
        text=True,
    )

    def build(module_path: str = "") -> None:
        assert builder.stdin and builder.stdout
        print(module_path, file=builder.stdin)
        if builder.stdout.readline() != "built\n":
            raise RuntimeError("splash-builder has failed")

    def run_ours(_: None) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            build(f"{folder}/splash.kmod")
            kernel = kernelc.load(f"{folder}/splash.kmod").attention
        return kernel(q[None], k[None], v[None], allowed)[0][0]

    mask = splash.MultiHeadMask([splash.NumpyMask(allowed)] * 2)
    function = jax.jit(splash.make_splash_mqa_single_device(mask))
    inputs = jax.device_put([q, k[0], v[0]])
    traced = function.trace(*inputs)
    theirs = {
        "trace": lambda: function.trace(*inputs),
        "lower": lambda: traced.lower(lowering_platforms=("tpu",)),
    }
    return Contest(
        attend,
        {
            "kernelc": Contender(build, run_ours),
            # Nothing here can run a TPU's program, so only its shape is checked.
            f"jax_{step}": Contender(
                theirs[step],
                lambda stage: stage.out_info.shape,
                reset=jax.clear_caches,
                expected=lambda: q.shape,
            ),
        },
        TOLERANCES["f32"],
    )


def cases(small: bool) -> Iterator[Case]:
    short, long = (512, 4096) if small else (32768, 1048576)
    for name, prepare, target, quick in [
        (f"plan/causal/{short}", functools.partial(prepare_plan, short), 1000, True),
        (f"plan/causal/{long}", functools.partial(prepare_long_plan, long), None, True),
        ("splash_ir/trace", functools.partial(prepare_splash, "trace"), 20, True),
        ("splash_ir/lower", functools.partial(prepare_splash, "lower"), 1, False),
    ]:
        yield Case(name, prepare, None if small else target, quick)
