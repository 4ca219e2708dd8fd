"""Whatever a name, a label or a path holds stays text in each file that shows it."""

import json
import runpy
from xml.etree import ElementTree

import numpy as np
import pytest

import kernelc
import tools

TEXTS = [
    '"},{"a": \'</text><script>&amp;]]> */ // \\ %s %n $0 é✓\n.entry x() { trap; }\r\t\\',
    '\x01\0\x7f"',
]


def quote(text):
    return '"' + "".join(f"\\{byte:02X}" for byte in text.encode()) + '"'


def get_name(text):
    return text.replace("\0", "")


def write_kernel(text):
    label, line = quote(text), quote(text.replace("{", "{{").replace("}", "}}"))
    return f"""kernel.func @{quote(get_name(text))}(%x: in [] i32) {{
      kernel.grid () {{
        %value = kernel.load %x : !kernel.ref<i32> loc({label}:1:2)
        %zero = arith.constant 0 : i32
        %is_fine = arith.cmpi sge, %value, %zero : i32
        kernel.print {line}
        kernel.trace_value {label}, %value : i32
        kernel.assert %is_fine, {label} : i1 loc({label}:3:4)
      }}
    }}"""


def list_names(path, phase):
    events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
    return {event["name"] for event in events if event["ph"] == phase}


@pytest.mark.parametrize("text", TEXTS, ids=["markup", "controls"])
@pytest.mark.parametrize("device", ["interp", "cpu", "sim:sm_80", "sim:sm_90a"])
def test_labels_come_back_as_they_were(text, device, tmp_path, capsys):
    name = get_name(text)
    kernel = kernelc.compile(write_kernel(text), device)[name]
    with kernelc.trace() as trace:
        kernel(np.int32(7))
    assert capsys.readouterr().out == text + "\n"
    assert [(v.kernel, v.label, v.value) for v in trace.values] == [(name, text, 7)]
    trace.save(tmp_path / "trace.json")
    assert list_names(tmp_path / "trace.json", "i") == {text}
    with pytest.raises(kernelc.LaunchError) as caught:
        kernel(np.int32(-1))
    assert str(caught.value) == f"{text}:3:4: assertion failed: {text}"


@pytest.mark.parametrize("text", TEXTS, ids=["markup", "controls"])
def test_the_tools_keep_labels_as_text(text, tmp_path):
    source = tmp_path / 'a "b" <c> \\ é\n.mlir'
    source.write_text(write_kernel(text))
    trace = tmp_path / "trace.json"
    tools.launch(source, [np.int32(7)], 0, tmp_path, "--trace", trace)
    assert list_names(trace, "i") == {text}
    assert list_names(trace, "X") == {get_name(text)}
    tools.run_tool(tools.ROOT / "scripts/draw_trace.py", trace, tmp_path / "trace.svg")
    title = ElementTree.parse(tmp_path / "trace.svg").find(".//{*}title")
    assert len(title) == 0 and len(title.text) == len(get_name(text) + ": program 0")

    module = tools.SM_90A.compile(source, tmp_path / "k.kmod", "--trace")
    tools.assemble(module, "sm_90a")
    ptx = tools.run("kernel-translate", source, "--target=sm_80", "--emit=ptx").stdout
    code = [line for line in ptx.splitlines() if not line.lstrip().startswith(".file")]
    assert sum(".entry" in line for line in code) == 1
    assert not any("trap;" in line for line in code)


def test_a_null_in_a_name_is_refused():
    with pytest.raises(kernelc.CompileError, match="1:1: .* null character"):
        kernelc.compile('kernel.func @"a\\00b"() {}')


def test_a_chart_keeps_labels_as_text():
    chart = runpy.run_path(str(tools.ROOT / "benchmarks/library/chart.py"))
    text = "</text><script>'\"&amp;]]>"
    svg = chart["draw_chart"]([chart["Bar"](text, 2, text, None)], text)
    texts = [element.text for element in ElementTree.fromstring(svg)]
    assert texts.count(text) == 2 and f"2.00× {text}" in texts
