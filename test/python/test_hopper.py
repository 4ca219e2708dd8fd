"""The steps of sm_90a: switching them off, and arrays that they cannot take."""

import numpy as np
import pytest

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
