"""Loads, stores and atomics."""

from typing import Any

from kernelc._compiler.builder import Value
from kernelc.jax import _narrow, _transforms
from kernelc.jax._lowering import Context, rule
from kernelc.jax._places import Nothing, Place


@rule("broadcast_to")
def _broadcast_to(ctx: Context, index: Any, *, shape: tuple[int, ...]) -> Any:
    """JAX binds this only to give the indices of one access one shape."""
    # The access has to see such a constant, to count it from the end.
    if not index.shape and (index.constant or 0) < 0:
        return index
    return ctx.builder.broadcast(index, shape)


@rule("get", "mosaic_gpu.load")
def _get(ctx: Context, ref: Place, *leaves: Any, tree: Any, **_: Any) -> Any:
    return _transforms.apply(ref, tree.unflatten(leaves)).load()


@rule("swap")
def _swap(ctx: Context, ref: Place, value: Any, *leaves: Any, tree: Any) -> Any:
    place = _transforms.apply(ref, tree.unflatten(leaves))
    old = place.load() if ctx.has_users else None
    place.store(value)
    return old


@rule("addupdate")
def _addupdate(ctx: Context, ref: Place, value: Any, *leaves: Any, tree: Any) -> None:
    accumulate(ctx, _transforms.apply(ref, tree.unflatten(leaves)), value)


def accumulate(
    ctx: Context, place: Place, value: Value, is_shared: bool = False
) -> None:
    """Adds to a place. `is_shared` says that other programs may do so too."""
    if isinstance(place, Nothing):
        return
    kind = "or" if place.dtype == "bool" else "add"
    if is_shared or place.may_repeat:
        ref, indices = place.address()
        ctx.builder.atomic(kind, ref, value, indices)
    else:
        place.store(ctx.builder.apply(kind, place.load(), value))


def _masked(ctx: Context, leaves: Any, tree: Any) -> tuple[Place, Any, Any]:
    ref, transforms, first, second = tree.unflatten(leaves)
    return _transforms.apply(ref, transforms), first, second


@rule("masked_load")
def _masked_load(ctx: Context, *leaves: Any, args_tree: Any, **_: Any) -> Any:
    place, mask, other = _masked(ctx, leaves, args_tree)
    if mask is None or isinstance(place, Nothing):
        return place.load()
    # Pallas leaves the other lanes open, and kernels count on Triton's zeros.
    if other is None:
        other = ctx.builder.convert(0, place.dtype)
    else:
        other = _narrow.convert(ctx.builder, other, ctx.out_avals[0].dtype)
    return place.load(None, mask, other)


@rule("masked_swap")
def _masked_swap(ctx: Context, *leaves: Any, args_tree: Any, **_: Any) -> Any:
    place, value, mask = _masked(ctx, leaves, args_tree)
    other = None if mask is None else value
    old = place.load(None, mask, other) if ctx.has_users else None
    place.store(value, None, mask)
    return old


def atomic(ctx: Context, kind: str, place: Place, value: Any, mask: Any = None) -> Any:
    if isinstance(place, Nothing):
        return place.load()
    ref, indices = place.address()
    return ctx.builder.atomic(kind, ref, value, indices, mask)


@rule("atomic_rmw")
def _atomic_rmw(ctx: Context, *leaves: Any, args_tree: Any, atomic_type: Any) -> Any:
    kind = "exchange" if atomic_type.value == "xchg" else atomic_type.value
    return atomic(ctx, kind, *_masked(ctx, leaves, args_tree))


@rule("atomic_cas")
def _atomic_cas(ctx: Context, place: Place, expected: Value, value: Value) -> Value:
    ref, indices = place.address()
    expected, value = (ctx.builder.convert(x, place.dtype) for x in (expected, value))
    return ctx.builder.atomic_cas(ref, expected, value, indices)
