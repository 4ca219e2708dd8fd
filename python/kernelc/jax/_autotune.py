"""Chooses the keyword arguments of a Pallas function by timing them."""

import functools
import hashlib
import re
import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kernelc import _compiler

_TIMED_DEVICES = ("cpu", "cuda")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


@dataclass(frozen=True)
class Settings:
    again: bool
    progress: bool
    tolerance: float | None


@dataclass(frozen=True)
class _Call:
    """The arguments of a call, with the types of its arrays in their place."""

    tree: Any
    # Each is an array's type and None, or another argument's type and itself.
    leaves: tuple[tuple[Any, Any], ...]

    def bind(
        self, function: Callable[..., Any], values: Mapping[str, Any]
    ) -> Callable[..., Any]:
        """A function of the arrays alone."""

        def bound(*arrays: Any) -> Any:
            rest = iter(arrays)
            leaves = [v if isinstance(t, type) else next(rest) for t, v in self.leaves]
            args, kwargs = self.tree.unflatten(leaves)
            return function(*args, **kwargs, **values)

        bound.__name__ = _get_name(function)
        return bound


def _get_name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _describe(value: object) -> str:
    return _ADDRESS.sub("", repr(value))


def _split(args: Any, kwargs: Any) -> tuple[_Call, list[Any]]:
    leaves, tree = jax.tree.flatten((args, kwargs))
    described: list[tuple[Any, Any]] = []
    arrays = []
    for leaf in leaves:
        if isinstance(leaf, jax.Array | jax.Ref | np.ndarray | np.generic):
            described.append((jax.typeof(leaf), None))
            arrays.append(leaf)
        else:
            described.append((type(leaf), leaf))
    return _Call(tree, tuple(described)), arrays


def _find_obstacle(arrays: Sequence[Any], constants: Sequence[Any]) -> str | None:
    """Why candidates cannot be run on these arrays, or on made-up ones."""
    if any(isinstance(array, jax.Ref) for array in (*arrays, *constants)):
        return "it uses a ref, which a trial would overwrite"
    if any(isinstance(constant, jax.core.Tracer) for constant in constants):
        return "it closes over a traced array; pass that as an argument"
    if jax.sharding.get_abstract_mesh().manual_axes:
        return "it is inside shard_map"
    for array in arrays:
        if isinstance(array, jax.core.Tracer) and not _is_float(array.dtype):
            return (
                f"an argument of {array.dtype} is traced, and its values cannot be "
                "made up; call it once outside jit"
            )
    return None


def _is_float(dtype: Any) -> bool:
    return bool(jnp.issubdtype(dtype, jnp.floating))


def _make_concrete(arrays: Sequence[Any]) -> list[Any]:
    random = np.random.default_rng(0)
    return [
        jnp.asarray(random.standard_normal(array.shape), array.dtype)
        if isinstance(array, jax.core.Tracer)
        else (array if isinstance(array, jax.Array) else jnp.asarray(array))
        for array in arrays
    ]


def _export(output: Any) -> tuple[str, tuple[int, ...], bytes]:
    """Gives an output one of the dtypes that the tuner compares."""
    if jnp.issubdtype(output.dtype, jax.dtypes.prng_key):
        output = jax.random.key_data(output)
    array = np.asarray(output)
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag])
    if array.dtype == jnp.bfloat16:
        return "bf16", array.shape, array.tobytes()
    if array.dtype.kind not in "iuf" or array.dtype.isbuiltin != 1:
        array = array.astype(np.float32 if _is_float(array.dtype) else np.int8)
    return f"{array.dtype.kind}{8 * array.itemsize}", array.shape, array.tobytes()


class _Problem:
    """One kind of call of a function, on one device."""

    def __init__(
        self,
        function: Callable[..., Any],
        space: Mapping[str, Sequence[Any]],
        call: _Call,
        arrays: Sequence[Any],
    ) -> None:
        self._function, self._space = function, space
        self._call, self._arrays = call, arrays

    def bind(self, choice: Sequence[int]) -> Any:
        values = zip(self._space.items(), choice, strict=True)
        chosen = {name: options[i] for (name, options), i in values}
        return jax.jit(self._call.bind(self._function, chosen))

    def _trace_first(self) -> tuple[str, Sequence[Any]]:
        """The text and constants of the first candidate that can be traced."""
        failure = None
        for choice in np.ndindex(*map(len, self._space.values())):
            try:
                traced = jax.make_jaxpr(self.bind(choice).__wrapped__)(*self._arrays)
            except Exception as error:
                failure = failure or error
            else:
                return _ADDRESS.sub("", str(traced)), traced.consts
        assert failure is not None
        raise failure

    @functools.cached_property
    def _concrete(self) -> list[Any]:
        return _make_concrete(self._arrays)

    def _start(self, choice: Sequence[int]) -> tuple[list[Any], Callable[[], float]]:
        arrays = self._concrete
        compiled = self.bind(choice).lower(*arrays).compile()

        def measure() -> float:
            start = time.perf_counter()
            jax.block_until_ready(compiled(*arrays))
            return time.perf_counter() - start

        return list(map(_export, jax.tree.leaves(compiled(*arrays)))), measure

    def solve(self, device: str, settings: Settings) -> Sequence[int] | None:
        """The winner. If there can be none, it warns."""
        name = _get_name(self._function)
        text, constants = self._trace_first()
        obstacle = _find_obstacle(self._arrays, constants)
        types = ", ".join(jax.typeof(array).str_short() for array in self._arrays)

        knobs = [(key, list(map(_describe, v))) for key, v in self._space.items()]

        def show(line: str) -> None:
            if settings.progress:
                print(line, file=sys.stderr, flush=True)

        with jax.core.eval_context(), jax.disable_jit(False):
            winner = _compiler.find_winner(
                f"{name}({types})",
                hashlib.sha256(f"{name}\n{knobs}\n{text}".encode()).hexdigest(),
                device,
                knobs,
                None if obstacle else self._start,
                show,
                settings.again,
                settings.tolerance,
            )
        if winner is None:
            warnings.warn(
                f"kernelc cannot tune {name}, and takes the first value of each "
                f"option: {obstacle}",
                stacklevel=3,
            )
        return winner


def check_space(space: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    if not isinstance(space, Mapping):
        raise TypeError(
            "autotune takes a dict of options and their values, as in "
            f"autotune({{'block': [128, 256]}}), but got {type(space).__name__}"
        )
    for name, values in space.items():
        if isinstance(values, str) or not isinstance(values, Sequence):
            raise TypeError(f"the values of {name!r} must be a list, not {values!r}")
        if not values:
            raise ValueError(f"{name!r} has no value to try")
    return {name: list(values) for name, values in space.items()}


def wrap(
    function: Callable[..., Any],
    space: Mapping[str, Sequence[Any]],
    settings: Settings,
    get_device: Callable[[], str | None],
) -> Callable[..., Any]:
    winners: dict[tuple[str, _Call], Any] = {}

    @functools.wraps(function)
    def tuned(*args: Any, **kwargs: Any) -> Any:
        left = {name: values for name, values in space.items() if name not in kwargs}
        device = get_device()
        if left and device in _TIMED_DEVICES:
            call, arrays = _split(args, kwargs)
            if (device, call) not in winners:
                problem = _Problem(function, left, call, arrays)
                choice = problem.solve(device, settings)
                if choice is not None:
                    winners[device, call] = problem.bind(choice)
            if winner := winners.get((device, call)):
                return winner(*arrays)
        return function(*args, **kwargs, **{k: v[0] for k, v in left.items()})

    return tuned
