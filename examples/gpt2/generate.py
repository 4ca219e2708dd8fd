"""Runs DistilGPT-2 as it is, and with kernelc's attention, layer norm and matmul.

It fails unless both give the same tokens, and prints the time of each.

    .venv/bin/pip install -r examples/gpt2/requirements.txt
    .venv/bin/python examples/gpt2/generate.py
"""

import argparse
import functools
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers
from transformers.masking_utils import flash_attention_mask
from transformers.pytorch_utils import Conv1D

from kernelc import masks, ops

MODEL = "distilbert/distilgpt2"
PROMPT = "When the ship reached the harbour at dawn, the captain"


def attend(
    layer: Any, q: Any, k: Any, v: Any, padding: Any, *, scaling: float, **_: Any
) -> tuple[Any, None]:
    if padding is not None:
        raise ValueError("this example takes no padded batch")
    # With a cache, the queries are the last of the positions.
    mask = masks.causal(offset=k.shape[2] - q.shape[2])
    return ops.attention(q, k, v, mask, scaling).transpose(1, 2), None


def normalize(layer: Any, x: Any) -> Any:
    return ops.layer_norm(x, layer.weight, layer.bias, layer.eps)


def project(layer: Any, x: Any) -> Any:
    # A Linear keeps its matrix transposed, and a Conv1D does not.
    y = ops.matmul(x, layer.weight, transpose_b=not isinstance(layer, Conv1D))
    return y if layer.bias is None else y + layer.bias


def use_kernelc(model: Any) -> Any:
    transformers.AttentionInterface.register("kernelc", attend)
    transformers.AttentionMaskInterface.register("kernelc", flash_attention_mask)
    model.set_attn_implementation("kernelc")
    for layer in model.modules():
        if isinstance(layer, torch.nn.LayerNorm):
            layer.forward = functools.partial(normalize, layer)
        elif isinstance(layer, torch.nn.Linear | Conv1D):
            layer.forward = functools.partial(project, layer)
    return model


def load() -> Any:
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()
    # The weights are mapped from the file at odd addresses, and a launch would
    # copy each of them every time.
    for weight in model.parameters():
        weight.data = weight.data.clone()
    return model


def generate(model: Any, prompt: Any, count: int) -> Any:
    """The prompt and `count` more tokens, each the likeliest."""
    return model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        min_new_tokens=count,
        max_new_tokens=count,
        do_sample=False,
        pad_token_id=model.config.eos_token_id,
    )


def compare_times(
    title: str, work: Callable[[Any], Any], models: dict[str, Any], rounds: int
) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in models}
    for _ in range(1 + rounds):
        for name, model in models.items():
            # The other's idle threads spin for a while.
            time.sleep(0.2)
            start = time.perf_counter()
            work(model)
            seconds[name].append(time.perf_counter() - start)
    # The first round compiles.
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    print(f"{title}:", ", ".join(f"{n} {s * 1e3:.0f} ms" for n, s in medians.items()))


@torch.inference_mode()  # type: ignore[untyped-decorator]
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--prompt", default=PROMPT)
    parser.add_argument("--tokens", type=int, default=32, help="how many to generate")
    parser.add_argument("--rounds", type=int, default=5, help="how often to time each")
    arguments = parser.parse_args()
    if min(len(arguments.prompt), arguments.tokens, arguments.rounds) < 1:
        parser.error("give a prompt, and at least one token and one round")

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    models = {"PyTorch": load(), "kernelc": use_kernelc(load())}
    prompt = tokenizer(arguments.prompt, return_tensors="pt").input_ids
    tokens = {n: generate(m, prompt, arguments.tokens) for n, m in models.items()}
    for name, sequence in tokens.items():
        print(f"{name}: {tokenizer.decode(sequence[0])!r}")
    if not torch.equal(*tokens.values()):
        print("The tokens differ.", file=sys.stderr)
        return 1
    print("The tokens are the same.")

    long_prompt = prompt.repeat(1, 1000)[:, :1000]
    compare_times(
        "Reading 1,000 tokens",
        lambda model: generate(model, long_prompt, 1),
        models,
        arguments.rounds,
    )
    compare_times(
        f"Generating {arguments.tokens} tokens",
        lambda model: generate(model, prompt, arguments.tokens),
        models,
        arguments.rounds,
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
