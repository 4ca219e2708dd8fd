//===- TensorCopy.cpp - cp.async.bulk.tensor and its groups ---------------===//
//
// A copy moves its data at once, as the work of an agent. See Ordering.h for
// why no program can use it before the wait.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/TensorMaps.h"
#include "Simulator/Machine/AsyncAccess.h"

namespace kernelc::sim {
namespace {

constexpr unsigned unitBytes = AsyncAccess::unitBytes;

// The operands of a load are the shared address, the map, the coordinates, the
// mbarrier and a mask of blocks. Those of a store are the map, the coordinates
// and the shared address.
struct Copy {
  int64_t sharedOffset = 0, mbarrierOffset = 0;
  uint8_t rank = 0;
  bool isStore = false, mayBeRemote = false, isMulticast = false;
};

/// The box of one copy, in units of 16 bytes in row-major order.
class Box {
public:
  Box(Warp &warp, unsigned lane, const Instruction &instruction)
      : warp(warp), lane(lane), operands(instruction.operands),
        op(instruction.details<Copy>()),
        access(warp, 1u << lane, "the tensor copy") {}

  /// Finds the block and the units. False after a report.
  bool locate();
  void load();
  void store(Stamp read, Stamp write);

private:
  /// The part of a unit that is within the tensor.
  struct Piece {
    uint64_t address = 0;
    std::byte *data = nullptr;
    unsigned bytes = 0;
  };

  uint32_t sharedAddress(Operand base, int64_t offset) const {
    uint64_t lanes[warpSize];
    warp.readWide(base, lanes);
    return lanes[lane] + offset;
  }
  bool fail(Report::Kind kind, std::string message) {
    warp.fail(kind, lane, std::move(message));
    return false;
  }
  bool checkOperands(const int64_t *start, uint32_t address);
  bool addRow(const int64_t *coordinates);
  template <typename Visit>
  bool forEachGlobalPart(Visit visit);
  std::optional<Stamp> loadInto(Block &target, uint32_t mbarrierOffset);

