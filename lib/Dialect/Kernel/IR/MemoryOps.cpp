//===- MemoryOps.cpp - Refs and views -------------------------------------===//

#include "Dialect/Kernel/IR/Ops.h"
#include "Syntax.h"
#include "Verification.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::kernel;

/// The ref that `ref` is a view or a block of; null for a root.
static Value getParentRef(Value ref) {
  if (auto view = ref.getDefiningOp<ViewOp>())
    return view->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(ref);
  if (!argument)
    return {};
  auto grid = dyn_cast_if_present<GridOp>(argument.getOwner()->getParentOp());
  if (!grid)
    return {};
  for (auto [block, spec] : llvm::zip(grid.getBlockRefs(), grid.getSpecs()))
    if (block == argument)
      if (auto specOp = spec.getDefiningOp<BlockSpecOp>())
        return specOp->getOperand(0);
  return {};
}

Value kernel::getRootRef(Value ref) {
  // Verifiers call this before dominance has ruled out cycles.
  llvm::SmallDenseSet<Value> seen;
  while (seen.insert(ref).second)
    if (Value parent = getParentRef(ref))
      ref = parent;
  return ref;
}

bool kernel::isReadOnlyRef(Value ref) {
  auto argument = dyn_cast<BlockArgument>(getRootRef(ref));
  if (!argument)
    return false;
  auto func = dyn_cast_if_present<FuncOp>(argument.getOwner()->getParentOp());
  return func &&
         func.getParameter(argument.getArgNumber()).getAccess() == Access::In;
}

static LogicalResult verifyDynamicCount(Operation *op, StringRef what,
                                        ArrayRef<int64_t> entries,
                                        ValueRange operands) {
  size_t expected = llvm::count_if(entries, ShapedType::isDynamic);
  if (operands.size() == expected)
    return success();
  return op->emitOpError("needs one operand for each of ")
         << expected << " dynamic " << what << ", but got " << operands.size();
}

LogicalResult TemporaryOp::verify() {
  if (failed(verifyArraySize(*this, getType())))
    return failure();
  return verifyDynamicCount(*this, "sizes", getType().getShape(),
                            getDynamicSizes());
}

LogicalResult ScratchOp::verify() {
  return verifyScratchType(*this, getType());
}

LogicalResult CopyOp::verify() {
  RefType source = getSource().getType();
  RefType target = getTarget().getType();
  if (source.getElementType() == target.getElementType() &&
      succeeded(verifyCompatibleShape(source.getShape(), target.getShape())))
    return success();
  return emitOpError("the refs must share an element type and a shape, "
                     "but got ")
         << source << " and " << target;
}

//===----------------------------------------------------------------------===//
// DimOp
//===----------------------------------------------------------------------===//

LogicalResult DimOp::verify() {
  return verifyDimension(*this, getDimAttr().getInt(),
                         getRef().getType().getRank());
}

/// The operand that sizes the dynamic extent which `op` asks for, if its ref is
/// a view or a temporary. A negative value there stands for 0.
static Value getSizeOperand(DimOp op) {
  size_t position =
      llvm::count_if(op.getRef().getType().getShape().take_front(op.getDim()),
                     ShapedType::isDynamic);
  if (auto view = op.getRef().getDefiningOp<ViewOp>())
    return view.getDynamicSizes()[position];
  if (auto temporary = op.getRef().getDefiningOp<TemporaryOp>())
    return temporary.getDynamicSizes()[position];
  return {};
}

OpFoldResult DimOp::fold(FoldAdaptor) {
  Builder builder(getContext());
  int64_t extent = getRef().getType().getShape()[getDim()];
  if (ShapedType::isStatic(extent))
    return builder.getIndexAttr(extent);
  Value size = getSizeOperand(*this);
  if (!size)
    return {};
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return builder.getIndexAttr(std::max<int64_t>(*constant, 0));
  if (isa_and_present<DimOp, SizeOp>(size.getDefiningOp()))
    return size;
  return {};
}

