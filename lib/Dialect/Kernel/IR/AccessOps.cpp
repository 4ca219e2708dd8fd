//===- AccessOps.cpp - Loads, stores and atomics --------------------------===//

#include "Dialect/Kernel/IR/Ops.h"
#include "Syntax.h"
#include "Verification.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::kernel;

/// The type of what an access of `ref` at `indices` reads or writes.
static Type getAccessedType(Value ref, ValueRange indices) {
  auto type = cast<RefType>(ref.getType());
  if (indices.empty())
    return type.getValueType();
  return getValueType(getIndexedShape(indices), type.getElementType());
}

static Type getMaskType(Type accessed) {
  return getValueType(getShapeOf(accessed),
                      IntegerType::get(accessed.getContext(), 1));
}

static LogicalResult
verifyFitsOneValue(function_ref<InFlightDiagnostic()> emitError, RefType type) {
  if (type.getRank() == 0 || isTileType(type.getValueType()))
    return success();
  return emitError() << "without indices the ref must have static, positive "
                        "extents, but got "
                     << type;
}

//===----------------------------------------------------------------------===//
// Shared syntax and checks
//===----------------------------------------------------------------------===//

namespace {
/// Parses `%ref[indices] mask %m else %x : type`, with which every access ends.
class AccessParser {
public:
  AccessParser(OpAsmParser &parser, OperationState &result)
      : parser(parser), result(result) {}

  ParseResult parse(bool allowElse = false);

  /// Resolves an operand that should have the accessed type.
  ParseResult resolveData(const UnresolvedOperand &operand, Value &value) {
    return resolveUntyped(parser, operand, getType(), value);
  }
  Type getType() const { return getAccessedType(ref, indices); }

  Value ref;
  SmallVector<Value> indices;
  Value mask;
  Value other;

private:
  ParseResult parseClause(StringRef keyword,
                          std::optional<UnresolvedOperand> &operand) {
    if (failed(parser.parseOptionalKeyword(keyword)))
      return success();
    return parser.parseOperand(operand.emplace());
  }

  OpAsmParser &parser;
  OperationState &result;
};
} // namespace

ParseResult AccessParser::parse(bool allowElse) {
  UnresolvedOperand refOperand;
  SmallVector<ParsedIndex> parsedIndices;
  std::optional<UnresolvedOperand> maskOperand;
  std::optional<UnresolvedOperand> otherOperand;
  RefType type;
  SmallVector<Value, 1> refs;
  if (parser.parseOperand(refOperand) ||
      parseIndices(parser, parsedIndices,
                   AsmParser::Delimiter::OptionalSquare) ||
      parseClause("mask", maskOperand) ||
      (allowElse && parseClause("else", otherOperand)) ||
      parseTrailingType(parser, result, type) ||
      parser.resolveOperand(refOperand, type, refs))
    return failure();
  ref = refs.front();

  auto emitError = [&] { return parser.emitError(refOperand.location); };
  if (parsedIndices.empty() && failed(verifyFitsOneValue(emitError, type)))
    return failure();
  return failure(
      resolveIndices(parser, parsedIndices, ref, indices) ||
      (maskOperand &&
       resolveUntyped(parser, *maskOperand, getMaskType(getType()), mask)) ||
      (otherOperand && resolveData(*otherOperand, other)));
}

static void printAccess(OpAsmPrinter &printer, AccessOpInterface op,
                        Value other = {}) {
  printer << op.getRef();
  if (!op.getIndices().empty())
    printer << '[' << op.getIndices() << ']';
  if (op.getMask())
    printer << " mask " << op.getMask();
  if (other)
    printer << " else " << other;
  printTrailingType(printer, op, op.getRef().getType());
}

/// Checks the indices and the mask, and that each named value that is present
/// has the accessed type.
static LogicalResult
verifyAccess(AccessOpInterface op,
             std::initializer_list<std::pair<StringRef, Value>> data) {
  RefType ref = op.getRef().getType();
  if (failed(op.getIndices().empty()
                 ? verifyFitsOneValue([&] { return op.emitOpError(); }, ref)
                 : verifyIndices(op, op.getIndices(), ref.getRank())))
    return failure();
  Type accessed = getAccessedType(op.getRef(), op.getIndices());
  if (op.getMask() && failed(verifyType(op, "the mask", op.getMask().getType(),
                                        getMaskType(accessed))))
    return failure();
  for (auto [name, value] : data)
    if (value && failed(verifyType(op, name, value.getType(), accessed)))
      return failure();
  return success();
}

static bool isAlwaysFalse(Value mask) {
  return mask && matchPattern(mask, m_Zero());
}

static bool isAlwaysTrue(Value mask) {
  return mask && matchPattern(mask, m_One());
}

//===----------------------------------------------------------------------===//
// LoadOp
//===----------------------------------------------------------------------===//

