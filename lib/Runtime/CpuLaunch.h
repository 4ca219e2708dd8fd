//===- CpuLaunch.h - Running the entry of native code -----------*- C++ -*-===//

#ifndef KERNELC_LIB_RUNTIME_CPULAUNCH_H
#define KERNELC_LIB_RUNTIME_CPULAUNCH_H

#include "Runtime/CheckedLaunch.h"
#include "Runtime/CpuAbi.h"

namespace kernelc {

/// Calls `entry` with the frame and the services of CpuAbi.h.
Status runOnCpu(abi::EntryFn entry, std::span<const ReportSite> sites,
                const CheckedLaunch &launch);

} // namespace kernelc

#endif // KERNELC_LIB_RUNTIME_CPULAUNCH_H
