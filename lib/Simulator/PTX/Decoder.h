//===- Decoder.h - From text to handlers ------------------------*- C++ -*-===//
//
// A family of instructions is one function that takes the modifiers and the
// operands that it knows, in the order of the text, and sets the handler. A
// modifier or an operand that is left over is an error.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_SIMULATOR_PTX_DECODER_H
#define KERNELC_SIMULATOR_PTX_DECODER_H

#include "Simulator/PTX/Names.h"

#include <initializer_list>

namespace kernelc::sim {

/// The base of an address is an operand. This is the rest.
struct Address {
  int64_t offset = 0;
  Space space = Space::Generic;
};

class Decoder {
public:
  /// Reads an instruction, from its guard to its semicolon, into the program.
  static void decode(Lexer &lexer, Names &names, Program &program,
                     SourceLocation source, const Token &first);

  /// The opcode without its modifiers.
  std::string_view name;
  Instruction instruction;
  InstructionInfo info;
  Lexer &lexer;
  Names &names;
  Program &program;

  /// Sets the handler. Returns true, for a family to return.
  bool use(InstructionClass category, Handler handler);
  template <typename T>
  bool use(InstructionClass category, Handler handler, const T &details) {
    instruction.setDetails(details);
    return use(category, handler);
  }

  /// Fails at the opcode. Returns true, as the instruction was recognised.
  bool fail(std::string_view message);
  void requireTarget(unsigned target);
  /// Such as `sm_90a`.
  void requireExactTarget(unsigned target);
  void requireVersion(unsigned version);

  // Modifiers, without their dots.

  bool take(std::string_view modifier);
  void require(std::string_view modifier);
  /// The position of the one that is present, or -1.
  int takeOneOf(std::initializer_list<std::string_view> choices);
  unsigned requireOneOf(std::initializer_list<std::string_view> choices);
  /// Takes the first that starts so. Empty if there is none.
  std::string_view takeStartingWith(std::string_view prefix);
  /// Takes the first type that is left.
  Type takeType(TypeSet allowed);
  bool hasFloatType() const;
  Space takeSpace();

  // Operands. Each is added to the instruction.

  enum Fit {
    Exact,
    /// The register may be wider than the type, as in ld, st and cvt.
    OrWider,
  };
  void result(Type type, Fit fit = Exact);
  void source(Type type, Fit fit = Exact);
  /// A result and some sources, all of one type.
  void operands(Type type, unsigned numSources);
  /// `{a, b}`. The braces of a single one are optional.
  void results(Type type, unsigned count, Fit fit = Exact);
  void sources(Type type, unsigned count, Fit fit = Exact);
  /// `|p` after a result, or else the sink.
  bool secondResult(Type type);
  /// `[base + offset]`
  Address address(Space space);
  /// `[base, {x, y}]`
  void tensorAddress(unsigned rank);
  void label(Symbol::Kind kind);
  /// Not added to the instruction.
  uint64_t immediate(uint64_t min, uint64_t max);

  /// Whether there is another operand. Passes the comma before it.
  bool hasOperand();
  /// The length of the vector that is next, or zero.
  unsigned peekVectorLength();
  /// The symbol that the next operand names, if it does.
  std::optional<Symbol> peekSymbol();
  /// For a family that reads an operand from the lexer itself.
  void beginOperand();

private:
  Decoder(Lexer &lexer, Names &names, Program &program)
      : lexer(lexer), names(names), program(program) {}
  void readOpcode(const Token &token);
  Operand readRegister(const Token &token, Type type, Fit fit);
  Operand readResult(Type type, Fit fit);
  Operand readSource(Type type, Fit fit);
  Operand addressOf(const Token &token, const Symbol &symbol, bool wide);
  void readVector(Type type, unsigned count, Fit fit,
                  Operand (Decoder::*read)(Type, Fit));

  Token opcode;
  std::vector<std::string_view> modifiers;
  bool needsComma = false;
};

/// Tries each family. False if none knows the opcode.
bool decodeInstruction(Decoder &decoder);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_PTX_DECODER_H
