//===- CodeBuilder.cpp - Terse construction of low-level code -------------===//

#include "Conversion/Common/CodeBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::kernel;

int64_t kernel::getLanes(Value value) {
  auto type = value ? dyn_cast<VectorType>(value.getType()) : VectorType();
  return type ? type.getNumElements() : 0;
}

int64_t kernel::getLanes(ArrayRef<Value> values) {
  int64_t lanes = 0;
  for (Value value : values)
    lanes = std::max(lanes, getLanes(value));
  return lanes;
}

Type kernel::getLoweredElementType(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? IntegerType::get(type.getContext(), 64) : element;
}

Type kernel::getLanesType(Type element, int64_t lanes) {
  return lanes ? VectorType::get({lanes}, element) : element;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Value CodeBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr attr = getIntegerAttr(
      element, APInt(64, value).trunc(element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    attr = DenseElementsAttr::get(vector, Attribute(attr));
  return arith::ConstantOp::create(*this, attr);
}

Value CodeBuilder::zero(Type type) {
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Value CodeBuilder::laneNumbers(Type element, int64_t lanes) {
  SmallVector<APInt> numbers;
  for (int64_t lane = 0; lane < lanes; ++lane)
    numbers.emplace_back(element.getIntOrFloatBitWidth(), lane);
  return arith::ConstantOp::create(
      *this,
      DenseElementsAttr::get(VectorType::get({lanes}, element), numbers));
}

Value CodeBuilder::splat(Value value, int64_t lanes) {
  if (!lanes || getLanes(value))
    return value;
  return createOrFold<vector::BroadcastOp>(
      VectorType::get({lanes}, value.getType()), value);
}

Values CodeBuilder::splat(ArrayRef<Value> values, int64_t lanes) {
  Values vectors;
  for (Value value : values)
    vectors.push_back(splat(value, lanes));
  return vectors;
}

Value CodeBuilder::castInteger(Value value, Type element, bool isSigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned to = element.getIntOrFloatBitWidth();
  Type type = getLanesType(element, getLanes(value));
  if (from == to)
    return value;
  if (from > to)
    return createOrFold<arith::TruncIOp>(type, value);
  return isSigned ? createOrFold<arith::ExtSIOp>(type, value)
                  : createOrFold<arith::ExtUIOp>(type, value);
}

Value CodeBuilder::bitcast(Value value, Type element) {
  Type type = getLanesType(element, getLanes(value));
  if (type == value.getType())
    return value;
  return arith::BitcastOp::create(*this, type, value);
}

Value CodeBuilder::clamp(Value value, int64_t low, int64_t high) {
  return min(max(value, constant(value.getType(), low)),
             constant(value.getType(), high));
}

Value CodeBuilder::countSteps(Value distance, int64_t step) {
  return udiv(add(max(distance, i64(0)), step - 1), i64(step));
}

Value CodeBuilder::compare(arith::CmpIPredicate predicate, Value a, Value b) {
  int64_t lanes = getLanes({a, b});
  return createOrFold<arith::CmpIOp>(predicate, splat(a, lanes),
                                     splat(b, lanes));
}

Value CodeBuilder::both(Value a, Value b) {
  auto unlessTrue = [](Value condition) {
    return condition && !matchPattern(condition, m_One()) ? condition : Value();
  };
  a = unlessTrue(a);
  b = unlessTrue(b);
  if (a && b)
    return binary<arith::AndIOp>(a, b);
  return a ? a : b;
}

Value CodeBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  int64_t lanes = getLanes({condition, ifTrue, ifFalse});
  if (!condition)
    return splat(ifTrue, lanes);
  return createOrFold<arith::SelectOp>(condition, splat(ifTrue, lanes),
                                       splat(ifFalse, lanes));
}

Values CodeBuilder::select(Value condition, ArrayRef<Value> ifTrue,
                           ArrayRef<Value> ifFalse) {
  Values chosen;
  for (auto [a, b] : llvm::zip_equal(ifTrue, ifFalse))
    chosen.push_back(select(condition, a, b));
  return chosen;
}

Value CodeBuilder::negate(Value condition) {
  return binary<arith::XOrIOp>(condition, constant(getI1Type(), 1));
}

Value CodeBuilder::anyLane(Value mask) {
  if (!mask)
    return constant(getI1Type(), 1);
  if (!getLanes(mask))
    return mask;
  return vector::ReductionOp::create(*this, vector::CombiningKind::OR, mask);
}

static bool isIntegerDivision(Operation *op) {
  using namespace arith;
  return isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp,
             FloorDivSIOp>(op);
}

Values CodeBuilder::applyElementwise(Operation *op, ArrayRef<Value> operands,
                                     Value active) {
  if (auto constantOp = dyn_cast<arith::ConstantOp>(op)) {
    Attribute value = constantOp.getValue();
    if (auto elements = dyn_cast<DenseElementsAttr>(value))
      value = elements.getSplatValue<Attribute>();
    if (cast<TypedAttr>(value).getType().isIndex())
      return {i64(cast<IntegerAttr>(value).getInt())};
    return {arith::ConstantOp::create(*this, cast<TypedAttr>(value))};
  }
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return {castInteger(operands.front(),
                        getLoweredElementType(op->getResult(0).getType()),
                        isa<arith::IndexCastOp>(op))};
  if (isa<arith::SelectOp>(op))
    return {select(operands[0], operands[1], operands[2])};

  int64_t lanes = getLanes(operands);
  Values vectors = splat(operands, lanes);
  if (isIntegerDivision(op) && getLanes(operands[1]))
    vectors[1] = select(active, vectors[1], constant(vectors[1].getType(), 1));
  Operation *copy = clone(*op);
  copy->setOperands(vectors);
  for (Value result : copy->getResults())
    result.setType(
        getLanesType(getLoweredElementType(result.getType()), lanes));
  return copy->getResults();
}

//===----------------------------------------------------------------------===//
// Pointers
//===----------------------------------------------------------------------===//

Type CodeBuilder::getPointerType() {
  return LLVM::LLVMPointerType::get(getContext());
}

Value CodeBuilder::offsetPointer(Value base, Value offset,
                                 int64_t elementBytes) {
  if (!getLanes(offset) && matchPattern(offset, m_Zero()))
    return base;
  // Not `inbounds`: a view may start outside its array.
  return LLVM::GEPOp::create(
      *this, getLanesType(base.getType(), getLanes(offset)),
      getIntegerType(8 * elementBytes), base, ValueRange(offset));
}

Value CodeBuilder::loadField(Type type, Value base, int64_t byteOffset) {
  return LLVM::LoadOp::create(*this, type,
                              offsetPointer(base, i64(byteOffset), 1));
}

static Value allocateAtEntry(CodeBuilder &b, int64_t words,
                             unsigned alignment) {
  OpBuilder::InsertionGuard guard(b);
  Region *region = b.getInsertionBlock()->getParent();
  b.setInsertionPointToStart(
      &region->getParentOfType<LLVM::LLVMFuncOp>().getBody().front());
  return LLVM::AllocaOp::create(b, b.getPointerType(), b.getI64Type(),
                                b.i64(words), alignment);
}

Value CodeBuilder::allocateOnStack(int64_t bytes) {
  constexpr unsigned kWidestVector = 64;
  return allocateAtEntry(*this, llvm::divideCeilSigned(bytes, 8),
                         kWidestVector);
}

Value CodeBuilder::storeWords(ArrayRef<Value> values) {
  Value words = allocateAtEntry(*this, std::ssize(values), /*alignment=*/0);
  for (auto [position, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(
        *this, value,
        offsetPointer(words, i64(static_cast<int64_t>(position)), 8));
  return words;
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

Values CodeBuilder::enterBlock(Region &region, TypeRange types) {
  Block *block = createBlock(&region, {}, types,
                             SmallVector<Location>(types.size(), getLoc()));
  return Values(block->getArguments());
}

Values CodeBuilder::forLoop(Value begin, Value end, Value step,
                            ArrayRef<Value> inits, LoopBody body) {
  auto loop =
      scf::ForOp::create(*this, begin, end, step, inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  Values next = body(loop.getInductionVar(), Values(loop.getRegionIterArgs()));
  scf::YieldOp::create(*this, next);
  return loop.getResults();
}

void CodeBuilder::repeat(Value count, function_ref<void(Value)> body) {
  if (matchPattern(count, m_Zero()))
    return;
  if (matchPattern(count, m_One()))
    return body(i64(0));
  forLoop(i64(0), count, i64(1), {}, [&](Value number, ArrayRef<Value>) {
    body(number);
    return Values();
  });
}

void CodeBuilder::ifThen(Value condition, function_ref<void()> body) {
  if (!both(condition, Value()))
    return body();
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

// An op's result types are fixed when it is made, so these two fill the regions
// of a draft, which lets the bodies see the function around them.
Values CodeBuilder::ifElse(Value condition, function_ref<Values()> thenBody,
                           function_ref<Values()> elseBody) {
  auto draft = scf::IfOp::create(*this, TypeRange(), condition, false, false);
  enterBlock(draft.getThenRegion(), {});
  auto yield = scf::YieldOp::create(*this, thenBody());
  enterBlock(draft.getElseRegion(), {});
  scf::YieldOp::create(*this, elseBody());

  setInsertionPointAfter(draft);
  auto branch = scf::IfOp::create(*this, yield.getOperandTypes(), condition,
                                  false, false);
  branch.getThenRegion().takeBody(draft.getThenRegion());
  branch.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return branch.getResults();
}

Values CodeBuilder::whileLoop(ArrayRef<Value> inits,
                              function_ref<Values(ArrayRef<Value>)> before,
                              function_ref<Values(ArrayRef<Value>)> after) {
  auto draft = scf::WhileOp::create(*this, TypeRange(), ValueRange(inits));
  Values tested =
      before(enterBlock(draft.getBefore(), ValueRange(inits).getTypes()));
  auto condition = scf::ConditionOp::create(*this, tested.front(),
                                            ArrayRef(tested).drop_front());
  TypeRange passed(condition.getArgs());
  scf::YieldOp::create(*this, after(enterBlock(draft.getAfter(), passed)));

  setInsertionPointAfter(draft);
  auto loop = scf::WhileOp::create(*this, passed, ValueRange(inits));
  loop.getBefore().takeBody(draft.getBefore());
  loop.getAfter().takeBody(draft.getAfter());
  draft.erase();
  return loop.getResults();
}
