//===- Memory.h - The address space of the devices --------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_MEMORY_H
#define KERNELC_SIMULATOR_MACHINE_MEMORY_H

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>

namespace kernelc::sim {

/// Fills what a program has not written yet. The pattern is a NaN in each
/// floating-point type, a large integer and an invalid address.
constexpr uint64_t poison = 0x7ff77ff77ff77ff7;
void fillWithPoison(void *data, size_t bytes);

/// A generic address is an address in one of these spaces plus its window.
/// Global and constant addresses are generic already.
constexpr uint64_t windowBytes = uint64_t(1) << 32;
constexpr uint64_t sharedWindow = 0xff00 * windowBytes;
constexpr uint64_t localWindow = 0xff01 * windowBytes;
constexpr uint64_t paramWindow = 0xff02 * windowBytes;

/// The first KiB of shared memory belongs to the system.
constexpr uint32_t sharedBase = 1024;
/// As on the chip, a shared address holds the rank of its block in the cluster.
constexpr uint32_t sharedBytesPerRank = 1 << 24;

struct Allocation {
  enum Kind { Device, Host, Variable, Constant };
  struct Free {
    void operator()(void *data) const { std::free(data); }
  };

  uint64_t address = 0, bytes = 0;
  Kind kind = Device;
  int device = 0;
  std::unique_ptr<std::byte, Free> data;

  bool holds(uint64_t start, uint64_t length) const {
    return start - address <= bytes && length <= bytes - (start - address);
  }
  std::byte *at(uint64_t start) const { return data.get() + (start - address); }
};

/// Device addresses are invalid on the host, far apart, never used twice, and
/// no better aligned than the driver promises.
class Memory {
public:
  /// Null if the host has no room.
  const Allocation *allocate(uint64_t bytes, Allocation::Kind kind, int device,
                             uint64_t alignment = 0);
  void free(uint64_t address);
  void freeAll(int device);

  /// The allocation that holds the whole range, or null.
  const Allocation *find(uint64_t address, uint64_t bytes = 1) const;
  /// The allocation that a stray address most likely came from, or null.
  const Allocation *findNear(uint64_t address) const;

  uint64_t bytesInUse(int device) const;
  /// Not counting the variables of modules.
  size_t numAllocations() const;

private:
  std::map<uint64_t, Allocation> allocations;
  uint64_t lastAddress = uint64_t(1) << 48;
};

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_MEMORY_H
