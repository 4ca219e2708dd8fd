"""Reference kernels in Triton, compiled without a GPU.

They calibrate the simulator. As a program, this writes NAME.ptx and
NAME.json for each. The JSON says how to launch the kernel and check its result,
and holds figures to compare kernelc's code and compile time with. Registers and
loop sizes depend on the ptxas that Triton picks (set TRITON_PTXAS_PATH to
choose; 12.8 or newer). Loop sizes need nvdisasm or cuobjdump on PATH, and are
null otherwise.
"""

import argparse
import json
import re
import resource
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, CompiledKernel

Json = dict[str, Any]


@triton.jit
def softmax(x, y, N, BN: tl.constexpr):
    columns = tl.arange(0, BN)
    offsets = tl.program_id(0) * N + columns
    row = tl.load(x + offsets, mask=columns < N, other=float("-inf"))
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(y + offsets, weights / tl.sum(weights, 0), mask=columns < N)


@triton.jit
def matmul(a, b, c, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    a_tile = a + rows * K + tl.arange(0, BK)[None, :]
    b_tile = b + tl.arange(0, BK)[:, None] * N + columns
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(K // BK):
        total = tl.dot(tl.load(a_tile), tl.load(b_tile), total)
        a_tile += BK
        b_tile += BK * N
    tl.store(c + rows * N + columns, total.to(tl.float16))


@triton.jit
def matmul_tma(
    a,
    b,
    c,
    K,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    SPECIALIZE: tl.constexpr,
):
    row, column = tl.program_id(0) * BM, tl.program_id(1) * BN
    total = tl.zeros((BM, BN), tl.float32)
    for step in tl.range(tl.cdiv(K, BK), warp_specialize=SPECIALIZE):
        total = tl.dot(a.load([row, step * BK]), b.load([step * BK, column]), total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def matmul_specialized(
    a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    # Triton splits the tile between two consumer warpgroups, but cannot split the
    # box of a host descriptor, so this kernel builds its descriptors on the device.
    matmul_tma(
        tl.make_tensor_descriptor(a, [M, K], [K, 1], [BM, BK]),
        tl.make_tensor_descriptor(b, [K, N], [N, 1], [BK, BN]),
        tl.make_tensor_descriptor(c, [M, N], [N, 1], [BM, BN]),
        K,
        BM,
        BN,
        BK,
        True,
    )


@triton.jit
def attention(
    q, k, v, o, S, scale, BM: tl.constexpr, BN: tl.constexpr, D: tl.constexpr
):
    first_row = tl.program_id(0) * BM
    rows = first_row + tl.arange(0, BM)[:, None]
    features = tl.program_id(1) * S * D + tl.arange(0, D)[None, :]
    queries = tl.load(q + features + rows * D)
    log2_scale = scale * 1.4426950408889634
    peak = tl.full((BM,), float("-inf"), tl.float32)
    mass = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    # Two loops: the keys that all of these rows see, then the masked ones on the diagonal.
    for masked in tl.static_range(2):
        for first_key in tl.range(masked * first_row, first_row + masked * BM, BN):
            keys = first_key + tl.arange(0, BN)
            offsets = features + keys[:, None] * D
            scores = tl.dot(queries, tl.trans(tl.load(k + offsets)))
            if masked:
                scores = tl.where(keys[None, :] <= rows, scores, float("-inf"))
            new_peak = tl.maximum(peak, tl.max(scores, 1) * log2_scale)
            weights = tl.exp2(scores * log2_scale - new_peak[:, None])
            decay = tl.exp2(peak - new_peak)
            mass = mass * decay + tl.sum(weights, 1)
            total = tl.dot(
                weights.to(tl.float16), tl.load(v + offsets), total * decay[:, None]
            )
            peak = new_peak
    tl.store(o + features + rows * D, (total / mass[:, None]).to(tl.float16))


@dataclass(frozen=True)
class Reference:
    name: str
    kernel: triton.JITFunction
    capability: int
    warps: int
    stages: int
    constants: Json
    types: list[str]  # Triton types of the arguments that are not constants.
    contract: Json


SHAPES = {
    "x": "M, N",
    "y": "M, N",
    "a": "M, K",
    "b": "K, N",
    "c": "M, N",
    **dict.fromkeys("qkvo", "H, S, 128"),
}


def contract(
    computes: str,
    sizes: str,
    grid: list[str],
    rtol: float,
    atol: float,
    **example: float,
) -> Json:
    return {
        "computes": computes,
        "grid": [*grid, "1", "1"][:3],
        "example": example,
        "assumes": [
            sizes,
            "Sizes are positive. Arrays are dense, row-major, 16-byte aligned, "
            "do not overlap and have fewer than 2^31 elements.",
        ],
        "check": {"inputs": "standard normal", "rtol": rtol, "atol": atol},
    }


def references() -> list[Reference]:
    def product(bm: int, bn: int, sizes: str, **example: int) -> Json:
        return contract(
            "c = a @ b, accumulated in f32 and rounded to f16.",
            sizes,
            [f"ceil(M / {bm})", f"ceil(N / {bn})"],
            2e-3,
            2e-3,
            **example,
        )

    rows = contract(
        "y[i, :] = softmax(x[i, :]).",
        "N is a multiple of 16, at most 4096.",
        ["M"],
        1e-5,
        1e-9,
        M=3,
        N=4000,
    )
    causal = contract(
        "o[h, i] = softmax(scale * q[h, i] @ k[h, :i+1].T) @ v[h, :i+1], in f32 with "
        "the weights and the result rounded to f16.",
        "S is a multiple of 128; scale > 0.",
        ["S / 128", "H"],
        2e-3,
        2e-3,
        H=2,
        S=512,
        scale=128**-0.5,
    )
    small = product(
        128, 128, "M, N, K are multiples of 128, 128, 32.", M=256, N=256, K=320
    )
    large = product(
        128, 256, "M, N, K are multiples of 128, 256, 64.", M=256, N=512, K=448
    )
    ragged = product(128, 256, "N and K are multiples of 16.", M=208, N=400, K=432)
    tile = {"BM": 128, "BN": 256, "BK": 64}
    pointers = ["*fp16"] * 3 + ["i32"] * 2
    descriptors = [
        f"tensordesc<fp16[{box}]>" for box in ("128,64", "64,256", "128,256")
    ] + ["i32"]
    heads, blocks = ["*fp16"] * 4 + ["i32", "fp32"], {"BM": 128, "BN": 64, "D": 128}
    return [
        Reference(
            "softmax_sm80",
            softmax,
            80,
            8,
            1,
            {"BN": 4096},
            ["*fp32", "*fp32", "i32"],
            rows,
        ),
        Reference(
            "matmul_mma_sm80",
            matmul,
            80,
            4,
            4,
            {"BM": 128, "BN": 128, "BK": 32},
            pointers,
            small,
        ),
        Reference("matmul_wgmma_sm90a", matmul, 90, 8, 3, tile, pointers, large),
        Reference(
            "matmul_tma_sm90a",
            matmul_tma,
            90,
            8,
            3,
            {**tile, "SPECIALIZE": False},
            descriptors,
            ragged,
        ),
        # With any other warp count than 4, Triton silently does not specialise.
        Reference(
            "matmul_specialized_sm90a",
            matmul_specialized,
            90,
            4,
            3,
            tile,
            [*pointers, "i32"],
            product(128, 256, "M, N and K are multiples of 16.", **ragged["example"]),
        ),
        Reference("attention_sm90a", attention, 90, 8, 3, blocks, heads, causal),
        Reference("attention_sm80", attention, 80, 8, 3, blocks, heads, causal),
    ]


def compile_cold(reference: Reference) -> tuple[CompiledKernel, float]:
    """Return the kernel and the CPU seconds to PTX; ptxas, a child process, is not counted."""
    types = reference.types + ["constexpr"] * len(reference.constants)
    signature = dict(zip(reference.kernel.arg_names, types, strict=True))
    hints = {
        (index,): [["tt.divisibility", 16]]
        for index, kind in enumerate(types)
        if kind == "i32" or kind.startswith("*")
    }
    source = ASTSource(reference.kernel, signature, reference.constants, hints)
    options = {
        "num_warps": reference.warps,
        "num_stages": reference.stages,
        "ptx_version": 87,
    }
    with tempfile.TemporaryDirectory() as cache:
        triton.knobs.cache.dir = cache
        start = time.process_time()
        kernel = triton.compile(
            source, GPUTarget("cuda", reference.capability, 32), options
        )
        return kernel, time.process_time() - start


def describe_descriptor(name: str, layout: Json) -> list[Json]:
    """Describe the five PTX parameters that one f16 matrix descriptor expands into."""
    rows, columns = SHAPES[name].split(", ")
    encoding = {
        "tensorDataType": {6: "FLOAT16"}[layout["elem_type"]],
        "tensorRank": 2,
        "globalAddress": name,
        "globalDim": [columns, rows],
        "globalStrides": [f"{layout['elem_size']} * {columns}"],
        "boxDim": layout["block_size"][::-1],
        "elementStrides": [1, 1],
        "interleave": "NONE",
        "swizzle": ["NONE", "32B", "64B", "128B"][layout["swizzle"]],
        "l2Promotion": "L2_128B",
        "oobFill": "NONE",
    }
    return [
        {
            "meaning": f"CUtensorMap of {name}[{SHAPES[name]}], passed by value",
            "cuTensorMapEncodeTiled": encoding,
        },
        {"meaning": f"rows of {name}", "value": rows},
        {"meaning": f"columns of {name}", "value": columns},
        {"meaning": f"row stride of {name} in elements", "value": columns},
        {"meaning": f"column stride of {name} in elements", "value": "1"},
    ]


def describe_parameters(reference: Reference, kernel: CompiledKernel) -> list[Json]:
    meanings: list[Json] = []
    layouts = iter(kernel.metadata.tensordesc_meta)
    for name, kind in zip(reference.kernel.arg_names, reference.types, strict=False):
        if kind.startswith("tensordesc"):
            meanings += describe_descriptor(name, next(layouts))
        elif kind.startswith("*"):
            meanings.append(
                {
                    "meaning": f"address of {kind[1:]} {name}[{SHAPES[name]}]",
                    "value": name,
                }
            )
        else:
            meanings.append({"meaning": f"{kind} scalar {name}", "value": name})
    for scratch in ("global_scratch", "profile_scratch"):
        size = getattr(kernel.metadata, f"{scratch}_size")
        use = (
            "address of bytes_per_block * blocks uninitialised bytes"
            if size
            else "pass 0"
        )
        meanings.append(
            {
                "meaning": f"hidden {scratch}: {use}",
                "bytes_per_block": size,
                "alignment": getattr(kernel.metadata, f"{scratch}_align"),
            }
        )
    declarations = re.findall(
        r"^\s*(\.param .*_param_\d+(?:\[\d+\])?),?$", kernel.asm["ptx"], re.M
    )
    return [
        {"ptx": text, **meaning}
        for text, meaning in zip(declarations, meanings, strict=True)
    ]


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout + result.stderr


def tensor_core_loops(cubin: Path) -> list[Json] | None:
    """Size each innermost SASS loop that holds tensor-core instructions, in address order."""
    if shutil.which("nvdisasm"):
        sass = run("nvdisasm", "-c", cubin)
    elif shutil.which("cuobjdump"):
        sass = run("cuobjdump", "-sass", cubin)
    else:
        return None
    labels = dict(re.findall(r"^(\.L\w+):\s+/\*(\w+)\*/", sass, re.M))
    code = {
        int(at, 16): text
        for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/\s+(.*?);", sass)
    }
    products = [at for at, text in code.items() if re.search(r"\bHG?MMA\b", text)]
    # Retries of barrier waits lie after the last EXIT; their jumps back are not loops.
    end = max(at for at, text in code.items() if "EXIT" in text)
    jumps = [
        (int(labels.get(match[1], match[1]), 16), at)
        for at, text in code.items()
        if at < end and (match := re.search(r"\bBRA\b.*(\.L\w+|0x\w+)", text))
    ]
    loops = [
        (head, tail)
        for head, tail in jumps
        if any(head <= at <= tail for at in products)
    ]
    return [
        {
            "instructions": sum(head <= at <= tail for at in code),
            "tensor_core_instructions": sum(head <= at <= tail for at in products),
        }
        for head, tail in loops
        if sum(head <= h and t <= tail for h, t in loops) == 1
    ]


def assemble(ptx: Path, target: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "kernel.cubin"
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        log = run(
            triton.knobs.nvidia.ptxas.path, "-v", f"-arch={target}", ptx, "-o", cubin
        )
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
        patterns = {
            "registers": r"Used (\d+) reg",
            "spill_store_bytes": r"(\d+) bytes spill store",
            "spill_load_bytes": r"(\d+) bytes spill load",
        }
        return {
            "ptxas_cpu_seconds": round(seconds, 3),
            **{
                key: int(re.findall(pattern, log)[0])
                for key, pattern in patterns.items()
            },
            "tensor_core_loops": tensor_core_loops(cubin),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="folder to write into")
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    triton.knobs.compilation.disable_line_info = True
    # The first compilation also pays for hashing Triton's library and initialising LLVM.
    first, second = (compile_cold(references()[0])[1] for _ in range(2))
    for reference in references():
        kernel, seconds = compile_cold(reference)
        target = re.findall(r"^\.target (\w+)", kernel.asm["ptx"], re.M)[0]
        ptx = output / f"{reference.name}.ptx"
        ptx.write_text(kernel.asm["ptx"])
        figures = {
            "once_per_process_cpu_seconds": round(first - second, 3),
            "to_ptx_cpu_seconds": round(seconds, 3),
            **assemble(ptx, target),
        }
        record = {
            "entry": kernel.metadata.name,
            "target": target,
            **reference.contract,
            "threads_per_block": 32 * kernel.metadata.num_warps,
            "dynamic_shared_bytes": kernel.metadata.shared,
            "launch": "One-dimensional blocks, no cluster. Above 48 KiB of shared memory, first "
            "set CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES.",
            "parameters": describe_parameters(reference, kernel),
            "built_with": {
                "triton": triton.__version__,
                "ptxas": triton.knobs.nvidia.ptxas.version,
                "stages": reference.stages,
                **reference.constants,
            },
            "figures": figures,
        }
        ptx.with_suffix(".json").write_text(json.dumps(record, indent=2) + "\n")
        print(reference.name, json.dumps(figures))


if __name__ == "__main__":
    main()
