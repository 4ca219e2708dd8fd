"""Runs the examples of the README and of docs/, and follows their links."""

import os
import re
import subprocess
from xml.etree import ElementTree

import cuda_support
import numpy as np
import pytest
from package_support import run_python

import tools

PAGES = [tools.ROOT / "README.md", *sorted(tools.ROOT.glob("docs/*.md"))]
# The others import PyTorch or tune, and run with `--full`.
QUICK_PAGES = {"README.md", "debugging.md", "tutorial.md"}
TOOL_COMMAND = r"^(?:KERNELC_\w+=\S+ )*(?:build/bin/)?kernel-\w+ .*"


def list_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def join_blocks(page, language):
    return "".join(text for kind, text in list_blocks(page) if kind == language)


def list_commands(page):
    return re.findall(TOOL_COMMAND, join_blocks(page, "sh"), re.M)


def pytest_generate_tests(metafunc):
    if "python_page" in metafunc.fixturenames:
        full = metafunc.config.getoption("--full")
        pages = [page for page in PAGES if join_blocks(page, "python")]
        pages = [page for page in pages if full or page.name in QUICK_PAGES]
        metafunc.parametrize("python_page", pages, ids=lambda page: page.name)


@pytest.fixture
def checkout(tmp_path):
    """A folder that looks like the checkout, with the files that the pages name."""
    for name, target in ("examples", tools.ROOT / "examples"), ("build", tools.BUILD):
        (tmp_path / name).symlink_to(target.resolve())
    for name, shape in {"a": (20, 30), "b": (30, 10), "x": 50, "y": 50}.items():
        np.save(tmp_path / name, np.random.default_rng(0).random(shape, np.float32))
    np.savez(tmp_path / "arrays", **{x: np.load(tmp_path / f"{x}.npy") for x in "ab"})
    np.savez(tmp_path / "weights", b=np.load(tmp_path / "b.npy"))
    (tmp_path / "axpy.mlir").write_text(join_blocks(PAGES[0], "mlir"))
    return tmp_path


def test_python_examples(python_page, checkout, monkeypatch):
    """A block of text after one of Python is its output, with `...` for anything."""
    monkeypatch.setenv("KERNELC_CUDA_DRIVER", str(cuda_support.DRIVER))
    (checkout / "page.py").write_text(join_blocks(python_page, "python"))
    printed = run_python("import page", cwd=checkout)
    outputs = r"^```python\n(?:(?!```).*\n)*```\n\n```text\n((?:(?!```).*\n)*)"
    for output in re.findall(outputs, python_page.read_text(), re.M):
        assert re.search(".*".join(map(re.escape, output.split("..."))), printed, re.S)


@pytest.mark.parametrize(
    "page", list(filter(list_commands, PAGES)), ids=lambda page: page.name
)
def test_commands(page, checkout, full):
    path = os.pathsep.join([str(tools.BUILD.resolve() / "bin"), os.environ["PATH"]])
    for command in list_commands(page)[: None if full else 1]:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=checkout,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            timeout=tools.TIMEOUT_SECONDS,
        )
        assert done.returncode == 0, f"{command}\n{done.stderr[-2000:]}"


def list_anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", t).lower().replace(" ", "-") for t in titles}


def test_links():
    broken = []
    for page in PAGES:
        prose = re.sub(
            r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S
        )
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    text = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_a_trace_can_be_drawn(checkout):
    arrays = [f"--input={checkout / name}.npy" for name in "ab"]
    trace, svg = checkout / "trace.json", checkout / "trace.svg"
    tools.run(
        "kernel-run", checkout / "examples/matmul.mlir", *arrays, "--trace", trace
    )
    tools.run_tool(tools.ROOT / "scripts/draw_trace.py", trace, svg)
    assert ElementTree.parse(svg).find(".//{*}title").text == "matmul: program 0"
