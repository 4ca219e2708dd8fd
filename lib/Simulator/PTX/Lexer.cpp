//===- Lexer.cpp - The tokens of PTX --------------------------------------===//

#include "Simulator/PTX/Lexer.h"

#include <bit>
#include <charconv>

namespace kernelc::sim {

static bool isDigit(char c) { return c >= '0' && c <= '9'; }
static bool isWordPart(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         c == '_' || c == '$';
}

std::string quote(std::string_view text) {
  return "'" + std::string(text.substr(0, 100)) + "'";
}

void Lexer::skipSpace() {
  for (bool inComment = false; position < text.size(); ++position) {
    char c = at(0);
    if (c == '\n') {
      ++line;
      lineStart = position + 1;
    } else if (inComment) {
      inComment = c != '*' || at(1) != '/';
      position += !inComment;
    } else if (c == '/' && at(1) == '*') {
      inComment = true;
      ++position;
    } else if (c == '/' && at(1) == '/') {
      position = std::min(text.find('\n', position), text.size()) - 1;
    } else if (c != ' ' && c != '\t' && c != '\r') {
      return;
    }
  }
}

Token Lexer::next() {
  Token previous = token;
  skipSpace();
  size_t start = position;
  token = {Token::End, {}, line, unsigned(start - lineStart + 1)};
  if (position >= text.size())
    return previous;

  char first = text[position++];
  if (isDigit(first)) {
    token.kind = Token::Number;
    bool isDecimal = first != '0' || !isWordPart(at(0));
    auto atExponentSign = [&] {
      return isDecimal && (at(0) == '-' || at(0) == '+') &&
             (text[position - 1] | 0x20) == 'e';
    };
    while (isWordPart(at(0)) || at(0) == '.' || atExponentSign())
      ++position;
  } else if (isWordPart(first) || first == '%') {
    token.kind = Token::Name;
    while (isWordPart(at(0)) || at(0) == '.' || (at(0) == ':' && at(1) == ':'))
      position += at(0) == ':' ? 2 : 1;
  } else if (first == '.') {
    token.kind = Token::Directive;
    while (isWordPart(at(0)))
      ++position;
  } else if (first == '"') {
    token.kind = Token::String;
    while (at(0) && at(0) != '"' && at(0) != '\n')
      position += at(0) == '\\' && (at(1) == '"' || at(1) == '\\') ? 2 : 1;
    if (at(0) != '"') {
      fail(token, "this string does not end");
      return previous;
    }
    ++position;
  } else {
    token.kind = Token::Punctuation;
  }
  token.text = text.substr(start, position - start);
  return previous;
}

bool Lexer::accept(std::string_view spelling) {
  if (token.text != spelling)
    return false;
  next();
  return true;
}

void Lexer::expect(std::string_view spelling) {
  if (!accept(spelling))
    failExpecting(quote(spelling));
}

Token Lexer::expect(Token::Kind kind, const char *what) {
  if (token.kind != kind)
    failExpecting(what);
  return next();
}

static bool parseInteger(std::string_view digits, int base, uint64_t &value) {
  const char *begin = digits.data(), *end = begin + digits.size();
  auto result = std::from_chars(begin, end, value, base);
  return result.ec == std::errc() && result.ptr == end;
}

static bool parseNumber(std::string_view text, Literal &literal) {
  char prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    literal.type = prefix == 'f' ? Type::F32 : Type::F64;
    return text.size() == 2 + 2 * bytesOf(literal.type) &&
           parseInteger(text.substr(2), 16, literal.bits);
  }
  if (prefix != 'x' && text.find_first_of(".eE") != text.npos) {
    double value = 0;
    const char *begin = text.data(), *end = begin + text.size();
    auto result = std::from_chars(begin, end, value);
    literal = {Type::F64, std::bit_cast<uint64_t>(value)};
    return result.ec == std::errc() && result.ptr == end;
  }
  if (text.ends_with('U'))
    text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b')
    return parseInteger(text.substr(2), prefix == 'x' ? 16 : 2, literal.bits);
  return parseInteger(text, text.starts_with('0') ? 8 : 10, literal.bits);
}

Literal Lexer::literal() {
  bool negative = accept("-");
  Literal result;
  if (accept("WARP_SZ")) {
    result.bits = 32;
  } else {
    Token number = expect(Token::Number, "a number");
    if (!parseNumber(number.text, result))
      fail(number, "malformed number " + quote(number.text));
  }
  if (negative && isFloat(result.type))
    result.bits ^= uint64_t(1) << (bitsOf(result.type) - 1);
  else if (negative)
    result.bits = -result.bits;
  return result;
}

uint64_t Lexer::literal(Type type) {
  Token where = token;
  Literal value = literal();
  if (type == Type::F32 && value.type == Type::F64)
    return std::bit_cast<uint32_t>(float(std::bit_cast<double>(value.bits)));
  if (type == Type::F64 && value.type == Type::F32)
    return std::bit_cast<uint64_t>(
        double(std::bit_cast<float>(uint32_t(value.bits))));
  bool fits = value.type == Type::S64 ? !isFloat(type)
              : value.type == Type::F32
                  ? type == Type::F32 || type == Type::B32
                  : type == Type::F64 || type == Type::B64;
  if (!fits)
    fail(where, "this number is not of type ." +
                    std::string(typeInfos[unsigned(type)].name));
  return type == Type::Pred ? value.bits != 0 : value.bits;
}

uint64_t Lexer::integer(uint64_t min, uint64_t max) {
  Token where = token;
  uint64_t value = literal(Type::U64);
  if (value >= min && value <= max)
    return value;
  fail(where, "expected a number from " + std::to_string(min) + " to " +
                  std::to_string(max));
  return min;
}

void Lexer::fail(const Token &where, std::string_view message) {
  if (outcome)
    outcome = Error{"line " + std::to_string(where.line) + ", column " +
                    std::to_string(where.column) + ": " + std::string(message)};
  position = text.size();
  token.kind = Token::End;
  token.text = {};
}

void Lexer::failExpecting(std::string_view what) {
  fail(token, "expected " + std::string(what) + ", found " +
                  (atEnd() ? "the end of the text" : quote(token.text)));
}

} // namespace kernelc::sim
