//===- WgmmaProduct.h - One warp's part of a wgmma --------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_INSTRUCTIONS_WGMMAPRODUCT_H
#define KERNELC_SIMULATOR_INSTRUCTIONS_WGMMAPRODUCT_H

#include "Simulator/Instructions/Families.h"

namespace kernelc::sim {

/// A warp has 16 of the 64 rows of A and of the result. Whatever the type, A's
/// rows and B's columns, the *lines* of the factors, are 32 bytes long.
constexpr unsigned rowsPerWarp = 16, wordsPerLine = 8, maxColumns = 256;

/// The bits of a factor.
struct Factor {
  Factor(Type type, unsigned numLines, bool isKMajor)
      : type(type), numLines(numLines), isKMajor(isKMajor) {}

  /// Takes the units of 16 bytes at these offsets of `memory`. A K-major factor
  /// has the two of each line in turn. An MN-major one has those of each 8
  /// lines in turn, one for each k.
  void gather(const std::byte *memory, const uint32_t *units);
  /// Takes the four registers of a fragment of A.
  void gather(const Warp &warp, const Operand *registers);

  Type type;
  unsigned numLines;
  bool isKMajor;
  /// K-major: by word of a line, and then the even lines before the odd ones.
  /// MN-major: by k, and then by pair of lines.
  uint32_t words[wordsPerLine * maxColumns];
};

struct Accumulation {
  const Operand *registers;
  /// Whether the old values count.
  bool keeps;
  bool negates, saturates;
};

void multiplyAndAdd(Warp &warp, const Factor &a, const Factor &b,
                    const Accumulation &accumulation);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_INSTRUCTIONS_WGMMAPRODUCT_H
