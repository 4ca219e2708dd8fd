//===- Contraction.cpp - The product behind matmul and its gradients ------===//

#include "Contraction.h"

#include "../Runtime/Support.h"
#include "Views.h"

#include <algorithm>
#include <bit>
#include <unistd.h>

using namespace kernelc;
using namespace kernelc::builder;
using namespace kernelc::ops;

namespace {

/// The block size for extents up to `limit`.
struct Bucket {
  int64_t limit;
  int64_t block;
};

struct MatmulBlocks {
  // The last bucket of each has no limit.
  std::vector<Bucket> rows;
  std::vector<Bucket> columns;
  std::vector<Bucket> depth;
  /// The width of the bands of columns that programs snake through, or 0.
  int64_t snakeWidth = 0;
  bool isPersistent = false;
};

/// Which of a, b and c have a batch dimension.
using Owners = std::array<bool, 3>;

struct ContractionConfig {
  std::array<std::string_view, 3> names;
  DType operandType;
  DType resultType;
  std::vector<Owners> batch;
  /// Whether a and b are passed with their last two dimensions swapped.
  std::array<bool, 2> isTransposed;
  int64_t height;
  int64_t width;
  int64_t depth;
  int64_t snakeWidth;
  bool isPersistent;
  /// Whether the sums are those of b' a', and are transposed as they are
  /// stored.
  bool isTurned = false;
  /// Whether programs take parts of the depth, which a second grid adds up.
  /// There is then no batch, and the sums are f32 and not turned.
  bool isSplit = false;
  /// Set if `width` follows the number of threads. The tuner then scales it by
  /// this, so that one winner, and so one order of sums, serves any number.
  std::optional<int64_t> widthPercent;

  auto operator<=>(const ContractionConfig &) const = default;

  void listKnobs(Knobs &knobs) {
    knobs.addDotBlock("rows", height);
    if (widthPercent)
      knobs.addOption("columns_percent", *widthPercent, {25, 50, 200, 400});
    else
      knobs.addDotBlock("columns", width);
    knobs.addDotBlock("depth", depth);
    if (!isSplit)
      knobs.addOption("snake", snakeWidth, {0, 4, 8, 16});
    if (knobs.isForGpu())
      knobs.addSwitch("persistent", isPersistent);
  }
};

} // namespace

/// The depth of a part of a split product, in blocks.
static constexpr int64_t kBlocksInPart = 32;

static const MatmulBlocks &getBlocks(Target target, DType type) {
  constexpr int64_t kAny = INT64_MAX;
  // For each `Target`: f32, then f16 and bf16, then i8. The passes for sm_90a
  // make a grid persistent by themselves.
  static const auto &table = *new std::vector<MatmulBlocks>([] {
    MatmulBlocks cpu{
        {{1, 1}, {6, 6}, {18, 18}, {48, 48}, {576, 66}, {kAny, 144}},
        {{16, 16}, {64, 64}, {192, 128}, {256, 256}, {512, 512}, {kAny, 256}},
        {{16, 16}, {64, 64}, {128, 128}, {256, 256}, {kAny, 512}}};
    MatmulBlocks gpuF32{{{16, 16}, {512, 64}, {kAny, 128}},
                        {{512, 64}, {kAny, 128}},
                        {{kAny, 16}},
                        8};
    std::vector<Bucket> sm80Rows{{16, 16}, {512, 64}, {kAny, 128}};
    std::vector<Bucket> sm80Columns{{512, 64}, {kAny, 128}};
    std::vector<Bucket> sm90Rows{{512, 64}, {kAny, 128}};
    std::vector<Bucket> sm90Columns{{512, 64}, {1536, 128}, {kAny, 256}};
    return std::vector<MatmulBlocks>{
        cpu,
        cpu,
        cpu,
        gpuF32,
        {sm80Rows, sm80Columns, {{kAny, 32}}, 8},
        {sm80Rows, sm80Columns, {{kAny, 64}}, 8},
        gpuF32,
        {sm90Rows, sm90Columns, {{kAny, 64}}, 8},
        {sm90Rows, sm90Columns, {{kAny, 128}}, 8},
    };
  }());
  size_t kind = type == DType::F32 ? 0 : 1 + (type == DType::I8);
  return table[3 * static_cast<size_t>(target) + kind];
}

static int64_t chooseBlock(std::span<const Bucket> buckets, int64_t extent) {
  return std::ranges::lower_bound(buckets, extent, {}, &Bucket::limit)->block;
}

namespace {
class ContractionKernel {
public:
  explicit ContractionKernel(const ContractionConfig &config)
      : config(config), k("matmul"),
        arrays{declare(0, "M", "K"), declare(1, "K", "N"),
               declare(2, "M", "N")} {}

