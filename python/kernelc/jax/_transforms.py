"""Applies the transforms of a ref: indexing, reshapes, transposes and bitcasts."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jax.experimental import pallas as pl

from kernelc._compiler.builder import Value
from kernelc.jax import _jax, _narrow
from kernelc.jax._errors import UnsupportedError
from kernelc.jax._packing import bitcast_place
from kernelc.jax._places import (
    Coordinates,
    Index,
    Nothing,
    Place,
    Rearranged,
    Span,
    is_tile,
)
from kernelc.jax._values import HOLDERS, element_type


def _groups(
    ours: Sequence[int], theirs: Sequence[int]
) -> Iterator[tuple[range, range]]:
    """Cuts two shapes of one size into the shortest runs of equal size."""
    i = j = 0
    while i < len(ours) or j < len(theirs):
        end_i, end_j = min(i + 1, len(ours)), min(j + 1, len(theirs))
        while (a := math.prod(ours[i:end_i])) != (b := math.prod(theirs[j:end_j])):
            end_i, end_j = (end_i + 1, end_j) if a < b else (end_i, end_j + 1)
        yield range(i, end_i), range(j, end_j)
        i, j = end_i, end_j


@dataclasses.dataclass(frozen=True)
class _Reshaped(Rearranged):
    def to_source(self, at: Coordinates) -> Sequence[Value | int]:
        own = self.coordinates(at)
        result: list[Value | int] = [0] * len(self.source.shape)
        for ours, theirs in _groups(self.shape, self.source.shape):
            if not ours or not theirs:
                continue
            flat = own[ours[0]]
            for dim in ours[1:]:
                flat = flat * self.shape[dim] + own[dim]
            for dim in reversed(theirs[1:]):
                result[dim] = self.builder.apply("rem", flat, self.source.shape[dim])
                flat = self.builder.apply("div", flat, self.source.shape[dim])
            result[theirs[0]] = flat
        return result

    def load(self, at: Coordinates = None, mask: Any = None, other: Any = None) -> Any:
        if at is None and mask is None:
            return self.builder.reshape(self.source.load(), self.shape)
        return super().load(at, mask, other)

    def store(self, value: Value, at: Coordinates = None, mask: Any = None) -> None:
        if at is None and mask is None:
            self.source.store(self.builder.reshape(value, self.source.shape))
        else:
            super().store(value, at, mask)


def _reshape(place: Place, shape: Sequence[int]) -> Place:
    if math.prod(shape) != math.prod(place.shape):
        raise UnsupportedError("a ref of keys cannot be reshaped")
    if isinstance(place, Nothing):
        return Nothing(place.builder, tuple(shape), place.dtype)
    if isinstance(place, _Reshaped):
        place = place.source
    if tuple(shape) == place.shape:
        return place
    return _Reshaped(place.builder, tuple(shape), place.dtype, place)


def _inverse(permutation: Sequence[int]) -> list[int]:
    return sorted(range(len(permutation)), key=permutation.__getitem__)


@dataclasses.dataclass(frozen=True)
class _Transposed(Rearranged):
    permutation: Sequence[int]

    def to_source(self, at: Coordinates) -> Sequence[Value | int]:
        own = self.coordinates(None) if at is None else at
        return [own[dim] for dim in _inverse(self.permutation)]

    def load(self, at: Coordinates = None, mask: Any = None, other: Any = None) -> Any:
        if at is None and mask is None:
            return self.builder.transpose(self.source.load(), self.permutation)
        return super().load(at, mask, other)

    def store(self, value: Value, at: Coordinates = None, mask: Any = None) -> None:
        if at is None and mask is None:
            self.source.store(self.builder.transpose(value, _inverse(self.permutation)))
        else:
            super().store(value, at, mask)

    def _index(self, indices: Sequence[Index], padded: bool) -> Place:
        if any(map(is_tile, indices)):
            return super()._index(indices, padded)
        # Slicing first keeps the slice a view.
        inner = [indices[dim] for dim in _inverse(self.permutation)]
        kept = [dim for dim in self.permutation if isinstance(inner[dim], Span)]
        permutation = [sorted(kept).index(dim) for dim in kept]
        return _transpose(self.source.index(inner, padded), permutation)


def _transpose(place: Place, permutation: Sequence[int]) -> Place:
    permutation = [*permutation, *range(len(permutation), len(place.shape))]
    shape = tuple(place.shape[dim] for dim in permutation)
    if isinstance(place, Nothing):
        return Nothing(place.builder, shape, place.dtype)
    if isinstance(place, _Transposed):
        permutation = [place.permutation[dim] for dim in permutation]
        place = place.source
    if permutation == sorted(permutation):
        return place
    return _Transposed(place.builder, shape, place.dtype, place, permutation)


def _tile_order(leading: int, rank: int) -> list[int]:
    """From `[..., M/m, m, N/n, n]` to `[..., M/m, N/n, m, n]`."""
    end = leading + 2 * rank
    return [*range(leading), *range(leading, end, 2), *range(leading + 1, end, 2)]


def _tile(place: Place, tiling: Sequence[int]) -> Place:
    leading = len(place.shape) - len(tiling)
    shape = list(place.shape[:leading])
    for extent, size in zip(place.shape[leading:], tiling, strict=True):
        shape += [extent // size, size]
    return _transpose(_reshape(place, shape), _tile_order(leading, len(tiling)))


def _untile(place: Place, tiling: Sequence[int]) -> Place:
    leading = len(place.shape) - 2 * len(tiling)
    place = _transpose(place, _inverse(_tile_order(leading, len(tiling))))
    extents = map(int.__mul__, place.shape[leading::2], place.shape[leading + 1 :: 2])
    return _reshape(place, [*place.shape[:leading], *extents])


@dataclasses.dataclass(frozen=True)
class _Selected(Place):
    """One of several places, as from `pl.select_ref`."""

    choice: Value
    sources: Sequence[Place]

    def load(self, at: Coordinates = None, mask: Any = None, other: Any = None) -> Any:
        def load(source: Place) -> list[Value]:
            return [source.load(at, mask, other)]

        branches = [functools.partial(load, source) for source in self.sources]
        return self.builder.switch(self.choice, branches)[0]

    def store(self, value: Value, at: Coordinates = None, mask: Any = None) -> None:
        stores = [functools.partial(x.store, value, at, mask) for x in self.sources]
        self.builder.switch(self.choice, stores)

    def _index(self, indices: Sequence[Index], padded: bool) -> Place:
        return _select(self.choice, [x.index(indices, padded) for x in self.sources])


def _select(choice: Value, sources: Sequence[Place]) -> Place:
    first = sources[0]
    if isinstance(first, Nothing):
        return first
    return _Selected(first.builder, first.shape, first.dtype, choice, sources)


def _position(index: Any, extent: int | None) -> Any:
    """As in Python, a negative constant counts from the end."""
    constant = index.constant if isinstance(index, Value) else index
    if not isinstance(constant, int | np.integer):
        return index
    return int(constant) + (extent or 0) if constant < 0 else int(constant)


def _index(place: Place, indexer: Any, padded: bool) -> Place:
    indices: list[Index] = []
    for index, extent in zip(indexer.indices, place.shape, strict=False):
        if isinstance(index, pl.Slice):
            size = index.size if isinstance(index.size, Value) else int(index.size)
            start = index.start if isinstance(index.start, Value) else int(index.start)
            indices.append(Span(start, size, int(index.stride)))
            # `emit_pipeline` rounds the last copy up to whole tiles of the TPU.
            padded |= isinstance(size, Value)
        elif isinstance(index, Place | _jax.TransformedRef):
            indices.append(resolve(index).load())
        elif is_tile(index):
            indices.append(place.builder.broadcast(index, indexer.int_indexer_shape))
        else:
            indices.append(_position(index, extent))
    # The dimensions of an extended dtype come last, and are taken whole.
    indices += [Span(0, extent) for extent in place.shape[len(indices) :]]
    return place.index(indices, padded)


def apply(place: Place, transforms: Sequence[Any], padded: bool = False) -> Place:
    # By name, since importing Mosaic GPU's classes would load all of it.
    for transform in transforms:
        match type(transform).__name__:
            case "NDIndexer":
                place = _index(place, transform, padded)
            case "ReshapeTransform":
                place = _reshape(place, transform.shape)
            case "TransposeTransform":
                place = _transpose(place, transform.permutation)
            case "BitcastTransform":
                # The types of a copy's operands do not show what they are cast to.
                if np.dtype(transform.dtype) in HOLDERS:
                    _narrow.refuse()
                place = bitcast_place(place, element_type(transform.dtype))
            case "TilingTransform":
                place = _tile(place, transform.tiling)
            case "UntilingTransform":
                place = _untile(place, transform.tiling)
            case "SwizzleTransform" | "UnswizzleRef" | "IdentityTransform":
                pass
            case name:
                raise UnsupportedError(f"kernelc has no rule for a ref's {name}")
    return place


def resolve(ref: Any) -> Place:
    """The place for a `Place`, or for a `TransformedRef` that holds places."""
    if isinstance(ref, Place):
        return ref
    if ref.multiref:
        return _select(ref.transforms[0].idx, [resolve(each) for each in ref.ref])
    return apply(resolve(ref.ref), ref.transforms)
