"""Each of Hopper's reports is proved by breaking a program that runs cleanly."""

import numpy as np
import pytest
from hopper_programs import (
    EMPTY,
    END,
    FINISH_STORES,
    FULL,
    HAND_BACK,
    LOAD,
    PIPELINE,
    SHARED_BYTES,
    STAGE,
    START,
    STORE,
    WAIT_EMPTY,
    WAIT_FULL,
    descriptor,
    kernel,
    registers,
    run_pipeline,
    wait,
)
from simulated import SEEDS, DriverError, Simulator, TensorMap, assembled

pytestmark = pytest.mark.parametrize("seed", SEEDS)

LEAVE_ONE = "wgmma.wait_group.sync.aligned 1;"
# A piece of the pipeline, what breaks it, and the report.
PIPELINE_FAULTS = {
    "no fence before the store": (
        "fence.proxy.async.shared::cta;",
        "",
        "missing fence: no fence.proxy.async .* tensor copy's read of shared",
    ),
    "a fence for the wrong space": (
        "async.shared::cta;",
        "async.global;",
        "missing fence: no fence.proxy.async",
    ),
    "no barrier before the store": (
        "bar.sync 1, 128;",
        "",
        "race: the tensor copy's read|missing wait: .* tensor copy that reads it",
    ),
    "no fence after the init": (START, END, "missing fence: .* mbarrier.init"),
    "an init that is not released": (
        "fence.mbarrier_init.release.cluster;",
        "",
        "race: .* not ordered with its mbarrier.init",
    ),
    "no cluster barrier after the init": (
        START,
        "fence.proxy.async; bar.sync 0;",
        "not ordered with its mbarrier.init|no mbarrier has been initialised",
    ),
    "no wgmma.fence": (
        "wgmma.fence.sync.aligned;",
        "",
        "missing fence: no wgmma.fence comes before the first",
    ),
    "a producer in the wrong phase": (
        "xor.b32 r2, r2, 1;",
        "",
        "deadlock: .* phase 0 of the mbarrier .* lacks 8 arrivals",
    ),
    "a consumer in the wrong phase": (
        WAIT_FULL,
        wait(f"r3+{FULL}", 1),
        "wrong phase|missing wait: .* tensor copy",
    ),
    "a consumer whose phase never changes": (
        WAIT_FULL,
        wait(f"r3+{FULL}", 0),
        "wrong phase|missing wait: .* tensor copy|deadlock",
    ),
    "a consumer that does not wait": (
        WAIT_FULL,
        "",
        "missing wait: .* wait for the (tensor copy|wgmma)",
    ),
    "a producer that does not wait": (WAIT_EMPTY, "", "wrong phase"),
    "a buffer handed back before its wgmma ends": (
        LEAVE_ONE,
        LEAVE_ONE.replace("1", "2"),
        "missing wait: the tensor copy's write .* wait for the wgmma",
    ),
    "a buffer handed back by three warps of four": (
        HAND_BACK,
        HAND_BACK.replace(
            "@p mapa",
            "setp.ne.and.u32 p, warp, 2, p; shr.u32 r7, warp, 1; and.b32 r7, r7, 1; add.u32 r6, r7, 1; @p mapa",
        ).replace("[r4]", "[r4], r6"),
        "wrong phase: .* before the wait for the other parity|wait for the wgmma",
    ),
    "a buffer handed back to one block": (
        "mapa.shared::cluster.u32 r4, r4, lane",
        "mapa.shared::cluster.u32 r4, r4, rank",
        "wrong phase|wait for the wgmma",
    ),
    "too many bytes expected": (
        f"{FULL}], {STAGE};",
        f"{FULL}], {STAGE + 16};",
        "deadlock: .* lacks 0 arrivals and 16 bytes",
    ),
    "too few bytes expected": (
        f"{FULL}], {STAGE};",
        f"{FULL}], {STAGE - 4096};",
        "wrong phase: the tensor copy .* expected too little",
    ),
    "too few arrivals expected": (
        f"{EMPTY}], 8;",
        f"{EMPTY}], 7;",
        "wrong phase|wait for the wgmma",
    ),
    "an accumulator read before its wait": (
        "mov.b32 r9, acc0;",
        "neg.f32 r9, acc0;",
        "missing wait: an accumulator is read",
    ),
    "a moved accumulator read before its wait": (
        "mov.b32 r9, acc0;",
        "mov.b32 r9, acc0; neg.f32 r10, r9;",
        "missing wait: an accumulator is read",
    ),
    "an accumulator cleared before its wait": (
        "mov.b32 r9, acc0;",
        "mov.b32 acc1, 0;",
        "missing wait: an accumulator is written",
    ),
    "a group that is not committed": (
        "wgmma.commit_group.sync.aligned;",
        "",
        "wait for the wgmma",
    ),
    "an exit while a store reads": (
        FINISH_STORES,
        "cp.async.bulk.wait_group.read 0;",
        "early exit: .* still be read by the tensor copy",
    ),
    "an exit while arrivals may come": (
        f"DONE: {END}",
        "DONE:",
        "early exit: .*arrival",
    ),
    "a descriptor with the rank in it": (
        "0x3ffff;",
        "0x3ffff; mad.lo.u32 r15, rank, 262144, r15;",
        "has reserved bits",
    ),
    "a descriptor past shared memory": (
        "add.u64 d1, d0, 512;",
        "add.u64 d1, d0, 2048;",
        "out of bounds: the wgmma reaches",
    ),
    "descriptors that differ between warps": (
        "add.u64 d1, d0, 512;",
        "mad.wide.u32 d1, warp, 2, d0;",
        "divergence: .* other descriptors",
    ),
    "a multicast to no block": (
        "mov.b16 h, 3;",
        "mov.b16 h, 7;",
        "mask 0x7 does not suit a cluster of 2",
    ),
    "an arrival at no block": (
        "setp.lt.u32 p, lane, 2;",
        "setp.lt.u32 p, lane, 3;",
        "the cluster has no block 2",
    ),
    "more registers than were given up": (
        "u32 216",
        "u32 224",
        "deadlock: .* setmaxnreg.inc",
    ),
    "registers raised to fewer": (
        "u32 216",
        "u32 120",
        "cannot raise 128 registers to 120",
    ),
    "registers lowered to more": (
        "u32 40",
        "u32 136",
        "cannot lower 128 registers to 136",
    ),
    "registers of an unknown number": (
        ".minnctapersm 2",
        "",
        "setmaxnreg needs a kernel with",
    ),
    "setmaxnreg in part of a warpgroup": (
        "setp.lt.u32 p, warp, 4;",
        "setp.lt.u32 p, warp, 5;",
        "the warps of a warpgroup differ",
    ),
}


