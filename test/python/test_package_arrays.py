"""How arrays pass between Python and kernels."""

import array
import gc
import weakref

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from package_support import get_kernel, make_array_of_each_type

import kernelc

X = np.arange(24, dtype=np.float32).reshape(4, 6)
X.flags.writeable = False


class Tensor:
    """Offers only DLPack. As with PyTorch, its module has the `from_dlpack`."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


from_dlpack = Tensor


class OldTensor(Tensor):
    """From before DLPack had versions."""

    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


class GpuTensor:
    def __dlpack__(self, **options):
        raise BufferError

    def __dlpack_device__(self):
        return 2, 0


@pytest.mark.parametrize("device", ["cpu", "interp"])
def test_every_type(device):
    copy = get_kernel("copy", device)
    arrays = make_array_of_each_type()
    with jax.enable_x64(True):
        in_jax = [jnp.asarray(each) for each in arrays]

    for each, result in zip(arrays, copy(*arrays), strict=True):
        assert type(result) is np.ndarray and result.flags.writeable
        assert_array_equal(result, each, strict=True)
    for each, result in zip(arrays, copy(*in_jax), strict=True):
        assert isinstance(result, jax.Array)
        assert_array_equal(np.asarray(result), each, strict=True)

    # What one launch gives to another library is fit for the next.
    tensors = copy(*map(Tensor, in_jax))
    assert {type(each) for each in tensors} == {Tensor}
    outs = tuple(np.zeros(10, each.dtype)[::-2] for each in arrays)
    for each, out, result in zip(arrays, outs, copy(*tensors, out=outs), strict=True):
        assert result is out
        assert_array_equal(out, each, strict=True)


def misalign(x):
    memory = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    memory[...] = x
    return memory


LAYOUTS = {
    "read-only": X,
    "transposed": X.T,
    "strided": X[::2, 1::3],
    "reversed": X[::-1, ::-1],
    "broadcast": np.broadcast_to(X[0], (3, 6)),
    "no rows": X[:0],
    "no columns": X[:, :0],
    "misaligned": misalign(X),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    x = LAYOUTS[layout]
    double = get_kernel("double")
    assert_array_equal(double(x), 2 * x, strict=True)
    assert_array_equal(np.from_dlpack(double(Tensor(x))), 2 * x, strict=True)
    assert_array_equal(np.asarray(double(jnp.asarray(x))), 2 * x, strict=True)


@pytest.mark.parametrize("wrap", [np.asarray, Tensor, OldTensor, memoryview])
def test_inout_is_updated_in_place(wrap):
    memory = np.zeros(12, np.float32)
    y = wrap(memory[::-2])
    assert get_kernel("axpy")(X[1], y) is y
    assert_array_equal(memory[::-2], 2 * X[1])
    assert_array_equal(memory[::2], 0)


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
def test_an_input_is_not_copied(wrap):
    y = np.zeros(4, np.float32)
    with pytest.raises(kernelc.LaunchError, match="'y'.* overlaps argument 'x'"):
        get_kernel("axpy")(wrap(y), y)


def test_arrays_of_no_dimensions():
    lookup = get_kernel("lookup")
    table = array.array("i", [5, 6, 7])
    for at in np.array(2, np.int32), np.int32(2), jnp.int32(2):
        assert_array_equal(lookup(at, table), np.array(7, np.int32), strict=True)


def test_sizes_that_no_input_gives():
    count = get_kernel("count")
    start = np.array(5, np.int32)
    numbers, after = count(start, sizes={"N": np.int64(3)})
    assert numbers.tolist() == [5, 6, 7] and after is start
    assert count(start, out=np.empty(2, np.int32))[0].tolist() == [8, 9]
    assert count(start, sizes={"N": 0})[0].shape == (0,)

    for sizes, error, message in [
        ({}, kernelc.LaunchError, r"\bN\b"),
        ({"N": 1, "M": 1}, kernelc.LaunchError, r"\bM\b"),
        ({"N": -1}, kernelc.LaunchError, "negative"),
        ({"N": 2**62}, kernelc.LaunchError, "may be at most 2\\^56"),
        ({"N": 2**50}, kernelc.LaunchError, "out of memory"),
        ({"N": 2**63}, TypeError, "size N must be a 64-bit integer"),
        ({"N": 2.0}, TypeError, "size N must be a 64-bit integer"),
        ([3], TypeError, "sizes must map names to integers"),
    ]:
        with pytest.raises(error, match=message):
            count(start, sizes=sizes)
    with pytest.raises(TypeError, match="not both"):
        count(start, sizes={"N": 3}, out=numbers)
    assert start == 10


def test_a_launch_keeps_no_array_alive():
    x, y = X[0].copy(), X[1].copy()
    get_kernel("axpy")(Tensor(x), y)
    with pytest.raises(kernelc.LaunchError):
        get_kernel("axpy")(x, y[1:])
    result = get_kernel("double")(x[None])
    references = [weakref.ref(each) for each in (x, y, result)]
    del x, y, result
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def deleted():
    x = jnp.ones(6)
    x.delete()
    return x


ROW = X[0]
WRONG_ARRAYS = [
    (lambda y: ([1.0] * 6, y), TypeError, "'x' of kernel @axpy .* but has type list"),
    (lambda y: (None, y), TypeError, "'x' .* but has type NoneType"),
    (lambda y: (ROW.astype(np.complex64), y), TypeError, "'x' .* of complex64"),
    (lambda y: (ROW.astype(ml_dtypes.float8_e5m2), y), TypeError, "'x' .* float8_e5m2"),
    (lambda y: (ROW.astype(">f4"), y), TypeError, "'x' .* byte order"),
    (lambda y: (GpuTensor(), y), TypeError, "'x' .* must be in the CPU's memory"),
    (lambda y: (deleted(), y), TypeError, "'x' .* deleted"),
    (lambda y: (y, ROW), TypeError, "'y' .* is written, but the array is read-only"),
    (lambda y: (y, Tensor(ROW)), TypeError, "'y' .* read-only"),
    (lambda y: (y, jnp.ones(6)), TypeError, "'y' .* JAX's arrays are immutable"),
    (lambda y: (y,), TypeError, r"@axpy takes 2 inputs \(x, y\), but got 1"),
    (lambda y: (ROW.astype(np.float64), y), kernelc.LaunchError, "'x' .*f32.*f64"),
    (lambda y: (X, y), kernelc.LaunchError, r"'x' .*\[4, 6\]"),
    (lambda y: (ROW[1:], y), kernelc.LaunchError, r"'y' .*\bN\b"),
]


@pytest.mark.parametrize(("make_inputs", "error", "message"), WRONG_ARRAYS)
def test_wrong_arrays(make_inputs, error, message):
    y = np.ones(6, np.float32)
    with pytest.raises(error, match=message):
        get_kernel("axpy")(*make_inputs(y))
    assert_array_equal(y, 1)


def test_wrong_calls():
    double = get_kernel("double")
    with pytest.raises(TypeError, match="being traced by JAX"):
        jax.jit(double)(X)
    with pytest.raises(TypeError, match="immutable"):
        double(X, out=jnp.asarray(X))
    with pytest.raises(TypeError, match=r"takes 1 `out` array \(y\), but got 2"):
        double(X, out=(X, X))
    with pytest.raises(kernelc.LaunchError, match="threads"):
        double(X, threads=-1)
    with pytest.raises(TypeError, match="threads must be"):
        double(X, threads="2")
