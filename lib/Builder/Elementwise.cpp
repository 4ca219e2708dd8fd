//===- Elementwise.cpp - Choosing an op by its operands' dtype ------------===//

#include "Operands.h"

namespace kernelc::builder {

namespace {
/// The ops that compute one function, or null where it does not exist.
struct Spelling {
  Elementwise op;
  const char *name;
  unsigned arity;
  const char *forFloat;
  const char *forSigned = nullptr;
  const char *forUnsigned = nullptr;
};
} // namespace

/// Stands where no single op without attributes does the job.
static constexpr const char *kComposed = "";

using enum Elementwise;

static constexpr Spelling kSpellings[] = {
    {Add, "add", 2, "arith.addf", "arith.addi", "arith.addi"},
    {Sub, "sub", 2, "arith.subf", "arith.subi", "arith.subi"},
    {Mul, "mul", 2, "arith.mulf", "arith.muli", "arith.muli"},
    {Div, "div", 2, "arith.divf", "arith.divsi", "arith.divui"},
    {Rem, "rem", 2, "arith.remf", "arith.remsi", "arith.remui"},
    {Neg, "neg", 1, "arith.negf", kComposed, kComposed},
    {Abs, "abs", 1, "math.absf", "math.absi", kComposed},
    {Pow, "pow", 2, "math.powf", "math.ipowi", kComposed},
    {Min, "min", 2, "arith.minimumf", "arith.minsi", "arith.minui"},
    {Max, "max", 2, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {Eq, "eq", 2, kComposed, kComposed, kComposed},
    {Ne, "ne", 2, kComposed, kComposed, kComposed},
    {Lt, "lt", 2, kComposed, kComposed, kComposed},
    {Le, "le", 2, kComposed, kComposed, kComposed},
    {Gt, "gt", 2, kComposed, kComposed, kComposed},
    {Ge, "ge", 2, kComposed, kComposed, kComposed},
    {FloorDiv, "floordiv", 2, nullptr, "arith.floordivsi", "arith.divui"},
    {CeilDiv, "ceildiv", 2, nullptr, "arith.ceildivsi", "arith.ceildivui"},
    {MulHigh, "mul_high", 2, nullptr, kComposed, kComposed},
    {Clz, "clz", 1, nullptr, "math.ctlz", "math.ctlz"},
    {Ctz, "ctz", 1, nullptr, "math.cttz", "math.cttz"},
    {Popcount, "popcount", 1, nullptr, "math.ctpop", "math.ctpop"},
    {Shl, "shl", 2, nullptr, "arith.shli", "arith.shli"},
    {Shr, "shr", 2, nullptr, "arith.shrsi", "arith.shrui"},
    {ShrLogical, "shr_logical", 2, nullptr, "arith.shrui", "arith.shrui"},
    {ShrArithmetic, "shr_arithmetic", 2, nullptr, "arith.shrsi", "arith.shrsi"},
    {And, "and", 2, nullptr, "arith.andi", "arith.andi"},
    {Or, "or", 2, nullptr, "arith.ori", "arith.ori"},
    {Xor, "xor", 2, nullptr, "arith.xori", "arith.xori"},
    {Not, "not", 1, nullptr, kComposed, kComposed},
    {MinNum, "minnum", 2, "arith.minnumf"},
    {MaxNum, "maxnum", 2, "arith.maxnumf"},
    {CopySign, "copysign", 2, "math.copysign"},
    {Atan2, "atan2", 2, "math.atan2"},
    {Fma, "fma", 3, "math.fma"},
    {Sqrt, "sqrt", 1, "math.sqrt"},
    {Rsqrt, "rsqrt", 1, "math.rsqrt"},
    {Cbrt, "cbrt", 1, "math.cbrt"},
    {Exp, "exp", 1, "math.exp"},
    {Exp2, "exp2", 1, "math.exp2"},
    {Expm1, "expm1", 1, "math.expm1"},
    {Log, "log", 1, "math.log"},
    {Log2, "log2", 1, "math.log2"},
    {Log10, "log10", 1, "math.log10"},
    {Log1p, "log1p", 1, "math.log1p"},
    {Sin, "sin", 1, "math.sin"},
    {Cos, "cos", 1, "math.cos"},
    {Tan, "tan", 1, "math.tan"},
    {Asin, "asin", 1, "math.asin"},
    {Acos, "acos", 1, "math.acos"},
    {Atan, "atan", 1, "math.atan"},
    {Sinh, "sinh", 1, "math.sinh"},
    {Cosh, "cosh", 1, "math.cosh"},
    {Tanh, "tanh", 1, "math.tanh"},
    {Asinh, "asinh", 1, "math.asinh"},
    {Acosh, "acosh", 1, "math.acosh"},
    {Atanh, "atanh", 1, "math.atanh"},
    {Erf, "erf", 1, "math.erf"},
    {Erfc, "erfc", 1, "math.erfc"},
    {Floor, "floor", 1, "math.floor"},
    {Ceil, "ceil", 1, "math.ceil"},
    {Trunc, "trunc", 1, "math.trunc"},
    {Round, "round", 1, "math.round"},
    {RoundEven, "roundeven", 1, "math.roundeven"},
    {IsNan, "isnan", 1, "math.isnan"},
    {IsInf, "isinf", 1, "math.isinf"},
    {IsFinite, "isfinite", 1, "math.isfinite"},
    {IsNormal, "isnormal", 1, "math.isnormal"},
};

static_assert(std::end(kSpellings)[-1].op == IsNormal &&
                  std::ranges::all_of(kSpellings,
                                      [](const Spelling &entry) {
                                        return &entry - kSpellings ==
                                               static_cast<int>(entry.op);
                                      }),
              "the table follows the enum");

std::optional<Elementwise> detail::findElementwise(std::string_view name) {
  for (const Spelling &entry : kSpellings)
    if (name == entry.name)
      return entry.op;
  return std::nullopt;
}

static const char *chooseOp(const Spelling &entry, DType dtype) {
  if (isFloat(dtype))
    return entry.forFloat;
  if (dtype != DType::Bool)
    return isUnsigned(dtype) ? entry.forUnsigned : entry.forSigned;
  bool takesBools = (entry.op >= Min && entry.op <= Ge) ||
                    (entry.op >= And && entry.op <= Not);
  return takesBools ? entry.forUnsigned : nullptr;
}

static Typed compare(State &state, Elementwise op, Typed lhs, Typed rhs) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  constexpr F kFloat[] = {F::OEQ, F::UNE, F::OLT, F::OLE, F::OGT, F::OGE};
  constexpr I kSigned[] = {I::eq, I::ne, I::slt, I::sle, I::sgt, I::sge};
  constexpr I kUnsigned[] = {I::eq, I::ne, I::ult, I::ule, I::ugt, I::uge};
  int position = static_cast<int>(op) - static_cast<int>(Eq);
  if (isFloat(lhs.dtype))
    return state.emit<arith::CmpFOp>(DType::Bool, kFloat[position], lhs.value,
                                     rhs.value);
  bool isSigned = lhs.dtype != DType::Bool && !isUnsigned(lhs.dtype);
  return state.emit<arith::CmpIOp>(DType::Bool,
                                   (isSigned ? kSigned : kUnsigned)[position],
                                   lhs.value, rhs.value);
}

/// `math.ipowi` takes a large exponent as negative, so it gets half of it.
static Typed raiseUnsigned(State &state, Typed base, Typed exponent) {
  DType dtype = base.dtype;
  Typed one = makeConstant(state, 1, dtype, base.getShape());
  Typed half = state.emit("arith.shrui", dtype, {exponent, one});
  Typed root = state.emit("math.ipowi", dtype, {base, half});
  Typed square = state.emit("arith.muli", dtype, {root, root});
  Typed isOdd = convertTo(
      state, state.emit("arith.andi", dtype, {exponent, one}), DType::Bool);
  Typed rest = state.emit("arith.select", dtype, {isOdd, base, one});
  return state.emit("arith.muli", dtype, {square, rest});
}

static Typed compose(State &state, Elementwise op, ArrayRef<Typed> operands) {
  Typed x = operands.front();
  switch (op) {
  case Neg:
    return state.emit("arith.subi", x.dtype,
                      {makeConstant(state, 0, x.dtype, x.getShape()), x});
  case Not:
    return state.emit("arith.xori", x.dtype,
                      {x, makeConstant(state, -1, x.dtype, x.getShape())});
  case Abs:
    return x;
  case Pow:
    return raiseUnsigned(state, x, operands[1]);
  case MulHigh: {
    mlir::Value y = operands[1].value;
    return {isUnsigned(x.dtype)
                ? state.create<arith::MulUIExtendedOp>(x.value, y).getHigh()
                : state.create<arith::MulSIExtendedOp>(x.value, y).getHigh(),
            x.dtype};
  }
  default:
    return compare(state, op, x, operands[1]);
  }
}

/// Where the sign matters, a number that only fits by wrapping is a mistake:
/// no `i8` is above 200, but most are above -56.
static void checkExactFit(State &state, const Operand &operand, DType dtype) {
  const auto *asSigned = std::get_if<int64_t>(&operand.getContents());
  const auto *asUnsigned = std::get_if<uint64_t>(&operand.getContents());
  if (asSigned && *asSigned < 0) {
    if (isUnsigned(dtype))
      state.fail("{0} does not fit {1}", *asSigned, getName(dtype));
  } else if ((asSigned || asUnsigned) && !isUnsigned(dtype)) {
    uint64_t number = asSigned ? *asSigned : *asUnsigned;
    if (number >> (getBitWidth(dtype) - 1))
      state.fail("{0} does not fit {1}", number, getName(dtype));
  }
}

static bool dependsOnSign(Elementwise op) {
  return op == Div || op == Rem || op == Min || op == Max ||
         (op >= Lt && op <= CeilDiv);
}

static Typed emitElementwise(State &state, const Spelling &entry,
                             ArrayRef<Operand> operands) {
  if (operands.size() != entry.arity)
    return state.fail("'{0}' takes {1} operand{2}, but got {3}", entry.name,
                      entry.arity, entry.arity == 1 ? "" : "s",
                      operands.size());
  DType dtype = getCommonDType(state, operands);
  const char *name = chooseOp(entry, dtype);
  if (!name)
    return state.fail("'{0}' does not take {1}", entry.name, getName(dtype));

  Dims shape = getCommonShape(state, operands);
  TypedList typed;
  for (const Operand &operand : operands) {
    if (isInteger(dtype) && dependsOnSign(entry.op))
      checkExactFit(state, operand, dtype);
    typed.push_back(coerce(state, operand, dtype, shape, "an operand"));
  }
  if (state.failed())
    return {};
  if (!*name)
    return compose(state, entry.op, typed);
  return state.emit(name, entry.op >= IsNan ? DType::Bool : dtype, typed);
}

Value Builder::apply(Elementwise op, const Operands &operands, Location at) {
  return state->wrap(emitElementwise(
      state->enter(at), kSpellings[static_cast<int>(op)], operands));
}

Value Builder::select(const Operand &condition, const Operand &ifTrue,
                      const Operand &ifFalse, Location at) {
  State &s = state->enter(at);
  DType dtype = getCommonDType(s, {ifTrue, ifFalse});
  Dims shape = getCommonShape(s, {condition, ifTrue, ifFalse});
  return s.wrap(
      s.emit("arith.select", dtype,
             {coerce(s, condition, DType::Bool, shape, "the condition"),
              coerce(s, ifTrue, dtype, shape, "an operand"),
              coerce(s, ifFalse, dtype, shape, "an operand")}));
}

} // namespace kernelc::builder
