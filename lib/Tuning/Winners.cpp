//===- Winners.cpp - What tuning has found, kept for later ----------------===//

#include "Winners.h"

#include "Compiler/CacheNotes.h"
#include "Runtime/File.h"
#include "Runtime/GpuDevice.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <mutex>
#include <pthread.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

using namespace kernelc;
using namespace kernelc::tuning;
namespace json = llvm::json;

/// Starts every key. A new format needs a new number, and must still read this.
static constexpr std::string_view kFormat = "winners 1";

/// A virtual machine may give several generations one brand, and a generation
/// has models with different caches, so this holds both.
static std::string identifyProcessor() {
#ifdef __x86_64__
  unsigned words[4] = {};
  std::string brand;
  for (unsigned leaf = 0x80000002; leaf <= 0x80000004; ++leaf)
    if (__get_cpuid(leaf, &words[0], &words[1], &words[2], &words[3]))
      brand.append(reinterpret_cast<const char *>(words), sizeof(words));
  __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]);
  return (llvm::StringRef(brand).split('\0').first.trim() + " " +
          llvm::utohexstr(words[0]))
      .str();
#else
  Expected<std::string> model =
      readFile("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
  return model ? llvm::StringRef(*model).trim().str()
               : std::string(getHostArchitecture());
#endif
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
  return processor + " " + std::string(getName(*isa));
}

namespace {
/// The notes that this process wrote and its cache did not take.
struct UnstoredNotes {
  static UnstoredNotes &get() {
    // Never destroyed: other threads may launch while the process exits.
    static UnstoredNotes *notes = [] {
      auto unlock = [] { get().mutex.unlock(); };
      pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
      return new UnstoredNotes;
    }();
    return *notes;
  }

  std::mutex mutex;
  std::map<std::string, std::string> byKey;
};
} // namespace

static std::string toUtf8(const std::string &text) {
  return json::isUTF8(text) ? text : json::fixUTF8(text);
}

static json::Array listWinners(const std::string &note) {
  std::optional<json::Value> value =
      llvm::expectedToOptional(json::parse(note));
  json::Object *object = value ? value->getAsObject() : nullptr;
  json::Array *winners = object ? object->getArray("winners") : nullptr;
  return winners ? std::move(*winners) : json::Array();
}

/// A knob that is newer than the winner keeps its default. A winner with a knob
/// that the problem lacks is that of another kernel.
static std::optional<Choice> match(const Problem &problem,
                                   const json::Value &winner) {
  const json::Object *values = winner.getAsObject();
  if (!values)
    return std::nullopt;
  Choice choice;
  size_t numKnown = 0;
  for (const Knob &knob : problem.knobs) {
    std::optional<llvm::StringRef> value = values->getString(toUtf8(knob.name));
    auto found = value ? std::ranges::find(knob.values, value->str(), toUtf8)
                       : knob.values.begin();
    if (found == knob.values.end())
      return std::nullopt;
    choice.push_back(found - knob.values.begin());
    numKnown += value.has_value();
  }
  if (numKnown != values->size())
    return std::nullopt;
  return choice;
}

Winners::Winners(const Problem &problem, const Options &options,
                 std::string model)
    : problem(problem), options(options), hardware(std::move(model)),
      key(std::string(kFormat) + "\n" + hardware + "\n" + problem.identity) {}

Expected<Winners> Winners::open(const Problem &problem,
                                const Options &options) {
  Expected<std::string> hardware = identifyHardware(problem);
  if (!hardware)
    return hardware.error();
  return Winners(problem, options, std::move(*hardware));
}

std::string Winners::read() const {
  {
    UnstoredNotes &unstored = UnstoredNotes::get();
    std::lock_guard lock(unstored.mutex);
    if (auto found = unstored.byKey.find(key); found != unstored.byKey.end())
      return found->second;
  }
  return loadNote(options.cache, key).value_or("{}");
}

std::optional<Choice> Winners::recall() const {
  for (const json::Value &winner : listWinners(read()))
    if (std::optional<Choice> choice = match(problem, winner))
      return choice;
  return std::nullopt;
}

void Winners::remember(const Choice &winner) const {
  json::Object values;
  for (auto [knob, position] : llvm::zip_equal(problem.knobs, winner))
    values[toUtf8(knob.name)] = toUtf8(knob.values[position]);
  // The same problem may have other candidates at other sizes.
  json::Array winners;
  winners.push_back(std::move(values));
  for (json::Value &earlier : listWinners(read()))
    if (!match(problem, earlier))
      winners.push_back(std::move(earlier));
  std::string note = llvm::formatv(
      "{0:2}\n", json::Value(json::Object{{"hardware", toUtf8(hardware)},
                                          {"problem", toUtf8(problem.identity)},
                                          {"title", toUtf8(problem.title)},
                                          {"winners", std::move(winners)}}));

  bool isStored = storeNote(options.cache, key, note);
  if (!isStored && options.onProgress)
    options.onProgress(
        "  only this process will remember that: " +
        (options.cache.folder.empty()
             ? "the cache is off"
             : "it cannot be stored in " + options.cache.folder));
  UnstoredNotes &unstored = UnstoredNotes::get();
  std::lock_guard lock(unstored.mutex);
  if (isStored)
    unstored.byKey.erase(key);
  else
    unstored.byKey[key] = note;
}
