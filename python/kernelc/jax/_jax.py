"""Every use of JAX's private modules, which may change in any release."""

import functools
import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import core, debugging, source_info_util
from jax._src.interpreters import mlir
from jax._src.lax import lax, linalg, special
from jax._src.lax.scaled_dot import _scaled_dot_impl
from jax._src.pallas import core as pallas_core
from jax._src.pallas import mpmd, pallas_call, utils
from jax._src.pallas.mosaic import tpu_info
from jax._src.random import core as random
from jax._src.random import philox2x32, philox4x32, prng, threefry2x32, threefry4x32
from jax._src.state import types as state
from jaxlib import _jax

from kernelc.jax._errors import Location

custom_call = mlir.custom_call
physical_aval = core.physical_aval
register_custom_type = _jax.register_custom_type
AbstractRef = state.AbstractRef
TransformedRef = state.TransformedRef
transform_type = state.transform_type
undo_transforms = pallas_core.undo_transforms
debug_checks_enabled = pallas_core.debug_checks_enabled
merge_print_arguments = debugging.merge_callback_args
pallas_call_p = pallas_call.pallas_call_p
mpmd_map_p = mpmd.mpmd_map_p
vmap_unary = prng.iterated_vmap_unary
vmap_binary = prng.iterated_vmap_binary_bcast

# Locations and names.

_SHIPPED_KERNELS = os.path.join(jax.__path__[0], "experimental", "pallas", "ops", "")
_BRIDGE = os.path.join(os.path.dirname(__file__), "")


@functools.cache
def _holds_kernel_source(file: str) -> bool:
    if file.startswith(_BRIDGE):
        return False
    return file.startswith(_SHIPPED_KERNELS) or source_info_util.is_user_filename(file)


def locate(traceback: Any) -> Location | None:
    """The innermost frame that is the user's, or in a kernel that JAX ships."""
    if traceback is not None:
        for code, offset in zip(*traceback.raw_frames(), strict=True):
            if _holds_kernel_source(code.co_filename):
                frame = source_info_util.raw_frame_to_frame(code, offset)
                return Location(
                    frame.file_name, frame.start_line, frame.start_column + 1
                )
    return None


def current_location() -> Location:
    """Where the user bound the primitive that JAX is now lowering.

    A call outside `jit` recorded no frame of the user's, but is still under way.
    """
    return (
        locate(source_info_util.current().traceback)
        or locate(_jax.Traceback.get_traceback())
        or Location("<unknown>", 0, 0)
    )


# These modules reuse names such as "gather" and "swap" for other primitives.
_QUALIFIERS = {
    "jax._src.pallas.mosaic.sc_primitives": "tpu_sc",
    "jax._src.pallas.mosaic_gpu.primitives": "mosaic_gpu",
}


@functools.cache
def primitive_name(primitive: Any) -> str:
    """The name in a printed jaxpr, with a prefix where that may be ambiguous."""
    for path, qualifier in _QUALIFIERS.items():
        members = vars(sys.modules[path]).values() if path in sys.modules else ()
        if any(member is primitive for member in members):
            return f"{qualifier}.{primitive.name}"
    return str(primitive.name)


# Jaxprs.


def equations(jaxpr: Any) -> Iterator[Any]:
    """Those of an open jaxpr, and of every jaxpr within it."""
    for eqn in jaxpr.eqns:
        yield eqn
        for inner in core.jaxprs_in_params(eqn.params):
            yield from equations(inner)


def only_reads(eqn: Any) -> bool:
    """Whether nothing is lost by skipping an equation whose results are unused."""
    return all(
        isinstance(effect, state.ReadEffect | core.NamedAxisEffect)
        for effect in eqn.effects
    )


def written_refs(jaxpr: Any) -> set[Any]:
    """The variables of the refs to which an open jaxpr or an equation may write."""
    writes = state.WriteEffect | state.AccumEffect
    return {effect.input for effect in jaxpr.effects if isinstance(effect, writes)}


def read_refs(jaxpr: Any) -> set[Any]:
    effects = jaxpr.effects
    return {each.input for each in effects if isinstance(each, state.ReadEffect)}


def used_axis_names(jaxpr: Any) -> set[Hashable]:
    effects = jaxpr.effects
    return {each.name for each in effects if isinstance(each, core.NamedAxisEffect)}


def is_semaphore(dtype: Any) -> bool:
    return isinstance(dtype, pallas_core.AbstractSemaphoreTy)