  Warp &warp;
  const unsigned lane;
  const std::vector<Operand> &operands;
  const Copy op;
  AsyncAccess access;
  TensorMap map;
  Block *block = nullptr;
  const Allocation *allocation = nullptr;
  std::vector<uint32_t> units;
  std::vector<Piece> pieces;
};

bool Box::checkOperands(const int64_t *start, uint32_t address) {
  if (map.rank() != op.rank)
    return fail(Report::Kind::IllegalOperand,
                "the tensor map has rank " + std::to_string(map.rank()) +
                    ", but the copy has " + std::to_string(op.rank));
  if (map.swizzle && map.box[0] * map.elementBytes != map.swizzleBytes())
    return fail(Report::Kind::IllegalOperand,
                "the rows of the box are narrower than its swizzle, for which "
                "the manuals give no layout");
  if (start[0] * map.elementBytes % unitBytes)
    return fail(Report::Kind::Misaligned,
                "the innermost coordinate " + std::to_string(start[0]) +
                    " is not at a multiple of 16 bytes");
  if (int64_t least = *std::min_element(start, start + op.rank);
      op.isStore && least < 0)
    return fail(Report::Kind::IllegalOperand,
                "a tensor store has the negative coordinate " +
                    std::to_string(least));
  if (address % 128)
    return fail(Report::Kind::Misaligned, "the tensor copy's shared address " +
                                              toHex(address) +
                                              " is not a multiple of 128");
  return true;
}

bool Box::addRow(const int64_t *coordinates) {
  uint64_t row = map.address;
  bool isInside = true;
  for (unsigned i = 1; i < op.rank; ++i) {
    isInside &= uint64_t(coordinates[i]) < map.sizes[i];
    row += coordinates[i] * map.strides[i - 1];
  }
  int64_t first = coordinates[0] * map.elementBytes,
          last = first + int64_t(map.box[0]) * map.elementBytes,
          end = map.sizes[0] * map.elementBytes;
  for (int64_t at = first; at < last; at += unitBytes) {
    Piece &piece = pieces.emplace_back();
    if (!isInside || at < 0 || at >= end)
      continue;
    piece.address = row + at;
    piece.bytes = std::min<int64_t>(unitBytes, end - at);
    if (!allocation || !allocation->holds(piece.address, piece.bytes)) {
      allocation = warp.launch.memory.find(piece.address, piece.bytes);
      if (!allocation || allocation->kind == Allocation::Constant ||
          (allocation->device != warp.launch.device &&
           allocation->kind != Allocation::Host))
        return fail(
            Report::Kind::OutOfBounds,
            "the tensor copy reaches global address " + toHex(piece.address) +
                ", at offset " + std::to_string(piece.address - map.address) +
                " of its tensor, which is in no allocation of the device");
    }
    piece.data = allocation->at(piece.address);
  }
  return true;
}

bool Box::locate() {
  const Operand *tensor = &operands[op.isStore ? 0 : 1];
  std::optional<TensorMap> found =
      readTensorMap(warp, lane, warp.values<uint64_t>(*tensor)[lane]);
  if (!found)
    return false;
  map = *found;
  int64_t start[TensorMap::maxRank] = {}, at[TensorMap::maxRank];
  for (unsigned i = 0; i < op.rank; ++i)
    start[i] = warp.values<int32_t>(tensor[1 + i])[lane];
  uint32_t address =
      sharedAddress(operands[op.isStore ? 1 + op.rank : 0], op.sharedOffset);
  block = findBlock(warp, lane, address, op.mayBeRemote);
  if (!block || !checkOperands(start, address))
    return false;

  std::copy(std::begin(start), std::end(start), at);
  // A box that has outgrown shared memory is reported below.
  for (unsigned i = 0;
       i < op.rank && pieces.size() * unitBytes <= block->shared.size();) {
    if (!addRow(at))
      return false;
    for (i = 1; i < op.rank && (at[i] += map.steps[i]) >= start[i] + map.box[i];
         ++i)
      at[i] = start[i];
  }
  units.resize(pieces.size());
  for (uint32_t i = 0; i < units.size(); ++i)
    units[i] = applySwizzle(address + i * unitBytes, map.swizzleBytes()) -
               block->sharedStart;
  return access.checkBounds(*block, units);
}

/// Counts the sectors, and calls `visit(unit, offset, bytes)` on aligned powers
/// of two that make up the pieces, while it is true.
template <typename Visit>
bool Box::forEachGlobalPart(Visit visit) {
  Counters &counters = warp.launch.counters;
  uint64_t lastSector = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece &piece = pieces[i];
    uint64_t sector = piece.address / Shadow::sectorBytes;
    if (piece.bytes && std::exchange(lastSector, sector) != sector) {
      ++(op.isStore ? counters.sectorsWritten : counters.sectorsRead);
      (op.isStore ? counters.distinctSectorsWritten
                  : counters.distinctSectorsRead) +=
          warp.launch.shadow.markSector(sector, op.isStore);
    }
    for (unsigned offset = 0, bytes; offset < piece.bytes; offset += bytes) {
      bytes = std::bit_floor(piece.bytes - offset);
      if (!visit(i, offset, bytes))
        return false;
    }
  }
  return true;
}

std::optional<Stamp> Box::loadInto(Block &target, uint32_t mbarrierOffset) {
  Mbarrier *mbarrier = findMbarrier(
      warp, lane, target.rank * sharedBytesPerRank + mbarrierOffset, true);
  std::optional<Stamp> stamp =
      mbarrier ? mbarrier->completeCopy(warp, lane, units.size() * unitBytes)
               : std::nullopt;
  if (!stamp || !access.writeShared(target, units, *stamp))
    return std::nullopt;
  std::byte fill[unitBytes] = {};
  if (map.fillsWithNaN)
    fillWithPoison(fill, unitBytes);
  for (size_t i = 0; i < units.size(); ++i) {
    std::byte *unit = &target.shared[units[i]];
    const Piece &piece = pieces[i];
    std::memcpy(unit, piece.bytes == unitBytes ? piece.data : fill, unitBytes);
    if (piece.bytes % unitBytes)
      std::memcpy(unit, piece.data, piece.bytes);
  }
  return stamp;
}

void Box::load() {
  std::deque<Block> &blocks = warp.block.cluster.blocks;
  uint32_t mbarrier = sharedAddress(operands[2 + op.rank], op.mbarrierOffset);
  uint32_t ranks = op.isMulticast
                       ? uint16_t(warp.values(operands[3 + op.rank])[lane])
                       : 1u << block->rank;
  if (!ranks || ranks >> blocks.size()) {
    fail(Report::Kind::IllegalOperand, "the multicast's mask " + toHex(ranks) +
                                           " does not suit a cluster of " +
                                           std::to_string(blocks.size()));
    return;
  }
  if (!op.isMulticast && mbarrier / sharedBytesPerRank != block->rank) {
    fail(Report::Kind::IllegalOperand,
         "the tensor copy's mbarrier is not in the block that it writes");
    return;
  }
  // The source has been read once any block has its data. The issuer's own is
  // the one that it will learn of.
  std::optional<Stamp> read;
  for (unsigned rank : Lanes{ranks}) {
    std::optional<Stamp> stamp =
        loadInto(blocks[rank], mbarrier % sharedBytesPerRank);
    if (!stamp)
      return;
    if (!read || rank == warp.block.rank)
      read = stamp;
  }
  forEachGlobalPart([&, stamp = read.value_or(Stamp())](
                        size_t i, unsigned offset, unsigned bytes) {
    return access.readGlobal(pieces[i].address + offset, bytes, stamp);
  });
}

void Box::store(Stamp read, Stamp write) {
  if (!access.readShared(units, read))
    return;
  forEachGlobalPart([&](size_t i, unsigned offset, unsigned bytes) {
    std::byte *to = pieces[i].data + offset;
    const std::byte *from = &block->shared[units[i] + offset];
    bool isSame = std::memcmp(to, from, bytes) == 0;
    std::memcpy(to, from, bytes);
    warp.launch.madeProgress |= !isSame;
    return access.writeGlobal(pieces[i].address + offset, bytes, write, isSame);
  });
}

/// Each thread has two agents, since it may wait for the reads alone. Their
/// clocks count its groups from 1.
struct StoreGroups : Extension {
  struct Thread {
    uint32_t reader = 0, writer = 0;
    uint32_t numCommitted = 0, numRead = 0;
    /// The read of its last store.
    Stamp last;
  };
  Thread threads[warpSize];

