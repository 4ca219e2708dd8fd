//===- Programs.cpp - Which warps run which programs ----------------------===//

#include "GridLowering.h"

#include "Dialect/KernelGPU/Analysis/HostExtents.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

namespace frames = kernelc::abi::gpu;

/// Barrier 0 is that of the whole block.
constexpr int64_t kConsumerBarrier = 1;
/// Each of two warpgroups waits for its turn at one of its own.
constexpr int64_t kFirstTurnBarrier = 2;

constexpr int64_t kWarpgroupThreads = kWarpgroupWarps * kWarpSize;
constexpr int64_t kRegistersOfMultiprocessor = 65536;
constexpr int64_t kMaxRegisters = 255;
/// The producer of a pair works out two programs.
constexpr int64_t kProducerRegisters = 24;
constexpr int64_t kPairedProducerRegisters = 40;
constexpr int64_t kRegisterGranule = 8;

constexpr int64_t kQueueStages = 2;
static_assert(kQueueStages * (kStageBarrierBytes + frames::kWordBytes) <=
              kQueueBytes);

static bool hasProducer(GridOp grid) {
  return &getConsumerBlock(grid) != grid.getBody();
}

bool gpu::runsInLoop(GridOp grid) {
  return grid->hasAttr(kScheduleAttr) ||
         getNumberAttr(grid, kWorkspaceAttr) != 0 ||
         !llvm::all_of(grid.getExtents(), [](Value extent) {
           return getHostExtent(extent).has_value();
         });
}

int64_t gpu::countThreads(GridOp grid) {
  return kWarpSize * getNumberAttr(grid, kWarpsAttr) +
         (hasProducer(grid) ? kWarpgroupThreads : 0);
}

//===----------------------------------------------------------------------===//
// Barriers
//===----------------------------------------------------------------------===//

void GridLowering::synchronize() {
  if (hasProducer(grid))
    syncAtNamedBarrier(b, b.i32(kConsumerBarrier),
                       countThreads(grid) - kWarpgroupThreads);
  else
    emitBarrier(b);
}

void GridLowering::takeTurn() {
  Value group = b.udiv(warp, b.i32(kWarpgroupWarps));
  syncAtNamedBarrier(b, b.add(group, kFirstTurnBarrier), 2 * kWarpgroupThreads);
}

void GridLowering::passTurn() {
  Value group = b.udiv(warp, b.i32(kWarpgroupWarps));
  arriveAtNamedBarrier(b, b.sub(b.i32(kFirstTurnBarrier + 1), group),
                       2 * kWarpgroupThreads);
}

void GridLowering::openChannels() {
  auto channels = grid.getBody()->getOps<ChannelOp>();
  if (channels.empty())
    return;
  int64_t offset = getNumberAttr(grid, kBarriersAttr);
  if (hasSchedule(grid, kQueuedSchedule))
    queue.emplace(b, getSharedMemory(offset), kQueueStages, module.waitSeconds);
  offset += kQueueBytes;
  for (ChannelOp channel : channels) {
    auto stages = static_cast<int64_t>(channel.getStages());
    set(channel, getAllocation(channel));
    rings.try_emplace(channel, b, getSharedMemory(offset), stages,
                      module.waitSeconds);
    offset += stages * kStageBarrierBytes;
  }

  int64_t warps = getNumberAttr(grid, kWarpsAttr);
  b.ifThen(isLeader(), [&] {
    if (queue)
      queue->initialize(1, warps);
    for (ChannelOp channel : channels) {
      int64_t blocks = channel.getMulticast() ? 2 : 1;
      getRing(channel).initialize(blocks, blocks * warps);
    }
    publishBarriers(b);
  });
  if (getClusterSize(grid) > 1)
    emitClusterBarrier(b);
  else
    emitBarrier(b);
}

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

Values GridLowering::getPoint(Value number) {
  Values point = getAll(grid.getExtents());
  for (size_t axis = point.size(); axis-- > 0;) {
    Value extent = point[axis];
    point[axis] = axis ? b.urem(number, extent) : number;
    number = b.udiv(number, extent);
  }
  return point;
}

/// The two blocks of a cluster run an even program and the one after it.
void GridLowering::lower(PartnerOp op) {
  Value other = b.binary<arith::XOrIOp>(program, b.i64(1));
  set(op.getExists(), b.anyLane(hasPartner));
  bind(op.getPoint(), getPoint(b.select(hasPartner, other, program)));
}

