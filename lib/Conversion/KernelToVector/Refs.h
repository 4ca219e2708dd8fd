//===- Refs.h - Refs as addresses and bounds --------------------*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTOVECTOR_REFS_H
#define KERNELC_LIB_CONVERSION_KERNELTOVECTOR_REFS_H

#include "Conversion/Common/RefDims.h"
#include "Memory.h"

namespace mlir::kernel::cpu {

/// A ref at run time. However many views lie between it and its array, one
/// interval for each dimension says all there is to check.
struct RefDescriptor {
  Type element;
  /// The address of position 0, which need not be backed.
  Value base;
  SmallVector<RefDim> dims;
  /// False if a dropped dimension was out of range; null if none can be.
  Value exists;
  /// Whether a vector load may run past the end of a row.
  bool hasSlack = false;
  /// If not 0, the last dimension is cut into panels this wide, `panelStride`
  /// elements apart.
  int64_t panelWidth = 0;
  int64_t panelStride = 0;
  /// If not null, a microkernel must take zeros for the columns from this on.
  Value backedColumns;

  static RefDescriptor getStrided(CodeBuilder &b, Type element, Value base,
                                  ArrayRef<Value> sizes,
                                  ArrayRef<Value> strides);
  static RefDescriptor getDense(CodeBuilder &b, Type element, Value base,
                                ArrayRef<Value> sizes);
  /// A ref in an arena or a cache: in panels, or with `rowGap` unused elements
  /// after each row.
  static RefDescriptor getBuffer(CodeBuilder &b, Type element, Value base,
                                 ArrayRef<int64_t> shape,
                                 int64_t panelWidth = 0, int64_t rowGap = 0);

  RefDescriptor getView(CodeBuilder &b, ArrayRef<Window> windows) const;

  /// The address of the element at the uniform `indices`, unchecked.
  Value getPointer(CodeBuilder &b, ArrayRef<Value> indices) const;

  /// The checked address of the elements at `indices`, uniform or vectors.
  Address getAddress(CodeBuilder &b, ArrayRef<Value> indices) const;
};

/// Runs a load, store or atomic at `address`, for the lanes in `active`.
/// `getOperand` gives the other operands. Returns the result, if there is one.
Value emitAccess(CodeBuilder &b, AccessOpInterface op, Address address,
                 Value active, function_ref<Value(Value)> getOperand);

} // namespace mlir::kernel::cpu

#endif // KERNELC_LIB_CONVERSION_KERNELTOVECTOR_REFS_H
