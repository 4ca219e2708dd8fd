//===- Context.h - Where an op of the library runs --------------*- C++ -*-===//
//
// Every op takes its inputs, then its outputs, and last a `Context`. Arrays may
// have any strides. docs/library.md is the guide.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_KERNELS_CONTEXT_H
#define KERNELC_KERNELS_CONTEXT_H

#include "Runtime/Device.h"

namespace kernelc::ops {

struct Context {
  /// By default `Cuda` if an array is on a GPU, and `Cpu` otherwise.
  std::optional<Device> device;
  LaunchOptions launch;
};

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_CONTEXT_H
