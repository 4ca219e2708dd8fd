"""Runs the kernels of test/corpus: `interp` against NumPy, the rest against `interp`."""

import functools
import itertools
import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from corpus import KERNELS
from corpus.support.expected import describe_mismatch

import tools


@dataclass(frozen=True)
class Device:
    name: str
    # Given a file of IR and a path to write, gives the file that kernel-run takes.
    build: Callable[..., Path]
    options: tuple[str, ...]
    # Ways to launch, all of which must give the same bits.
    schedules: tuple[tuple[str, ...], ...] = ((),)
    # Whether the layout of the arrays selects other code.
    has_variants: bool = True
    # Whether even one program runs on several threads.
    has_threads: bool = False
    reports_out_of_bounds: bool = False
    only_in_full_run: bool = False
    # Without `--full`, it runs one kernel in this many.
    sampling: int = 1

    def samples(self, kernel):
        return zlib.crc32(kernel.id.encode()) % self.sampling == 0


def normalize(source, target):
    tools.run(
        "kernel-opt",
        source,
        "--kernel-normalize",
        "--mlir-print-debuginfo",
        "-o",
        target,
    )
    return target


def interpreter(name, build):
    return Device(
        name,
        build,
        ("--device=interp",),
        has_variants=False,
        reports_out_of_bounds=True,
    )


def cpu(level):
    return Device(
        f"cpu-{level.name}",
        level.compile,
        ("--device=cpu",),
        schedules=(("--threads=3",), ("--threads=1",)),
        only_in_full_run=level == tools.GENERIC and len(LEVELS) > 1,
    )


def simulator(level, sampling):
    def build(source, module):
        tools.assemble(level.compile(source, module), level.target)
        return module

    return Device(
        f"sim-{level.name}",
        build,
        (f"--device={level.device}",),
        schedules=(("--sim-seed=1",), ("--sim-seed=2",)),
        has_threads=True,
        sampling=sampling,
    )


LEVELS = tools.runnable_cpu_levels()
INTERPRETER = interpreter("interp", lambda source, target: source)
DEVICES = [
    INTERPRETER,
    interpreter("normalized", normalize),
    *map(cpu, LEVELS),
    simulator(tools.SM_80, sampling=5),
    simulator(tools.SM_90A, sampling=19),
]


@dataclass
class Result:
    outputs: list[np.ndarray]
    printed: list[str]
    traced: list[tuple]
    error: str


def launch(device, file, case, directory, schedule=(), layout="C", trace=True):
    options = [*device.options, *schedule]
    trace_file = directory / "trace.json"
    trace = trace and case.expected.traced
    if trace:
        options += ["--trace", trace_file]
    outputs, done = tools.launch(
        file,
        [np.asarray(array, order=layout) for array in case.inputs],
        len(case.output_names),
        directory,
        *options,
        status=1 if case.expected.failure else 0,
    )
    events = json.loads(trace_file.read_text())["traceEvents"] if trace else []
    traced = [
        (event["name"], event["args"]["point"], event["args"]["value"])
        for event in events
        if event.get("cat") == "trace_value"
    ]
    return Result(outputs, done.stdout.splitlines(), traced, done.stderr)


def from_reference(case):
    expected = case.expected
    outputs = [rule.values for rule in expected.outputs]
    return Result(outputs, expected.printed, expected.traced, "")


def check(case, got, want, context, trace=True):
    rules = case.expected.outputs
    names = case.output_names[: len(rules)]
    faults = [
        f"%{name} {fault}"
        for name, *compared in zip(names, rules, got.outputs, want.outputs, strict=True)
        if (fault := describe_mismatch(*compared))
    ]
    if faults:
        pytest.fail("\n".join([context, *faults]), pytrace=False)
    assert got.printed == want.printed, context
    assert got.traced == (want.traced if trace else []), context
    assert case.expected.failure in got.error, context
    if case.expected.failure and want.error:
        assert got.error == want.error, context


@functools.lru_cache(maxsize=1)
def prepare(kernel, root):
    """Writes a kernel to a file of its own. Gives that, and its cases."""
    text, cases = kernel.load()
    source = root / f"{kernel.id}.mlir"
    source.write_text(text)
    return source, cases


@functools.lru_cache(maxsize=1)
def interpret(kernel, root):
    source, cases = prepare(kernel, root)
    return [launch(INTERPRETER, source, case, root / "interp") for case in cases]


@pytest.fixture(autouse=True)
def keep_layouts(monkeypatch):
    """Copying arrays to a GPU would otherwise put them in row-major order."""
    monkeypatch.setenv("KERNELC_GPU_KEEP_LAYOUTS", "1")


