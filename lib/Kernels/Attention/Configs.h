//===- Configs.h - What shapes the kernels of attention ---------*- C++ -*-===//

#ifndef KERNELC_LIB_KERNELS_ATTENTION_CONFIGS_H
#define KERNELC_LIB_KERNELS_ATTENTION_CONFIGS_H

#include "../Masks/Parsed.h"
#include "Blocks.h"

namespace kernelc::ops::attn {

/// Both kernels start with the same parameters: q, k, v, the segment ids and
/// the sinks if there are any, and those of the mask.
struct InputConfig {
  DType type;
  /// The head sizes of the keys and of the values.
  int64_t size;
  int64_t valueSize;
  int64_t depthStep;
  double scale;
  std::optional<double> softCap;
  std::optional<DType> segmentType;
  std::optional<DType> sinkType;
  masks::Form mask;

  auto operator<=>(const InputConfig &) const = default;
};

struct ForwardConfig {
  InputConfig inputs;
  Block block;
  /// Above 1, the rows of a program are one query of this many heads, which
  /// share their keys and their mask.
  int64_t packedHeads = 1;
  /// Whether several programs share out the keys of a row.
  bool isSplit = false;

  auto operator<=>(const ForwardConfig &) const = default;

  void listKnobs(Knobs &knobs) {
    if (packedHeads == 1)
      knobs.addDotBlock("queries", block.queries);
    // The caller has cut the parts at multiples of this.
    if (!isSplit)
      knobs.addDotBlock("keys", block.keys);
  }
};

/// Then come out and lse, and if it is split, the number of parts and the keys
/// of each.
Expected<KernelSource> buildForward(const ForwardConfig &config);

struct BackwardConfig {
  InputConfig inputs;
  std::optional<Block> byQueries;
  Block byKeys;
  bool hasLseGradient;
  /// Whether a program takes a whole head of keys. Then `byQueries` is empty.
  bool isOnePass;

  auto operator<=>(const BackwardConfig &) const = default;

  void listKnobs(Knobs &knobs) {
    if (byQueries) {
      knobs.addDotBlock("dq_queries", byQueries->queries);
      knobs.addDotBlock("dq_keys", byQueries->keys);
    }
    knobs.addDotBlock(byQueries ? "dkv_queries" : "queries", byKeys.queries);
    knobs.addDotBlock(byQueries ? "dkv_keys" : "keys", byKeys.keys);
  }
};

/// Then come out, lse, d_out, any d_lse, dq, dk, dv, and any d_sinks.
Expected<KernelSource> buildBackward(const BackwardConfig &config);

} // namespace kernelc::ops::attn

#endif // KERNELC_LIB_KERNELS_ATTENTION_CONFIGS_H
