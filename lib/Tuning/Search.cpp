//===- Search.cpp - Which candidates are tried, and who wins --------------===//
//
// The first candidate that runs is the baseline: the others must compute what
// it does, and beat it clearly. A time is the least of several, since whatever
// else the machine does can only add to it.
//
//===----------------------------------------------------------------------===//

#include "Search.h"

#include "Runtime/Stop.h"
#include "Tuning/Compare.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

using namespace kernelc;
using namespace kernelc::tuning;
using std::to_string;

/// With more combinations than this, the knobs are turned one at a time.
static constexpr size_t kMaxExhaustive = 16;
static constexpr int kMaxSweeps = 3;
/// If this many fail before any runs, the fault is in the arrays.
static constexpr size_t kMaxFailedStarts = 64;

static constexpr double kSecondsPerMeasurement = 0.03;
static constexpr int kMinRuns = 3;
static constexpr int kMaxRuns = 200;
/// A candidate this many times slower than the best is not worth its runs.
static constexpr double kHopeless = 3;

static constexpr size_t kFinalists = 3;
static constexpr int kFinalRounds = 3;
/// A smaller gain over the baseline may be noise.
static constexpr double kLeastGain = 1.03;

namespace {

struct Candidate {
  Choice choice;
  std::function<Expected<double>()> time;
  double seconds = INFINITY;
};

class Search {
public:
  Search(const Problem &problem, const Options &options)
      : problem(problem), options(options) {}

  Expected<Choice> run();

private:
  size_t countCombinations() const;
  void tryAll();
  void descend();
  const Candidate &runFinal();

  void consider(const Choice &choice);
  Expected<double> admit(const Choice &choice);
  Status checkOutputs(std::vector<Array> outputs);
  const Candidate *getFastest() const;
  void report(const std::string &line) const;

  const Problem &problem;
  const Options &options;
  std::set<Choice> tried;
  /// Those that ran and agreed, the baseline first.
  std::vector<Candidate> admitted;
  std::vector<Array> baseline;
  std::vector<Reference> references;
  std::optional<Error> firstFailure;
};

} // namespace

static std::string formatNumber(const char *format, double number) {
  char text[64];
  std::snprintf(text, sizeof(text), format, number);
  return text;
}

static std::string formatTime(double seconds) {
  return formatNumber("%.4f ms", seconds * 1e3);
}

/// Lowers the time of `candidate` to the least that it now takes.
static Status measure(Candidate &candidate, double hopeless = INFINITY) {
  double spent = 0;
  for (int runs = 1; runs <= kMaxRuns; ++runs) {
    Expected<double> seconds = candidate.time();
    if (!seconds)
      return seconds.error();
    candidate.seconds = std::min(candidate.seconds, *seconds);
    spent += *seconds;
    if (spent >= kSecondsPerMeasurement &&
        (runs >= kMinRuns || candidate.seconds > hopeless))
      break;
  }
  return {};
}

void Search::report(const std::string &line) const {
  if (options.onProgress)
    options.onProgress(line);
}

const Candidate *Search::getFastest() const {
  return admitted.empty()
             ? nullptr
             : &*std::ranges::min_element(admitted, {}, &Candidate::seconds);
}

Status Search::checkOutputs(std::vector<Array> outputs) {
  if (admitted.empty()) {
    baseline = std::move(outputs);
    references.clear();
    for (const Array &output : baseline)
      references.emplace_back(output.getView(), std::vector<bool>(),
                              options.tolerance);
    return {};
  }
  if (outputs.size() != baseline.size())
    return Error{"it has another number of outputs"};
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ArrayView &got = outputs[i].getView(), &want = baseline[i].getView();
    std::string output = "output " + to_string(i);
    if (got.type != want.type || got.shape != want.shape)
      return Error{output + " has another type or shape"};
    if (Status status = references[i].compare(got); !status)
      return Error{output + " disagrees: " + status.error().message};
  }
  return {};
}

