//===- Mbarrier.h - The phases of an mbarrier -------------------*- C++ -*-===//
//
// A wait names its phase by one bit, and an arrival does not name it at all. So
// a program is right only if order keeps each of them from meeting another
// phase:
//
// - An arrival or a copy in phase n follows a wait for phase n - 1, by any
// thread.
// - So does a wait for phase n, which could else pass on phase n - 2.
// - A wait for phase n comes before the end of phase n + 1, or it could hang.
//
// These are checked by happens-before, so they hold for every schedule.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_SIMULATOR_MACHINE_MBARRIER_H
#define KERNELC_SIMULATOR_MACHINE_MBARRIER_H

#include "Simulator/Machine/Shadow.h"
#include "Simulator/Machine/Warp.h"

namespace kernelc::sim {

/// An initialised one. Its faults are reported through the warp that is given.
class Mbarrier {
public:
  /// Of arrivals and of bytes.
  static constexpr int64_t maxCount = (1 << 20) - 1;

  /// Initialises it, by one lane.
  Mbarrier(Warp &warp, unsigned lane, uint32_t address, uint32_t count);

  /// The incomplete one.
  uint32_t currentPhase() const { return phase; }

  /// Expects more bytes, and then arrives `count` times.
  void arrive(Warp &warp, LaneMask lanes, uint64_t count, uint64_t bytes);
  /// Counts the bytes of a tensor copy. Returns the stamp of its work, which
  /// those who wait for this phase will follow.
  std::optional<Stamp> completeCopy(Warp &warp, unsigned lane, uint32_t bytes);
  /// Whether the phase of that parity is complete. If so, acquires it.
  bool test(Warp &warp, LaneMask lanes, unsigned parity);
  /// Until the current phase completes.
  void putToSleep(Warp &warp, LaneMask lanes);
  void wakeSleepers();

  /// Before its memory is used for something else.
  void checkUnused(Warp &warp, unsigned lane);
  void checkExit(Warp &last) const;
  /// For the report of a deadlock.
  std::string describeSleepers() const;

  /// Stands for the tensor copies that signal it.
  const uint32_t agent;

private:
  /// What some lanes of a warp did to it.
  struct Use {
    Warp *warp;
    LaneMask lanes;
    uint32_t time, instruction;
    /// Of this barrier, and of the cluster's.
    uint32_t phase, clusterPhase;
  };
  /// On the agent's clock.
  static constexpr uint32_t initTime = 1;
  static uint32_t endOf(uint32_t phase) { return initTime + 1 + phase; }

  Use useBy(Warp &warp, LaneMask lanes) const;
  static void remember(std::vector<Use> &uses, const Use &use);
  bool isKnown(const Warp &warp, LaneMask lanes, uint32_t time) const;
  static bool isCovered(const Use &use, const View &view);
  bool checkInitialized(Warp &warp, LaneMask lanes) const;
  bool checkSignal(Warp &warp, LaneMask lanes, const char *what) const;
  void signal(Warp &warp, LaneMask lanes, int64_t bytes);
  std::string describe() const;
  std::string describe(const Use &use) const;

  Block &block;
  const uint32_t address, expectedArrivals, initInstruction;
  uint32_t phase = 0, pendingArrivals;
  /// Negative while copies are ahead of the threads that expect them.
  int64_t pendingBytes = 0;
  /// In this phase and before, and only before.
  View released, completed;
  /// The last of each warp: waits that passed in this phase, waits that sleep,
  /// and arrivals from other blocks.
  std::vector<Use> waits, sleepers, visits;
  std::optional<Use> lastCopy;
};

/// The block that holds a shared address, which must be the warp's own unless
/// `mayBeRemote`. These give null after a report.
Block *findBlock(Warp &warp, unsigned lane, uint64_t address, bool mayBeRemote);
Mbarrier *findMbarrier(Warp &warp, unsigned lane, uint64_t address,
                       bool mayBeRemote);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_MBARRIER_H
