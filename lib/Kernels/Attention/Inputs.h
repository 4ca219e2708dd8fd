//===- Inputs.h - What the forward and backward kernels share ---*- C++ -*-===//

#ifndef KERNELC_LIB_KERNELS_ATTENTION_INPUTS_H
#define KERNELC_LIB_KERNELS_ATTENTION_INPUTS_H

#include "Configs.h"

#include <numbers>

namespace kernelc::ops::attn {

using builder::Ref;
using builder::Value;

/// A place in the batch, the heads and the tokens of an array. One of the last
/// two is a range, along which the rows of a tile run.
struct Rows {
  Value batch;
  builder::ViewDim heads;
  builder::ViewDim tokens;
};

inline builder::ViewDim getBlock(const Value &index, int64_t size) {
  return builder::range(index * size, size);
}

/// Declares the inputs, and builds what both passes compute from them.
class Inputs {
public:
  Inputs(builder::Kernel &k, const InputConfig &config);

  /// The extent of a tile that covers a head of this size.
  int64_t getDepth(int64_t size) const;
  /// The part of an array of [batch, heads, tokens], or of those and a size.
  Ref window(const Ref &array, const Rows &rows) const;

  /// Turns the products of queries and keys into scores, which are logits in
  /// base 2 once they are multiplied by `getFactor()`.
  Value score(const Value &products) const;
  /// It is positive, so the maximum can be taken before the multiplication, and
  /// that can fuse with a subtraction.
  double getFactor() const;

  /// Puts `fill` in `tile` where the segments of a query and a key differ.
  Value maskSegments(const Value &tile, double fill, const Value &batch,
                     const builder::ViewDim &queryRange,
                     const builder::ViewDim &keyRange,
                     bool transposed = false) const;

  const InputConfig &config;
  Value batches, heads, keyHeads, queryLength, keyLength;
  /// How many heads share their keys.
  Value groupSize;
  Ref queries, keys, values;
  std::optional<Ref> querySegments, keySegments, sinks;
  builder::Mask mask;
};

} // namespace kernelc::ops::attn

#endif // KERNELC_LIB_KERNELS_ATTENTION_INPUTS_H
