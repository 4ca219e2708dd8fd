//===- LayoutChoice.cpp - Deciding the layout of each tile ----------------===//

#include "LayoutChoice.h"

#include "Dialect/Kernel/Analysis/Refs.h"
#include "Dialect/KernelGPU/Analysis/Alignment.h"
#include "Runtime/GpuAbi.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

/// About what a trip through shared memory costs, in instructions.
constexpr int kRecomputeBudget = 32;
/// Global memory moves in pieces of this size.
constexpr int64_t kSectorBytes = 32;

static bool movesElements(Operation *op) {
  return isa<BroadcastOp, TransposeOp, ReshapeOp>(op);
}

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

void LayoutChoice::noteIfCheap(Operation *op) {
  if (!movesElements(op) && !isa<IotaOp, arith::ConstantOp>(op) &&
      (!isElementwise(op) || isa<math::MathDialect>(op->getDialect())))
    return;
  int cost = 1;
  for (Value operand : op->getOperands())
    if (isTileType(operand.getType()))
      cost += isRecomputed(operand) ? costs.at(operand) : kRecomputeBudget;
  if (cost <= kRecomputeBudget && op->getNumResults() == 1)
    costs[op->getResult(0)] = cost;
}

unsigned LayoutChoice::addNode(void *key, ArrayRef<int64_t> shape) {
  auto [entry, isNew] = nodes.try_emplace(key, nodes.size());
  if (isNew) {
    shapes.push_back(shape);
    classes.grow(shapes.size());
  }
  return entry->second;
}

void LayoutChoice::tie(unsigned node, ValueRange tiles) {
  for (Value tile : tiles)
    if (isTileType(tile.getType()) && !isRecomputed(tile))
      classes.join(node, addNode(tile.getAsOpaquePointer(), shapes[node]));
}

/// Ties the values at each position of `lists`. The first list has no
/// recomputed tiles.
void LayoutChoice::tieCarried(ArrayRef<ValueRange> lists) {
  for (auto [position, value] : llvm::enumerate(lists.front())) {
    if (!isTileType(value.getType()))
      continue;
    unsigned node =
        addNode(value.getAsOpaquePointer(), getShapeOf(value.getType()));
    for (ValueRange list : lists.drop_front())
      tie(node, list[position]);
  }
}

void LayoutChoice::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return tieCarried({loop.getResults(), loop.getRegionIterArgs(),
                       loop.getInitArgs(), loop.getYieldedValues()});
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    tieCarried({loop.getBeforeArguments(), loop.getInits(),
                loop.getYieldOp().getResults()});
    return tieCarried({loop.getResults(), loop.getAfterArguments(),
                       loop.getConditionOp().getArgs()});
  }
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.getNumResults())
    return tieCarried({branch.getResults(), branch.thenYield().getResults(),
                       branch.elseYield().getResults()});

  ArrayRef<int64_t> domain = getDomain(op);
  if (domain.empty())
    return;
  noteIfCheap(op);
  if (op->getNumResults() == 1 && isRecomputed(op->getResult(0)))
    return;
  unsigned node = addNode(op, domain);
  if (!movesElements(op))
    tie(node, op->getOperands().drop_front(isa<DotOp>(op) ? 2 : 0));
  if (!isa<ReduceOp>(op))
    return tie(node, op->getResults());
  if (Value first = op->getResult(0); isTileType(first.getType()))
    tie(addNode(first.getAsOpaquePointer(), getShapeOf(first.getType())),
        op->getResults());
}

