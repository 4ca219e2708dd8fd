//===- Warp.cpp - The registers of a warp ---------------------------------===//

#include "Simulator/Machine/Launch.h"

#include <charconv>

namespace kernelc::sim {

std::string toHex(uint64_t value) {
  char digits[16];
  return "0x" +
         std::string(digits, std::to_chars(digits, digits + 16, value, 16).ptr);
}

Warp::Warp(Block &block, unsigned index)
    : launch(block.launch), block(block),
      firstThread(block.firstThread + index * warpSize) {
  uint64_t numLanes =
      std::min<uint64_t>(launch.blockDim.volume() - index * warpSize, warpSize);
  live = allLanes >> (warpSize - numLanes);
  setSpecialRegisters(index);
  // Only registers are ever written.
  banks[unsigned(Bank::Constants)] =
      const_cast<Row *>(launch.program.constants.data());
  banks[unsigned(Bank::Specials)] = specials.data();
  banks[unsigned(Bank::Variables)] = block.variableRows.data();
  instruction = &launch.program.code[launch.kernel.entry];
  park({launch.kernel.entry, live, makeFrame(launch.kernel, nullptr, 0)});
}

void Warp::setSpecialRegisters(unsigned index) {
  specials.resize(std::size(specialRegisters));
  Dim3 ntid = launch.blockDim, nctaid = launch.gridDim,
       ctaid = launch.blockIndexOf(firstThread);
  Dim3 size = launch.clusterDim;
  uint32_t nsmid = launch.chip.multiprocessors,
           smid = firstThread / launch.threadsPerBlock % nsmid;
  for (uint32_t lane = 0; lane < warpSize; ++lane) {
    Dim3 tid = launch.threadIndexOf(firstThread + lane);
    uint32_t eq = 1u << lane, lt = eq - 1;
    uint32_t values[] = {tid.x,
                         tid.y,
                         tid.z,
                         ntid.x,
                         ntid.y,
                         ntid.z,
                         ctaid.x,
                         ctaid.y,
                         ctaid.z,
                         nctaid.x,
                         nctaid.y,
                         nctaid.z,
                         lane,
                         index,
                         smid,
                         nsmid,
                         launch.dynamicSharedBytes,
                         eq,
                         lt,
                         lt | eq,
                         ~(lt | eq),
                         ~lt,
                         ctaid.x / size.x,
                         ctaid.y / size.y,
                         ctaid.z / size.z,
                         nctaid.x / size.x,
                         nctaid.y / size.y,
                         nctaid.z / size.z,
                         ctaid.x % size.x,
                         ctaid.y % size.y,
                         ctaid.z % size.z,
                         size.x,
                         size.y,
                         size.z,
                         block.rank,
                         uint32_t(size.volume())};
    static_assert(std::size(values) == std::size(specialRegisters));
    for (size_t i = 0; i < specials.size(); ++i)
      specials[i].lanes[lane] = values[i];
  }
}

std::shared_ptr<Frame> Warp::makeFrame(const Function &function,
                                       std::shared_ptr<Frame> caller,
                                       uint32_t callSite) const {
  auto frame = std::make_shared<Frame>();
  frame->function = &function;
  frame->rows = std::make_unique_for_overwrite<Row[]>(function.numRows);
  fillWithPoison(frame->rows.get(), function.numRows * sizeof(Row));
  frame->local.resize(frame->localStride() * warpSize);
  fillWithPoison(frame->local.data(), frame->local.size());
  // The gap between frames catches overruns.
  constexpr uint32_t frameSpacing = 1 << 20;
  frame->depth = caller ? caller->depth + 1 : 0;
  frame->localBase = (frame->depth + 1) * frameSpacing;
  for (auto [row, offset] : function.localAddresses)
    setAddressRows(&frame->rows[row], frame->localBase + offset);
  frame->caller = std::move(caller);
  frame->callSite = callSite;
  return frame;
}

constexpr auto laneBits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < warpSize; ++lane)
    bits.lanes[lane] = 1u << lane;
  return bits;
}();

LaneMask Warp::test(Operand predicate) const {
  const uint32_t *lanes = values(predicate);
  LaneMask mask = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    mask |= -(lanes[lane] & 1) & laneBits.lanes[lane];
  return predicate.negated ? ~mask : mask;
}

template <typename T>
static void blend(T *__restrict to, const void *from, LaneMask mask) {
  if (mask == allLanes) {
    std::memcpy(to, from, warpSize * sizeof(T));
    return;
  }
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    T keep = -T((mask & laneBits.lanes[lane]) == 0);
    to[lane] = (to[lane] & keep) | (static_cast<const T *>(from)[lane] & ~keep);
  }
}

void Warp::write(Operand result, const void *lanes) {
  if (result.wide)
    blend(values<uint64_t>(result), lanes, active);
  else
    blend(values(result), lanes, active);
}

void Warp::readWide(Operand operand, uint64_t *__restrict lanes) const {
  if (operand.wide) {
    std::memcpy(lanes, values(operand), 2 * sizeof(Row));
    return;
  }
  const uint32_t *narrow = values(operand);
  for (unsigned lane = 0; lane < warpSize; ++lane)
    lanes[lane] = narrow[lane] ^ operand.negated;
}

void Warp::writeWide(Operand result, const uint64_t *lanes) {
  if (result.wide)
    return write(result, lanes);
  uint32_t narrow[warpSize];
  std::copy_n(lanes, warpSize, narrow);
  write(result, narrow);
}

void Warp::gather(unsigned operand, uint64_t *lanes) {
  for (const Party &party : parties) {
    enter(*party.frame);
    uint64_t all[warpSize];
    readWide(party.instruction->operands[operand], all);
    blend(lanes, all, &party == parties.data() ? allLanes : party.lanes);
  }
}

void Warp::scatter(unsigned operand, const uint64_t *lanes) {
  LaneMask all = active;
  for (const Party &party : parties) {
    enter(*party.frame);
    active = party.lanes;
    writeWide(party.instruction->operands[operand], lanes);
  }
  active = all;
}

uint64_t Warp::fingerprint() const {
  uint64_t sum = firstThread;
  for (const Path &path : parked) {
    uint64_t hash = mix(uint64_t(path.pc) << 32 | path.lanes) + firstThread;
    for (const Frame *frame = path.frame.get(); frame;
         frame = frame->caller.get())
      hash = mix(hash + frame->callSite) +
             std::hash<std::string_view>()(
                 {reinterpret_cast<const char *>(frame->rows.get()),
                  frame->function->numRows * sizeof(Row)});
    sum += mix(hash);
  }
  return sum;
}

void Warp::fail(Report::Kind kind, unsigned lane, std::string message) {
  isInterrupted = true;
  if (launch.report)
    return;
  uint32_t index = launch.program.indexOf(*instruction);
  launch.report = {kind,
                   std::move(message),
                   launch.kernel.name,
                   launch.program.infos[index].ptxLine,
                   launch.program.sourceOf(index),
                   launch.blockIndexOf(firstThread),
                   launch.threadIndexOf(firstThread + lane)};
}

} // namespace kernelc::sim
