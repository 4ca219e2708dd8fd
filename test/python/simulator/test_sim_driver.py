"""The driver's calls, limits and errors, and our copy of its header."""

import ctypes
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_float, c_int

import numpy as np
import pytest
from simulated import POISON, DriverError, Simulator, module

from tools import BUILD, ROOT, run_tool, toolkit

HEADER = ROOT / "include/Runtime/CudaDriver.h"
FUNCTIONS = re.findall(r"X\((\w+),[\s\\]+(cu\w+),", HEADER.read_text())
STORE = module("st.global.u32 [gt], t;")
WORDS, INDICES = np.zeros(32, np.uint32), list(range(32))


def fails(name):
    return pytest.raises(DriverError, match=f"CUDA_ERROR_{name} ")


def test_the_header_agrees_with_cuda_h():
    names = set(re.findall(r"\b(CU_\w+) =|X\((CUDA_\w+),", HEADER.read_text()))
    assert len(names) > 60 and len(FUNCTIONS) > 50
    checks = [f"int(::{a or b}) == int(kernelc::cuda::{a or b})" for a, b in names]
    checks += [
        f"same<decltype(&::{symbol}), decltype(kernelc::cuda::Driver::{member})>"
        for member, symbol in FUNCTIONS
    ]
    # cuda.h renames each function to its newest version, which must be ours, but
    # for one that is newer than some drivers.
    checks += [
        f'__builtin_strcmp(SPELL({symbol}), "{symbol}") == 0'
        for _, symbol in FUNCTIONS
        if symbol != "cuEventElapsedTime"
    ]
    structs = {
        "CUtensorMap": "opaque",
        "CUlaunchAttribute": "id value.clusterDim.x value.clusterDim.y value.clusterDim.z",
        "CUlaunchConfig": "gridDimX gridDimY gridDimZ blockDimX blockDimY blockDimZ "
        "sharedMemBytes hStream attrs numAttrs",
    }
    for struct, fields in structs.items():
        measures = ["sizeof({})", "alignof({})"]
        for field in fields.split():
            measures += [f"offsetof({{}}, {field})", f"sizeof({{}}::{field})"]
        checks += [
            f"{measure.format(struct)} == {measure.format('kernelc::cuda::' + struct)}"
            for measure in measures
        ]
    source = f"""#include "{HEADER}"
        #include <cuda.h>
        #define QUOTE(name) #name
        #define SPELL(name) QUOTE(name)
        template <class A, class B> constexpr bool same = __is_same(A, B) ||
            (__is_enum(A) && __is_enum(B)) || (__is_class(A) && __is_class(B));
        template <class A, class B> constexpr bool same<A *, B *> = same<A, B>;
        template <class R, class... A, class S, class... B>
        constexpr bool same<R(A...), S(B...)> = same<R, S> && (same<A, B> && ...);
        """ + "".join(f"static_assert({check});\n" for check in checks)
    run_tool(
        "clang++-22",
        "-std=c++20",
        "-fsyntax-only",
        f"-I{toolkit()}/include",
        "-x",
        "c++",
        "-",
        text=source,
    )


def test_every_function_is_found_and_no_llvm_is_linked():
    sim = Simulator()
    assert all(hasattr(sim, symbol) for _, symbol in FUNCTIONS)
    assert not hasattr(sim, "cuMemAlloc")
    assert "LLVM" not in run_tool("ldd", BUILD / "test/libsimulator-bridge.so")


def test_initialisation_and_devices():
    with fails("NO_DEVICE"):
        Simulator(chips=()).cuInit(0)
    sim = Simulator(driver=12040)
    assert sim.get("cuDriverGetVersion") == 12040
    with fails("NOT_INITIALIZED"):
        sim.get("cuDeviceGetCount")
    sim.cuInit(0)
    assert sim.get("cuDeviceGetCount") == 2
    with fails("INVALID_DEVICE"):
        sim.get("cuDeviceGet", 2)
    # The major capability, the multiprocessors and the most shared memory.
    assert [
        [sim.get("cuDeviceGetAttribute", a, d) for a in (75, 16, 97)] for d in (0, 1)
    ] == [[8, 108, 163 << 10], [9, 132, 227 << 10]]
    name = ctypes.create_string_buffer(10)
    sim.cuDeviceGetName(name, 10, 0)
    assert name.value == b"Simulated"