def key_functions(dtype: Any) -> Any:
    """What seeds, splits, folds and draws bits from the data of such keys."""
    return dtype._impl


def failed_checks(error: Any) -> Iterator[tuple[Any, str]]:
    """For each kind of error in a `checkify.Error`: whether it arose, and its text."""
    exceptions = [
        tree.unflatten([None] * tree.num_leaves) for tree in error._metadata.values()
    ]
    for effect, failed in error._pred.items():
        texts = [
            getattr(exception, "fmt_string", type(exception).__name__)
            for exception in exceptions
            if isinstance(exception, effect.error_type)
        ]
        yield failed, ", or ".join(texts)


# JAX's own definitions of primitives in simpler ones.


def einshape(equation: str, x: Any, **sizes: int) -> Any:
    # Importing this loads all of the TPU's lowering.
    from jax._src.pallas.einshape import _einshape

    return _einshape(equation, x, **sizes)


def _erf_inv(x: Any) -> Any:
    wide = x.astype(jnp.promote_types(x.dtype, jnp.float32))
    return utils.erf_inv_lowering_helper(wide).astype(x.dtype)


def _lu(a: Any) -> Any:
    pivots, permutation, factors = vmap_unary(a.ndim - 2, linalg._lu_unblocked)(a)
    return factors, pivots, permutation


def _ormqr(a: Any, taus: Any, c: Any, **params: bool) -> Any:
    if taus.size == 0:
        return c
    wide = (x.astype(jnp.float32) if x.dtype.itemsize < 4 else x for x in (a, taus, c))
    return linalg._ormqr_lowering(*wide, **params).astype(c.dtype)


def _householder_product(a: Any, taus: Any) -> Any:
    identity = jnp.broadcast_to(jnp.eye(*a.shape[-2:], dtype=a.dtype), a.shape)
    return _ormqr(a, taus, identity, left=True, transpose=False)


# Each takes a primitive's operands and parameters.
EXPANSIONS: dict[str, Callable[..., Any]] = {
    "erf_inv": _erf_inv,
    "igamma": special._up_and_broadcast(special.igamma_impl),
    "igamma_grad_a": special._up_and_broadcast(special.igamma_grad_a_impl),
    "igammac": special._up_and_broadcast(special.igammac_impl),
    "regularized_incomplete_beta": special._up_and_broadcast(
        special.regularized_incomplete_beta_impl
    ),
    "ragged_dot_general": lax._ragged_dot_general_impl,
    "scaled_dot": _scaled_dot_impl.__wrapped__,
    "lu": _lu,
    "lu_pivots_to_permutation": linalg._generic_lu_pivots_to_permutation,
    "householder_product": _householder_product,
    "ormqr": _ormqr,
    "symmetric_product": linalg._symmetric_product_jax_fn,
    "tridiagonal_solve": linalg._tridiagonal_solve_jax,
    "philox2x32": philox2x32._philox2x32_lowering,
    "philox4x32": philox4x32._philox4x32_lowering,
    "threefry2x32": functools.partial(
        threefry2x32._threefry2x32_lowering, use_rolled_loops=False
    ),
    "threefry4x32": threefry4x32._threefry4x32_lowering,
    "random_gamma": functools.partial(random._gamma_impl, use_vmap=True),
}


# Lowering to XLA.


def default_lowering(primitive: Any) -> Callable[..., Sequence[Any]]:
    """The rule for platforms that have none of their own."""
    rule: Callable[..., Sequence[Any]] = mlir._lowerings[primitive].rule
    return rule


def xla_type(ctx: Any, aval: Any) -> Any:
    return mlir.aval_to_ir_type(ctx.module_context, aval)


def lower_axis_index(ctx: Any, name: Hashable) -> Any:
    """This device's position along an axis of `shard_map`."""
    scalar = core.ShapedArray((), "int32")
    inner = ctx.replace(primitive=None, avals_in=(), avals_out=(scalar,))
    lower = mlir.lower_fun(lambda: jax.lax.axis_index(name), multiple_results=False)
    return lower(inner)[0]


def describe_cpu_as_tpu(when: Callable[[], bool]) -> None:
    """Answers `pltpu.get_tpu_info`, which `emit_pipeline` calls as it is traced."""

    def describe() -> Any:
        if not when():
            raise ValueError("Unsupported TPU device kind: cpu")
        return tpu_info.get_tpu_info_for_chip(tpu_info.ChipVersion.TPU_V6E, 1)

    tpu_info.registry.setdefault("cpu", describe)
