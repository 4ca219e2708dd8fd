//===- WgmmaProduct.cpp - One warp's part of a wgmma ----------------------===//
//
// Lane l has rows l / 4 and l / 4 + 8. Of each 8 columns of the result it has
// the pair l % 4, in four registers: the upper row first. Of each half of a
// line of A it has word l % 4, in four registers that go down before they go
// across.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/WgmmaProduct.h"

#include "Simulator/Instructions/Floats.h"
#include "Simulator/Instructions/Matrix.h"

namespace kernelc::sim {

static unsigned placeOfLine(unsigned line, unsigned numLines) {
  return line % 2 * (numLines / 2) + line / 2;
}

void Factor::gather(const std::byte *memory, const uint32_t *units) {
  // A local copy, which the stores below cannot be taken to change.
  unsigned count = numLines;
  if (!isKMajor) {
    for (unsigned line = 0; line < count; line += 8)
      for (unsigned k = 0; k < 16; ++k)
        std::memcpy(words + (k * count + line) / 2, memory + *units++, 16);
    return;
  }
  for (unsigned line = 0; line < count; ++line)
    for (unsigned half : {0, 1}) {
      const auto *unit = reinterpret_cast<const uint32_t *>(memory + *units++);
      for (unsigned i = 0; i < 4; ++i)
        words[(half * 4 + i) * count + placeOfLine(line, count)] = unit[i];
    }
}

void Factor::gather(const Warp &warp, const Operand *registers) {
  for (unsigned tile = 0; tile < 4; ++tile) {
    const uint32_t *lanes = warp.values(registers[tile]);
    for (unsigned lane = 0; lane < warpSize; ++lane)
      words[(tile / 2 * 4 + lane % 4) * rowsPerWarp +
            placeOfLine(tile % 2 * 8 + lane / 4, rowsPerWarp)] = lanes[lane];
  }
}

constexpr unsigned maxDepth = 32;

/// Sets `values` by k, and then the even lines before the odd ones.
template <typename T>
[[gnu::always_inline]] static inline void widen(const Factor &factor,
                                                T *__restrict values) {
  unsigned parts = elementsPerRegister(factor.type), bits = bitsOf(factor.type),
           run = factor.isKMajor ? factor.numLines : factor.numLines / 2;
  auto convert = [&](auto function) __attribute__((always_inline)) {
    for (unsigned first = 0; first < wordsPerLine * factor.numLines;
         first += run)
      for (unsigned part = 0; part < parts; ++part, values += run)
        for (size_t i = 0; i < run; ++i)
          values[i] = function(factor.words[first + i] >> part * bits);
  };
  if constexpr (std::is_integral_v<T>) {
    if (isSigned(factor.type))
      convert([](uint32_t word) { return T(int8_t(word)); });
    else
      convert([](uint32_t word) { return T(uint8_t(word)); });
  } else if (factor.type == Type::F16) {
    convert(widenF16);
  } else if (factor.type == Type::BF16) {
    convert(widenBF16);
  } else {
    convert(widenTF32);
  }
}

template <typename T>
[[gnu::always_inline]] static inline T accumulate(T old, T sum,
                                                  bool saturates) {
  if constexpr (std::is_integral_v<T>) {
    int64_t total = int64_t(old) + sum;
    return saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total;
  } else {
    return old + sum;
  }
}

template <typename T>
[[gnu::always_inline]] static inline void
multiply(Warp &warp, const Factor &a, const Factor &b, const Accumulation &to) {
  typedef T Eight
      __attribute__((vector_size(32))); // NOLINT(modernize-use-using)
  unsigned depth = wordsPerLine * elementsPerRegister(a.type), n = b.numLines;
  T left[maxDepth * rowsPerWarp], right[maxDepth * maxColumns];
  widen(a, left);
  widen(b, right);

  // Eight lanes of an accumulator hold two rows, and four columns that are all
  // even or all odd.
  Eight rowPairs[maxDepth][8];
  T sign = to.negates ? -1 : 1;
  for (unsigned k = 0; k < depth; ++k)
    for (unsigned pair = 0; pair < 8; ++pair) {
      T x = left[k * rowsPerWarp + pair] * sign,
        y = left[k * rowsPerWarp + 8 + pair] * sign;
      rowPairs[k][pair] = Eight{x, x, x, x, y, y, y, y};
    }
  for (unsigned tile = 0; tile < n / 8; ++tile)
    for (unsigned odd : {0, 1}) {
      Eight sums[8] = {};
      const T *y = right + placeOfLine(tile * 8 + odd, n);
      for (unsigned k = 0; k < depth; ++k, y += n) {
        Eight columns = {y[0], y[1], y[2], y[3], y[0], y[1], y[2], y[3]};
        for (unsigned pair = 0; pair < 8; ++pair)
          sums[pair] += rowPairs[k][pair] * columns;
      }
      T products[2][warpSize];
      std::memcpy(products, sums, sizeof(products));
      for (unsigned half : {0, 1}) {
        T *__restrict lanes =
            warp.values<T>(to.registers[tile * 4 + half * 2 + odd]);
        if (!to.keeps)
          std::fill_n(lanes, warpSize, 0);
        for (unsigned lane = 0; lane < warpSize; ++lane)
          lanes[lane] =
              accumulate(lanes[lane], products[half][lane], to.saturates);
      }
    }
}

KERNELC_WIDE_VECTORS static void
multiplyWide(Warp &warp, const Factor &a, const Factor &b,
             const Accumulation &accumulation) {
  if (isFloat(a.type))
    multiply<float>(warp, a, b, accumulation);
  else
    multiply<int32_t>(warp, a, b, accumulation);
}

void multiplyAndAdd(Warp &warp, const Factor &a, const Factor &b,
                    const Accumulation &accumulation) {
  multiplyWide(warp, a, b, accumulation);
}

} // namespace kernelc::sim
