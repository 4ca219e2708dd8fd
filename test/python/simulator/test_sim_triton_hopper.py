"""Calibration on Triton's code for sm_90a. A GPU can run these too; see `hopper`."""

import re

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from simulated import SEEDS, DriverError, Simulator, TensorMap, hopper
from test_sim_triton import check, normal, reference_kernel, softmax
from triton_reference import Reference, compile_cold

# The liberties of each kernel. Without any one of them it is reported.
WAIVERS = {
    "matmul_wgmma_sm90a": {"unfenced_copy"},
    "matmul_tma_sm90a": {"unfenced_init"},
    "matmul_specialized_sm90a": {"unfenced_init", "missing_inval", "wide_parity"},
    "attention_sm90a": {"unfenced_copy"},
}
REPORTS = {
    "unfenced_copy": "missing fence: no fence.proxy.async .* the wgmma's read",
    "unfenced_init": "missing fence: .* the mbarrier.init",
    "missing_inval": "before an mbarrier.inval",
    "wide_parity": "the parity 0x.* is not 0 or 1",
}


def launch(sim, kernel, grid, *arguments, seed=1, edit=lambda ptx: ptx, keep=-1):
    """Returns the arrays `keep`. One that Triton takes as a descriptor is a tuple."""
    about, passed = kernel.metadata, []
    layouts = iter(about.tensordesc_meta or [])
    for argument in arguments:
        if isinstance(argument, tuple):
            array, layout = np.ascontiguousarray(argument[0]), next(layouts)
            swizzle = [0, 32, 64, 128][layout["swizzle"]]
            passed.append(TensorMap(array, layout["block_size"], swizzle))
            passed += map(np.int32, array.shape)
            passed += [np.int64(x // array.itemsize) for x in array.strides]
        else:
            passed.append(argument)
    scratch = np.zeros(about.global_scratch_size * np.prod(grid) + 1, np.uint8)
    return sim.run(
        edit(kernel.asm["ptx"]),
        about.name,
        *passed,
        scratch,
        0,
        seed=seed,
        grid=grid,
        block=32 * about.num_warps,
        shared=about.shared,
    )[:-1][keep]


def run_reference(sim, name, **options):
    kernel, contract = reference_kernel(name)
    if name == "attention_sm90a":
        q, k, v = normal(3, 2, 384, 128)
        scale = np.float32(128**-0.5)
        arguments, grid = [q, k, v, np.zeros_like(q), np.int32(384), scale], (3, 2)
        scores = scale * (q.astype(float) @ k.mT)
        expected = softmax(np.where(np.tri(384, dtype=bool), scores, -np.inf)) @ v
    else:
        m, n, k = (np.int32(contract["example"][size]) for size in "MNK")
        a, b, c = normal(m, k), normal(k, n), np.zeros((m, n), np.float16)
        arguments = {
            "matmul_wgmma_sm90a": [a, b, c, n, k],
            "matmul_tma_sm90a": [(a,), (b,), (c,), k],
            "matmul_specialized_sm90a": [a, b, c, m, n, k],
        }[name]
        grid, expected = (2, 2), a.astype(float) @ b
    check(launch(sim, kernel, grid, *arguments, **options), expected, contract)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", WAIVERS)
def test_reference_kernels(name, seed):
    run_reference(hopper(WAIVERS[name]), name, seed=seed)


@pytest.mark.parametrize(
    ("name", "waiver"), [(name, w) for name in WAIVERS for w in sorted(WAIVERS[name])]
)
def test_simulator_needs_each_waiver(name, waiver):
    with pytest.raises(DriverError, match=REPORTS[waiver]):
        run_reference(Simulator(waivers=WAIVERS[name] - {waiver}).start(1), name)


@pytest.mark.parametrize(
    ("name", "old", "new", "report"),
    [
        (
            "matmul_wgmma_sm90a",
            "cp.async.wait_group",
            "//",
            "wgmma's read .* before the wait for the asynchronous copy",
        ),
        (
            "matmul_tma_sm90a",
            "aligned 1;",
            "aligned 2;",
            "tensor copy's write .* wait for the wgmma",
        ),
        (
            "matmul_tma_sm90a",
            "wgmma.wait_group.sync.aligned 0",
            "//",
            "accumulator is read before the wait",
        ),
        (
            "matmul_tma_sm90a",
            "fence.proxy.async",
            "//",
            "missing fence: .* tensor copy's read",
        ),
        ("matmul_tma_sm90a", "cp.async.bulk.wait_group", "//", "early exit"),
        (
            "matmul_specialized_sm90a",
            "fence.proxy.tensormap",
            "fence.proxy.async.global; //",
            "not acquired the tensor map",
        ),
        ("attention_sm90a", "wgmma.fence", "//", "no wgmma.fence"),
    ],
)
def test_simulator_traces_a_broken_kernel_to_its_source(name, old, new, report):
    sim = Simulator(waivers=WAIVERS[name]).start(1)
    with pytest.raises(
        DriverError, match=rf"(?s){report}.*triton_reference.py:\d+:\d+"
    ):
        run_reference(sim, name, edit=lambda ptx: ptx.replace(old, new))


@triton.jit
def load_matrix(x, ROWS: tl.constexpr, COLUMNS: tl.constexpr, TRANSPOSED: tl.constexpr):
    rows, columns = tl.arange(0, ROWS), tl.arange(0, COLUMNS)
    if TRANSPOSED:
        return tl.trans(tl.load(x + columns[:, None] * ROWS + rows[None, :]))
    else:
        return tl.load(x + rows[:, None] * COLUMNS + columns[None, :])


@triton.jit
def product(
    a, b, c, N: tl.constexpr, K: tl.constexpr, A: tl.constexpr, B: tl.constexpr
):
    left = load_matrix(a, 64, K, A == "mn")
    if A == "registers":
        # Triton leaves in registers what a product has made.
        same = tl.arange(0, K)[:, None] == tl.arange(0, K)[None, :]
        left = tl.dot(left, same.to(left.dtype)).to(left.dtype)
    place = c + tl.arange(0, 64)[:, None] * N + tl.arange(0, N)[None, :]
    total = tl.load(place)
    tl.store(
        place,
        tl.dot(left, load_matrix(b, K, N, B == "k"), total, out_dtype=total.dtype),
    )


DTYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "i8": np.int8,
}
SWIZZLES = {1: 128, 2: 64, 3: 32}


def swizzles_of(ptx):
    """Those of the 64-bit constants that are the upper bits of descriptors."""
    numbers = (int(x) % 2**64 for x in re.findall(r"-?\d{18,}", ptx))
    return {SWIZZLES[x >> 62] for x in numbers}


@pytest.mark.parametrize(
    ("factor", "n", "k", "a_from", "b_from", "form", "swizzles"),
    [
        ("fp16", 16, 16, "k", "k", "n16k16.f32.f16.* 0, 0;", {32}),
        ("bf16", 32, 32, "k", "k", "n32k16.f32.bf16.* 0, 0;", {64}),
        ("bf16", 16, 64, "mn", "mn", "n16k16.f32.bf16.* 1, 1;", {128, 32}),
        ("fp16", 32, 32, "mn", "mn", "n32k16.f32.f16.* 1, 1;", {128, 64}),
        ("bf16", 128, 32, "registers", "k", r"n128k16.f32.bf16.*}, {.* 0;", {64}),
        ("fp32", 16, 16, "k", "k", "n16k8.f32.tf32", {64}),
        ("fp32", 64, 32, "registers", "k", r"n64k8.f32.tf32.*}, {", {128}),
        ("i8", 16, 32, "k", "k", "n16k32.s32.s8.s8", {32}),
        ("i8", 64, 128, "k", "k", "n64k32.s32.s8.s8", {128}),
        ("i8", 32, 64, "registers", "k", r"n32k32.s32.s8.s8.*}, {", {64}),
    ],
)
def test_wgmma_forms(factor, n, k, a_from, b_from, form, swizzles):
    total = np.int32 if factor == "i8" else np.float32
    types = [f"*{factor}", f"*{factor}", "*i32" if factor == "i8" else "*fp32"]
    constants = {"N": n, "K": k, "A": a_from, "B": b_from}
    kernel, _ = compile_cold(Reference("", product, 90, 4, 1, constants, types, {}))
    assert re.search(f"wgmma.mma_async.*{form}", kernel.asm["ptx"])
    assert swizzles_of(kernel.asm["ptx"]) == swizzles
    # Small integers, so that every type gives the exact answer.
    generator = np.random.default_rng(0)
    a, b, c = (generator.integers(-4, 5, size) for size in [(64, k), (k, n), (64, n)])
    arrays = (
        (a.T if a_from == "mn" else a).astype(DTYPES[factor]),
        (b.T if b_from == "k" else b).astype(DTYPES[factor]),
        c.astype(total),
    )
    np.testing.assert_array_equal(launch(hopper(), kernel, 1, *arrays), a @ b + c)


@triton.jit
def exchange(tensor, starts, plain, RANK: tl.constexpr, SIZE: tl.constexpr):
    """Swaps a box of the tensor with `plain`, through Triton's own layouts."""
    start = ()
    for i in tl.static_range(RANK):
        start += (tl.load(starts + i),)
    box = tensor.load(start)
    place = plain + tl.arange(0, SIZE).reshape(box.shape)
    new = tl.load(place)
    tl.store(place, box)
    tensor.store(start, new)


@pytest.mark.parametrize(
    ("kind", "shape", "box", "start", "swizzle"),
    [
        ("fp32", (200,), (128,), (96,), 0),
        ("fp16", (20, 40), (16, 16), (9, 32), 32),
        ("i8", (3, 12, 96), (2, 8, 64), (2, 5, 48), 64),
        ("fp32", (2, 3, 9, 72), (2, 2, 8, 64), (0, 2, 3, 12), 128),
        ("bf16", (3, 2, 3, 10, 80), (2, 2, 2, 8, 64), (2, 0, 1, 4, 24), 128),
    ],
)
def test_tensor_copy_forms(kind, shape, box, start, swizzle):
    constants = {"RANK": len(box), "SIZE": int(np.prod(box))}
    types = [f"tensordesc<{kind}{list(box)}>".replace(" ", ""), "*i32", f"*{kind}"]
    kernel, _ = compile_cold(Reference("", exchange, 90, 4, 1, constants, types, {}))
    assert [0, 32, 64, 128][kernel.metadata.tensordesc_meta[0]["swizzle"]] == swizzle
    generator = np.random.default_rng(0)
    tensor, plain = (
        generator.integers(1, 100, size).astype(DTYPES[kind]) for size in (shape, box)
    )
    results = launch(
        hopper({"unfenced_init"}),
        kernel,
        1,
        (tensor,),
        np.int32(start),
        plain,
        keep=slice(3),
    )
    padded = np.pad(tensor, [(0, size) for size in box])
    window = tuple(slice(at, at + size) for at, size in zip(start, box, strict=True))
    np.testing.assert_array_equal(results[2], padded[window])
    padded[window] = plain
    np.testing.assert_array_equal(results[0], padded[tuple(map(slice, shape))])


@triton.jit
def narrow_product(a, b, c, M: tl.constexpr, N: tl.constexpr, TRANSPOSED: tl.constexpr):
    result = tl.dot(load_matrix(a, M, 16, False), load_matrix(b, 16, N, True))
    result = result.to(tl.float16)
    c.store([0, 0], tl.trans(result) if TRANSPOSED else result)


@pytest.mark.parametrize(
    ("m", "n", "transposed", "form"),
    [
        (64, 8, False, "x2.shared"),
        (64, 8, True, "x2.trans"),
        (64, 32, True, "x4.trans"),
    ],
)
def test_stmatrix_forms(m, n, transposed, form):
    shape = (n, m) if transposed else (m, n)
    types = ["*fp16", "*fp16", f"tensordesc<fp16[{shape[0]},{shape[1]}]>"]
    constants = {"M": m, "N": n, "TRANSPOSED": transposed}
    kernel, _ = compile_cold(
        Reference("", narrow_product, 90, 4, 1, constants, types, {})
    )
    assert f"stmatrix.sync.aligned.m8n8.{form}" in kernel.asm["ptx"]
    generator = np.random.default_rng(0)
    a, b = (generator.integers(-4, 5, (size, 16)).astype(np.float16) for size in (m, n))
    result = launch(hopper(), kernel, 1, a, b, (np.zeros(shape, np.float16),))
    np.testing.assert_array_equal(result, b @ a.T if transposed else a @ b.T)
