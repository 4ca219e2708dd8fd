"""Cases and references for pipelines.mlir."""

import numpy as np

from .support.data import DTYPES, between, pad_to, window, write_window
from .support.kernel import Variants, kernel, variants
from .support.recorder import generated


def describe_tiles(T, m, n, k, transposed="", snake=()):
    """The name and the parameters of a variant of @tiled."""
    parameters = {"T": T, "m": m, "n": n, "k": k, "transposed": transposed}
    parameters["order"] = "order <minor {}, width {}>".format(*snake) if snake else ""
    parameters["precision"] = "tf32" if T == "f32" else ""
    parameters["sum"], parameters["narrow"], parameters["result"] = {
        "i8": ("i32", "arith.bitcast", "i32"),
        "f32": ("f32", "arith.bitcast", "f32"),
    }.get(T, ("f32", "arith.truncf", T))
    row, depth, column = ("M", "%top", m), ("K", "%k", k), ("N", "%left", n)
    for name, dims in {"a": [row, depth], "b": [depth, column]}.items():
        dims = dims[::-1] if name in transposed else dims
        parameters |= {
            f"{name}_sizes": ", ".join(size for size, _, _ in dims),
            f"{name}_window": ", ".join(f"{at} for {extent}" for _, at, extent in dims),
            f"{name}_tile": "x".join(str(extent) for _, _, extent in dims),
            f"{name}_flag": "transposed" if name in transposed else "",
        }
    return "-".join(
        filter(None, [T, f"{m}x{n}x{k}", transposed, snake and "snake"])
    ), parameters


def tiles(*default, full):
    return Variants(*(dict(describe_tiles(*row) for row in x) for x in (default, full)))


# The first case has more steps than a ring has stages, and an odd number of programs.
@kernel(
    tiles(
        ("bf16", 128, 256, 64, "", (0, 16)),
        ("f16", 64, 48, 16, "ab"),
        ("i8", 128, 96, 64, "b"),
        ("f32", 64, 64, 32, "b"),
        full=[
            ("f16", 128, 128, 64, "a", (1, 3)),
            ("bf16", 256, 128, 32, "b"),
            ("f16", 64, 256, 128),
            ("f16", 192, 64, 48, "b"),
            ("bf16", 64, 272, 32),
            ("f16", 128, 192, 96, "ab"),
            ("bf16", 320, 32, 16),
            ("f16", 96, 80, 32),
            ("i8", 64, 64, 32, "a"),
            ("i8", 64, 256, 256, "b"),
            ("f32", 128, 64, 8, "b"),
            ("f32", 64, 64, 16),
        ],
    ),
    M=(304, 16, 16, 37),
    N=(144, 528, 16, 21),
    K=(592, 48, 0, 19),
)
def tiled(a, b, transposed):
    a, b = a.astype(float), b.astype(float)
    return (a.T if "a" in transposed else a) @ (b.T if "b" in transposed else b)


FAR = 2**31 - 1
SHIFTS = [
    [0, 0, 0],
    [-5, -3, 7],
    [61, 2, -9],
    [-64, 1, 30],
    [3, -12, 1],
    [FAR, 0, 2],
    [1, 2**29, 3],
    [-FAR, -(2**29), 4],
    [2, 1, FAR],
    [2, 1, -FAR],
]


@kernel(G=len(SHIFTS), M=(90, 1), K=(72, 8), R=(70, 1), shifts=SHIFTS)
def shifted(shifts, a, b, c):
    for (top, vectors, place), target in zip(shifts.tolist(), c, strict=True):
        lhs = window(a, [top, 8 * vectors], [64, 96]).astype(float)
        write_window(target, [place, 0], lhs @ window(b, [8 * vectors, 0], [96, 64]))
    return c


def links_downwards(rng, shape):
    return np.arange(shape[0]) - rng.integers(1, 3, shape)


@kernel(G=(19, 1), B=(24, 24), heads=between(-4, 24), links=links_downwards)
def linked(heads, links, a, b):
    c = np.zeros(a.shape)
    for program, at in enumerate(heads):
        while at >= 0:
            c[program] += a[program].astype(float) @ b[at].astype(float) * (at % 2 == 0)
            at = links[at]
    return c


@kernel(
    variants(
        "m h n", (128, 128, 128), full=[(64, 32, 48), (128, 48, 256), (256, 64, 64)]
    ),
    M=(300, 1, 700, 5),
    H=(1100, 1, 130, 0),
    x=between(-2, 3),
    up=between(-2, 3),
    down=between(-1, 2),
)
def two_layers(x, up, down):
    return np.maximum(x.astype(float) @ up.T, 0) @ down


@kernel(M=(200, 1), K=(296, 8), L=10)
def widened(a, b, history, M, K):
    a = a.astype(float)
    for step, k in enumerate(range(0, K, 32)):
        history[step] = a[:, : k + 32] @ b[: k + 32]
    blocks = pad_to(a, 128, 1).reshape(-1, 128, K)
    return a @ b, np.vstack(blocks @ blocks.swapaxes(1, 2))[:M], history


@kernel(M=(1000, 1, 0), a=between(-2, 3), b=between(-2, 3))
def twice(a, b):
    once = (a.astype(float) @ b).astype(DTYPES["f16"])
    return once, once.astype(float) @ b


@kernel(
    variants("axis", "sequential", full=["parallel"]),
    M=(300, 1),
    N=(136, 8),
    K=(328, 8),
)
def blocked(a, b):
    return a.astype(float) @ b


@kernel(H=(192, 64), x=between(-1, 2), up=between(-1, 2), down=between(-1, 2))
def reused_operand(x, up, down, H):
    hidden = (x.astype(float) @ up.T).reshape(128, -1, 64).sum(1)
    bytes_ = np.clip(hidden @ down, -128, 127)
    return window(bytes_, [H // 64, 0], [128, 64]), down.sum(0) + hidden.sum(0)


@generated(variants("T", "f32", full=["i8", "bf16"]))
def chained(k, T):
    """The second dot takes its left operand from registers, in each width."""
    result, bits = ("i32", between(0, 2)) if T == "i8" else ("f32", between(-1, 2))
    a, b, c = (k.random((64, 64), T, bits) for _ in range(3))
    first = k.dot(a, b, result, transposed="b", tf32=T == "f32")
    if result != T:
        narrow = "arith.trunci" if T == "i8" else "arith.truncf"
        first = k.convert(narrow, first, first.array, T)
    k.output("second", k.dot(first, c, result, transposed="b", tf32=T == "f32"))
