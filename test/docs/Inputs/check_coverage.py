"""Imports all of JAX, and compares the primitives that then exist with the page."""

import contextlib
import gc
import importlib
import re
import sys
import warnings
from pathlib import Path

import jax
from jax.extend.core import Primitive

from kernelc.jax._jax import primitive_name

source = Path(sys.argv[1])
page = (source / "docs/coverage.md").read_text()

warnings.simplefilter("ignore")
root = Path(jax.__path__[0])
for file in sorted(root.rglob("*.py"), reverse=True):
    parts = file.relative_to(root).with_suffix("").parts
    if parts[0] in ("_src", "experimental") and not {"jax2tf", "examples"} & {*parts}:
        # Some modules need packages that JAX does not install.
        with contextlib.suppress(ImportError):
            importlib.import_module(".".join(["jax", *parts]).removesuffix(".__init__"))

objects = gc.get_objects()
defined = [primitive_name(x) for x in objects if issubclass(type(x), Primitive)]
rows = re.findall(r"^\| [\w ]+ \| ((?:`\S+` ?)+)[:|]", page, re.M)
listed = re.findall(r"`(\S+)`", " ".join(rows))
assert sorted(listed) == sorted(defined), set(listed) ^ set(defined)

home_made = Primitive("home_made")
sys.dont_write_bytecode = True
sys.path.insert(0, str(source / "scripts"))
assert importlib.import_module("pallas_coverage").describe_coverage() == page
