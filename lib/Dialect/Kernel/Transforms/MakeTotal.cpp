//===- MakeTotal.cpp - Define what upstream leaves undefined --------------===//
//
// Each guard has two halves: the op gets operands on which it is defined, and
// a select puts the chosen result where those differ from the real ones. The
// pass walks the IR instead of using a rewrite driver, which would fold an op
// before it is guarded.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/IR/Limits.h"
#include "Dialect/Kernel/IR/Ops.h"
#include "Dialect/Kernel/Transforms/Passes.h"
#include "Dialect/Kernel/Utils/Expr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::kernel {

#define GEN_PASS_DEF_MAKETOTALPASS
#include "Dialect/Kernel/Transforms/Passes.h.inc"

namespace {

using expr::Expr;

/// What replaces an op; nothing if the op is already total.
using Replacement = std::optional<Expr>;

//===----------------------------------------------------------------------===//
// Operands that need no guard
//===----------------------------------------------------------------------===//

/// Whether `value` is a constant whose elements all satisfy `test`.
template <typename ScalarAttr, typename Test>
bool isConstantWhere(Value value, Test test) {
  while (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast->getOperand(0);
  Attribute attr;
  if (!matchPattern(value, m_Constant(&attr)))
    return false;
  if (auto scalar = dyn_cast<ScalarAttr>(attr))
    return test(scalar.getValue());
  auto dense = dyn_cast<DenseElementsAttr>(attr);
  if (!dense)
    return false;
  auto elements = dense.getValues<typename ScalarAttr::ValueType>();
  return dense.isSplat() ? test(*elements.begin())
                         : llvm::all_of(elements, test);
}

/// Returns `value` with 1 in place of `unwanted`.
Expr avoid(Expr value, int64_t unwanted) {
  return select(value == unwanted, 1, value);
}

/// Whether `value` is a constant without `unwanted`, or comes from `avoid`.
bool avoids(Value value, const APInt &unwanted) {
  auto isUnwanted = [&](const APInt &element) { return element == unwanted; };
  auto choice = value.getDefiningOp<arith::SelectOp>();
  if (!choice)
    return isConstantWhere<IntegerAttr>(value, std::not_fn(isUnwanted));
  if (!isConstantWhere<IntegerAttr>(choice.getTrueValue(),
                                    std::not_fn(isUnwanted)))
    return false;
  auto test = choice.getCondition().getDefiningOp<arith::CmpIOp>();
  if (test && test.getPredicate() == arith::CmpIPredicate::eq &&
      test.getLhs() == choice.getFalseValue() &&
      isConstantWhere<IntegerAttr>(test.getRhs(), isUnwanted))
    return true;
  return avoids(choice.getFalseValue(), unwanted);
}

/// Whether `value`, taken as unsigned, is known to be less than `limit`.
bool isBelow(Value value, uint64_t limit) {
  auto isSmallConstant = [&](Value operand) {
    return isConstantWhere<IntegerAttr>(
        operand, [&](const APInt &element) { return element.ult(limit); });
  };
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::MinUIOp, arith::AndIOp>(op))
    return llvm::any_of(op->getOperands(), isSmallConstant);
  return isSmallConstant(value);
}

/// Whether `value` is a constant in [low, high], or is zero outside that range.
bool isWithin(Value value, const APFloat &low, const APFloat &high) {
  auto isConstantWithin = [&](Value operand) {
    return isConstantWhere<FloatAttr>(operand, [&](const APFloat &element) {
      return element >= low && element <= high;
    });
  };
  auto choice = value.getDefiningOp<arith::SelectOp>();
  if (!choice)
    return isConstantWithin(value);
  auto isBound = [&](Value condition, arith::CmpFPredicate predicate) {
    auto test = condition.getDefiningOp<arith::CmpFOp>();
    return test && test.getPredicate() == predicate &&
           test.getLhs() == choice.getTrueValue() &&
           isConstantWithin(test.getRhs());
  };
  auto both = choice.getCondition().getDefiningOp<arith::AndIOp>();
  return both && isBound(both.getLhs(), arith::CmpFPredicate::OGE) &&
         isBound(both.getRhs(), arith::CmpFPredicate::OLE) &&
         isConstantWithin(choice.getFalseValue());
}

/// Whether the point (x, y) is known not to be (0, 0).
bool avoidsOrigin(Value y, Value x) {
  auto isNonZero = [](Value value) {
    return isConstantWhere<FloatAttr>(value, std::mem_fn(&APFloat::isNonZero));
  };
  if (isNonZero(y) || isNonZero(x))
    return true;

  // Otherwise it must be what `guardAngle` leaves.
  auto testsForZero = [](Value condition, Value value) {
    auto test = condition.getDefiningOp<arith::CmpFOp>();
    return test && test.getPredicate() == arith::CmpFPredicate::OEQ &&
           test.getLhs() == value &&
           isConstantWhere<FloatAttr>(test.getRhs(),
                                      std::mem_fn(&APFloat::isZero));
  };
  auto choice = x.getDefiningOp<arith::SelectOp>();
  if (!choice)
    return false;
  auto both = choice.getCondition().getDefiningOp<arith::AndIOp>();
  auto unit = choice.getTrueValue().getDefiningOp<math::CopySignOp>();
  return both && unit && isNonZero(unit.getLhs()) &&
         testsForZero(both.getLhs(), y) &&
         testsForZero(both.getRhs(), choice.getFalseValue());
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// Divides as `op` does, where truncating division is defined.
Expr divide(Operation *op, Expr x, Expr divisor) {
  return TypeSwitch<Operation *, Expr>(op)
      .Case([&](arith::FloorDivSIOp) { return floorDiv(x, divisor); })
      .Case([&](arith::CeilDivSIOp) { return ceilDiv(x, divisor); })
      .Case([&](arith::CeilDivUIOp) { return unsignedCeilDiv(x, divisor); })
      .Default([&](Operation *) {
        Operation *copy = x.getBuilder().clone(*op);
        copy->setOperand(1, divisor);
        return x.wrap(copy->getResult(0));
      });
}

Replacement guardDivision(Operation *op, Expr x, Expr divisor) {
  bool isRemainder = isa<arith::RemSIOp, arith::RemUIOp>(op);
  bool isSigned = !isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp>(op);
  unsigned width = x.getWidth();
  // In i1 the stand-in divisor 1 is also -1.
  if (width == 1)
    return isRemainder ? x & ~divisor : x | ~divisor;

  bool mayBeZero = !avoids(divisor, APInt::getZero(width));
  bool mayOverflow = isSigned && !avoids(divisor, APInt::getAllOnes(width)) &&
                     !avoids(x, APInt::getSignedMinValue(width));
  if (!mayBeZero && !mayOverflow)
    return std::nullopt;

  Expr safe = mayBeZero ? avoid(divisor, 0) : divisor;
  Expr result = divide(op, x, mayOverflow ? avoid(safe, -1) : safe);
  if (mayOverflow && !isRemainder)
    result = select(divisor == -1, -x, result);
  if (mayBeZero)
    result = select(divisor == 0, isRemainder ? expr::Term(x) : -1, result);
  return result;
}

template <typename ShiftOp>
Replacement guardShift(Expr x, Expr amount) {
  unsigned width = x.getWidth();
  if (isBelow(amount, width))
    return std::nullopt;
  Expr shifted = x.apply<ShiftOp>(unsignedMin(amount, width - 1));
  if (std::is_same_v<ShiftOp, arith::ShRSIOp>)
    return shifted;
  return select(unsignedLess(amount, width), shifted, 0);
}

/// Zero to a negative power is the undefined case.
Replacement guardPower(Expr base, Expr exponent) {
  if (base.getWidth() == 1)
    return base | ~exponent;
  if (avoids(base, APInt::getZero(base.getWidth())) ||
      isConstantWhere<IntegerAttr>(exponent,
                                   std::mem_fn(&APInt::isNonNegative)))
    return std::nullopt;
  Expr power = avoid(base, 0).apply<math::IPowIOp>(exponent);
  return select((base == 0) & (exponent != 0), 0, power);
}

/// Upstream folds the angle of (0, 0) to NaN. It is that of (1, 0), with the
/// same signs.
Replacement guardAngle(Expr y, Expr x) {
  if (avoidsOrigin(y, x))
    return std::nullopt;
  Expr isOnAxis = y == 0;
  Expr isOrigin = isOnAxis & (x == 0);
  Expr unit = constantLike(x, 1).apply<math::CopySignOp>(x);
  return y.apply<math::Atan2Op>(select(isOrigin, unit, x));
}

template <typename CastOp>
Replacement guardFloatToInt(CastOp op, Expr x) {
  constexpr bool kIsSigned = std::is_same_v<CastOp, arith::FPToSIOp>;
  Type target = getElementTypeOrSelf(op.getType());
  unsigned width = target.getIntOrFloatBitWidth();
  APInt min = llvm::APSInt::getMinValue(width, !kIsSigned);
  APInt max = llvm::APSInt::getMaxValue(width, !kIsSigned);
  auto roundInward = [&](const APInt &limit) {
    APFloat rounded(cast<FloatType>(x.getElementType()).getFloatSemantics());
    rounded.convertFromAPInt(limit, kIsSigned, APFloat::rmTowardZero);
    return rounded;
  };
  if (isWithin(x, roundInward(min), roundInward(max)))
    return std::nullopt;

  Expr low = x.constant(roundInward(min));
  Expr high = x.constant(roundInward(max));
  Expr safe = select((x >= low) & (x <= high), x, 0);
  Expr result = safe.convert<CastOp>(target);
  if (kIsSigned)
    result = select(x < low, result.constant(min), result);
  return select(x > high, result.constant(max), result);
}

/// Upstream folds a cast from `index` and back to nothing, although it loses
/// bits. It keeps a truncation.
template <typename CastOp>
Replacement guardIndexCast(CastOp cast, Expr source) {
  Type target = getElementTypeOrSelf(cast.getType());
  if (target.isIndex() || target.isInteger(64))
    return std::nullopt;
  Expr wide = source.convert<CastOp>(source.getBuilder().getI64Type());
  return wide.convert<arith::TruncIOp>(target);
}

Replacement guard(ImplicitLocOpBuilder &builder, Operation *op) {
  auto operand = [&](unsigned index) {
    return Expr(builder, op->getOperand(index));
  };
  return TypeSwitch<Operation *, Replacement>(op)
      .Case<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(
          [&](auto) { return guardDivision(op, operand(0), operand(1)); })
      .Case<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>([&](auto shift) {
        return guardShift<decltype(shift)>(operand(0), operand(1));
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>(
          [&](auto cast) { return guardFloatToInt(cast, operand(0)); })
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>(
          [&](auto cast) { return guardIndexCast(cast, operand(0)); })
      .Case([&](math::IPowIOp) { return guardPower(operand(0), operand(1)); })
      .Case([&](math::Atan2Op) { return guardAngle(operand(0), operand(1)); })
      .Default([](Operation *) { return std::nullopt; });
}

/// Drops the promises that would make a result poison when broken.
void dropFlags(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    context, arith::IntegerOverflowFlags::none));
  auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
  if (fast && fast.getFastMathFlagsAttr())
    op->setAttr(
        fast.getFastMathAttrName(),
        arith::FastMathFlagsAttr::get(context, arith::FastMathFlags::none));
  TypeSwitch<Operation *>(op)
      .Case<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(
          [](auto exact) { exact.setIsExact(false); })
      .Case<arith::ExtFOp, arith::TruncFOp>(
          [](auto cast) { cast.removeFastmathAttr(); });
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// A loop that could overflow only after this many iterations never gets there.
constexpr uint64_t kUnreachableTripCount = uint64_t{1} << 48;

std::optional<APInt> getConstant(Value value) {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)))
    return std::nullopt;
  return constant;
}

