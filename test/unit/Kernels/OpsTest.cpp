//===- OpsTest.cpp - Matmul, softmax and the norms from C++ ---------------===//

#include "Kernels/Matmul.h"
#include "Kernels/Norms.h"
#include "Kernels/Op.h"
#include "Kernels/Softmax.h"
#include "Kernels/Tuning.h"
#include "Runtime/GpuDevice.h"

#include <gmock/gmock.h>

#include <cmath>

using namespace kernelc;
using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;
using Floats = std::vector<float>;

static ArrayView viewOf(Floats &data, Shape shape) {
  return ArrayView::rowMajor(data.data(), DType::F32, std::move(shape));
}

static auto isNear(const Floats &expected) {
  return Pointwise(FloatNear(1e-5), expected);
}

static std::string getOutcome(const Status &status) {
  return status ? "ok" : status.error().message;
}

TEST(Ops, MatmulAndItsGradients) {
  Floats a = {1, 2, 3, 4, 5, 6}, b = {1, 0, 0, 1, 1, 1}, c(4);
  ArrayView lhs = viewOf(a, {2, 3}), rhs = viewOf(b, {3, 2});
  ASSERT_TRUE(ops::matmul(lhs, rhs, viewOf(c, {2, 2})));
  EXPECT_THAT(c, ElementsAre(4, 5, 10, 11));

  ArrayView byColumns{c.data(), DType::F32, {2, 2}, {1, 2}};
  ASSERT_TRUE(ops::matmul(lhs, rhs, byColumns));
  EXPECT_THAT(c, ElementsAre(4, 10, 5, 11));

  Floats dc = {1, 0, 0, 2}, da(6), db(6);
  ASSERT_TRUE(ops::matmulBackward(lhs, rhs, viewOf(dc, {2, 2}),
                                  {viewOf(da, {2, 3}), viewOf(db, {3, 2})},
                                  {Device::Interpreter}));
  EXPECT_THAT(da, ElementsAre(1, 0, 1, 0, 2, 2));
  EXPECT_THAT(db, ElementsAre(1, 8, 2, 10, 3, 12));
}

TEST(Ops, SoftmaxAndItsGradient) {
  Floats x = {0, std::log(3.0F)}, y(2), dy = {1, 0}, dx(2);
  ASSERT_TRUE(ops::softmax(viewOf(x, {2}), viewOf(y, {2})));
  EXPECT_THAT(y, isNear({0.25, 0.75}));
  ASSERT_TRUE(
      ops::softmaxBackward(viewOf(y, {2}), viewOf(dy, {2}), viewOf(dx, {2})));
  EXPECT_THAT(dx, isNear({0.1875, -0.1875}));
}

TEST(Ops, NormsAndTheirGradients) {
  Floats values = {1, 7}, weights = {2, 3}, ones = {1, 1}, y(2), dx(2), sums(2);
  ArrayView x = viewOf(values, {2}), weight = viewOf(weights, {2});
  ops::Context interp{Device::Interpreter};

  ASSERT_TRUE(
      ops::layerNorm(x, weight, viewOf(ones, {2}), viewOf(y, {2}), 0, interp));
  EXPECT_THAT(y, isNear({-1, 4}));
  ASSERT_TRUE(ops::layerNormBackward(x, weight, viewOf(ones, {2}),
                                     {viewOf(dx, {2}), viewOf(sums, {2})}, 0,
                                     interp));
  EXPECT_THAT(dx, isNear({0, 0}));
  EXPECT_THAT(sums, isNear({-1, 1}));

  ASSERT_TRUE(ops::rmsNorm(x, weight, {}, viewOf(y, {2}), 0, interp));
  EXPECT_THAT(y, isNear({0.4, 4.2}));
  ASSERT_TRUE(ops::rmsNormBackward(
      x, weight, viewOf(ones, {2}),
      {.dx = viewOf(dx, {2}), .dbias = viewOf(sums, {2})}, 0, interp));
  EXPECT_THAT(dx, isNear({0.308, -0.044}));
  EXPECT_THAT(sums, isNear({1, 1}));
}

static Floats makeWave(int64_t length) {
  Floats wave(length);
  for (size_t i = 0; i < wave.size(); ++i)
    wave[i] = std::sin(static_cast<float>(i));
  return wave;
}

