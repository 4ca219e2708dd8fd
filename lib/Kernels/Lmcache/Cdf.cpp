//===- Cdf.cpp - The table of cumulative frequencies of each stream -------===//
//
// A lane counts the symbols of one stream without indexing memory by them: its
// counters are packed into a few registers, and a symbol adds a shifted 1 to
// one of them.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;
using enum DType;

/// One pass over the symbols counts this many bins.
static constexpr int64_t kBinsPerPass = 32;
static constexpr int64_t kNibblesPerWord = 8;
static constexpr int64_t kNibbleWords = kBinsPerPass / kNibblesPerWord;
/// As many tokens as a counter of 4 bits, and one of 8, can take.
static constexpr int64_t kNibbleTokens = 15;
static constexpr int64_t kByteTokens = 255;

void lmcache::checkSymbols(Kernel &k, const Ref &sym, const Value &bins) {
  constexpr int64_t kTokens = 8;
  constexpr int64_t kChannels = 1024;
  BlockSpec blocks = k.blockSpec(
      sym, {squeezed(), kTokens, kChannels},
      [](Value l, Value t, Value c) { return std::tuple{l, t, c}; });
  k.grid({parallel(k.dim(sym, 0)), parallel(ceilDiv(k.dim(sym, 1), kTokens)),
          parallel(ceilDiv(k.dim(sym, 2), kChannels))},
         {blocks}, [&](Value, Value, Value, Ref block) {
           k.check(convert(max(load(block), over(0, 1)), Index) < bins,
                   "every symbol of 'sym' must be below max_bins");
         });
}

/// Counts the first `tokens` rows of column `lane`, and more up to a multiple
/// of `kNibbleTokens`. Byte `j` of word `2 * i + odd` of the result counts the
/// bin `firstBin + 8 * i + 2 * j + odd`.
static Values countInBytes(Kernel &k, const Ref &symbols, const Value &lane,
                           const Value &tokens, const Value &firstBin) {
  constexpr uint32_t kEvenNibbles = 0x0f0f0f0f;
  Value zero = k.constant(0, U32);
  Value firstWord = convert(firstBin, U32) / kNibblesPerWord;
  auto countGroup = [&](const Values &state) {
    Values nibbles(kNibbleWords, zero);
    for (int64_t token = 0; token < kNibbleTokens; ++token) {
      Value symbol = convert(load(symbols, {state[0] + token, lane}), U32);
      Value one = 1 << (4 * symbol & 28);
      for (int64_t word = 0; word < kNibbleWords; ++word)
        nibbles[word] +=
            select(symbol / kNibblesPerWord == firstWord + word, one, 0);
    }
    Operands bytes;
    for (int64_t word = 0; word < 2 * kNibbleWords; ++word)
      bytes.emplace_back(state[1 + word] +
                         (nibbles[word / 2] >> 4 * (word % 2) & kEvenNibbles));
    return bytes;
  };
  return k.Builder::forLoop(0, tokens, kNibbleTokens,
                            Values(2 * kNibbleWords, zero), countGroup);
}

/// Adds what `countInBytes` gave to column `lane` of `counts`.
static void addCounts(const Values &bytes, const Ref &counts, const Value &lane,
                      const Value &firstBin) {
  for (int64_t bin = 0; bin < kBinsPerPass; ++bin) {
    const Value &word = bytes[bin / kNibblesPerWord * 2 + bin % 2];
    Value count = word >> bin % kNibblesPerWord / 2 * 8 & 0xff;
    Operands at = {firstBin + bin, lane};
    store(counts, load(counts, at) + count, at);
  }
}

/// Turns column `lane` of `counts` into row `lane` of `tables`.
static void writeTable(Kernel &k, const Ref &counts, const Ref &tables,
                       const Value &lane, const Value &tokens,
                       const Value &bins) {
  // In f64 the product is exact, and the quotient too far from the next integer
  // to round up to it. Unlike a 64-bit integer division, this has lanes.
  Value spread = convert(65535 - bins, F64);
  Value total = convert(max(tokens, 1), F64);
  // Padding was counted as the symbol 0.
  Value padding = ceilDiv(tokens, kNibbleTokens) * kNibbleTokens - tokens;
  store(tables, 0, {lane, 0});
  k.forLoop(0, bins, 1, -convert(padding, U32), [&](Value bin, Value before) {
    Value upTo = before + load(counts, {bin, lane});
    Value share = convert(convert(upTo, F64) * spread / total, I32);
    store(tables, convert(share + convert(bin + 1, I32), I16), {lane, bin + 1});
    return upTo;
  });
}

Expected<KernelSource> lmcache::buildCdf(const CodecConfig &config) {
  Kernel k("calculate_cdf");
  Ref sym = k.input("sym", {"L", "T", "C"}, U8);
  Ref cdf = k.output("cdf", {"L", "C", "E"}, I16);
  Value tokens = k.size("T");
  Value bins = k.size("E") - 1;
  checkSymbols(k, sym, bins);

  int64_t streams = config.streams;
  int64_t rows = std::max(config.binBucket, kBinsPerPass);
  auto program = [&](Value layer, Value group, Ref counts) {
    ViewDim channels = range(group * streams, streams);
    Value lanes = k.iota({streams}, 0, I32);
    Value numLive = min(k.size("C") - group * streams, streams);
    auto forEachStream = [&](const auto &body) {
      k.map(lanes, [&](Value lane) {
        k.when(lane < convert(numLive, I32), [&] { body(lane); });
      });
    };

    forEachStream([&](const Value &lane) {
      k.forLoop(0, rows, 1, [&](Value bin) { store(counts, 0, {bin, lane}); });
    });
    k.forLoop(0, tokens, kByteTokens, [&](Value first) {
      Ref symbols =
          paddedView(sym, {layer, range(first, kByteTokens), channels});
      Value count = min(tokens - first, kByteTokens);
      k.forLoop(0, bins, kBinsPerPass, [&](Value firstBin) {
        forEachStream([&](const Value &lane) {
          addCounts(countInBytes(k, symbols, lane, count, firstBin), counts,
                    lane, firstBin);
        });
      });
    });
    Ref tables = paddedView(cdf, {layer, channels, whole()});
    forEachStream([&](const Value &lane) {
      writeTable(k, counts, tables, lane, tokens, bins);
    });
  };
  k.grid({parallel(k.size("L")), parallel(ceilDiv(k.size("C"), streams))},
         {Scratch{{rows, streams}, U32}}, program);
  return k.finish();
}
