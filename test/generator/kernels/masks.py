"""Attention masks, their plans, and the rules that use them."""

from dataclasses import dataclass

import numpy as np

from .conversions import cast_integer
from .grammar import make, value_rule
from .indices import make_inside
from .ir import Type, Value

HEADS = 2


@dataclass(frozen=True)
class MaskBlock:
    plan: str
    shape: tuple
    head: Value
    row: Value
    column: Value

    def __str__(self):
        return f"{self.plan} head {self.head} block [{self.row}, {self.column}]"


def write_handle(s, text):
    return s.emit(f"kernel.mask.{text}", results=[s.kernel.name("mask")])[0]


def write_distances(s, c, names, lengths):
    most = max(*lengths, 1)
    text = ""
    for name in names:
        if c.chance(f"has {name}", 0.6):
            each = c[name]
            distance = each.number("distance", 0, most // 2) * (-1) ** each.chance(
                "negative", 0.2
            )
            if each.chance("huge", 0.08):
                distance = each.pick(
                    "far", (2**31 - 1, -(2**31), 2**32 + 1, 2**63 - 1, -(2**62))
                )
            text += f" {name} {s.number(each, distance)}"
    return text


def add_dense(s, c, lengths, by_head):
    shape = [HEADS] * by_head + [
        max(0, n - c.pick(f"cut {d}", (0, 0, 2))) for d, n in enumerate(lengths)
    ]
    # Patches, so that some blocks are empty and some are full.
    rng = np.random.default_rng(c.noise("patches"))
    patch = [1] * by_head + [
        max(1, n // c.pick(f"patches {d}", (2, 3, 50))) for d, n in enumerate(lengths)
    ]
    coarse = (
        rng.random([n // step + 1 for n, step in zip(shape, patch, strict=True)]) < 0.6
    )
    data = coarse[
        np.ix_(*(np.arange(n) // step for n, step in zip(shape, patch, strict=True)))
    ]
    return s.kernel.add_array(c["array"], Type(tuple(shape), "i1"), data=data)


def make_mask(s, c, lengths, depth=0, by_head=True):
    joins = dict.fromkeys(("and", "or"), 2 * (depth < 2))
    kinds = {
        "causal": 3,
        "full": 0.5,
        "local": 3,
        "chunked_causal": 1.5,
        "dense": 1.5,
        "segments": 1,
    }
    kind = c.pick("mask", {**kinds, **joins, "per_head": by_head and depth < 2})
    operands = ""
    if kind in ("causal", "local"):
        names = ["offset"] if kind == "causal" else ["left", "right", "offset"]
        operands = write_distances(s, c, names, lengths)
    elif kind == "chunked_causal":
        operands = f" {s.number(c, c.number('chunk', 1, max(*lengths, 1)))}"
    elif kind == "dense":
        array = add_dense(s, c, lengths, c.chance("by head", 0.3 * by_head))
        operands = f" {array} : {array.ir_type}"
    elif kind == "segments":
        rng = np.random.default_rng(c.noise("ids"))
        element = c.pick("id element", ("i32", "i8", "i64"))
        queries, keys = (
            s.kernel.add_array(
                c[f"ids {d}"], Type((n,), element), data=np.sort(rng.integers(0, 3, n))
            )
            for d, n in enumerate(lengths)
        )
        operands = f" {queries}, {keys} : {queries.ir_type}, {keys.ir_type}"
    elif kind != "full":
        by_head &= kind != "per_head"
        a, b = (
            make_mask(s, c[side], lengths, depth + 1, by_head)
            for side in ("first", "second")
        )
        operands = f" {a}, {b}"
    return write_handle(s, kind + operands)


def make_plan(s, c, block, counts):
    """A plan of about `counts` blocks. It stands in the grid or before it."""
    lengths = [
        count and count * size - c.pick(f"cut {d}", (0, size // 2, size - 1), (3, 2, 1))
        for d, (size, count) in enumerate(zip(block, counts, strict=True))
    ]
    if not c.chance("in grid", 0.35):
        s = s.kernel.top
    mask = make_mask(s, c["root"], lengths)
    queries, keys = (s.number(c[f"length {d}"], n) for d, n in enumerate(lengths))
    return write_handle(
        s, f"plan {mask} lengths [{queries}, {keys}] blocks [{block[0]}, {block[1]}]"
    )


def make_block(s, c, shape):
    counts = [c.number(name, 1, 3) for name in ("rows", "columns")]
    plan = make_plan(s, c["plan"], shape, counts)
    # One past the end is allowed, and is empty.
    row, column = (
        make_inside(s, c[f"block {d}"], n + c.chance(f"past {d}", 0.1))
        for d, n in enumerate(counts)
    )
    return MaskBlock(plan, shape, make_inside(s, c["head"], HEADS), row, column)


def list_blocks(s, shape):
    return [
        block for block in s.mask_blocks if shape in (block.shape, block.shape[::-1])
    ]


def apply_mask(s, c, source, type):
    """Masks `source`, by the block of an enclosing loop if one has its shape."""
    transposed = c.chance("transposed", 0.25)
    if blocks := list_blocks(s, type.shape):
        block = blocks[-1]
        transposed = block.shape != type.shape or (
            transposed and len(set(type.shape)) == 1
        )
    else:
        block = make_block(s, c, type.shape[::-1] if transposed else type.shape)
    fill = make(s, c["fill"], type.shaped(()))
    text = f"kernel.mask.apply {block} to {source}{' transposed' * transposed} else {fill} : {type}"
    return s.op(type.holding(source, fill), text)


@value_rule(
    lambda s, type: (len(type.shape) == 2) * (40 if list_blocks(s, type.shape) else 1)
)
def mask_tile(s, c, type):
    return apply_mask(s, c, make(s, c["left"], type), type)


@value_rule(lambda s, type: 0.8 * (s.has_tiles and type.is_integer and not type.shape))
def classify(s, c, type):
    shape = [c.pick(f"extent {d}", (4, 7, 16)) for d in range(2)]
    block = s.mask_blocks[-1] if s.mask_blocks else make_block(s, c, shape)
    return cast_integer(
        s, s.op(type.of("i32"), f"kernel.mask.classify {block}"), type.element
    )
