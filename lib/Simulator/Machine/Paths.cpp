//===- Paths.cpp - Divergence and reconvergence ---------------------------===//
//
// A warp is a set of paths. One runs and the others are parked; parked paths at
// the same point merge. Nothing relies on that for its result: an instruction
// that needs other lanes waits for them, as on a chip that schedules threads
// independently, and it is a fault if they can never come.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

constexpr unsigned maxCallDepth = 1024;
/// A path yields after this many iterations, even if it does not seem to spin.
constexpr unsigned patience = 4096;

void Warp::takeTurn(unsigned iterations) {
  iterationsLeft = iterations;
  isSpinning = false;
  while (iterationsLeft && canRun() && !launch.report) {
    if (holdMeeting())
      continue;
    if (!choosePath()) {
      if (!isAsleep)
        failToMeet();
      return;
    }
    runPath();
    park(std::exchange(current, {}));
  }
}

void Warp::park(Path path) {
  if (!path.lanes)
    return;
  for (Path &other : parked)
    if (other.pc == path.pc && other.frame == path.frame &&
        other.isWaiting == path.isWaiting && other.isAsleep == path.isAsleep) {
      other.lanes |= path.lanes;
      other.hasYielded &= path.hasYielded;
      return;
    }
  parked.push_back(std::move(path));
}

bool Warp::choosePath() {
  auto rankOf = [&](const Path &path) {
    return launch.program.code[path.pc].rank;
  };
  auto order = [&](const Path &path) {
    return std::tuple(path.isWaiting, path.isAsleep, path.hasYielded,
                      ~path.frame->depth, rankOf(path));
  };
  auto findBest = [&] {
    return std::min_element(
        parked.begin(), parked.end(),
        [&](const Path &a, const Path &b) { return order(a) < order(b); });
  };
  auto best = findBest();
  isAsleep = best->isAsleep;
  if (best->isWaiting || isAsleep)
    return false;
  if (best->hasYielded) {
    for (Path &path : parked)
      path.hasYielded = false;
    best = findBest();
  }
  current = std::move(*best);
  parked.erase(best);

  rivalRank = UINT32_MAX;
  for (const Path &path : parked)
    if (!path.isWaiting && !path.isAsleep && !path.hasYielded &&
        path.frame == current.frame)
      rivalRank = std::min(rivalRank, rankOf(path));
  return true;
}

inline void Warp::execute() {
  if (RegisterWatch *watch = frame().watch.get())
    watch->check(*this, *instruction);
  instruction->run(*this, *instruction);
}

