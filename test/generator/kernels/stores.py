"""Rules that write memory or report."""

import math

from . import dots
from .control import is_mappable, write_map
from .conversions import convert
from .grammar import act, action_rule, make, value_rule
from .indices import Access, make_access, make_view
from .ir import BOOL, Ref, Type, join
from .loads import to_stored
from .scope import choose_type
from .windows import Line, Window, choose_array_type

ASSERT_MESSAGE = "a generated assert"
# Threads that contend for an element take quadratic time on the simulator.
MOST_SHARED_UPDATES = 6000


def if_places(weight, test=lambda s, place: True):
    return lambda s, *_: weight * any(test(s, place) for place in list_writable(s))


def list_writable(s):
    """The elements of a map run together, so they may only read the places."""
    return s.places if s.has_tiles else []


def choose_place(s, c, test=lambda s, place: True):
    return c.pick(
        "place", [place for place in list_writable(s)[::-1] if test(s, place)]
    )


def choose_part(s, c, place):
    """The place, or a view of it."""
    if not c.chance("part", 0.6 * bool(place.shape)):
        return place
    shape = [
        c.pick(f"extent {d}", (n, 1, (n + 1) // 2, max(1, n - 1)))
        for d, n in enumerate(place.shape)
    ]
    return make_view(s, c["view"], place, shape[c.chance("row", 0.3) :])


@action_rule(if_places(3), leaf=True)
def store(s, c):
    ref = choose_part(s, c, choose_place(s, c))
    s.store(make(s, c["left"], ref.stored_type), ref)


def is_accumulator(s, place):
    return not place.type.is_whole or place.spare >= 2 * s.steps


@action_rule(
    lambda s: if_places(40 if s.style.favours_dots else 5, is_accumulator)(s), leaf=True
)
def accumulate(s, c):
    place = choose_place(s, c, is_accumulator)
    type = term = place.type
    if type.is_whole:
        place.spare //= 2
        term = type.of(type.element, place.spare // s.steps)
    if c.chance(
        "dot", (0.8 if s.style.favours_dots else 0.1) * dots.may_multiply(s, term)
    ):
        product = dots.choose_product(s, c, term)
        product = dots.Product(type, product.depth, product.rows, product.columns)
        total = dots.write_dot(
            s, c, product, dots.find_step(s), lambda: s.load(place), term
        )
    else:
        addend = make(s, c["left"], term)
        total = s.apply(
            "arith.addi" if type.is_integer else "arith.addf",
            s.load(place),
            addend,
            type=type,
        )
    s.store(total, place)


def choose_access(s, c, ref, shape=None):
    """Gives it, and the type of what goes there. Indices may repeat."""
    if shape is None:
        shape = s.choose_shape(c["shape"]) if ref.shape else ()
    return make_access(s, c["access"], ref, shape), ref.stored_type.shaped(shape)


@action_rule(if_places(3), leaf=True)
def scatter(s, c):
    ref = choose_part(s, c, choose_place(s, c))
    if c.chance("whole", 0.3):
        access, type = f" mask {make(s, c['mask'], ref.type.of('i1'))}", ref.stored_type
    else:
        access, type = choose_access(s, c, ref)
    s.emit(f"kernel.store {make(s, c['left'], type)}, {ref}{access} : {ref.ir_type}")


@action_rule(if_places(0.8, lambda s, place: place.type.element != "index"), leaf=True)
def copy(s, c):
    place = choose_place(s, c, lambda s, place: place.type.element != "index")
    target = choose_part(s, c, place)
    stored = target.stored_type
    others = [
        each
        for each in (*s.places, *s.kernel.written)
        if each.type.shaped(stored.shape).fits(stored)
        and len(each.shape) >= len(stored.shape)
        and not each.may_overlap(place)
    ]
    ref = c.pick("ref", [None, *others])
    if not ref:
        shape = [n + c.number(f"growth {d}", 0, 1) for d, n in enumerate(stored.shape)]
        ref = s.kernel.add_array(c["array"], to_stored(stored).shaped(shape))
    source = make_view(s, c["source"], ref, stored.shape)
    s.emit(f"kernel.copy {source} to {target} : {source.ir_type}, {target.ir_type}")


def list_commuting_atomics(type):
    if type.element == "i1":
        return ["xor", "or", "and"]
    return (
        ["add", "max", "min", "umax", "umin", "xor", "or", "and"]
        if type.is_integer
        else ["max", "min"]
    )


def takes_atomics(s, place):
    return place.takes_atomics


@value_rule(if_places(0.8, takes_atomics))
def update_atomically(s, c, type):
    """No other program touches a place, so the old values are defined."""
    place = choose_place(s, c, takes_atomics)
    shape = type.shape if place.shape else ()
    if c.chance("whole", 0.5 * (place.shape == shape)):
        access, stored = "", place.stored_type
    else:
        access, stored = choose_access(s, c, place, shape)
    value = make(s, c["left"], stored)
    # Whether floats have the same bits depends on the signs of zeros and NaNs.
    kinds = ["exchange", *list_commuting_atomics(stored), *["cas"] * stored.is_integer]
    kind = c.pick("atomic", kinds)
    name = (
        f"atomic_cas {make(s, c['right'], stored)} ->"
        if kind == "cas"
        else f"atomic {kind}"
    )
    old = s.op(
        place.type.shaped(shape),
        f"kernel.{name} {value}, {place}{access} : {place.ir_type}",
    )
    return s.broadcast(convert(s, c, old, type.shaped(shape)), type.shape)


@action_rule(lambda s: 1.5, leaf=True)
def update_shared(s, c):
    """All programs update a new array, in a way that no order changes."""
    extents = [
        c.pick(f"size {d}", (4, 1, 9, 32)) for d in range(1 + c.chance("matrix", 0.3))
    ]
    type = choose_type(c["type"], extents, stored=True)
    shape = s.choose_shape(c)
    if s.runs * s.lanes * math.prod(shape) > MOST_SHARED_UPDATES:
        shape = ()
    count = s.runs * s.lanes * math.prod(shape)
    if count > MOST_SHARED_UPDATES:
        return
    may_add = type.is_whole and type.exact_bound >= 2 * count
    kind = c.pick("atomic", ["add"] * 3 * may_add + list_commuting_atomics(type))
    array = s.kernel.add_array(c["array"], type.share(2), "inout")
    access, stored = choose_access(s, c, array, shape)
    if kind == "add":
        stored = type.share(2 * count).shaped(shape)
    value = make(s, c["left"], stored)
    s.op(stored, f"kernel.atomic {kind} {value}, {array}{access} : {array.ir_type}")


@action_rule(if_places(1.5, lambda s, place: is_mappable(s, place.type)))
def store_in_map(s, c):
    """Each element of a map updates its own element of a place."""
    place = choose_place(s, c, lambda s, place: is_mappable(s, place.type))
    element = c.pick("index element", ("i32", "index"))
    positions = [s.iota(Type(place.shape, element), d) for d in range(len(place.shape))]

    def body(inner, indices):
        inner.places = [each for each in s.places if not each.may_overlap(place)]
        text = f"kernel.load {place}[{join(indices)}] : {place.ir_type}"
        inner.values += 3 * [inner.op(place.type.shaped(()), text)]
        value = make(inner, c["left"], place.stored_type.shaped(()))
        mask = make(inner, c["mask"], BOOL) if c.chance("masked", 0.4) else None
        inner.emit(
            f"kernel.store {value}, {place}{Access(indices, mask)} : {place.ir_type}"
        )
        return []

    write_map(s, positions, [], body)


@value_rule(lambda s, type: 14 * (s.has_tiles and s.runs * type.size <= 50_000))
def observe(s, c, type):
    """Gives a value an output of its own, since later ops may hide a fault in it."""
    s.kernel.depth -= 1
    value = make(s, c["left"], type)
    s.kernel.depth += 1
    lines = [Line(None, s.counters), *(Line(size, [], size) for size in type.shape)]
    stored = type.of("i64") if type.element == "index" else type
    array = s.kernel.add_array(
        c["array"], choose_array_type(s, c, lines, stored), "out"
    )
    s.store(convert(s, c, value, stored), Window(array, lines).open(s, c))
    return value


@value_rule(lambda s, type: 1.2 * s.has_tiles)
def pass_through_scratch(s, c, type):
    bound = type.exact_bound if type.is_whole else None
    place = Ref(
        s.kernel.name("scratch"), type.of(type.element, bound), spare=(bound or 0) // 2
    )
    s.emit(f"kernel.scratch : {place.ir_type}", results=[place])
    s.store(make(s, c["left"], place.stored_type), place)
    s.places.append(place)
    act(s, c, 1, 2)
    return s.load(place)


@action_rule(lambda s: 0.8 * (s.runs * s.lanes <= 300), leaf=True)
def report(s, c):
    form = c.pick("report", ("print", "trace", "assert"))
    is_tile = c.chance("tile", 0.5 * (s.has_tiles and form != "trace"))
    shape = [c.number("extent", 1, 5)] if is_tile else []
    value = make(s, c["left"], choose_type(c, shape, integer=True))
    label = s.kernel.name("label")[1:]
    if form == "print":
        s.emit(f'kernel.print "{label} {{}}", {value} : {value.type}')
    elif form == "trace":
        s.emit(f'kernel.trace_value "{label}", {value} : {value.type}')
    else:
        # Most pass, since a failure leaves the outputs unspecified.
        number = c.pick("forbidden", {77: 4, 1: 1})
        holds = s.compare("ne", value, s.constant(number, value.type))
        s.emit(f'kernel.assert {holds}, "{ASSERT_MESSAGE}" : {holds.type}')
