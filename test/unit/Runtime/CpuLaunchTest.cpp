//===- CpuLaunchTest.cpp - The services behind native code ----------------===//

#include "Testing.h"

#include "Runtime/DefaultThreadPool.h"
#include "Runtime/Memory.h"
#include "Runtime/ProgramDealer.h"
#include "Runtime/Stop.h"
#include "Runtime/WorkerPool.h"

#include <atomic>
#include <cfenv>
#include <csignal>
#include <latch>
#include <limits>
#include <numeric>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace kernelc::testing {
namespace {

using Body = std::function<void(abi::Worker *)>;
using Program = std::function<void(abi::Worker *, int64_t)>;

enum Site : int64_t { kPrint, kAssert, kTrace };

/// Launches a kernel whose entry is `body`.
std::string launch(const Body &body, const LaunchOptions &options = {}) {
  static thread_local const Body *current;
  current = &body;
  ReportSite::Operand index{DType::Index, {}};
  Variant variant = makeVariant(
      [](abi::Worker *worker, const int64_t *) { (*current)(worker); },
      {.traced = true},
      {{ReportSite::Kind::Print, "{}", "", {index}},
       {ReportSite::Kind::Assert, "no", "k:1:2"},
       {ReportSite::Kind::TraceValue, "p", "", {index}}});
  auto executable = createCpuExecutable({{"k"}, {variant}});
  return getOutcome(executable ? (*executable)->launch({}, options)
                               : Status(executable.error()));
}

void runGrid(abi::Worker *worker, const Shape &extents, const Program &program,
             int64_t arenaBytes = 0) {
  worker->services->runGrid(
      worker,
      [](abi::Worker *worker, const void *captures, int64_t begin,
         int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          (*static_cast<const Program *>(captures))(worker, i);
      },
      &program, extents.data(), std::ssize(extents), arenaBytes);
}

std::string launchGrid(const Shape &extents, const Program &program,
                       const LaunchOptions &options = {},
                       int64_t arenaBytes = 0) {
  return launch(
      [&](abi::Worker *worker) {
        runGrid(worker, extents, program, arenaBytes);
      },
      options);
}

void report(abi::Worker *worker, int64_t site, int64_t point) {
  const void *operand = &point;
  worker->services->report(worker, site, &point, 1, &operand);
}

/// Runs `program` on each of `threads` threads. Hangs unless all run at once.
std::string runOnEachThread(int threads, const Program &program) {
  std::latch arrived(threads);
  return launchGrid(
      {threads},
      [&](abi::Worker *worker, int64_t i) {
        arrived.arrive_and_wait();
        program(worker, i);
      },
      {.threads = threads}, /*arenaBytes=*/5000);
}

bool runsEachProgramOnce(const Shape &extents, const LaunchOptions &options) {
  std::vector<std::atomic<int>> runs(std::reduce(
      extents.begin(), extents.end(), int64_t{1}, std::multiplies()));
  return launchGrid(
             extents, [&](auto *, int64_t i) { ++runs.at(i); }, options) ==
             "ok" &&
         std::ranges::all_of(runs, [](int count) { return count == 1; });
}

TEST(ProgramDealer, DealsFewRunsThatEndInSinglePrograms) {
  ProgramDealer dealer(1'000'000, 4);
  std::vector<int64_t> lengths;
  int64_t next = 0;
  while (auto run = dealer.deal()) {
    ASSERT_EQ(run->begin, std::exchange(next, run->end));
    lengths.push_back(run->end - run->begin);
  }
  EXPECT_EQ(next, 1'000'000);
  EXPECT_LT(lengths.size(), 120U);
  EXPECT_EQ(lengths.end()[-8], 1);
}

TEST(ProgramDealer, BalancesCostsThatGrowOrShrink) {
  for (bool grows : {true, false}) {
    ProgramDealer dealer(128, 4);
    std::vector<int64_t> clocks(4);
    while (auto run = dealer.deal()) {
      int64_t &idlest = *std::ranges::min_element(clocks);
      for (int64_t i = run->begin; i < run->end; ++i)
        idlest += grows ? i + 1 : 128 - i;
    }
    EXPECT_LT(std::ranges::max(clocks), 1.05 * 128 * 129 / 2 / 4);
  }
}

TEST(Grid, RunsEachProgramOnce) {
  for (int threads : {0, 1, 2, 3, 5, 7})
    for (const Shape &extents : {Shape{}, Shape{2}, Shape{7, 3, 101}})
      EXPECT_TRUE(runsEachProgramOnce(extents, {.threads = threads}));
}

TEST(Grid, RunsNothingWhenEmptyOrTooLarge) {
  Program never = [](auto *, int64_t) { ADD_FAILURE(); };
  EXPECT_EQ(launchGrid({INT64_MAX, INT64_MAX, 0}, never), "ok");
  EXPECT_EQ(launchGrid({-2, -3}, never), "ok");
  EXPECT_THAT(launchGrid({INT64_MAX, 2}, never),
              HasSubstr("more programs than"));
  for (int64_t arenaBytes : {INT64_MAX, INT64_MAX / 8})
    EXPECT_THAT(launchGrid({2}, never, {}, arenaBytes),
                HasSubstr("out of memory"));
}

TEST(Grid, GivesEachThreadItsOwnAlignedArena) {
  std::vector<uintptr_t> arenas(3);
  ASSERT_EQ(runOnEachThread(3,
                            [&](abi::Worker *worker, int64_t i) {
                              EXPECT_EQ(worker->numWorkers, 3);
                              arenas[i] =
                                  reinterpret_cast<uintptr_t>(worker->arena);
                              EXPECT_EQ(arenas[i] % abi::kBufferAlignment, 0U);
                            }),
            "ok");
  std::ranges::sort(arenas);
  EXPECT_GE(std::min(arenas[1] - arenas[0], arenas[2] - arenas[1]), 5000U);
}

TEST(Grid, StartsFewThreadsForThousandsOfWorkers) {
  ASSERT_LE(getDefaultThreadPool(LaunchOptions::kMaxThreads)->getNumThreads(),
            std::max(countUsableCpus(), 8));
  EXPECT_TRUE(
      runsEachProgramOnce({10'000}, {.threads = LaunchOptions::kMaxThreads}));
}

TEST(Grid, TakesItsThreadsFromTheAffinityMask) {
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(
        launch([](abi::Worker *worker) { EXPECT_EQ(worker->numWorkers, 1); }),
        "ok");
  }).join();
}

TEST(Grid, UsesTheHostsPoolUnlessItCanRunInline) {
  struct BackwardPool : ThreadPool {
    int getNumThreads() const override { return 6; }
    void run(int count, const std::function<void(int)> &task) override {
      counts.push_back(count);
      while (count-- > 0)
        task(count);
    }
    std::vector<int> counts;
  } pool;
  for (int64_t extent : {100, 4, 1})
    EXPECT_TRUE(runsEachProgramOnce({extent}, {.threadPool = &pool}));
  EXPECT_TRUE(runsEachProgramOnce({100}, {.threads = 1, .threadPool = &pool}));
  EXPECT_THAT(pool.counts, ElementsAre(6, 4));
}

TEST(Grid, FailsWhenTheSystemRefusesThreads) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, size_t{1} << 60);
  pthread_setattr_default_np(&impossible);
  std::string outcome =
      launchGrid({99}, [](auto *, int64_t) {}, {.threads = 6});
  pthread_setattr_default_np(&usual);
  EXPECT_EQ(outcome, "cannot start 6 threads");
}

