//===- UseBuffers.cpp - Exchange tiles through buffers --------------------===//

#include "Dialect/Kernel/Analysis/Refs.h"
#include "Dialect/KernelGPU/Analysis/Alignment.h"
#include "Dialect/KernelGPU/Analysis/Anchors.h"
#include "Dialect/KernelGPU/Analysis/Banks.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"

#include <numeric>

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_USEBUFFERSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

static Fragments getFragments(DotOp dot, unsigned operand) {
  return {getLayout(dot.getType()),
          dot.getType().getShape(),
          {operand == 1,
           operand == 1 ? dot.getRhsTransposed() : dot.getLhsTransposed(),
           getElementBytes(dot.getLhs().getType().getElementType())},
          usesTensorCores(dot)};
}

/// Whether the user cannot take its operand from the registers that hold it.
static bool needsBuffer(OpOperand &use) {
  auto dot = dyn_cast<DotOp>(use.getOwner());
  if (!dot || use.getOperandNumber() > 1)
    return isa<ConvertOp>(use.getOwner());
  return use.getOperandNumber() == 1 || !usesTensorCores(dot) ||
         getFragments(dot, 0).layout != getLayout(use.get().getType());
}

/// The swizzle that lets warpgroups read `tile`, if they will.
static std::optional<Swizzle> choosePanels(RankedTensorType tile,
                                           ArrayRef<OpOperand *> uses) {
  int64_t elementBytes = getElementBytes(tile.getElementType());
  int64_t run = tile.getShape().back();
  bool isWanted = false;
  for (OpOperand *use : uses) {
    auto dot = dyn_cast<DotOp>(use->getOwner());
    if (!dot || !usesTensorCores(dot))
      continue;
    std::optional<int64_t> columns = getColumnsOfWarpgroup(
        getLayout(dot.getType()), dot.getType().getShape());
    isWanted |= columns.has_value();
    if (columns && use->getOperandNumber() == 1 && !dot.getRhsTransposed())
      run = std::gcd(run, *columns);
  }
  std::optional<int64_t> panel = choosePanelBytes(run * elementBytes);
  if (!isWanted || !panel)
    return std::nullopt;
  return getPanelSwizzle(*panel, elementBytes);
}

static BufferType chooseBuffer(RankedTensorType tile,
                               ArrayRef<OpOperand *> uses, bool hasWarpgroups) {
  int64_t elementBytes = getElementBytes(tile.getElementType());
  BufferAccess writer{getLayout(tile), Coordinates(tile.getShape())};
  Coordinates shape = Slots(writer.layout, writer.shape).getCoverage();

  // A dot reads the buffer most often, so the first one decides the swizzle.
  std::optional<BufferUse> deciding;
  bool isForDot = false;
  for (OpOperand *use : uses) {
    auto dot = dyn_cast<DotOp>(use->getOwner());
    BufferUse candidate{
        writer,
        {getLayout(use->getOwner()->getResult(0).getType()), writer.shape},
        elementBytes};
    BufferAccess &reader = candidate.reader;
    if (dot) {
      Fragments fragments = getFragments(dot, use->getOperandNumber());
      reader = {fragments.layout, fragments.getPaddedShape(dot.getDepth())};
    }
    Coordinates coverage = Slots(reader.layout, reader.shape).getCoverage();
    for (auto [extent, needed] : llvm::zip_equal(shape, coverage))
      extent = std::max(extent, needed);
    if (dot && usesTensorCores(dot)) {
      if (auto load = MatrixLoad::match(reader.layout, tile.getRank() - 1,
                                        elementBytes)) {
        reader = {load->getAddressLayout(reader.layout), coverage};
        candidate.keepsRows = true;
      }
    }
    if (!deciding || (dot && !isForDot))
      deciding = candidate;
    isForDot |= bool(dot);
  }

  std::optional<Swizzle> panels =
      hasWarpgroups ? choosePanels(tile, uses) : std::nullopt;
  Swizzle swizzle = panels ? *panels : chooseSwizzle(*deciding);
  for (auto [extent, atom] : llvm::zip_equal(shape, swizzle.getAtom()))
    extent = llvm::alignTo(extent, atom);
  MLIRContext *context = tile.getContext();
  return BufferType::get(context, shape, tile.getElementType(),
                         SwizzleAttr::get(context, swizzle));
}

