//===- Parsed.cpp - Checking a mask, and passing it to a kernel -----------===//

#include "Parsed.h"

#include "../Checks.h"

#include <algorithm>

using namespace kernelc;
using namespace kernelc::masks;
using std::to_string;

/// The compiler walks a mask recursively.
static constexpr int kMaxDepth = 200;

namespace {

class Parser {
public:
  Parser(const Mask &mask, Shape lengths, std::optional<int64_t> numHeads)
      : code(mask.getCode()), arrays(mask.getArrays()),
        lengths(std::move(lengths)), numHeads(numHeads) {}

  Expected<ParsedMask> run();

private:
  /// Each returns the position of the part that it has read.
  size_t parse(int depth);
  size_t parseBand();
  size_t parseChunks();
  size_t parseDense();
  size_t parseJoined(Tag tag, int depth);
  size_t parsePerHead(int depth);

  int64_t next();
  size_t add(Part part);
  void requireHeads(int64_t count);
  void fail(std::string_view expected, std::string_view came) {
    if (status)
      status = ops::refuse("mask", expected, came);
  }
  void failAsDamaged() {
    fail("be made by the constructors of masks", "is malformed");
  }

  std::span<const int64_t> code;
  std::span<const ArrayView> arrays;
  Shape lengths;
  std::optional<int64_t> numHeads;
  ParsedMask result;
  Status status;
};

/// The code and the arrays of one operand of `per_head`.
struct Spelling {
  bool operator==(const Spelling &other) const {
    // A traced array has no address, and so equals no other.
    auto isSame = [](const ArrayView &a, const ArrayView &b) {
      return a.data && a.data == b.data && a.strides == b.strides;
    };
    return std::ranges::equal(code, other.code) &&
           std::ranges::equal(arrays, other.arrays, isSame);
  }

  std::span<const int64_t> code;
  std::span<const ArrayView> arrays;
};

} // namespace

int64_t Parser::next() {
  if (code.empty()) {
    failAsDamaged();
    return 0;
  }
  return std::exchange(code, code.subspan(1)).front();
}

size_t Parser::add(Part part) {
  result.form.push_back(std::move(part));
  return result.form.size() - 1;
}

void Parser::requireHeads(int64_t count) {
  if (count != numHeads.value_or(count))
    fail("have " + to_string(*numHeads) + " heads wherever it has any",
         "has " + to_string(count));
  numHeads = count;
}

size_t Parser::parseBand() {
  bool hasLeft = next();
  __int128 left = next();
  bool hasRight = next();
  __int128 right = next(), offset = next();
  auto addBound = [&](__int128 bound) {
    result.operands.emplace_back(static_cast<int64_t>(
        std::clamp<__int128>(bound, INT64_MIN, INT64_MAX)));
  };
  if (hasLeft)
    addBound(offset - left);
  if (hasRight)
    addBound(offset + right);
  return add({Tag::Band, hasLeft, hasRight});
}

size_t Parser::parseChunks() {
  int64_t size = next();
  if (size <= 0)
    fail("have chunks of a positive size", "has the size " + to_string(size));
  result.operands.emplace_back(size);
  return add({Tag::Chunks});
}

size_t Parser::parseDense() {
  if (arrays.empty()) {
    failAsDamaged();
    return add({Tag::Dense});
  }
  const ArrayView &array = std::exchange(arrays, arrays.subspan(1)).front();
  bool hasHeads = array.shape.size() == 3;
  Shape shape = lengths;
  if (hasHeads)
    shape.insert(shape.begin(), numHeads.value_or(array.shape[0]));
  if (status)
    status =
        ops::firstError({ops::checkDType("mask", array, {DType::Bool}),
                         ops::checkShape("mask", array, shape,
                                         hasHeads ? "of [heads, q_len, kv_len]"
                                                  : "of [q_len, kv_len]")});
  if (hasHeads)
    requireHeads(array.shape[0]);
  result.operands.emplace_back(array);
  return add({.tag = Tag::Dense, .dependsOnHead = hasHeads});
}

size_t Parser::parseJoined(Tag tag, int depth) {
  size_t lhs = parse(depth), rhs = parse(depth);
  return add({.tag = tag,
              .dependsOnHead = result.form[lhs].dependsOnHead ||
                               result.form[rhs].dependsOnHead,
              .operands = {lhs, rhs}});
}

