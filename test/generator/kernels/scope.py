"""The kernel being written, and what is visible at one place in it."""

import copy
import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from . import arrays
from .ir import DTYPES, EXACT, FLOATS, INDEX, Ref, Type, Value, join

ELEMENTS = {
    **{"i32": 4, "f32": 5, "i1": 1, "i8": 1.5, "i16": 1, "i64": 1.5},
    **{"f16": 2, "bf16": 2, "f64": 1, "index": 1},
}


@dataclass(frozen=True)
class Style:
    """What the grids of one kernel have in common."""

    # Tiles take their extents from these few, so that values can be used again.
    extents: tuple
    most_elements: int
    # How often any op may run, over all programs and steps.
    most_runs: int
    # The two together.
    most_work: int
    favours_dots: bool
    # Whether there are more programs than a GPU runs at once.
    is_crowded: bool
    is_aligned: bool
    is_strided: bool


@dataclass
class Grid:
    axes: list
    blocks: list = field(default_factory=list)
    scratch: list = field(default_factory=list)


class Kernel:
    def __init__(self, style):
        self.style = style
        self.arguments = []
        # Arrays that hold defined values, and that the present grid does not write.
        self.readable = []
        # Those of them that an earlier grid wrote.
        self.written = []
        self.temporaries = []
        self.top = Scope(self)
        # These three keep a kernel cheap.
        self.depth = 0
        self.num_ops = 0
        self.products_left = 20_000_000
        self._parameters = []
        self.size_names = {}
        self._numbers = itertools.count()

    def name(self, stem=""):
        return f"%{stem}{next(self._numbers)}"

    def value(self, type, stem=""):
        return Value(self.name(stem), type)

    def align(self, extent, element):
        """The last extent of an array, such that a GPU moves whole vectors."""
        unit = arrays.VECTOR_BYTES // DTYPES[element].itemsize
        return extent + -extent % unit * self.style.is_aligned

    def add_array(self, c, type, access="in", data=None, dynamic=None):
        rank, dtype = len(type.shape), DTYPES[type.element]
        layout = arrays.choose_layout(
            c,
            rank,
            type.element,
            strided=self.style.is_strided,
            aligned=self.style.is_aligned,
            read_only=access == "in" and data is None,
        )
        if access == "out":
            data = arrays.fill(type.shape, dtype)
        elif data is None:
            data = arrays.draw_data(c, type)
        data = np.asarray(data, dtype)
        if type.is_whole and access == "in":
            type = type.of(type.element, int(np.abs(data).max(initial=0)))

        element = type.element
        if dtype.kind == "i" and c.chance("unsigned", 0.15):
            element, data = f"u{element}", data.view(f"u{dtype.itemsize}")
        if dynamic is None:
            dynamic = [d for d in range(rank) if c.chance(f"named {d}", 0.55)]
        extents = [
            self.size_names.setdefault(n, f"N{len(self.size_names)}")
            if d in dynamic
            else n
            for d, n in enumerate(type.shape)
        ]
        ref = Ref(self.name(access), type, frozenset(dynamic))
        self._parameters.append(f"{ref}: {access} [{join(extents)}] {element}")
        self.arguments.append(
            arrays.Argument(ref.name, access, data, layout, type.is_real)
        )
        if access == "in":
            self.readable.append(ref)
        return ref

    def hide(self, c, number):
        """An index whose value the compiler cannot know."""
        if c.chance("as size", 0.5 * (0 <= number < 10_000)):
            self.add_array(c, Type((number,), "i8"), dynamic=[0])
            return self.top.op(INDEX, f"kernel.size {self.size_names[number]}")
        type = Type((), "i32" if abs(number) < 2**31 else "i64")
        array = self.add_array(c, type, data=number)
        loaded = self.top.op(array.type, f"kernel.load {array} : {array.ir_type}")
        return self.top.op(INDEX, f"arith.index_cast {loaded} : {type} to index")

    def print(self):
        signature = ",\n    ".join(self._parameters)
        body = [f"  {line}" for line in self.top.lines]
        return "\n".join([f"kernel.func @generated({signature}) {{", *body, "}", ""])


