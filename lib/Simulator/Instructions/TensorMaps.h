//===- TensorMaps.h - Tensor maps in device memory --------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_INSTRUCTIONS_TENSORMAPS_H
#define KERNELC_SIMULATOR_INSTRUCTIONS_TENSORMAPS_H

#include "Simulator/Instructions/Families.h"
#include "Simulator/Machine/TensorMap.h"

namespace kernelc::sim {

/// The valid map at a generic address, or nothing after a report.
std::optional<TensorMap> readTensorMap(Warp &warp, unsigned lane,
                                       uint64_t address);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_INSTRUCTIONS_TENSORMAPS_H
