//===- Transfers.cpp - Channels and bulk stores ---------------------------===//

#include "Buffers.h"

#include "Dialect/KernelGPU/Analysis/Windows.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

using kernelc::abi::gpu::kMappedExtentLimit;

namespace {

/// The boxes of `rows` rows and one panel that make up a ref.
class Boxes {
public:
  Boxes(GridLowering &grid, Value ref, int64_t rows, int64_t panelBytes);

  /// The one that starts at this position of the ref.
  Box get(Value row, Value column, Value buffer) const;

private:
  CodeBuilder &b;
  int64_t rowDim;
  Box first;
};

} // namespace

Boxes::Boxes(GridLowering &grid, Value ref, int64_t rows, int64_t panelBytes)
    : b(grid.b) {
  ArrayWindow window = *ArrayWindow::match(ref);
  rowDim = window.rowDim;
  first.map = grid.getTensorMap(
      {window.array.getArgNumber(), rowDim, rows, panelBytes});
  for (ArrayRef<OpFoldResult> terms : window.offsets) {
    Value sum = b.i64(0);
    Interval bounds = Interval::point(0);
    for (OpFoldResult term : terms) {
      auto value = dyn_cast<Value>(term);
      sum = b.add(value ? grid.getScalar(value)
                        : b.i64(*getConstantIntValue(term)),
                  sum);
      bounds = bounds + grid.ranges.get(term);
    }
    // From there on a window is wholly outside the array.
    if (bounds.min < -kMappedExtentLimit)
      sum = b.max(sum, b.i64(-kMappedExtentLimit));
    if (bounds.max > kMappedExtentLimit)
      sum = b.min(sum, b.i64(kMappedExtentLimit));
    first.coordinates.push_back(b.castInteger(sum, b.getI32Type()));
  }
}

Box Boxes::get(Value row, Value column, Value buffer) const {
  Box box{first.map, first.coordinates, buffer};
  box.coordinates[rowDim] = b.add(box.coordinates[rowDim], row);
  box.coordinates.back() = b.add(box.coordinates.back(), column);
  return box;
}

//===----------------------------------------------------------------------===//
// Channels
//===----------------------------------------------------------------------===//

static Value getBuffer(GridLowering &grid, TypedValue<ChannelType> channel,
                       Value stage, size_t position) {
  CodeBuilder &b = grid.b;
  ChannelType type = channel.getType();
  return b.offsetPointer(
      b.offsetPointer(grid.getScalar(channel), stage, type.getBytes()),
      b.i32(type.getOffset(position)), 1);
}

/// If `isCommon` holds, each block of the pair loads half the boxes for both.
/// Returns whether they do.
static Value loadRef(GridLowering &grid, Value ref, BufferType type,
                     Value buffer, Value barrier, Value isCommon) {
  CodeBuilder &b = grid.b;
  ArrayRef<int64_t> shape = cast<RefType>(ref.getType()).getShape();
  Swizzle swizzle = type.getSwizzle().getValue();
  int64_t width = swizzle.getAtom()[1];

  // Panels are whole already, so halving those takes no more boxes.
  Coordinates half(2, 0);
  if (isCommon && shape[1] % (2 * width) == 0)
    half[1] = shape[1] / 2;
  else if (isCommon && shape[0] % (2 * kPanelAtomRows) == 0)
    half[0] = shape[0] / 2;
  int64_t rows = kMaxBoxRows;
  while ((shape[0] - half[0]) % rows != 0)
    rows -= kPanelAtomRows;

  Boxes boxes(grid, ref, rows, *type.getPanelBytes());
  auto getBytes = [&](ArrayRef<int64_t> position) {
    return getElementBytes(type.getElementType()) *
           swizzle.getOffset(type.getShape(), position);
  };
  auto loadPart = [&](ArrayRef<int64_t> skipped, Value part, bool toBoth) {
    for (int64_t column = 0; column < shape[1] - skipped[1]; column += width) {
      for (int64_t row = 0; row < shape[0] - skipped[0]; row += rows) {
        Value offset =
            b.add(b.mul(part, getBytes(skipped)), getBytes({row, column}));
        loadBox(b,
                boxes.get(b.add(b.mul(part, skipped[0]), row),
                          b.add(b.mul(part, skipped[1]), column),
                          b.offsetPointer(buffer, offset, 1)),
                barrier, toBoth);
      }
    }
    return Values();
  };
  auto loadAll = [&] { return loadPart({0, 0}, b.i32(0), /*toBoth=*/false); };
  if (half[0] + half[1] == 0) {
    loadAll();
    return b.zero(b.getI1Type());
  }
  b.ifElse(
      isCommon,
      [&] { return loadPart(half, readClusterRank(b), /*toBoth=*/true); },
      loadAll);
  return isCommon;
}

