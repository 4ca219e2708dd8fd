//===- Launch.cpp - A grid of blocks, and its scheduler -------------------===//

#include "Simulator/Machine/Launch.h"

#include <cfenv>
#include <numeric>
#include <unordered_set>

namespace kernelc::sim {
namespace {

/// The caller's thread may flush subnormals, as XLA's do. Directed rounding
/// changes the x87 unit too, which the runtime's own guard would not restore.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

/// Proves that a launch is in an endless loop: while memory does not change,
/// every warp keeps returning to states that it has been in. Hashing registers
/// is dear, so it looks only now and then, and ever more seldom.
class CycleDetector {
public:
  void reset() {
    idleRounds = 0;
    nextProbe = firstProbe;
    if (!seen.empty())
      seen = {};
  }

  /// After a round in which these warps ran and nothing changed.
  bool isCycling(const std::vector<Warp *> &warps) {
    if (++idleRounds < nextProbe)
      return false;
    for (const Warp *warp : warps)
      if (seen.insert(warp->fingerprint()).second)
        lastNovelty = idleRounds;
    if (lastNovelty > nextProbe + nextProbe / 16) {
      nextProbe *= 2;
      seen = {};
      return false;
    }
    return idleRounds - lastNovelty > staleRounds;
  }

private:
  static constexpr uint64_t firstProbe = 256;
  /// Enough for each of a warp's paths to have had turns.
  static constexpr uint64_t staleRounds = 4 * warpSize;
  uint64_t idleRounds = 0, nextProbe = firstProbe, lastNovelty = 0;
  std::unordered_set<uint64_t> seen;
};

} // namespace

/// In each round every warp that can run takes a turn, in a seeded order. Two
/// blocks run at a time, which keeps their registers in the host's caches. More
/// are let in when those wait for others, until the chip is full.
class Launch::Scheduler {
public:
  explicit Scheduler(Launch &launch)
      : launch(launch), randomState(launch.seed) {}

  void run() {
    chooseClusterOrder();
    uint64_t firstInstruction = launch.counters.totalInstructions();
    for (uint64_t round = 1; !launch.report; ++round) {
      std::erase_if(clusters,
                    [](const auto &cluster) { return !cluster->numLiveWarps; });
      while (clusters.size() * clusterSize < 2 && admitCluster()) {
      }
      if (clusters.empty() || !findRunnableWarps())
        return;

      bool allSpin = true;
      for (Warp *warp : runnable) {
        warp->takeTurn(1 + random() % 8);
        allSpin &= warp->isSpinning || warp->isBlocked || warp->isAsleep;
      }
      bool anySpins =
          std::any_of(runnable.begin(), runnable.end(),
                      [](const Warp *warp) { return warp->isSpinning; });
      // A spin may well write memory, so time alone lets blocks in too.
      if ((allSpin && anySpins && !launch.madeProgress) || round % 4096 == 0) {
        admitCluster();
        for (const auto &cluster : clusters)
          cluster->wakeAll();
      }

      if (std::exchange(launch.madeProgress, false)) {
        cycles.reset();
        for (const auto &cluster : clusters)
          cluster->numStalls = 0;
      } else if (cycles.isCycling(runnable) && !admitCluster()) {
        failInCycle();
      }
      if (launch.counters.totalInstructions() - firstInstruction >
          launch.instructionLimit)
        fail(*runnable.front(), Report::Kind::Timeout,
             "the launch has run more than " +
                 std::to_string(launch.instructionLimit) + " instructions");
      if (launch.stop && *launch.stop)
        fail(*runnable.front(), Report::Kind::Timeout,
             "the launch was stopped");
    }
  }

private:
  uint64_t random() { return mix(randomState += 0x9e3779b97f4a7c15); }

  void chooseClusterOrder() {
    uint64_t size = launch.numClusters();
    launch.offset = random() % size;
    // A 32-bit stride cannot overflow.
    do
      launch.stride = random() >> 33;
    while (std::gcd(launch.stride, size) != 1);
  }

  bool admitCluster() {
    if (numStarted == launch.gridDim.volume() ||
        (!clusters.empty() &&
         (clusters.size() + 1) * clusterSize > launch.maxResidentBlocks))
      return false;
    clusters.push_back(
        std::make_unique<Cluster>(launch, numStarted * launch.threadsPerBlock));
    numStarted += clusterSize;
    cycles.reset();
    return true;
  }

