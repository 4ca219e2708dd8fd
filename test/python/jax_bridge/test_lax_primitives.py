"""Compares Pallas kernels of each value primitive with plain JAX.

The cases are in lax_cases/. Compiling dominates, so one kernel runs a whole group.
"""

import functools
import importlib
import re
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax._src.lax import linalg
from jax.experimental import pallas as pl
from jax.experimental import sparse
from jax.extend import core
from lax_cases import GROUPS

import kernelc.jax
from kernelc.jax import _lowering

XLA_OPTIONS = {
    # The references must round as JAX defines.
    "xla_allow_excess_precision": False,
    # These make them compile several times faster. The fusion emitters also take
    # exponential time to run Threefry 4x32.
    "xla_backend_optimization_level": 0,
    "xla_cpu_use_fusion_emitters": False,
    "xla_llvm_disable_expensive_passes": True,
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def pytest_generate_tests(metafunc):
    if "group" in metafunc.fixturenames:
        groups = [
            g for g in GROUPS if g.by_default or metafunc.config.getoption("--full")
        ]
        metafunc.parametrize("group", groups, ids=lambda group: group.name)


def as_kernel(function, *inputs, **options):
    """A `pallas_call` that gives the leaves of `function(*inputs)`."""

    def kernel(*refs):
        results = function(*jax.tree.map(lambda ref: ref[...], refs[: len(inputs)]))
        for ref, result in zip(
            refs[len(inputs) :], jax.tree.leaves(results), strict=True
        ):
            ref[...] = result

    shapes = jax.tree.leaves(jax.eval_shape(function, *inputs))
    return pl.pallas_call(
        kernel, [jax.ShapeDtypeStruct(s.shape, s.dtype) for s in shapes], **options
    )


def is_float(array):
    return jnp.issubdtype(array.dtype, jnp.floating)


def reference_results(cases, x64):
    """The leaves of what each case should give."""

    def inputs(case):
        widens = x64 and case.ulps is not None
        return [x.astype(float) if widens and is_float(x) else x for x in case.inputs]

    def evaluate(all_inputs):
        pairs = zip(cases, all_inputs, strict=True)
        return [None if c.reference else c.function(*xs) for c, xs in pairs]

    from_xla = jax.jit(evaluate, compiler_options=XLA_OPTIONS)([*map(inputs, cases)])
    return [
        jax.tree.leaves(case.reference(*inputs(case)) if case.reference else results)
        for case, results in zip(cases, from_xla, strict=True)
    ]


def find_wrong(case, actual, expected):
    """Marks the elements that are wrong. Zeros have signs, and NaNs do not."""
    if not is_float(actual):
        return actual != expected
    info = jnp.finfo(actual.dtype)
    rounded = expected.astype(actual.dtype).astype(float)
    actual, expected = actual.astype(float), expected.astype(float)
    right = (actual == rounded) & (np.signbit(actual) == np.signbit(rounded))
    right |= np.isnan(actual) & np.isnan(expected)
    if case.ulps is not None:
        _, exponent = np.frexp(
            np.maximum(abs(expected), max(case.scale, float(info.tiny)))
        )
        close = abs(actual - expected) <= np.ldexp(
            float(case.ulps), exponent - 1 - info.nmant
        )
        right |= close & ((expected != 0) | (case.scale != 0))
    if info.bits != 16 or info.nexp == 8:
        # XLA flushes subnormal results, and so may `exp`.
        subnormal = [(x != 0) & (abs(x) < float(info.tiny)) for x in (actual, expected)]
        right |= subnormal[0] & (expected == 0)
        right |= subnormal[1] & (actual == 0) & (case.ulps is not None)
    return ~right


def describe(case, actual, expected):
    """What is wrong with one result, if anything."""
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, not {expected.shape}"
    wrong = np.argwhere(find_wrong(case, actual, expected))
    samples = [
        f"{actual[at]!s}, not {expected[at]!s}, at {at}"
        + "".join(f" | {x[at]!s}" for x in case.inputs if x.shape == actual.shape)
        for at in map(tuple, wrong[:4].tolist())
    ]
    return "\n    ".join([f"{len(wrong)} wrong", *samples]) if samples else None


class Suite:
    """The kernel of a group, traced once for all devices."""

    def __init__(self, group):
        self.x64 = group.x64
        self.cases = list(group.make_cases())
        self.inputs = list({id(x): x for c in self.cases for x in c.inputs}.values())
        with jax.enable_x64(self.x64):
            self.kernel = as_kernel(self.evaluate, *self.inputs)
        self.lowered = {}
        self.rules_used = set()

    def evaluate(self, *arrays):
        by_id = dict(zip(map(id, self.inputs), arrays, strict=True))
        return [c.function(*(by_id[id(x)] for x in c.inputs)) for c in self.cases]

    def lower(self, device):
        rules_used = self.rules_used

        class RecordedRules(dict):
            def __getitem__(self, name):
                rules_used.add(name)
                return super().__getitem__(name)

        if device not in self.lowered:
            with (
                jax.enable_x64(self.x64),
                kernelc.jax.use(device),
                mock.patch.object(_lowering, "_RULES", RecordedRules(_lowering._RULES)),
            ):
                self.lowered[device] = jax.jit(self.kernel).lower(*self.inputs)
        return self.lowered[device]

    @functools.cached_property
    def expected(self):
        with jax.enable_x64(self.x64):
            return reference_results(self.cases, self.x64)

    def failures(self, device):
        with jax.enable_x64(self.x64):
            results = self.lower(device).compile()(*self.inputs)
        expected = [
            (case, position, leaf)
            for case, leaves in zip(self.cases, self.expected, strict=True)
            for position, leaf in enumerate(leaves)
        ]
        for actual, (case, position, leaf) in zip(results, expected, strict=True):
            if fault := describe(case, np.asarray(actual), np.asarray(leaf)):
                yield f"{case.name} (result {position}): {fault}"


suite_of = functools.cache(Suite)


def test_agrees_with_jax(group, full):
    """All devices are in one test, so that workers share the reference."""
    suite = suite_of(group)
    devices = ["interp", "cpu", *(["sim:sm_80"] if full else [])]
    failures = [f"{d}: {fault}" for d in devices for fault in suite.failures(d)]
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def kernel_ops(capsys, function, *shapes):
    """The names of the ops that a function of f32 arrays is lowered to."""
    inputs = [jax.ShapeDtypeStruct(shape, "float32") for shape in shapes]
    with kernelc.jax.use("interp"):
        jax.jit(as_kernel(function, *inputs, debug=True)).lower(*inputs)
    _, kernel = capsys.readouterr().out.split("kernel.func")
    return re.findall(r"\b(?:kernel|arith|math|scf)\.\w+", kernel)


def test_ir_does_not_grow_with_the_block(capsys):
    def everything(x):
        n, rows = len(x), x[0].astype("int32")
        return [
            jnp.sort(x),
            lax.top_k(x, n // 8),
            x[rows].at[rows].add(x),
            jnp.tile(x, (n, 1)),
            lax.pad(x, 0.0, [(n, -1, n), (0, 0, 0)]),
            lax.reduce_window(x, 0.0, lax.add, (n // 2, n // 2), (1, 1)),
            lax.conv(x[None], x[:, :, None] * x[0, : n // 2], (1,), "SAME"),
            jnp.linalg.solve(jnp.linalg.cholesky(x), x),
            lax.linalg.householder_product(x, x[0]),
            jax.random.bits(jax.random.key(rows[0]), x.shape),
        ]

    small, large = (kernel_ops(capsys, everything, (n, n)) for n in (16, 200))
    assert "kernel.gather" in small
    assert small == large


@pytest.mark.parametrize("formula", ["ik,kj", "ik,jk", "ki,kj", "bki,bjk"])
def test_transposed_dots_move_no_data(capsys, formula):
    lhs, rhs = formula.split(",")
    batch = [0] * ("b" in lhs)
    numbers = ([lhs.index("k")], [rhs.index("k")]), (batch, batch)
    dot = functools.partial(lax.dot_general, dimension_numbers=numbers)
    ops = kernel_ops(capsys, dot, [8] * len(lhs), [8] * len(rhs))
    assert "kernel.dot" in ops
    assert not {"kernel.transpose", "kernel.reshape"} & set(ops)


REFUSED = {
    "complex": (lambda x: abs(lax.complex(x, x)), "no complex numbers"),
    "conj": (lambda x: lax.conj(x).real, "no complex numbers"),
    "fft": (lambda x: jnp.fft.rfft(x).real, "no complex numbers"),
    "convert_element_type": (
        lambda x: x.astype(jnp.float4_e2m1fn).astype(x.dtype),
        "no element type float4_e2m1fn",
    ),
    "bitcast_convert_type": (
        lambda x: lax.bitcast_convert_type(x, jnp.int4).astype(x.dtype),
        "integers of under 8 bits",
    ),
    "rng_uniform": (lambda x: lax.rng_uniform(x[0], x[1], (8,)), "use jax.random"),
    "rng_bit_generator": (
        lambda x: lax.rng_bit_generator(
            x[:4].astype("uint32"), (8,), algorithm=lax.RandomAlgorithm.RNG_THREE_FRY
        ),
        "Philox",
    ),
    "eig": (lambda x: jnp.linalg.eigvals(jnp.diag(x)).real, "outside the kernel"),
    "eigh": (lambda x: jnp.linalg.eigvalsh(jnp.diag(x)), "outside the kernel"),
    "geqp3": (lambda x: linalg.geqp3(x[None], x.astype("int32")), "outside the kernel"),
    "geqrf": (lambda x: linalg.geqrf(x[None]), "outside the kernel"),
    "hessenberg": (lambda x: lax.linalg.hessenberg(jnp.diag(x)), "outside the kernel"),
    "qr": (lambda x: jnp.linalg.qr(x[None]), "outside the kernel"),
    "schur": (lambda x: lax.linalg.schur(jnp.diag(x)), "outside the kernel"),
    "svd": (lambda x: jnp.linalg.svd(x[None]), "outside the kernel"),
    "tridiagonal": (lambda x: linalg.tridiagonal(jnp.diag(x)), "outside the kernel"),
    "cholesky_update": (
        lambda x: linalg.cholesky_update(jnp.diag(x), x),
        "use cholesky",
    ),
    "bcoo_fromdense": (lambda x: sparse.BCOO.fromdense(x, nse=8) @ x, "no sparse"),
}


@pytest.mark.parametrize("primitive", REFUSED)
def test_refusal_names_the_primitive_and_the_line(primitive):
    function, reason = REFUSED[primitive]
    x = np.ones(8, "float32")
    line = f"{re.escape(__file__)}:{function.__code__.co_firstlineno}"
    with (
        kernelc.jax.use("interp"),
        pytest.raises(
            kernelc.jax.UnsupportedError,
            match=f"{line}:.*cannot compile '{primitive}': .*{reason}",
        ),
    ):
        as_kernel(function, x)(x)


SPARSE = {
    value.name
    for name in ("_lowerings", "api", "bcoo", "bcsr", "coo", "csr", "linalg")
    for value in vars(importlib.import_module(f"{sparse.__name__}.{name}")).values()
    if isinstance(value, core.Primitive)
}


def test_every_sparse_primitive_is_refused():
    """Rules go by name, so a namesake spares each one operands of its own kind."""
    assert {"csr_matvec", "spsolve"} < SPARSE
    x = np.ones(8, "float32")
    for name in SPARSE:
        namesake = core.Primitive(name)
        namesake.def_abstract_eval(lambda x: x)
        with (
            kernelc.jax.use("interp"),
            pytest.raises(kernelc.jax.UnsupportedError, match="no sparse arrays"),
        ):
            as_kernel(namesake.bind, x)(x)


def test_every_value_rule_has_a_case():
    families = """conversions dots elementwise expansions float_bits indexing linear_algebra
        random reductions refusals shapes slicing sorting special windows"""
    modules = {f"kernelc.jax._primitives.{name}" for name in families.split()}
    rules = {name for name, f in _lowering._RULES.items() if f.__module__ in modules}
    assert {_lowering._RULES[name].__module__ for name in rules} == modules
    untested = rules - REFUSED.keys() - SPARSE
    for group in GROUPS:
        if group.by_default and untested:
            suite_of(group).lower("interp")
            untested -= suite_of(group).rules_used
    assert not untested
