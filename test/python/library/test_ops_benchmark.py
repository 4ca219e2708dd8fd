"""The library's benchmark runs every op, checks results and draws its chart."""

import re
from xml.etree import ElementTree

from package_support import run_python

import tools

FOLDER = tools.ROOT / "benchmarks" / "library"


def test_small_run(full, tmp_path):
    chart = tmp_path / "chart.svg"
    sample = (
        "" if full else "^(matmul/|softmax|planar_snake|lmcache_cdf|plan/|splash_ir/t)"
    )
    arguments = "--small", f"--filter={sample}", f"--chart={chart}"
    output = run_python("import ops_bench; ops_bench.main()", *arguments, cwd=FOLDER)

    names = re.findall(r"^(\S+/\S+) +[\d.]+ +[\d.]+ ", output, re.M)
    expected = {"matmul", "softmax", "softmax_backward", "planar_snake", "lmcache_cdf"}
    assert expected <= {name.partition("/")[0] for name in names}
    assert set(names) <= {each.text for each in ElementTree.parse(chart).iter()}


def test_a_wrong_result_stops_it(tmp_path):
    program = """
        import ops_bench, kernelc
        right = kernelc.ops.softmax
        kernelc.ops.softmax = lambda x: right(x) * 1.0001
        try:
            ops_bench.main()
        except SystemExit as stop:
            print(stop)
    """
    arguments = "--small", "--filter=^softmax/", f"--chart={tmp_path / 'chart.svg'}"
    output = run_python(program, *arguments, cwd=FOLDER)
    assert output.endswith("softmax/9x100/f32: kernelc gives a wrong result\n")


def test_limits(full):
    sample = "" if full else "^matmul/512x512x512/f32|^softmax/4096x1024/f32|one_query"
    arguments = "--small", f"--filter={sample}"
    program = "import limits_bench; limits_bench.main()"
    output = run_python(program, *arguments, cwd=FOLDER)
    limits = re.findall(r"\| [\d.]+% of (.*?) \|", output)
    assert set(limits) == {"FMA peak", "a copy", "a read"}
    assert len(limits) == output.count("\n") - 2
