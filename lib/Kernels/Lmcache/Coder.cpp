//===- Coder.cpp - The arithmetic coder, one stream to a lane -------------===//
//
// The format is defined one bit at a time. Here a token takes the same few
// steps in every lane: the bits that renormalising would shift out are counted
// with `clz`, and move together. All values have 32 bits, and rely on a shift
// by 32 giving 0.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;
using enum DType;

static constexpr uint32_t kOnes = 0xffffffff;
static constexpr uint32_t kHalf = 0x80000000;
static constexpr uint32_t kQuarter = 0x40000000;

namespace {

/// What a lane works on.
struct Stream {
  Value layer;
  Value channel;
  /// The stream's column of `entries`.
  Value lane;
  /// For each symbol `s`, `F[s] << 16 | F[s + 1]`, with lanes side by side.
  Ref entries;

  Value getEntry(const Operand &symbol) const {
    return load(entries, {symbol, lane});
  }
};

/// The coder's state: the numbers from `low` to `low + span`.
struct Interval {
  Value low;
  Value span;

  /// `(span + 1) * fraction / 65536`, for a fraction below 65536.
  Value scale(const Value &fraction) const {
    return (span >> 16) * fraction + (((span & 0xffff) + 1) * fraction >> 16);
  }

  /// The part that belongs to the symbol of `entry`. The last symbol's reaches
  /// to the end, whatever the table says.
  Interval narrow(const Value &entry, const Value &isLast) const {
    Value from = scale(entry >> 16);
    Value to = select(isLast, span, scale(entry & 0xffff) - 1);
    return {low + from, to - from};
  }

  /// How many leading bits the two ends share. Each is a bit of the output.
  Value countSettled() const { return clz(low ^ (low + span)); }

  /// How many steps then find the interval within the middle half: the ends go
  /// on as 0111... and 1000...
  Value countStraddling(const Value &settled) const {
    return clz(~((low & ~(low + span)) << 1 << settled));
  }

  /// The interval after `steps` steps, which end the renormalisation.
  Interval widen(const Value &steps) const {
    return {low << steps & ~kHalf, ~(~span << steps)};
  }
};

/// A stream's row of `buf`, as big-endian words.
class Row {
public:
  Row(const Ref &buf, const Stream &stream)
      : buf(buf), layer(stream.layer), channel(stream.channel),
        units(buf.getBuilder().dim(buf, 2)) {}

  Value getNumBytes() const { return units * getByteWidth(buf.getDType()); }

  /// Bytes from `length` on, which is within the row, read as zero.
  Value read(const Value &index, const Value &length,
             const Operand &isWanted) const {
    Value left = length - 4 * index;
    if (buf.getDType() == U32) {
      Value word = load(buf, {layer, channel, index}, isWanted & (left > 0), 0);
      return swapBytes(word) & ~(kOnes >> convert(8 * min(left, 4), U32));
    }
    Value word = buf.getBuilder().constant(0, U32);
    for (int byte = 0; byte < 4; ++byte) {
      Value part = load(buf, {layer, channel, 4 * index + byte},
                        isWanted & (left > byte), 0);
      word = word << 8 | convert(part, U32);
    }
    return word;
  }

  /// Bytes past the end of the row are dropped.
  void write(const Value &index, const Value &word,
             const Operand &isWanted) const {
    auto put = [&](const Value &unit, const Value &value) {
      store(buf, value, {layer, channel, unit},
            isWanted & (unit < convert(units, I32)));
    };
    if (buf.getDType() == U32)
      return put(index, swapBytes(word));
    for (int byte = 0; byte < 4; ++byte)
      put(4 * index + byte, convert(word >> (24 - 8 * byte), U8));
  }

private:
  static Value swapBytes(const Value &word) {
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) |
           word >> 24;
  }

  Ref buf;
  Value layer;
  Value channel;
  Value units;
};

/// The bits that an encoder has produced.
struct Output {
  /// How many there are.
  Value position;
  /// Those that do not fill a word yet, from the top down.
  Value partial;

  /// Adds the top `count` bits of `bits`, whose others are 0.
  Output append(const Row &row, const Value &bits, const Value &count) const {
    Value used = position & 31;
    Value word = partial | bits >> used;
    Value isFull = used + count >= 32;
    row.write(convert(position >> 5, I32), word, isFull);
    return {position + count, select(isFull, bits << (32 - used), word)};
  }
};

} // namespace

/// Adds the grid of a coder: `body` runs in one lane for each stream.
static void forEachStream(Kernel &k, const lmcache::CodecConfig &config,
                          const std::function<void(const Stream &)> &body) {
  int64_t streams = config.streams;
  k.grid({parallel(k.size("L")), parallel(ceilDiv(k.size("C"), streams))},
         {Scratch{{config.binBucket, streams}, U32}},
         [&](Value layer, Value group, Ref entries) {
           k.map(k.iota({streams}, 0), [&](Value lane) {
             Value channel = group * streams + lane;
             k.when(channel < k.size("C"),
                    [&] { body({layer, channel, lane, entries}); });
           });
         });
}

