"""Value primitives that no kernel can hold, and why."""

from typing import Any, NoReturn

from kernelc.jax._errors import UnsupportedError
from kernelc.jax._lowering import Context, rule

_FACTORISATIONS = "eig eigh geqp3 geqrf hessenberg qr schur svd tridiagonal"
_SPARSE = """
    bcoo_dot_general bcoo_dot_general_sampled bcoo_extract bcoo_fromdense
    bcoo_sort_indices bcoo_spdot_general bcoo_sum_duplicates bcoo_todense bcoo_transpose
    bcsr_dot_general bcsr_extract bcsr_fromdense bcsr_todense
    coo_fromdense coo_matmat coo_matvec coo_spmm coo_spmv coo_todense
    csr_fromdense csr_matmat csr_matvec csr_spmm csr_spmv csr_todense
    spsolve todense
"""

_REASONS = {
    **dict.fromkeys(("complex", "conj", "fft"), "kernels have no complex numbers"),
    "rng_uniform": "it draws on XLA's hidden state; use jax.random",
    **dict.fromkeys(
        _FACTORISATIONS.split(),
        "XLA calls a library for it; compute it outside the kernel",
    ),
    "cholesky_update": "JAX unrolls it by rows; use cholesky on the updated matrix",
    **dict.fromkeys(
        _SPARSE.split(),
        "kernels have no sparse arrays; use dense ones, or gather by the indices",
    ),
}


@rule(*_REASONS)
def _refuse(ctx: Context, *operands: Any, **_: Any) -> NoReturn:
    raise UnsupportedError(_REASONS[ctx.name])
