"""What `cmake --install` gives, after it has been moved somewhere else."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tools

pytestmark = pytest.mark.uninstrumented

EXAMPLES = tools.ROOT / "examples"
BUILD_SETTINGS = dict(
    re.findall(r"^(\w+):\w+=(.*)$", (tools.BUILD / "CMakeCache.txt").read_text(), re.M)
)


def run(*command, fails=False, **options):
    """The output of a command, errors included."""
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=tools.TIMEOUT_SECONDS,
        **options,
    )
    assert bool(done.returncode) == fails, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", tools.BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "déplacé elsewhere")


def find_library(package, name):
    [library] = package.glob(f"lib*/**/lib{name}.so")
    return library


def configure(package, source, build, fails=False):
    compilers = [
        f"-D{name}={BUILD_SETTINGS[name]}"
        for name in ("CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER")
    ]
    return run(
        *("cmake", "-G", "Ninja", "-S", source, "-B", build, *compilers),
        f"-DCMAKE_PREFIX_PATH={package}",
        fails=fails,
    )


def build_example(package, name, folder):
    source = shutil.copytree(EXAMPLES / name, folder / "the source")
    configure(package, source, folder / "build")
    assert "warning" not in run("cmake", "--build", folder / "build")
    return folder / "build"


def test_the_c_example_runs_on_any_cpu_without_llvm(package, tmp_path):
    axpy = build_example(package, "embed-c", tmp_path) / "axpy"
    assert run(axpy) == "12 24 36\n"
    assert run(axpy, env={"KERNELC_CPU_ISA": "generic"}) == "12 24 36\n"
    libraries = run("ldd", axpy)
    assert str(package) in libraries
    assert not re.search("libLLVM|libMLIR", libraries)


def test_the_cpp_example_builds_a_kernel(package, tmp_path):
    polynomial = build_example(package, "embed-cpp", tmp_path) / "polynomial"
    values = np.polyval([0.5, -1, 2], np.arange(4))
    shares = np.exp(values) / np.exp(values).sum()
    assert run(polynomial, "0.5", "-1", "2").splitlines() == [
        f"p({i}) = {values[i]:g}, softmax {shares[i]:.3f}" for i in range(4)
    ]


def test_the_mlir_example_adds_a_pass(package, tmp_path):
    tool = build_example(package, "embed-mlir", tmp_path) / "nan-opt"
    command = tool, EXAMPLES / "embed-c/axpy.mlir", "--forbid-nan"
    for pipeline in "--kernel-to-cpu", "--kernel-to-gpu":
        lowered = run(*command, pipeline)
        assert "llvm.func" in lowered and "this stores NaN" in lowered

    run(*command, "--mlir-print-debuginfo", "-o", tmp_path / "checked.mlir")
    np.save(tmp_path / "fine.npy", np.float32([1, 2]))
    np.save(tmp_path / "nan.npy", np.float32([1, np.nan]))
    launch = package / "bin/kernel-run", "checked.mlir", "--output", "y.npy"
    run(*launch, "--input", "fine.npy", "fine.npy", cwd=tmp_path)
    assert np.load(tmp_path / "y.npy").tolist() == [3, 6]
    error = run(*launch, "--input", "fine.npy", "nan.npy", cwd=tmp_path, fails=True)
    assert re.search(r"axpy.mlir:\d+:5: assertion failed .*: this stores NaN", error)


def test_the_runtime_is_small_and_needs_no_llvm(package):
    runtime = find_library(package, "kernelc-runtime")
    assert runtime.stat().st_size < 2_000_000
    # With -r, ldd also names the symbols that no library gives.
    assert not re.search("libLLVM|libMLIR|undefined", run("ldd", "-r", runtime))
    symbols = run("nm", "--demangle", runtime)
    assert "kernelc::Module::deserialize" in symbols
    assert not re.search("llvm::|mlir::", symbols)


@pytest.mark.parametrize(
    ("library", "headers"),
    [("kernelc-runtime", ["Runtime"]), ("kernelc", ["Runtime", "Compiler", "Ops"])],
)
def test_a_c_library_exports_what_its_headers_declare(package, library, headers):
    text = "".join((package / f"include/kernelc-c/{h}.h").read_text() for h in headers)
    listing = run("nm", "--dynamic", "--defined-only", find_library(package, library))
    exported = set(re.findall(r"^\w+ [^A] (\w+)", listing, re.M))
    assert exported == set(re.findall(r"\b(kernelc[A-Z]\w+)\(", text))


def test_headers_have_no_generic_names(package):
    include = package / "include"
    assert sorted(os.listdir(package)) in (
        ["bin", "include", libraries, "share"] for libraries in ("lib", "lib64")
    )
    assert sorted(os.listdir(include)) == ["kernelc", "kernelc-c"]
    for header in filter(os.path.isfile, include.rglob("*")):
        text = header.read_text()
        for name in re.findall(r'#include "(.*)"', text):
            assert name.startswith(("mlir/", "llvm/")), header
        for name in re.findall(r"#include <(kernelc.*)>", text):
            assert (include / name).exists(), header


def test_only_the_listed_headers_are_installed(package):
    include = package / "include"
    headers = sorted(str(path.relative_to(include)) for path in include.rglob("*.h"))
    frozen = tools.ROOT / "test/python/compatibility/headers.txt"
    assert headers == frozen.read_text().split()


def test_nothing_points_into_the_checkout(package):
    places = str(tools.ROOT), str(tools.BUILD.resolve()), str(package.parent)
    texts = [path.read_text() for path in package.rglob("*.cmake")]
    binaries = [*package.glob("bin/*"), *package.rglob("*.so")]
    assert len(binaries) == 7
    for binary in binaries:
        texts += re.findall(
            r"\((?:RPATH|RUNPATH|NEEDED)\).*", run("readelf", "-d", binary)
        )
    assert [text for text in texts for place in places if place + "/" in text] == []


PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES CXX)
find_package(kernelc REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE kernelc::compiler)
add_subdirectory(kernels)
"""

