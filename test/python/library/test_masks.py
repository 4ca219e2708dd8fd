"""Block plans against JAX's and against whole matrices, and the drawings."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import attention_reference as rules
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from jax.experimental.pallas import mosaic_gpu as plgpu
from jax.experimental.pallas.ops.tpu.splash_attention import (
    splash_attention_mask as splash,
)
from jax.experimental.pallas.ops.tpu.splash_attention.splash_attention_mask_info import (
    process_mask,
)

import kernelc
from kernelc import masks

SHAPE = (192, 256)
BLOCK = (16, 32)
STORED = rules.patchy(SHAPE, patch=32)
SVG = "{http://www.w3.org/2000/svg}"


def causal(offset=0):
    return masks.causal(offset), splash.CausalMask(SHAPE, offset)


def local(left, right, offset=0):
    theirs = splash.LocalMask(SHAPE, (left, right), offset)
    return masks.local(left, right, offset), theirs


def chunked(size):
    return masks.chunked_causal(size), splash.ChunkedCausalMask(SHAPE, size)


def dense(array):
    return masks.dense(array), splash.NumpyMask(array)


def both(a, b):
    return a[0] & b[0], a[1] & b[1]


def either(a, b):
    return a[0] | b[0], a[1] | b[1]


def per_head(*pairs):
    ours, theirs = zip(*pairs, strict=True)
    return masks.per_head(ours), splash.MultiHeadMask(theirs)


PAIRS = {
    "causal": causal(),
    "causal_ahead": causal(64),
    "causal_behind": causal(-47),
    "local": local(70, 9),
    "local_shifted": local(40, 0, 33),
    "local_diagonal": local(0, 0),
    "local_no_left": local(None, 5),
    "local_no_right": local(31, None),
    "chunks": chunked(96),
    "odd_chunks": chunked(37),
    "dense": dense(STORED),
    "and": both(local(50, 50), chunked(96)),
    "or": either(local(20, 0), local(None, 0, -100)),
    "or_that_fills": either(causal(), local(0, None, 1)),
    "dense_and_causal": both(dense(STORED), causal()),
    "per_head": per_head(causal(), local(40, 40), chunked(64), causal(), dense(STORED)),
    "same_for_each_head": per_head(causal(3), causal(3)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_plan_agrees_with_jax(name):
    ours, theirs = PAIRS[name]
    if not isinstance(theirs, splash.MultiHeadMask):
        theirs = splash.MultiHeadMask([theirs])
    plan = ours.plan(*SHAPE, BLOCK)
    whole, _ = process_mask(theirs, BLOCK, shrink_grid=False)
    np.testing.assert_array_equal(plan.to_array(), whole.block_mask)
    counts = [plan.count(kind) for kind in ("empty", "partial", "full")]
    assert counts == [(whole.block_mask == kind).sum() for kind in range(3)]

    # The blocks that JAX's kernel would visit, in its order.
    shrunk, _ = process_mask(theirs, BLOCK)
    for head, row in np.ndindex(plan.shape[:2]):
        visited = shrunk.data_next[head, row][shrunk.block_mask[head, row] > 0]
        assert [j for run, _ in plan.runs(row, head) for j in run] == list(visited)


def classify(allowed, block):
    """Overhanging positions count as false."""
    overhang = [
        (0, -n % size) for n, size in zip(allowed.shape[1:], block, strict=True)
    ]
    padded = np.pad(allowed, [(0, 0), *overhang])
    heads, q_len, kv_len = padded.shape
    blocks = padded.reshape(heads, q_len // block[0], block[0], -1, block[1])
    return blocks.any((2, 4)).astype(np.int8) + blocks.all((2, 4))


def test_plans_of_random_masks_at_any_lengths():
    random = np.random.default_rng(0)
    for seed in range(40):
        q_len, kv_len, left, right, size = random.integers(1, 90, 5)
        offset = random.integers(-60, 60)
        band, chunks = rules.local(left, right, offset), rules.chunked(size)
        stored = rules.dense(rules.patchy((2, q_len, kv_len), seed, patch=15))
        for rule in (band, band | chunks, (chunks | stored) & band):
            allowed = rule.tabulate(q_len, kv_len).reshape(-1, q_len, kv_len)
            plan = rule.mask.plan(q_len, kv_len, (7, 5))
            np.testing.assert_array_equal(plan.to_array(), classify(allowed, (7, 5)))


def test_runs_and_default_block():
    plan = masks.local(300, 0).plan(600, 640)
    assert plan.shape == (1, 5, 5)
    assert plan.runs(3) == [
        (range(2), "partial"),
        (range(2, 3), "full"),
        (range(3, 4), "partial"),
    ]
    assert repr(plan).endswith("11 empty, 11 partial, 3 full>")


@pytest.mark.parametrize("lengths", [(0, 256), (256, 0), (0, 0)])
def test_plan_of_no_tokens(lengths):
    plan = masks.causal().plan(*lengths)
    assert plan.to_array().shape == (1, lengths[0] // 128, lengths[1] // 128)
    assert ElementTree.fromstring(plan.to_svg()).tag == f"{SVG}svg"


def test_extreme_bounds_do_not_overflow():
    most = sys.maxsize
    assert masks.local(most, most, 0).plan(256, 256).count("full") == 4
    assert masks.causal(-most).plan(256, 256).count("empty") == 4
    assert masks.chunked_causal(most).plan(256, 256).count("partial") == 2
    # The offset cancels the left bound.
    table = masks.local(most, most, most).plan(256, 256).to_array()
    assert table.tolist() == [[[1, 2], [0, 1]]]


@pytest.mark.parametrize("convert", [np.asfortranarray, torch.tensor, jnp.asarray])
def test_dense_array_of_any_kind(convert):
    plan = masks.dense(convert(STORED)).plan(*SHAPE, BLOCK)
    np.testing.assert_array_equal(plan.to_array(), classify(STORED[None], BLOCK))


def test_a_million_tokens_plan_within_100_mb():
    script = """
