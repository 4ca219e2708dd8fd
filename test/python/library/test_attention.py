"""Attention and its gradients against f64 references, on every device."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from attention_reference import (
    Attention,
    causal,
    chunked,
    dense,
    local,
    patchy,
    per_head,
)
from library_support import (
    BF16,
    LAYOUTS,
    assert_close,
    normal,
    simulated,
    to_torch,
)

import kernelc
from kernelc import _compiler, masks, ops

F16 = np.float16
CORES = len(os.sched_getaffinity(0))


def make_inputs(q_len, kv_len, dtype=np.float32, heads=(1, 1), sizes=(16, 16), batch=1):
    return (
        normal((batch, heads[0], q_len, sizes[0]), dtype, 1),
        normal((batch, heads[1], kv_len, sizes[0]), dtype, 2),
        normal((batch, heads[1], kv_len, sizes[1]), dtype, 3),
    )


def make_segments(batch, q_len, kv_len, dtype=np.int32):
    """Some queries have an id that no key has."""
    random = np.random.default_rng(4)
    return {
        "q_segment_ids": np.sort(random.integers(0, 4, (batch, q_len), dtype)),
        "kv_segment_ids": np.sort(random.integers(0, 3, (batch, kv_len), dtype)),
    }


def check_forward(device, inputs, rule=None, **options):
    out, lse = ops.attention(
        *inputs, rule and rule.mask, **options, return_lse=True, device=device
    )
    want = Attention(*inputs, rule, **options)
    assert isinstance(out, np.ndarray)
    assert_close(out, want.out, inputs[0].dtype)
    assert_close(lse, want.lse, np.float32)
    return out, lse


def check_gradients(device, inputs, rule=None, through_lse=False, **options):
    """It checks the forward pass too."""
    want = Attention(*inputs, rule, **options)
    leaves = [to_torch(array, requires_grad=True) for array in inputs]
    arrays = list(inputs)
    if "sinks" in options:
        arrays.append(options["sinks"])
        leaves.append(to_torch(arrays[-1], requires_grad=True))
        options["sinks"] = leaves[-1]
    out, lse = ops.attention(
        *leaves[:3], rule and rule.mask, **options, return_lse=True, device=device
    )
    assert_close(out, want.out, inputs[0].dtype)
    assert_close(lse, want.lse, np.float32)

    cotangents = [normal(out.shape, inputs[0].dtype, 5)]
    if through_lse:
        cotangents.append(normal(lse.shape, np.float32, 6))
    gradients = torch.autograd.grad(
        [out, lse][: len(cotangents)], leaves, list(map(to_torch, cotangents))
    )
    wanted = want.find_gradients(*cotangents)
    for got, expected, array in zip(gradients, wanted, arrays, strict=True):
        assert_close(got, expected, array.dtype)


def test_reference_gradients_agree_with_autograd():
    arrays = [*make_inputs(5, 7, np.float64, (4, 2), (3, 2), 2), normal(4, np.float64)]
    q, k, v, sinks = leaves = [to_torch(x, requires_grad=True) for x in arrays]
    logits = 2 * torch.tanh(0.7 * q @ k.repeat_interleave(2, 1).mT / 2)
    logits = logits.masked_fill(~torch.ones(5, 7, dtype=bool).tril(-1), -np.inf)
    logits = torch.cat([logits, sinks[:, None, None].expand(2, 4, 5, 1)], -1)
    results = (
        logits.softmax(-1)[..., :7] @ v.repeat_interleave(2, 1),
        logits.logsumexp(-1),
    )
    cotangents = [normal(result.shape, np.float64) for result in results]
    gradients = torch.autograd.grad(results, leaves, list(map(to_torch, cotangents)))

    ours = Attention(*arrays[:3], causal(-1), 0.7, soft_cap=2, sinks=arrays[3])
    found = [ours.out, ours.lse, *ours.find_gradients(*cotangents)]
    for got, want in zip(found, [*results, *gradients], strict=True):
        np.testing.assert_allclose(got, want.detach(), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, simulated(F16), BF16])
def test_causal_with_grouped_heads(device, dtype):
    inputs = make_inputs(260, 290, dtype, heads=(2, 1), sizes=(64, 64))
    check_gradients(device, inputs, causal(30))


@pytest.mark.parametrize("dtype", [np.float32, F16, BF16])
def test_one_backward_pass_gives_the_bits_of_two(dtype):
    """A batch with a head of keys for each core takes one pass."""
    inputs = make_inputs(140, 210, dtype, heads=(2, 1), sizes=(24, 40), batch=CORES)
    rule = local(100, 20)
    check_gradients("cpu", inputs, rule)

    def differentiate(batch):
        leaves = [to_torch(array[:batch], requires_grad=True) for array in inputs]
        out = ops.attention(*leaves, rule.mask)
        return [each[0] for each in torch.autograd.grad(out, leaves, out.detach())]

    assert all(map(torch.equal, differentiate(CORES), differentiate(1)))


@pytest.mark.parametrize("q_len, kv_len", [(140, 210), (140, 0)])
def test_one_backward_pass_with_all_options(q_len, kv_len):
    for device in "interp", "cpu":
        check_gradients(
            device,
            make_inputs(q_len, kv_len, heads=(2, 1), sizes=(5, 3), batch=CORES),
            per_head([causal(-20), chunked(100)]),
            through_lse=True,
            soft_cap=3.0,
            sinks=np.float32([0.5, -1]),
            **make_segments(CORES, q_len, kv_len),
        )


Q_LEN, KV_LEN = 270, 390
STORED = patchy((Q_LEN, KV_LEN))
RULES = {
    "none": None,
    "local": local(250, 20, 30),
    "chunked": chunked(230),
    "dense": dense(STORED),
    "dense_by_head": dense(patchy((2, Q_LEN, KV_LEN), seed=1)),
    "joined": (local(40, 0) | chunked(100) | dense(STORED)) & causal(60),
    "per_head": per_head([causal(-100), dense(STORED)]),
}


@pytest.mark.parametrize("name", RULES)
def test_masks(device, name):
    inputs = make_inputs(Q_LEN, KV_LEN, F16, heads=(2, 1))
    check_gradients(device, inputs, RULES[name])


@pytest.mark.parametrize(
    "options",
    [
        {"scale": -0.3},
        {"soft_cap": 1.5, "scale": 0.5},
        {"sinks": np.float32([0.5, -2, 6, -np.inf])},
        make_segments(2, 70, 140, np.int64),
        {"through_lse": True},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options(device, options):
    inputs = make_inputs(70, 140, heads=(4, 2), batch=2)
    check_gradients(device, inputs, causal(-3), **options)


@pytest.mark.simulated
def test_all_options_at_once(device):
    inputs = make_inputs(70, 140, BF16, heads=(2, 1), sizes=(24, 40), batch=2)
    check_gradients(
        device,
        inputs,
        local(90, 30),
        through_lse=True,
        scale=0.4,
        soft_cap=3.0,
        sinks=normal(2, BF16),
        **make_segments(2, 70, 140),
    )


@pytest.mark.parametrize("sizes", [(1, 3), (128, 128), (192, 128), (300, 260)])
def test_head_sizes(device, sizes):
    check_gradients(device, make_inputs(66, 70, F16, sizes=sizes), causal())


@pytest.mark.parametrize("q_len", [1, 5, 16, 40, 97])
def test_lengths_around_the_blocks(device, q_len):
    for kv_len in (1, 127, 128, 129):
        check_forward(device, make_inputs(q_len, kv_len, F16), causal(kv_len - q_len))


def test_scale_of_zero_takes_the_mean(device):
    check_forward(device, make_inputs(5, 9), causal(), scale=0.0)


def test_large_logits_do_not_overflow(device):
    q, k, v = make_inputs(5, 300)
    # Small integers multiply exactly. Whole rows lie far above or below zero.
    q, k = np.round(q), np.round(k)
    q[..., 0], k[..., 0] = [-200, -50, 0, 50, 200], 4
    out = ops.attention(q, k, v, scale=1.0, device=device)
    # Half a unit in the last place of a logit of 800 is 3e-5 of its weight.
    np.testing.assert_allclose(out, Attention(q, k, v, scale=1).out, atol=2e-4)


@pytest.mark.parametrize("sinks", [None, np.float32([1.5])])
def test_empty_rows_are_zeros(device, sinks):
    """Some share a block with other rows, and some have no block at all."""
    q, k, v = make_inputs(200, 40)
    v[:, :, -1] = np.nan
    out, lse = ops.attention(
        q, k, v, masks.causal(-150), sinks=sinks, return_lse=True, device=device
    )
    assert not out[:, :, :150].any()
    np.testing.assert_allclose(lse[:, :, :150], -np.inf if sinks is None else 1.5, 1e-6)
    assert np.isnan(out[:, :, -1]).all()


def test_nan_in_a_query_stays_in_its_row(device):
    q, k, v = make_inputs(5, 9)
    q[0, 0, 2, 3] = np.nan
    out = ops.attention(q, k, v, masks.causal(), device=device)
    assert np.isnan(out[0, 0]).sum(-1).tolist() == [0, 0, 16, 0, 0]


def test_empty_blocks_are_never_read(device):
    q, k, v = make_inputs(300, 900, F16)
    want = Attention(q, k, v, local(30, 0, 400)).out
    for unused in (slice(256), slice(768, None)):
        k[:, :, unused] = v[:, :, unused] = np.nan
    assert_close(
        ops.attention(q, k, v, masks.local(30, 0, 400), device=device), want, F16
    )


CACHE = 2100


@pytest.mark.parametrize(
    ("q_len", "heads", "rule"),
    [
        (1, (1, 1), None),
        simulated(1, (4, 1), causal(CACHE - 100)),
        (3, (8, 2), local(1500, 0, CACHE - 3)),
        (20, (2, 1), local(None, 0, 1020) | chunked(9)),
        (2, (3, 1), per_head([causal(-1), causal(1200), local(5, 5, 2000)])),
        (2, (3, 1), dense(patchy((2, CACHE)))),
        (100, (1, 1), causal(CACHE - 100)),
    ],
)
def test_few_queries_against_a_long_cache(device, q_len, heads, rule):
    check_forward(device, make_inputs(q_len, CACHE, F16, heads), rule)


def test_split_cache_with_all_options(device):
    """It has more parts than are merged at a time."""
    kv_len = 18 * 1024 + 5
    inputs = make_inputs(1, kv_len, heads=(2, 1), sizes=(3, 5), batch=2)
    segments = make_segments(2, 1, kv_len)
    segments["q_segment_ids"] = np.int32([[2], [7]])
    out, _ = check_forward(device, inputs, soft_cap=2.0, sinks=normal(2), **segments)
    assert not out[1].any()


def read_spans(trace, folder):
    trace.save(folder / "trace.json")
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    return [event["args"] for event in events if event["ph"] == "X"]


def test_one_query_is_shared_out_among_many_programs(tmp_path):
    inputs = make_inputs(1, 65536)
    with kernelc.trace() as trace:
        ops.attention(*inputs)
    spans = read_spans(trace, tmp_path)
    assert sum(span["count"] for span in spans if span["grid"] == 0) == 64


@pytest.mark.parametrize("q_len, passes", [(128, 1), (127, 2)])
def test_one_backward_pass_needs_a_block_of_queries(tmp_path, q_len, passes):
    inputs = make_inputs(q_len, 8, batch=CORES)
    out = ops.attention(*(to_torch(array, requires_grad=True) for array in inputs))
    with kernelc.trace() as trace:
        out.sum().backward()
    spans = read_spans(trace, tmp_path)
    # The first grid finds the mean of each row.
    assert len({span["grid"] for span in spans}) == 1 + passes


def test_new_lengths_and_windows_build_no_kernel():
    def call(q_len, kv_len, window, **sizes):
        inputs = make_inputs(q_len, kv_len, **sizes)
        check_gradients("cpu", inputs, local(window, 0, kv_len - q_len))

    # Two backward passes, then one.
    for batch in 1, CORES:
        call(130, 130, 10, batch=batch)
    before = _compiler.count_library_kernels()
    call(333, 401, 150, heads=(6, 2), batch=2)
    assert _compiler.count_library_kernels() == before


def test_memory_is_linear_in_the_length():
    """One matrix of weights would take 1 GiB, and a table of its blocks little."""
    script = """
