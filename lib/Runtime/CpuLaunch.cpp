//===- CpuLaunch.cpp - The services behind native code --------------------===//

#include "CpuLaunch.h"

#include "DefaultThreadPool.h"
#include "ProgramDealer.h"
#include "Runtime/FloatEnvironment.h"
#include "Runtime/Memory.h"
#include "Runtime/Stop.h"
#include "Support.h"

#include <algorithm>
#include <array>

using namespace kernelc;

namespace {

class CpuLaunch;

/// On cache lines of its own, since each thread writes to one.
struct alignas(64) Worker : abi::Worker {
  /// Runs `body`, and keeps the worker's first failure. Compiled code cannot be
  /// unwound, so everything that it calls goes through here.
  template <typename Body>
  void attempt(Body body) {
    Status result = catchExceptions(body);
    if (status && !result)
      status = std::move(result);
  }

  CpuLaunch *launch;
  int thread;
  ReportLog reports;
  std::vector<ProgramSpan> spans;
  Status status;
};

struct Grid {
  abi::ProgramFn programs;
  const void *captures;
  int64_t count;
};

class CpuLaunch {
public:
  CpuLaunch(std::span<const ReportSite> sites, const CheckedLaunch &launch);

  Status run(abi::EntryFn entry);

  Status runGrid(abi::ProgramFn programs, const void *captures,
                 std::span<const int64_t> extents, int64_t arenaBytes);
  Status allocate(int64_t bytes, void *&memory);
  Status report(Worker &worker, int64_t site, std::span<const int64_t> point,
                const void *const *operands) const;

private:
  Worker makeWorker(int thread);
  Expected<std::vector<Worker>> makeGridWorkers(int count, int64_t arenaBytes);
  Status runWorkers(std::span<Worker> workers, const Grid &grid);
  Status runPrograms(Worker &worker, const Grid &grid,
                     ProgramDealer &dealer) const;
  /// Delivers the workers' reports and spans, and returns their first failure.
  Status collect(std::span<Worker> workers);

  std::span<const ReportSite> sites;
  const CheckedLaunch &launch;
  int numThreads;
  const std::atomic<bool> &stop = StopScope::getFlag();
  /// Runs what lies outside the grids. Its status is that of the launch.
  Worker leader;
  int64_t gridIndex = 0;
  CachedBlock arenas;
  std::vector<CachedBlock> allocations;
};

} // namespace

/// A traced grid with more programs than this gets one span for each run.
static constexpr int64_t kMaxSpansPerGrid = int64_t{1} << 16;
/// Hardware prefetch stops at a page, so it never pulls in a neighbour's arena.
static constexpr size_t kArenaSpacing = 4096;

static constexpr abi::Services kServices = {
    .runGrid =
        [](abi::Worker *caller, abi::ProgramFn programs, const void *captures,
           const int64_t *extents, int64_t rank, int64_t arenaBytes) {
          auto &worker = *static_cast<Worker *>(caller);
          worker.attempt([&] {
            return worker.launch->runGrid(
                programs, captures, {extents, extents + rank}, arenaBytes);
          });
        },
    .allocate =
        [](abi::Worker *caller, int64_t bytes) {
          auto &worker = *static_cast<Worker *>(caller);
          void *memory = nullptr;
          worker.attempt(
              [&] { return worker.launch->allocate(bytes, memory); });
          return memory;
        },
    .report =
        [](abi::Worker *caller, int64_t site, const int64_t *point,
           int64_t rank, const void *const *operands) {
          auto &worker = *static_cast<Worker *>(caller);
          worker.attempt([&] {
            return worker.launch->report(worker, site, {point, point + rank},
                                         operands);
          });
        },
};

CpuLaunch::CpuLaunch(std::span<const ReportSite> sites,
                     const CheckedLaunch &launch)
    : sites(sites), launch(launch), numThreads(launch.options.getNumThreads()),
      leader(makeWorker(0)) {}

Worker CpuLaunch::makeWorker(int thread) {
  return {{&kServices, nullptr, numThreads, &stop},
          this,
          thread,
          ReportLog({}, launch.options.trace)};
}

Status CpuLaunch::run(abi::EntryFn entry) {
  std::vector<int64_t> frame(launch.sizes.begin(), launch.sizes.end());
  for (const ArrayView &argument : launch.arguments) {
    frame.push_back(reinterpret_cast<intptr_t>(argument.data));
    frame.insert(frame.end(), argument.strides.begin(), argument.strides.end());
  }
  entry(&leader, frame.data());
  return collect({&leader, 1});
}