TEST(Ops, SumsDoNotDependOnTheThreads) {
  for (const Shape &shape : {Shape{3000, 128}, Shape{70, 25000}}) {
    int64_t width = shape.back();
    Floats x = makeWave(shape.front() * width), dx(x.size()), weight(width, 1);
    auto getGradient = [&](int threads) {
      Floats dweight(width);
      EXPECT_TRUE(ops::rmsNormBackward(
          viewOf(x, shape), viewOf(weight, {width}), viewOf(x, shape),
          {viewOf(dx, shape), viewOf(dweight, {width})}, ops::kDefaultNormEps,
          {.launch = {.threads = threads}}));
      return dweight;
    };
    EXPECT_EQ(getGradient(1), getGradient(3));
  }
}

TEST(Ops, ASplitProductDoesNotDependOnTheThreads) {
  constexpr int64_t kDepth = 1100, kWidth = 1500;
  Floats a = makeWave(kDepth), b = makeWave(kDepth * kWidth);
  auto multiply = [&](int threads) {
    Floats c(kWidth);
    EXPECT_TRUE(ops::matmul(viewOf(a, {kDepth}), viewOf(b, {kDepth, kWidth}),
                            viewOf(c, {kWidth}),
                            {.launch = {.threads = threads}}));
    return c;
  };
  EXPECT_EQ(multiply(1), multiply(5));

  // A second winner could have another depth, and so another order of sums.
  int winners = 0;
  auto before = ops::setTuning(tuning::Options{
      .mode = tuning::Mode::Missing, .onProgress = [&](std::string_view line) {
        winners += line.find("winner") != std::string_view::npos;
      }});
  Floats tuned = multiply(1);
  EXPECT_EQ(multiply(5), tuned);
  EXPECT_EQ(winners, 1);
  ops::setTuning(before);
}

TEST(Ops, TakeArraysOnAGpu) {
  Expected<GpuDevice> gpu = GpuDevice::open(Device::SimSm80);
  ASSERT_TRUE(gpu);
  Expected<GpuArray> x = GpuArray::allocate(*gpu, DType::F32, {4});
  Expected<GpuArray> y = GpuArray::allocate(*gpu, DType::F32, {4});
  Floats host(4, 7);
  ASSERT_TRUE(x && y && x->copyFrom(viewOf(host, {4})));
  ASSERT_TRUE(ops::softmax(x->getView(), y->getView(), {Device::SimSm80}));
  ASSERT_TRUE(y->copyTo(viewOf(host, {4})));
  EXPECT_THAT(host, Each(FloatNear(0.25, 1e-6)));
}

TEST(Ops, RefuseBadOutputsBeforeWriting) {
  Floats input(4, 1), output(4, 7);
  ArrayView x = viewOf(input, {4}), y = viewOf(output, {4});
  EXPECT_EQ(getOutcome(ops::softmax(x, viewOf(output, {2, 2}))),
            "softmax: argument 'y' must have the shape [4], but has [2, 2]");
  EXPECT_EQ(getOutcome(ops::softmax(x, {y.data, DType::F16, {4}, {1}})),
            "softmax: argument 'y' must have the dtype f32, but has f16");
  EXPECT_EQ(getOutcome(ops::softmax(x, {y.data, DType::F32, {4}})),
            "softmax: argument 'y' must have a stride for each dimension, but "
            "has 0 for the shape [4]");
  EXPECT_EQ(getOutcome(ops::softmax({x.data, DType::F32, {-4}, {1}}, y)),
            "softmax: argument 'x' must have no negative extent, but has the "
            "shape [-4]");
  EXPECT_THAT(getOutcome(ops::softmax(y, y)), testing::HasSubstr("overlap"));
  EXPECT_THAT(output, Each(7));
}

TEST(Ops, RefuseCallsThatDoNotFitTheirSpecs) {
  EXPECT_EQ(ops::findOp("softmin"), nullptr);
  const ops::Op &op = *ops::findOp("softmax");
  Floats input(4);
  ArrayView x = viewOf(input, {4});
  EXPECT_EQ(getOutcome(ops::run(op, {{x, x}}, {}, {})),
            "softmax: the number of inputs must be 1, but is 2");
  EXPECT_EQ(getOutcome(ops::run(op, {{std::nullopt}}, {}, {})),
            "softmax: argument 'x' must be an array, but is missing");
  EXPECT_EQ(getOutcome(ops::run(op, {{x}, {1.0}}, {}, {})),
            "softmax: got options of the wrong number or kinds");
  EXPECT_EQ(getOutcome(ops::run(op, {{x}}, {}, {})),
            "softmax: the number of outputs must be 1, but is 0");
}
