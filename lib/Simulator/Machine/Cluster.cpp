//===- Cluster.cpp - The blocks of a cluster, and its barrier -------------===//

#include "Simulator/Machine/Launch.h"

#include <set>

namespace kernelc::sim {

Cluster::Cluster(Launch &launch, uint32_t firstThread)
    : launch(launch), firstThread(firstThread) {
  for (unsigned rank = 0; rank < launch.clusterDim.volume(); ++rank)
    numLiveWarps +=
        blocks
            .emplace_back(*this, firstThread + rank * launch.threadsPerBlock,
                          rank)
            .numLiveWarps;
  members.resize(numLiveWarps);
}

uint32_t Cluster::nextPhaseOf(const Warp &warp) const {
  return members[indexOf(warp)].numArrivals;
}

void Cluster::arrive(Warp &warp, const View &view) {
  Member &member = members[indexOf(warp)];
  if (member.numArrivals != member.numWaits)
    return warp.fail(Report::Kind::WrongPhase, firstLane(warp.active),
                     "the warp arrives at the cluster's barrier again, without "
                     "a wait since its last arrival");
  ++member.numArrivals;
  ++numArrived;
  released.join(view);
  launch.madeProgress = true;
  completeIfFull();
}

void Cluster::wait(Warp &warp) {
  const Member &member = members[indexOf(warp)];
  if (member.numArrivals == member.numWaits)
    return warp.fail(Report::Kind::Deadlock, firstLane(warp.active),
                     "the warp waits at the cluster's barrier, but has not "
                     "arrived there");
  if (member.numWaits < phase)
    return finishWait(warp);
  waiting.push_back(&warp);
  warp.suspend();
}

void Cluster::finishWait(Warp &warp) {
  warp.block.numClusterWaits = ++members[indexOf(warp)].numWaits;
  acquire(warp, warp.live, completed);
  warp.isBlocked = false;
}

void Cluster::retire(const Warp &warp) {
  --numLiveWarps;
  numArrived -= nextPhaseOf(warp) > phase;
  completeIfFull();
}

void Cluster::completeIfFull() {
  if (numArrived < numLiveWarps)
    return;
  ++phase;
  numArrived = 0;
  completed = released;
  for (Warp *warp : std::exchange(waiting, {}))
    finishWait(*warp);
}

void Cluster::wakeAll() {
  for (Block &block : blocks)
    for (auto &[address, mbarrier] : block.mbarriers)
      mbarrier.wakeSleepers();
}

void Cluster::failInDeadlock() {
  std::string message = std::string("every warp of the ") +
                        (blocks.size() > 1 ? "cluster" : "block") +
                        " waits at a barrier that cannot complete";
  Warp *culprit = nullptr;
  for (Block &block : blocks) {
    std::set<const Instruction *> places;
    for (Warp &warp : block.warps) {
      if (warp.live && (!culprit || (warp.isAsleep && !culprit->isAsleep)))
        culprit = &warp;
      if (!warp.isBlocked || !places.insert(warp.instruction).second)
        continue;
      uint32_t index = launch.program.indexOf(*warp.instruction);
      message += "; " + launch.describeThread(warp.firstThread) + " is at " +
                 launch.program.infos[index].opcode + " at " +
                 launch.describeInstruction(index);
    }
    for (const auto &[address, mbarrier] : block.mbarriers)
      message += mbarrier.describeSleepers();
  }
  if (culprit)
    culprit->fail(Report::Kind::Deadlock, firstLane(culprit->live),
                  std::move(message));
}

} // namespace kernelc::sim
