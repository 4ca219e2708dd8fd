"""Rules for branches, loops and `kernel.map`."""

from .conversions import convert
from .elementwise import add
from .grammar import act, action_rule, make, value_rule
from .indices import make_offset
from .ir import BOOL, join
from .loops import Loop
from .scope import choose_type


def write_branch(s, c, types):
    """An `scf.if` or an `scf.index_switch`."""

    def write_arm(name, least_actions=0):
        arm, each = s.nest(), c[name]
        if s.grid and (least_actions or each.chance("acts", 0.25)):
            act(arm, each, 1, 2)
        arm.end(
            "scf.yield",
            [make(arm, each[f"result {i}"], type) for i, type in enumerate(types)],
        )
        return arm

    if c.chance("switch", 0.2):
        results = f" -> {join(types)}" if types else ""
        parts = [f"scf.index_switch {make_offset(s, c['test'], 3)}{results}"]
        for case in (1, 0)[: c.number("cases", 1, 2)]:
            parts += [f"case {case} {{", write_arm(f"case {case}", not types), "}"]
        return s.ops(types, *parts, "default {", write_arm("else"), "}")
    results = f" -> ({join(types)})" if types else ""
    header = f"scf.if {make(s, c['test'], BOOL)}{results} {{"
    return s.ops(
        types, header, write_arm("then", not types), "} else {", write_arm("else"), "}"
    )


def choose_extra_types(s, c, type):
    """For further results, which later ops may pick up."""
    extras = c.several("extras", 1, 2) if c.chance("has extras", 0.35) else []
    return [
        choose_type(each, s.choose_shape(each)) if each.chance("other", 0.5) else type
        for each in extras
    ]


@value_rule(lambda s, type: 2 + 2 * s.in_map)
def choose_by_branch(s, c, type):
    first, *extras = write_branch(s, c, [type, *choose_extra_types(s, c, type)])
    s.values += extras
    return first


@action_rule(lambda s: 3)
def branch(s, c):
    write_branch(s, c, [])


def advance(s, c, value, others, trips):
    """The next value of a carried one.

    Whole floats start within half of their bound, and all steps together add no more
    than the other half.
    """
    type = value.type
    peers = [other for other in others if other.type == type]
    form = c.pick(
        "advance", {"add": 5, "anew": 2, "scale": 1.5, "swap": len(peers) > 1}
    )
    if form == "anew":
        return make(s, c["left"], type.share(2))
    if form == "swap":
        value = peers[peers.index(value) - 1]
    elif form == "scale" and not type.is_real:
        factor = make(
            s, c["factor"], type.of(type.element, 1) if type.is_whole else type
        )
        value = s.apply(
            "arith.muli" if type.is_integer else "arith.mulf", value, factor, type=type
        )
    term = make(s, c["left"], type.share(2 * trips))
    return s.apply(
        "arith.addi" if type.is_integer else "arith.addf", value, term, type=type
    )


def write_loop(s, c, types, least_actions):
    types = [type.share(1) for type in types]
    initial = [
        make(s, c[f"initial {i}"], type.share(2)) for i, type in enumerate(types)
    ]

    def body(inner, carried, trips):
        if s.grid and (least_actions or c.chance("acts", 0.25)):
            act(inner, c, 1, 2)
        return [
            advance(inner, c[f"next {i}"], each, carried, trips)
            for i, each in enumerate(carried)
        ]

    shapes = [each.shape for each in (*types, *s.places) if len(each.shape) == 2]
    mask_shape = shapes[0] if shapes and s.has_tiles else None
    return Loop(s, c, types, initial, body, mask_shape).write()


@value_rule(lambda s, type: 3 + 3 * s.in_map)
def carry_through_loop(s, c, type):
    first, *extras = write_loop(s, c, [type, *choose_extra_types(s, c, type)], 0)
    s.values += extras
    if (
        extras
        and extras[0].type.shape == type.shape
        and not type.is_real
        and c.chance("joins", 0.6)
    ):
        half = type.share(2)
        return add(
            s,
            convert(s, c["first"], first, half),
            convert(s, c["second"], extras[0], half),
        )
    return first


@action_rule(lambda s: 3)
def loop(s, c):
    write_loop(s, c, [], 1)


def write_map(s, sources, types, body):
    """`body(scope, elements)` gives the results."""
    elements = [s.kernel.value(source.type.shaped(()), "lane") for source in sources]
    inner = s.nest(values=elements)
    inner.in_map = True
    inner.values = [value for value in inner.values if not value.type.shape]
    inner.lanes = sources[0].type.size
    inner.end("kernel.yield", body(inner, elements))
    results = f" -> {join(types)}" if types else ""
    header = f"kernel.map ({Loop.bind(elements, sources)}) : {join(each.type for each in sources)}"
    return s.ops(types, f"{header}{results} {{", inner, "}")


def is_mappable(s, type):
    return s.has_tiles and bool(type.shape) and type.size * s.runs <= 20_000


@value_rule(lambda s, type: 2.5 * is_mappable(s, type))
def map_elements(s, c, type):
    sources = [
        make(s, each["left"], choose_type(each, type.shape))
        for each in c.several("sources", 1, 2)
    ]

    def body(inner, elements):
        # The scalar program is a new start, and its elements are what it has to work on.
        depth, s.kernel.depth = s.kernel.depth, min(s.kernel.depth, 1)
        inner.values += 3 * elements
        if c.chance("acts", 0.2):
            act(inner, c, 1, 1)
        result = make(inner, c["result"], type.shaped(()))
        s.kernel.depth = depth
        return [result]

    return write_map(s, sources, [type], body)[0]
