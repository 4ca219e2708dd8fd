"""scripts/gpu-check, with the simulator for a GPU."""

import os
import subprocess
import zipfile

import pytest
from cuda_support import DRIVER

import tools

# Arrays that are updated, bf16, prints, traces, a failure and a wild access.
SAMPLE = [
    "atomics-spin_lock",
    "examples-snake",
    "examples-trace_value",
    "reports-asserts",
    "reports-print_order",
    "dots-scratch_accumulator-bf16-7-83-17",
    "wild-wild_blocks",
]


def run(*arguments, cwd, **variables):
    return subprocess.run(
        [tools.ROOT / "scripts/gpu-check", *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": ""} | variables,
        capture_output=True,
        text=True,
        timeout=tools.TIMEOUT_SECONDS,
    )


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu-check")
    options = "bundle", "sample.zip", f"--filter=^({'|'.join(SAMPLE)})$"
    done = run(*options, cwd=folder, KERNELC_BUILD_DIR=str(tools.BUILD.resolve()))
    assert done.returncode == 0, done.stderr
    return folder / "sample.zip"


def test_a_bundle_passes_on_both_targets(bundle, tmp_path):
    done = run(bundle, "--device=sim:sm_90a", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "gpu-check.md").read_text() == done.stdout
    assert "(simulated)" in done.stdout
    assert f"{2 * len(SAMPLE)} of {2 * len(SAMPLE)} passed" in done.stdout


def test_the_launcher_needs_no_llvm():
    library = tools.BUILD / "tools/gpu-check/libgpu-check-launcher.so"
    needs = subprocess.check_output(["ldd", library], text=True)
    assert "libc.so" in needs
    assert "LLVM" not in needs and "MLIR" not in needs


def test_it_goes_on_after_each_kind_of_failure(bundle, tmp_path):
    with zipfile.ZipFile(bundle) as whole:
        files = {name: whole.read(name) for name in whole.namelist()}
    wrong = (
        files["kernels/examples-snake.mlir"]
        .decode()
        .replace("arith.addf", "arith.mulf")
    )
    (tmp_path / "wrong.mlir").write_text(wrong)
    module = tmp_path / "wrong.kmod"
    tools.run(
        "kernel-translate", tmp_path / "wrong.mlir", "--target=sm_80", "-o", module
    )
    files["kernels/examples-snake.sm_80.kmod"] = module.read_bytes()
    files["kernels/atomics-spin_lock.sm_80.kmod"] = b"rubbish"
    # These pickles call os.abort() and time.sleep(999).
    files["kernels/crash.cases"] = b"cos\nabort\n(tR."
    files["kernels/hang.cases"] = b"ctime\nsleep\n(I999\ntR."
    with zipfile.ZipFile(tmp_path / "broken.zip", "w") as broken:
        for name, data in files.items():
            broken.writestr(name, data)

    done = run(
        *("broken.zip", "--only=checks", "--kernel-seconds=10"),
        cwd=tmp_path,
        KERNELC_CUDA_DRIVER=str(DRIVER),
    )
    assert done.returncode == 1
    assert f"{len(SAMPLE) - 2} of {len(SAMPLE) + 2} passed" in done.stdout
    faults = [line for line in done.stdout.splitlines() if line.startswith("- ")]
    causes = ["module", "status -6", "differs at", "did not end in time"]
    for fault, cause in zip(faults, causes, strict=True):
        assert cause in fault


def test_what_has_no_time_left_is_no_pass(bundle, tmp_path):
    done = run(bundle, "--device=sim:sm_80", "--seconds=0", cwd=tmp_path)
    assert done.returncode == 1
    assert "the time was up" in done.stdout


def test_no_driver(bundle, tmp_path):
    done = run(bundle, cwd=tmp_path, KERNELC_CUDA_DRIVER="/nowhere/libcuda.so.1")
    assert done.returncode == 1
    assert "there is no CUDA driver" in done.stdout
