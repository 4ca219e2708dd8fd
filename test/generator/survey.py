"""Finds what a kernel reached: its ops, the passes that changed it, and the ops they made."""

import re
import subprocess

from compare import Failure
from devices import KERNEL_OPT

# It leaves out types, and the attributes that follow "{" or ",".
OP = re.compile(
    r"(?<![!#{\w])(?<!, )(?:kernel(?:_cpu|_gpu)?|arith|math|scf)\.[a-z_.\d]*[a-z\d]"
)
CHANGE = re.compile(r"^// -----// IR Dump After \w+:? \(?(kernel-[\w-]+)", re.M)
PIPELINE = re.compile(r"--pass-pipeline='builtin\.module\((.*)\)'")
# The stages up to the one that leaves our dialects.
STAGES = {"cpu": 2, "sim:sm_80": 3, "sim:sm_90a": 3}


def list_ops(text):
    return {f"op {name}" for name in OP.findall(text)}


def follow_passes(dump_folder, device):
    """Runs the passes of the variant that `device` took again, verifying the IR after each.

    Gives what they reached, and a failure or None.
    """
    prefix = (
        device.name.removeprefix("sim:") if device.name != "cpu" else f"*-{device.isa}"
    )
    reached = set()
    for variant in dump_folder.glob(f"*/{prefix}*"):
        files = sorted(variant.glob("*.mlir"))
        stages = files[: STAGES[device.name]]
        pipeline = ",".join(PIPELINE.search(file.read_text())[1] for file in stages)
        command = [KERNEL_OPT, files[0], f"--pass-pipeline=builtin.module({pipeline})"]
        command += [
            "--mlir-print-ir-after-all",
            "--mlir-print-ir-after-change",
            "--mlir-disable-threading",
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            errors = re.findall(r"error: .*", done.stderr) or [done.stderr[-2000:]]
            return reached, Failure(device, "invalid IR", errors[0])
        reached |= {f"pass {name}" for name in CHANGE.findall(done.stderr)}
        reached |= {
            f"made {op[3:]}"
            for op in list_ops(done.stdout)
            if op.startswith("op kernel_")
        }
        reached.add(f"variant {variant.name}")
    return reached, None
