//===- Anchors.cpp - The layouts that ops ask for -------------------------===//

#include "Dialect/KernelGPU/Analysis/Anchors.h"

#include "Dialect/KernelGPU/Analysis/Alignment.h"
#include "Runtime/GpuAbi.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::gpu;

bool gpu::usesTensorCores(DotOp dot) {
  Type element = dot.getLhs().getType().getElementType();
  if (element != dot.getRhs().getType().getElementType() ||
      getSumType(dot.getType().getElementType()).getIntOrFloatBitWidth() != 32)
    return false;
  return element.isF16() || element.isBF16() || element.isInteger(8) ||
         (element.isF32() && dot.getTf32());
}

/// Whether `wgmma` could do `dot`. It transposes only 16-bit operands.
static bool suitsWarpgroups(DotOp dot) {
  ArrayRef<int64_t> shape = dot.getType().getShape();
  int64_t bytes = getElementBytes(dot.getLhs().getType().getElementType());
  return usesTensorCores(dot) && shape.size() == 2 &&
         shape[0] % kWgmmaRows == 0 && shape[1] % kMmaRows == 0 &&
         dot.getDepth() * bytes % kMmaDepthBytes == 0 &&
         (bytes == 2 || (!dot.getLhsTransposed() && dot.getRhsTransposed()));
}

BlockShape gpu::chooseBlockShape(GridOp grid, bool hasWarpgroups) {
  // Four warps fill the schedulers of a multiprocessor. More pay only where
  // four would run out of registers.
  constexpr int64_t kElementsPerWarp = 8 * kWarpSize;
  constexpr int64_t kRegistersOfFourWarps = 4 * kWarpSize * 128;
  int64_t largest = 1;
  int64_t leastWarps = 1;
  bool hasDots = false;
  DenseMap<Block *, int64_t> registers;
  grid.walk([&](Operation *op) {
    int64_t elements = ShapedType::getNumElements(getDomain(op));
    largest = std::max(largest, elements);
    // Multiply-adds need as many again for their operands.
    if (auto dot = dyn_cast<DotOp>(op)) {
      hasDots = true;
      if (hasWarpgroups && suitsWarpgroups(dot))
        leastWarps = kWarpgroupWarps;
      registers[op->getBlock()] +=
          usesTensorCores(dot) ? elements : 2 * elements;
    }
  });
  int64_t needed = hasDots ? largest : 2 * largest;
  for (int64_t inBlock : llvm::make_second_range(registers))
    needed = std::max(needed, inBlock);
  if (needed > kRegistersOfFourWarps)
    return {kMaxWarpBits, hasWarpgroups};
  int64_t warps =
      std::clamp<int64_t>(largest / kElementsPerWarp, leastWarps, 4);
  return {static_cast<int>(llvm::Log2_64(warps)), hasWarpgroups};
}

namespace {

/// Hands out the bits of each coordinate, from some first step upwards.
class BitSupply {
public:
  explicit BitSupply(ArrayRef<int64_t> shape)
      : shape(shape), masks(shape.size(), 0), steps(shape.size(), 1) {}

  void startAt(int64_t dim, int64_t step) { steps[dim] = step; }
  int64_t getSlots(int64_t dim) const {
    return countOffsets(masks[dim], shape[dim]);
  }

  /// The share of a thread's slots that would remain after `take(dim)`.
  double getShareLeft(int64_t dim) const {
    return static_cast<double>(
               countOffsets(masks[dim] | steps[dim], shape[dim])) /
           static_cast<double>(getSlots(dim));
  }

  Bit take(int64_t dim) {
    masks[dim] |= steps[dim];
    return {dim, std::exchange(steps[dim], 2 * steps[dim])};
  }

