//===- GathersToViews.cpp - Affine indices to views -----------------------===//
//
// With `rows = i + iota 0` and `columns = j + 2 * iota 1`, both 8 by 4,
//
//     load %a[%rows, %columns] mask (%rows < %n) else 0
//
// becomes a whole load of `%a[0 for %n, all][%i for 8, %j for 4 step 2]
// padded`.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/Analysis/LinearForm.h"
#include "Dialect/Kernel/Analysis/Refs.h"
#include "Dialect/Kernel/Transforms/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::kernel {

#define GEN_PASS_DEF_GATHERSTOVIEWSPASS
#include "Dialect/Kernel/Transforms/Passes.h.inc"

using arith::CmpIPredicate;

static void dropMask(AccessOpInterface access) {
  access.getMaskMutable().clear();
  if (auto load = dyn_cast<LoadOp>(*access))
    load.getOtherMutable().clear();
}

static Value convertInteger(ImplicitLocOpBuilder &builder, Value value,
                            Type type, bool isUnsigned = false) {
  if (value.getType() == type)
    return value;
  bool narrows = getIntegerWidth(type) < getIntegerWidth(value.getType());
  // Upstream would fold a narrowing `index_cast` away with a widening one.
  if (narrows && value.getType().isIndex())
    value =
        builder.createOrFold<arith::IndexCastOp>(builder.getI64Type(), value);
  if (narrows)
    return builder.createOrFold<arith::TruncIOp>(type, value);
  if (value.getType().isIndex() || type.isIndex())
    return isUnsigned ? builder.createOrFold<arith::IndexCastUIOp>(type, value)
                      : builder.createOrFold<arith::IndexCastOp>(type, value);
  return isUnsigned ? builder.createOrFold<arith::ExtUIOp>(type, value)
                    : builder.createOrFold<arith::ExtSIOp>(type, value);
}

/// The element of `form` at position 0, computed in the scalar `type`.
static Value createOrigin(ImplicitLocOpBuilder &builder, const LinearForm &form,
                          Type type) {
  auto constant = [&](int64_t value) -> Value {
    APInt bits = APInt(64, value).trunc(getIntegerWidth(type));
    return arith::ConstantOp::create(builder, IntegerAttr::get(type, bits));
  };
  Value sum = constant(form.constant);
  for (auto [term, factor] : form.terms) {
    Value product = builder.createOrFold<arith::MulIOp>(
        convertInteger(builder, term, type), constant(factor));
    sum = builder.createOrFold<arith::AddIOp>(product, sum);
  }
  return sum;
}

//===----------------------------------------------------------------------===//
// Index tiles that a loop advances
//===----------------------------------------------------------------------===//

/// What each iteration adds to every element of `carried`, if that is the same
/// for all iterations and elements.
static std::optional<LinearForm> getAdvance(scf::ForOp loop,
                                            BlockArgument carried) {
  auto add = loop.getTiedLoopYieldedValue(carried)
                 ->get()
                 .getDefiningOp<arith::AddIOp>();
  if (!add || !llvm::is_contained(add->getOperands(), carried))
    return std::nullopt;
  RangeAnalysis ranges;
  unsigned bits = getIntegerWidth(carried.getType());
  std::optional<LinearForm> advance = getLinearForm(
      add.getLhs() == carried ? add.getRhs() : add.getLhs(), bits, ranges);
  if (!advance || !advance->isUniform() ||
      !getLinearForm(loop.getTiedLoopInit(carried)->get(), bits, ranges))
    return std::nullopt;
  for (Value term : advance->terms.keys())
    if (!loop.isDefinedOutsideOfLoop(term))
      return std::nullopt;
  return advance;
}

