"""The type stubs describe the extension modules."""

import ast
import importlib
import inspect

import pytest

import tools

STUBS = {
    "kernelc._runtime": "_runtime.pyi",
    "kernelc._compiler": "_compiler/__init__.pyi",
}


def describe_stub(body):
    """Gives each name its members, "property", or its number of parameters."""
    names = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            names[node.name] = describe_stub(node.body)
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            if "property" in map(ast.unparse, node.decorator_list):
                names[node.name] = "property"
            else:
                names[node.name] = len(node.args.posonlyargs + node.args.args)
    return names


def describe_extension(scope):
    names = {}
    for name, member in vars(scope).items():
        if name.startswith("_") or inspect.ismodule(member):
            continue
        if inspect.isclass(member):
            names[name] = describe_extension(member)
        elif isinstance(member, property):
            names[name] = "property"
        else:
            ((signature, *_),) = member.__nb_signature__
            names |= describe_stub(ast.parse(signature + ": ...").body)
    return names


@pytest.mark.parametrize("module", STUBS)
def test_stub_matches(module):
    stub = ast.parse((tools.ROOT / "python/kernelc" / STUBS[module]).read_text())
    assert describe_stub(stub.body) == describe_extension(
        importlib.import_module(module)
    )
