//===- Matmul.cpp - Matrix products, with NumPy's rules -------------------===//

#include "Kernels/Matmul.h"

#include "Checks.h"
#include "Contraction.h"
#include "Views.h"

#include <algorithm>

using namespace kernelc;
using namespace kernelc::ops;

namespace {
/// Turns the arrays of a call, and their gradients, into stacks of matrices of
/// one rank.
class Stacker {
public:
  explicit Stacker(const Arguments &arguments);

  ArrayView likeA(ArrayView array) const {
    return toOperand(0, std::move(array));
  }
  ArrayView likeB(ArrayView array) const {
    return toOperand(1, std::move(array));
  }
  ArrayView likeResult(ArrayView array) const;

  /// The shape of the result, from that of its stack.
  Shape unstack(Shape shape) const;

private:
  ArrayView toOperand(size_t operand, ArrayView array) const;

  std::array<bool, 2> isVector;
  std::array<bool, 2> isTransposed;
  size_t rank;
};
} // namespace

Stacker::Stacker(const Arguments &arguments) : rank(2) {
  for (size_t i = 0; i < 2; ++i) {
    isVector[i] = arguments[i].shape.size() == 1;
    isTransposed[i] = arguments.getOption<int64_t>(i) != 0;
    rank = std::max(rank, arguments[i].shape.size());
  }
}

ArrayView Stacker::toOperand(size_t operand, ArrayView array) const {
  // The checks come here with arrays that have no strides.
  array.strides.resize(array.shape.size());
  // A vector is a row on the left, and a column on the right.
  if (isVector[operand])
    insertDim(array, operand);
  else if (isTransposed[operand])
    swapLastDims(array);
  while (array.shape.size() < rank)
    insertDim(array, 0);
  return array;
}

ArrayView Stacker::likeResult(ArrayView array) const {
  for (size_t i = 0; i < 2; ++i)
    if (isVector[i])
      insertDim(array, rank - 2 + i);
  return array;
}

Shape Stacker::unstack(Shape shape) const {
  for (size_t i = 2; i-- > 0;)
    if (isVector[i])
      shape.erase(shape.begin() + static_cast<ptrdiff_t>(rank - 2 + i));
  return shape;
}

static Expected<Shape> inferShape(const Arguments &arguments) {
  if (Status status = firstError(
          {checkMinRank("a", arguments[0], 1, "[..., M, K] or [K]"),
           checkMinRank("b", arguments[1], 1, "[..., K, N] or [K]")});
      !status)
    return status.error();
  Stacker stacker(arguments);
  Shape a = stacker.likeA(arguments[0]).shape;
  Shape b = stacker.likeB(arguments[1]).shape;
  auto refuseB = [&](const std::string &expected) {
    return refuse("b",
                  expected + " 'a' of shape " + formatShape(arguments[0].shape),
                  "has the shape " + formatShape(arguments[1].shape));
  };
  if (a.back() != b.end()[-2])
    return refuseB("have K = " + std::to_string(a.back()) + " to match");

  Shape result = a;
  result.back() = b.back();
  for (size_t dim = 0; dim + 2 < a.size(); ++dim) {
    if (a[dim] != b[dim] && a[dim] != 1 && b[dim] != 1)
      return refuseB("have batch dimensions that broadcast with those of");
    result[dim] = a[dim] == 1 ? b[dim] : a[dim];
  }
  return stacker.unstack(std::move(result));
}

static Expected<OutputSpecs> inferForward(const Arguments &arguments) {
  using enum DType;
  const ArrayView &a = arguments[0];
  if (Status status = firstError({checkDType("a", a, {F32, F16, BF16, I8}),
                                  checkSameDType("b", arguments[1], "a", a)});
      !status)
    return status.error();
  Expected<Shape> shape = inferShape(arguments);
  if (!shape)
    return shape.error();
  return OutputSpecs{{"c", a.type == I8 ? I32 : a.type, std::move(*shape)}};
}

static Expected<OutputSpecs> inferBackward(const Arguments &arguments) {
  const ArrayView &a = arguments[0], &b = arguments[1], &dc = arguments[2];
  Expected<Shape> shape = inferShape(arguments);
  if (!shape)
    return shape.error();
  if (Status status =
          firstError({checkFloat("a", a), checkSameDType("b", b, "a", a),
                      checkSameDType("dc", dc, "a", a),
                      checkShape("dc", dc, *shape, "of the product")});
      !status)
    return status.error();
  OutputSpecs outputs;
  if (arguments.getOption<int64_t>(2))
    outputs.push_back({"da", a.type, a.shape});
  if (arguments.getOption<int64_t>(3))
    outputs.push_back({"db", b.type, b.shape});
  return outputs;
}

static Status runForward(const Arguments &arguments,
                         std::span<const ArrayView> outputs,
                         const Launcher &launcher) {
  Stacker stacker(arguments);
  return contract(stacker.likeA(arguments[0]), stacker.likeB(arguments[1]),
                  stacker.likeResult(outputs[0]), {"a", "b", "c"}, launcher);
}

static ArrayView transposed(ArrayView array) {
  swapLastDims(array);
  return array;
}

static Status runBackward(const Arguments &arguments,
                          std::span<const ArrayView> outputs,
                          const Launcher &launcher) {
  Stacker stacker(arguments);
  ArrayView dc = stacker.likeResult(arguments[2]);
  Status status;
  if (arguments.getOption<int64_t>(2))
    status =
        contract(dc, transposed(stacker.likeB(arguments[1])),
                 stacker.likeA(outputs.front()), {"dc", "b", "da"}, launcher);
  if (status && arguments.getOption<int64_t>(3))
    status =
        contract(transposed(stacker.likeA(arguments[0])), dc,
                 stacker.likeB(outputs.back()), {"a", "dc", "db"}, launcher);
  return status;
}

namespace kernelc::ops {
std::span<const Op> getMatmulOps() {
  using enum OptionSpec::Kind;
  static const auto &family = *new std::array<Op, 2>{{
      {"matmul",
       {{"a"}, {"b"}},
       {{"transpose_a", Integer}, {"transpose_b", Integer}},
       inferForward,
       runForward},
      {"matmul_backward",
       {{"a"}, {"b"}, {"dc"}},
       {{"transpose_a", Integer},
        {"transpose_b", Integer},
        {"needs_da", Integer},
        {"needs_db", Integer}},
       inferBackward,
       runBackward},
  }};
  return family;
}
} // namespace kernelc::ops

static std::vector<Option> noTransposes() { return {int64_t{0}, int64_t{0}}; }

Status ops::matmul(const ArrayView &a, const ArrayView &b, const ArrayView &c,
                   const Context &context) {
  return run(getMatmulOps()[0], {{a, b}, noTransposes()}, {&c, 1}, context);
}

Status ops::matmulBackward(const ArrayView &a, const ArrayView &b,
                           const ArrayView &dc,
                           const MatmulGradients &gradients,
                           const Context &context) {
  Arguments arguments{{a, b, dc}, noTransposes()};
  std::vector<ArrayView> outputs;
  for (const auto &gradient : {gradients.da, gradients.db}) {
    arguments.options.emplace_back(int64_t{gradient.has_value()});
    if (gradient)
      outputs.push_back(*gradient);
  }
  return run(getMatmulOps()[1], arguments, outputs, context);
}
