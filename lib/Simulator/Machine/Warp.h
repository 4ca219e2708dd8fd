//===- Warp.h - Thirty-two threads ------------------------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_WARP_H
#define KERNELC_SIMULATOR_MACHINE_WARP_H

#include "Simulator/Machine/Ordering.h"
#include "Simulator/Machine/RegisterWatch.h"

#include <bit>
#include <utility>

namespace kernelc::sim {

constexpr LaneMask allLanes = ~LaneMask(0);

/// `for (unsigned lane : Lanes{mask})`
struct Lanes {
  LaneMask rest;
  Lanes begin() const { return *this; }
  Lanes end() const { return {0}; }
  unsigned operator*() const { return std::countr_zero(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Lanes &) const = default;
};

inline unsigned firstLane(LaneMask lanes) { return std::countr_zero(lanes); }

/// A call of a function, by any of a warp's lanes.
struct Frame {
  const Function *function = nullptr;
  std::shared_ptr<Frame> caller;
  uint32_t callSite = 0;
  unsigned depth = 0;
  std::unique_ptr<Row[]> rows;
  /// The local address of its first variable.
  uint32_t localBase = 0;
  std::vector<std::byte> local;
  /// Null until the function runs a wgmma instruction.
  std::unique_ptr<RegisterWatch> watch;

  /// Each lane's part is aligned for the widest access.
  size_t localStride() const { return alignUp(function->localBytes, 16); }
  std::byte *localOf(unsigned lane) {
    return local.data() + lane * localStride();
  }
};

/// Lanes that are at the same point.
struct Path {
  uint32_t pc = 0;
  LaneMask lanes = 0;
  std::shared_ptr<Frame> frame;
  /// For other lanes, at an instruction with a Meeting.
  bool isWaiting = false;
  /// It seems to spin, so the others go first.
  bool hasYielded = false;
  /// It has found an mbarrier's phase incomplete.
  bool isAsleep = false;
};

/// Lanes that came to a meeting through the same instruction.
struct Party {
  const Instruction *instruction;
  Frame *frame;
  LaneMask lanes;
};

/// The state of a family of instructions, which the machine need not know.
struct Extension {
  virtual ~Extension() = default;
  /// Reports what is unfinished, through the block's last warp as it exits.
  virtual void checkExit(Warp &) const {}
};

class Extensions {
public:
  template <typename T>
  T &get() {
    static const char key = 0;
    for (auto &[other, extension] : entries)
      if (other == &key)
        return static_cast<T &>(*extension);
    return static_cast<T &>(
        *entries.emplace_back(&key, std::make_unique<T>()).second);
  }

  void checkExit(Warp &last) const {
    for (const auto &[key, extension] : entries)
      extension->checkExit(last);
  }

private:
  std::vector<std::pair<const void *, std::unique_ptr<Extension>>> entries;
};

class Warp {
public:
  Warp(Block &block, unsigned index);

  /// Runs until it blocks, exits, spins, or has gone round loops this often.
  void takeTurn(unsigned iterations);
  bool canRun() const { return live && !isBlocked && !isAsleep; }
  /// Equal for equal registers and paths.
  uint64_t fingerprint() const;

  //===--------------------------------------------------------------------===//
  // For the handlers of instructions
  //===--------------------------------------------------------------------===//

  /// The lanes of an operand, as 32-bit or 64-bit values.
  template <typename T = uint32_t>
  T *values(Operand operand) const {
    return reinterpret_cast<T *>(banks[unsigned(operand.bank)] + operand.row);
  }
  /// The lanes in which a predicate holds.
  LaneMask test(Operand predicate) const;
  /// Sets the active lanes of a result from an array of the result's width.
  void write(Operand result, const void *lanes);
  /// These two convert between the operand's width and 64 bits.
  void readWide(Operand operand, uint64_t *lanes) const;
  void writeWide(Operand result, const uint64_t *lanes);
  /// At a meeting, each lane's operand is that of its own instruction.
  void gather(unsigned operand, uint64_t *lanes);
  void scatter(unsigned operand, const uint64_t *lanes);

  Frame &frame() const { return *current.frame; }
  /// Sends some of the active lanes to another instruction.
  void jump(LaneMask lanes, uint32_t target);
  void call(const Call &call);
  void returnFromCall();
  void exit();
  /// Ends the turn. The warp runs again when `isBlocked` is cleared.
  void suspend() { isBlocked = isInterrupted = true; }
  /// Some of the active lanes go no further until `wake`. The others run on.
  void sleep(LaneMask lanes);
  void wake();
  /// After a strong access: whether it changed memory, or may have been a poll.
  void noteStrongAccess(bool changedMemory);

  /// Stops the launch with a report on the present instruction.
  void fail(Report::Kind kind, unsigned lane, std::string message);

  Launch &launch;
  Block &block;
  /// Threads are numbered through the launch, in the order that blocks start.
  const uint32_t firstThread;
  /// The lanes that have not exited, and those that run this instruction.
  LaneMask live = 0, active = 0;
  /// The one that runs, or ran last.
  const Instruction *instruction = nullptr;
  bool isBlocked = false;
  /// All of its lanes sleep, or wait for lanes that do.
  bool isAsleep = false;
  /// Its last turn ended in what looks like a spin.
  bool isSpinning = false;

  GroupKnowledge knowledge;
  /// Empty until a lane knows more than the warp.
  std::vector<ThreadKnowledge> threads;
  Extensions extensions;

private:
  void setSpecialRegisters(unsigned index);
  std::shared_ptr<Frame> makeFrame(const Function &function,
                                   std::shared_ptr<Frame> caller,
                                   uint32_t callSite) const;
  void enter(Frame &frame) {
    banks[unsigned(Bank::Registers)] = frame.rows.get();
  }
  void park(Path path);
  void moveActiveLanes(uint32_t pc, std::shared_ptr<Frame> frame);
  void execute();
  bool choosePath();
  void runPath();
  bool arrive();
  LaneMask findReadyLanes();
  bool holdMeeting();
  void failToMeet();

  Row *banks[numBanks] = {};
  std::vector<Row> specials;
  /// Has no lanes between turns.
  Path current;
  std::vector<Path> parked;
  std::vector<Party> parties;
  /// The current path stops at this rank, where others wait to run.
  uint32_t rivalRank = 0;
  unsigned iterationsLeft = 0, iterationsSinceYield = 0;
  bool isInterrupted = false, hasPolled = false;
};

/// Such as `0xffff0000`.
std::string toHex(uint64_t value);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_WARP_H
