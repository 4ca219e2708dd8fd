"""The TPU's copies, and semaphores. A copy is complete when it has started."""

import math
from typing import Any

from kernelc._compiler.builder import Value
from kernelc.jax import _transforms
from kernelc.jax._errors import UnsupportedError
from kernelc.jax._lowering import Context, rule
from kernelc.jax._pallas.access import accumulate
from kernelc.jax._places import Memory, Nothing, Place
from kernelc.jax._transforms import resolve


def copy(ctx: Context, source: Place, target: Place) -> None:
    if isinstance(target, Nothing):
        return
    if isinstance(source, Memory) and isinstance(target, Memory):
        # An input and the output that aliases it are one ref.
        if source.ref is not target.ref:
            ctx.builder.copy(source.ref, target.ref)
    else:
        target.store(source.load())


def take(ctx: Context, counter: Place, amount: Value | int, decrement: bool) -> None:
    """Waits for a count that only this program can have raised."""
    count = counter.load()
    ctx.builder.check(count >= amount, "this wait would never end")
    if decrement:
        counter.store(count - amount)


def _size(ctx: Context, place: Place) -> Value:
    """What a copy adds to its semaphore: as in interpret mode, its elements."""
    known = math.prod(extent for extent in place.shape if extent is not None)
    size = ctx.builder.constant(known, "index")
    for dim, extent in enumerate(place.shape):
        if extent is None and isinstance(place, Memory):
            size *= ctx.builder.dim(place.ref, dim)
    return ctx.builder.convert(size, "i32")


def _local_copy(leaves: Any, tree: Any) -> tuple[Any, Any, Any]:
    source, target, semaphore, _, device = tree.unflatten(leaves)
    if device is not None:
        raise UnsupportedError("a kernel cannot reach another device (remote DMA)")
    return source, target, semaphore


@rule("dma_start")
def _dma_start(ctx: Context, *leaves: Any, tree: Any, add: bool, **_: Any) -> None:
    source, target, semaphore = map(resolve, _local_copy(leaves, tree))
    if add:
        accumulate(ctx, target, source.load(), is_shared=True)
    else:
        copy(ctx, source, target)
    if ctx.scope.reads_semaphores:
        accumulate(ctx, semaphore, _size(ctx, target))


@rule("dma_wait")
def _dma_wait(ctx: Context, *leaves: Any, tree: Any, **_: Any) -> None:
    __, target, semaphore = _local_copy(leaves, tree)
    if ctx.scope.reads_semaphores:
        accumulate(ctx, resolve(semaphore), -_size(ctx, resolve(target)))


@rule("semaphore_signal", "mosaic_gpu.semaphore_signal")
def _semaphore_signal(ctx: Context, *leaves: Any, args_tree: Any, **_: Any) -> None:
    ref, transforms, amount, device, core = args_tree.unflatten(leaves)
    if device is not None or core is not None:
        other = "core" if device is None else "device"
        raise UnsupportedError(f"a kernel cannot signal another {other}")
    accumulate(ctx, _transforms.apply(ref, transforms), amount)


@rule("semaphore_wait", "mosaic_gpu.semaphore_wait")
def _semaphore_wait(ctx: Context, *leaves: Any, args_tree: Any, **_: Any) -> None:
    ref, transforms, amount, decrement = args_tree.unflatten(leaves)
    take(ctx, _transforms.apply(ref, transforms), amount, bool(decrement.constant))


@rule("semaphore_read")
def _semaphore_read(ctx: Context, *leaves: Any, args_tree: Any) -> Any:
    return _transforms.apply(*args_tree.unflatten(leaves)).load()


@rule("get_barrier_semaphore")
def _get_barrier_semaphore(ctx: Context) -> None:
    raise UnsupportedError("a kernel cannot wait for another device")
