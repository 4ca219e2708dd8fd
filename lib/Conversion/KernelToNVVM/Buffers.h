//===- Buffers.h - Accesses to swizzled memory ------------------*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTONVVM_BUFFERS_H
#define KERNELC_LIB_CONVERSION_KERNELTONVVM_BUFFERS_H

#include "GridLowering.h"

namespace mlir::kernel::gpu {

/// The addresses of a thread's slots in a buffer.
///
/// The swizzle is linear, so an offset is the part of the thread combined with
/// that of the slot. Most bits of the slot's part meet none of the thread's,
/// and can be added as part of the instruction.
class BufferAddresses {
public:
  BufferAddresses(GridLowering &grid, Value buffer, const Layout &layout)
      : BufferAddresses(grid, cast<BufferType>(buffer.getType()),
                        grid.getScalar(buffer), layout) {}
  BufferAddresses(GridLowering &grid, BufferType type, Value base,
                  const Layout &layout);

  /// Moves every slot along `dim` by the i32 `distance`, which has no bit in
  /// common with a slot or an origin, and is a multiple of `unit`.
  void shift(int64_t dim, Value distance, int64_t unit);

  Value getPointer(ArrayRef<int64_t> slot);

  /// Reads a tile of `shape` that starts at `start`, in the layout given above.
  Values read(ArrayRef<int64_t> shape, ArrayRef<int64_t> start);

  /// Calls `body` for each vector of a tile, with its first slot and the
  /// numbers of all its slots.
  void forEachVector(
      ArrayRef<int64_t> shape,
      function_ref<void(const Coordinates &, ArrayRef<int64_t>)> body);

private:
  CodeBuilder &b;
  BufferType type;
  Swizzle swizzle;
  Layout layout;
  int64_t bytes;
  Value base;
  /// In bytes: where the thread's atom starts, and the place in it.
  Value atomStart;
  Value inAtom;
  /// The bits that `inAtom` may have.
  int64_t varyingBits = 0;
  DenseMap<int64_t, Value> pointers;
};

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_CONVERSION_KERNELTONVVM_BUFFERS_H
