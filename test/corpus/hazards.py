"""Cases and references for hazards.mlir."""

import numpy as np

from .support.data import between, normal, permutation, scatter
from .support.kernel import kernel, variants


@kernel(B=(3, 0))
def transpose_in_place(x, large):
    return x.swapaxes(1, 2), large - large.T


@kernel(shift=(11, 9, 10, 20))
def shifted_views(shift, right, left, down, moved):
    right[1:] = right[:-1].copy()
    left[:-1] = left[:-1] + left[1:]
    down[1:] = 2 * down[:-1]
    moved[shift : shift + 100] = moved[10:110] + 1
    return right, left, down, moved


@kernel(N=(200, 1, 0))
def swap(x, y):
    return y, x, x - y


@kernel(flag=(True, False))
def loaded_before_a_store(flag, x):
    first = 0 * x[0] if flag else x[0]
    return [first, np.ones(33), first, x[3] + 3, np.arange(33)], 2 * x


@kernel(trips=(3, 0))
def loaded_before_a_loop(trips, x):
    return (trips + 1) * x


@kernel(order=permutation)
def whole_tile_dependence(order, permuted, scattered, centred, squared, spread):
    return (
        permuted[order],
        scattered[np.argsort(order)],
        centred - centred.sum(0),
        squared @ squared + squared,
        spread + spread[0],
    )


@kernel(links=permutation)
def stored_over_its_own_operands(links, flags):
    return np.argsort(links), scatter(
        flags, [np.arange(1, 84)], True, flags[:83].copy()
    )


@kernel()
def read_after_write(x):
    staged = x * np.arange(17)[:, None]
    return staged, staged.T


@kernel(K=(5, 1))
def aliased_blocks(x):
    for row in x:
        row += x[0].copy()
        x[0] += x[0, 0]
    return x


@kernel()
def overwritten_stores(x):
    seen = np.where(x > 0, 1000, x)
    y = seen.copy()
    y[3:31:3], y[32] = 2000, 3000
    return y, seen


@kernel(x=between(0, 1000), y=between(0, 10))
def read_before_a_merged_store(x, y):
    bits = np.bitwise_count(x)
    mixed = np.maximum(bits, y)
    return bits, mixed + x, mixed * x


@kernel(variants("T", "f32", "f64"), R=20, x=normal(1), y=normal(1))
def uniform_sum(R):
    return np.zeros(R)


@kernel(
    variants(
        "AT STEP OTHER_AT OTHER_STEP",
        (0, 1, 20, 1),
        (0, 1, 19, 1),
        (0, 2, 1, 2),
        (0, 2, 1, 3),
        full=[(19, 1, 0, 1), (38, 1, 0, 2), (39, 1, 0, 2), (0, 2, 2, 2), (1, 4, 4, 6)],
    )
)
def butterfly(x, AT, STEP, OTHER_AT, OTHER_STEP):
    first = AT + STEP * np.arange(20)
    second = OTHER_AT + OTHER_STEP * np.arange(20)
    a, b = x[:, first], x[:, second]
    x[:, first] = a + b
    x[:, second] = a - b
    return x
