"""What a bundle of scripts/gpu-check runs on the machine that has the GPU."""

from pathlib import Path

# The unpacked bundle.
BUNDLE = Path(__file__).resolve().parent.parent

# What sm_90a adds. A *build* is a target, or sm_90a without one of these.
STEPS = ("wgmma", "tma", "producer", "overlap", "persistent", "epilogue", "multicast")

# The kernel of the corpus that does each work that is timed.
TIMED = {
    "matmul": "pipelines-tiled-bf16-128x256x64-snake",
    "attention": "examples-attention_f16",
    "softmax": "examples-softmax",
}


def list_builds(target: str) -> list[str]:
    without = [f"{target}-no-{step}" for step in STEPS if target == "sm_90a"]
    return [target, *without]


def locate(name: str, build: str, *, may_hang: bool = False) -> Path:
    """Only the modules that are timed may wait for ever."""
    return BUNDLE / ("timed" if may_hang else "kernels") / f"{name}.{build}.kmod"
