//===- Ops.cpp - The arguments and block sizes of LMCache's ops -----------===//

#include "Kernels/Lmcache.h"

#include "../Checks.h"
#include "../Launcher.h"
#include "Kernels.h"

#include <algorithm>
#include <bit>

using namespace kernelc;
using namespace kernelc::ops;
using namespace kernelc::ops::lmcache;
using std::to_string;
using enum DType;

namespace {
/// What one program takes.
struct Blocks {
  int64_t cdfStreams;
  int64_t coderStreams;
  int64_t rotatedTokens;
  /// Of one token, at most; but always a whole head.
  int64_t rotatedPairs;
};
} // namespace

static Blocks getBlocks(const Launcher &launcher) {
  // On a GPU, 32 streams are one warp with a stream in each thread.
  if (launcher.getTarget() == Target::Cpu)
    return {256, 64, 16, 2048};
  return {32, 32, 1, 1024};
}

/// A symbol is one byte.
static constexpr int64_t kMaxBins = 256;
/// Positions within a stream count bits, in 32 of them.
static constexpr int64_t kMaxTokens = int64_t{1} << 26;
static constexpr int64_t kMaxRowBytes = int64_t{1} << 28;

static int64_t roundUpToPowerOf2(int64_t number) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(number)));
}

/// `array` with runs of its last dimension as elements of the type `word`, if
/// they lie so in memory.
static std::optional<ArrayView> viewAsWords(ArrayView array, DType word) {
  int64_t run = getByteWidth(word) / getByteWidth(array.type);
  if (array.strides.back() != 1 || array.shape.back() % run != 0 ||
      reinterpret_cast<uintptr_t>(array.data) % getByteWidth(word) != 0)
    return std::nullopt;
  for (int64_t &stride :
       std::span(array.strides).first(array.shape.size() - 1)) {
    if (stride % run != 0)
      return std::nullopt;
    stride /= run;
  }
  array.shape.back() /= run;
  array.type = word;
  return array;
}

//===----------------------------------------------------------------------===//
// The codec
//===----------------------------------------------------------------------===//

static ArrayView viewAsUnsigned(ArrayView symbols) {
  symbols.type = U8;
  return symbols;
}

static int64_t getBinBucket(const ArrayView &cdf) {
  return roundUpToPowerOf2(std::max<int64_t>(cdf.shape[2] - 1, 16));
}

static Status checkSymbolArray(const char *name, const ArrayView &symbols) {
  if (Status status = firstError(
          {checkDType(name, symbols, {U8, I8}),
           checkRank(name, symbols, 3, "[layers, tokens, channels]")});
      !status)
    return status;
  if (symbols.shape[1] > kMaxTokens)
    return refuse(name, "have at most " + to_string(kMaxTokens) + " tokens",
                  "has the shape " + formatShape(symbols.shape));
  return {};
}

static Expected<OutputSpecs> inferCdf(const Arguments &arguments) {
  const ArrayView &sym = arguments[0];
  auto bins = arguments.getOption<int64_t>(0);
  if (Status status = firstError({checkSymbolArray("sym", sym),
                                  checkRange("max_bins", bins, 1, kMaxBins)});
      !status)
    return status.error();
  return OutputSpecs{{"cdf", I16, {sym.shape[0], sym.shape[2], bins + 1}}};
}

static Status runCdf(const Arguments &arguments,
                     std::span<const ArrayView> outputs,
                     const Launcher &launcher) {
  return launcher.launch<buildCdf>(
      CodecConfig{getBinBucket(outputs[0]), getBlocks(launcher).cdfStreams},
      {viewAsUnsigned(arguments[0]), outputs[0]});
}

