"""Runs ops on PyTorch's tensors. Importing this defines `torch.ops.kernelc`.

An eager call on plain tensors goes straight to C++. Whatever traces or wraps
tensors sees an operator.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from kernelc import _arrays
from kernelc._runtime import View
from kernelc.ops._op import ALL_OPS, DTYPE_NAMES, Op, Options

_TO_TORCH = {ours: getattr(torch, name) for ours, name in DTYPE_NAMES.items()}
_FROM_TORCH = {theirs: ours for ours, theirs in _TO_TORCH.items()}
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
# PyTorch gets large host tensors fresh from the system, and their page faults take
# longer than most kernels. The runtime's cache has memory that is already mapped.
_MIN_CACHED_BYTES = 1 << 20

_library = torch.library.Library("kernelc", "DEF")


def call(op: Op, inputs: Sequence[Any], options: Options, device: Any) -> list[Any]:
    if torch.compiler.is_compiling() or _is_intercepted(inputs):
        return _dispatch(op, _to_tensors(op, inputs), options, device)
    if _needs_gradient(op, inputs):
        return list(_Recorded.apply(op, options, device, *_to_tensors(op, inputs)))
    return _launch(op, inputs, options, device)


def _is_intercepted(inputs: Sequence[Any]) -> bool:
    for array in inputs:
        if type(array) in _PLAIN_TYPES:
            if array.is_meta:
                return True
        elif isinstance(array, torch.Tensor):
            return True
    return bool(
        torch._C._len_torch_dispatch_stack()
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
    )


def _needs_gradient(op: Op, inputs: Sequence[Any]) -> bool:
    if torch.autograd.forward_ad._current_level >= 0:
        _refuse_tangents(op, inputs)
    if torch.is_grad_enabled():
        for position, array in enumerate(inputs):
            if getattr(array, "requires_grad", False):
                if op.gradient is None:
                    raise op.refuse(
                        position, "requires a gradient, but the op has none"
                    )
                return True
    return False


def _refuse_tangents(op: Op, inputs: Sequence[Any]) -> None:
    """They would be dropped without a word."""
    unpack = torch.autograd.forward_ad.unpack_dual
    for position, array in enumerate(inputs):
        if isinstance(array, torch.Tensor) and unpack(array).tangent is not None:
            raise op.refuse(position, "has a tangent, but the op has no forward mode")


def _to_tensors(op: Op, inputs: Sequence[Any]) -> list[Any]:
    return [
        array
        if array is None or isinstance(array, torch.Tensor)
        else _to_tensor(op, position, array)
        for position, array in enumerate(inputs)
    ]


def _to_tensor(op: Op, position: int, array: Any) -> Any:
    if torch.compiler.is_compiling():
        return torch.as_tensor(array)
    if position in op.written or not hasattr(array, "__dlpack__"):
        raise op.refuse(
            position, f"must be a tensor, but has type {type(array).__name__}"
        )
    host = np.asarray(array)
    # PyTorch has neither read-only tensors nor negative strides.
    if not (host.flags.writeable and host.flags.aligned) or min((0, *host.strides)) < 0:
        once = (slice(None if stride else 1) for stride in host.strides)
        host = np.array(host[*once], order="C")
    bits = _arrays.view_bfloat16_bits(host)
    tensor = (
        torch.from_numpy(host)
        if bits is None
        else torch.from_numpy(bits).view(torch.bfloat16)
    )
    return tensor.expand(array.shape)


def _get_dtype(op: Op, position: int, tensor: Any) -> str:
    if (dtype := _FROM_TORCH.get(tensor.dtype)) is None:
        raise op.refuse_dtype(position, tensor.dtype)
    return dtype


def _launch(op: Op, inputs: Sequence[Any], options: Options, device: Any) -> list[Any]:
    op.check_written(inputs)
    views, stand_ins = list(inputs), []
    # Outputs go beside the first tensor on a GPU, or else the first tensor.
    leader: Any = None
    gpu = -1
    for position, tensor in enumerate(inputs):
        if not isinstance(tensor, torch.Tensor):
            continue
        if not (tensor.is_cuda or tensor.is_cpu):
            raise op.refuse(
                position, f"must be on the CPU or a CUDA GPU, but is on {tensor.device}"
            )
        if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_neg():
            raise op.refuse(
                position, "must be a strided tensor, but is sparse, nested or negated"
            )
        if tensor._is_zerotensor():
            # Autograd's zeros have no memory.
            tensor = torch.zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
            stand_ins.append(tensor)
        dtype, place = _get_dtype(op, position, tensor), tensor.get_device()
        views[position] = View(
            tensor.data_ptr(), dtype, tensor.shape, tensor.stride(), place
        )
        if leader is None or gpu < 0 <= place:
            leader, gpu = tensor, place

    def allocate(shape: list[int], dtype: str) -> tuple[Any, View] | None:
        size = math.prod(shape) * _TO_TORCH[dtype].itemsize
        if gpu < 0 and size >= _MIN_CACHED_BYTES and type(leader) in _PLAIN_TYPES:
            return None
        output = leader.new_empty(shape, dtype=_TO_TORCH[dtype])
        return output, View(output.data_ptr(), dtype, shape, output.stride(), gpu)

    # The public `current_stream` takes several microseconds.
    stream = torch._C._cuda_getCurrentRawStream(gpu) if gpu >= 0 else 0
    outputs = op.native.call(views, options, device, allocate, stream)
    for position in op.written:
        written = inputs[position]
        if isinstance(written, torch.Tensor) and not written.is_inference():
            torch.autograd.graph.increment_version(written)
    return [
        output if isinstance(output, torch.Tensor) else torch.from_dlpack(output)
        for output in outputs
    ]


class _Recorded(torch.autograd.Function):  # type: ignore[misc]
    """A call that autograd remembers."""

    @staticmethod
    def forward(ctx: Any, op: Op, options: Options, device: Any, *inputs: Any) -> Any:
        assert op.gradient
        outputs = call(op, inputs, options, device)
        ctx.call = op.gradient.function, options, device
        ctx.save_for_backward(*op.gradient.select(inputs, outputs))
        ctx.set_materialize_grads(False)
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        function, options, device = ctx.call
        needed = ctx.needs_input_grad[3:]
        found = []
        if any(grad is not None for grad in grads):
            found = list(function(ctx.saved_tensors, grads, needed, options, device))
        found += [None] * (len(needed) - len(found))
        pairs = zip(found, needed, strict=True)
        return None, None, None, *(grad if need else None for grad, need in pairs)


def _dispatch(op: Op, inputs: list[Any], options: Options, device: Any) -> list[Any]:
    arguments = inputs[: op.fixed_inputs]
    if op.fixed_inputs < len(op.inputs):
        arguments.append(inputs[op.fixed_inputs :])
    outputs = getattr(torch.ops.kernelc, op.name)(*arguments, *options, device)
    return [] if op.written else list(outputs)


def _split(op: Op, arguments: Sequence[Any]) -> tuple[list[Any], Options, Any]:
    """Undoes `_dispatch`."""
    inputs = list(arguments[: op.fixed_inputs])
    if op.fixed_inputs < len(op.inputs):
        inputs += arguments[op.fixed_inputs]
    return inputs, tuple(arguments[len(op.inputs) : -1]), arguments[-1]


def _run_operator(op: Op, *arguments: Any) -> Any:
    outputs = _launch(op, *_split(op, arguments))
    return None if op.written else outputs


def _run_under_autograd(op: Op, *arguments: Any) -> Any:
    inputs, options, device = _split(op, arguments)
    if _needs_gradient(op, inputs):
        return list(_Recorded.apply(op, options, device, *inputs))
    with torch._C._AutoDispatchBelowAutograd():
        return getattr(torch.ops.kernelc, op.name)(*arguments)


def _get_example(value: Any) -> Any:
    """The present value of what may be symbolic, without fixing it to that."""
    if isinstance(value, list):
        return list(map(_get_example, value))
    if not isinstance(value, torch.SymInt):
        return value
    # A size that depends on data has none. The real call checks it.
    return 2 if value.node.hint is None else int(value.node.hint)


def _run_fake(op: Op, *arguments: Any) -> Any:
    inputs, options, device = _split(op, arguments)
    tensors = [tensor for tensor in inputs if tensor is not None]

    def describe(position: int, tensor: Any) -> View | None:
        if tensor is None:
            return None
        if tensor.is_meta and not all(each.is_meta for each in tensors):
            raise op.refuse(
                position, "must be on the CPU or a CUDA GPU, but is on meta"
            )
        shape = _get_example(list(tensor.shape))
        return View(0, _get_dtype(op, position, tensor), shape, (), -1)

    views = [describe(position, tensor) for position, tensor in enumerate(inputs)]
    specs = op.native.infer(views, _get_example(list(options)), device)
    shapes = op.shapes([getattr(each, "shape", None) for each in inputs], options)
    leader = next((tensor for tensor in tensors if tensor.is_cuda), tensors[0])
    outputs = [
        leader.new_empty(shape, dtype=_TO_TORCH[dtype])
        for (_, dtype), shape in zip(specs, shapes, strict=False)
    ]
    return None if op.written else outputs


def _define(op: Op) -> None:
    suffixes = {"one": "", "optional": "?", "rest": "[]"}
    parameters = [
        f"Tensor{f'(a{position}!)' if written else ''}{suffixes[count]} {name}"
        for position, (name, count, written) in enumerate(op.inputs)
    ]
    # The numbers of a mask may follow dynamic lengths.
    parameters += [
        f"{kind.replace('int[]', 'SymInt[]')} {name}"
        for name, kind in op.native.options
    ]
    result = "()" if op.written else "Tensor[]"
    _library.define(f"{op.name}({', '.join(parameters)}, str? device) -> {result}")
    for key, function in (
        ("CompositeExplicitAutograd", _run_operator),
        ("Autograd", _run_under_autograd),
    ):
        _library.impl(op.name, functools.partial(function, op), key)
    torch.library.register_fake(
        f"kernelc::{op.name}", functools.partial(_run_fake, op), lib=_library
    )


for _op in ALL_OPS:
    _define(_op)
