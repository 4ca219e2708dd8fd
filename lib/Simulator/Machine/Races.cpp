//===- Races.cpp - The race detector --------------------------------------===//
//
// Two accesses to a byte race if one writes, neither happens before the other,
// and they are not both strong in a scope that holds both threads. Unordered
// plain stores of the same bits are replicas of one store: they do not race, a
// load must follow one of them, and a store of other bits must follow them all.
//
// An asynchronous copy writes at once, but its stamp is later than any time
// until its thread waits. So no program can see it early without a report.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Access.h"

namespace kernelc::sim {

void failToFollow(Warp &warp, unsigned lane, std::string message,
                  const Stamp &other, const char *relation) {
  const Launch &launch = warp.launch;
  bool isPending = other.time == Stamp::pending;
  auto kind = Report::Kind::MissingWait;
  if (relation || (!isPending && !isAgent(other.thread))) {
    kind = Report::Kind::Race;
    message.append(relation ? relation : " is not ordered with the")
        .append(other.flags & Stamp::Writes ? " write" : " read");
  } else if (!isAgent(other.thread)) {
    message += " comes before the wait for the asynchronous copy";
  } else if (isPending) {
    kind = Report::Kind::IllegalOperand;
    message += " comes before an mbarrier.inval of the mbarrier initialised";
  } else if (launch.agentOf(other.thread).kind == Agent::Wgmma) {
    message += " may come before the wait for the wgmma that reads it";
  } else {
    message.append(" may come before the wait for the tensor copy that ")
        .append(other.flags & Stamp::Writes ? "writes it" : "reads it");
  }
  message += " at " + launch.describeInstruction(other.instruction);
  // Many threads may signal one mbarrier.
  if (!isAgent(other.thread) ||
      launch.agentOf(other.thread).kind != Agent::Mbarrier)
    message += ", by " + launch.describeThread(other.thread);
  warp.fail(kind, lane, std::move(message));
}

class Access::Detector {
public:
  Detector(Access &access, uint32_t time)
      : access(access), warp(access.warp), blockStart(warp.block.firstThread),
        blockSize(warp.launch.threadsPerBlock),
        blockTime(warp.block.knowledge.time), warpStart(warp.firstThread),
        warpTime(warp.knowledge.time),
        common{0, time, access.instruction, access.flags} {}

  /// Calls `visit(cell, offset, bytes)` on each lane's cells, while it is true.
  template <typename Visit>
  void forEachCell(Visit visit) {
    for (unsigned next : Lanes{access.shared | access.global}) {
      lane = next;
      own.thread = warpStart + lane;
      shadow = &access.shadowOf(lane);
      unsigned size = access.sizes[lane];
      Shadow::Page &page = shadow->prepare(access.addresses[lane], size);
      Cell *cell = page.cellAt(access.addresses[lane]);
      for (unsigned offset = 0, step = 1 << page.shift; offset < size;
           offset += step)
        if (!visit(*cell++, offset, step))
          return;
    }
  }

  unsigned currentLane() const { return lane; }

  /// Deals at little cost with most plain loads: those of data that has been
  /// read, but not written, since the block's last barrier.
  bool tryPlainLoad(Cell &cell) const {
    Stamp(&others)[2] = cell.others;
    if (!isSettled(cell.store) ||
        (others[0].flags | others[1].flags) & (Stamp::Writes | Stamp::Strong))
      return false;
    for (Stamp &other : others)
      if (isSettled(other)) {
        remember(other);
        return true;
      }
    // Two warps stand for the whole block; see `rememberAmong`.
    return !hasViews && isInBlock(others[0].thread) &&
           isInBlock(others[1].thread) &&
           others[0].thread / warpSize != others[1].thread / warpSize;
  }

  /// A load or a strong write.
  bool checkOther(Cell &cell) {
    if (!follows(cell.store) && !followsAReplica(cell))
      return fail(cell.store);
    if (own.flags & Stamp::NonCoherent)
      for (const Stamp &stamp : {cell.store, cell.others[0], cell.others[1]})
        if (stamp.flags & Stamp::Writes)
          return fail(stamp, " uses .nc, which need not see the");
    bool ordered[2];
    for (unsigned i : {0, 1}) {
      const Stamp &other = cell.others[i];
      ordered[i] = follows(other);
      if (!ordered[i] && (other.flags | own.flags) & Stamp::Writes &&
          !isMutuallyStrong(other))
        return fail(other);
    }
    rememberAmong(cell.others, ordered);
    return true;
  }