void LayoutChoice::formGroups(GridOp grid) {
  grid.walk([&](Operation *op) { visit(op); });
  classes.compress();
  groups.resize(classes.getNumClasses());
  for (auto [node, shape] : llvm::enumerate(shapes))
    groups[classes[node]].shape = shape;

  grid.walk([&](Operation *op) {
    if (!nodes.contains(op))
      return;
    Group &group = groups[findGroup(op)];
    group.ops.push_back(op);
    if (isa<ReduceOp>(op) && isTileType(op->getResult(0).getType()))
      group.links.push_back(op);
    if (!movesElements(op) ||
        !nodes.contains(op->getOperand(0).getAsOpaquePointer()))
      return;
    group.links.push_back(op);
    if (!isa<BroadcastOp>(op))
      groups[findGroup(op->getOperand(0))].links.push_back(op);
  });
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

/// Whether `op` moves a whole tile to or from global memory.
static bool canCoalesce(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  return access && access.getIndices().empty() &&
         !isPrivateRef(access.getRef());
}

/// The run is that of the widest elements: a longer one would make their
/// accesses leave gaps.
Layout LayoutChoice::getCoalesced(ArrayRef<int64_t> shape,
                                  ArrayRef<Operation *> ops,
                                  const ThreadLimits &limits) const {
  std::optional<int64_t> run;
  for (Operation *op : ops) {
    auto access = dyn_cast<AccessOpInterface>(op);
    if (!access || (access.coversWholeRef() && isPrivateRef(access.getRef())))
      continue;
    bool hasVectors = access.coversWholeRef() && isa<LoadOp, StoreOp>(op);
    int64_t width = hasVectors ? getVectorWidth(access.getRef()) : 1;
    // One access without vectors does not take them from the others.
    run = run.value_or(1) == 1 ? width
          : width == 1         ? *run
                               : std::min(*run, width);
  }
  return spreadThreads(
      shape, run.value_or(kernelc::abi::gpu::kVectorBytes / sizeof(float)),
      block.warpBits, limits);
}

void LayoutChoice::spreadFrom(SmallVector<unsigned> decided) {
  for (size_t next = 0; next < decided.size(); ++next) {
    const Group &group = groups[decided[next]];
    auto offer = [&](unsigned other, const Layout &layout) {
      if (groups[other].layout)
        return;
      groups[other].layout = layout;
      decided.push_back(other);
    };
    for (Operation *link : group.links) {
      Value result = link->getResult(0);
      if (auto reduce = dyn_cast<ReduceOp>(link)) {
        offer(findGroup(result),
              getLayout(link).dropDim(reduce.getDims().front()));
      } else if (findGroup(link) == decided[next]) {
        offer(findGroup(link->getOperand(0)),
              getSourceLayout(link, *group.layout));
      } else {
        SmallVector<int64_t> dims(group.shape.size(), -1);
        for (auto [resultDim, dim] : llvm::enumerate(getSourceDims(link)))
          if (dim >= 0)
            dims[dim] = resultDim;
        offer(findGroup(link),
              group.layout->mapDims(dims,
                                    std::ssize(getShapeOf(result.getType()))));
      }
    }
  }
}

/// Gives each open group what `choose` has for the first of its ops.
void LayoutChoice::anchor(
    function_ref<std::optional<Layout>(Operation *)> choose) {
  SmallVector<unsigned> decided;
  for (auto [number, group] : llvm::enumerate(groups)) {
    for (Operation *op : group.ops) {
      if (group.layout)
        break;
      group.layout = choose(op);
      if (group.layout)
        decided.push_back(number);
    }
  }
  spreadFrom(decided);
}

LayoutChoice::LayoutChoice(GridOp grid, BlockShape block) : block(block) {
  formGroups(grid);
  anchor([&](Operation *op) -> std::optional<Layout> {
    if (auto dot = dyn_cast<DotOp>(op))
      return chooseDotLayout(dot, block);
    return std::nullopt;
  });
  anchor([&](Operation *op) -> std::optional<Layout> {
    if (!isa<ScanOp>(op))
      return std::nullopt;
    return getCoalesced(getDomain(op), groups[findGroup(op)].ops,
                        ThreadLimits::of(op));
  });

  auto order = llvm::to_vector(llvm::seq<unsigned>(groups.size()));
  llvm::sort(order, [&](unsigned a, unsigned b) {
    return std::pair(ShapedType::getNumElements(groups[b].shape), a) <
           std::pair(ShapedType::getNumElements(groups[a].shape), b);
  });
  for (unsigned number : order) {
    Group &group = groups[number];
    if (group.layout)
      continue;
    group.layout = getCoalesced(group.shape, group.ops,
                                ThreadLimits::none(std::ssize(group.shape)));
    spreadFrom({number});
  }
}

Layout LayoutChoice::getLayout(Operation *op) const {
  if (auto dot = dyn_cast<DotOp>(op))
    return chooseDotLayout(dot, block);
  const Group &group = groups[findGroup(op)];
  ThreadLimits limits = ThreadLimits::of(op);
  if (limits.allows(*group.layout) && !canCoalesce(op))
    return *group.layout;
  Layout own = getCoalesced(group.shape, op, limits);
  if (!canCoalesce(op))
    return own;

  // A few loads cost less than a barrier, however scattered they are.
  constexpr int64_t kFewSlots = 4;
  Value ref = cast<AccessOpInterface>(op).getRef();
  bool isGoodEnough = Slots(*group.layout, group.shape).size() <= kFewSlots ||
                      getCoalescedBytes(ref, *group.layout) >=
                          std::min(kSectorBytes, getCoalescedBytes(ref, own));
  return isGoodEnough ? *group.layout : own;
}

Layout LayoutChoice::getLayout(Value tile) const {
  if (!isRecomputed(tile))
    return *groups[findGroup(tile)].layout;
  ArrayRef<int64_t> shape = getShapeOf(tile.getType());
  return getCoalesced(shape, {}, ThreadLimits::none(std::ssize(shape)));
}
