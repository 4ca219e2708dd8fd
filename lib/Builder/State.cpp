//===- State.cpp - A kernel under construction ----------------------------===//

#include "State.h"

#include "Dialect/Kernel/IR/Limits.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

namespace kernelc::builder {

static_assert(Ref::kDynamic == mlir::ShapedType::kDynamic);

/// The dialect's limit, checked here before any work that grows with a shape.
static constexpr int64_t kMaxTileElements = int64_t{1} << 30;

//===----------------------------------------------------------------------===//
// Typed
//===----------------------------------------------------------------------===//

ArrayRef<int64_t> Typed::getShape() const {
  if (!value)
    return {};
  if (auto ref = mlir::dyn_cast<ir::RefType>(value.getType()))
    return ref.getShape();
  return ir::getShapeOf(value.getType());
}

std::optional<int64_t> Typed::getConstant() const {
  auto op = value ? value.getDefiningOp<arith::ConstantOp>() : nullptr;
  auto number = op ? mlir::dyn_cast<mlir::IntegerAttr>(op.getValue()) : nullptr;
  if (!number)
    return std::nullopt;
  if (dtype == DType::Bool || isUnsigned(dtype))
    return number.getValue().getZExtValue();
  return number.getValue().getSExtValue();
}

std::string Typed::describe() const {
  std::string name(getName(dtype));
  return getRank() == 0 ? name : detail::describe(getShape()) + " " + name;
}

SmallVector<mlir::Value> detail::getValues(ArrayRef<Typed> list) {
  SmallVector<mlir::Value> values;
  for (const Typed &typed : list)
    values.push_back(typed.value);
  return values;
}

std::string detail::describe(ArrayRef<int64_t> shape) {
  SmallVector<std::string> extents;
  for (int64_t extent : shape)
    extents.push_back(extent == Ref::kDynamic ? "?" : std::to_string(extent));
  return "[" + llvm::join(extents, ", ") + "]";
}

//===----------------------------------------------------------------------===//
// Errors and locations
//===----------------------------------------------------------------------===//

State::State(std::string_view name, Location at)
    : context(mlir::MLIRContext::Threading::DISABLED), builder(&context),
      location(convert(at)) {
  context.loadDialect<ir::KernelDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](mlir::Diagnostic &found) {
    if (found.getSeverity() == mlir::DiagnosticSeverity::Error && !failed())
      record(found.getLocation(), found.str());
  });

  module = mlir::ModuleOp::create(location);
  builder.setInsertionPointToEnd(module->getBody());
  func = create<ir::FuncOp>(name, sizeNames, ArrayRef<ir::ParameterAttr>());
  builder.setInsertionPointToEnd(func.getBody());
  scopes.push_back({numScopes++, location});
  if (name.empty())
    fail("a kernel needs a name");
}

mlir::Location State::convert(Location at) {
  return mlir::FileLineColLoc::get(&context, at.file, at.line, at.column);
}

State &State::enter(Location at) {
  if (!isLocationPinned)
    location = convert(at);
  return *this;
}

void State::pinLocation(Location at) {
  location = convert(at);
  isLocationPinned = true;
  if (func.getBody()->empty() && func.getBody()->getNumArguments() == 0) {
    func->setLoc(location);
    (*module)->setLoc(location);
  }
}

void State::record(mlir::Location place, const std::string &cause) {
  auto found = place->findInstanceOf<mlir::FileLineColLoc>();
  if (!found)
    found = mlir::cast<mlir::FileLineColLoc>(location);
  error = Error{llvm::formatv("{0}:{1}:{2}: error: {3}",
                              found.getFilename().getValue(), found.getLine(),
                              found.getColumn(), cause)};
}

//===----------------------------------------------------------------------===//
// Handles
//===----------------------------------------------------------------------===//

Typed State::use(const Handle &handle) {
  if (failed())
    return {};
  if (handle.state.get() != this) {
    if (handle.definition)
      return fail("an operand belongs to another builder");
    // The failure that made the placeholder is the better thing to report.
    error = handle.state->error;
    return {};
  }
  for (const Scope &scope : llvm::reverse(scopes))
    if (scope.id == handle.definition->scope)
      return handle.definition->typed;
  return fail("an operand is used outside the region that defines it; return "
              "it from that region instead");
}

