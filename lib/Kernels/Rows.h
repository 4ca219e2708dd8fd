//===- Rows.h - Kernels that work along the last axis -----------*- C++ -*-===//
//
// A program takes a tile of whole rows if they fit one. Otherwise it walks each
// row in chunks, once for each pass. `RowTile` hides which, so that an op is
// written once for every width.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_ROWS_H
#define KERNELC_LIB_KERNELS_ROWS_H

#include "Launcher.h"

namespace kernelc::ops {

/// An op's block sizes for one target, in elements.
struct RowBlocks {
  /// Short rows are grouped into tiles of about this size.
  int64_t tile;
  /// The longest row that one tile holds.
  int64_t longestRow;
  /// The step along longer rows.
  int64_t chunk;
  /// How many widths of tile there are from one power of two to the next.
  int64_t widthsPerOctave = 2;
};

struct RowTiling {
  /// That of the arrays: at least 2.
  int64_t rank;
  int64_t height;
  int64_t width;
  bool isChunked;

  auto operator<=>(const RowTiling &) const = default;

  void listKnobs(Knobs &knobs) {
    // A tile of whole rows must stay as wide as they are.
    isChunked ? knobs.addBlock("chunk", width) : knobs.addBlock("rows", height);
  }
};

/// Merges the leading dimensions of `arrays`, which share a shape, as far as
/// their strides allow, and chooses the tiles for the result.
RowTiling tileRows(std::span<ArrayView> arrays, const RowBlocks &blocks);

/// The rows of the kernel being built. Their length is the size "C".
class Rows {
public:
  Rows(builder::Kernel &k, const RowTiling &tiling);

  const builder::ArrayShape &getShape() const { return shape; }
  builder::Value getLength() const { return k.size("C"); }
  builder::Value getNumTiles() const;

  builder::Kernel &k;
  RowTiling tiling;

private:
  builder::ArrayShape shape;
};

/// The columns from `left` on, as many as a tile has, of one tile's rows.
class Chunk {
public:
  Chunk(const Rows &rows, std::vector<builder::ViewDim> dims,
        const builder::Value &left);

  /// Of an array of rows, or of a vector as long as a row.
  builder::Ref view(const builder::Ref &array) const;
  /// In f32, with zeros beyond the array.
  builder::Value load(const builder::Ref &array) const;
  void store(const builder::Ref &array, const builder::Value &tile) const;

  /// The number of columns that are inside the array.
  builder::Value getCount() const;
  /// `tile`, with `fill` in the other columns.
  builder::Value mask(const builder::Value &tile, double fill) const;

  builder::Value left;

private:
  const Rows &rows;
  std::vector<builder::ViewDim> dims;
};

class RowTile {
public:
  /// `index` counts all the tiles of the array.
  RowTile(const Rows &rows, builder::Value index);

  Chunk getChunk(const builder::Value &left) const {
    return {rows, dims, left};
  }

  /// `summarize` makes an array of values from a chunk, and `merge` makes one
  /// such array from two.
  template <typename Summarize, typename Merge>
  auto reduce(const Summarize &summarize, const Merge &merge) const {
    auto first = summarize(getChunk(rows.k.constant(0, DType::Index)));
    if (!rows.tiling.isChunked)
      return first;
    auto toArray = [&](const builder::Values &values) {
      decltype(first) array = first;
      std::ranges::copy(values, array.begin());
      return array;
    };
    auto step = [&](const builder::Values &values) {
      auto merged = merge(toArray({values.begin() + 1, values.end()}),
                          summarize(getChunk(values.front())));
      return builder::Operands(merged.begin(), merged.end());
    };
    int64_t width = rows.tiling.width;
    return toArray(rows.k.Builder::forLoop(width, rows.getLength(), width,
                                           {first.begin(), first.end()}, step));
  }

  /// `reduce` by adding.
  template <typename Summarize>
  auto accumulate(const Summarize &summarize) const {
    return reduce(summarize, [](auto sums, const auto &more) {
      for (size_t i = 0; i < sums.size(); ++i)
        sums[i] += more[i];
      return sums;
    });
  }

  void forEachChunk(const std::function<void(const Chunk &)> &body) const;

  /// `column`, with `fill` in the rows that are beyond the array.
  builder::Value maskRows(const builder::Value &column, double fill) const;

private:
  const Rows &rows;
  /// All but the last.
  std::vector<builder::ViewDim> dims;
};

/// The sum of each row of a tile, as a column.
inline builder::Value sumRows(const builder::Value &tile,
                              builder::Location at = {}) {
  return sum(tile, builder::over(1).keep(), at);
}

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_ROWS_H