bool mayWrap(scf::ForOp loop, const APInt &step) {
  if (step.isOne())
    return false;
  APInt max =
      llvm::APSInt::getMaxValue(step.getBitWidth(), loop.getUnsignedCmp());
  if (std::optional<APInt> upper = getConstant(loop.getUpperBound()))
    return (max - *upper).ult(step - 1);
  std::optional<APInt> lower = getConstant(loop.getLowerBound());
  return !lower || (max - *lower).udiv(step).ult(kUnreachableTripCount);
}

/// Once the bounds have folded to constants, upstream deletes a signed loop if
/// their difference overflows.
bool maySpanOverflow(scf::ForOp loop, const APInt &step) {
  std::optional<APInt> lower = getConstant(loop.getLowerBound());
  std::optional<APInt> upper = getConstant(loop.getUpperBound());
  if (loop.getUnsignedCmp() || (lower && lower->isNonNegative()))
    return false;
  if (lower && upper)
    return (*upper - *lower).isNegative();
  APInt max = APInt::getSignedMaxValue(step.getBitWidth());
  return max.udiv(step).ult(kUnreachableTripCount);
}

bool isTotal(scf::ForOp loop) {
  std::optional<APInt> step = getConstant(loop.getStep());
  return step && step->isStrictlyPositive() && !mayWrap(loop, *step) &&
         !maySpanOverflow(loop, *step);
}

