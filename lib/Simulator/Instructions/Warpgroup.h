//===- Warpgroup.h - Four warps that act as one -----------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_INSTRUCTIONS_WARPGROUP_H
#define KERNELC_SIMULATOR_INSTRUCTIONS_WARPGROUP_H

#include "Simulator/Instructions/Families.h"

namespace kernelc::sim {

constexpr unsigned warpsPerWarpgroup = 4;

/// From 0 to 3.
unsigned placeInWarpgroup(const Warp &warp);

/// Checks that the whole warpgroup runs the present instruction at this point
/// in its sequence of such instructions, with the same descriptors. No warp
/// waits.
bool checkWarpgroup(Warp &warp, uint64_t descriptorA = 0,
                    uint64_t descriptorB = 0);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_INSTRUCTIONS_WARPGROUP_H
