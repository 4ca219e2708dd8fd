"""Compares the machine code of the half-precision examples with Triton's.

It needs no GPU, and measures no time. docs/benchmarks.md gives the method.
"""

import dataclasses
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import triton
import triton_reference

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ.get("KERNELC_BUILD_DIR", ROOT / "build")) / "bin"
MAX_RATIOS = {"sm_80": 1.2, "sm_90a": 1.0}
# Each example, and the inputs to simulate.
EXAMPLES: dict[str, list[Any]] = {
    "matmul_f16": [(256, 320), (320, 256)],
    "attention_f16": [(1, 384, 128)] * 3,
}


def find_peer(example: str, target: str) -> Any:
    """Triton's kernel with the same tiles."""
    known = {each.name: each for each in triton_reference.references()}
    if example == "attention_f16":
        return known[f"attention_{target.replace('_', '')}"]
    plain = known["matmul_mma_sm80"]
    if target == "sm_80":
        return plain
    boxes = "128,32", "32,128", "128,128"
    return dataclasses.replace(
        known["matmul_tma_sm90a"],
        warps=plain.warps,
        constants={**plain.constants, "SPECIALIZE": False},
        types=[*(f"tensordesc<fp16[{box}]>" for box in boxes), "i32"],
    )


def run(tool: str, *arguments: str | Path) -> str:
    done = subprocess.run([TOOLS / tool, *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def check_and_count_conflicts(source: Path, target: str, folder: Path) -> int:
    shapes = EXAMPLES[source.stem]
    generator = np.random.default_rng(0)
    inputs = [folder / f"{number}.npy" for number in range(len(shapes))]
    for path, shape in zip(inputs, shapes, strict=True):
        np.save(path, generator.standard_normal(shape).astype(np.float16))
    options = f"--device=sim:{target}", "--check", "--sim-stats", "--input"
    counters = run("kernel-run", source, *options, *inputs)
    return int(re.findall(r"bank conflicts: (\d+)", counters)[0])


def assemble(ptx: str, target: str, folder: Path) -> Any:
    (folder / "kernel.ptx").write_text(ptx)
    return triton_reference.assemble(folder / "kernel.ptx", target)


def compare(example: str, target: str, folder: Path) -> None:
    source = ROOT / "examples" / f"{example}.mlir"
    conflicts = check_and_count_conflicts(source, target, folder)
    ptx = run("kernel-translate", source, f"--target={target}", "--emit=ptx")
    ours = assemble(ptx, target, folder)
    peer, _ = triton_reference.compile_cold(find_peer(example, target))
    theirs = assemble(peer.asm["ptx"], target, folder)
    most = MAX_RATIOS[target]

    def show(title: str, our: int, their: int | str, verdict: str = "") -> None:
        print(
            f"{f'{example}, {target}: {title}':60} {our:8} {their:>8}  {verdict}".rstrip()
        )

    def judge(goal: str, is_met: bool) -> str:
        return f"{goal}  {'met' if is_met else 'MISSED'}"

    loops = zip(ours["tensor_core_loops"], theirs["tensor_core_loops"], strict=True)
    for number, (our, their) in enumerate(loops, 1):
        key = "tensor_core_instructions"
        ratio = our["instructions"] / their["instructions"]
        verdict = judge(
            f"{ratio:.2f} <= {most}", ratio <= most and our[key] == their[key]
        )
        show(
            f"loop {number}, instructions",
            our["instructions"],
            their["instructions"],
            verdict,
        )
        show(f"loop {number}, of those on tensor cores", our[key], their[key])
    show("registers", ours["registers"], theirs["registers"])
    spilled = ours["spill_store_bytes"]
    show(
        "bytes spilled", spilled, theirs["spill_store_bytes"], judge("= 0", not spilled)
    )
    show("bank conflicts (simulated)", conflicts, "", judge("= 0", not conflicts))


def main() -> None:
    if len(sys.argv) > 1:
        sys.exit("usage: scripts/bench sass")
    nvdisasm = Path(triton.knobs.nvidia.nvdisasm.path)
    os.environ["PATH"] = f"{nvdisasm.parent}{os.pathsep}{os.environ['PATH']}"
    triton.knobs.compilation.disable_line_info = True
    print(f"Triton {triton.__version__}, ptxas {triton.knobs.nvidia.ptxas.version}\n")
    print(f"{'':60} {'kernelc':>8} {'Triton':>8}  target")
    with tempfile.TemporaryDirectory() as folder:
        for target in MAX_RATIOS:
            for example in EXAMPLES:
                compare(example, target, Path(folder))


if __name__ == "__main__":
    main()