/// Returns the number of iterations, as an index.
Expr buildTripCount(Expr lower, Expr upper, Expr step, bool isUnsigned) {
  Expr runs = isUnsigned ? unsignedLess(lower, upper) & (step != 0)
                         : (lower < upper) & (step > 0);
  Expr last = (upper - lower - 1).apply<arith::DivUIOp>(avoid(step, 0));
  if (last.getWidth() == 64)
    last = unsignedMin(last, INT64_MAX - 1);
  if (!last.getType().isIndex())
    last = last.convert<arith::IndexCastUIOp>(last.getBuilder().getIndexType());
  return select(runs, last + 1, 0);
}

/// Makes `loop` count its iterations from 0 and derive the induction variable.
void countIterations(ImplicitLocOpBuilder &builder, scf::ForOp loop) {
  Expr lower(builder, loop.getLowerBound());
  Expr step(builder, loop.getStep());
  Expr count = buildTripCount(lower, lower.wrap(loop.getUpperBound()), step,
                              loop.getUnsignedCmp());
  loop.setLowerBound(constantLike(count, 0));
  loop.setUpperBound(count);
  loop.setStep(constantLike(count, 1));
  loop.setUnsignedCmp(false);

  Block *body = loop.getBody();
  builder.setInsertionPointToStart(body);
  Value variable = loop.getInductionVar();
  Expr iteration(builder,
                 body->insertArgument(0U, count.getType(), variable.getLoc()));
  if (!lower.getType().isIndex())
    iteration = iteration.convert<arith::IndexCastOp>(builder.getI64Type());
  if (lower.getWidth() < 64)
    iteration = iteration.convert<arith::TruncIOp>(lower.getType());
  variable.replaceAllUsesWith(lower + iteration * step);
  body->eraseArgument(1);
}

