//===- Wgmma.cpp - wgmma, its descriptors and its groups ------------------===//
//
// Each warp computes its rows at once. Until it waits, a RegisterWatch keeps
// the program from the result, and the warp's agent keeps it from the factors.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Matrix.h"
#include "Simulator/Instructions/Warpgroup.h"
#include "Simulator/Instructions/WgmmaProduct.h"
#include "Simulator/Machine/AsyncAccess.h"
#include "Simulator/Machine/TensorMap.h"

#include <charconv>

namespace kernelc::sim {
namespace {

// The operands are the accumulator, A's registers or descriptor, B's descriptor
// and the predicate scale-d.
struct Wgmma {
  uint16_t n = 0;
  Type a = Type::F16, b = Type::F16;
  bool isAInRegisters = false, isAKMajor = true, isBKMajor = true;
  bool negates = false, saturates = false;
};

constexpr unsigned numRows = rowsPerWarp * warpsPerWarpgroup, unitsPerLine = 2;

/// A warp's agent, whose clock counts its groups from 1.
struct Groups : Extension {
  uint32_t agent = 0, numCommitted = 0, numComplete = 0;
  /// Of its last wgmma.
  Stamp last;

  void checkExit(Warp &warp) const override {
    if (last.time > numComplete)
      warp.fail(Report::Kind::EarlyExit, firstLane(warp.active),
                "the block exits before the wait for the wgmma at " +
                    warp.launch.describeInstruction(last.instruction) +
                    ", by " + warp.launch.describeThread(agent));
  }
};

RegisterWatch &watchOf(Warp &warp) {
  Frame &frame = warp.frame();
  if (!frame.watch)
    frame.watch = std::make_unique<RegisterWatch>(frame.function->numRows);
  return *frame.watch;
}

/// The value of an operand that all lanes must agree on.
uint64_t readUniform(Warp &warp, Operand operand, uint64_t mask = UINT64_MAX) {
  uint64_t lanes[warpSize];
  warp.readWide(operand, lanes);
  for (unsigned lane = 1; lane < warpSize; ++lane)
    if ((lanes[lane] ^ lanes[0]) & mask)
      warp.fail(
          Report::Kind::Divergence, lane,
          "the lanes of a warp give wgmma different descriptors or scales");
  return lanes[0] & mask;
}

/// Finds the units of a factor, in the order of Factor::gather.
bool findUnits(Warp &warp, uint64_t descriptor, bool isKMajor,
               std::span<uint32_t> units) {
  // Any other bit is reserved, or the base offset.
  constexpr uint64_t knownBits = 0xc0003fff3fff3fff;
  if (descriptor & ~knownBits) {
    warp.fail(Report::Kind::IllegalOperand, 0,
              "the matrix descriptor " + toHex(descriptor) +
                  " has reserved bits or a base offset");
    return false;
  }
  auto field = [&](unsigned bit) {
    return uint32_t(descriptor >> bit & 0x3fff) * 16;
  };
  uint32_t start = field(0), leading = field(16), stride = field(32);
  constexpr unsigned spans[] = {16, 128, 64, 32};
  unsigned span = spans[descriptor >> 62];
  bool isSwizzled = span > 16;

  // An atom is 8 rows of one span each. The rows are lines, or else values of
  // k.
  uint32_t *next = units.data();
  auto add = [&](uint32_t offset) {
    *next++ = applySwizzle(start + offset, span) - sharedBase;
  };
  unsigned numLines = units.size() / unitsPerLine;
  if (isKMajor) {
    for (unsigned line = 0; line < numLines; ++line)
      for (unsigned half : {0, 1})
        add(line / 8 * stride + line % 8 * span +
            half * (isSwizzled ? 16 : leading));
    return true;
  }
  uint32_t alongLines = isSwizzled ? leading : stride,
           alongK = isSwizzled ? stride : leading;
  for (unsigned byte = 0; byte < 2 * numLines; byte += 16)
    for (unsigned k = 0; k < 16; ++k)
      add(byte / span * alongLines + byte % span + k / 8 * alongK +
          k % 8 * span);
  return true;
}

void runMultiply(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Wgmma>();
  std::span<const Operand> operands = instruction.operands,
                           accumulator = operands.first(op.n / 2),
                           a = operands.subspan(op.n / 2,
                                                op.isAInRegisters ? 4 : 1);
  if (!checkWholeWarp(warp))
    return;
  uint64_t descriptorA = op.isAInRegisters ? 0 : readUniform(warp, a[0]),
           descriptorB = readUniform(warp, operands[operands.size() - 2]);
  bool keeps = readUniform(warp, operands.back(), 1);
  if (!checkWarpgroup(warp, descriptorA, descriptorB))
    return;

  Groups &groups = warp.extensions.get<Groups>();
  if (!groups.agent)
    groups.agent = warp.launch.addAgent({Agent::Wgmma, warp.firstThread});
  groups.last = {groups.agent, groups.numCommitted + 1,
                 warp.launch.program.indexOf(instruction)};
  watchOf(warp).issue(warp, accumulator, a.first(op.isAInRegisters ? 4 : 0),
                      groups.last.time, op.n * 8 + bytesOf(op.a));

  AsyncAccess access(warp, allLanes, "the wgmma");
  uint32_t units[maxColumns * unitsPerLine];
  // The manual does not say which warp reads what, so each reads all of A.
  auto read = [&](Factor &factor, uint64_t descriptor, unsigned numLines,
                  unsigned firstLine) {
    std::span all(units, size_t(numLines) * unitsPerLine);
    if (!findUnits(warp, descriptor, factor.isKMajor, all) ||
        !access.checkBounds(warp.block, all) ||
        !access.readShared(all, groups.last))
      return false;
    factor.gather(warp.block.shared.data(),
                  units + size_t(firstLine) * unitsPerLine);
    return true;
  };
  Factor left(op.a, rowsPerWarp, op.isAKMajor), right(op.b, op.n, op.isBKMajor);
  if (op.isAInRegisters)
    left.gather(warp, a.data());
  else if (!read(left, descriptorA, numRows,
                 placeInWarpgroup(warp) * rowsPerWarp))
    return;
  if (read(right, descriptorB, op.n, 0))
    multiplyAndAdd(warp, left, right,
                   {accumulator.data(), keeps, op.negates, op.saturates});
}

void runFence(Warp &warp, const Instruction &) {
  if (checkWarpgroup(warp))
    watchOf(warp).fence();
}

void runCommit(Warp &warp, const Instruction &) {
  if (checkWarpgroup(warp))
    ++warp.extensions.get<Groups>().numCommitted;
}

void runWait(Warp &warp, const Instruction &instruction) {
  Groups &groups = warp.extensions.get<Groups>();
  auto numLeft = instruction.details<uint32_t>();
  if (!checkWarpgroup(warp) ||
      groups.numCommitted - groups.numComplete <= numLeft)
    return;
  groups.numComplete = groups.numCommitted - numLeft;
  watchOf(warp).retire(groups.numComplete);
  if (groups.agent)
    acquire(warp, allLanes, viewOfAgent(groups.agent, groups.numComplete));
}

/// Takes `.m64nNkK`. Returns N, or zero if the shape does not suit the type.
unsigned takeColumns(Decoder &d, Type type) {
  std::string_view prefix = "m64n", shape = d.takeStartingWith(prefix);
  unsigned n = 0;
  if (shape.empty())
    return 0;
  const char *begin = shape.data(), *end = begin + shape.size();
  std::string_view depth(std::from_chars(begin + prefix.size(), end, n).ptr,
                         end);
  bool isValid =
      depth == "k" + std::to_string(wordsPerLine * elementsPerRegister(type)) &&
      n <= maxColumns && n % (isFloat(type) || n < 32 ? 8 : 16) == 0;
  return isValid ? n : 0;
}

/// Reads 1 or -1.
bool readNegation(Decoder &d) {
  d.beginOperand();
  bool negates = d.lexer.accept("-");
  d.lexer.integer(1, 1);
  return negates;
}

bool decodeMultiply(Decoder &d) {
  Wgmma op;
  bool isInteger = d.takeType(Type::F32 | Type::S32) == Type::S32;
  TypeSet bytes = Type::S8 | Type::U8;
  op.a = d.takeType(isInteger ? bytes : Type::F16 | Type::BF16 | Type::TF32);
  op.b = d.takeType(isInteger ? bytes : op.a);
  if (op.a != op.b)
    d.requireVersion(84);
  op.saturates = isInteger && d.take("satfinite");
  op.n = takeColumns(d, op.a);
  if (!op.n)
    return d.fail("has no shape that goes with its types");

  d.results(Type::B32, op.n / 2);
  op.isAInRegisters = d.peekVectorLength();
  if (op.isAInRegisters)
    d.sources(Type::B32, 4);
  else
    d.source(Type::B64);
  d.source(Type::B64);
  d.source(Type::Pred);
  if (!isInteger)
    for (int factor = 0; factor < 2; ++factor)
      op.negates ^= readNegation(d);
  if (bytesOf(op.a) == 2) {
    op.isAKMajor = op.isAInRegisters || !d.immediate(0, 1);
    op.isBKMajor = !d.immediate(0, 1);
  }
  d.instruction.isWgmma = true;
  return d.use(InstructionClass::TensorCore, runMultiply, op);
}

} // namespace

bool decodeWgmma(Decoder &d) {
  if (d.name != "wgmma")
    return false;
  d.requireExactTarget(90);
  requireWholeWarp(d);
  if (d.take("fence"))
    return d.use(InstructionClass::Synchronization, runFence);
  if (d.take("commit_group"))
    return d.use(InstructionClass::Synchronization, runCommit);
  if (d.take("wait_group"))
    return d.use(InstructionClass::Synchronization, runWait,
                 uint32_t(d.immediate(0, UINT32_MAX)));
  d.require("mma_async");
  return decodeMultiply(d);
}

} // namespace kernelc::sim
