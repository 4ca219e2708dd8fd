"""Calls, which are inlined, and hints, which change no value."""

from typing import Any

from kernelc.jax._errors import UnsupportedError
from kernelc.jax._lowering import Context, rule


@rule("compute_on", "fusible", "jit", "remat2", "xla_metadata_call")
def _inline(ctx: Context, *operands: Any, jaxpr: Any, **_: Any) -> list[Any]:
    return ctx.evaluate(jaxpr, operands)


@rule("call", "closed_call", "custom_jvp_call", "custom_vjp_call")
def _call(ctx: Context, *operands: Any, call_jaxpr: Any, **_: Any) -> list[Any]:
    return ctx.evaluate(call_jaxpr, operands)


@rule("custom_partitioning", "custom_vmap_call")
def _custom_call(ctx: Context, *operands: Any, call: Any, **_: Any) -> list[Any]:
    return ctx.evaluate(call, operands)


@rule("custom_fusion")
def _custom_fusion(
    ctx: Context, *operands: Any, jaxpr: Any, num_consts: int, **params: Any
) -> list[Any]:
    first = num_consts + params["pallas_num_consts"]
    return ctx.evaluate(jaxpr, [*operands[:num_consts], *operands[first:]])


@rule("linear_call")
def _linear_call(ctx: Context, *operands: Any, callee: Any, **_: Any) -> list[Any]:
    return ctx.evaluate(callee, operands)


@rule("remat_opt")
def _remat_opt(ctx: Context, *operands: Any, fwd_jaxpr: Any, **_: Any) -> list[Any]:
    return ctx.evaluate(fwd_jaxpr, operands)


@rule(
    "layout_cast",
    "max_contiguous",
    "multiple_of",
    "pvary",
    "with_memory_space_constraint",
)
def _hint(ctx: Context, value: Any, **_: Any) -> Any:
    return value


@rule("add_dependency", "debug_barrier_p", "delay", "free_ref")
def _nothing(ctx: Context, *operands: Any, **_: Any) -> None:
    """A program's accesses already happen in order."""


_REASONS = {
    **dict.fromkeys(
        ("debug_callback", "io_callback", "pure_callback"),
        "a compiled kernel cannot call Python",
    ),
    "call_exported": "it holds StableHLO, not a jaxpr; call the original function",
    "ffi_call": "a kernel cannot call foreign code; call it outside the kernel",
    "inspect_sharding": "a kernel's values have no sharding; inspect its operands outside",
    "pallas_call": "a kernel cannot launch another; call its body on refs instead",
    "shard_map": "a kernel runs on one device; put shard_map around its call",
}


@rule(*_REASONS)
def _refuse(ctx: Context, *operands: Any, **_: Any) -> None:
    raise UnsupportedError(_REASONS[ctx.name])
