//===- Tuner.cpp - Recalls a winner, or has one found ---------------------===//

#include "Tuning/Tuner.h"

#include "Search.h"
#include "Winners.h"

#include <cstdio>

using namespace kernelc;
using namespace kernelc::tuning;

Expected<Options> Options::fromEnvironment() {
  Expected<CompileOptions> compile = CompileOptions::fromEnvironment();
  if (!compile)
    return compile.error();
  Options options{.cache = compile->cache};
  options.onProgress = [](std::string_view line) {
    std::fprintf(stderr, "%s\n", std::string(line).c_str());
  };
  const char *variable = std::getenv("KERNELC_TUNE");
  std::string setting = variable ? variable : "";
  if (setting == "0" || setting == "1")
    options.mode = setting == "0" ? Mode::Off : Mode::Missing;
  else if (!setting.empty())
    return Error{"KERNELC_TUNE: expected 0 or 1, but got '" + setting + "'"};
  return options;
}

std::string Problem::describe(const Choice &choice) const {
  std::string text;
  for (size_t i = 0; i < knobs.size(); ++i)
    text += (i ? " " : "") + knobs[i].name + "=" + knobs[i].values[choice[i]];
  return text;
}

std::vector<int64_t> tuning::scaleBlock(int64_t block, int reach,
                                        int64_t least) {
  std::vector<int64_t> sizes = {block};
  for (int step = 1; step <= reach; ++step)
    for (int64_t size : {block >> step, block << step})
      if (size >= least)
        sizes.push_back(size);
  return sizes;
}

Expected<std::optional<Choice>> tuning::findWinner(const Problem &problem,
                                                   const Options &options) {
  if (!canBeTimed(problem.device))
    return Error{"the device " + std::string(getName(problem.device)) +
                 " cannot be timed; tune on cpu or cuda"};
  for (const Knob &knob : problem.knobs)
    if (knob.values.empty())
      return Error{"'" + knob.name + "' has no value to try"};
  if (options.mode == Mode::Off)
    return std::nullopt;

  Expected<Winners> winners = Winners::open(problem, options);
  if (!winners)
    return winners.error();
  if (options.mode != Mode::Again || !problem.start)
    if (std::optional<Choice> winner = winners->recall())
      return winner;
  if (options.mode == Mode::Recall || !problem.start)
    return std::nullopt;

  Expected<Choice> winner = search(problem, options);
  if (!winner)
    return winner.error();
  winners->remember(*winner);
  return *winner;
}