def test_each_thread_has_a_stack_of_contexts():
    sim = Simulator().start()
    other = sim.get("cuDevicePrimaryCtxRetain", 1)
    sim.cuCtxPushCurrent_v2(other)
    assert sim.get("cuCtxGetDevice") == 1
    with ThreadPoolExecutor() as pool, fails("INVALID_CONTEXT"):
        pool.submit(sim.get, "cuMemAlloc_v2", 4).result()
    assert sim.get("cuCtxPopCurrent_v2") == other
    assert sim.get("cuCtxGetCurrent") == sim.context
    sim.cuDevicePrimaryCtxRelease_v2(0)
    with fails("CONTEXT_IS_DESTROYED"):
        sim.cuCtxSynchronize()
    with fails("INVALID_CONTEXT"):
        sim.cuDevicePrimaryCtxRelease_v2(0)


def test_memory():
    sim = Simulator(memory=1000).start()
    address = sim.get("cuMemAlloc_v2", 600)
    with fails("OUT_OF_MEMORY"):
        sim.get("cuMemAlloc_v2", 401)
    for call, *arguments in [
        ("cuMemFree_v2", address + 4),
        ("cuMemsetD8_v2", address + 1, 0, 600),
        ("cuMemsetD32_v2", address + 2, 0, 1),
    ]:
        with fails("INVALID_VALUE"):
            getattr(sim, call)(*arguments)
    sim.cuMemsetD32_v2(address, 9, 2)
    sim.cuMemcpyDtoD_v2(address + 12, address, 4)
    assert list(sim.download(address, WORDS[:4])) == [9, 9, POISON, 9]
    assert [
        sim.get("cuPointerGetAttribute", a, address + 8) for a in (1, 2, 9, 11, 12)
    ] == [sim.context, 2, 0, address, 600]
    with fails("INVALID_VALUE"):
        sim.get("cuPointerGetAttribute", 2, WORDS.ctypes.data)
    assert sim.resources() == (1, 0, 0, 0)
    sim.cuMemFreeAsync(address, 0)
    sim.cuMemFree_v2(sim.get("cuMemAllocAsync", 1000, 0))
    assert sim.resources() == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("machine", "ptx", "error"),
    [
        ({"driver": 12060}, STORE, "UNSUPPORTED_PTX_VERSION"),
        ({"chips": (75,)}, STORE, "INVALID_PTX"),
        ({}, module("", target="sm_90a"), "INVALID_PTX"),
        ({}, "not a module", "INVALID_IMAGE"),
        (
            {"memory": 8},
            module("", ".global .u32 a; .global .u32 many[2];"),
            "OUT_OF_MEMORY",
        ),
    ],
)
def test_modules_that_do_not_load(machine, ptx, error):
    sim = Simulator(**machine).start()
    with fails(error):
        sim.load(ptx)
    assert sim.resources() == (0, 0, 0, 0)


def test_a_module_and_its_variables():
    sim = Simulator().start(device=1)
    handle = sim.load(module("", ".global .u32 table[3] = {4, 5};", "sm_90a"))
    assert list(
        sim.download(sim.get("cuModuleGetGlobal_v2", None, handle, b"table"), WORDS[:3])
    ) == [4, 5, 0]
    with fails("NOT_FOUND"):
        sim.get("cuModuleGetFunction", handle, b"table")
    function = sim.get("cuModuleGetFunction", handle, b"k")
    sim.cuModuleUnload(handle)
    with fails("INVALID_HANDLE"):
        sim.launch(function, 0)


def test_the_limits_of_a_launch():
    sim = Simulator().start()
    function = sim.function(module(""))
    for launch in [
        {"grid": 0},
        {"grid": (1, 65536)},
        {"block": (64, 32)},
        {"block": (1, 1, 65)},
        {"shared": (44 << 10) + 1},
    ]:
        with fails("INVALID_VALUE"):
            sim.launch(function, 0, **launch)
    with fails("INVALID_VALUE"):
        sim.launch(sim.function(module("").replace(") {", ") .reqntid 64 {")), 0)
    # It has 4 KiB of its own.
    with fails("INVALID_VALUE"):
        sim.cuFuncSetAttribute(function, 8, (159 << 10) + 1)
    sim.cuFuncSetAttribute(function, 8, 159 << 10)
    sim.launch(function, 0, shared=159 << 10, block=1024)
    sim.cuCtxSynchronize()
    assert [
        sim.get(
            "cuOccupancyMaxActiveBlocksPerMultiprocessor",
            function,
            256,
            kib << 10,
            kind=c_int,
        )
        for kib in (0, 36, 37)
    ] == [8, 4, 3]


