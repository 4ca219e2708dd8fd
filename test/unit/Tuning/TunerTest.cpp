//===- TunerTest.cpp - The search and its winners, on made-up times -------===//

#include "Tuning/Tuner.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

using namespace kernelc;
using namespace kernelc::tuning;
namespace fs = std::filesystem;

namespace {

class Tuner : public testing::Test {
protected:
  Tuner() {
    // Winners outlive a test, so each has its own problem.
    problem.identity =
        testing::UnitTest::GetInstance()->current_test_info()->name();
    std::string folder = testing::TempDir() + "tuner-XXXXXX";
    options.cache.folder = mkdtemp(folder.data());
    options.onProgress = [&](std::string_view line) {
      log.append(line).append("\n");
    };
    problem.start = [&](const Choice &choice) -> Expected<Trial> {
      ++started;
      Expected<float> result = compute(choice);
      if (!result)
        return result.error();
      Trial trial{{}, [this, choice] { return time(choice); }};
      trial.outputs.push_back(std::move(
          *Array::copyOf(ArrayView::rowMajor(&*result, DType::F32, {}))));
      return trial;
    };
  }
  ~Tuner() override { fs::remove_all(options.cache.folder); }

  std::string find() {
    started = 0;
    Expected<std::optional<Choice>> winner = findWinner(problem, options);
    if (!winner)
      return "error: " + winner.error().message;
    return *winner ? problem.describe(**winner) : "none";
  }
  bool logged(const char *text) { return log.find(text) != std::string::npos; }

