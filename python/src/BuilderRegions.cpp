//===- BuilderRegions.cpp - The builder's ops that take callbacks ---------===//

#include "BuilderSupport.h"

namespace nb = nanobind;
using namespace nb::literals;
using namespace kernelc::builder;

namespace kernelc::python {

using Name = std::string_view;
using Callback = const nb::callable &;

/// Copies, since Python may keep a handle after the callback has returned.
template <typename Iterator>
static nb::list toList(Iterator begin, Iterator end) {
  nb::list handles;
  for (; begin != end; ++begin)
    handles.append(nb::cast(*begin, nb::rv_policy::copy));
  return handles;
}

static nb::list toList(const Values &values) {
  return toList(values.begin(), values.end());
}

static Builder::Body toBody(Callback body) {
  return [&](const Values &values) { return toResults(body(toList(values))); };
}

/// For a body that takes a counter, and then a list of the carried values.
static Builder::Body toLoopBody(Callback body) {
  return [&](const Values &values) {
    return toResults(
        body(Value(values.front()), toList(values.begin() + 1, values.end())));
  };
}

static Builder::Branch toBranch(Callback branch) {
  return [&] { return toResults(branch()); };
}

using CombinerArgument = std::variant<Name, nb::callable>;

static Builder::Combiner toCombiner(Builder &b, const CombinerArgument &given) {
  if (const auto *name = std::get_if<Name>(&given))
    return parseElementwise(b, *name);
  return [&](const Values &lhs, const Values &rhs) {
    return toResults(std::get<nb::callable>(given)(toList(lhs), toList(rhs)));
  };
}

using BlockEntry =
    std::optional<std::variant<int64_t, std::tuple<int64_t, int64_t, int64_t>>>;

static BlockSpec makeBlockSpec(Builder &b, const Ref &ref,
                               const std::vector<BlockEntry> &entries,
                               unsigned gridRank, Callback indexMap) {
  std::vector<BlockDim> dims;
  for (const BlockEntry &entry : entries) {
    if (!entry)
      dims.push_back(squeezed());
    else if (const auto *size = std::get_if<int64_t>(&*entry))
      dims.emplace_back(*size);
    else
      dims.push_back(std::apply(element, std::get<1>(*entry)));
  }
  return b.blockSpec(ref, dims, gridRank, toBody(indexMap));
}

static void makeGrid(Builder &b, const Operands &extents, Callback body,
                     const std::optional<std::vector<std::string>> &kinds,
                     const std::vector<BlockSpec> &specs,
                     const std::vector<std::pair<Shape, std::string>> &scratch,
                     std::optional<std::pair<int64_t, int64_t>> snake,
                     bool persistent) {
  if (kinds && kinds->size() != extents.size())
    refuse(b, "a grid needs one kind for each extent");
  std::vector<Axis> axes;
  for (const Operand &extent : extents)
    axes.emplace_back(
        parseChoice<Axis::Kind>(b, kinds ? (*kinds)[axes.size()] : "undeclared",
                                {"undeclared", "parallel", "sequential"},
                                "a kind of axis"),
        extent);
  std::vector<Scratch> buffers;
  buffers.reserve(scratch.size());
  for (const auto &[shape, dtype] : scratch)
    buffers.push_back({shape, parseDType(b, dtype)});
  GridHints hints{.persistent = persistent};
  if (snake)
    hints.snake = {snake->first, snake->second};

  auto run = [&](const Values &point, const std::vector<Ref> &refs) {
    auto middle = refs.begin() + std::ssize(specs);
    body(toList(point), toList(refs.begin(), middle),
         toList(middle, refs.end()));
  };
  b.grid(axes, specs, buffers, run, hints);
}

static Values makeNdLoop(Builder &b, const Operands &extents,
                         const Operand &worker, const Operand &numWorkers,
                         const Values &inits, Callback body,
                         const std::optional<Shape> &tiling) {
  auto run = [&](const Values &values) {
    auto steps = values.begin() + std::ssize(extents);
    return toResults(body(toList(values.begin(), steps), Value(steps[0]),
                          Value(steps[1]), toList(steps + 2, values.end())));
  };
  return b.ndLoop(extents, {worker, numWorkers, tiling.value_or(Shape())},
                  inits, run);
}

void bindBuilderRegions(BuilderMethods def) {
  def(
      "reduce",
      [](Builder &b, const Values &values, const Shape &dims,
         const CombinerArgument &combiner) {
        return b.reduce(values, dims, toCombiner(b, combiner));
      },
      "values"_a, "dims"_a, "combiner"_a);
  def(
      "scan",
      [](Builder &b, const Values &values, int64_t dim,
         const CombinerArgument &combiner, bool reverse) {
        return b.scan(values, dim, toCombiner(b, combiner), reverse);
      },
      "values"_a, "dim"_a, "combiner"_a, "reverse"_a = false);
  def(
      "map",
      [](Builder &b, const Values &values, Callback body) {
        return b.map(values, toBody(body));
      },
      "values"_a, "body"_a);
  def("block_spec", makeBlockSpec, "ref"_a, "dims"_a, "grid_rank"_a,
      "index_map"_a);
  def("grid", makeGrid, "extents"_a, "body"_a, nb::kw_only(),
      "kinds"_a = nb::none(), "specs"_a = nb::tuple(),
      "scratch"_a = nb::tuple(), "snake"_a = nb::none(),
      "persistent"_a = false);
  def(
      "for_loop",
      [](Builder &b, const Operand &lower, const Operand &upper,
         const Operand &step, const Values &inits, Callback body) {
        return b.forLoop(lower, upper, step, inits, toLoopBody(body));
      },
      "lower"_a, "upper"_a, "step"_a, "inits"_a, "body"_a);
  def(
      "while_loop",
      [](Builder &b, const Values &inits, Callback condition, Callback body) {
        auto test = [&](const Values &values) {
          return toOperand(condition(toList(values)));
        };
        return b.whileLoop(inits, test, toBody(body));
      },
      "inits"_a, "condition"_a, "body"_a);
  def(
      "if_else",
      [](Builder &b, const Operand &condition, Callback then,
         const std::optional<nb::callable> &otherwise) {
        return b.ifElse(condition, toBranch(then),
                        otherwise ? toBranch(*otherwise) : nullptr);
      },
      "condition"_a, "then"_a, "otherwise"_a = nb::none());
  def(
      "switch",
      [](Builder &b, const Operand &index,
         const std::vector<nb::callable> &callbacks) {
        std::vector<Builder::Branch> branches;
        std::ranges::transform(callbacks, std::back_inserter(branches),
                               toBranch);
        return b.switchOn(index, branches);
      },
      "index"_a, "branches"_a);
  def("nd_loop", makeNdLoop, "extents"_a, "worker"_a, "num_workers"_a,
      "inits"_a, "body"_a, "tiling"_a = nb::none());
  def(
      "mask_for_each",
      [](Builder &b, const Plan &plan, const Operand &line, const Values &inits,
         Callback body, const Operand &head, bool byColumn) {
        return b.forEachBlock(plan, {line, head, byColumn}, inits,
                              toLoopBody(body));
      },
      "plan"_a, "line"_a, "inits"_a, "body"_a, "head"_a = nb::none(),
      "by_column"_a = false);
}

} // namespace kernelc::python