/// Computes such tiles from the counter, which leaves the carried ones unused.
static void expandAdvancedTiles(scf::ForOp loop) {
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  if (!step || *step <= 0)
    return;
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    std::optional<LinearForm> advance = isTileType(carried.getType())
                                            ? getAdvance(loop, carried)
                                            : std::nullopt;
    if (!advance)
      continue;
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), loop.getBody());
    Value count = builder.createOrFold<arith::SubIOp>(loop.getInductionVar(),
                                                      loop.getLowerBound());
    if (advance->isConstant() && advance->constant % *step == 0)
      advance->constant /= *step;
    else
      count = builder.createOrFold<arith::DivUIOp>(count, loop.getStep());
    Type element = getElementTypeOrSelf(carried);
    count = convertInteger(builder, count, element, /*isUnsigned=*/true);
    Value total = builder.createOrFold<arith::MulIOp>(
        count, createOrigin(builder, *advance, element));
    carried.replaceAllUsesWith(arith::AddIOp::create(
        builder, loop.getTiedLoopInit(carried)->get(),
        BroadcastOp::create(builder, carried.getType(), total)));
  }
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

namespace {

/// An integer that is a linear form computed in `bits` and then sign-extended.
struct AffineIndex {
  LinearForm form;
  unsigned bits;

  bool operator==(const AffineIndex &other) const {
    LinearForm difference = form;
    difference.add(other.form, -1);
    return bits == other.bits && difference.isConstant() &&
           difference.constant == 0;
  }

  Value createOrigin(ImplicitLocOpBuilder &builder) const {
    Type index = builder.getIndexType();
    Type type = bits == 64 ? index : builder.getIntegerType(bits);
    return convertInteger(builder, kernel::createOrigin(builder, form, type),
                          index);
  }
};

/// One operand of the `and`s that make up a mask.
struct MaskPart {
  Value value;
  /// The ops, outermost first, that bring it to the shape of the access.
  SmallVector<Operation *> rearrangements;
};

/// Turns one access into a whole access of a view.
class AccessRewriter {
public:
  AccessRewriter(AccessOpInterface access, ArrayRef<int64_t> shape)
      : access(access), shape(shape), builder(access.getLoc(), access) {}

  /// Decides whether the access can be rewritten. Changes nothing.
  bool plan();
  void apply();

private:
  struct Dimension {
    AffineIndex index;
    /// The dimension of the tile that the index follows, if any.
    std::optional<int64_t> follows;
    /// The mask holds only below these.
    SmallVector<AffineIndex, 1> limits;
  };

  std::optional<AffineIndex> analyze(Value value);
  bool planDimension(Value index);
  void planMask(const MaskPart &part);
  bool absorbBound(const MaskPart &part);
  Value createView();
  Value createMask();
  Value toViewShape(Value tile);
  Value toTileShape(Value value);

  AccessOpInterface access;
  ArrayRef<int64_t> shape;
  ImplicitLocOpBuilder builder;
  RangeAnalysis ranges;

  SmallVector<Dimension, 2> dimensions;
  /// For each dimension of the view, the dimension of the tile it stands for.
  SmallVector<int64_t> followed;
  SmallVector<MaskPart> maskParts;
  bool padded = false;
};

} // namespace

std::optional<AffineIndex> AccessRewriter::analyze(Value value) {
  if (std::optional<LinearForm> form = getLinearForm(value, 64, ranges))
    return AffineIndex{*form, 64};

  // An `i32` that wraps within one tile turns negative, and is out of bounds.
  // The view runs on beyond 2^31 instead, which only that error can tell.
  Value narrow = value;
  while (Operation *op = narrow.getDefiningOp()) {
    if (getIntegerWidth(narrow.getType()) != 64 ||
        (!isRearrangement(op) && !isa<arith::ExtSIOp, arith::IndexCastOp>(op)))
      break;
    narrow = op->getOperand(0);
  }
  if (getIntegerWidth(narrow.getType()) != 32)
    return std::nullopt;
  if (std::optional<LinearForm> form = getLinearForm(value, 32, ranges))
    return AffineIndex{*form, 32};
  return std::nullopt;
}