  /// Takes from the first of `dims` that about halves the slots, or else from
  /// the one that leaves fewest. Gives no bit if none would help.
  Bit takeFirstUseful(ArrayRef<int64_t> dims) {
    constexpr double kAboutHalf = 0.6;
    auto rate = [&](int64_t dim) {
      return std::max(getShareLeft(dim), kAboutHalf);
    };
    const int64_t *best = llvm::min_element(
        dims, [&](int64_t a, int64_t b) { return rate(a) < rate(b); });
    return best != dims.end() && getShareLeft(*best) < 1 ? take(*best) : Bit();
  }

private:
  ArrayRef<int64_t> shape;
  Coordinates masks;
  Coordinates steps;
};

} // namespace

static SmallVector<int64_t>
getDimsExcept(const llvm::SmallBitVector &excluded) {
  return llvm::filter_to_vector(llvm::seq<int64_t>(excluded.size()),
                                [&](int64_t dim) { return !excluded[dim]; });
}

Layout gpu::spreadThreads(ArrayRef<int64_t> shape, int64_t run, int warpBits,
                          const ThreadLimits &limits) {
  int64_t elements = ShapedType::getNumElements(shape);
  while (run > 1 &&
         (shape.back() % run != 0 || elements / run < kWarpSize << warpBits))
    run /= 2;
  BitSupply supply(shape);
  supply.startAt(std::ssize(shape) - 1, run);

  SmallVector<Bit> bits;
  auto laneDims = llvm::to_vector(llvm::reverse(getDimsExcept(limits.noLanes)));
  for (int i = 0; i < kLaneBits; ++i)
    bits.push_back(supply.takeFirstUseful(laneDims));
  for (int i = 0; i < warpBits; ++i)
    bits.push_back(supply.takeFirstUseful(getDimsExcept(limits.noWarps)));
  return {std::ssize(shape), bits};
}

int64_t gpu::getCoalescedBytes(Value ref, const Layout &layout) {
  auto type = cast<RefType>(ref.getType());
  int64_t elements = getVectorWidth(ref, layout);
  while (llvm::is_contained(layout.getLaneBits(),
                            Bit{getMinorDim(type.getShape()), elements}))
    elements *= 2;
  return elements * getElementBytes(type.getElementType());
}

/// Whether `dot` is one of a chain, such as that of attention, in which tiles
/// pass from dot to dot or are reduced along their rows. That needs no memory
/// if every warp has whole rows.
static bool worksOnWholeRows(DotOp dot) {
  SetVector<Value> later;
  later.insert(dot);
  for (size_t i = 0; i < later.size(); ++i) {
    for (OpOperand &use : later[i].getUses()) {
      Operation *user = use.getOwner();
      if (auto next = dyn_cast<DotOp>(user);
          next && use.getOperandNumber() == 0 && !next.getLhsTransposed())
        return true;
      if (auto reduce = dyn_cast<ReduceOp>(user);
          reduce && reduce.getDims().back() == dot.getType().getRank() - 1)
        return true;
      if (isElementwise(user))
        later.insert_range(user->getResults());
    }
  }

  SetVector<Value> earlier;
  earlier.insert(dot.getLhs());
  for (size_t i = 0; i < earlier.size() && !dot.getLhsTransposed(); ++i) {
    Operation *producer = earlier[i].getDefiningOp();
    if (isa_and_nonnull<DotOp>(producer))
      return true;
    if (producer && isElementwise(producer))
      earlier.insert_range(producer->getOperands());
  }
  return false;
}

