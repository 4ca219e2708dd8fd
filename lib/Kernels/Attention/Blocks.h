//===- Blocks.h - Attention's block sizes for each device -------*- C++ -*-===//

#ifndef KERNELC_LIB_KERNELS_ATTENTION_BLOCKS_H
#define KERNELC_LIB_KERNELS_ATTENTION_BLOCKS_H

#include "../Launcher.h"

namespace kernelc::ops::attn {

struct Block {
  int64_t queries;
  int64_t keys;

  auto operator<=>(const Block &) const = default;
};

struct PassBlocks {
  Block forward;
  /// The backward pass for `dq`, in which a program keeps its queries. With no
  /// block of its own, it computes the very tiles of the next, so one pass for
  /// all gradients gives the same bits.
  std::optional<Block> byQueries;
  /// That for `dk` and `dv`, in which it keeps its keys.
  Block byKeys;
};

/// `headSize` is the larger of those of the keys and the values.
PassBlocks chooseBlocks(Target target, DType type, int64_t headSize);

struct TargetLimits {
  /// Tiles round the head size up to a multiple of this.
  int64_t depthStep;
  /// Smaller forward blocks for few queries, rising.
  std::array<int64_t, 3> fewQueries;
  /// The most heads of a group that one program takes as its rows.
  int64_t mostPackedHeads;
  /// The keys are split until there are this many programs,
  int64_t enoughPrograms;
  /// but not into parts smaller than this.
  int64_t leastKeysOfSplit;
};

const TargetLimits &getLimits(Target target);

} // namespace kernelc::ops::attn

#endif // KERNELC_LIB_KERNELS_ATTENTION_BLOCKS_H
