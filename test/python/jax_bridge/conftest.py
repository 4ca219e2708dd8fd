"""The devices on which the tests of the JAX bridge run."""

import os
import zlib

import pytest

os.environ.setdefault("JAX_PLATFORMS", "cpu")


# These run on both simulators under two seeds, and the other files on one under one.
ACCEPTANCE = {"test_workloads", "test_corners", "test_beyond_interpret_mode"}
# Without `--full`, one acceptance test in this many runs there.
SAMPLING = 4


def pytest_generate_tests(metafunc):
    if "device" not in metafunc.fixturenames:
        return
    is_acceptance = metafunc.module.__name__ in ACCEPTANCE
    is_sampled = zlib.crc32(metafunc.function.__name__.encode()) % SAMPLING == 0
    if metafunc.config.getoption("--full"):
        runs = ["80/1", "80/2", "90a/1", "90a/2"] if is_acceptance else ["80/1"]
    else:
        runs = ["80/1"] if is_acceptance and is_sampled else []
    devices = ["cpu", "interp", *(f"sim:sm_{run}" for run in runs)]
    metafunc.parametrize("device", devices, indirect=True)


@pytest.fixture
def device(request, monkeypatch):
    """Sends Pallas kernels to each device in turn.

    Within `kernelc.jax.use(None)` they go to JAX's interpreter, as a reference.
    Reaching it in any other way fails the test.
    """
    from jax._src.pallas import hlo_interpreter

    import kernelc.jax
    from kernelc.jax import _hooks

    interpret = hlo_interpreter.pallas_call_hlo_interpret

    def guarded(*args, **kwargs):
        assert _hooks.device.value is None, "the kernel went to JAX's interpreter"
        return interpret(*args, **kwargs)

    monkeypatch.setattr(hlo_interpreter, "pallas_call_hlo_interpret", guarded)
    name, _, seed = request.param.partition("/")
    monkeypatch.setenv("KERNELC_SIM_SEED", seed or "0")
    with kernelc.jax.use(name):
        yield name
