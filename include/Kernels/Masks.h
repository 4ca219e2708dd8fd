//===- Masks.h - Attention masks and their block plans ----------*- C++ -*-===//
//
// `q` is the position of a query and `k` that of a key. docs/attention.md is
// the guide.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_KERNELS_MASKS_H
#define KERNELC_KERNELS_MASKS_H

#include "Runtime/Array.h"

namespace kernelc::masks {

enum class BlockKind : uint8_t { Empty, Partial, Full };

struct BlockSize {
  int64_t queries = 128;
  int64_t keys = 128;
};

/// The blocks `[begin, end)` of a row, all of one kind.
struct Run {
  int64_t begin;
  int64_t end;
  BlockKind kind;

  bool operator==(const Run &) const = default;
};

/// A mask cut into blocks. Its memory follows the runs, not the blocks.
class Plan {
public:
  /// 1 if all heads share the mask.
  int64_t getNumHeads() const { return numHeads; }
  int64_t getNumRows() const { return numRows; }
  int64_t getNumColumns() const { return numColumns; }

  /// The non-empty blocks from left to right; none outside the plan.
  std::span<const Run> getRuns(int64_t row, int64_t head = 0) const;
  /// Over all heads.
  int64_t count(BlockKind kind) const;
  /// The `BlockKind` of each block, as `I8` [heads, rows, columns].
  Expected<Array> toTable() const;
  std::string toSvg() const;

private:
  friend class Mask;
  Plan() = default;

  int64_t numHeads = 0;
  int64_t numRows = 0;
  int64_t numColumns = 0;
  std::vector<Run> runs;
  /// Where each row of each head starts in `runs`, and where the last ends.
  std::vector<size_t> starts;
};

/// Which keys each query may attend to. A mask has no lengths of its own, and
/// is checked when it is used.
class Mask {
public:
  /// Every key.
  Mask();

  /// Classifies the blocks as attention does, with the compiler's planner. Any
  /// dense array must be on the host.
  Expected<Plan> plan(int64_t queryLength, int64_t keyLength,
                      BlockSize block = {}) const;

  // The rest is internal.

  Mask(std::vector<int64_t> code, std::vector<ArrayView> arrays)
      : code(std::move(code)), arrays(std::move(arrays)) {}
  const std::vector<int64_t> &getCode() const { return code; }
  const std::vector<ArrayView> &getArrays() const { return arrays; }

private:
  std::vector<int64_t> code;
  std::vector<ArrayView> arrays;
};

/// `k <= q + offset`.
Mask causal(int64_t offset = 0);
/// `q + offset - left <= k <= q + offset + right`. Either bound may be absent.
Mask local(std::optional<int64_t> left, std::optional<int64_t> right,
           int64_t offset = 0);
/// `k <= q` and `k / size == q / size`.
Mask chunkedCausal(int64_t size);
/// `array[q, k]` or `array[head, q, k]`, of bools. The mask only borrows it.
Mask dense(const ArrayView &array);
/// One mask for each head of the queries.
Mask perHead(const std::vector<Mask> &masks);
Mask operator&(const Mask &lhs, const Mask &rhs);
Mask operator|(const Mask &lhs, const Mask &rhs);

} // namespace kernelc::masks

#endif // KERNELC_KERNELS_MASKS_H
