//===- Limits.h - How large a kernel may be as it is written ----*- C++ -*-===//
//
// These are not rules of the verifier, because passes add loops and dimensions
// to a kernel that is at its limits. docs/limits.md lists them for users.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_DIALECT_KERNEL_IR_LIMITS_H
#define KERNELC_DIALECT_KERNEL_IR_LIMITS_H

#include "mlir/IR/Operation.h"

namespace mlir::kernel {

/// Of an array, a ref or a tile.
inline constexpr int64_t kMaxRank = 32;
/// Of a grid or a `kernel.nd_loop`.
inline constexpr int64_t kMaxAxes = 32;
/// Regions within one another. A grid is the first.
inline constexpr int64_t kMaxRegionDepth = 64;
/// Views of views, or masks made of masks.
inline constexpr int64_t kMaxHandleDepth = 256;
/// The ops of one head's mask, each counted as often as it is used.
inline constexpr int64_t kMaxMaskParts = 512;
/// What a launch passes: one for each named size, argument, dimension of an
/// argument and temporary. A GPU's kernel takes 4,095 words, and passes add
/// some.
inline constexpr int64_t kMaxLaunchWords = 3072;

/// Checks each kernel in `root`, which must be verified, against those limits.
LogicalResult checkLimits(Operation *root);

} // namespace mlir::kernel

#endif // KERNELC_DIALECT_KERNEL_IR_LIMITS_H