  Expected<KernelSource> build();
  Expected<KernelSource> buildSplit();

private:
  static std::string getBatchSize(size_t dim) {
    return "B" + std::to_string(dim);
  }
  bool isTransposed(size_t array) const {
    return array < 2 && config.isTransposed[array];
  }

  Ref declare(size_t array, const char *rows, const char *columns);
  /// A block of the matrix at `position`, as the array stores it.
  Ref viewBlock(size_t array, ViewDim rows, ViewDim columns);
  /// Adds to `sums` the products along the depth from `first` up to `end`.
  Value multiply(const Operand &first, const Operand &end, const ViewDim &rows,
                 const ViewDim &columns, const Value &sums);
  /// Adds to `sums` the products for all positions of the batch dimensions from
  /// `dim` on that are summed over.
  Value accumulate(size_t dim, const ViewDim &rows, const ViewDim &columns,
                   const Value &sums);

  const ContractionConfig &config;
  Kernel k;
  std::array<Ref, 3> arrays;
  /// Along each batch dimension, at the place where ops are being added.
  std::map<size_t, Value> position;
};
} // namespace

Ref ContractionKernel::declare(size_t array, const char *rows,
                               const char *columns) {
  ArrayShape shape;
  for (size_t dim = 0; dim < config.batch.size(); ++dim)
    if (config.batch[dim][array])
      shape.emplace_back(getBatchSize(dim));
  if (isTransposed(array))
    std::swap(rows, columns);
  shape.insert(shape.end(), {rows, columns});
  return array == 2 ? k.output(config.names[array], shape, config.resultType)
                    : k.input(config.names[array], shape, config.operandType);
}

Ref ContractionKernel::viewBlock(size_t array, ViewDim rows, ViewDim columns) {
  std::vector<ViewDim> dims;
  for (const auto &[dim, coordinate] : position)
    if (config.batch[dim][array])
      dims.emplace_back(coordinate);
  if (isTransposed(array))
    std::swap(rows, columns);
  dims.insert(dims.end(), {rows, columns});
  return paddedView(arrays[array], dims);
}

Value ContractionKernel::multiply(const Operand &first, const Operand &end,
                                  const ViewDim &rows, const ViewDim &columns,
                                  const Value &sums) {
  return k.forLoop(first, end, config.depth, sums,
                   [&](const Value &start, const Value &before) {
                     ViewDim depth = range(start, config.depth);
                     Value lhs = load(viewBlock(0, rows, depth));
                     Value rhs = load(viewBlock(1, depth, columns));
                     if (config.isTurned)
                       return dot(rhs, lhs,
                                  {.acc = before,
                                   .transposeLhs = !isTransposed(1),
                                   .transposeRhs = !isTransposed(0)});
                     return dot(lhs, rhs,
                                {.acc = before,
                                 .transposeLhs = isTransposed(0),
                                 .transposeRhs = isTransposed(1)});
                   });
}

Value ContractionKernel::accumulate(size_t dim, const ViewDim &rows,
                                    const ViewDim &columns, const Value &sums) {
  if (dim == config.batch.size())
    return multiply(0, k.size("K"), rows, columns, sums);
  if (config.batch[dim][2])
    return accumulate(dim + 1, rows, columns, sums);
  return k.forLoop(0, k.size(getBatchSize(dim)), 1, sums,
                   [&](const Value &coordinate, const Value &before) {
                     position.insert_or_assign(dim, coordinate);
                     return accumulate(dim + 1, rows, columns, before);
                   });
}

Expected<KernelSource> ContractionKernel::build() {
  std::vector<Axis> axes;
  for (size_t dim = 0; dim < config.batch.size(); ++dim)
    if (config.batch[dim][2])
      axes.push_back(parallel(k.size(getBatchSize(dim))));
  axes.push_back(parallel(ceilDiv(k.size("M"), config.height)));
  axes.push_back(parallel(ceilDiv(k.size("N"), config.width)));
  GridHints hints{.persistent = config.isPersistent};
  if (config.snakeWidth)
    hints.snake = Snake{1, config.snakeWidth};

  auto body = [&](const Values &point, const std::vector<Ref> &) {
    auto next = point.begin();
    for (size_t dim = 0; dim < config.batch.size(); ++dim)
      if (config.batch[dim][2])
        position.emplace(dim, *next++);
    ViewDim rows = range(next[0] * config.height, config.height);
    ViewDim columns = range(next[1] * config.width, config.width);
    DType sumType = isFloat(config.resultType) ? DType::F32 : DType::I32;
    auto turn = [&](const Value &tile) {
      return config.isTurned ? transpose(tile) : tile;
    };
    Value zeros = k.constant(0, sumType, {config.height, config.width});
    Value sums = turn(accumulate(0, rows, columns, turn(zeros)));
    store(viewBlock(2, rows, columns), convert(sums, config.resultType));
  };
  k.Builder::grid(axes, {}, {}, body, hints);
  return k.finish();
}