@pytest.mark.parametrize("name", PIPELINE_FAULTS)
def test_a_broken_pipeline(name, seed):
    old, new, report = PIPELINE_FAULTS[name]
    assert PIPELINE.count(old) == 1
    with pytest.raises(DriverError, match=report):
        run_pipeline(Simulator().start(1), PIPELINE.replace(old, new), seed, grid=2)


def test_a_producer_may_wait_for_the_last_arrivals_instead(seed):
    last = wait(f"s+{EMPTY}", 0) + wait(f"s+{EMPTY + 8}", 0)
    ptx = PIPELINE.replace(f"DONE: {END}", "DONE:")
    run_pipeline(
        Simulator().start(1),
        ptx.replace("@p bra PRODUCE;", "@p bra PRODUCE;" + last),
        seed,
    )


def wgmma(a="d0", n=8):
    transposes = "0, 0" if a == "d0" else "0"
    return f"wgmma.mma_async.sync.aligned.m64n{n}k16.f32.f16.f16 {registers(n // 2)}, {a}, d0, 1, 1, 1, {transposes};"


FENCE, PROXY, SYNC = "wgmma.fence.sync.aligned;", "fence.proxy.async;", "bar.sync 0;"
COMMIT, DRAIN = "wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned 0;"
OWN = "mad.lo.u32 r8, t, 16, s; mad.wide.u32 d1, t, 16, g;" + descriptor(
    "d0", "s", 32, 16, 256
)
WRITE = "st.shared.v4.u32 [r8], {t, t, t, t};"
COPY = "cp.async.cg.shared.global [r8], [d1], 16;"
PRODUCT = FENCE + wgmma() + COMMIT + DRAIN
INIT = f"@first mbarrier.init.shared.b64 [s+4096], 1; {PROXY} {SYNC}"
ARRIVE = "@first mbarrier.arrive.shared.b64 _, [s+4096];"
FETCH = f"""@first mbarrier.arrive.expect_tx.shared.b64 _, [s+4096], 512;
    @first {LOAD.format(2)} [s+0], [m, {{8, 1}}], [s+4096];"""
SEND = f"@first {STORE.format(2)} [m, {{8, 1}}], [s+0]; cp.async.bulk.commit_group;"
EVEN, ODD = wait("s+4096", 0), wait("s+4096", 1)
INVALIDATE = "@first mbarrier.inval.shared.b64 [s+4096];"

