"""Drives the simulator through the driver's calls, and makes PTX for it."""

import ctypes
import functools
import os
import tempfile
from ctypes import byref, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools import BUILD, run_tool, toolkit

SEEDS = (1, 2)
POISON = 0x7FF77FF7
CLASSES = "integer float special convert move memory atomic collective synchronization control tensor_core"
COUNTERS = f"{CLASSES} bank_conflicts sectors_read sectors_written distinct_read distinct_written".split()
WAIVERS = [
    "unfenced_copy",
    "unfenced_init",
    "missing_inval",
    "wide_parity",
]


@functools.cache
def nvcc(name, *options, target="sm_80"):
    """The PTX of a CUDA C++ file in this folder."""
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder) / "out.ptx"
        run_tool(
            toolkit() / "bin/nvcc",
            "-ptx",
            f"-arch={target}",
            "-lineinfo",
            *options,
            Path(__file__).parent / name,
            "-o",
            ptx,
        )
        return ptx.read_text()


@functools.cache
def assembled(ptx):
    """Returns `ptx` if ptxas accepts it."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "in.ptx"
        source.write_text(ptx)
        run_tool(
            toolkit() / "bin/ptxas",
            "-O0",
            "-arch=sm_90a",
            source,
            "-o",
            source.with_suffix(".cubin"),
        )
    return ptx


def module(body, declarations="", target="sm_80"):
    """A kernel `k(g)` around `body`, which finds these set:

    `t` and `b`: the thread and the block. `g`: the argument. `s`: 4 KiB of
    shared memory. `gt` and `st`: the thread's word in each.
    """
    return f""".version 8.7
.target {target}
.address_size 64
.file 1 "source.py"
{declarations}
.visible .entry k(.param .u64 argument) {{
.reg .pred p, q; .reg .b16 h<8>; .reg .b32 t, b, s, st, r<16>; .reg .b64 g, gt, d<8>;
.shared .align 16 .b8 memory[4096];
ld.param.u64 g, [argument]; mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 s, memory;
mad.wide.u32 gt, t, 4, g; mad.lo.u32 st, t, 4, s;
{body}
}}
"""


class DriverError(Exception):
    """Its text is the name of the error, and any log or report."""


@dataclass
class TensorMap:
    """An argument of `run`: the map of an array. Sizes are in NumPy's order."""

    array: np.ndarray
    box: tuple[int, ...]
    swizzle: int = 0
    # Smaller than the array's, so that there is memory beyond each bound.
    shape: tuple[int, ...] | None = None
    steps: tuple[int, ...] | None = None
    fills_with_nan: bool = False


TENSOR_TYPES = {
    "uint8": 0,
    "int8": 0,
    "uint16": 1,
    "uint32": 2,
    "int32": 3,
    "uint64": 4,
}
TENSOR_TYPES |= {"float16": 6, "float32": 7, "float64": 8, "bfloat16": 9}


