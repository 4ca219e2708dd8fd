//===- ScalarSlice.cpp - What one thread can compute ahead ----------------===//

#include "Dialect/KernelGPU/Analysis/ScalarSlice.h"

#include "Dialect/Kernel/Analysis/Refs.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

void ScalarSlice::need(Value value) {
  if (values.insert(value).second)
    open.push_back(value);
}

void ScalarSlice::need(OpOperand &operand) {
  operands.insert(&operand);
  need(operand.get());
}

/// Of an op with regions, that is only what steers it.
void ScalarSlice::need(Operation *op) {
  if (op == grid || isa<RolesOp>(op) || !ops.insert(op).second)
    return;
  need(op->getParentOp());
  MutableArrayRef<OpOperand> steering = op->getOpOperands();
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    steering = steering.take_front(loop.getNumControlOperands());
    values.insert(loop.getInductionVar());
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    steering = loop.getConditionOp().getConditionMutable();
  }
  for (OpOperand &operand : steering)
    need(operand);
}

/// `value` is a result or an argument of the `scf` op.
void ScalarSlice::needCarried(Operation *op, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  unsigned position = argument ? argument.getArgNumber()
                               : cast<OpResult>(value).getResultNumber();
  auto needYielded = [&](Block *block, unsigned number) {
    need(block->getTerminator()->getOpOperand(number));
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    if (value == loop.getInductionVar())
      return;
    position -= argument ? 1 : 0;
    need(loop.getResult(position));
    need(loop.getRegionIterArg(position));
    need(loop.getInitArgsMutable()[position]);
    needYielded(loop.getBody(), position);
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    needYielded(branch.thenBlock(), position);
    needYielded(branch.elseBlock(), position);
  } else if (auto repeat = cast<scf::WhileOp>(op);
             argument && argument.getOwner() == repeat.getBeforeBody()) {
    need(repeat->getOpOperand(position));
    needYielded(repeat.getAfterBody(), position);
  } else {
    need(repeat.getResult(position));
    need(repeat.getAfterArguments()[position]);
    needYielded(repeat.getBeforeBody(), position + 1);
  }
}

bool ScalarSlice::settle() {
  while (!open.empty()) {
    Value value = open.pop_back_val();
    Operation *op = isa<OpResult>(value)
                        ? value.getDefiningOp()
                        : value.getParentRegion()->getParentOp();
    if (!grid->isProperAncestor(op) || isa<ChannelOp>(op))
      continue;
    if (isTileType(value.getType()))
      return false;
    need(op);
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op)) {
      needCarried(op, value);
      continue;
    }
    auto load = dyn_cast<LoadOp>(op);
    if (op->getNumRegions() != 0 ||
        (load ? memory.isWritten(load.getRef()) : !isMemoryEffectFree(op)))
      return false;
    values.insert_range(op->getResults());
  }
  return true;
}

bool ScalarSlice::addValue(Value value) {
  need(value);
  return settle();
}

bool ScalarSlice::addControlOf(Operation *op) {
  need(op->getParentOp());
  return settle();
}

bool ScalarSlice::addRoot(Operation *op) {
  need(op);
  return settle();
}

bool ScalarSlice::dependsOnPoint() const {
  return llvm::any_of(
      GridOp(grid).getBody()->getArguments(),
      [&](Value coordinate) { return values.contains(coordinate); });
}

void ScalarSlice::clone(Block &block, OpBuilder &builder,
                        IRMapping &mapping) const {
  auto isNeeded = [&](Value value) { return values.contains(value); };
  for (Operation &op : block) {
    if (!ops.contains(&op) && !op.hasTrait<OpTrait::IsTerminator>())
      continue;
    if (!isa<scf::SCFDialect>(op.getDialect())) {
      builder.clone(op, mapping);
      continue;
    }
    OperationState state(op.getLoc(), op.getName());
    state.addAttributes(op.getAttrs());
    for (OpOperand &operand : op.getOpOperands())
      if (operands.contains(&operand))
        state.addOperands(mapping.lookupOrDefault(operand.get()));
    auto results =
        llvm::filter_to_vector(ValueRange(op.getResults()), isNeeded);
    state.addTypes(ValueRange(results).getTypes());

    for (Region &region : op.getRegions()) {
      Region *copy = state.addRegion();
      if (region.empty())
        continue;
      Block &body = copy->emplaceBlock();
      for (Value argument : region.getArguments())
        if (isNeeded(argument))
          mapping.map(argument,
                      body.addArgument(argument.getType(), argument.getLoc()));
      OpBuilder inside(op.getContext());
      inside.setInsertionPointToEnd(&body);
      clone(region.front(), inside, mapping);
    }
    mapping.map(results, builder.create(state)->getResults());
  }
}
