//===- Mbarrier.cpp - The phases of an mbarrier ---------------------------===//

#include "Simulator/Machine/Mbarrier.h"

#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

Mbarrier::Mbarrier(Warp &warp, unsigned lane, uint32_t address, uint32_t count)
    : agent(warp.launch.addAgent({Agent::Mbarrier, warp.firstThread + lane})),
      block(warp.block), address(address), expectedArrivals(count),
      initInstruction(warp.launch.program.indexOf(*warp.instruction)),
      pendingArrivals(count) {
  View view = viewOfAgent(agent, initTime);
  acquire(warp, 1u << lane, view);
  knowledgeOf(warp, lane).initialized.join(view);
}

Mbarrier::Use Mbarrier::useBy(Warp &warp, LaneMask lanes) const {
  return {&warp,
          lanes,
          warp.launch.time,
          warp.launch.program.indexOf(*warp.instruction),
          phase,
          block.cluster.nextPhaseOf(warp)};
}

void Mbarrier::remember(std::vector<Use> &uses, const Use &use) {
  for (Use &other : uses)
    if (other.warp == use.warp) {
      LaneMask lanes = other.lanes | use.lanes;
      other = use;
      other.lanes = lanes;
      return;
    }
  uses.push_back(use);
}

// One lane stands for those that do a thing with it: a warp waits as a whole,
// and then one of its lanes arrives.

bool Mbarrier::isKnown(const Warp &warp, LaneMask lanes, uint32_t time) const {
  for (unsigned lane : Lanes{lanes})
    if (isInView(warp, lane, agent, time))
      return true;
  return false;
}

bool Mbarrier::isCovered(const Use &use, const View &view) {
  for (unsigned lane : Lanes{use.lanes})
    if (covers(use.warp->launch, view, use.warp->firstThread + lane, use.time))
      return true;
  return false;
}

std::string Mbarrier::describe() const {
  return "the mbarrier at shared address " + toHex(address);
}

std::string Mbarrier::describe(const Use &use) const {
  return block.launch.describeInstruction(use.instruction) + ", by " +
         block.launch.describeThread(use.warp->firstThread +
                                     firstLane(use.lanes));
}

bool Mbarrier::checkInitialized(Warp &warp, LaneMask lanes) const {
  for (unsigned lane : Lanes{lanes})
    if (!isInView(warp, lane, agent, initTime)) {
      warp.fail(Report::Kind::Race, lane,
                "the use of " + describe() +
                    " is not ordered with its mbarrier.init at " +
                    warp.launch.describeInstruction(initInstruction) + ", by " +
                    warp.launch.describeThread(agent));
      return false;
    }
  return true;
}

bool Mbarrier::checkSignal(Warp &warp, LaneMask lanes, const char *what) const {
  if (!block.numLiveWarps) {
    warp.fail(Report::Kind::EarlyExit, firstLane(lanes),
              what + (" reaches " + describe()) + ", whose block has exited");
    return false;
  }
  if (!checkInitialized(warp, lanes))
    return false;
  if (!phase || isKnown(warp, lanes, endOf(phase - 1)))
    return true;
  warp.fail(Report::Kind::WrongPhase, firstLane(lanes),
            what + (" counts towards phase " + std::to_string(phase)) + " of " +
                describe() + ", but does not follow a wait for phase " +
                std::to_string(phase - 1) +
                ": a wait is missing, or that phase expected too little");
  return false;
}

void Mbarrier::signal(Warp &warp, LaneMask lanes, int64_t bytes) {
  warp.launch.madeProgress = true;
  released.join(release(warp, lanes));
  pendingBytes += bytes;
  if (std::abs(pendingBytes) > maxCount)
    return warp.fail(Report::Kind::IllegalOperand, firstLane(lanes),
                     describe() + " cannot count " +
                         std::to_string(pendingBytes) + " bytes");
  if (pendingArrivals || pendingBytes)
    return;
  for (const Use &wait : std::exchange(waits, {}))
    if (!isCovered(wait, released))
      return warp.fail(
          Report::Kind::WrongPhase, firstLane(lanes),
          "phase " + std::to_string(phase) + " of " + describe() +
              " may complete before the wait for the other parity at " +
              describe(wait));
  completed = released;
  completed.join(viewOfAgent(agent, endOf(phase++)));
  pendingArrivals = expectedArrivals;
  wakeSleepers();
}

void Mbarrier::arrive(Warp &warp, LaneMask lanes, uint64_t count,
                      uint64_t bytes) {
  if (!checkSignal(warp, lanes, "the arrival"))
    return;
  if (count > pendingArrivals)
    return warp.fail(Report::Kind::WrongPhase, firstLane(lanes),
                     std::to_string(count) + " arrivals come to " + describe() +
                         ", whose phase " + std::to_string(phase) + " lacks " +
                         std::to_string(pendingArrivals));
  if (&warp.block != &block)
    remember(visits, useBy(warp, lanes));
  pendingArrivals -= count;
  signal(warp, lanes, bytes);
}

