//===- CudaDriver.h - The CUDA driver's interface ---------------*- C++ -*-===//
//
// The part of the driver API that kernelc uses, under the names of cuda.h, so
// that the project builds without the CUDA toolkit. A test compares the two.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_RUNTIME_CUDADRIVER_H
#define KERNELC_RUNTIME_CUDADRIVER_H

#include <cstddef>
#include <cstdint>

namespace kernelc::cuda {

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)

/// X(name, value, meaning)
#define KERNELC_CUDA_RESULTS(X)                                                \
  X(CUDA_SUCCESS, 0, "no error")                                               \
  X(CUDA_ERROR_INVALID_VALUE, 1, "an argument is out of range")                \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2, "out of memory")                              \
  X(CUDA_ERROR_NOT_INITIALIZED, 3, "cuInit has not succeeded")                 \
  X(CUDA_ERROR_DEINITIALIZED, 4, "the driver is shutting down")                \
  X(CUDA_ERROR_STUB_LIBRARY, 34, "the driver is a stub")                       \
  X(CUDA_ERROR_NO_DEVICE, 100, "there is no CUDA device")                      \
  X(CUDA_ERROR_INVALID_DEVICE, 101, "there is no such device")                 \
  X(CUDA_ERROR_INVALID_IMAGE, 200, "the image is not a module")                \
  X(CUDA_ERROR_INVALID_CONTEXT, 201, "there is no valid context")              \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209, "no code suits the device")             \
  X(CUDA_ERROR_INVALID_PTX, 218, "the PTX did not compile")                    \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222, "the PTX is too new")             \
  X(CUDA_ERROR_INVALID_HANDLE, 400, "a handle is not valid")                   \
  X(CUDA_ERROR_NOT_FOUND, 500, "there is no such symbol")                      \
  X(CUDA_ERROR_NOT_READY, 600, "the work has not finished")                    \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700, "a kernel used an illegal address")       \
  X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701, "the launch is too large")        \
  X(CUDA_ERROR_LAUNCH_TIMEOUT, 702, "a kernel did not finish")                 \
  X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709, "the context is destroyed")          \
  X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715, "an instruction is illegal")          \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716, "an address is misaligned")            \
  X(CUDA_ERROR_LAUNCH_FAILED, 719, "a kernel failed")                          \
  X(CUDA_ERROR_NOT_SUPPORTED, 801, "the operation is not supported")           \
  X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803, "the driver's parts disagree")     \
  X(CUDA_ERROR_INVALID_CLUSTER_SIZE, 912, "the cluster's size is wrong")       \
  X(CUDA_ERROR_UNKNOWN, 999, "an unknown error")

enum CUresult : int {
#define KERNELC_ENUMERATOR(name, value, meaning) name = value,
  KERNELC_CUDA_RESULTS(KERNELC_ENUMERATOR)
#undef KERNELC_ENUMERATOR
};

enum CUdevice_attribute : int {
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
  CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
  CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
  CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
  CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
  CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
  CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
  CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
  CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
  CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
  CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
  CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106,
};

enum CUfunction_attribute : int {
  CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
  CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
  CU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
  CU_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
};

enum CUpointer_attribute : int {
  CU_POINTER_ATTRIBUTE_CONTEXT = 1,
  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
  CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
};

enum CUmemorytype : int {
  CU_MEMORYTYPE_HOST = 1,
  CU_MEMORYTYPE_DEVICE = 2,
};

enum CUjit_option : int {
  CU_JIT_INFO_LOG_BUFFER = 3,
  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES = 4,
  CU_JIT_ERROR_LOG_BUFFER = 5,
  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
};

enum CUstream_flags : unsigned {
  CU_STREAM_DEFAULT = 0,
  CU_STREAM_NON_BLOCKING = 1,
};

enum CUevent_flags : unsigned {
  CU_EVENT_DEFAULT = 0,
  CU_EVENT_BLOCKING_SYNC = 1,
  CU_EVENT_DISABLE_TIMING = 2,
};

enum CUtensorMapDataType : int {
  CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0,
  CU_TENSOR_MAP_DATA_TYPE_UINT16 = 1,
  CU_TENSOR_MAP_DATA_TYPE_UINT32 = 2,
  CU_TENSOR_MAP_DATA_TYPE_INT32 = 3,
  CU_TENSOR_MAP_DATA_TYPE_UINT64 = 4,
  CU_TENSOR_MAP_DATA_TYPE_INT64 = 5,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT16 = 6,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT32 = 7,
  CU_TENSOR_MAP_DATA_TYPE_FLOAT64 = 8,
  CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 = 9,
};

