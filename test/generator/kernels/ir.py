"""Types, values and refs, with what the generator knows about them."""

import math
from dataclasses import dataclass, field, replace

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.dtype(bool),
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "index": np.dtype(np.int64),
}
FLOATS = ("f32", "f16", "bf16", "f64")

# Whole numbers up to these are exact.
EXACT = {"f16": 2**11, "bf16": 2**8, "f32": 2**22, "f64": 2**40}
# Up to these they may round, but only to other whole numbers.
FINITE = {"f16": 2**15, "bf16": 2**22, "f32": 2**22, "f64": 2**40}


def width(element):
    return 1 if element == "i1" else 8 * DTYPES[element].itemsize


def join(items):
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Type:
    """A scalar or a tile. Floats are of two kinds, and both compare exactly.

    A *whole* float is an integer of magnitude `bound` or less. Sums of those are
    the same in any order, fused or not, apart from the sign of a zero. A *real* one
    has no bound and may be any float, so it meets only ops that have one right answer.
    """

    shape: tuple
    element: str
    bound: int | None = None

    def __str__(self):
        if not self.shape:
            return self.element
        return f"tensor<{'x'.join(map(str, (*self.shape, self.element)))}>"

    @property
    def size(self):
        return math.prod(self.shape)

    @property
    def is_integer(self):
        return self.element not in FLOATS

    @property
    def is_whole(self):
        return self.bound is not None

    @property
    def is_real(self):
        return not self.is_integer and not self.is_whole

    @property
    def exact_bound(self):
        """The bound for a result of arithmetic, which must not round."""
        return min(self.bound, EXACT[self.element])

    def shaped(self, shape):
        return replace(self, shape=tuple(shape))

    def of(self, element, bound=None):
        return Type(self.shape, element, bound)

    def share(self, parts):
        """The type of terms, `parts` of which add up to this one."""
        if not self.is_whole:
            return self
        return replace(self, bound=self.exact_bound // max(parts, 1))

    def holding(self, *values):
        """This type, bounded by the largest of `values`."""
        if not self.is_whole:
            return self
        return replace(self, bound=max(value.type.bound for value in values))

    def fits(self, other):
        return (
            (self.shape, self.element) == (other.shape, other.element)
            and self.is_whole == other.is_whole
            and (not self.is_whole or self.bound <= other.bound)
        )


INDEX = Type((), "index")
BOOL = Type((), "i1")


@dataclass(frozen=True)
class Value:
    name: str
    type: Type

    def __str__(self):
        return self.name


@dataclass(eq=False)
class Ref:
    name: str
    # What it holds. The extents are those of the launch, even where `dynamic`.
    type: Type
    dynamic: frozenset = frozenset()
    takes_atomics: bool = True
    # Of the bound on whole floats, half is for stores, and this is left for sums.
    spare: int = 0
    # The array of a place that is a window of one.
    array: object = None

    def __str__(self):
        return self.name

    @property
    def shape(self):
        return self.type.shape

    def may_overlap(self, other):
        return (self.array or self) is (other.array or other)

    @property
    def ir_type(self):
        extents = ["?" if d in self.dynamic else n for d, n in enumerate(self.shape)]
        return f"!kernel.ref<{'x'.join(map(str, (*extents, self.type.element)))}>"

    @property
    def stored_type(self):
        if not self.type.is_whole:
            return self.type
        return replace(self.type, bound=self.type.bound // 2)


@dataclass(eq=False)
class Counter:
    """A grid coordinate or a loop's step, which stays below `count`."""

    value: Value
    count: int
    # Holds `count` at run time.
    limit: Value
    # "parallel", "sequential" or "" for an axis, and None for a loop.
    kind: str | None = None
    # The array, dimension and size of each row of `count` blocks that it walks.
    walks: list = field(default_factory=list)

    @property
    def is_parallel(self):
        return self.kind == "parallel"
