"""The public Python names and their parameters. See README.md."""

import importlib
import inspect
from pathlib import Path

MODULES = ["kernelc", "kernelc.jax", "kernelc.masks", "kernelc.ops"]


def describe(name, member):
    if not inspect.isfunction(member):
        return name
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(member).parameters.values()
    ]
    return f"{name}{inspect.Signature(parameters)}"


def list_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            member, path = getattr(module, name), f"{module.__name__}.{name}"
            yield describe(path, member)
            if inspect.isclass(member):
                own = vars(member).get("__dataclass_fields__", {}) | vars(member)
                for key, value in sorted(own.items()):
                    if key == "__call__" or not key.startswith("_"):
                        yield describe(f"{path}.{key}", value)


def test_the_public_names_are_those_listed():
    frozen = Path(__file__).with_name("python-names.txt")
    assert list(list_names()) == frozen.read_text().splitlines()
