//===- Norms.cpp - Layer norm and RMS norm --------------------------------===//
//
// RMS norm is layer norm without the mean. The backward kernel computes the
// statistics of a row again, since it must read the row anyway.
//
//===----------------------------------------------------------------------===//

#include "Kernels/Norms.h"

#include "Checks.h"
#include "Rows.h"

#include <cfloat>
#include <sstream>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;

namespace {
struct NormBlocks {
  RowBlocks forward;
  RowBlocks backward;
  /// The gradients of weight and bias are summed in at most this many parts.
  int64_t parts;
  /// The tile that adds the parts up.
  int64_t sumHeight;
  int64_t sumWidth;
  /// A part is written and read again, so it should stand for several tiles.
  int64_t tilesPerPart = 1;
};

struct NormConfig {
  bool isCentered;
  DType type;
  DType weightType;
  double eps;
  RowTiling tiling;
  /// In the backward kernel, whether it computes that gradient.
  bool hasWeight = true;
  bool hasBias = false;
  int64_t parts = 0;
  int64_t sumHeight = 0;
  int64_t sumWidth = 0;
  int64_t tilesPerPart = 1;

  auto operator<=>(const NormConfig &) const = default;

  void listKnobs(Knobs &knobs) {
    tiling.listKnobs(knobs);
    if (parts && (hasWeight || hasBias))
      knobs.addBlock("parts", parts);
  }
};

/// Maps the rows of a tile to a mean of 0, if centered, and a mean square of 1.
struct Statistics {
  Value normalize(const Value &tile) const {
    return (mean ? tile - *mean : tile) * scale;
  }

  std::optional<Value> mean;
  Value scale;
};
} // namespace

/// By `Target`.
static constexpr NormBlocks kBlocks[] = {
    {{4096, 16384, 4096, 8}, {1024, 24576, 2048, 8}, 64, 8, 256, 8},
    {{4096, 16384, 8192}, {4096, 8192, 4096}, 216, 128, 32},
    {{4096, 16384, 8192}, {4096, 8192, 4096}, 264, 128, 32},
};

static std::string getKernelName(bool isCentered) {
  return isCentered ? "layer_norm" : "rms_norm";
}

static Value getInverseLength(const Rows &rows) {
  return 1.0 / convert(rows.getLength(), DType::F32);
}

static Statistics measure(const NormConfig &config, const Rows &rows,
                          const RowTile &tile, const Ref &x) {
  auto getScale = [&](const Value &squares) {
    return rsqrt(squares * getInverseLength(rows) + config.eps);
  };
  if (!config.isCentered) {
    auto [squares] = tile.accumulate([&](const Chunk &chunk) {
      Value values = chunk.load(x);
      return std::array{sumRows(values * values)};
    });
    return {std::nullopt, getScale(squares)};
  }
  // Squares are taken about each chunk's own mean, so a large mean cancels
  // nothing.
  auto [count, mean, squares] = tile.reduce(
      [&](const Chunk &chunk) {
        Value values = chunk.load(x);
        Value columns = convert(chunk.getCount(), DType::F32);
        Value middle = sumRows(values) / columns;
        Value deviations = chunk.mask(values - middle, 0);
        // Without this the rounding error of a constant row would be
        // normalised.
        Value excess = sumRows(deviations);
        Value spread = sumRows(deviations * deviations);
        Value error = excess / columns;
        return std::array{columns, middle + error,
                          max(spread - excess * error, 0.0)};
      },
      [](const auto &a, const auto &b) {
        Value columns = a[0] + b[0];
        Value share = b[0] / columns;
        Value gap = b[1] - a[1];
        return std::array{columns, a[1] + gap * share,
                          a[2] + b[2] + gap * gap * (a[0] * share)};
      });
  return {mean, getScale(squares)};
}

static Expected<KernelSource> buildForward(const NormConfig &config) {
  Kernel k(getKernelName(config.isCentered));
  Rows rows(k, config.tiling);
  Ref x = k.input("x", rows.getShape(), config.type);
  Ref y = k.output("y", rows.getShape(), config.type);
  Ref weight = k.input("weight", {"C"}, config.weightType);
  std::optional<Ref> bias;
  if (config.hasBias)
    bias = k.input("bias", {"C"}, config.weightType);

  k.grid({parallel(rows.getNumTiles())}, [&](const Value &index) {
    RowTile tile(rows, index);
    Statistics statistics = measure(config, rows, tile, x);
    tile.forEachChunk([&](const Chunk &chunk) {
      Value result = statistics.normalize(chunk.load(x)) * chunk.load(weight);
      chunk.store(y, bias ? result + chunk.load(*bias) : result);
    });
  });
  return k.finish();
}

