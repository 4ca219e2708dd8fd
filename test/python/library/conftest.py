"""The devices that the library's tests run on."""

import os

import pytest

os.environ.setdefault("JAX_PLATFORMS", "cpu")

HOSTS = ["interp", "cpu"]
SIMULATORS = ["sim:sm_80", "sim:sm_90a"]


def pytest_generate_tests(metafunc):
    """Gives `device` to each test that takes it and does not choose its own."""
    chosen = (mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "device" not in metafunc.fixturenames or any("device" in c for c in chosen):
        return
    if devices := metafunc.config.getoption("--library-devices"):
        devices = devices.split(",")
    else:
        second_seed = ["sim:sm_90a/2"] if metafunc.config.getoption("--full") else []
        devices = HOSTS + SIMULATORS + second_seed
    metafunc.parametrize("device", devices, indirect=True)


@pytest.fixture
def device(request, monkeypatch):
    name, _, seed = request.param.partition("/")
    monkeypatch.setenv("KERNELC_SIM_SEED", seed or "0")
    return name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Without `--full`, only tests and cases marked `simulated` take the simulators."""
    if config.getoption("--full") or config.getoption("--library-devices"):
        return

    def is_wanted(item):
        device = getattr(item, "callspec", None) and item.callspec.params.get("device")
        return (
            item.path.parent.name != "library"
            or device not in SIMULATORS
            or item.get_closest_marker("simulated")
        )

    config.hook.pytest_deselected(items=[i for i in items if not is_wanted(i)])
    items[:] = filter(is_wanted, items)