/// The named size that extent `dim` of the argument `ref` is, or null.
static StringAttr getSizeName(Value ref, unsigned dim) {
  auto argument = dyn_cast<BlockArgument>(ref);
  auto func =
      argument ? dyn_cast<FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  if (!func)
    return {};
  AffineMap shape =
      func.getParameter(argument.getArgNumber()).getShape().getValue();
  auto symbol = dyn_cast<AffineSymbolExpr>(shape.getResult(dim));
  return symbol ? cast<StringAttr>(func.getSizeNames()[symbol.getPosition()])
                : nullptr;
}

LogicalResult DimOp::canonicalize(DimOp op, PatternRewriter &rewriter) {
  if (ShapedType::isStatic(op.getRef().getType().getShape()[op.getDim()]))
    return failure();
  if (StringAttr name = getSizeName(op.getRef(), op.getDim())) {
    rewriter.replaceOpWithNewOp<SizeOp>(op, name);
    return success();
  }
  Value size = getSizeOperand(op);
  if (!size)
    return failure();
  Value zero = arith::ConstantIndexOp::create(rewriter, op.getLoc(), 0);
  rewriter.replaceOpWithNewOp<arith::MaxSIOp>(op, size, zero);
  return success();
}

//===----------------------------------------------------------------------===//
// ViewOp
//===----------------------------------------------------------------------===//

void ViewOp::build(OpBuilder &builder, OperationState &state, Value source,
                   ArrayRef<ViewDim> dims, bool padded) {
  SmallVector<Value> dynamicOffsets;
  SmallVector<Value> dynamicSizes;
  SmallVector<int64_t> offsets;
  SmallVector<int64_t> shape;
  SmallVector<int64_t> steps;
  SmallVector<bool> dropped;
  for (const ViewDim &dim : dims) {
    dispatchIndexOpFoldResult(dim.offset, dynamicOffsets, offsets);
    if (!dim.isDropped())
      dispatchIndexOpFoldResult(dim.size, dynamicSizes, shape);
    steps.push_back(dim.isDropped() ? 1 : dim.step);
    dropped.push_back(dim.isDropped());
  }
  Type element = cast<RefType>(source.getType()).getElementType();
  build(builder, state, RefType::get(shape, element), source, dynamicOffsets,
        dynamicSizes, offsets, steps, dropped, padded);
}

SmallVector<ViewDim> ViewOp::getDims() {
  SmallVector<OpFoldResult> offsets =
      getMixedValues(getStaticOffsets(), getDynamicOffsets(), getContext());
  SmallVector<OpFoldResult> sizes =
      getMixedValues(getType().getShape(), getDynamicSizes(), getContext());
  SmallVector<ViewDim> dims;
  unsigned kept = 0;
  for (auto [offset, step, dropped] :
       llvm::zip_equal(offsets, getSteps(), getDropped()))
    dims.push_back({offset, dropped ? OpFoldResult() : sizes[kept++], step});
  return dims;
}

/// Parses a value, or a number in `[lowest, 2^63)`.
static ParseResult parseViewEntry(OpAsmParser &parser, StringRef what,
                                  int64_t lowest, OpFoldResult &entry) {
  ParsedIndex index;
  if (parseIndex(parser, index))
    return failure();
  Builder &builder = parser.getBuilder();
  if (!index.literal) {
    SmallVector<Value, 1> values;
    if (parser.resolveOperand(index.operand, builder.getIndexType(), values))
      return failure();
    entry = values.front();
    return success();
  }
  if (*index.literal < lowest)
    return parser.emitError(index.operand.location)
           << what << " must be at least " << lowest << ", but got "
           << *index.literal;
  entry = builder.getIndexAttr(*index.literal);
  return success();
}

static ParseResult parseViewDim(OpAsmParser &parser, ViewDim &dim) {
  if (parseViewEntry(parser, "an offset", ShapedType::kDynamic + 1, dim.offset))
    return failure();
  if (failed(parser.parseOptionalKeyword("for")))
    return success();
  if (parseViewEntry(parser, "a size", 0, dim.size))
    return failure();
  if (failed(parser.parseOptionalKeyword("step")))
    return success();
  return parser.parseInteger(dim.step);
}

