"""Ctrl-C. The work would never end by itself, so a miss is a hang, not a delay.

Functions named `child_*` run in a process of their own.
"""

import contextlib
import io
import os
import signal
import subprocess
import threading
import time
from functools import partial
from itertools import product
from pathlib import Path

import limit_kernels
import numpy as np
import pytest
from package_support import call_in_child

import kernelc
import tools
from kernelc import ops

KERNELS = Path(__file__).with_name("endless_kernels.mlir")
DEVICES = ["interp", "cpu", "sim:sm_80", "sim:sm_90a"]


def interrupt_when(is_due):
    def watch():
        while not is_due():
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def interrupted(is_due=None):
    """Sends SIGINT, by default once the block has used some CPU time."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    due = time.process_time() + 0.03
    with pytest.raises(KeyboardInterrupt) as caught:
        interrupt_when(is_due or (lambda: time.process_time() > due))
        yield
    assert caught.value.__context__ is None


def count(kernel, n, threads=2):
    return kernel(np.int64(n), np.zeros((), np.int64), threads=threads)


def child_launches():
    for device in DEVICES:
        module = kernelc.compile(KERNELS, device)
        for name in module:
            for threads in (1, 2) if device == "cpu" else (2,):
                assert count(module[name], 9) == 9
                with interrupted():
                    count(module[name], 2**62, threads)
                assert count(module[name], 9) == 9


def test_a_launch_is_interrupted_and_the_kernel_still_works():
    call_in_child(child_launches)


def child_printing():
    text = KERNELS.read_text().replace(
        "sequential) {", 'sequential) {\nkernel.print "here"', 1
    )
    for device in "interp", "cpu":
        steps = kernelc.compile(text, device).steps
        with contextlib.redirect_stdout(io.StringIO()) as printed, interrupted():
            count(steps, 2**62)
        assert printed.getvalue().startswith("here\n")


def test_an_interrupted_launch_shows_what_it_printed():
    call_in_child(child_printing)


def child_own_handler():
    steps = kernelc.compile(KERNELS).steps
    assert count(steps, 9) == 9
    heard = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: heard.set())
    interrupt_when(lambda: True)
    while not heard.is_set():
        assert count(steps, 10**6) == 10**6

    # Nor does Ctrl-C concern other threads.
    results, is_over = [], threading.Event()

    def keep_counting():
        while not is_over.is_set():
            results.append(None)
            results[-1] = count(steps, 10**6)

    thread = threading.Thread(target=keep_counting)
    thread.start()
    with interrupted():
        count(steps, 2**62)
    is_over.set()
    thread.join()
    assert all(result == 10**6 for result in results)


def test_a_signal_that_raises_nothing_stops_nothing():
    call_in_child(child_own_handler)


def child_compilations(folder):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    saved = Path(folder, "k.kmod")
    ir, x, y = limit_kernels.nested_dots(4)
    # So many that the signal comes long before the last.
    many = "".join(ir.replace("@k", f"@k{i}") for i in range(40))
    module = kernelc.compile(many, "interp")
    works = [
        lambda: kernelc.compile(many, "cpu"),
        lambda: kernelc.compile(many, "sim:sm_90a"),
        lambda: module.save(saved, targets=["cpu", "sm_80"]),
    ]
    # The dump tells when MLIR begins, and when LLVM does.
    for number, (work, stage) in enumerate(product(works, ["0-input", "*llvm"])):
        dump = Path(folder, str(number))
        os.environ["KERNELC_DUMP_DIR"] = str(dump)
        with interrupted(partial(has_dumped, dump, stage)):
            work()
        assert len(list(dump.glob("*/*/*llvm.mlir"))) < 40
    assert not saved.exists()
    np.testing.assert_array_equal(kernelc.compile(ir).k(x), y)


def has_dumped(folder, stage):
    return any(folder.glob(f"*/*/{stage}.mlir"))


def test_a_compilation_is_interrupted(tmp_path):
    call_in_child(child_compilations, tmp_path)


def child_tuning(folder):
    cache = Path(folder)
    os.environ.update(KERNELC_CACHE="1", KERNELC_CACHE_DIR=folder)
    a = np.ones((512, 512), np.float32)
    with interrupted(lambda: any(cache.glob("*.kmod"))), ops.autotune(progress=False):
        ops.matmul(a, a)
    assert not list(cache.glob("*.note"))
    np.testing.assert_array_equal(ops.matmul(a, a), 512 * a)


def test_an_interrupted_search_remembers_no_winner(tmp_path):
    call_in_child(child_tuning, tmp_path)


def read_cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("tool", ["kernel-run", "kernel-translate"])
def test_an_interrupted_tool_changes_no_file(tool, tmp_path):
    np.save(tmp_path / "n.npy", np.int64(2**62))
    ir = limit_kernels.nested_dots(64)[0]
    slow = "".join(ir.replace("@k", f"@k{i}") for i in range(10))
    (tmp_path / "slow.mlir").write_text(slow)
    (tmp_path / "result").write_text("old")
    before = set(tmp_path.iterdir())
    arguments = ["slow.mlir", "-o", "result"]
    if tool == "kernel-run":
        arguments = [KERNELS, "--kernel=programs", "--input", "n.npy", "n.npy"]
        arguments += ["--output=result", "--trace=trace.json"]
    command = ["env", "--default-signal", tools.BUILD.resolve() / "bin" / tool]
    process = subprocess.Popen([*command, *arguments], cwd=tmp_path)
    try:
        while process.poll() is None and read_cpu_seconds(process.pid) < 0.25:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(tools.TIMEOUT_SECONDS) == -signal.SIGINT
    finally:
        process.kill()
    assert set(tmp_path.iterdir()) == before
    assert (tmp_path / "result").read_text() == "old"
