"""JAX's own Pallas kernels through the bridge, beside the library's for the same work.

Here "kernelc" is the Pallas kernel. Its peers are the library's op, called on NumPy's
arrays and under `jax.jit`.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import torch
from case import TOLERANCES, Array, Case, Contender, Contest, normal, to_torch
from jax.experimental.pallas.ops.gpu import attention, layer_norm, softmax
from jax.experimental.pallas.ops.tpu import splash_attention as splash
from torch.nn import functional

import kernelc.jax
from kernelc import masks, ops

Function = Callable[..., Any]
Shape = tuple[int, ...]


def compile_pallas(kernel: Function, inputs: Sequence[Array]) -> Callable[[], Any]:
    arrays = jax.device_put(inputs)
    with kernelc.jax.use("cpu"):
        lowered = jax.jit(kernel).lower(*arrays)
    if "kernelc_launch" not in lowered.as_text():
        raise RuntimeError("the kernel went to the wrong engine")
    compiled = lowered.compile()
    return lambda: compiled(*arrays)


def contest(
    pallas: Contender, op: Function, exact: Function, inputs: Sequence[Array]
) -> Contest:
    jitted, arrays = jax.jit(op), jax.device_put(inputs)
    return Contest(
        lambda: exact(*(to_torch(array).double() for array in inputs)),
        {
            "kernelc": pallas,
            "library": lambda: op(*inputs),
            "library_jit": lambda: jitted(*arrays),
        },
        TOLERANCES["f32"],
    )


def prepare_softmax(shape: Shape) -> Contest:
    inputs = [normal(shape)]
    pallas = Contender(compile_pallas(softmax.softmax, inputs))
    return contest(pallas, ops.softmax, lambda x: torch.softmax(x, -1), inputs)


def prepare_layer_norm(shape: Shape) -> Contest:
    def exact(x: Any, weight: Any, bias: Any) -> Any:
        return functional.layer_norm(x, weight.shape, weight, bias)

    inputs = [normal((1, *shape)), *(normal(shape[1:], seed=i) for i in (1, 2))]
    pallas = Contender(compile_pallas(layer_norm.layer_norm, inputs))
    return contest(pallas, ops.layer_norm, exact, inputs)


def beside_causal_attention(pallas: Contender, inputs: Sequence[Array]) -> Contest:
    mask = masks.local(None, 0)
    exact = functools.partial(functional.scaled_dot_product_attention, is_causal=True)
    return contest(pallas, lambda q, k, v: ops.attention(q, k, v, mask), exact, inputs)


def prepare_mha(shape: Shape) -> Contest:
    """Each side gets its own order of axes: `mha` has the tokens before the heads."""

    def kernel(q: Any, k: Any, v: Any) -> Any:
        return attention.mha(q, k, v, None, shape[2] ** -0.5, causal=True)

    inputs = [normal((1, *shape), seed=seed) for seed in range(3)]
    run = compile_pallas(kernel, [array.swapaxes(1, 2) for array in inputs])
    pallas = Contender(run, get_result=lambda out: out.swapaxes(1, 2))
    return beside_causal_attention(pallas, inputs)


def prepare_splash(shape: Shape) -> Contest:
    heads, tokens, size = shape
    mask = splash.MultiHeadMask([splash.CausalMask((tokens, tokens))] * heads)
    kernel = splash.make_splash_mha_single_device(mask)
    q, k, v = inputs = [normal((1, *shape), seed=seed) for seed in range(3)]
    run = compile_pallas(lambda *qkv: kernel(*qkv), [q[0] * size**-0.5, k[0], v[0]])
    return beside_causal_attention(Contender(run, lambda out: out[None]), inputs)


def cases(small: bool) -> Iterator[Case]:
    rows: list[Shape] = [(9, 100)] if small else [(4096, 1024), (32768, 125)]
    heads: list[Shape] = [(2, 128, 128)] if small else [(8, 2048, 64), (8, 2048, 128)]
    for name, prepare, shapes in [
        ("softmax", prepare_softmax, rows),
        ("layer_norm", prepare_layer_norm, rows),
        ("mha", prepare_mha, heads),
        ("splash", prepare_splash, heads),
    ]:
        for shape in shapes:
            yield Case(
                f"pallas_{name}/{'x'.join(map(str, shape))}/f32",
                functools.partial(prepare, shape),
                target=0.7,
                quick=shape == shapes[0],
            )
