//===- Parser.cpp - Directives, declarations and function bodies ----------===//

#include "Simulator/PTX/Decoder.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace kernelc::sim {
namespace {

constexpr uint64_t maxVariableBytes = uint64_t(1) << 32;
constexpr uint64_t maxLocalBytes = 512 << 10;

struct Declaration {
  Token name;
  uint64_t alignment = 0, bytes = 0;
  Type type = Type::B8;
  /// `name[]`
  bool isUnsized = false;
};

class Parser {
public:
  Parser(std::string_view text, Program &program)
      : lexer(text), names(lexer, program), program(program) {}
  Status parse();

private:
  void parseHeader();
  void parseTopLevel();
  bool parseAnnotation();
  Type parseType();
  Declaration parseDeclaration();
  void parseVariable(Space space, bool isExtern);
  void parseInitializer(const Declaration &declaration, Variable &variable);
  Slot parseSlot(Symbol::Kind kind);
  std::vector<Slot> parseParameters();
  void parseRegisters();
  void parseFunction(bool isKernel);
  uint32_t declareFunction(const Token &name);
  void parseTuning();
  void parseBody();
  void parseStatement();

  Lexer lexer;
  Names names;
  Program &program;
  SourceLocation source;
  /// Where each function is first declared.
  std::vector<Token> functionNames;
};

/// The text of a string. LLVM writes a byte outside ASCII in octal.
std::string unescape(std::string_view quoted) {
  constexpr std::string_view letters = "bfnrt", controls = "\b\f\n\r\t";
  std::string text;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] != '\\') {
      text += quoted[i];
      continue;
    }
    std::string_view escape = quoted.substr(++i, 3);
    const char *begin = escape.data();
    unsigned code = 0;
    const char *end =
        std::from_chars(begin, begin + escape.size(), code, 8).ptr;
    if (end != begin) {
      text += char(code);
      i += end - begin - 1;
    } else {
      size_t letter = letters.find(quoted[i]);
      text += letter == letters.npos ? quoted[i] : controls[letter];
    }
  }
  return text;
}

Status Parser::parse() {
  parseHeader();
  while (!lexer.atEnd())
    parseTopLevel();
  for (const Function &function : program.functions)
    for (uint32_t callee : function.callees)
      if (!program.functions[callee].isDefined)
        lexer.fail(functionNames[callee], quote(functionNames[callee].text) +
                                              " is called but not defined");
  return lexer.status();
}

void Parser::parseHeader() {
  auto isNumber = [](std::string_view text) {
    return !text.empty() && text.size() < 4 &&
           text.find_first_not_of("0123456789") == text.npos;
  };
  lexer.expect(".version");
  Token version = lexer.expect(Token::Number, "a version");
  std::string_view major = version.text.substr(0, version.text.find('.'));
  if (!isNumber(major) || version.text.size() != major.size() + 2 ||
      !isNumber(version.text.substr(major.size() + 1)))
    return lexer.fail(version, "malformed version " + quote(version.text));
  program.version =
      std::stoi(std::string(major)) * 10 + (version.text.back() - '0');

  lexer.expect(".target");
  Token target = lexer.expect(Token::Name, "a target");
  std::string_view number = target.text;
  program.isTargetExact = number.ends_with('a');
  number.remove_suffix(program.isTargetExact);
  if (!number.starts_with("sm_") || !isNumber(number.substr(3)))
    return lexer.fail(target, "unknown target " + quote(target.text));
  program.target = std::stoi(std::string(number.substr(3)));
  if (lexer.accept(","))
    lexer.expect("debug");

  lexer.expect(".address_size");
  lexer.expect("64");
}

void Parser::parseTopLevel() {
  if (parseAnnotation())
    return;
  if (lexer.accept(".section")) {
    // Debug information.
    while (!lexer.atEnd() && lexer.peek().text != "}")
      lexer.next();
    return lexer.expect("}");
  }
  bool isExtern = lexer.accept(".extern");
  if (!isExtern && !lexer.accept(".visible"))
    lexer.accept(".weak");
  if (lexer.accept(".entry"))
    parseFunction(true);
  else if (lexer.accept(".func"))
    parseFunction(false);
  else if (lexer.accept(".global"))
    parseVariable(Space::Global, isExtern);
  else if (lexer.accept(".const"))
    parseVariable(Space::Const, isExtern);
  else if (lexer.accept(".shared"))
    parseVariable(Space::Shared, isExtern);
  else
    lexer.failExpecting("a function or a variable");
}

