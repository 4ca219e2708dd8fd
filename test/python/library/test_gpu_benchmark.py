"""benchmarks/library/gpu_bench.py, on small arrays in the host's memory."""

import dataclasses
import importlib

import pytest
import torch

import tools


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(tools.ROOT / "benchmarks/library")
    module = importlib.import_module("gpu_bench")
    torch.manual_seed(0)

    def draw(*shape, dtype=torch.bfloat16):
        first, *rest = shape
        if len(shape) == 4:
            return torch.randn(1, 2, *shape[2:], dtype=dtype)
        return torch.randn(min(first, 4096), *rest, dtype=dtype)

    monkeypatch.setattr(module, "draw", draw)
    monkeypatch.setattr(module, "measure", lambda run: 2.0)
    return module


def test_each_kind_of_work_gives_a_row(bench):
    attention = dataclasses.replace(bench.attention(40, 64, True), backend=None)
    for name, work in {
        "attention/backward": attention,
        "rms_norm": bench.rows("rms_norm", 24, torch.float32),
        "rotation": bench.rotation(5),
    }.items():
        assert bench.compare(name, work).endswith(f"| {work.peer} | 1.00 |")


def test_a_wrong_result_is_not_timed(bench):
    work = dataclasses.replace(bench.matmul(16), ours=lambda a, b: b @ a)
    with pytest.raises(ValueError, match="kernelc is wrong"):
        bench.compare("matmul", work)
