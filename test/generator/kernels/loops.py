"""The four kinds of loop, behind one function."""

import math

from . import masks
from .conversions import cast_integer
from .grammar import make
from .indices import make_inside, scale_and_shift
from .ir import BOOL, INDEX, Counter, join


def add_counter(kernel, count, kind=None):
    return Counter(kernel.value(INDEX, "i"), count, kernel.value(INDEX, "n"), kind)


def define_limit(s, c, counter):
    """Call this once the body is written, so that the limit can follow from its arrays."""
    if c.chance("from array", 0.7 * bool(counter.walks)):
        array, d, size = counter.walks[0]
        text = f"arith.ceildivsi {s.dim(array, d)}, {s.constant(size)} : index"
    elif c.chance("hidden limit", 0.4):
        text = f"arith.maxsi {s.kernel.hide(c['limit'], counter.count)}, {s.constant(-1)} : index"
    else:
        text = f"arith.constant {counter.count} : index"
    s.emit(text, results=[counter.limit])


class Loop:
    """`body(scope, carried, trips)` writes one step, and gives the next values."""

    def __init__(self, s, c, types, initial, body, mask_shape=None):
        self.s, self.c, self.types, self.initial, self.body = s, c, types, initial, body
        # The block of the plan, should the loop follow one.
        self.mask_shape = mask_shape
        self.carried = [s.kernel.value(type, "carried") for type in types]

    def write(self):
        forms = {
            self.write_plain_for: 6,
            self.write_stepped_for: 2,
            self.write_while: 1.5 + 3 * self.s.in_map,
            self.write_nd_loop: 0.8 * self.s.has_tiles,
            self.write_for_each: 2.5 * bool(self.mask_shape),
        }
        return self.c.pick("loop", forms)()

    def nest(self, trips, counters):
        return self.s.nest(trips, self.carried, counters)

    @property
    def iter_args(self):
        if not self.types:
            return ""
        return f" iter_args({self.bind(self.carried, self.initial)}) -> ({join(self.types)})"

    @staticmethod
    def bind(names, values):
        return join(
            f"{name} = {value}" for name, value in zip(names, values, strict=True)
        )

    def choose_end(self, counter):
        """The limit, or less: by a coordinate as under a causal mask, or by data."""
        s, c = self.s, self.c
        form = c.pick(
            "end",
            {"limit": 5, "triangle": bool(s.counters), "data": 0.7 + 4 * s.in_map},
        )
        if form == "limit":
            return counter.limit
        if form == "data":
            return make_inside(s, c["early end"], counter.count + 1)
        other = scale_and_shift(
            s, c.pick("other", s.counters).value, 1, c.number("lead", 0, 1)
        )
        return s.apply("arith.minsi", other, counter.limit)

    def write_plain_for(self):
        s = self.s
        counter = add_counter(s.kernel, s.choose_trips(self.c))
        inner = self.nest(counter.count, [counter])
        inner.end("scf.yield", self.body(inner, self.carried, counter.count))
        define_limit(s, self.c, counter)
        bounds = f"{s.constant(0)} to {self.choose_end(counter)} step {s.constant(1)}"
        return s.ops(
            self.types,
            f"scf.for {counter.value} = {bounds}{self.iter_args} {{",
            inner,
            "}",
        )

    def write_stepped_for(self):
        s, c = self.s, self.c
        counter = add_counter(s.kernel, s.choose_trips(c))
        define_limit(s, c, counter)
        element = c.pick("counter element", ("index", "i32", "i64", "i16"))
        start, step = c.pick("start", (0, 1, -2, 5)), c.pick("step", (1, 2, 3, 16))
        end = scale_and_shift(
            s, self.choose_end(counter), step, start - c.number("short", 0, step - 1)
        )
        lower, upper, stride = (
            cast_integer(s, each, element)
            for each in (s.number(c["lower"], start), end, s.number(c["stride"], step))
        )
        variable = s.kernel.value(lower.type, "i")
        inner = self.nest(counter.count, [counter])
        inner.values.append(variable)
        distance = cast_integer(
            inner, inner.apply("arith.subi", variable, lower), "index"
        )
        inner.emit(
            f"arith.divsi {distance}, {inner.constant(step)} : index",
            results=[counter.value],
        )
        inner.end("scf.yield", self.body(inner, self.carried, counter.count))
        suffix = "" if element == "index" else f" : {element}"
        unsigned = "unsigned " * c.chance("unsigned", 0.2 * (start >= step - 1))
        header = f"scf.for {unsigned}{variable} = {lower} to {upper} step {stride}{self.iter_args}{suffix} {{"
        return s.ops(self.types, header, inner, "}")

    def write_while(self):
        s, c = self.s, self.c
        counter = add_counter(s.kernel, s.choose_trips(c))
        define_limit(s, c, counter)
        types = [INDEX, *self.types]
        state = [s.kernel.value(type) for type in types]
        before = s.nest(counter.count + 1, state)
        goes_on = before.compare("slt", state[0], self.choose_end(counter))
        if c.chance("breaks", 0.4):
            goes_on = before.apply("arith.andi", goes_on, make(before, c["test"], BOOL))
        before.end(f"scf.condition({goes_on})", state)

        inner = self.nest(counter.count, [counter])
        results = self.body(inner, self.carried, counter.count)
        inner.end("scf.yield", [scale_and_shift(inner, counter.value, 1, 1), *results])
        bound = self.bind(state, [s.constant(0), *self.initial])
        arguments = join(
            f"{each}: {each.type}" for each in (counter.value, *self.carried)
        )
        header = f"scf.while ({bound}) : ({join(types)}) -> ({join(types)}) {{"
        return s.ops(
            types, header, before, "} do {", f"^step({arguments}):", inner, "}"
        )[1:]

    def write_nd_loop(self):
        s, c = self.s, self.c
        counts = [s.choose_trips(c)]
        if c.chance("two dims", 0.6 * (2 * counts[0] * s.runs <= s.style.most_runs)):
            counts.append(2)
        counters = [add_counter(s.kernel, count) for count in counts]
        for d, counter in enumerate(counters):
            define_limit(s, c[f"limit {d}"], counter)
        workers = c.number("workers", 1, 3)
        share = f"worker {make_inside(s, c['worker'], workers)} of {s.number(c['all'], workers)}"
        if c.chance("tiled", 0.4):
            share += f" tiling [{join(2 - count % 2 for count in counts)}]"
        progress = [s.kernel.value(INDEX) for _ in range(2)]
        inner = self.nest(math.prod(counts), counters)
        inner.values += progress
        inner.end("kernel.yield", self.body(inner, self.carried, math.prod(counts)))
        nest = f"({join(each.value for each in counters)}) in [{join(each.limit for each in counters)}]"
        header = (
            f"kernel.nd_loop {nest} {share} step({join(progress)}){self.iter_args} {{"
        )
        return s.ops(self.types, header, inner, "}")

    def write_for_each(self):
        s, c = self.s, self.c
        counter = add_counter(s.kernel, s.choose_trips(c))
        define_limit(s, c, counter)
        other = c.pick("line", [*s.counters, None])
        line, lines = (other.value, other.count) if other else (s.constant(1), 2)
        by_column = c.chance("by column", 0.3)
        turn = slice(None, None, -1 if by_column else 1)
        shape = self.mask_shape[turn]
        plan = masks.make_plan(s, c["plan"], shape, (lines, counter.count)[turn])
        head = make_inside(s, c["head"], masks.HEADS)
        inner = self.nest(counter.count, [counter])
        block = masks.MaskBlock(plan, shape, head, *(line, counter.value)[turn])
        inner.mask_blocks = [*s.mask_blocks, block]
        inner.end("kernel.yield", self.body(inner, self.carried, counter.count))
        where = f"{plan} head {head} {'column' if by_column else 'row'} {line}"
        header = f"kernel.mask.for_each {counter.value} in {where}{self.iter_args} {{"
        return s.ops(self.types, header, inner, "}")
