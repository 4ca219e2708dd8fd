//===- Collective.cpp - shfl, vote, match, redux and elect ----------------===//

#include "Simulator/Instructions/Families.h"
#include "Simulator/Machine/Memory.h"

#include <algorithm>

namespace kernelc::sim {

void readMemberMask(Decoder &d) {
  d.require("sync");
  d.instruction.meeting = Meeting::Members;
  d.source(Type::B32);
}

LaneMask gatherPredicate(Warp &warp, unsigned operand) {
  uint64_t lanes[warpSize];
  warp.gather(operand, lanes);
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    mask |= LaneMask(lanes[lane] & 1) << lane;
  return mask;
}

namespace {

enum class Shuffle { Up, Down, Butterfly, Index };

void runShuffle(Warp &warp, const Instruction &instruction) {
  auto mode = instruction.details<Shuffle>();
  uint64_t a[warpSize], b[warpSize], c[warpSize], results[warpSize] = {},
                                                  inRange[warpSize] = {};
  warp.gather(2, a);
  warp.gather(3, b);
  warp.gather(4, c);
  forEachGroup(warp, [&](LaneMask group) {
    for (unsigned own : Lanes{group}) {
      int lane = own, distance = b[lane] & 31, segment = c[lane] >> 8 & 31;
      int bound = (lane & segment) | (c[lane] & 31 & ~segment);
      int from = mode == Shuffle::Up     ? lane - distance
                 : mode == Shuffle::Down ? lane + distance
                 : mode == Shuffle::Butterfly
                     ? lane ^ distance
                     : (lane & segment) | (distance & ~segment);
      inRange[lane] = mode == Shuffle::Up ? from >= bound : from <= bound;
      from = inRange[lane] ? from : lane;
      // Programs do read absent lanes, and then ignore the value.
      results[lane] = group >> from & 1 ? a[from] : poison;
    }
  });
  warp.scatter(0, results);
  warp.scatter(1, inRange);
}

/// Sets an operand in each group to `compute(group)`.
template <typename Compute>
void setByGroup(Warp &warp, unsigned operand, Compute compute) {
  uint64_t results[warpSize] = {};
  forEachGroup(warp, [&](LaneMask group) {
    uint64_t result = compute(group);
    for (unsigned lane : Lanes{group})
      results[lane] = result;
  });
  warp.scatter(operand, results);
}

enum class Vote { All, Any, Uniform, Ballot };

void runVote(Warp &warp, const Instruction &instruction) {
  auto mode = instruction.details<Vote>();
  LaneMask all = gatherPredicate(warp, 1);
  setByGroup(warp, 0, [&](LaneMask group) {
    LaneMask votes = all & group;
    const uint32_t results[] = {votes == group, votes != 0,
                                votes == group || votes == 0, votes};
    return results[unsigned(mode)];
  });
}

void runMatch(Warp &warp, const Instruction &instruction) {
  auto needsAll = instruction.details<bool>();
  uint64_t a[warpSize], results[warpSize] = {}, allMatch[warpSize] = {};
  warp.gather(2, a);
  forEachGroup(warp, [&](LaneMask group) {
    for (unsigned lane : Lanes{group}) {
      LaneMask equal = 0;
      for (unsigned other : Lanes{group})
        equal |= LaneMask(a[other] == a[lane]) << other;
      allMatch[lane] = equal == group;
      results[lane] = needsAll && equal != group ? 0 : equal;
    }
  });
  warp.scatter(0, results);
  warp.scatter(1, allMatch);
}

struct Reduction {
  enum Operation : uint8_t { Add, Min, Max, And, Or, Xor } operation;
  Type type;
};

void runReduce(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Reduction>();
  uint64_t values[warpSize];
  warp.gather(1, values);
  extendLanes(values, op.type);
  setByGroup(warp, 0, [&](LaneMask group) {
    int64_t a = values[firstLane(group)];
    for (unsigned lane : Lanes{group & (group - 1)}) {
      int64_t b = values[lane];
      const int64_t results[] = {a + b, std::min(a, b), std::max(a, b),
                                 a & b, a | b,          a ^ b};
      a = results[op.operation];
    }
    return a;
  });
}

void runElect(Warp &warp, const Instruction &) {
  setByGroup(warp, 0, firstLane);
  uint64_t isElected[warpSize] = {};
  forEachGroup(warp, [&](LaneMask group) { isElected[firstLane(group)] = 1; });
  warp.scatter(1, isElected);
}

void runActiveMask(Warp &warp, const Instruction &instruction) {
  mapLanes<uint32_t>(warp, instruction, [&] { return warp.active; });
}

} // namespace

bool decodeCollective(Decoder &d) {
  auto finish = [&](Handler handler, auto details) {
    readMemberMask(d);
    return d.use(InstructionClass::Collective, handler, details);
  };
  if (d.name == "shfl") {
    d.result(d.takeType(Type::B32));
    d.secondResult(Type::Pred);
    for (int i = 0; i < 3; ++i)
      d.source(Type::B32);
    return finish(runShuffle,
                  Shuffle(d.requireOneOf({"up", "down", "bfly", "idx"})));
  }
  if (d.name == "vote") {
    auto mode = Vote(d.requireOneOf({"all", "any", "uni", "ballot"}));
    d.result(d.takeType(mode == Vote::Ballot ? Type::B32 : Type::Pred));
    d.source(Type::Pred);
    return finish(runVote, mode);
  }
  if (d.name == "match") {
    bool needsAll = d.requireOneOf({"any", "all"});
    d.result(Type::B32);
    if (d.secondResult(Type::Pred) && !needsAll)
      return d.fail("has one result");
    d.source(d.takeType(Type::B32 | Type::B64));
    return finish(runMatch, needsAll);
  }
  if (d.name == "redux") {
    d.requireTarget(80);
    auto operation = Reduction::Operation(
        d.requireOneOf({"add", "min", "max", "and", "or", "xor"}));
    Type type = d.takeType(operation <= Reduction::Max ? Type::U32 | Type::S32
                                                       : Type::B32);
    d.operands(type, 1);
    return finish(runReduce, Reduction{operation, type});
  }
  if (d.name == "elect") {
    d.requireTarget(90);
    d.result(Type::B32);
    if (!d.secondResult(Type::Pred))
      return d.fail("has two results");
    readMemberMask(d);
    return d.use(InstructionClass::Collective, runElect);
  }
  if (d.name != "activemask")
    return false;
  d.result(d.takeType(Type::B32));
  return d.use(InstructionClass::Collective, runActiveMask);
}

} // namespace kernelc::sim