/// Fills the stream's entries from its table. Returns whether that never falls.
static Value loadEntries(Kernel &k, const Ref &cdf, const Stream &stream,
                         const Value &bins) {
  auto read = [&](const Operand &bin) {
    Value stored = load(cdf, {stream.layer, stream.channel, bin});
    return convert(bitcast(stored, U16), U32);
  };
  return k.forLoop(0, bins, 1, std::tuple{read(0), k.constant(true, Bool)},
                   [&](Value bin, Value from, Value isSorted) {
                     Value to = read(bin + 1);
                     store(stream.entries, from << 16 | to, {bin, stream.lane});
                     return std::tuple{
                         to, isSorted & ((from <= to) | (bin == bins - 1))};
                   })[1];
}

//===----------------------------------------------------------------------===//
// Encoding
//===----------------------------------------------------------------------===//

/// Adds the top `count` bits of `bits`, with `pending` copies of the opposite
/// of the first one after it. If `count` is 0, so is `pending`.
static Output emit(Kernel &k, const Row &row, const Output &output,
                   const Value &bits, const Value &count,
                   const Value &pending) {
  Value top = bits & ~(kOnes >> count);
  auto withLongRun = [&] {
    Output first = output.append(row, top & kHalf, k.constant(1, U32));
    Value run = (top >> 31) - 1;
    auto [position, partial, left] = k.whileLoop(
        std::tuple{first.position, first.partial, pending},
        [](Value, Value, Value left) { return left != 0; },
        [&](Value position, Value partial, Value left) {
          Value part = min(left, 32);
          Output next =
              Output{position, partial}.append(row, run << (32 - part), part);
          return std::tuple{next.position, next.partial, left - part};
        });
    return std::tuple{position, partial, top << 1, count - 1};
  };
  // Adding 0111 to the first bit makes it 0111 or 1000.
  auto withShortRun = [&] {
    return std::tuple{output.position, output.partial,
                      (top >> pending) + (kHalf - (kHalf >> pending)),
                      count + pending};
  };
  auto [position, partial, rest, length] =
      k.ifElse(count + pending > 32, withLongRun, withShortRun);
  return Output{position, partial}.append(row, rest, length);
}

/// Ends the stream and zeroes the rest of its row. Returns its length in bytes.
static Value finishStream(Kernel &k, const Row &row, const Output &output,
                          const Value &low, const Value &pending) {
  Value last = select(low < kQuarter, k.constant(kQuarter, U32), kHalf);
  Output all = emit(k, row, output, last, k.constant(2, U32), pending);
  k.forLoop(convert(all.position >> 5, I32),
            convert(ceilDiv(row.getNumBytes(), 4), I32), 1, all.partial,
            [&](Value index, Value word) {
              row.write(index, word, true);
              return k.constant(0, U32);
            });
  return convert((all.position + 7) >> 3, I32);
}

