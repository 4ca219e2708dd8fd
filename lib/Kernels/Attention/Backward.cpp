//===- Backward.cpp - The backward kernel of attention --------------------===//
//
// With the weights p = exp(logits - lse) computed again block by block,
//
//     dv = p' d_out      d_logits = p * (d_out v' - mean)
//
// where a row's `mean` is out . d_out - d_lse. One grid sums dq along the rows
// of blocks, and another dk and dv along the columns. Or, to compute the
// weights only once, a program takes all the columns of a head and sums all
// three. No program adds to what another writes, so a gradient is the same from
// run to run.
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
    if (config.isOnePass) {
      emitAllGradients();
    } else {
      emitQueryGradients();
      emitKeyGradients();
    }
    if (in.sinks)
      emitSinkGradients();
    return k.finish();
  }

private:
  /// A block of the weights, and the rows that it comes from.
  struct Tile {
    Value batch, head, row, column;
    Value queries, dRows, keys, values;
  };
  using TileUser = std::function<void(const Tile &, const Value &dProducts)>;

  void emitMeans();
  void emitQueryGradients();
  void emitKeyGradients();
  void emitAllGradients();
  void emitSinkGradients();

  /// Stores dk and dv for one block of keys.
  void emitColumn(const Plan &blocks, const Value &batch, const Value &keyHead,
                  const Value &column, const TileUser &use = {});
  /// The weights and the gradients of the products, as keys by queries.
  std::pair<Value, Value> weighByKeys(const Plan &blocks, const Tile &tile);
  /// Only the gradients of the products, as queries by keys.
  Value weighByQueries(const Plan &blocks, const Tile &tile, const Value &shift,
                       const Value &mean);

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

Value Backward::weighByQueries(const Plan &blocks, const Tile &tile,
                               const Value &shift, const Value &mean) {
  Value products = dot(tile.queries, tile.keys, {.transposeRhs = true});
  Value dWeights = dot(tile.dRows, tile.values, {.transposeRhs = true});
  Value scores = in.score(products);
  Value weights = exp2(scores * in.getFactor() - expand(shift, 1));
  weights = k.applyMask(blocks, {tile.row, tile.column, tile.head}, weights, 0);
  weights = in.maskSegments(weights, 0, tile.batch,
                            getBlock(tile.row, config.byQueries->queries),
                            getBlock(tile.column, config.byQueries->keys));
  return getProductGradients(scores, weights, dWeights, expand(mean, 1));
}

std::pair<Value, Value> Backward::weighByKeys(const Plan &blocks,
                                              const Tile &tile) {
  std::vector<ViewDim> here = {tile.batch, tile.head, tile.row, whole()};
  Value products = dot(tile.keys, tile.queries, {.transposeRhs = true});
  Value dWeights = dot(tile.values, tile.dRows, {.transposeRhs = true});
  Value scores = in.score(products);
  Value weights = exp2(scores * in.getFactor() - load(view(shifts, here)));
  weights = k.applyMask(blocks, {tile.row, tile.column, tile.head}, weights, 0,
                        /*transposed=*/true);
  weights = in.maskSegments(weights, 0, tile.batch, getBlock(tile.row, rowSize),
                            getBlock(tile.column, config.byKeys.keys),
                            /*transposed=*/true);
  return {weights, getProductGradients(scores, weights, dWeights,
                                       load(view(means, here)))};
}

