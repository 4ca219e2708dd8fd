//===- Options.h - The command line of kernel-run ---------------*- C++ -*-===//

#ifndef KERNELC_TOOLS_KERNEL_RUN_OPTIONS_H
#define KERNELC_TOOLS_KERNEL_RUN_OPTIONS_H

#include "Runtime/Device.h"

namespace kernelc {

struct RunOptions {
  std::string file;
  std::string kernel;
  Device device = Device::Cpu;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  SizeValues sizes;
  int threads = 0;
  int repeat = 0;
  bool check = false;
  bool tune = false;
  bool tuneAgain = false;
  std::optional<double> tolerance;
  std::string trace;
  std::optional<CpuIsa> cpuIsa;
  std::optional<CpuIsa> cpuVectorShape;
  std::optional<uint64_t> seed;
  bool stats = false;
  bool remarks = false;
  bool help = false;
  bool version = false;
};

/// `words` leaves out the name of the program.
Expected<RunOptions> parseRunOptions(std::span<const char *const> words);

std::string getRunHelp();

} // namespace kernelc

#endif // KERNELC_TOOLS_KERNEL_RUN_OPTIONS_H
