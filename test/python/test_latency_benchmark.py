"""The latency benchmark runs, and the code that it reads meets its targets."""

import re

import pytest
from package_support import run_python

import tools

FOLDER = tools.ROOT / "benchmarks" / "latency"
PATHS = [tools.ROOT / "test/python/simulator", tools.ROOT / "benchmarks/library"]


def run(program, *arguments):
    prelude = f"import sys; sys.path += {list(map(str, PATHS))!r}; "
    return run_python(prelude + program, *arguments, cwd=FOLDER)


def list_verdicts(*parts):
    program = "import latency_bench; latency_bench.main()"
    output = run(program, "--rounds=1", "--only", *parts)
    return dict(re.findall(r"^(\S+) .* (met|MISSED)$", output, re.M))


def test_snakes_do_not_divide_and_traces_leave_nothing():
    verdicts = list_verdicts("code", "snake")
    assert len(verdicts) == 16
    for name, verdict in verdicts.items():
        assert verdict == "met" or not name.startswith("code/"), name


@pytest.mark.parametrize("target", ["avx2", "sm_80"])
def test_a_division_in_the_loop_would_be_seen(target):
    """A snake whose extent is the step has to divide at each."""
    program = (
        "import machine_code as m, snake; "
        "ir = snake.write_kernel(5).replace('in [%M, %N]', 'in [%step, %N]'); "
        f"print(m.count_divisions_in_loops(m.translate(ir, '{target}')))"
    )
    assert int(run(program)) > 0


def test_every_timed_row_is_reported(full):
    parts = ["compile", "cache", "launch"] if full else ["cache"]
    assert len(list_verdicts(*parts)) == (19 if full else 6)
