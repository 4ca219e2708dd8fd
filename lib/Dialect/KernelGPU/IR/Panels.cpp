//===- Panels.cpp - The forms that Hopper's units require -----------------===//

#include "Dialect/KernelGPU/IR/Panels.h"

#include "Dialect/KernelGPU/IR/Fragments.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

constexpr std::array<int64_t, 3> kPanelWidths = {128, 64, 32};

std::optional<int64_t> gpu::choosePanelBytes(int64_t rowBytes) {
  for (int64_t width : kPanelWidths)
    if (rowBytes % width == 0)
      return width;
  return std::nullopt;
}

Swizzle gpu::getPanelSwizzle(int64_t panelBytes, int64_t elementBytes) {
  SmallVector<Coordinates> bases;
  for (int64_t address = elementBytes; address < kPanelAtomRows * panelBytes;
       address *= 2) {
    int64_t toggled = address / 128 * 16;
    bases.push_back({address / panelBytes,
                     (address % panelBytes + toggled) / elementBytes});
  }
  return *Swizzle::get(2, bases);
}

std::optional<int64_t> gpu::matchPanelSwizzle(const Swizzle &swizzle,
                                              int64_t elementBytes) {
  for (int64_t width : kPanelWidths)
    if (swizzle.getBases() == getPanelSwizzle(width, elementBytes).getBases())
      return width;
  return std::nullopt;
}

std::optional<int64_t> gpu::getColumnsOfWarp(const Layout &layout,
                                             ArrayRef<int64_t> shape) {
  if (shape.size() != 2 || !llvm::equal(layout.getLaneBits(), getMmaLanes(2)) ||
      shape[0] % kMmaRows != 0 || shape[1] % kMmaColumns != 0)
    return std::nullopt;
  int64_t columns = shape[1];
  for (Bit bit : layout.getWarpBits()) {
    if (bit.step < kMmaRows || shape[bit.dim] % (2 * bit.step) != 0)
      return std::nullopt;
    if (bit.dim == 1)
      columns = std::min(columns, bit.step);
  }
  return columns;
}

std::optional<int64_t> gpu::getColumnsOfWarpgroup(const Layout &layout,
                                                  ArrayRef<int64_t> shape) {
  ArrayRef<Bit> warps = layout.getWarpBits();
  if (warps.size() < 2 || warps[0] != Bit{0, kMmaRows} ||
      warps[1] != Bit{0, 2 * kMmaRows})
    return std::nullopt;
  return getColumnsOfWarp(layout, shape);
}
