//===- TensorMaps.cpp - Tensor maps in device memory ----------------------===//

#include "Simulator/Instructions/TensorMaps.h"

#include "Simulator/Instructions/Matrix.h"
#include "Simulator/Machine/Access.h"

namespace kernelc::sim {
namespace {

/// When a block last acquired the map at each global address.
struct AcquiredMaps : Extension {
  std::map<uint64_t, uint32_t> times;
};

using MapBytes = std::byte[TensorMap::bytes];

/// Calls `visit(access, offset)` for one lane's access to each part of a map.
template <typename Visit>
bool forEachPart(Warp &warp, unsigned lane, Space space, uint64_t address,
                 unsigned flags, Visit visit) {
  if (address % TensorMap::alignment)
    warp.fail(Report::Kind::Misaligned, lane,
              "the tensor map's address " + toHex(address) +
                  " is not a multiple of 64");
  for (unsigned offset = 0; offset < TensorMap::bytes && !warp.launch.report;
       offset += Access::maxBytes) {
    Access access(warp, space, Access::maxBytes, flags);
    access.lanes = 1u << lane;
    access.addresses[lane] = address + offset;
    if (access.locate())
      visit(access, offset);
  }
  return !warp.launch.report;
}

bool load(Warp &warp, unsigned lane, Space space, uint64_t address,
          MapBytes &bytes) {
  return forEachPart(
      warp, lane, space, address, 0, [&](Access &access, unsigned offset) {
        access.check();
        std::memcpy(bytes + offset, access.data[lane], Access::maxBytes);
      });
}

void store(Warp &warp, unsigned lane, Space space, uint64_t address,
           const MapBytes &bytes) {
  forEachPart(warp, lane, space, address, Stamp::Writes,
              [&](Access &access, unsigned offset) {
                Access::Data data;
                std::memcpy(data[lane], bytes + offset, Access::maxBytes);
                access.store(data);
              });
}

uint64_t valueOf(const Warp &warp, Operand operand, unsigned lane) {
  return operand.wide ? warp.values<uint64_t>(operand)[lane]
                      : warp.values(operand)[lane];
}

struct Replacement {
  Address address;
  enum Field : uint8_t {
    Base,
    Stride,
    Box,
    Size,
    Step,
    Rank,
    Element,
    Interleave,
    Swizzle,
    Fill,
  } field = Base;
  uint8_t dimension = 0;
};

/// By the numbers of `.elemtype`. Zero for those that round or flush.
constexpr uint8_t elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 0, 8, 2};
constexpr unsigned firstFloatElement = 6;

void replace(TensorMap &map, Replacement op, uint64_t value) {
  switch (op.field) {
  case Replacement::Base:
    map.address = value;
    break;
  case Replacement::Stride:
    if (op.dimension < std::size(map.strides))
      map.strides[op.dimension] = value;
    break;
  case Replacement::Box:
    map.box[op.dimension] = value;
    break;
  case Replacement::Size:
    map.sizes[op.dimension] = value;
    break;
  case Replacement::Step:
    map.steps[op.dimension] = std::min<uint64_t>(value, UINT8_MAX);
    break;
  case Replacement::Rank:
    map.lastDimension = value;
    break;
  case Replacement::Element:
    map.elementBytes = elementBytes[value];
    map.isFloat = value >= firstFloatElement;
    break;
  case Replacement::Interleave:
    break;
  case Replacement::Swizzle:
    map.swizzle = value;
    break;
  case Replacement::Fill:
    map.fillsWithNaN = value;
    break;
  }
}

void runReplace(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Replacement>();
  for (unsigned lane : Lanes{warp.active}) {
    uint64_t address =
        valueOf(warp, instruction.operands[0], lane) + op.address.offset;
    alignas(TensorMap) MapBytes bytes;
    if (!load(warp, lane, op.address.space, address, bytes))
      return;
    replace(*reinterpret_cast<TensorMap *>(bytes), op,
            valueOf(warp, instruction.operands[1], lane));
    store(warp, lane, op.address.space, address, bytes);
  }
}

bool decodeReplace(Decoder &d) {
  d.requireExactTarget(90);
  d.require("tile");
  d.require("b1024");
  Replacement op;
  op.field = Replacement::Field(
      d.requireOneOf({"global_address", "global_stride", "box_dim",
                      "global_dim", "element_stride", "rank", "elemtype",
                      "interleave_layout", "swizzle_mode", "fill_mode"}));
  Type type =
      d.takeType(op.field <= Replacement::Stride ? Type::B64 : Type::B32);
  op.address = d.address(d.takeSpace());
  if (op.field >= Replacement::Stride && op.field <= Replacement::Step)
    op.dimension = d.immediate(0, TensorMap::maxRank - 1);
  if (op.field < Replacement::Element) {
    d.source(type);
  } else {
    const uint64_t limits[] = {std::size(elementBytes) - 1, 0, 3, 1};
    d.instruction.operands.push_back(d.names.constant(
        d.immediate(0, limits[op.field - Replacement::Element]), false));
  }
  return d.use(InstructionClass::Memory, runReplace, op);
}

struct Offsets {
  int64_t to, from;
};

/// The warp makes one copy, and its lanes meet before and after.
void runCopy(Warp &warp, const Instruction &instruction) {
  auto [to, from] = instruction.details<Offsets>();
  unsigned lane = firstLane(warp.active);
  synchronizeLanes(warp, warp.active);
  MapBytes bytes;
  if (load(warp, lane, Space::Shared,
           valueOf(warp, instruction.operands[1], lane) + from, bytes))
    store(warp, lane, Space::Global,
          valueOf(warp, instruction.operands[0], lane) + to, bytes);
  synchronizeLanes(warp, warp.active);
}

void runAcquire(Warp &warp, const Instruction &instruction) {
  auto &times = warp.block.extensions.get<AcquiredMaps>().times;
  for (unsigned lane : Lanes{warp.active})
    times[valueOf(warp, instruction.operands[0], lane) +
          instruction.details<Address>().offset] = ++warp.launch.time;
}

} // namespace