class Simulator:
    """Driver calls are attributes. A Python integer is passed as 64 bits."""

    def __init__(
        self,
        chips=(80, 90),
        multiprocessors=0,
        memory=0,
        driver=13000,
        limit=1 << 32,
        waivers=(),
    ):
        assert set(waivers) <= set(WAIVERS)
        self.library = ctypes.CDLL(str(BUILD / "test" / "libsimulator-bridge.so"))
        self.library.simFindSymbol.restype = c_void_p
        self.library.simLastReport.restype = c_char_p
        self.library.simConfigure(
            (c_uint * len(chips))(*chips),
            c_size_t(len(chips)),
            multiprocessors,
            c_uint64(memory),
            driver,
            c_uint64(limit),
            (c_bool * len(WAIVERS))(*(name in waivers for name in WAIVERS)),
        )

    def find(self, name):
        address = self.library.simFindSymbol(name.encode())
        if not address:
            raise AttributeError(name)
        return ctypes.cast(address, ctypes.CFUNCTYPE(c_int))

    def last_report(self):
        return self.library.simLastReport().decode()

    def set_seed(self, seed):
        self.library.simSetSeed(c_uint64(seed))

    def __getattr__(self, name):
        function = self.find(name)

        def call(*arguments):
            if error := function(
                *(c_uint64(x) if isinstance(x, int) else x for x in arguments)
            ):
                text = c_char_p()
                self.cuGetErrorName(error, byref(text))
                raise DriverError(f"{text.value.decode()} {self.last_report()}")

        return call

    def get(self, name, *arguments, kind=c_uint64):
        """Makes a call whose first parameter is its result."""
        result = kind()
        getattr(self, name)(byref(result), *arguments)
        return result.value

    def start(self, device=0):
        self.cuInit(0)
        self.device = device
        self.context = self.get("cuDevicePrimaryCtxRetain", device)
        self.cuCtxSetCurrent(self.context)
        return self

    def load(self, ptx):
        log = ctypes.create_string_buffer(1000)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log))
        try:
            return self.get(
                "cuModuleLoadDataEx", ptx.encode(), 2, (c_int * 2)(5, 6), values
            )
        except DriverError as error:
            raise DriverError(f"{error}{log.value.decode(errors='replace')}") from None

    def function(self, ptx, name="k"):
        return self.get("cuModuleGetFunction", self.load(ptx), name.encode())

    def upload(self, array):
        address = self.get("cuMemAlloc_v2", array.nbytes)
        self.cuMemcpyHtoD_v2(address, array.ctypes.data, array.nbytes)
        return address

    def download(self, address, like):
        result = np.empty_like(like)
        self.cuMemcpyDtoH_v2(result.ctypes.data, address, result.nbytes)
        return result

    def encode(self, kind, address, sizes, strides, box, steps, modes, offset=0):
        """cuTensorMapEncodeTiled. `modes` are its last four arguments."""
        room = np.zeros(512, np.uint8)
        start = -room.ctypes.data % 128 + offset
        self.cuTensorMapEncodeTiled(
            room.ctypes.data + start,
            kind,
            len(sizes),
            address,
            (c_uint64 * 8)(*sizes),
            (c_uint64 * 8)(*strides),
            (c_uint * 8)(*box),
            (c_uint * 8)(*steps),
            *modes,
        )
        return room[start : start + 128]

    def map_of(self, tensor, address):
        array = tensor.array
        return self.encode(
            TENSOR_TYPES[array.dtype.name],
            address,
            (tensor.shape or array.shape)[::-1],
            np.ascontiguousarray(array).strides[-2::-1],
            tensor.box[::-1],
            (tensor.steps or [1] * array.ndim)[::-1],
            (0, [0, 32, 64, 128].index(tensor.swizzle), 2, int(tensor.fills_with_nan)),
        )

    def launch(self, function, *arguments, grid=1, block=32, shared=0, stream=0):
        """An argument is a NumPy scalar, or an integer for an address."""
        values = [
            np.array(np.uint64(x) if isinstance(x, int) else x) for x in arguments
        ]
        pointers = (c_void_p * len(values))(*(x.ctypes.data for x in values))
        sizes = [int(n) for size in (grid, block) for n in [*np.ravel(size), 1, 1][:3]]
        self.cuLaunchKernel(function, *sizes, shared, stream, pointers, None)

    def counters(self):
        values = (c_uint64 * len(COUNTERS))()
        self.library.simTakeCounters(values)
        return dict(zip(COUNTERS, values, strict=True))

    def resources(self):
        """Live allocations, modules, streams and events."""
        values = (c_size_t * 4)()
        self.library.simLiveResources(values)
        return tuple(values)

    def run(self, ptx, name, *arguments, seed=1, **launch):
        """Runs a kernel on copies of the arrays, and returns them."""
        self.set_seed(seed)
        function = self.function(ptx, name)
        self.cuFuncSetAttribute(function, 8, launch.get("shared", 0))
        arrays = {
            i: np.ascontiguousarray(x.array if isinstance(x, TensorMap) else x)
            for i, x in enumerate(arguments)
            if isinstance(x, np.ndarray | TensorMap)
        }
        addresses = {i: self.upload(array) for i, array in arrays.items()}
        passed = [
            self.map_of(x, addresses[i])
            if isinstance(x, TensorMap)
            else addresses.get(i, x)
            for i, x in enumerate(arguments)
        ]
        self.launch(function, *passed, **launch)
        return [self.download(addresses[i], array) for i, array in arrays.items()]


class Gpu(Simulator):
    """The same calls on a real driver, which has no seeds and no counters."""

    def __init__(self, library):
        self.library = ctypes.CDLL(library)
        self.cuInit(0)
        devices = range(self.get("cuDeviceGetCount"))
        major = 75
        self.start(
            next(d for d in devices if self.get("cuDeviceGetAttribute", major, d) == 9)
        )
        try:
            self.cuCtxSynchronize()
        except DriverError:
            # An earlier test's fault has ruined this process's context.
            self.cuDevicePrimaryCtxReset_v2(self.device)
            self.start(self.device)

    def find(self, name):
        return getattr(self.library, name)

    def last_report(self):
        return ""

    def set_seed(self, seed):
        pass


def hopper(waivers=()):
    """The simulated H100, or a real one through the driver `KERNELC_CALIBRATE_ON`."""
    if library := os.environ.get("KERNELC_CALIBRATE_ON"):
        return Gpu(library)
    return Simulator(waivers=waivers).start(1)


def run(ptx, name, *arguments, device=0, **options):
    return Simulator().start(device).run(ptx, name, *arguments, **options)


def run_body(body, declarations="", sim=None, **options):
    """Runs `module(body)` on 1024 words of zeros, and returns them."""
    ptx = assembled(module(body, declarations))
    return (
        (sim or Simulator())
        .start()
        .run(ptx, "k", np.zeros(1024, np.uint32), **options)[0]
    )
