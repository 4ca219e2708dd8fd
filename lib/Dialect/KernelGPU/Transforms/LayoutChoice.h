//===- LayoutChoice.h - Deciding the layout of each tile --------*- C++ -*-===//
//
// Tiles that meet element by element form a *group*, which has one layout. That
// comes from an anchor in the group, or from a neighbouring group through a
// broadcast, a reduce, a transpose or a reshape, or else is the coalesced one.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_DIALECT_KERNELGPU_TRANSFORMS_LAYOUTCHOICE_H
#define KERNELC_LIB_DIALECT_KERNELGPU_TRANSFORMS_LAYOUTCHOICE_H

#include "Dialect/KernelGPU/Analysis/Anchors.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::kernel::gpu {

class LayoutChoice {
public:
  LayoutChoice(GridOp grid, BlockShape block);

  /// Whether `tile` is so cheap that it is computed in every layout needed.
  bool isRecomputed(Value tile) const { return costs.contains(tile); }

  /// The layout in which `op` goes through its domain. It differs from that of
  /// its group if that would be wrong or slow.
  Layout getLayout(Operation *op) const;

  /// The layout of the group of `tile`, or any good one if it is recomputed.
  Layout getLayout(Value tile) const;

private:
  struct Group {
    ArrayRef<int64_t> shape;
    SmallVector<Operation *> ops;
    /// The ops that lead to other groups.
    SmallVector<Operation *> links;
    std::optional<Layout> layout;
  };

  unsigned addNode(void *key, ArrayRef<int64_t> shape);
  void tie(unsigned node, ValueRange tiles);
  void tieCarried(ArrayRef<ValueRange> lists);
  void visit(Operation *op);
  void noteIfCheap(Operation *op);
  void formGroups(GridOp grid);

  unsigned findGroup(void *key) const { return classes[nodes.at(key)]; }
  unsigned findGroup(Value tile) const {
    return findGroup(tile.getAsOpaquePointer());
  }
  Layout getCoalesced(ArrayRef<int64_t> shape, ArrayRef<Operation *> ops,
                      const ThreadLimits &limits) const;
  void anchor(function_ref<std::optional<Layout>(Operation *)> choose);
  void spreadFrom(SmallVector<unsigned> decided);

  BlockShape block;
  /// The ops that computing each recomputed tile takes.
  DenseMap<Value, int> costs;
  /// Numbers each op that has a domain, and each tile that is not recomputed.
  DenseMap<void *, unsigned> nodes;
  SmallVector<ArrayRef<int64_t>> shapes;
  llvm::IntEqClasses classes;
  std::vector<Group> groups;
};

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_DIALECT_KERNELGPU_TRANSFORMS_LAYOUTCHOICE_H
