"""Matmul, softmax and the norms, forward and backward."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from case import DTYPES, TOLERANCES, Array, Case, Contender, Contest, normal, to_torch
from torch.nn import functional

from kernelc import ops

EPS = 1e-5
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Versions:
    kernelc: Callable[..., Any]
    torch: Callable[..., Any]
    xla: Callable[..., Any]
    numpy: Callable[..., Any]


def numpy_softmax(x: Array) -> Any:
    y = x - x.max(-1, keepdims=True)
    np.exp(y, out=y)
    y /= y.sum(-1, keepdims=True)
    return y


def rms_norm(x: Any, weight: Any) -> Any:
    """For the arrays of NumPy and JAX alike, as is the next."""
    return x * ((x * x).mean(-1, keepdims=True) + EPS) ** -0.5 * weight


def layer_norm(x: Any, weight: Any, bias: Any) -> Any:
    return rms_norm(x - x.mean(-1, keepdims=True), weight) + bias


def in_f32(function: Callable[..., Any]) -> Callable[..., Any]:
    """As every contender does, compute in f32 and round once."""
    return lambda *xs: function(*(x.astype("f4", copy=False) for x in xs)).astype(
        xs[0].dtype, copy=False
    )


OPS = {
    "matmul": Versions(ops.matmul, torch.matmul, jnp.matmul, in_f32(np.matmul)),
    "softmax": Versions(
        ops.softmax,
        lambda x: x.softmax(-1),
        in_f32(jax.nn.softmax),
        in_f32(numpy_softmax),
    ),
    "layer_norm": Versions(
        ops.layer_norm,
        lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
        in_f32(layer_norm),
        in_f32(layer_norm),
    ),
    "rms_norm": Versions(
        ops.rms_norm,
        lambda x, weight: functional.rms_norm(x, weight.shape, weight, EPS),
        in_f32(rms_norm),
        in_f32(rms_norm),
    ),
}


def make_inputs(shapes: Sequence[Shape], dtype: str) -> list[Array]:
    return [normal(shape, dtype, seed) for seed, shape in enumerate(shapes)]


def contest_forward(op: Versions, inputs: list[Array], tolerance: float) -> Contest:
    tensors = list(map(to_torch, inputs))
    jitted, arrays = jax.jit(op.xla), list(map(jnp.asarray, inputs))
    return Contest(
        lambda: op.torch(*(tensor.double() for tensor in tensors)),
        {
            "kernelc": lambda: op.kernelc(*inputs),
            "torch": lambda: op.torch(*tensors),
            "xla": lambda: jitted(*arrays),
            "numpy": lambda: op.numpy(*inputs),
        },
        tolerance,
    )


def prepare_forward(name: str, shapes: Sequence[Shape], dtype: str) -> Contest:
    return contest_forward(OPS[name], make_inputs(shapes, dtype), TOLERANCES[dtype])


def prepare_transposed(shapes: Sequence[Shape]) -> Contest:
    matmul = OPS["matmul"]

    def flip(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda a, b: function(a, b.T)

    versions = Versions(*map(flip, vars(matmul).values()))
    return contest_forward(versions, make_inputs(shapes, "f32"), TOLERANCES["f32"])


def prepare_int8(size: int) -> Contest:
    a, b = np.random.default_rng(0).integers(-128, 128, (2, size, size), np.int8)
    jitted = jax.jit(functools.partial(jnp.matmul, preferred_element_type=jnp.int32))
    arrays = jnp.asarray(a), jnp.asarray(b)
    return Contest(
        lambda: a.astype(np.float64) @ b.astype(np.float64),
        {
            "kernelc": lambda: ops.matmul(a, b),
            "torch": lambda: torch._int_mm(to_torch(a), to_torch(b)),
            "xla": lambda: jitted(*arrays),
        },
    )


def prepare_backward(name: str, shapes: Sequence[Shape], dtype: str) -> Contest:
    """Only the backward pass is timed. NumPy has none."""
    op, inputs = OPS[name], make_inputs(shapes, dtype)
    y, pull_back = jax.vjp(jax.jit(op.xla), *inputs)
    dy = normal(y.shape, dtype, seed=9)
    jitted, cotangent = jax.jit(lambda pull, dy: pull(dy)), jnp.asarray(dy)

    def with_autograd(function: Any, convert: Any = lambda x: x) -> Callable[[], Any]:
        tensors = [convert(to_torch(x)).requires_grad_() for x in inputs]
        result, gradient = function(*tensors), convert(to_torch(dy))
        return lambda: torch.autograd.grad(result, tensors, gradient, retain_graph=True)

    # PyTorch sums the gradients of weight and bias in bf16, and is 5% off.
    slack = 0.1 if (name, dtype) == ("layer_norm", "bf16") else None
    contenders: dict[str, Callable[[], Any] | Contender] = {
        "kernelc": with_autograd(op.kernelc),
        "torch": Contender(with_autograd(op.torch), tolerance=slack),
        "xla": lambda: jitted(pull_back, cotangent),
    }
    exact = with_autograd(op.torch, torch.Tensor.double)
    if slack and shapes[0][0] > 4096:
        # Over so many rows nothing is left of those sums, but the rest is right.
        contenders["torch"] = Contender(
            with_autograd(op.torch), lambda got: got[0], expected=lambda: exact()[0]
        )
    return Contest(exact, contenders, TOLERANCES[dtype])


def name_case(op: str, sizes: Sequence[int], dtype: str) -> str:
    return f"{op}/{'x'.join(map(str, sizes))}/{dtype}"


def matmul_cases(small: bool) -> Iterator[Case]:
    def make(op: str, sizes: Shape, dtype: str, quick: bool = False) -> Case:
        *batch, m, k, n = sizes
        shapes = [(*batch, m, k), (*batch, k, n)]
        prepare = prepare_backward if op.endswith("backward") else prepare_forward
        bound = functools.partial(prepare, "matmul", shapes, dtype)
        return Case(name_case(op, sizes, dtype), bound, 1, quick)

    side = 40 if small else 1024
    if small:
        yield make("matmul", (2, 20, 30, 40), "bf16")
    else:
        for sizes in (512,) * 3, (2048,) * 3, (4096, 1024, 256), (1000, 1537, 771):
            yield make("matmul", sizes, "f32", quick=sizes[0] in (512, 2048))
            yield make("matmul", sizes, "bf16", quick=sizes[0] == 512)
        for rows in 1, 16:
            yield make("matmul", (rows, 4096, 4096), "f32", quick=rows == 1)
            yield make("matmul", (rows, 4099, 3001), "f32")
        yield make("matmul", (512,) * 3, "f16")
        yield make("matmul", (64, 128, 128, 128), "f32")
    cube = (side,) * 3
    yield make("matmul_backward", cube, "f32")
    transposed = functools.partial(prepare_transposed, [(side, side)] * 2)
    yield Case(name_case("matmul_transposed", cube, "f32"), transposed, 1)
    yield Case(name_case("matmul", cube, "i8"), lambda: prepare_int8(side), 1)


def beside_copy(prepare: Callable[[], Contest], bytes_moved: int) -> Contest:
    return replace(prepare(), bytes_moved=bytes_moved)


def row_cases(small: bool) -> Iterator[Case]:
    main = (4096, 1024), "f32"
    others = [((4096, 1024), "bf16"), ((32768, 125), "f32"), ((32768, 125), "bf16")]
    others += [((4000, 771), "f32"), ((64, 50257), "f32")]
    for shape, dtype in [((9, 100), "f32")] if small else [main, *others]:
        for name, vectors in ("softmax", 0), ("layer_norm", 2), ("rms_norm", 1):
            shapes = [shape, *[shape[1:]] * vectors]
            size = shape[0] * shape[1] * np.dtype(DTYPES[dtype]).itemsize
            for op, prepare, arrays in [
                (name, prepare_forward, 2),
                (f"{name}_backward", prepare_backward, 3),
            ]:
                bound = functools.partial(prepare, name, shapes, dtype)
                yield Case(
                    name_case(op, shape, dtype),
                    functools.partial(beside_copy, bound, arrays * size),
                    target=1.3,
                    quick=(shape, dtype) == main,
                    copy_target=0.8,
                )


def cases(small: bool) -> Iterator[Case]:
    yield from matmul_cases(small)
    yield from row_cases(small)
