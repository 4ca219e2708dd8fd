//===- Views.cpp - Other views of the same elements -----------------------===//

#include "Views.h"

using namespace kernelc;

void ops::insertDim(ArrayView &array, size_t dim) {
  auto offset = static_cast<ptrdiff_t>(dim);
  array.shape.insert(array.shape.begin() + offset, 1);
  array.strides.insert(array.strides.begin() + offset, 0);
}

void ops::eraseDim(ArrayView &array, size_t dim) {
  auto offset = static_cast<ptrdiff_t>(dim);
  array.shape.erase(array.shape.begin() + offset);
  array.strides.erase(array.strides.begin() + offset);
}

void ops::swapLastDims(ArrayView &array) {
  std::swap(array.shape.end()[-1], array.shape.end()[-2]);
  std::swap(array.strides.end()[-1], array.strides.end()[-2]);
}

bool ops::canMergeDims(const ArrayView &array, size_t outer, size_t inner) {
  int64_t reach = 0;
  if (__builtin_mul_overflow(array.shape[outer], array.shape[inner], &reach))
    return false;
  return array.shape[outer] <= 1 || array.shape[inner] <= 1 ||
         (!__builtin_mul_overflow(array.strides[inner], array.shape[inner],
                                  &reach) &&
          reach == array.strides[outer]);
}

void ops::mergeDims(ArrayView &array, size_t outer, size_t inner) {
  if (array.shape[inner] == 1)
    array.strides[inner] = array.strides[outer];
  array.shape[inner] *= array.shape[outer];
  array.shape[outer] = 1;
}

void ops::normalizeStrides(ArrayView &array) {
  int64_t dense = 1;
  for (size_t dim = array.shape.size(); dim-- > 0;) {
    if (array.shape[dim] == 1)
      array.strides[dim] = dense;
    if (__builtin_mul_overflow(array.strides[dim], array.shape[dim], &dense))
      return;
  }
}
