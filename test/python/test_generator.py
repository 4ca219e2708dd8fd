"""Runs the random kernels of test/generator, and checks that it finds planted faults."""

import re
import subprocess
import sys

import pytest

import tools

# The first acts only on untraced launches, and the survey stops before the others.
UNSEEN_PASSES = {
    "kernel-strip-traces",
    "kernel-emulate-narrow-floats",
    "kernel-expand-math",
}


def generator(*arguments, status=0):
    command = [sys.executable, tools.ROOT / "test/generator", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def list_reached(folder):
    report = generator("report", "--folder", folder)
    return set(re.findall(r"^ *\d+ (?:op|pass) (.*)", report, re.M))


def test_sample(tmp_path):
    output = generator("run", "1145:1151", "--survey=1146", "--folder", tmp_path)
    assert output == "6 passed: 1145:1151\n0 failed\n"
    # If a change to the generator loses these, choose other seeds.
    assert list_reached(tmp_path) >= {
        "kernel-cpu-share-packs",
        "kernel-gpu-use-warpgroups",
        "kernel-gpu-multicast",
    }
    # A second run has nothing to do, or it would meet this limit.
    again = generator("run", "1145:1151", "--cpu-seconds=1e-6", "--folder", tmp_path)
    assert again == output


def test_a_wider_sample(tmp_path):
    assert (
        generator("run", "0:36", "--folder", tmp_path) == "36 passed: 0:36\n0 failed\n"
    )


def test_many_kernels_reach_every_op_and_pass(tmp_path, full):
    if not full:
        pytest.skip("needs --full")
    generator("run", "1000:1400", "--survey=2", "--folder", tmp_path)
    docs = tools.ROOT / "docs"
    ops = re.findall(r"^### `(kernel\.[\w.]+)`", (docs / "ops.md").read_text(), re.M)
    passes = re.findall(
        r"^#+ `-*(kernel-[\w-]+)`", (docs / "passes.md").read_text(), re.M
    )
    assert ops and passes
    assert {*ops, *passes} - list_reached(tmp_path) == UNSEEN_PASSES


def plant(fault, folder, *arguments):
    options = ["--devices=cpu", "--survey=0", f"--plant={fault}", "--folder", folder]
    return generator("run", *arguments, *options, status=1)


def count_lines(output):
    return map(int, re.search(r"from (\d+) lines to (\d+)", output).groups())


def test_shrinks_a_wrong_result(tmp_path):
    output = plant("miscompile", tmp_path, 352)
    assert "seed 352: mismatch" in output
    reproducer = tmp_path / "planted/seed-352"
    kernel = (reproducer / "kernel.mlir").read_text()
    assert " reverse :" in kernel
    before, after = count_lines(output)
    assert before > 100 and len(kernel.splitlines()) == after < 30
    # The real compiler has no such fault.
    assert "check passed" in tools.run_tool(reproducer / "run")


def test_finds_a_lost_print(tmp_path):
    assert "the prints differ" in plant("misreport", tmp_path, 329, "--attempts=0")


def test_survives_and_shrinks_a_crash(tmp_path):
    output = plant("crash", tmp_path, 1, 1147, "--attempts=15")
    assert re.search(r"seed 1: crash on \w+: SIGABRT", output)
    assert output.endswith("1 passed: 1147\n1 failed: 1\n")
    before, after = count_lines(output)
    assert after < before


def test_survives_a_hang(tmp_path, full):
    if not full:
        pytest.skip("needs --full")
    output = plant("hang", tmp_path, 1, "--cpu-seconds=0.5", "--attempts=0")
    assert re.match(r"seed 1: hang on (generic|avx2):", output)