  bool addRunnableWarps(Cluster &cluster) {
    size_t before = runnable.size();
    for (Block &block : cluster.blocks)
      for (Warp &warp : block.warps)
        if (warp.canRun())
          runnable.push_back(&warp);
    return runnable.size() > before;
  }

  bool findRunnableWarps() {
    runnable.clear();
    for (const auto &cluster : clusters) {
      if (addRunnableWarps(*cluster))
        continue;
      // A thread may have other things to do when its try_wait fails.
      if (++cluster->numStalls <= maxStalls)
        cluster->wakeAll();
      if (!addRunnableWarps(*cluster)) {
        cluster->failInDeadlock();
        return false;
      }
    }
    for (size_t i = runnable.size(); i > 1; --i)
      std::swap(runnable[i - 1], runnable[random() % i]);
    return true;
  }

  void failInCycle() {
    std::string message =
        "every thread is blocked or loops for ever, and none changes memory";
    if (uint64_t rest = launch.gridDim.volume() - numStarted)
      message +=
          "; " + std::to_string(rest) + " more blocks do not fit on the chip";
    fail(*runnable.front(), Report::Kind::Deadlock, std::move(message));
  }

  static void fail(Warp &warp, Report::Kind kind, std::string message) {
    LaneMask lanes =
        warp.active & warp.live ? warp.active & warp.live : warp.live;
    warp.fail(kind, firstLane(lanes) % warpSize, std::move(message));
  }

  static constexpr unsigned maxStalls = 64;

  Launch &launch;
  const uint64_t clusterSize = launch.clusterDim.volume();
  uint64_t randomState;
  uint64_t numStarted = 0;
  std::vector<std::unique_ptr<Cluster>> clusters;
  std::vector<Warp *> runnable;
  CycleDetector cycles;
};

Launch::Launch(LaunchRequest request, const Memory &memory, Counters &counters)
    : LaunchRequest(std::move(request)), memory(memory), counters(counters),
      threadsPerBlock(alignUp(blockDim.volume(), warpSize)) {}

void Launch::run() {
  DefaultFloatEnvironment environment;
  Scheduler(*this).run();
}

static Dim3 unflatten(uint64_t number, Dim3 size) {
  return {uint32_t(number % size.x), uint32_t(number / size.x % size.y),
          uint32_t(number / size.x / size.y)};
}

Dim3 Launch::blockIndexOf(uint32_t thread) const {
  Dim3 size = clusterDim;
  uint64_t block = thread / threadsPerBlock;
  Dim3 cluster =
      unflatten((block / size.volume() * stride + offset) % numClusters(),
                {gridDim.x / size.x, gridDim.y / size.y, gridDim.z / size.z});
  Dim3 within = unflatten(block % size.volume(), size);
  return {cluster.x * size.x + within.x, cluster.y * size.y + within.y,
          cluster.z * size.z + within.z};
}

Dim3 Launch::threadIndexOf(uint32_t thread) const {
  return unflatten(thread % threadsPerBlock, blockDim);
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

static std::string describePlace(unsigned ptxLine, const std::string &source) {
  return "PTX line " + std::to_string(ptxLine) +
         (source.empty() ? "" : " (" + source + ")");
}

static std::string describeIndices(Dim3 block, Dim3 thread) {
  auto format = [](Dim3 index) {
    return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) +
           ", " + std::to_string(index.z) + ")";
  };
  return "block " + format(block) + ", thread " + format(thread);
}

std::string Launch::describeInstruction(uint32_t index) const {
  return describePlace(program.infos[index].ptxLine, program.sourceOf(index));
}

std::string Launch::describeThread(uint32_t thread) const {
  if (isAgent(thread))
    thread = agentOf(thread).thread;
  return describeIndices(blockIndexOf(thread), threadIndexOf(thread));
}

std::string Report::toString() const {
  static constexpr const char *titles[] = {
      "out of bounds",   "misaligned",  "race",
      "missing wait",    "divergence",  "deadlock",
      "illegal operand", "trap",        "timeout",
      "missing fence",   "wrong phase", "early exit"};
  return titles[unsigned(kind)] + (": " + message) + "\n  in " + kernel +
         " at " + describePlace(ptxLine, source) + ", " +
         describeIndices(block, thread);
}

uint64_t Counters::totalInstructions() const {
  return std::accumulate(std::begin(instructions), std::end(instructions),
                         uint64_t(0));
}

} // namespace kernelc::sim
