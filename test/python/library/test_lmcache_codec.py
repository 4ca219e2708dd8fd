"""The codec gives the bytes that LMCache's format defines, whatever it is fed."""

import lmcache_reference as reference
import numpy as np
import pytest
from library_support import backwards, misaligned, simulated, spread

import kernelc
from kernelc import ops


def assert_same(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


def make_symbols(kind, shape, bins, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "uniform":
        symbols = rng.integers(bins, size=shape)
    elif kind == "skewed":
        symbols = rng.normal(bins / 2, rng.uniform(0, bins / 6, shape[2]), shape)
    else:  # Each stream repeats one symbol.
        symbols = np.broadcast_to(np.arange(shape[2]) % bins, shape)
    return symbols.clip(0, bins - 1).astype(np.uint8)


def make_tables(entries, channels):
    return np.tile(np.array(entries, np.uint16).view(np.int16), (1, channels, 1))


def encode(cdf, sym, device, row=256):
    """The outputs start dirty, since every byte of them is specified."""
    buf = np.full((*cdf.shape[:2], row), 0xAA, np.uint8)
    lens = np.full(cdf.shape[:2], -1, np.int32)
    ops.encode_fast_new(cdf, sym, buf, lens, device=device)
    return buf, lens


def decode(cdf, buf, lens, tokens, device):
    out = np.full((cdf.shape[0], tokens, cdf.shape[1]), 0xAA, np.uint8)
    ops.decode_fast_new(cdf, buf, lens, out, device=device)
    return out


def check_coder(cdf, sym, device, row=256):
    want_buf, want_lens = reference.encode(cdf, sym, row)
    buf, lens = encode(cdf, sym, device, row)
    assert_same(lens, want_lens)
    assert_same(buf, want_buf)
    assert_same(decode(cdf, buf, lens, sym.shape[1], device), sym)


def test_the_worked_example(device):
    sym = np.array([0, 1, 1, 3], np.uint8).reshape(1, 4, 1)
    cdf = ops.calculate_cdf(sym, 4, device=device)
    assert cdf.view(np.uint16).tolist() == [[[0, 16383, 49150, 49151, 65535]]]
    buf, lens = encode(cdf, sym, device)
    assert (buf.tobytes(), lens.item()) == (b"\x24" + bytes(255), 1)


@pytest.mark.parametrize(
    ("kind", "shape", "bins"),
    [
        simulated("uniform", (2, 256, 33), 32),
        ("uniform", (1, 64, 130), 32),
        ("uniform", (1, 256, 32), 16),
        ("uniform", (2, 1, 19), 32),
        ("uniform", (1, 9, 260), 1),
        ("uniform", (1, 200, 5), 256),
        ("skewed", (2, 101, 3), 32),
        ("skewed", (3, 64, 7), 16),
        ("skewed", (1, 255, 17), 129),
        ("repeated", (1, 256, 35), 32),
    ],
)
def test_codec(kind, shape, bins, device):
    sym = make_symbols(kind, shape, bins)
    cdf = ops.calculate_cdf(sym, bins, device=device)
    assert_same(cdf, reference.calculate_cdf(sym, bins))
    check_coder(cdf, sym, device)


@pytest.mark.parametrize(
    ("kind", "shape", "bins"),
    [
        ("uniform", (1, 1024, 7), 32),
        ("uniform", (1, 300, 5), 255),
        ("repeated", (1, 4096, 3), 32),
        ("skewed", (1, 70001, 1), 3),  # Too long for counters of 16 bits.
    ],
)
def test_cdf_of_long_streams(kind, shape, bins, device):
    sym = make_symbols(kind, shape, bins)
    cdf = ops.calculate_cdf(sym, bins, device=device)
    assert_same(cdf, reference.calculate_cdf(sym, bins))


@pytest.mark.simulated
def test_tables_of_other_data(device):
    cdf = reference.calculate_cdf(make_symbols("skewed", (1, 64, 9), 32), 32)
    check_coder(cdf, make_symbols("uniform", (1, 64, 9), 32), device)


def test_tables_may_leave_out_symbols_that_do_not_occur(device):
    cdf = make_tables([0, 0, 40000, 40000, 40000, 7], 3)
    check_coder(cdf, 1 + 3 * make_symbols("uniform", (1, 50, 3), 2), device)


@pytest.mark.simulated
@pytest.mark.parametrize("ending", [0, 1, 2])
def test_long_runs_of_pending_bits(ending, device):
    """The symbol 1 takes the middle half, so each adds one pending bit."""
    runs = [*range(26, 36), 62, 63, 64, 65, 96, 130]
    sym = np.ones((1, 140, len(runs)), np.uint8)
    sym[0, :3] = make_symbols("uniform", (1, 3, len(runs)), 3)
    sym[0, np.add(runs, 3), range(len(runs))] = ending
    cdf = make_tables([0, 16384, 49152, *range(65506, 65536)], len(runs))
    check_coder(cdf, sym, device)


def test_decoding_undoes_encoding(device, full):
    """For random sizes, data, and tables that are either the data's or not."""
    for seed in range(200 if full and device == "cpu" else 12):
        rng = np.random.default_rng(seed)
        shape = tuple(rng.integers([1, 0, 1], [3, 200, 24]))
        bins = int(rng.integers(1, 257 if full else 33))
        kinds = rng.choice(["uniform", "skewed", "repeated"], 2)
        sym = make_symbols(kinds[0], shape, bins, seed)
        other = make_symbols(kinds[1], shape, bins, seed + 1)
        cdf = ops.calculate_cdf(other if seed % 2 else sym, bins, device=device)
        buf, lens = encode(cdf, sym, device, row=512)
        assert (decode(cdf, buf, lens, shape[1], device) == sym).all(), seed


@pytest.mark.parametrize("row", [simulated(36), 37])
def test_a_stream_may_fill_its_row_but_not_overflow(row, device):
    """Each token takes one bit, and the ending two."""
    cdf = make_tables([0, 32768, *range(65505, 65536)], 3)
    sym = np.zeros((1, 8 * row - 1, 3), np.uint8)
    check_coder(cdf, sym[:, 1:], device, row)

    frame = np.full((1, 3, row + 8), 0xAA, np.uint8)
    lens = np.zeros((1, 3), np.int32)
    for symbols in sym, sym + 9:
        with pytest.raises(kernelc.LaunchError, match="overflow"):
            ops.encode_fast_new(cdf, symbols, frame[..., 4:-4], lens, device=device)
    assert (frame[..., :4] == 0xAA).all() and (frame[..., -4:] == 0xAA).all()


@pytest.mark.parametrize("row", [simulated(40), 37])
def test_damaged_bytes_and_lengths(row, device):
    """Bytes past a length or a row read as zero, not as their neighbours."""
    lens = np.array([[-(2**31), -1, *range(10), 35, 37, 39, 41, 256, 2**31 - 1]])
    lens = lens.astype(np.int32)
    cdf = reference.calculate_cdf(make_symbols("skewed", (1, 99, lens.size), 32), 32)
    frame = make_symbols("uniform", (1, lens.size, 48), 256)
    frame[0, -2] = 0xFF
    buf = frame[..., 4 : 4 + row]
    want = reference.decode(cdf, buf, lens, 150)
    assert_same(decode(cdf, buf, lens, 150, device), want)


@pytest.mark.parametrize("bins", [simulated(19), 150])
def test_damaged_tables_still_give_symbols(bins, device):
    cdf = make_symbols("uniform", (2, 20, 2 * bins + 2), 256).view(np.int16)
    cdf[0, :2] = [[0], [-1]]
    buf = make_symbols("uniform", (2, 20, 64), 256)
    out = decode(cdf, buf, np.full((2, 20), 64, np.int32), 80, device)
    assert out.max() < bins


@pytest.mark.parametrize("entries", [[0, 9, 9, 65535], [0, 0, 0, 0], [9, 5, 70, 99]])
def test_a_table_that_cannot_code_its_stream(entries, device):
    sym = np.ones((1, 5, 2), np.uint8)
    with pytest.raises(kernelc.LaunchError, match="a table of 'cdf' must"):
        encode(make_tables(entries, 2), sym, device)


@pytest.mark.simulated
@pytest.mark.parametrize("symbol", [20, 255])
def test_a_symbol_out_of_range_is_refused_before_any_write(symbol, device):
    sym = make_symbols("uniform", (2, 9, 1030), 20)
    cdf = reference.calculate_cdf(sym, 20)
    sym[-1, -1, -1] = symbol
    with pytest.raises(kernelc.LaunchError, match="'sym' must be below max_bins"):
        ops.calculate_cdf(sym, 20, device=device)
    buf, lens = np.ones((2, 1030, 16), np.uint8), np.ones((2, 1030), np.int32)
    with pytest.raises(kernelc.LaunchError, match="'sym' must be below max_bins"):
        ops.encode_fast_new(cdf, sym, buf, lens, device=device)
    assert (buf == 1).all() and (lens == 1).all()


@pytest.mark.parametrize("shape", [(0, 4, 3), (2, 4, 0), (2, 0, 3)])
def test_empty_arrays(shape, device):
    sym = np.zeros(shape, np.uint8)
    cdf = ops.calculate_cdf(sym, 20, device=device)
    assert_same(cdf, np.tile(np.arange(21, dtype=np.int16), (shape[0], shape[2], 1)))
    check_coder(cdf, sym, device)


@pytest.mark.parametrize("layout", [misaligned, spread, backwards])
def test_any_layout_and_signed_symbols(layout, device):
    sym = make_symbols("uniform", (2, 40, 19), 32)
    want_cdf = reference.calculate_cdf(sym, 32)
    want_buf, want_lens = reference.encode(want_cdf, sym)
    signed = layout(sym.view(np.int8))
    cdf, buf, lens, out = map(layout, (want_cdf, ~want_buf, ~want_lens, ~signed))
    signed.flags.writeable = cdf.flags.writeable = False

    assert_same(ops.calculate_cdf(signed, 32, device=device), want_cdf)
    ops.encode_fast_new(cdf, signed, buf, lens, device=device)
    assert_same(buf, want_buf)
    assert_same(lens, want_lens)
    ops.decode_fast_new(cdf, buf, lens, out, device=device)
    assert_same(out, signed)


def test_torch_and_jax_arrays():
    import jax
    import torch

    sym = make_symbols("skewed", (2, 30, 5), 32)
    want = reference.calculate_cdf(sym, 32)
    cdf = ops.calculate_cdf(jax.numpy.asarray(sym), 32)
    assert isinstance(cdf, jax.Array)
    assert_same(np.asarray(cdf), want)
    with pytest.raises(TypeError, match="'buf'"):
        buf = jax.numpy.zeros((2, 5, 256), np.uint8)
        ops.encode_fast_new(cdf, sym, buf, np.zeros((2, 5), np.int32))

    cdf = ops.calculate_cdf(torch.from_numpy(sym), 32)
    assert_same(cdf.numpy(), want)
    buf = torch.zeros(2, 5, 256, dtype=torch.uint8)
    lens = torch.zeros(2, 5, dtype=torch.int32)
    out = torch.zeros(sym.shape, dtype=torch.uint8)
    ops.encode_fast_new(cdf, torch.from_numpy(sym), buf, lens)
    ops.decode_fast_new(cdf, buf, lens, out)
    assert_same(out.numpy(), sym)


def good_arguments():
    return {
        "cdf": np.tile(np.arange(5, dtype=np.int16), (2, 3, 1)),
        "sym": np.zeros((2, 7, 3), np.uint8),
        "buf": np.zeros((2, 3, 256), np.uint8),
        "lens": np.zeros((2, 3), np.int32),
    }


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "message"),
    [
        ("cdf", (2, 3, 5), np.int32, "dtype i16, but has i32"),
        ("cdf", (6, 5), np.int16, r"max_bins \+ 1\], but has \[6, 5\]"),
        ("cdf", (2, 3, 1), np.int16, r"2 to 257 entries .* \[2, 3, 1\]"),
        ("cdf", (2, 3, 258), np.int16, r"2 to 257 entries .* \[2, 3, 258\]"),
        ("sym", (2, 7, 3), np.int64, "dtype u8 or i8, but has i64"),
        (
            "sym",
            (2, 3, 7),
            np.uint8,
            r"\[2, 3, 3\] to match 'cdf', but has \[2, 3, 7\]",
        ),
        ("sym", (0, 2**26 + 1, 3), np.uint8, "at most 67108864 tokens"),
        ("buf", (2, 3, 256), np.int16, "dtype u8, but has i16"),
        ("buf", (3, 2, 256), np.uint8, r"\[2, 3, 256\] to match 'cdf'"),
        ("buf", (0, 3, 2**28 + 1), np.uint8, "at most 268435456 bytes"),
        ("lens", (2, 3), np.int64, "dtype i32, but has i64"),
        ("lens", (6,), np.int32, r"\[2, 3\] to match 'cdf', but has \[6\]"),
    ],
)
def test_wrong_arrays(name, shape, dtype, message):
    arguments = good_arguments() | {name: np.zeros(shape, dtype)}
    with pytest.raises(kernelc.LaunchError, match=f"'{name}' must .*{message}"):
        ops.encode_fast_new(**arguments)
    arguments["out"] = arguments.pop("sym")
    name = "out" if name == "sym" else name
    with pytest.raises(kernelc.LaunchError, match=f"'{name}' must .*{message}"):
        ops.decode_fast_new(**arguments)


@pytest.mark.parametrize("bins", [-1, 0, 257])
def test_wrong_max_bins(bins):
    message = f"'max_bins' must be from 1 to 256, but is {bins}"
    with pytest.raises(kernelc.LaunchError, match=message):
        ops.calculate_cdf(good_arguments()["sym"], bins)


def test_read_only_outputs():
    arguments = good_arguments()
    arguments["lens"].flags.writeable = arguments["sym"].flags.writeable = False
    with pytest.raises(TypeError, match="'lens'.*read-only"):
        ops.encode_fast_new(**arguments)
    with pytest.raises(TypeError, match="'out'.*read-only"):
        ops.decode_fast_new(out=arguments.pop("sym"), **arguments)
