//===- Windows.cpp - Refs that the copy engine can reach ------------------===//

#include "Dialect/KernelGPU/Analysis/Windows.h"

#include "Dialect/Kernel/Analysis/Refs.h"
#include "Dialect/KernelGPU/Analysis/Alignment.h"
#include "Runtime/GpuAbi.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

std::optional<ArrayWindow> ArrayWindow::match(Value ref) {
  auto type = cast<RefType>(ref.getType());
  auto array = dyn_cast<BlockArgument>(stripViews(ref));
  if (!array || !isa<FuncOp>(array.getOwner()->getParentOp()) ||
      type.getRank() != 2 ||
      getVectorWidth(ref) * getElementBytes(type.getElementType()) !=
          kernelc::abi::gpu::kVectorBytes)
    return std::nullopt;
  int64_t rank = cast<RefType>(array.getType()).getRank();
  if (rank > kernelc::abi::gpu::kMaxMappedRank)
    return std::nullopt;

  SmallVector<ViewOp> views;
  for (; ref != array; ref = views.back().getSource())
    views.push_back(ref.getDefiningOp<ViewOp>());

  struct Remaining {
    int64_t dim;
    /// Whether it still has the bounds of the array.
    bool isWhole;
  };
  SmallVector<Remaining> remaining;
  for (int64_t dim = 0; dim < rank; ++dim)
    remaining.push_back({dim, true});
  ArrayWindow window{array};
  window.offsets.resize(rank);
  RangeAnalysis ranges;
  for (ViewOp view : llvm::reverse(views)) {
    SmallVector<Remaining> kept;
    for (auto [position, source, dim, extent] :
         llvm::enumerate(remaining, view.getDims(),
                         view.getSource().getType().getShape())) {
      if (dim.step != 1 ||
          (!source.isWhole && (ShapedType::isDynamic(extent) ||
                               !staysInside(dim, extent, ranges))))
        return std::nullopt;
      window.offsets[source.dim].push_back(dim.offset);
      if (!dim.isDropped())
        kept.push_back(
            {source.dim, source.isWhole && isZeroInteger(dim.offset) &&
                             isExtentOf(dim.size, view.getSource(), position)});
    }
    remaining = kept;
  }
  window.rowDim = remaining.front().dim;
  return window;
}