Expected<KernelSource> ContractionKernel::buildSplit() {
  int64_t partDepth = kBlocksInPart * config.depth;
  Value count = ceilDiv(k.size("K"), partDepth);
  Ref parts = k.temporary({count, k.size("M"), k.size("N")}, DType::F32);
  Axis down = parallel(ceilDiv(k.size("M"), config.height));
  Axis across = parallel(ceilDiv(k.size("N"), config.width));
  auto getRange = [](const Value &index, int64_t block) {
    return range(index * block, block);
  };
  auto getZeros = [&] {
    return k.constant(0, DType::F32, {config.height, config.width});
  };

  k.grid({down, parallel(count), across}, [&](const Value &i, const Value &part,
                                              const Value &j) {
    ViewDim rows = getRange(i, config.height),
            columns = getRange(j, config.width);
    Value first = part * partDepth, end = min(first + partDepth, k.size("K"));
    store(paddedView(parts, {part, rows, columns}),
          multiply(first, end, rows, columns, getZeros()));
  });
  k.grid({down, across}, [&](const Value &i, const Value &j) {
    ViewDim rows = getRange(i, config.height),
            columns = getRange(j, config.width);
    Value sums = k.forLoop(
        0, count, 1, getZeros(), [&](const Value &part, const Value &before) {
          return before + load(paddedView(parts, {part, rows, columns}));
        });
    store(viewBlock(2, rows, columns), convert(sums, config.resultType));
  });
  return k.finish();
}

static Expected<KernelSource> buildContraction(ContractionConfig config) {
  config.width = config.width * config.widthPercent.value_or(100) / 100;
  ContractionKernel kernel(config);
  return config.isSplit ? kernel.buildSplit() : kernel.build();
}

static Owners getOwners(std::span<const ArrayView> arrays, size_t dim) {
  return {arrays[0].shape[dim] != 1, arrays[1].shape[dim] != 1,
          arrays[2].shape[dim] != 1};
}

/// Folds the batch dimension `dim` into the dimensions `targets`, one for each
/// array that has it, if all their strides allow.
static bool tryMerge(std::span<ArrayView> arrays, size_t dim,
                     const std::array<size_t, 3> &targets) {
  Owners owners = getOwners(arrays, dim);
  for (size_t i = 0; i < 3; ++i)
    if (owners[i] && !canMergeDims(arrays[i], dim, targets[i]))
      return false;
  for (size_t i = 0; i < 3; ++i)
    if (owners[i])
      mergeDims(arrays[i], dim, targets[i]);
  return true;
}

/// Makes the matrices as large, and the batch dimensions as few, as they can
/// be. Leaves each array only its own, and says whose each is.
static std::vector<Owners> simplifyBatch(std::span<ArrayView> arrays) {
  size_t rows = arrays[0].shape.size() - 2, columns = rows + 1;
  std::optional<size_t> inner;
  for (size_t dim = rows; dim-- > 0;) {
    Owners owners = getOwners(arrays, dim);
    auto is = [&](bool a, bool b, bool c) { return owners == Owners{a, b, c}; };
    bool isGone =
        is(false, false, false) ||
        (is(true, false, true) && tryMerge(arrays, dim, {rows, 0, rows})) ||
        (is(true, true, false) && tryMerge(arrays, dim, {columns, rows, 0})) ||
        (inner && owners == getOwners(arrays, *inner) &&
         tryMerge(arrays, dim, {*inner, *inner, *inner}));
    if (!isGone)
      inner = dim;
  }

  std::vector<Owners> batch;
  for (size_t dim = rows; dim-- > 0;) {
    Owners owners = getOwners(arrays, dim);
    if (owners != Owners{})
      batch.insert(batch.begin(), owners);
    for (size_t i = 0; i < 3; ++i)
      if (!owners[i])
        eraseDim(arrays[i], dim);
  }
  return batch;
}

/// Whether neighbours in memory share a column.
static bool isColumnMajor(const ArrayView &matrix) {
  auto extents = matrix.shape.rbegin();
  auto strides = matrix.strides.rbegin();
  return extents[1] > 1 && strides[1] == 1 &&
         (extents[0] == 1 || strides[0] != 1);
}