namespace {
/// All that the gradients at one column need of the rest of a tile's rows.
struct Summary {
  Statistics statistics;
  /// The mean of the weighted gradient times the normalised row.
  Value slope;
  /// That of the weighted gradient alone, if the norm is centered.
  std::optional<Value> offset;
};

/// Each program takes one chunk of a run of tiles, and sums their terms of the
/// gradients of weight and bias into a part. A last grid adds up the parts.
/// Without atomics, the result is the same on any number of threads.
class BackwardKernel {
public:
  explicit BackwardKernel(const NormConfig &config)
      : config(config), k(getKernelName(config.isCentered) + "_backward"),
        rows(k, config.tiling), x(k.input("x", rows.getShape(), config.type)),
        dy(k.input("dy", rows.getShape(), config.type)),
        dx(k.output("dx", rows.getShape(), config.type)),
        weight(k.input("weight", {"C"}, config.weightType)) {}

  Expected<KernelSource> build();

private:
  /// Gets the index of a tile.
  using SummaryFn = std::function<Summary(const Value &)>;

  Summary summarize(const RowTile &tile) const;
  /// Summarizes every tile in a grid of its own. The result loads one of them.
  SummaryFn summarizeAhead();
  /// Stores dx, and returns what the chunk adds to each summed gradient.
  Values differentiate(const Chunk &chunk, const Summary &summary) const;
  /// `parts` has an array of `count` vectors for each summed gradient.
  void fillParts(const std::vector<Ref> &parts, const Value &count);
  Value sumParts(const Ref &parts, const Value &count, const ViewDim &columns);

  const NormConfig &config;
  Kernel k;
  Rows rows;
  Ref x, dy, dx, weight;
};
} // namespace

Summary BackwardKernel::summarize(const RowTile &tile) const {
  Statistics statistics = measure(config, rows, tile, x);
  // The rows beyond the array are zeros. With no eps their scale is infinite,
  // which must not reach the sums.
  if (config.eps < FLT_MIN)
    statistics.scale = tile.maskRows(statistics.scale, 0);
  auto [along, total] = tile.accumulate([&](const Chunk &chunk) {
    Value weighted = chunk.load(dy) * chunk.load(weight);
    return std::array{sumRows(weighted * statistics.normalize(chunk.load(x))),
                      sumRows(weighted)};
  });
  Summary summary{statistics, along * getInverseLength(rows)};
  if (config.isCentered)
    summary.offset = total * getInverseLength(rows);
  return summary;
}

BackwardKernel::SummaryFn BackwardKernel::summarizeAhead() {
  enum : uint8_t { Scale, Slope, Mean, Offset, NumFields };
  Value tiles = rows.getNumTiles();
  Ref summaries = k.temporary(
      {tiles, int64_t{NumFields}, config.tiling.height, 1}, DType::F32);
  auto viewField = [=](const Value &index, int64_t field) {
    return view(summaries, {index, field, whole(), whole()});
  };
  k.grid({parallel(tiles)}, [&](const Value &index) {
    Summary summary = summarize(RowTile(rows, index));
    store(viewField(index, Scale), summary.statistics.scale);
    store(viewField(index, Slope), summary.slope);
    if (config.isCentered) {
      store(viewField(index, Mean), *summary.statistics.mean);
      store(viewField(index, Offset), *summary.offset);
    }
  });
  return [=, this](const Value &index) {
    auto get = [&](int64_t field) { return load(viewField(index, field)); };
    Summary summary{{std::nullopt, get(Scale)}, get(Slope)};
    if (config.isCentered) {
      summary.statistics.mean = get(Mean);
      summary.offset = get(Offset);
    }
    return summary;
  };
}

Values BackwardKernel::differentiate(const Chunk &chunk,
                                     const Summary &summary) const {
  Value normalized = summary.statistics.normalize(chunk.load(x));
  Value rest = chunk.load(dy) * chunk.load(weight) - normalized * summary.slope;
  chunk.store(dx, (summary.offset ? rest - *summary.offset : rest) *
                      summary.statistics.scale);
  Values terms;
  if (config.hasWeight)
    terms.push_back(chunk.load(dy) * normalized);
  if (config.hasBias)
    terms.push_back(chunk.load(dy));
  return terms;
}

