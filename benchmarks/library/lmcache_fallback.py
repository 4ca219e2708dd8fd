"""LMCache's codec in NumPy, with each step vectorised over all the streams."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
QUARTER = 1 << 30
ROW_BYTES = 256


def calculate_cdf(sym: Array, bins: int) -> Array:
    layers, tokens, channels = sym.shape
    counts = np.zeros((layers, channels, bins + 1), np.int64)
    starts = np.arange(channels) * bins
    for layer in range(layers):
        found = np.bincount((sym[layer] + starts).ravel(), minlength=channels * bins)
        counts[layer, :, 1:] = found.reshape(channels, bins)
    table: Array = (65535 - bins) * counts.cumsum(-1) // tokens + np.arange(bins + 1)
    return table.astype(np.int16)


class _Intervals:
    def __init__(self, cdf: Array) -> None:
        self.bounds = cdf.view(np.uint16).reshape(-1, cdf.shape[-1]).astype(np.int64)
        self.bounds[:, -1] = 65536
        self.streams = np.arange(len(self.bounds))
        self.low = np.zeros_like(self.streams)
        self.width = np.full_like(self.streams, 4 * QUARTER)

    def narrow(self, symbols: Array) -> Iterator[tuple[Array, Array]]:
        """For each step of renormalising: its streams, and what they subtract."""
        start = self.width * self.bounds[self.streams, symbols] >> 16
        end = self.width * self.bounds[:, 1:][self.streams, symbols] >> 16
        self.low, self.width = self.low + start, end - start
        while True:
            end = self.low + self.width
            upper = self.low >= 2 * QUARTER
            settled = upper | (end <= 2 * QUARTER)
            middle = ~settled & (self.low >= QUARTER) & (end <= 3 * QUARTER)
            moving = settled | middle
            if not moving.any():
                return
            shift = (2 * upper + middle) * QUARTER
            self.low = (self.low - shift) << moving
            self.width <<= moving
            yield moving, shift


def encode(cdf: Array, sym: Array) -> tuple[Array, Array]:
    """Returns `buf` and `lens`."""
    intervals = _Intervals(cdf)
    position, pending = np.zeros((2, len(intervals.streams)), np.int64)
    # Each emission holds one run of ones, whose ends are marked here.
    edges = np.zeros((len(position), 8 * ROW_BYTES + 1), bool)

    def emit(streams: Array, bits: Array) -> None:
        first = position[streams]
        after = first + 1 + pending[streams]
        edges[streams, first + ~bits] ^= True
        edges[streams, np.where(bits, first + 1, after)] ^= True
        position[streams], pending[streams] = after, 0

    for token in range(sym.shape[1]):
        for moving, shift in intervals.narrow(sym[:, token].ravel()):
            pending += shift == QUARTER
            streams = np.flatnonzero(moving & (shift != QUARTER))
            emit(streams, shift[streams] != 0)
    pending += 1
    emit(intervals.streams, intervals.low >= QUARTER)
    buf = np.packbits(np.logical_xor.accumulate(edges[:, :-1], axis=1), axis=1)
    lens = ((position + 7) // 8).astype(np.int32)
    return buf.reshape(*cdf.shape[:2], -1), lens.reshape(cdf.shape[:2])


def decode(cdf: Array, buf: Array, lens: Array, tokens: int) -> Array:
    intervals = _Intervals(cdf)
    rows = np.where(np.arange(ROW_BYTES) < lens[..., None], buf, 0)
    rows = np.pad(rows.reshape(-1, ROW_BYTES), [(0, 0), (0, 4)])
    value = rows.view(">u4")[:, 0].astype(np.int64)
    position = np.full_like(value, 32)
    out = np.empty((lens.shape[0], tokens, lens.shape[1]), np.uint8)
    for token in range(tokens):
        target = ((value - intervals.low + 1) * 65536 - 1) // intervals.width
        symbols = (intervals.bounds > target[:, None]).argmax(axis=1) - 1
        out[:, token] = symbols.reshape(lens.shape)
        for moving, shift in intervals.narrow(symbols):
            bits = rows[intervals.streams, position >> 3] >> (~position & 7) & moving
            value = (value - shift) << moving | bits
            position += moving
    return out
