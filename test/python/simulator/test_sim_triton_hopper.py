"""Calibration on Triton's code for sm_90a. These tests also run on a GPU."""


import numpy as np
import pytest
from simulated import SEEDS, DriverError, Simulator, TensorMap, hopper
from test_sim_triton import check, normal, reference_kernel, softmax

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
    "unfenced_registers": "missing fence: no wgmma.fence",
    "missing_inval": "before an mbarrier.inval",
    "wide_parity": "the parity 0x.* is not 0 or 1",
}


def launch(sim, kernel, grid, *arguments, seed=1, edit=lambda ptx: ptx):
    """Returns the last array. One that Triton takes as a descriptor is a tuple."""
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
    )[-2]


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
