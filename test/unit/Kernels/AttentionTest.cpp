//===- AttentionTest.cpp - Attention, masks and plans from C++ ------------===//

#include "Kernels/Attention.h"
#include "Kernels/SnakeOrder.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

using namespace kernelc;
using masks::BlockKind;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using Floats = std::vector<float>;

static ArrayView viewOf(Floats &data, Shape shape) {
  return ArrayView::rowMajor(data.data(), DType::F32, std::move(shape));
}

static auto isNear(const Floats &expected) {
  return Pointwise(FloatNear(1e-5), expected);
}

TEST(Attention, ForwardAndBackward) {
  // Queries of zero weigh their keys, and the sink, equally.
  Floats q(3), k = {1, 2}, v = {6, 12}, sinks(1), out(3), lse(3);
  ops::AttentionInputs inputs{.q = viewOf(q, {1, 1, 3, 1}),
                              .k = viewOf(k, {1, 1, 2, 1}),
                              .v = viewOf(v, {1, 1, 2, 1}),
                              .mask = masks::causal(-1),
                              .scale = 2,
                              .sinks = viewOf(sinks, {1})};
  Floats dOut = {1, 1, 1};
  ops::AttentionResults results{viewOf(out, {1, 1, 3, 1}),
                                viewOf(lse, {1, 1, 3}),
                                viewOf(dOut, {1, 1, 3, 1})};
  ops::Context context{Device::Interpreter};
  ASSERT_TRUE(ops::attention(inputs, results.out, results.lse, context));
  EXPECT_THAT(out, isNear({0, 3, 6}));
  EXPECT_THAT(lse, isNear({0, std::log(2.0F), std::log(3.0F)}));

  Floats dq(3), dk(2), dv(2), dSinks(1);
  ASSERT_TRUE(ops::attentionBackward(
      inputs, results,
      {viewOf(dq, {1, 1, 3, 1}), viewOf(dk, {1, 1, 2, 1}),
       viewOf(dv, {1, 1, 2, 1}), viewOf(dSinks, {1})},
      context));
  EXPECT_THAT(dq, isNear({0, 3, 8}));
  EXPECT_THAT(dk, isNear({0, 0}));
  EXPECT_THAT(dv, isNear({5.0 / 6, 1.0 / 3}));
  EXPECT_THAT(dSinks, isNear({-3.5}));
}

TEST(Attention, ASplitCacheGivesTheSameBitsOnAnyNumberOfThreads) {
  constexpr int64_t kKeys = 9000, kSize = 8;
  Floats q(kSize), cache(kKeys * kSize), lse(1);
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<float> normal;
  for (Floats *array : {&q, &cache})
    std::ranges::generate(*array, [&] { return normal(random); });
  ArrayView keys = viewOf(cache, {1, 1, kKeys, kSize});
  auto attend = [&](int threads) {
    Floats out(kSize);
    EXPECT_TRUE(ops::attention({viewOf(q, {1, 1, 1, kSize}), keys, keys},
                               viewOf(out, {1, 1, 1, kSize}),
                               viewOf(lse, {1, 1, 1}),
                               {.launch = {.threads = threads}}));
    return out;
  };
  EXPECT_EQ(attend(1), attend(5));
}

// One thread takes one pass, and five take two.
TEST(Attention, GradientsHaveTheSameBitsOnAnyNumberOfThreads) {
  const Shape queries{1, 2, 270, 24}, keys{1, 1, 310, 24}, rows{1, 2, 270};
  constexpr size_t kElements = 16384;
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<float> normal;
  Floats q(kElements), k(q), v(q), dOut(q), out(q), lse(q);
  for (Floats *array : {&q, &k, &v, &dOut})
    std::ranges::generate(*array, [&] { return normal(random); });
  for (std::optional<double> softCap : {std::optional<double>(), {5.0}}) {
    ops::AttentionInputs inputs{.q = viewOf(q, queries),
                                .k = viewOf(k, keys),
                                .v = viewOf(v, keys),
                                .mask = masks::local(150, 20),
                                .softCap = softCap};
    ops::AttentionResults results{viewOf(out, queries), viewOf(lse, rows),
                                  viewOf(dOut, queries)};
    ASSERT_TRUE(ops::attention(inputs, results.out, results.lse));
    auto differentiate = [&](int threads) {
      Floats dq(kElements), dk(dq), dv(dq);
      EXPECT_TRUE(ops::attentionBackward(
          inputs, results,
          {viewOf(dq, queries), viewOf(dk, keys), viewOf(dv, keys)},
          {.launch = {.threads = threads}}));
      return std::tuple(dq, dk, dv);
    };
    EXPECT_EQ(differentiate(1), differentiate(5));
  }
}

TEST(Attention, RefusesAWrongOutput) {
  Floats x(4), out(4), lse(4);
  ArrayView input = viewOf(x, {1, 1, 2, 2});
  Status status = ops::attention({input, input, input},
                                 viewOf(out, {1, 1, 2, 2}), viewOf(lse, {2}));
  EXPECT_EQ(status.error().message, "attention: argument 'lse' must have the "
                                    "shape [1, 1, 2], but has [2]");
}

TEST(Masks, EachConstructorShowsInThePlan) {
  bool corner[4][4] = {{false, false, true, false}};
  masks::Mask mask = masks::perHead(
      {masks::chunkedCausal(2) |
           masks::dense(ArrayView::rowMajor(corner, DType::Bool, {4, 4})),
       masks::local(std::nullopt, 1) & masks::local(2, std::nullopt),
       masks::Mask()});
  Expected<masks::Plan> plan = mask.plan(4, 4, {2, 2});
  ASSERT_TRUE(plan) << plan.error().message;
  Expected<Array> table = plan->toTable();
  ASSERT_TRUE(table);
  EXPECT_THAT(
      std::span(static_cast<const int8_t *>(table->getView().data), 12),
      ElementsAre(1, 1, 0, 1, /*head 1*/ 2, 1, 1, 2, /*head 2*/ 2, 2, 2, 2));
  EXPECT_THAT(plan->getRuns(1, 2),
              ElementsAre(masks::Run{0, 2, BlockKind::Full}));
  EXPECT_TRUE(plan->getRuns(2).empty());
  EXPECT_EQ(plan->count(BlockKind::Empty), 1);
  EXPECT_THAT(plan->toSvg(), HasSubstr(">head 2<"));
}

TEST(Masks, SnakeOrder) {
  auto order = masks::SnakeOrder::create(2, 2, /*minor=*/0, /*width=*/1);
  ASSERT_TRUE(order);
  EXPECT_THAT(order->toSvg(), HasSubstr("points='0,0 1,0 1,1 0,1 '"));
}
