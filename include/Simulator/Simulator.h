//===- Simulator.h - PTX without a GPU --------------------------*- C++ -*-===//
//
// A stand-in for the CUDA driver that executes PTX text and checks it. Like
// the driver, there is one in a process, and any thread may call it. See
// docs/simulator.md.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_SIMULATOR_SIMULATOR_H
#define KERNELC_SIMULATOR_SIMULATOR_H

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelc::sim {

/// The driver function of that name, as `dlsym` would find it in libcuda, or
/// null. Runtime/CudaDriver.h lists them.
void *findSymbol(std::string_view name);

struct Chip {
  std::string name;
  /// 80 for compute capability 8.0.
  unsigned capability = 0;
  unsigned multiprocessors = 0;
  unsigned sharedBytesPerMultiprocessor = 0;
  /// Held by the host, so less than the real chip has.
  uint64_t memoryBytes = uint64_t(8) << 30;

  static Chip sm80() { return {"Simulated sm_80", 80, 108, 164 << 10}; }
  static Chip sm90a() { return {"Simulated sm_90a", 90, 132, 228 << 10}; }
};

/// Reports that are not made, so that code which takes these liberties with the
/// PTX manual can calibrate the simulator. kernelc's own code needs none.
struct Waivers {
  /// No proxy fence between a `cp.async` and a `wgmma` that reads its data.
  bool unfencedCopy = false;
  /// No fence between `mbarrier.init` and a tensor copy that signals it.
  bool unfencedInit = false;
  /// An mbarrier's memory is used again without `mbarrier.inval`.
  bool missingInval = false;
  /// A wait for a parity other than 0 or 1. Its low bit counts.
  bool wideParity = false;
};

struct Configuration {
  /// The devices, by ordinal.
  std::vector<Chip> chips = {Chip::sm80(), Chip::sm90a()};
  /// As cuDriverGetVersion gives it. It limits the PTX version, and the
  /// functions that `findSymbol` finds.
  int driverVersion = 13000;
  /// A launch that runs more warp instructions than this is stopped.
  uint64_t instructionLimit = uint64_t(1) << 32;
  Waivers waivers = {};
};

/// Starts afresh, as before cuInit. All handles and allocations are lost.
void configure(Configuration configuration);

/// Chooses the order of blocks and warps in later launches.
void setSeed(uint64_t seed);

/// Launches queued from now on end with a timeout once `*flag` is true. It must
/// outlive them, and may be null.
void setStopFlag(const std::atomic<bool> *flag);

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;
  uint64_t volume() const { return uint64_t(x) * y * z; }
  bool operator==(const Dim3 &) const = default;
};

/// The fault that stopped a launch.
struct Report {
  enum class Kind {
    OutOfBounds,
    Misaligned,
    Race,
    MissingWait,
    Divergence,
    Deadlock,
    IllegalOperand,
    Trap,
    Timeout,
    MissingFence,
    WrongPhase,
    EarlyExit,
  };
  Kind kind;
  std::string message;
  std::string kernel;
  unsigned ptxLine = 0;
  /// `file:line:column` by `.loc`, or empty.
  std::string source;
  Dim3 block, thread;

  std::string toString() const;
};

/// The report of the last launch that failed.
std::optional<Report> lastReport();

enum class InstructionClass {
  Integer,
  Float,
  /// Division, roots and transcendental functions.
  Special,
  Convert,
  Move,
  /// Loads, stores and asynchronous copies.
  Memory,
  Atomic,
  /// Shuffles, votes and the like.
  Collective,
  /// Barriers, fences and waits.
  Synchronization,
  Control,
  TensorCore,
};
constexpr unsigned numInstructionClasses =
    unsigned(InstructionClass::TensorCore) + 1;

struct Counters {
  /// PTX instructions by InstructionClass, once for each warp that issues one.
  uint64_t instructions[numInstructionClasses] = {};
  /// The passes over shared memory that bank conflicts add.
  uint64_t bankConflicts = 0;
  /// 32-byte sectors of global memory, summed over warp instructions.
  uint64_t sectorsRead = 0, sectorsWritten = 0;
  /// The same, but counting a sector once in a launch.
  uint64_t distinctSectorsRead = 0, distinctSectorsWritten = 0;

  uint64_t totalInstructions() const;
};

/// The counts of the launches that have run since the last call. A launch runs
/// when something waits for it, so synchronise first.
Counters takeCounters();

/// What the driver's caller has made and not yet freed.
struct Resources {
  size_t allocations = 0, modules = 0, streams = 0, events = 0;
};
Resources liveResources();

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_SIMULATOR_H
