//===- Atomic.cpp - atom and red ------------------------------------------===//

#include "Simulator/Instructions/Families.h"
#include "Simulator/Instructions/Floats.h"
#include "Simulator/Machine/Access.h"

namespace kernelc::sim {
namespace {

struct Atomic {
  Address address;
  Semantics semantics;
  Type type = Type::B32;
  enum Operation : uint8_t {
    And,
    Or,
    Xor,
    Exchange,
    CompareAndSwap,
    Add,
    Increment,
    Decrement,
    Min,
    Max
  } operation = Add;
  /// `red` has none, and so acquires nothing.
  bool hasResult = false;
};

uint64_t addFloats(uint64_t a, uint64_t b, Type type, bool isGlobal) {
  auto addScalars = [&](unsigned shift) {
    // f32 in global memory is flushed.
    double least = type == Type::F32 && isGlobal ? 0x1p-126 : 0;
    double sum = flush(toDouble(a >> shift, type), least) +
                 flush(toDouble(b >> shift, type), least);
    return fromDouble(flush(sum, least), type, Rounding::Nearest) << shift;
  };
  return addScalars(0) | (isPair(type) ? addScalars(16) : 0);
}

uint64_t combine(const Atomic &op, uint64_t old, uint64_t b, uint64_t c,
                 bool isGlobal) {
  bool isLess = isSigned(op.type) ? int64_t(old) < int64_t(b) : old < b;
  switch (op.operation) {
  case Atomic::And:
    return old & b;
  case Atomic::Or:
    return old | b;
  case Atomic::Xor:
    return old ^ b;
  case Atomic::Exchange:
    return b;
  case Atomic::CompareAndSwap:
    return old == b ? c : old;
  case Atomic::Add:
    return isFloat(op.type) ? addFloats(old, b, op.type, isGlobal) : old + b;
  case Atomic::Increment:
    return old >= b ? 0 : old + 1;
  case Atomic::Decrement:
    return old == 0 || old > b ? b : old - 1;
  case Atomic::Min:
    return isLess ? old : b;
  case Atomic::Max:
    return isLess ? b : old;
  }
  return old;
}

void runAtomic(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Atomic>();
  const std::vector<Operand> &operands = instruction.operands;
  unsigned bytes = bytesOf(op.type);
  Access access(warp, op.address.space, bytes,
                flagsOf(op.semantics) | Stamp::Writes);
  access.setAddresses(operands[1], op.address.offset);
  if (!access.locate())
    return;
  if (LaneMask stray = access.lanes & ~(access.shared | access.global))
    return warp.fail(Report::Kind::IllegalOperand, firstLane(stray),
                     "an atomic needs global or shared memory");
  access.count(true, true);

  uint64_t b[warpSize], c[warpSize], olds[warpSize] = {};
  warp.readWide(operands[2], b);
  warp.readWide(operands[op.operation == Atomic::CompareAndSwap ? 3 : 2], c);
  bool changed = false;
  for (unsigned lane : Lanes{access.lanes})
    if (op.hasResult)
      observe(warp, lane, access.shadowOf(lane).releases,
              access.addresses[lane], op.semantics);
  // After the acquire, and before the release makes the time later.
  access.check();
  for (unsigned lane : Lanes{access.lanes}) {
    uint64_t &old = olds[lane];
    std::memcpy(&old, access.data[lane], bytes);
    uint64_t value = combine(op, extend(old, op.type), extend(b[lane], op.type),
                             c[lane], access.global >> lane & 1);
    changed |= std::memcmp(&value, &old, bytes) != 0;
    std::memcpy(access.data[lane], &value, bytes);

    ReleaseMap &releases = access.shadowOf(lane).releases;
    // It also sees what the lanes before it have just released.
    if (op.hasResult)
      observe(warp, lane, releases, access.addresses[lane], op.semantics);
    if (op.operation != Atomic::CompareAndSwap ||
        old == extend(b[lane], op.type))
      publish(warp, lane, releases, access.addresses[lane], op.semantics, true);
  }
  warp.writeWide(operands[0], olds);
  warp.launch.madeProgress |= changed;
  if (changed || op.hasResult)
    warp.noteStrongAccess(changed);
}

bool decodeUpdate(Decoder &d) {
  Atomic op;
  op.hasResult = d.name == "atom";
  op.semantics = takeSemantics(d, op.hasResult, true, false);
  Space space = d.takeSpace();
  op.operation = Atomic::Operation(d.requireOneOf(
      {"and", "or", "xor", "exch", "cas", "add", "inc", "dec", "min", "max"}));
  bool swaps = op.operation == Atomic::Exchange ||
               op.operation == Atomic::CompareAndSwap;
  if ((space != Space::Generic && space != Space::Global &&
       space != Space::Shared) ||
      (swaps && !op.hasResult))
    return d.fail("is not a valid atomic");
  constexpr TypeSet integers = Type::U32 | Type::S32 | Type::U64;
  op.type = d.takeType(
      op.operation <= Atomic::Exchange         ? Type::B32 | Type::B64
      : op.operation == Atomic::CompareAndSwap ? bitTypes
      : op.operation == Atomic::Add       ? integers | floatTypes | halfTypes
      : op.operation <= Atomic::Decrement ? Type::U32
                                          : integers | Type::S64);
  if (halfTypes.contains(op.type))
    d.require("noftz");
  if (isBF16(op.type))
    d.requireTarget(90);

  if (op.hasResult)
    d.result(op.type);
  else
    d.instruction.operands.emplace_back();
  op.address = d.address(space);
  d.source(op.type);
  if (op.operation == Atomic::CompareAndSwap)
    d.source(op.type);
  if (d.take("L2::cache_hint"))
    d.source(Type::B64);
  return d.use(InstructionClass::Atomic, runAtomic, op);
}

} // namespace

bool decodeAtomic(Decoder &d) {
  return (d.name == "atom" || d.name == "red") && decodeUpdate(d);
}

} // namespace kernelc::sim
