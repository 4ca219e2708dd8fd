//===- Lmcache.h - LMCache's cache codec and key rotation -------*- C++ -*-===//
//
// Each (layer, channel) pair is a stream of its own. docs/lmcache.md gives the
// formats and the errors.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_KERNELS_LMCACHE_H
#define KERNELC_KERNELS_LMCACHE_H

#include "Kernels/Context.h"

namespace kernelc::ops {

/// Fills `cdf`, i16 [layers, channels, maxBins + 1], with a table for each
/// stream of `sym`, u8 [layers, tokens, channels].
Status calculateCdf(const ArrayView &sym, int64_t maxBins, const ArrayView &cdf,
                    const Context &context = {});

/// Codes each stream into its row of `buf`, u8 [layers, channels, bytes], and
/// writes its length to `lens`, i32 [layers, channels]. A stream that does not
/// fit its row is an error.
Status encodeFastNew(const ArrayView &cdf, const ArrayView &sym,
                     const ArrayView &buf, const ArrayView &lens,
                     const Context &context = {});

/// Undoes `encodeFastNew`, for as many tokens as `out` has. Damaged input gives
/// wrong symbols, never an error.
Status decodeFastNew(const ArrayView &cdf, const ArrayView &buf,
                     const ArrayView &lens, const ArrayView &out,
                     const Context &context = {});

/// Moves the rotary embedding of `key`, [tokens, heads, headSize] or [tokens,
/// heads * headSize], from the old positions to the new ones, in place.
Status rotaryEmbeddingKFused(const ArrayView &oldPositions,
                             const ArrayView &newPositions,
                             const ArrayView &key, int64_t headSize,
                             const ArrayView &cosSinCache, bool isNeox,
                             const Context &context = {});

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_LMCACHE_H
