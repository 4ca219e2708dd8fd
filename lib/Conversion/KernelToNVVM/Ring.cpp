//===- Ring.cpp - Stages that pass between warps --------------------------===//

#include "Ring.h"

#include "Dialect/KernelGPU/IR/Ops.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

Ring::Ring(CodeBuilder &b, Value barriers, int64_t stages, int64_t waitSeconds)
    : b(b), barriers(barriers), stages(stages), waitSeconds(waitSeconds) {
  // A new barrier counts the phase before its first as ended, so the first lap
  // finds every stage free.
  Values initial(6, b.i32(0));
  initial[1] = b.i32(1);
  cursors = b.storeWords(initial);
}

Value Ring::getFullBarrier(Value stage, Value rank) const {
  return b.offsetPointer(rank ? mapToBlock(b, barriers, rank) : barriers, stage,
                         kStageBarrierBytes);
}

void Ring::initialize(int64_t senders, int64_t releases) const {
  for (int64_t stage = 0; stage < stages; ++stage) {
    Value full = getFullBarrier(b.i32(stage));
    initBarrier(b, full, senders);
    initBarrier(b, b.offsetPointer(full, b.i32(kEmptyOffset), 1), releases);
  }
}

std::pair<Value, Value> Ring::advance(Cursor cursor, Value condition) const {
  auto locate = [&](int64_t word) {
    return b.offsetPointer(cursors,
                           b.i64(2 * static_cast<int64_t>(cursor) + word), 8);
  };
  Value stage = LLVM::LoadOp::create(b, b.getI32Type(), locate(0));
  Value next = b.select(condition, b.add(stage, 1), stage);
  // A count that wraps round with its word is cheaper than two that are kept.
  if (llvm::isPowerOf2_64(stages)) {
    LLVM::StoreOp::create(b, next, locate(0));
    Value lap = b.add(b.udiv(stage, b.i32(stages)), cursor == Cursor::Fill);
    return {b.urem(stage, b.i32(stages)), b.urem(lap, b.i32(2))};
  }
  Value parity = LLVM::LoadOp::create(b, b.getI32Type(), locate(1));
  Value wraps = b.equals(next, stages);
  LLVM::StoreOp::create(b, b.select(wraps, b.i32(0), next), locate(0));
  Value toggle = b.castInteger(wraps, b.getI32Type(), /*isSigned=*/false);
  LLVM::StoreOp::create(b, b.binary<arith::XOrIOp>(parity, toggle), locate(1));
  return {stage, parity};
}

Value Ring::await(Cursor cursor, int64_t offset) const {
  auto [stage, parity] = advance(cursor);
  waitForPhase(b, b.offsetPointer(getFullBarrier(stage), b.i32(offset), 1),
               parity, waitSeconds);
  return stage;
}

void Ring::release(Value condition, Value signals, Value rank) const {
  Value stage = advance(Cursor::Release, condition).first;
  Value empty =
      b.offsetPointer(getFullBarrier(stage, rank), b.i32(kEmptyOffset), 1);
  emitWarpBarrier(b);
  arrive(b, empty, b.both(condition, signals), /*isMapped=*/bool(rank));
}
