//===- KernelTest.cpp - Kernels written in C++, on the interpreter --------===//
//
// test/python/test_builder.py covers each op and dtype. This covers what the
// typed interface adds.
//
//===----------------------------------------------------------------------===//

#include "Builder/Kernel.h"
#include "Interpreter/Interpreter.h"

#include <gmock/gmock.h>

using namespace kernelc;
using namespace kernelc::builder;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using enum DType;

namespace {

using Integers = std::vector<int32_t>;

ArrayView asArray(Integers &elements, Shape shape) {
  return ArrayView::rowMajor(elements.data(), I32, std::move(shape));
}

/// What the kernel prints, followed by its error if it has one.
std::vector<std::string> interpret(Kernel &kernel,
                                   const std::vector<ArrayView> &arrays = {}) {
  Expected<KernelSource> source = kernel.finish();
  if (!source)
    return {source.error().message};
  std::vector<std::string> lines;
  LaunchOptions options{
      .print = [&](std::string_view line) { lines.emplace_back(line); }};
  Status status = (*source->createExecutable("", {Device::Interpreter}))
                      ->launch(arrays, options);
  if (!status)
    lines.push_back(status.error().message);
  return lines;
}

/// `interpret` for a kernel of one program.
std::vector<std::string> runOnce(const std::function<void(Kernel &)> &program) {
  Kernel k("test");
  k.once([&] { program(k); });
  return interpret(k);
}

auto isErrorAt(int line, const std::string &cause) {
  return ElementsAre(AllOf(
      StartsWith(__FILE__ ":" + std::to_string(line) + ":"), HasSubstr(cause)));
}

TEST(Kernel, OperatorsAreThoseOfCxx) {
  auto arithmetic = [](auto x, auto y) {
    auto z = (x + y) * (3 - x) / y % 7 + (-x << 2 ^ ~y >> 1 | (x & 12));
    z += x, z -= 1, z *= y, z /= 2, z %= 1000, z <<= 3, z >>= 1, z ^= y;
    return z |= 64, z &= ~1;
  };
  auto lines = runOnce([&](Kernel &k) {
    Value x = k.constant(-29, I32), y = k.constant(5, I32);
    k.print("{}", {arithmetic(x, y)});
    k.print("{} {} {} {} {} {} {}",
            {x<y, x <= -29, 5> y, x >= y, x == y, 0 != y, !x});
  });
  EXPECT_THAT(lines, ElementsAre(std::to_string(arithmetic(-29, 5)),
                                 "true true false false false true false"));
}

TEST(Kernel, ReducesAndRearranges) {
  auto lines = runOnce([](Kernel &k) {
    Value x = expand(k.iota({2}, 0), -1) * 10 + k.iota({3}, 0);
    k.print("{}", {transpose(x)});
    k.print("{}", {x - max(x, over(-1).keep())});
    k.print("{} {} {}", {sum(x, over(0, 1)), min(x, over(0)), max(x, 11)});
    k.print("{} {}", {cumulativeSum(x, 1), argmax(x, 0)});
    auto [low, high] =
        k.reduce(std::tuple{x, x}, {1}, [](Value a, Value b, Value c, Value d) {
          return std::tuple{min(a, c), max(b, d)};
        });
    k.print("{} {}", {low, high});
    k.print("{}", {k.scan(low + 2, 0, std::multiplies(), /*reverse=*/true)});
  });
  EXPECT_THAT(lines, ElementsAre("[[0, 10], [1, 11], [2, 12]]",
                                 "[[-2, -1, 0], [-2, -1, 0]]",
                                 "36 [0, 1, 2] [[11, 11, 11], [11, 11, 12]]",
                                 "[[0, 1, 3], [10, 21, 33]] [1, 1, 1]",
                                 "[0, 10] [2, 12]", "[24, 12]"));
}

TEST(Kernel, RegionsAreLambdas) {
  auto lines = runOnce([](Kernel &k) {
    Value one = k.constant(1, Index);
    Value factorial =
        k.forLoop(1, 6, 1, one, [](Value i, Value so) { return so * i; });
    k.print("{}", {factorial});
    k.forLoop(-1, 3, 1, [&](Value i) {
      Value chosen = k.switchOn(i, [] { return 7; }, [&] { return i; });
      auto [sign, size] = k.ifElse(
          i < 0, [&] { return std::tuple{-1.0, -i}; },
          [&] { return std::tuple{1, i}; });
      k.when(i != 1, [&] { k.print("{} {} {}", {chosen, sign, size}); });
    });
    Value divisors = k.map(k.iota({4}, 0) + 8, [&](Value n) {
      return k.whileLoop(
          std::array{n, one * 12}, [](Value, Value b) { return b != 0; },
          [](Value a, Value b) { return std::array{b, a % b}; })[0];
    });
    k.print("{}", {divisors});
    k.ndLoop({2, 2}, {.worker = 1, .numWorkers = 2}, std::tuple(),
             [&](Value i, Value j, Value done, Value total) {
               k.print("({}, {}) {}/{}", {i, j, done, total});
             });
  });
  EXPECT_THAT(lines, ElementsAre("120", "-1 -1 1", "7 1 0", "2 1 2",
                                 "[4, 3, 2, 1]", "(0, 1) 0/2", "(1, 1) 1/2"));
}

TEST(Kernel, MultipliesMatricesBlockByBlock) {
  Kernel k("matmul");
  Ref a = k.input("a", {"M", "K"}, I32), b = k.input("b", {"K", "N"}, I32);
  Ref c = k.output("c", {"M", "N"}, I32);
  auto count = [&](const char *size) { return ceilDiv(k.size(size), 2); };
  using std::array;
  k.grid(
      {parallel(count("M")), parallel(count("N")), sequential(count("K"))},
      {k.blockSpec(a, {2, 2}, [](auto i, auto, auto s) { return array{i, s}; }),
       Scratch{{2, 2}, I32},
       k.blockSpec(b, {2, 2}, [](auto, auto j, auto s) { return array{s, j}; }),
       k.blockSpec(c, {2, 2},
                   [](auto i, auto j, auto) { return array{i, j}; })},
      [&](Value, Value, Value s, Ref x, Ref acc, Ref y, Ref z) {
        k.when(s == 0, [&] { store(acc, 0); });
        store(acc, dot(load(x), load(y), {.acc = load(acc)}));
        store(z, load(acc));
      },
      {.snake = Snake{.minor = 0, .width = 2}});

  Integers x = {1, 2, 3, 4, 5, 6, 7, 8, 9}, y = {1, 10, 100}, z(3);
  EXPECT_THAT(interpret(k, {asArray(x, {3, 3}), asArray(y, {3, 1}),
                            asArray(z, {3, 1})}),
              ElementsAre());
  EXPECT_THAT(z, ElementsAre(321, 654, 987));
}

TEST(Kernel, PassesATemporaryBetweenGrids) {
  Kernel k("pair_sums");
  Value pairs = ceilDiv(k.size("N"), 2);
  Ref y = k.output("y", {pairs * 2 - pairs + 1}, I32);
  Ref x = k.input("x", {"N"}, I32);
  Ref sums = k.temporary({pairs}, I32);
  k.grid({pairs}, [&](Value i) {
    store(sums, sum(load(paddedView(x, {range(2 * i, 2)})), over(0)), {i});
  });
  k.once([&] {
    k.copy(sums, view(y, {range(1, pairs)}));
    store(y, -1, {0});
  });

  Integers in = {1, 2, 3, 4, 5}, out(4);
  EXPECT_THAT(interpret(k, {asArray(out, {4}), asArray(in, {5})}),
              ElementsAre());
  EXPECT_THAT(out, ElementsAre(-1, 3, 7, 5));
}

TEST(Kernel, CombinesMasks) {
  auto lines = runOnce([](Kernel &k) {
    Mask mask = (k.causalMask() & k.localMask(1, {})) | k.localMask(-5, 5);
    Plan plan = k.planMask(mask, 6, 6, 1, 1);
    k.forEachBlock(plan, {.position = 0}, std::tuple(),
                   [&](Value j) { k.print("key {}", {j}); });
    k.forEachBlock(plan, {.position = 2, .isColumn = true}, std::tuple(),
                   [&](Value i) { k.print("query {}", {i}); });
  });
  EXPECT_THAT(lines, ElementsAre("key 0", "key 5", "query 2", "query 3"));
}

TEST(Kernel, ErrorsPointAtTheCaller) {
  auto misuse = [](const std::function<void(Kernel &, const Value &)> &use) {
    return runOnce([&](Kernel &k) { use(k, k.iota({4}, 0)); });
  };
#define EXPECT_MISUSE(expression, cause)                                       \
  EXPECT_THAT(misuse([](Kernel &k, Value x) { (void)(expression); }),          \
              isErrorAt(__LINE__, cause))
  EXPECT_MISUSE(x + 0.5, "the float 0.5 cannot have the dtype index");
  EXPECT_MISUSE(0.5 < x, "the float 0.5");
  EXPECT_MISUSE(x *= k.iota({3}, 0), "do not broadcast");
  EXPECT_MISUSE(exp(x), "'exp' does not take index");
  EXPECT_MISUSE(sum(x, over(1).keep()), "no dimension 1 at rank 1");
  EXPECT_MISUSE(sum(x, over()), "must name a dimension");
  EXPECT_MISUSE(expand(x, 2), "no dimension 2 at rank 2");
  EXPECT_MISUSE(x.getExtent(3), "no dimension 3");
  EXPECT_MISUSE(transpose(x), "does not permute");
  EXPECT_MISUSE(x + mulHigh(7, 2), "at least one operand must be a value");
  EXPECT_MISUSE(x + Kernel("other").size("N"), "another builder");
  EXPECT_MISUSE(k.switchOn(x, [] {}), "must be a scalar");
  EXPECT_MISUSE(k.when(true, [&] { return x; }), "needs both branches");
  EXPECT_MISUSE(k.output("y", {k.size("N") / 2}, F32), "made of sizes");
  EXPECT_MISUSE(k.input("x", {ceilDiv(k.size("N"), 0)}, F32), "a divisor");
  EXPECT_MISUSE(k.output("y", {-1}, F32), "cannot be negative");
  EXPECT_MISUSE(k.output("y", {1}, Index), "elements of an argument");
  EXPECT_MISUSE(k.scratch({-2}, F32), "cannot be negative");
  // These two are found at launch.
  EXPECT_MISUSE(k.check(x < 3, "too large"), "too large");
  EXPECT_MISUSE(load(k.scratch({2}, F32), {x}), "out-of-bounds");
#undef EXPECT_MISUSE
}

TEST(Kernel, KeepsTheFirstErrorAndRunsNoLaterCallback) {
  int line = 0;
  auto lines = runOnce([&](Kernel &k) {
    Value inner = k.size("N");
    k.forLoop(0, 1, 1, [&](Value i) { inner = i; });
    Value wrong = (line = __LINE__, inner + 1);
    auto branch = [&] {
      ADD_FAILURE() << "a callback ran";
      return std::tuple{wrong, wrong};
    };
    auto [x, y] = k.ifElse(wrong > 0, branch, branch);
    store(k.scratch({x.getExtent(1)}, F32), dot(x, transpose(y)));
  });
  EXPECT_THAT(lines, isErrorAt(line, "used outside the region"));
}

TEST(Kernel, HandlesOutliveTheirKernel) {
  Value x = Kernel("gone").constant(1, U8, {2, 3});
  Value y = sum(x + x, over(0));
  EXPECT_EQ(y.getDType(), U8);
  EXPECT_THAT(y.getShape(), ElementsAre(3));
}

} // namespace
