//===- UseChannels.cpp - Loads through the copy engine --------------------===//

#include "Dialect/KernelGPU/Analysis/ScalarSlice.h"
#include "Dialect/KernelGPU/Analysis/Windows.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"
#include "SharedMemory.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_USECHANNELSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

namespace {

/// Copies of one block whose buffers are used from `first` to `last`.
struct Entry {
  SmallVector<CopyAsyncOp> copies;
  Operation *first = nullptr;
  Operation *last = nullptr;

  ChannelType getType() const {
    return ChannelType::get(first->getContext(),
                            llvm::map_to_vector(copies, [](CopyAsyncOp copy) {
                              return copy.getBuffer().getType();
                            }));
  }
  SmallVector<Value> getRefs() const {
    return llvm::map_to_vector(
        copies, [](CopyAsyncOp copy) -> Value { return copy.getRef(); });
  }
};

/// Entries that are never in use together, and can so share a channel.
struct Stream {
  bool admits(const Entry &entry) const;
  /// A loop needs one entry to arrive while it uses another.
  int64_t getLeastStages() const {
    return llvm::any_of(
               entries,
               [](const Entry &entry) {
                 return entry.first->getParentOfType<LoopLikeOpInterface>();
               })
               ? 2
               : 1;
  }
  int64_t getLeastBytes() const {
    return getLeastStages() *
           (entries.front().getType().getBytes() + kStageBarrierBytes);
  }

  SmallVector<Entry, 2> entries;
};

} // namespace

static bool isDuring(Operation *op, const Entry &entry) {
  Operation *start = entry.copies.front();
  op = start->getBlock()->findAncestorOpInBlock(*op);
  return op && !op->isBeforeInBlock(start) && !entry.last->isBeforeInBlock(op);
}

bool Stream::admits(const Entry &entry) const {
  auto haveOneRoot = [](Value a, Value b) {
    return getRootRef(a) == getRootRef(b);
  };
  return entries.front().getType() == entry.getType() &&
         llvm::equal(entries.front().getRefs(), entry.getRefs(), haveOneRoot) &&
         llvm::none_of(entries, [&](const Entry &other) {
           return isDuring(entry.copies.front(), other) ||
                  isDuring(other.copies.front(), entry);
         });
}

static std::optional<Entry> match(CopyAsyncOp copy, GridOp grid,
                                  const GridMemory &memory) {
  BufferType buffer = copy.getBuffer().getType();
  ScalarSlice slice(grid, memory);
  if (!copy.getBuffer().getDefiningOp<AllocOp>() || !buffer.getPanelBytes() ||
      !ArrayWindow::match(copy.getRef()) || !slice.addValue(copy.getRef()) ||
      !slice.addControlOf(copy))
    return std::nullopt;
  Swizzle swizzle = buffer.getSwizzle().getValue();
  for (auto [extent, atom] :
       llvm::zip_equal(copy.getRef().getType().getShape(), swizzle.getAtom()))
    if (extent % atom != 0)
      return std::nullopt;

  Entry entry{{copy}};
  bool isForTensorCores = false;
  for (Operation *user : copy.getBuffer().getUsers()) {
    if (isa<CopyAsyncOp, WaitOp>(user))
      continue;
    auto multiply = dyn_cast<MultiplyOp>(user);
    isForTensorCores |= multiply && multiply.getTensorCores();
    user = copy->getBlock()->findAncestorOpInBlock(*user);
    if (!user || user->isBeforeInBlock(copy))
      return std::nullopt;
    if (!entry.first || user->isBeforeInBlock(entry.first))
      entry.first = user;
    if (!entry.last || entry.last->isBeforeInBlock(user))
      entry.last = user;
  }
  return isForTensorCores ? std::optional(entry) : std::nullopt;
}

static SmallVector<Stream> findStreams(GridOp grid) {
  GridMemory memory(grid);
  SmallVector<Entry> entries;
  grid.walk([&](CopyAsyncOp copy) {
    std::optional<Entry> found = match(copy, grid, memory);
    if (!found)
      return;
    Entry *together = llvm::find_if(entries, [&](const Entry &entry) {
      return entry.first == found->first && entry.last == found->last;
    });
    if (together == entries.end())
      entries.push_back(*found);
    else
      together->copies.push_back(copy);
  });

  SmallVector<Stream> streams;
  for (const Entry &entry : entries) {
    Stream *stream = llvm::find_if(
        streams, [&](const Stream &each) { return each.admits(entry); });
    (stream == streams.end() ? streams.emplace_back() : *stream)
        .entries.push_back(entry);
  }
  return streams;
}

/// Channels keep their memory throughout, which buffers in an arena do not.
static bool fit(GridOp grid, ArrayRef<Stream> streams, int64_t sharedBytes) {
  int64_t bytes = getResidentBytes(grid) + kQueueBytes;
  DenseSet<Operation *> replaced;
  for (const Stream &stream : streams) {
    bytes += stream.getLeastBytes();
    for (const Entry &entry : stream.entries)
      for (CopyAsyncOp copy : entry.copies)
        replaced.insert(copy.getBuffer().getDefiningOp());
  }
  Arena others(kPanelAlignment);
  for (const Allocation &allocation : findTransients(grid))
    if (!replaced.contains(allocation.op))
      others.place(allocation);
  return bytes + others.getBytes() <= sharedBytes;
}

static void replaceCopies(const Entry &entry, ChannelOp channel) {
  OpBuilder builder(entry.copies.back());
  SendOp::create(builder, entry.copies.back()->getLoc(), channel,
                 entry.getRefs(), ValueRange());
  builder.setInsertionPointAfter(entry.last);
  ReleaseOp::create(builder, entry.last->getLoc(), channel, Value());
  builder.setInsertionPoint(entry.first);
  auto receive = ReceiveOp::create(
      builder, entry.first->getLoc(),
      llvm::to_vector_of<Type>(channel.getType().getBuffers()), channel);
  for (auto [position, buffer] : llvm::enumerate(receive.getBuffers())) {
    CopyAsyncOp copy = entry.copies[position];
    Operation *alloc = copy.getBuffer().getDefiningOp();
    copy.eraseWithWait();
    alloc->replaceAllUsesWith(ValueRange(buffer));
    alloc->erase();
  }
}

static void useChannels(GridOp grid, int64_t sharedBytes) {
  auto warps = grid->getAttrOfType<IntegerAttr>(kWarpsAttr);
  if (!warps || warps.getInt() < kWarpgroupWarps)
    return;
  SmallVector<Stream> streams = findStreams(grid);
  if (streams.empty())
    return;
  if (!fit(grid, streams, sharedBytes)) {
    emitRemark(streams.front().entries.front().first->getLoc())
        << "shared memory has no room for a ring of these operands, so threads "
           "copy them instead of the copy engine";
    return;
  }
  auto builder = OpBuilder::atBlockBegin(grid.getBody());
  auto channels = llvm::map_to_vector(streams, [&](const Stream &stream) {
    const Entry &entry = stream.entries.front();
    return ChannelOp::create(builder, entry.first->getLoc(), entry.getType(),
                             stream.getLeastStages());
  });
  for (auto [stream, channel] : llvm::zip_equal(streams, channels))
    for (const Entry &entry : stream.entries)
      replaceCopies(entry, channel);
}

namespace {
struct UseChannels : gpu::impl::UseChannelsPassBase<UseChannels> {
  using Base::Base;

  void runOnOperation() override {
    for (GridOp grid : getOperation().getOps<GridOp>())
      useChannels(grid, sharedBytes);
  }
};
} // namespace
