//===- Swizzle.cpp - Where a buffer keeps each element --------------------===//

#include "Dialect/KernelGPU/IR/Swizzle.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// No tile has more elements than this many bits can number.
constexpr size_t kMaxBases = 30;

int64_t gpu::getSpanDimension(ArrayRef<int64_t> vectors) {
  SmallVector<int64_t> basis;
  for (int64_t vector : vectors) {
    for (int64_t known : basis)
      vector = std::min(vector, vector ^ known);
    if (vector != 0)
      basis.push_back(vector);
  }
  return std::ssize(basis);
}

/// Inverts the square matrix whose columns are `columns`, by elimination.
static std::optional<SmallVector<int64_t>>
invert(SmallVector<int64_t> columns) {
  SmallVector<int64_t> inverse;
  for (size_t i = 0; i < columns.size(); ++i)
    inverse.push_back(int64_t{1} << i);
  for (size_t i = 0; i < columns.size(); ++i) {
    size_t pivot = i;
    while (pivot < columns.size() && !(columns[pivot] >> i & 1))
      ++pivot;
    if (pivot == columns.size())
      return std::nullopt;
    std::swap(columns[i], columns[pivot]);
    std::swap(inverse[i], inverse[pivot]);
    for (size_t other = 0; other < columns.size(); ++other) {
      if (other == i || !(columns[other] >> i & 1))
        continue;
      columns[other] ^= columns[i];
      inverse[other] ^= inverse[i];
    }
  }
  return inverse;
}

std::optional<Swizzle> Swizzle::get(int64_t rank, ArrayRef<Coordinates> bases) {
  if (bases.size() > kMaxBases ||
      llvm::any_of(bases, [&](const Coordinates &basis) {
        return std::ssize(basis) != rank;
      }))
    return std::nullopt;

  // Joining the bits of all coordinates makes the map a square matrix.
  SmallVector<int64_t> columns(bases.size(), 0);
  SmallVector<size_t> widths;
  size_t used = 0;
  for (int64_t dim = 0; dim < rank; ++dim) {
    uint64_t all = 0;
    for (const Coordinates &basis : bases)
      all |= basis[dim];
    widths.push_back(llvm::bit_width(all));
    if (used + widths.back() > bases.size())
      return std::nullopt;
    for (auto [column, basis] : llvm::zip_equal(columns, bases))
      column |= basis[dim] << used;
    used += widths.back();
  }
  std::optional<SmallVector<int64_t>> inverse = invert(columns);
  if (!inverse)
    return std::nullopt;

  Swizzle swizzle;
  swizzle.bases.assign(bases);
  ArrayRef<int64_t> rest = *inverse;
  for (size_t width : widths) {
    swizzle.atom.push_back(int64_t{1} << width);
    swizzle.images.emplace_back(rest.take_front(width));
    rest = rest.drop_front(width);
  }
  return swizzle;
}

int64_t Swizzle::getOffsetInAtom(ArrayRef<int64_t> element) const {
  int64_t offset = 0;
  for (auto [coordinate, toggled] : llvm::zip_equal(element, images))
    for (auto [position, image] : llvm::enumerate(toggled))
      if (coordinate >> position & 1)
        offset ^= image;
  return offset;
}

Coordinates Swizzle::getAtomStrides(ArrayRef<int64_t> shape) const {
  Coordinates strides(atom.size());
  int64_t stride = int64_t{1} << bases.size();
  for (size_t dim = 0; dim < atom.size(); ++dim) {
    strides[dim] = stride;
    stride *= llvm::divideCeilSigned(shape[dim], atom[dim]);
  }
  return strides;
}

int64_t Swizzle::getOffset(ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> element) const {
  int64_t offset = getOffsetInAtom(element);
  for (auto [coordinate, extent, stride] :
       llvm::zip_equal(element, atom, getAtomStrides(shape)))
    offset += coordinate / extent * stride;
  return offset;
}

int64_t Swizzle::getRun(int64_t dim) const {
  int64_t run = 1;
  for (int64_t image : images[dim]) {
    int64_t togglers = 0;
    for (ArrayRef<int64_t> toggled : images)
      togglers +=
          llvm::count_if(toggled, [&](int64_t each) { return each & run; });
    if (image != run || togglers != 1)
      break;
    run *= 2;
  }
  return run;
}
