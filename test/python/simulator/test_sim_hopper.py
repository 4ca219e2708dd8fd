"""Hopper's layouts and driver calls, as the manuals give them.

NumPy lays out each operand here, and no compiler does. Run on a GPU, these tests
check that reading of the manuals.
"""

import ctypes
import itertools
from ctypes import c_int, c_uint, c_void_p

import ml_dtypes
import numpy as np
import pytest
from hopper_programs import (
    FINISH_STORES,
    LOAD,
    PIPELINE,
    SHARED_BYTES,
    STEPS,
    STORE,
    descriptor,
    kernel,
    registers,
    run_pipeline,
    wait,
)
from simulated import SEEDS, DriverError, Simulator, TensorMap, assembled, hopper, nvcc

BARRIER = SHARED_BYTES - 8


def run(ptx, *arguments, block=128, grid=1):
    return hopper().run(
        assembled(ptx), "k", *arguments, block=block, grid=grid, shared=SHARED_BYTES
    )


def copy_image(size, inwards):
    """128 threads copy bytes between the start of `g` and of shared memory."""
    source, target = (
        ("global.u32 r2, [d0]", "shared.u32 [r1], r2")
        if inwards
        else ("shared.u32 r2, [r1]", "global.u32 [d0], r2")
    )
    return f"""{{ mul.lo.u32 r0, t, 4; NEXT: setp.ge.u32 p, r0, {size}; @p bra OVER;
        add.u32 r1, s, r0; mad.wide.u32 d0, r0, 1, g; ld.{source}; st.{target};
        add.u32 r0, r0, 512; bra NEXT; OVER: fence.proxy.async; bar.sync 0; }}"""


