//===- Forward.cpp - The forward kernel of attention ----------------------===//
//
// A program keeps a block of queries, and passes once over the blocks of keys
// that the mask leaves. With few queries and many keys, several programs share
// out those keys, and a second grid merges their sums.
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"

#include <cfloat>
#include <cmath>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops::attn;
using enum DType;

/// The peak before any key. As it is finite, a query that meets only masked
/// keys gets weights of 0 rather than NaN, with no test in the loop.
static constexpr double kNoPeak = -FLT_MAX;
/// How many parts of a split row are merged at a time.
static constexpr int64_t kMergedParts = 16;

namespace {

/// For each row: the greatest logit so far, the sum of the weights
/// 2^(logit - peak), and that of the weighted values.
using Sums = std::array<Value, 3>;

/// What one program of the first grid works on.
struct Program {
  Value batch, keyHead;
  /// The first, if it has several.
  Value head;
  /// The number of its block of queries.
  Value row;
};

class Forward {
public:
  explicit Forward(const ForwardConfig &config)
      : config(config), block(config.block), k("attention"),
        in(k, config.inputs),
        out(k.output(
            "out",
            {in.batches, in.heads, in.queryLength, config.inputs.valueSize},
            config.inputs.type)),
        lse(k.output("lse", {in.batches, in.heads, in.queryLength}, F32)),
        valueDepth(in.getDepth(config.inputs.valueSize)) {}

  Expected<KernelSource> build() {
    config.isSplit ? emitSplit() : emitWhole();
    return k.finish();
  }

private:
  void emitWhole();
  void emitSplit();
  void emitMerge(const std::array<Ref, 3> &parts, const Value &numParts);

  template <typename Body>
  void emitPrograms(const Operand &numParts, const Body &body);
  Rows getRows(const Program &program) const;
  Plan plan(const Mask &mask);
  Sums startSums(int64_t rows);
  Sums attend(const Program &program, const Plan &blocks);
  void finish(const Sums &sums, const Rows &rows);

  const ForwardConfig &config;
  Block block;
  Kernel k;
  Inputs in;
  Ref out, lse;
  int64_t valueDepth;
};

} // namespace

template <typename Body>
void Forward::emitPrograms(const Operand &numParts, const Body &body) {
  Value numRows = ceilDiv(in.queryLength, block.queries);
  k.grid({parallel(in.batches), parallel(in.keyHeads),
          parallel(in.groupSize / config.packedHeads), parallel(numRows),
          parallel(numParts)},
         [&](Value batch, Value keyHead, Value member, Value step, Value part) {
           // Under a causal mask the last rows take longest, so they go first.
           body({batch, keyHead,
                 keyHead * in.groupSize + member * config.packedHeads,
                 numRows - 1 - step},
                part);
         });
}

Rows Forward::getRows(const Program &program) const {
  if (config.packedHeads > 1)
    return {program.batch, range(program.head, config.packedHeads),
            program.row};
  return {program.batch, program.head, getBlock(program.row, block.queries)};
}

Plan Forward::plan(const Mask &mask) {
  return k.planMask(mask, in.queryLength, in.keyLength, block.queries,
                    block.keys);
}

Sums Forward::startSums(int64_t rows) {
  return {k.constant(kNoPeak, F32, {rows}), k.constant(0, F32, {rows}),
          k.constant(0, F32, {rows, valueDepth})};
}

Sums Forward::attend(const Program &program, const Plan &blocks) {
  Value queries = load(in.window(in.queries, getRows(program)));
  double factor = in.getFactor();

  auto mask = [&](const Value &scores, const Value &column) {
    MaskBlock here{program.row, column, program.head};
    if (config.packedHeads == 1)
      return k.applyMask(blocks, here, scores, -INFINITY);
    Value all = k.constant(true, Bool, {1, block.keys});
    return select(k.applyMask(blocks, here, all, false), scores, -INFINITY);
  };
  auto step = [&](Value column, Value peak, Value total, Value gathered) {
    Rows keyRows{program.batch, program.keyHead, getBlock(column, block.keys)};
    Value keys = load(in.window(in.keys, keyRows));
    Value values = load(in.window(in.values, keyRows));
    Value scores = in.score(dot(queries, keys, {.transposeRhs = true}));
    scores =
        in.maskSegments(mask(scores, column), -INFINITY, program.batch,
                        getBlock(program.row, block.queries), keyRows.tokens);

    Value newPeak = max(peak, max(scores, over(1)) * factor);
    Value decay = exp2(peak - newPeak);
    Value weights = exp2(scores * factor - expand(newPeak, 1));
    Value newTotal = total * decay + sum(weights, over(1));
    Value kept = gathered * expand(decay, 1);
    return Sums{
        newPeak, newTotal,
        dot(convert(weights, values.getDType()), values, {.acc = kept})};
  };
  return k.forEachBlock(blocks, {program.row, program.head},
                        startSums(queries.getExtent(0)), step);
}

