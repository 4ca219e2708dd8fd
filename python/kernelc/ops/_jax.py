"""Runs ops on JAX's arrays, as the custom call `kernelc_op`.

Importing this registers its handlers.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from kernelc import _runtime
from kernelc.ops._op import DTYPE_NAMES, LIBRARY, Op, Options

_TARGET = "kernelc_op"
_TO_JAX = {ours: jax.numpy.dtype(name) for ours, name in DTYPE_NAMES.items()}
_FROM_JAX = {theirs: ours for ours, theirs in _TO_JAX.items()}
_TO_ATTRIBUTE: dict[str, Callable[[Any], Any]] = {
    "int": lambda value: np.int64(operator.index(value)),
    "float": np.float64,
    "str": str,
    # JAX cannot hash an array within a dictionary.
    "int[]": lambda values: " ".join(map(str, map(operator.index, values))),
}

Inputs = tuple[Any, ...]


def call(op: Op, inputs: Inputs, options: Options, device: str | None) -> list[Any]:
    for position, array in enumerate(inputs):
        if not (array is None or isinstance(array, jax.Array | np.ndarray)):
            kind = type(array).__name__
            raise op.refuse(position, f"must be an array, but has type {kind}")
        if isinstance(array, np.ndarray) and not _fits_jax(array):
            raise op.refuse(
                position,
                f"must have values that fit 32 bits, to which JAX cuts {array.dtype}",
            )
    try:
        function = _get_function(op, options, device)
    except TypeError:
        # Of what cannot be hashed, only an array of one known number is an option.
        _infer(op, inputs, options, device)
        options = tuple(x.item() if hasattr(x, "item") else x for x in options)
        function = _get_function(op, options, device)
    return list(function(inputs))


def _fits_jax(array: Any) -> bool:
    narrow = jax.dtypes.canonicalize_dtype(array.dtype)
    is_cut = array.dtype.kind in "iu" and narrow != array.dtype
    return not is_cut or bool((array.astype(narrow) == array).all())


@functools.lru_cache(maxsize=1024)
def _get_function(op: Op, options: Options, device: str | None) -> Any:
    def launch(inputs: Inputs) -> Any:
        return _launch(op, inputs, options, device)

    def compile_(function: Callable[[Inputs], Any]) -> Any:
        def apply(inputs: Inputs) -> Any:
            return function(_vary_together(inputs))

        apply.__name__ = op.name
        return jax.jit(apply)

    gradient = op.gradient
    if gradient is None:
        return compile_(launch)

    def forward(primals: Inputs) -> Any:
        inputs = tuple(primal and primal.value for primal in primals)
        outputs = launch(inputs)
        # Only the structure of a residual is static, so that must say it.
        marks = [() if primal and primal.perturbed else None for primal in primals]
        return outputs, (gradient.select(inputs, outputs), marks)

    def backward(residuals: Any, cotangents: Any) -> Any:
        saved, marks = residuals
        needed = [mark is not None for mark in marks]
        zero = jax.custom_derivatives.SymbolicZero
        grads = [None if isinstance(each, zero) else each for each in cotangents]
        found = []
        if any(grad is not None for grad in grads):
            found = list(gradient.function(saved, grads, needed, options, device))
        found += [None] * (len(needed) - len(found))
        pairs = zip(found, needed, strict=True)
        return (tuple(grad if need else None for grad, need in pairs),)

    function = jax.custom_vjp(launch)
    function.defvjp(forward, backward, symbolic_zeros=True)
    return compile_(function)


def _get_varying_axes(inputs: Inputs) -> frozenset[Any]:
    """The axes of a `shard_map` along which some input differs between devices."""
    types = [jax.typeof(array) for array in inputs if array is not None]
    return frozenset().union(*(each.manual_axis_type.varying for each in types))


def _vary_together(inputs: Inputs) -> Inputs:
    """This makes JAX sum the gradient of a replicated input over the devices."""
    axes = _get_varying_axes(inputs)

    def vary(array: Any) -> Any:
        missing = sorted(axes - _get_varying_axes((array,)), key=str)
        return jax.lax.pcast(array, tuple(missing), to="varying")

    return tuple(None if array is None else vary(array) for array in inputs)


def _infer(op: Op, inputs: Inputs, options: Options, device: str | None) -> Any:
    def describe(position: int, array: Any) -> _runtime.View | None:
        if array is None:
            return None
        if array.dtype not in _FROM_JAX:
            raise op.refuse_dtype(position, array.dtype)
        if not all(isinstance(extent, int) for extent in array.shape):
            raise op.refuse(
                position, f"must have a static shape, but has {array.shape}"
            )
        return _runtime.View(0, _FROM_JAX[array.dtype], array.shape, (), -1)

    views = [describe(position, array) for position, array in enumerate(inputs)]
    return op.native.infer(views, options, device)


def _launch(op: Op, inputs: Inputs, options: Options, device: str | None) -> Any:
    typing = {}
    if axes := _get_varying_axes(inputs):
        typing = {
            "manual_axis_type": jax.sharding.ManualAxisType(varying=axes),
            "sharding": jax.NamedSharding(jax.sharding.get_abstract_mesh(), jax.P()),
        }
    results = [
        jax.ShapeDtypeStruct(shape, _TO_JAX[dtype], **typing)
        for shape, dtype in _infer(op, inputs, options, device)
    ]
    custom_call = jax.ffi.ffi_call(_TARGET, results, vmap_method="sequential")
    outputs = custom_call(
        *(array for array in inputs if array is not None),
        op=op.name,
        device=device or "",
        present=np.array([array is not None for array in inputs], np.int64),
        options={
            name: _TO_ATTRIBUTE[kind](value)
            for (name, kind), value in zip(op.native.options, options, strict=True)
        },
    )
    return tuple(outputs)


# Without JAX's CUDA plugin, the handler for that platform is only queued.
for _platform, _handler in _runtime.get_xla_op_handlers(LIBRARY).items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)
