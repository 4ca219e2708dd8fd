"""Options that all Python tests share."""

import os
import sys
from pathlib import Path

import pytest

from tools import BUILD

# Makes test/corpus importable.
sys.path.append(str(Path(__file__).resolve().parents[1]))

# Tests, and the processes that they start, import the package of this build.
PACKAGE_PATH = str(BUILD.resolve() / "python")
sys.path.insert(0, PACKAGE_PATH)
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [PACKAGE_PATH, os.environ.get("PYTHONPATH")])
)

# No test may touch the user's compile cache or dump folder.
os.environ["KERNELC_CACHE"] = "0"
os.environ.pop("KERNELC_DUMP_DIR", None)
os.environ.pop("KERNELC_TUNE", None)


def pytest_addoption(parser):
    parser.addoption(
        "--full",
        action="store_true",
        help="run whole cross products and sweeps, which take much longer",
    )
    parser.addoption(
        "--library-devices",
        metavar="A,B",
        help="run the tests of test/python/library on these devices, such as cuda",
    )


@pytest.fixture(scope="session")
def full(request):
    """Whether `--full` was given."""
    return request.config.getoption("--full")
