//===- Ordering.h - Happens-before ------------------------------*- C++ -*-===//
//
// A launch has one clock, which ticks at each synchronisation, and an access is
// stamped with its time. A thread knows of an access, which then happens before
// its own, if it is the thread's own, if it is earlier than the last barrier of
// a block or a warp that both are in, or if a view says so. The first two are a
// comparison each, and settle nearly every case. Views carry the rest: what
// comes through atomics and through barriers of part of a block or a warp.
//
// Tensor copies and wgmma are the work of agents, which stand in for threads in
// stamps and views. An agent has a clock of its own, which counts the phases of
// an mbarrier or the groups of a thread or a warp, and only a wait puts that
// into a view. So the work is done at once, but no program can tell.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_SIMULATOR_MACHINE_ORDERING_H
#define KERNELC_SIMULATOR_MACHINE_ORDERING_H

#include "Simulator/Machine/View.h"
#include "Simulator/PTX/Program.h"

#include <unordered_map>

namespace kernelc::sim {

using LaneMask = uint32_t;
struct Block;
class Launch;

enum class Scope : uint8_t { Block, Device };

/// The memory semantics of an access.
struct Semantics {
  /// Atomic, volatile, relaxed or stronger.
  bool isStrong = false;
  bool acquires = false, releases = false;
  Scope scope = Scope::Device;
};

/// What all the threads of a block, or of a warp, know.
struct GroupKnowledge {
  /// The group's own accesses before this time.
  uint32_t time = 0;
  View view;
};

struct ThreadKnowledge {
  View view;
  /// By Scope: what a strong write will publish, since a fence released it.
  View fenced[2];
  /// By Scope: what strong reads have seen, and a fence will acquire.
  View observed[2];
  /// The mbarriers that it has initialised.
  View initialized;
};

/// What has been released at one address.
struct Releases {
  View toDevice;
  /// By the first thread of the block.
  std::unordered_map<uint32_t, View> toBlock;
  uint32_t lastWriter = 0;
};
using ReleaseMap = std::unordered_map<uint64_t, Releases>;

/// Agents are numbered above all threads.
constexpr uint32_t firstAgent = uint32_t(1) << 31;
constexpr bool isAgent(uint32_t thread) { return thread >= firstAgent; }

struct Agent {
  enum Kind : uint8_t { Mbarrier, TensorStores, Wgmma } kind;
  /// For reports: the thread that set it up.
  uint32_t thread;
};

/// The view that covers an agent's work up to and including `time`.
View viewOfAgent(uint32_t agent, uint32_t time);

/// The time before which the view covers all that the agent, or the whole warp
/// of the thread, did.
uint32_t horizonOf(const Launch &launch, const View &view, uint32_t thread,
                   Layer layer = Layer::Ordered);
/// Whether the view covers what `thread` did at `time`.
bool covers(const Launch &launch, const View &view, uint32_t thread,
            uint32_t time, Layer layer = Layer::Ordered);
/// Whether the lane's views do.
bool isInView(const Warp &warp, unsigned lane, uint32_t thread, uint32_t time,
              Layer layer = Layer::Ordered);

/// All that these lanes have done and know.
View release(Warp &warp, LaneMask lanes);
void acquire(Warp &warp, LaneMask lanes, const View &view);
/// Lets the async proxy see what these lanes have written or know of.
void fenceProxy(Warp &warp, LaneMask lanes, Layer layer);
ThreadKnowledge &knowledgeOf(Warp &warp, unsigned lane);

void synchronizeLanes(Warp &warp, LaneMask lanes);
void synchronizeBlock(Block &block);
/// All that the warp has done and knows, for a barrier to hand to others.
View releaseWarp(Warp &warp);

void fence(Warp &warp, unsigned lane, Semantics semantics);
/// A strong read.
void observe(Warp &warp, unsigned lane, const ReleaseMap &map, uint64_t address,
             Semantics semantics);
/// A strong write. An atomic update adds to what was released before it.
void publish(Warp &warp, unsigned lane, ReleaseMap &map, uint64_t address,
             Semantics semantics, bool isUpdate);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_ORDERING_H
