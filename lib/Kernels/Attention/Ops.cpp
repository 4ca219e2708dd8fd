//===- Ops.cpp - Checking a call of attention, and choosing its kernel ----===//

#include "../../Runtime/Support.h"
#include "../Checks.h"
#include "Configs.h"
#include "Kernels/Attention.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

using namespace kernelc;
using namespace kernelc::ops;
using namespace kernelc::ops::attn;
using masks::ParsedMask;
using std::to_string;

namespace {
/// The inputs of both ops. The arrays of the mask come after each one's last.
enum Input : size_t {
  Queries,
  Keys,
  Values,
  QuerySegments,
  KeySegments,
  Sinks,
  NumForwardInputs,
  Out = NumForwardInputs,
  Lse,
  OutGradient,
  LseGradient,
  NumBackwardInputs,
};
enum Setting : size_t { MaskCode, HasScale, Scale, HasSoftCap, SoftCap };

/// The sizes of a call whose ranks are right.
struct Sizes {
  explicit Sizes(const Arguments &arguments)
      : batches(arguments[Queries].shape[0]),
        heads(arguments[Queries].shape[1]), keyHeads(arguments[Keys].shape[1]),
        queries(arguments[Queries].shape[2]), keys(arguments[Keys].shape[2]),
        size(arguments[Queries].shape[3]),
        valueSize(arguments[Values].shape[3]) {}

  Shape getOutShape() const { return {batches, heads, queries, valueSize}; }
  Shape getRowShape() const { return {batches, heads, queries}; }

  int64_t batches, heads, keyHeads, queries, keys, size, valueSize;
};
} // namespace

static std::optional<double> getReal(const Arguments &arguments,
                                     Setting isGiven, Setting value) {
  if (!arguments.getOption<int64_t>(isGiven))
    return std::nullopt;
  return arguments.getOption<double>(value);
}

