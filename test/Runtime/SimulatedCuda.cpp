//===- SimulatedCuda.cpp - The simulator as a libcuda ---------------------===//
//
// KERNELC_CUDA_DRIVER can name this library, so that the device `cuda` runs
// without a GPU.
//
//===----------------------------------------------------------------------===//

#include "Runtime/CudaDriver.h"
#include "Simulator/Simulator.h"

using namespace kernelc::cuda;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNELC_EXPORT(member, symbol, parameters)                             \
  extern "C" void *find_##symbol() {                                           \
    return kernelc::sim::findSymbol(#symbol);                                  \
  }                                                                            \
  extern "C" CUresult symbol parameters __attribute__((ifunc("find"            \
                                                             "_" #symbol)));
KERNELC_CUDA_FUNCTIONS(KERNELC_EXPORT)
KERNELC_CUDA_HOPPER_FUNCTIONS(KERNELC_EXPORT)
// NOLINTEND(bugprone-macro-parentheses)
