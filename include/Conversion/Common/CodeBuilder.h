//===- CodeBuilder.h - Terse construction of low-level code -----*- C++ -*-===//
//
// A value here is *uniform*, a scalar that stands for every lane, or a 1-D
// vector. Operations broadcast uniform operands as needed and fold constants.
// All integers that count positions are i64.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_CONVERSION_COMMON_CODEBUILDER_H
#define KERNELC_CONVERSION_COMMON_CODEBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::kernel {

using Values = SmallVector<Value>;

/// The lanes of `value`; 0 if it is uniform or null.
int64_t getLanes(Value value);

/// The lanes of the vectors among `values`; 0 if there is none.
int64_t getLanes(ArrayRef<Value> values);

/// The element type of `type`, with i64 for `index`.
Type getLoweredElementType(Type type);

/// A vector of `element`, or `element` itself for 0 lanes.
Type getLanesType(Type element, int64_t lanes);

class CodeBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value constant(Type type, int64_t value);
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value i64(int64_t value) { return constant(getI64Type(), value); }
  Value zero(Type type);
  /// The vector 0, 1, 2, ...
  Value laneNumbers(Type element, int64_t lanes);

  /// `value` in every lane; a vector, or anything for 0 lanes, is unchanged.
  Value splat(Value value, int64_t lanes);
  Values splat(ArrayRef<Value> values, int64_t lanes);
  Value castInteger(Value value, Type element, bool isSigned = true);
  Value bitcast(Value value, Type element);

  Value add(Value a, Value b) { return binary<arith::AddIOp>(a, b); }
  Value sub(Value a, Value b) { return binary<arith::SubIOp>(a, b); }
  Value mul(Value a, Value b) { return binary<arith::MulIOp>(a, b); }
  Value min(Value a, Value b) { return binary<arith::MinSIOp>(a, b); }
  Value max(Value a, Value b) { return binary<arith::MaxSIOp>(a, b); }
  Value udiv(Value a, Value b) { return binary<arith::DivUIOp>(a, b); }
  Value urem(Value a, Value b) { return binary<arith::RemUIOp>(a, b); }
  Value add(Value a, int64_t b) { return add(a, constant(a.getType(), b)); }
  Value mul(Value a, int64_t b) { return mul(a, constant(a.getType(), b)); }
  Value clamp(Value value, int64_t low, int64_t high);
  /// How many of 0, `step`, 2 `step`, ... lie below `distance`.
  Value countSteps(Value distance, int64_t step);

  Value compare(arith::CmpIPredicate predicate, Value a, Value b);
  Value less(Value a, Value b) {
    return compare(arith::CmpIPredicate::slt, a, b);
  }
  Value equals(Value a, int64_t b) {
    return compare(arith::CmpIPredicate::eq, a, constant(a.getType(), b));
  }

  // In conditions and masks, null stands for true.
  Value both(Value a, Value b);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Values select(Value condition, ArrayRef<Value> ifTrue,
                ArrayRef<Value> ifFalse);
  Value negate(Value condition);
  Value anyLane(Value mask);

  /// Does what the `arith` or `math` op does, to these operands. Lanes that are
  /// not `active` may hold anything, and never trap.
  Values applyElementwise(Operation *op, ArrayRef<Value> operands,
                          Value active = {});

  Type getPointerType();
  /// The address `offset` elements after `base`; a vector for vector offsets.
  Value offsetPointer(Value base, Value offset, int64_t elementBytes);
  Value loadField(Type type, Value base, int64_t byteOffset);
  /// Aligned for any vector, and there until the function returns.
  Value allocateOnStack(int64_t bytes);
  /// Stack memory that holds `values` in words of 8 bytes.
  Value storeWords(ArrayRef<Value> values);

  using LoopBody = function_ref<Values(Value, ArrayRef<Value>)>;
  Values forLoop(Value begin, Value end, Value step, ArrayRef<Value> inits,
                 LoopBody body);
  /// Runs `body` for 0 to `count` - 1, without a loop if that is once or never.
  void repeat(Value count, function_ref<void(Value)> body);
  void ifThen(Value condition, function_ref<void()> body);
  /// The results have the types of what `thenBody` returns.
  Values ifElse(Value condition, function_ref<Values()> thenBody,
                function_ref<Values()> elseBody);
  /// `before` returns the condition, followed by what it passes on.
  Values whileLoop(ArrayRef<Value> inits,
                   function_ref<Values(ArrayRef<Value>)> before,
                   function_ref<Values(ArrayRef<Value>)> after);

  template <typename Op>
  Value binary(Value a, Value b) {
    int64_t lanes = getLanes({a, b});
    return createOrFold<Op>(splat(a, lanes), splat(b, lanes));
  }

private:
  /// Adds a block to `region` and moves there. Returns its arguments.
  Values enterBlock(Region &region, TypeRange types);
};

} // namespace mlir::kernel

#endif // KERNELC_CONVERSION_COMMON_CODEBUILDER_H
