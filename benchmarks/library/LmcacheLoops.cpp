//===- LmcacheLoops.cpp - LMCache's ops as plain threaded loops -----------===//
//
// A peer for the benchmarks, which load it with ctypes. Arrays are row-major,
// and nothing is checked.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

constexpr int64_t kRowBytes = 256;
constexpr uint32_t kQuarter = 1U << 30;

template <typename Body>
static void parallelFor(int64_t threads, int64_t count, const Body &body) {
  auto runShare = [&](int64_t share) {
    int64_t end = count * (share + 1) / threads;
    for (int64_t i = count * share / threads; i < end; ++i)
      body(i);
  };
  std::vector<std::jthread> workers;
  for (int64_t share = 1; share < threads; ++share)
    workers.emplace_back(runShare, share);
  runShare(0);
}

namespace {
struct Interval {
  uint32_t low = 0;
  uint32_t high = UINT32_MAX;

  uint64_t getWidth() const { return uint64_t{high} - low + 1; }

  /// Tells `onStep` what each step of the renormalisation subtracts.
  template <typename Step>
  void narrow(const uint16_t *table, int64_t bins, int64_t symbol,
              const Step &onStep) {
    uint64_t width = getWidth();
    uint64_t end = symbol == bins - 1 ? 65536 : table[symbol + 1];
    high = low + static_cast<uint32_t>(width * end >> 16) - 1;
    low += static_cast<uint32_t>(width * table[symbol] >> 16);
    while (true) {
      uint32_t shift = low & 2 * kQuarter;
      if ((low ^ high) >= 2 * kQuarter) {
        if (low < kQuarter || high >= 3 * kQuarter)
          return;
        shift = kQuarter;
      }
      low = 2 * (low - shift);
      high = 2 * (high - shift) + 1;
      onStep(shift);
    }
  }
};

struct BitWriter {
  uint8_t *next;
  uint32_t partial = 0;
  int used = 0;

  void put(bool bit) {
    partial = 2 * partial + bit;
    if (++used % 8 == 0)
      *next++ = static_cast<uint8_t>(partial);
  }
};
} // namespace

extern "C" {

void calculateCdf(int64_t threads, const uint8_t *sym, uint16_t *cdf,
                  int64_t layers, int64_t tokens, int64_t channels,
                  int64_t bins) {
  // The counters of this many streams stay in the first-level cache.
  constexpr int64_t kGroup = 128;
  int64_t groups = (channels + kGroup - 1) / kGroup;
  parallelFor(threads, layers * groups, [=](int64_t task) {
    int64_t layer = task / groups, first = task % groups * kGroup;
    int64_t count = std::min(kGroup, channels - first);
    std::vector<uint32_t> counts(count * bins);
    for (int64_t token = 0; token < tokens; ++token) {
      const uint8_t *row = sym + (layer * tokens + token) * channels + first;
      for (int64_t i = 0; i < count; ++i)
        ++counts[i * bins + row[i]];
    }
    for (int64_t i = 0; i < count; ++i) {
      uint16_t *table = cdf + (layer * channels + first + i) * (bins + 1);
      int64_t below = 0;
      table[0] = 0;
      for (int64_t bin = 1; bin <= bins; ++bin) {
        below += counts[i * bins + bin - 1];
        table[bin] =
            static_cast<uint16_t>((65535 - bins) * below / tokens + bin);
      }
    }
  });
}

void encode(int64_t threads, const uint16_t *cdf, const uint8_t *sym,
            uint8_t *buf, int32_t *lens, int64_t layers, int64_t tokens,
            int64_t channels, int64_t bins) {
  parallelFor(threads, layers * channels, [=](int64_t stream) {
    const uint8_t *column =
        sym + stream / channels * tokens * channels + stream % channels;
    uint8_t *row = buf + stream * kRowBytes;
    BitWriter writer{row};
    Interval interval;
    int pending = 0;
    auto emit = [&](bool bit) {
      writer.put(bit);
      for (; pending > 0; --pending)
        writer.put(!bit);
    };
    for (int64_t token = 0; token < tokens; ++token)
      interval.narrow(cdf + stream * (bins + 1), bins, column[token * channels],
                      [&](uint32_t shift) {
                        if (shift == kQuarter)
                          ++pending;
                        else
                          emit(shift != 0);
                      });
    ++pending;
    emit(interval.low >= kQuarter);
    while (writer.used % 8 != 0)
      writer.put(false);
    lens[stream] = writer.used / 8;
    std::fill(writer.next, row + kRowBytes, 0);
  });
}

void decode(int64_t threads, const uint16_t *cdf, const uint8_t *buf,
            const int32_t *lens, uint8_t *out, int64_t layers, int64_t tokens,
            int64_t channels, int64_t bins) {
  parallelFor(threads, layers * channels, [=](int64_t stream) {
    uint8_t *column =
        out + stream / channels * tokens * channels + stream % channels;
    const uint16_t *table = cdf + stream * (bins + 1);
    const uint8_t *row = buf + stream * kRowBytes;
    uint32_t value = 0, position = 0, end = 8 * lens[stream];
    auto step = [&](uint32_t shift) {
      bool bit = position < end && row[position / 8] >> (7 - position % 8) & 1;
      value = 2 * (value - shift) + bit;
      ++position;
    };
    while (position < 32)
      step(0);
    Interval interval;
    for (int64_t token = 0; token < tokens; ++token) {
      uint64_t target = ((uint64_t{value - interval.low} + 1) * 65536 - 1) /
                        interval.getWidth();
      int64_t symbol =
          std::upper_bound(table, table + bins, target) - table - 1;
      column[token * channels] = static_cast<uint8_t>(symbol);
      interval.narrow(table, bins, symbol, step);
    }
  });
}

/// For f16 keys in the neox style, rotated whole.
void rotate(int64_t threads, const int64_t *oldPositions,
            const int64_t *newPositions, _Float16 *key, const _Float16 *cache,
            int64_t tokens, int64_t heads, int64_t size) {
  int64_t half = size / 2;
  parallelFor(threads, tokens, [=](int64_t token) {
    const _Float16 *from = cache + oldPositions[token] * size;
    const _Float16 *to = cache + newPositions[token] * size;
    for (int64_t head = 0; head < heads; ++head) {
      _Float16 *x = key + (token * heads + head) * size, *y = x + half;
      for (int64_t j = 0; j < half; ++j) {
        _Float16 p = x[j] * from[j] + y[j] * from[half + j];
        _Float16 q = y[j] * from[j] - x[j] * from[half + j];
        x[j] = p * to[j] - q * to[half + j];
        y[j] = q * to[j] + p * to[half + j];
      }
    }
  });
}
}