static Expected<ParsedMask> parseMask(const Arguments &arguments,
                                      size_t firstArray) {
  std::vector<ArrayView> arrays;
  for (size_t i = firstArray; i < arguments.inputs.size(); ++i)
    arrays.push_back(arguments[i]);
  Sizes sizes(arguments);
  return ParsedMask::parse(
      {arguments.getOption<std::vector<int64_t>>(MaskCode), std::move(arrays)},
      sizes.queries, sizes.keys, sizes.heads);
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

static Status checkOperands(const Arguments &arguments) {
  const ArrayView &q = arguments[Queries], &k = arguments[Keys],
                  &v = arguments[Values];
  if (Status status = firstError(
          {checkFloat("q", q), checkSameDType("k", k, "q", q),
           checkSameDType("v", v, "q", q),
           checkRank("q", q, 4, "[batch, heads, q_len, size]"),
           checkRank("k", k, 4, "[batch, kv_heads, kv_len, size]"),
           checkRank("v", v, 4, "[batch, kv_heads, kv_len, v_size]")});
      !status)
    return status;
  Sizes n(arguments);
  if (n.keyHeads ? n.heads % n.keyHeads : n.heads)
    return refuse("k",
                  "have a number of heads that divides the " +
                      to_string(n.heads) + " of 'q'",
                  "has " + to_string(n.keyHeads));
  return firstError(
      {checkShape("k", k, {n.batches, n.keyHeads, n.keys, n.size},
                  "to match 'q'"),
       checkShape("v", v, {n.batches, n.keyHeads, n.keys, n.valueSize},
                  "to match 'k'")});
}

static Status checkSegments(const Arguments &arguments) {
  const char *names[] = {"q_segment_ids", "kv_segment_ids"};
  bool hasQueries = arguments.has(QuerySegments);
  if (hasQueries != arguments.has(KeySegments))
    return refuse(names[hasQueries],
                  std::string("be given with '") + names[!hasQueries] + "'",
                  "is missing");
  if (!hasQueries)
    return {};
  const ArrayView &ofQueries = arguments[QuerySegments],
                  &ofKeys = arguments[KeySegments];
  Sizes n(arguments);
  return firstError(
      {checkDType(names[0], ofQueries, {DType::I32, DType::I64}),
       checkSameDType(names[1], ofKeys, names[0], ofQueries),
       checkShape(names[0], ofQueries, {n.batches, n.queries}, "to match 'q'"),
       checkShape(names[1], ofKeys, {n.batches, n.keys}, "to match 'k'")});
}

static Status checkSinks(const Arguments &arguments) {
  if (!arguments.has(Sinks))
    return {};
  return firstError({checkFloat("sinks", arguments[Sinks]),
                     checkShape("sinks", arguments[Sinks],
                                {Sizes(arguments).heads}, "to match 'q'")});
}

static Status checkReals(const Arguments &arguments) {
  auto describe = [](double value) {
    char text[32];
    std::snprintf(text, sizeof(text), "is %g", value);
    return std::string(text);
  };
  double scale = getReal(arguments, HasScale, Scale).value_or(1);
  double cap = getReal(arguments, HasSoftCap, SoftCap).value_or(1);
  if (!(std::abs(scale) <= FLT_MAX))
    return refuse("scale", "be finite in f32", describe(scale));
  if (!(cap >= FLT_MIN && cap <= FLT_MAX / 2))
    return refuse("soft_cap", "be positive and finite in f32", describe(cap));
  return {};
}

static Status checkInputs(const Arguments &arguments, size_t firstMaskArray) {
  for (auto check : {checkOperands, checkSegments, checkSinks, checkReals})
    if (Status status = check(arguments); !status)
      return status;
  Expected<ParsedMask> mask = parseMask(arguments, firstMaskArray);
  return mask ? Status() : mask.error();
}

static Expected<OutputSpecs> inferForward(const Arguments &arguments) {
  if (Status status = checkInputs(arguments, NumForwardInputs); !status)
    return status.error();
  Sizes sizes(arguments);
  return OutputSpecs{{"out", arguments[Queries].type, sizes.getOutShape()},
                     {"lse", DType::F32, sizes.getRowShape()}};
}

static Expected<OutputSpecs> inferBackward(const Arguments &arguments) {
  if (Status status = checkInputs(arguments, NumBackwardInputs); !status)
    return status.error();
  Sizes sizes(arguments);
  auto check = [&](const char *name, Input input, DType type,
                   const Shape &shape) {
    if (!arguments.has(input))
      return Status();
    return firstError({checkDType(name, arguments[input], {type}),
                       checkShape(name, arguments[input], shape)});
  };
  DType type = arguments[Queries].type;
  if (Status status = firstError(
          {check("out", Out, type, sizes.getOutShape()),
           check("lse", Lse, DType::F32, sizes.getRowShape()),
           check("d_out", OutGradient, type, sizes.getOutShape()),
           check("d_lse", LseGradient, DType::F32, sizes.getRowShape())});
      !status)
    return status.error();

  OutputSpecs outputs;
  for (auto [name, input] : {std::pair{"dq", Queries},
                             {"dk", Keys},
                             {"dv", Values},
                             {"d_sinks", Sinks}})
    if (arguments.has(input))
      outputs.push_back({name, arguments[input].type, arguments[input].shape});
  return outputs;
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

namespace {
/// What both kernels start with.
struct Call {
  Call(const Arguments &arguments, size_t firstMaskArray,
       const Launcher &launcher);

  void append(const Arguments &arguments, size_t begin, size_t end) {
    for (size_t input = begin; input < end; ++input)
      if (arguments.has(input))
        arrays.push_back(arguments[input]);
  }

  Sizes sizes;
  PassBlocks blocks;
  InputConfig config;
  std::vector<ArrayView> arrays;
};
} // namespace

Call::Call(const Arguments &arguments, size_t firstMaskArray,
           const Launcher &launcher)
    : sizes(arguments),
      blocks(chooseBlocks(launcher.getTarget(), arguments[Queries].type,
                          std::max(sizes.size, sizes.valueSize))) {
  auto getType = [&](Input input) {
    return arguments.has(input) ? std::optional(arguments[input].type)
                                : std::nullopt;
  };
  Expected<ParsedMask> mask = parseMask(arguments, firstMaskArray);
  config = {.type = arguments[Queries].type,
            .size = sizes.size,
            .valueSize = sizes.valueSize,
            .depthStep = getLimits(launcher.getTarget()).depthStep,
            .scale = getReal(arguments, HasScale, Scale)
                         .value_or(sizes.size ? 1 / std::sqrt(sizes.size) : 1),
            .softCap = getReal(arguments, HasSoftCap, SoftCap),
            .segmentType = getType(QuerySegments),
            .sinkType = getType(Sinks),
            .mask = mask->form};
  append(arguments, Queries, NumForwardInputs);
  mask->appendArguments(arrays, launcher);
}

/// With few queries, a program takes fewer rows, or takes one query of several
/// heads, so that it reads their keys once.
static void chooseRows(ForwardConfig &config, const Sizes &sizes,
                       const TargetLimits &limits) {
  int64_t group = sizes.heads / std::max<int64_t>(sizes.keyHeads, 1);
  int64_t packed = std::clamp<int64_t>(group, 1, limits.mostPackedHeads);
  while (group % packed != 0)
    --packed;
  if (packed > sizes.queries && !config.inputs.mask.back().dependsOnHead) {
    config.packedHeads = packed;
    config.block.queries = 1;
    return;
  }
  for (int64_t rows : limits.fewQueries)
    if (sizes.queries <= rows)
      config.block.queries = std::min(config.block.queries, rows);
}

/// It follows the shapes alone, so no result depends on the number of workers.
static int64_t countParts(const ForwardConfig &config, const Sizes &sizes,
                          const TargetLimits &limits) {
  // Where queries are not few, merging would cost more than it gains.
  constexpr int64_t kLeastKeysPerQuery = 8;
  if (std::min({sizes.batches, sizes.heads, sizes.queries}) == 0 ||
      sizes.keys / kLeastKeysPerQuery < sizes.queries)
    return 1;
  int64_t programs = sizes.batches * (sizes.heads / config.packedHeads) *
                     divideUp(sizes.queries, config.block.queries);
  return std::min(limits.enoughPrograms / programs,
                  sizes.keys / limits.leastKeysOfSplit);
}

static Status runForward(const Arguments &arguments,
                         std::span<const ArrayView> outputs,
                         const Launcher &launcher) {
  Call call(arguments, NumForwardInputs, launcher);
  call.arrays.insert(call.arrays.end(), outputs.begin(), outputs.end());
  const TargetLimits &limits = getLimits(launcher.getTarget());
  ForwardConfig config{call.config, call.blocks.forward};
  chooseRows(config, call.sizes, limits);
  if (int64_t parts = countParts(config, call.sizes, limits); parts > 1) {
    int64_t keysOfPart = divideUp(call.sizes.keys, parts * config.block.keys) *
                         config.block.keys;
    config.isSplit = true;
    call.arrays.push_back(
        launcher.passNumber(divideUp(call.sizes.keys, keysOfPart)));
    call.arrays.push_back(launcher.passNumber(keysOfPart));
  }
  return launcher.launch<buildForward>(config, call.arrays);
}

/// One pass has five dots for each block where two have seven, but only a
/// program for each head of keys. It keeps dq in whole blocks, which for few
/// queries would be mostly padding.
static bool prefersOnePass(const Sizes &sizes, Block block, int64_t threads) {
  int64_t programs = sizes.batches * sizes.keyHeads;
  return sizes.queries >= block.queries &&
         5 * divideUp(programs, threads) * threads <= 7 * programs;
}

static Status runBackward(const Arguments &arguments,
                          std::span<const ArrayView> outputs,
                          const Launcher &launcher) {
  Call call(arguments, NumBackwardInputs, launcher);
  call.append(arguments, Out, NumBackwardInputs);
  call.arrays.insert(call.arrays.end(), outputs.begin(), outputs.end());
  bool isOnePass =
      !call.blocks.byQueries &&
      prefersOnePass(call.sizes, call.blocks.byKeys, launcher.getNumThreads());
  return launcher.launch<buildBackward>(
      BackwardConfig{call.config, call.blocks.byQueries, call.blocks.byKeys,
                     arguments.has(LseGradient), isOnePass},
      call.arrays);
}

//===----------------------------------------------------------------------===//
// The ops
//===----------------------------------------------------------------------===//

static Op makeOp(const char *name, std::vector<InputSpec> inputs,
                 decltype(Op::infer) infer, decltype(Op::run) run) {
  using enum InputSpec::Count;
  using enum OptionSpec::Kind;
  inputs.insert(inputs.begin(), {{"q"},
                                 {"k"},
                                 {"v"},
                                 {"q_segment_ids", Optional},
                                 {"kv_segment_ids", Optional},
                                 {"sinks", Optional}});
  inputs.push_back({.name = "mask", .count = Rest, .mayStayOnHost = true});
  return {name,
          std::move(inputs),
          {{"mask", Integers},
           {"has_scale", Integer},
           {"scale", Real},
           {"has_soft_cap", Integer},
           {"soft_cap", Real}},
          infer,
          run};
}

namespace kernelc::ops {
std::span<const Op> getAttentionOps() {
  static const auto &family = *new std::array{
      makeOp("attention", {}, inferForward, runForward),
      makeOp(
          "attention_backward",
          {{"out"}, {"lse"}, {"d_out"}, {"d_lse", InputSpec::Count::Optional}},
          inferBackward, runBackward)};
  return family;
}
} // namespace kernelc::ops

static Arguments
toArguments(const AttentionInputs &inputs,
            std::initializer_list<std::optional<ArrayView>> results = {}) {
  Arguments arguments{{inputs.q, inputs.k, inputs.v, inputs.qSegmentIds,
                       inputs.kvSegmentIds, inputs.sinks},
                      {inputs.mask.getCode(), int64_t{inputs.scale.has_value()},
                       inputs.scale.value_or(0),
                       int64_t{inputs.softCap.has_value()},
                       inputs.softCap.value_or(0)}};
  arguments.inputs.insert(arguments.inputs.end(), results);
  for (const ArrayView &array : inputs.mask.getArrays())
    arguments.inputs.emplace_back(array);
  return arguments;
}

Status ops::attention(const AttentionInputs &inputs, const ArrayView &out,
                      const ArrayView &lse, const Context &context) {
  return run(getAttentionOps()[0], toArguments(inputs), std::array{out, lse},
             context);
}

Status ops::attentionBackward(const AttentionInputs &inputs,
                              const AttentionResults &results,
                              const AttentionGradients &gradients,
                              const Context &context) {
  std::vector outputs = {gradients.dq, gradients.dk, gradients.dv};
  if (gradients.dSinks)
    outputs.push_back(*gradients.dSinks);
  return run(getAttentionOps()[1],
             toArguments(inputs, {results.out, results.lse, results.dOut,
                                  results.dLse}),
             outputs, context);
}