/// Heads that share a mask share its parts, and so its code in a kernel.
size_t Parser::parsePerHead(int depth) {
  int64_t count = next();
  if (count <= 0)
    fail("have a mask for at least one head", "has none");
  requireHeads(count);

  Part whole{.tag = Tag::PerHead, .dependsOnHead = true};
  std::vector<Spelling> spellings;
  for (int64_t head = 0; head < count && status; ++head) {
    Spelling rest{code, arrays};
    size_t numParts = result.form.size(), numOperands = result.operands.size();
    size_t part = parse(depth);
    if (result.form[part].dependsOnHead)
      fail("have masks without heads within a per-head mask",
           "the one for head " + to_string(head) + " has heads");
    spellings.push_back(
        {rest.code.first(rest.code.size() - code.size()),
         rest.arrays.first(rest.arrays.size() - arrays.size())});
    if (int64_t first =
            std::ranges::find(spellings.begin(), spellings.end() - 1,
                              spellings.back()) -
            spellings.begin();
        first < head) {
      result.form.resize(numParts);
      result.operands.resize(numOperands);
      part = whole.operands[first];
    }
    whole.operands.push_back(part);
  }
  if (status && std::ranges::count(whole.operands, whole.operands[0]) == count)
    return whole.operands[0];
  return add(std::move(whole));
}

size_t Parser::parse(int depth) {
  int64_t tag = next();
  if (++depth > kMaxDepth)
    fail("nest at most " + to_string(kMaxDepth) + " deep", "nests deeper");
  if (tag < 0 || tag > static_cast<int64_t>(Tag::PerHead))
    failAsDamaged();
  if (!status)
    return add({Tag::Band});
  switch (static_cast<Tag>(tag)) {
  case Tag::Band:
    return parseBand();
  case Tag::Chunks:
    return parseChunks();
  case Tag::Dense:
    return parseDense();
  case Tag::PerHead:
    return parsePerHead(depth);
  default:
    return parseJoined(static_cast<Tag>(tag), depth);
  }
}

Expected<ParsedMask> Parser::run() {
  parse(/*depth=*/0);
  if (!code.empty() || !arrays.empty())
    failAsDamaged();
  if (!status)
    return status.error();
  if (result.form.back().dependsOnHead)
    result.numHeads = *numHeads;
  return std::move(result);
}

Expected<ParsedMask> ParsedMask::parse(const Mask &mask, int64_t queryLength,
                                       int64_t keyLength,
                                       std::optional<int64_t> numHeads) {
  return Parser(mask, {queryLength, keyLength}, numHeads).run();
}

void ParsedMask::appendArguments(std::vector<ArrayView> &arguments,
                                 const ops::Launcher &launcher) const {
  for (const auto &operand : operands) {
    const auto *array = std::get_if<ArrayView>(&operand);
    arguments.push_back(
        array ? *array : launcher.passNumber(*std::get_if<int64_t>(&operand)));
  }
}

static builder::Mask declarePart(builder::Kernel &k, const Part &part,
                                 const std::vector<builder::Mask> &earlier) {
  using namespace builder;
  std::string number = to_string(earlier.size());
  std::vector<builder::Mask> operands;
  operands.reserve(part.operands.size());
  for (size_t position : part.operands)
    operands.push_back(earlier[position]);

  switch (part.tag) {
  case Tag::Band: {
    Operand left, right;
    if (part.hasLowest)
      left = -ops::declareNumber(k, "lowest" + number);
    if (part.hasHighest)
      right = ops::declareNumber(k, "highest" + number);
    return k.localMask(left, right);
  }
  case Tag::Chunks:
    return k.chunkedCausalMask(ops::declareNumber(k, "chunk" + number));
  case Tag::Dense: {
    ArrayShape shape = {"MASK_QUERIES", "MASK_KEYS"};
    if (part.dependsOnHead)
      shape.insert(shape.begin(), "MASK_HEADS");
    return k.denseMask(k.input("mask" + number, shape, DType::Bool));
  }
  case Tag::And:
    return operands[0] & operands[1];
  case Tag::Or:
    return operands[0] | operands[1];
  default:
    return k.perHeadMask(operands);
  }
}

builder::Mask masks::declareMask(builder::Kernel &k, const Form &form) {
  std::vector<builder::Mask> parts;
  for (const Part &part : form)
    parts.push_back(declarePart(k, part, parts));
  return parts.back();
}
