"""Prints docs/coverage.md: the bridge's rules, set against JAX's primitives.

scripts/reference.py runs this in the project's Python.
"""

import ast
import functools
import importlib
import inspect
import re
import sys
import types
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import jax
from jax.extend.core import Primitive

from kernelc.jax import (  # noqa: F401 (importing rules registers them)
    UnsupportedError,
    _jax,
    _lowering,
    _narrow,
    _pallas,
    _primitives,
)

# A primitive belongs to the innermost of these that defines it.
FAMILIES = {
    "jax._src.lax": "Values and control flow",
    "jax._src.lax.linalg": "Linear algebra",
    "jax._src.lax.parallel": "Collectives",
    "jax._src.random": "Random numbers",
    "jax._src.state": "Refs",
    "jax._src.pallas": "Pallas",
    "jax._src.pallas.triton": "Triton",
    "jax._src.pallas.mosaic": "TPU",
    "jax._src.pallas.mosaic.sc_primitives": "SparseCore",
    "jax._src.pallas.mosaic_gpu": "Mosaic GPU",
    "jax._src": "Calls, callbacks, sharding and the rest",
    "jax.experimental": "Experimental packages",
}
NEEDS_TENSORFLOW = "jax.experimental.jax2tf"
# As in `sin_p = standard_unop(...)`, and unlike an import or an alias.
DEFINITION = re.compile(r"^(\w+_p(?:_wrapper)?) *(?::[^=\n]+)?= *[\w.]+\(", re.M)

COMPILES, PARTLY, REFUSED, NO_RULE = STATUSES = (
    "Compiles",
    "Compiles in part",
    "Refused",
    "No rule",
)

INTRODUCTION = f"""\
<!-- Written by scripts/reference.py. Edit the rules in python/kernelc/jax instead. -->

# Pallas coverage

What becomes of each primitive of JAX {jax.__version__} within a [Pallas kernel](pallas.md), on every
device. Search the page for a name from an error or a jaxpr. Only errors show the prefixes
`mosaic_gpu.` and `tpu_sc.`, and a jaxpr prints `get`, `swap`, their masked forms and `addupdate`
as `<-` and `+=`.

| Status | Meaning | Count |
|---|---|---|
| {COMPILES} | It has a rule. [Primitives](primitives.md) gives results and costs | {{}} |
| {PARTLY} | Some uses raise `UnsupportedError`, with the reason shown | {{}} |
| {REFUSED} | It raises `UnsupportedError`, with the reason shown | {{}} |
| {NO_RULE} | It raises `UnsupportedError`: "kernelc has no rule for it". So do your own primitives, and `call_tf` | {{}} |

A primitive that compiles is still refused for an [element type](primitives.md) that kernels lack.
One without effects needs no rule if its results are unused, and JAX replaces some before kernelc
sees them, such as `stage`, `eval_jaxpr` and `call_hi_primitive`. `pallas_call`, `core_map` and
`mpmd_map` launch kernels, and fail only within another kernel. `pltpu.emit_pipeline` works:
it binds `emit_pipeline` only under the flag `jax_use_emit_pipeline_primitive`.
"""


def find_primitives() -> dict[str, str]:
    """The module that defines each primitive, by the name that errors give it.

    JAX keeps no list of them. Going by its source leaves out what else is imported.
    """
    root = Path(jax.__path__[0])
    homes: dict[str, str] = {}
    for file in sorted(root.rglob("*.py")):
        home = ".".join(["jax", *file.relative_to(root).with_suffix("").parts])
        if home.startswith(NEEDS_TENSORFLOW):
            continue
        for variable in DEFINITION.findall(file.read_text("utf-8")):
            value = getattr(importlib.import_module(home), variable, None)
            if isinstance(value, Primitive):
                name = _jax.primitive_name(value)
                if name in homes:
                    sys.exit(f"error: {homes[name]} and {home} both define '{name}'")
                homes[name] = home
    return homes


def find_family(home: str) -> str:
    return max((key for key in FAMILIES if f"{home}.".startswith(f"{key}.")), key=len)


@functools.cache
def parse_definitions(module: Any) -> dict[str, ast.FunctionDef | ast.ClassDef]:
    body = ast.parse(inspect.getsource(module)).body
    return {x.name: x for x in body if isinstance(x, ast.FunctionDef | ast.ClassDef)}


def spell(reason: ast.expr) -> str:
    """A message, with an ellipsis for what depends on the kernel."""
    if isinstance(reason, ast.JoinedStr):
        return "".join(map(spell, reason.values))
    return str(reason.value) if isinstance(reason, ast.Constant) else "..."


def find_reasons(
    name: str, definitions: Mapping[str, ast.AST], seen: set[str]
) -> Iterator[str]:
    """The refusals in a function, and in what it uses from its own module."""
    seen.add(name)
    for node in ast.walk(definitions[name]):
        match node:
            case ast.Call(func=ast.Name("UnsupportedError"), args=[reason]):
                yield spell(reason)
            case ast.Name(used) if used in definitions and used not in seen:
                yield from find_reasons(used, definitions, seen)


def classify(name: str, rule: Callable[..., Any] | None) -> tuple[str, str]:
    """A primitive's status, and the reasons for which it is refused."""
    if rule is None:
        return NO_RULE, ""
    definitions = parse_definitions(inspect.getmodule(rule))
    # A rule that does nothing but raise needs no equation to give its reason.
    body = definitions[rule.__name__].body
    if [type(x) for x in body[bool(rule.__doc__) :]] == [ast.Raise]:
        try:
            rule(types.SimpleNamespace(name=name))
        except UnsupportedError as error:
            return REFUSED, error.reason
    reasons = sorted(set(find_reasons(rule.__name__, definitions, set())))
    return PARTLY if reasons else COMPILES, "; ".join(reasons)


def quote(names: Iterable[str]) -> str:
    return " ".join(f"`{name}`" for name in sorted(names))


def describe_family(family: str, outcomes: Mapping[str, tuple[str, str]]) -> str:
    rows = defaultdict(list)
    for name, outcome in sorted(outcomes.items()):
        rows[outcome].append(name)
    text = f"\n## {FAMILIES[family]}\n\n| Status | In `{family}` |\n|---|---|\n"
    for status, reason in sorted(rows, key=lambda row: STATUSES.index(row[0])):
        names = quote(rows[status, reason])
        text += f"| {status} | {names}{reason and ': '}{reason} |\n"
    return text


def describe_coverage() -> str:
    homes = find_primitives()
    if unknown := (_lowering._RULES.keys() | _narrow._REFUSED) - homes.keys():
        sys.exit(f"error: the bridge names what JAX does not define: {quote(unknown)}")
    outcomes = {name: classify(name, _lowering._RULES.get(name)) for name in homes}
    statuses = [status for status, _ in outcomes.values()]
    page = INTRODUCTION.format(*map(statuses.count, STATUSES))
    for family in FAMILIES:
        members = [name for name in homes if find_family(homes[name]) == family]
        page += describe_family(family, {name: outcomes[name] for name in members})
    return (
        f"{page}\n## Narrow types\n\nThese, and a ref's `.bitcast`, are refused on "
        "[8-bit floats and 2- and 4-bit integers](pallas.md#narrow-types):\n\n"
        f"{quote(_narrow._REFUSED)}\n"
    )


if __name__ == "__main__":
    print(describe_coverage(), end="")
