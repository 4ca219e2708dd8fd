//===- TokenMutator.cpp - Mutations of program text -----------------------===//
//
// A changed byte nearly always ends in the lexer. Changing whole tokens and
// lines reaches the parser's deeper rules, and the verifier.
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"

#include <array>
#include <cctype>
#include <random>
#include <string>
#include <vector>

using namespace kernelc::fuzz;
using Pieces = std::vector<std::string_view>;

static constexpr std::array kEdges = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "255",
                                      "65536",
                                      "2147483648",
                                      "4294967296",
                                      "4611686018427387904",
                                      "9223372036854775807",
                                      "-9223372036854775808",
                                      "18446744073709551615"};

static bool isDigit(char c) { return c >= '0' && c <= '9'; }
static bool isWordPart(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_';
}

/// Words, names with their `%`, numbers, and single characters; each with the
/// spaces after it. The `x` of `8x4xf32` stands alone.
static Pieces splitTokens(std::string_view text) {
  Pieces tokens;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    char first = text[end++];
    bool isSeparator = first == 'x' && begin != 0 &&
                       (isDigit(text[begin - 1]) || text[begin - 1] == '?');
    auto *continues = isDigit(first) ? isDigit : isWordPart;
    if (!isSeparator && (isWordPart(first) || first == '%'))
      while (end < text.size() && continues(text[end]))
        ++end;
    while (end < text.size() && text[end] == ' ')
      ++end;
    tokens.push_back(text.substr(begin, end - begin));
  }
  return tokens;
}

static Pieces splitLines(std::string_view text) {
  Pieces lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size()))
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
  return lines;
}

static char classify(std::string_view token) {
  return isDigit(token[0]) ? '0' : isWordPart(token[0]) ? 'a' : token[0];
}

/// Changes `text` once, with pieces of `donor`. Neither is empty.
static std::string mutate(std::string_view text, std::string_view donor,
                          std::mt19937 &random) {
  bool byLines = random() % 4 == 0;
  auto *split = byLines ? splitLines : splitTokens;
  Pieces pieces = split(text);
  Pieces gifts = split(donor);
  size_t at = random() % pieces.size();
  size_t from = random() % gifts.size();
  auto findNext = [](const Pieces &among, size_t &position, char kind) {
    for (size_t i = 0; i < among.size() && classify(among[position]) != kind;
         ++i)
      position = (position + 1) % among.size();
  };
  auto pickCount = [&](size_t available) {
    return std::min<size_t>(1 + random() % (byLines ? 2 : 4), available);
  };

  switch (random() % (byLines ? 3 : 6)) {
  case 0:
    pieces.erase(pieces.begin() + at,
                 pieces.begin() + at + pickCount(pieces.size() - at));
    break;
  case 1:
    pieces.insert(pieces.begin() + at, gifts.begin() + from,
                  gifts.begin() + from + pickCount(gifts.size() - from));
    break;
  case 2:
    pieces[at] = gifts[from];
    break;
  case 3:
    findNext(pieces, at, '0');
    pieces[at] = kEdges[random() % kEdges.size()];
    break;
  default:
    findNext(gifts, from, classify(pieces[at]));
    pieces[at] = gifts[from];
  }
  std::string mutant;
  for (std::string_view piece : pieces)
    mutant += piece;
  return mutant;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  std::mt19937 random(seed);
  if (size == 0 || random() % 5 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string_view text = asText(data, size);
  return giveMutant(mutate(text, text, random), data, maxSize);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                 const uint8_t *other, size_t otherSize,
                                 uint8_t *out, size_t maxSize, unsigned seed) {
  std::mt19937 random(seed);
  if (size == 0 || otherSize == 0)
    return 0;
  return giveMutant(
      mutate(asText(data, size), asText(other, otherSize), random), out,
      maxSize);
}
