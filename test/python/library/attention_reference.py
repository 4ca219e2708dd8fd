"""Attention and its masks by their definitions, as whole matrices in f64."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kernelc import masks


@dataclass(frozen=True)
class Rule:
    """A mask of the library, beside what it should mean."""

    mask: masks.Mask
    holds: Callable
    """Of a column of query positions and a row of key positions."""

    def __and__(self, other):
        return Rule(
            self.mask & other.mask, lambda q, k: self.holds(q, k) & other.holds(q, k)
        )

    def __or__(self, other):
        return Rule(
            self.mask | other.mask, lambda q, k: self.holds(q, k) | other.holds(q, k)
        )

    def tabulate(self, q_len, kv_len):
        return self.holds(*np.ogrid[:q_len, :kv_len])


def causal(offset=0):
    return Rule(masks.causal(offset), lambda q, k: k - q <= offset)


def local(left, right, offset=0):
    lowest = -np.inf if left is None else offset - left
    highest = np.inf if right is None else offset + right
    return Rule(
        masks.local(left, right, offset),
        lambda q, k: (lowest <= k - q) & (k - q <= highest),
    )


def chunked(size):
    return Rule(
        masks.chunked_causal(size), lambda q, k: (k <= q) & (k // size == q // size)
    )


def dense(array):
    return Rule(masks.dense(array), lambda q, k: array)


def per_head(rules):
    return Rule(
        masks.per_head(rule.mask for rule in rules),
        lambda q, k: np.stack([rule.holds(q, k) for rule in rules]),
    )


def patchy(shape, seed=0, patch=128):
    """Bools in square patches: some all false, some all true and some mixed."""
    random = np.random.default_rng(seed)
    counts = [-(-extent // patch) for extent in shape[-2:]]
    odds = random.choice([0, 0.5, 1], (*shape[:-2], *counts))
    odds = odds.repeat(patch, -2).repeat(patch, -1)
    return random.random(shape) < odds[..., : shape[-2], : shape[-1]]


class Attention:
    """`out` and `lse`, and the gradients on request."""

    def __init__(
        self,
        q,
        k,
        v,
        rule=None,
        scale=None,
        *,
        q_segment_ids=None,
        kv_segment_ids=None,
        soft_cap=None,
        sinks=None,
    ):
        self.kv_heads = k.shape[1]
        self.group = q.shape[1] // self.kv_heads
        self.q = q.astype(np.float64)
        self.k, self.v = (x.astype(np.float64).repeat(self.group, 1) for x in (k, v))
        self.scale = q.shape[-1] ** -0.5 if scale is None else scale

        logits = self.scale * self.q @ self.k.mT
        self.slope = 1
        if soft_cap is not None:
            self.slope = np.cosh(logits / soft_cap) ** -2
            logits = soft_cap * np.tanh(logits / soft_cap)
        allowed = rule.tabulate(q.shape[2], k.shape[2]) if rule else True
        if q_segment_ids is not None:
            same = q_segment_ids[:, None, :, None] == kv_segment_ids[:, None, None, :]
            allowed = allowed & same
        logits = np.where(allowed, logits, -np.inf)

        self.has_sinks = sinks is not None
        sinks = sinks.astype(np.float64)[:, None] if self.has_sinks else -np.inf
        of_keys = np.logaddexp.reduce(logits, -1, initial=-np.inf)
        self.lse = np.logaddexp(of_keys, sinks)
        shift = np.where(np.isinf(self.lse), 0, self.lse)
        self.weights = np.exp(logits - shift[..., None])
        self.sink_weights = np.exp(sinks - shift)
        self.out = self.weights @ self.v

    def find_gradients(self, d_out, d_lse=0):
        """Those of q, k, v and any sinks."""
        d_out = d_out.astype(np.float64)
        mean = (self.out * d_out).sum(-1) - d_lse
        d_logits = self.weights * (d_out @ self.v.mT - mean[..., None])
        d_products = d_logits * self.slope * self.scale

        def over_groups(x):
            return x.reshape(len(x), self.kv_heads, self.group, *x.shape[2:]).sum(2)

        gradients = [
            d_products @ self.k,
            over_groups(d_products.mT @ self.q),
            over_groups(self.weights.mT @ d_out),
        ]
        if self.has_sinks:
            gradients.append(-(self.sink_weights * mean).sum((0, 2)))
        return gradients
