"""The decisions behind a kernel, as a tree that can be edited and replayed.

Any tree gives a valid kernel, and a missing decision gives the simplest option.
Shrinking therefore needs to know nothing about kernels.
"""

import random
from collections import defaultdict


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.is_tame = False
        # Each kernel likes some options and shuns others, so that rare ones meet.
        self._taste = defaultdict(lambda: self.choice((0.2, 1, 1, 3)))

    def flip(self, probability):
        if self.is_tame:
            probability = probability**2 / (probability**2 + (1 - probability) ** 2)
        return self.random() < probability

    def pick(self, name, weights):
        liked = [
            weight**2 if self.is_tame else weight * self._taste[name, option]
            for option, weight in weights.items()
        ]
        return self.choices(list(weights), liked)[0]


class Choices:
    """One node of the tree. `taken` records the decisions that were asked for."""

    def __init__(self, given, dice=None):
        self.taken = {}
        self._given = given
        self._dice = dice

    @classmethod
    def from_seed(cls, seed):
        return cls({}, Dice(seed))

    def favour_the_usual(self):
        """From here on. Some passes act only on kernels that are ordinary throughout."""
        if self._dice:
            self._dice.is_tame = True

    def __getitem__(self, name):
        child = self._make_child(self._get(name, {}))
        self._record(name, child.taken)
        return child

    def several(self, name, least, most):
        if self._dice:
            given = [{}] * self._dice.randint(least, most)
        else:
            given = self._get(name, [])[:most]
            given = given + [{}] * (least - len(given))
        children = [self._make_child(each) for each in given]
        self._record(name, [child.taken for child in children])
        return children

    def number(self, name, least, most):
        span = most - least
        drawn = self._dice.randint(0, span) if self._dice else self._get(name, 0)
        return least + self._record(name, min(drawn, span))

    def chance(self, name, probability):
        """False is the simpler answer."""
        drawn = self._dice.flip(probability) if self._dice else self._get(name, 0)
        return bool(self._record(name, int(drawn > 0 and probability > 0)))

    def pick(self, name, options, weights=None):
        """Simpler options come first. A weight of 0 rules one out.

        `options` may be a dictionary of weights.
        """
        if isinstance(options, dict):
            options, weights = list(options), list(options.values())
        weights = weights or [1] * len(options)
        allowed = [i for i, weight in enumerate(weights) if weight]
        if self._dice:
            position = self._dice.pick(name, {i: weights[i] for i in allowed})
        else:
            position = self._get(name, 0)
        if position not in allowed:
            position = allowed[0]
        return options[self._record(name, position)]

    def noise(self, name):
        """A seed for data. It is kept as text, since a smaller one is no simpler."""
        drawn = str(self._dice.getrandbits(32)) if self._dice else self._get(name, "0")
        return int(self._record(name, drawn))

    def _make_child(self, given):
        return Choices(given, self._dice)

    def _get(self, name, default):
        given = self._given.get(name)
        return given if type(given) is type(default) else default

    def _record(self, name, decision):
        assert name not in self.taken, f"{name} is decided twice"
        self.taken[name] = decision
        return decision
