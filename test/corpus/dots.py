"""Cases and references for dots.mlir, and single dots of every shape and type."""

import itertools

import numpy as np

from .support.data import FLOATS, INTEGERS, between, bit_width, ceil_div, normal, pad_to
from .support.expected import Near
from .support.kernel import kernel, variants
from .support.recorder import generated

TRANSPOSITIONS = ("", "a", "b", "ab")


@kernel(
    variants(
        "operand rows columns depth",
        ("f32", 32, 64, 16),
        ("bf16", 7, 83, 17),
        full=[
            ("f32", 1, 1, 1),
            ("f32", 100, 3, 7),
            ("f16", 17, 100, 3),
            ("f32", 128, 128, 64),
        ],
    ),
    M=(107, 64, 1, 0, 3),
    N=(171, 128, 1, 3, 3),
    K=(83, 32, 1, 3, 0),
)
def scratch_accumulator(a, b, bias, c, K):
    return np.maximum(a.astype(float) @ b.astype(float) + bias, 0) if K else c


@kernel(
    M=(23, 1, 2), N=(70, 1, 2), K=(40, 1, 0), a=between(-128, 128), b=between(-128, 128)
)
def output_accumulator(a, b, c):
    return c + a.T.astype(int) @ b.T.astype(int)


@kernel(M=(40, 32, 1, 2), N=(83, 64, 1, 2), K=(37, 16, 1, 0))
def loop_in_body(a, b):
    return a @ b