import re, numpy as np
from kernelc import masks, ops
from kernelc.ops._attention import _BACKWARD
def run(length):
    x = np.ones((1, 1, length, 4), np.float32)
    out, lse = ops.attention(x, x, x, masks.causal(), return_lse=True)
    options = masks.causal()._code, False, 0.0, False, 0.0
    _BACKWARD((x, x, x, None, None, None, out, lse, x, None), options, None)
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = run(200)
print(run(16384) - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 32 * 1024


def test_a_split_cache_is_not_copied():
    script = """
import re, numpy as np
from kernelc import masks, ops
q, cache = np.ones((1, 4, 1, 64), np.float32), np.ones((1, 1, 2**17, 64), np.float32)
def run(length):
    part = cache[:, :, :length]
    ops.attention(q, part, part, masks.causal(length))
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = run(2048)
print(run(2**17) - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 8 * 1024


@pytest.mark.parametrize("place", LAYOUTS)
def test_awkward_arrays(device, place):
    inputs = map(place, make_inputs(30, 45, heads=(2, 1), batch=2))
    options = {"sinks": normal(2), **make_segments(2, 30, 45)}
    rule = dense(place(patchy((30, 45), patch=8)))
    check_forward(
        device, list(inputs), rule, **{k: place(v) for k, v in options.items()}
    )


@pytest.mark.parametrize(
    ("q_len", "kv_len", "sizes"),
    [
        (0, 5, {}),
        (5, 0, {}),
        (5, 5, {"batch": 0}),
        (5, 5, {"heads": (0, 1)}),
        (5, 5, {"sizes": (0, 16)}),
        (5, 5, {"sizes": (16, 0)}),
    ],
)
def test_empty_arrays(device, q_len, kv_len, sizes):
    check_gradients(device, make_inputs(q_len, kv_len, **sizes), causal(), scale=0.25)


Q, K, V = make_inputs(5, 7, heads=(4, 2), sizes=(8, 6))
IDS = make_segments(1, 5, 7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"q": Q.astype(np.float64)},
            "'q' must have the dtype f32, f16 or bf16, .* f64",
        ),
        ({"v": V.astype(F16)}, "'v' must have the dtype f32 to match 'q', but has f16"),
        ({"q": Q[0]}, r"'q' .*\[batch, heads, q_len, size\], but has \[4, 5, 8\]"),
        (
            {"k": K[..., :3]},
            r"'k' .*\[1, 2, 7, 8\] to match 'q', but has \[1, 2, 7, 3\]",
        ),
        (
            {"v": V[:, :, 1:]},
            r"'v' .*\[1, 2, 7, 6\] to match 'k', but has \[1, 2, 6, 6\]",
        ),
        ({"q": Q[:, :3]}, "'k' .* heads that divides the 3 of 'q', but has 2"),
        ({"k": K[:, :0]}, "'k' .* heads that divides the 4 of 'q', but has 0"),
        ({"scale": np.nan}, "'scale' must be finite in f32, but is nan"),
        ({"soft_cap": 0}, "'soft_cap' must be positive .*, but is 0"),
        ({"sinks": normal(2)}, r"'sinks' must have the shape \[4\] .*, but has \[2\]"),
        ({"sinks": np.int32([1] * 4)}, "'sinks' must have the dtype .*, but has i32"),
        (IDS | {"kv_segment_ids": None}, "'kv_segment_ids' must be given with 'q_seg"),
        (IDS | {"q_segment_ids": None}, "'q_segment_ids' must be given with 'kv_seg"),
        (IDS | {"q_segment_ids": normal((1, 5))}, "dtype i32 or i64, but has f32"),
        (make_segments(1, 5, 6), r"'kv_segment_ids' .*\[1, 7\] .*, but has \[1, 6\]"),
        ({"mask": masks.per_head([masks.causal()] * 2)}, "4 heads .*, but has 2"),
        (
            {"mask": masks.dense(np.ones((7, 5), bool))},
            r"\[5, 7\] .*, but has \[7, 5\]",
        ),
        ({"mask": masks.dense(np.ones((2, 5, 7), bool))}, r"'mask' .*\[4, 5, 7\]"),
        ({"mask": masks.dense(normal((5, 7)))}, "'mask' .* dtype bool, but has f32"),
        ({"device": "tpu"}, "tpu"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(kernelc.LaunchError, match=f"^attention: .*{message}"):
        ops.attention(**{"q": Q, "k": K, "v": V} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": np.ones((5, 7), bool)}, "'mask' must be a mask .* masks.dense"),
        ({"mask": masks.dense([[True]])}, "'mask' .*must be an array"),
        ({"k": [1.0]}, "'k' .*must be an array"),
        ({"scale": "big"}, "'scale'"),
    ],
)
def test_argument_of_the_wrong_type(change, message):
    with pytest.raises(TypeError, match=message):
        ops.attention(**{"q": Q, "k": K, "v": V} | change)