void BackwardKernel::fillParts(const std::vector<Ref> &parts,
                               const Value &count) {
  const RowTiling &tiling = config.tiling;
  Value tiles = rows.getNumTiles();
  auto fill = [&](const Value &part, const Value &left,
                  const SummaryFn &getSummary) {
    // Adding whole tiles leaves the work across rows for after the loop.
    Values zeros(parts.size(),
                 k.constant(0.0, DType::F32, {tiling.height, tiling.width}));
    Value first = part * tiles / count, end = (part + 1) * tiles / count;
    Values totals =
        k.Builder::forLoop(first, end, 1, zeros, [&](const Values &values) {
          Summary summary = getSummary(values[0]);
          Values terms =
              differentiate(RowTile(rows, values[0]).getChunk(left), summary);
          Operands next;
          for (size_t i = 0; i < parts.size(); ++i)
            next.emplace_back(values[i + 1] + terms[i]);
          return next;
        });
    for (size_t i = 0; i < parts.size(); ++i)
      store(paddedView(parts[i], {part, range(left, tiling.width)}),
            sum(totals[i], over(0)));
  };
  if (!tiling.isChunked) {
    k.grid({parallel(count)}, [&](const Value &part) {
      fill(part, k.constant(0, DType::Index),
           [&](const Value &index) { return summarize(RowTile(rows, index)); });
    });
    return;
  }
  SummaryFn loadSummary = summarizeAhead();
  k.grid({parallel(count), parallel(ceilDiv(rows.getLength(), tiling.width))},
         [&](const Value &part, const Value &chunk) {
           fill(part, chunk * tiling.width, loadSummary);
         });
}

Value BackwardKernel::sumParts(const Ref &parts, const Value &count,
                               const ViewDim &columns) {
  int64_t height = config.sumHeight;
  Value zeros = k.constant(0.0, DType::F32, {height, config.sumWidth});
  Value sums = k.forLoop(
      0, count, height, zeros, [&](const Value &top, const Value &before) {
        return before + load(paddedView(parts, {range(top, height), columns}));
      });
  return sum(sums, over(0));
}

Expected<KernelSource> BackwardKernel::build() {
  std::vector<Ref> gradients;
  if (config.hasWeight)
    gradients.push_back(k.output("dweight", {"C"}, config.weightType));
  if (config.hasBias)
    gradients.push_back(k.output("dbias", {"C"}, config.weightType));
  Value tiles = rows.getNumTiles();
  if (gradients.empty()) {
    k.grid({parallel(tiles)}, [&](const Value &index) {
      RowTile tile(rows, index);
      Summary summary = summarize(tile);
      tile.forEachChunk(
          [&](const Chunk &chunk) { differentiate(chunk, summary); });
    });
    return k.finish();
  }

  Value count = min(ceilDiv(tiles, config.tilesPerPart), config.parts);
  std::vector<Ref> parts;
  parts.reserve(gradients.size());
  for (size_t i = 0; i < gradients.size(); ++i)
    parts.push_back(k.temporary({count, rows.getLength()}, DType::F32));
  fillParts(parts, count);

  int64_t width = config.sumWidth;
  k.grid({parallel(ceilDiv(rows.getLength(), width))}, [&](const Value &block) {
    ViewDim columns = range(block * width, width);
    for (size_t i = 0; i < gradients.size(); ++i)
      store(paddedView(gradients[i], {columns}),
            convert(sumParts(parts[i], count, columns), config.weightType));
  });
  return k.finish();
}

static Expected<KernelSource> buildBackward(const NormConfig &config) {
  return BackwardKernel(config).build();
}

static Status checkVector(const char *name, const ArrayView &vector,
                          const ArrayView &x) {
  return checkShape(name, vector, {x.shape.back()},
                    "to match the last axis of 'x'");
}

/// Checks x, weight and eps, which both directions take.
static Status checkCommon(const Arguments &arguments) {
  const ArrayView &x = arguments[0], &weight = arguments[1];
  if (Status status = firstError({checkFloat("x", x),
                                  checkMinRank("x", x, 1, "[..., width]"),
                                  checkFloat("weight", weight)});
      !status)
    return status;
  if (double eps = arguments.getOption<double>(0); !(eps >= 0) || eps > FLT_MAX)
    return refuse("eps", "be finite and not negative",
                  (std::ostringstream() << "is " << eps).str());
  return checkVector("weight", weight, x);
}

static Expected<OutputSpecs> inferForward(const Arguments &arguments) {
  const ArrayView &x = arguments[0];
  Status status = checkCommon(arguments);
  if (status && arguments.has(2))
    status = firstError(
        {checkSameDType("bias", arguments[2], "weight", arguments[1]),
         checkVector("bias", arguments[2], x)});
  if (!status)
    return status.error();
  return OutputSpecs{{"y", x.type, x.shape}};
}

static Expected<OutputSpecs> inferBackward(const Arguments &arguments) {
  const ArrayView &x = arguments[0], &weight = arguments[1], &dy = arguments[2];
  if (Status status =
          firstError({checkCommon(arguments), checkSameDType("dy", dy, "x", x),
                      checkShape("dy", dy, x.shape, "to match 'x'")});
      !status)
    return status.error();
  OutputSpecs outputs{{"dx", x.type, x.shape}};
  if (arguments.getOption<int64_t>(1))
    outputs.push_back({"dweight", weight.type, weight.shape});
  if (arguments.getOption<int64_t>(2))
    outputs.push_back({"dbias", weight.type, weight.shape});
  return outputs;
}

