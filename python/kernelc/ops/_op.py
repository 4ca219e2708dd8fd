"""An op of the C++ library, as a function on any kind of array."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from kernelc import _arrays, _compiler, _runtime

Options = tuple[Any, ...]
Shapes = Sequence[Any]

LIBRARY = _compiler.get_library()

# The name that NumPy, JAX and PyTorch give each of kernelc's dtypes.
DTYPE_NAMES = {"bool": "bool", "bf16": "bfloat16"}
DTYPE_NAMES |= {f"f{bits}": f"float{bits}" for bits in (16, 32, 64)}
DTYPE_NAMES |= {f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
DTYPE_NAMES |= {f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)}

ALL_OPS: list["Op"] = []


@dataclass(frozen=True)
class Gradient:
    """How to differentiate an op."""

    function: Callable[
        [Sequence[Any], Sequence[Any], Sequence[bool], Options, str | None],
        Sequence[Any],
    ]
    """Takes what was saved, the gradient of each output or None, whether each input
    needs a gradient, the options and the device. Returns a gradient or None for
    the first inputs."""
    inputs: slice | None = None
    """The inputs to save."""
    outputs: slice | None = None
    """The outputs to save after them."""

    def select(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        nothing = slice(0)
        return [*inputs[self.inputs or nothing], *outputs[self.outputs or nothing]]


class Op:
    """Create each as `kernelc.ops` is imported: PyTorch learns of them all at once.

    `shapes` gives the shape of each output from those of the inputs and the
    options. It sees only calls that C++ has accepted, but its extents may be
    PyTorch's symbols. By default, the outputs are like the first inputs.
    """

    def __init__(
        self,
        name: str,
        gradient: Gradient | None = None,
        shapes: Callable[[Shapes, Options], Shapes] = lambda shapes, _: shapes,
    ) -> None:
        self.name = name
        self.gradient = gradient
        self.shapes = shapes
        self.native = _runtime.Op(LIBRARY, name)
        self.inputs = self.native.inputs
        self.written = [i for i, (_, _, written) in enumerate(self.inputs) if written]
        # The rest of the inputs, if the op takes any, come after these.
        self.fixed_inputs = sum(count != "rest" for _, count, _ in self.inputs)
        ALL_OPS.append(self)

    def __call__(
        self, inputs: tuple[Any, ...], options: Options, device: str | None
    ) -> list[Any]:
        """Returns the outputs. An absent input is None."""
        if _holds_instance(inputs, "torch", "Tensor"):
            from kernelc.ops import _torch

            return _torch.call(self, inputs, options, device)
        if not self.written and _holds_instance(inputs, "jax", "Array"):
            from kernelc.ops import _jax

            return _jax.call(self, inputs, options, device)
        self.check_written(inputs)
        return self.native.call(inputs, options, device, None, 0)

    def check_written(self, inputs: Sequence[Any]) -> None:
        for position in self.written:
            if _arrays.is_immutable(inputs[position]):
                raise self.refuse(
                    position, "is written, but JAX's arrays are immutable"
                )

    def refuse(self, position: int, fault: str) -> TypeError:
        name = self.inputs[min(position, len(self.inputs) - 1)][0]
        return TypeError(f"{self.name}: argument '{name}' {fault}")

    def refuse_dtype(self, position: int, dtype: object) -> TypeError:
        return self.refuse(
            position, f"must be of a type that kernels have, but is an array of {dtype}"
        )


def _holds_instance(inputs: tuple[Any, ...], module: str, name: str) -> bool:
    """It imports nothing: without the module there is no such array."""
    if module not in sys.modules:
        return False
    kind = getattr(sys.modules[module], name, ())
    for array in inputs:  # noqa: SIM110 - A generator would double the cost.
        if isinstance(array, kind):
            return True
    return False