Expected<KernelSource> lmcache::buildEncoder(const CodecConfig &config) {
  Kernel k("encode_fast_new");
  Ref cdf = k.input("cdf", {"L", "C", "E"}, I16);
  Ref sym = k.input("sym", {"L", "T", "C"}, U8);
  Ref buf = k.output("buf", {"L", "C", "R"}, config.bufUnit);
  Ref lens = k.output("lens", {"L", "C"}, I32);
  Value tokens = k.size("T");
  Value bins = k.size("E") - 1;
  checkSymbols(k, sym, bins);

  forEachStream(k, config, [&](const Stream &stream) {
    Row row(buf, stream);
    auto readSymbol = [&](const Operand &token) {
      return load(sym, {stream.layer, token, stream.channel}, token < tokens,
                  0);
    };
    auto encodeToken = [&](Value token, Value byte, Value low, Value span,
                           Value pending, Value position, Value partial,
                           Value isCodable) {
      // A token ahead, so that the wait for memory overlaps the work.
      Value nextByte = readSymbol(token + 1);
      Value symbol = convert(byte, I32);
      Value entry = stream.getEntry(symbol);
      Value isLast = symbol == convert(bins - 1, I32);
      Interval part = Interval{low, span}.narrow(entry, isLast);
      Value settled = part.countSettled();
      Value straddling = part.countStraddling(settled);
      Value released = select(settled != 0, pending, 0);
      Output output =
          emit(k, row, {position, partial}, part.low, settled, released);
      Interval next = part.widen(settled + straddling);
      return std::tuple{nextByte,
                        next.low,
                        next.span,
                        pending - released + straddling,
                        output.position,
                        output.partial,
                        isCodable &
                            (isLast | (entry >> 16 < (entry & 0xffff)))};
    };
    Value zero = k.constant(0, U32);
    auto [byte, low, span, pending, position, partial, isCodable] =
        k.forLoop(0, tokens, 1,
                  std::tuple{readSymbol(0), zero, ~zero, zero, zero, zero,
                             loadEntries(k, cdf, stream, bins)},
                  encodeToken);
    Value length = finishStream(k, row, {position, partial}, low, pending);
    store(lens, length, {stream.layer, stream.channel});
    k.check(isCodable, "a table of 'cdf' must never fall, and must rise at "
                       "each symbol that its stream holds");
    k.check(length <= convert(row.getNumBytes(), I32),
            "overflow: a stream does not fit its row of 'buf'");
  });
  return k.finish();
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

/// The largest fraction that `interval` scales to at most `offset`.
static Value findFraction(const Interval &interval, const Value &offset) {
  // Lanes have no integer division. The nearest integer to this estimate is the
  // answer or one more.
  auto toFloat = [](const Value &x) {
    return convert(convert(x >> 1, I32), F32);
  };
  Value estimate = toFloat(offset) / toFloat(interval.span) * 65536 + 0.5;
  Value guess = min(convert(convert(estimate, I32), U32), 0xffff);
  return guess - convert(interval.scale(guess) > offset, U32);
}

/// The last symbol whose entry starts at or below `fraction`, and that entry.
/// `held` are the entries of every `stride`th symbol. A binary search among
/// them needs no memory, since each step selects the half that stays.
static std::pair<Value, Value> findSymbol(Kernel &k, const Stream &stream,
                                          Values held, int64_t stride,
                                          const Value &fraction) {
  Value limit = fraction << 16 | 0xffff;
  Value symbol = k.constant(0, I32);
  for (int64_t half = std::ssize(held) / 2; half > 0; half /= 2) {
    Value isLater = held[half] <= limit;
    symbol = select(isLater, symbol + half * stride, symbol);
    for (int64_t i = 0; i < half; ++i)
      held[i] = select(isLater, held[half + i], held[i]);
  }
  Value entry = held.front();
  for (int64_t half = stride / 2; half > 0; half /= 2) {
    Value later = stream.getEntry(symbol + half);
    symbol = select(later <= limit, symbol + half, symbol);
    entry = select(later <= limit, later, entry);
  }
  return {symbol, entry};
}

Expected<KernelSource> lmcache::buildDecoder(const CodecConfig &config) {
  constexpr int64_t kMaxHeldEntries = 32;
  Kernel k("decode_fast_new");
  Ref cdf = k.input("cdf", {"L", "C", "E"}, I16);
  Ref buf = k.input("buf", {"L", "C", "R"}, config.bufUnit);
  Ref lens = k.input("lens", {"L", "C"}, I32);
  Ref out = k.output("out", {"L", "T", "C"}, U8);
  Value bins = k.size("E") - 1;
  int64_t stride = std::max<int64_t>(config.binBucket / kMaxHeldEntries, 1);

  forEachStream(k, config, [&](const Stream &stream) {
    // The search covers the whole bucket, so the last entry fills that up.
    loadEntries(k, cdf, stream, bins);
    k.forLoop(bins, config.binBucket, 1, [&](Value bin) {
      store(stream.entries, stream.getEntry(bins - 1), {bin, stream.lane});
    });
    Values held;
    for (int64_t bin = 0; bin < config.binBucket; bin += stride)
      held.push_back(stream.getEntry(bin));

    Row row(buf, stream);
    Value length = min(max(load(lens, {stream.layer, stream.channel}), 0),
                       convert(row.getNumBytes(), I32));
    Value lastSymbol = convert(bins - 1, I32);
    // `offset` is how far the code lies above `low`. The next bit is at
    // `position`, in the word `current`.
    auto decodeToken = [&](Value token, Value low, Value span, Value offset,
                           Value position, Value current, Value following) {
      Interval whole{low, span};
      auto [symbol, entry] =
          findSymbol(k, stream, held, stride, findFraction(whole, offset));
      store(out, convert(min(symbol, lastSymbol), U8),
            {stream.layer, token, stream.channel});
      Interval part = whole.narrow(entry, symbol >= lastSymbol);
      Value settled = part.countSettled();
      Value steps = settled + part.countStraddling(settled);
      Interval next = part.widen(steps);

      Value used = position & 31;
      Value bits = current << used | following >> (32 - used);
      Value isSpent = used + steps >= 32;
      Value fresh = row.read(convert(position >> 5, I32) + 2, length, isSpent);
      return std::tuple{next.low,
                        next.span,
                        (offset - (part.low - low)) << steps |
                            bits >> (32 - steps),
                        position + steps,
                        select(isSpent, following, current),
                        select(isSpent, fresh, following)};
    };
    auto readWord = [&](int index) {
      return row.read(k.constant(index, I32), length, true);
    };
    k.forLoop(0, k.size("T"), 1,
              std::tuple{k.constant(0, U32), k.constant(kOnes, U32),
                         readWord(0), k.constant(32, U32), readWord(1),
                         readWord(2)},
              decodeToken);
  });
  return k.finish();
}