/// `name` is that of `symbols`, which the encoder reads and the decoder writes.
static Expected<OutputSpecs> inferCoder(const ArrayView &cdf, const char *name,
                                        const ArrayView &symbols,
                                        const ArrayView &buf,
                                        const ArrayView &lens) {
  if (Status status = firstError({
          checkDType("cdf", cdf, {I16}),
          checkRank("cdf", cdf, 3, "[layers, channels, max_bins + 1]"),
          checkSymbolArray(name, symbols),
          checkDType("buf", buf, {U8}),
          checkRank("buf", buf, 3, "[layers, channels, bytes]"),
          checkDType("lens", lens, {I32}),
      });
      !status)
    return status.error();
  if (cdf.shape[2] < 2 || cdf.shape[2] > kMaxBins + 1)
    return refuse("cdf",
                  "have from 2 to " + to_string(kMaxBins + 1) +
                      " entries in a table",
                  "has the shape " + formatShape(cdf.shape));
  if (buf.shape[2] > kMaxRowBytes)
    return refuse("buf",
                  "have at most " + to_string(kMaxRowBytes) + " bytes in a row",
                  "has the shape " + formatShape(buf.shape));

  int64_t layers = cdf.shape[0], channels = cdf.shape[1];
  const char *reason = "to match 'cdf'";
  if (Status status = firstError({
          checkShape(name, symbols, {layers, symbols.shape[1], channels},
                     reason),
          checkShape("buf", buf, {layers, channels, buf.shape[2]}, reason),
          checkShape("lens", lens, {layers, channels}, reason),
      });
      !status)
    return status.error();
  return OutputSpecs{};
}

static Expected<OutputSpecs> inferEncode(const Arguments &arguments) {
  return inferCoder(arguments[0], "sym", arguments[1], arguments[2],
                    arguments[3]);
}

static Expected<OutputSpecs> inferDecode(const Arguments &arguments) {
  return inferCoder(arguments[0], "out", arguments[3], arguments[1],
                    arguments[2]);
}

static Status runEncode(const Arguments &arguments, std::span<const ArrayView>,
                        const Launcher &launcher) {
  const ArrayView &cdf = arguments[0];
  ArrayView buf = viewAsWords(arguments[2], U32).value_or(arguments[2]);
  return launcher.launch<buildEncoder>(
      CodecConfig{getBinBucket(cdf), getBlocks(launcher).coderStreams,
                  buf.type},
      {cdf, viewAsUnsigned(arguments[1]), buf, arguments[3]});
}

static Status runDecode(const Arguments &arguments, std::span<const ArrayView>,
                        const Launcher &launcher) {
  const ArrayView &cdf = arguments[0];
  ArrayView buf = viewAsWords(arguments[1], U32).value_or(arguments[1]);
  return launcher.launch<buildDecoder>(
      CodecConfig{getBinBucket(cdf), getBlocks(launcher).coderStreams,
                  buf.type},
      {cdf, buf, arguments[2], viewAsUnsigned(arguments[3])});
}

//===----------------------------------------------------------------------===//
// The rotation
//===----------------------------------------------------------------------===//

static Status checkKey(const ArrayView &key, int64_t headSize) {
  if (Status status = checkFloat("key", key); !status)
    return status;
  if (headSize < 1)
    return refuse("head_size", "be positive", "is " + to_string(headSize));
  if ((key.shape.size() == 3 && key.shape[2] == headSize) ||
      (key.shape.size() == 2 && key.shape[1] % headSize == 0))
    return {};
  std::string size = to_string(headSize);
  return refuse("key",
                "have the shape [tokens, heads, " + size +
                    "] or [tokens, heads * " + size + "] to match 'head_size'",
                "has " + formatShape(key.shape));
}

static Expected<OutputSpecs> inferRotation(const Arguments &arguments) {
  const ArrayView &key = arguments[2], &cache = arguments[3];
  auto headSize = arguments.getOption<int64_t>(0);
  if (Status status = checkKey(key, headSize); !status)
    return status.error();
  const char *reason = "to match 'key'";
  if (Status status = firstError({
          checkDType("old_positions", arguments[0], {I64}),
          checkShape("old_positions", arguments[0], {key.shape[0]}, reason),
          checkDType("new_positions", arguments[1], {I64}),
          checkShape("new_positions", arguments[1], {key.shape[0]}, reason),
          checkSameDType("cos_sin_cache", cache, "key", key),
          checkRank("cos_sin_cache", cache, 2, "[positions, rot_dim]"),
      });
      !status)
    return status.error();
  if (cache.shape[1] % 2 != 0 || cache.shape[1] > headSize)
    return refuse("cos_sin_cache",
                  "have an even rot_dim of at most head_size, " +
                      to_string(headSize),
                  "has the shape " + formatShape(cache.shape));
  return OutputSpecs{};
}

