//===- kernel-benchmarks.cpp - The examples against their targets ---------===//

#include "Compiler/Tools.h"
#include "Workload.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <thread>

using namespace kernelc;
using namespace std::chrono_literals;

namespace {

struct Settings {
  /// Tiny sizes and one round: shows that everything runs, and measures
  /// nothing.
  bool small = false;
  std::string python = KERNELC_SOURCE_DIR "/.venv/bin/python";
  std::string examples = KERNELC_SOURCE_DIR "/examples";
};

/// The times of each contender, gathered over all rounds.
class Results {
public:
  /// Registers one round of a contender with Google Benchmark.
  void schedule(const std::string &name, int round, int iterations,
                double flops, const Contender &contender, bool pause);

  /// NaN for a contender that did not run.
  double getMedian(const std::string &name) const;

  Status status;

private:
  std::map<std::string, std::vector<double>> samples;
};

struct Target {
  double limit;
  bool isCeiling = false;
};

} // namespace

static constexpr int kRounds = 5;
static constexpr int kCompilesPerRound = 2;

static std::vector<Problem> listProblems(bool small) {
  int64_t side = small ? 200 : 2048;
  Shape matrix{side, side};
  Shape rows{2 * side, side / 2};
  Shape heads{8, side, 64};
  auto n = static_cast<double>(side);
  return {
      {"matmul", {matrix, matrix}, 2 * n * n * n, 5, {"numpy", "xla"}},
      {"softmax", {rows}, 0, 25, {"numpy", "numpy_in_place", "xla"}},
      // Two products for each head, over the unmasked half.
      {"attention",
       {heads, heads, heads},
       8 * 2 * (2 * n * n * 64) / 2,
       5,
       {"numpy", "xla"}},
  };
}