MAIN = """
#include "my_fill.kmod.h"
#include <kernelc-c/Runtime.h>
#include <stdio.h>

int main(int, char **argv) {
  KernelcModule *module;
  KernelcExecutable *fill;
  KernelcTrace *trace;
  KernelcExecutableOptions options = {sizeof options, nullptr, argv[1]};
  KernelcLaunchOptions launch = {sizeof launch};
  launch.trace = &trace;
  int32_t value;
  KernelcArray array = {&value, KernelcDTypeI32};
  if (kernelcModuleDeserialize(my_fill_kmod, my_fill_kmod_size, &module, nullptr) ||
      kernelcExecutableCreate(module, &options, &fill, nullptr) ||
      kernelcLaunch(fill, &array, 1, &launch, nullptr))
    return 1;
  printf("%d %s", value, kernelcTraceGetValue(trace, 0)->label);
  kernelcTraceDestroy(trace);
  kernelcExecutableDestroy(fill);
  kernelcModuleDestroy(module);
}
"""

FILL = """kernel.func @fill(%y: out [] i32) {
  kernel.grid () {
    %value = arith.constant VALUE : i32
    kernel.trace_value "traced", %value : i32
    kernel.store %value, %y : !kernel.ref<i32>
  }
}
"""


def test_a_module_follows_its_file_and_options(package, tmp_path):
    kernels, build = tmp_path / "kernels", tmp_path / "build"
    kernels.mkdir()
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "main.cpp").write_text(MAIN)
    call = "kernelc_add_module(user my-fill.mlir TARGETS cpu sm_80 CPU_ISAS generic TRACE)\n"
    (kernels / "CMakeLists.txt").write_text(call)
    configure(package, tmp_path, build)

    def rebuild(value, fails=False):
        (kernels / "my-fill.mlir").write_text(FILL.replace("VALUE", value))
        return run("cmake", "--build", build, fails=fails)

    rebuild("1")
    assert run(build / "user", "sim:sm_80") == "1 traced"
    assert "my-fill.mlir:3:" in rebuild("oops", fails=True)
    rebuild("2")
    assert run(build / "user", "cpu") == "2 traced"

    for wrong, words in [
        (call + call, "give this one another with NAME"),
        ("kernelc_add_module(user a.mlir b.mlir)", "unknown arguments: b.mlir"),
        ("kernelc_add_module(user a.mlir NAME)", "NAME needs a value"),
        ("kernelc_add_module(nobody a.mlir)", "there is no target nobody"),
        ("find_package(kernelc REQUIRED COMPONENTS rust)", "no component 'rust'"),
    ]:
        (kernels / "CMakeLists.txt").write_text(wrong)
        error = configure(package, tmp_path, build, fails=True)
        assert words in " ".join(error.split())


TWINS = """
cmake_minimum_required(VERSION 3.20)
project(twins LANGUAGES C)
find_package(kernelc REQUIRED COMPONENTS runtime)
set(KERNELC_TRANSLATE kernel-translate)
add_executable(twins main.c)
foreach(name a b)
  add_library(${name} STATIC size.c)
  target_compile_definitions(${name} PRIVATE NAME=${name})
  kernelc_add_module(${name} ${name}/fill.mlir CPU_ISAS generic)
  target_link_libraries(twins PRIVATE ${name})
endforeach()
"""


