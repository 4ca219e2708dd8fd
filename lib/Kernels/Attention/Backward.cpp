//===- Backward.cpp - The backward kernel of attention --------------------===//
//
// With the weights p = exp(logits - lse) computed again block by block,
//
//     dv = p' d_out      d_logits = p * (d_out v' - mean)
//
// where a row's `mean` is out . d_out - d_lse. One grid sums dq along the rows
// of blocks, and another dk and dv along the columns. No program adds to what
// another writes, so a gradient is the same from run to run.
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"

#include <cmath>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops::attn;
using enum DType;

/// How many blocks of queries the gradient of a sink takes at a time.
static constexpr int64_t kRowsOfSinkStep = 16;

namespace {

class Backward {
public:
  explicit Backward(const BackwardConfig &config);

  Expected<KernelSource> build() {
    emitMeans();
    emitQueryGradients();
    emitKeyGradients();
    if (in.sinks)
      emitSinkGradients();
    return k.finish();
  }

private:
  void emitMeans();
  void emitQueryGradients();
  void emitKeyGradients();
  void emitSinkGradients();

  Plan plan(Block block) {
    return k.planMask(in.mask, in.queryLength, in.keyLength, block.queries,
                      block.keys);
  }
  Value loadRows(const Ref &array, const Rows &rows) const {
    return load(in.window(array, rows));
  }
  Value narrow(const Value &tile) const {
    return convert(tile, in.config.type);
  }
  Value startSum(int64_t rows, const Ref &array) {
    return k.constant(0, F32, {rows, in.getDepth(array.getExtent(-1))});
  }
  Value getProductGradients(const Value &scores, const Value &weights,
                            const Value &dWeights, const Value &mean) const;

  const BackwardConfig &config;
  Kernel k;
  Inputs in;
  ArrayShape outShape, rowShape;
  Ref out, lse, dOut;
  std::optional<Ref> dLse;
  Ref dq, dk, dv;
  /// For each query, its mean and its log-sum-exp in base 2. They lie in the
  /// blocks of the pass by keys, whose loop then loads them with no edge.
  int64_t rowSize;
  Operands blockedShape;
  Ref means, shifts;
};

} // namespace

Backward::Backward(const BackwardConfig &config)
    : config(config), k("attention_backward"), in(k, config.inputs),
      outShape{in.batches, in.heads, in.queryLength, in.config.valueSize},
      rowShape{in.batches, in.heads, in.queryLength},
      out(k.input("out", outShape, in.config.type)),
      lse(k.input("lse", rowShape, F32)),
      dOut(k.input("d_out", outShape, in.config.type)),
      dLse(config.hasLseGradient
               ? std::optional(k.input("d_lse", rowShape, F32))
               : std::nullopt),
      dq(k.output("dq", {in.batches, in.heads, in.queryLength, in.config.size},
                  in.config.type)),
      dk(k.output("dk", {in.batches, in.keyHeads, in.keyLength, in.config.size},
                  in.config.type)),
      dv(k.output("dv",
                  {in.batches, in.keyHeads, in.keyLength, in.config.valueSize},
                  in.config.type)),
      rowSize(config.byKeys.queries),
      blockedShape{in.batches, in.heads, ceilDiv(in.queryLength, rowSize),
                   rowSize},
      means(k.temporary(blockedShape, F32)),
      shifts(k.temporary(blockedShape, F32)) {}

void Backward::emitMeans() {
  auto program = [&](Value batch, Value head, Value row) {
    Rows rows{batch, head, getBlock(row, rowSize)};
    Value mean = sum(convert(loadRows(out, rows), F32) *
                         convert(loadRows(dOut, rows), F32),
                     over(1));
    if (dLse)
      mean -= loadRows(*dLse, rows);
    // An empty row has no gradient, whatever reaches its infinite lse.
    Value logSum = loadRows(lse, rows);
    Value isEmpty = logSum == -INFINITY;
    std::vector<ViewDim> here = {batch, head, row, whole()};
    store(view(means, here), select(isEmpty, 0, mean));
    store(view(shifts, here),
          select(isEmpty, INFINITY, logSum * std::numbers::log2e));
  };
  k.grid({parallel(in.batches), parallel(in.heads),
          parallel(ceilDiv(in.queryLength, rowSize))},
         program);
}

/// They still lack the scale, which is applied once, to the sums.
Value Backward::getProductGradients(const Value &scores, const Value &weights,
                                    const Value &dWeights,
                                    const Value &mean) const {
  Value dLogits = weights * (dWeights - mean);
  return narrow(in.config.softCap ? dLogits * (1 - scores * scores) : dLogits);
}

