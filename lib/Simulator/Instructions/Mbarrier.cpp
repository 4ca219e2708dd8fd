//===- Mbarrier.cpp - The instructions on mbarriers -----------------------===//

#include "Simulator/Instructions/Families.h"
#include "Simulator/Machine/Access.h"

namespace kernelc::sim {
namespace {

// The operands are a result, an address, and a count, a parity or a state.

struct Operation {
  Address address;
  bool mayBeRemote = false;
  /// What the last operand is.
  enum Value : uint8_t { Arrivals, Bytes, Parity, State } value = Arrivals;
  bool arrives = false, maySleep = false;
};

constexpr unsigned mbarrierBytes = 8;

/// Calls `visit(address, lanes)` for each shared address of the active lanes.
template <typename Visit>
void forEachAddress(Warp &warp, const Instruction &instruction, Visit visit) {
  auto [offset, space] = instruction.details<Operation>().address;
  uint64_t bases[warpSize];
  warp.readWide(instruction.operands[1], bases);
  for (LaneMask rest = warp.active; rest && !warp.launch.report;) {
    uint64_t base = bases[firstLane(rest)];
    LaneMask same = 0;
    for (unsigned lane : Lanes{rest})
      same |= LaneMask(bases[lane] == base) << lane;
    rest &= ~same;
    uint64_t address = base + offset;
    visit(space == Space::Generic ? address - sharedWindow : uint32_t(address),
          same);
  }
}

/// Sets the history of an mbarrier's memory.
void stampMemory(Block &block, uint64_t address, Stamp stamp) {
  Shadow::Page &page = block.shadow.prepare(address, mbarrierBytes);
  std::fill_n(page.cellAt(address), mbarrierBytes >> page.shift, Cell{stamp});
}

/// A plain store, of bits that the program cannot use.
void overwrite(Warp &warp, unsigned lane, uint64_t address) {
  Access access(warp, Space::Shared, mbarrierBytes, Stamp::Writes);
  access.lanes = 1u << lane;
  access.addresses[lane] = address;
  Access::Data data;
  fillWithPoison(data[lane], mbarrierBytes);
  if (access.locate())
    access.store(data);
}

void invalidate(Warp &warp, unsigned lane, uint64_t address) {
  Mbarrier *mbarrier = findMbarrier(warp, lane, address, false);
  if (!mbarrier)
    return;
  mbarrier->checkUnused(warp, lane);
  warp.block.mbarriers.erase(address);
  // Not marked as a write, since it leaves nothing for a proxy to see.
  stampMemory(warp.block, address,
              {warp.firstThread + lane, warp.launch.time,
               warp.launch.program.indexOf(*warp.instruction)});
}

void initialize(Warp &warp, unsigned lane, uint64_t address, uint32_t count) {
  Block &block = warp.block;
  if (!count || count > Mbarrier::maxCount)
    return warp.fail(Report::Kind::IllegalOperand, lane,
                     "an mbarrier cannot expect " + std::to_string(count) +
                         " arrivals");
  if (warp.launch.waivers.missingInval && block.mbarriers.contains(address))
    invalidate(warp, lane, address);
  overwrite(warp, lane, address);
  if (warp.launch.report)
    return;
  const Mbarrier &mbarrier =
      block.mbarriers.try_emplace(address, warp, lane, address, count)
          .first->second;
  if (warp.launch.waivers.missingInval)
    return stampMemory(block, address, {});
  // No other access can follow this, so each is reported.
  stampMemory(block, address,
              {mbarrier.agent, Stamp::pending,
               warp.launch.program.indexOf(*warp.instruction), Stamp::Writes});
}

void runInit(Warp &warp, const Instruction &instruction) {
  const uint32_t *counts = warp.values(instruction.operands[2]);
  forEachAddress(warp, instruction, [&](uint64_t address, LaneMask lanes) {
    for (unsigned lane : Lanes{lanes})
      initialize(warp, lane, address, counts[lane]);
  });
}

void runInvalidate(Warp &warp, const Instruction &instruction) {
  forEachAddress(warp, instruction, [&](uint64_t address, LaneMask lanes) {
    for (unsigned lane : Lanes{lanes})
      invalidate(warp, lane, address);
  });
}

void runArrive(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Operation>();
  const uint32_t *values = warp.values(instruction.operands[2]);
  uint64_t states[warpSize] = {};
  forEachAddress(warp, instruction, [&](uint64_t address, LaneMask lanes) {
    Mbarrier *mbarrier =
        findMbarrier(warp, firstLane(lanes), address, op.mayBeRemote);
    if (!mbarrier)
      return;
    uint64_t total = 0;
    for (unsigned lane : Lanes{lanes}) {
      if (op.value == Operation::Arrivals && !values[lane])
        return warp.fail(Report::Kind::IllegalOperand, lane,
                         "the count of an arrival is zero");
      total += values[lane];
      states[lane] = mbarrier->currentPhase();
    }
    if (op.value == Operation::Arrivals)
      mbarrier->arrive(warp, lanes, total, 0);
    else
      mbarrier->arrive(warp, lanes, op.arrives ? std::popcount(lanes) : 0,
                       total);
  });
  warp.writeWide(instruction.operands[0], states);
}

void runWait(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Operation>();
  uint64_t values[warpSize];
  warp.readWide(instruction.operands[2], values);
  LaneMask odd = 0, passed = 0;
  for (unsigned lane : Lanes{warp.active}) {
    if (op.value == Operation::Parity && values[lane] > 1 &&
        !warp.launch.waivers.wideParity)
      return warp.fail(Report::Kind::IllegalOperand, lane,
                       "the parity " + toHex(values[lane]) + " is not 0 or 1");
    odd |= LaneMask(values[lane] & 1) << lane;
  }
  forEachAddress(warp, instruction, [&](uint64_t address, LaneMask lanes) {
    Mbarrier *mbarrier = findMbarrier(warp, firstLane(lanes), address, false);
    for (unsigned parity : {0, 1}) {
      LaneMask some = lanes & (parity ? odd : ~odd);
      if (!some || !mbarrier)
        continue;
      if (mbarrier->test(warp, some, parity))
        passed |= some;
      else if (op.maySleep)
        mbarrier->putToSleep(warp, some);
      else
        warp.noteStrongAccess(false);
    }
  });
  uint32_t results[warpSize];
  for (unsigned lane = 0; lane < warpSize; ++lane)
    results[lane] = passed >> lane & 1;
  warp.write(instruction.operands[0], results);
}

/// Takes the default semantics if they are spelled out, with their scope.
void takeOrder(Decoder &d, std::string_view semantics) {
  if (d.take(semantics) && d.requireOneOf({"cta", "cluster"}) == 1)
    d.requireTarget(90);
}

} // namespace

bool decodeMbarrier(Decoder &d) {
  if (d.name != "mbarrier")
    return false;
  enum Kind { Init, Invalidate, Arrive, Expect, TestWait, TryWait };
  // `.arrive` comes before any `.expect_tx`.
  auto kind = Kind(d.requireOneOf(
      {"init", "inval", "arrive", "expect_tx", "test_wait", "try_wait"}));
  d.requireTarget(kind == Expect || kind == TryWait ? 90 : 80);
  d.takeType(Type::B64);
  Operation op{.arrives = kind == Arrive, .maySleep = kind == TryWait};
  bool signals = kind == Arrive || kind == Expect;
  op.mayBeRemote = signals && d.take("shared::cluster");
  Space space = op.mayBeRemote || d.takeOneOf({"shared", "shared::cta"}) >= 0
                    ? Space::Shared
                    : Space::Generic;

  std::vector<Operand> &operands = d.instruction.operands;
  if (kind == Arrive || kind >= TestWait)
    d.result(kind == Arrive ? Type::B64 : Type::Pred);
  else
    operands.emplace_back();
  if (op.mayBeRemote && operands[0].isResult)
    return d.fail("gives no state");
  op.address = d.address(space);

  Handler handler = kind == Init ? runInit : runInvalidate;
  if (kind == Init) {
    d.source(Type::U32);
  } else if (signals) {
    handler = runArrive;
    takeOrder(d, kind == Arrive ? "release" : "relaxed");
    if (kind == Expect || d.take("expect_tx"))
      op.value = Operation::Bytes;
    bool hasValue = op.value == Operation::Bytes || d.hasOperand();
    if (hasValue || op.mayBeRemote)
      d.requireTarget(90);
    if (hasValue)
      d.source(Type::U32);
    else
      operands.push_back(d.names.constant(1, false));
  } else if (kind != Invalidate) {
    handler = runWait;
    takeOrder(d, "acquire");
    op.value = d.take("parity") ? Operation::Parity : Operation::State;
    d.source(op.value == Operation::Parity ? Type::U32 : Type::B64);
    // A time limit.
    if (kind == TryWait && d.hasOperand())
      d.source(Type::U32);
  }
  return d.use(InstructionClass::Synchronization, handler, op);
}

} // namespace kernelc::sim
