//===- Kernels.h - The kernels behind LMCache's ops -------------*- C++ -*-===//

#ifndef KERNELC_LIB_KERNELS_LMCACHE_KERNELS_H
#define KERNELC_LIB_KERNELS_LMCACHE_KERNELS_H

#include "../Knobs.h"
#include "Builder/Kernel.h"

namespace kernelc::ops::lmcache {

struct CodecConfig {
  /// A power of two that is at least the number of bins.
  int64_t binBucket;
  /// How many streams one program takes.
  int64_t streams;
  /// The dtype through which `buf` is accessed: `U32` or `U8`.
  DType bufUnit = DType::U8;

  auto operator<=>(const CodecConfig &) const = default;

  void listKnobs(Knobs &knobs) { knobs.addBlock("streams", streams); }
};

/// Takes `sym` and `cdf`.
Expected<KernelSource> buildCdf(const CodecConfig &config);
/// Takes `cdf`, `sym`, `buf` and `lens`.
Expected<KernelSource> buildEncoder(const CodecConfig &config);
/// Takes `cdf`, `buf`, `lens` and `out`.
Expected<KernelSource> buildDecoder(const CodecConfig &config);

/// Adds a grid that fails the launch unless every symbol is below `bins`.
void checkSymbols(builder::Kernel &k, const builder::Ref &sym,
                  const builder::Value &bins);

/// Where the two elements of a rotated pair lie.
enum class Pairing : uint8_t {
  /// In the two halves of the rotated part of a head.
  Halves,
  Neighbours,
  /// Side by side, in a key that is passed as integers of twice the width.
  Packed,
};

/// The dtype that holds a packed pair.
inline DType getPairType(DType type) {
  return type == DType::F32 ? DType::U64 : DType::U32;
}

struct RotationConfig {
  DType type;
  Pairing pairing;
  /// In each head.
  int64_t pairs;
  /// What one program takes.
  int64_t tokens;
  int64_t heads;

  auto operator<=>(const RotationConfig &) const = default;

  void listKnobs(Knobs &knobs) {
    knobs.addBlock("tokens", tokens);
    knobs.addBlock("heads", heads);
  }
};

/// Takes the old and the new positions, `key` and `cos_sin_cache`.
Expected<KernelSource> buildRotation(const RotationConfig &config);

} // namespace kernelc::ops::lmcache

#endif // KERNELC_LIB_KERNELS_LMCACHE_KERNELS_H
