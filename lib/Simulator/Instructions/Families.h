//===- Families.h - The instruction set -------------------------*- C++ -*-===//
//
// Each family decodes the opcodes that it knows and returns false for the rest.
// To add one, write its file and name it here and in Families.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_SIMULATOR_INSTRUCTIONS_FAMILIES_H
#define KERNELC_SIMULATOR_INSTRUCTIONS_FAMILIES_H

#include "Simulator/Machine/Warp.h"
#include "Simulator/PTX/Decoder.h"

namespace kernelc::sim {

bool decodeAsyncCopy(Decoder &d);
bool decodeAtomic(Decoder &d);
bool decodeBarrier(Decoder &d);
bool decodeBits(Decoder &d);
bool decodeCluster(Decoder &d);
bool decodeCollective(Decoder &d);
bool decodeCompare(Decoder &d);
bool decodeControl(Decoder &d);
bool decodeConvert(Decoder &d);
bool decodeFence(Decoder &d);
bool decodeFloat(Decoder &d);
bool decodeInteger(Decoder &d);
bool decodeLoadStore(Decoder &d);
bool decodeMbarrier(Decoder &d);
bool decodeMma(Decoder &d);
bool decodeMove(Decoder &d);
bool decodeRegisterCount(Decoder &d);
bool decodeTensorCopy(Decoder &d);
bool decodeTensorMap(Decoder &d);
bool decodeWgmma(Decoder &d);
bool decodeWmma(Decoder &d);

// Lane loops run over the whole warp, whatever is active, so that they
// vectorise. What they compute must therefore be defined for any bits.

/// How a value lies in a register.
template <typename T>
using Stored = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

/// Sets operand 0 to `function` of the operands after it, as types `Sources`.
template <typename Result, typename... Sources, typename Function>
void mapLanes(Warp &warp, const Instruction &instruction, Function function) {
  const Operand *operands = instruction.operands.data();
  Stored<Result> results[warpSize];
  [&]<size_t... I>(std::index_sequence<I...>) {
    [&](const Stored<Sources> *...sources) {
      for (unsigned lane = 0; lane < warpSize; ++lane)
        results[lane] = Result(function(Sources(sources[lane])...));
    }(warp.values<Stored<Sources>>(operands[I + 1])...);
  }(std::index_sequence_for<Sources...>());
  warp.write(operands[0], results);
}

/// The handler that maps a function of integers over the lanes.
template <auto function>
constexpr Handler lanewise = []<typename Result, typename... Sources>(
                                 Result (*)(Sources...)) -> Handler {
  return [](Warp &warp, const Instruction &instruction) {
    mapLanes<Result, Sources...>(warp, instruction, [](Sources... sources) {
      return function(sources...);
    });
  };
}(function);

/// Calls `choose` with a zero of the unsigned type as wide as `type`.
template <typename Choose>
Handler byWidth(Type type, Choose choose) {
  return bytesOf(type) == 8 ? choose(uint64_t()) : choose(uint32_t());
}

/// Calls `choose` with a zero of the integer type that stands for `type`.
template <typename Choose>
auto byIntegerType(Type type, Choose choose) {
  if (bytesOf(type) == 2)
    return isSigned(type) ? choose(int16_t()) : choose(uint16_t());
  if (bytesOf(type) == 4)
    return isSigned(type) ? choose(int32_t()) : choose(uint32_t());
  return isSigned(type) ? choose(int64_t()) : choose(uint64_t());
}

/// The low bits of a register as a `type`, extended to 64.
inline uint64_t extend(uint64_t bits, Type type) {
  unsigned unused = 64 - bitsOf(type);
  return isSigned(type) ? int64_t(bits << unused) >> unused
                        : bits << unused >> unused;
}

void extendLanes(uint64_t *lanes, Type type);

inline void doNothing(Warp &, const Instruction &) {}

/// Takes `.sync`, and reads the last operand of a Meeting::Members.
void readMemberMask(Decoder &d);
/// At a meeting, the lanes in which a predicate operand holds.
LaneMask gatherPredicate(Warp &warp, unsigned operand);

/// Calls `visit` with the lanes of each member mask at a meeting.
template <typename Visit>
void forEachGroup(Warp &warp, Visit visit) {
  uint64_t masks[warpSize];
  warp.gather(warp.instruction->operands.size() - 1, masks);
  for (LaneMask rest = warp.active; rest;) {
    LaneMask group = masks[firstLane(rest)] & rest;
    rest &= ~group;
    visit(group);
  }
}

/// Takes `.relaxed`, `.acquire` and the like, and a scope.
Semantics takeSemantics(Decoder &d, bool mayAcquire, bool mayRelease,
                        bool needsScope);
/// The flags of a Stamp for them.
unsigned flagsOf(Semantics semantics);
/// Takes the modifiers that only guide the caches. Returns whether a cache
/// policy follows the other operands.
bool takeCacheHints(Decoder &d);

/// Builds a function a second time, for processors with AVX2 and FMA.
#if defined(__x86_64__)
#define KERNELC_WIDE_VECTORS [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define KERNELC_WIDE_VECTORS
#endif

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_INSTRUCTIONS_FAMILIES_H