@pytest.fixture(autouse=True)
def small_chip(monkeypatch):
    """On a whole one, no block of a persistent grid would get a second program."""
    monkeypatch.setenv("KERNELC_SIM_MULTIPROCESSORS", "2")


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("corpus", numbered=False)


def pytest_generate_tests(metafunc):
    full = metafunc.config.getoption("--full")

    def chosen(items):
        return [item for item in items if full or not item.only_in_full_run]

    if "device" in metafunc.fixturenames:
        # Tests of one kernel stay together, and share the interpreter's results.
        pairs = [
            pytest.param(kernel, device, id=f"{kernel.id}-{device.name}")
            for kernel, device in itertools.product(chosen(KERNELS), chosen(DEVICES))
            if not (kernel.out_of_bounds and device.reports_out_of_bounds)
            and (full or device.samples(kernel))
        ]
        metafunc.parametrize("kernel, device", pairs)


def plan_launches(device, source, case, thorough, full):
    """Yields each layout of the inputs, with the schedules to run it under."""
    first = device.schedules[:1]
    is_concurrent = device.has_threads or "kernel.grid (%" in source.read_text()
    yield "C", device.schedules if thorough and is_concurrent else first
    if thorough and device.has_variants and any(a.ndim > 1 for a in case.inputs):
        yield "F", device.schedules if full and is_concurrent else first


def test_kernel(kernel, device, root, tmp_path, full):
    source, cases = prepare(kernel, root)
    if device is INTERPRETER:
        for case, result in zip(cases, interpret(kernel, root), strict=True):
            check(case, result, from_reference(case), f"{source} with {case.label}")
        return

    file = device.build(source, tmp_path / "built")
    oracle = (
        map(from_reference, cases) if kernel.out_of_bounds else interpret(kernel, root)
    )
    for number, (case, want) in enumerate(zip(cases, oracle, strict=True)):
        context = f"{source} with {case.label} (case {number})"
        thorough = full or number == 0
        for layout, schedules in plan_launches(device, source, case, thorough, full):
            bits = set()
            for schedule in schedules:
                got = launch(device, file, case, tmp_path, schedule, layout)
                check(case, got, want, f"{context}, {layout} order {schedule}")
                bits.add(tuple(array.tobytes() for array in got.outputs))
            assert len(bits) == 1, f"{context}: the bits depend on the schedule"
        if thorough and case.expected.traced:
            got = launch(device, file, case, tmp_path, trace=False)
            check(case, got, want, f"{context}, untraced", trace=False)


@pytest.mark.parametrize(
    "kernel", [k for k in KERNELS if k.out_of_bounds], ids=lambda k: k.id
)
def test_interpreter_rejects(kernel, root, tmp_path):
    source, (case, *_) = prepare(kernel, root)
    arrays = case.inputs, len(case.output_names)
    _, done = tools.launch(source, *arrays, tmp_path, *INTERPRETER.options, status=1)
    assert re.search(rf"{source.name}:\d+:\d+: .*grid point", done.stderr)


@pytest.mark.parametrize("topic", sorted({k.id.partition("-")[0] for k in KERNELS}))
def test_compiles_for_avx512(topic, root, tmp_path, full):
    """Even a host that cannot run this code can check that it is produced."""
    kernels = [k for k in KERNELS if k.id.startswith(f"{topic}-")]
    for kernel in kernels if full else kernels[:1]:
        source, _ = prepare(kernel, root)
        assert (
            tools.AVX512_BF16.compile(source, tmp_path / kernel.id).stat().st_size > 0
        )


def declared_ops(header):
    pattern = r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("([\w.]+)"\)'
    ops = set(re.findall(pattern, header.read_text()))
    assert ops, f"{header} declares no ops"
    return ops


def test_every_op_is_in_the_default_run():
    cache = (tools.BUILD / "CMakeCache.txt").read_text()
    upstream = (
        Path(re.search(r"^MLIR_DIR:\w+=(.*)", cache, re.M)[1]).resolve().parents[2]
    )
    ops = declared_ops(tools.BUILD / "include/Dialect/Kernel/IR/Ops.h.inc")
    for dialect in ("Arith", "Math"):
        ops |= declared_ops(
            upstream / f"include/mlir/Dialect/{dialect}/IR/{dialect}Ops.h.inc"
        )
    # The verifier rejects these two, and the scf ops not named here.
    ops -= {"arith.scaling_extf", "arith.scaling_truncf"}
    ops |= {"scf.for", "scf.if", "scf.while", "scf.index_switch"}

    for kernel in KERNELS:
        if not kernel.only_in_full_run and not kernel.out_of_bounds:
            code = re.sub(r"//.*", "", kernel.load()[0])
            ops -= set(re.findall(r"[a-z][\w.]+", code))
    assert not ops
