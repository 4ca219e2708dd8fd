//===- Parsed.h - A mask, split into a kernel's part and a launch's -------===//
//
// Only the form of a mask shapes a kernel. Offsets, windows, chunk sizes and
// arrays are arguments, so a new one compiles nothing.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_LIB_KERNELS_MASKS_PARSED_H
#define KERNELC_LIB_KERNELS_MASKS_PARSED_H

#include "../Launcher.h"
#include "Code.h"
#include "Kernels/Masks.h"

namespace kernelc::masks {

struct Part {
  Tag tag;
  /// Which bounds on `k - q` a band has.
  bool hasLowest = false;
  bool hasHighest = false;
  bool dependsOnHead = false;
  /// The positions of earlier parts.
  std::vector<size_t> operands;

  auto operator<=>(const Part &) const = default;
};

/// The last part is the whole mask.
using Form = std::vector<Part>;

/// Adds the parameters of a mask to the signature, and builds the mask.
builder::Mask declareMask(builder::Kernel &k, const Form &form);

struct ParsedMask {
  /// Checks the mask against the lengths, and the number of heads if that is
  /// given. It reads no array.
  static Expected<ParsedMask> parse(const Mask &mask, int64_t queryLength,
                                    int64_t keyLength,
                                    std::optional<int64_t> numHeads = {});

  /// One for each parameter that `declareMask` adds.
  void appendArguments(std::vector<ArrayView> &arguments,
                       const ops::Launcher &launcher) const;

  Form form;
  std::vector<std::variant<int64_t, ArrayView>> operands;
  /// 1 if the mask does not depend on the head.
  int64_t numHeads = 1;
};

} // namespace kernelc::masks

#endif // KERNELC_LIB_KERNELS_MASKS_PARSED_H
