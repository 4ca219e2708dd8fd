//===- Rows.cpp - Kernels that work along the last axis -------------------===//

#include "Rows.h"

#include "../Runtime/Support.h"
#include "Views.h"

#include <algorithm>
#include <bit>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;

/// The least width that holds `length`: 16, 32, 64, 96, 128, and then multiples
/// of 64 that divide each octave evenly.
static int64_t chooseWidth(int64_t length, int64_t widthsPerOctave) {
  auto power = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(length, 16))));
  if (power < 128)
    return power;
  int64_t step =
      power == 128 ? 32 : std::max<int64_t>(power / 2 / widthsPerOctave, 64);
  return roundUp(length, step);
}

RowTiling ops::tileRows(std::span<ArrayView> arrays, const RowBlocks &blocks) {
  const Shape &shape = arrays.front().shape;
  if (shape.size() == 1)
    for (ArrayView &array : arrays)
      insertDim(array, 0);
  for (size_t dim = shape.size() - 2; dim-- > 0;) {
    if (!std::ranges::all_of(arrays, [&](const ArrayView &array) {
          return canMergeDims(array, dim, dim + 1);
        }))
      continue;
    for (ArrayView &array : arrays) {
      mergeDims(array, dim, dim + 1);
      eraseDim(array, dim);
    }
  }
  std::ranges::for_each(arrays, normalizeStrides);

  if (shape.back() > blocks.longestRow)
    return {std::ssize(shape), 1, blocks.chunk, true};
  int64_t width = chooseWidth(shape.back(), blocks.widthsPerOctave);
  auto height = static_cast<int64_t>(std::bit_floor(
      static_cast<uint64_t>(std::max<int64_t>(blocks.tile / width, 1))));
  return {std::ssize(shape), height, width, false};
}

static std::string getOuterSize(int64_t dim) {
  return "B" + std::to_string(dim);
}

Rows::Rows(Kernel &k, const RowTiling &tiling) : k(k), tiling(tiling) {
  for (int64_t dim = 0; dim < tiling.rank - 2; ++dim)
    shape.emplace_back(getOuterSize(dim));
  shape.insert(shape.end(), {"R", "C"});
}

Value Rows::getNumTiles() const {
  Value tiles = ceilDiv(k.size("R"), tiling.height);
  for (int64_t dim = 0; dim < tiling.rank - 2; ++dim)
    tiles *= k.size(getOuterSize(dim));
  return tiles;
}

Chunk::Chunk(const Rows &rows, std::vector<ViewDim> dims, const Value &left)
    : left(left), rows(rows), dims(std::move(dims)) {
  this->dims.push_back(range(left, rows.tiling.width));
}

Ref Chunk::view(const Ref &array) const {
  return array.getRank() == 1 ? paddedView(array, {dims.back()})
                              : paddedView(array, dims);
}

Value Chunk::load(const Ref &array) const {
  return convert(builder::load(view(array)), DType::F32);
}

void Chunk::store(const Ref &array, const Value &tile) const {
  builder::store(view(array), convert(tile, array.getDType()));
}

Value Chunk::getCount() const {
  return convert(min(rows.getLength() - left, rows.tiling.width), DType::I32);
}

Value Chunk::mask(const Value &tile, double fill) const {
  Value column =
      rows.k.iota({rows.tiling.height, rows.tiling.width}, 1, DType::I32);
  return select(column < getCount(), tile, fill);
}

RowTile::RowTile(const Rows &rows, Value index) : rows(rows) {
  // Takes the fastest digit off `index`. The slowest needs no division.
  auto takeDigit = [&](const Value &base, bool isSlowest) {
    if (isSlowest)
      return index;
    Value digit = index % base;
    index /= base;
    return digit;
  };
  int64_t height = rows.tiling.height, outerRank = rows.tiling.rank - 2;
  Value group = takeDigit(ceilDiv(rows.k.size("R"), height), outerRank == 0);
  dims.push_back(range(group * height, height));
  for (int64_t dim = outerRank; dim-- > 0;)
    dims.emplace_back(takeDigit(rows.k.size(getOuterSize(dim)), dim == 0));
  std::ranges::reverse(dims);
}

void RowTile::forEachChunk(
    const std::function<void(const Chunk &)> &body) const {
  if (rows.tiling.isChunked)
    rows.k.forLoop(0, rows.getLength(), rows.tiling.width,
                   [&](const Value &left) { body(getChunk(left)); });
  else
    body(getChunk(rows.k.constant(0, DType::Index)));
}

Value RowTile::maskRows(const Value &column, double fill) const {
  Value row = rows.k.iota({rows.tiling.height, 1}, 0) + dims.back().offset;
  return select(row < rows.k.size("R"), column, fill);
}
