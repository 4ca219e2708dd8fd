"""The kernel library, for the arrays of NumPy, PyTorch and JAX.

Each op returns the kind of array that it was given. Its `device` is "cpu",
"interp", "cuda", "sim:sm_80" or "sim:sm_90a": by default "cuda" for arrays on a
GPU, and "cpu" for the rest.
"""

from kernelc.ops._attention import attention
from kernelc.ops._autotune import autotune
from kernelc.ops._lmcache import (
    calculate_cdf,
    decode_fast_new,
    encode_fast_new,
    rotary_embedding_k_fused,
)
from kernelc.ops._matmul import matmul
from kernelc.ops._norms import layer_norm, rms_norm
from kernelc.ops._softmax import softmax

__all__ = [
    "attention",
    "autotune",
    "calculate_cdf",
    "decode_fast_new",
    "encode_fast_new",
    "layer_norm",
    "matmul",
    "rms_norm",
    "rotary_embedding_k_fused",
    "softmax",
]
