//===- Grids.cpp - Block specs and grids ----------------------------------===//

#include "Regions.h"

#include "Dialect/Kernel/IR/Limits.h"

namespace kernelc::builder {

static ir::BlockDimKind convertKind(BlockDim::Kind kind) {
  if (kind == BlockDim::Kind::Blocked)
    return ir::BlockDimKind::Blocked;
  return kind == BlockDim::Kind::Squeezed ? ir::BlockDimKind::Squeezed
                                          : ir::BlockDimKind::Element;
}

static ir::AxisKind convertKind(Axis::Kind kind) {
  if (kind == Axis::Kind::Undeclared)
    return ir::AxisKind::Undeclared;
  return kind == Axis::Kind::Parallel ? ir::AxisKind::Parallel
                                      : ir::AxisKind::Sequential;
}

template <typename Attr, typename... Arguments>
static Attr getChecked(State &state, Arguments... arguments) {
  return Attr::getChecked([&] { return mlir::emitError(state.getLocation()); },
                          state.builder.getContext(), arguments...);
}

BlockSpec Builder::blockSpec(const Ref &ref, const std::vector<BlockDim> &dims,
                             unsigned gridRank, const Body &indexMap,
                             Location at) {
  State &s = state->enter(at);
  Typed source = s.use(ref);
  SmallVector<ir::BlockDimAttr> entries;
  for (const auto &[kind, size, low, high] : dims)
    entries.push_back(
        getChecked<ir::BlockDimAttr>(s, convertKind(kind), size, low, high));
  if (std::ssize(dims) != source.getRank())
    s.fail("a block of {0} needs {1} entries, but got {2}", source.describe(),
           source.getRank(), dims.size());
  if (gridRank > ir::kMaxAxes)
    s.fail("a grid has at most {0} axes, but got {1}", ir::kMaxAxes, gridRank);
  if (!indexMap)
    s.fail("a region needs a callback");
  if (s.failed())
    return s.wrap<BlockSpec>({});

  auto body = [&](const Values &coordinates) {
    Operands indices = indexMap(coordinates);
    s.restoreLocation();
    for (Operand &index : indices)
      index = s.wrap({toIndex(s, index, "a block index")});
    return indices;
  };
  Form index{{}, DType::Index};
  Forms results(dims.size(), index);
  PendingRegion region(s, Forms(gridRank, index), body, &results);
  auto op = s.create<ir::BlockSpecOp>(source.value, entries, gridRank);
  region.attach<ir::YieldOp>(op);
  return s.wrap<BlockSpec>(s.verify(op, source.dtype));
}

void Builder::grid(const std::vector<Axis> &axes,
                   const std::vector<BlockSpec> &specs,
                   const std::vector<Scratch> &scratch, const GridBody &body,
                   const GridHints &hints, Location at) {
  State &s = state->enter(at);
  SmallVector<mlir::Value> extents;
  SmallVector<ir::AxisKind> kinds;
  for (const auto &[kind, extent] : axes) {
    extents.push_back(toIndex(s, extent, "the extent of an axis"));
    kinds.push_back(convertKind(kind));
  }
  TypedList blocks = s.use(specs);
  SmallVector<DType> dtypes;
  for (Typed block : blocks)
    dtypes.push_back(block.dtype);
  SmallVector<mlir::Type> scratchTypes;
  for (const auto &[shape, dtype] : scratch) {
    scratchTypes.push_back(getScratchType(s, shape, dtype));
    dtypes.push_back(dtype);
  }
  ir::SnakeAttr order;
  if (hints.snake)
    order =
        getChecked<ir::SnakeAttr>(s, hints.snake->minor, hints.snake->width);
  if (!body)
    s.fail("a region needs a callback");
  if (s.failed())
    return;

  // The op comes first, since verifiers trace a block through it to its array.
  auto op =
      s.create<ir::GridOp>(extents, kinds, getValues(blocks), scratchTypes);
  op.setOrderAttr(order);
  op.setPersistent(hints.persistent);
  s.verify(op);
  if (s.failed())
    return;
  s.fill(*op.getBody(), [&] {
    Values coordinates;
    for (mlir::Value coordinate : op.getCoordinates())
      coordinates.push_back(s.wrap({coordinate}));
    std::vector<Ref> refs;
    for (auto [ref, dtype] : llvm::zip(
             op.getBody()->getArguments().drop_front(axes.size()), dtypes))
      refs.push_back(s.wrap<Ref>({ref, dtype}));
    body(coordinates, refs);
  });
}

Value Builder::numWorkers(Location at) {
  State &s = state->enter(at);
  return s.wrap(
      s.emit<ir::NumWorkersOp>(DType::Index, s.getType(DType::Index)));
}

std::pair<Value, Value> Builder::planarSnake(const Operand &step,
                                             const Operand &rows,
                                             const Operand &columns,
                                             Snake snake, Location at) {
  State &s = state->enter(at);
  SmallVector<mlir::Value> operands =
      toIndices(s, {step, rows, columns}, "an operand");
  auto op = s.create<ir::PlanarSnakeOp>(operands[0], operands[1], operands[2],
                                        snake.minor, snake.width);
  Values cell = finishOp(s, op, Forms(2, {{}, DType::Index}));
  return {cell[0], cell[1]};
}

} // namespace kernelc::builder
