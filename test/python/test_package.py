"""Modules, reports, threads and processes, from Python."""

import contextlib
import io
import json
import logging
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from package_support import KERNELS, get_ir, get_kernel, run_python

import kernelc
import tools
from kernelc import _compiler

X = np.arange(12, dtype=np.float32).reshape(3, 4)
both_devices = pytest.mark.parametrize("device", ["cpu", "interp"])


def test_a_module_of_several_kernels():
    module = kernelc.compile(KERNELS, device="interp")
    assert list(module) == ["axpy", "double", "count", "report", "lookup", "meet"]
    assert module.double is module["double"]
    assert repr(module.count) == (
        "<kernelc.Kernel count(numbers: out [N] i32, next: inout [] i32)>"
    )
    assert_array_equal(module.double(X), 2 * X)
    with pytest.raises(AttributeError, match="no kernel 'triple'; it has axpy, double"):
        module.triple(X)


def test_a_kernel_may_have_the_name_of_a_method():
    module = kernelc.compile(get_ir("double").replace("@double", "@save"), "interp")
    assert_array_equal(module["save"](X), 2 * X)
    assert not isinstance(module.save, kernelc.Kernel)


@pytest.mark.parametrize(
    ("source", "device", "message"),
    [
        ("kernel.func @f() {\n  oops\n}", "cpu", "<string>:2:3: error: "),
        ("missing.mlir", "cpu", "missing.mlir"),
        ("", "cpu", "kernel"),
        (get_ir("double"), "gpu", "unknown device 'gpu': expected one of cpu, interp"),
    ],
    ids=["syntax", "no file", "empty", "device"],
)
def test_compile_errors(source, device, message):
    with pytest.raises(kernelc.CompileError, match=message):
        kernelc.compile(source, device)


def test_remarks_are_logged(caplog):
    with caplog.at_level(logging.INFO, "kernelc"):
        kernelc.compile(get_ir("count").replace(" sequential", ""))
    assert "axis 0 runs sequentially" in caplog.text


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("modules") / "saved.kmod"
    kernelc.compile(get_ir("double") + get_ir("report"), "interp").save(path)
    return path


def test_loading_needs_neither_llvm_nor_jax(saved):
    program = """
        import sys, kernelc, numpy as np

        module = kernelc.load(sys.argv[1])
        print(module.double(np.float32([[1, 2], [3, 4]]).T).tolist())
        with kernelc.trace() as trace:
            module.report(np.int32([7]))
        print(trace.values[0].value)
        libraries = open("/proc/self/maps").read()
        assert "libkernelc_runtime" in libraries
        for name in "libLLVM", "libMLIR", "kernelc/_compiler", "jaxlib":
            assert name not in libraries, name
    """
    assert run_python(program, saved) == "[[2.0, 6.0], [4.0, 8.0]]\nx[0] = 7\n7\n"


def test_module_files(saved, tmp_path):
    copy = tmp_path / "copy.kmod"
    kernelc.load(saved).save(copy)
    assert copy.read_bytes() == saved.read_bytes()
    assert_array_equal(kernelc.compile(copy, "interp").double(X), 2 * X)
    (doubled,), _ = tools.launch(copy, [X], 1, tmp_path, "--kernel=double")
    assert_array_equal(doubled, 2 * X)

    copy.write_bytes(saved.read_bytes()[:-1])
    for path in copy, KERNELS, tmp_path / "missing":
        with pytest.raises(kernelc.ModuleFileError, match=path.name):
            kernelc.load(path)
    with pytest.raises(kernelc.ModuleFileError, match="nowhere"):
        kernelc.load(saved).save(tmp_path / "nowhere" / "a.kmod")
    with pytest.raises(ValueError, match="only the levels that it was saved with"):
        kernelc.load(saved).save(copy, cpu_isas=["generic"])


def test_saving_for_another_level(tmp_path, monkeypatch):
    module = kernelc.compile(get_ir("double"), "interp")
    # Not UTF-8.
    path = tmp_path / os.fsdecode(b"\xff.kmod")
    with pytest.raises(kernelc.CompileError, match="avx3"):
        module.save(path, cpu_isas=["avx3"])
    module.save(path, cpu_isas=["generic"])
    monkeypatch.setenv("KERNELC_CPU_ISA", "generic")
    assert_array_equal(kernelc.load(path).double(X), 2 * X)


@both_devices
def test_prints_and_asserts(device):
    report = get_kernel("report", device)
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert report(np.int32([4, 5])) is None
        message = r"<string>:7:5: assertion failed at grid point \(1\): a value is"
        with pytest.raises(kernelc.LaunchError, match=message):
            report(np.int32([6, -1, 7]))
    assert output.getvalue() == "x[0] = 4\nx[1] = 5\nx[0] = 6\n"

    output.close()
    with (
        contextlib.redirect_stdout(output),
        pytest.raises(kernelc.LaunchError, match="cannot print.*closed file"),
    ):
        report(np.int32([4]))


