"""The steps of sm_90a: switching them off, and arrays that they cannot take."""

import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import triton

import kernelc
import tools

MATMUL = tools.ROOT / "examples/matmul_f16.mlir"
ATTENTION = tools.ROOT / "examples/attention_f16.mlir"
# Each step, and PTX that the examples have only with it.
STEPS = {
    "wgmma": "wgmma.mma_async",
    "tma": "mbarrier::complete_tx",
    "producer": "setmaxnreg",
    "overlap": "wgmma.wait_group.sync.aligned 1",
    "persistent": "%nctaid",
    "epilogue": "stmatrix",
    "multicast": "multicast::cluster",
}


def emit(source, status=0):
    options = "--target=sm_90a", "--emit=ptx"
    return tools.run("kernel-translate", source, *options, status=status)


def draw(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float16)


@pytest.mark.parametrize("step", STEPS)
def test_a_step_can_be_switched_off(step, monkeypatch, tmp_path):
    assert STEPS[step] in emit(MATMUL).stdout
    monkeypatch.setenv("KERNELC_HOPPER_OFF", step)
    assert STEPS[step] not in emit(MATMUL).stdout
    for source, inputs in [
        (MATMUL, [draw(260, 328), draw(328, 136)]),
        (ATTENTION, [draw(1, 260, 128) / 4] * 3),
    ]:
        tools.launch(source, inputs, 1, tmp_path, "--device=sim:sm_90a", "--check")


def test_a_wait_can_have_a_limit(monkeypatch, tmp_path):
    assert "trap" not in emit(MATMUL).stdout
    monkeypatch.setenv("KERNELC_HOPPER_WAIT_SECONDS", "7")
    ptx = emit(MATMUL).stdout
    assert ptx.count("trap;") == ptx.count("7000000000") == ptx.count("try_wait") > 0
    inputs = [draw(260, 328), draw(328, 136)]
    tools.launch(MATMUL, inputs, 1, tmp_path, "--device=sim:sm_90a", "--check")


@pytest.mark.parametrize(
    "variable, value, message",
    [
        ("KERNELC_HOPPER_OFF", "tma,warp", "unknown step 'warp': expected some of"),
        ("KERNELC_HOPPER_WAIT_SECONDS", "-1", "expected a whole number"),
    ],
)
def test_a_bad_switch_is_refused(variable, value, message, monkeypatch):
    monkeypatch.setenv(variable, value)
    assert f"{variable}: {message}" in emit(MATMUL, status=1).stderr


def test_a_block_runs_several_programs_of_a_small_chip(monkeypatch, tmp_path):
    def count_instructions(multiprocessors):
        monkeypatch.setenv("KERNELC_SIM_MULTIPROCESSORS", multiprocessors)
        options = "--device=sim:sm_90a", "--check", "--sim-stats"
        _, done = tools.launch(
            MATMUL, [draw(640, 8), draw(8, 8)], 1, tmp_path, *options
        )
        return int(re.search(r"warp instructions: (\d+)", done.stdout)[1])

    # Fewer blocks set up their barriers.
    assert count_instructions("2") < count_instructions("")
    monkeypatch.setenv("KERNELC_SIM_MULTIPROCESSORS", "1")
    arguments = [draw(8, 8)] * 2, 1, tmp_path, "--device=sim:sm_90a"
    assert (
        "must be from 2 to 1024" in tools.launch(MATMUL, *arguments, status=1)[1].stderr
    )


@pytest.mark.parametrize("is_saved", [False, True])
def test_arrays_that_tma_cannot_address(is_saved, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELC_GPU_KEEP_LAYOUTS", "1")
    module = kernelc.compile(MATMUL, "sim:sm_90a")
    if is_saved:
        module.save(tmp_path / "matmul.kmod", targets=["sm_90a"])
        module = kernelc.load(tmp_path / "matmul.kmod", "sim:sm_90a")
    a, b = draw(136, 72), draw(72, 136)
    repeated = np.broadcast_to(a[:1], a.shape)
    for lhs, rhs in [(a, b), (a[::-1], b), (repeated, b), (a[:, :0], b[:0])]:
        expected = lhs.astype(float) @ rhs
        np.testing.assert_array_equal(module.matmul_f16(lhs, rhs), expected)


# The tiles of the pass for dk and dv leave too few registers for its scalars.
MOST_SPILLED_BYTES = {"attention_backward_grid2": 256}
LIBRARY = """
    import sys, torch
    from kernelc import masks, ops
    draw = lambda *shape: torch.randn(shape).bfloat16().requires_grad_()
    a, b = draw(520, 64), draw(64, 1544)
    ops.matmul(a, b, device="sim:sm_90a").backward(draw(520, 1544))
    q, k, v, o = (draw(1, 1, 256, 128) for _ in range(4))
    ops.attention(q, k, v, masks.causal(), device="sim:sm_90a").backward(o)
"""
PALLAS = """
    import jax.numpy as jnp, kernelc.jax
    from jax.experimental.pallas.ops.gpu import attention
    kernelc.jax.enable("sim:sm_90a")
    q = jnp.ones((1, 256, 1, 128), jnp.float16)
    attention.mha(q, q, q, None, causal=True).block_until_ready()
"""


def check_machine_code(source, folder):
    ptx, cubin = folder / "kernel.ptx", folder / "kernel.cubin"
    ptx.write_text(emit(source).stdout)
    command = tools.toolkit() / "bin/ptxas", "-v", "-arch=sm_90a", ptx, "-o", cubin
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "Performance Loss" not in log and "setmaxnreg" not in log, log
    spills = re.findall(r"for (\w+)\n.* (\d+) bytes spill stores", log)
    assert spills, log
    for entry, spilled in spills:
        assert int(spilled) <= MOST_SPILLED_BYTES.get(entry, 0), log
    sass = tools.run_tool(triton.knobs.nvidia.nvdisasm.path, "-c", cubin)
    assert "HGMMA" in sass and "UTMALDG" in sass, source


@pytest.mark.parametrize(
    "program, count", [(LIBRARY, 5), (PALLAS, 1)], ids=["library", "pallas"]
)
def test_the_machine_code_of_real_kernels(program, count, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELC_DUMP_DIR", str(tmp_path))
    monkeypatch.setenv("KERNELC_SIM_STATS", "1")
    monkeypatch.setenv("KERNELC_SIM_MULTIPROCESSORS", "2")
    command = sys.executable, "-c", textwrap.dedent(program)
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.findall(r"bank conflicts: (\d+)", done.stderr) == ["0"] * count

    sources = [min(folder.glob("*.mlir")) for folder in tmp_path.glob("*/sm_90a")]
    assert len(sources) == count
    for source in sources:
        check_machine_code(source, tmp_path)


@pytest.mark.parametrize("source", [MATMUL, ATTENTION], ids=lambda path: path.stem)
def test_the_machine_code_of_the_examples(source, tmp_path):
    check_machine_code(source, tmp_path)