enum CUtensorMapInterleave : int {
  CU_TENSOR_MAP_INTERLEAVE_NONE = 0,
};

enum CUtensorMapSwizzle : int {
  CU_TENSOR_MAP_SWIZZLE_NONE = 0,
  CU_TENSOR_MAP_SWIZZLE_32B = 1,
  CU_TENSOR_MAP_SWIZZLE_64B = 2,
  CU_TENSOR_MAP_SWIZZLE_128B = 3,
};

enum CUtensorMapL2promotion : int {
  CU_TENSOR_MAP_L2_PROMOTION_NONE = 0,
  CU_TENSOR_MAP_L2_PROMOTION_L2_64B = 1,
  CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2,
  CU_TENSOR_MAP_L2_PROMOTION_L2_256B = 3,
};

enum CUtensorMapFloatOOBfill : int {
  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0,
  CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA = 1,
};

enum CUlaunchAttributeID : int {
  CU_LAUNCH_ATTRIBUTE_IGNORE = 0,
  CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4,
};

using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st *;
using CUmodule = struct CUmod_st *;
using CUfunction = struct CUfunc_st *;
using CUstream = struct CUstream_st *;
using CUevent = struct CUevent_st *;

struct CUtensorMap {
  alignas(128) uint64_t opaque[16];
};

struct CUlaunchAttribute {
  CUlaunchAttributeID id;
  alignas(8) union {
    char pad[64];
    struct {
      unsigned x, y, z;
    } clusterDim;
  } value;
};

struct CUlaunchConfig {
  unsigned gridDimX, gridDimY, gridDimZ;
  unsigned blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  CUstream hStream;
  CUlaunchAttribute *attrs;
  unsigned numAttrs;
};

