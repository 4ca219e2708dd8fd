//===- LmcacheTest.cpp - LMCache's ops from C++ ---------------------------===//

#include "Kernels/Lmcache.h"

#include <gmock/gmock.h>

using namespace kernelc;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using enum DType;

template <typename T>
static ArrayView viewOf(std::vector<T> &data, DType type, Shape shape) {
  return ArrayView::rowMajor(data.data(), type, std::move(shape));
}

TEST(Lmcache, CodesAStream) {
  std::vector<uint8_t> symbols = {0, 1, 1, 3}, bytes(4, 9), decoded(4);
  std::vector<uint16_t> table(5);
  std::vector<int32_t> length(1);
  ArrayView sym = viewOf(symbols, U8, {1, 4, 1});
  ArrayView cdf = viewOf(table, I16, {1, 1, 5});
  ArrayView buf = viewOf(bytes, U8, {1, 1, 4});
  ArrayView lens = viewOf(length, I32, {1, 1});

  ASSERT_TRUE(ops::calculateCdf(sym, 4, cdf));
  EXPECT_THAT(table, ElementsAre(0, 16383, 49150, 49151, 65535));
  ASSERT_TRUE(ops::encodeFastNew(cdf, sym, buf, lens));
  EXPECT_THAT(bytes, ElementsAre(0x24, 0, 0, 0));
  EXPECT_THAT(length, ElementsAre(1));
  ASSERT_TRUE(
      ops::decodeFastNew(cdf, buf, lens, viewOf(decoded, U8, {1, 4, 1})));
  EXPECT_EQ(decoded, symbols);
}

TEST(Lmcache, LeavesTheTableAloneIfASymbolIsOutOfRange) {
  std::vector<uint8_t> symbols = {0, 4};
  std::vector<uint16_t> table(5, 7);
  Status status = ops::calculateCdf(viewOf(symbols, U8, {1, 2, 1}), 4,
                                    viewOf(table, I16, {1, 1, 5}));
  ASSERT_FALSE(status);
  EXPECT_THAT(status.error().message, HasSubstr("below max_bins"));
  EXPECT_THAT(table, Each(7));
}

TEST(Lmcache, TurnsAKeyByAQuarter) {
  std::vector<int64_t> from = {0}, to = {1};
  std::vector<float> key = {2, 3, 5}, cache = {1, 0, 0, 1};
  ASSERT_TRUE(ops::rotaryEmbeddingKFused(
      viewOf(from, I64, {1}), viewOf(to, I64, {1}), viewOf(key, F32, {1, 3}), 3,
      viewOf(cache, F32, {2, 2}), /*isNeox=*/true));
  EXPECT_THAT(key, ElementsAre(-3, 2, 5));
}