std::optional<Stamp> Mbarrier::completeCopy(Warp &warp, unsigned lane,
                                            uint32_t bytes) {
  if (!checkSignal(warp, 1u << lane, "the tensor copy"))
    return std::nullopt;
  if (!warp.launch.waivers.unfencedInit &&
      !isInView(warp, lane, agent, initTime, Layer::SharedProxy)) {
    warp.fail(Report::Kind::MissingFence, lane,
              "the tensor copy signals " + describe() +
                  ", but no fence.mbarrier_init or fence.proxy.async comes "
                  "between it and the mbarrier.init at " +
                  warp.launch.describeInstruction(initInstruction));
    return std::nullopt;
  }
  lastCopy = useBy(warp, 1u << lane);
  Stamp stamp{agent, endOf(phase), lastCopy->instruction};
  signal(warp, 1u << lane, -int64_t(bytes));
  return stamp;
}

bool Mbarrier::test(Warp &warp, LaneMask lanes, unsigned parity) {
  if (!checkInitialized(warp, lanes) || parity == phase % 2)
    return false;
  if (phase >= 2 && !isKnown(warp, lanes, endOf(phase - 2)))
    warp.fail(Report::Kind::WrongPhase, firstLane(lanes),
              "the wait passes on phase " + std::to_string(phase - 1) + " of " +
                  describe() +
                  ", but could pass sooner, as it does not follow "
                  "a wait for phase " +
                  std::to_string(phase - 2));
  acquire(warp, lanes, completed);
  remember(waits, useBy(warp, lanes));
  return true;
}

void Mbarrier::putToSleep(Warp &warp, LaneMask lanes) {
  remember(sleepers, useBy(warp, lanes));
  warp.sleep(lanes);
}

void Mbarrier::wakeSleepers() {
  for (const Use &sleeper : sleepers)
    sleeper.warp->wake();
  sleepers.clear();
}

std::string Mbarrier::describeSleepers() const {
  if (sleepers.empty())
    return {};
  return "; phase " + std::to_string(phase) + " of " + describe() + " lacks " +
         std::to_string(pendingArrivals) + " arrivals and " +
         std::to_string(pendingBytes) + " bytes, and is awaited at " +
         describe(sleepers.front());
}

void Mbarrier::checkUnused(Warp &warp, unsigned lane) {
  if (!checkInitialized(warp, 1u << lane))
    return;
  if (lastCopy && !isKnown(warp, 1u << lane, endOf(lastCopy->phase)))
    return warp.fail(Report::Kind::MissingWait, lane,
                     describe() +
                         " ends before the wait for the tensor copy at " +
                         describe(*lastCopy));
  View view = release(warp, 1u << lane);
  for (const std::vector<Use> *uses : {&waits, &sleepers})
    for (const Use &use : *uses)
      if (uses == &sleepers || !isCovered(use, view))
        return warp.fail(Report::Kind::Race, lane,
                         "the end of " + describe() +
                             " is not ordered with the wait at " +
                             describe(use));
}

void Mbarrier::checkExit(Warp &last) const {
  auto fail = [&](const char *what, const Use &use) {
    last.fail(Report::Kind::EarlyExit, firstLane(last.active),
              "the block may exit before " + describe() +
                  " is reached by the " + what + " at " + describe(use));
  };
  if (lastCopy && !block.knows(agent, endOf(lastCopy->phase)))
    return fail("tensor copy", *lastCopy);
  for (const Use &visit : visits) {
    bool isOver = visit.clusterPhase < block.numClusterWaits ||
                  block.knows(agent, endOf(visit.phase));
    for (unsigned lane : Lanes{visit.lanes})
      isOver =
          isOver || block.knows(visit.warp->firstThread + lane, visit.time);
    if (!isOver)
      return fail("arrival", visit);
  }
}

Block *findBlock(Warp &warp, unsigned lane, uint64_t address,
                 bool mayBeRemote) {
  std::deque<Block> &blocks = warp.block.cluster.blocks;
  uint64_t rank = address / sharedBytesPerRank;
  if (mayBeRemote ? rank < blocks.size() : rank == warp.block.rank)
    return &blocks[rank];
  warp.fail(Report::Kind::OutOfBounds, lane,
            "shared address " + toHex(address) + " is not in this " +
                (mayBeRemote ? "cluster" : "block"));
  return nullptr;
}

Mbarrier *findMbarrier(Warp &warp, unsigned lane, uint64_t address,
                       bool mayBeRemote) {
  Block *block = findBlock(warp, lane, address, mayBeRemote);
  if (!block)
    return nullptr;
  auto entry = block->mbarriers.find(address);
  if (entry != block->mbarriers.end())
    return &entry->second;
  warp.fail(Report::Kind::IllegalOperand, lane,
            "no mbarrier has been initialised at shared address " +
                toHex(address));
  return nullptr;
}

} // namespace kernelc::sim
