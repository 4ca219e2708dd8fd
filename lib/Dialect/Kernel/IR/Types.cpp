//===- Types.cpp - Types and attributes of the kernel dialect -------------===//

#include "Dialect/Kernel/IR/Ops.h"
#include "Verification.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace mlir::kernel;

using EmitError = function_ref<InFlightDiagnostic()>;

bool kernel::isTileType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return false;
  // Only a back end's own layouts are allowed, and they answer to it.
  Attribute layout = tensor.getEncoding();
  if (layout && !layout.getDialect().getNamespace().starts_with("kernel_"))
    return false;
  return tensor.getRank() > 0 &&
         llvm::all_of(tensor.getShape(), [](int64_t n) { return n > 0; });
}

ArrayRef<int64_t> kernel::getShapeOf(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.getShape();
  return {};
}

Type kernel::getValueType(ArrayRef<int64_t> shape, Type element) {
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

int64_t kernel::getElementBytes(Type element) {
  if (element.isIndex())
    return sizeof(int64_t);
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

//===----------------------------------------------------------------------===//
// RefType
//===----------------------------------------------------------------------===//

Type RefType::getValueType() const {
  return kernel::getValueType(getShape(), getElementType());
}

Type RefType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(element) || parser.parseGreater())
    return {};
  return parser.getChecked<RefType>(loc, parser.getContext(),
                                    ArrayRef<int64_t>(shape), element);
}

void RefType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printDimensionList(getShape());
  printer << (getRank() > 0 ? "x" : "") << getElementType() << '>';
}

LogicalResult RefType::verify(EmitError emitError, ArrayRef<int64_t> shape,
                              Type elementType) {
  for (int64_t extent : shape)
    if (extent < 0 && ShapedType::isStatic(extent))
      return emitError() << "an extent cannot be negative, but got " << extent;
  if (!isScalarType(elementType))
    return emitError() << "the elements of a ref must be " << kScalarTypeNames
                       << ", but got " << elementType;
  return success();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static Type dropSign(Type type) {
  if (!type.isUnsignedInteger())
    return type;
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

static std::optional<int64_t> getConstant(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  return std::nullopt;
}

RefType ParameterAttr::getRefType() const {
  SmallVector<int64_t> shape;
  for (AffineExpr extent : getShape().getValue().getResults())
    shape.push_back(getConstant(extent).value_or(ShapedType::kDynamic));
  return RefType::get(shape, dropSign(getElementType()));
}

static LogicalResult verifyExtent(EmitError emitError, AffineExpr extent) {
  if (int64_t value = getConstant(extent).value_or(0); value < 0)
    return emitError() << "an extent cannot be negative, but got " << value;
  WalkResult walk = extent.walk([&](AffineExpr expr) -> WalkResult {
    // MLIR prints this number, but cannot read it back.
    if (getConstant(expr) == std::numeric_limits<int64_t>::min())
      return LogicalResult(emitError()
                           << "a number in an extent must be above -2^63");
    if (!llvm::is_contained({AffineExprKind::FloorDiv, AffineExprKind::CeilDiv,
                             AffineExprKind::Mod},
                            expr.getKind()))
      return success();
    int64_t divisor =
        getConstant(cast<AffineBinaryOpExpr>(expr).getRHS()).value_or(1);
    if (divisor > 0)
      return success();
    return emitError() << "a divisor in an extent must be positive, but got "
                       << divisor;
  });
  return failure(walk.wasInterrupted());
}

LogicalResult ParameterAttr::verify(EmitError emitError, StringAttr name,
                                    Access access, AffineMapAttr shape,
                                    Type elementType) {
  if (name.empty())
    return emitError() << "a parameter needs a name";
  AffineMap map = shape.getValue();
  if (map.getNumDims() != 0)
    return emitError()
           << "the shape of a parameter takes only symbols, but got " << shape;
  for (AffineExpr extent : map.getResults())
    if (failed(verifyExtent(emitError, extent)))
      return failure();
  if (!isScalarType(dropSign(elementType)) || elementType.isIndex() ||
      elementType.isUnsignedInteger(1))
    return emitError() << "the elements of an argument must be i1, i8 to i64, "
                          "ui8 to ui64, f16, bf16, f32 or f64, but got "
                       << elementType;
  return success();
}

LogicalResult BlockDimAttr::verify(EmitError emitError, BlockDimKind kind,
                                   int64_t size, int64_t lowPadding,
                                   int64_t highPadding) {
  if (size < 1)
    return emitError() << "a block size must be positive, but got " << size;
  if (kind == BlockDimKind::Squeezed && size != 1)
    return emitError() << "a squeezed dimension has size 1, but got " << size;
  for (int64_t padding : {lowPadding, highPadding}) {
    if (padding != 0 && kind != BlockDimKind::Element)
      return emitError() << "only an element dimension has padding, but got "
                         << padding;
    if (padding < 0 || padding > kMaxTileElements)
      return emitError() << "padding must be in [0, 2^30], but got " << padding;
  }
  return success();
}

LogicalResult SnakeAttr::verify(EmitError emitError, int64_t minor,
                                int64_t width) {
  if (minor != 0 && minor != 1)
    return emitError() << "the minor dimension must be 0 or 1, but got "
                       << minor;
  if (width < 1)
    return emitError() << "the band width must be positive, but got " << width;
  return success();
}
