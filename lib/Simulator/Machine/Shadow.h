//===- Shadow.h - Who last touched each byte --------------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_SHADOW_H
#define KERNELC_SIMULATOR_MACHINE_SHADOW_H

#include "Simulator/Machine/Ordering.h"

#include <bit>
#include <utility>

namespace kernelc::sim {

/// One access by one thread.
struct Stamp {
  enum Flag : uint8_t {
    Writes = 1,
    Strong = 2,
    /// Strong only towards threads of the same block.
    BlockScope = 4,
    /// Made by the warp as a whole, so no lane may call it its own.
    ByWarp = 8,
    /// Through the cache that does not see the kernel's own writes.
    NonCoherent = 16,
  };
  /// The time of an asynchronous write that has not been waited for.
  static constexpr uint32_t pending = UINT32_MAX;

  uint32_t thread = 0;
  /// Zero if there was no access.
  uint32_t time = 0;
  uint32_t instruction : 26 = 0;
  uint32_t flags : 6 = 0;
};

struct Cell {
  /// The last plain store.
  Stamp store;
  /// A list in Shadow::replicas of the unordered stores of the same bits.
  uint32_t replicas = 0;
  /// Loads and strong writes since. Of many, the two furthest apart are kept.
  Stamp others[2];
};

struct Replica {
  Stamp stamp;
  /// The lanes of the stamp's warp that made this store.
  LaneMask lanes = 0;
  uint32_t next = 0;
};

/// The last time that one agent read each 16 bytes of a block's shared memory.
/// Cells would keep only two of the many warps that read an operand of wgmma.
struct AsyncReads {
  static constexpr unsigned unitBytes = 16;
  struct Read {
    uint32_t time = 0, instruction = 0;
  };
  uint32_t agent = 0;
  std::vector<Read> units;
};

/// The history of one memory. A page has one cell for each 16 bytes until a
/// narrower access splits them, so vector accesses cost one check each.
class Shadow {
public:
  static constexpr unsigned pageBytes = 256, sectorBytes = 32;

  struct Page {
    std::unique_ptr<Cell[]> cells;
    /// The logarithm of a cell's bytes.
    uint8_t shift = 0;
    /// A bit for each 32-byte sector that has been read, and written.
    uint8_t sectors[2] = {};

    Cell *cellAt(uint64_t address) {
      return &cells[address % pageBytes >> shift];
    }
  };

  Page &pageAt(uint64_t address) {
    uint64_t number = address / pageBytes;
    if (number / pagesPerChunk != lastNumber)
      findChunk(number / pagesPerChunk);
    return lastChunk[number % pagesPerChunk];
  }

  /// The page of an aligned access, with cells that divide its `bytes`.
  Page &prepare(uint64_t address, unsigned bytes) {
    Page &page = pageAt(address);
    unsigned shift = std::countr_zero(bytes);
    if (!page.cells || page.shift > shift)
      split(page, shift);
    return page;
  }

  /// Returns whether the sector of that number was new in this direction.
  bool markSector(uint64_t sector, bool isWrite) {
    uint8_t &seen = pageAt(sector * sectorBytes).sectors[isWrite];
    unsigned bit = 1 << sector % (pageBytes / sectorBytes);
    return !(std::exchange(seen, seen | bit) & bit);
  }

  void addReplica(Cell &cell, Stamp stamp, LaneMask lanes);
  void dropReplicas(Cell &cell);

  /// The first is unused, so that zero ends a list.
  std::vector<Replica> replicas{1};
  ReleaseMap releases;

private:
  static constexpr unsigned pagesPerChunk = 256;
  void findChunk(uint64_t number);
  void split(Page &page, unsigned shift);

  std::unordered_map<uint64_t, std::unique_ptr<Page[]>> chunks;
  uint64_t lastNumber = UINT64_MAX;
  Page *lastChunk = nullptr;
  uint32_t freeReplicas = 0;
};

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_SHADOW_H
