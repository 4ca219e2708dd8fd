//===- Ordering.cpp - Happens-before --------------------------------------===//

#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

// A view has times for threads, warps and blocks. Each is keyed by its first
// thread; the trie is shallowest when the low bits vary.
static uint64_t threadKey(uint32_t thread) { return uint64_t(thread) * 4; }
static uint64_t warpKey(uint32_t thread) { return thread / warpSize * 4 + 1; }
static uint64_t blockKey(const Launch &launch, uint32_t thread) {
  return thread / launch.threadsPerBlock * 4 + 2;
}
static uint64_t agentKey(uint32_t agent) {
  return uint64_t(agent - firstAgent) * 4 + 3;
}

View viewOfAgent(uint32_t agent, uint32_t time) {
  return {agentKey(agent), time + 1};
}

uint32_t horizonOf(const Launch &launch, const View &view, uint32_t thread,
                   Layer layer) {
  if (isAgent(thread))
    return view.lookup(agentKey(thread), layer);
  return std::max(view.lookup(blockKey(launch, thread), layer),
                  view.lookup(warpKey(thread), layer));
}

bool covers(const Launch &launch, const View &view, uint32_t thread,
            uint32_t time, Layer layer) {
  return !view.empty() &&
         (time < horizonOf(launch, view, thread, layer) ||
          (!isAgent(thread) && time < view.lookup(threadKey(thread), layer)));
}

bool isInView(const Warp &warp, unsigned lane, uint32_t thread, uint32_t time,
              Layer layer) {
  auto isIn = [&](const View &view) {
    return covers(warp.launch, view, thread, time, layer);
  };
  return isIn(warp.block.knowledge.view) || isIn(warp.knowledge.view) ||
         (!warp.threads.empty() && isIn(warp.threads[lane].view));
}

ThreadKnowledge &knowledgeOf(Warp &warp, unsigned lane) {
  warp.threads.resize(warpSize);
  return warp.threads[lane];
}

static void poolKnowledge(Warp &warp) {
  for (ThreadKnowledge &thread : warp.threads)
    warp.knowledge.view.join(std::exchange(thread.view, {}));
}

View release(Warp &warp, LaneMask lanes) {
  uint32_t first = warp.firstThread, now = ++warp.launch.time;
  bool isWholeWarp = lanes == warp.live && !std::has_single_bit(lanes);
  View view = warp.knowledge.view;
  view.join(warp.block.knowledge.view);
  for (unsigned lane : Lanes{lanes}) {
    if (!warp.threads.empty())
      view.join(warp.threads[lane].view);
    if (!isWholeWarp)
      view.join({threadKey(first + lane), now});
  }
  if (uint32_t time = isWholeWarp ? now : warp.knowledge.time)
    view.join({warpKey(first), time});
  if (warp.block.knowledge.time)
    view.join({blockKey(warp.launch, first), warp.block.knowledge.time});
  return view;
}

void acquire(Warp &warp, LaneMask lanes, const View &view) {
  if (lanes == warp.live)
    return warp.knowledge.view.join(view);
  for (unsigned lane : Lanes{lanes})
    knowledgeOf(warp, lane).view.join(view);
}

/// Lanes that fence together are taken to fence for each other. That hides
/// little, as an access must be ordered as well as fenced.
void fenceProxy(Warp &warp, LaneMask lanes, Layer layer) {
  View fenced;
  fenced.joinFenced(release(warp, lanes), layer);
  acquire(warp, lanes, fenced);
}

void synchronizeLanes(Warp &warp, LaneMask lanes) {
  if (lanes == warp.live) {
    poolKnowledge(warp);
    warp.knowledge.time = ++warp.launch.time;
    return;
  }
  View view = release(warp, lanes);
  for (unsigned lane : Lanes{lanes})
    knowledgeOf(warp, lane).view = view;
}

void synchronizeBlock(Block &block) {
  for (Warp &warp : block.warps) {
    poolKnowledge(warp);
    block.knowledge.view.join(std::exchange(warp.knowledge.view, {}));
  }
  block.knowledge.time = ++block.launch.time;
}

View releaseWarp(Warp &warp) {
  synchronizeLanes(warp, warp.live);
  View view = warp.knowledge.view;
  view.join({warpKey(warp.firstThread), warp.knowledge.time});
  return view;
}

void fence(Warp &warp, unsigned lane, Semantics semantics) {
  ThreadKnowledge &thread = knowledgeOf(warp, lane);
  unsigned widest = unsigned(semantics.scope);
  for (unsigned scope = 0; semantics.acquires && scope <= widest; ++scope)
    thread.view.join(std::exchange(thread.observed[scope], {}));
  if (semantics.releases)
    std::fill_n(thread.fenced, widest + 1, release(warp, 1u << lane));
}

void observe(Warp &warp, unsigned lane, const ReleaseMap &map, uint64_t address,
             Semantics semantics) {
  auto entry = map.find(address);
  if (entry == map.end())
    return;
  const Releases &releases = entry->second;
  ThreadKnowledge &thread = knowledgeOf(warp, lane);
  auto take = [&](const View &view, Scope scope) {
    (semantics.acquires ? thread.view : thread.observed[unsigned(scope)])
        .join(view);
  };
  if (auto own = releases.toBlock.find(warp.block.firstThread);
      own != releases.toBlock.end())
    take(own->second, Scope::Block);
  if (semantics.scope == Scope::Device)
    take(releases.toDevice, Scope::Device);
}

void publish(Warp &warp, unsigned lane, ReleaseMap &map, uint64_t address,
             Semantics semantics, bool isUpdate) {
  uint32_t thread = warp.firstThread + lane;
  if (!isUpdate)
    if (auto entry = map.find(address);
        entry != map.end() && entry->second.lastWriter != thread)
      map.erase(entry);

  View views[2];
  if (semantics.releases)
    views[0] = views[1] = release(warp, 1u << lane);
  else if (!warp.threads.empty())
    std::copy_n(warp.threads[lane].fenced, 2, views);
  if (views[unsigned(Scope::Block)].empty())
    return;
  Releases &releases = map[address];
  releases.lastWriter = thread;
  releases.toBlock[warp.block.firstThread].join(views[unsigned(Scope::Block)]);
  if (semantics.scope == Scope::Device)
    releases.toDevice.join(views[unsigned(Scope::Device)]);
}

} // namespace kernelc::sim
