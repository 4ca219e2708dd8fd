"""Grids, and the ways in which their programs divide the arrays that they write."""

import math
from dataclasses import replace

from .conversions import convert
from .grammar import act, make
from .indices import at_step, conjoin
from .ir import FINITE, Ref, Type, join, width
from .loops import add_counter, define_limit
from .scope import Grid, choose_type
from .windows import Line, Window, choose_array_type, cover, scatter_counters


def choose_axes(kernel, c):
    style = kernel.style
    ranks = (
        {0: 0.3, 1: 1.5, 2: 5, 3: 3}
        if style.favours_dots
        else {0: 1.5, 1: 4, 2: 4, 3: 2, 4: 0.3}
    )
    axes, points = [], 1
    for d in range(c.pick("axes", ranks)):
        each = c[f"axis {d}"]
        kinds = {"parallel": 5, "sequential": 2.5, "": 2.5}
        if style.favours_dots:
            kinds = {
                "parallel": 12 if d < 2 else 1,
                "sequential": 1 if d < 2 else 5,
                "": 1,
            }
        counts = {1: 1, 2: 4, 3: 3, 0: 0.1, 4: 1, 5: 0.7, 7: 0.4}
        if style.is_crowded and d < 2:
            counts = {1: 0.01, 3: 0.01, 11: 1, 13: 1, 14: 1, 139: d == 0}
        most = max(style.most_runs // 2, 1) // points
        count = each.pick(
            "count", {n: w * (n <= max(most, 1)) for n, w in counts.items()}
        )
        axes.append(add_counter(kernel, count, each.pick("axis", kinds)))
        points *= max(count, 1)
    return axes


def choose_tile_type(s, c):
    if c.chance("product", 0.9 * s.style.favours_dots):
        element = c.pick("sums", {"f32": 4, "f16": 3, "bf16": 3, "i32": 2, "f64": 0.3})
        return Type(s.style.extents[:2], element, FINITE.get(element))
    return choose_type(c, s.choose_shape(c), stored=True)


def write_when(s, c, counters, last, write):
    """Calls `write` for the first or last step of all `counters`."""
    tests = [at_step(s, c[f"step {i}"], each, last) for i, each in enumerate(counters)]
    if not tests:
        write(s)
        return
    test, inner = conjoin(s, tests), s.nest()
    write(inner)
    s.emit(f"scf.if {test} {{", inner, "}")


class Body:
    """The body of one grid."""

    def __init__(self, s):
        self.s = s
        self.axes = s.grid.axes
        self.parallel = [axis for axis in self.axes if axis.is_parallel]
        self.serial = [axis for axis in self.axes if not axis.is_parallel]
        self.runs_at_all = all(axis.count for axis in self.axes)
        # What is left to write after the actions.
        self.endings = []
        # Arrays that hold defined values once the grid has run.
        self.complete = []

    def add_output(self, c):
        forms = {
            self.add_result: 4 + 4 * self.s.style.favours_dots,
            self.add_updated: 3,
            self.add_block: 3,
            self.add_scratch: 3,
            self.add_shared_block: 0.7 * bool(self.parallel),
        }
        c.pick("output", forms)(c)

    def open_window(self, c, type, access):
        """A window of a new array, in which parallel programs do not meet."""
        s, kernel = self.s, self.s.kernel
        lines = scatter_counters(
            s, c, type.shape, self.axes, self.parallel, written=True
        )
        whole = choose_array_type(s, c, lines, type)
        is_covered = self.runs_at_all and cover(lines, whole.shape)
        if c.chance("temporary", 0.25 * (access == "out" and is_covered)):
            array = add_temporary(kernel, c["array"], whole)
        else:
            stored = whole.share(2) if access == "inout" else whole
            array = kernel.add_array(c["array"], stored, access)
            array.type = whole
        if access == "inout" or is_covered:
            self.complete.append(array)
        return Window(array, lines)

    def add_place(self, ref, is_global=True):
        type = ref.type
        ref.spare = (
            type.bound // 2 if type.is_whole and type.bound == type.exact_bound else 0
        )
        # On a GPU an atomic on a byte touches its neighbour, which another program may own.
        ref.takes_atomics = not is_global or width(type.element) > 8
        self.s.places.append(ref)

    def write_window(self, s, c, window, value):
        if c.chance("by indices", 0.15):
            array, access = window.array, window.index(s, c, may_cut=False)
            s.emit(f"kernel.store {value}, {array}{access} : {array.ir_type}")
        else:
            s.store(value, window.open(s, c))

    def add_result(self, c):
        type = choose_tile_type(self.s, c)
        window = self.open_window(c, type, "out")
        self.endings.append(
            lambda: self.write_window(self.s, c, window, make(self.s, c["left"], type))
        )

    def add_updated(self, c):
        window = self.open_window(c, choose_tile_type(self.s, c), "inout")
        windows = {"first": window}
        if c.chance("aliased", 0.35 * bool(window.lines)):
            windows["second"] = self.displace(c["displaced"], window)
        for name, each in windows.items():
            ref = each.open(self.s, c[name])
            ref.array = window.array
            self.add_place(ref)
            ref.spare //= len(windows)

    def displace(self, c, window):
        """Another window, which meets those of other steps but not of parallel programs."""
        lines = []
        for d, line in enumerate(window.lines):
            changes = [{}]
            if not any(axis.is_parallel for axis in line.counters):
                changes.append({"overhang": min(line.overhang + 1, line.width - 1)})
                if line.counters:
                    changes += [{"counters": []}, {"twist": "reversed"}]
            lines.append(replace(line, **c.pick(f"change {d}", changes)))
        return Window(window.array, lines)

    def initialize(self, c, ref, revisits):
        """Stores to `ref` in every step, or only when all of `revisits` are at their first."""

        def write(s):
            if c.chance("zeros", 0.5 * bool(revisits)):
                s.store(s.constant(0, ref.type), ref)
            else:
                s.store(make(s, c["left"], ref.stored_type), ref)

        write_when(self.s, c, revisits if c.chance("once", 0.85) else [], False, write)

    def add_block(self, c):
        window = self.open_window(c, choose_tile_type(self.s, c), "out")
        ref = window.open(self.s, c)
        revisits = [axis for axis in self.serial if axis not in window.counters]
        self.initialize(c, ref, [] if window.overlaps else revisits)
        self.add_place(ref)

    def add_shared_block(self, c):
        """Programs may share a block if each overwrites it first."""
        ignored = c.pick("ignored", self.parallel)
        needed = [axis for axis in self.parallel if axis is not ignored]
        type = choose_tile_type(self.s, c)
        lines = [Line(size, [], size) for size in type.shape]
        lines[:0] = [Line(None, [axis]) for axis in needed]
        array = self.s.kernel.add_array(
            c["array"], choose_array_type(self.s, c, lines, type), "out"
        )
        ref = Window(array, lines).open_block(self.s)
        self.initialize(c, ref, [])
        self.add_place(ref)
        ref.takes_atomics = False

    def add_scratch(self, c):
        """Scratch, and the output that it ends up in."""
        s = self.s
        type = choose_tile_type(s, c)
        is_widened = type.is_whole and c.chance(
            "widened", 0.8 * (width(type.element) == 16)
        )
        scratch = Ref(
            s.kernel.name("scratch"), type.of("f32", type.bound) if is_widened else type
        )
        s.grid.scratch.append(f"{scratch}: [{join(type.shape)}] {scratch.type.element}")
        self.initialize(c, scratch, self.serial)
        self.add_place(scratch, is_global=False)

        result = c["result"]
        window = self.open_window(result, type, "out")
        revisits = [axis for axis in self.serial if axis not in window.counters]

        def write(inner):
            self.write_window(
                inner, result, window, convert(inner, result, inner.load(scratch), type)
            )

        revisits = revisits if result.chance("once", 0.75) else []
        self.endings.append(lambda: write_when(s, result, revisits, True, write))

    def add_earlier(self, c):
        """Updates an array of an earlier grid, cut up in another way.

        It must come first, before anything in this grid reads the array.
        """
        s, kernel = self.s, self.s.kernel
        array = c.pick("array", [each for each in kernel.written if each.shape])
        kernel.written.remove(array)
        kernel.readable.remove(array)
        self.complete.append(array)
        along = [[] for _ in array.shape]
        for position, axis in enumerate(self.parallel):
            along[position % len(along)].append(axis)
        lines, size = [], 1
        for extent, axes in zip(array.shape, along, strict=True):
            fair = -(-extent // max(math.prod(axis.count for axis in axes), 1))
            extent = max(1, min(fair, s.style.most_elements // size))
            lines.append(Line(extent, axes, extent))
            size *= extent
        ref = Window(array, lines).open_view(s, c)
        self.add_place(ref)
        ref.spare = 0


def add_temporary(kernel, c, type):
    dynamic = [d for d in range(len(type.shape)) if c.chance(f"dynamic {d}", 0.5)]
    sizes = join(kernel.top.number(c[f"size {d}"], type.shape[d]) for d in dynamic)
    ref = Ref(kernel.name("temporary"), type, frozenset(dynamic))
    kernel.top.emit(
        f"kernel.temporary{f'({sizes})' * bool(sizes)} : {ref.ir_type}", results=[ref]
    )
    kernel.temporaries.append(ref)
    return ref


def write_grid(kernel, c):
    top = kernel.top
    axes = choose_axes(kernel, c)
    s = top.nest(counters=axes)
    s.grid = Grid(axes)
    s.runs *= math.prod(max(axis.count, 1) for axis in axes)
    s.steps *= math.prod(max(axis.count, 1) for axis in axes if not axis.is_parallel)

    body = Body(s)
    if c.chance("updates", 0.4 * any(each.shape for each in kernel.written)):
        body.add_earlier(c["earlier"])
    for each in c.several("outputs", 1, 1 + c.chance("two outputs", 0.4)):
        body.add_output(each)
    if s.places or c.chance("acts", 0.25):
        act(s, c, 1, 2 if kernel.style.favours_dots else 3)
    for write_ending in body.endings:
        write_ending()

    for d, axis in enumerate(axes):
        define_limit(top, c[f"limit {d}"], axis)
    header = f"kernel.grid ({join(f'{a.value} in {a.limit} {a.kind}'.strip() for a in axes)})"
    for name, entries in (("blocks", s.grid.blocks), ("scratch", s.grid.scratch)):
        header += f" {name}({join(entries)})" if entries else ""
    if c.chance("snake", 0.25 * (len(body.parallel) > 1)):
        header += (
            f" order <minor {c.number('minor', 0, 1)}, width {c.number('width', 1, 4)}>"
        )
    header += " persistent" * c.chance("persistent", 0.12)

    top.emit(f"{header} {{", s, "}")
    kernel.readable += body.complete
    kernel.written += body.complete


def reveal_temporaries(kernel, c):
    """Copies each to an output."""
    for position, ref in enumerate(kernel.temporaries):
        output = kernel.add_array(c[f"copy {position}"], ref.type, "out")
        body = kernel.top.nest()
        body.emit(f"kernel.copy {ref} to {output} : {ref.ir_type}, {output.ir_type}")
        kernel.top.emit("kernel.grid () {", body, "}")
