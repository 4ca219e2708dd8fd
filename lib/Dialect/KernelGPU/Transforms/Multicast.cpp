//===- Multicast.cpp - Pairs of blocks that share transfers ---------------===//

#include "Dialect/KernelGPU/Analysis/ScalarSlice.h"
#include "Dialect/KernelGPU/Transforms/Passes.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_MULTICASTPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// The offsets of `ref` that are not constants.
static SmallVector<Value> getOffsets(Value ref) {
  SmallVector<Value> offsets;
  for (; auto view = ref.getDefiningOp<ViewOp>(); ref = view.getSource())
    llvm::append_range(offsets, view.getDynamicOffsets());
  return offsets;
}

namespace {

/// Computes again, for the partner's point, what depends on the point.
class PartnerValues {
public:
  PartnerValues(GridOp grid, PartnerOp partner) : grid(grid) {
    for (auto [own, theirs] :
         llvm::zip_equal(grid.getBody()->getArguments(), partner.getPoint()))
      mapping.map(own, theirs);
  }

  /// Null if `value` varies with the point by way of a loop or a branch.
  Value get(Value value, const GridMemory &memory);

private:
  GridOp grid;
  IRMapping mapping;
};

} // namespace

Value PartnerValues::get(Value value, const GridMemory &memory) {
  if (Value known = mapping.lookupOrNull(value))
    return known;
  ScalarSlice slice(grid, memory);
  if (slice.addValue(value) && !slice.dependsOnPoint())
    return value;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0)
    return {};
  for (Value operand : op->getOperands())
    if (!get(operand, memory))
      return {};
  OpBuilder(op).clone(*op, mapping);
  return mapping.lookup(value);
}

/// Neighbours differ in the last coordinate. With one axis, which is what an
/// order leaves, anything may follow from it.
static bool mayBeCommon(Value ref, GridOp grid, const GridMemory &memory) {
  if (grid.getRank() == 1)
    return true;
  ScalarSlice slice(grid, memory);
  return slice.addValue(ref) &&
         !slice.contains(grid.getBody()->getArguments().back());
}

static void addConditions(SendOp send, PartnerOp partner, PartnerValues &theirs,
                          const GridMemory &memory) {
  ImplicitLocOpBuilder builder(send.getLoc(), send);
  SmallVector<Value> conditions;
  for (Value ref : send.getRefs()) {
    Value isCommon = partner.getExists();
    for (Value offset : getOffsets(ref)) {
      Value other = theirs.get(offset, memory);
      if (other == offset)
        continue;
      Value agree = other ? builder.createOrFold<arith::CmpIOp>(
                                arith::CmpIPredicate::eq, offset, other)
                          : arith::ConstantIntOp::create(builder, 0, 1);
      isCommon = builder.createOrFold<arith::AndIOp>(isCommon, agree);
    }
    conditions.push_back(isCommon);
  }
  send.getCommonMutable().assign(conditions);
}

static void multicast(RolesOp roles) {
  auto grid = cast<GridOp>(roles->getParentOp());
  if (!hasSchedule(grid, kStridedSchedule) || grid.getRank() == 0 ||
      getClusterSize(grid) != 1)
    return;
  GridMemory memory(grid);
  SetVector<Value> channels;
  // What is fetched once in a program is not worth tying two blocks together.
  roles.walk([&](SendOp send) {
    if (send->getParentOfType<LoopLikeOpInterface>() &&
        llvm::any_of(send.getRefs(),
                     [&](Value ref) { return mayBeCommon(ref, grid, memory); }))
      channels.insert(send.getChannel());
  });
  if (channels.empty())
    return;

  auto builder = OpBuilder::atBlockBegin(&roles.getProducer().front());
  auto partner = PartnerOp::create(builder, grid.getLoc(), builder.getI1Type(),
                                   grid.getBody()->getArgumentTypes());
  PartnerValues theirs(grid, partner);
  for (Value channel : channels) {
    channel.getDefiningOp<ChannelOp>().setMulticast(true);
    // New operands change the list of uses.
    for (Operation *user : llvm::to_vector(channel.getUsers()))
      if (auto send = dyn_cast<SendOp>(user))
        addConditions(send, partner, theirs, memory);
  }
}

namespace {
struct Multicast : gpu::impl::MulticastPassBase<Multicast> {
  void runOnOperation() override { getOperation().walk(multicast); }
};
} // namespace
