"""Windows that move with counters, and arrays that are made to fit them."""

import math
from dataclasses import dataclass

import numpy as np

from .conversions import cast_integer
from .indices import Access, check_bounds, conjoin, scale_and_shift
from .ir import Ref, Type, join


@dataclass
class Line:
    """How a window moves along one dimension of its array."""

    # None if the dimension is dropped.
    size: int | None
    # Their values, in row-major order, number the positions.
    counters: list
    stride: int = 1
    # How far the first window starts before the array.
    overhang: int = 0
    # What becomes of the number of a position.
    twist: str = "none"
    table: Ref | None = None

    @property
    def width(self):
        return self.size or 1

    @property
    def count(self):
        return math.prod(counter.count for counter in self.counters)

    @property
    def reach(self):
        """Where the last window ends."""
        return (
            self.count and (self.count - 1) * self.stride + self.width - self.overhang
        )

    @property
    def is_blocked(self):
        return self.stride == self.width and not self.overhang

    @property
    def repeats(self):
        return self.twist in ("halved", "wrapped")

    @property
    def overlaps(self):
        return self.repeats or self.stride < self.width

    def write_position(self, s):
        if not self.counters:
            return s.constant(0)
        value = self.counters[0].value
        for counter in self.counters[1:]:
            value = s.apply(
                "arith.addi", scale_and_shift(s, value, counter.count, 0), counter.value
            )
        if self.twist == "reversed":
            return s.apply("arith.subi", s.constant(self.count - 1), value)
        if self.twist == "table":
            text = f"kernel.load {self.table}[{value}] : {self.table.ir_type}"
            return cast_integer(s, s.op(Type((), "i32"), text), "index")
        if self.repeats:
            name = "arith.divsi" if self.twist == "halved" else "arith.remsi"
            return s.apply(name, value, s.constant(2))
        return value

    def write_offset(self, s):
        return scale_and_shift(s, self.write_position(s), self.stride, -self.overhang)


