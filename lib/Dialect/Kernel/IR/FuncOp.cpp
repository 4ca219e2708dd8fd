//===- FuncOp.cpp - Kernels and their signatures --------------------------===//

#include "Dialect/Kernel/IR/Ops.h"
#include "Syntax.h"
#include "Verification.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::kernel;

//===----------------------------------------------------------------------===//
// Extents
//===----------------------------------------------------------------------===//

namespace {
/// Parses expressions of named sizes, numbering the names as they appear.
/// Upstream's affine parser needs the names beforehand.
class ExtentParser {
public:
  explicit ExtentParser(AsmParser &parser) : parser(parser) {}

  ParseResult parseExtent(AffineExpr &extent) {
    factors = 0;
    return parseSum(extent);
  }
  ArrayRef<StringRef> getNames() const { return names; }

private:
  /// Whatever walks an expression recurses once for each operator.
  static constexpr int kMaxFactors = 256;

  ParseResult parseSum(AffineExpr &sum);
  ParseResult parseProduct(AffineExpr &product);
  ParseResult parseFactor(AffineExpr &factor);

  AsmParser &parser;
  SmallVector<StringRef> names;
  int factors = 0;
};
} // namespace

ParseResult ExtentParser::parseSum(AffineExpr &sum) {
  if (parseProduct(sum))
    return failure();
  while (true) {
    bool adds = succeeded(parser.parseOptionalPlus());
    if (!adds && failed(parser.parseOptionalMinus()))
      return success();
    AffineExpr term;
    if (parseProduct(term))
      return failure();
    sum = adds ? sum + term : sum - term;
  }
}

ParseResult ExtentParser::parseProduct(AffineExpr &product) {
  if (parseFactor(product))
    return failure();
  while (true) {
    AffineExprKind kind = AffineExprKind::Mul;
    if (succeeded(parser.parseOptionalKeyword("floordiv")))
      kind = AffineExprKind::FloorDiv;
    else if (succeeded(parser.parseOptionalKeyword("ceildiv")))
      kind = AffineExprKind::CeilDiv;
    else if (succeeded(parser.parseOptionalKeyword("mod")))
      kind = AffineExprKind::Mod;
    else if (failed(parser.parseOptionalStar()))
      return success();
    AffineExpr factor;
    if (parseFactor(factor))
      return failure();
    product = getAffineBinaryOpExpr(kind, product, factor);
  }
}

ParseResult ExtentParser::parseFactor(AffineExpr &factor) {
  if (++factors > kMaxFactors)
    return parser.emitError(parser.getCurrentLocation())
           << "an extent may have at most " << kMaxFactors << " operands";
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parseSum(factor) || parser.parseRParen());
  if (StringRef name; succeeded(parser.parseOptionalKeyword(&name))) {
    if (!llvm::is_contained(names, name))
      names.push_back(name);
    factor = getAffineSymbolExpr(llvm::find(names, name) - names.begin(),
                                 parser.getContext());
    return success();
  }
  int64_t value = 0;
  OptionalParseResult number = parser.parseOptionalInteger(value);
  if (!number.has_value())
    return parser.emitError(parser.getCurrentLocation(),
                            "expected a number or a named size");
  factor = getAffineConstantExpr(value, parser.getContext());
  return *number;
}

namespace {
/// How tightly the surroundings of an expression bind it.
enum class Binding : uint8_t { Sum, Product, Factor };
} // namespace

static StringRef spellOperator(AffineExprKind kind) {
  switch (kind) {
  case AffineExprKind::Add:
    return " + ";
  case AffineExprKind::Mul:
    return " * ";
  case AffineExprKind::FloorDiv:
    return " floordiv ";
  case AffineExprKind::CeilDiv:
    return " ceildiv ";
  default:
    return " mod ";
  }
}