static ArrayView splitHeads(ArrayView key, int64_t headSize) {
  if (key.shape.size() == 2) {
    key.shape = {key.shape[0], key.shape[1] / headSize, headSize};
    key.strides = {key.strides[0], key.strides[1] * headSize, key.strides[1]};
  }
  return key;
}

static Status runRotation(const Arguments &arguments,
                          std::span<const ArrayView>,
                          const Launcher &launcher) {
  const ArrayView &cache = arguments[3];
  ArrayView key = splitHeads(arguments[2], arguments.getOption<int64_t>(0));
  Pairing pairing = Pairing::Halves;
  if (!arguments.getOption<int64_t>(1)) {
    std::optional<ArrayView> packed = viewAsWords(key, getPairType(key.type));
    pairing = packed ? Pairing::Packed : Pairing::Neighbours;
    key = packed.value_or(key);
  }
  Blocks blocks = getBlocks(launcher);
  int64_t pairs = cache.shape[1] / 2;
  int64_t heads =
      std::clamp<int64_t>(blocks.rotatedPairs / roundUpToPowerOf2(pairs), 1,
                          roundUpToPowerOf2(key.shape[1]));
  return launcher.launch<buildRotation>(
      RotationConfig{cache.type, pairing, pairs, blocks.rotatedTokens, heads},
      {arguments[0], arguments[1], key, cache});
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

namespace kernelc::ops {

std::span<const Op> getLmcacheOps() {
  using enum OptionSpec::Kind;
  auto written = [](const char *name) {
    return InputSpec{.name = name, .isWritten = true};
  };
  static const auto &all = *new std::vector<Op>{
      {"calculate_cdf", {{"sym"}}, {{"max_bins", Integer}}, inferCdf, runCdf},
      {"encode_fast_new",
       {{"cdf"}, {"sym"}, written("buf"), written("lens")},
       {},
       inferEncode,
       runEncode},
      {"decode_fast_new",
       {{"cdf"}, {"buf"}, {"lens"}, written("out")},
       {},
       inferDecode,
       runDecode},
      {"rotary_embedding_k_fused",
       {{"old_positions"},
        {"new_positions"},
        written("key"),
        {"cos_sin_cache"}},
       {{"head_size", Integer}, {"is_neox", Integer}},
       inferRotation,
       runRotation},
  };
  return all;
}

} // namespace kernelc::ops

Status ops::calculateCdf(const ArrayView &sym, int64_t maxBins,
                         const ArrayView &cdf, const Context &context) {
  return run(*findOp("calculate_cdf"), {{sym}, {maxBins}}, {&cdf, 1}, context);
}

Status ops::encodeFastNew(const ArrayView &cdf, const ArrayView &sym,
                          const ArrayView &buf, const ArrayView &lens,
                          const Context &context) {
  return run(*findOp("encode_fast_new"), {{cdf, sym, buf, lens}, {}}, {},
             context);
}

Status ops::decodeFastNew(const ArrayView &cdf, const ArrayView &buf,
                          const ArrayView &lens, const ArrayView &out,
                          const Context &context) {
  return run(*findOp("decode_fast_new"), {{cdf, buf, lens, out}, {}}, {},
             context);
}

Status ops::rotaryEmbeddingKFused(const ArrayView &oldPositions,
                                  const ArrayView &newPositions,
                                  const ArrayView &key, int64_t headSize,
                                  const ArrayView &cosSinCache, bool isNeox,
                                  const Context &context) {
  return run(*findOp("rotary_embedding_k_fused"),
             {{oldPositions, newPositions, key, cosSinCache},
              {headSize, int64_t{isNeox}}},
             {}, context);
}