/// Each warp gets as few `mma` results as can be, and then as square a part as
/// can be, since it loads operands for all its rows and all its columns.
static Layout chooseMmaLayout(DotOp dot, int warpBits) {
  ArrayRef<int64_t> shape = dot.getType().getShape();
  int64_t rank = std::ssize(shape);
  bool wantsRows = worksOnWholeRows(dot);
  int64_t rows = llvm::divideCeilSigned(shape[rank - 2], kMmaRows);
  int64_t columns = llvm::divideCeilSigned(shape[rank - 1], kMmaColumns);

  BitSupply supply(shape);
  SmallVector<Bit> bits = getMmaLanes(rank);
  for (; warpBits > 0; --warpBits) {
    Bit batch = supply.takeFirstUseful(llvm::to_vector(llvm::seq(rank - 2)));
    if (!batch)
      break;
    bits.push_back(batch);
  }

  auto getCost = [&](int rowBits) {
    int64_t myRows = llvm::divideCeilSigned(rows, int64_t{1} << rowBits);
    int64_t myColumns =
        llvm::divideCeilSigned(columns, int64_t{1} << (warpBits - rowBits));
    int64_t weight = wantsRows && rowBits == warpBits ? 2 : 3;
    return std::pair(weight * myRows * myColumns,
                     myRows * kMmaRows + myColumns * kMmaColumns);
  };
  int rowBits = 0;
  for (int more = 1; more <= warpBits; ++more)
    if (getCost(more) < getCost(rowBits))
      rowBits = more;
  auto spread = [&](int64_t dim, int64_t first, int count) {
    for (int64_t step = first; step < first << count; step *= 2)
      bits.push_back(step < shape[dim] ? Bit{dim, step} : Bit());
  };
  spread(rank - 2, kMmaRows, rowBits);
  spread(rank - 1, kMmaColumns, warpBits - rowBits);
  return {rank, bits};
}

/// Each thread gets as square a part as can be, in whole vectors.
static Layout chooseFmaLayout(DotOp dot, int warpBits) {
  ArrayRef<int64_t> shape = dot.getType().getShape();
  int64_t rank = std::ssize(shape);
  int64_t run = kernelc::abi::gpu::kVectorBytes /
                getElementBytes(dot.getType().getElementType());
  while (run > 1 &&
         (shape.back() % run != 0 ||
          dot.getType().getNumElements() / run < kWarpSize << warpBits))
    run /= 2;
  BitSupply supply(shape);
  supply.startAt(rank - 1, run);

  SmallVector<Bit> bits;
  auto dims = llvm::to_vector(llvm::seq(rank));
  for (int i = 0; i < kLaneBits + warpBits; ++i) {
    bool columnsFirst = supply.getSlots(rank - 1) > supply.getSlots(rank - 2);
    dims[rank - 2] = rank - (columnsFirst ? 1 : 2);
    dims[rank - 1] = rank - (columnsFirst ? 2 : 1);
    bits.push_back(supply.takeFirstUseful(dims));
  }
  llvm::sort(bits, [](Bit a, Bit b) {
    return std::tuple(!a, b.dim, a.step) < std::tuple(!b, a.dim, b.step);
  });
  return {rank, bits};
}

/// A second warpgroup takes other rows if it can, and else other columns.
static std::optional<Layout> chooseWarpgroupLayout(DotOp dot, int warpBits) {
  ArrayRef<int64_t> shape = dot.getType().getShape();
  SmallVector<Bit> bits = getMmaLanes(2);
  bits.append({{0, kMmaRows}, {0, 2 * kMmaRows}});
  if (warpBits == kMaxWarpBits)
    bits.push_back(shape[0] % (2 * kWgmmaRows) == 0
                       ? Bit{0, kWgmmaRows}
                       : Bit{1, (shape[1] & -shape[1]) / 2});
  Layout layout(2, bits);
  // Narrower instructions would spend their time on reading the left operand.
  std::optional<int64_t> columns = getColumnsOfWarpgroup(layout, shape);
  if (!columns || *columns < std::min(shape[1], kWgmmaRows))
    return std::nullopt;
  return layout;
}

Layout gpu::chooseDotLayout(DotOp dot, BlockShape block) {
  int warpBits = block.warpBits;
  if (block.hasWarpgroups && suitsWarpgroups(dot))
    if (std::optional<Layout> layout = chooseWarpgroupLayout(dot, warpBits))
      return *layout;
  return usesTensorCores(dot) ? chooseMmaLayout(dot, warpBits)
                              : chooseFmaLayout(dot, warpBits);
}