ParseResult ViewOp::parse(OpAsmParser &parser, OperationState &result) {
  UnresolvedOperand operand;
  SmallVector<ViewDim> dims;
  if (parser.parseOperand(operand) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parseViewDim(parser, dims.emplace_back());
      }))
    return failure();
  bool padded = succeeded(parser.parseOptionalKeyword("padded"));
  RefType type;
  SmallVector<Value, 1> source;
  if (parseTrailingType(parser, result, type) ||
      parser.resolveOperand(operand, type, source))
    return failure();
  OpBuilder builder(parser.getContext());
  build(builder, result, source.front(), dims, padded);
  return success();
}

void ViewOp::print(OpAsmPrinter &printer) {
  auto printEntry = [&](OpFoldResult entry) {
    if (auto value = dyn_cast<Value>(entry))
      printer << value;
    else
      printer << cast<IntegerAttr>(cast<Attribute>(entry)).getInt();
  };
  printer << ' ' << getSource() << '[';
  llvm::interleaveComma(getDims(), printer, [&](const ViewDim &dim) {
    printEntry(dim.offset);
    if (dim.isDropped())
      return;
    printer << " for ";
    printEntry(dim.size);
    if (dim.step != 1)
      printer << " step " << dim.step;
  });
  printer << ']' << (getPadded() ? " padded" : "");
  printTrailingType(printer, *this, getSource().getType());
}

LogicalResult ViewOp::verify() {
  RefType source = getSource().getType();
  for (size_t count :
       {getStaticOffsets().size(), getSteps().size(), getDropped().size()})
    if (failed(verifyOnePerDimension(*this, "entry", count, source.getRank())))
      return failure();
  for (int64_t step : getSteps())
    if (step < 1 || step > int64_t{1} << 31)
      return emitOpError("a step must be in [1, 2^31], but got ") << step;
  for (auto [step, dropped] : llvm::zip_equal(getSteps(), getDropped()))
    if (dropped && step != 1)
      return emitOpError("a dropped dimension has step 1, but got ") << step;

  int64_t kept = llvm::count(getDropped(), false);
  if (getType().getRank() != kept ||
      getType().getElementType() != source.getElementType())
    return emitOpError("the result must be a ref of rank ")
           << kept << " with elements " << source.getElementType()
           << ", but got " << getType();
  if (failed(verifyDynamicCount(*this, "offsets", getStaticOffsets(),
                                getDynamicOffsets())))
    return failure();
  return verifyDynamicCount(*this, "sizes", getType().getShape(),
                            getDynamicSizes());
}

/// Whether `size` is the whole of extent `dim` of `ref`.
static bool isExtentOf(OpFoldResult size, TypedValue<RefType> ref,
                       unsigned dim) {
  auto value = dyn_cast<Value>(size);
  if (!value)
    return isConstantIntValue(size, ref.getType().getShape()[dim]);
  if (auto dimOp = value.getDefiningOp<DimOp>())
    return dimOp.getRef() == ref && dimOp.getDim() == dim;
  auto sizeOp = value.getDefiningOp<SizeOp>();
  return sizeOp && sizeOp.getSizeNameAttr() == getSizeName(ref, dim);
}

static bool isIdentity(ViewOp view) {
  return view.getType() == view.getSource().getType() &&
         llvm::all_of(llvm::enumerate(view.getDims()), [&](auto entry) {
           const ViewDim &dim = entry.value();
           return isZeroInteger(dim.offset) && dim.step == 1 &&
                  isExtentOf(dim.size, view.getSource(), entry.index());
         });
}

OpFoldResult ViewOp::fold(FoldAdaptor) {
  if (isIdentity(*this))
    return getSource();

  // Constant offsets become static. Sizes stay, as they are part of the type.
  SmallVector<int64_t> offsets;
  SmallVector<Value> dynamicOffsets;
  for (const ViewDim &dim : getDims()) {
    offsets.push_back(
        getConstantIntValue(dim.offset).value_or(ShapedType::kDynamic));
    if (ShapedType::isDynamic(offsets.back()))
      dynamicOffsets.push_back(cast<Value>(dim.offset));
  }
  if (dynamicOffsets.size() == getDynamicOffsets().size())
    return {};
  setStaticOffsets(offsets);
  getDynamicOffsetsMutable().assign(dynamicOffsets);
  return getResult();
}