Expected<double> Search::admit(const Choice &choice) {
  Expected<Trial> trial = problem.start(choice);
  if (!trial)
    return trial.error();
  if (Status status = checkOutputs(std::move(trial->outputs)); !status)
    return status.error();
  Candidate candidate{choice, std::move(trial->time)};
  const Candidate *fastest = getFastest();
  if (Status status =
          measure(candidate, fastest ? kHopeless * fastest->seconds : INFINITY);
      !status)
    return status.error();
  return admitted.emplace_back(std::move(candidate)).seconds;
}

void Search::consider(const Choice &choice) {
  if (!tried.insert(choice).second || StopScope::getFlag())
    return;
  Expected<double> seconds = admit(choice);
  if (StopScope::getFlag())
    return;
  std::string line =
      "  " + to_string(tried.size()) + ". " + problem.describe(choice) + ": ";
  if (seconds)
    return report(line + formatTime(*seconds));
  const std::string &message = seconds.error().message;
  report(line + "dropped: " + message.substr(0, message.find('\n')));
  if (!firstFailure)
    firstFailure = seconds.error();
}

size_t Search::countCombinations() const {
  size_t count = 1;
  for (const Knob &knob : problem.knobs)
    count = std::min(count * knob.values.size(), kMaxExhaustive + 1);
  return count;
}

/// Counts `choice` up like an odometer, and returns false when it wraps round.
static bool countUp(Choice &choice, std::span<const Knob> knobs) {
  for (size_t knob = choice.size(); knob-- > 0; choice[knob] = 0)
    if (++choice[knob] < knobs[knob].values.size())
      return true;
  return false;
}

void Search::tryAll() {
  Choice choice(problem.knobs.size());
  do
    consider(choice);
  while (countUp(choice, problem.knobs));
}

void Search::descend() {
  Choice start(problem.knobs.size());
  do
    consider(start);
  while (admitted.empty() && tried.size() < kMaxFailedStarts &&
         countUp(start, problem.knobs));
  if (admitted.empty())
    return;

  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (size_t knob = 0; knob < problem.knobs.size(); ++knob) {
      Choice choice = getFastest()->choice;
      for (choice[knob] = 0; choice[knob] < problem.knobs[knob].values.size();
           ++choice[knob])
        consider(choice);
    }
  }
}

/// The best take turns with the baseline, so that a machine which has sped up
/// or slowed down during the search favours none of them.
const Candidate &Search::runFinal() {
  std::ranges::sort(admitted.begin() + 1, admitted.end(), {},
                    &Candidate::seconds);
  admitted.resize(std::min(admitted.size(), 1 + kFinalists));
  if (admitted.size() == 1)
    return admitted.front();

  for (Candidate &candidate : admitted)
    candidate.seconds = INFINITY;
  for (int round = 0; round < kFinalRounds; ++round)
    for (Candidate &candidate : admitted)
      if (candidate.time && !measure(candidate))
        candidate = {candidate.choice};
  const Candidate &fastest = *getFastest();
  return fastest.seconds * kLeastGain < admitted.front().seconds
             ? fastest
             : admitted.front();
}

Expected<Choice> Search::run() {
  report("tuning " + problem.title + " on " +
         std::string(getName(problem.device)));
  if (countCombinations() <= kMaxExhaustive)
    tryAll();
  else
    descend();
  // The best so far is no winner, and must not be remembered as one.
  if (Status status = StopScope::check(); !status)
    return status.error();
  if (admitted.empty())
    return *firstFailure;

  const Candidate &winner = runFinal();
  if (Status status = StopScope::check(); !status)
    return status.error();
  std::string line = "  winner: " + problem.describe(winner.choice) + ": " +
                     formatTime(winner.seconds);
  if (&winner != &admitted.front())
    line += formatNumber(", %.2f times as fast as ",
                         admitted.front().seconds / winner.seconds) +
            problem.describe(admitted.front().choice);
  report(line);
  return winner.choice;
}

Expected<Choice> tuning::search(const Problem &problem,
                                const Options &options) {
  return Search(problem, options).run();
}
