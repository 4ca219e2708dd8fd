"""The limits of docs/limits.md: a kernel at each runs, and one past it is refused."""

import re
import subprocess

import limit_kernels as kernels
import numpy as np
import pytest

import kernelc
import tools
from kernelc._compiler.builder import Builder, BuildError

DEVICES = ["interp", "cpu", "sim:sm_80", "sim:sm_90a"]

# A kernel, its limit, the size that runs without --full, and the refusal.
LIMITS = [
    (kernels.rank, 32, 32, "an array or a ref has at most 32 dimensions, but got"),
    (kernels.grid_axes, 32, 32, "a grid has at most 32 axes, but got"),
    (kernels.parallel_axes, 32, 32, "a grid has at most 32 axes, but got"),
    (kernels.undeclared_axes, 32, 32, "a grid has at most 32 axes, but got"),
    (kernels.loop_axes, 32, 32, "a kernel.nd_loop has at most 32 axes, but got"),
    (kernels.nested_loops, 64, 64, "regions nest at most 64 deep"),
    (kernels.nested_branches, 64, 64, "regions nest at most 64 deep"),
    (kernels.nested_in_map, 64, 64, "regions nest at most 64 deep"),
    (kernels.nested_first_steps, 63, 24, "regions nest at most 64 deep"),
    (kernels.nested_mask_loops, 64, 24, "regions nest at most 64 deep"),
    (kernels.nested_dots, 64, 4, "regions nest at most 64 deep"),
    (kernels.views, 256, 32, "views nest at most 256 deep"),
    (kernels.mask_depth, 256, 32, "masks nest at most 256 deep"),
    (kernels.mask_parts, 512, 8, "a mask has at most 512 parts"),
    (kernels.shared_masks, 7, 7, "a mask has at most 512 parts"),
    (kernels.launch_words, 3072, 32, "a kernel has at most 3072 named sizes"),
    (kernels.tile, 2**30, 2**18, "a tile holds at most 2^30 elements"),
    (kernels.scratch, 2**30, 2**20, "scratch holds at most 2^30 elements"),
]
each_limit = pytest.mark.parametrize(
    ("kernel", "limit", "quick", "refusal"),
    LIMITS,
    ids=[kernel.__name__ for kernel, *_ in LIMITS],
)


def run_capped(tool, *arguments):
    """Returns the error of a tool that has 1 GiB of address space, libraries and all."""
    command = ["prlimit", f"--as={2**30}", tools.BUILD / "bin" / tool, *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=tools.TIMEOUT_SECONDS
    )
    assert done.returncode == 1, done.stderr[:2000]
    return done.stderr


def launch_capped(folder, ir, *options):
    (folder / "k.mlir").write_text(ir)
    np.save(folder / "x.npy", kernels.ROW)
    files = ["--input", folder / "x.npy", "--output", folder / "y.npy"]
    error = run_capped("kernel-run", folder / "k.mlir", *files, "--threads=1", *options)
    assert not (folder / "y.npy").exists()
    return error


@each_limit
@pytest.mark.parametrize("device", DEVICES)
def test_a_kernel_at_a_limit_runs(kernel, limit, quick, refusal, device, full):
    size = limit if full else quick
    # The checking devices would need up to 11 GiB for the largest memory.
    ir, x, y = kernel(size if device == "cpu" else min(size, 2**26))
    np.testing.assert_array_equal(kernelc.compile(ir, device).k(x), y)


@each_limit
@pytest.mark.uninstrumented
def test_the_next_kernel_is_refused(kernel, limit, quick, refusal, tmp_path):
    kernelc.compile(kernel(limit)[0], "interp")
    ir = kernel(limit + 1)[0]
    located = rf":\d+:\d+: error: .*{re.escape(refusal)}"
    for device in DEVICES:
        with pytest.raises(kernelc.CompileError, match=located):
            kernelc.compile(ir, device)
    assert re.search(located, launch_capped(tmp_path, ir))


@each_limit
@pytest.mark.uninstrumented
def test_a_kernel_far_past_a_limit_is_refused(kernel, limit, quick, refusal, tmp_path):
    source = tmp_path / "k.mlir"
    source.write_text(kernel(2**62 if limit == 2**30 else max(1000, 4 * limit))[0])
    error = run_capped("kernel-translate", source, "-o", tmp_path / "k.kmod")
    assert refusal in error or "brackets may nest at most 256 deep" in error
    assert len(error) < 2000


def test_a_pipeline_checks_the_limits_only_on_its_input(tmp_path):
    source = tmp_path / "k.mlir"
    axes = ", ".join(f"%a{i} in %one sequential" for i in range(32))
    deepest = kernels.nested_loops(64)[0].replace("grid ()", f"grid ({axes})")
    source.write_text(deepest)
    tools.run("kernel-opt", source, "--kernel-normalize")
    source.write_text(kernels.nested_loops(65)[0])
    done = tools.run("kernel-opt", source, "--kernel-normalize", status=1)
    assert "regions nest at most 64 deep" in done.stderr


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.uninstrumented
def test_what_does_not_fit_in_memory_is_an_error(device, tmp_path):
    temporary = kernels.temporary(2**40)
    for ir in (kernels.tile(2**30)[0], kernels.scratch(2**30)[0], temporary):
        error = launch_capped(tmp_path, ir, f"--device={device}")
        assert re.search("out of (GPU )?memory", error)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.uninstrumented
def test_a_grid_of_too_many_programs_is_an_error(device, tmp_path):
    error = launch_capped(tmp_path, kernels.programs(2**32), f"--device={device}")
    assert re.search(r"\[4294967296, 4294967296\].* 64 bits", error)


def nest_without_end(b):
    b.for_loop(0, 2, 1, [], lambda *_: nest_without_end(b) or [])


@pytest.mark.parametrize(
    ("build", "refusal"),
    [
        (lambda b: b.parameter("x", "in", [1] * 33, "f32"), "at most 32 dimensions"),
        (lambda b: b.grid([], lambda *_: b.constant(0, "i8", [1] * 33)), "a tile has"),
        (lambda b: b.grid([], lambda *_: nest_without_end(b)), "nest at most 64 deep"),
    ],
)
def test_the_builder_has_the_same_limits(build, refusal):
    b = Builder("k")
    with pytest.raises(BuildError, match=refusal):
        build(b)
        b.finish()
