//===- Access.h - One warp's access to memory -------------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_ACCESS_H
#define KERNELC_SIMULATOR_MACHINE_ACCESS_H

#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

/// Set the addresses, call `locate`, and then one of the calls after it. All
/// faults are reported through the warp.
class Access {
public:
  /// The widest access of one lane.
  static constexpr unsigned maxBytes = 16;
  using Data = std::byte[warpSize][maxBytes];

  /// `flags` are those of a Stamp.
  Access(Warp &warp, Space space, unsigned bytes, unsigned flags);

  void setAddresses(Operand base, int64_t offset);
  /// Finds each lane's bytes, and checks their bounds and alignment.
  bool locate();
  /// Counts its sectors and bank conflicts.
  void count(bool reads, bool writes);

  /// Checks for races and records the access, of a load or a strong write.
  void check();
  /// A plain store.
  void store(const Data &data);
  /// A store that nothing may touch until `completeAsync`.
  void storeAsync(const Data &data);
  void completeAsync();

  Shadow &shadowOf(unsigned lane) const {
    return shared >> lane & 1 ? warp.block.shadow : warp.launch.shadow;
  }

  Warp &warp;
  LaneMask lanes;
  /// After `locate`, within the lane's own space.
  uint64_t addresses[warpSize];
  /// Less than `bytes` in a lane of a partial copy.
  uint8_t sizes[warpSize];

  // What `locate` finds.
  std::byte *data[warpSize];
  LaneMask shared = 0, global = 0;

  /// What later reports name. By default the warp's present one.
  uint32_t instruction;

private:
  class Detector;

  std::byte *locateLane(unsigned lane, Space space,
                        const Allocation *&allocation);
  bool locateWithin(std::byte *start, uint64_t base, uint64_t length);
  void failOutOfBounds(unsigned lane, Space space);
  void countBankConflicts();
  void checkAsyncReads();
  void storeAt(const Data &data, uint32_t time);
  /// Such as `4-byte store to shared address 0x400`.
  std::string describe(unsigned lane, Space space) const;

  Space space;
  unsigned bytes, flags;
};

/// Reports that `access`, as described, does not follow another.
void failToFollow(Warp &warp, unsigned lane, std::string access,
                  const Stamp &other, const char *relation = nullptr);

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_ACCESS_H
