"""A real model on the library's ops. It downloads 350 MB from Hugging Face."""

import runpy
import sys

import pytest
import torch

import tools


@pytest.fixture(scope="module")
def example(full):
    if not full:
        pytest.skip("it downloads a model, so it runs with --full")
    return runpy.run_path(str(tools.ROOT / "examples/gpt2/generate.py"))


def test_it_gives_the_same_tokens_and_both_times(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["generate.py", "--rounds", "1"])
    assert example["main"]() == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[2] == "The tokens are the same."
    assert [("PyTorch" in line, "kernelc" in line) for line in lines[3:]] == [
        (True, True)
    ] * 2


def test_the_logits_agree_and_no_op_is_left_to_pytorch(example):
    # This spans several blocks of the mask.
    prompt = torch.randint(50257, (2, 300), generator=torch.Generator().manual_seed(0))
    model = example["load"]()

    def run():
        with torch.inference_mode(), torch.profiler.profile() as profile:
            logits = model(prompt).logits
        return logits, {event.name for event in profile.events()}

    expected, before = run()
    example["use_kernelc"](model)
    actual, after = run()
    replaced = {
        "aten::addmm",
        "aten::linear",
        "aten::layer_norm",
        "aten::scaled_dot_product_attention",
    }
    assert replaced <= before
    assert not after & (replaced | {"aten::matmul", "aten::softmax"})
    assert (actual - expected).abs().max() < 1e-5 * expected.abs().max()

    padding = torch.ones_like(prompt)
    padding[0, 0] = 0
    with pytest.raises(ValueError, match="no padded batch"):
        model(prompt, attention_mask=padding)