import re
from kernelc import masks
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
masks.causal().plan(1, 1)
before = peak()
plan = masks.causal().plan(2**20, 2**20)
print(peak() - before, plan.count("partial"), plan.count("full"))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    kilobytes, partial, full = map(int, printed.split())
    assert (partial, full) == (8192, 8192 * 8191 // 2)
    assert kilobytes < 10_000


def nest(depth):
    mask = masks.causal()
    for offset in range(depth):
        mask |= masks.causal(offset)
    return mask


TWO_HEADS = masks.per_head([masks.causal(), masks.causal(1)])


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (masks.chunked_causal(0), "chunks of a positive size, but has the size 0"),
        (masks.per_head([]), "a mask for at least one head, but has none"),
        (masks.per_head([TWO_HEADS] * 2), "the one for head 0 has heads"),
        (TWO_HEADS & masks.per_head([masks.causal()] * 3), "2 heads .*, but has 3"),
        (masks.dense(np.ones((8, 9), bool)), r"shape \[8, 8\] .*, but has \[8, 9\]"),
        (masks.dense(np.ones(8, bool)), r"shape \[8, 8\] .*, but has \[8\]"),
        (masks.dense(np.ones((8, 8), np.int8)), "dtype bool, but has int8"),
        (nest(300), "nest at most 200 deep"),
        (masks.Mask((3, 0, 1)), "is malformed"),
        (masks.Mask((2,)), "is malformed"),
        (masks.Mask((5, 2**60, 9)), "is malformed"),
    ],
)
def test_bad_mask(mask, message):
    with pytest.raises(
        kernelc.LaunchError, match=f"^plan: argument 'mask' .*{message}"
    ):
        mask.plan(8, 8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: masks.causal(1.5), TypeError, "'offset' must be a 64-bit integer"),
        (lambda: masks.local(2**64, 0), TypeError, "'left' must be a 64-bit integer"),
        (lambda: masks.per_head([STORED]), TypeError, "masks.dense makes one"),
        (lambda: TWO_HEADS & 3, TypeError, "must be a mask .* has type int"),
        (lambda: TWO_HEADS and TWO_HEADS, TypeError, r"join masks with & and \|"),
        (lambda: TWO_HEADS.plan(8, 8, 4), TypeError, "'block' must be two integers"),
        (lambda: TWO_HEADS.plan(-1, 8), kernelc.LaunchError, "'q_len' .* but is -1"),
        (lambda: TWO_HEADS.plan(8, 8, (4, 0)), kernelc.LaunchError, "'block' .* is 0"),
        (lambda: TWO_HEADS.plan(8, 8).runs(0, 2), IndexError, "no row 0 of head 2"),
        (lambda: TWO_HEADS.plan(8, 8).count("some"), ValueError, "but is 'some'"),
        (lambda: masks.SnakeOrder(2, 2, width=0), kernelc.LaunchError, "'width'"),
        (lambda: masks.SnakeOrder(-2, 2, width=1), kernelc.LaunchError, "'rows'"),
    ],
)
def test_bad_argument(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_drawing_of_a_plan_shows_each_block():
    plan = PAIRS["per_head"][0].plan(*SHAPE, BLOCK)
    drawing = ElementTree.fromstring(plan._repr_svg_())
    drawn = np.zeros(plan.shape, np.int8)
    for head, panel in enumerate(drawing.findall(f"{SVG}g")):
        for kind, name in [(1, "partial"), (2, "full")]:
            outline = panel.find(f"{SVG}path[@class='{name}']").get("d")
            for box in re.findall(r"M(\d+) (\d+)H(\d+)v1", outline):
                begin, row, end = map(int, box)
                drawn[head, row, begin:end] += kind
    np.testing.assert_array_equal(drawn, plan.to_array())
    assert f"{plan.count('full')} full" in drawing.itertext()


@pytest.mark.parametrize("minor", [0, 1])
@pytest.mark.parametrize("shape", [(3, 5), (41, 30)])
def test_snake_order_and_its_drawing(shape, minor):
    order = masks.SnakeOrder(*shape, minor=minor, width=2)
    steps = jnp.arange(shape[0] * shape[1])
    cells = np.stack(
        jnp.vectorize(lambda t: plgpu.planar_snake(t, shape, minor, 2))(steps), 1
    )
    np.testing.assert_array_equal(order.to_array(), cells)

    line = ElementTree.fromstring(order._repr_svg_()).find(f".//{SVG}polyline")
    assert line.get("points").split() == [f"{x},{y}" for y, x in cells]
