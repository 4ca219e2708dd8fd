//===- Tuner.cpp - Recalls a winner, or has one found ---------------------===//

#include "Tuning/Tuner.h"

#include "Compiler/CacheNotes.h"
#include "Compiler/Tools.h"
#include "Runtime/GpuDevice.h"
#include "Search.h"

#include "llvm/TargetParser/Host.h"

#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <sstream>

#ifdef __x86_64__
#include <cpuid.h>
#endif

using namespace kernelc;
using namespace kernelc::tuning;

/// Part of every key. A new format of a winner needs a new number.
static constexpr std::string_view kFormat = "winner 1";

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

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

/// A virtual machine may give several generations one brand, and a generation
/// has models with different caches, so this holds both.
static std::string identifyProcessor() {
  std::string name = llvm::sys::getHostCPUName().str();
#ifdef __x86_64__
  for (unsigned leaf = 0x80000002; leaf <= 0x80000004; ++leaf)
    if (unsigned words[4];
        __get_cpuid(leaf, &words[0], &words[1], &words[2], &words[3]))
      name.append(reinterpret_cast<const char *>(words), sizeof(words));
#endif
  return name;
}

/// It leaves out the number of threads, on which no result may depend.
static Expected<std::string> identifyHardware(const Problem &problem) {
  if (problem.device == Device::Cuda) {
    Expected<GpuDevice> device = GpuDevice::open(problem.device);
    if (!device)
      return device.error();
    device->ordinal = problem.gpu;
    return device->getModel();
  }
  Expected<CpuIsa> isa = getUsableCpuIsa();
  if (!isa)
    return isa.error();
  static const std::string &processor = *new std::string(identifyProcessor());
  return processor + std::string(getName(*isa));
}

static Expected<std::string> makeKey(const Problem &problem) {
  Expected<std::string> hardware = identifyHardware(problem);
  if (!hardware)
    return hardware;
  std::string key;
  auto append = [&](std::string_view part) {
    key.append(std::to_string(part.size())).append(":").append(part);
  };
  append(kFormat);
  append(getVersionLine());
  append(*hardware);
  append(problem.identity);
  for (const Knob &knob : problem.knobs) {
    key += "\n";
    append(knob.name);
    for (const std::string &value : knob.values)
      append(value);
  }
  return key;
}

//===----------------------------------------------------------------------===//
// Winners
//===----------------------------------------------------------------------===//

namespace {
/// Those that this process found and its cache did not take.
struct UnstoredWinners {
  static UnstoredWinners &get() {
    // Never destroyed: other threads may launch while the process exits.
    static UnstoredWinners *winners = [] {
      auto unlock = [] { get().mutex.unlock(); };
      pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
      return new UnstoredWinners;
    }();
    return *winners;
  }

  std::mutex mutex;
  std::map<std::string, Choice> byKey;
};
} // namespace

/// The positions, and on the second line their meaning, for people.
static std::string encode(const Problem &problem, const Choice &choice) {
  std::string text;
  for (size_t position : choice)
    text += std::to_string(position) + " ";
  return text + "\n" + problem.title + ": " + problem.describe(choice) + "\n";
}

static std::optional<Choice> decode(const Problem &problem,
                                    const std::string &text) {
  std::istringstream stream(text);
  Choice choice(problem.knobs.size());
  for (size_t i = 0; i < choice.size(); ++i)
    if (!(stream >> choice[i]) || choice[i] >= problem.knobs[i].values.size())
      return std::nullopt;
  return choice;
}

static std::optional<Choice> recall(const Problem &problem,
                                    const std::string &key,
                                    const CacheOptions &cache) {
  {
    UnstoredWinners &unstored = UnstoredWinners::get();
    std::lock_guard lock(unstored.mutex);
    if (auto found = unstored.byKey.find(key); found != unstored.byKey.end())
      return found->second;
  }
  std::optional<std::string> text = loadNote(cache, key);
  return text ? decode(problem, *text) : std::nullopt;
}

static void remember(const Problem &problem, const std::string &key,
                     const Choice &winner, const Options &options) {
  bool isStored = storeNote(options.cache, key, encode(problem, winner));
  if (!isStored && options.onProgress)
    options.onProgress(
        "  only this process will remember that: " +
        (options.cache.folder.empty()
             ? "the cache is off"
             : "it cannot be stored in " + options.cache.folder));
  UnstoredWinners &unstored = UnstoredWinners::get();
  std::lock_guard lock(unstored.mutex);
  if (isStored)
    unstored.byKey.erase(key);
  else
    unstored.byKey[key] = winner;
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

  Expected<std::string> key = makeKey(problem);
  if (!key)
    return key.error();
  if (options.mode != Mode::Again || !problem.start)
    if (std::optional<Choice> winner = recall(problem, *key, options.cache))
      return winner;
  if (options.mode == Mode::Recall || !problem.start)
    return std::nullopt;

  Expected<Choice> winner = search(problem, options);
  if (!winner)
    return winner.error();
  remember(problem, *key, *winner, options);
  return *winner;
}
