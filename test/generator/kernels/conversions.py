"""Turns a value into one of any other type, with a result that is defined."""

from .ir import FINITE, width


def convert(s, c, value, type):
    source = value.type
    if source.fits(type):
        return value
    if source.is_integer and type.is_integer:
        return cast_integer(s, value, type.element, c.chance("zero extends", 0.3))
    if type.is_integer:
        return to_integer(s, c, value, type)
    if source.is_integer:
        return from_integer(s, c, value, type)
    if source.is_whole != type.is_whole:
        # An integer has neither a fraction nor a sign on its zero.
        return from_integer(s, c, s.cast("arith.fptosi", value, type.of("i32")), type)
    if source.is_whole:
        value = clamp(s, value, min(type.bound, FINITE[type.element]))
    return cast_float(s, value, type.element)


def cast_integer(s, value, element, unsigned=False):
    source = value.type.element
    if source == element:
        return value
    if "index" in (source, element):
        name = "arith.index_castui" if unsigned else "arith.index_cast"
    elif width(source) > width(element):
        name = "arith.trunci"
    else:
        name = "arith.extui" if unsigned else "arith.extsi"
    return s.cast(name, value, value.type.of(element))


def cast_float(s, value, element):
    source, bound = value.type.element, value.type.bound
    if source == element:
        return value
    if width(source) == width(element):
        return cast_float(s, cast_float(s, value, "f32"), element)
    if width(source) < width(element):
        return s.cast("arith.extf", value, value.type.of(element, bound))
    # Rounding never passes a power of two.
    bound = bound and 1 << (bound - 1).bit_length()
    return s.cast("arith.truncf", value, value.type.of(element, bound))


def clamp(s, value, bound):
    """To a power of two, which every type holds exactly."""
    bound = 1 << bound.bit_length() >> 1
    if value.type.bound <= bound:
        return value
    type = value.type.of(value.type.element, bound)
    value = s.apply("arith.minimumf", value, s.constant(bound, type))
    return s.apply("arith.maximumf", value, s.constant(-bound, type), type=type)


def to_integer(s, c, value, type):
    if type.element == "i1":
        return s.compare("ogt", value, s.constant(0, value.type))
    name = "arith.fptoui" if c.chance("to unsigned", 0.25) else "arith.fptosi"
    element = "i64" if type.element == "index" else type.element
    return cast_integer(s, s.cast(name, value, type.of(element)), type.element)


def from_integer(s, c, value, type):
    unsigned = c.chance("from unsigned", 0.3)
    if value.type.element == "index":
        value = cast_integer(s, value, "i64")
    if type.is_whole:
        most = 2 ** width(value.type.element) - 1
        if most > type.exact_bound:
            most = min(type.exact_bound, c.pick("modulus", (6, 15, 100)))
            name = "arith.remui" if unsigned else "arith.remsi"
            value = s.apply(name, value, s.constant(most + 1, value.type))
            if value.type.element == "i1":
                return s.constant(0, type)
        type = type.of(type.element, most)
    return s.cast("arith.uitofp" if unsigned else "arith.sitofp", value, type)