def test_a_fault_comes_later_and_sticks_until_a_reset():
    sim = Simulator().start(device=1)
    foreign = sim.upload(WORDS)
    sim.start(device=0).launch(sim.function(STORE), foreign)
    with pytest.raises(DriverError, match="ILLEGAL_ADDRESS.*another device's memory"):
        sim.cuCtxSynchronize()
    with fails("ILLEGAL_ADDRESS"):
        sim.get("cuMemAlloc_v2", 4)
    assert not sim.start(device=1).download(foreign, WORDS).any()
    sim.cuDevicePrimaryCtxReset_v2(0)
    assert list(sim.start(device=0).run(STORE, "k", WORDS)[0]) == INDICES


@pytest.mark.parametrize(
    ("flags", "waits", "sees"), [(0, False, True), (1, False, False), (1, True, True)]
)
def test_a_stream_runs_only_what_is_waited_for(flags, waits, sees):
    sim = Simulator().start()
    stream, event = sim.get("cuStreamCreate", flags), sim.get("cuEventCreate", 0)
    address = sim.get("cuMemAlloc_v2", WORDS.nbytes)
    sim.launch(sim.function(STORE), address, stream=stream)
    sim.cuEventRecord(event, stream)
    if waits:
        sim.cuStreamWaitEvent(0, event, 0)
    assert list(sim.download(address, WORDS)) == (INDICES if sees else [POISON] * 32)


def test_pinned_memory_queries_and_events():
    sim = Simulator().start()
    stream, event = sim.get("cuStreamCreate", 1), sim.get("cuEventCreate", 0)
    pinned, address = sim.get("cuMemAllocHost_v2", 128), sim.get("cuMemAlloc_v2", 128)
    words = (c_int * 32).from_address(pinned)
    with fails("INVALID_HANDLE"):
        sim.cuEventElapsedTime(byref(c_float()), event, event)
    sim.launch(sim.function(STORE), address, stream=stream)
    sim.cuMemcpyDtoHAsync_v2(pinned, address, 128, stream)
    sim.cuEventRecord(event, stream)
    assert list(words) == [POISON] * 32
    with fails("NOT_READY"):
        sim.cuEventQuery(event)
    sim.cuStreamQuery(stream)
    assert list(words) == INDICES
    assert sim.resources() == (2, 1, 1, 1)
    sim.cuEventDestroy_v2(event)
    sim.cuStreamDestroy_v2(stream)
    sim.cuMemFreeHost(pinned)
    assert sim.resources() == (1, 1, 0, 0)
    with fails("INVALID_HANDLE"):
        sim.cuStreamSynchronize(stream)


def test_parameters_in_one_buffer():
    sim = Simulator().start()
    function, address = sim.function(STORE), sim.upload(WORDS)
    buffer, size = ctypes.c_uint64(address), ctypes.c_size_t(8)
    extra = (ctypes.c_void_p * 5)(
        1, ctypes.addressof(buffer), 2, ctypes.addressof(size), 0
    )
    sim.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, 0, None, extra)
    assert list(sim.download(address, WORDS)) == INDICES
    with fails("INVALID_VALUE"):
        sim.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, 0, None, None)


def test_the_callers_rounding_mode_is_neither_used_nor_changed():
    libm, toward_zero = (
        ctypes.CDLL("libm.so.6"),
        0xC00 if platform.machine() == "x86_64" else 0xC00000,
    )
    ptx = module("div.rn.f32 r0, 1.0, 3.0; st.global.u32 [g], r0;")
    assert libm.fesetround(toward_zero) == 0
    try:
        assert Simulator().start().run(ptx, "k", WORDS)[0][0] == 0x3EAAAAAB
        assert libm.fegetround() == toward_zero
    finally:
        libm.fesetround(0)
