//===- Move.cpp - Moves, packing and selection ----------------------------===//

#include "Simulator/Instructions/Families.h"
#include "Simulator/Machine/Memory.h"

namespace kernelc::sim {
namespace {

void runMove(Warp &warp, const Instruction &instruction) {
  Operand result = instruction.operands[0], source = instruction.operands[1];
  if (source.negated)
    return mapLanes<uint32_t, uint32_t>(warp, instruction,
                                        [](uint32_t a) { return ~a; });
  if (warp.values(result) != warp.values(source))
    warp.write(result, warp.values(source));
}

template <typename T>
void runPack(Warp &warp, const Instruction &instruction) {
  auto bits = instruction.details<unsigned>();
  T whole[warpSize] = {};
  for (size_t i = 1; i < instruction.operands.size(); ++i) {
    const uint32_t *part = warp.values(instruction.operands[i]);
    for (unsigned lane = 0; lane < warpSize; ++lane)
      whole[lane] |= T(part[lane] & UINT32_MAX >> (32 - bits))
                     << (i - 1) * bits;
  }
  warp.write(instruction.operands[0], whole);
}

template <typename T>
void runUnpack(Warp &warp, const Instruction &instruction) {
  auto bits = instruction.details<unsigned>();
  const T *whole = warp.values<T>(instruction.operands.back());
  for (size_t i = 0; i + 1 < instruction.operands.size(); ++i) {
    uint32_t part[warpSize];
    for (unsigned lane = 0; lane < warpSize; ++lane)
      part[lane] = whole[lane] >> i * bits;
    warp.write(instruction.operands[i], part);
  }
}

/// No time passes here. A clock only counts how often its warp has read it, so
/// a time limit on a wait is never reached.
struct Clock : Extension {
  uint64_t ticks = 0;
};

void runClock(Warp &warp, const Instruction &instruction) {
  uint64_t lanes[warpSize];
  std::fill_n(lanes, warpSize, ++warp.extensions.get<Clock>().ticks);
  warp.writeWide(instruction.operands[0], lanes);
}

bool takeClock(Decoder &d, Type type) {
  auto take = [&](std::string_view name) { return d.lexer.accept(name); };
  return d.hasOperand() &&
         (bytesOf(type) == 8 ? take("%clock64") || take("%globaltimer")
                             : take("%clock") || take("%globaltimer_lo"));
}

bool decodeMov(Decoder &d) {
  Type type = d.takeType(valueTypes | Type::Pred);
  bool wide = bytesOf(type) == 8;
  auto partOf = [&](unsigned count) {
    unsigned bytes = bytesOf(type) / count;
    if (!bitTypes.contains(type) || (count != 2 && count != 4) || !bytes)
      d.fail("cannot be split into " + std::to_string(count));
    return bytes == 4 ? Type::B32 : bytes == 2 ? Type::B16 : Type::B8;
  };
  if (unsigned count = d.peekVectorLength(); count > 1) {
    d.results(partOf(count), count);
    d.source(type);
    return d.use(InstructionClass::Move,
                 wide ? runUnpack<uint64_t> : runUnpack<uint32_t>,
                 bitsOf(partOf(count)));
  }
  d.results(type, 1);
  if (takeClock(d, type))
    return d.use(InstructionClass::Move, runClock);
  if (unsigned count = d.peekVectorLength(); count > 1) {
    d.sources(partOf(count), count);
    return d.use(InstructionClass::Move,
                 wide ? runPack<uint64_t> : runPack<uint32_t>,
                 bitsOf(partOf(count)));
  }
  d.sources(type, 1);
  d.instruction.isPlainMove = true;
  return d.use(InstructionClass::Move, runMove);
}

template <typename T>
void runSelect(Warp &warp, const Instruction &instruction) {
  uint32_t flip = instruction.operands[3].negated;
  mapLanes<T, T, T, uint32_t>(warp, instruction,
                              [&](T a, T b, uint32_t predicate) {
                                T mask = -T((predicate ^ flip) & 1);
                                return (a & mask) | (b & ~mask);
                              });
}

uint64_t addWindow(uint64_t address, uint64_t window) {
  return address + window;
}

/// The window of global memory is zero, and holds whatever the others do not.
uint32_t isInWindow(uint64_t address, uint64_t window) {
  uint64_t own = address - address % windowBytes;
  return window == (own >= sharedWindow && own <= paramWindow ? own : 0);
}

bool decodeWindow(Decoder &d) {
  bool isTest = d.name == "isspacep";
  // One window holds the shared memory of the whole cluster.
  Space space = !isTest && d.program.target >= 90 && d.take("shared::cluster")
                    ? Space::Shared
                    : d.takeSpace();
  if (space == Space::Generic || (isTest && space == Space::Const))
    return d.fail("needs another state space");
  uint64_t window = space == Space::Shared  ? sharedWindow
                    : space == Space::Local ? localWindow
                    : space == Space::Param ? paramWindow
                                            : 0;
  d.result(isTest ? Type::Pred : d.takeType(Type::U64));
  d.source(Type::U64);
  if (d.lexer.accept("+"))
    window += d.lexer.literal(Type::S64);
  d.instruction.operands.push_back(
      d.names.constant(!isTest && d.take("to") ? -window : window, true));
  return d.use(InstructionClass::Move,
               isTest ? lanewise<isInWindow> : lanewise<addWindow>);
}

} // namespace

bool decodeMove(Decoder &d) {
  if (d.name == "mov")
    return decodeMov(d);
  if (d.name == "cvta" || d.name == "isspacep")
    return decodeWindow(d);
  if (d.name != "selp")
    return false;
  Type type = d.takeType(valueTypes);
  d.operands(type, 2);
  d.source(Type::Pred);
  return d.use(InstructionClass::Move,
               bytesOf(type) == 8 ? runSelect<uint64_t> : runSelect<uint32_t>);
}

} // namespace kernelc::sim