def test_two_libraries_keep_modules_of_one_name_apart(package, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(TWINS)
    (tmp_path / "size.c").write_text(
        '#include "fill.kmod.h"\nsize_t NAME(void) { return fill_kmod_size; }'
    )
    (tmp_path / "main.c").write_text(
        "#include <stddef.h>\nsize_t a(void), b(void);\nint main(void) { return a() >= b(); }"
    )
    for name, value in {"a": "1", "b": "1000000"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "fill.mlir").write_text(FILL.replace("VALUE", value))
    configure(package, tmp_path, tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/twins")


BOTH = """
#include <kernelc-c/Compiler.h>
#include <string.h>

static const char ir[] =
    "kernel.func @spin() {\\n"
    "  kernel.grid () { kernel.print \\"started\\" }\\n"
    "  kernel.grid (%i in 4611686018427387904 sequential) {\\n"
    "    %zero = arith.constant 0 : index\\n"
    "    %is = arith.cmpi eq, %i, %zero : index\\n"
    "    kernel.assert %is, \\"ran on\\" : i1\\n"
    "  }\\n"
    "}";

static void stop(void *flag, const char *line) { kernelcStopFlagSet(flag); }

int main(void) {
  KernelcExecutable *spin;
  KernelcStopFlag *flag;
  if (kernelcJit(ir, strlen(ir), NULL, &spin, NULL) || kernelcStopFlagCreate(&flag, NULL))
    return 1;
  KernelcLaunchOptions options = {sizeof options, .print = stop, .printData = flag, .stop = flag};
  return kernelcLaunch(spin, NULL, 0, &options, NULL) != KernelcStopped;
}
"""


def build_without_cmake(package, folder, program, *libraries):
    """Returns what the program prints."""
    (folder / "main.c").write_text(program)
    place = find_library(package, "kernelc").parent
    run(
        *(BUILD_SETTINGS["CMAKE_C_COMPILER"], "-std=c99", "-pedantic-errors", "main.c"),
        *("-I", package / "include", "-L", place, *libraries),
        cwd=folder,
    )
    return run(folder / "a.out", env={"LD_LIBRARY_PATH": str(place)})


def test_a_handle_of_one_c_library_works_in_the_other(package, tmp_path):
    output = build_without_cmake(
        package, tmp_path, BOTH, "-lkernelc-runtime", "-lkernelc"
    )
    assert output == "stopped on request\n"


def test_the_program_of_the_manual_builds_without_cmake(package, tmp_path):
    manual = (tools.ROOT / "docs/embedding.md").read_text()
    [program] = re.findall(r"```c\n(.*?)```", manual, re.S)
    output = build_without_cmake(package, tmp_path, program, "-lkernelc")
    assert output == "x[0] = 0.5\nx[1] = 4\n"


# What the C++ of each page takes for granted.
SETTINGS = {
    "attention.md": """float values[8] = {}, results[8], sums[2];
        ArrayView q = ArrayView::rowMajor(values, DType::F32, {1, 1, 2, 4}), k = q, v = q;
        ArrayView out = ArrayView::rowMajor(results, DType::F32, q.shape);
        ArrayView lse = ArrayView::rowMajor(sums, DType::F32, {1, 1, 2});""",
    "limits.md": """auto executable = std::move(*KernelSource::parse("kernel.func @k() {}", "k")->createExecutable());
        std::span<const ArrayView> arguments;""",
}
# Later blocks of a page go on from the first.
BETWEEN = {
    "builder.md": """{ if (!source) return source.error(); Kernel k("gcd");
        Value x = k.constant(12, DType::I32), y = k.constant(18, DType::I32);""",
}


def test_the_cpp_of_the_manual_runs(package, tmp_path):
    includes = {"#include <iostream>", "#include <kernelc/Builder/Kernel.h>"}
    bodies = []
    for page in sorted(tools.ROOT.glob("docs/*.md")):
        blocks = re.findall(r"```cpp\n(.*?)```", page.read_text(), re.S)
        text = SETTINGS.get(page.name, "") + BETWEEN.get(page.name, "{").join(blocks)
        includes.update(re.findall("#include.*", text))
        body = re.sub("#include.*", "", text) + "}" * (len(blocks) - 1)
        bodies += [f"[]() -> Status {{ {body}\nreturn {{}}; }}()"] * bool(blocks)
    assert len(bodies) >= 6
    (tmp_path / "main.cpp").write_text(
        "\n".join(sorted(includes))
        + f"""
        using namespace kernelc;
        int main() {{
          for (const Status &status : {{{", ".join(bodies)}}})
            std::cout << status.error().message;
        }}"""
    )
    place = find_library(package, "kernelc-cxx").parent
    run(
        *(BUILD_SETTINGS["CMAKE_CXX_COMPILER"], "-std=c++20", "main.cpp"),
        *(
            "-I",
            package / "include",
            "-L",
            place,
            "-lkernelc-cxx",
            f"-Wl,-rpath,{place}",
        ),
        cwd=tmp_path,
    )
    source = EXAMPLES / "embed-c/axpy.mlir"
    run(package / "bin/kernel-translate", source, "-o", tmp_path / "axpy.kmod")
    assert run(tmp_path / "a.out", cwd=tmp_path) == ""


BESIDE_PYTHON = """
import ctypes, _ctypes, sys
import numpy as np

libraries = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in sys.argv[1:]]
from kernelc import ops

assert ops.softmax(np.zeros(4, np.float32)).tolist() == [0.25] * 4
for library in libraries:
    version = library.kernelcGetApiVersion
    _ctypes.dlclose(library._handle)
    print(version())
"""


def test_both_c_libraries_share_a_process_with_python_and_stay_loaded(package):
    libraries = [find_library(package, name) for name in ("kernelc-runtime", "kernelc")]
    assert run(sys.executable, "-c", BESIDE_PYTHON, *libraries) == "1\n1\n"
