"""What every op of the library does with its arguments."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import ops_reference as reference
import pytest
from library_support import FLOATS, assert_close, normal
from package_support import run_python

import kernelc
from kernelc import ops


@pytest.mark.parametrize("dtype", FLOATS)
def test_numpy_gives_numpy(dtype):
    x = normal((3, 100), dtype)
    y = ops.softmax(x)
    assert type(y) is np.ndarray and y.flags.writeable and y.flags.c_contiguous
    assert_close(y, reference.softmax(x), dtype)


def test_nothing_is_imported_before_it_is_needed():
    program = """
        import sys, kernelc, numpy as np
        assert "kernelc._compiler" not in sys.modules
        print(kernelc.ops.softmax(np.ones(2, "f4")))
        assert not {"jax", "torch"} & set(sys.modules)
    """
    assert run_python(program) == "[0.5 0.5]\n"


def test_threads_may_race_to_build_a_kernel():
    inputs = [normal((9, 1500), seed=seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        for x, y in zip(inputs, threads.map(ops.softmax, inputs), strict=True):
            assert_close(y, reference.softmax(x), np.float32)


def test_a_missing_gpu_is_an_error(monkeypatch):
    monkeypatch.setenv("KERNELC_CUDA_DRIVER", "/nowhere/libcuda.so.1")
    program = """
        import kernelc, numpy as np
        try:
            kernelc.ops.softmax(np.ones(2, "f4"), device="cuda")
        except kernelc.LaunchError as error:
            print(error)
    """
    assert run_python(program).startswith("softmax: there is no CUDA driver")


@pytest.mark.parametrize(
    "changes, kind, message",
    [
        ({"device": "gpu"}, kernelc.LaunchError, "'device'.*'gpu'.*cpu"),
        ({"device": 0}, TypeError, "'device' must be a string .*, but is 0"),
        ({"eps": "small"}, TypeError, "'eps' must be a number, but is 'small'"),
        ({"x": [1.0]}, TypeError, "'x' .* must be an array .* has type list"),
        ({"weight": None}, TypeError, "'weight' .* must be an array .* NoneType"),
        ({"bias": np.ones(1, complex)}, TypeError, "'bias' .* array of complex128"),
    ],
)
def test_refusals(changes, kind, message):
    with pytest.raises(kind, match=f"argument {message}"):
        ops.rms_norm(**{"x": normal(1), "weight": normal(1)} | changes)
