//===- GpuAbi.h - What compiled GPU code and the runtime share --*- C++ -*-===//
//
// Stored modules depend on every number here.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_RUNTIME_GPUABI_H
#define KERNELC_RUNTIME_GPUABI_H

#include <cstdint>

namespace kernelc::abi::gpu {

inline constexpr int64_t kWordBytes = sizeof(int64_t);

/// The widest access of one thread.
inline constexpr int64_t kVectorBytes = 16;

/// The alignment of temporaries, and of the workspace of each block.
inline constexpr int64_t kBufferAlignment = 256;

/// The most dimensions of an array with a tensor map, and what each extent must
/// be below. Code clamps coordinates to that.
inline constexpr int64_t kMaxMappedRank = 5;
inline constexpr int64_t kMappedExtentLimit = int64_t{1} << 30;

/// An entry with tensor maps has them as its second parameter, in an array.
inline constexpr int64_t kTensorMapBytes = 128;

/// The first parameter of every entry is an array of 64-bit words: these,
/// then the value of each named size, then for each argument its address and
/// its strides in elements, then the address of each temporary of the kernel.
/// Those not yet allocated may hold anything.
enum FrameWord : uint8_t {
  /// The program that block 0 runs; 0 in a grid that loops.
  FirstProgram,
  /// What `kernel.num_workers` gives: the number of multiprocessors.
  NumWorkers,
  /// The address of the report buffer, if the kernel has report sites.
  Reports,
  /// The address of the workspace of block 0. That of the next block follows.
  /// A queued grid has its counter `kBufferAlignment` bytes before that.
  Workspace,
  NumFrameWords,
};

/// The report buffer is 64-bit words: these, then records.
enum ReportWord : uint8_t {
  /// The words that all records so far would take; 0 at the launch. A record
  /// that would end past the capacity is counted but not written, except that
  /// its first word, if that fits, becomes -1.
  Used,
  /// The words that there are for records.
  Capacity,
  /// 0 at the launch. A failed assert sets it to 1 more than the number of its
  /// grid, and later grids then return at once.
  FailedGrid,
  NumReportWords,
};

/// A record is these words, then the grid point, then the row-major bytes of
/// each operand of its site, each padded to whole words. A bool takes one byte.
/// The records of one program are in the order in which it made them.
enum RecordWord : uint8_t {
  Site,
  /// Grids are numbered from 0, in the order in which they run.
  Grid,
  /// The length of the grid point.
  Rank,
  NumRecordWords,
};

} // namespace kernelc::abi::gpu

#endif // KERNELC_RUNTIME_GPUABI_H