/// Whether `term` has a negative coefficient, and so reads as a subtraction.
static bool isSubtracted(AffineExpr term) {
  if (term.getKind() == AffineExprKind::Mul)
    term = cast<AffineBinaryOpExpr>(term).getRHS();
  auto constant = dyn_cast<AffineConstantExpr>(term);
  return constant && constant.getValue() < 0 &&
         constant.getValue() != std::numeric_limits<int64_t>::min();
}

static void printExtent(OpAsmPrinter &printer, AffineExpr expr, ArrayAttr names,
                        Binding context = Binding::Sum) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    printer << constant.getValue();
    return;
  }
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    printer << cast<StringAttr>(names[symbol.getPosition()]).getValue();
    return;
  }
  auto binary = cast<AffineBinaryOpExpr>(expr);
  bool isSum = expr.getKind() == AffineExprKind::Add;
  bool subtracts = isSum && isSubtracted(binary.getRHS());
  Binding own = isSum ? Binding::Sum : Binding::Product;
  printer << (context > own ? "(" : "");
  printExtent(printer, binary.getLHS(), names, own);
  printer << (subtracts ? " - " : spellOperator(expr.getKind()));
  printExtent(printer, subtracts ? -binary.getRHS() : binary.getRHS(), names,
              isSum ? Binding::Product : Binding::Factor);
  printer << (context > own ? ")" : "");
}

//===----------------------------------------------------------------------===//
// FuncOp
//===----------------------------------------------------------------------===//

static void setSignature(Builder &builder, OperationState &state,
                         StringRef name, ArrayRef<StringRef> sizeNames,
                         ArrayRef<ParameterAttr> parameters) {
  auto &properties = state.getOrAddProperties<FuncOp::Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.size_names = builder.getStrArrayAttr(sizeNames);
  properties.parameters =
      builder.getArrayAttr(llvm::to_vector_of<Attribute>(parameters));
}

void FuncOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                   ArrayRef<StringRef> sizeNames,
                   ArrayRef<ParameterAttr> parameters) {
  setSignature(builder, state, name, sizeNames, parameters);
  Block &body = state.addRegion()->emplaceBlock();
  for (ParameterAttr parameter : parameters)
    body.addArgument(parameter.getRefType(), state.location);
}

std::optional<unsigned> FuncOp::findSize(StringRef name) {
  for (auto [i, size] :
       llvm::enumerate(getSizeNames().getAsValueRange<StringAttr>()))
    if (size == name)
      return i;
  return std::nullopt;
}

namespace {
/// `%a: in [M, K] f32`, before the number of named sizes is known.
struct ParsedParameter {
  OpAsmParser::Argument argument;
  Access access = Access::In;
  SmallVector<AffineExpr> extents;
  Type elementType;
};
} // namespace

static ParseResult parseParameter(OpAsmParser &parser, ExtentParser &extents,
                                  ParsedParameter &parameter) {
  if (parser.parseArgument(parameter.argument) || parser.parseColon())
    return failure();
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  (void)parser.parseOptionalKeyword(&keyword);
  std::optional<Access> access = symbolizeAccess(keyword);
  if (!access)
    return parser.emitError(loc, "expected 'in', 'out' or 'inout'");
  parameter.access = *access;
  auto parseExtent = [&] {
    return extents.parseExtent(parameter.extents.emplace_back());
  };
  return failure(parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                                parseExtent) ||
                 parser.parseType(parameter.elementType));
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  StringAttr name;
  ExtentParser extents(parser);
  SmallVector<ParsedParameter, 4> parsed;
  if (parser.parseSymbolName(name) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
        return parseParameter(parser, extents, parsed.emplace_back());
      }))
    return failure();

  Builder &builder = parser.getBuilder();
  SmallVector<ParameterAttr> parameters;
  SmallVector<OpAsmParser::Argument> arguments;
  for (auto &[argument, access, shape, elementType] : parsed) {
    auto parameter = parser.getChecked<ParameterAttr>(
        argument.ssaName.location, builder.getContext(),
        builder.getStringAttr(argument.ssaName.name.drop_front()), access,
        AffineMapAttr::get(AffineMap::get(0, extents.getNames().size(), shape,
                                          builder.getContext())),
        elementType);
    if (!parameter)
      return failure();
    argument.type = parameter.getRefType();
    parameters.push_back(parameter);
    arguments.push_back(argument);
  }
  setSignature(builder, result, name, extents.getNames(), parameters);
  if (parseBody(parser, result, arguments))
    return failure();
  placeLiterals(*result.regions.front());
  return success();
}

void FuncOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  llvm::interleaveComma(
      getBody()->getArguments(), printer, [&](BlockArgument argument) {
        ParameterAttr parameter = getParameter(argument.getArgNumber());
        printer.printRegionArgument(argument, {}, /*omitType=*/true);
        printer << ": " << stringifyAccess(parameter.getAccess()) << " [";
        llvm::interleaveComma(parameter.getShape().getValue().getResults(),
                              printer, [&](AffineExpr extent) {
                                printExtent(printer, extent, getSizeNames());
                              });
        printer << "] " << parameter.getElementType();
      });
  printer << ')';
  printBody(printer, *this);
}

void FuncOp::getAsmBlockArgumentNames(Region &region,
                                      OpAsmSetValueNameFn setName) {
  for (auto [argument, parameter] : llvm::zip(
           region.getArguments(), getParameters().getAsRange<ParameterAttr>()))
    setName(argument, parameter.getName());
}

static bool isIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

static LogicalResult verifySizeNames(FuncOp func) {
  for (auto [i, name] :
       llvm::enumerate(func.getSizeNames().getAsValueRange<StringAttr>())) {
    if (!isIdentifier(name))
      return func.emitOpError("a size is named by an identifier, but got '")
             << name << "'";
    if (func.findSize(name) != i)
      return func.emitOpError("sizes need distinct names, but '")
             << name << "' repeats";
    AffineExpr symbol = getAffineSymbolExpr(i, func.getContext());
    auto binds = [&](ParameterAttr parameter) {
      return llvm::is_contained(parameter.getShape().getValue().getResults(),
                                symbol);
    };
    if (llvm::none_of(func.getParameters().getAsRange<ParameterAttr>(), binds))
      return func.emitOpError("a size must stand alone as some extent, so that "
                              "a launch can bind it, but '")
             << name << "' never does";
  }
  return success();
}

LogicalResult FuncOp::verify() {
  // It becomes the name of a symbol, and a C string.
  if (getSymName().contains('\0'))
    return emitOpError("a kernel's name cannot hold a null character");
  llvm::StringSet<> names;
  SmallVector<Type> refTypes;
  for (auto parameter : getParameters().getAsRange<ParameterAttr>()) {
    StringRef name = parameter.getName();
    if (!names.insert(name).second)
      return emitOpError("parameters need distinct names, but '")
             << name << "' repeats";
    unsigned numSymbols = parameter.getShape().getValue().getNumSymbols();
    if (numSymbols != getSizeNames().size())
      return emitOpError("the shape of '")
             << name << "' needs one symbol for each of "
             << getSizeNames().size() << " named sizes, but got " << numSymbols;
    RefType type = parameter.getRefType();
    if (failed(verifyArraySize(*this, type)))
      return failure();
    refTypes.push_back(type);
  }
  if (failed(verifySizeNames(*this)))
    return failure();
  return verifyTypes(*this, "the arguments of the body",
                     getBody()->getArgumentTypes(), refTypes);
}

//===----------------------------------------------------------------------===//
// SizeOp
//===----------------------------------------------------------------------===//

void SizeOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), getSizeName());
}

LogicalResult SizeOp::verify() {
  auto func = (*this)->getParentOfType<FuncOp>();
  if (func && func.findSize(getSizeName()))
    return success();
  return emitOpError("must name a size of the enclosing kernel, but got '")
         << getSizeName() << "'";
}
