//===- SnakeLoops.cpp - planar_snake in nd_loop, as plain C++ -------------===//
//
// The peer of the snake rows of `scripts/bench latency`. As in the kernel, the
// extents come at run time, and the width and the workers are constants.
//
//===----------------------------------------------------------------------===//

#include <cstdint>

static constexpr uint32_t kWorkers = 132;

/// Unsigned 32-bit division is the quickest that a processor has, and only the
/// last band needs a second one.
template <uint32_t Width>
static void sumSnake(uint32_t rows, uint32_t columns, uint32_t *sums) {
  for (uint32_t worker = 0; worker < kWorkers; ++worker) {
    uint32_t sum = 0;
    for (uint32_t step = worker; step < rows * columns; step += kWorkers) {
      uint32_t band = step / (Width * columns);
      uint32_t stepInBand = step % (Width * columns);
      uint32_t rowsLeft = rows - band * Width;
      uint32_t rise = stepInBand / Width;
      uint32_t offset = stepInBand % Width;
      if (rowsLeft < Width) [[unlikely]] {
        rise = stepInBand / rowsLeft;
        offset = stepInBand % rowsLeft;
      }
      sum += 1000 * (band * Width + offset) +
             (band % 2 == 0 ? rise : columns - 1 - rise);
    }
    sums[worker] = sum;
  }
}

extern "C" void sumSnake4(uint32_t rows, uint32_t columns, uint32_t *sums) {
  sumSnake<4>(rows, columns, sums);
}

extern "C" void sumSnake5(uint32_t rows, uint32_t columns, uint32_t *sums) {
  sumSnake<5>(rows, columns, sums);
}
