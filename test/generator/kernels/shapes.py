"""Rules that move the elements of tiles."""

from .conversions import convert
from .grammar import make, value_rule
from .indices import choose_dims, make_offset
from .ir import join


def if_tile(weight):
    return lambda s, type: weight * bool(type.shape)


def with_extent(shape, d, extent):
    return (*shape[:d], extent, *shape[d + 1 :])


def choose_dim(c, type):
    dims = range(len(type.shape))[::-1]
    return c.pick("dim", dims, [0.1 if type.shape[d] == 1 else 1 for d in dims])


@value_rule(if_tile(1.5), leaf=True)
def iota(s, c, type):
    counts = type.is_integer and type.element != "i1"
    return convert(
        s, c, s.iota(type if counts else type.of("i32"), choose_dim(c, type)), type
    )


@value_rule(if_tile(4))
def broadcast(s, c, type):
    rank = len(type.shape)
    dims = choose_dims(c, rank, c.number("kept", 0, rank))
    unit = (
        c.pick("unit", dims)
        if len(dims) == rank or c.chance("has unit", 0.2 * bool(dims))
        else None
    )
    shape = [1 if d == unit else type.shape[d] for d in dims]
    return s.broadcast(make(s, c["left"], type.shaped(shape)), type.shape, dims)


@value_rule(lambda s, type: 2.5 * (len(type.shape) > 1))
def transpose(s, c, type):
    dims = list(reversed(range(len(type.shape))))
    order = [dims.pop(c.number(f"dim {d}", 0, len(dims) - 1)) for d in range(len(dims))]
    shape = [type.shape[order.index(d)] for d in range(len(order))]
    source = make(s, c["left"], type.shaped(shape))
    text = f"kernel.transpose {source} [{join(order)}] : {source.type} -> {type}"
    return s.op(type.holding(source), text)


@value_rule(if_tile(1.5))
def reshape(s, c, type):
    shape, left = [], type.size
    for d in range(c.number("cuts", 0, 2)):
        divisors = [n for n in (1, 2, 3, 4, 8, *s.style.extents) if left % n == 0]
        shape.append(c.pick(f"extent {d}", divisors))
        left //= shape[-1]
    shape.insert(c.number("rest", 0, len(shape)), left)
    source = make(s, c["left"], type.shaped(shape))
    return s.op(
        type.holding(source), f"kernel.reshape {source} : {source.type} -> {type}"
    )


def make_offsets(s, c, slack):
    return join(
        make_offset(s, c[f"offset {d}"], room + 1) for d, room in enumerate(slack)
    )


@value_rule(
    lambda s, type: (
        1.2 * (0 < 2 * type.size * bool(type.shape) <= s.style.most_elements)
    )
)
def take_slice(s, c, type):
    d = choose_dim(c, type)
    steps = with_extent([1] * len(type.shape), d, c.pick("step", {1: 3, 2: 1}))
    slack = with_extent(
        [0] * len(type.shape), d, c.pick("slack", (0, 1, 3, type.shape[d]))
    )
    shape = [
        (n - 1) * step + 1 + room
        for n, step, room in zip(type.shape, steps, slack, strict=True)
    ]
    source = make(s, c["left"], type.shaped(shape))
    where = f"[{make_offsets(s, c, slack)}] steps [{join(steps)}]"
    return s.op(
        type.holding(source), f"kernel.slice {source}{where} : {source.type} -> {type}"
    )


@value_rule(if_tile(0.8))
def update_slice(s, c, type):
    shape = [
        c.pick(f"extent {d}", (n, 1, (n + 1) // 2)) for d, n in enumerate(type.shape)
    ]
    target, part = make(s, c["left"], type), make(s, c["right"], type.shaped(shape))
    offsets = make_offsets(
        s, c, [n - m for n, m in zip(type.shape, shape, strict=True)]
    )
    text = (
        f"kernel.update_slice {part} into {target}[{offsets}] : {part.type} into {type}"
    )
    return s.op(type.holding(target, part), text)


@value_rule(lambda s, type: 1.0 * (type.size > 1))
def concatenate(s, c, type):
    d = c.pick("dim", range(len(type.shape)), [n > 1 for n in type.shape])
    extent = type.shape[d]
    first = c.number("first", 1, extent - 1) if c.chance("uneven", 0.5) else extent // 2
    parts = [
        make(s, c[name], type.shaped(with_extent(type.shape, d, n)))
        for name, n in (("left", first), ("right", extent - first))
    ]
    types = join(part.type for part in parts)
    return s.op(
        type.holding(*parts),
        f"kernel.concatenate {join(parts)} along {d} : {types} -> {type}",
    )


@value_rule(lambda s, type: 1.0 * s.has_tiles)
def gather_from_tile(s, c, type):
    source = make(s, c["left"], type.shaped(s.choose_shape(c, least_rank=1)))
    tiled = choose_dim(c, source.type)
    indices = []
    for d, extent in enumerate(source.type.shape):
        each = c[f"index {d}"]
        if type.shape and (d == tiled or each.chance("tile", 0.3)):
            index = make(
                s,
                each["left"],
                type.of(each.pick("index element", ("i32", "index", "i8"))),
            )
            indices.append(
                s.apply(
                    "arith.remsi", index, s.constant(min(extent + 1, 127), index.type)
                )
            )
        else:
            indices.append(make_offset(s, each, extent))
    return s.op(
        type.holding(source), f"kernel.gather {source}[{join(indices)}] : {source.type}"
    )
