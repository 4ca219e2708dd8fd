"""The two recursive steps: `make` a value of a given type, and `act` on memory.

Other modules add the rules. Throughout, `s` is a `Scope` and `c` is `Choices`.
"""

from dataclasses import dataclass
from types import FunctionType

import numpy as np

from . import arrays
from .conversions import convert
from .ir import width

# Past either, only leaves are made.
MOST_DEPTH = 5
MOST_OPS = 60


@dataclass(frozen=True)
class Rule:
    write: FunctionType
    weigh: FunctionType
    is_leaf: bool


VALUE_RULES = []
ACTION_RULES = []


def value_rule(weigh, *, leaf=False):
    """Adds `write(s, c, type)`. `weigh(s, type)` is 0 where it does not apply."""
    return lambda write: VALUE_RULES.append(Rule(write, weigh, leaf)) or write


def action_rule(weigh, *, leaf=False):
    """Adds `write(s, c)`. `weigh(s)` is 0 where it does not apply."""
    return lambda write: ACTION_RULES.append(Rule(write, weigh, leaf)) or write


def has_room(kernel):
    return kernel.depth < (MOST_DEPTH if kernel.num_ops < MOST_OPS else 1)


def follow_rule(name, rules, s, c, *arguments):
    kernel = s.kernel
    growth = has_room(kernel) * 2.5 / (1 + kernel.depth) ** 1.5
    weights = [
        rule.weigh(s, *arguments) * (1 if rule.is_leaf else growth) for rule in rules
    ]
    rule = c.pick(name, rules, weights)
    kernel.depth += 1
    result = rule.write(s, c, *arguments)
    kernel.depth -= 1
    return result


def make(s, c, type):
    value = follow_rule("value", VALUE_RULES, s, c, type)
    assert value.type.fits(type), f"{value.type!r} was made for {type!r}"
    if value not in s.values:
        s.values.append(value)
    return value


def act(s, c, least, most):
    for each in c.several("actions", least, most):
        follow_rule("action", ACTION_RULES, s, each)


@action_rule(lambda s: 0.001, leaf=True)
def do_nothing(s, c):
    pass


@value_rule(lambda s, type: 0.9, leaf=True)
def make_constant(s, c, type):
    if s.has_tiles and c.chance("outside", 0.2):
        s = s.kernel.top
    if c.chance("varied", 0.3 * (1 < type.size <= 40)):
        return s.constant(arrays.draw_data(c, type), type)
    numbers = [1, 0, 2, -1, 3, 4, -5, 7]
    if type.element == "i1":
        numbers = [1, 0]
    elif type.is_whole:
        numbers = [number for number in numbers if abs(number) <= type.bound]
    elif c.chance("special", 0.2):
        numbers = arrays.list_special_values(type.element)
    elif type.is_real:
        numbers += [0.1, -1.7]
    else:
        numbers += [8, 16, width(type.element) - 1, 100]
    return s.constant(np.array(c.pick("number", numbers)), type)


def list_reusable(s, type):
    found = [value for value in s.values if value.type.shape in (type.shape, ())]
    return found[:-13:-1]


def weigh_reuse(value, type):
    same_element = value.type.element == type.element
    return (1 + 3 * same_element) * (1 + 5 * (value.type.shape == type.shape))


@value_rule(
    lambda s, type: min(
        7, sum(weigh_reuse(v, type) for v in list_reusable(s, type)) / 3
    ),
    leaf=True,
)
def reuse(s, c, type):
    values = list_reusable(s, type)
    value = c.pick("which", values, [weigh_reuse(each, type) for each in values])
    return s.broadcast(convert(s, c, value, type.shaped(value.type.shape)), type.shape)