/// `.file`, `.loc` and `.pragma`
bool Parser::parseAnnotation() {
  auto number = [&] { return uint32_t(lexer.integer(0, UINT32_MAX)); };
  if (lexer.accept(".file")) {
    std::string &path = program.files[number()];
    // The folder may be a string of its own.
    do {
      std::string_view text = lexer.expect(Token::String, "a file name").text;
      if (!text.empty())
        path.append(path.empty() ? "" : "/").append(unescape(text));
    } while (lexer.peek().kind == Token::String);
    while (lexer.accept(","))
      lexer.literal();
  } else if (lexer.accept(".loc")) {
    source = {number(), number(), number()};
    if (lexer.accept(",")) {
      lexer.expect("function_name");
      lexer.next();
      if (lexer.accept("+"))
        number();
      lexer.expect(",");
      lexer.expect("inlined_at");
      for (int i = 0; i < 3; ++i)
        number();
    }
  } else if (lexer.accept(".pragma")) {
    do
      lexer.expect(Token::String, "a string");
    while (lexer.accept(","));
    lexer.expect(";");
  } else {
    return false;
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

Type Parser::parseType() {
  const Token &token = lexer.peek();
  std::optional<Type> type;
  if (token.kind == Token::Directive)
    type = findType(token.text.substr(1));
  if (!type)
    lexer.failExpecting("a type");
  lexer.next();
  return type.value_or(Type::B8);
}

Declaration Parser::parseDeclaration() {
  auto parseAlignment = [&]() -> uint64_t {
    if (!lexer.accept(".align"))
      return 0;
    Token where = lexer.peek();
    uint64_t alignment = lexer.integer(1, 1 << 16);
    if (!std::has_single_bit(alignment))
      lexer.fail(where, "an alignment must be a power of two");
    return alignment;
  };
  Declaration result;
  result.alignment = parseAlignment();
  result.type = parseType();
  // What a pointer points to changes nothing here.
  if (lexer.accept(".ptr")) {
    for (const char *space : {".global", ".shared", ".const", ".local"})
      lexer.accept(space);
    parseAlignment();
  }
  result.name = lexer.expect(Token::Name, "a name");
  if (result.type == Type::Pred)
    lexer.fail(result.name, "only a register can be a predicate");
  result.bytes = std::max(bytesOf(result.type), 1u);
  result.alignment = std::max(result.alignment, result.bytes);
  while (lexer.accept("[")) {
    if (lexer.peek().text == "]")
      result.isUnsized = true;
    else
      result.bytes *= lexer.integer(1, maxVariableBytes / result.bytes);
    lexer.expect("]");
  }
  return result;
}

void Parser::parseVariable(Space space, bool isExtern) {
  Declaration declaration = parseDeclaration();
  Variable variable{std::string(declaration.name.text), space,
                    declaration.isUnsized ? 0 : declaration.bytes,
                    declaration.alignment};
  variable.isDynamic =
      isExtern && space == Space::Shared && declaration.isUnsized;
  if (space != Space::Shared && lexer.accept("="))
    parseInitializer(declaration, variable);
  if (!variable.isDynamic && (isExtern || !variable.bytes))
    lexer.fail(declaration.name, quote(variable.name) + " is not defined");
  lexer.expect(";");
  names.declare(declaration.name, {Symbol::Variable, declaration.type,
                                   uint32_t(program.variables.size())});
  program.variables.push_back(std::move(variable));
}

void Parser::parseInitializer(const Declaration &declaration,
                              Variable &variable) {
  bool braced = lexer.accept("{");
  do {
    uint64_t bits = lexer.literal(declaration.type);
    for (unsigned i = 0; i < bytesOf(declaration.type); ++i)
      variable.initializer.push_back(std::byte(bits >> 8 * i));
  } while (braced && lexer.accept(","));
  if (braced)
    lexer.expect("}");
  if (declaration.isUnsized)
    variable.bytes = variable.initializer.size();
  if (variable.initializer.size() > variable.bytes)
    lexer.fail(declaration.name,
               quote(variable.name) + " has too many initial values");
}

/// A parameter or a local variable.
Slot Parser::parseSlot(Symbol::Kind kind) {
  Declaration declaration = parseDeclaration();
  Function &function = names.function;
  bool isLocal = kind != Symbol::KernelParameter;
  uint32_t &size = isLocal ? function.localBytes : function.parameterBytes;
  // PTX 8.1 raised the limit on parameters.
  uint64_t limit = isLocal                 ? maxLocalBytes
                   : program.version >= 81 ? 32764
                                           : 4352;
  uint64_t offset = alignUp(size, declaration.alignment);
  if (declaration.isUnsized || offset + declaration.bytes > limit) {
    lexer.fail(declaration.name, quote(declaration.name.text) +
                                     " does not fit in " +
                                     std::to_string(limit) + " bytes");
    return {};
  }
  Symbol symbol{kind,
                declaration.type,
                0,
                {uint32_t(offset), uint32_t(declaration.bytes)}};
  size = offset + declaration.bytes;
  if (isLocal) {
    symbol.index = names.addRows(rowsPerAddress);
    function.localAddresses.push_back({symbol.index, symbol.slot.offset});
  }
  names.declare(declaration.name, symbol);
  return symbol.slot;
}

std::vector<Slot> Parser::parseParameters() {
  std::vector<Slot> slots;
  if (!lexer.accept("(") || lexer.accept(")"))
    return slots;
  do {
    lexer.expect(".param");
    slots.push_back(parseSlot(names.function.isKernel
                                  ? Symbol::KernelParameter
                                  : Symbol::LocalParameter));
  } while (lexer.accept(","));
  lexer.expect(")");
  return slots;
}

void Parser::parseRegisters() {
  Type type = parseType();
  do {
    Token name = lexer.expect(Token::Name, "a name");
    if (lexer.accept("<")) {
      names.declare(name, {Symbol::RegisterRange, type,
                           uint32_t(lexer.integer(0, UINT32_MAX))});
      lexer.expect(">");
    } else {
      names.declare(name, {Symbol::Register, type,
                           names.addRows(bytesOf(type) == 8 ? 2 : 1)});
    }
  } while (lexer.accept(","));
  lexer.expect(";");
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

void Parser::parseFunction(bool isKernel) {
  Function &function = names.function = {.isKernel = isKernel};
  names.openScope();
  if (!isKernel)
    function.results = parseParameters();
  Token name = lexer.expect(Token::Name, "a name");
  function.name = name.text;
  function.parameters = parseParameters();
  parseTuning();
  uint32_t index = declareFunction(name);
  if (!lexer.accept(";")) {
    if (program.functions[index].isDefined)
      lexer.fail(name, quote(name.text) + " is defined twice");
    parseBody();
    program.functions[index] = std::move(function);
  }
  names.closeScope();
}

uint32_t Parser::declareFunction(const Token &name) {
  const Function &function = names.function;
  std::optional<Symbol> symbol = names.find(name.text);
  if (symbol && symbol->kind == Symbol::Function) {
    const Function &earlier = program.functions[symbol->index];
    if (earlier.isKernel != function.isKernel ||
        !haveSameSizes(earlier.parameters, function.parameters) ||
        !haveSameSizes(earlier.results, function.results))
      lexer.fail(name, quote(name.text) + " differs from its declaration");
    return symbol->index;
  }
  uint32_t index = program.functions.size();
  names.declareInModule(name, {Symbol::Function, Type::B64, index});
  program.functions.push_back(function);
  functionNames.push_back(name);
  return index;
}

void Parser::parseTuning() {
  auto parseSize = [&] {
    Dim3 size;
    size.x = lexer.integer(1, 1024);
    size.y = lexer.accept(",") ? lexer.integer(1, 1024) : 1;
    size.z = lexer.accept(",") ? lexer.integer(1, 1024) : 1;
    return size;
  };
  while (true) {
    if (lexer.accept(".reqntid"))
      names.function.requiredThreads = parseSize();
    else if (lexer.accept(".maxntid"))
      names.function.maxThreads = parseSize();
    else if (lexer.accept(".minnctapersm"))
      names.function.minBlocks = lexer.integer(1, UINT32_MAX);
    else if (lexer.accept(".maxnreg"))
      names.function.maxRegisters = lexer.integer(1, UINT32_MAX);
    else if (program.target >= 90 && lexer.accept(".reqnctapercluster"))
      names.function.requiredCluster = parseSize();
    else if (program.target >= 90 && lexer.accept(".explicitcluster"))
      names.function.needsCluster = true;
    else if (!lexer.accept(".noreturn") && !parseAnnotation())
      return;
  }
}

void Parser::parseBody() {
  Function &function = names.function;
  function.entry = program.code.size();
  function.isDefined = true;
  source = {};
  lexer.expect("{");
  unsigned lastLine = 0;
  for (unsigned depth = 1; depth;) {
    lastLine = lexer.peek().line;
    if (lexer.atEnd())
      return lexer.failExpecting("'}'");
    if (lexer.accept("{")) {
      ++depth;
      names.openScope();
    } else if (!lexer.accept("}")) {
      parseStatement();
    } else if (--depth) {
      names.closeScope();
    }
  }
  // Control may reach the closing brace.
  Lexer semicolon(";");
  Decoder::decode(semicolon, names, program, source,
                  {Token::Name, "ret", lastLine});
  names.resolveTargets();
  if (lexer.status())
    assignRanks(program, function.entry);
}

void Parser::parseStatement() {
  if (parseAnnotation())
    return;
  if (lexer.accept(".reg"))
    return parseRegisters();
  if (lexer.accept(".shared"))
    return parseVariable(Space::Shared, false);
  if (bool isLocal = lexer.accept(".local");
      isLocal || lexer.accept(".param")) {
    parseSlot(isLocal ? Symbol::Local : Symbol::LocalParameter);
    return lexer.expect(";");
  }

  Token first = lexer.peek().text == "@"
                    ? lexer.next()
                    : lexer.expect(Token::Name, "an instruction");
  if (first.kind != Token::Name || !lexer.accept(":"))
    return Decoder::decode(lexer, names, program, source, first);
  if (!lexer.accept(".branchtargets"))
    return names.declare(
        first, {Symbol::Label, Type::B32, uint32_t(program.code.size())});
  std::vector<Token> labels;
  do
    labels.push_back(lexer.expect(Token::Name, "a label"));
  while (lexer.accept(","));
  lexer.expect(";");
  names.declareLabelList(first, std::move(labels));
}

} // namespace

Status parseProgram(std::string_view text, Program &program) {
  return Parser(text, program).parse();
}

} // namespace kernelc::sim