/// The producer draws each number, and passes it on to the consumers.
Value GridLowering::takeFromQueue(bool isProducer) {
  Type word = b.getI64Type();
  Value stage = isProducer ? queue->awaitFree() : queue->awaitFull();
  Value slot =
      b.offsetPointer(getSharedMemory(getNumberAttr(grid, kBarriersAttr) +
                                      kQueueStages * kStageBarrierBytes),
                      stage, frames::kWordBytes);
  auto draw = [&] {
    Value counter = b.offsetPointer(loadAddress(frames::Workspace),
                                    b.i64(-frames::kBufferAlignment), 1);
    Value drawn = LLVM::AtomicRMWOp::create(
        b, LLVM::AtomicBinOp::add, counter, b.i64(1),
        LLVM::AtomicOrdering::monotonic, getScope(counter));
    Value number = b.add(drawn, b.castInteger(readNumBlocks(b), word));
    storeVector(b, slot, number);
    arrive(b, queue->getFullBarrier(stage));
    return unpackWord(b, number, b.getI32Type());
  };
  Value isFirstLane = b.equals(getLane(), 0);
  Values halves = isProducer ? b.ifElse(isFirstLane, draw,
                                        [&] { return Values(2, b.i32(0)); })
                             : loadVector(b, slot, b.getI32Type(), 2);
  for (Value &half : halves)
    half = makeUniform(b, half);
  if (!isProducer)
    queue->release(Value(), isFirstLane);
  return packWord(b, halves);
}

void GridLowering::runPrograms(Block &body, bool isProducer) {
  auto runProgram = [&](Value number) {
    program = number;
    coordinates = getPoint(number);
    bind(grid.getBody()->getArguments(), coordinates);
    for (Operation &op : body) {
      if (!isa<ChannelOp>(op) && !op.hasTrait<OpTrait::IsTerminator>())
        lowerOp(&op);
    }
  };
  Type word = b.getI64Type();
  Value block = b.castInteger(readBlockId(b), word);
  if (!runsInLoop(grid))
    return runProgram(b.add(loadWord(frames::FirstProgram, word), block));

  Value programs = b.i64(1);
  for (Value extent : getAll(grid.getExtents()))
    programs = b.mul(programs, b.max(extent, b.i64(0)));
  b.whileLoop(
      block,
      [&](ArrayRef<Value> number) {
        return Values{b.less(number[0], programs), number[0]};
      },
      [&](ArrayRef<Value> number) {
        hasPartner =
            b.less(b.binary<arith::XOrIOp>(number[0], b.i64(1)), programs);
        runProgram(number[0]);
        // The next program takes over the block's memory.
        if (!isProducer && holds<AllocOp, ScratchOp>())
          synchronize();
        return Values{
            queue ? takeFromQueue(isProducer)
                  : b.add(number[0], b.castInteger(readNumBlocks(b), word))};
      });
}

void GridLowering::runConsumers() {
  // The second warpgroup hands out the first turn, and the first takes the
  // last.
  bool hasTurns = holds<TakeTurnOp>();
  Value isFirst = hasTurns ? b.less(warp, b.i32(kWarpgroupWarps)) : Value();
  if (hasTurns)
    b.ifThen(b.negate(isFirst), [&] { passTurn(); });
  runPrograms(getConsumerBlock(grid), /*isProducer=*/false);
  if (hasTurns)
    b.ifThen(isFirst, [&] { takeTurn(); });
  if (holds<BulkStoreOp>())
    waitForStores(b, 0);
}

void GridLowering::runBlock(LLVM::LLVMFuncOp function) {
  openChannels();
  if (!hasProducer(grid))
    return runConsumers();

  int64_t groups = countThreads(grid) / kWarpgroupThreads;
  int64_t atEntry =
      llvm::alignDown(kRegistersOfMultiprocessor / countThreads(grid) /
                          getNumberAttr(grid, kBlocksAttr),
                      kRegisterGranule);
  int64_t kept =
      getClusterSize(grid) == 1 ? kProducerRegisters : kPairedProducerRegisters;
  bool rebalances = atEntry < kMaxRegisters;
  if (rebalances)
    setEntryRegisters(function, atEntry);
  int64_t warps = getNumberAttr(grid, kWarpsAttr);
  b.ifElse(
      b.less(warp, b.i32(warps)),
      [&] {
        if (rebalances)
          takeRegisters(
              b, llvm::alignDown((groups * atEntry - kept) / (groups - 1),
                                 kRegisterGranule));
        runConsumers();
        return Values();
      },
      [&] {
        if (rebalances)
          giveUpRegisters(b, kept);
        b.ifThen(b.equals(warp, warps), [&] {
          runPrograms(
              cast<RolesOp>(grid.getBody()->back()).getProducer().front(),
              /*isProducer=*/true);
        });
        return Values();
      });
  if (getClusterSize(grid) == 1)
    return;
  setClusterSize(function, getClusterSize(grid));
  // The partner may still release stages here.
  emitClusterBarrier(b);
}