def swizzled(offsets, span):
    """The manual's tables: row r of 128 bytes has cell c at c ^ r, within a span."""
    row, cell, byte = offsets // 128, offsets % 128 // 16, offsets % 16
    return row * 128 + (cell ^ row % max(span // 16, 1)) * 16 + byte


@pytest.mark.parametrize("seed", SEEDS)
def test_a_pipeline_in_clusters(seed):
    run_pipeline(hopper(), assembled(PIPELINE), seed)


def test_simulator_counts_the_pipeline():
    sim = Simulator().start(1)
    a, b, c = run_pipeline(sim)
    counters = sim.counters()
    assert counters["distinct_read"] == (a.nbytes + b.nbytes) // 32
    # Every other row of A starts in the middle of a sector, and its boxes share
    # one with their neighbours. A cluster reads B once.
    sectors = sum(
        -(-(start + min(128, a.strides[0] - at)) // 32) - start // 32
        for row in range(len(a))
        for at in range(0, a.strides[0], 128)
        for start in [row * a.strides[0] + at]
    )
    assert counters["sectors_read"] == sectors + 2 * b.nbytes // 32
    assert counters["sectors_written"] == counters["distinct_written"] == c.nbytes // 32
    # The 8 rows of a tile of stmatrix are 128 bytes apart.
    assert counters["bank_conflicts"] == c.shape[1] // 8 * (256 // 8) * 7
    assert counters["tensor_core"] == 4 * 4 * 4 * STEPS


def test_simulator_runs_nothing_in_a_warp_that_waits():
    ptx = kernel(
        f"""@first mbarrier.init.shared.b64 [s], 32; bar.sync 0;
        setp.eq.u32 p, warp, 0; @p bra WORK; {wait("s", 0)} ret;
        WORK: add.u32 t, t, 32; setp.lt.u32 p, t, 32000; @p bra WORK;
        mbarrier.arrive.shared.b64 _, [s];"""
    )
    sim = Simulator().start(1)
    sim.run(ptx, "k", np.zeros(1), block=64, shared=8)
    # The init, each warp's barrier, the arrival, and a wait that fails and passes.
    assert sim.counters()["synchronization"] == 2 + 2 + 1 + 2


@pytest.mark.parametrize("seed", SEEDS)
def test_nvidias_barrier_and_multicast(seed):
    ptx = nvcc("clusters.cu", target="sm_90a")
    x = np.arange(32 * 32, dtype=np.int32).reshape(32, 32)
    maps = TensorMap(x, (8, 32)), TensorMap(np.zeros((64, 32), np.int32), (16, 32))
    result = hopper().run(ptx, "share", *maps, seed=seed, grid=4, block=96)[1]
    expected = x.reshape(2, 1, 16, 32) + np.arange(2).reshape(2, 1, 1)
    np.testing.assert_array_equal(result, expected.reshape(64, 32))


# The tensor's type and shape, the box, its start, the swizzle, the offset in
# shared memory, and the element strides.
COPIES = [
    (np.uint8, (100,), (64,), (48,), 0, 0, None),
    (np.uint32, (40,), (32,), (-8,), 0, 128, None),
    (np.uint16, (9, 24), (12, 16), (-2, 16), 32, 0, None),
    (np.uint16, (9, 21), (4, 16), (3, 8), 0, 0, None),
    (np.uint32, (3, 9, 28), (2, 8, 16), (1, 3, -4), 64, 0, None),
    (np.float32, (2, 3, 9, 48), (2, 2, 5, 32), (0, 2, 6, 20), 128, 0, None),
    (np.uint8, (2, 3, 2, 5, 144), (3, 2, 2, 3, 128), (-1, 1, 0, 1, 32), 128, 0, None),
    (np.uint16, (20, 64), (11, 64), (2, 0), 128, 384, None),
    (np.uint16, (20, 32), (11, 32), (2, 0), 64, 128, None),
    (np.uint64, (20, 6), (7, 4), (15, 2), 0, 0, (3, 1)),
    (np.uint16, (8, 64), (8, 64), (50, 128), 128, 0, None),
]


def copy_case(dtype, shape, box, start, swizzle, offset, steps):
    """The map, where each byte of the box lies in shared memory, which of its
    elements are inside the tensor, and their indices."""
    generator = np.random.default_rng(0)
    room = [size + 1 for size in shape[:-1]] + [shape[-1] // 16 * 16 + 32]
    array = generator.integers(1, 200, room).astype(dtype)
    axes = [
        np.arange(at, at + size, step)
        for at, size, step in zip(start, box, steps or [1] * len(box), strict=True)
    ]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(box))
    inside = ((points >= 0) & (points < shape)).all(-1)
    places = swizzled(offset + np.arange(len(points) * array.itemsize), swizzle)
    return (
        TensorMap(array, box, swizzle, shape, steps),
        places,
        inside,
        tuple(points[inside].T),
    )


def coordinates(start):
    return "{" + ", ".join(map(str, start[::-1])) + "}"


def load_box(tensor, start, offset, size):
    """The first 8 KiB of shared memory, which were 255s."""
    ptx = kernel(
        f"""@first mbarrier.init.shared::cta.b64 [s+{BARRIER}], 1; {copy_image(8192, True)}
        @first mbarrier.arrive.expect_tx.shared::cta.b64 _, [s+{BARRIER}], {size};
        @first {LOAD.format(len(start))} [s+{offset}], [m, {coordinates(start)}], [s+{BARRIER}];
        {wait(f"s+{BARRIER}", 0)} {copy_image(8192, False)}""",
        "m",
    )
    return run(ptx, np.full(8192, 255, np.uint8), tensor)[0]


@pytest.mark.parametrize("case", COPIES)
def test_tensor_loads(case):
    tensor, places, inside, points = copy_case(*case)
    values = np.zeros(len(inside), tensor.array.dtype)
    values[inside] = tensor.array[points]
    expected = np.full(8192, 255, np.uint8)
    expected[places] = values.view(np.uint8)
    np.testing.assert_array_equal(
        load_box(tensor, case[3], case[5], values.nbytes), expected
    )


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_a_fill_with_nan(dtype):
    tensor = TensorMap(np.ones(8, dtype), (16,), fills_with_nan=True)
    values = load_box(tensor, (0,), 0, 2 * tensor.array.nbytes).view(dtype)
    np.testing.assert_array_equal(values[:16].astype(float), [1] * 8 + [np.nan] * 8)


@pytest.mark.parametrize("case", COPIES)
def test_tensor_stores(case):
    start = tuple(map(abs, case[3]))
    tensor, places, inside, points = copy_case(*case[:3], start, *case[4:])
    image = np.random.default_rng(1).integers(0, 100, 8192, np.uint8)
    ptx = kernel(
        f"""{copy_image(8192, True)}
        @first {STORE.format(len(start))} [m, {coordinates(start)}], [s+{case[5]}]; {FINISH_STORES}""",
        "m",
    )
    expected = tensor.array.copy()
    expected[points] = image[places].view(expected.dtype)[inside]
    np.testing.assert_array_equal(run(ptx, image, tensor)[1], expected)


TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "s8": np.int8,
    "u8": np.uint8,
}


def lay_out(image, start, matrix, major, swizzle):
    """Puts the lines of a factor into `image` by the manual's canonical layouts.
    Returns the leading and the stride byte offset. Atoms have gaps between them."""
    data = np.ascontiguousarray(matrix).view(np.uint8)
    line, byte = np.indices(data.shape)
    span = swizzle or 16
    if major == "k":
        leading, stride = 128, max(8 * span, 384)
        offsets = (
            line // 8 * stride + line % 8 * span + byte % span + byte // span * leading
        )
    else:
        k, byte = byte // 2, 2 * line + byte % 2
        along_k, along_lines = 8 * span, 24 * span
        offsets = (
            byte // span * along_lines + byte % span + k // 8 * along_k + k % 8 * span
        )
        leading, stride = (along_lines, along_k) if swizzle else (along_k, along_lines)
    image[swizzled(start + offsets, swizzle)] = data
    return leading, stride


def check_wgmma(types, n, a_from, b_from, swizzle, scale=1, suffix="", start=0):
    """`scale` is that of A, and `start` moves the factors within their rows."""
    a_type, b_type = (types.split(".") * 2)[:2]
    is_integer, k = a_type[1] == "8", 32 // np.dtype(TYPES[a_type]).itemsize
    generator = np.random.default_rng(n)
    a, b = (
        generator.integers(-100, 100, (lines, k)).astype(TYPES[name])
        for lines, name in [(64, a_type), (n, b_type)]
    )
    total = np.int32 if is_integer else np.float32
    c = generator.integers(-99, 99, (64, n))
    if is_integer:
        c = np.where(c < 0, -(2**31) - c, 2**31 - 1 - c)
    image, b_start = np.zeros(40 << 10, np.uint8), (8 << 10) + start

    thread = np.arange(128)[:, None]
    rows, quarter = thread // 32 * 16 + thread % 32 // 4, thread % 4
    i = np.arange(n // 2)
    fragment = rows + i // 2 % 2 * 8, i // 4 * 8 + quarter * 2 + i % 2
    i = np.arange(4)
    a_words = a.view(np.uint32)[rows + i % 2 * 8, i // 2 * 4 + quarter]
    private = np.hstack([a_words, c.astype(total)[fragment].view(np.uint32)])

    body = f"add.u32 r0, s, {b_start};" + descriptor(
        "d2", "r0", swizzle, *lay_out(image, b_start, b, b_from, swizzle)
    )
    if a_from != "registers":
        body += f"add.u32 r0, s, {start};" + descriptor(
            "d1", "r0", swizzle, *lay_out(image, start, a, a_from, swizzle)
        )
    operands = [
        registers(n // 2),
        registers(4, "r") if a_from == "registers" else "d1",
        "d2",
        "1",
    ]
    if not is_integer:
        operands += [str(scale), "1"]
    if k == 16:
        operands += [str(int(x == "mn")) for x in (a_from, b_from) if x != "registers"]
    places = [f"[d0+{image.size + 16 + 4 * i}]" for i in range(n // 2)]
    ptx = kernel(
        f"""{copy_image(image.size, True)} {body}
        mad.wide.u32 d0, t, {private[0].nbytes}, g; ld.global.v4.u32 {registers(4, "r")}, [d0+{image.size}];
        {"".join(f"ld.global.u32 acc{i}, {place};" for i, place in enumerate(places))}
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n{n}k{k}{suffix}.{"s32" if is_integer else "f32"}.{a_type}.{b_type} {", ".join(operands)};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        {"".join(f"st.global.u32 {place}, acc{i};" for i, place in enumerate(places))}"""
    )
    memory = run(ptx, np.concatenate([image, private.ravel().view(np.uint8)]))[0]
    expected = scale * a.astype(np.int64) @ b.astype(np.int64).T + c
    if suffix:
        expected = expected.clip(-(2**31), 2**31 - 1)
    result = memory[image.size :].view(total).reshape(128, -1)[:, 4:]
    np.testing.assert_array_equal(result, expected.astype(total)[fragment])


@pytest.mark.parametrize("swizzle", [0, 32, 64, 128])
@pytest.mark.parametrize(
    "form",
    [
        ("f16", 24, "k", "mn"),
        ("bf16", 200, "mn", "k"),
        ("bf16", 136, "registers", "mn"),
        ("tf32", 40, "k", "k"),
        ("u8.s8", 48, "k", "k"),
    ],
)
def test_wgmma_layouts(form, swizzle):
    check_wgmma(*form, swizzle)


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (("f16", 8, "k", "k", 128), {"scale": -1, "start": 96}),
        (("tf32", 8, "registers", "k", 64), {"start": 32}),
        (("s8.u8", 24, "registers", "k", 32), {"suffix": ".satfinite"}),
        (("u8", 256, "k", "k", 128), {}),
    ],
)
def test_wgmma_options(form, options):
    check_wgmma(*form, **options)


def test_wgmma_with_every_width(full):
    for n in range(8, 257, 8) if full else (8, 256):
        check_wgmma("f16", n, "mn", "mn", 64)


def test_wgmma_starts_within_a_row_of_columns():
    """The second 16 of the 64 columns that an N-major row of 128 bytes has."""
    check_wgmma("f16", 16, "registers", "mn", 128, start=32)


@pytest.mark.parametrize(
    ("count", "transposes"), list(itertools.product([1, 2, 4], [False, True]))
)
def test_stmatrix(count, transposes):
    tiles = np.arange(256, dtype=np.uint16).reshape(4, 8, 8)
    ptx = kernel(
        f"""mad.wide.u32 d0, t, 4, g; {"".join(f"ld.global.u32 acc{i}, [d0+{128 * i}];" for i in range(4))}
        xor.b32 r0, t, 7; mad.lo.u32 r0, r0, 16, s;
        stmatrix.sync.aligned.m8n8.x{count}{".trans" * transposes}.shared.b16 [r0], {registers(count)};
        bar.sync 0; mad.lo.u32 r0, t, 4, s;
        {"".join(f"ld.shared.u32 r1, [r0+{128 * i}]; st.global.u32 [d0+{128 * i}], r1;" for i in range(count))}"""
    )
    expected = (tiles.mT if transposes else tiles)[:count, ::-1]
    np.testing.assert_array_equal(run(ptx, tiles, block=32)[0][:count], expected)


def test_the_places_of_blocks_in_clusters():
    names = [
        "clusterid.x",
        "clusterid.y",
        "nclusterid.y",
        "cluster_ctaid.x",
        "cluster_ctaid.y",
        "cluster_nctaid.y",
        "cluster_ctarank",
        "cluster_nctarank",
    ]
    ptx = kernel(
        """mov.u32 r0, %ctaid.y; mov.u32 r1, %ctaid.x; mad.lo.u32 r0, r0, 4, r1;
        mad.wide.u32 d0, r0, 40, g; shr.u32 r0, s, 24; st.global.u32 [d0+32], r0;
        cvt.u64.u32 d1, s; cvta.shared.u64 d1, d1; cvta.to.shared::cluster.u64 d1, d1;
        cvt.u32.u64 r0, d1; mapa.shared::cluster.u32 r0, r0, 1; shr.u32 r0, r0, 24; st.global.u32 [d0+36], r0;"""
        + "".join(
            f"mov.u32 r0, %{name}; st.global.u32 [d0+{4 * i}], r0;"
            for i, name in enumerate(names)
        ),
        directives=".reqnctapercluster 2, 3, 1",
    )
    result = run(ptx, np.zeros((9, 4, 10), np.uint32), grid=(4, 9), block=1)[0]
    for y, x in np.ndindex(9, 4):
        rank = y % 3 * 2 + x % 2
        assert list(result[y, x]) == [
            x // 2,
            y // 3,
            3,
            x % 2,
            y % 3,
            3,
            rank,
            6,
            rank,
            1,
        ]


def test_elect_chooses_the_first_member():
    ptx = kernel(
        """setp.lt.u32 p, t, 4; @p ret; elect.sync r0|p, 0xfffffff0; selp.u32 r1, 1, 0, p;
        mad.wide.u32 d0, t, 8, g; st.global.v2.u32 [d0], {r0, r1};"""
    )
    result = run(ptx, np.zeros((32, 2), np.uint32), block=32)[0]
    assert result[4:].tolist() == [[4, 1]] + [[4, 0]] * 27


def test_lanes_of_one_warp_signal_each_other():
    ptx = kernel(
        f"""@first mbarrier.init.shared.b64 [s], 5; bar.sync 0; @first bra RECEIVE;
        st.shared.u32 [s+8], 7; mbarrier.arrive.shared.b64 _, [s], 4; ret;
        RECEIVE: mbarrier.arrive.shared.b64 d0, [s]; {wait("s", 0)}
        mbarrier.test_wait.shared.b64 p, [s], d0; @p ld.shared.u32 r0, [s+8];
        mbarrier.try_wait.parity.shared.b64 p, [s], 1; selp.u32 r1, 1, 0, p;
        st.global.v2.u32 [g], {{r0, r1}};"""
    )
    # The last wait fails, and the thread goes on.
    assert run(ptx, np.ones(2, np.uint32), block=2)[0].tolist() == [7, 0]


MAP = {
    "kind": 1,
    "address": 0,
    "sizes": [100, 9],
    "strides": [208],
    "box": [32, 8],
    "steps": [1, 1],
    "modes": (0, 2, 2, 0),
}


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"kind": 0}, {"kind": 16}),
        ({"offset": 64}, {"offset": 32}),
        ({"address": 16}, {"address": 8}),
        ({"sizes": [100]}, {"sizes": []}),
        tuple(
            {
                "sizes": [32] * rank,
                "strides": [64 * 32**i for i in range(5)],
                "box": [8] + [1] * 5,
                "steps": [1] * 6,
            }
            for rank in (5, 6)
        ),
        ({"sizes": [1, 1]}, {"sizes": [100, 0]}),
        ({"sizes": [100, 2**32]}, {"sizes": [100, 2**32 + 1]}),
        ({"strides": [224]}, {"strides": [216]}),
        ({"strides": [2**40 - 16]}, {"strides": [2**40]}),
        # cuda.h describes rows that do not overlap, but no rule demands them.
        ({"strides": [16]}, {"strides": [8]}),
        ({"box": [32, 256]}, {"box": [32, 257]}),
        ({"box": [32, 1]}, {"box": [32, 0]}),
        ({"box": [8, 8]}, {"box": [12, 8]}),
        ({"box": [40, 8], "modes": (0, 0, 2, 0)}, {"box": [40, 8]}),
        ({"steps": [1, 8]}, {"steps": [1, 9]}),
        ({"steps": [1, 2]}, {"steps": [1, 0]}),
        ({"modes": (0, 3, 3, 0)}, {"modes": (0, 3, 4, 0)}),
        ({"kind": 6, "modes": (0, 2, 2, 1)}, {"modes": (0, 2, 2, 1)}),
    ],
)
def test_the_rules_of_tensor_maps(good, bad):
    sim = hopper()
    base = sim.get("cuMemAlloc_v2", 4096)

    def encode(changes):
        sim.encode(**MAP | changes | {"address": base + changes.get("address", 0)})

    encode(good)
    with pytest.raises(DriverError, match="INVALID_VALUE"):
        encode(bad)


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("sizes", c_uint * 7),
        ("stream", c_void_p),
        ("attributes", c_void_p),
        ("count", c_uint),
    )


