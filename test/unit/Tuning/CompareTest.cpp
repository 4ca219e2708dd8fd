//===- CompareTest.cpp - What kernel-run --check accepts ------------------===//

#include "Tuning/Compare.h"

#include <gtest/gtest.h>

#include <cmath>

namespace kernelc {
namespace {

template <typename T>
std::string compare(DType type, std::vector<T> actual, std::vector<T> reference,
                    const std::vector<bool> &ignored = {},
                    std::optional<double> tolerance = std::nullopt) {
  Shape shape{1, std::ssize(actual)};
  Status status = compareArrays(
      ArrayView::rowMajor(actual.data(), type, shape),
      ArrayView::rowMajor(reference.data(), type, shape), ignored, tolerance);
  return status ? "ok" : status.error().message;
}

bool matches(const std::vector<float> &actual,
             const std::vector<float> &reference) {
  return compare(DType::F32, actual, reference) == "ok";
}

TEST(Compare, IntegersMustBeEqual) {
  EXPECT_EQ(
      compare<int64_t>(DType::I64, {1, INT64_MAX, 5}, {1, INT64_MAX - 1, 6}),
      "2 of 3 elements differ; the first, at [0, 1], is "
      "9223372036854775807 but should be 9223372036854775806");
}

TEST(Compare, SkipsIgnoredElements) {
  EXPECT_EQ(compare<int8_t>(DType::I8, {1, 2}, {1, 0}, {false, true}), "ok");
  EXPECT_NE(compare<int8_t>(DType::I8, {1, 2}, {1, 0}, {true, false}), "ok");
}

TEST(Compare, SpecialValuesMatchOnlyThemselves) {
  EXPECT_TRUE(matches({NAN, INFINITY, 0}, {-NAN, INFINITY, -0.0F}));
  EXPECT_FALSE(matches({NAN}, {1}));
  EXPECT_FALSE(matches({1}, {NAN}));
  EXPECT_FALSE(matches({3e38F}, {INFINITY}));
  EXPECT_FALSE(matches({-INFINITY}, {INFINITY}));
}

TEST(Compare, ToleranceScalesWithTheData) {
  for (float unit : {1e-20F, 1.0F, 1e20F}) {
    EXPECT_TRUE(matches({unit, unit * 1e-5F}, {unit, 0}));
    EXPECT_FALSE(matches({unit, unit * 1e-3F}, {unit, 0}));
  }
  EXPECT_FALSE(matches({-1e30F, 1, 2.01F}, {-1e30F, 1, 2}));
  EXPECT_TRUE(matches({0}, {1e-40F}));
}

TEST(Compare, SentinelsExcuseNothing) {
  std::vector<float> reference(1000, -1e30F);
  reference[0] = 1;
  std::vector<float> actual = reference;
  actual[0] = 1.00001F;
  EXPECT_TRUE(matches(actual, reference));
  actual[0] = 1.01F;
  EXPECT_FALSE(matches(actual, reference));
}

TEST(Compare, IgnoredElementsDoNotSetTheScale) {
  EXPECT_EQ(
      compare<float>(DType::F32, {NAN, 0, 0, 2}, {1e30F, 2e30F, 3e30F, 1},
                     {true, true, true, false}),
      "1 of 4 elements differ; the first, at [0, 3], is 2 but should be 1");
}

TEST(Compare, ToleranceFollowsTheTypeUnlessGiven) {
  EXPECT_EQ(compare<uint16_t>(DType::BF16, {0x3f81}, {0x3f80}), "ok");
  EXPECT_NE(compare<uint16_t>(DType::BF16, {0x3f90}, {0x3f80}), "ok");
  EXPECT_EQ(compare<uint16_t>(DType::F16, {0x3c01}, {0x3c00}), "ok");
  EXPECT_NE(compare<uint16_t>(DType::F16, {0x3c10}, {0x3c00}), "ok");
  EXPECT_NE(compare<double>(DType::F64, {1 + 1e-9}, {1}), "ok");
  EXPECT_EQ(compare<double>(DType::F64, {1 + 1e-9}, {1}, {}, 1e-8), "ok");
}

} // namespace
} // namespace kernelc
