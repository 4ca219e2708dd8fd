"""What can be read from generated code, with no timing."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KERNELC_BUILD_DIR", ROOT / "build"))

TARGETS = {
    "avx2": ["--emit=asm", "--cpu-arch=x86_64", "--cpu-isa=avx2"],
    "avx512": ["--emit=asm", "--cpu-arch=x86_64", "--cpu-isa=avx512"],
    "sm_80": ["--emit=ptx", "--target=sm_80"],
    "sm_90a": ["--emit=ptx", "--target=sm_90a"],
}

Graph = dict[int, set[int]]


def translate(ir: str, target: str, *options: str) -> str:
    tool = str(BUILD / "bin/kernel-translate")
    command = [tool, "/dev/stdin", *TARGETS[target], *options]
    return subprocess.check_output(command, input=ir, text=True)


def find_successors(lines: list[str]) -> Graph:
    """For x86 assembly or PTX: the lines that may run after each."""
    labels = {line[:-1]: i for i, line in enumerate(lines) if line.endswith(":")}
    graph: Graph = {}
    for i, line in enumerate(lines):
        jump = re.search(r"(?:^j\w+|\bbra\S*)\s+([\w.$]+)", line)
        graph[i] = {labels[jump[1]]} if jump and jump[1] in labels else set()
        if i + 1 < len(lines) and not re.match(r"jmp|bra|ret", line):
            graph[i].add(i + 1)
    return graph


def find_innermost_loops(graph: Graph, region: set[int]) -> list[set[int]]:
    def reach(start: int) -> set[int]:
        found: set[int] = set()
        pending = [start]
        while pending:
            new = (graph[pending.pop()] & region) - found
            found |= new
            pending += new
        return found

    reached = {line: reach(line) for line in region}
    cycles = {
        frozenset(other for other in reached[line] if line in reached[other])
        for line in region
    }
    loops = []
    for cycle in map(set, filter(None, cycles)):
        entries = {to for line in graph.keys() - cycle for to in graph[line]} & cycle
        loops += find_innermost_loops(graph, cycle - entries) or [cycle]
    return loops


def count_divisions_in_loops(code: str) -> int:
    """Integer divisions in the innermost loops, of which there must be one."""
    lines = [line.strip() for line in code.splitlines()]
    graph = find_successors(lines)
    loops = find_innermost_loops(graph, set(graph))
    if not loops:
        raise ValueError("the code has no loop")
    division = re.compile(r"i?div[bwlq]\s|(div|rem)\.[su]")
    return sum(bool(division.match(lines[i])) for loop in loops for i in loop)


def is_tracing_free(ir: str, target: str) -> bool:
    """Whether `ir` gives the same code untraced as with no `trace_value`."""
    # Blank lines keep the line numbers, which are part of PTX.
    without = re.sub(r"^ *kernel\.trace_value .*$", "", ir, flags=re.M)
    untraced = translate(ir, target)
    if untraced == translate(ir, target, "--trace"):
        raise ValueError("the kernel traces nothing")
    return untraced == translate(without, target)
