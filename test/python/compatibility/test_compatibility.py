"""Files that earlier builds wrote or accepted still load and run. See README.md."""

import json
import platform
import re
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy the name bfloat16)
import numpy as np
import pytest

import kernelc
import tools

FOLDER = Path(__file__).parent
SOURCES = sorted(path.name for path in FOLDER.glob("*.mlir"))
MODULES = sorted(path.name.split(".")[0] for path in FOLDER.glob("*.x86_64.kmod"))
GPUS = ["sim:sm_80", "sim:sm_90a"]


def to_array(stored):
    return np.array(stored["values"], stored["dtype"]).reshape(stored["shape"])


def check_results(module, name, capsys):
    cases = json.loads((FOLDER / f"{name.split('.')[0]}.json").read_text())
    assert list(module) == list(cases)
    for kernel, case in cases.items():
        for is_traced in {False, bool(case["traced"])}:
            inputs = [to_array(stored) for stored in case["inputs"]]
            if is_traced:
                with kernelc.trace() as trace:
                    outputs = module[kernel](*inputs)
                traced = [[v.label, v.value, list(v.point)] for v in trace.values]
                assert traced == case["traced"]
            else:
                outputs = module[kernel](*inputs)
            outputs = [outputs] if isinstance(outputs, np.ndarray) else outputs or []
            for got, stored in zip(outputs, case["outputs"], strict=True):
                np.testing.assert_array_equal(
                    got, to_array(stored), kernel, strict=True
                )
            assert capsys.readouterr().out == case["printed"]


@pytest.mark.parametrize("device", ["interp", "cpu", *GPUS])
@pytest.mark.parametrize("name", [each for each in SOURCES if "generic" not in each])
def test_frozen_ir_gives_its_results(name, device, capsys):
    check_results(kernelc.compile(FOLDER / name, device), name, capsys)


@pytest.mark.parametrize("name", [each for each in SOURCES if "generic" in each])
def test_frozen_generic_ir_means_the_same(name, capsys):
    check_results(kernelc.compile(FOLDER / name, "interp"), name, capsys)
    custom = FOLDER / name.replace(".generic", "")
    assert print_generic(FOLDER / name) == print_generic(custom)


@pytest.mark.parametrize("device", ["cpu", *GPUS])
@pytest.mark.parametrize("name", MODULES)
def test_stored_code_gives_its_results(name, device, capsys):
    architecture = platform.machine() if device == "cpu" else "x86_64"
    module = kernelc.load(FOLDER / f"{name}.{architecture}.kmod", device)
    check_results(module, name, capsys)
    with pytest.raises(kernelc.LaunchError, match=r"^version1.mlir:\d+:5: .* is NaN"):
        module.survey(np.full(5, np.nan, "f4"), np.int32(1), np.zeros(2, "i4"))


@pytest.mark.parametrize("isa", ["generic", "avx2", "avx512"])
@pytest.mark.parametrize("name", MODULES)
def test_stored_code_for_lower_levels_does_too(name, isa, capsys, monkeypatch):
    monkeypatch.setenv("KERNELC_CPU_ISA", isa)
    module = kernelc.load(FOLDER / f"{name}.{platform.machine()}.kmod")
    check_results(module, name, capsys)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.kmod")), ids=lambda p: p.name)
def test_the_ir_of_a_stored_module_gives_its_results(path, capsys):
    check_results(kernelc.compile(path, "interp"), path.name, capsys)


def print_generic(path):
    return tools.run("kernel-opt", path, "--mlir-print-op-generic").stdout


def read_generated(name):
    return (tools.BUILD / "include/Dialect/Kernel/IR" / name).read_text()


def list_features():
    """Yields each part of the dialect, and a pattern for it in the generic form."""
    header = read_generated("Ops.h.inc")
    attributes = r"getAttributeNames\(\) \{(.*?);"
    name = r'getOperationName\(\) \{\s*return [\w:]*\("(.*?)"'
    ops = re.findall(f"{attributes}.*?{name}", header, re.S)
    assert len(ops) == header.count("getOperationName() {") > 40
    for names, op in ops:
        yield op, rf'"{op}"\('
        for attribute in re.findall(r'"(\w+)"', names):
            yield f"{attribute} of {op}", rf'"{op}"\(.*<{{(.*, )?{attribute}\b'
    for sign, file in [("#", "Attributes.h.inc"), ("!", "Types.h.inc")]:
        mnemonics = re.findall(r'return \{"(\w+)"\}', read_generated(file))
        assert mnemonics
        for mnemonic in mnemonics:
            yield f"{sign}kernel.{mnemonic}", rf"{sign}kernel[.<]{mnemonic}\b"
    cases = re.findall(r'case (\S+): return "(\w+)"', read_generated("Enums.cpp.inc"))
    assert cases
    for case, keyword in cases:
        yield case, rf"#kernel[^<]*<([^<>]*[ ,])?{keyword}[,>]"


def test_everything_in_the_dialect_has_a_fixture():
    text = "".join(print_generic(FOLDER / name) for name in SOURCES)
    missing = [
        what for what, pattern in list_features() if not re.search(pattern, text)
    ]
    assert not missing