/// X(member of Driver, symbol in libcuda, parameter types)
#define KERNELC_CUDA_FUNCTIONS(X)                                              \
  X(init, cuInit, (unsigned))                                                  \
  X(driverGetVersion, cuDriverGetVersion, (int *))                             \
  X(getErrorName, cuGetErrorName, (CUresult, const char **))                   \
  X(getErrorString, cuGetErrorString, (CUresult, const char **))               \
  X(deviceGetCount, cuDeviceGetCount, (int *))                                 \
  X(deviceGet, cuDeviceGet, (CUdevice *, int))                                 \
  X(deviceGetName, cuDeviceGetName, (char *, int, CUdevice))                   \
  X(deviceTotalMem, cuDeviceTotalMem_v2, (size_t *, CUdevice))                 \
  X(deviceGetAttribute, cuDeviceGetAttribute,                                  \
    (int *, CUdevice_attribute, CUdevice))                                     \
  X(primaryCtxRetain, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))       \
  X(primaryCtxRelease, cuDevicePrimaryCtxRelease_v2, (CUdevice))               \
  X(primaryCtxReset, cuDevicePrimaryCtxReset_v2, (CUdevice))                   \
  X(ctxGetCurrent, cuCtxGetCurrent, (CUcontext *))                             \
  X(ctxSetCurrent, cuCtxSetCurrent, (CUcontext))                               \
  X(ctxPushCurrent, cuCtxPushCurrent_v2, (CUcontext))                          \
  X(ctxPopCurrent, cuCtxPopCurrent_v2, (CUcontext *))                          \
  X(ctxGetDevice, cuCtxGetDevice, (CUdevice *))                                \
  X(ctxSynchronize, cuCtxSynchronize, ())                                      \
  X(moduleLoadData, cuModuleLoadData, (CUmodule *, const void *))              \
  X(moduleLoadDataEx, cuModuleLoadDataEx,                                      \
    (CUmodule *, const void *, unsigned, CUjit_option *, void **))             \
  X(moduleUnload, cuModuleUnload, (CUmodule))                                  \
  X(moduleGetFunction, cuModuleGetFunction,                                    \
    (CUfunction *, CUmodule, const char *))                                    \
  X(moduleGetGlobal, cuModuleGetGlobal_v2,                                     \
    (CUdeviceptr *, size_t *, CUmodule, const char *))                         \
  X(funcGetAttribute, cuFuncGetAttribute,                                      \
    (int *, CUfunction_attribute, CUfunction))                                 \
  X(funcSetAttribute, cuFuncSetAttribute,                                      \
    (CUfunction, CUfunction_attribute, int))                                   \
  X(maxActiveBlocksPerMultiprocessor,                                          \
    cuOccupancyMaxActiveBlocksPerMultiprocessor,                               \
    (int *, CUfunction, int, size_t))                                          \
  X(launchKernel, cuLaunchKernel,                                              \
    (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
     unsigned, CUstream, void **, void **))                                    \
  X(memGetInfo, cuMemGetInfo_v2, (size_t *, size_t *))                         \
  X(memAlloc, cuMemAlloc_v2, (CUdeviceptr *, size_t))                          \
  X(memFree, cuMemFree_v2, (CUdeviceptr))                                      \
  X(memAllocAsync, cuMemAllocAsync, (CUdeviceptr *, size_t, CUstream))         \
  X(memFreeAsync, cuMemFreeAsync, (CUdeviceptr, CUstream))                     \
  X(memAllocHost, cuMemAllocHost_v2, (void **, size_t))                        \
  X(memFreeHost, cuMemFreeHost, (void *))                                      \
  X(memcpyHtoD, cuMemcpyHtoD_v2, (CUdeviceptr, const void *, size_t))          \
  X(memcpyDtoH, cuMemcpyDtoH_v2, (void *, CUdeviceptr, size_t))                \
  X(memcpyDtoD, cuMemcpyDtoD_v2, (CUdeviceptr, CUdeviceptr, size_t))           \
  X(memcpyHtoDAsync, cuMemcpyHtoDAsync_v2,                                     \
    (CUdeviceptr, const void *, size_t, CUstream))                             \
  X(memcpyDtoHAsync, cuMemcpyDtoHAsync_v2,                                     \
    (void *, CUdeviceptr, size_t, CUstream))                                   \
  X(memcpyDtoDAsync, cuMemcpyDtoDAsync_v2,                                     \
    (CUdeviceptr, CUdeviceptr, size_t, CUstream))                              \
  X(memsetD8, cuMemsetD8_v2, (CUdeviceptr, unsigned char, size_t))             \
  X(memsetD32, cuMemsetD32_v2, (CUdeviceptr, unsigned, size_t))                \
  X(memsetD8Async, cuMemsetD8Async,                                            \
    (CUdeviceptr, unsigned char, size_t, CUstream))                            \
  X(memsetD32Async, cuMemsetD32Async,                                          \
    (CUdeviceptr, unsigned, size_t, CUstream))                                 \
  X(pointerGetAttribute, cuPointerGetAttribute,                                \
    (void *, CUpointer_attribute, CUdeviceptr))                                \
  X(streamCreate, cuStreamCreate, (CUstream *, unsigned))                      \
  X(streamDestroy, cuStreamDestroy_v2, (CUstream))                             \
  X(streamGetCtx, cuStreamGetCtx, (CUstream, CUcontext *))                     \
  X(streamQuery, cuStreamQuery, (CUstream))                                    \
  X(streamSynchronize, cuStreamSynchronize, (CUstream))                        \
  X(streamWaitEvent, cuStreamWaitEvent, (CUstream, CUevent, unsigned))         \
  X(eventCreate, cuEventCreate, (CUevent *, unsigned))                         \
  X(eventDestroy, cuEventDestroy_v2, (CUevent))                                \
  X(eventRecord, cuEventRecord, (CUevent, CUstream))                           \
  X(eventQuery, cuEventQuery, (CUevent))                                       \
  X(eventSynchronize, cuEventSynchronize, (CUevent))                           \
  X(eventElapsedTime, cuEventElapsedTime, (float *, CUevent, CUevent))

/// The same for those that drivers before CUDA 12.0 lack.
#define KERNELC_CUDA_HOPPER_FUNCTIONS(X)                                       \
  X(tensorMapEncodeTiled, cuTensorMapEncodeTiled,                              \
    (CUtensorMap *, CUtensorMapDataType, uint32_t, void *, const uint64_t *,   \
     const uint64_t *, const uint32_t *, const uint32_t *,                     \
     CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,        \
     CUtensorMapFloatOOBfill))                                                 \
  X(maxActiveClusters, cuOccupancyMaxActiveClusters,                           \
    (int *, CUfunction, const CUlaunchConfig *))

/// The entry points, to be filled by symbol from libcuda or the simulator.
struct Driver {
#define KERNELC_MEMBER(member, symbol, parameters)                             \
  CUresult(*member) parameters = nullptr;
  KERNELC_CUDA_FUNCTIONS(KERNELC_MEMBER)
  KERNELC_CUDA_HOPPER_FUNCTIONS(KERNELC_MEMBER)
#undef KERNELC_MEMBER
};

// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

} // namespace kernelc::cuda

#endif // KERNELC_RUNTIME_CUDADRIVER_H