# The program, a piece of it, what breaks it, and the report.
FAULTS = {
    "a store without a proxy fence": (
        WRITE + PROXY + SYNC + PRODUCT,
        PROXY,
        "",
        "missing fence: .* the wgmma's read",
    ),
    "a reader's fence before the barrier": (
        WRITE + SYNC + PROXY + PRODUCT,
        SYNC + PROXY,
        "@first " + PROXY + SYNC,
        "missing fence",
    ),
    "a fence before the copy has landed": (
        COPY + "cp.async.wait_all;" + PROXY + SYNC + PRODUCT,
        "cp.async.wait_all;" + PROXY,
        PROXY + "cp.async.wait_all;",
        "missing fence",
    ),
    "a factor overwritten before every warp's wait": (
        PRODUCT + SYNC + WRITE,
        SYNC,
        "",
        "write .* wait for the wgmma|race: the wgmma's read",
    ),
    "a factor overwritten by an atomic": (
        FENCE + wgmma() + COMMIT + DRAIN + SYNC + "red.shared.add.u32 [r8], 1;" + DRAIN,
        DRAIN + SYNC,
        SYNC,
        "write .* wait for the wgmma",
    ),
    "an accumulator changed after the fence": (
        "add.f32 acc0, acc0, acc1;" + PRODUCT,
        "add.f32 acc0, acc0, acc1;" + FENCE,
        FENCE + "add.f32 acc0, acc0, acc1;",
        "no wgmma.fence .* its accumulator",
    ),
    "an accumulator cleared with no new fence": (
        PRODUCT + "mov.b32 acc0, 0;" + PRODUCT,
        "0;" + FENCE,
        "0;",
        "no wgmma.fence .* its accumulator",
    ),
    "another shape with no new fence": (
        FENCE + wgmma(n=16) + PRODUCT,
        "0;" + FENCE,
        "0;",
        "no wgmma.fence .* its accumulator",
    ),
    "A changed after the fence": (
        "add.u32 r0, t, 1;" + FENCE + wgmma(registers(4, "r")) + COMMIT + DRAIN,
        "add.u32 r0, t, 1;" + FENCE,
        FENCE + "add.u32 r0, t, 1;",
        "no wgmma.fence .* a register of its A",
    ),
    "A changed before the wait": (
        FENCE + wgmma(registers(4, "r")) + COMMIT + DRAIN + "add.u32 r0, t, 1;",
        DRAIN,
        "",
        "a register of A is written before the wait",
    ),
    "an exit before wgmma's wait": (
        PRODUCT,
        DRAIN,
        "",
        "early exit: .* wait for the wgmma",
    ),
    "a warp that leaves its warpgroup": (
        "setp.eq.u32 p, warp, 4; @p ret;" + PRODUCT,
        "warp, 4",
        "warp, 3",
        "only 3 warps of warpgroup 0",
    ),
    "a load before its phase": (
        INIT + FETCH + EVEN + "ld.shared.u32 r0, [s];",
        EVEN,
        SYNC,
        "read .* wait for the tensor copy that writes it",
    ),
    "a refill before the reads end": (
        INIT + FETCH + EVEN + SYNC + "ld.shared.u32 r0, [r8];" + SYNC + FETCH + ODD,
        "[r8];" + SYNC,
        "[r8];",
        "race: the tensor copy's write .* the read|wait for the tensor copy",
    ),
    "a tensor copy over an unfenced store": (
        INIT + WRITE + PROXY + SYNC + FETCH + EVEN,
        WRITE + PROXY,
        WRITE,
        "missing fence: .* tensor copy's write",
    ),
    "a source changed before the store has read it": (
        SEND + FINISH_STORES + SYNC + WRITE,
        FINISH_STORES,
        "",
        "write .* tensor copy that reads it",
    ),
    "a tensor read back after a wait for reads only": (
        INIT + SEND + "cp.async.bulk.wait_group 0;" + FETCH + EVEN,
        "wait_group 0",
        "wait_group.read 0",
        "read of global .* tensor copy that writes it",
    ),
    "a wait that leaves the group": (
        SEND + "cp.async.bulk.wait_group 0;",
        "wait_group 0",
        "wait_group 1",
        "early exit",
    ),
    "an exit while a load writes": (
        INIT + FETCH + EVEN,
        EVEN,
        "",
        "early exit: .* reached by the tensor copy",
    ),
    "an inner coordinate off 16 bytes": (
        INIT + FETCH + EVEN,
        "{8, 1}",
        "{4, 1}",
        "MISALIGNED_ADDRESS .* innermost coordinate 4",
    ),
    "a negative store": (
        SEND + FINISH_STORES,
        "{8, 1}",
        "{8, -1}",
        "negative coordinate -1",
    ),
    "a box off 128 bytes": (
        SEND + FINISH_STORES,
        "[s+0]",
        "[s+64]",
        "misaligned: .* multiple of 128",
    ),
    "a box past shared memory": (
        SEND + FINISH_STORES,
        "[s+0]",
        f"[s+{SHARED_BYTES - 384}]",
        "out of bounds: the tensor copy reaches shared",
    ),
    "a map of another rank": (
        SEND + FINISH_STORES,
        f"{STORE.format(2)} [m, {{8, 1}}]",
        f"{STORE.format(1)} [m, {{8}}]",
        "has rank 2, but the copy has 1",
    ),
    "a map that is none": (
        SEND + FINISH_STORES,
        "[m,",
        "[g,",
        "the tensor map is not valid",
    ),
    "a wait that may be overtaken": (
        INIT + ODD + SYNC + ARRIVE,
        ODD + SYNC,
        ODD,
        "wrong phase: .* other parity|deadlock",
    ),
    "a wait that may pass too soon": (
        INIT + ARRIVE + EVEN + SYNC + ARRIVE + SYNC + ODD,
        ARRIVE + EVEN + SYNC + ARRIVE + SYNC,
        "@!first bra LATE;"
        + ARRIVE
        + EVEN
        + ARRIVE
        + "st.volatile.global.u32 [g], 1; LATE: ld.volatile.global.u32 r0, [g]; setp.eq.u32 p, r0, 0; @p bra LATE;",
        "wrong phase: .* could pass sooner",
    ),
    "two phases without a wait": (
        INIT + ARRIVE + EVEN + SYNC + ARRIVE,
        EVEN,
        "",
        "wrong phase: the arrival counts towards phase 1",
    ),
    "more arrivals than a phase has": (
        INIT + ARRIVE,
        "@first mbarrier.arrive",
        "mbarrier.arrive",
        "wrong phase: 32 arrivals",
    ),
    "a parity of 2": (INIT + ARRIVE + EVEN, EVEN, wait("s+4096", 2), "the parity 0x2"),
    "a poll that never passes": (
        INIT
        + ARRIVE
        + "POLL: mbarrier.test_wait.parity.shared.b64 p, [s+4096], 0; @!p bra POLL;",
        ARRIVE,
        "",
        "deadlock",
    ),
    "an mbarrier that expects no one": (
        INIT,
        "4096], 1",
        "4096], 0",
        "cannot expect 0 arrivals",
    ),
    "an mbarrier overwritten": (
        INIT + INVALIDATE + SYNC + "st.shared.u32 [r8+4096], 0;",
        INVALIDATE,
        "",
        "before an mbarrier.inval",
    ),
    "an mbarrier invalidated under a wait": (
        INIT + ODD + SYNC + INVALIDATE,
        ODD + SYNC,
        ODD,
        "not ordered with the wait|no mbarrier has been",
    ),
    "a cluster's barrier without an arrival": (
        END,
        "barrier.cluster.arrive;",
        "",
        "deadlock: .* has not arrived",
    ),
    "two arrivals at a cluster's barrier": (
        END + END,
        END + END,
        "barrier.cluster.arrive;" + END,
        "wrong phase: .* cluster's barrier again",
    ),
    "a relaxed cluster barrier": (
        WRITE + END + "ld.shared.u32 r0, [s];",
        "arrive;",
        "arrive.relaxed;",
        "race",
    ),
}


