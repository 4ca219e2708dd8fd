"""Matmul, softmax and the norms in f64, with their gradients."""

import numpy as np
from library_support import wide


def softmax(x):
    x = wide(x)
    weights = np.exp(x - x.max(-1, keepdims=True, initial=-np.inf))
    return weights / weights.sum(-1, keepdims=True)


def softmax_gradient(y, dy):
    y, dy = wide(y), wide(dy)
    return y * (dy - (y * dy).sum(-1, keepdims=True))


def _normalize(name, x, eps):
    x = wide(x)
    if name == "layer_norm":
        x = x - x.mean(-1, keepdims=True)
    scale = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + eps)
    return x * scale, scale


def norm(name, x, weight, bias=None, eps=1e-5):
    result = _normalize(name, x, eps)[0] * wide(weight)
    return result if bias is None else result + wide(bias)


def norm_gradients(name, x, weight, dy, eps=1e-5):
    """Those of x, weight and bias."""
    normalized, scale = _normalize(name, x, eps)
    dy = wide(dy)
    weighted = dy * wide(weight)
    dx = weighted - normalized * (weighted * normalized).mean(-1, keepdims=True)
    if name == "layer_norm":
        dx -= weighted.mean(-1, keepdims=True)
    rows = tuple(range(dy.ndim - 1))
    return dx * scale, (dy * normalized).sum(rows), dy.sum(rows)


def matmul_gradients(a, b, dc):
    """By PyTorch, which knows the rules for batches and vectors."""
    import torch

    a, b = (torch.tensor(wide(x), requires_grad=True) for x in (a, b))
    gradients = torch.autograd.grad(a @ b, (a, b), torch.tensor(wide(dc)))
    return [gradient.numpy() for gradient in gradients]
