"""Bad PTX gives an error with its place, and never a crash."""

import random
import re

import numpy as np
import pytest
from simulated import DriverError, Simulator, module, nvcc


@pytest.mark.parametrize(
    ("body", "column", "message"),
    [
        ("frob.u32 r0;", 1, "unknown instruction 'frob.u32'"),
        ("add.fast.u32 r0, r0, 1;", 1, "cannot take .fast"),
        ("add.b32 r0, r0, 1;", 1, "cannot take .b32"),
        ("mul.u32 r0, r0, 1;", 1, "needs one of .lo .hi .wide"),
        ("cvt.f32.s32 r0, r0;", 1, "needs one of .rn"),
        ("add.rn.bf16 h0, h0, h0;", 1, "needs .target sm_90"),
        ("wgmma.fence.sync.aligned;", 1, "needs .target sm_90a"),
        ("tcgen05.fence::before_thread_sync;", 1, "unknown instruction"),
        ("add.u32 r0, r16, 1;", 13, "'r16' is not declared"),
        ("add.u32 r0, d0, 1;", 13, "'d0' cannot hold a .u32"),
        ("add.u32 r0, r0;", 15, "expected another operand"),
        ("add.u32 r0, r0, 1, 2;", 18, "expected ';'"),
        ("add.u32 r0, r0, 1.5;", 17, "not of type .u32"),
        ("mov.u32 r0, 0x;", 13, "malformed number"),
        ("ld.global.u32 r0, [memory];", 20, "is not in .global memory"),
        ("{ INNER: ret; } bra INNER;", 21, "unknown label 'INNER'"),
        (".reg .b32 t;", 11, "declared twice"),
        (".local .b8 big[600000];", 12, "does not fit"),
    ],
)
def test_errors(body, column, message):
    ptx = module(body)
    line = ptx.splitlines().index(body) + 1
    with pytest.raises(
        DriverError,
        match=f"INVALID_PTX line {line}, column {column}: .*{re.escape(message)}",
    ):
        Simulator().start().load(ptx)


def test_damaged_text_loads_or_is_refused(full):
    text = nvcc("cooperation.cu")
    head = text[: text.index(".address_size 64")] + ".address_size 64\n"
    kernels = re.findall(r"^\.visible \.entry.*?^}", text, re.S | re.M)
    generator, refused, count = random.Random(0), 0, 20000 if full else 1500
    for _ in range(count):
        tokens = re.findall(r"\s+|[.%]?\w+|.", generator.choice(kernels))
        at = generator.randrange(len(tokens))
        tokens[at : at + generator.choice([0, 1, 1, 3, 10**6])] = generator.choices(
            tokens, k=generator.randrange(3)
        )
        try:
            Simulator().start().load(head + "".join(tokens))
        except DriverError as error:
            assert re.search(r"INVALID_PTX line \d+, column \d+: ", str(error))
            refused += 1
    assert count / 2 < refused < count


def test_damaged_kernels_run_or_are_reported(full):
    """Swapping one operand for another often leaves a kernel valid, but wrong."""
    text = nvcc("cooperation.cu")
    text = text[: text.index(".visible .entry float16")]
    operands = list(re.finditer(r"(%rd|%r|%p|\$L__BB\d+_|(?<=, ))\d+(?=[,;\]])", text))
    generator, reports = random.Random(0), set()
    for _ in range(3000 if full else 300):
        victim = generator.choice(operands)
        ptx = (
            text[: victim.start()]
            + f"{victim[1]}{generator.randrange(12)}"
            + text[victim.end() :]
        )
        name = re.findall(r"\.entry (\w+)", ptx[: victim.start()])[-1:] or ["calls"]
        arrays = [np.zeros(1024, np.int32)] * 5
        try:
            Simulator(limit=100_000).start().run(
                ptx, name[0], *arrays, grid=2 if name == ["lastBlock"] else 1, block=32
            )
        except DriverError as error:
            reports.add(re.match(r"\w+ ([a-z ]+)", str(error))[1])
    assert {"out of bounds", "race", "divergence"} <= reports