static bool canCopyAsync(LoadOp load, BufferType buffer,
                         const GridMemory &memory) {
  Value ref = load.getRef();
  if (!load.coversWholeRef() || isPrivateRef(ref) || memory.isWritten(ref))
    return false;
  return getCopyWidth(ref, getLayout(load.getType()), buffer) *
             getElementBytes(buffer.getElementType()) >=
         kMinCopyBytes;
}

/// Returns a buffer that holds `tile` by the time any of `uses` runs.
static Value fillBuffer(Value tile, ArrayRef<OpOperand *> uses,
                        const GridMemory &memory, bool hasWarpgroups) {
  ImplicitLocOpBuilder builder(tile.getLoc(), tile.getContext());
  builder.setInsertionPointAfterValue(tile);
  auto buffer = AllocOp::create(
      builder, chooseBuffer(cast<RankedTensorType>(tile.getType()), uses,
                            hasWarpgroups));
  auto load = tile.getDefiningOp<LoadOp>();
  if (!load || !tile.hasNUses(uses.size()) ||
      !canCopyAsync(load, buffer.getType(), memory)) {
    WriteOp::create(builder, tile, buffer);
    return buffer;
  }

  CopyAsyncOp::create(
      builder, load.getRef(), buffer,
      LayoutAttr::get(builder.getContext(), getLayout(tile.getType())));
  builder.setInsertionPoint(
      load->getBlock()->findAncestorOpInBlock(*uses.front()->getOwner()));
  CommitOp::create(builder);
  WaitOp::create(builder, ValueRange(buffer), 0);
  return buffer;
}

static void useBuffers(GridOp grid, bool hasWarpgroups) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> buffered;
  SmallVector<Operation *> users;
  grid.walk([&](Operation *op) {
    if (!isa<DotOp, ConvertOp>(op))
      return;
    users.push_back(op);
    for (OpOperand &use : op->getOpOperands())
      if (needsBuffer(use))
        buffered[use.get()].push_back(&use);
  });

  GridMemory memory(grid);
  DenseMap<OpOperand *, Value> buffers;
  SmallVector<Operation *> loads;
  for (auto &[tile, uses] : buffered) {
    Value buffer = fillBuffer(tile, uses, memory, hasWarpgroups);
    for (OpOperand *use : uses)
      buffers[use] = buffer;
    if (auto load = tile.getDefiningOp<LoadOp>())
      loads.push_back(load);
  }

  IRRewriter rewriter(grid.getContext());
  for (Operation *op : users) {
    rewriter.setInsertionPoint(op);
    auto getOperand = [&](unsigned i) {
      return buffers.lookup_or(&op->getOpOperand(i), op->getOperand(i));
    };
    if (auto dot = dyn_cast<DotOp>(op))
      rewriter.replaceOpWithNewOp<MultiplyOp>(
          dot, dot.getType(), getOperand(0), getOperand(1), dot.getAcc(),
          dot.getDepth(), dot.getLhsTransposed(), dot.getRhsTransposed(),
          dot.getLhsUnsigned(), dot.getRhsUnsigned(), usesTensorCores(dot));
    else
      rewriter.replaceOpWithNewOp<ReadOp>(op, op->getResult(0).getType(),
                                          getOperand(0));
  }
  for (Operation *load : loads)
    if (load->use_empty())
      load->erase();
}

namespace {
struct UseBuffers : gpu::impl::UseBuffersPassBase<UseBuffers> {
  using Base::Base;

  void runOnOperation() override {
    WalkResult walk = getOperation().walk([](DotOp dot) -> WalkResult {
      if (hasLayout(dot.getType()) &&
          llvm::all_of(dot.getOperandTypes(), hasLayout))
        return WalkResult::advance();
      return dot.emitOpError(
          "has no layout; first run kernel-gpu-assign-layouts");
    });
    if (walk.wasInterrupted())
      return signalPassFailure();
    for (GridOp grid : getOperation().getOps<GridOp>())
      useBuffers(grid, warpgroups);
  }
};
} // namespace