TEST(Grid, DoesNotWaitForAWorkerThatCannotRun) {
  static std::latch stopped(1), resumed(1);
  auto usual = std::signal(SIGUSR1, [](int) {
    stopped.count_down();
    resumed.wait();
  });
  std::shared_ptr<WorkerPool> pool = WorkerPool::create(2);
  std::latch together(2);
  pthread_t worker{};
  pool->run(2, [&](int task) {
    if (task == 1)
      worker = pthread_self();
    together.arrive_and_wait();
  });
  // By then the worker is asleep, and holds no lock.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  pthread_kill(worker, SIGUSR1);
  stopped.wait();

  std::vector<int> tasks;
  pool->run(2, [&](int task) { tasks.push_back(task); });
  resumed.count_down();
  std::signal(SIGUSR1, usual);
  EXPECT_THAT(tasks, ElementsAre(0, 1));
}

TEST(Grid, RunsFromSeveralThreadsAtOnce) {
  std::array<std::jthread, 4> launchers;
  for (std::jthread &launcher : launchers)
    launcher = std::jthread([] {
      for (int i = 0; i < 6; ++i)
        EXPECT_TRUE(runsEachProgramOnce({500}, {.threads = 2 + i}));
    });
}

TEST(Grid, RunsInParallelInAChildForkedDuringALaunch) {
  ASSERT_TRUE(runsEachProgramOnce({100}, {.threads = 2}));
  std::jthread busy([](const std::stop_token &stop) {
    while (!stop.stop_requested())
      EXPECT_TRUE(runsEachProgramOnce({100}, {.threads = 2}));
  });
  for (int i = 0; i < 5; ++i) {
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(runOnEachThread(2, [](auto *, int64_t) {}) == "ok" ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
}

TEST(Grid, StopsOnRequest) {
  std::atomic<bool> stop = false;
  int programs = 0;
  auto body = [&](abi::Worker *worker) {
    for (int grid = 0; grid < 2; ++grid)
      runGrid(worker, {1}, [&](abi::Worker *inner, int64_t) {
        EXPECT_EQ(inner->stop, &stop);
        stop = ++programs == 1;
      });
  };
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(launch(body, {.stop = &stop}), "stopped on request");
    EXPECT_EQ(programs, 1);
  }
  {
    StopScope scope(&stop);
    EXPECT_EQ(launch(body), "stopped on request");
  }
  EXPECT_TRUE(runsEachProgramOnce({10}, {}));
  stop = false;
  EXPECT_EQ(launch(body, {.stop = &stop}), "ok");
  EXPECT_EQ(programs, 3);
}

TEST(Grid, RunsInTheDefaultFloatEnvironment) {
  auto isDefault = [] {
    volatile float least = std::numeric_limits<float>::denorm_min();
    volatile float one = 1;
    return least * 2 != 0 && one + 1e-10F == 1;
  };
  // A new pool's threads inherit the modes of the thread that starts them.
  std::jthread([&] {
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040); // FTZ and DAZ
#endif
    EXPECT_EQ(
        runOnEachThread(8, [&](auto *, int64_t) { EXPECT_TRUE(isDefault()); }),
        "ok");
    EXPECT_EQ(launch([&](auto *) { EXPECT_TRUE(isDefault()); }), "ok");
    EXPECT_FALSE(isDefault());
  }).join();
}