void Results::schedule(const std::string &name, int round, int iterations,
                       double flops, const Contender &contender, bool pause) {
  auto body = [=, this](benchmark::State &state) {
    // The last contender's threads may still be spinning.
    if (pause)
      std::this_thread::sleep_for(300ms);
    // Warms up, and is not counted.
    Expected<double> seconds = contender();
    while (state.KeepRunning()) {
      if (seconds)
        seconds = contender();
      if (!seconds) {
        status = seconds.error();
        return state.SkipWithError(seconds.error().message.c_str());
      }
      state.SetIterationTime(*seconds);
      samples[name].push_back(*seconds);
    }
    if (flops != 0)
      state.counters["FLOP"] = {flops,
                                benchmark::Counter::kIsIterationInvariantRate};
  };
  benchmark::RegisterBenchmark(
      (name + "/round:" + std::to_string(round)).c_str(), body)
      ->Iterations(iterations)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

double Results::getMedian(const std::string &name) const {
  auto found = samples.find(name);
  if (found == samples.end())
    return NAN;
  std::vector<double> times = found->second;
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

static void scheduleRound(Results &results, int round, const Problem &problem,
                          const Workload &workload, bool small) {
  auto add = [&](const std::string &name, const Contender &contender) {
    bool compiles = name.starts_with("compile");
    int iterations = compiles ? kCompilesPerRound : problem.iterations;
    results.schedule(problem.name + "/" + name, round, small ? 1 : iterations,
                     compiles ? 0 : problem.flops, contender, !small);
  };
  add("kernelc", workload.launch(/*threads=*/0));
  for (const std::string &peer : problem.peers)
    add(peer, workload.runPeer(peer));
  add("one_thread", workload.launch(1));
  add("two_threads", workload.launch(2));
  add("compile", workload.compile(/*quartered=*/false));
  add("compile_quartered", workload.compile(/*quartered=*/true));
}

/// Prints `scale * above / below`, after the two times.
static void printRatio(const std::string &title, double above, double below,
                       std::optional<Target> target = {}, double scale = 1) {
  double ratio = scale * above / below;
  if (std::isnan(ratio))
    return;
  std::printf("%-48s %9.2f %9.2f %7.2f", title.c_str(), above * 1e3,
              below * 1e3, ratio);
  if (target) {
    bool met =
        target->isCeiling ? ratio < target->limit : ratio >= target->limit;
    std::printf("  %2s %.1f  %s", target->isCeiling ? "<" : ">=", target->limit,
                met ? "met" : "MISSED");
  }
  std::printf("\n");
}

static void printSummary(const Results &results,
                         const std::vector<Problem> &problems) {
  const Problem &matmul = problems[0];
  const Problem &softmax = problems[1];
  const Problem &attention = problems[2];
  auto time = [&](const Problem &problem, const std::string &contender) {
    return results.getMedian(problem.name + "/" + contender);
  };

  std::printf("\n%-48s %9s %9s %7s  %s\n", "Medians over all rounds", "ms",
              "ms", "ratio", "target");
  double numpy = time(matmul, "numpy");
  double xla = time(matmul, "xla");
  printRatio("matmul: faster of numpy and xla / kernelc",
             std::isnan(xla) ? xla : std::min(numpy, xla),
             time(matmul, "kernelc"), Target{0.7});
  for (const Problem &problem : problems)
    for (const std::string &peer : problem.peers)
      printRatio(problem.name + ": " + peer + " / kernelc", time(problem, peer),
                 time(problem, "kernelc"),
                 &problem == &softmax && peer == "numpy"
                     ? std::optional(Target{3})
                     : std::nullopt);
  printRatio("time per FLOP: matmul / attention", time(matmul, "kernelc"),
             time(attention, "kernelc"), Target{0.5},
             attention.flops / matmul.flops);
  for (const Problem &problem : problems)
    printRatio(problem.name + ": one thread / two", time(problem, "one_thread"),
               time(problem, "two_threads"),
               &problem == &softmax ? std::nullopt
                                    : std::optional(Target{1.7}));
  for (const Problem &problem : problems)
    printRatio(problem.name + ": compile / with quartered blocks",
               time(problem, "compile"), time(problem, "compile_quartered"),
               Target{2, /*isCeiling=*/true});
}

static Expected<Settings> parseSettings(std::span<char *> words) {
  Settings settings;
  for (std::string word : words) {
    std::string value = word.substr(word.find('=') + 1);
    if (word == "--small")
      settings.small = true;
    else if (word.starts_with("--python="))
      settings.python = value;
    else if (word.starts_with("--examples="))
      settings.examples = value;
    else
      return Error{"unknown option '" + word + "'; --help lists the options"};
  }
  return settings;
}

static Status run(const Settings &settings) {
  Expected<CpuIsa> isa = getUsableCpuIsa();
  if (!isa)
    return isa.error();
  auto peers =
      Peers::start(settings.python, KERNELC_SOURCE_DIR "/benchmarks/peers.py");
  if (!peers)
    return peers.error();
  Expected<std::string> versions = (*peers)->ask({"versions"});
  if (!versions)
    return versions.error();
  benchmark::AddCustomContext("peers", *versions);
  benchmark::AddCustomContext("instruction set", std::string(getName(*isa)));
  benchmark::AddCustomContext("inputs", "f32, standard normal");

  std::vector<Problem> problems = listProblems(settings.small);
  std::vector<Workload> workloads;
  for (const Problem &problem : problems) {
    Expected<Workload> workload = Workload::prepare(
        problem, settings.examples + "/" + problem.name + ".mlir", **peers);
    if (!workload)
      return workload.error();
    workloads.push_back(std::move(*workload));
  }

  // Contenders take turns, so that a slow spell of the machine falls on all.
  Results results;
  for (int round = 1; round <= (settings.small ? 1 : kRounds); ++round)
    for (size_t i = 0; i < problems.size(); ++i)
      scheduleRound(results, round, problems[i], workloads[i], settings.small);
  benchmark::RunSpecifiedBenchmarks();
  printSummary(results, problems);
  return results.status;
}

int main(int argc, char **argv) {
  benchmark::Initialize(&argc, argv, [] {
    std::puts("usage: kernel-benchmarks [--small] [--python=PATH] "
              "[--examples=DIRECTORY] [--benchmark_filter=REGEX] "
              "[--benchmark_out=FILE] [other flags of Google Benchmark]");
  });
  Expected<Settings> settings = parseSettings({argv + 1, argv + argc});
  Status status = settings ? run(*settings) : settings.error();
  benchmark::Shutdown();
  if (!status)
    std::fprintf(stderr, "%s\n",
                 formatError("kernel-benchmarks", status.error()).c_str());
  return status ? 0 : 1;
}
