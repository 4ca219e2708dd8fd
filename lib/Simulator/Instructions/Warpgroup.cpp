//===- Warpgroup.cpp - Warpgroups and setmaxnreg --------------------------===//

#include "Simulator/Instructions/Warpgroup.h"

#include "Simulator/Instructions/Matrix.h"
#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {
namespace {

constexpr unsigned maxWarps = 32;

unsigned indexInBlock(const Warp &warp) {
  return (warp.firstThread - warp.block.firstThread) / warpSize;
}

/// What some of a warpgroup's warps have run, but not yet all.
struct Sequences : Extension {
  struct Step {
    uint32_t instruction, thread;
    uint64_t descriptorA, descriptorB;
    unsigned numWarps = 0;
  };
  struct Sequence {
    std::deque<Step> steps;
    uint64_t numFinished = 0, numRun[warpsPerWarpgroup] = {};
  };
  std::map<unsigned, Sequence> byWarpgroup;

  void checkExit(Warp &last) const override {
    for (const auto &[number, sequence] : byWarpgroup)
      if (!sequence.steps.empty())
        last.fail(
            Report::Kind::Divergence, firstLane(last.active),
            "only " + std::to_string(sequence.steps[0].numWarps) +
                " warps of warpgroup " + std::to_string(number) +
                " have run the instruction at " +
                last.launch.describeInstruction(sequence.steps[0].instruction));
  }
};

/// Counts the registers of one thread of each warp.
struct RegisterPool : Extension {
  unsigned numFree = 0;
  /// Zero while a warp has what it started with.
  unsigned owned[maxWarps] = {};
  struct Request {
    Warp *warp;
    unsigned numMore;
  };
  std::vector<Request> requests;
};

/// What the kernel's directives let ptxas give each thread, or zero.
unsigned registersAtEntry(const Function &kernel) {
  constexpr unsigned registersPerMultiprocessor = 65536, most = 256,
                     granule = 8;
  std::optional<Dim3> threads =
      kernel.requiredThreads ? kernel.requiredThreads : kernel.maxThreads;
  if (kernel.maxRegisters)
    return std::min<uint64_t>(alignUp(kernel.maxRegisters, granule), most);
  if (!threads || !kernel.minBlocks)
    return 0;
  uint64_t share =
      registersPerMultiprocessor /
      alignUp(threads->volume(), uint64_t(warpsPerWarpgroup) * warpSize) /
      kernel.minBlocks;
  return std::min<uint64_t>(share / granule * granule, most);
}

struct RegisterCount {
  unsigned count;
  bool grows;
};

void runRegisterCount(Warp &warp, const Instruction &instruction) {
  if (!checkWarpgroup(warp))
    return;
  auto op = instruction.details<RegisterCount>();
  RegisterPool &pool = warp.block.extensions.get<RegisterPool>();
  unsigned &owned = pool.owned[indexInBlock(warp)];
  if (!owned)
    owned = registersAtEntry(warp.launch.kernel);
  if (!owned)
    return warp.fail(
        Report::Kind::IllegalOperand, 0,
        "setmaxnreg needs a kernel with .maxnreg, or with a number "
        "of threads and .minnctapersm");
  if (op.grows ? op.count < owned : op.count > owned)
    return warp.fail(Report::Kind::IllegalOperand, 0,
                     std::string("setmaxnreg cannot ") +
                         (op.grows ? "raise " : "lower ") +
                         std::to_string(owned) + " registers to " +
                         std::to_string(op.count));
  if (op.grows) {
    pool.requests.push_back({&warp, op.count - owned});
    warp.suspend();
  } else {
    pool.numFree += owned - op.count;
  }
  owned = op.count;
  std::erase_if(pool.requests, [&](const RegisterPool::Request &request) {
    if (request.numMore > pool.numFree)
      return false;
    pool.numFree -= request.numMore;
    request.warp->isBlocked = false;
    return true;
  });
}

} // namespace

unsigned placeInWarpgroup(const Warp &warp) {
  return indexInBlock(warp) % warpsPerWarpgroup;
}

bool checkWarpgroup(Warp &warp, uint64_t descriptorA, uint64_t descriptorB) {
  if (!checkWholeWarp(warp))
    return false;
  const Launch &launch = warp.launch;
  Sequences::Sequence &sequence =
      warp.block.extensions.get<Sequences>()
          .byWarpgroup[indexInBlock(warp) / warpsPerWarpgroup];
  uint32_t index = launch.program.indexOf(*warp.instruction);
  size_t position =
      sequence.numRun[placeInWarpgroup(warp)]++ - sequence.numFinished;
  if (position == sequence.steps.size())
    sequence.steps.push_back(
        {index, warp.firstThread, descriptorA, descriptorB});
  Sequences::Step &step = sequence.steps[position];
  if (step.instruction != index || step.descriptorA != descriptorA ||
      step.descriptorB != descriptorB) {
    warp.fail(Report::Kind::Divergence, 0,
              "the warps of a warpgroup differ: " +
                  launch.describeThread(step.thread) +
                  (step.instruction == index
                       ? " gave other descriptors"
                       : " ran " +
                             launch.describeInstruction(step.instruction) +
                             " instead"));
    return false;
  }
  if (++step.numWarps == warpsPerWarpgroup) {
    sequence.steps.pop_front();
    ++sequence.numFinished;
  }
  return true;
}

bool decodeRegisterCount(Decoder &d) {
  if (d.name != "setmaxnreg")
    return false;
  d.requireExactTarget(90);
  requireWholeWarp(d);
  d.takeType(Type::U32);
  RegisterCount op{unsigned(d.immediate(24, 256)),
                   d.requireOneOf({"dec", "inc"}) == 1};
  if (op.count % 8)
    return d.fail("needs a multiple of 8");
  return d.use(InstructionClass::Synchronization, runRegisterCount, op);
}

} // namespace kernelc::sim
