//===- Bridge.cpp - The simulator for ctypes ------------------------------===//

#include "Simulator/Simulator.h"

using namespace kernelc::sim;

extern "C" {

void *simFindSymbol(const char *name) { return findSymbol(name); }

void simSetSeed(uint64_t seed) { setSeed(seed); }

/// A chip is its capability, and differs from an sm_80 only in what is given.
void simConfigure(const unsigned *capabilities, size_t numChips,
                  unsigned multiprocessors, uint64_t memoryBytes,
                  int driverVersion, uint64_t instructionLimit,
                  const Waivers *waivers) {
  Configuration configuration{{}, driverVersion, instructionLimit, *waivers};
  for (size_t i = 0; i < numChips; ++i) {
    Chip &chip = configuration.chips.emplace_back(
        capabilities[i] == 90 ? Chip::sm90a() : Chip::sm80());
    chip.capability = capabilities[i];
    chip.multiprocessors =
        multiprocessors ? multiprocessors : chip.multiprocessors;
    chip.memoryBytes = memoryBytes ? memoryBytes : chip.memoryBytes;
  }
  configure(std::move(configuration));
}

const char *simLastReport() {
  static std::string text;
  std::optional<Report> report = lastReport();
  text = report ? report->toString() : "";
  return text.c_str();
}

void simTakeCounters(Counters *counters) { *counters = takeCounters(); }

void simLiveResources(Resources *resources) { *resources = liveResources(); }

} // extern "C"