  Problem problem{.title = "f", .knobs = {{"a", {"0", "1", "2", "3"}}}};
  Options options{.mode = Mode::Missing};
  std::function<Expected<float>(const Choice &)> compute = [](const Choice &) {
    return 1.0F;
  };
  std::function<Expected<double>(const Choice &)> time =
      [](const Choice &choice) { return 4.0 - choice[0]; };
  int started = 0;
  std::string log;
};

TEST_F(Tuner, DropsWhatFailsOrDisagrees) {
  compute = [](const Choice &choice) -> Expected<float> {
    if (choice[0] == 2)
      return Error{"too large\nand more"};
    return choice[0] == 3 ? 1.01F : 1.0F + 1e-6F * choice[0];
  };
  EXPECT_EQ(find(), "a=1");
  EXPECT_EQ(log, "tuning f on cpu\n"
                 "  1. a=0: 4000.0000 ms\n"
                 "  2. a=1: 3000.0000 ms\n"
                 "  3. a=2: dropped: too large\n"
                 "  4. a=3: dropped: output 0 disagrees: 1 of 1 elements "
                 "differ; the first, at [], is 1.01 but should be 1\n"
                 "  winner: a=1: 3000.0000 ms, 1.33 times as fast as a=0\n");
  options.mode = Mode::Again;
  options.tolerance = 0.1;
  EXPECT_EQ(find(), "a=3");
}

TEST_F(Tuner, FailsWithTheFirstErrorIfAllFail) {
  compute = [](const Choice &choice) {
    return Error{"no " + std::to_string(choice[0])};
  };
  EXPECT_EQ(find(), "error: no 0");
  EXPECT_TRUE(fs::is_empty(options.cache.folder));
}

TEST_F(Tuner, KeepsTheDefaultUnlessItIsClearlyBeaten) {
  time = [](const Choice &choice) { return choice[0] ? 0.99 : 1.0; };
  EXPECT_EQ(find(), "a=0");
}

TEST_F(Tuner, IsNotFooledByASlowStartOrALateFailure) {
  time = [&](const Choice &choice) -> Expected<double> {
    if (choice[0] == 3)
      return ++started > 8 ? Expected<double>(Error{"flaky"}) : 0.5;
    return started == 1 ? 5.0 : 1.0 + choice[0];
  };
  EXPECT_EQ(find(), "a=0");
}

TEST_F(Tuner, DescendsThroughALargeSpace) {
  problem.knobs.assign(4, problem.knobs[0]);
  compute = [](const Choice &choice) {
    return choice.back() ? Expected<float>(1.0F) : Error{"invalid"};
  };
  // The best first value shows only once the second has moved.
  time = [](const Choice &c) {
    return 9.0 - c[1] + c[2] - c[3] + (c[0] == c[1] ? 0 : 0.5);
  };
  EXPECT_EQ(find(), "a=3 a=3 a=0 a=3");
  EXPECT_LT(started, 40);
}

TEST_F(Tuner, RemembersAWinnerAsTheModeAsks) {
  options.mode = Mode::Recall;
  EXPECT_EQ(find(), "none");
  options.mode = Mode::Missing;
  EXPECT_EQ(find(), "a=3");
  time = [](const Choice &choice) { return choice[0] == 1 ? 1.0 : 2.0; };
  EXPECT_EQ(find(), "a=3");
  EXPECT_EQ(started, 0);
  options.mode = Mode::Again;
  EXPECT_EQ(find(), "a=1");
  options.mode = Mode::Off;
  EXPECT_EQ(find(), "none");
  options.mode = Mode::Recall;
  EXPECT_EQ(find(), "a=1");
}

TEST_F(Tuner, KeepsAWinnerWhenTheCandidatesChange) {
  ASSERT_EQ(find(), "a=3");
  problem.knobs = {{"b", {"x", "y"}}, {"a", {"3", "4"}}};
  EXPECT_EQ(find(), "b=x a=3");
  EXPECT_EQ(started, 0);

  problem.knobs = {{"a", {"5", "6"}}};
  EXPECT_EQ(find(), "a=6");
  EXPECT_EQ(started, 2);
  problem.knobs = {{"a", {"2", "3"}}};
  EXPECT_EQ(find(), "a=3");
  EXPECT_EQ(started, 0);
}

TEST_F(Tuner, TakesNoWinnerOfAKernelWithOtherKnobs) {
  ASSERT_EQ(find(), "a=3");
  problem.knobs = {{"b", {"5", "6"}}};
  EXPECT_EQ(find(), "b=6");
  EXPECT_EQ(started, 2);
  problem.knobs = {{"a", {"2", "3"}}};
  EXPECT_EQ(find(), "a=3");
  EXPECT_EQ(started, 0);
}

TEST_F(Tuner, ReplacesADamagedOrUntrustedWinner) {
  ASSERT_EQ(find(), "a=3");
  fs::path note = *fs::directory_iterator(options.cache.folder);
  auto expectTunedOnce = [&] {
    for (int expected : {4, 0}) {
      EXPECT_EQ(find(), "a=3");
      EXPECT_EQ(started, expected);
    }
  };
  std::string text(std::istreambuf_iterator<char>(std::ifstream(note).rdbuf()),
                   {});
  std::fstream(note).seekp(text.rfind('3')).put('1');
  expectTunedOnce();
  fs::resize_file(note, 0);
  expectTunedOnce();
  fs::permissions(note, fs::perms::others_write, fs::perm_options::add);
  expectTunedOnce();
}

TEST_F(Tuner, KeepsAWinnerThatTheCacheCannotTake) {
  fs::remove(options.cache.folder);
  std::ofstream(options.cache.folder) << "a file in the way";
  EXPECT_EQ(find(), "a=3");
  EXPECT_TRUE(logged("only this process will remember that: it cannot be"));
  EXPECT_EQ(find(), "a=3");
  EXPECT_EQ(started, 0);
}

TEST_F(Tuner, RefusesWhatCannotBeTuned) {
  problem.knobs[0].values.clear();
  EXPECT_EQ(find(), "error: 'a' has no value to try");
  problem.device = Device::SimSm80;
  EXPECT_EQ(find(),
            "error: the device sim:sm_80 cannot be timed; tune on cpu or cuda");
}

} // namespace
