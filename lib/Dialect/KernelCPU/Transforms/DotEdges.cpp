//===- DotEdges.cpp - The part of a dot that padding spares ---------------===//
//
// Zeros in one operand spare nothing, since the other may hold an infinity. A
// step of the depth can go if both are padding there, and a row or a column if
// all that comes of it is dropped.
//
//===----------------------------------------------------------------------===//

#include "DotEdges.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::cpu;

static bool isPaddedView(Value ref) {
  auto view = ref.getDefiningOp<ViewOp>();
  return view && view.getPadded();
}

/// The one ref that the elements of `tile` reach, each at its own position and
/// by way of scratch, if they have no other effect.
static Value findDestination(Value tile) {
  Value destination;
  SetVector<Value> reached;
  reached.insert(tile);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      auto dot = dyn_cast<DotOp>(user);
      auto load = dyn_cast<LoadOp>(user);
      auto store = dyn_cast<StoreOp>(user);
      if (isElementwise(user) || (dot && use.getOperandNumber() == 2) ||
          (load && load.coversWholeRef())) {
        reached.insert_range(user->getResults());
        continue;
      }
      if (!store || !store.coversWholeRef())
        return {};
      if (store.getRef().getDefiningOp<ScratchOp>())
        reached.insert(store.getRef());
      else if (!destination || destination == store.getRef())
        destination = store.getRef();
      else
        return {};
    }
  }
  return destination;
}

/// `value` as it is throughout a program, available before `place`, which is in
/// the body of the grid. Null if it depends on memory or on a loop.
static Value getBefore(Value value, Operation *place, IRMapping &copies) {
  if (Value copy = copies.lookupOrNull(value))
    return copy;
  if (DominanceInfo().properlyDominates(value, place))
    return value;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !isPure(op) || touchesTiles(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return getBefore(operand, place, copies);
      }))
    return {};
  OpBuilder(place).clone(*op, copies);
  return copies.lookup(value);
}

DotEdges DotEdges::find(DotOp dot) {
  ImplicitLocOpBuilder builder(dot.getLoc(), dot);
  int64_t last = dot.getType().getRank() - 1;
  DotEdges edges;

  auto lhs = dot.getLhs().getDefiningOp<LoadOp>();
  auto rhs = dot.getRhs().getDefiningOp<LoadOp>();
  if (lhs && lhs.coversWholeRef() && isPaddedView(lhs.getRef()) && rhs &&
      rhs.coversWholeRef() && isPaddedView(rhs.getRef())) {
    Value left = EdgeOp::create(builder, builder.getIndexType(), lhs.getRef(),
                                last - dot.getLhsTransposed());
    Value right = EdgeOp::create(builder, builder.getIndexType(), rhs.getRef(),
                                 last - !dot.getRhsTransposed());
    edges.depth = arith::MaxSIOp::create(builder, left, right);
  }

  auto grid = dot->getParentOfType<GridOp>();
  Value destination = grid ? findDestination(dot) : Value();
  if (!destination || !isPaddedView(destination))
    return edges;
  IRMapping copies;
  if (Value ref = getBefore(
          destination, grid.getBody()->findAncestorOpInBlock(*dot), copies)) {
    edges.rows = EdgeOp::create(builder, builder.getIndexType(), ref, last - 1);
    edges.columns = EdgeOp::create(builder, builder.getIndexType(), ref, last);
  }
  return edges;
}