def choose_line(s, c, size, counters, written):
    line = Line(size, counters, size or 1)
    if not c.chance("irregular", 0.08 if s.style.favours_dots else 0.3):
        return line
    may_overlap = not written or not any(each.is_parallel for each in counters)
    strides = (
        line.width,
        line.width + 3,
        max(1, line.width - 1),
        max(1, line.width // 2),
    )
    line.stride = c.pick("stride", strides, (4, 1, may_overlap, may_overlap))
    if c.chance("overhangs", 0.3):
        line.overhang = min(c.pick("overhang", (1, 2, 8, 16)), line.width - 1)
    if counters:
        repeating = dict.fromkeys(("halved", "wrapped"), may_overlap)
        line.twist = c.pick(
            "twist", {"none": 3, "reversed": 1, "table": 1, **repeating}
        )
    if line.twist == "table":
        order = np.random.default_rng(c.noise("order")).permutation(line.count)
        line.table = s.kernel.add_array(
            c["table"], Type((line.count,), "i32"), data=order
        )
    return line


def choose_lines(s, c, shape, along, dropped=(), written=False):
    """`along` has the counters of each dimension. Those in `dropped` get their own."""
    lines = [
        choose_line(s, c[f"line {d}"], size, counters, written)
        for d, (size, counters) in enumerate(zip(shape, along, strict=True))
    ]
    for position, counter in enumerate(dropped):
        each = c[f"dropped {position}"]
        d = each.number("dim", 0, len(lines)) if each.chance("inner", 0.2) else 0
        lines.insert(d, choose_line(s, each, None, [counter], written))
    return lines


def scatter_counters(s, c, shape, counters, needed=(), written=False):
    """Lines in which each of `counters` may move the window, and each of `needed` does."""
    along, dropped = [[] for _ in shape], []
    for position, counter in enumerate(counters):
        # An output that steps revisit is an accumulator.
        roles = {
            "none": (2 + 4 * written) * (counter not in needed),
            "dim": 3 * bool(shape),
            "own": 1,
        }
        role = c.pick(f"role {position}", roles)
        if role == "dim":
            turn = c.chance(f"turn {position}", 0.3)
            along[(position + turn) % len(shape)].append(counter)
        elif role == "own":
            dropped.append(counter)
    return choose_lines(s, c, shape, along, dropped, written)


def choose_array_type(s, c, lines, type):
    """Every window holds some element of it, and the last may be cut short."""
    shape = []
    for d, line in enumerate(lines):
        cuts = (0, 1, line.width // 2, line.width - 1, -2)
        cut = min(c.pick(f"cut {d}", cuts, (5, 1, 2, 1, 0.5)), line.width - 1)
        shape.append(line.count and max(1, line.reach - cut))
    if shape:
        shape[-1] = s.kernel.align(shape[-1], type.element)
    return type.shaped(shape)


def cover(lines, shape):
    """Whether the windows reach every element."""
    return all(
        not line.repeats and line.stride <= line.width and extent <= line.reach
        for line, extent in zip(lines, shape, strict=True)
    )


@dataclass
class Window:
    array: Ref
    lines: list

    def __post_init__(self):
        for d, (line, extent) in self._list_dims():
            if len(line.counters) == 1 and -(-extent // line.width) == line.count:
                line.counters[0].walks.append((self.array, d, line.width))

    @property
    def shape(self):
        return tuple(line.size for line in self.lines if line.size)

    @property
    def counters(self):
        return [counter for line in self.lines for counter in line.counters]

    @property
    def overlaps(self):
        return any(line.overlaps for line in self.lines)

    def open(self, s, c):
        """A ref: a block if the grid alone moves the window, or else a view."""
        is_fixed = all(counter.kind is not None for counter in self.counters)
        return (
            self.open_block(s)
            if c.chance("block", 0.6 * is_fixed)
            else self.open_view(s, c)
        )

    def open_view(self, s, c):
        entries = [
            f"{line.write_offset(s)}" + (f" for {line.size}" if line.size else "")
            for line in self.lines
        ]
        is_inside = all(
            not line.overhang and line.reach <= extent
            for _, (line, extent) in self._list_dims()
        )
        return s.view(
            self.array, entries, self.shape, not c.chance("exact", 0.5 * is_inside)
        )

    def open_block(self, s):
        kernel = s.kernel
        index_map = kernel.top.nest()
        entries, results = [], []
        for line in self.lines:
            position = line.write_position(index_map)
            if line.size and line.is_blocked:
                entries.append(line.size)
                results.append(position)
                continue
            entries.append(
                f"element {line.size} pad({line.overhang}, 0)"
                if line.size
                else "squeezed"
            )
            results.append(scale_and_shift(index_map, position, line.stride, 0))
        index_map.end("kernel.yield", results)
        spec = kernel.name("spec")
        point = join(axis.value for axis in s.grid.axes)
        text = f"kernel.block_spec {self.array} [{join(entries)}] ({point}) {{"
        kernel.top.emit(text, index_map, "}", results=[spec])
        block = Ref(kernel.name("block"), self.array.type.shaped(self.shape))
        s.grid.blocks.append(f"{block} = {spec}")
        return block

    def index(self, s, c, may_cut):
        """The same elements, by way of masked tiles of indices."""
        element = c.pick("index element", ("i32", "index", "i64"))
        indices, tests, dim = [], [], 0
        for d, (line, extent) in self._list_dims():
            index = cast_integer(s, line.write_offset(s), element)
            dims = [dim] if line.size else None
            if line.size:
                ramp = s.iota(Type((line.size,), element), 0)
                index = s.apply("arith.addi", s.broadcast(index, [line.size]), ramp)
                dim += 1
            above = line.reach > extent or c.chance(f"checked {d}", 0.6)
            checks = check_bounds(
                s,
                c[f"bounds {d}"],
                index,
                self.array,
                d,
                below=line.overhang > 0,
                above=above,
                may_cut=may_cut,
            )
            tests += [s.broadcast(test, self.shape, dims) for test in checks]
            indices.append(s.broadcast(index, self.shape, dims) if dims else index)
        return Access(indices, conjoin(s, tests))

    def _list_dims(self):
        return enumerate(zip(self.lines, self.array.shape, strict=True))
