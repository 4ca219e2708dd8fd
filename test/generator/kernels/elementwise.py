"""Rules for `arith` and `math`."""

import functools
import math

import ml_dtypes
import numpy as np

from .conversions import cast_integer, convert
from .grammar import make, value_rule
from .ir import BOOL, DTYPES, FLOATS, width
from .scope import choose_type

INTEGER_OPS = {
    **{"addi": 8, "subi": 4, "xori": 4, "muli": 4, "andi": 1, "ori": 1},
    **dict.fromkeys(
        ("minsi", "maxsi", "minui", "maxui", "shli", "shrsi", "shrui"), 0.7
    ),
    **dict.fromkeys(("divsi", "divui", "remsi", "remui"), 0.6),
    **dict.fromkeys(("ceildivsi", "ceildivui", "floordivsi"), 0.4),
}
EXTREMES = ("maximumf", "minimumf", "maxnumf", "minnumf")
ROUNDINGS = ("floor", "ceil", "trunc", "round", "roundeven")
INTEGER_PREDICATES = [
    "slt",
    "sle",
    "sgt",
    "sge",
    "ult",
    "ule",
    "ugt",
    "uge",
    "eq",
    "ne",
]
FLOAT_PREDICATES = [
    "olt",
    "ole",
    "ogt",
    "oge",
    "oeq",
    "one",
    "ord",
    "ult",
    "ule",
    "ugt",
    "uge",
    "ueq",
    "une",
    "uno",
]
FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "tanh", "sinh")},
    **{name: getattr(np, name) for name in ("cosh", "log", "log2", "log10", "log1p")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "cbrt")},
    **{f"a{n}": getattr(np, f"arc{n}") for n in ("sin", "cos", "tan")},
    **{f"a{n}": getattr(np, f"arc{n}") for n in ("sinh", "cosh", "tanh")},
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
FUNCTION_BOUND = 3


def make_two(s, c, type):
    return make(s, c["left"], type), make(s, c["right"], type)


@value_rule(lambda s, type: 12 * type.is_integer)
def combine_integers(s, c, type):
    logical = {"xori": 1, "andi": 1, "ori": 1}
    is_logical = type.element == "i1" and not c.chance("arithmetic", 0.2)
    name = c.pick("integer op", logical if is_logical else INTEGER_OPS)
    return s.apply(f"arith.{name}", *make_two(s, c, type))


@value_rule(lambda s, type: 1.5 * type.is_integer)
def count_bits_or_widen(s, c, type):
    unary = ("absi", "ctlz", "cttz", "ctpop")
    extended = ("mulsi_extended", "mului_extended", "addui_extended")
    name = c.pick("rare integer op", (*unary, "ipowi", *extended))
    if name in unary:
        return s.apply(f"math.{name}", make(s, c["left"], type))
    a, b = make_two(s, c, type)
    if name == "ipowi":
        return s.apply("math.ipowi", a, b)
    high = type.of("i1") if name == "addui_extended" else type
    types = f"{type}, {high}" if name == "addui_extended" else type
    low, high = s.ops([type, high], f"arith.{name} {a}, {b} : {types}")
    return s.apply("arith.xori", low, cast_integer(s, high, type.element, True))


@value_rule(lambda s, type: 25 * (type.element == "i1"))
def compare(s, c, type):
    operand = choose_type(c, type.shape)
    if operand.is_real and c.chance("classifies", 0.3):
        name = c.pick("class", ("isnan", "isinf", "isfinite", "isnormal"))
        return s.op(type, f"math.{name} {make(s, c['left'], operand)} : {operand}")
    predicates = INTEGER_PREDICATES if operand.is_integer else FLOAT_PREDICATES
    return s.compare(c.pick("predicate", predicates), *make_two(s, c, operand))


@value_rule(lambda s, type: 2.5)
def select(s, c, type):
    test = BOOL if c.chance("uniform", 0.25) else type.of("i1")
    return s.select(make(s, c["test"], test), *make_two(s, c, type))


@value_rule(lambda s, type: 4)
def change_type(s, c, type):
    return convert(s, c, make(s, c["left"], choose_type(c, type.shape)), type)


def add(s, a, b, name="addf"):
    if a.type.is_integer:
        return s.apply("arith.addi", a, b)
    bound = a.type.bound + b.type.bound if a.type.is_whole else None
    return s.apply(f"arith.{name}", a, b, type=a.type.of(a.type.element, bound))