void Backward::emitQueryGradients() {
  Block block = config.byQueries.value_or(config.byKeys);
  Plan blocks = plan(block);
  Value numRows = ceilDiv(in.queryLength, block.queries);

  auto program = [&](Value batch, Value keyHead, Value member, Value turn) {
    Value head = keyHead * in.groupSize + member;
    // Under a causal mask the last rows take longest, so they go first.
    Value row = numRows - 1 - turn;
    Rows rows{batch, head, getBlock(row, block.queries)};
    Value queries = loadRows(in.queries, rows), dRows = loadRows(dOut, rows);
    Values shiftAndMean;
    if (config.byQueries) {
      Value query = row * block.queries + k.iota({block.queries}, 0);
      Operands places = {batch, head, query / rowSize, query % rowSize};
      for (const Ref &array : {shifts, means})
        shiftAndMean.push_back(load(array, places, query < in.queryLength, 0));
    }

    auto step = [&](Value column, Value total) {
      Rows keyRows{batch, keyHead, getBlock(column, block.keys)};
      Tile tile{batch,
                head,
                row,
                column,
                queries,
                dRows,
                loadRows(in.keys, keyRows),
                loadRows(in.values, keyRows)};
      Value dProducts =
          config.byQueries
              ? weighByQueries(blocks, tile, shiftAndMean[0], shiftAndMean[1])
              : weighByKeys(blocks, tile).second;
      return dot(dProducts, tile.keys,
                 {.acc = total, .transposeLhs = !config.byQueries});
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
void Backward::emitColumn(const Plan &blocks, const Value &batch,
                          const Value &keyHead, const Value &column,
                          const TileUser &use) {
  Block block = config.byKeys;
  Rows keyRows{batch, keyHead, getBlock(column, block.keys)};
  Value keys = loadRows(in.keys, keyRows);
  Value values = loadRows(in.values, keyRows);

  auto addHead = [&](Value member, Value dKeysBefore, Value dValuesBefore) {
    Value head = keyHead * in.groupSize + member;
    auto step = [&](Value row, Value dKeys, Value dValues) {
      Rows rows{batch, head, getBlock(row, block.queries)};
      Tile tile{batch,
                head,
                row,
                column,
                loadRows(in.queries, rows),
                loadRows(dOut, rows),
                keys,
                values};
      auto [weights, dProducts] = weighByKeys(blocks, tile);
      if (use)
        use(tile, dProducts);
      dValues = dot(narrow(weights), tile.dRows, {.acc = dValues});
      return std::tuple{dot(dProducts, tile.queries, {.acc = dKeys}), dValues};
    };
    return k.forEachBlock(blocks, {column, head, /*isColumn=*/true},
                          std::tuple{dKeysBefore, dValuesBefore}, step);
  };
  auto [dKeys, dValues] = k.forLoop(
      0, in.groupSize, 1,
      std::tuple{startSum(block.keys, dk), startSum(block.keys, dv)}, addHead);
  store(in.window(dk, keyRows), narrow(dKeys * in.config.scale));
  store(in.window(dv, keyRows), narrow(dValues));
}

void Backward::emitKeyGradients() {
  Plan blocks = plan(config.byKeys);
  k.grid({parallel(in.batches), parallel(in.keyHeads),
          parallel(ceilDiv(in.keyLength, config.byKeys.keys))},
         [&](Value batch, Value keyHead, Value column) {
           emitColumn(blocks, batch, keyHead, column);
         });
}

/// Each block of dq gets the same terms in the same order as in two passes.
void Backward::emitAllGradients() {
  Plan blocks = plan(config.byKeys);
  Operands shape = blockedShape;
  shape.emplace_back(in.getDepth(in.config.size));
  Ref totals = k.temporary(shape, F32);

  auto program = [&](Value batch, Value keyHead) {
    auto getTotal = [&](const Value &head, const Value &row) {
      return view(totals, {batch, head, row, whole(), whole()});
    };
    auto forEachRow = [&](const auto &body) {
      Value first = keyHead * in.groupSize;
      k.forLoop(first, first + in.groupSize, 1, [&](Value head) {
        k.forLoop(0, ceilDiv(in.queryLength, rowSize), 1,
                  [&](Value row) { body(head, row); });
      });
    };
    auto addTile = [&](const Tile &tile, const Value &dProducts) {
      Ref total = getTotal(tile.head, tile.row);
      store(total, dot(dProducts, tile.keys,
                       {.acc = load(total), .transposeLhs = true}));
    };

    forEachRow([&](const Value &head, const Value &row) {
      store(getTotal(head, row), startSum(rowSize, dq));
    });
    k.forLoop(0, ceilDiv(in.keyLength, config.byKeys.keys), 1,
              [&](Value column) {
                emitColumn(blocks, batch, keyHead, column, addTile);
              });
    forEachRow([&](const Value &head, const Value &row) {
      store(in.window(dq, {batch, head, getBlock(row, rowSize)}),
            narrow(load(getTotal(head, row)) * in.config.scale));
    });
  };
  k.grid({parallel(in.batches), parallel(in.keyHeads)}, program);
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
