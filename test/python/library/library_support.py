"""Arrays and comparisons for the library's tests."""

import ml_dtypes
import numpy as np
import pytest

BF16 = ml_dtypes.bfloat16
FLOATS = [np.float32, np.float16, BF16]

# In f32, what sums and polynomials lose. In the others, two roundings.
TOLERANCES = {
    np.dtype(np.float32): 1e-5,
    np.dtype(np.float16): 2**-10,
    np.dtype(BF16): 2**-7,
}


def simulated(*values, **options):
    """A case that the simulators run even without `--full`."""
    return pytest.param(*values, marks=pytest.mark.simulated, **options)


def normal(shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def wide(array):
    return to_numpy(array).astype(np.float64)


def assert_close(got, want, dtype):
    """`got` has `dtype`, and is `want` within a share of its largest element."""
    got = to_numpy(got)
    assert (got.dtype, got.shape) == (np.dtype(dtype), np.shape(want))
    largest = np.max(np.abs(want), initial=0, where=np.isfinite(want))
    limit = TOLERANCES[got.dtype] * largest
    np.testing.assert_allclose(got.astype(np.float64), want, rtol=0, atol=limit)


def to_torch(array, requires_grad=False):
    """A copy."""
    import torch

    array = np.array(array, order="K")
    if array.dtype == BF16:
        tensor = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    else:
        tensor = torch.from_numpy(array)
    return tensor.requires_grad_(requires_grad)


def to_numpy(array):
    if not type(array).__module__.startswith("torch"):
        return np.asarray(array)
    import torch

    array = array.detach().cpu()
    if array.dtype == torch.bfloat16:
        return array.view(torch.int16).numpy().view(BF16)
    return array.numpy()


def misaligned(array):
    """A copy whose address is odd."""
    memory = np.zeros(array.nbytes + 1, np.uint8)
    copy = memory[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def read_only(array):
    copy = array.copy()
    copy.flags.writeable = False
    return copy


def spread(array):
    """A copy with gaps along every axis."""
    memory = np.full([2 * extent + 1 for extent in array.shape], 99, array.dtype)
    copy = memory[(slice(1, None, 2),) * array.ndim]
    copy[...] = array
    return copy


def backwards(array):
    """A copy whose strides are negative."""
    return np.flip(np.flip(array).copy())


# Each gives the same elements in an awkward place.
LAYOUTS = [misaligned, read_only, spread, backwards, np.asfortranarray]


def differentiate(function, inputs, cotangent):
    """The result of `function` on tensors, and the gradient of each."""
    import torch

    tensors = [to_torch(array, requires_grad=True) for array in inputs]
    result = function(*tensors)
    return result, torch.autograd.grad(result, tensors, to_torch(cotangent))
