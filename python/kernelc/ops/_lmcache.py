"""LMCache's cache codec and key rotation, with its signatures."""

from typing import Any

from kernelc.ops._op import Op

_CDF = Op("calculate_cdf", shapes=lambda shapes, bins: [(*shapes[0][::2], bins[0] + 1)])
_ENCODE = Op("encode_fast_new")
_DECODE = Op("decode_fast_new")
_ROTATE = Op("rotary_embedding_k_fused")


def calculate_cdf(sym: Any, max_bins: int, *, device: str | None = None) -> Any:
    """The table of cumulative frequencies of each stream.

    `sym` is uint8 [layers, tokens, channels], with values below `max_bins`. The
    result is int16 [layers, channels, max_bins + 1], to be read as unsigned.
    """
    return _CDF((sym,), (max_bins,), device)[0]


def encode_fast_new(
    cdf: Any, sym: Any, buf: Any, lens: Any, *, device: str | None = None
) -> None:
    """Codes each stream of `sym` into its row of `buf`, and its length into `lens`.

    `buf` is uint8 [layers, channels, bytes] and `lens` int32 [layers, channels].
    A stream that does not fit its row is an error.
    """
    _ENCODE((cdf, sym, buf, lens), (), device)


def decode_fast_new(
    cdf: Any, buf: Any, lens: Any, out: Any, *, device: str | None = None
) -> None:
    """Undoes `encode_fast_new` into `out`, uint8 [layers, tokens, channels].

    Damaged input gives wrong symbols, never an error.
    """
    _DECODE((cdf, buf, lens, out), (), device)


def rotary_embedding_k_fused(
    old_positions: Any,
    new_positions: Any,
    key: Any,
    head_size: int,
    cos_sin_cache: Any,
    is_neox: bool,
    *,
    device: str | None = None,
) -> None:
    """Moves the rotary embedding of `key` to new positions, in place.

    `key` is [tokens, heads, head_size] or [tokens, heads * head_size]. The
    positions are int64 [tokens], and pick rows of `cos_sin_cache`: cosines, then
    sines. `is_neox` pairs the two halves of the rotated part, not neighbours.
    """
    arrays = (old_positions, new_positions, key, cos_sin_cache)
    _ROTATE(arrays, (head_size, 1 if is_neox else 0), device)
