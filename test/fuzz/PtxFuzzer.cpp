//===- PtxFuzzer.cpp - Fuzzes the simulator's reader of PTX ---------------===//

#include "Fuzzer.h"

#include "Simulator/PTX/Program.h"

using namespace kernelc;
using namespace kernelc::fuzz;
using namespace kernelc::sim;

static size_t countRows(const Program &program, const Function &function,
                        Bank bank) {
  if (bank == Bank::Registers)
    return function.numRows;
  if (bank == Bank::Constants)
    return program.constants.size();
  return bank == Bank::Specials ? std::size(specialRegisters)
                                : program.variables.size() * rowsPerAddress;
}

/// What the machine takes for granted when it runs the function.
static void checkFunction(const Program &program, const Function &function) {
  size_t end = program.code.size();
  for (const Function &other : program.functions)
    if (other.isDefined && other.entry > function.entry)
      end = std::min<size_t>(end, other.entry);
  require(!program.infos[end - 1].fallsThrough, "no function runs off its end");

  for (size_t i = function.entry; i < end; ++i) {
    const Instruction &instruction = program.code[i];
    const InstructionInfo &info = program.infos[i];
    require(instruction.run, "an instruction has a handler", info.opcode);
    std::vector<Operand> operands = instruction.operands;
    operands.push_back(instruction.guard);
    for (const Operand &operand : operands)
      require(operand.row + operand.wide <
                  countRows(program, function, operand.bank),
              "an operand lies in its bank", info.opcode);
    for (uint32_t target : info.targets)
      require(target >= function.entry && target < end,
              "a branch stays in its function", info.opcode);
    program.sourceOf(i);
  }
  program.layOutShared(function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Program program;
  if (Status status = parseProgram(asText(data, size), program); !status) {
    require(status.error().message.starts_with("line "), "an error has a place",
            status.error().message);
    return 0;
  }
  for (const Function &function : program.functions)
    if (function.isDefined)
      checkFunction(program, function);
  return 0;
}