const detail::Definition *State::define(Typed typed, unsigned scope) {
  if (failed())
    return nullptr;
  return &definitions.emplace_back(
      Definition{typed, typed.getShape(), typed.getConstant(), scope});
}

Builder Handle::getBuilder() const { return Builder(state); }

DType ShapedHandle::getDType() const {
  return definition ? definition->typed.dtype : DType::F32;
}

std::span<const int64_t> ShapedHandle::getShape() const {
  if (!definition)
    return {};
  return {definition->shape.data(), definition->shape.size()};
}

int64_t ShapedHandle::getExtent(int64_t dim, Location at) const {
  dim = state->enter(at).resolveDim(dim, getRank());
  return dim < getRank() ? getShape()[dim] : 1;
}

std::optional<int64_t> Value::getConstant() const {
  return definition ? definition->constant : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Types and ops
//===----------------------------------------------------------------------===//

mlir::Type State::getType(DType dtype) {
  switch (dtype) {
  case DType::Bool:
    return builder.getI1Type();
  case DType::F16:
    return builder.getF16Type();
  case DType::BF16:
    return builder.getBF16Type();
  case DType::F32:
    return builder.getF32Type();
  case DType::F64:
    return builder.getF64Type();
  case DType::Index:
    return builder.getIndexType();
  default:
    return builder.getIntegerType(8 * getByteWidth(dtype));
  }
}

mlir::Type State::getType(ArrayRef<int64_t> shape, DType dtype) {
  int64_t room = kMaxTileElements;
  for (int64_t extent : shape) {
    if (extent < 1)
      fail("the extents of a tile must be static and positive, but got {0}",
           describe(shape));
    else
      room /= extent;
  }
  if (room == 0)
    fail("a tile holds at most 2^30 elements, but got {0}", describe(shape));
  return failed() ? getType(dtype) : ir::getValueType(shape, getType(dtype));
}

int64_t State::resolveDim(int64_t dim, int64_t rank) {
  if (dim >= -rank && dim < rank)
    return dim < 0 ? dim + rank : dim;
  fail("there is no dimension {0} at rank {1}", dim, rank);
  return 0;
}

Typed State::verify(mlir::Operation *op, DType dtype) {
  if (failed() || mlir::failed(op->getName().verifyInvariants(op)) ||
      op->getNumResults() == 0)
    return {};
  return {op->getResult(0), dtype};
}

Typed State::emit(llvm::StringRef name, DType dtype, ArrayRef<Typed> operands) {
  if (failed())
    return {};
  mlir::OperationState op(location, name);
  for (const Typed &operand : operands)
    op.operands.push_back(operand.value);
  op.types.push_back(
      ir::getValueType(operands.front().getShape(), getType(dtype)));
  return {builder.create(op)->getResult(0), dtype};
}

void State::fill(mlir::Block &block, llvm::function_ref<void()> body) {
  // This ends a callback that recurses without end.
  if (std::ssize(scopes) > ir::kMaxRegionDepth) {
    fail("regions nest at most {0} deep", ir::kMaxRegionDepth);
    return;
  }
  mlir::OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&block);
  scopes.push_back({numScopes++, location});
  bool hasReturned = false;
  llvm::scope_exit leave([&] {
    restoreLocation();
    scopes.pop_back();
    if (!hasReturned)
      fail("a callback ended with an exception");
  });
  body();
  hasReturned = true;
}

void State::restoreLocation() { location = scopes.back().location; }

//===----------------------------------------------------------------------===//
// Builder
//===----------------------------------------------------------------------===//

Builder::Builder(std::string_view name, Location at)
    : state(std::make_shared<State>(name, at)) {}

void Builder::setLocation(Location location) { state->pinLocation(location); }

void Builder::fail(std::string_view cause, Location at) {
  state->enter(at).fail("{0}", cause);
}

const Error *Builder::getError() const { return state->getError(); }

} // namespace kernelc::builder
