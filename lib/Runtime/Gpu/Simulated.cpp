//===- Simulated.cpp - The simulator as a driver --------------------------===//

#include "Driver.h"

#include "../Settings.h"
#include "Runtime/GpuExecutable.h"
#include "Runtime/Stop.h"
#include "Simulator/Simulator.h"
#include "Stream.h"

#include <array>
#include <cstdio>
#include <pthread.h>

using namespace kernelc;

namespace {

/// Launches take turns, since the simulator has one seed and one last report.
class SimulatedDriver final : public GpuDriver {
public:
  Status withStream(const GpuDevice &device, std::optional<int> gpu,
                    void *stream, const StreamFn &body) override;

  /// Has `fork` wait for the launch under way, so that a child finds the
  /// simulator at rest. For the one driver, which is never destroyed.
  void guardForks();

private:
  Error explainFault(const std::string &cause) override;

  std::recursive_mutex turn;
};

} // namespace

static std::string format(const sim::Counters &counters) {
  static constexpr std::array kClasses = {
      "integer",    "float",  "special",    "convert",         "move",
      "memory",     "atomic", "collective", "synchronization", "control",
      "tensor core"};
  static_assert(kClasses.size() == sim::numInstructionClasses);

  std::string text = concat(
      "simulated warp instructions: ", counters.totalInstructions(), "\n");
  for (size_t i = 0; i < kClasses.size(); ++i)
    text += concat("  ", kClasses[i], ": ", counters.instructions[i], "\n");
  return concat(text, "bank conflicts: ", counters.bankConflicts,
                "\nsectors read: ", counters.sectorsRead, " (",
                counters.distinctSectorsRead,
                " distinct)\nsectors written: ", counters.sectorsWritten, " (",
                counters.distinctSectorsWritten, " distinct)\n");
}

void SimulatedDriver::guardForks() {
  static SimulatedDriver *self = this;
  pthread_atfork(
      [] {
        self->turn.lock();
        self->mutex.lock();
      },
      [] {
        self->mutex.unlock();
        self->turn.unlock();
      },
      [] {
        // The child's thread has a new ID, so it cannot unlock these.
        std::construct_at(&self->mutex);
        std::construct_at(&self->turn);
      });
}

Status SimulatedDriver::withStream(const GpuDevice &device,
                                   std::optional<int> gpu, void *stream,
                                   const StreamFn &body) {
  Expected<int64_t> seed = readNumberSetting("KERNELC_SIM_SEED", 0);
  if (!seed)
    return seed.error();
  std::lock_guard lock(turn);
  sim::setSeed(device.seed.value_or(*seed));
  sim::setStopFlag(&StopScope::getFlag());
  Status status = GpuDriver::withStream(device, gpu, stream, body);
  // The simulator runs only what is waited for. A report ruins the context, as
  // a fault would, but no one else uses this one.
  Status finished =
      GpuDriver::withStream(device, {}, nullptr, &GpuStream::synchronize);
  sim::setStopFlag(nullptr);
  if (!finished)
    resetPrimaryContext(device.ordinal.value_or(0));
  if (readSetting("KERNELC_SIM_STATS") == "1")
    if (sim::Counters counters = sim::takeCounters();
        counters.totalInstructions() != 0)
      std::fputs(format(counters).c_str(), stderr);
  return status ? finished : status;
}

Error SimulatedDriver::explainFault(const std::string &cause) {
  std::optional<sim::Report> report = sim::lastReport();
  return {report ? report->toString() : cause};
}

/// On a small chip, even a small grid has more programs than blocks.
static Status resizeChips() {
  constexpr const char *kName = "KERNELC_SIM_MULTIPROCESSORS";
  if (readSetting(kName).empty())
    return {};
  Expected<int64_t> count = readNumberSetting(kName, 0);
  if (!count || *count < 2 || *count > 1024)
    return Error{concat(kName, " must be from 2 to 1024, but is '",
                        readSetting(kName), "'")};
  sim::Configuration configuration;
  for (sim::Chip &chip : configuration.chips)
    chip.multiprocessors = static_cast<unsigned>(*count);
  sim::configure(std::move(configuration));
  return {};
}

Expected<GpuDevice> kernelc::openSimulator(GpuTarget target) {
  // Never destroyed, because other threads may launch while the process exits.
  static const auto &driver = *new Expected<std::shared_ptr<GpuDriver>>(
      []() -> Expected<std::shared_ptr<GpuDriver>> {
        if (Status status = resizeChips(); !status)
          return status.error();
        auto driver = std::make_shared<SimulatedDriver>();
        if (Status status = driver->initialize(sim::findSymbol); !status)
          return status.error();
        driver->guardForks();
        return driver;
      }());
  if (!driver)
    return driver.error();
  // The simulator's default chips are these two, in this order.
  return GpuDevice{*driver, target == GpuTarget::Sm80 ? 0 : 1};
}

std::string kernelc::takeSimulatorStats() {
  return format(sim::takeCounters());
}