bool AccessRewriter::planDimension(Value index) {
  std::optional<AffineIndex> affine = analyze(index);
  if (!affine)
    return false;
  LinearForm &form = affine->form;
  form.steps.resize(shape.size());
  if (!Interval{0, INT32_MAX}.contains(form.getSpread(shape)))
    return false;

  std::optional<int64_t> follows;
  for (auto [dim, step] : llvm::enumerate(form.steps)) {
    if (step == 0)
      continue;
    if (follows || llvm::is_contained(followed, dim))
      return false;
    follows = followed.emplace_back(dim);
  }
  dimensions.push_back({*affine, follows});
  return true;
}

/// Lets padding stand for `part` if that is `index < limit` or `index >= 0`.
bool AccessRewriter::absorbBound(const MaskPart &part) {
  auto compare = part.value.getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return false;
  CmpIPredicate predicate = compare.getPredicate();
  bool swapped =
      predicate == CmpIPredicate::sgt || predicate == CmpIPredicate::ugt;
  Value other = compare.getOperand(swapped ? 0 : 1);
  std::optional<AffineIndex> index = analyze(compare.getOperand(swapped));
  std::optional<AffineIndex> bound = analyze(other);
  if (!index || !bound || !bound->form.isUniform())
    return false;
  for (Operation *op : llvm::reverse(part.rearrangements))
    if (failed(index->form.rearrange(op)))
      return false;
  auto *dimension = llvm::find_if(
      dimensions, [&](const Dimension &each) { return each.index == *index; });
  if (dimension == dimensions.end())
    return false;

  // A mask may be what keeps out the elements of an `i32` that wrapped.
  bool isExact = index->bits == 64;
  if (predicate == CmpIPredicate::sge)
    return isExact && ranges.getConstant(other) == 0;
  if (predicate == CmpIPredicate::ult || predicate == CmpIPredicate::ugt) {
    if (ranges.get(other).min < 0 ||
        (!isExact && getIntegerWidth(other.getType()) != index->bits))
      return false;
  } else if (predicate != CmpIPredicate::slt && !swapped) {
    return false;
  }
  dimension->limits.push_back(*bound);
  return true;
}

void AccessRewriter::planMask(const MaskPart &part) {
  Operation *op = part.value.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp>(op) && maskParts.size() < 16) {
    for (Value operand : op->getOperands())
      planMask({operand, part.rearrangements});
  } else if (isRearrangement(op)) {
    MaskPart source{op->getOperand(0), part.rearrangements};
    source.rearrangements.push_back(op);
    planMask(source);
  } else {
    maskParts.push_back(part);
  }
}

/// Whether a position that is masked off behaves as padding does.
static bool masksLikePadding(AccessOpInterface access) {
  auto load = dyn_cast<LoadOp>(*access);
  if (!load || !load.getOther())
    return true;
  Value other = load.getOther();
  while (isRearrangement(other.getDefiningOp()))
    other = other.getDefiningOp()->getOperand(0);
  return matchPattern(other, m_Zero()) || matchPattern(other, m_PosZeroFloat());
}

bool AccessRewriter::plan() {
  if (!llvm::all_of(access.getIndices(),
                    [&](Value index) { return planDimension(index); }))
    return false;
  if (Value mask = access.getMask()) {
    if (masksLikePadding(access)) {
      planMask({mask});
      size_t count = maskParts.size();
      llvm::erase_if(maskParts,
                     [&](const MaskPart &part) { return absorbBound(part); });
      padded = maskParts.size() != count;
    }
    if (!padded)
      maskParts = {{mask}};
  }

  // Only a plain load can read an element once and then repeat it.
  bool repeats = followed.empty();
  for (auto [dim, extent] : llvm::enumerate(shape))
    repeats |= extent != 1 && !llvm::is_contained(followed, dim);
  return !repeats || (isa<LoadOp>(*access) && maskParts.empty());
}

