"""Full disks, kills, forks and long lives lose nothing and hang nothing.

Functions named `child_*` run in a process of their own.
"""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import limit_kernels
import numpy as np
import pytest
from package_support import (
    KERNELS,
    call_in_child,
    get_ir,
    get_kernel,
    start_in_child,
)

import kernelc
import tools
from kernelc import ops

DEVICES = ["interp", "cpu", "sim:sm_80", "sim:sm_90a"]
X = np.arange(12, dtype=np.float32).reshape(3, 4)


def double(device="cpu", padding=0):
    """Compiles anew, and for each `padding` to another entry of the cache."""
    module = kernelc.compile("\n" * padding + get_ir("double"), device)
    np.testing.assert_array_equal(module.double(X), 2 * X)
    return module


def use_cache(folder):
    os.environ.update(KERNELC_CACHE="1", KERNELC_CACHE_DIR=str(folder))


@pytest.fixture
def target(tmp_path):
    """A file that must keep its contents, and gain no neighbour."""
    folder = tmp_path / "results"
    folder.mkdir()
    path = folder / "target"
    path.write_text("old")
    yield path
    assert path.read_text() == "old"
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
        allowed = set()
    except OSError:
        allowed = set(folder.glob(".kernelc-*.tmp"))
    assert set(folder.iterdir()) - allowed == {path}


# A limit on the size of files stands in for a full disk.


@pytest.mark.parametrize("tool", ["kernel-translate", "kernel-opt"])
def test_a_tool_on_a_full_disk_keeps_the_old_file(tool, target):
    command = ["prlimit", "--fsize=100", tools.BUILD / "bin" / tool]
    command += [tools.ROOT / "examples/trace_value.mlir", "-o", target]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == f"{tool}: error: {target}: cannot write: File too large\n"


@contextlib.contextmanager
def full_disk(room=100):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_python_on_a_full_disk_keeps_the_old_file(target):
    with kernelc.trace() as trace:
        module = double()
    descriptors = os.listdir("/proc/self/fd")
    for save, error in [(module.save, kernelc.ModuleFileError), (trace.save, OSError)]:
        with pytest.raises(error, match="cannot write: File too large"), full_disk():
            save(target)
    assert len(os.listdir("/proc/self/fd")) <= len(descriptors)


def child_killed_in_a_write(what, path):
    with kernelc.trace() as trace:
        module = double()
    # This signal ends the process at the first write that finds no room.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with full_disk(0 if what == "cache" else 100):
        if what == "cache":
            use_cache(path)
            double()
        (module if what == "module" else trace).save(path)


def kill_in_a_write(what, path):
    process = start_in_child(child_killed_in_a_write, what, path)
    _, errors = process.communicate(timeout=tools.TIMEOUT_SECONDS)
    assert process.returncode == -signal.SIGXFSZ, errors


@pytest.mark.parametrize("what", ["module", "trace"])
def test_a_kill_during_a_save_keeps_the_old_file(what, target):
    kill_in_a_write(what, target)