def make_factors(s, c, type):
    """Two whole floats, and the type of their product."""
    root = type.of(type.element, math.isqrt(type.exact_bound))
    a, b = make_two(s, c, root)
    return a, b, type.of(type.element, a.type.bound * b.type.bound)


@value_rule(lambda s, type: 13 * type.is_whole)
def combine_whole_floats(s, c, type):
    sums = {"addf": 6, "subf": 3, "mulf": 5, "fma": 1} if type.bound > 1 else {}
    name = c.pick(
        "whole op", {"negf": 0.7, "absf": 0.5, **dict.fromkeys(EXTREMES, 0.7), **sums}
    )
    if name in ("addf", "subf"):
        return add(s, *make_two(s, c, type.share(2)), name)
    if name == "mulf":
        a, b, product = make_factors(s, c, type)
        return s.apply("arith.mulf", a, b, type=product)
    if name == "fma":
        a, b, product = make_factors(s, c, type.share(2))
        term = make(s, c["term"], type.share(2))
        total = type.of(type.element, product.bound + term.type.bound)
        return s.apply("math.fma", a, b, term, type=total)
    if name in EXTREMES:
        return s.apply(f"arith.{name}", *make_two(s, c, type))
    name = "arith.negf" if name == "negf" else "math.absf"
    return s.apply(name, make(s, c["left"], type))


def drop_nan(s, value):
    """The sign and payload of a NaN are unspecified."""
    return s.select(s.compare("ord", value, value), value, s.constant(1, value.type))


@value_rule(lambda s, type: 14 * type.is_real)
def combine_real_floats(s, c, type):
    binary = {"addf": 4, "subf": 2, "mulf": 3, "divf": 2, "remf": 0.2}
    binary |= dict.fromkeys(EXTREMES, 0.6)
    unary = {"negf": 1, "absf": 0.5, "sqrt": 1, **dict.fromkeys(ROUNDINGS, 0.4)}
    name = c.pick("real op", {**binary, **unary, "fma": 1, "copysign": 0.5})
    if name in unary:
        name = "arith.negf" if name == "negf" else f"math.{name}"
        return s.apply(name, make(s, c["left"], type))
    a, b = make_two(s, c, type)
    if name == "fma":
        return s.apply("math.fma", a, b, make(s, c["term"], type))
    if name == "copysign":
        return s.apply("math.copysign", a, drop_nan(s, b))
    result = s.apply(f"arith.{name}", a, b)
    # This keeps a product from fusing with a later sum.
    return (
        drop_nan(s, result) if name == "mulf" and width(type.element) > 16 else result
    )


@value_rule(
    lambda s, type: (
        0.7 * (not type.is_whole and type.element not in ("i1", "i8", "index"))
    )
)
def bitcast(s, c, type):
    bits = width(type.element)
    if type.is_real:
        source = make(s, c["left"], type.of(f"i{bits}"))
        return drop_nan(s, s.cast("arith.bitcast", source, type))
    element = c.pick("float", [each for each in FLOATS if width(each) == bits])
    source = drop_nan(s, make(s, c["left"], type.of(element)))
    return s.cast("arith.bitcast", source, type)


@functools.cache
def find_safe_scale(name, element):
    """A power of two that puts no result near a tie, where its error could show."""
    ulps = 2 if width(element) == 16 else 16
    error = ulps * float(ml_dtypes.finfo(DTYPES[element]).eps)
    with np.errstate(all="ignore"):
        exact = FUNCTIONS[name](np.arange(-FUNCTION_BOUND, FUNCTION_BOUND + 1.0))
    exact = np.abs(exact[np.isfinite(exact)])
    scales = (2.0**power for power in range(6, -12, -1))
    return next(
        scale
        for scale in scales
        if np.all(np.abs(exact * scale % 1 - 0.5) > exact * scale * error)
    )


@value_rule(lambda s, type: 1.2)
def apply_function(s, c, type):
    """Rounding hides the error of a math function, which other tests bound."""
    name = c.pick("function", list(FUNCTIONS), [6, *[1] * (len(FUNCTIONS) - 1)])
    real = type.of(c.pick("float", {"f32": 5, "f16": 1, "bf16": 1, "f64": 0.5}))
    argument = make(s, c["left"], real.of(real.element, FUNCTION_BOUND))
    if name == "rsqrt":
        argument = convert(s, c["unsigned zero"], argument, real)
    result = s.apply(f"math.{name}", argument, type=real)
    scale = s.constant(find_safe_scale(name, real.element), real)
    result = s.apply("math.roundeven", s.apply("arith.mulf", result, scale))
    return convert(s, c, s.cast("arith.fptosi", result, type.of("i32")), type)