  bool checkStore(Cell &cell, bool isSame) {
    std::optional<Stamp> rival = findUnorderedStore(cell);
    if (rival && !isSame)
      return fail(*rival);
    // A replica changes nothing that a load could have seen.
    for (const Stamp &other : cell.others)
      if ((!rival || other.flags & Stamp::Writes) && !follows(other))
        return fail(other);
    if (!rival) {
      if (cell.replicas)
        shadow->dropReplicas(cell);
      cell = {};
      remember(cell.store);
      return true;
    }
    Replica &last = shadow->replicas[cell.replicas];
    if (last.stamp.time == own.time && own.time != Stamp::pending &&
        last.stamp.instruction == own.instruction &&
        last.stamp.thread / warpSize == own.thread / warpSize)
      last.lanes |= 1u << lane;
    else
      shadow->addReplica(cell, own, 1u << lane);
    return true;
  }

  bool complete(Cell &cell) {
    auto tryToComplete = [&](Stamp &stamp) {
      bool isOwn = stamp.time == Stamp::pending && stamp.thread == own.thread &&
                   stamp.instruction == own.instruction;
      if (isOwn)
        stamp.time = own.time;
      return isOwn;
    };
    if (!tryToComplete(cell.store))
      for (uint32_t at = cell.replicas;
           at && !tryToComplete(shadow->replicas[at].stamp);)
        at = shadow->replicas[at].next;
    return true;
  }

private:
  bool isInBlock(uint32_t thread) const {
    return thread - blockStart < blockSize;
  }

  bool isInWarp(uint32_t thread) const { return thread - warpStart < warpSize; }

  /// A copy of `own` would stall on the recent store of its thread.
  void remember(Stamp &place) const {
    place = common;
    place.thread = own.thread;
  }

  /// Whether it happens before all that the block does now.
  bool isSettled(const Stamp &stamp) const {
    return !stamp.time || (stamp.time < blockTime && isInBlock(stamp.thread));
  }

  /// Whether that access happens before this one.
  [[gnu::always_inline]] bool follows(const Stamp &stamp) const {
    if (isSettled(stamp))
      return true;
    if (isInWarp(stamp.thread)) {
      if (stamp.thread == own.thread && stamp.time != Stamp::pending &&
          !((stamp.flags | own.flags) & Stamp::ByWarp))
        return true;
      if (stamp.time < warpTime)
        return true;
    }
    // The lanes of a load mostly ask about one tensor copy.
    if (isAgent(stamp.thread)) {
      if (std::exchange(lastAgent, stamp.thread) != stamp.thread)
        agentTime = horizonOf(warp.launch, warp.knowledge.view, lastAgent);
      if (stamp.time < agentTime)
        return true;
    }
    return hasViews && isInView(warp, lane, stamp.thread, stamp.time);
  }

  /// The first replica that this access follows, or the first that it does not.
  std::optional<Stamp> findReplica(const Cell &cell, bool ordered) const {
    for (uint32_t at = cell.replicas; at; at = shadow->replicas[at].next) {
      Stamp stamp = shadow->replicas[at].stamp;
      for (unsigned other : Lanes{shadow->replicas[at].lanes}) {
        stamp.thread = stamp.thread / warpSize * warpSize + other;
        if (follows(stamp) == ordered)
          return stamp;
      }
    }
    return std::nullopt;
  }

  bool followsAReplica(const Cell &cell) const {
    return findReplica(cell, true).has_value();
  }

  std::optional<Stamp> findUnorderedStore(const Cell &cell) const {
    if (!follows(cell.store))
      return cell.store;
    return cell.replicas ? findReplica(cell, false) : std::nullopt;
  }

  bool isMutuallyStrong(const Stamp &other) const {
    return other.flags & own.flags & Stamp::Strong &&
           (isInBlock(other.thread) ||
            !((other.flags | own.flags) & Stamp::BlockScope));
  }

  /// Whether all that would race with `other`, and does not follow this access,
  /// races with this too.
  bool standsFor(const Stamp &other) const {
    return !other.time || (!(other.flags & ~own.flags & Stamp::Writes) &&
                           !(own.flags & ~other.flags & Stamp::Strong));
  }