TEST(Report, ComesInGridOrderAndAnAssertCancelsLaterGrids) {
  std::string printed;
  auto body = [](abi::Worker *leader) {
    runGrid(leader, {300}, [](abi::Worker *worker, int64_t i) {
      report(worker, 299 - i < 4 ? kPrint : kAssert, 299 - i);
    });
    runGrid(leader, {1}, [](auto *, int64_t) { ADD_FAILURE(); });
  };
  EXPECT_EQ(launch(body, {.threads = 3,
                          .print = [&](auto line) { printed += line; }}),
            "k:1:2: assertion failed at grid point (4): no");
  EXPECT_EQ(printed, "0123");
}

TEST(Report, AnAssertOutsideGridsOutranksWhatItCauses) {
  EXPECT_EQ(launch([](abi::Worker *worker) {
              worker->services->report(worker, kAssert, nullptr, 0, nullptr);
              EXPECT_EQ(worker->services->allocate(worker, -1), nullptr);
              runGrid(worker, {1}, [](auto *, int64_t) { ADD_FAILURE(); });
            }),
            "k:1:2: assertion failed: no");
}

TEST(Report, FailsTheLaunchOnABadSiteOrAThrowingSink) {
  EXPECT_THAT(
      launchGrid({9}, [](auto *worker, int64_t i) { report(worker, 3, i); }),
      HasSubstr("reports site 3, but its variant has 3 sites"));
  EXPECT_EQ(launchGrid(
                {9}, [](auto *worker, int64_t i) { report(worker, kPrint, i); },
                {.print = [](auto) { throw std::runtime_error("full"); }}),
            "full");
}

