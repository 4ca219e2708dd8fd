"""Programs for sm_90a, written from the PTX manual."""

import numpy as np
from simulated import TensorMap

SHARED_BYTES = 48 << 10
LOAD = (
    "cp.async.bulk.tensor.{}d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
)
STORE = "cp.async.bulk.tensor.{}d.global.shared::cta.tile.bulk_group"
FINISH_STORES = "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"


def kernel(body, maps=(), directives=""):
    """A kernel `k(g, maps...)` around `body`, which finds these set:

    `t`, `lane`, `warp` and `rank`. `first`: whether it is thread 0. `g`: the
    argument. `s`: dynamic shared memory. The address of each map, by its name.
    """
    parameters = "".join(f", .param .align 64 .b8 {name}_map[128]" for name in maps)
    addresses = "".join(
        f".reg .b64 {name}; mov.u64 {name}, {name}_map; cvta.param.u64 {name}, {name};"
        for name in maps
    )
    return f""".version 8.4
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 memory[];
.visible .entry k(.param .u64 argument{parameters}) {directives} {{
.reg .pred p, q, first; .reg .b16 h; .reg .b64 g, d<8>;
.reg .b32 t, lane, warp, rank, s, r<16>, acc<128>;
ld.param.u64 g, [argument]; mov.u32 s, memory; mov.u32 rank, %cluster_ctarank;
mov.u32 t, %tid.x; and.b32 lane, t, 31; shr.u32 warp, t, 5; setp.eq.u32 first, t, 0;
{addresses}
{body}
}}
"""


def wait(address, parity):
    """With a time limit of 4 seconds, so that a mistake cannot hang a GPU."""
    return f"""{{ .reg .pred done; .reg .b64 start, now; mov.u64 start, %globaltimer;
        AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [{address}], {parity};
        @done bra OVER; mov.u64 now, %globaltimer; sub.u64 now, now, start;
        setp.lt.u64 done, now, 4000000000; @done bra AGAIN; trap; OVER: }}"""


def registers(count, name="acc"):
    return "{" + ", ".join(f"{name}{i}" for i in range(count)) + "}"


def descriptor(result, address, swizzle, leading, stride):
    mode = {0: 0, 128: 1, 64: 2, 32: 3}[swizzle]
    bits = mode << 62 | stride // 16 << 32 | leading // 16 << 16
    return f"""and.b32 r15, {address}, 0x3ffff; shr.u32 r15, r15, 4;
        cvt.u64.u32 {result}, r15; or.b64 {result}, {result}, {bits:#x};"""


# The pipeline: two blocks each multiply 64 rows of A by the same 64 columns of B,
# of which each fetches half for both. A ring of two stages lies between a
# producer warp and a consumer warpgroup, which keeps one group in flight.
STEPS, STAGE, OUT, FULL, EMPTY = 7, 16384, 32768, 40960, 40976
MULTIPLY = f"wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {registers(32)}, d0, d1"
HAND_BACK = f"""xor.b32 r4, r1, 1; mad.lo.u32 r4, r4, 8, s; add.u32 r4, r4, {EMPTY};
    setp.lt.u32 p, lane, 2; setp.ne.and.u32 p, r0, 0, p;
    @p mapa.shared::cluster.u32 r4, r4, lane;
    @p mbarrier.arrive.shared::cluster.b64 _, [r4];"""
START = """fence.mbarrier_init.release.cluster;
    barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;"""
END = "barrier.cluster.arrive; barrier.cluster.wait;"
STAGE_AND_PARITY = f"""and.b32 r1, r0, 1; bfe.u32 r2, r0, 1, 1;
    mad.lo.u32 r3, r1, 8, s; mad.lo.u32 r5, r1, {STAGE}, s;"""
