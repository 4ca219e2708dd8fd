"""Rules for reductions and scans."""

import math

from .conversions import convert
from .elementwise import EXTREMES, add, make_two
from .grammar import make, value_rule
from .ir import Type, join
from .scope import choose_type
from .shapes import choose_dim

INTEGER_COMBINERS = {
    **{"addi": 5, "xori": 1, "muli": 0.5, "andi": 0.5, "ori": 0.5},
    **{"maxsi": 1, "minsi": 1, "maxui": 0.5, "minui": 0.5},
}


def choose_combiner(c, type, count):
    """An op that gives `type` from `count` terms in any order, and the type of those."""
    if type.is_integer:
        return c.pick("integer combiner", INTEGER_COMBINERS), type
    may_add = type.is_whole and type.exact_bound >= count
    name = c.pick("float combiner", {"addf": 8 * may_add, **dict.fromkeys(EXTREMES, 1)})
    return name, type.share(count) if name == "addf" else type


def bound_result(name, source, count, shape):
    bound = source.type.bound * count if name == "addf" else source.type.bound
    return Type(tuple(shape), source.type.element, bound)


def insert_dims(s, c, shape, count):
    """A larger shape, and the dimensions that are new in it."""
    entries = [(extent, False) for extent in shape]
    for step in range(count):
        extent = s.choose_extent(c, f"extent {step}", math.prod(n for n, _ in entries))
        entries.insert(
            len(entries) - c.number(f"dim {step}", 0, len(entries)), (extent, True)
        )
    return tuple(n for n, _ in entries), [
        d for d, (_, new) in enumerate(entries) if new
    ]


def write_with_region(s, op, where, sources, results, combine):
    """`combine` gets a scope, the earlier scalars and the later ones."""
    earlier, later = (
        [s.kernel.value(source.type.shaped(())) for source in sources] for _ in range(2)
    )
    region = s.nest()
    region.end("kernel.yield", combine(region, earlier, later))
    types = join(source.type for source in sources)
    text = f"{op} {join(sources)} {where} : {types} ({join(earlier + later)}) {{"
    return s.ops(results, text, region, "}")


def write_fold(s, c, op, where, name, source, result):
    """A plain reduction or scan, or one that works on a second tile as well."""
    if not c.chance("paired", 0.15):
        return s.op(result, f"{op} arith.{name} {source} {where} : {source.type}")
    second = c["second"]
    other_name, type = choose_combiner(
        second, choose_type(second, source.type.shape), source.type.size
    )
    other = make(s, second["left"], type)
    names = name, other_name

    def combine(region, earlier, later):
        return [
            region.apply(f"arith.{n}", a, b)
            for n, a, b in zip(names, earlier, later, strict=True)
        ]

    results = [result, bound_result(other_name, other, source.type.size, result.shape)]
    first, extra = write_with_region(s, op, where, [source, other], results, combine)
    s.values.append(extra)
    return first


def may_grow(s, type):
    return s.has_tiles and len(type.shape) < 4


@value_rule(lambda s, type: 4 * may_grow(s, type))
def reduce(s, c, type):
    shape, dims = insert_dims(s, c, type.shape, 1 + c.chance("two dims", 0.25))
    count = math.prod(shape) // type.size
    name, term = choose_combiner(c, type, count)
    source = make(s, c["left"], term.shaped(shape))
    result = bound_result(name, source, count, type.shape)
    return write_fold(
        s, c, "kernel.reduce", f"over [{join(dims)}]", name, source, result
    )


@value_rule(lambda s, type: 3 * bool(type.shape))
def center(s, c, type):
    """A tile with a statistic of its own rows or columns, as in softmax."""
    d = len(type.shape) - 1 if c.chance("rows", 0.5) else choose_dim(c, type)
    name, term = choose_combiner(c, type.share(2), type.shape[d])
    source = make(s, c["left"], term)
    kept = [each for each in range(len(type.shape)) if each != d]
    result = bound_result(
        name, source, type.shape[d], [type.shape[each] for each in kept]
    )
    statistic = write_fold(s, c, "kernel.reduce", f"over [{d}]", name, source, result)
    s.values.append(statistic)
    spread = s.broadcast(statistic, type.shape, kept)
    return add(s, source, spread, "subf")


@value_rule(lambda s, type: 1.0 * (may_grow(s, type) and type.is_integer))
def find_extreme(s, c, type):
    shape, (d,) = insert_dims(s, c, type.shape, 1)
    source = make(s, c["left"], choose_type(c, shape))
    unsigned = " unsigned" * c.chance("unsigned", 0.3 * source.type.is_integer)
    result = type if type.element in ("i32", "i64", "index") else type.of("i32")
    name = c.pick("extreme", ("argmax", "argmin"))
    text = f"kernel.{name} {source}{unsigned} along {d} : {source.type} -> {result}"
    return convert(s, c, s.op(result, text), type)


def choose_direction(c, type):
    d = choose_dim(c, type)
    return type.shape[d], f"along {d}{' reverse' * c.chance('reverse', 0.3)}"


@value_rule(lambda s, type: 1.5 * bool(type.shape))
def scan(s, c, type):
    count, where = choose_direction(c, type)
    name, term = choose_combiner(c, type, count)
    source = make(s, c["left"], term)
    result = bound_result(name, source, count, type.shape)
    return write_fold(s, c, "kernel.scan", where, name, source, result)


@value_rule(lambda s, type: 0.7 * (bool(type.shape) and type.is_integer))
def scan_recurrence(s, c, type):
    """Composes maps `x -> a * x + b`, which do not commute."""

    def compose(region, earlier, later):
        factor = region.apply("arith.muli", earlier[0], later[0])
        carried = region.apply("arith.muli", earlier[1], later[0])
        return [factor, region.apply("arith.addi", carried, later[1])]

    _, where = choose_direction(c, type)
    sources = make_two(s, c, type)
    return write_with_region(s, "kernel.scan", where, sources, [type, type], compose)[1]
