//===- Plan.cpp - The block plan of a mask --------------------------------===//
//
// A kernel walks each row as attention would, and writes down what it meets.
// So a plan shows what the compiler's planner does, and there is no other.
//
//===----------------------------------------------------------------------===//

#include "../../Runtime/Support.h"
#include "../Checks.h"
#include "Parsed.h"

#include <algorithm>

using namespace kernelc;
using masks::BlockKind;
using masks::Plan;
using masks::Run;
using ops::checkRange;

/// The most that `Launcher::passNumber` carries.
static constexpr int64_t kMaxLength = int64_t{1} << 40;
/// A block that intervals cannot classify is evaluated element by element.
static constexpr int64_t kMaxBlock = int64_t{1} << 15;
/// A row of a causal, local or chunked mask has no more runs.
static constexpr int64_t kUsualRuns = 3;

namespace {
struct PlanConfig {
  masks::Form mask;
  int64_t queryBlock;
  int64_t keyBlock;

  auto operator<=>(const PlanConfig &) const = default;
};

/// The kernel's outputs: for each row of each head, the begin, end and kind of
/// as many runs as there is room for, and how many it has in all.
struct RowTables {
  std::span<const int64_t> getCounts() const { return asIntegers(counts); }
  static std::span<const int64_t> asIntegers(const Array &array) {
    return {static_cast<const int64_t *>(array.getView().data),
            static_cast<size_t>(array.getView().getNumElements())};
  }

  Array runs;
  Array counts;
};
} // namespace

static Expected<KernelSource> buildPlan(const PlanConfig &config) {
  using namespace builder;
  Kernel k("plan_mask");
  Ref runs = k.output("runs", {"HEADS", "ROWS", "ROOM", 3}, DType::I64);
  Ref counts = k.output("counts", {"HEADS", "ROWS"}, DType::I64);
  Value queryLength = ops::declareNumber(k, "q_len");
  Value keyLength = ops::declareNumber(k, "kv_len");
  builder::Plan plan =
      k.planMask(masks::declareMask(k, config.mask), queryLength, keyLength,
                 config.queryBlock, config.keyBlock);

  auto program = [&](Value head, Value row) {
    auto record = [&](Value count, Value begin, Value end, Value kind) {
      k.when(count > 0 & count <= k.size("ROOM"), [&] {
        for (int field = 0; const Value &value : {begin, end, kind})
          store(runs, convert(value, DType::I64),
                {head, row, count - 1, field++});
      });
    };
    auto step = [&](Value column, Value count, Value begin, Value end,
                    Value kind) {
      Value next = k.classifyBlock(plan, {row, column, head});
      Value startsRun = column != end | next != kind;
      k.when(startsRun, [&] { record(count, begin, end, kind); });
      return std::tuple{select(startsRun, count + 1, count),
                        select(startsRun, column, begin), column + 1, next};
    };
    Value zero = k.constant(0, DType::Index);
    auto [count, begin, end, kind] = k.forEachBlock(
        plan, {row, head},
        std::tuple{zero, zero, zero, k.constant(0, DType::I32)}, step);
    record(count, begin, end, kind);
    store(counts, convert(count, DType::I64), {head, row});
  };
  k.grid({parallel(k.size("HEADS")), parallel(k.size("ROWS"))}, program);
  return k.finish();
}

static Expected<RowTables> findRuns(const masks::ParsedMask &mask,
                                    int64_t queryLength, int64_t keyLength,
                                    masks::BlockSize block, int64_t room) {
  int64_t rows = divideUp(queryLength, block.queries);
  Expected<Array> runs =
      Array::zeros(DType::I64, {mask.numHeads, rows, room, 3});
  Expected<Array> counts = Array::zeros(DType::I64, {mask.numHeads, rows});
  if (!runs || !counts)
    return (runs ? counts : runs).error();
  LaunchOptions options;
  auto launcher = ops::Launcher::create(Device::Cpu, {}, options, nullptr);
  if (!launcher)
    return launcher.error();

  std::vector arguments = {runs->getView(), counts->getView(),
                           launcher->passNumber(queryLength),
                           launcher->passNumber(keyLength)};
  mask.appendArguments(arguments, *launcher);
  if (Status status = launcher->launch<buildPlan>(
          PlanConfig{mask.form, block.queries, block.keys}, arguments);
      !status)
    return status.error();

  RowTables tables{std::move(*runs), std::move(*counts)};
  int64_t most = 0;
  for (int64_t count : tables.getCounts())
    most = std::max(most, count);
  if (most > room)
    return findRuns(mask, queryLength, keyLength, block, most);
  return tables;
}

Expected<Plan> masks::Mask::plan(int64_t queryLength, int64_t keyLength,
                                 BlockSize block) const {
  auto blame = [](const Error &error) {
    return Error{"plan: " + error.message};
  };
  if (Status status =
          ops::firstError({checkRange("q_len", queryLength, 0, kMaxLength),
                           checkRange("kv_len", keyLength, 0, kMaxLength),
                           checkRange("block", block.queries, 1, kMaxBlock),
                           checkRange("block", block.keys, 1, kMaxBlock)});
      !status)
    return blame(status.error());
  Expected<ParsedMask> mask = ParsedMask::parse(*this, queryLength, keyLength);
  if (!mask)
    return blame(mask.error());
  Expected<RowTables> tables =
      findRuns(*mask, queryLength, keyLength, block, kUsualRuns);
  if (!tables)
    return blame(tables.error());

  const Shape &shape = tables->runs.getView().shape;
  Plan plan;
  plan.numHeads = shape[0];
  plan.numRows = shape[1];
  plan.numColumns = divideUp(keyLength, block.keys);
  plan.starts.push_back(0);
  const int64_t *row = RowTables::asIntegers(tables->runs).data();
  for (int64_t count : tables->getCounts()) {
    for (const int64_t *run = row; run != row + 3 * count; run += 3)
      plan.runs.push_back({run[0], run[1], static_cast<BlockKind>(run[2])});
    plan.starts.push_back(plan.runs.size());
    row += 3 * shape[2];
  }
  return plan;
}

std::span<const Run> Plan::getRuns(int64_t row, int64_t head) const {
  if (row < 0 || row >= numRows || head < 0 || head >= numHeads)
    return {};
  int64_t line = head * numRows + row;
  return {runs.data() + starts[line], runs.data() + starts[line + 1]};
}

int64_t Plan::count(BlockKind kind) const {
  bool isEmpty = kind == BlockKind::Empty;
  int64_t blocks = 0;
  for (const Run &run : runs)
    if (isEmpty || run.kind == kind)
      blocks += run.end - run.begin;
  return isEmpty ? numHeads * numRows * numColumns - blocks : blocks;
}

Expected<Array> Plan::toTable() const {
  Expected<Array> table =
      Array::zeros(DType::I8, {numHeads, numRows, numColumns});
  if (!table)
    return table;
  std::byte *line = table->getBytes().data();
  for (int64_t head = 0; head < numHeads; ++head)
    for (int64_t row = 0; row < numRows; ++row, line += numColumns)
      for (const Run &run : getRuns(row, head))
        std::fill(line + run.begin, line + run.end,
                  static_cast<std::byte>(run.kind));
  return table;
}