void LoadOp::build(OpBuilder &builder, OperationState &state, Value ref,
                   ValueRange indices, Value mask, Value other) {
  build(builder, state, getAccessedType(ref, indices), ref, indices, mask,
        other);
}

ParseResult LoadOp::parse(OpAsmParser &parser, OperationState &result) {
  AccessParser access(parser, result);
  if (access.parse(/*allowElse=*/true))
    return failure();
  OpBuilder builder(parser.getContext());
  build(builder, result, access.ref, access.indices, access.mask, access.other);
  return failure(succeeded(parser.parseOptionalArrow()) &&
                 parser.parseType(result.types.front()));
}

void LoadOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printAccess(printer, *this, getOther());
  // A back end has given the result a layout.
  if (getType() != getAccessedType(getRef(), getIndices()))
    printer << " -> " << getType();
}

LogicalResult LoadOp::verify() {
  if (getOther() && !getMask())
    return emitOpError("an 'else' value needs a mask");
  return verifyAccess(
      *this, {{"the result", getResult()}, {"the 'else' value", getOther()}});
}

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  if (isAlwaysFalse(op.getMask()) && op.getOther()) {
    rewriter.replaceOp(op, op.getOther());
    return success();
  }
  if (!isAlwaysTrue(op.getMask()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getOtherMutable().clear();
    op.getMaskMutable().clear();
  });
  return success();
}

//===----------------------------------------------------------------------===//
// StoreOp
//===----------------------------------------------------------------------===//

ParseResult StoreOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand operand;
  AccessParser access(parser, result);
  Value value;
  if (parser.parseOperand(operand) || parser.parseComma() || access.parse() ||
      access.resolveData(operand, value))
    return failure();
  OpBuilder builder(parser.getContext());
  build(builder, result, value, access.ref, access.indices, access.mask);
  return success();
}

void StoreOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getValue() << ", ";
  printAccess(printer, *this);
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, {{"the value", getValue()}});
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  if (isAlwaysFalse(op.getMask())) {
    rewriter.eraseOp(op);
    return success();
  }
  if (!isAlwaysTrue(op.getMask()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getMaskMutable().clear(); });
  return success();
}

//===----------------------------------------------------------------------===//
// AtomicOp
//===----------------------------------------------------------------------===//

ParseResult AtomicOp::parse(OpAsmParser &parser, OperationState &result) {
  FailureOr<AtomicKind> kind = FieldParser<AtomicKind>::parse(parser);
  UnresolvedOperand operand;
  AccessParser access(parser, result);
  Value value;
  if (failed(kind) || parser.parseOperand(operand) || parser.parseComma() ||
      access.parse() || access.resolveData(operand, value))
    return failure();
  OpBuilder builder(parser.getContext());
  build(builder, result, value.getType(), *kind, value, access.ref,
        access.indices, access.mask);
  return success();
}

void AtomicOp::print(OpAsmPrinter &printer) {
  printer << ' ' << stringifyAtomicKind(getKind()) << ' ' << getValue() << ", ";
  printAccess(printer, *this);
}

static bool canUpdate(AtomicKind kind, Type element) {
  switch (kind) {
  case AtomicKind::Add:
  case AtomicKind::Min:
  case AtomicKind::Max:
    return !element.isInteger(1);
  case AtomicKind::UMin:
  case AtomicKind::UMax:
    return element.isIntOrIndex() && !element.isInteger(1);
  case AtomicKind::And:
  case AtomicKind::Or:
  case AtomicKind::Xor:
    return element.isIntOrIndex();
  case AtomicKind::Exchange:
    return true;
  }
  return false;
}

LogicalResult AtomicOp::verify() {
  Type element = getRef().getType().getElementType();
  if (!canUpdate(getKind(), element))
    return emitOpError("'")
           << stringifyAtomicKind(getKind())
           << "' is not defined on elements of type " << element;
  return verifyAccess(*this,
                      {{"the value", getValue()}, {"the result", getResult()}});
}

//===----------------------------------------------------------------------===//
// AtomicCasOp
//===----------------------------------------------------------------------===//

ParseResult AtomicCasOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand expectedOperand;
  UnresolvedOperand valueOperand;
  AccessParser access(parser, result);
  Value expected;
  Value value;
  if (parser.parseOperand(expectedOperand) || parser.parseArrow() ||
      parser.parseOperand(valueOperand) || parser.parseComma() ||
      access.parse() || access.resolveData(expectedOperand, expected) ||
      access.resolveData(valueOperand, value))
    return failure();
  OpBuilder builder(parser.getContext());
  build(builder, result, value.getType(), expected, value, access.ref,
        access.indices, access.mask);
  return success();
}

void AtomicCasOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getExpected() << " -> " << getValue() << ", ";
  printAccess(printer, *this);
}

LogicalResult AtomicCasOp::verify() {
  return verifyAccess(*this, {{"the expected value", getExpected()},
                              {"the value", getValue()},
                              {"the result", getResult()}});
}