Status CpuLaunch::runGrid(abi::ProgramFn programs, const void *captures,
                          std::span<const int64_t> extents,
                          int64_t arenaBytes) {
  if (Status status = collect({&leader, 1}); !status)
    return status;
  if (std::ranges::any_of(extents, [](int64_t extent) { return extent <= 0; }))
    return {};
  std::optional<int64_t> count = checkedProduct(extents);
  if (!count)
    return makeError("a grid of extents ", formatShape(extents),
                     " has more programs than 64 bits can count");

  Expected<std::vector<Worker>> workers = makeGridWorkers(
      static_cast<int>(std::min<int64_t>(numThreads, *count)), arenaBytes);
  if (!workers)
    return workers.error();
  if (Status status = runWorkers(*workers, {programs, captures, *count});
      !status)
    return status;
  ++gridIndex;
  return collect(*workers);
}

Expected<std::vector<Worker>> CpuLaunch::makeGridWorkers(int count,
                                                         int64_t arenaBytes) {
  // One block holds all the arenas, so that a thread finds the same memory,
  // warm in its own cache, at the next launch.
  size_t spacing =
      roundUp<size_t>(std::max<int64_t>(arenaBytes, 1), kArenaSpacing);
  std::optional<int64_t> bytes =
      checkedProduct(std::array{static_cast<int64_t>(spacing)}, count);
  if (bytes && std::cmp_less(arenas.getSize(), *bytes))
    arenas = CachedBlock(*bytes);
  if (!bytes || !arenas.getData())
    return makeError("out of memory: a grid needs ", arenaBytes,
                     " bytes for each of ", plural(count, "thread"));

  std::vector<Worker> workers;
  workers.reserve(count);
  for (int thread = 0; thread < count; ++thread) {
    workers.push_back(makeWorker(thread));
    workers.back().arena = arenas.getData() + thread * spacing;
  }
  return workers;
}

Status CpuLaunch::runWorkers(std::span<Worker> workers, const Grid &grid) {
  auto count = static_cast<int>(workers.size());
  ProgramDealer dealer(grid.count, count);
  auto task = [&](int thread) {
    DefaultFloatEnvironment environment;
    Worker &worker = workers[thread];
    worker.attempt([&] { return runPrograms(worker, grid, dealer); });
  };

  StopScope hostsOwn = StopScope::suspend();
  if (count == 1)
    task(0);
  else if (launch.options.threadPool)
    launch.options.threadPool->run(count, std::ref(task));
  else if (std::shared_ptr<ThreadPool> pool = getDefaultThreadPool(numThreads))
    pool->run(count, std::ref(task));
  else
    return makeError("cannot start ", numThreads, " threads");
  return {};
}

Status CpuLaunch::runPrograms(Worker &worker, const Grid &grid,
                              ProgramDealer &dealer) const {
  while (std::optional<ProgramDealer::Run> run = dealer.deal()) {
    if (stop)
      break;
    if (!launch.options.trace) {
      grid.programs(&worker, grid.captures, run->begin, run->end);
      continue;
    }
    int64_t step = grid.count <= kMaxSpansPerGrid ? 1 : run->end - run->begin;
    for (int64_t begin = run->begin; begin < run->end; begin += step) {
      int64_t startTime = readTraceClock();
      grid.programs(&worker, grid.captures, begin, begin + step);
      worker.spans.push_back({gridIndex, begin, begin + step, worker.thread,
                              startTime, readTraceClock()});
    }
  }
  return {};
}

Status CpuLaunch::collect(std::span<Worker> workers) {
  if (stop) {
    for (Worker &worker : workers)
      launch.reports.merge(worker.reports);
    return StopScope::check();
  }
  for (Worker &worker : workers) {
    // What a failed launch goes on to report is dropped.
    if (!worker.status)
      return worker.status;
    launch.reports.merge(worker.reports);
    if (Trace *trace = launch.options.trace)
      trace->spans.insert(trace->spans.end(), worker.spans.begin(),
                          worker.spans.end());
  }
  return launch.reports.flush();
}

Status CpuLaunch::allocate(int64_t bytes, void *&memory) {
  // An assert that failed earlier may well be what explains a bad size.
  leader.attempt([&] { return collect({&leader, 1}); });
  if (bytes < 0)
    return makeError("a temporary has a negative or overflowing size of ",
                     bytes, " bytes");
  memory = allocations.emplace_back(bytes).getData();
  if (!memory)
    return makeError("out of memory: a temporary needs ", bytes, " bytes");
  return {};
}

Status CpuLaunch::report(Worker &worker, int64_t site,
                         std::span<const int64_t> point,
                         const void *const *operands) const {
  if (static_cast<size_t>(site) >= sites.size())
    return makeError("the code reports site ", site, ", but its variant has ",
                     plural(sites.size(), "site"));
  worker.reports.record(sites[site], point, operands, worker.thread);
  return {};
}

Status kernelc::runOnCpu(abi::EntryFn entry, std::span<const ReportSite> sites,
                         const CheckedLaunch &launch) {
  return CpuLaunch(sites, launch).run(entry);
}
