//===- GpuCode.h - PTX, and the rules that launch it ------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_GPUCODE_H
#define KERNELC_RUNTIME_GPUCODE_H

#include "Runtime/GpuTarget.h"
#include "Runtime/Report.h"
#include "Runtime/Signature.h"

#include <optional>
#include <variant>

namespace kernelc {

/// What the host does for one launch, step by step on one stream.
///
/// An `Extent` here reads the kernel's named sizes, then the number of workers,
/// then what each `Fetch` so far has brought.
namespace gpu_step {

/// Allocates the next temporary, with any contents, until the launch ends. A
/// negative extent counts as 0.
struct Allocate {
  std::vector<Extent> shape;
  int64_t elementBytes = 1;
};

/// Waits for the steps so far, and reads the 64-bit integer at the start of a
/// temporary. If an assert has failed by then, the launch ends there.
struct Fetch {
  int64_t temporary = 0;
};

/// How the copy engine moves boxes of an argument. It fills with zeros.
struct TensorMap {
  int64_t argument = 0;
  /// A box is this many positions along `rowDim`, `rowBytes` along the last
  /// dimension, and one along any other.
  int64_t rowDim = 0;
  int64_t rows = 0;
  /// Also the width of the swizzle: 32, 64 or 128.
  int64_t rowBytes = 0;

  bool operator==(const TensorMap &) const = default;
};

/// Runs a grid on one-dimensional blocks.
struct RunGrid {
  /// The name of the PTX entry.
  std::string entry;
  /// The programs number the product of these; none if one is not positive.
  /// Absent if only the device knows them, and then the grid loops.
  std::optional<std::vector<Extent>> extents;
  /// Whether each block runs one program after another until all are done, so
  /// that any number of blocks will do. Otherwise block `b` runs the program
  /// `FirstProgram + b`, and each program needs a block.
  bool loops = false;
  int64_t threads = 32;
  /// Dynamic shared memory; the code declares no static.
  int64_t sharedBytes = 0;
  /// Global memory for each block, with any contents. Only a grid that loops
  /// has some.
  int64_t workspaceBytes = 0;
  /// Whether a grid that loops deals out programs with a 64-bit counter, which
  /// must be 0 at the launch.
  bool queued = false;
  /// The blocks of a grid that loops come in clusters of this many.
  int64_t clusterSize = 1;
  /// The variant serves only launches in which each of their arguments has
  /// extents from 1 to below `abi::gpu::kMappedExtentLimit`, and no negative
  /// stride.
  std::vector<TensorMap> tensorMaps;
};

} // namespace gpu_step

using GpuStep =
    std::variant<gpu_step::Allocate, gpu_step::Fetch, gpu_step::RunGrid>;

/// What GPU code is built for.
struct GpuVariantSpec {
  GpuTarget target = GpuTarget::Sm80;
  /// The code may rely on `GpuVariant::alignedArguments`.
  bool aligned = false;
  /// As for `VariantSpec::traced`.
  bool traced = false;
  /// The code has no tensor maps, even if it could use them.
  bool unmapped = false;

  bool operator==(const GpuVariantSpec &) const = default;
};

/// GPU code for one kernel.
struct GpuVariant {
  /// Those of all its grids.
  std::vector<gpu_step::TensorMap> getTensorMaps() const {
    std::vector<gpu_step::TensorMap> maps;
    for (const GpuStep &step : steps)
      if (const auto *grid = std::get_if<gpu_step::RunGrid>(&step))
        maps.insert(maps.end(), grid->tensorMaps.begin(),
                    grid->tensorMaps.end());
    return maps;
  }

  GpuVariantSpec spec;
  /// The variant serves only launches in which each of these arguments is empty
  /// or lies in whole vectors: its last dimension has stride 1, and its
  /// address, its last extent and the stride of each other dimension longer
  /// than 1 are multiples of `abi::gpu::kVectorBytes`.
  std::vector<int64_t> alignedArguments;
  std::vector<GpuStep> steps;
  /// Indexed by the `Site` of a record.
  std::vector<ReportSite> sites;
  std::string ptx;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_GPUCODE_H
