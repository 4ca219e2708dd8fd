//===- Panels.h - The forms that Hopper's units require ---------*- C++ -*-===//
//
// The copy engine (TMA) and `wgmma` take a matrix as *panels*: strips of
// columns 32, 64 or 128 bytes wide, one after another, each with all the rows.
// Within a panel, the bits of an address from 128 upwards toggle those from 16
// upwards.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_DIALECT_KERNELGPU_IR_PANELS_H
#define KERNELC_DIALECT_KERNELGPU_IR_PANELS_H

#include "Dialect/KernelGPU/IR/Swizzle.h"

namespace mlir::kernel::gpu {

/// A swizzle of panels is a function of the address, with this period.
inline constexpr int64_t kPanelAlignment = 1024;
inline constexpr int64_t kPanelAtomRows = 8;

/// The most rows that one bulk transfer moves.
inline constexpr int64_t kMaxBoxRows = 256;

inline constexpr int64_t kWarpgroupWarps = 4;
/// The rows of one `wgmma`, and the most columns.
inline constexpr int64_t kWgmmaRows = 64;
inline constexpr int64_t kMaxWgmmaColumns = 256;

/// The widest panel of which rows of `rowBytes` are a whole number, if any.
std::optional<int64_t> choosePanelBytes(int64_t rowBytes);

Swizzle getPanelSwizzle(int64_t panelBytes, int64_t elementBytes);

/// The width of the panels of which `swizzle` is the swizzle.
std::optional<int64_t> matchPanelSwizzle(const Swizzle &swizzle,
                                         int64_t elementBytes);

/// If a matrix of `shape` has the lanes of a result of `mma`, no dead positions
/// and no replicas: how many neighbouring columns each warp holds.
std::optional<int64_t> getColumnsOfWarp(const Layout &layout,
                                        ArrayRef<int64_t> shape);

/// The same, if each four warps also hold what `wgmma` gives them.
std::optional<int64_t> getColumnsOfWarpgroup(const Layout &layout,
                                             ArrayRef<int64_t> shape);

} // namespace mlir::kernel::gpu

#endif // KERNELC_DIALECT_KERNELGPU_IR_PANELS_H
