//===- OverlapDots.cpp - Work while the tensor cores do -------------------===//
//
// In a loop like that of attention, the second multiply needs all that is
// computed from the first. Rotation starts it together with the next first one:
//
//     s = q k[0];  p = f(s)
//     for j from 1:
//       take the turn;  start s = q k[j];  start o += p v[j - 1];  pass the
//       turn await s;  p' = f(s);  await o
//     o += p v[last]
//
// While one warpgroup computes `f`, the tensor cores work for the other.
//
//===----------------------------------------------------------------------===//

#include "Dialect/KernelGPU/Transforms/Passes.h"

namespace mlir::kernel::gpu {
#define GEN_PASS_DEF_OVERLAPDOTSPASS
#include "Dialect/KernelGPU/Transforms/Passes.h.inc"
} // namespace mlir::kernel::gpu

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

static bool isOnWarpgroups(Operation &op) {
  auto multiply = dyn_cast<MultiplyOp>(op);
  return multiply && multiply.getWarpgroups();
}

static bool canHoldTwo(Value channel) {
  return channel.getDefiningOp<ChannelOp>().getStages() > 1;
}

/// Whether `channel` has room for an entry that `loop` keeps into its next
/// iteration, which is then the oldest.
static bool canKeepEntry(scf::ForOp loop, Value channel) {
  return canHoldTwo(channel) &&
         llvm::count_if(channel.getUsers(), [&](Operation *user) {
           return isa<ReceiveOp>(user) && loop->isAncestor(user);
         }) == 1;
}

/// The position at which `loop` carries the result of `multiply`, if that is
/// its only use and its buffers will still hold in the next iteration.
static std::optional<unsigned> getCarriedPosition(scf::ForOp loop,
                                                  MultiplyOp multiply) {
  if (!multiply->hasOneUse() ||
      *multiply->user_begin() != loop.getBody()->getTerminator())
    return std::nullopt;
  for (Value operand : multiply.getOperands()) {
    if (!isa<BufferType>(operand.getType()) ||
        loop.isDefinedOutsideOfLoop(operand))
      continue;
    auto receive = operand.getDefiningOp<ReceiveOp>();
    if (!receive || !canKeepEntry(loop, receive.getChannel()))
      return std::nullopt;
  }
  return multiply->use_begin()->getOperandNumber();
}

