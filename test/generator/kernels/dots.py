"""Rules for dots: single ones, and the loops of matmul and attention."""

import math
from dataclasses import dataclass

from . import masks
from .conversions import convert
from .elementwise import add
from .grammar import act, has_room, make, value_rule
from .ir import EXACT, Type, width
from .loads import load_lines
from .loops import Loop
from .windows import choose_lines

# TF32 has the fraction of an f16.
TF32_EXACT = EXACT["f16"]


@dataclass(frozen=True)
class Product:
    """The decisions that a loop must know before it writes its dot."""

    type: Type
    depth: int
    # The counters, or None, that move the operands along the rows and the columns.
    rows: object
    columns: object


def is_summable(type):
    return (
        type.is_whole
        and type.bound >= 4
        or type.is_integer
        and type.element not in ("i1", "index")
    )


def may_multiply(s, type):
    affordable = s.runs * type.size * min(s.style.extents) <= s.kernel.products_left
    # A GPU unrolls the batch.
    is_short = math.prod(type.shape[:-2]) <= 6
    return len(type.shape) >= 2 and is_summable(type) and affordable and is_short


def choose_product(s, c, type, trips=1):
    most = s.kernel.products_left // (s.runs * trips * type.size)
    if type.is_whole:
        most = min(most, type.exact_bound // (2 * trips))
    others = type.size // min(type.shape[-2:])
    axes = [each for each in s.counters if each.is_parallel] or s.counters
    order = [*axes, None, None]
    rows, columns = order[:2]
    if c.chance("other axes", 0.25):
        rows, columns = (
            c.pick(name, [None, *s.counters]) for name in ("rows", "columns")
        )
    return Product(type, s.choose_extent(c, "depth", others, most), rows, columns)


def choose_elements(c, type):
    if type.is_integer:
        elements = {"i8": 6, "i16": 1.5, "i32": 1, "i64": 1}
    else:
        elements = {"f16": 4, "f32": 3, "bf16": 4, "f64": 4}
    allowed = {
        element: weight
        * (element == type.element or width(element) < width(type.element))
        for element, weight in elements.items()
    }
    left = c.pick("operands", allowed)
    return left, c.pick("other operand", allowed) if c.chance("mixed", 0.08) else left


def make_operand(s, c, type, along, chaining):
    """`along` has a counter, or None, for each of the last two dimensions."""
    is_masked = bool(masks.list_blocks(s, type.shape)) and c.chance("masked", 0.6)
    room = has_room(s.kernel)
    plain = 10 if s.style.favours_dots else 2
    chained = (chaining + 8 * is_masked) * (
        s.kernel.depth < 3 and may_multiply(s, type)
    )
    form = c.pick("operand", {"window": plain, "any": 2 * room, "dot": chained})
    if form == "any":
        value = make(s, c["left"], type)
    elif form == "dot":
        s.kernel.depth += 2
        sums = type.of("i32") if type.is_integer else type.of("f32", 2**12)
        value = write_dot(
            s, c["inner"], Product(sums, choose_product(s, c, sums).depth, *along), None
        )
        s.kernel.depth -= 2
        if c.chance("centered", 0.4):
            rows = Type(sums.shape[:-1], sums.element, sums.bound)
            name = "arith.maxsi" if sums.is_integer else "arith.maximumf"
            text = f"kernel.reduce {name} {value} over [{len(rows.shape)}] : {sums}"
            value = add(
                s,
                value,
                s.broadcast(s.op(rows, text), sums.shape, range(len(rows.shape))),
                "subf",
            )
        value = convert(s, c, value, type)
    else:
        counters = [[] for _ in type.shape[:-2]] + [
            [each] if each else [] for each in along
        ]
        spare = [each for each in s.counters if each not in along]
        dropped = (
            [c.pick("batch", spare)] if c.chance("batched", 0.15 * bool(spare)) else []
        )
        value = load_lines(
            s, c, type, choose_lines(s, c, type.shape, counters, dropped)
        )
    return masks.apply_mask(s, c["mask"], value, type) if is_masked else value


def write_dot(s, c, product, step, acc=None, term=None):
    """`step` moves along the depth. The products alone add up to at most `term`.

    `acc()` gives the accumulator, once the operands are made.
    """
    type, depth = product.type, product.depth
    term = term or type
    s.kernel.products_left -= s.runs * type.size * depth
    *batch, rows, columns = type.shape
    elements = choose_elements(c, type)
    tf32 = c.chance("tf32", 0.5 * (elements == ("f32", "f32")))
    sides = {
        "lhs": ((rows, depth), (product.rows, step)),
        "rhs": ((depth, columns), (step, product.columns)),
    }
    # Operands of equal bounds fit in TF32, and so would not show its wrongful use.
    wide_side = c.pick("wide side", {"": 3, "lhs": 1, "rhs": 1})
    operands, texts = [], []
    for (name, (shape, along)), element in zip(sides.items(), elements, strict=True):
        each = c[name]
        bound = None
        if type.is_whole:
            most = term.exact_bound // depth
            share = math.isqrt(most)
            if wide_side and share > 4:
                share = most // 4 if name == wide_side else 4
            bound = min(
                share,
                EXACT[element],
                TF32_EXACT if tf32 else math.inf,
            )
        transposed = each.chance("transposed", 0.2 if name == "lhs" else 0.45)
        turn = slice(None, None, -1 if transposed else 1)
        # In attention, the left operand comes from another dot.
        chaining = 8 if name == "lhs" and step and not transposed else 0.5
        operand = make_operand(
            s, each, Type((*batch, *shape[turn]), element, bound), along[turn], chaining
        )
        unsigned = each.chance("unsigned", 0.2 * type.is_integer)
        operands.append(operand)
        texts.append(f"{operand}{' transposed' * transposed}{' unsigned' * unsigned}")

    lhs, rhs = operands
    types = f"{' tf32' * tf32} : {lhs.type}, {rhs.type} -> {type}"
    text = f"kernel.dot {texts[0]}, {texts[1]}"
    if not acc:
        return s.op(type.share(1), text + types)
    acc = acc()
    if c.chance("adds after", 0.3):
        name = "arith.addi" if type.is_integer else "arith.addf"
        return s.apply(name, acc, s.op(term, text + types), type=type.share(1))
    return s.op(type.share(1), f"{text} acc {acc}{types}")


def find_step(s):
    inner = [each for each in s.counters if not each.is_parallel]
    return inner[-1] if inner else None


def widen(c, type):
    """The type to sum in, as a matmul of 16-bit floats does."""
    if type.is_whole and width(type.element) == 16 and not c.chance("narrow sums", 0.2):
        return type.of("f32", type.bound)
    return type.share(1)


@value_rule(lambda s, type: may_multiply(s, type) * (25 if s.style.favours_dots else 4))
def dot(s, c, type):
    sums = widen(c, type)
    product = choose_product(s, c, sums)
    if not c.chance("has acc", 0.3):
        return convert(s, c, write_dot(s, c, product, find_step(s)), type)
    acc = make(s, c["acc"], sums.share(2))
    return convert(
        s, c, write_dot(s, c, product, find_step(s), lambda: acc, sums.share(2)), type
    )


@value_rule(
    lambda s, type: (
        may_multiply(s, type) * (90 if s.style.favours_dots and s.steps == 1 else 1.5)
    )
)
def sum_dots(s, c, type):
    sums = widen(c, type)
    product = choose_product(s, c, sums, trips=3)
    initial = (
        make(s, c["acc"], sums.share(2))
        if c.chance("has acc", 0.2)
        else s.constant(0, sums)
    )

    def add_dot(inner, c, acc, term):
        def rescale():
            if not c.chance("rescales", 0.3 * sums.is_whole):
                return acc
            factor = make(inner, c["factor"], Type(sums.shape[:-1], sums.element, 1))
            factor = inner.broadcast(factor, sums.shape, range(len(sums.shape) - 1))
            return inner.apply("arith.mulf", acc, factor, type=sums)

        return write_dot(inner, c, product, inner.counters[-1], rescale, term)

    def body(inner, carried, trips):
        (acc,) = carried
        if c.chance("acts", 0.15):
            act(inner, c, 1, 1)
        terms = c.several("dots", 1, 1 + c.chance("two dots", 0.3))
        for each in terms:
            acc = add_dot(inner, each, acc, sums.share(2 * trips * len(terms)))
        return [acc]

    mask_shape = (sums.shape[0], product.depth) if len(sums.shape) == 2 else None
    (total,) = Loop(s, c, [sums], [initial], body, mask_shape).write()
    return convert(s, c, total, type)
