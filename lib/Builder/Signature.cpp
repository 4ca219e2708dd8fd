//===- Signature.cpp - Parameters, named sizes and the finished text ------===//

#include "Operands.h"

#include "Dialect/Kernel/IR/Limits.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace kernelc::builder {

/// The most operands that the dialect's parser takes in one extent.
static constexpr int kMaxExtentOperands = 256;

/// The text could not keep any other name.
static void checkName(State &state, llvm::StringRef name, const char *owner,
                      llvm::StringRef punctuation = "_") {
  auto isAllowed = [&](char c) {
    return llvm::isAlnum(c) || punctuation.contains(c);
  };
  if (name.empty() || llvm::isDigit(name.front()) ||
      !llvm::all_of(name, isAllowed))
    state.fail("{0} is named by an identifier, but got '{1}'", owner, name);
}

mlir::AffineExpr State::getSymbol(llvm::StringRef name) {
  checkName(*this, name, "a size");
  if (!llvm::is_contained(sizeNames, name))
    sizeNames.push_back(builder.getStringAttr(name).getValue());
  return builder.getAffineSymbolExpr(llvm::find(sizeNames, name) -
                                     sizeNames.begin());
}

mlir::AffineExpr State::getExtent(mlir::Value value, int &budget) {
  if (failed())
    return {};
  if (std::optional<int64_t> constant = Typed{value}.getConstant())
    return builder.getAffineConstantExpr(*constant);
  mlir::Operation *op = value.getDefiningOp();
  if (auto size = mlir::dyn_cast_or_null<ir::SizeOp>(op))
    return getSymbol(size.getSizeName());
  if (!mlir::isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                             arith::FloorDivSIOp, arith::CeilDivSIOp>(op))
    fail("an extent in a signature is made of sizes and numbers with +, -, *, "
         "floorDiv and ceilDiv");
  else if (--budget == 0)
    fail("an extent may have at most {0} operands", kMaxExtentOperands);
  if (failed())
    return {};

  mlir::AffineExpr lhs = getExtent(op->getOperand(0), budget);
  mlir::AffineExpr rhs = getExtent(op->getOperand(1), budget);
  if (failed())
    return {};
  if (mlir::isa<arith::AddIOp>(op))
    return lhs + rhs;
  if (mlir::isa<arith::SubIOp>(op))
    return lhs - rhs;
  if (mlir::isa<arith::MulIOp>(op))
    return lhs * rhs;
  return mlir::isa<arith::CeilDivSIOp>(op) ? lhs.ceilDiv(rhs)
                                           : lhs.floorDiv(rhs);
}

static ir::Access convertAccess(Access access) {
  if (access == Access::In)
    return ir::Access::In;
  return access == Access::Out ? ir::Access::Out : ir::Access::InOut;
}

Typed State::addParameter(std::string_view name, Access access,
                          const ArrayShape &shape, DType dtype) {
  checkName(*this, name, "a parameter", "_.$-");
  for (auto other : func.getParameters().getAsRange<ir::ParameterAttr>())
    if (other.getName().getValue() == llvm::StringRef(name))
      fail("parameters need distinct names, but '{0}' repeats", name);

  SmallVector<mlir::AffineExpr> extents;
  for (const auto &[contents] : shape) {
    const auto *operand = std::get_if<Operand>(&contents);
    int budget = kMaxExtentOperands;
    if (!operand)
      extents.push_back(getSymbol(*std::get_if<std::string>(&contents)));
    else if (const auto *number = std::get_if<int64_t>(&operand->getContents()))
      extents.push_back(builder.getAffineConstantExpr(*number));
    else
      extents.push_back(
          getExtent(toIndex(*this, *operand, "an extent"), budget));
  }
  if (failed())
    return {};

  mlir::Type element =
      isUnsigned(dtype)
          ? builder.getIntegerType(getBitWidth(dtype), /*isSigned=*/false)
          : getType(dtype);
  auto parameter = ir::ParameterAttr::getChecked(
      [&] { return mlir::emitError(location); }, &context,
      builder.getStringAttr(name), convertAccess(access),
      mlir::AffineMapAttr::get(
          mlir::AffineMap::get(0, sizeNames.size(), extents, &context)),
      element);
  if (!parameter)
    return {};
  SmallVector<mlir::Attribute> parameters(func.getParameters().getValue());
  parameters.push_back(parameter);
  func.setParametersAttr(builder.getArrayAttr(parameters));
  return {func.getBody()->addArgument(parameter.getRefType(), location), dtype};
}

Ref Builder::parameter(std::string_view name, Access access,
                       const ArrayShape &shape, DType dtype, Location at) {
  return state->wrapGlobal<Ref>(
      state->enter(at).addParameter(name, access, shape, dtype));
}

Typed State::getSize(std::string_view name) {
  checkName(*this, name, "a size");
  mlir::Value &size = sizes[name];
  if (!size && !failed()) {
    mlir::OpBuilder::InsertionGuard guard(builder);
    if (lastSize)
      builder.setInsertionPointAfter(lastSize);
    else
      builder.setInsertionPointToStart(func.getBody());
    // It is verified at the end, when the signature is complete.
    lastSize = create<ir::SizeOp>(builder.getIndexType(), name);
    size = lastSize->getResult(0);
  }
  return {size, DType::Index};
}

Value Builder::size(std::string_view name, Location at) {
  return state->wrapGlobal<Value>(state->enter(at).getSize(name));
}

Expected<std::string> State::finish() {
  if (scopes.size() > 1)
    fail("a kernel cannot be finished from within one of its regions");
  if (failed())
    return *error;

  // Each shape has a symbol for every size, also for those named after it.
  SmallVector<mlir::Attribute> parameters;
  for (auto old : func.getParameters().getAsRange<ir::ParameterAttr>())
    parameters.push_back(ir::ParameterAttr::get(
        &context, old.getName(), old.getAccess(),
        mlir::AffineMapAttr::get(mlir::AffineMap::get(
            0, sizeNames.size(), old.getShape().getValue().getResults(),
            &context)),
        old.getElementType()));
  func.setParametersAttr(builder.getArrayAttr(parameters));
  func.setSizeNamesAttr(builder.getStrArrayAttr(sizeNames));
  if (mlir::failed(mlir::verify(*module)) ||
      mlir::failed(ir::checkLimits(*module))) {
    fail("the kernel is not valid");
    return *error;
  }

  // Aliases for the locations would take the printer a second pass.
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  module->print(stream, mlir::OpPrintingFlags()
                            .enableDebugInfo()
                            .assumeVerified()
                            .useLocalScope());
  text += '\n';
  return std::string(text);
}

Expected<std::string> Builder::finishText(Location at) {
  return state->enter(at).finish();
}

} // namespace kernelc::builder
