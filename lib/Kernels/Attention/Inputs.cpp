//===- Inputs.cpp - What the forward and backward kernels share -----------===//

#include "Inputs.h"

#include <cfloat>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops::attn;

static std::optional<Ref> declareIf(Kernel &k, const char *name,
                                    const ArrayShape &shape,
                                    std::optional<DType> type) {
  return type ? std::optional(k.input(name, shape, *type)) : std::nullopt;
}

Inputs::Inputs(Kernel &k, const InputConfig &config)
    : config(config), batches(k.size("BATCH")), heads(k.size("HEADS")),
      keyHeads(k.size("KV_HEADS")), queryLength(k.size("Q_LEN")),
      keyLength(k.size("KV_LEN")), groupSize(heads / max(keyHeads, 1)),
      queries(k.input("q", {batches, heads, queryLength, config.size},
                      config.type)),
      keys(k.input("k", {batches, keyHeads, keyLength, config.size},
                   config.type)),
      values(k.input("v", {batches, keyHeads, keyLength, config.valueSize},
                     config.type)),
      querySegments(declareIf(k, "q_segment_ids", {batches, queryLength},
                              config.segmentType)),
      keySegments(declareIf(k, "kv_segment_ids", {batches, keyLength},
                            config.segmentType)),
      sinks(declareIf(k, "sinks", {heads}, config.sinkType)),
      mask(masks::declareMask(k, config.mask)) {}

int64_t Inputs::getDepth(int64_t size) const {
  return (std::max<int64_t>(size - 1, 0) / config.depthStep + 1) *
         config.depthStep;
}

Ref Inputs::window(const Ref &array, const Rows &rows) const {
  std::vector<ViewDim> dims = {rows.batch, rows.heads, rows.tokens};
  if (array.getRank() == 4)
    dims.push_back(range(0, getDepth(array.getExtent(-1))));
  return paddedView(array, dims);
}

/// Whether the scale is positive and finite in f32, in base 2 too.
static bool canFoldScale(double scale) {
  return scale >= FLT_MIN && scale <= FLT_MAX / 2;
}

Value Inputs::score(const Value &products) const {
  if (config.softCap)
    return tanh(products * (config.scale / *config.softCap));
  return canFoldScale(config.scale) ? products : products * config.scale;
}

double Inputs::getFactor() const {
  return std::numbers::log2e *
         config.softCap.value_or(canFoldScale(config.scale) ? config.scale : 1);
}

Value Inputs::maskSegments(const Value &tile, double fill, const Value &batch,
                           const ViewDim &queryRange, const ViewDim &keyRange,
                           bool transposed) const {
  if (!querySegments)
    return tile;
  Value ofQueries = load(paddedView(*querySegments, {batch, queryRange}));
  Value ofKeys = load(paddedView(*keySegments, {batch, keyRange}));
  return select(expand(ofQueries, transposed ? 0 : 1) ==
                    expand(ofKeys, transposed ? 1 : 0),
                tile, fill);
}