def test_the_interpreter_reports_with_an_exception():
    with pytest.raises(kernelc.LaunchError, match="(?s)<string>:6:.*out-of-bounds"):
        get_kernel("lookup", "interp")(np.int32(2), np.int32([1, 2]))


@both_devices
def test_trace(device, tmp_path):
    report = get_kernel("report", device)
    report(np.int32([1]))
    with kernelc.trace() as outer:
        report(np.int32([2, 3]))
        assert len(outer.values) == 2
        with kernelc.trace() as inner, pytest.raises(kernelc.LaunchError):
            report(np.int32([4, -1]))
        get_kernel("double", device)(X)
    report(np.int32([5]))

    assert inner.values == [
        kernelc.TraceValue(label="x", value=4, point=(0,), kernel="report")
    ]
    assert [(v.value, v.point) for v in outer.values] == [
        (2, (0,)),
        (3, (1,)),
        (4, (0,)),
    ]

    outer.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    instants = [event for event in events if event["ph"] == "i"]
    assert [event["args"]["value"] for event in instants] == [2, 3, 4]
    spans = [event for event in events if event["ph"] == "X"]
    assert {span["name"] for span in spans} == {"report", "double"}
    # The launches share a clock.
    doubling = min(span["ts"] for span in spans if span["name"] == "double")
    assert instants[1]["ts"] < instants[2]["ts"] < doubling


def test_traced_values_keep_their_types():
    values = {"i1": True, "i8": -3, "i64": -(2**63), "bf16": 1.5, "f64": 0.1}
    body = "\n".join(
        f"%{name} = arith.constant {'1' if name == 'i1' else value} : {name}\n"
        f'kernel.trace_value "{name}", %{name} : {name}'
        for name, value in values.items()
    )
    ir = f"kernel.func @f(%x: in [] i32) {{ kernel.grid (%i in 1) {{ {body} }} }}"
    with kernelc.trace() as trace:
        kernelc.compile(ir, "interp").f(np.int32(0))
    assert repr({v.label: v.value for v in trace.values}) == repr(values)


def test_a_launch_uses_every_core():
    cores = len(os.sched_getaffinity(0))
    _, seen = get_kernel("meet")(
        np.int32(cores), np.zeros((), np.int32), sizes={"P": cores}
    )
    assert seen.tolist() == [cores] * cores


def test_a_launch_releases_the_gil():
    meet, arrived = get_kernel("meet"), np.zeros((), np.int32)
    with ThreadPoolExecutor(2) as threads:
        results = threads.map(
            lambda _: meet(np.int32(2), arrived, sizes={"P": 1}), range(2)
        )
        assert [seen.tolist() for _, seen in results] == [[2], [2]]


def test_compiling_releases_the_gil():
    source = _compiler.Source.parse(get_ir("lookup"), "lookup")
    begun = threading.Event()
    thread = threading.Thread(target=begun.wait)
    interval = sys.getswitchinterval()
    # Now a thread gets the GIL only if another gives it up.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        begun.set()
        assert any(source.compile("cpu") and not thread.is_alive() for _ in range(100))
    finally:
        sys.setswitchinterval(interval)


def test_threads_share_a_kernel():
    # They also race to build its other variants.
    double = kernelc.compile(get_ir("double")).double
    inputs = [(X + i).T if i % 2 else X + i for i in range(200)]
    with ThreadPoolExecutor(4) as threads:
        for x, result in zip(inputs, threads.map(double, inputs), strict=True):
            assert_array_equal(result, 2 * x)


def test_fork_and_exit_while_other_threads_launch():
    run_python("""
        import io, os, sys, threading, time, numpy as np
        from package_support import get_kernel

        sys.stdout = io.StringIO()
        report, numbers = get_kernel("report"), np.arange(50, dtype=np.int32)

        def keep_launching():
            while True:
                report(numbers)

        for _ in range(3):
            threading.Thread(target=keep_launching, daemon=True).start()
        for _ in range(3):
            time.sleep(0.01)
            if os.fork() == 0:
                report(numbers)
                x = np.ones((9, 9), np.float32)
                sys.exit(int(get_kernel("double")(x).sum() != 162))
            assert os.wait()[1] == 0
    """)


def test_the_examples_of_the_manual(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(tools.ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    page = (tools.ROOT / "docs/python.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, names)
    assert_array_equal(names["c"], np.full((300, 300), 200))
    assert capsys.readouterr().out.endswith("trace_value (1,) running sum 100.0\n")