WAIT_FULL, WAIT_EMPTY = wait(f"r3+{FULL}", "r2"), wait(f"r3+{EMPTY}", "r2")
PIPELINE = kernel(
    f"""@first mbarrier.init.shared::cta.b64 [s+{FULL}], 1;
    @first mbarrier.init.shared::cta.b64 [s+{FULL + 8}], 1;
    @first mbarrier.init.shared::cta.b64 [s+{EMPTY}], 8;
    @first mbarrier.init.shared::cta.b64 [s+{EMPTY + 8}], 8;
    {START}
    mov.u32 r0, 0; mov.u32 r8, %ctaid.x; mul.lo.u32 r8, r8, 64;
    setp.lt.u32 p, warp, 4; @p bra CONSUMER;

    setmaxnreg.dec.sync.aligned.u32 40;
    elect.sync _|p, -1; setp.eq.and.u32 p, warp, 4, p; @!p bra DONE;
    prefetch.tensormap [a];
    PRODUCE: {STAGE_AND_PARITY} xor.b32 r2, r2, 1;
    {WAIT_EMPTY}
    mbarrier.arrive.expect_tx.shared::cta.b64 _, [r3+{FULL}], {STAGE};
    mul.lo.u32 r6, r0, 64;
    {LOAD.format(2)} [r5], [a, {{r6, r8}}], [r3+{FULL}];
    mad.lo.u32 r5, rank, 4096, r5; mad.lo.u32 r6, rank, 32, r6; mov.b16 h, 3;
    {LOAD.format(2)}.multicast::cluster [r5+8192], [b, {{0, r6}}], [r3+{FULL}], h;
    add.u32 r0, r0, 1; setp.lt.u32 p, r0, {STEPS}; @p bra PRODUCE;
    bra DONE;

    CONSUMER: setmaxnreg.inc.sync.aligned.u32 216;
    CONSUME: {STAGE_AND_PARITY}
    {WAIT_FULL}
    {descriptor("d0", "r5", 128, 16, 1024)} add.u64 d1, d0, 512;
    setp.ne.u32 q, r0, 0;
    wgmma.fence.sync.aligned;
    {MULTIPLY}, q, 1, 1, 0, 1;
    {f"add.u64 d0, d0, 2; add.u64 d1, d1, 128; {MULTIPLY}, 1, 1, 1, 0, 1;" * 3}
    wgmma.commit_group.sync.aligned;
    wgmma.wait_group.sync.aligned 1;
    {HAND_BACK}
    add.u32 r0, r0, 1; setp.lt.u32 p, r0, {STEPS}; @p bra CONSUME;
    mov.b32 r9, acc0;
    wgmma.wait_group.sync.aligned 0;
    mov.b32 acc0, r9;

    and.b32 r0, lane, 15; mad.lo.u32 r0, warp, 16, r0; mad.lo.u32 r0, r0, 128, s;
    shr.u32 r1, lane, 4; mad.lo.u32 r0, r1, 16, r0;"""
    + "".join(
        "".join(
            f"cvt.rn.f16x2.f32 r{4 + j}, acc{8 * i + 2 * j + 1}, acc{8 * i + 2 * j};"
            for j in range(4)
        )
        + f"\nstmatrix.sync.aligned.m8n8.x4.shared.b16 [r0+{OUT + 32 * i}], {{r4, r5, r6, r7}};\n"
        for i in range(4)
    )
    + f"""fence.proxy.async.shared::cta;
    bar.sync 1, 128;
    @first {STORE.format(2)} [c, {{0, r8}}], [s+{OUT}];
    {FINISH_STORES}
    DONE: {END}""",
    "abc",
    ".reqntid 256 .minnctapersm 2 .explicitcluster .reqnctapercluster 2, 1, 1",
)


def run_pipeline(sim, ptx=PIPELINE, seed=1, grid=4):
    """Checks a product whose last rows and last step are partial."""
    generator = np.random.default_rng(0)
    m, k = 64 * grid - 20, 64 * STEPS - 40
    a, b = (
        generator.integers(-2, 3, size).astype(np.float16) for size in [(m, k), (k, 64)]
    )
    maps = (
        TensorMap(a, (64, 64), 128),
        TensorMap(b, (32, 64), 128),
        TensorMap(np.zeros((m, 64), np.float16), (64, 64)),
    )
    results = sim.run(
        ptx, "k", 0, *maps, seed=seed, grid=grid, block=256, shared=SHARED_BYTES
    )
    np.testing.assert_array_equal(
        results[2], a.astype(np.float32) @ b.astype(np.float32)
    )
    return a, b, results[2]
