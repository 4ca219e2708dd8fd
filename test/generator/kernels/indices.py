"""Offsets, views and the indices of gathers, all within bounds or masked."""

import functools
from dataclasses import dataclass

from .conversions import cast_integer
from .grammar import has_room, make, value_rule
from .ir import BOOL, INDEX, Type, Value, join, width


@dataclass(frozen=True)
class Ranged:
    """An integer in [least, most], unless its type has wrapped."""

    value: Value
    least: int
    most: int


@dataclass(frozen=True)
class Access:
    """The part of a load, store or atomic that says where it goes."""

    indices: list
    mask: Value | None

    def __str__(self):
        return f"[{join(self.indices)}]" + (f" mask {self.mask}" if self.mask else "")


def make_affine(s, c, extent):
    """A counter times a number plus another, roughly within `extent`."""
    shift = c.pick(
        "shift", {0: 5, 1: 2, -1: 1, extent // 2: 1, extent - 1: 0.5, -3: 0.5}
    )
    counter = c.pick("counter", [None, *s.counters], [1, *[2] * len(s.counters)])
    if not counter:
        return Ranged(s.number(c, shift), shift, shift)
    stride = c.pick("stride", (1, 2, -(-extent // max(counter.count, 1)), -1))
    shift += max(counter.count - 1, 0) * (stride < 0)
    value = scale_and_shift(s, counter.value, stride, shift)
    return Ranged(value, *sorted((shift, shift + stride * max(counter.count - 1, 0))))


def scale_and_shift(s, value, factor, shift):
    if factor != 1:
        value = s.apply("arith.muli", value, s.constant(factor, value.type))
    return (
        s.apply("arith.addi", value, s.constant(shift, value.type)) if shift else value
    )


def make_offset(s, c, extent):
    """Any index, though mostly one near [0, extent)."""
    room = has_room(s.kernel)
    form = c.pick("offset", {"affine": 8, "near": room, "any": 0.5 * room})
    if form == "affine":
        return make_affine(s, c, extent).value
    value = make(s, c["left"], INDEX)
    return (
        s.apply("arith.remsi", value, s.constant(extent + 2))
        if form == "near"
        else value
    )


def make_inside(s, c, extent, type=INDEX):
    """Integers in [0, extent)."""
    counters = [each for each in s.counters if each.count <= extent]
    form = c.pick(
        "inside",
        {"number": 2, "counter": 3 * bool(counters), "wrapped": 2, "clamped": 1},
    )
    if form == "number" and not type.shape:
        return s.constant(c.number("number", 0, extent - 1), type)
    if form == "counter" and not type.shape:
        return cast_integer(s, c.pick("counter", counters).value, type.element)
    value = make(s, c["left"], type)
    if form != "clamped":
        return s.apply("arith.remui", value, s.constant(extent, type))
    value = s.apply("arith.maxsi", value, s.constant(0, type))
    return s.apply("arith.minsi", value, s.constant(extent - 1, type))


def choose_dims(c, rank, count):
    """`count` of `rank` dimensions in order; at their simplest, the last ones."""
    dims = list(range(rank))
    for step in range(rank - count):
        del dims[c.number(f"dropped {step}", 0, len(dims) - 1)]
    return dims


def make_view(s, c, ref, shape):
    """A view of that static shape, whose rank is at most that of `ref`."""
    if ref.shape and c.chance("nested", 0.2):
        ref = make_outer_view(s, c["outer"], ref)
    sizes = dict(zip(choose_dims(c, len(ref.shape), len(shape)), shape, strict=True))
    steps = {d: c.pick(f"step {d}", {1: 8, 2: 1, 3: 0.5}) for d in sizes}
    slack = [
        extent - (sizes.get(d, 1) - 1) * steps.get(d, 1)
        for d, extent in enumerate(ref.shape)
    ]
    padded = min(slack, default=1) <= 0 or c.chance("padded", 0.4)
    entries = []
    for d, room in enumerate(slack):
        place = make_offset if padded else make_inside
        entry = f"{place(s, c[f'offset {d}'], max(room, 1))}"
        entry += f" for {sizes[d]}" if d in sizes else ""
        entries.append(entry + (f" step {steps[d]}" if steps.get(d, 1) > 1 else ""))
    return s.view(ref, entries, shape, padded)


def make_outer_view(s, c, ref):
    """A padded view of about the same shape, whose sizes may be run-time values."""
    entries, shape, dynamic = [], [], []
    for d, extent in enumerate(ref.shape):
        each = c[f"dim {d}"]
        size = max(1, extent + each.pick("growth", (0, -1, 2, -extent // 2)))
        shape.append(size)
        if each.chance("dynamic", 0.3):
            size = s.kernel.hide(each["size"], size)
            dynamic.append(d)
        step = each.pick("step", {"": 6, " step 2": 1})
        entries.append(f"{make_offset(s, each, 2)} for {size}{step}")
    return s.view(ref, entries, shape, True, dynamic)


def check_bounds(s, c, index, ref, d, *, below, above, may_cut=True):
    """The tests that keep `index` within dimension `d`, spelt in one of many ways.

    With `may_cut`, they may also shut out elements that exist.
    """
    type, tests = index.type, []
    if above:
        extent = ref.shape[d]
        forms = {"dim": 6, "number": 1.5, "fewer": 1.5 * (may_cut and extent > 1)}
        form = c.pick("limit", forms)
        limit = (
            s.dim(ref, d)
            if form == "dim"
            else s.number(c["limit value"], extent - (form == "fewer"))
        )
        limit = cast_integer(s, limit, type.element)
        predicate = c.pick("upper test", {"slt": 6, "ult": 2, "sgt": 1, "sle": 1})
        below &= predicate != "ult"
        limit = s.broadcast(
            scale_and_shift(s, limit, 1, -(predicate == "sle")), type.shape
        )
        operands = (limit, index) if predicate == "sgt" else (index, limit)
        tests.append(s.compare(predicate, *operands))
    if below:
        predicate, least = c.pick(
            "lower test", {("sge", 0): 6, ("sgt", -1): 1, ("sge", 2): may_cut}
        )
        tests.append(s.compare(predicate, index, s.constant(least, type)))
    return tests


def conjoin(s, tests):
    return (
        functools.reduce(lambda a, b: s.apply("arith.andi", a, b), tests)
        if tests
        else None
    )


def make_ramp(s, c, type, extent):
    """An offset plus a multiple of an iota, or of two as in a flattened matrix."""
    offset = make_affine(s, c, extent)
    value = s.broadcast(cast_integer(s, offset.value, type.element), type.shape)
    least, most = offset.least, offset.most
    rank = len(type.shape)
    for position, term in enumerate(c.several("terms", 1, 1 + c.chance("flat", 0.2))):
        d = rank - 1 - (position + term.number("dim", 0, rank - 1)) % rank
        step = type.shape[-1] if position else term.pick("step", {1: 8, 2: 1, -1: 1})
        line = type.shaped([type.shape[d]]) if term.chance("spread", 0.5) else type
        ramp = scale_and_shift(s, s.iota(line, d if line is type else 0), step, 0)
        value = s.apply("arith.addi", value, s.broadcast(ramp, type.shape, [d]))
        reach = step * (type.shape[d] - 1)
        least, most = least + min(reach, 0), most + max(reach, 0)
    return Ranged(value, least, most)


@value_rule(lambda s, type: 14 * (type.element == "i1" and bool(type.shape)), leaf=True)
def compare_ramp(s, c, type):
    """The masks of edges, bands and triangles, which the back ends look for."""
    ramps = type.of(c.pick("index element", {"i32": 4, "index": 3, "i64": 1, "i8": 1}))
    extent = type.shape[-1]
    ramp = make_ramp(s, c["left"], ramps, extent).value
    if c.chance("diagonal", 0.25):
        other = make_ramp(s, c["right"], ramps, extent).value
    else:
        limit = cast_integer(s, make_offset(s, c["right"], extent), ramps.element)
        other = s.broadcast(limit, type.shape)
    predicates = {
        "slt": 6,
        **dict.fromkeys(("ult", "sle", "sgt", "sge", "ugt", "eq"), 1),
    }
    return s.compare(c.pick("predicate", predicates), ramp, other)


def make_access(s, c, ref, shape):
    """Indices that reach `shape` elements of `ref`. Its rank is 0 only if that of `shape` is."""
    rank = len(ref.shape)
    tiled = rank - 1 - c.number("tiled", 0, rank - 1) if shape else None
    indices, tests = [], []
    for d, extent in enumerate(ref.shape):
        each = c[f"index {d}"]
        widths = {
            "index": 3,
            "i32": 4,
            "i64": 1,
            "i16": extent < 2**15,
            "i8": extent < 2**7,
        }
        is_tile = d == tiled or each.chance("tile", 0.5 * bool(shape))
        type = Type(shape if is_tile else (), each.pick("index element", widths))
        form = each.pick(
            "index", {"ramp": 4 * is_tile, "inside": 2 * (extent > 0), "any": 1}
        )
        if form == "inside":
            indices.append(make_inside(s, each, extent, type))
            continue
        below = above = True
        if form == "any":
            index = s.apply(
                "arith.remsi",
                make(s, each["left"], type),
                s.constant(min(extent + 2, 127), type),
            )
        else:
            ramp = make_ramp(s, each, type, extent)
            index = ramp.value
            if max(ramp.most, -ramp.least) < 2 ** (width(type.element) - 1):
                below, above = (
                    ramp.least < 0,
                    ramp.most >= extent or each.chance("checked", 0.5),
                )
        indices.append(index)
        checks = check_bounds(s, each, index, ref, d, below=below, above=above)
        tests += [s.broadcast(test, shape) for test in checks]
    if c.chance("masked", 0.25):
        tests.append(make(s, c["mask"], Type(shape, "i1")))
    return Access(indices, conjoin(s, tests))


def at_step(s, c, counter, last):
    """Whether `counter` is at its first or last step."""
    element = "i32" if c.chance("narrow", 0.3) else "index"
    value = cast_integer(s, counter.value, element)
    if not last:
        return s.compare("eq", value, s.constant(0, value.type))
    final = scale_and_shift(s, cast_integer(s, counter.limit, element), 1, -1)
    return s.compare("eq", value, final)


@value_rule(lambda s, type: 12 * (type == BOOL and bool(s.counters)), leaf=True)
def check_step(s, c, type):
    counter = c.pick("counter", s.counters[::-1])
    form = c.pick("step test", {"first": 3, "last": 3, "other": 2})
    if form != "other":
        return at_step(s, c, counter, form == "last")
    number = s.constant(c.number("number", 0, 2))
    return s.compare(
        c.pick("predicate", ("sgt", "slt", "ne", "eq")), counter.value, number
    )


@value_rule(lambda s, type: 0.6 * (type.is_integer and not type.shape))
def walk_snake(s, c, type):
    rows, columns = (
        s.number(c[n], c.number(f"{n} extent", 0, 5)) for n in ("rows", "columns")
    )
    step = make_offset(s, c, 12)
    order = f"minor {c.number('minor', 0, 1)} width {c.number('width', 1, 4)}"
    text = f"kernel.planar_snake {step} in [{rows}, {columns}] {order}"
    row, column = s.ops([INDEX, INDEX], text)
    cell = s.apply("arith.addi", scale_and_shift(s, row, 5, 0), column)
    return cast_integer(s, cell, type.element)


@value_rule(lambda s, type: 0.2 * (type == BOOL), leaf=True)
def count_workers(s, c, type):
    """The number itself differs from device to device."""
    return s.compare("sgt", s.op(INDEX, "kernel.num_workers"), s.constant(0))
