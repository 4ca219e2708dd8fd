//===- AsyncAccess.cpp - Memory through the async proxy -------------------===//

#include "Simulator/Machine/AsyncAccess.h"

#include "Simulator/Machine/Access.h"

namespace kernelc::sim {

static std::span<Cell> cellsOf(Shadow &shadow, uint64_t address,
                               unsigned bytes) {
  Shadow::Page &page = shadow.prepare(address, bytes);
  return {page.cellAt(address), bytes >> page.shift};
}

/// The first of a cell's stores and their replicas for which `test` holds.
template <typename Test>
static std::optional<Stamp> findStore(const Shadow &shadow, const Cell &cell,
                                      Test test) {
  if (test(cell.store))
    return cell.store;
  for (uint32_t at = cell.replicas; at; at = shadow.replicas[at].next) {
    Stamp stamp = shadow.replicas[at].stamp;
    for (unsigned lane : Lanes{shadow.replicas[at].lanes}) {
      stamp.thread = stamp.thread / warpSize * warpSize + lane;
      if (test(stamp))
        return stamp;
    }
  }
  return std::nullopt;
}

uint32_t AsyncAccess::findHorizon(uint32_t thread, Layer layer) const {
  const Launch &launch = warp.launch;
  const Block &block = warp.block;
  uint32_t time =
      std::max(horizonOf(launch, block.knowledge.view, thread, layer),
               horizonOf(launch, warp.knowledge.view, thread, layer));
  if (std::has_single_bit(lanes) && !warp.threads.empty())
    time = std::max(time, horizonOf(launch, warp.threads[firstLane(lanes)].view,
                                    thread, layer));
  if (layer == Layer::Ordered) {
    if (thread - block.firstThread < launch.threadsPerBlock)
      time = std::max(time, block.knowledge.time);
    if (thread - warp.firstThread < warpSize)
      time = std::max(time, warp.knowledge.time);
  }
  return time;
}

bool AsyncAccess::followsInEachLane(const Stamp &stamp, Layer layer) const {
  for (unsigned lane : Lanes{lanes}) {
    bool isOwn = layer == Layer::Ordered &&
                 stamp.thread == warp.firstThread + lane &&
                 stamp.time != Stamp::pending && !(stamp.flags & Stamp::ByWarp);
    if (!isOwn && !isInView(warp, lane, stamp.thread, stamp.time, layer))
      return false;
  }
  return true;
}

inline bool AsyncAccess::follows(const Stamp &stamp, Layer layer) {
  if (!stamp.time)
    return true;
  uint32_t key = isAgent(stamp.thread) ? stamp.thread : stamp.thread / warpSize;
  Horizon &horizon = horizons[unsigned(layer)][key % warpSize];
  if (horizon.key != key)
    horizon = {key, findHorizon(stamp.thread, layer)};
  return stamp.time < horizon.time || followsInEachLane(stamp, layer);
}

/// A thread's write needs a proxy fence as well as order. Its read does not.
inline bool AsyncAccess::sees(const Place &place, const Stamp &stamp) {
  if (!follows(stamp))
    return false;
  if (isAgent(stamp.thread) || !(stamp.flags & Stamp::Writes))
    return true;
  const Launch &launch = warp.launch;
  return (launch.waivers.unfencedCopy &&
          launch.program.infos[stamp.instruction].opcode.starts_with("cp.")) ||
         follows(stamp, place.proxy);
}

bool AsyncAccess::fail(const Place &place, const Stamp &other) {
  std::string access =
      name + std::string(place.isWrite ? "'s write to " : "'s read of ") +
      (place.proxy == Layer::SharedProxy ? "shared" : "global") + " address " +
      toHex(place.address);
  if (follows(other))
    warp.fail(Report::Kind::MissingFence, firstLane(lanes),
              "no fence.proxy.async comes between " + access +
                  " and the write at " +
                  warp.launch.describeInstruction(other.instruction) + ", by " +
                  warp.launch.describeThread(other.thread));
  else
    failToFollow(warp, firstLane(lanes), std::move(access), other);
  return false;
}

inline bool AsyncAccess::checkRead(const Place &place, const Cell &cell) {
  if (!sees(place, cell.store) &&
      !findStore(place.shadow, cell,
                 [&](const Stamp &store) { return sees(place, store); }))
    return fail(place, cell.store);
  for (const Stamp &other : cell.others)
    if (other.flags & Stamp::Writes && !sees(place, other))
      return fail(place, other);
  return true;
}

bool AsyncAccess::write(const Place &place, Cell &cell, Stamp stamp,
                        bool isSame) {
  std::optional<Stamp> rival =
      findStore(place.shadow, cell,
                [&](const Stamp &store) { return !sees(place, store); });
  if (rival && !isSame)
    return fail(place, *rival);
  for (const Stamp &other : cell.others)
    if ((!rival || other.flags & Stamp::Writes) && !sees(place, other))
      return fail(place, other);
  stamp.flags = Stamp::Writes;
  if (rival) {
    place.shadow.addReplica(cell, stamp, 1u << stamp.thread % warpSize);
  } else {
    if (cell.replicas)
      place.shadow.dropReplicas(cell);
    cell = {stamp};
  }
  return true;
}

bool AsyncAccess::checkBounds(const Block &block, Units units) {
  for (uint32_t offset : units)
    if (uint64_t(offset) + unitBytes > block.shared.size()) {
      warp.fail(
          Report::Kind::OutOfBounds, firstLane(lanes),
          name +
              (" reaches shared address " + toHex(block.sharedStart + offset)) +
              ", at offset " + std::to_string(int32_t(offset)) + " of " +
              std::to_string(block.shared.size()) + " bytes of shared memory");
      return false;
    }
  return true;
}

bool AsyncAccess::readShared(Units units, Stamp stamp) {
  Block &block = warp.block;
  auto reads = std::find_if(
      block.asyncReads.begin(), block.asyncReads.end(),
      [&](const AsyncReads &other) { return other.agent == stamp.thread; });
  if (reads == block.asyncReads.end()) {
    reads = block.asyncReads.insert(reads, {stamp.thread});
    reads->units.resize(block.shared.size() / unitBytes + 1);
  }
  // Most cells have the same tensor copy behind them as the one before.
  Stamp seen;
  for (uint32_t offset : units) {
    Place place{block.shadow, block.sharedStart + offset, Layer::SharedProxy,
                false};
    for (const Cell &cell : cellsOf(place.shadow, place.address, unitBytes)) {
      if (cell.store.thread == seen.thread && cell.store.time == seen.time &&
          !((cell.others[0].flags | cell.others[1].flags) & Stamp::Writes))
        continue;
      if (!checkRead(place, cell))
        return false;
      if (isAgent(cell.store.thread) && !cell.replicas)
        seen = cell.store;
    }
    reads->units[offset / unitBytes] = {stamp.time, stamp.instruction};
  }
  return true;
}

bool AsyncAccess::writeShared(Block &block, Units units, Stamp stamp) {
  auto placeOf = [&](uint32_t offset) {
    return Place{block.shadow, block.sharedStart + offset, Layer::SharedProxy,
                 true};
  };
  for (const AsyncReads &reads : block.asyncReads)
    for (uint32_t offset : units) {
      auto [time, instruction] = reads.units[offset / unitBytes];
      if (Stamp read{reads.agent, time, instruction}; !follows(read))
        return fail(placeOf(offset), read);
    }
  for (uint32_t offset : units) {
    Place place = placeOf(offset);
    // A buffer that is refilled too early is a fault even if the bits stay.
    for (Cell &cell : cellsOf(place.shadow, place.address, unitBytes))
      if (!write(place, cell, stamp, false))
        return false;
  }
  return true;
}

bool AsyncAccess::readGlobal(uint64_t address, unsigned bytes, Stamp stamp) {
  Place place{warp.launch.shadow, address, Layer::GlobalProxy, false};
  for (Cell &cell : cellsOf(place.shadow, address, bytes)) {
    if (!checkRead(place, cell))
      return false;
    // Two accesses are kept: writes if there are any, and else the oldest.
    const Stamp &first = cell.others[0];
    bool keepsFirst = first.flags & Stamp::Writes ||
                      (first.time && first.thread != stamp.thread &&
                       !(cell.others[1].flags & Stamp::Writes));
    cell.others[keepsFirst] = stamp;
  }
  return true;
}

bool AsyncAccess::writeGlobal(uint64_t address, unsigned bytes, Stamp stamp,
                              bool isSame) {
  Place place{warp.launch.shadow, address, Layer::GlobalProxy, true};
  for (Cell &cell : cellsOf(place.shadow, address, bytes))
    if (!write(place, cell, stamp, isSame))
      return false;
  return true;
}

} // namespace kernelc::sim
