//===- Constructors.cpp - Making and joining masks ------------------------===//

#include "Code.h"
#include "Kernels/Masks.h"

using namespace kernelc;
using namespace kernelc::masks;

static Mask compose(Tag tag, std::vector<int64_t> code,
                    const std::vector<Mask> &operands = {},
                    std::vector<ArrayView> arrays = {}) {
  code.insert(code.begin(), static_cast<int64_t>(tag));
  for (const Mask &mask : operands) {
    code.insert(code.end(), mask.getCode().begin(), mask.getCode().end());
    arrays.insert(arrays.end(), mask.getArrays().begin(),
                  mask.getArrays().end());
  }
  return {std::move(code), std::move(arrays)};
}

Mask::Mask() : Mask(local({}, {})) {}

Mask masks::causal(int64_t offset) { return local({}, 0, offset); }

Mask masks::local(std::optional<int64_t> left, std::optional<int64_t> right,
                  int64_t offset) {
  return compose(Tag::Band, {left.has_value(), left.value_or(0),
                             right.has_value(), right.value_or(0), offset});
}

Mask masks::chunkedCausal(int64_t size) { return compose(Tag::Chunks, {size}); }

Mask masks::dense(const ArrayView &array) {
  return compose(Tag::Dense, {}, {}, {array});
}

Mask masks::perHead(const std::vector<Mask> &masks) {
  return compose(Tag::PerHead, {std::ssize(masks)}, masks);
}

Mask masks::operator&(const Mask &lhs, const Mask &rhs) {
  return compose(Tag::And, {}, {lhs, rhs});
}

Mask masks::operator|(const Mask &lhs, const Mask &rhs) {
  return compose(Tag::Or, {}, {lhs, rhs});
}