class Scope:
    """A block of ops."""

    def __init__(self, kernel):
        self.kernel = kernel
        self.style = kernel.style
        self.lines = []
        self.values = []
        self.counters = []
        # Refs of static shape that are written, and that no other program touches.
        self.places = []
        # The block that each enclosing `kernel.mask.for_each` is at.
        self.mask_blocks = []
        self.grid = None
        self.in_map = False
        # The number of elements of the enclosing map.
        self.lanes = 1
        # How often the block may run: in all, and on one point of the parallel axes.
        self.runs = self.steps = 1

    @property
    def has_tiles(self):
        return self.grid is not None and not self.in_map

    def nest(self, trips=1, values=(), counters=()):
        inner = copy.copy(self)
        inner.lines = []
        inner.values = [*self.values, *(each.value for each in counters), *values]
        inner.counters = [*self.counters, *counters]
        inner.places = list(self.places)
        inner.runs *= max(trips, 1)
        inner.steps *= max(trips, 1)
        return inner

    def emit(self, *parts, results=()):
        """Writes an op. Each part is a line, or a scope that is one of its regions."""
        self.kernel.num_ops += 1
        first, *rest = parts
        self.lines.append(f"{join(results)} = {first}" if results else first)
        for part in rest:
            is_region = isinstance(part, Scope)
            self.lines += [f"  {line}" for line in part.lines] if is_region else [part]
        return results

    def ops(self, types, *parts):
        return self.emit(*parts, results=[self.kernel.value(each) for each in types])

    def op(self, type, *parts):
        return self.ops([type], *parts)[0]

    def end(self, terminator, values):
        types = join(value.type for value in values)
        self.emit(f"{terminator} {join(values)} : {types}" if values else terminator)

    def apply(self, name, *operands, type=None):
        """An op whose operands and result have one type in the IR."""
        type = type or operands[0].type.holding(*operands)
        return self.op(type, f"{name} {join(operands)} : {type}")

    def cast(self, name, value, type):
        return self.op(type, f"{name} {value} : {value.type} to {type}")

    def compare(self, predicate, a, b):
        name = "arith.cmpi" if a.type.is_integer else "arith.cmpf"
        return self.op(a.type.of("i1"), f"{name} {predicate}, {a}, {b} : {a.type}")

    def select(self, condition, a, b):
        types = join([condition.type, a.type] if condition.type.shape else [a.type])
        text = f"arith.select {condition}, {a}, {b} : {types}"
        return self.op(a.type.holding(a, b), text)

    def constant(self, numbers, type=INDEX):
        """`numbers` is one number, or an array of the shape of `type`."""
        numbers = np.asarray(numbers).astype(DTYPES[type.element])
        if type.is_whole:
            type = type.of(type.element, int(np.abs(numbers).max()))
        text = format_literal(numbers, type)
        if type.shape:
            return self.op(type, f"arith.constant dense<{text}> : {type}")
        suffix = "" if type.element == "i1" else f" : {type}"
        return self.op(type, f"arith.constant {text}{suffix}")

    def number(self, c, number):
        """An index of that value, which the compiler may or may not know."""
        if c.chance("hidden", 0.3):
            return self.kernel.hide(c, number)
        return self.constant(number)

    def broadcast(self, value, shape, dims=None):
        if value.type.shape == tuple(shape):
            return value
        type = value.type.shaped(shape)
        where = f" dims [{join(dims)}]" if dims else ""
        return self.op(
            type, f"kernel.broadcast {value}{where} : {value.type} -> {type}"
        )

    def iota(self, type, dim):
        return self.op(type, f"kernel.iota {dim} : {type}")

    def view(self, ref, entries, shape, padded, dynamic=()):
        view = Ref(self.kernel.name("view"), ref.type.shaped(shape), frozenset(dynamic))
        view.takes_atomics = ref.takes_atomics
        text = f"kernel.view {ref}[{join(entries)}]{' padded' * padded} : {ref.ir_type}"
        self.emit(text, results=[view])
        return view

    def dim(self, ref, d):
        return self.op(INDEX, f"kernel.dim {ref}, {d} : {ref.ir_type}")

    def load(self, ref):
        return self.op(ref.type, f"kernel.load {ref} : {ref.ir_type}")

    def store(self, value, ref):
        assert value.type.fits(ref.type)
        self.emit(f"kernel.store {value}, {ref} : {ref.ir_type}")

    def choose_extent(self, c, name, others=1, most=math.inf):
        """An extent to go with `others` elements in the other dimensions."""
        affordable = self.style.most_work // self.runs
        most = min(most, min(self.style.most_elements, affordable) // others)
        extents = (1, 2, 3, *self.style.extents)
        weights = [0.08, 0.1, 0.1, *[1] * len(self.style.extents)]
        pairs = zip(extents, weights, strict=True)
        return c.pick(name, extents, [w * (n <= max(most, 1)) for n, w in pairs])

    def choose_shape(self, c, least_rank=0):
        ranks = {0: 1, 1: 4, 2: 8, 3: 2, 4: 0.3} if self.has_tiles else {0: 1}
        shape = ()
        for d in range(max(least_rank, c.pick("rank", ranks))):
            shape = (self.choose_extent(c, f"extent {d}", math.prod(shape)), *shape)
        return shape

    def choose_trips(self, c):
        most = max(1, self.style.most_runs // self.runs)
        trips = {1: 1, 2: 3, 3: 3, 0: 0.3, 4: 1, 5: 1, 9: 0.7}
        return c.pick("trips", {n: w * (n <= most) for n, w in trips.items()})


def choose_type(c, shape, *, stored=False, integer=False):
    def is_allowed(element):
        return not (stored and element == "index" or integer and element in FLOATS)

    element = c.pick("element", {e: w * is_allowed(e) for e, w in ELEMENTS.items()})
    is_whole = element in FLOATS and not c.chance("real", 0.3)
    return Type(tuple(shape), element, EXACT[element] if is_whole else None)


def format_literal(numbers, type):
    if numbers.ndim:
        return f"[{join(format_literal(np.asarray(row), type) for row in numbers)}]"
    if type.element == "i1":
        return "true" if numbers else "false"
    if type.is_real:
        return f"0x{int(numbers.view(f'u{numbers.itemsize}')):X}"
    return f"{int(numbers)}.0" if type.is_whole else str(int(numbers))
