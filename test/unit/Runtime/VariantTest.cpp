//===- VariantTest.cpp - The choice of a variant --------------------------===//

#include "Testing.h"

#include <array>
#include <thread>

namespace kernelc::testing {
namespace {

const std::vector<LaunchPredicate> kUnitStride = {LaunchPredicate::UnitStride};

/// Writes `Mark` to the first element of `y`. The frame is M, N, x, two
/// strides, y, two strides.
template <int Mark>
void mark(abi::Worker *, const int64_t *frame) {
  *reinterpret_cast<float *>(frame[5]) = Mark;
}

/// The mark of the variant that ran, or the error.
std::string launch(const Expected<std::unique_ptr<Executable>> &executable,
                   int64_t stride = 1, bool traced = false,
                   int64_t columns = 2) {
  if (!executable)
    return executable.error().message;
  std::array<float, 4> x{};
  std::array<float, 4> y{};
  Trace trace;
  Status status = (*executable)
                      ->launch(
                          std::vector<ArrayView>{
                              {x.data(), DType::F32, {1, columns}, {0, stride}},
                              {y.data(), DType::F32, {1, columns}, {0, 1}}},
                          {.trace = traced ? &trace : nullptr});
  return status ? std::to_string(static_cast<int>(y[0]))
                : status.error().message;
}

auto create(std::vector<Variant> variants, CpuOptions options = {}) {
  return createCpuExecutable({makeCopySignature(), std::move(variants)},
                             std::move(options));
}

class Variants : public ::testing::Test {
  void SetUp() override { unsetenv("KERNELC_CPU_ISA"); }
};

TEST_F(Variants, FollowTheStrides) {
  Variant general = makeVariant(mark<1>);
  Variant contiguous = makeVariant(mark<2>, {.predicates = kUnitStride});
  for (const auto &both :
       {create({general, contiguous}), create({contiguous, general})}) {
    EXPECT_EQ(launch(both, 1), "2");
    EXPECT_EQ(launch(both, 2), "1");
    EXPECT_EQ(launch(both, 2, false, /*columns=*/1), "2");
  }
  EXPECT_THAT(launch(create({contiguous}), 2), HasSubstr("not contiguous"));
}

TEST_F(Variants, TraceOnlyWhenAsked) {
  Variant plain = makeVariant(mark<1>, {});
  Variant traced =
      makeVariant(mark<2>, {.traced = true}, {{ReportSite::Kind::TraceValue}});
  EXPECT_EQ(launch(create({plain, traced}), 1, false), "1");
  EXPECT_EQ(launch(create({plain, traced}), 1, true), "2");
  EXPECT_EQ(launch(create({traced}), 1, false), "2");
  EXPECT_THAT(launch(create({plain}), 1, true),
              HasSubstr("no variant that can trace"));
}

TEST_F(Variants, FollowTheHostAndItsCaps) {
  std::vector levels = {makeVariant(mark<0>, {.isa = CpuIsa::Generic}),
                        makeVariant(mark<2>, {.isa = CpuIsa::Avx512}),
                        makeVariant(mark<3>, {.isa = CpuIsa::Avx512Bf16}),
                        makeVariant(mark<1>, {.isa = CpuIsa::Avx2})};
  int host = static_cast<int>(*getUsableCpuIsa());
  EXPECT_EQ(launch(create(levels)), std::to_string(host));
  EXPECT_EQ(launch(create(levels, {CpuIsa::Avx2})),
            std::to_string(std::min(host, 1)));
  setenv("KERNELC_CPU_ISA", "generic", 1);
  EXPECT_EQ(launch(create(levels, {CpuIsa::Avx512})), "0");
  setenv("KERNELC_CPU_ISA", "sse", 1);
  EXPECT_THAT(launch(create(levels)), HasSubstr("KERNELC_CPU_ISA: unknown"));
  unsetenv("KERNELC_CPU_ISA");
}

TEST_F(Variants, NameWhatTheHostLacks) {
  EXPECT_THAT(launch(create({makeVariant(mark<1>, {.isa = CpuIsa::Avx512})},
                            {CpuIsa::Generic})),
              ::testing::ContainsRegex("built for avx512.* lacks: .*avx512"));
  EXPECT_THAT(launch(create({makeVariant(mark<1>, {"vax"})})),
              HasSubstr("built for vax, but this host is"));
  EXPECT_EQ(launch(create({})), "kernel @copy has no code for the CPU");
}

TEST_F(Variants, AreBuiltOnceOnFirstNeed) {
  std::vector<VariantSpec> requests;
  auto provider = [&](const VariantSpec &spec) {
    requests.push_back(spec);
    return makeVariant(spec.predicates.empty() ? mark<1> : mark<2>, spec);
  };
  auto executable = create({}, {CpuIsa::Generic, provider});
  EXPECT_THAT(requests, IsEmpty());
  EXPECT_EQ(launch(executable, 2), "1");
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread &thread : threads)
      thread = std::jthread([&] { EXPECT_EQ(launch(executable), "2"); });
  }
  EXPECT_EQ(launch(executable, 2), "1");
  EXPECT_THAT(requests, ElementsAre(VariantSpec{},
                                    VariantSpec{.predicates = kUnitStride}));
}

TEST_F(Variants, AreNotRebuiltWhenTheProviderGaveAGeneralOne) {
  int calls = 0;
  auto executable = create({}, {.provider = [&](const VariantSpec &) {
                             ++calls;
                             return makeVariant(mark<1>);
                           }});
  EXPECT_EQ(launch(executable), "1");
  EXPECT_EQ(launch(executable), "1");
  EXPECT_EQ(calls, 1);
}

TEST_F(Variants, PassOnTheProvidersFailures) {
  auto with = [](VariantProvider provider) {
    return launch(create({}, {.provider = std::move(provider)}), 2);
  };
  EXPECT_EQ(with([](auto &) { return Error{"no compiler"}; }), "no compiler");
  EXPECT_EQ(with([](auto &) -> Error { throw std::runtime_error("thrown"); }),
            "thrown");
  EXPECT_THAT(with([](auto &) {
                return makeVariant(mark<1>, {.predicates = kUnitStride});
              }),
              HasSubstr("does not suit the launch"));
}

} // namespace
} // namespace kernelc::testing
