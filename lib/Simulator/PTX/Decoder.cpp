//===- Decoder.cpp - Modifiers and operands -------------------------------===//

#include "Simulator/PTX/Decoder.h"

#include <algorithm>

namespace kernelc::sim {

void Decoder::decode(Lexer &lexer, Names &names, Program &program,
                     SourceLocation source, const Token &first) {
  Decoder decoder(lexer, names, program);
  Instruction &instruction = decoder.instruction;
  instruction.guarded = first.text == "@";
  if (instruction.guarded)
    instruction.guard = decoder.readSource(Type::Pred, Exact);
  decoder.readOpcode(instruction.guarded
                         ? lexer.expect(Token::Name, "an instruction")
                         : first);

  if (!decodeInstruction(decoder))
    lexer.fail(decoder.opcode,
               "unknown instruction " + quote(decoder.opcode.text));
  if (!decoder.modifiers.empty())
    decoder.fail("cannot take ." + std::string(decoder.modifiers.front()));
  lexer.expect(";");

  decoder.info.opcode = decoder.opcode.text;
  decoder.info.ptxLine = decoder.opcode.line;
  decoder.info.source = source;
  decoder.info.fallsThrough |= instruction.guarded;
  program.code.push_back(std::move(instruction));
  program.infos.push_back(std::move(decoder.info));
}

void Decoder::readOpcode(const Token &token) {
  opcode = token;
  std::string_view rest = token.text;
  name = rest.substr(0, rest.find('.'));
  for (rest.remove_prefix(name.size()); !rest.empty();
       rest.remove_prefix(modifiers.back().size() + 1))
    modifiers.push_back(rest.substr(1, rest.find('.', 1) - 1));
}

bool Decoder::use(InstructionClass category, Handler handler) {
  instruction.category = category;
  instruction.run = handler;
  return true;
}

bool Decoder::fail(std::string_view message) {
  lexer.fail(opcode, quote(opcode.text) + " " + std::string(message));
  return true;
}

void Decoder::requireTarget(unsigned target) {
  if (program.target < target)
    fail("needs .target sm_" + std::to_string(target) + " or later");
}

void Decoder::requireExactTarget(unsigned target) {
  if (program.target != target || !program.isTargetExact)
    fail("needs .target sm_" + std::to_string(target) + "a");
}

void Decoder::requireVersion(unsigned version) {
  if (program.version < version)
    fail("needs .version " + std::to_string(version / 10) + "." +
         std::to_string(version % 10) + " or later");
}

//===----------------------------------------------------------------------===//
// Modifiers
//===----------------------------------------------------------------------===//

bool Decoder::take(std::string_view modifier) {
  return takeOneOf({modifier}) == 0;
}

void Decoder::require(std::string_view modifier) { requireOneOf({modifier}); }

int Decoder::takeOneOf(std::initializer_list<std::string_view> choices) {
  for (auto modifier = modifiers.begin(); modifier != modifiers.end();
       ++modifier)
    for (const std::string_view &choice : choices)
      if (choice == *modifier) {
        modifiers.erase(modifier);
        return &choice - choices.begin();
      }
  return -1;
}

unsigned
Decoder::requireOneOf(std::initializer_list<std::string_view> choices) {
  int position = takeOneOf(choices);
  if (position >= 0)
    return position;
  std::string message = choices.size() == 1 ? "needs" : "needs one of";
  for (std::string_view choice : choices)
    message.append(" .").append(choice);
  fail(message);
  return 0;
}

std::string_view Decoder::takeStartingWith(std::string_view prefix) {
  for (std::string_view modifier : modifiers)
    if (modifier.starts_with(prefix) && take(modifier))
      return modifier;
  return {};
}

Type Decoder::takeType(TypeSet allowed) {
  for (std::string_view modifier : modifiers)
    if (std::optional<Type> type = findType(modifier)) {
      if (allowed.contains(*type) && take(modifier))
        return *type;
      fail("cannot take ." + std::string(modifier));
    }
  fail("lacks a type");
  unsigned any = 0;
  while (!allowed.contains(Type(any)))
    ++any;
  return Type(any);
}

bool Decoder::hasFloatType() const {
  return !modifiers.empty() &&
         isFloat(findType(modifiers.back()).value_or(Type::B32));
}

Space Decoder::takeSpace() {
  if (take("shared::cta"))
    return Space::Shared;
  if (takeOneOf({"param::entry", "param::func"}) >= 0)
    return Space::Param;
  return Space(1 + takeOneOf({"global", "const", "shared", "local", "param"}));
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

bool Decoder::hasOperand() {
  if (!needsComma)
    return lexer.peek().text != ";";
  needsComma = !lexer.accept(",");
  return !needsComma;
}

void Decoder::beginOperand() {
  if (!hasOperand())
    lexer.failExpecting("another operand");
  needsComma = true;
}

Operand Decoder::readRegister(const Token &token, Type type, Fit fit) {
  std::optional<Symbol> symbol = names.find(token.text);
  if (!symbol || symbol->kind != Symbol::Register) {
    lexer.fail(token, quote(token.text) +
                          (symbol ? " is not a register" : " is not declared"));
    return {};
  }
  unsigned bytes = bytesOf(symbol->type);
  if (fit == Exact ? bytes != bytesOf(type) : bytes < bytesOf(type))
    lexer.fail(token, quote(token.text) + " cannot hold a ." +
                          std::string(typeInfos[unsigned(type)].name));
  return {symbol->index, Bank::Registers, bytes == 8};
}

Operand Decoder::readResult(Type type, Fit fit) {
  if (lexer.accept("_"))
    return {.wide = bytesOf(type) == 8};
  Operand operand =
      readRegister(lexer.expect(Token::Name, "a register"), type, fit);
  operand.isResult = true;
  return operand;
}

Operand Decoder::readSource(Type type, Fit fit) {
  bool wide = bytesOf(type) == 8;
  if (lexer.atLiteral())
    return names.constant(lexer.literal(type), wide);
  bool negated = type == Type::Pred && lexer.accept("!");
  Token token = lexer.expect(Token::Name, "an operand");
  std::optional<Symbol> symbol = names.find(token.text);
  if (!symbol && type != Type::Pred && !wide)
    for (const std::string_view &special : specialRegisters)
      if (special == token.text)
        return {uint32_t(&special - specialRegisters), Bank::Specials};
  if (symbol && symbol->kind != Symbol::Register && bytesOf(type) >= 4 &&
      (name == "mov" || name == "cvta" || name == "mapa"))
    return addressOf(token, *symbol, wide);
  Operand operand = readRegister(token, type, fit);
  operand.negated = negated;
  return operand;
}

Operand Decoder::addressOf(const Token &token, const Symbol &symbol,
                           bool wide) {
  unsigned part = wide ? 0 : 2;
  switch (symbol.kind) {
  case Symbol::Variable:
    names.function.variables.push_back(symbol.index);
    return {symbol.index * rowsPerAddress + part, Bank::Variables, wide};
  case Symbol::Local:
  case Symbol::LocalParameter:
    return {symbol.index + part, Bank::Registers, wide};
  case Symbol::KernelParameter:
    return names.constant(symbol.slot.offset, wide);
  default:
    lexer.fail(token, "cannot take the address of " + quote(token.text));
    return {};
  }
}

void Decoder::result(Type type, Fit fit) {
  beginOperand();
  instruction.operands.push_back(readResult(type, fit));
}

void Decoder::source(Type type, Fit fit) {
  beginOperand();
  instruction.operands.push_back(readSource(type, fit));
}

void Decoder::operands(Type type, unsigned numSources) {
  result(type);
  while (numSources--)
    source(type);
}

void Decoder::readVector(Type type, unsigned count, Fit fit,
                         Operand (Decoder::*read)(Type, Fit)) {
  beginOperand();
  bool braced = count > 1 || lexer.peek().text == "{";
  if (braced)
    lexer.expect("{");
  for (unsigned i = 0; i < count; ++i) {
    if (i)
      lexer.expect(",");
    instruction.operands.push_back((this->*read)(type, fit));
  }
  if (braced)
    lexer.expect("}");
}

void Decoder::results(Type type, unsigned count, Fit fit) {
  readVector(type, count, fit, &Decoder::readResult);
}

void Decoder::sources(Type type, unsigned count, Fit fit) {
  readVector(type, count, fit, &Decoder::readSource);
}

bool Decoder::secondResult(Type type) {
  bool present = lexer.accept("|");
  instruction.operands.push_back(present ? readResult(type, Exact) : Operand());
  return present;
}

Address Decoder::address(Space space) {
  beginOperand();
  lexer.expect("[");
  Address result{0, space};
  if (space == Space::Param && !names.function.isKernel)
    result.space = Space::Local;

  Token token = lexer.peek();
  std::optional<Symbol> symbol = names.find(token.text);
  if (lexer.atLiteral()) {
    instruction.operands.push_back(readSource(Type::U64, Exact));
  } else if (!symbol || symbol->kind == Symbol::Register) {
    bool isSmall = space >= Space::Shared;
    instruction.operands.push_back(
        readRegister(lexer.expect(Token::Name, "an address"),
                     isSmall ? Type::U32 : Type::U64, OrWider));
  } else {
    instruction.operands.push_back(addressOf(lexer.next(), *symbol, true));
    Space home = symbol->kind == Symbol::Variable
                     ? program.variables[symbol->index].space
                 : symbol->kind == Symbol::Local ? Space::Local
                                                 : Space::Param;
    if (space != home && space != Space::Generic)
      lexer.fail(token, quote(token.text) + " is not in ." +
                            spaceNames[unsigned(space)] + " memory");
    result.space = symbol->kind == Symbol::LocalParameter ? Space::Local : home;
  }
  if (lexer.accept("+") || lexer.peek().text == "-")
    result.offset = lexer.literal(Type::S64);
  lexer.expect("]");
  return result;
}

void Decoder::tensorAddress(unsigned rank) {
  beginOperand();
  lexer.expect("[");
  instruction.operands.push_back(readSource(Type::U64, Exact));
  sources(Type::S32, rank);
  lexer.expect("]");
}

void Decoder::label(Symbol::Kind kind) {
  beginOperand();
  names.addTarget(lexer.expect(Token::Name, "a label"), kind);
}

uint64_t Decoder::immediate(uint64_t min, uint64_t max) {
  beginOperand();
  return lexer.integer(min, max);
}

unsigned Decoder::peekVectorLength() {
  if (!hasOperand() || lexer.peek().text != "{")
    return 0;
  unsigned length = 1;
  for (Lexer ahead = lexer; !ahead.atEnd() && !ahead.accept("}");)
    length += ahead.next().text == ",";
  return length;
}

std::optional<Symbol> Decoder::peekSymbol() {
  return hasOperand() ? names.find(lexer.peek().text) : std::nullopt;
}

} // namespace kernelc::sim