void Backward::emitQueryGradients() {
  Block block = config.byQueries;
  Plan blocks = plan(block);
  Value numRows = ceilDiv(in.queryLength, block.queries);

  auto program = [&](Value batch, Value keyHead, Value member, Value turn) {
    Value head = keyHead * in.groupSize + member;
    // Under a causal mask the last rows take longest, so they go first.
    Value row = numRows - 1 - turn;
    Rows rows{batch, head, getBlock(row, block.queries)};
    Value queries = loadRows(in.queries, rows), dRows = loadRows(dOut, rows);
    Value query = row * block.queries + k.iota({block.queries}, 0);
    Operands places = {batch, head, query / rowSize, query % rowSize};
    Value shift = load(shifts, places, query < in.queryLength, 0);
    Value mean = load(means, places, query < in.queryLength, 0);

    auto step = [&](Value column, Value total) {
      Rows keyRows{batch, keyHead, getBlock(column, block.keys)};
      Value keys = loadRows(in.keys, keyRows);
      Value values = loadRows(in.values, keyRows);
      Value products = dot(queries, keys, {.transposeRhs = true});
      Value dWeights = dot(dRows, values, {.transposeRhs = true});
      Value scores = in.score(products);
      Value weights = exp2(scores * in.getFactor() - expand(shift, 1));
      weights = k.applyMask(blocks, {row, column, head}, weights, 0);
      weights = in.maskSegments(weights, 0, batch, rows.tokens, keyRows.tokens);
      return dot(
          getProductGradients(scores, weights, dWeights, expand(mean, 1)), keys,
          {.acc = total});
    };
    Value total =
        k.forEachBlock(blocks, {row, head}, startSum(block.queries, dq), step);
    store(in.window(dq, rows), narrow(total * in.config.scale));
  };
  k.grid({parallel(in.batches), parallel(in.keyHeads), parallel(in.groupSize),
          parallel(numRows)},
         program);
}

/// Tiles are keys by queries here, so that each feeds the next dot as it is.
void Backward::emitKeyGradients() {
  Block block = config.byKeys;
  Plan blocks = plan(block);

  auto program = [&](Value batch, Value keyHead, Value column) {
    Rows keyRows{batch, keyHead, getBlock(column, block.keys)};
    Value keys = loadRows(in.keys, keyRows);
    Value values = loadRows(in.values, keyRows);

    auto addHead = [&](Value member, Value dKeysBefore, Value dValuesBefore) {
      Value head = keyHead * in.groupSize + member;
      auto step = [&](Value row, Value dKeys, Value dValues) {
        Rows rows{batch, head, getBlock(row, block.queries)};
        std::vector<ViewDim> here = {batch, head, row, whole()};
        Value queries = loadRows(in.queries, rows);
        Value dRows = loadRows(dOut, rows);
        Value products = dot(keys, queries, {.transposeRhs = true});
        Value dWeights = dot(values, dRows, {.transposeRhs = true});
        Value scores = in.score(products);
        Value weights =
            exp2(scores * in.getFactor() - load(view(shifts, here)));
        weights = k.applyMask(blocks, {row, column, head}, weights, 0,
                              /*transposed=*/true);
        weights = in.maskSegments(weights, 0, batch, rows.tokens,
                                  keyRows.tokens, /*transposed=*/true);
        Value dProducts = getProductGradients(scores, weights, dWeights,
                                              load(view(means, here)));
        dValues = dot(narrow(weights), dRows, {.acc = dValues});
        return std::tuple{dot(dProducts, queries, {.acc = dKeys}), dValues};
      };
      return k.forEachBlock(blocks, {column, head, /*isColumn=*/true},
                            std::tuple{dKeysBefore, dValuesBefore}, step);
    };
    auto [dKeys, dValues] = k.forLoop(
        0, in.groupSize, 1,
        std::tuple{startSum(block.keys, dk), startSum(block.keys, dv)},
        addHead);
    store(in.window(dk, keyRows), narrow(dKeys * in.config.scale));
    store(in.window(dv, keyRows), narrow(dValues));
  };
  k.grid({parallel(in.batches), parallel(in.keyHeads),
          parallel(ceilDiv(in.keyLength, block.keys))},
         program);
}

void Backward::emitSinkGradients() {
  Ref dSinks = k.output("d_sinks", {in.heads}, in.sinks->getDType());
  k.grid({parallel(in.heads)}, [&](Value head) {
    Value sink = convert(load(*in.sinks, {head}), F32) * std::numbers::log2e;
    auto addBatch = [&](Value batch, Value before) {
      auto step = [&](Value first, Value totals) {
        std::vector<ViewDim> here = {batch, head, range(first, kRowsOfSinkStep),
                                     whole()};
        // No weight is above 1, but that of padding could overflow.
        Value weights = exp2(min(sink - load(paddedView(shifts, here)), 0));
        return totals - weights * load(paddedView(means, here));
      };
      return k.forLoop(0, k.dim(means, 2), kRowsOfSinkStep, before, step);
    };
    Value totals =
        k.forLoop(0, in.batches, 1,
                  k.constant(0, F32, {kRowsOfSinkStep, rowSize}), addBatch);
    store(dSinks, convert(sum(totals, over(0, 1)), dSinks.getDType()), {head});
  });
}

Expected<KernelSource> ops::attn::buildBackward(const BackwardConfig &config) {
  return Backward(config).build();
}
