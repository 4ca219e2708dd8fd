//===- Launch.h - A grid of blocks, and its scheduler -----------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_LAUNCH_H
#define KERNELC_SIMULATOR_MACHINE_LAUNCH_H

#include "Simulator/Machine/Mbarrier.h"
#include "Simulator/Machine/Memory.h"
#include "Simulator/Machine/Shadow.h"
#include "Simulator/Machine/Warp.h"

#include <algorithm>
#include <deque>

namespace kernelc::sim {

/// Scrambles bits: the output step of the SplitMix64 generator.
constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Fills the rows that stand for the address of a variable.
inline void setAddressRows(Row *rows, uint64_t address) {
  std::fill_n(reinterpret_cast<uint64_t *>(rows), warpSize, address);
  std::fill_n(rows[2].lanes, warpSize, uint32_t(address));
}

/// One warp's part in a barrier of its block.
struct Arrival {
  unsigned barrier = 0;
  /// Zero for all that have not exited.
  unsigned numThreads = 0;
  bool waits = true;
  /// The lanes whose predicate holds, for a reduction.
  LaneMask votes = 0;
  /// Gives a reduction's result to the warp, when the barrier completes.
  void (*finish)(Warp &, unsigned numVotes, unsigned numVoters) = nullptr;
};

struct Cluster;

struct Block {
  static constexpr unsigned numBarriers = 16;

  Block(Cluster &cluster, uint32_t firstThread, unsigned rank);
  Block(const Block &) = delete;

  void arrive(Warp &warp, const Arrival &arrival);
  /// One more warp has exited.
  void retire(Warp &warp);
  /// Whether some thread of the block knows what `thread` did at `time`.
  bool knows(uint32_t thread, uint32_t time) const;

  Launch &launch;
  Cluster &cluster;
  const uint32_t firstThread;
  /// Within the cluster.
  const unsigned rank;
  /// The address of the first byte of `shared`.
  const uint32_t sharedStart;
  std::vector<Row> variableRows;
  std::vector<Warp> warps;
  unsigned numLiveWarps = 0;
  std::vector<std::byte> shared;
  Shadow shadow;
  std::vector<AsyncReads> asyncReads;
  /// By address.
  std::map<uint32_t, Mbarrier> mbarriers;
  /// How many phases of the cluster's barrier its warps have waited for.
  uint32_t numClusterWaits = 0;
  GroupKnowledge knowledge;
  Extensions extensions;

private:
  struct Barrier {
    struct Guest {
      Warp *warp;
      const Instruction *instruction;
      Arrival arrival;
    };
    std::vector<Guest> guests;
    /// What the warps that did not wait have released.
    View view;
    unsigned numVotes = 0, numVoters = 0;
  };
  void completeIfFull(Barrier &barrier);

  Barrier barriers[numBarriers];
};

/// Blocks that run together and reach each other's shared memory. Without a
/// cluster size, each block is a cluster.
struct Cluster {
  Cluster(Launch &launch, uint32_t firstThread);
  Cluster(const Cluster &) = delete;

  /// The two halves of `barrier.cluster`.
  void arrive(Warp &warp, const View &released);
  void wait(Warp &warp);
  /// The phase of the barrier that the warp will arrive in next.
  uint32_t nextPhaseOf(const Warp &warp) const;
  void retire(const Warp &warp);

  /// Ends the waits on mbarriers, as their time limit would.
  void wakeAll();
  /// Reports what each warp waits for.
  void failInDeadlock();

  Launch &launch;
  const uint32_t firstThread;
  std::deque<Block> blocks;
  unsigned numLiveWarps = 0;
  /// How often none of its warps could run, since the launch last made
  /// progress.
  unsigned numStalls = 0;

private:
  struct Member {
    uint32_t numArrivals = 0, numWaits = 0;
  };
  size_t indexOf(const Warp &warp) const {
    return (warp.firstThread - firstThread) / warpSize;
  }
  void completeIfFull();
  void finishWait(Warp &warp);

  std::vector<Member> members;
  /// The incomplete one, and the live warps that have arrived in it.
  uint32_t phase = 0, numArrived = 0;
  std::vector<Warp *> waiting;
  /// In this phase and before, and only before.
  View released, completed;
};

struct LaunchRequest {
  const Program &program;
  const Function &kernel;
  Chip chip;
  int device = 0;
  /// Of each of the program's variables, in its own space. For a shared one,
  /// its offset in the block's memory.
  std::vector<uint64_t> variableAddresses;
  Dim3 gridDim, blockDim;
  uint32_t staticSharedBytes = 0, dynamicSharedBytes = 0;
  std::vector<std::byte> parameters;
  /// How many blocks the chip holds at once.
  unsigned maxResidentBlocks = 1;
  uint64_t seed = 0, instructionLimit = 0;
  Dim3 clusterDim = {};
  Waivers waivers = {};
  const std::atomic<bool> *stop = nullptr;
};

class Launch : public LaunchRequest {
public:
  Launch(LaunchRequest request, const Memory &memory, Counters &counters);

  /// Runs the grid to its end, or to the first report.
  void run();

  Dim3 blockIndexOf(uint32_t thread) const;
  Dim3 threadIndexOf(uint32_t thread) const;
  /// `PTX line 12 (file:3:4)`
  std::string describeInstruction(uint32_t index) const;
  /// `block (0, 0, 0), thread (1, 0, 0)`
  std::string describeThread(uint32_t thread) const;

  uint32_t addAgent(Agent agent) {
    agents.push_back(agent);
    return firstAgent + agents.size() - 1;
  }
  const Agent &agentOf(uint32_t id) const { return agents[id - firstAgent]; }

  const Memory &memory;
  Counters &counters;
  /// Rounded up to whole warps.
  const uint32_t threadsPerBlock;
  Shadow shadow;
  /// See Ordering.h.
  uint32_t time = 1;
  /// Set by whatever might let a spinning thread go on.
  bool madeProgress = false;
  std::optional<Report> report;

private:
  class Scheduler;

  uint64_t numClusters() const {
    return gridDim.volume() / clusterDim.volume();
  }

  /// The nth cluster to start is number `(n * stride + offset) %
  /// numClusters()`.
  uint64_t stride = 1, offset = 0;
  std::vector<Agent> agents;
};

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_LAUNCH_H
