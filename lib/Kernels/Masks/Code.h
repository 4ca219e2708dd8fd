//===- Code.h - A mask as a list of integers --------------------*- C++ -*-===//
//
// In this form a mask passes through the custom ops of PyTorch and XLA.
// python/kernelc/masks.py writes it too.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_MASKS_CODE_H
#define KERNELC_LIB_KERNELS_MASKS_CODE_H

#include <cstdint>

namespace kernelc::masks {

/// A mask is a tag, followed by what its comment lists.
enum class Tag : uint8_t {
  /// Whether there is a left bound, that bound, the same for the right, and the
  /// offset.
  Band,
  /// The size.
  Chunks,
  /// Nothing. It takes the next array.
  Dense,
  /// Two masks.
  And,
  Or,
  /// A count, and as many masks.
  PerHead,
};

} // namespace kernelc::masks

#endif // KERNELC_LIB_KERNELS_MASKS_CODE_H