std::optional<TensorMap> readTensorMap(Warp &warp, unsigned lane,
                                       uint64_t address) {
  alignas(TensorMap) MapBytes bytes;
  auto readPart = [&](Access &access, unsigned offset) {
    if (access.shared)
      return warp.fail(Report::Kind::IllegalOperand, lane,
                       "a tensor copy's map cannot be in shared memory");
    access.check();
    std::memcpy(bytes + offset, access.data[lane], Access::maxBytes);
    if (!access.global)
      return;
    const Stamp &store = warp.launch.shadow.pageAt(address + offset)
                             .cellAt(address + offset)
                             ->store;
    if (store.time &&
        store.time >= warp.block.extensions.get<AcquiredMaps>().times[address])
      warp.fail(Report::Kind::MissingFence, lane,
                "the block has not acquired the tensor map, with "
                "fence.proxy.tensormap, since the write at " +
                    warp.launch.describeInstruction(store.instruction));
  };
  if (!forEachPart(warp, lane, Space::Generic, address, 0, readPart))
    return std::nullopt;
  const auto &map = *reinterpret_cast<const TensorMap *>(bytes);
  std::string fault = map.findFault();
  if (fault.empty())
    return map;
  warp.fail(Report::Kind::IllegalOperand, lane,
            "the tensor map is not valid: " + fault);
  return std::nullopt;
}

bool decodeTensorMap(Decoder &d) {
  bool isFence = d.name == "fence" && d.take("tensormap::generic");
  if (!isFence && d.name != "tensormap")
    return false;
  d.requireTarget(90);
  d.requireVersion(83);
  if (!isFence && d.take("replace"))
    return decodeReplace(d);
  d.requireOneOf({"cta", "cluster", "gpu", "sys"});
  if (isFence) {
    d.require("proxy");
    if (d.requireOneOf({"release", "acquire"}) == 0)
      return d.use(InstructionClass::Synchronization, doNothing);
    Address address = d.address(Space::Generic);
    d.immediate(TensorMap::bytes, TensorMap::bytes);
    return d.use(InstructionClass::Synchronization, runAcquire, address);
  }
  for (const char *modifier : {"cp_fenceproxy", "global", "shared::cta",
                               "tensormap::generic", "release"})
    d.require(modifier);
  requireWholeWarp(d);
  Offsets offsets{d.address(Space::Global).offset,
                  d.address(Space::Shared).offset};
  d.immediate(TensorMap::bytes, TensorMap::bytes);
  return d.use(InstructionClass::Memory, runCopy, offsets);
}

} // namespace kernelc::sim