/// The passes rewrite all that a module holds, and find kernels only at its
/// top.
LogicalResult checkKernelsStandAlone(Operation *root) {
  WalkResult walk = root->walk<WalkOrder::PreOrder>([&](FuncOp func)
                                                        -> WalkResult {
    if (func == root)
      return WalkResult::skip();
    if (func->getParentOp() != root)
      return emitError(
          func.getLoc(),
          "this kernel is in a nested module; run the pipeline on that module, "
          "as in 'builtin.module(builtin.module(kernel-to-cpu))'");
    for (Operation *other : {func->getPrevNode(), func->getNextNode()})
      if (other && !isa<FuncOp>(other))
        return emitError(
                   other->getLoc(),
                   "the pipelines take a module of kernels alone, but found '")
               << other->getName() << "'; move the kernels to a nested module";
    return WalkResult::skip();
  });
  return failure(walk.wasInterrupted());
}

struct MakeTotalPass : impl::MakeTotalPassBase<MakeTotalPass> {
  void runOnOperation() override {
    // Every pipeline starts here, with the kernel as it was written.
    if (failed(checkKernelsStandAlone(getOperation())) ||
        failed(checkLimits(getOperation())))
      return signalPassFailure();
    getOperation()->walk([](Operation *op) {
      dropFlags(op);
      ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
      if (op->getBlock())
        builder.setInsertionPoint(op);
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        if (!isTotal(loop))
          countIterations(builder, loop);
      } else if (Replacement replacement = guard(builder, op)) {
        op->getResult(0).replaceAllUsesWith(*replacement);
        op->erase();
      }
    });
  }
};

} // namespace
} // namespace mlir::kernel