static NormConfig getConfig(bool isCentered, const Arguments &arguments,
                            const RowTiling &tiling) {
  return {isCentered, arguments[0].type, arguments[1].type,
          arguments.getOption<double>(0), tiling};
}

template <bool IsCentered>
static Status runForward(const Arguments &arguments,
                         std::span<const ArrayView> outputs,
                         const Launcher &launcher) {
  if (outputs[0].getNumElements() == 0)
    return {};
  const NormBlocks &blocks = kBlocks[static_cast<int>(launcher.getTarget())];
  std::vector<ArrayView> arrays{arguments[0], outputs[0]};
  NormConfig config =
      getConfig(IsCentered, arguments, tileRows(arrays, blocks.forward));
  config.hasBias = arguments.has(2);
  arrays.push_back(arguments[1]);
  if (config.hasBias)
    arrays.push_back(arguments[2]);
  return launcher.launch<buildForward>(config, arrays);
}

template <bool IsCentered>
static Status runBackward(const Arguments &arguments,
                          std::span<const ArrayView> outputs,
                          const Launcher &launcher) {
  // Without rows, the sums must still be set to zero.
  if (arguments[1].getNumElements() == 0)
    return {};
  const NormBlocks &blocks = kBlocks[static_cast<int>(launcher.getTarget())];
  std::vector<ArrayView> arrays{arguments[0], arguments[2], outputs[0]};
  NormConfig config =
      getConfig(IsCentered, arguments, tileRows(arrays, blocks.backward));
  config.hasWeight = arguments.getOption<int64_t>(1) != 0;
  config.hasBias = arguments.getOption<int64_t>(2) != 0;
  config.parts = blocks.parts;
  config.sumHeight = blocks.sumHeight;
  config.sumWidth = blocks.sumWidth;
  // The chunks of long rows give programs enough with fewer parts.
  config.tilesPerPart = blocks.tilesPerPart * (config.tiling.isChunked ? 4 : 1);
  arrays.push_back(arguments[1]);
  arrays.insert(arrays.end(), outputs.begin() + 1, outputs.end());
  return launcher.launch<buildBackward>(config, arrays);
}

template <bool IsCentered>
static Op describeForward(const char *name) {
  return {name,
          {{"x"}, {"weight"}, {"bias", InputSpec::Count::Optional}},
          {{"eps", OptionSpec::Kind::Real}},
          inferForward,
          runForward<IsCentered>};
}

template <bool IsCentered>
static Op describeBackward(const char *name) {
  using enum OptionSpec::Kind;
  return {name,
          {{"x"}, {"weight"}, {"dy"}},
          {{"eps", Real}, {"needs_dweight", Integer}, {"needs_dbias", Integer}},
          inferBackward,
          runBackward<IsCentered>};
}

namespace kernelc::ops {
std::span<const Op> getNormOps() {
  static const auto &family = *new std::array{
      describeForward<true>("layer_norm"), describeForward<false>("rms_norm"),
      describeBackward<true>("layer_norm_backward"),
      describeBackward<false>("rms_norm_backward")};
  return family;
}
} // namespace kernelc::ops

Status ops::layerNorm(const ArrayView &x, const ArrayView &weight,
                      const std::optional<ArrayView> &bias, const ArrayView &y,
                      double eps, const Context &context) {
  return run(getNormOps()[0], {{x, weight, bias}, {eps}}, {&y, 1}, context);
}

Status ops::rmsNorm(const ArrayView &x, const ArrayView &weight,
                    const std::optional<ArrayView> &bias, const ArrayView &y,
                    double eps, const Context &context) {
  return run(getNormOps()[1], {{x, weight, bias}, {eps}}, {&y, 1}, context);
}

static Status differentiate(const Op &op, const ArrayView &x,
                            const ArrayView &weight, const ArrayView &dy,
                            const NormGradients &gradients, double eps,
                            const Context &context) {
  Arguments arguments{{x, weight, dy}, {eps}};
  std::vector<ArrayView> outputs{gradients.dx};
  for (const auto &gradient : {gradients.dweight, gradients.dbias}) {
    arguments.options.emplace_back(int64_t{gradient.has_value()});
    if (gradient)
      outputs.push_back(*gradient);
  }
  return run(op, arguments, outputs, context);
}

Status ops::layerNormBackward(const ArrayView &x, const ArrayView &weight,
                              const ArrayView &dy,
                              const NormGradients &gradients, double eps,
                              const Context &context) {
  return differentiate(getNormOps()[2], x, weight, dy, gradients, eps, context);
}

Status ops::rmsNormBackward(const ArrayView &x, const ArrayView &weight,
                            const ArrayView &dy, const NormGradients &gradients,
                            double eps, const Context &context) {
  return differentiate(getNormOps()[3], x, weight, dy, gradients, eps, context);
}
