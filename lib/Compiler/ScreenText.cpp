//===- ScreenText.cpp - Text that MLIR's parser must not see --------------===//

#include "Compiler/Tools.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBufferRef.h"

using llvm::StringRef;

namespace kernelc {

/// The parser and most passes recurse once for each level.
static constexpr size_t kMaxNesting = 256;
/// Higher, since each frame of a call stack adds two levels to a location.
static constexpr size_t kMaxAliasNesting = 2048;
/// The parser recurses for each operator. This admits the longest extent.
static constexpr size_t kMaxAffineTokens = 2048;
/// For `%x#N`, the parser makes room for N results before it looks for `%x`.
static constexpr uint64_t kMaxResultNumber = 65535;

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || StringRef("_$.%#!@^").contains(c);
}

/// Takes a word, a string, an arrow or one other character, after any spaces
/// and comments. Empty at the end of the text.
static StringRef takeToken(StringRef &rest) {
  for (rest = rest.ltrim(); rest.starts_with("//"); rest = rest.ltrim())
    rest = rest.substr(rest.find_first_of("\r\n"));

  size_t length = 1;
  if (rest.starts_with("\"")) {
    while (length < rest.size() && rest[length] != '"')
      length += rest[length] == '\\' ? 2 : 1;
    ++length;
  } else if (rest.starts_with("->")) {
    length = 2;
  } else if (!rest.empty() && isWordCharacter(rest.front())) {
    length = rest.find_if_not(isWordCharacter);
  }
  StringRef token = rest.take_front(length);
  rest = rest.substr(length);
  return token;
}

/// Names the first character of `text` by its number, since it may be invisible
/// or look like another.
static std::string describeCharacter(StringRef text) {
  const llvm::UTF8 *next = text.bytes_begin();
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                llvm::strictConversion) != llvm::conversionOK)
    return "the byte 0x" + llvm::utohexstr(*text.bytes_begin());
  return llvm::formatv("the character U+{0:X-4}", code);
}

/// Whether `token` is `i0`, `4xui0` or the like.
static bool namesZeroBits(StringRef token) {
  return token.ends_with("0") &&
         llvm::is_contained({"i", "si", "ui"},
                            token.ltrim("0123456789x").rtrim('0'));
}

static Status checkResultNumbers(StringRef token) {
  while (!token.starts_with("\"") && token.contains('#')) {
    token = token.split('#').second;
    StringRef digits = token.take_while(llvm::isDigit);
    if (uint64_t number = 0;
        !digits.empty() &&
        (digits.getAsInteger(10, number) || number > kMaxResultNumber))
      return Error{llvm::formatv("a result's number may be at most {0}",
                                 kMaxResultNumber)};
  }
  return {};
}

namespace {
/// Takes tokens in order. An error is the rule that the last one breaks.
class Screen {
public:
  Status accept(StringRef token, StringRef rest);

private:
  Status followBrackets(StringRef token);
  Status followAffine(StringRef token);
  Status followAliases(StringRef token);

  StringRef previous;
  bool startsArray = false;
  std::string open;
  /// How many brackets were open around the affine map or set, if in one.
  std::optional<size_t> affineDepth;
  size_t expressionTokens = 0;
  /// How deep each alias nests, and the one that was defined last.
  llvm::StringMap<size_t> aliasDepths;
  llvm::StringMapEntry<size_t> *lastAlias = nullptr;
};
} // namespace

Status Screen::accept(StringRef token, StringRef rest) {
  if (!llvm::isPrint(token.front()))
    return Error{describeCharacter({token.data(), token.size() + rest.size()}) +
                 " may appear only in a string or a comment; delete it, or "
                 "type it again in ASCII"};
  // The parser asks this type for its width, which `index` does not have.
  if (startsArray && (token == "index" || token.starts_with("!")))
    return Error{"an array attribute must name an integer or float type such "
                 "as i64, but got '" +
                 token.str() + "'"};
  startsArray = previous == "array" && token == "<";
  // The parser crashes on a constant tensor of these.
  if (open.ends_with('<') && namesZeroBits(token))
    return Error{"an element must have at least one bit"};

  Status status = checkResultNumbers(token);
  if (status)
    status = followBrackets(token);
  if (status)
    status = followAffine(token);
  if (status)
    status = followAliases(token);
  previous = token;
  return status;
}

Status Screen::followBrackets(StringRef token) {
  if (StringRef("([{<").contains(token.front()))
    open += token.front();
  else if (StringRef(")]}").contains(token.front()))
    // What lies within may have used '<' to compare.
    open.resize(std::min(open.find_last_not_of('<'), open.size()));
  else if (token == ">" && open.ends_with('<'))
    open.pop_back();
  if (open.size() > kMaxNesting)
    return Error{
        llvm::formatv("brackets may nest at most {0} deep", kMaxNesting)};
  return {};
}

Status Screen::followAffine(StringRef token) {
  if (token == "affine_map" || token == "affine_set")
    affineDepth = open.size();
  else if (affineDepth >= open.size())
    affineDepth.reset();
  expressionTokens = affineDepth && token != "," ? expressionTokens + 1 : 0;
  if (expressionTokens > kMaxAffineTokens)
    return Error{llvm::formatv(
        "an affine expression may have at most {0} tokens", kMaxAffineTokens)};
  return {};
}

Status Screen::followAliases(StringRef token) {
  auto isAlias = [](StringRef name) {
    return name.starts_with("#") || name.starts_with("!");
  };
  if (token == "=" && open.empty() && isAlias(previous))
    lastAlias = &*aliasDepths.try_emplace(previous).first;
  // Ops that follow a definition count towards it, which errs on the safe side.
  if (!lastAlias || token == lastAlias->getKey())
    return {};
  size_t depth = open.size() + (isAlias(token) ? aliasDepths.lookup(token) : 0);
  lastAlias->second = std::max(lastAlias->second, depth);
  if (depth > kMaxAliasNesting)
    return Error{llvm::formatv(
        "with aliases written out, brackets may nest at most {0} deep",
        kMaxAliasNesting)};
  return {};
}

std::string decodeText(std::string_view bytes) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  // A copy is aligned for UTF-16.
  std::string text(
      bytes.substr(bytes.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0));
  llvm::ArrayRef<char> raw(text.data(), text.size());
  if (std::string converted; llvm::hasUTF16ByteOrderMark(raw) &&
                             llvm::convertUTF16ToUTF8String(raw, converted))
    return converted;
  return text;
}

Status screenText(std::string_view text, std::string_view name) {
  StringRef rest = text;
  if (rest.contains('\0') ||
      mlir::isBytecode(llvm::MemoryBufferRef(text, name)))
    return Error{
        std::string(name) +
        ": error: expected kernel IR as UTF-8 "
        "text, but found binary data; if it is text, save it as UTF-8"};

  Screen screen;
  for (StringRef token = takeToken(rest); !token.empty();
       token = takeToken(rest)) {
    Status status = screen.accept(token, rest);
    if (status)
      continue;
    StringRef before = text.substr(0, token.data() - text.data());
    size_t lineStart = before.rfind('\n') + 1;
    return Error{
        llvm::formatv("{0}:{1}:{2}: error: {3}", name, before.count('\n') + 1,
                      before.size() - lineStart + 1, status.error().message)};
  }
  return {};
}

} // namespace kernelc