  void checkExit(Warp &last) const override {
    for (const Thread &thread : threads)
      if (thread.last.time > thread.numRead)
        last.fail(Report::Kind::EarlyExit, firstLane(last.active),
                  "the block exits while its shared memory may still be read "
                  "by the tensor copy at " +
                      last.launch.describeInstruction(thread.last.instruction) +
                      ", by " + last.launch.describeThread(thread.reader));
  }
};

void runLoad(Warp &warp, const Instruction &instruction) {
  for (unsigned lane : Lanes{warp.active})
    if (Box box(warp, lane, instruction); box.locate())
      box.load();
}

void runStore(Warp &warp, const Instruction &instruction) {
  Launch &launch = warp.launch;
  for (unsigned lane : Lanes{warp.active}) {
    StoreGroups::Thread &thread =
        warp.extensions.get<StoreGroups>().threads[lane];
    if (!thread.reader)
      for (uint32_t *agent : {&thread.reader, &thread.writer})
        *agent =
            launch.addAgent({Agent::TensorStores, warp.firstThread + lane});
    uint32_t group = thread.numCommitted + 1,
             index = launch.program.indexOf(instruction);
    thread.last = {thread.reader, group, index};
    if (Box box(warp, lane, instruction); box.locate())
      box.store(thread.last, {thread.writer, group, index});
  }
}

void runCommit(Warp &warp, const Instruction &) {
  StoreGroups &groups = warp.extensions.get<StoreGroups>();
  for (unsigned lane : Lanes{warp.active})
    ++groups.threads[lane].numCommitted;
}

struct Wait {
  uint32_t numLeft;
  bool isForReads;
};

void runWait(Warp &warp, const Instruction &instruction) {
  auto op = instruction.details<Wait>();
  StoreGroups &groups = warp.extensions.get<StoreGroups>();
  for (unsigned lane : Lanes{warp.active}) {
    StoreGroups::Thread &thread = groups.threads[lane];
    if (!thread.reader || thread.numCommitted <= op.numLeft)
      continue;
    uint32_t group = thread.numCommitted - op.numLeft;
    thread.numRead = std::max(thread.numRead, group);
    acquire(warp, 1u << lane, viewOfAgent(thread.reader, group));
    if (!op.isForReads)
      acquire(warp, 1u << lane, viewOfAgent(thread.writer, group));
  }
}

} // namespace

bool decodeTensorCopy(Decoder &d) {
  if (d.name != "cp" || !d.take("bulk"))
    return false;
  d.requireTarget(90);
  d.require("async");
  if (d.take("commit_group"))
    return d.use(InstructionClass::Synchronization, runCommit);
  if (d.take("wait_group"))
    return d.use(InstructionClass::Synchronization, runWait,
                 Wait{uint32_t(d.immediate(0, UINT32_MAX)), d.take("read")});

  d.require("tensor");
  d.take("tile");
  Copy op;
  op.rank = 1 + d.requireOneOf({"1d", "2d", "3d", "4d", "5d"});
  unsigned destination =
      d.requireOneOf({"global", "shared::cluster", "shared::cta"});
  op.isStore = destination == 0;
  op.mayBeRemote = destination == 1;
  if (op.isStore) {
    d.require("shared::cta");
    d.require("bulk_group");
    d.tensorAddress(op.rank);
    op.sharedOffset = d.address(Space::Shared).offset;
  } else {
    if (!op.mayBeRemote)
      d.requireVersion(86);
    d.require("global");
    d.require("mbarrier::complete_tx::bytes");
    op.sharedOffset = d.address(Space::Shared).offset;
    d.tensorAddress(op.rank);
    op.mbarrierOffset = d.address(Space::Shared).offset;
    op.isMulticast = op.mayBeRemote && d.take("multicast::cluster");
    if (op.isMulticast)
      d.source(Type::B16);
  }
  if (d.take("L2::cache_hint"))
    d.source(Type::B64);
  return d.use(InstructionClass::Memory, op.isStore ? runStore : runLoad, op);
}

} // namespace kernelc::sim