def count_clusters(sim, function, size, shared=0):
    attribute = (c_uint * 18)(4, 0, size, 1, 1)
    config = LaunchConfig(
        (48, 1, 1, 128, 1, 1, shared), None, ctypes.addressof(attribute), size > 0
    )
    return sim.get(
        "cuOccupancyMaxActiveClusters", function, ctypes.byref(config), kind=c_int
    )


def test_the_sizes_of_clusters():
    sim = hopper()
    pairs = sim.function(kernel("", directives=".reqnctapercluster 2, 1, 1"))
    free = sim.function(kernel(""))
    sim.cuFuncSetAttribute(pairs, 8, 200 << 10)
    most = sim.get("cuDeviceGetAttribute", 16, sim.device) // 2
    assert count_clusters(sim, pairs, 2, 200 << 10) == most
    assert count_clusters(sim, pairs, 0, 100 << 10) == 2 * most
    assert count_clusters(sim, free, 8) > 0
    for function, size in [(pairs, 4), (free, 16)]:
        with pytest.raises(DriverError, match="INVALID_CLUSTER_SIZE"):
            count_clusters(sim, function, size)
    with pytest.raises(DriverError, match="INVALID_CLUSTER_SIZE"):
        sim.launch(pairs, 0, grid=3)


def test_simulator_has_no_tensor_maps_before_hopper():
    assert not hasattr(Simulator(driver=11080), "cuTensorMapEncodeTiled")
    with pytest.raises(DriverError, match="NOT_SUPPORTED"):
        Simulator().start(0).encode(**MAP)


@pytest.mark.parametrize(
    ("instruction", "error"),
    [
        (f"m64n8k32.s32.s8.u8 {registers(4)}, d0, d1, 1;", "needs .version 8.4"),
        (f"m64n40k32.s32.s8.s8 {registers(20)}, d0, d1, 1;", "has no shape"),
        (f"m64n8k16.f32.tf32.tf32 {registers(4)}, d0, d1, 1, 1, 1;", "has no shape"),
        (
            f"m64n8k8.f32.tf32.tf32 {registers(4)}, d0, d1, 1, 1, 1, 0, 1;",
            "expected ';'",
        ),
    ],
)
def test_simulator_refuses_forms_that_ptxas_does(instruction, error):
    ptx = kernel(f"wgmma.mma_async.sync.aligned.{instruction}").replace("8.4", "8.1")
    with pytest.raises(pytest.fail.Exception, match="ptxas"):
        assembled(ptx)
    with pytest.raises(DriverError, match=error):
        Simulator().start(1).load(ptx)
