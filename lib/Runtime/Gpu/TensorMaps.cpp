//===- TensorMaps.cpp - Describing arrays to the copy engine --------------===//

#include "TensorMaps.h"

#include "Runtime/GpuAbi.h"

#include <array>

using namespace kernelc;
using namespace kernelc::cuda;
using abi::gpu::kMaxMappedRank;

static_assert(sizeof(CUtensorMap) == abi::gpu::kTensorMapBytes);

static constexpr int64_t kStrideLimit = int64_t{1} << 40;

bool kernelc::canEncode(const gpu_step::TensorMap &map,
                        std::span<const ArrayView> arguments) {
  if (static_cast<size_t>(map.argument) >= arguments.size())
    return false;
  const ArrayView &array = arguments[map.argument];
  int64_t rank = std::ssize(array.shape);
  if (rank > kMaxMappedRank || map.rowDim < 0 || map.rowDim >= rank - 1)
    return false;
  for (int64_t dim = 0; dim < rank; ++dim) {
    int64_t extent = array.shape[dim];
    int64_t stride = extent == 1 ? 0 : array.strides[dim];
    if (extent < 1 || extent >= abi::gpu::kMappedExtentLimit || stride < 0 ||
        stride >= kStrideLimit / getByteWidth(array.type))
      return false;
  }
  return true;
}

static CUtensorMapDataType getDataType(int64_t bytes) {
  return bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
         : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                      : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

static CUtensorMapSwizzle getSwizzle(int64_t rowBytes) {
  return rowBytes == 32   ? CU_TENSOR_MAP_SWIZZLE_32B
         : rowBytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                          : CU_TENSOR_MAP_SWIZZLE_128B;
}

Status kernelc::encode(GpuDriver &driver, const gpu_step::TensorMap &map,
                       std::span<const ArrayView> arguments,
                       CUtensorMap &result) {
  const ArrayView &array = arguments[map.argument];
  int64_t bytes = getByteWidth(array.type);
  int64_t rank = std::ssize(array.shape);
  // The driver counts dimensions from the last.
  std::array<uint64_t, kMaxMappedRank> extents{};
  std::array<uint64_t, kMaxMappedRank> strides{};
  std::array<uint32_t, kMaxMappedRank> box{};
  std::array<uint32_t, kMaxMappedRank> steps{};
  for (int64_t i = 0; i < rank; ++i) {
    int64_t dim = rank - 1 - i;
    extents[i] = array.shape[dim];
    strides[i] =
        extents[i] == 1 ? abi::gpu::kVectorBytes : bytes * array.strides[dim];
    box[i] = i == 0 ? map.rowBytes / bytes : dim == map.rowDim ? map.rows : 1;
    steps[i] = 1;
  }
  return driver.check(
      driver.api.tensorMapEncodeTiled(
          &result, getDataType(bytes), rank, array.data, extents.data(),
          &strides[1], box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
          getSwizzle(map.rowBytes), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
          CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "describe an array to the copy engine");
}
