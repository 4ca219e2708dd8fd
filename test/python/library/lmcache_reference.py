"""LMCache's operations as they are defined: one stream, and one bit, at a time."""

import itertools

import numpy as np

QUARTER = 1 << 30


def calculate_cdf(sym, bins):
    below = (sym[..., None] < np.arange(bins + 1)).sum(axis=1)
    table = (65535 - bins) * below // sym.shape[1] + np.arange(bins + 1)
    return table.astype(np.uint16).view(np.int16)


class Interval:
    def __init__(self, table):
        self.bounds = [*table.view(np.uint16)[:-1].tolist(), 65536]
        self.low, self.high = 0, 4 * QUARTER - 1

    @property
    def width(self):
        return self.high - self.low + 1

    def narrow(self, symbol):
        """Yields what each step of the renormalisation subtracts."""
        low, width = self.low, self.width
        self.low = low + width * self.bounds[symbol] // 65536
        self.high = low + width * self.bounds[symbol + 1] // 65536 - 1
        while True:
            if self.high < 2 * QUARTER:
                shift = 0
            elif self.low >= 2 * QUARTER:
                shift = 2 * QUARTER
            elif self.low >= QUARTER and self.high < 3 * QUARTER:
                shift = QUARTER
            else:
                return
            self.low, self.high = 2 * (self.low - shift), 2 * (self.high - shift) + 1
            yield shift


def encode_stream(table, symbols):
    interval, bits, pending = Interval(table), [], 0
    for symbol in symbols.tolist():
        for shift in interval.narrow(symbol):
            if shift == QUARTER:
                pending += 1
            else:
                bits += [shift != 0] + [shift == 0] * pending
                pending = 0
    last = interval.low >= QUARTER
    return np.packbits(bits + [last] + [not last] * (pending + 1))


def decode_stream(table, code, tokens):
    bits = itertools.chain(np.unpackbits(code).tolist(), itertools.repeat(0))
    value = sum(next(bits) << place for place in reversed(range(32)))
    interval, symbols = Interval(table), []
    for _ in range(tokens):
        target = ((value - interval.low + 1) * 65536 - 1) // interval.width
        symbols.append(max(s for s, f in enumerate(interval.bounds) if f <= target))
        for shift in interval.narrow(symbols[-1]):
            value = 2 * (value - shift) + next(bits)
    return symbols


def encode(cdf, sym, row=256):
    """Returns `buf` and `lens`. Each stream must fit its row."""
    buf = np.zeros((*cdf.shape[:2], row), np.uint8)
    lens = np.zeros(cdf.shape[:2], np.int32)
    for layer, channel in np.ndindex(lens.shape):
        code = encode_stream(cdf[layer, channel], sym[layer, :, channel])
        buf[layer, channel, : len(code)] = code
        lens[layer, channel] = len(code)
    return buf, lens


def decode(cdf, buf, lens, tokens):
    out = np.zeros((lens.shape[0], tokens, lens.shape[1]), np.uint8)
    for layer, channel in np.ndindex(lens.shape):
        code = buf[layer, channel, : max(lens[layer, channel], 0)]
        out[layer, :, channel] = decode_stream(cdf[layer, channel], code, tokens)
    return out


def rotate(old_positions, new_positions, key, cache, is_neox):
    """Returns the new key. NumPy rounds each operation to the key's type."""
    half = cache.shape[1] // 2
    xs = np.arange(half) * (1 if is_neox else 2)
    ys = xs + (half if is_neox else 1)
    x, y = key[..., xs], key[..., ys]
    cos, sin = np.split(cache[old_positions, None], 2, axis=-1)
    p, q = x * cos + y * sin, y * cos - x * sin
    cos, sin = np.split(cache[new_positions, None], 2, axis=-1)
    moved = key.copy()
    moved[..., xs], moved[..., ys] = p * cos - q * sin, q * cos + p * sin
    return moved
