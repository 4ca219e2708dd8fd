//===- Swizzle.h - Where a buffer keeps each element ------------*- C++ -*-===//
//
// A swizzle is an invertible linear map over GF(2), from the bits of an offset
// to coordinates in an *atom* whose extents are powers of two. A buffer is its
// atoms in column-major order. For rows of 64 halves:
//
//     [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16], [0, 32], [1, 8], [2, 16], [4,
//     32]]
//
// Offset 64 holds (1, 8), so each row has its 16-byte pieces in another order,
// and the same piece of eight rows lies in eight different groups of banks.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_DIALECT_KERNELGPU_IR_SWIZZLE_H
#define KERNELC_DIALECT_KERNELGPU_IR_SWIZZLE_H

#include "Dialect/KernelGPU/IR/Layout.h"

namespace mlir::kernel::gpu {

class Swizzle {
public:
  /// `bases[i]` is the element at offset `2^i`. Fails unless each element of
  /// some atom gets exactly one offset.
  static std::optional<Swizzle> get(int64_t rank, ArrayRef<Coordinates> bases);

  ArrayRef<Coordinates> getBases() const { return bases; }
  ArrayRef<int64_t> getAtom() const { return atom; }

  /// The offset in the atom that each bit of coordinate `dim` toggles.
  ArrayRef<int64_t> getImages(int64_t dim) const { return images[dim]; }

  /// The offset of an element within its own atom.
  int64_t getOffsetInAtom(ArrayRef<int64_t> element) const;

  /// The elements from one atom to the next along each dimension, in a buffer
  /// of `shape`.
  Coordinates getAtomStrides(ArrayRef<int64_t> shape) const;

  int64_t getOffset(ArrayRef<int64_t> shape, ArrayRef<int64_t> element) const;

  /// How many neighbours along `dim` always lie together and in order.
  int64_t getRun(int64_t dim) const;

private:
  Swizzle() = default;

  SmallVector<Coordinates> bases;
  Coordinates atom;
  SmallVector<SmallVector<int64_t>, 3> images;
};

/// The dimension of the space that `vectors` span over GF(2).
int64_t getSpanDimension(ArrayRef<int64_t> vectors);

} // namespace mlir::kernel::gpu

#endif // KERNELC_DIALECT_KERNELGPU_IR_SWIZZLE_H