/// Moves `loop` to a branch that is taken if it runs at all. Returns the yield
/// of that branch.
static scf::YieldOp guard(scf::ForOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value runs =
      arith::CmpIOp::create(builder,
                            loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  auto branch = scf::IfOp::create(builder, loop.getResultTypes(), runs,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop.replaceAllUsesWith(branch);
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());
  builder.setInsertionPointToEnd(branch.thenBlock());
  auto yield = scf::YieldOp::create(builder, loop.getResults());
  loop->moveBefore(yield);
  return yield;
}

//===----------------------------------------------------------------------===//
// Rotation
//===----------------------------------------------------------------------===//

namespace {

class Rotation {
public:
  explicit Rotation(scf::ForOp loop)
      : loop(loop), builder(loop.getLoc(), loop) {}

  bool match();
  void rewrite(bool hasTwoWarpgroups);

private:
  /// Clones the ops of the body in this range that are not put off.
  void cloneFront(Block::iterator begin, Block::iterator end,
                  IRMapping &mapping);
  /// What an iteration passes on: all that the loop carried but the last
  /// product, then the operands of that.
  SmallVector<Value> getState(const IRMapping &mapping);
  /// Does what was put off. Returns what the loop carried.
  SmallVector<Value> finish(ValueRange state);

  scf::ForOp loop;
  ImplicitLocOpBuilder builder;
  MultiplyOp first;
  MultiplyOp last;
  unsigned position = 0;
  /// The last multiply, and the receives and releases that only it needs.
  SetVector<Operation *> tail;
  SetVector<Value> tailOperands;
};

} // namespace

bool Rotation::match() {
  Block &body = *loop.getBody();
  auto multiplies = llvm::to_vector(
      llvm::make_pointer_range(llvm::make_filter_range(body, isOnWarpgroups)));
  if (multiplies.size() < 2 || !isOneInteger(loop.getStep()))
    return false;
  first = cast<MultiplyOp>(multiplies.front());
  last = cast<MultiplyOp>(multiplies.back());
  std::optional<unsigned> carried = getCarriedPosition(loop, last);
  if (!carried || first->use_empty() ||
      llvm::is_contained(first->getUsers(), body.getTerminator()) ||
      isa<BufferType>(last.getLhs().getType()))
    return false;
  position = *carried;
  for (Operation *user : loop.getRegionIterArg(position).getUsers())
    if (!first->isBeforeInBlock(body.findAncestorOpInBlock(*user)))
      return false;

  tail.insert(last);
  for (Value operand : last.getOperands()) {
    if (loop.isDefinedOutsideOfLoop(operand))
      continue;
    auto receive = operand.getDefiningOp<ReceiveOp>();
    if (!receive) {
      tailOperands.insert(operand);
      continue;
    }
    if (!receive->hasOneUse())
      return false;
    for (Operation *user : receive.getChannel().getUsers())
      if (loop->isAncestor(user))
        tail.insert(user);
  }
  return true;
}

void Rotation::cloneFront(Block::iterator begin, Block::iterator end,
                          IRMapping &mapping) {
  for (Operation &op : llvm::make_range(begin, end))
    if (!tail.contains(&op))
      builder.clone(op, mapping);
}

SmallVector<Value> Rotation::getState(const IRMapping &mapping) {
  SmallVector<Value> state(loop.getYieldedValues());
  state.erase(state.begin() + position);
  llvm::append_range(state, tailOperands);
  for (Value &value : state)
    value = mapping.lookupOrDefault(value);
  return state;
}

SmallVector<Value> Rotation::finish(ValueRange state) {
  IRMapping mapping;
  mapping.map(tailOperands, state.take_back(tailOperands.size()));
  for (Operation &op : *loop.getBody())
    if (tail.contains(&op))
      builder.clone(op, mapping);
  SmallVector<Value> carried(state.drop_back(tailOperands.size()));
  carried.insert(carried.begin() + position, mapping.lookup(last.getResult()));
  return carried;
}

void Rotation::rewrite(bool hasTwoWarpgroups) {
  bool hasBarriers =
      loop.walk([](BarrierOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  // A barrier keeps the warpgroups in step, so turns would only stall them.
  bool takesTurns = hasTwoWarpgroups && !hasBarriers;
  Block &body = *loop.getBody();
  Block::iterator afterFirst = std::next(first->getIterator());
  Block::iterator end = body.getTerminator()->getIterator();
  scf::YieldOp exit = guard(loop);
  builder.setInsertionPoint(exit);
  IRMapping opening;
  opening.map(loop.getInductionVar(), loop.getLowerBound());
  opening.map(loop.getRegionIterArgs(), loop.getInitArgs());
  cloneFront(body.begin(), end, opening);
  auto steady = scf::ForOp::create(
      builder,
      arith::AddIOp::create(builder, loop.getLowerBound(), loop.getStep()),
      loop.getUpperBound(), loop.getStep(), getState(opening), nullptr,
      loop.getUnsignedCmp());
  exit->setOperands(finish(steady.getResults()));
  // What follows may count on a barrier between the last multiply and the next
  // use of its buffer's memory.
  if (hasBarriers && loop.isDefinedOutsideOfLoop(last.getRhs()))
    BarrierOp::create(builder);

  builder.setInsertionPointToStart(steady.getBody());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), steady.getInductionVar());
  SmallVector<Value> others(loop.getRegionIterArgs());
  others.erase(others.begin() + position);
  mapping.map(others, steady.getRegionIterArgs().take_front(others.size()));
  cloneFront(body.begin(), first->getIterator(), mapping);
  if (takesTurns)
    TakeTurnOp::create(builder);
  cloneFront(first->getIterator(), afterFirst, mapping);
  mapping.map(loop.getRegionIterArgs(), finish(steady.getRegionIterArgs()));
  if (takesTurns)
    PassTurnOp::create(builder);
  cloneFront(afterFirst, end, mapping);
  scf::YieldOp::create(builder, getState(mapping));
  loop.erase();
}

//===----------------------------------------------------------------------===//
// Waits
//===----------------------------------------------------------------------===//

namespace {

/// Makes the multiplies of a block asynchronous, and waits where it must.
class WaitPlacer {
public:
  void run(Block &block);

private:
  struct Flight {
    MultiplyOp multiply;
    /// The releases that must wait for it.
    SmallVector<ReleaseOp> releases;
  };

  /// How many of the oldest flights must end before `op`.
  size_t countNeeded(Operation *op) const;
  void land(size_t count, Operation *before);
  bool holdBack(ReleaseOp release);
  bool carryOver(scf::ForOp loop);

  SmallVector<Flight> flights;
};

} // namespace

size_t WaitPlacer::countNeeded(Operation *op) const {
  auto receive = dyn_cast<ReceiveOp>(op);
  // Anything else may branch, or lead to a write to a buffer.
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<scf::SCFDialect>(op->getDialect()) ||
      !(receive || isOnWarpgroups(*op) || isMemoryEffectFree(op) ||
        isa<LoadOp, ReleaseOp, TakeTurnOp, PassTurnOp>(op)))
    return flights.size();
  auto isNeeded = [&](Flight flight) {
    // The producer may need a held entry before it sends this one.
    auto mayBlock = [&](ReleaseOp release) {
      return receive && (release.getChannel() == receive.getChannel() ||
                         !canHoldTwo(release.getChannel()));
    };
    return llvm::any_of(flight.releases, mayBlock) ||
           llvm::any_of(flight.multiply->getUsers(),
                        [&](Operation *user) { return op->isAncestor(user); });
  };
  return flights.rend() - llvm::find_if(llvm::reverse(flights), isNeeded);
}

