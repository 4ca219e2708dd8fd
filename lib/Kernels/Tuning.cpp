//===- Tuning.cpp - Tuning the library's kernels --------------------------===//

#include "Kernels/Tuning.h"

#include "Launcher.h"
#include "Runtime/Stop.h"

#include <algorithm>
#include <bit>

using namespace kernelc;
using namespace kernelc::ops;

//===----------------------------------------------------------------------===//
// Knobs
//===----------------------------------------------------------------------===//

static constexpr int64_t kTensorCoreSide = 16;

void Knobs::add(const char *name, int64_t &field, std::vector<int64_t> values) {
  tuning::Knob &knob = knobs.emplace_back(tuning::Knob{name});
  for (int64_t value : values)
    knob.values.push_back(std::to_string(value));
  setters.emplace_back([&field, values = std::move(values)](size_t position) {
    field = values[position];
  });
}

void Knobs::addBlock(const char *name, int64_t &field) {
  add(name, field, tuning::scaleBlock(field, 2, 1));
}

void Knobs::addDotBlock(const char *name, int64_t &field) {
  if (!isForGpu())
    return addBlock(name, field);
  // Four times a block of a dot is far beyond a GPU's registers.
  add(name, field, tuning::scaleBlock(field, 1, kTensorCoreSide));
}

void Knobs::addOption(const char *name, int64_t &field,
                      std::initializer_list<int64_t> values) {
  std::vector<int64_t> all = {field};
  std::ranges::remove_copy(values, std::back_inserter(all), field);
  add(name, field, std::move(all));
}

void Knobs::addSwitch(const char *name, bool &field) {
  knobs.push_back({name, {field ? "on" : "off", field ? "off" : "on"}});
  setters.emplace_back([&field, usual = field](size_t position) {
    field = usual == (position == 0);
  });
}

void Knobs::apply(const tuning::Choice &choice) const {
  for (size_t knob = 0; knob < choice.size(); ++knob)
    setters[knob](choice[knob]);
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

/// Guarded by the launcher's mutex. Never destroyed: other threads may launch
/// while the process exits.
static std::optional<tuning::Options> &getSetting() {
  static auto &setting = *new std::optional<tuning::Options>;
  return setting;
}

std::optional<tuning::Options>
ops::setTuning(std::optional<tuning::Options> options) {
  std::lock_guard lock(Launcher::getMutex());
  ++Launcher::tuningEpoch;
  return std::exchange(getSetting(), std::move(options));
}

static Expected<tuning::Options> getTuningOptions() {
  if (std::lock_guard lock(Launcher::getMutex()); getSetting())
    return *getSetting();
  return tuning::Options::fromEnvironment();
}

uint64_t Launcher::classifyShapes(std::span<const ArrayView> arrays) {
  // FNV-1a. A collision costs only speed.
  uint64_t hash = 0xCBF29CE484222325;
  for (const ArrayView &array : arrays) {
    // Empty arrays carry numbers, which may change with each call.
    if (std::ranges::count(array.shape, 0))
      continue;
    for (int64_t extent : array.shape)
      hash = (hash ^ std::bit_width(static_cast<uint64_t>(extent - 1))) *
             0x100000001B3;
    bool isContiguous = array.strides.empty() || array.strides.back() == 1;
    hash = (hash ^ (64 + isContiguous)) * 0x100000001B3;
  }
  return hash;
}

static std::string describeCall(const Signature &signature,
                                std::span<const ArrayView> arrays) {
  std::string text;
  for (size_t i = 0; i < arrays.size(); ++i)
    if (signature.parameters[i].isInput() && arrays[i].getNumElements() != 0)
      text += (text.empty() ? "" : ", ") + formatShape(arrays[i].shape) + " " +
              std::string(getName(arrays[i].type));
  return signature.name + "(" + text + ")";
}

/// Stored winners are found by this and by the class of the shapes. Unlike the
/// IR, neither has cause to change from one release to the next.
static std::string describeKernel(const Signature &signature) {
  std::string text = signature.name;
  for (const Parameter &parameter : signature.parameters) {
    text += " " + parameter.name + ":" + std::string(getName(parameter.type));
    for (const Extent &extent : parameter.shape)
      text += "[" + extent.toString(signature.sizeNames) + "]";
  }
  return text;
}

Expected<Launcher::Shared>
Launcher::findTuned(const Knobs &knobs,
                    const std::function<Expected<Shared>()> &build,
                    std::span<const ArrayView> arrays) const {
  StopScope scope(options.stop);
  Expected<Shared> usual = build();
  if (!usual)
    return usual.error();
  if (knobs.get().empty() || !tuning::canBeTimed(device))
    return usual;
  Expected<tuning::Options> settings = getTuningOptions();
  if (!settings)
    return settings.error();

  auto buildChoice = [&](const tuning::Choice &choice) -> Expected<Shared> {
    knobs.apply(choice);
    return build();
  };
  const Signature &signature = (*usual)->getSignature();
  Expected<std::optional<tuning::Choice>> winner = tuning::findWinner(
      {describeCall(signature, arrays),
       describeKernel(signature) + " " + std::to_string(classifyShapes(arrays)),
       device, gpu, knobs.get(),
       tuning::launchOnCopies(buildChoice, arrays, device, options)},
      *settings);
  if (!winner)
    return winner.error();
  return *winner ? buildChoice(**winner) : usual;
}
