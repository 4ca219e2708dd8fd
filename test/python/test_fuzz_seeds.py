"""The fuzzers take their seeds from other tests' files, which may change under them."""

import subprocess
import sys

import pytest

import tools


@pytest.mark.parametrize("reader", ["arrays", "module", "ptx", "syntax"])
def test_each_reader_gets_seeds(reader, tmp_path):
    script = tools.ROOT / "test/fuzz/seeds.py"
    subprocess.run([sys.executable, script, reader, tmp_path], check=True)
    assert sum(seed.stat().st_size > 0 for seed in tmp_path.iterdir()) > 5
