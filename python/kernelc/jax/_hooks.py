"""Takes over the lowering of Pallas's calls. Importing this installs the hooks."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.interpreters import mlir

from kernelc.jax import _aliases, _arrays, _calls, _jax, _pallas, _primitives  # noqa: F401
from kernelc.jax._errors import UnsupportedError, blame
from kernelc.jax._kernel import build_kernel
from kernelc.jax._launch import emit_launch

# The chosen device, or None. JAX makes it part of the key of all its caches.
device = jax.make_user_context(None)


def _launch(ctx: Any, call: _calls.Call, operands: Sequence[Any], debug: bool) -> Any:
    call, repeated = _aliases.separate(call)
    operands = [*operands, *(operands[position] for position in repeated)]
    inner = _arrays.as_kernel_needs(call)
    kernel = build_kernel(inner)
    if debug:
        ir = re.sub(r" loc\(.*?\)", "", kernel.text)
        print(*(grid.jaxpr for grid in call.grids), ir, sep="\n")
    positions = [_jax.lower_axis_index(ctx, name) for name in kernel.device_axes]
    operands = _arrays.adapt_operands(ctx, operands, call, inner)
    types = [_jax.xla_type(ctx, aval) for aval in inner.results]
    types += [operands[copied].type for copied in kernel.copied_operands]
    results = emit_launch(
        ctx, kernel.text, device.value, [*operands, *positions], kernel.aliases, types
    )
    # JAX's TPU and GPU interpreters would call back into Python, in order.
    ctx.set_tokens_out(ctx.tokens_in)
    return _arrays.adapt_results(ctx, results, call, inner)


def _take_over(primitive: Any, name: str, describe: Callable[..., _calls.Call]) -> None:
    original = _jax.default_lowering(primitive)

    def launch(ctx: Any, *operands: Any, **params: Any) -> Any:
        if device.value is None:
            return original(ctx, *operands, **params)
        location = _jax.current_location()
        with blame(name, location):
            call = describe(location, ctx.avals_in, ctx.avals_out, **params)
            return _launch(ctx, call, operands, params["debug"])

    def elsewhere(ctx: Any, *operands: Any, **params: Any) -> Any:
        if device.value is not None and params["interpret"]:
            platforms = " and ".join(ctx.platforms or ctx.module_context.platforms)
            with blame(name, _jax.current_location()):
                raise UnsupportedError(
                    f"its arrays must be on JAX's cpu platform, but are on {platforms}"
                )
        return original(ctx, *operands, **params)

    def on_cuda(ctx: Any, *operands: Any, **params: Any) -> Any:
        rule = launch if device.value == "cuda" else elsewhere
        return rule(ctx, *operands, **params)

    mlir.register_lowering(primitive, launch, platform="cpu")
    mlir.register_lowering(primitive, on_cuda, platform="cuda")
    mlir.register_lowering(primitive, elsewhere)


_take_over(_jax.pallas_call_p, "pallas_call", _calls.describe_pallas_call)
# `pl.kernel`, `plgpu.kernel` and `core_map` all become this primitive.
_take_over(_jax.mpmd_map_p, "mpmd_map", _calls.describe_mesh_call)
_jax.describe_cpu_as_tpu(when=lambda: device.value is not None)
