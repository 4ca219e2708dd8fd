"""Cases and references for rows.mlir."""

import numpy as np

from .support.expected import SignedZeros
from .support.kernel import kernel, variants


def with_special_values(rng, shape):
    x = rng.integers(-99, 99, shape).astype(float)
    x[0, 7], x[1, -1] = np.nan, -np.nan
    x[2], x[2, 300] = -0.0, 0.0
    x[3], x[3, -2] = 0.0, -0.0
    x[4], x[5] = -np.inf, np.inf
    x[6] = -1 - np.abs(x[6])
    return x


@kernel(variants("T", "f32", "bf16", full=["f16", "f64"]), x=with_special_values)
def row_extremes(x):
    high, low = x.max(1), x.min(1)
    high[2:4], low[2:4] = 0.0, -0.0
    return SignedZeros(high), SignedZeros(low)


@kernel(R=9, lengths=np.array([125, 0, -5, 1, 64, 150, 151, 2**31 - 1, -(2**31)]))
def rows_cut_short(lengths, x):
    kept = np.where(np.arange(150) < lengths[:, None], x, 1)
    return kept, kept.sum(1)


@kernel()
def sibling_nests(x):
    return 2 * x, 4 * x * x, (x * x).sum(1), 2 * x.max(1)
