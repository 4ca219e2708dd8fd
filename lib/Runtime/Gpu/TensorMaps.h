//===- TensorMaps.h - Describing arrays to the copy engine ------*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_GPU_TENSORMAPS_H
#define KERNELC_LIB_RUNTIME_GPU_TENSORMAPS_H

#include "Stream.h"

namespace kernelc {

/// Whether `map` can describe its argument, which lies in whole vectors.
bool canEncode(const gpu_step::TensorMap &map,
               std::span<const ArrayView> arguments);

/// `canEncode` must hold.
Status encode(GpuDriver &driver, const gpu_step::TensorMap &map,
              std::span<const ArrayView> arguments, cuda::CUtensorMap &result);

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_GPU_TENSORMAPS_H
