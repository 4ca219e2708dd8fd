//===- TensorMaps.cpp - cuTensorMapEncodeTiled ----------------------------===//

#include "Simulator/Driver/State.h"
#include "Simulator/Machine/TensorMap.h"

#include <algorithm>

namespace kernelc::sim {

CUresult api::tensorMapEncodeTiled(
    CUtensorMap *result, CUtensorMapDataType type, uint32_t rank, void *address,
    const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
    const uint32_t *steps, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  Context *context;
  KERNELC_TRY(getCurrent(context));
  // By CUtensorMapDataType. Those after these round or flush.
  constexpr uint8_t elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2};
  constexpr unsigned numTypes = 13, numInterleaves = 3;
  // The strides are asked for even at rank 1, which has none.
  if (!result || reinterpret_cast<uintptr_t>(result) % TensorMap::alignment ||
      !sizes || !strides || !box || !steps || rank - 1 >= TensorMap::maxRank ||
      unsigned(type) >= numTypes || unsigned(interleave) >= numInterleaves ||
      unsigned(promotion) > CU_TENSOR_MAP_L2_PROMOTION_L2_256B)
    return CUDA_ERROR_INVALID_VALUE;
  if (context->chip.capability < 90 || interleave ||
      unsigned(type) >= std::size(elementBytes))
    return CUDA_ERROR_NOT_SUPPORTED;

  // A value that does not fit must stay invalid.
  auto narrow = [](uint32_t value) { return uint8_t(std::min(value, 255u)); };
  TensorMap map{.address = reinterpret_cast<uintptr_t>(address),
                .lastDimension = rank - 1,
                .elementBytes = elementBytes[type],
                .isFloat = type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                .swizzle = narrow(swizzle),
                .fillsWithNaN = narrow(fill)};
  std::copy_n(sizes, rank, map.sizes);
  std::copy_n(strides, rank - 1, map.strides);
  std::copy_n(box, rank, map.box);
  std::transform(steps, steps + rank, map.steps, narrow);
  if (!map.findFault().empty())
    return CUDA_ERROR_INVALID_VALUE;
  // The caller need not keep the alignment of CUtensorMap, which is stricter.
  void *bytes = result;
  std::memset(bytes, 0, TensorMap::bytes);
  std::memcpy(bytes, &map, sizeof(map));
  return CUDA_SUCCESS;
}

} // namespace kernelc::sim
