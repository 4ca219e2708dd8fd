//===- CpuAbi.h - What compiled CPU code and the runtime share --*- C++ -*-===//
//
// Stored modules depend on every layout here. Add fields only at the end of a
// struct, and raise the module format version, so that no older runtime loads
// code that uses them.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_RUNTIME_CPUABI_H
#define KERNELC_RUNTIME_CPUABI_H

#include <atomic>
#include <cstdint>

namespace kernelc::abi {

/// The alignment of arenas and of what `allocate` returns.
inline constexpr int64_t kBufferAlignment = 64;

struct Services;

/// The state of one thread during a launch. The runtime may keep more behind
/// these fields.
struct Worker {
  const Services *services;
  /// Private memory of the size that `runGrid` was given, with any contents.
  /// Null outside a grid.
  void *arena;
  /// How many threads share the programs of a grid.
  int64_t numWorkers;
  /// Never null. Code may return at any point once this is true.
  const std::atomic<bool> *stop;
};

/// Runs the programs [begin, end) of a grid, numbered in row-major order.
using ProgramFn = void (*)(Worker *worker, const void *captures, int64_t begin,
                           int64_t end);

/// Runs a kernel. `frame` holds the value of each named size, then for each
/// argument its address and its strides, counted in elements.
using EntryFn = void (*)(Worker *worker, const int64_t *frame);

struct Services {
  /// Runs every program of a grid and returns when all have finished. Runs
  /// nothing if an extent is not positive or the launch has failed. A product
  /// of extents that overflows fails the launch.
  void (*runGrid)(Worker *worker, ProgramFn programs, const void *captures,
                  const int64_t *extents, int64_t rank, int64_t arenaBytes);

  /// Returns memory, with any contents, that lives until the launch ends;
  /// never null for 0 bytes. On a negative size or exhausted memory it fails
  /// the launch and returns null. Called only outside grids.
  void *(*allocate)(Worker *worker, int64_t bytes);

  /// Reports that the print, trace_value or failed assert numbered `site` ran
  /// at grid point `point`. `operands` points at the row-major bytes of each
  /// operand that the site describes; a bool takes one byte.
  void (*report)(Worker *worker, int64_t site, const int64_t *point,
                 int64_t rank, const void *const *operands);
};

} // namespace kernelc::abi

#endif // KERNELC_RUNTIME_CPUABI_H