void Warp::runPath() {
  const Instruction *code = launch.program.code.data();
  uint64_t *counts = launch.counters.instructions;
  enter(*current.frame);
  isInterrupted = false;
  do {
    const Instruction &next = code[current.pc++];
    instruction = &next;
    active = next.guarded ? current.lanes & test(next.guard) : current.lanes;
    if (active && next.meeting != Meeting::None && !arrive())
      return;
    ++counts[unsigned(next.category)];
    if (active)
      execute();
  } while (!isInterrupted && code[current.pc].rank < rivalRank);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Warp::jump(LaneMask lanes, uint32_t target) {
  bool yields = false;
  // Every loop has such a jump.
  if (target < current.pc) {
    yields =
        std::exchange(hasPolled, false) || ++iterationsSinceYield > patience;
    if (yields) {
      isSpinning = true;
      iterationsSinceYield = 0;
    }
    iterationsLeft = yields || !iterationsLeft ? 0 : iterationsLeft - 1;
    isInterrupted |= !iterationsLeft;
  }
  if (lanes == current.lanes) {
    current.pc = target;
    current.hasYielded = yields;
    return;
  }
  current.lanes &= ~lanes;
  park({target, lanes, current.frame, false, yields});
  isInterrupted = true;
}

void Warp::noteStrongAccess(bool changedMemory) {
  hasPolled = !changedMemory;
  // It may have freed a lock that other lanes wait for.
  if (changedMemory)
    for (Path &path : parked)
      isInterrupted |= std::exchange(path.hasYielded, false);
}

void Warp::sleep(LaneMask lanes) {
  current.lanes &= ~lanes;
  park({.pc = current.pc,
        .lanes = lanes,
        .frame = current.frame,
        .isAsleep = true});
  isInterrupted = true;
}

void Warp::wake() {
  isAsleep = false;
  for (Path &path : std::exchange(parked, {})) {
    path.isAsleep = false;
    park(std::move(path));
  }
}

void Warp::moveActiveLanes(uint32_t pc, std::shared_ptr<Frame> frame) {
  current.lanes &= ~active;
  park({pc, active, std::move(frame)});
  isInterrupted = true;
}

static void copySlots(LaneMask lanes, Frame &from,
                      const std::vector<Slot> &sources, Frame &to,
                      const std::vector<Slot> &targets) {
  for (size_t i = 0; i < sources.size(); ++i)
    for (unsigned lane : Lanes{lanes})
      std::memcpy(to.localOf(lane) + targets[i].offset,
                  from.localOf(lane) + sources[i].offset, sources[i].bytes);
}

void Warp::call(const Call &call) {
  if (frame().depth == maxCallDepth)
    return fail(Report::Kind::OutOfBounds, firstLane(active),
                "the call stack overflows");
  // Lanes that make the same call at different times must be able to meet.
  uint32_t site = current.pc - 1;
  std::shared_ptr<Frame> callee;
  for (const Path &path : parked)
    for (const std::shared_ptr<Frame> *at = &path.frame; *at;
         at = &(*at)->caller)
      if ((*at)->caller == current.frame && (*at)->callSite == site)
        callee = *at;
  const Function &function = launch.program.functions[call.callee];
  if (!callee)
    callee = makeFrame(function, current.frame, site);
  copySlots(active, frame(), call.arguments, *callee, function.parameters);
  moveActiveLanes(function.entry, std::move(callee));
  // Recursion can run as long as a loop, so it too must end turns.
  --iterationsLeft;
}

void Warp::returnFromCall() {
  Frame &callee = frame();
  if (!callee.caller)
    return exit();
  const Program &program = launch.program;
  const Call &call =
      program.calls[program.code[callee.callSite].details<uint32_t>()];
  copySlots(active, callee, callee.function->results, *callee.caller,
            call.results);
  moveActiveLanes(callee.callSite + 1, callee.caller);
}

void Warp::exit() {
  live &= ~active;
  current.lanes &= ~active;
  isInterrupted = true;
  if (!live)
    block.retire(*this);
}

//===----------------------------------------------------------------------===//
// Meetings
//===----------------------------------------------------------------------===//

/// Whether the active lanes can go on at once. If not, parks them.
bool Warp::arrive() {
  if (instruction->meeting == Meeting::Aligned && active != current.lanes) {
    fail(Report::Kind::Divergence, firstLane(current.lanes & ~active),
         "the guard of an aligned instruction is false in lanes " +
             toHex(current.lanes & ~active));
    return false;
  }
  parties.clear();
  parties.push_back({instruction, current.frame.get(), active});
  if (findReadyLanes() == active)
    return true;
  current.lanes &= ~active;
  park({current.pc - 1, active, current.frame, true});
  return false;
}

/// The lanes of the parties that wait for no one else.
LaneMask Warp::findReadyLanes() {
  LaneMask present = 0;
  for (const Party &party : parties)
    present |= party.lanes;
  if (instruction->meeting != Meeting::Members)
    return present == live ? present : 0;

  uint64_t masks[warpSize];
  gather(instruction->operands.size() - 1, masks);
  LaneMask ready = 0;
  for (LaneMask rest = present; rest;) {
    uint64_t mask = masks[firstLane(rest)];
    LaneMask agreeing = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      agreeing |= LaneMask(masks[lane] == mask) << lane;
    agreeing &= present;
    if (LaneMask outside = agreeing & ~mask) {
      fail(Report::Kind::Divergence, firstLane(outside),
           "the thread is not in its member mask " + toHex(mask));
      return 0;
    }
    if (agreeing == (mask & live))
      ready |= agreeing;
    rest &= ~agreeing;
  }
  return ready;
}

/// Runs an instruction that parked lanes wait at, if they have all come.
bool Warp::holdMeeting() {
  const Program &program = launch.program;
  for (const Path &path : parked) {
    if (!path.isWaiting)
      continue;
    instruction = &program.code[path.pc];
    parties.clear();
    for (const Path &other : parked)
      if (&other == &path ||
          (other.isWaiting && instruction->meeting != Meeting::Aligned &&
           program.infos[other.pc].opcode == program.infos[path.pc].opcode))
        parties.push_back(
            {&program.code[other.pc], other.frame.get(), other.lanes});
    active = findReadyLanes();
    if (!active)
      continue;

    current = {path.pc + 1, 0, path.frame};
    std::erase_if(parties,
                  [&](Party &party) { return !(party.lanes &= active); });
    for (Path &old : std::exchange(parked, {})) {
      park({old.pc + 1, old.lanes & active, old.frame});
      old.lanes &= ~active;
      park(std::move(old));
    }
    enter(frame());
    ++launch.counters.instructions[unsigned(instruction->category)];
    execute();
    return true;
  }
  return false;
}

void Warp::failToMeet() {
  const Path &path = parked.front();
  instruction = &launch.program.code[path.pc];
  std::string message = "lanes " + toHex(path.lanes) + " wait at " +
                        launch.program.infos[path.pc].opcode;
  if (parked.size() == 1)
    message += " with member masks that disagree";
  else
    message += ", but lanes " + toHex(parked[1].lanes) + " wait at " +
               launch.describeInstruction(parked[1].pc);
  fail(Report::Kind::Divergence, firstLane(path.lanes), std::move(message));
}

} // namespace kernelc::sim
