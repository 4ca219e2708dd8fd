//===- Cluster.cpp - barrier.cluster and mapa -----------------------------===//

#include "Simulator/Instructions/Families.h"
#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {
namespace {

void runArrive(Warp &warp, const Instruction &instruction) {
  View view;
  if (auto releases = instruction.details<bool>(); releases)
    view = release(warp, warp.live);
  else
    for (const ThreadKnowledge &thread : warp.threads)
      view.join(thread.fenced[unsigned(Scope::Device)]);
  warp.block.cluster.arrive(warp, view);
}

void runWait(Warp &warp, const Instruction &) { warp.block.cluster.wait(warp); }

void runMapAddress(Warp &warp, const Instruction &instruction) {
  uint64_t addresses[warpSize];
  warp.readWide(instruction.operands[1], addresses);
  const uint32_t *ranks = warp.values(instruction.operands[2]);
  for (unsigned lane : Lanes{warp.active}) {
    if (ranks[lane] >= warp.block.cluster.blocks.size())
      return warp.fail(Report::Kind::IllegalOperand, lane,
                       "the cluster has no block " +
                           std::to_string(ranks[lane]));
    uint64_t &address = addresses[lane];
    address += uint64_t(ranks[lane]) * sharedBytesPerRank +
               address % sharedBytesPerRank - address % windowBytes;
  }
  warp.writeWide(instruction.operands[0], addresses);
}

} // namespace

bool decodeCluster(Decoder &d) {
  if (d.name == "mapa") {
    d.requireTarget(90);
    d.take("shared::cluster");
    d.operands(d.takeType(Type::U32 | Type::U64), 1);
    d.source(Type::U32);
    return d.use(InstructionClass::Move, runMapAddress);
  }
  if (d.name != "barrier" || !d.take("cluster"))
    return false;
  d.requireTarget(90);
  d.instruction.meeting = d.take("aligned") ? Meeting::Aligned : Meeting::Warp;
  if (d.requireOneOf({"arrive", "wait"}) == 0)
    return d.use(InstructionClass::Synchronization, runArrive,
                 d.takeOneOf({"release", "relaxed"}) != 1);
  d.take("acquire");
  return d.use(InstructionClass::Synchronization, runWait);
}

} // namespace kernelc::sim
