//===- Rounding.h - Rounding sizes up to whole blocks -----------*- C++ -*-===//
//
// No size is negative, and every block is positive.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_ROUNDING_H
#define KERNELC_LIB_KERNELS_ROUNDING_H

#include <cstdint>

namespace kernelc::ops {

constexpr int64_t divideUp(int64_t size, int64_t block) {
  return size / block + (size % block != 0);
}

constexpr int64_t roundUp(int64_t size, int64_t block) {
  return divideUp(size, block) * block;
}

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_ROUNDING_H