TEST(Report, TracesValuesAndSpans) {
  Trace trace;
  auto body = [](abi::Worker *leader) {
    runGrid(leader, {50},
            [](auto *worker, int64_t i) { report(worker, kTrace, i); });
    runGrid(leader, {100'000}, [](auto *, int64_t) {});
  };
  ASSERT_EQ(launch(body, {.threads = 2, .trace = &trace}), "ok");
  ASSERT_EQ(trace.values.size(), 50U);
  std::array<int64_t, 2> programs{};
  for (const ProgramSpan &span : trace.spans) {
    programs.at(span.grid) += span.end - span.begin;
    if (span.grid != 0)
      continue;
    const TraceValue &value = trace.values.at(span.begin);
    EXPECT_EQ(value.value.toInteger(), span.end - 1);
    EXPECT_EQ(value.thread, span.thread);
    EXPECT_TRUE(span.startTime <= value.time && value.time <= span.endTime);
  }
  EXPECT_THAT(programs, ElementsAre(50, 100'000));
  EXPECT_LT(trace.spans.size(), 200U);
}

TEST(Allocate, FailsTheLaunchOnABadSize) {
  auto allocate = [](int64_t bytes) {
    return launch([&](abi::Worker *worker) {
      EXPECT_EQ(worker->services->allocate(worker, bytes) != nullptr,
                bytes == 0);
    });
  };
  EXPECT_EQ(allocate(0), "ok");
  EXPECT_THAT(allocate(-8), HasSubstr("size of -8 bytes"));
  EXPECT_THAT(allocate(INT64_MAX), HasSubstr("out of memory"));
}

TEST(Allocate, KeepsItsPagesForTheNextLaunch) {
  // Large enough that malloc would return it to the system.
  constexpr int64_t kBytes = 40 << 20;
  auto countFaults = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  int64_t faults = 0;
  auto touch = [&](void *memory) {
    int64_t before = countFaults();
    std::memset(memory, 1, kBytes);
    faults += countFaults() - before;
  };
  Body body = [&](abi::Worker *leader) {
    touch(leader->services->allocate(leader, kBytes));
    runGrid(
        leader, {}, [&](abi::Worker *worker, int64_t) { touch(worker->arena); },
        kBytes);
  };
  ASSERT_EQ(launch(body), "ok");
  int64_t firstFaults = std::exchange(faults, 0);
  ASSERT_EQ(launch(body), "ok");
  EXPECT_LT(faults * 10, firstFaults);
}

TEST(CachedBlock, IsLentForASimilarSizeUntilNewerBlocksDisplaceIt) {
  constexpr size_t kBytes = 300'000;
  ASSERT_NE(CachedBlock(kBytes).getData(), nullptr);
  EXPECT_EQ(CachedBlock(kBytes - 1).getSize(), kBytes);
  EXPECT_EQ(CachedBlock(kBytes / 4).getSize(), kBytes / 4);
  {
    std::vector<CachedBlock> newer(CachedBlock::kMaxIdleBlocks);
    for (CachedBlock &block : newer)
      block = CachedBlock(8);
  }
  EXPECT_EQ(CachedBlock(kBytes - 1).getSize(), kBytes - 1);
}

} // namespace
} // namespace kernelc::testing