/// A block of b over half the L2 cache leaves no room for the others. The depth
/// orders the sums, so only the width follows the machine.
static void fitCache(ContractionConfig &config) {
  constexpr int64_t kUsualElements = int64_t{512} * 256;
  constexpr int64_t kNarrowest = 64;
  // A packed element takes up to four bytes. A size that is unknown is 0.
  static const int64_t elements = sysconf(_SC_LEVEL2_CACHE_SIZE) / 2 / 4;
  config.depth = std::min(config.depth, kUsualElements / config.width);
  while (elements > 0 && config.width * config.depth > elements &&
         config.width > kNarrowest)
    config.width /= 2;
}

namespace {
struct ProductSize {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};
} // namespace

/// For a b that lies in rows: few of those at a time, and as much of each as
/// leaves work for every thread.
static void streamRowsOfRhs(ContractionConfig &config, ProductSize size,
                            int64_t threads) {
  constexpr int64_t kNarrowest = 256;
  constexpr int64_t kWidest = 2048;
  constexpr int64_t kWidthStep = 128;
  constexpr int64_t kMostSplitRows = 4;
  constexpr int64_t kWidestSplit = 4096;
  constexpr int64_t kSplitProgramsPerThread = 4;
  config.height = size.rows == 1 ? 1 : roundUp(size.rows, 4);
  config.depth = 8;
  // Parts order the sums, so they follow the shapes alone.
  int64_t parts = divideUp(size.depth, kBlocksInPart * config.depth);
  config.isSplit = size.rows <= kMostSplitRows &&
                   parts > kSplitProgramsPerThread && config.batch.empty();
  // The width changes no sum, so it may give each thread an equal share. It
  // needs a new kernel only as the depth doubles.
  auto bucket = static_cast<int64_t>(std::bit_floor<uint64_t>(parts));
  int64_t across =
      config.isSplit
          ? std::max(divideUp(size.columns, kWidestSplit),
                     divideUp(kSplitProgramsPerThread * threads, bucket))
          : roundUp(divideUp(size.columns, kWidest), threads);
  config.width =
      std::max(roundUp(divideUp(size.columns, across), kWidthStep), kNarrowest);
  config.widthPercent = 100;
}

/// With few rows, the time goes into reading b. These blocks let a CPU read it
/// once, in place and in long runs.
static void streamRhs(ContractionConfig &config, ProductSize size,
                      const Launcher &launcher) {
  constexpr int64_t kFewRows = 24;
  constexpr int64_t kFewestColumns = 256;
  if (size.rows > kFewRows || size.columns < kFewestColumns ||
      config.operandType == DType::I8)
    return;
  if (!config.isTransposed[1])
    return streamRowsOfRhs(config, size, launcher.getNumThreads());
  config.width = 48;
  config.depth *= 2;
  config.isTurned = size.rows > 1;
  if (config.isTurned)
    config.height = std::bit_ceil<uint64_t>(std::max<int64_t>(size.rows, 8));
}

Status ops::contract(ArrayView a, ArrayView b, ArrayView c,
                     const std::array<std::string_view, 3> &names,
                     const Launcher &launcher) {
  if (c.getNumElements() == 0)
    return {};
  ContractionConfig config{names, a.type, c.type};
  std::vector<ArrayView> arrays{std::move(a), std::move(b), std::move(c)};
  // Results are stored by rows, so turn c = a b into its transpose. That also
  // makes a matrix times a vector the faster vector times a matrix.
  if (isColumnMajor(arrays[2])) {
    std::ranges::for_each(arrays, swapLastDims);
    std::swap(arrays[0], arrays[1]);
    std::swap(config.names[0], config.names[1]);
  }
  config.batch = simplifyBatch(arrays);

  const MatmulBlocks &blocks =
      getBlocks(launcher.getTarget(), config.operandType);
  ProductSize size{arrays[2].shape.end()[-2], arrays[0].shape.back(),
                   arrays[2].shape.back()};
  config.height = chooseBlock(blocks.rows, size.rows);
  config.width = chooseBlock(blocks.columns, size.columns);
  config.depth = chooseBlock(blocks.depth, size.depth);
  config.snakeWidth = blocks.snakeWidth;
  config.isPersistent = blocks.isPersistent;
  for (size_t i = 0; i < 2; ++i) {
    config.isTransposed[i] = isColumnMajor(arrays[i]);
    if (config.isTransposed[i])
      swapLastDims(arrays[i]);
  }
  if (launcher.getTarget() == Target::Cpu) {
    fitCache(config);
    streamRhs(config, size, launcher);
  }
  std::ranges::for_each(arrays, normalizeStrides);
  return launcher.launch<buildContraction>(config, arrays);
}
