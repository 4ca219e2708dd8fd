//===- Fence.cpp - fence and membar ---------------------------------------===//

#include "Simulator/Instructions/Families.h"

namespace kernelc::sim {
namespace {

void runFence(Warp &warp, const Instruction &instruction) {
  for (unsigned lane : Lanes{warp.active})
    fence(warp, lane, instruction.details<Semantics>());
}

struct ProxyFence {
  bool coversShared, coversGlobal;
};

void runProxyFence(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<ProxyFence>();
  if (op.coversShared)
    fenceProxy(warp, warp.active, Layer::SharedProxy);
  if (op.coversGlobal)
    fenceProxy(warp, warp.active, Layer::GlobalProxy);
}

/// Releases the thread's mbarriers to the cluster and to tensor copies.
void runInitFence(Warp &warp, const Instruction &) {
  for (unsigned lane : Lanes{warp.active}) {
    ThreadKnowledge &thread = knowledgeOf(warp, lane);
    View view = thread.initialized;
    view.joinFenced(thread.initialized, Layer::SharedProxy);
    thread.view.join(view);
    for (View &fenced : thread.fenced)
      fenced.join(view);
  }
}

} // namespace

bool decodeFence(Decoder &d) {
  if (d.name != "fence" && d.name != "membar")
    return false;
  bool isFence = d.name == "fence";
  if (isFence && d.take("proxy")) {
    d.requireTarget(90);
    d.require("async");
    int space = d.takeOneOf({"global", "shared::cta", "shared::cluster"});
    return d.use(InstructionClass::Synchronization, runProxyFence,
                 ProxyFence{space != 0, space <= 0});
  }
  if (isFence && d.take("mbarrier_init")) {
    d.requireTarget(90);
    d.require("release");
    d.require("cluster");
    return d.use(InstructionClass::Synchronization, runInitFence);
  }
  int kind =
      isFence ? d.takeOneOf({"acquire", "release", "acq_rel", "sc"}) : -1;
  // A cluster's scope is taken for the device's.
  bool isCluster = isFence && d.program.target >= 90 && d.take("cluster");
  bool isBlock =
      !isCluster && d.requireOneOf({"cta", isFence ? "gpu" : "gl", "sys"}) == 0;
  return d.use(InstructionClass::Synchronization, runFence,
               Semantics{true, kind != 1, kind != 0,
                         isBlock ? Scope::Block : Scope::Device});
}

} // namespace kernelc::sim