@kernel(M=(37, 1, 2), N=(40, 1, 2), K=(13, 1, 0))
def computed_operands(a, b, c, M):
    lhs = pad_to(a, 1, 5) + 1
    offsets = (np.arange(M) // 7)[:, None]
    return c + lhs @ pad_to(b, 5, 1) + offsets * lhs.sum(1, keepdims=True)


@kernel(G=(13, 1, 0), E=3, K=(40, 1, 2), N=(70, 1, 2), choice=between(0, 3))
def experts(choice, a, weights, c):
    return c + a @ weights[choice]


@kernel(M=(100, 1, 0))
def operand_changes(a, b, M):
    steps = (np.arange(M) // 7)[:, None]
    final = b + ceil_div(M, 7)
    return final, a @ b, a @ b + steps * a.sum(1, keepdims=True), a @ final


@kernel(B=(3, 1, 0), M=(30, 1, 2))
def gram(a):
    return a @ a.swapaxes(1, 2)


@kernel(a=between(-1, 2), trips=[0, 1, 2, 4])
def carried_operands(a, trips):
    def run(n):
        power, acc, history = a, a, 0 * a
        for _ in range(n):
            power, acc, history = a @ power, power @ a.T + 2 * acc, history + acc
        return np.vstack([power, acc, history])

    return [run(n) for n in trips]


@kernel(K=(20, 1, 0))
def partial_sums(a, b, K):
    sums = [a[:, : k + 3] @ b[: k + 3] for k in range(0, K, 3)]
    return np.reshape(sums, (-1, 7, 17))


def ends_in_infinity(rng, shape):
    a = rng.integers(-8, 9, shape).astype(float)
    a[-1, -1] = np.inf
    return a


@kernel(
    variants("T rows", ("bf16", 16), full=[("f32", 2), ("f16", 7), ("f32", 30)]),
    M=(2, 1, 2),
    N=(171, 83, 1),
    K=(21, 16, 5),
    L=(21, 16, 5),
)
def few_rows(a, b, M):
    return (a.astype(float) @ b.astype(float))[:M]


@kernel(
    variants("T rows", ("f32", 7)),
    name="few_rows",
    M=7,
    N=90,
    K=13,
    L=9,
    a=ends_in_infinity,
)
def shorter_rhs(a, b):
    return a @ pad_to(b, 13, 1)


@kernel(M=(7, 40), N=(65, 200))
def clipped_and_summed(a, b, M, N):
    return (a @ b)[:M, :N], (a @ b).sum()


def operands(k, batch, m, n, depth, transposed, types=("f32", "f32"), generator=None):
    a = (depth, m) if "a" in transposed else (m, depth)
    b = (n, depth) if "b" in transposed else (depth, n)
    return [
        k.random((*batch, *shape), element, generator)
        for shape, element in zip((a, b), types, strict=True)
    ]


@generated(variants("transposed", "", "ab", full=["a", "b"]))
def shapes(k, transposed):
    for *batch, m, n, depth in [
        (1, 1, 1),
        (1, 83, 17),
        (83, 1, 17),
        (17, 33, 1),
        (16, 16, 16),
        (13, 100, 131),
        (2, 3, 7, 17, 5),
    ]:
        a, b = operands(k, batch, m, n, depth, transposed)
        acc = k.random((*batch, m, n), "f32") if (m + len(transposed)) % 2 else None
        k.output(f"{batch} {m} {n} {depth}", k.dot(a, b, "f32", acc, transposed))


@generated(
    variants("result", "bf16", "f32", "f64", "i32", full=["f16", "i8", "i16", "i64"])
)
def types(k, result):
    """Every pair of operand types that can give `result`.

    Sums pass 256 and 2048, so rounding each step to bf16 or f16 would show.
    Integers use their whole range, so saturating instructions would.
    """
    family = FLOATS if result in FLOATS else INTEGERS
    narrow = [element for element in family if bit_width(element) <= bit_width(result)]
    generator = between(-3, 16) if result in FLOATS else between(-(2**63), 2**63)
    options = zip(
        itertools.product(narrow, repeat=2),
        itertools.cycle(TRANSPOSITIONS),
        itertools.cycle(["", "b", "ab", "a", ""] if result in INTEGERS else [""]),
    )
    for pair, transposed, unsigned in options:
        a, b = operands(k, (), 7, 19, 83, transposed, pair, generator)
        acc = k.random((7, 19), result) if pair[0] == pair[1] else None
        label = f"{pair} transposed {transposed} unsigned {unsigned}"
        k.output(label, k.dot(a, b, result, acc, transposed, unsigned))


@generated()
def rows_times_vector(k):
    """The operands differ in type and sign, and the sums need all of theirs."""
    for (*batch, m, n), transposed, pair, result, unsigned in [
        ((1, 19), "b", ("bf16", "bf16"), "bf16", ""),
        ((3, 7, 1), "", ("f16", "f32"), "f64", ""),
        ((2, 3, 1, 1), "a", ("i8", "i8"), "i32", "a"),
        ((2, 1, 5), "ab", ("i16", "i8"), "i16", "b"),
    ]:
        generator = between(-3, 16) if result in FLOATS else between(-(2**63), 2**63)
        a, b = operands(k, batch, m, n, 83, transposed, pair, generator)
        acc = k.random((*batch, m, n), result)
        k.output(result, k.dot(a, b, result, acc, transposed, unsigned))


@generated()
def extreme_bytes(k):
    """Pairs of products that overflow 16 bits, with each signedness."""
    a = k.input(k.rng.choice([-128, -1, 127], (7, 66)), "i8")
    b = k.input(k.rng.choice([-128, -1, 127], (66, 33)), "i8")
    for unsigned in ("", "a", "b", "ab"):
        k.output(f"unsigned {unsigned}", k.dot(a, b, "i32", unsigned=unsigned))


@generated()
def surroundings(k):
    a, b = operands(k, (), 13, 33, 17, "")
    c = k.random((13, 33), "f32")
    product = k.dot(a, b, "f32")
    k.output("used twice", k.binary("mul", product, product))
    k.output("reduced", k.reduce("max", product, [1]))
    k.output("transposed", k.transpose(product, [1, 0]))
    k.output("subtracted", k.binary("sub", c, k.dot(a, b, "f32", product)))
    k.output("chained", k.dot(product, b, "f32", a, transposed="b"))
    k.output("squared", k.dot(a, a, "f32", transposed="a"))
    k.output("explicit transpose", k.dot(k.transpose(a, [1, 0]), c, "f32"))
    row = k.broadcast(k.random([33], "f32"), (17, 33), [1])
    k.output(
        "broadcast operand",
        k.dot(a, row, "f32", k.constant(np.full((13, 33), 2), "f32")),
    )
    k.output("constant operand", k.dot(k.constant(np.tri(13), "f32"), c, "f32"))
    k.output("sliced operand", k.dot(k.slice(c, [1, 0], (6, 17), (2, 2)), b, "f32"))
    rounded = k.dot(a, b, "f32", c, tf32=True)
    k.output("narrowed", k.convert("arith.truncf", rounded, rounded.array, "bf16"))


@generated()
def accuracy(k):
    """Fractions, and NaN and infinity, which must reach only their row or column."""
    a, b = (normal(1)(k.rng, shape) for shape in [(13, 257), (257, 19)])
    a[3, 256], a[12, 0], b[100, 18] = np.nan, np.inf, -np.inf
    for element in ("f32", "f64"):
        lhs, rhs = k.input(a, element), k.input(b, element)
        # Errors grow like a random walk, and stay far below the sum of magnitudes
        # times one epsilon. Dropping to tf32 would miss this by a factor of 100.
        scale = np.abs(a) @ np.abs(b)
        k.output(element, k.dot(lhs, rhs, element), Near(None, 4, scale))
