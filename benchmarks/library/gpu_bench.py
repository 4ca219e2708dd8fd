"""Times the kernel library on a GPU, beside cuBLAS, cuDNN and PyTorch.

It needs PyTorch for CUDA, and Triton. docs/hopper.md gives the method.
"""

import argparse
import functools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import triton
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from kernelc import masks, ops

Tensor = Any
TOLERANCES = {torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 1e-2}
ROUNDS = 3
# A chip that the last contender has heated runs at a lower clock.
PAUSE_SECONDS = 0.1


@dataclass
class Work:
    inputs: list[Tensor]
    ours: Callable[..., Tensor]
    # It also gives the right result, from wider inputs.
    theirs: Callable[..., Tensor]
    peer: str
    # Of the forward pass. Without any, the work is bound by memory.
    operations: float = 0
    # Narrows PyTorch's choice for the peer.
    backend: Any = None


def draw(*shape: int, dtype: Any = torch.bfloat16) -> Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def matmul(size: int) -> Work:
    inputs = [draw(size, size), draw(size, size)]
    return Work(inputs, ops.matmul, torch.matmul, "cuBLAS", 2 * size**3)


def attention(tokens: int, size: int, is_causal: bool) -> Work:
    heads = 2**24 // tokens // size
    return Work(
        [draw(1, heads, tokens, size) for _ in "qkv"],
        functools.partial(ops.attention, mask=masks.causal() if is_causal else None),
        functools.partial(functional.scaled_dot_product_attention, is_causal=is_causal),
        "cuDNN",
        (2 if is_causal else 4) * heads * tokens**2 * size,
        SDPBackend.CUDNN_ATTENTION,
    )


def rows(op: str, width: int, dtype: Any) -> Work:
    peers: dict[str, tuple[int, Callable[..., Tensor]]] = {
        "softmax": (0, lambda x: torch.softmax(x, -1)),
        "layer_norm": (2, lambda x, w, b: functional.layer_norm(x, [width], w, b)),
        "rms_norm": (1, lambda x, w: functional.rms_norm(x, [width], w, 1e-5)),
    }
    vectors, theirs = peers[op]
    inputs = [draw(2**27 // width, width, dtype=dtype)]
    inputs += [draw(width, dtype=dtype) for _ in range(vectors)]
    return Work(inputs, getattr(ops, op), theirs, "PyTorch")


def rotation(tokens: int) -> Work:
    angles = draw(4096, 64, dtype=torch.float32)
    cache = torch.cat([angles.cos(), angles.sin()], 1).half()
    old, new = torch.randint(4096, (2, tokens), device=cache.device)

    def ours(key: Tensor) -> Tensor:
        ops.rotary_embedding_k_fused(old, new, key, 128, cache, True)
        return key

    def theirs(key: Tensor) -> Tensor:
        x, y = key.chunk(2, -1)
        for positions, sign in (old, -1), (new, 1):
            cos, sin = cache[positions, None].to(key.dtype).chunk(2, -1)
            x, y = x * cos - y * (sign * sin), y * cos + x * (sign * sin)
        return torch.cat([x, y], -1)

    return Work([draw(tokens, 8, 128, dtype=torch.float16)], ours, theirs, "PyTorch")


def list_works() -> dict[str, Callable[[], Work]]:
    """A name that ends in "/backward" stands for that pass alone."""
    bind = functools.partial
    works = {f"matmul/{size}": bind(matmul, size) for size in (2048, 4096, 8192)}
    for tokens, size in (4096, 128), (16384, 128), (4096, 64):
        for mask in "causal", "full":
            for suffix in "", "/backward":
                name = f"attention/{tokens}x{size}/{mask}{suffix}"
                works[name] = bind(attention, tokens, size, mask == "causal")
    for op in "softmax", "layer_norm", "rms_norm":
        for width in 1024, 4096:
            works[f"{op}/{width}/f32"] = bind(rows, op, width, torch.float32)
            for suffix in "", "/backward":
                works[f"{op}/{width}/bf16{suffix}"] = bind(
                    rows, op, width, torch.bfloat16
                )
    works["rotation/524288"] = bind(rotation, 524288)
    return dict(works)


def prepare(
    function: Callable[..., Tensor], inputs: list[Tensor], gradient: Tensor | None
) -> Callable[[], Any]:
    if gradient is None:
        return lambda: [function(*inputs)]
    inputs = [tensor.detach().requires_grad_() for tensor in inputs]
    output = function(*inputs)
    gradient = gradient.to(output.dtype)
    return lambda: torch.autograd.grad(output, inputs, gradient, retain_graph=True)


def enter(work: Work, is_backward: bool) -> dict[str, Callable[[], Any]]:
    """The contenders, each of which has given the right result."""
    first = work.inputs[0]
    gradient = torch.randn_like(first) if is_backward else None
    wide = torch.float64 if first.dtype == torch.float32 else torch.float32
    expected = prepare(work.theirs, [x.to(wide) for x in work.inputs], gradient)()
    theirs = sdpa_kernel(work.backend)(work.theirs) if work.backend else work.theirs
    contenders = {
        work.peer: prepare(theirs, work.inputs, gradient),
        "kernelc": prepare(work.ours, work.inputs, gradient),
    }
    for name, run in contenders.items():
        for got, want in zip(run(), expected, strict=True):
            error = float((got - want).norm() / want.norm())
            if not error <= TOLERANCES[first.dtype]:
                raise ValueError(f"{name} is wrong: its relative error is {error:.2g}")
    if not work.operations:
        contenders["copy"] = functools.partial(torch.empty_like(first).copy_, first)
    return contenders


def measure(run: Callable[[], Any]) -> float:
    """In milliseconds, by events. The L2 cache is emptied before each run."""
    time.sleep(PAUSE_SECONDS)
    return float(triton.testing.do_bench(run, warmup=3, rep=20, return_mode="median"))


def compare(name: str, work: Work) -> str:
    is_backward = name.endswith("/backward")
    contenders = enter(work, is_backward)
    rounds = [list(map(measure, contenders.values())) for _ in range(ROUNDS)]
    theirs, ours, *copy = torch.tensor(rounds).median(0).values.tolist()
    # Going backward takes five products for two, or reads two arrays for one.
    if work.operations:
        rate = (
            f"{work.operations * (2.5 if is_backward else 1) / ours / 1e9:.0f} TFLOP/s"
        )
    else:
        arrays = 3 if is_backward else 2
        rate = f"{arrays * work.inputs[0].nbytes / ours / 1e9:.2f} TB/s"
        rate += f", {arrays / 2 * copy[0] / ours:.0%} of a copy"
    return f"| {name} | {ours:.3f} | {rate} | {work.peer} | {theirs / ours:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench gpu", description=__doc__)
    parser.add_argument("--filter", type=re.compile, default="", metavar="REGEX")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("this PyTorch sees no GPU")
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, "
        f"cuDNN {torch.backends.cudnn.version()}\n"
    )
    print("| Work | ms | Rate | Peer | Speed over the peer's |\n|---|---|---|---|---|")
    for name, make in list_works().items():
        if options.filter.search(name):
            torch.manual_seed(0)
            print(compare(name, make()), flush=True)


if __name__ == "__main__":
    main()
