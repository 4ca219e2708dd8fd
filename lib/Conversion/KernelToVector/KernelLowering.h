//===- KernelLowering.h - The state of lowering one kernel ------*- C++ -*-===//
//
// Lowering reads the kernel and writes new functions beside it. Scalars map to
// scalars and refs to descriptors. Tiles map to nothing: the loop nest of their
// fusion computes them a vector at a time.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_KERNELLOWERING_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_KERNELLOWERING_H

#include "Conversion/Common/Data.h"
#include "Dialect/KernelCPU/Analysis/RegisterTile.h"
#include "Dialect/KernelCPU/IR/Ops.h"
#include "Refs.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <unordered_map>

namespace mlir::kernel::cpu {

/// What the kernels of one module share.
struct ModuleLowering {
  VectorTarget target;
  bool unitStride;
  /// Becomes the `kernel.sites` attribute.
  SmallVector<Attribute> sites;
  DenseMap<Attribute, LLVM::GlobalOp> constants;
};

/// The rows that the fusions in a `kernel_cpu.row_loop` work on now.
struct RowWindow {
  Value first;
  int64_t count;
};

class KernelLowering {
public:
  KernelLowering(FuncOp func, ModuleLowering &module)
      : b(func.getLoc(), func), module(module), func(func) {}

  /// Emits the entry function and one function for each grid.
  void run();

  Value getScalar(Value value) const { return scalars.at(value); }
  Values getScalars(ValueRange values) const;
  void bind(ValueRange values, ArrayRef<Value> lowered);
  const RefDescriptor &getRef(Value ref) const {
    return refs.at(ref.getAsOpaquePointer());
  }
  /// Some address that is mapped.
  Value getMappedPointer() const { return current.worker; }
  /// Read-only memory that holds a constant tile.
  RefDescriptor getConstant(DenseElementsAttr tile);

  /// Emits `block` for these arguments. Returns what its terminator takes.
  Values lowerBlock(Block &block, ArrayRef<Value> arguments);
  /// Emits an op that takes no tile, at the insertion point.
  void lowerOp(Operation *op);
  /// Tells the runtime that `op` printed, traced or failed.
  void emitReport(ReportOpInterface op);

  CodeBuilder b;
  ModuleLowering &module;
  std::optional<RowWindow> rowWindow;

private:
  void setRef(Value ref, RefDescriptor descriptor) {
    refs.insert_or_assign(ref.getAsOpaquePointer(), std::move(descriptor));
  }

  void lower(scf::ForOp op);
  void lower(scf::IfOp op);
  void lower(scf::WhileOp op);
  void lower(AccessOpInterface op);
  void lower(ViewOp op);
  void lower(ScratchOp op);
  void lower(RowLoopOp op);
  void lower(TemporaryOp op);
  void lower(CacheOp op);
  void lower(PackOp op);
  void lower(GridOp op);

  /// Adds a function before the kernel and moves into it.
  LLVM::LLVMFuncOp enterFunction(const Twine &suffix, ArrayRef<Type> arguments,
                                 LLVM::Linkage linkage);
  void unpackFrame(Value frame);
  Values emitPrograms(GridOp grid);

  /// Calls the member of `abi::Services` at `offset` with the worker first.
  Value callService(size_t offset, Type result, ArrayRef<Value> arguments);
  /// Memory for the product of `factors` bytes. Returns from the entry function
  /// if there is none.
  Value allocate(ArrayRef<Value> factors);
  Value getArenaPointer(Operation *buffer);

  FuncOp func;
  RangeAnalysis ranges;
  DenseMap<Value, Value> scalars;
  /// Callers keep references to descriptors while more are added.
  std::unordered_map<void *, RefDescriptor> refs;
  Values sizes;
  unsigned numGrids = 0;

  /// Belongs to the function being emitted.
  struct Frame {
    Value worker;
    Value arena;
    Values coordinates;
  } current;
};

/// Emits the loop nest of `fusion`.
void lowerFusion(KernelLowering &kernel, FusionOp fusion);

/// Emits the body of `map` for the lanes in `active`. Returns its results.
Values lowerMapLanes(KernelLowering &kernel, MapOp map,
                     ArrayRef<Value> elements, Value active, int64_t lanes);

/// Whether the elements of `map` must run one after another.
bool needsSingleLane(MapOp map);

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_KERNELLOWERING_H
