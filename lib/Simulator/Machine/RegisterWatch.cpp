//===- RegisterWatch.cpp - The registers of wgmma -------------------------===//

#include "Simulator/Machine/RegisterWatch.h"

#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

static bool isRegister(Operand operand) {
  return operand.bank == Bank::Registers && operand.row >= sinkRows;
}

static uint32_t presentInstruction(const Warp &warp) {
  return warp.launch.program.indexOf(*warp.instruction);
}

void RegisterWatch::failInFlight(Warp &warp, const Register &reg,
                                 bool isWrite) const {
  warp.fail(
      Report::Kind::MissingWait, firstLane(warp.active),
      std::string(reg.isAccumulator ? "an accumulator" : "a register of A") +
          (isWrite ? " is written" : " is read") +
          " before the wait for the wgmma at " +
          warp.launch.describeInstruction(reg.wgmma));
}

/// ptxas gives both sides of such a move one register, so it is no access.
void RegisterWatch::move(Warp &warp, Operand result, Operand source) {
  Register moved;
  if (isRegister(source)) {
    moved = registers[source.row];
    moved.touchEpoch = moved.writeEpoch;
    registers[source.row].isMoved = true;
  } else if (hasWaited) {
    // Compilers set a constant just before its use, which may be after the
    // fence. But a wait shows that the fence was for earlier work.
    moved.writeEpoch = moved.touchEpoch = epoch;
    moved.toucher = presentInstruction(warp);
  }
  Register &target = registers[result.row];
  if (isInFlight(target) && !target.isMoved && !isInFlight(moved))
    return failInFlight(warp, target, true);
  target = moved;
  target.isMoved = false;
}

void RegisterWatch::check(Warp &warp, const Instruction &instruction) {
  const std::vector<Operand> &operands = instruction.operands;
  if (instruction.isPlainMove)
    return move(warp, operands[0], operands[1]);
  if (instruction.isWgmma)
    return;
  uint32_t index = presentInstruction(warp);
  for (Operand operand : operands) {
    if (!isRegister(operand))
      continue;
    Register &reg = registers[operand.row];
    if (isInFlight(reg)) {
      if (operand.isResult ? !reg.isMoved : reg.isAccumulator)
        return failInFlight(warp, reg, operand.isResult);
      if (operand.isResult)
        reg = {};
    }
    reg.touchEpoch = epoch;
    reg.toucher = index;
    if (operand.isResult)
      reg.writeEpoch = epoch;
  }
}

void RegisterWatch::issue(Warp &warp, std::span<const Operand> accumulator,
                          std::span<const Operand> factor, uint32_t group,
                          uint32_t shape) {
  auto failUnfenced = [&](const std::string &what) {
    warp.fail(Report::Kind::MissingFence, 0, "no wgmma.fence comes " + what);
  };
  if (!epoch)
    return failUnfenced("before the first wgmma");
  uint32_t index = presentInstruction(warp);
  auto take = [&](Operand operand, bool isAccumulator) {
    if (!isRegister(operand))
      return;
    Register &reg = registers[operand.row];
    if (isInFlight(reg) && reg.isAccumulator != isAccumulator)
      return failInFlight(warp, reg, isAccumulator);
    bool isTouched = (isAccumulator ? reg.touchEpoch : reg.writeEpoch) == epoch;
    bool changesRole =
        reg.wgmmaEpoch == epoch && (reg.isAccumulator != isAccumulator ||
                                    (isAccumulator && reg.shape != shape));
    if (isTouched || changesRole)
      return failUnfenced(
          std::string("between the wgmma and the access to ") +
          (isAccumulator ? "its accumulator at " : "a register of its A at ") +
          warp.launch.describeInstruction(isTouched ? reg.toucher : reg.wgmma));
    reg = {.group = group,
           .wgmma = index,
           .wgmmaEpoch = epoch,
           .shape = shape,
           .isAccumulator = isAccumulator};
  };
  for (Operand operand : accumulator)
    take(operand, true);
  for (Operand operand : factor)
    take(operand, false);
}

} // namespace kernelc::sim
