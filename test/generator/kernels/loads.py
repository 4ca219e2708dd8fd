"""Rules that read memory."""

from .conversions import convert
from .grammar import make, value_rule
from .indices import make_access, make_view
from .windows import Window, choose_array_type, scatter_counters


def to_stored(type):
    """No array holds `index`, nor whole floats that it would round."""
    if type.element == "index":
        return type.of("i64")
    return type.share(1)


def load_lines(s, c, type, lines):
    """Reads a window of a new input."""
    stored = choose_array_type(s, c, lines, to_stored(type))
    window = Window(s.kernel.add_array(c["array"], stored), lines)
    type_read = window.array.type.shaped(type.shape)
    if c.chance("by indices", 0.15):
        access = window.index(s, c, may_cut=True)
        otherwise = f" else {s.constant(0, type_read)}" if access.mask else ""
        array = window.array
        value = s.op(
            type_read, f"kernel.load {array}{access}{otherwise} : {array.ir_type}"
        )
    else:
        value = s.load(window.open(s, c))
    return convert(s, c, value, type)


@value_rule(lambda s, type: 7 * s.has_tiles, leaf=True)
def load_window(s, c, type):
    return load_lines(s, c, type, scatter_counters(s, c, type.shape, s.counters))


def list_places(s, shape):
    return [place for place in s.places if place.shape == shape]


@value_rule(lambda s, type: 6 * bool(list_places(s, type.shape)), leaf=True)
def load_place(s, c, type):
    return convert(s, c, s.load(c.pick("place", list_places(s, type.shape))), type)


def choose_source(s, c, type, least_rank):
    """A place, an array that is there already, or a new input."""
    places = [each for each in s.places if len(each.shape) >= least_rank]
    arrays = [each for each in s.kernel.readable if len(each.shape) >= least_rank]
    written = [each for each in arrays if each in s.kernel.written]
    sources = {"new": [None], "place": places, "written": written, "array": arrays}
    weights = [
        weight * bool(refs)
        for weight, refs in zip((2, 3, 6, 1), sources.values(), strict=True)
    ]
    if ref := c.pick("ref", sources[c.pick("source", list(sources), weights)]):
        return ref
    shape = [
        size + c.pick(f"growth {d}", {0: 2, 5: 2, size: 1, -1: 0.5})
        for d, size in enumerate(type.shape)
    ]
    if not shape or c.chance("deeper", 0.2):
        shape.insert(0, c.pick("depth", {3: 3, 1: 1, 7: 2, 0: 0.2}))
    stored = to_stored(type)
    shape[-1] = s.kernel.align(shape[-1], stored.element)
    return s.kernel.add_array(c["array"], stored.shaped(shape))


@value_rule(lambda s, type: (3 + 4 * bool(s.kernel.written)) * s.has_tiles, leaf=True)
def load_view(s, c, type):
    ref = choose_source(s, c, type, len(type.shape))
    return convert(s, c, s.load(make_view(s, c["view"], ref, type.shape)), type)


@value_rule(lambda s, type: 3 if s.has_tiles else 12)
def gather(s, c, type):
    ref = choose_source(s, c, type, 1)
    if c.chance("through view", 0.2 * s.has_tiles):
        shape = [s.choose_extent(c, "view extent")]
        ref = make_view(s, c["view"], ref, shape)
    access = make_access(s, c, ref, type.shape)
    read = ref.type.shaped(type.shape)
    text = f"kernel.load {ref}{access}"
    if not access.mask:
        return convert(s, c, s.op(read, f"{text} : {ref.ir_type}"), type)
    otherwise = (
        make(s, c["otherwise"], read) if c.chance("fills", 0.4) else s.constant(0, read)
    )
    if c.chance("selects", 0.2):
        value = s.select(access.mask, s.op(read, f"{text} : {ref.ir_type}"), otherwise)
    else:
        value = s.op(read, f"{text} else {otherwise} : {ref.ir_type}")
    return convert(s, c, value, type)


@value_rule(lambda s, type: 1.5 * (s.grid is not None and not type.shape))
def compute_outside(s, c, type):
    """A scalar from before the grid, which may read what an earlier grid wrote."""
    return make(s.kernel.top, c["left"], type)