void WaitPlacer::land(size_t count, Operation *before) {
  if (count == 0)
    return;
  SmallVector<Value> tiles;
  for (Flight &flight : MutableArrayRef(flights).take_front(count))
    tiles.push_back(flight.multiply);
  OpBuilder builder(before);
  auto await = AwaitOp::create(builder, tiles.back().getLoc(),
                               TypeRange(ValueRange(tiles)), tiles,
                               flights.size() - count);
  for (auto [flight, result] : llvm::zip(flights, await.getResults())) {
    flight.multiply.getResult().replaceAllUsesExcept(result, await);
    for (ReleaseOp release : flight.releases)
      release->moveBefore(before);
  }
  flights.erase(flights.begin(), flights.begin() + count);
}

bool WaitPlacer::holdBack(ReleaseOp release) {
  for (Flight &flight : llvm::reverse(flights)) {
    for (Value operand : flight.multiply.getOperands()) {
      auto receive = operand.getDefiningOp<ReceiveOp>();
      if (receive && receive.getChannel() == release.getChannel()) {
        flight.releases.push_back(release);
        return true;
      }
    }
  }
  return false;
}

/// Lets sums stay in flight from one iteration to the next. Each then waits
/// only for the multiplies of the one before, and releases their entries.
bool WaitPlacer::carryOver(scf::ForOp loop) {
  SmallVector<Value> sums;
  for (auto &[multiply, releases] : flights) {
    std::optional<unsigned> position = getCarriedPosition(loop, multiply);
    if (!position || !isa<BufferType>(multiply.getLhs().getType()) ||
        multiply.getAcc() != loop.getRegionIterArg(*position) ||
        !multiply.getAcc().hasOneUse())
      return false;
    sums.push_back(loop.getResult(*position));
  }

  // Where a sum in flight meets another value, ptxas may copy it, and so wait.
  ImplicitLocOpBuilder after(loop.getLoc(), guard(loop));
  auto await = AwaitOp::create(after, TypeRange(ValueRange(sums)), sums, 0);
  for (auto [sum, result] : llvm::zip_equal(sums, await.getResults()))
    sum.replaceAllUsesExcept(result, await);
  ImplicitLocOpBuilder inside(loop.getLoc(), loop.getBody()->getTerminator());
  AwaitOp::create(inside, TypeRange(), ValueRange(), flights.size());
  for (Flight &flight : flights) {
    for (ReleaseOp release : flight.releases) {
      ReleaseOp::create(after, release.getChannel(), Value());
      ReleaseOp::create(inside, release.getChannel(),
                        arith::CmpIOp::create(inside, arith::CmpIPredicate::ne,
                                              loop.getInductionVar(),
                                              loop.getLowerBound()));
      release.erase();
    }
  }
  return true;
}

void WaitPlacer::run(Block &block) {
  auto loop = dyn_cast<scf::ForOp>(block.getParentOp());
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (loop && op == block.getTerminator() && !flights.empty() &&
        carryOver(loop))
      return;
    if (auto release = dyn_cast<ReleaseOp>(op); release && holdBack(release))
      continue;
    land(countNeeded(op), op);
    auto multiply = dyn_cast<MultiplyOp>(op);
    if (multiply && multiply.getWarpgroups() && !multiply.getAsync() &&
        !multiply->use_empty()) {
      multiply.setAsync(true);
      flights.push_back({multiply});
    }
  }
}

static void overlap(RolesOp roles) {
  bool hasTwoWarpgroups =
      getNumberAttr(roles->getParentOp(), kWarpsAttr) == 2 * kWarpgroupWarps;
  roles.getConsumers().walk([&](scf::ForOp loop) {
    if (Rotation rotation(loop); rotation.match())
      rotation.rewrite(hasTwoWarpgroups);
  });
  // Outer blocks come first, so that they never meet the waits of a loop. A
  // walk would not survive the moving of loops.
  SmallVector<Block *> blocks;
  roles.getConsumers().walk<WalkOrder::PreOrder>(
      [&](Block *block) { blocks.push_back(block); });
  for (Block *block : blocks)
    WaitPlacer().run(*block);
}

namespace {
struct OverlapDots : gpu::impl::OverlapDotsPassBase<OverlapDots> {
  void runOnOperation() override { getOperation().walk(overlap); }
};
} // namespace