Value AccessRewriter::createView() {
  Value ref = access.getRef();
  SmallVector<ViewDim> allowed;
  SmallVector<ViewDim> window;
  bool isLimited = false;
  for (auto [position, dimension] : llvm::enumerate(dimensions)) {
    Value size;
    for (const AffineIndex &limit : dimension.limits) {
      Value bound = limit.createOrigin(builder);
      if (!isExtentOf(bound, ref, position))
        size = size ? builder.createOrFold<arith::MinSIOp>(size, bound) : bound;
    }
    isLimited |= static_cast<bool>(size);
    allowed.push_back({builder.getIndexAttr(0), size});

    window.push_back({dimension.index.createOrigin(builder)});
    if (std::optional<int64_t> dim = dimension.follows) {
      window.back().size = builder.getIndexAttr(shape[*dim]);
      window.back().step = dimension.index.form.steps[*dim];
    }
  }
  if (isLimited) {
    for (auto [position, dim] : llvm::enumerate(allowed))
      if (!dim.size)
        dim.size = builder.createOrFold<DimOp>(builder.getIndexType(), ref,
                                               uint64_t(position));
    ref = ViewOp::create(builder, ref, allowed);
  }
  return ViewOp::create(builder, ref, window, padded);
}

Value AccessRewriter::createMask() {
  Value mask;
  for (const MaskPart &part : maskParts) {
    Value value = part.value;
    for (Operation *op : llvm::reverse(part.rearrangements)) {
      Operation *copy = builder.clone(*op);
      copy->setOperand(0, value);
      value = copy->getResult(0);
    }
    mask = mask ? arith::AndIOp::create(builder, mask, value) : value;
  }
  return mask;
}

/// For each element of `dims`, how many are smaller.
static SmallVector<int64_t> getRanks(ArrayRef<int64_t> dims) {
  return llvm::map_to_vector(dims, [&](int64_t dim) -> int64_t {
    return llvm::count_if(dims, [&](int64_t other) { return other < dim; });
  });
}

static Value createTranspose(ImplicitLocOpBuilder &builder, Value value,
                             ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return value;
  Type type =
      getValueType(applyPermutation(getShapeOf(value.getType()), permutation),
                   getElementTypeOrSelf(value));
  return TransposeOp::create(builder, type, value, permutation);
}

Value AccessRewriter::toViewShape(Value tile) {
  if (followed.size() != shape.size()) {
    SmallVector<int64_t> squeezed = llvm::filter_to_vector(
        shape, [](int64_t extent) { return extent != 1; });
    tile = ReshapeOp::create(
        builder, getValueType(squeezed, getElementTypeOrSelf(tile)), tile);
  }
  return createTranspose(builder, tile, getRanks(followed));
}

Value AccessRewriter::toTileShape(Value value) {
  value = createTranspose(builder, value,
                          invertPermutationVector(getRanks(followed)));
  if (followed.size() == shape.size())
    return value;
  SmallVector<int64_t> dims = followed;
  llvm::sort(dims);
  return BroadcastOp::create(
      builder, getValueType(shape, getElementTypeOrSelf(value)), value, dims);
}

void AccessRewriter::apply() {
  Value view = createView();
  access.getRefMutable().set(view);
  access.getIndicesMutable().clear();
  if (Value mask = createMask()) {
    access.getMaskMutable().assign(mask);
  } else {
    dropMask(access);
  }
  for (OpOperand &operand : access->getOpOperands())
    if (isTileType(operand.get().getType()))
      operand.set(toViewShape(operand.get()));

  builder.setInsertionPointAfter(access);
  for (Value result : access->getResults()) {
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
    result.setType(cast<RefType>(view.getType()).getValueType());
    Value tile = toTileShape(result);
    for (OpOperand *use : uses)
      use->set(tile);
  }
}

static void rewriteAccess(AccessOpInterface access) {
  if (access.getMask() && RangeAnalysis().get(access.getMask()).max < 0)
    dropMask(access);
  auto types = access.getIndices().getTypes();
  auto tile = llvm::find_if(types, isTileType);
  if (tile == types.end())
    return;
  AccessRewriter rewriter(access, getShapeOf(*tile));
  if (rewriter.plan())
    rewriter.apply();
}

namespace {
struct GathersToViewsPass : impl::GathersToViewsPassBase<GathersToViewsPass> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>(expandAdvancedTiles);
    getOperation()->walk(rewriteAccess);
  }
};
} // namespace

} // namespace mlir::kernel