def run(ptx, seed, tensor=None):
    tensor = tensor or TensorMap(np.zeros((16, 64), np.float16), (8, 32))
    Simulator().start(1).run(
        ptx,
        "k",
        np.zeros(1024, np.uint32),
        tensor,
        seed=seed,
        block=128,
        shared=SHARED_BYTES,
    )


@pytest.mark.parametrize("name", FAULTS)
def test_a_broken_program(name, seed):
    body, old, new, report = FAULTS[name]
    assert body.count(old) == 1
    run(assembled(kernel(OWN + body, "m")), seed)
    with pytest.raises(DriverError, match=report):
        run(kernel(OWN + body.replace(old, new), "m"), seed)


@pytest.mark.parametrize(
    ("tensor", "report"),
    [
        (
            TensorMap(np.zeros((8, 64), np.float16), (8, 32), shape=(9, 64)),
            "out of bounds: .* offset 1040 of its tensor",
        ),
        (
            TensorMap(np.zeros((16, 64), np.float16), (8, 32), 128),
            "narrower than its swizzle",
        ),
    ],
)
def test_a_map_that_the_driver_accepts(tensor, report, seed):
    with pytest.raises(DriverError, match=report):
        run(kernel(SEND + FINISH_STORES, "m"), seed, tensor)
