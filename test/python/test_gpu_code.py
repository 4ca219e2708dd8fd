"""The quality of the examples' GPU code, as far as it shows without a GPU."""

import re

import numpy as np
import pytest
from package_support import run_python

import tools

SECTOR_BYTES = 32


@pytest.mark.parametrize("columns", [8, 1000, 1024, 4096, 24576])
def test_softmax_moves_each_sector_once(columns, tmp_path):
    x = np.random.default_rng(0).standard_normal((6, columns), np.float32)
    options = "--device=sim:sm_80", "--check", "--sim-stats"
    _, done = tools.launch(
        tools.ROOT / "examples/softmax.mlir", [x], 1, tmp_path, *options
    )
    sectors = x.nbytes // SECTOR_BYTES
    assert f"sectors read: {sectors} ({sectors} distinct)" in done.stdout
    assert f"sectors written: {sectors} ({sectors} distinct)" in done.stdout
    assert "bank conflicts: 0" in done.stdout


def test_inner_loops_are_as_tight_as_tritons():
    """Also that nothing spills or conflicts, and that the results are right."""
    program = """
        import sys
        sys.path.append(sys.argv.pop())
        import sass_bench
        sass_bench.main()
    """
    triton_kernels = tools.ROOT / "test/python/simulator"
    table = run_python(program, triton_kernels, cwd=tools.ROOT / "benchmarks")
    assert re.findall(r"(met|MISSED)$", table, re.M) == ["met"] * 14, table