static void startTransfers(GridLowering &grid, SendOp op, Value stage) {
  CodeBuilder &b = grid.b;
  const Ring &ring = grid.getRing(op.getChannel());
  Value barrier = ring.getFullBarrier(stage);
  int64_t bytes = 0;
  for (Value ref : op.getRefs()) {
    auto type = cast<RefType>(ref.getType());
    bytes += ShapedType::getNumElements(type.getShape()) *
             getElementBytes(type.getElementType());
  }
  arriveExpecting(b, barrier, bytes);
  Value sharesAny = b.zero(b.getI1Type());
  for (auto [position, ref, type] :
       llvm::enumerate(op.getRefs(), op.getChannel().getType().getBuffers())) {
    Value isCommon = op.getCommon().empty()
                         ? Value()
                         : grid.getScalar(op.getCommon()[position]);
    Value shares = loadRef(grid, ref, type,
                           getBuffer(grid, op.getChannel(), stage, position),
                           barrier, isCommon);
    sharesAny = b.binary<arith::OrIOp>(shares, sharesAny);
  }
  if (op.getCommon().empty())
    return;
  // The partner must not release this stage before this block has seen it
  // free. If no transfer of ours holds it back, the second arrival does.
  Value holdsBack = b.both(grid.hasPartner, b.negate(sharesAny));
  Value rank = b.binary<arith::XOrIOp>(
      readClusterRank(b),
      b.castInteger(holdsBack, b.getI32Type(), /*isSigned=*/false));
  arrive(b, ring.getFullBarrier(stage, rank), Value(), /*isMapped=*/true);
}

/// A whole warp waits, which lets ptxas keep its scalars in uniform registers.
void gpu::lowerSend(GridLowering &grid, SendOp op) {
  CodeBuilder &b = grid.b;
  b.ifThen(op->getParentOfType<RolesOp>() ? Value() : b.equals(grid.warp, 0),
           [&] {
             Value stage = grid.getRing(op.getChannel()).awaitFree();
             b.ifThen(electLane(b), [&] { startTransfers(grid, op, stage); });
           });
}

void gpu::lowerReceive(GridLowering &grid, ReceiveOp op) {
  Value stage = grid.getRing(op.getChannel()).awaitFull();
  for (auto [position, buffer] : llvm::enumerate(op.getBuffers()))
    grid.set(buffer,
             {getBuffer(grid, op.getChannel(), stage, position), stage});
}

void gpu::lowerRelease(GridLowering &grid, ReleaseOp op) {
  CodeBuilder &b = grid.b;
  const Ring &ring = grid.getRing(op.getChannel());
  Value condition =
      op.getCondition() ? grid.getScalar(op.getCondition()) : Value();
  Value lane = grid.getLane();
  if (!op.getChannel().getDefiningOp<ChannelOp>().getMulticast())
    return ring.release(condition, b.equals(lane, 0));
  // A lane tells each block. A block whose partner has finished speaks for
  // both.
  Value rank =
      b.select(grid.hasPartner, b.binary<arith::AndIOp>(lane, b.i32(1)),
               readClusterRank(b));
  ring.release(condition, b.less(lane, b.i32(2)), rank);
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// Where each lane points for a `stmatrix` of 16 rows and 16 columns.
static Layout getAddressLayout(size_t warpBits) {
  SmallVector<Bit> bits = {{0, 1}, {0, 2}, {0, 4}, {0, 8}, {1, kMmaColumns}};
  for (size_t bit = 0; bit < warpBits; ++bit)
    bits.push_back({0, kMmaRows << bit});
  return {2, bits};
}

void gpu::lowerBulkStore(GridLowering &grid, BulkStoreOp op) {
  CodeBuilder &b = grid.b;
  Layout layout = getLayout(op.getTile().getType());
  Slots slots = getSlots(op.getTile().getType());
  BufferType type = op.getStageType();
  int64_t width = type.getShape()[1];
  Value memory = grid.getAllocation(op);
  BufferAddresses addresses(grid, type, memory,
                            getAddressLayout(layout.getWarpBits().size()));
  Boxes boxes(grid, op.getRef(), kMmaRows, *type.getPanelBytes());
  Value own =
      b.offsetPointer(memory, grid.warp, kMmaRows * *type.getPanelBytes());

  auto stages = static_cast<int64_t>(op.getStages());
  int64_t piece = 0;
  for (int64_t number = 0; number < slots.size(); ++number) {
    Coordinates start = slots[number];
    if (start[0] % kMmaRows != 0 || start[1] % width != 0)
      continue;
    if (piece == 0 || piece >= stages) {
      waitForStores(b, piece == 0 ? 0 : stages - 1);
      emitWarpBarrier(b);
    }
    Value stage = b.i32(piece++ % stages * type.getBytes());
    for (int64_t column = 0; column < width; column += 2 * kMmaColumns) {
      Values words;
      for (int64_t right : {column, column + kMmaColumns})
        for (int64_t down : {int64_t{0}, kMmaRows / 2})
          words.push_back(packWord(
              b,
              grid.get(op.getTile())
                  .slice(*slots.find({start[0] + down, start[1] + right}), 2)));
      storeMatrices(
          b, b.offsetPointer(addresses.getPointer({0, column}), stage, 1),
          words);
    }
    emitProxyFence(b);
    emitWarpBarrier(b);
    b.ifThen(electLane(b), [&] {
      storeBox(b, boxes.get(b.add(grid.getWarpOrigin(layout, 0), start[0]),
                            b.add(grid.getWarpOrigin(layout, 1), start[1]),
                            b.offsetPointer(own, stage, 1)));
    });
  }
}
