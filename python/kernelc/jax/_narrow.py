"""8-bit floats and integers of under 8 bits, which kernels have no types for.

A kernel holds them in a wider type that has all their values, and rounds each
result that it computes. XLA converts the arrays on their way in and out.
"""

import math
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np

from kernelc._compiler.builder import Builder, Value
from kernelc.jax import _jax
from kernelc.jax._dtypes import is_float
from kernelc.jax._errors import UnsupportedError
from kernelc.jax._values import HOLDERS, element_type

# These would see the bits of the wider type, or leave a sum in memory unrounded.
_REFUSED = {
    "addupdate",
    "atomic_cas",
    "atomic_rmw",
    "bitcast",
    "bitcast_convert_type",
    "clz",
    "mulhi",
    "nextafter",
    "population_count",
    "shift_right_logical",
}
_COPIES = {"dma_start", "mosaic_gpu.copy_gmem_to_smem", "mosaic_gpu.copy_smem_to_gmem"}
# The commonest of those whose results need no rounding.
_EXACT = {
    "broadcast_in_dim",
    "concatenate",
    "cond",
    "convert_element_type",
    "get",
    "jit",
    "masked_load",
    "reshape",
    "scan",
    "select_n",
    "slice",
    "squeeze",
    "transpose",
}

# Of no elements these give an extreme of the wider type, which must not wrap.
_EXTREMES = {
    "pmax",
    "pmin",
    "reduce_max",
    "reduce_min",
    "reduce_window_max",
    "reduce_window_min",
}


def _round_float(builder: Builder, x: Value, dtype: np.dtype[Any]) -> Value:
    info = jnp.finfo(dtype)
    wide, bits, exponent = (
        ("f64", "u64", 0x7FF << 52) if x.dtype == "f64" else ("f32", "u32", 0xFF << 23)
    )
    x = builder.convert(x, wide)
    power = builder.bitcast(builder.bitcast(x, bits) & exponent, wide)
    spacing = builder.apply("max", power, float(info.smallest_normal)) * float(info.eps)
    rounded = builder.apply("roundeven", x / spacing) * spacing
    zero, infinity = np.array([-0.0, math.inf]).astype(dtype).astype(float)
    if not np.signbit(zero):
        rounded += 0.0
    fits = builder.apply("abs", rounded) <= float(info.max)
    return builder.select(fits, rounded, x * float(infinity))


def _saturate(builder: Builder, x: Value, dtype: np.dtype[Any]) -> Value:
    info = jnp.iinfo(dtype)
    return builder.apply("min", builder.apply("max", x, info.min), info.max)


def _round_integer(builder: Builder, x: Value, dtype: np.dtype[Any]) -> Value:
    held = builder.convert(x, element_type(dtype))
    if is_float(x.dtype):
        return _saturate(builder, held, dtype)
    spare = 8 - int(jnp.iinfo(dtype).bits)
    return held << spare >> spare


def convert(builder: Builder, x: Value, dtype: np.dtype[Any]) -> Value:
    """Converts as XLA does, to any dtype."""
    holder = element_type(dtype)
    if dtype in HOLDERS:
        x = (_round_float if is_float(holder) else _round_integer)(builder, x, dtype)
    return builder.convert(x, holder)


def involves_narrow_types(eqn: Any) -> bool:
    atoms = (*eqn.invars, *eqn.outvars)
    return any(getattr(atom.aval, "dtype", None) in HOLDERS for atom in atoms)


def refuse() -> NoReturn:
    raise UnsupportedError(
        "kernelc cannot do this to 8-bit floats or integers of under 8 bits; "
        "use a wider type"
    )


def _adds_in_memory(name: str, eqn: Any) -> bool:
    """For the primitives whose other uses leave only values of the narrow type."""
    match name:
        case "dma_start":
            return bool(eqn.params["add"])
        case "mosaic_gpu.copy_smem_to_gmem":
            return bool(eqn.params["reduction_op"] == "add")
        case "mosaic_gpu.mgpu_atomic_store":
            return bool(eqn.params["atomic_type"].value == "add")
        case "mosaic_gpu.wgmma_ref":
            return eqn.invars[0].aval.dtype in HOLDERS
    return False


def _mixes_refs(eqn: Any) -> bool:
    """Whether its refs have different dtypes that the builder cannot tell apart."""
    dtypes = {x.aval.dtype for x in eqn.invars if isinstance(x.aval, _jax.AbstractRef)}
    return len({HOLDERS.get(dtype, dtype) for dtype in dtypes}) < len(dtypes)


def check(name: str, eqn: Any) -> None:
    """Refuses what the wider type cannot stand in for."""
    trees = (x for x in eqn.params.values() if isinstance(x, jax.tree_util.PyTreeDef))
    casts_a_ref = any("BitcastTransform" in str(tree) for tree in trees)
    if name in _REFUSED or casts_a_ref or _adds_in_memory(name, eqn):
        refuse()
    if name in _COPIES and _mixes_refs(eqn):
        raise UnsupportedError("the source and the target have different dtypes")


def round_results(builder: Builder, name: str, eqn: Any, results: Any) -> list[Any]:
    def round_result(result: Any, variable: Any) -> Any:
        if name in _EXACT or not isinstance(result, Value):
            return result
        dtype = variable.aval.dtype
        if dtype not in HOLDERS:
            return result
        if name in _EXTREMES and not is_float(result.dtype):
            return _saturate(builder, result, dtype)
        return convert(builder, result, dtype)

    return [round_result(*each) for each in zip(results, eqn.outvars, strict=True)]
