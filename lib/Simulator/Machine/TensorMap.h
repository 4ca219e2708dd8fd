//===- TensorMap.h - What a tensor map holds --------------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_TENSORMAP_H
#define KERNELC_SIMULATOR_MACHINE_TENSORMAP_H

#include <cstdint>
#include <string>

namespace kernelc::sim {

/// The 128 bytes are opaque to programs, so this layout is the simulator's own.
struct TensorMap {
  static constexpr unsigned maxRank = 5, bytes = 128, alignment = 64;

  /// The rule of cuTensorMapEncodeTiled that it breaks, or empty.
  std::string findFault() const;
  unsigned rank() const { return lastDimension + 1; }
  /// Of the span that is swizzled. 16 if there is none.
  unsigned swizzleBytes() const { return 16 << swizzle; }

  uint64_t address = 0;
  /// The innermost dimension is first. It has no stride.
  uint64_t sizes[maxRank] = {}, strides[maxRank - 1] = {};
  uint32_t box[maxRank] = {};
  uint32_t lastDimension = 0;
  uint8_t steps[maxRank] = {};
  uint8_t elementBytes = 0, isFloat = 0;
  /// 0 for none, up to 3 for 128 bytes.
  uint8_t swizzle = 0;
  uint8_t fillsWithNaN = 0;
};
static_assert(sizeof(TensorMap) <= TensorMap::bytes);

/// Where a shared address goes: the number of its 16 bytes within the span is
/// mixed with that of its row of 128 bytes.
constexpr uint32_t applySwizzle(uint32_t address, unsigned spanBytes) {
  return address ^ (address >> 3 & (spanBytes - 16));
}

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_TENSORMAP_H
