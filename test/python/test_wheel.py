"""What pip installs. It builds the project again, so it runs only with `--full`."""

import re
import shutil
import subprocess
import sys
import tomllib

import numpy as np
import pytest

import tools

pytestmark = pytest.mark.uninstrumented

BUILD_SECONDS = 3600
TOOLS = ["kernel-lsp-server", "kernel-opt", "kernel-run", "kernel-translate"]
# All that a wheel may expect of a machine.
SYSTEM_LIBRARIES = r"lib(c|m|gcc_s|z|zstd)\.so\.\d|ld-linux.*"

SOFTMAX = """
import numpy as np
from kernelc import ops

assert ops.softmax(np.zeros(4, np.float32)).tolist() == [0.25] * 4
assert "/wheel-only/" in ops.__file__
"""
OTHERS = """
import jax, torch, triton

assert jax.jit(lambda x: x + 1)(1) == 2 and torch.ones(2) @ torch.ones(2) == 2
"""


def pytest_generate_tests(metafunc):
    metafunc.parametrize("extra", ["jax"] * metafunc.config.getoption("--full"))


def run(*command, cwd, **options):
    done = subprocess.run(
        command,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=BUILD_SECONDS,
        **options,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def commit_working_tree(repository):
    """Returns the URL of a new repository with the files as they are now."""
    for name in run(
        "git", "ls-files", "-coz", "--exclude-standard", cwd=tools.ROOT
    ).split("\0"):
        if (tools.ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tools.ROOT / name, repository / name)
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    run("git", *author, "commit", "-m", "Test", cwd=repository)
    commit = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    return f"git+{repository.as_uri()}@{commit}"


def install(environment, *arguments):
    run(sys.executable, "-m", "venv", environment, cwd=environment.parent)
    run(environment / "bin/pip", "install", *arguments, cwd=environment)


def check_the_readme(environment):
    readme = (tools.ROOT / "README.md").read_text()
    options = {"cwd": environment, "env": {"KERNELC_CACHE": "0"}}
    program = "".join(re.findall(r"```python\n(.*?)```", readme, re.S))
    program += "assert 'LLVM' not in open('/proc/self/maps').read()"
    run(environment / "bin/python", "-c", program, **options)

    for tool in TOOLS:
        assert "kernelc" in run(environment / "bin" / tool, "--version", **options)
    (environment / "axpy.mlir").write_text(
        re.search(r"```mlir\n(.*?)```", readme, re.S)[1]
    )
    np.save(environment / "x", np.float32([1, 2]))
    assert "llvm.func" in run(
        "bin/kernel-opt", "axpy.mlir", "--kernel-to-gpu", **options
    )
    run(
        "bin/kernel-translate", "axpy.mlir", "--target=cpu,sm_90a", "-o", "m", **options
    )
    for device in "cpu", "sim:sm_90a":
        arrays = "--input", "x.npy", "x.npy", "--output", f"{device}.npy"
        run("bin/kernel-run", "m", *arrays, "--check", "--device", device, **options)
        assert np.load(environment / f"{device}.npy").tolist() == [3, 6]


def check_beside_other_packages(wheel, folder):
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        folder,
        wheel,
        cwd=wheel.parent,
    )
    binaries = [*folder.glob("kernelc/*.so"), *folder.glob("kernelc/bin/*")]
    assert len(binaries) == 4 + len(TOOLS)
    for binary in binaries:
        listing = run("readelf", "-d", binary, cwd=folder)
        for name in re.findall(r"NEEDED.*\[(.*)\]", listing):
            assert (
                re.fullmatch(SYSTEM_LIBRARIES, name)
                or (folder / "kernelc" / name).exists()
            )
        assert all(
            path.startswith("$ORIGIN")
            for paths in re.findall(r"PATH.*\[(.*)\]", listing)
            for path in paths.split(":")
        )
    for program in SOFTMAX + OTHERS + SOFTMAX, OTHERS + SOFTMAX:
        run(sys.executable, "-c", program, cwd=folder, env={"KERNELC_CACHE": "0"})


def test_pip_installs_from_git_and_from_the_wheel(extra, tmp_path):
    url = commit_working_tree(tmp_path / "repository")
    project = tomllib.loads((tools.ROOT / "pyproject.toml").read_text())["project"]
    [requirement] = project["optional-dependencies"][extra]
    # pip keeps the wheel that it builds for a commit, so one build serves both.
    install(tmp_path / "git", "--cache-dir", tmp_path / "cache", url, requirement)
    shutil.rmtree(tmp_path / "repository")
    check_the_readme(tmp_path / "git")

    [wheel] = (tmp_path / "cache").rglob("kernelc-*.whl")
    install(tmp_path / "wheel", f"{wheel}[{extra}]")
    check_the_readme(tmp_path / "wheel")
    check_beside_other_packages(wheel, tmp_path / "wheel-only")
