//===- AsyncAccess.h - Memory through the async proxy -----------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_ASYNCACCESS_H
#define KERNELC_SIMULATOR_MACHINE_ASYNCACCESS_H

#include "Simulator/Machine/Launch.h"

#include <span>

namespace kernelc::sim {

/// The accesses of one tensor copy or wgmma. Each is checked against what the
/// lanes that start it know, and recorded as the work of an agent. The calls
/// return false after a report.
class AsyncAccess {
public:
  static constexpr unsigned unitBytes = AsyncReads::unitBytes;
  /// Offsets in a block's shared memory, of 16 bytes each.
  using Units = std::span<const uint32_t>;

  /// `name` is for reports. Each of `lanes` must know of what came before.
  AsyncAccess(Warp &warp, LaneMask lanes, const char *name)
      : warp(warp), lanes(lanes), name(name) {}

  bool checkBounds(const Block &block, Units units);
  bool readShared(Units units, Stamp stamp);
  bool writeShared(Block &block, Units units, Stamp stamp);
  /// These take an aligned power of two of bytes.
  bool readGlobal(uint64_t address, unsigned bytes, Stamp stamp);
  bool writeGlobal(uint64_t address, unsigned bytes, Stamp stamp, bool isSame);

private:
  struct Place {
    Shadow &shadow;
    uint64_t address;
    /// The one that the fence for this memory makes.
    Layer proxy;
    bool isWrite;
  };
  /// Saves the lookups in views for the last few warps and agents.
  struct Horizon {
    uint32_t key = UINT32_MAX, time = 0;
  };

  uint32_t findHorizon(uint32_t thread, Layer layer) const;
  bool follows(const Stamp &stamp, Layer layer = Layer::Ordered);
  bool followsInEachLane(const Stamp &stamp, Layer layer) const;
  bool sees(const Place &place, const Stamp &stamp);
  bool checkRead(const Place &place, const Cell &cell);
  bool write(const Place &place, Cell &cell, Stamp stamp, bool isSame);
  bool fail(const Place &place, const Stamp &other);

  Warp &warp;
  const LaneMask lanes;
  const char *name;
  Horizon horizons[3][warpSize];
};

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_ASYNCACCESS_H
