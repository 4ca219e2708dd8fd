//===- Rotation.cpp - Moves keys from one position to another -------------===//

#include "Kernels.h"

#include <limits>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;
using lmcache::Pairing;
using enum DType;

namespace {
/// The coordinates of points in the plane; or of an angle, its cosine and sine.
struct Pairs {
  Value x;
  Value y;
};
} // namespace

/// A product that is rounded before anything is added to it. One in f32 could
/// fuse with the addition, but not through a `select`.
static Value multiply(const Value &a, const Value &b) {
  Value product = a * b;
  if (product.getDType() != F32)
    return product;
  return select(isNan(product), std::numeric_limits<float>::quiet_NaN(),
                product);
}

static Pairs rotate(const Pairs &points, const Pairs &from, const Pairs &to) {
  Value p = multiply(points.x, from.x) + multiply(points.y, from.y);
  Value q = multiply(points.y, from.x) - multiply(points.x, from.y);
  return {multiply(p, to.x) - multiply(q, to.y),
          multiply(q, to.x) + multiply(p, to.y)};
}

/// Rotates the `heads` of one token of `key`.
static void rotateHeads(const lmcache::RotationConfig &config, const Ref &key,
                        const Value &token, const ViewDim &heads,
                        const Pairs &from, const Pairs &to) {
  auto getColumns = [&](int64_t first, int64_t step) {
    return paddedView(key, {token, heads, range(first, config.pairs, step)});
  };
  if (config.pairing != Pairing::Packed) {
    bool inHalves = config.pairing == Pairing::Halves;
    Ref xs = getColumns(0, inHalves ? 1 : 2);
    Ref ys = inHalves ? getColumns(config.pairs, 1) : getColumns(1, 2);
    Pairs moved = rotate({load(xs), load(ys)}, from, to);
    store(xs, moved.x);
    store(ys, moved.y);
    return;
  }

  DType bits = config.type == F32 ? U32 : U16;
  int64_t width = 8 * getByteWidth(bits);
  auto unpack = [&](const Value &x) {
    return bitcast(convert(x, bits), config.type);
  };
  auto pack = [&](const Value &x) {
    return convert(bitcast(x, bits), key.getDType());
  };
  Ref both = getColumns(0, 1);
  Value words = load(both);
  Pairs moved = rotate({unpack(words), unpack(words >> width)}, from, to);
  store(both, pack(moved.x) | pack(moved.y) << width);
}

/// Adds a grid that fails the launch unless every position is below `rows`.
static void checkPositions(Kernel &k, const Ref &oldPositions,
                           const Ref &newPositions, const Value &rows) {
  constexpr int64_t kBlock = 256;
  k.grid({parallel(ceilDiv(k.size("T"), kBlock))}, [&](Value i) {
    auto check = [&](const Ref &positions, const std::string &name) {
      Value block = load(paddedView(positions, {range(i * kBlock, kBlock)}));
      k.check(max(bitcast(block, U64), over(0)) < convert(rows, U64),
              "every position of '" + name +
                  "' must be a row of 'cos_sin_cache', but one is outside it");
    };
    check(oldPositions, "old_positions");
    check(newPositions, "new_positions");
  });
}

Expected<KernelSource> lmcache::buildRotation(const RotationConfig &config) {
  Kernel k("rotary_embedding_k_fused");
  Ref oldPositions = k.input("old_positions", {"T"}, I64);
  Ref newPositions = k.input("new_positions", {"T"}, I64);
  Ref key = k.inout("key", {"T", "H", "D"},
                    config.pairing == Pairing::Packed ? getPairType(config.type)
                                                      : config.type);
  Ref cache = k.input("cos_sin_cache", {"P", 2 * config.pairs}, config.type);
  checkPositions(k, oldPositions, newPositions, k.size("P"));
  if (config.pairs == 0)
    return k.finish();

  auto loadAngles = [&](const Ref &positions, const Value &token) {
    Value row = convert(load(positions, {token}), Index);
    return Pairs{load(view(cache, {row, range(0, config.pairs)})),
                 load(view(cache, {row, range(config.pairs, config.pairs)}))};
  };
  Value tokens = k.size("T");
  k.grid({parallel(ceilDiv(tokens, config.tokens)),
          parallel(ceilDiv(k.size("H"), config.heads))},
         [&](Value i, Value j) {
           Value first = i * config.tokens;
           k.forLoop(first, min(first + config.tokens, tokens), 1,
                     [&](Value token) {
                       rotateHeads(config, key, token,
                                   range(j * config.heads, config.heads),
                                   loadAngles(oldPositions, token),
                                   loadAngles(newPositions, token));
                     });
         });
  return k.finish();
}
