//===- Block.cpp - Shared memory and barriers -----------------------------===//

#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

Block::Block(Cluster &cluster, uint32_t firstThread, unsigned rank)
    : launch(cluster.launch), cluster(cluster), firstThread(firstThread),
      rank(rank), sharedStart(rank * sharedBytesPerRank + sharedBase),
      variableRows(launch.variableAddresses.size() * rowsPerAddress),
      numLiveWarps(launch.threadsPerBlock / warpSize),
      shared(launch.staticSharedBytes + launch.dynamicSharedBytes) {
  fillWithPoison(shared.data(), shared.size());
  for (size_t i = 0; i < launch.variableAddresses.size(); ++i) {
    bool isShared = launch.program.variables[i].space == Space::Shared;
    setAddressRows(&variableRows[i * rowsPerAddress],
                   launch.variableAddresses[i] + (isShared ? sharedStart : 0));
  }
  warps.reserve(numLiveWarps);
  for (unsigned index = 0; index < numLiveWarps; ++index)
    warps.emplace_back(*this, index);
}

void Block::arrive(Warp &warp, const Arrival &arrival) {
  Barrier &barrier = barriers[arrival.barrier];
  for (const Barrier::Guest &guest : barrier.guests) {
    // With a thread count, warps in different roles may pair up.
    bool mustMatch =
        !arrival.numThreads && (warp.instruction->meeting == Meeting::Aligned ||
                                guest.instruction->meeting == Meeting::Aligned);
    const char *fault = guest.warp == &warp ? "the warp has already arrived"
                        : guest.arrival.numThreads != arrival.numThreads
                            ? "another warp gave a different thread count"
                        : !guest.arrival.finish != !arrival.finish
                            ? "a reduction is mixed with a plain barrier"
                        : mustMatch && guest.instruction != warp.instruction
                            ? "it is aligned, but another warp waits"
                            : nullptr;
    if (fault)
      return warp.fail(Report::Kind::Divergence, firstLane(warp.live),
                       "barrier " + std::to_string(arrival.barrier) + ": " +
                           fault + " at " +
                           launch.describeInstruction(
                               launch.program.indexOf(*guest.instruction)));
  }
  barrier.guests.push_back({&warp, warp.instruction, arrival});
  barrier.numVotes += std::popcount(arrival.votes & warp.live);
  barrier.numVoters += std::popcount(warp.live);
  if (arrival.waits)
    warp.suspend();
  else
    barrier.view.join(releaseWarp(warp));
  completeIfFull(barrier);
}

void Block::retire(Warp &warp) {
  --numLiveWarps;
  launch.madeProgress = true;
  for (Barrier &barrier : barriers)
    completeIfFull(barrier);
  cluster.retire(warp);
  if (numLiveWarps)
    return;
  for (const auto &[address, mbarrier] : mbarriers)
    mbarrier.checkExit(warp);
  extensions.checkExit(warp);
  for (const Warp &other : warps)
    other.extensions.checkExit(warp);
}

bool Block::knows(uint32_t thread, uint32_t time) const {
  for (const Warp &warp : warps)
    for (unsigned lane = 0; lane < (warp.threads.empty() ? 1 : warpSize);
         ++lane)
      if (isInView(warp, lane, thread, time))
        return true;
  return false;
}

void Block::completeIfFull(Barrier &barrier) {
  if (barrier.guests.empty())
    return;
  unsigned numThreads = barrier.guests.front().arrival.numThreads;
  if (barrier.guests.size() <
      (numThreads ? numThreads / warpSize : numLiveWarps))
    return;

  Barrier done = std::exchange(barrier, {});
  std::erase_if(done.guests, [](const Barrier::Guest &guest) {
    return !guest.arrival.waits;
  });
  bool isWholeBlock = !numThreads || done.guests.size() == warps.size();
  if (isWholeBlock)
    synchronizeBlock(*this);
  else
    for (const Barrier::Guest &guest : done.guests)
      done.view.join(releaseWarp(*guest.warp));
  for (const Barrier::Guest &guest : done.guests) {
    guest.warp->knowledge.view.join(done.view);
    guest.warp->isBlocked = false;
    if (guest.arrival.finish)
      guest.arrival.finish(*guest.warp, done.numVotes, done.numVoters);
  }
}

} // namespace kernelc::sim
