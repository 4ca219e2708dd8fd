"""Configuration of the lit tests. Run them with `lit build/test`."""

# ruff: noqa: F821 (lit provides `config`)

import os
import platform
import sys

import lit.formats

config.name = "kernelc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "corpus", "python", "unit"]
config.available_features.add(platform.machine())
if "-fsanitize" not in config.cxx_flags:
    config.available_features.add("uninstrumented")
config.test_source_root = os.path.join(config.kernelc_source_dir, "test")
config.test_exec_root = os.path.join(config.kernelc_binary_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.kernelc_binary_dir, "bin"),
        config.llvm_tools_dir,
        config.environment["PATH"],
    ]
)
# No test may touch the user's compile cache.
config.environment["KERNELC_CACHE"] = "0"
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%source", config.kernelc_source_dir))
config.substitutions.append(("%bin", os.path.join(config.kernelc_binary_dir, "bin")))
