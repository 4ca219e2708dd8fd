"""Attention beside its peers, and sparse attention beside dense."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from case import TOLERANCES, Array, Case, Contender, Contest, normal, to_torch
from torch.nn.functional import scaled_dot_product_attention

from kernelc import masks, ops


@dataclass(frozen=True)
class Problem:
    heads: int
    kv_heads: int
    q_len: int
    kv_len: int
    size: int
    causal: bool = False
    window: int | None = None
    """How far back a causal query sees."""
    dtype: str = "f32"

    def make_inputs(self) -> list[Array]:
        shapes = [(self.heads, self.q_len), *[(self.kv_heads, self.kv_len)] * 2]
        return [
            normal((1, *shape, self.size), self.dtype, seed)
            for seed, shape in enumerate(shapes)
        ]

    @functools.cached_property
    def allowed(self) -> Array:
        q, k = np.ogrid[: self.q_len, : self.kv_len]
        return (k <= q) & (k >= q - (self.window or self.q_len))

    def by_kernelc(self, q: Any, k: Any, v: Any) -> Any:
        mask = masks.local(self.window, 0) if self.causal else None
        return ops.attention(q, k, v, mask)

    def by_torch(self, q: Any, k: Any, v: Any) -> Any:
        if self.window:
            return scaled_dot_product_attention(q, k, v, to_torch(self.allowed))
        return scaled_dot_product_attention(
            q, k, v, is_causal=self.causal, enable_gqa=self.heads != self.kv_heads
        )

    def by_formula(self, xp: Any, *inputs: Any) -> Any:
        """For NumPy and JAX. The queries of a group share one product."""
        q, k, v = (array.astype("f4", copy=False) for array in inputs)
        rows = q.reshape(1, self.kv_heads, -1, self.size) * self.size**-0.5
        scores = rows @ k.mT
        if self.causal:
            scores = xp.where(self.allowed, scores, -np.inf)
        weights = xp.exp(scores - scores.max(-1, keepdims=True))
        out = weights @ v / weights.sum(-1, keepdims=True)
        return out.reshape(q.shape).astype(inputs[0].dtype, copy=False)

    def compute_exactly(self, inputs: list[Array]) -> Any:
        return self.by_torch(*(to_torch(array).double() for array in inputs))


def prepare_forward(problem: Problem) -> Contest:
    inputs = problem.make_inputs()
    tensors, arrays = list(map(to_torch, inputs)), list(map(jnp.asarray, inputs))
    jitted = jax.jit(functools.partial(problem.by_formula, jnp))
    return Contest(
        lambda: problem.compute_exactly(inputs),
        {
            "kernelc": lambda: problem.by_kernelc(*inputs),
            "torch": lambda: problem.by_torch(*tensors),
            "xla": lambda: jitted(*arrays),
            "numpy": lambda: problem.by_formula(np, *inputs),
        },
        TOLERANCES[problem.dtype],
    )


def prepare_backward(problem: Problem) -> Contest:
    """Only the backward pass is timed. NumPy has none."""
    inputs = problem.make_inputs()
    formula = jax.jit(functools.partial(problem.by_formula, jnp))
    out, pull_back = jax.vjp(formula, *inputs)
    d_out = normal(out.shape, problem.dtype, seed=9)
    jitted, cotangent = jax.jit(lambda pull, d: pull(d)), jnp.asarray(d_out)

    def with_autograd(function: Any, convert: Any = lambda x: x) -> Callable[[], Any]:
        tensors = [convert(to_torch(x)).requires_grad_() for x in inputs]
        result, gradient = function(*tensors), convert(to_torch(d_out))
        return lambda: torch.autograd.grad(result, tensors, gradient, retain_graph=True)

    return Contest(
        with_autograd(problem.by_torch, torch.Tensor.double),
        {
            "kernelc": with_autograd(problem.by_kernelc),
            "torch": with_autograd(problem.by_torch),
            "xla": lambda: jitted(pull_back, cotangent),
        },
        TOLERANCES[problem.dtype],
    )


def prepare_beside_causal(problem: Problem) -> Contest:
    inputs = problem.make_inputs()
    causal = Problem(1, 1, problem.q_len, problem.kv_len, problem.size, causal=True)
    return Contest(
        lambda: problem.compute_exactly(inputs),
        {
            "kernelc": lambda: problem.by_kernelc(*inputs),
            "kernelc_causal": Contender(
                lambda: causal.by_kernelc(*inputs),
                expected=lambda: causal.compute_exactly(inputs),
            ),
        },
        TOLERANCES[problem.dtype],
    )


def cases(small: bool) -> Iterator[Case]:
    def make(
        name: str,
        prepare: Callable[[Problem], Contest],
        problem: Problem,
        target: float,
        quick: bool = False,
    ) -> Case:
        bound = functools.partial(prepare, problem)
        return Case(f"{name}/{problem.dtype}", bound, None if small else target, quick)

    every = itertools.product([(8, 2048, 64), (8, 2048, 128)], [False, True], ["f32"])
    others = [((8, 2048, 128), True, "bf16"), ((5, 1537, 80), True, "f32")]
    for shape, causal, dtype in (
        [((2, 40, 16), True, "f32")] if small else [*every, *others]
    ):
        heads, length, size = shape
        problem = Problem(heads, heads, length, length, size, causal, dtype=dtype)
        name = f"{heads}x{length}x{size}/{'causal' if causal else 'full'}"
        quick = causal and size == 64
        yield make(f"attention/{name}", prepare_forward, problem, 1.2, quick)
        yield make(f"attention_backward/{name}", prepare_backward, problem, 1.2, quick)

    for heads, kv_heads, length in (
        [(4, 2, 50)] if small else [(1, 1, 131072), (32, 8, 16384)]
    ):
        name = f"attention_one_query/{heads}on{kv_heads}x{length}x128"
        problem = Problem(heads, kv_heads, 1, length, 128)
        yield make(name, prepare_forward, problem, 1, quick=heads == 1)

    length, size = (300, 16) if small else (8192, 128)
    problem = Problem(1, 1, length, length, size, causal=True, window=256)
    name = f"1x{length}x{size}/local256"
    yield make(f"attention/{name}", prepare_forward, problem, 10)
    yield make(f"attention_sparsity/{name}", prepare_beside_causal, problem, 6, True)
