//===- Remarks.cpp - Tells a kernel's author why it is slow ---------------===//

#include "Remarks.h"

#include "Dialect/KernelCPU/Analysis/Accesses.h"
#include "KernelLowering.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

static constexpr StringLiteral kScatteredAttr = "kernel_cpu.scattered";

/// The L2 cache of a recent server core. Code is not compiled for one model, so
/// this cannot be the host's.
static constexpr int64_t kCacheBytes = 1 << 20;
/// Beside a nest with this many times its elements, a nest costs little however
/// it moves them.
static constexpr int64_t kMinorShare = 16;

void cpu::markScattered(Operation *access) {
  access->setAttr(kScatteredAttr, UnitAttr::get(access->getContext()));
}

namespace {
class Remarks {
public:
  explicit Remarks(VectorTarget target) : target(target) {}

  void checkAccess(AccessOpInterface access);
  void checkCache(GridOp grid);
  void checkRegisters(FusionOp fusion);
  void checkLanes(MapOp map);

private:
  /// Peeling and fusing copy ops, and the author wrote only one.
  void emit(Location location, const Twine &text) {
    auto message = StringAttr::get(location.getContext(), text);
    if (emitted.insert({location, message}).second)
      emitRemark(location) << message.getValue();
  }

  VectorTarget target;
  DenseSet<std::pair<Location, StringAttr>> emitted;
};
} // namespace

//===----------------------------------------------------------------------===//
// Gathers and scatters
//===----------------------------------------------------------------------===//

static int64_t countElements(FusionOp fusion) {
  return fusion ? ShapedType::getNumElements(fusion.getDomain()) : 0;
}

/// Whether a much larger nest runs at least as often as `access`.
static bool isMinor(Operation *access) {
  int64_t elements = countElements(access->getParentOfType<FusionOp>());
  Operation *loop = access;
  while (!isa<LoopLikeOpInterface, GridOp>(loop))
    loop = loop->getParentOp();
  return loop
      ->walk([&](FusionOp fusion) {
        return countElements(fusion) / kMinorShare >= elements
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

void Remarks::checkAccess(AccessOpInterface access) {
  // An atomic takes one element at a time wherever they are.
  if (!access->hasAttr(kScatteredAttr) || !isa<LoadOp, StoreOp>(*access) ||
      isMinor(access))
    return;
  StringRef what = isa<LoadOp>(*access)
                       ? "this gathers, one element at a time: "
                       : "this scatters, one element at a time: ";
  if (!access.getIndices().empty())
    emit(access.getLoc(), what + "its indices are not known to be consecutive "
                                 "along the last dimension");
  // A pack pays once for what the dot then reads many times.
  else if (!access->getParentOfType<PackOp>())
    emit(access.getLoc(),
         what + "it is transposed or strided, so neighbours in a row of the "
                "tile are not neighbours in memory");
}

//===----------------------------------------------------------------------===//
// The cache
//===----------------------------------------------------------------------===//

static int64_t getBufferBytes(Operation *op) {
  if (auto pack = dyn_cast<PackOp>(op))
    return pack.getBytes();
  auto scratch = dyn_cast<ScratchOp>(op);
  if (!scratch)
    return 0;
  RefType type = scratch.getType();
  int64_t bytes = ShapedType::getNumElements(type.getShape()) *
                  getElementBytes(type.getElementType());
  if (auto loop = dyn_cast<RowLoopOp>(op->getParentOp()))
    return bytes / loop.getRows() * loop.getStep();
  return bytes;
}

void Remarks::checkCache(GridOp grid) {
  int64_t total = grid->getAttrOfType<IntegerAttr>(kArenaBytesAttr).getInt() -
                  kBufferSlackBytes;
  if (total <= kCacheBytes)
    return;
  Operation *largest = grid;
  grid.walk([&](Operation *op) {
    if (getBufferBytes(op) > getBufferBytes(largest))
      largest = op;
  });
  emit(largest->getLoc(),
       llvm::formatv("this tile leaves the cache: it takes {0} KiB of the {1} "
                     "KiB that a program keeps at once, and an L2 cache holds "
                     "about {2} KiB; use smaller blocks",
                     getBufferBytes(largest) / 1024, total / 1024,
                     kCacheBytes / 1024));
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

/// The most vectors that are waiting for a user while `consumer` is computed.
/// Loads, constants and what is broadcast need no register: an instruction can
/// take them from memory.
static int64_t countLiveVectors(Operation *consumer) {
  SmallVector<Operation *> order = getTileProducers(consumer);
  order.push_back(consumer);
  DenseSet<Value> live;
  size_t most = 0;
  for (Operation *op : llvm::reverse(order)) {
    for (Value result : op->getResults())
      live.erase(result);
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp();
          isTileType(operand.getType()) && producer &&
          producer->getNumOperands() != 0 && isElementwise(producer))
        live.insert(operand);
    most = std::max<size_t>(most, live.size());
  }
  return static_cast<int64_t>(most);
}

void Remarks::checkRegisters(FusionOp fusion) {
  for (Operation &op : *fusion.getBody()) {
    // What an anchor reads is counted for the store of its result.
    if (!isa<StoreOp>(op))
      continue;
    if (int64_t live = countLiveVectors(&op); live > target.registers)
      emit(op.getLoc(),
           llvm::formatv("tiles leave the registers: computing this one needs "
                         "{0} at once, and there are {1} vector registers",
                         live, target.registers));
  }
}

void Remarks::checkLanes(MapOp map) {
  if (needsSingleLane(map))
    return emit(map.getLoc(),
                "this map runs one element at a time: it prints, traces, or "
                "has an atomic in a while loop");
  map.walk([&](LoopLikeOpInterface loop) {
    int64_t needed = 0;
    // A vector has a lane for each 32 bits of a register.
    for (Type type : loop.getInits().getTypes())
      needed += getElementBytes(type) > 4 ? 2 : 1;
    if (needed > target.registers)
      emit(loop->getLoc(),
           llvm::formatv("the state of this loop leaves the registers: it "
                         "needs {0} vector registers, and there are {1}",
                         needed, target.registers));
  });
}

void cpu::remarkOnSlowPaths(FuncOp func, VectorTarget target, bool unitStride) {
  if (!unitStride)
    emitRemark(func.getLoc())
        << "this variant gathers and scatters all its arrays, one element at a "
           "time: it is for calls in which the last dimension of some array is "
           "not contiguous";
  Remarks remarks(target);
  for (GridOp grid : func.getOps<GridOp>()) {
    if (unitStride)
      grid.walk([&](AccessOpInterface access) { remarks.checkAccess(access); });
    remarks.checkCache(grid);
    grid.walk([&](FusionOp fusion) { remarks.checkRegisters(fusion); });
    grid.walk([&](MapOp map) { remarks.checkLanes(map); });
  }
}
