//===- Softmax.cpp - Softmax along the last axis --------------------------===//

#include "Kernels/Softmax.h"

#include "Checks.h"
#include "Rows.h"

#include <cfloat>
#include <cmath>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;

namespace {
struct SoftmaxBlocks {
  RowBlocks forward;
  RowBlocks backward;
};

struct SoftmaxConfig {
  DType type;
  RowTiling tiling;

  auto operator<=>(const SoftmaxConfig &) const = default;

  void listKnobs(Knobs &knobs) { tiling.listKnobs(knobs); }
};
} // namespace

/// By `Target`.
static constexpr SoftmaxBlocks kBlocks[] = {
    {{4096, 131072, 4096, 8}, {4096, 16384, 4096, 8}},
    {{4096, 32768, 8192}, {4096, 16384, 8192}},
    {{4096, 32768, 8192}, {4096, 16384, 8192}},
};

static Expected<KernelSource> buildForward(const SoftmaxConfig &config) {
  Kernel k("softmax");
  Rows rows(k, config.tiling);
  Ref x = k.input("x", rows.getShape(), config.type);
  Ref y = k.output("y", rows.getShape(), config.type);

  k.grid({parallel(rows.getNumTiles())}, [&](const Value &index) {
    RowTile tile(rows, index);
    auto getScores = [&](const Chunk &chunk) {
      return chunk.mask(chunk.load(x), -INFINITY);
    };
    auto [highest, total] = tile.reduce(
        [&](const Chunk &chunk) {
          Value scores = getScores(chunk);
          // Unlike -inf, the lowest number can be subtracted from itself.
          Value top = max(max(scores, over(1).keep()), -FLT_MAX);
          return std::array{top, sumRows(exp(scores - top))};
        },
        [](const auto &a, const auto &b) {
          Value top = max(a[0], b[0]);
          return std::array{top,
                            a[1] * exp(a[0] - top) + b[1] * exp(b[0] - top)};
        });
    Value scale = 1.0 / total;
    tile.forEachChunk([&](const Chunk &chunk) {
      chunk.store(y, exp(getScores(chunk) - highest) * scale);
    });
  });
  return k.finish();
}

static Expected<KernelSource> buildBackward(const SoftmaxConfig &config) {
  Kernel k("softmax_backward");
  Rows rows(k, config.tiling);
  Ref y = k.input("y", rows.getShape(), config.type);
  Ref dy = k.input("dy", rows.getShape(), config.type);
  Ref dx = k.output("dx", rows.getShape(), config.type);

  k.grid({parallel(rows.getNumTiles())}, [&](const Value &index) {
    RowTile tile(rows, index);
    auto [expected] = tile.accumulate([&](const Chunk &chunk) {
      return std::array{sumRows(chunk.load(y) * chunk.load(dy))};
    });
    tile.forEachChunk([&](const Chunk &chunk) {
      chunk.store(dx, chunk.load(y) * (chunk.load(dy) - expected));
    });
  });
  return k.finish();
}

static Status checkRows(const char *name, const ArrayView &array) {
  return firstError(
      {checkFloat(name, array), checkMinRank(name, array, 1, "[..., width]")});
}

static Expected<OutputSpecs> inferForward(const Arguments &arguments) {
  const ArrayView &x = arguments[0];
  if (Status status = checkRows("x", x); !status)
    return status.error();
  return OutputSpecs{{"y", x.type, x.shape}};
}

static Expected<OutputSpecs> inferBackward(const Arguments &arguments) {
  const ArrayView &y = arguments[0], &dy = arguments[1];
  if (Status status =
          firstError({checkRows("y", y), checkSameDType("dy", dy, "y", y),
                      checkShape("dy", dy, y.shape, "to match 'y'")});
      !status)
    return status.error();
  return OutputSpecs{{"dx", y.type, y.shape}};
}

template <auto Build, RowBlocks SoftmaxBlocks::*Pass>
static Status runPass(const Arguments &arguments,
                      std::span<const ArrayView> outputs,
                      const Launcher &launcher) {
  std::vector<ArrayView> arrays;
  arrays.reserve(arguments.inputs.size() + 1);
  for (size_t i = 0; i < arguments.inputs.size(); ++i)
    arrays.push_back(arguments[i]);
  arrays.push_back(outputs[0]);
  if (outputs[0].getNumElements() == 0)
    return {};
  RowTiling tiling =
      tileRows(arrays, kBlocks[static_cast<int>(launcher.getTarget())].*Pass);
  return launcher.launch<Build>(SoftmaxConfig{outputs[0].type, tiling}, arrays);
}

namespace kernelc::ops {
std::span<const Op> getSoftmaxOps() {
  static const auto &family = *new std::array<Op, 2>{{
      {"softmax",
       {{"x"}},
       {},
       inferForward,
       runPass<buildForward, &SoftmaxBlocks::forward>},
      {"softmax_backward",
       {{"y"}, {"dy"}},
       {},
       inferBackward,
       runPass<buildBackward, &SoftmaxBlocks::backward>},
  }};
  return family;
}
} // namespace kernelc::ops

Status ops::softmax(const ArrayView &x, const ArrayView &y,
                    const Context &context) {
  return run(getSoftmaxOps()[0], {{x}}, {&y, 1}, context);
}

Status ops::softmaxBackward(const ArrayView &y, const ArrayView &dy,
                            const ArrayView &dx, const Context &context) {
  return run(getSoftmaxOps()[1], {{y, dy}}, {&dx, 1}, context);
}
