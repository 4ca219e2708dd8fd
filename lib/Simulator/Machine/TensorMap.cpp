//===- TensorMap.cpp - The rules of a tensor map --------------------------===//

#include "Simulator/Machine/TensorMap.h"

#include <bit>

namespace kernelc::sim {

std::string TensorMap::findFault() const {
  if (lastDimension >= maxRank)
    return "its rank is not from 1 to 5";
  if (!std::has_single_bit(elementBytes) || elementBytes > 8)
    return "it has no element type";
  if (address % 16)
    return "its address is not a multiple of 16";
  for (unsigned i = 0; i < rank(); ++i) {
    if (!sizes[i] || sizes[i] > uint64_t(1) << 32)
      return "a size is not from 1 to 2^32";
    if (i && (strides[i - 1] % 16 || strides[i - 1] >> 40))
      return "a stride is not a multiple of 16 below 2^40";
    if (!box[i] || box[i] > 256)
      return "a size of its box is not from 1 to 256";
    if (!steps[i] || steps[i] > 8)
      return "an element stride is not from 1 to 8";
  }
  unsigned rowBytes = box[0] * elementBytes;
  if (rowBytes % 16)
    return "the rows of its box are not a multiple of 16 bytes";
  if (swizzle > 3)
    return "its swizzle is unknown";
  if (swizzle && rowBytes > swizzleBytes())
    return "the rows of its box are wider than its swizzle";
  if (fillsWithNaN > 1 || (fillsWithNaN && !isFloat))
    return "its fill does not suit its element type";
  return {};
}

} // namespace kernelc::sim
