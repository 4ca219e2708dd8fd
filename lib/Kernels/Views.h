//===- Views.h - Other views of the same elements ---------------*- C++ -*-===//

#ifndef KERNELC_LIB_KERNELS_VIEWS_H
#define KERNELC_LIB_KERNELS_VIEWS_H

#include "Runtime/Array.h"

namespace kernelc::ops {

/// Adds a dimension of extent 1, which becomes `dim`.
void insertDim(ArrayView &array, size_t dim);
/// `dim` has extent 1.
void eraseDim(ArrayView &array, size_t dim);
void swapLastDims(ArrayView &array);

/// Whether `outer` continues `inner`, so that one stride walks both.
bool canMergeDims(const ArrayView &array, size_t outer, size_t inner);
/// Multiplies the extent of `inner` by that of `outer`, which becomes 1.
void mergeDims(ArrayView &array, size_t outer, size_t inner);

/// The stride of an extent of 1 is arbitrary. This gives it the row-major one,
/// lest it cost the array its fast variant.
void normalizeStrides(ArrayView &array);

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_VIEWS_H