  /// Of three unordered accesses, the two furthest apart stand for all: to
  /// follow both takes a barrier that follows the third too. Only atomics and
  /// partial barriers can tell, and then a race may be missed, never invented.
  void rememberAmong(Stamp (&others)[2], const bool (&ordered)[2]) const {
    for (unsigned i : {0, 1})
      if (ordered[i] && standsFor(others[i])) {
        remember(others[i]);
        return;
      }
    if (ordered[0] || ordered[1]) {
      remember(others[ordered[1]]);
      return;
    }
    // A write races with more than a load does, so it is the one to keep.
    unsigned kept = others[1].flags & ~others[0].flags & Stamp::Writes ? 1 : 0;
    const Stamp &first = others[kept], &second = others[!kept];

    auto distance = [&](const Stamp &stamp) {
      return !isInWarp(stamp.thread) + !isInBlock(stamp.thread);
    };
    bool keepsSecond = distance(second) > distance(first) &&
                       !(first.flags & ~second.flags & Stamp::Writes);
    remember(others[keepsSecond ? kept : !kept]);
  }

  [[gnu::cold]] bool fail(const Stamp &other, const char *relation = nullptr) {
    failToFollow(warp, lane,
                 access.describe(lane, access.shared >> lane & 1
                                           ? Space::Shared
                                           : Space::Global),
                 other, relation);
    return false;
  }

  Access &access;
  Warp &warp;
  const uint32_t blockStart, blockSize, blockTime, warpStart, warpTime;
  const bool hasViews = !warp.threads.empty() || !warp.knowledge.view.empty() ||
                        !warp.block.knowledge.view.empty();
  /// The stamp of every lane, but for the thread; and that of the present one.
  const Stamp common;
  Stamp own = common;
  unsigned lane = 0;
  Shadow *shadow = nullptr;
  mutable uint32_t lastAgent = 0, agentTime = 0;
};

void Access::checkAsyncReads() {
  const Block &block = warp.block;
  for (const AsyncReads &reads : block.asyncReads) {
    uint32_t horizon =
        std::max(horizonOf(warp.launch, block.knowledge.view, reads.agent),
                 horizonOf(warp.launch, warp.knowledge.view, reads.agent));
    for (unsigned lane : Lanes{shared}) {
      auto [time, reader] = reads.units[(addresses[lane] - block.sharedStart) /
                                        AsyncReads::unitBytes];
      if (time && time >= horizon && !isInView(warp, lane, reads.agent, time))
        return failToFollow(warp, lane, describe(lane, Space::Shared),
                            {reads.agent, time, reader});
    }
  }
}

void Access::check() {
  if (shared && flags & Stamp::Writes)
    checkAsyncReads();
  Detector detector(*this, warp.launch.time);
  bool isPlain = !(flags & ~Stamp::ByWarp);
  detector.forEachCell([&](Cell &cell, unsigned, unsigned) {
    return (isPlain && detector.tryPlainLoad(cell)) ||
           detector.checkOther(cell);
  });
}

/// Returns whether that changed anything.
template <typename T>
static bool overwrite(std::byte *to, const std::byte *from) {
  bool changes = std::memcmp(to, from, sizeof(T));
  std::memcpy(to, from, sizeof(T));
  return changes;
}

static bool overwrite(std::byte *to, const std::byte *from, unsigned bytes) {
  switch (bytes) {
  case 1:
    return overwrite<uint8_t>(to, from);
  case 2:
    return overwrite<uint16_t>(to, from);
  case 4:
    return overwrite<uint32_t>(to, from);
  case 8:
    return overwrite<uint64_t>(to, from);
  default:
    return overwrite<uint64_t[2]>(to, from);
  }
}

void Access::storeAt(const Data &values, uint32_t time) {
  if (shared)
    checkAsyncReads();
  bool changed = false;
  for (unsigned lane : Lanes{lanes & ~(shared | global)})
    changed |= overwrite(data[lane], values[lane], bytes);
  Detector detector(*this, time);
  detector.forEachCell([&](Cell &cell, unsigned offset, unsigned size) {
    unsigned lane = detector.currentLane();
    bool changes = overwrite(data[lane] + offset, values[lane] + offset, size);
    changed |= changes;
    return detector.checkStore(cell, !changes);
  });
  warp.launch.madeProgress |= changed;
}

void Access::store(const Data &values) { storeAt(values, warp.launch.time); }

void Access::storeAsync(const Data &values) { storeAt(values, Stamp::pending); }

void Access::completeAsync() {
  Detector detector(*this, warp.launch.time);
  detector.forEachCell(
      [&](Cell &cell, unsigned, unsigned) { return detector.complete(cell); });
}

} // namespace kernelc::sim