void Forward::finish(const Sums &sums, const Rows &rows) {
  auto [peak, total, gathered] = sums;
  Value isEmpty = total == 0;
  Value share = 1 / total;
  if (in.sinks) {
    Value sink = convert(load(paddedView(*in.sinks, {rows.heads})), F32) *
                 std::numbers::log2e;
    Value newPeak = max(peak, sink);
    Value decay = exp2(peak - newPeak);
    total = total * decay + exp2(sink - newPeak);
    share = decay / total;
    peak = newPeak;
  }
  Value result = select(expand(isEmpty, 1), 0, gathered * expand(share, 1));
  store(in.window(out, rows), convert(result, out.getDType()));
  store(in.window(lse, rows), (peak + log2(total)) * std::numbers::ln2);
}

void Forward::emitWhole() {
  Plan blocks = plan(in.mask);
  emitPrograms(1, [&](const Program &program, const Value &) {
    finish(attend(program, blocks), getRows(program));
  });
}

void Forward::emitSplit() {
  Value numParts = ops::declareNumber(k, "parts");
  Value keysOfPart = ops::declareNumber(k, "keys_of_part");
  Operands shape = {in.batches, in.heads, in.queryLength, numParts};
  Ref peaks = k.temporary(shape, F32), totals = k.temporary(shape, F32);
  shape.emplace_back(valueDepth);
  std::array parts = {peaks, totals, k.temporary(shape, F32)};

  emitPrograms(numParts, [&](const Program &program, const Value &part) {
    // A part is a band, so that it joins any mask at no cost. Its edges slant,
    // and lie between blocks for the first query of the program.
    Value lowest = part * keysOfPart - program.row * block.queries;
    Mask band = k.localMask(select(part == 0, in.queryLength, -lowest),
                            lowest + keysOfPart - 1);
    Sums sums = attend(program, plan(in.mask & band));
    Rows rows = getRows(program);
    for (size_t i = 0; i < parts.size(); ++i) {
      std::vector<ViewDim> dims = {rows.batch, rows.heads, rows.tokens, part};
      dims.resize(parts[i].getRank(), whole());
      store(paddedView(parts[i], dims), sums[i]);
    }
  });
  emitMerge(parts, numParts);
}

void Forward::emitMerge(const std::array<Ref, 3> &parts,
                        const Value &numParts) {
  auto program = [&](Value batch, Value head, Value query) {
    auto step = [&](Value first, Value peak, Value total, Value gathered) {
      auto loadParts = [&](const Ref &array) {
        std::vector<ViewDim> dims = {batch, head, query,
                                     range(first, kMergedParts)};
        dims.resize(array.getRank(), whole());
        return load(paddedView(array, dims));
      };
      Value peaks = select(first + k.iota({kMergedParts}, 0) < numParts,
                           loadParts(parts[0]), kNoPeak);
      Value newPeak = max(peak, max(peaks, over(0)));
      Value decay = exp2(peak - newPeak), weights = exp2(peaks - newPeak);
      return Sums{
          newPeak, total * decay + sum(weights * loadParts(parts[1]), over(0)),
          gathered * decay +
              sum(expand(weights, 1) * loadParts(parts[2]), over(0).keep())};
    };
    finish(k.forLoop(0, numParts, kMergedParts, startSums(1), step),
           {batch, head, range(query, 1)});
  };
  k.grid({parallel(in.batches), parallel(in.heads), parallel(in.queryLength)},
         program);
}

Expected<KernelSource> ops::attn::buildForward(const ForwardConfig &config) {
  return Forward(config).build();
}