def test_a_kill_during_a_store_leaves_the_cache_usable(tmp_path, monkeypatch):
    kill_in_a_write("cache", tmp_path)
    assert [path.suffix for path in tmp_path.iterdir()] == [".tmp"]
    monkeypatch.setenv("KERNELC_CACHE", "1")
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(tmp_path))
    double()
    (entry,) = tmp_path.glob("*.kmod")
    assert list(kernelc.load(entry)) == ["double"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_tool_killed_between_two_outputs_writes_neither(number, target, tmp_path):
    np.save(tmp_path / "zero.npy", np.int32(0))
    os.mkfifo(tmp_path / "pipe")
    command = ["env", "--default-signal", tools.BUILD / "bin/kernel-run", KERNELS]
    command += ["--kernel=count", "--size=N=1000000", "--input", tmp_path / "zero.npy"]
    # It has written the second output by the time it blocks on the first.
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    process = subprocess.Popen([*command, "--output", tmp_path / "pipe", target])
    while process.poll() is None and not has_data(reader):
        time.sleep(0.01)
    process.send_signal(number)
    assert process.wait(tools.TIMEOUT_SECONDS) == -number
    os.close(reader)


def has_data(descriptor):
    with contextlib.suppress(BlockingIOError):
        return os.read(descriptor, 1)


def child_read_only_cache(folder):
    use_cache(folder)
    double()
    (entry,) = Path(folder).iterdir()
    inode = entry.stat().st_ino
    entry.chmod(0o400)
    os.chmod(folder, 0o500)
    # Without its capabilities, root too heeds permissions.
    version = (ctypes.c_uint32 * 2)(0x20080522, 0)
    assert ctypes.CDLL(None).capset(version, (ctypes.c_uint32 * 6)()) == 0
    with pytest.raises(PermissionError):
        Path(folder, "probe").touch()

    double()
    double(padding=1)
    double("sim:sm_80")
    use_cache(Path(folder, "below"))
    double()
    assert [path.stat().st_ino for path in Path(folder).iterdir()] == [inode]
    os.chmod(folder, 0o700)


def test_a_read_only_cache_fails_no_compile(tmp_path):
    call_in_child(child_read_only_cache, tmp_path)


def fork(function, *arguments):
    """Returns a function that waits for the child, and tells if it succeeded."""
    if pid := os.fork():
        return lambda: os.waitpid(pid, 0)[1] == 0
    signal.alarm(tools.TIMEOUT_SECONDS // 2)
    try:
        function(*arguments)
        os._exit(0)
    finally:
        sys.excepthook(*sys.exc_info())
        os._exit(1)


def child_sharing_a_cache(folder):
    double()
    use_cache(folder)
    gate, opener = os.pipe()

    def compile_all(first):
        os.read(gate, 1)
        for step in range(6):
            double(["cpu", "sim:sm_80"][step % 2], (first + step // 2) % 3)

    children = [fork(compile_all, i) for i in range(8)]
    os.write(opener, bytes(8))
    assert all([succeeded() for succeeded in children])


def test_eight_processes_share_a_cache(tmp_path):
    call_in_child(child_sharing_a_cache, tmp_path)
    entries = list(tmp_path.iterdir())
    assert len(entries) == 6
    devices = ["sim:sm_80" if b".entry" in e.read_bytes() else "cpu" for e in entries]
    for entry, device in zip(entries, devices, strict=True):
        np.testing.assert_array_equal(kernelc.load(entry, device).double(X), 2 * X)


def child_forking(folder):
    def launch_everywhere():
        for device in DEVICES:
            result = get_kernel("double", device)(X, threads=2)
            np.testing.assert_array_equal(result, 2 * X)
        np.testing.assert_array_equal(ops.matmul(X, X.T), X @ X.T)

    launch_everywhere()
    assert fork(lambda: (launch_everywhere(), double()))()

    # While another thread is in the simulator.
    is_over = threading.Event()

    def simulate():
        while not is_over.is_set():
            get_kernel("double", "sim:sm_80")(np.ones((16, 16), np.float32))

    thread = threading.Thread(target=simulate)
    thread.start()
    results = [fork(launch_everywhere)() for _ in range(3)]
    is_over.set()
    thread.join()
    assert all(results)

    # While another thread compiles the variant that the child needs.
    ir, x, y = limit_kernels.nested_dots(6)
    os.environ["KERNELC_DUMP_DIR"] = folder
    kernel, strided = kernelc.compile(ir).k, np.repeat(x, 2)[::2]
    thread = threading.Thread(target=kernel, args=[strided])
    thread.start()
    while not any(Path(folder).glob("*/*-strided/1-*")):
        time.sleep(0.001)
    assert fork(lambda: np.testing.assert_array_equal(kernel(strided), y))()
    thread.join()


def test_a_forked_child_launches_and_compiles(tmp_path):
    call_in_child(child_forking, tmp_path)


class HeapUse(ctypes.Structure):
    """The C library's `struct mallinfo2`."""

    _fields_ = [("counts", ctypes.c_size_t * 10)]


def measure_memory():
    """The bytes that malloc has handed out, the resident bytes, and the open files."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapUse
    counts = mallinfo2().counts
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    files = len(os.listdir("/proc/self/fd"))
    return np.array([counts[4] + counts[7], pages * resource.getpagesize(), files])


def child_launching(is_full):
    class Sink:
        write = flush = staticmethod(lambda *_: None)

    sys.stdout = Sink()
    numbers, negative = np.arange(2, dtype=np.int32), np.full(1, -1, np.int32)

    def fail(device):
        with contextlib.suppress(kernelc.LaunchError):
            get_kernel("report", device)(negative)

    def check(name, launch, count):
        for _ in range(200):
            launch()
        before = measure_memory()
        for _ in range(count):
            launch()
        # Below the smallest allocation for each launch.
        growth = measure_memory() - before
        assert (growth <= [min(8 * count, 65536), 2**21, 0]).all(), (name, growth)

    many, few = (100_000, 10_000) if is_full == "True" else (1000, 1000)
    check("ops", partial(ops.softmax, X), many)
    for device in DEVICES[:3]:
        launch = partial(get_kernel("double", device), X[:1, :2], threads=2)
        check(device, launch, 100_000 if device == "cpu" else many)
        check(f"{device} prints", partial(get_kernel("report", device), numbers), few)
        check(f"{device} fails", partial(fail, device), few)


@pytest.mark.uninstrumented
def test_launches_do_not_grow_memory(full):
    call_in_child(child_launching, full)
