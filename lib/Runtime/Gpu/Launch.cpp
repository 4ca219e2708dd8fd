//===- Launch.cpp - Carrying out the steps of a GPU variant ---------------===//

#include "Launch.h"

#include "../Support.h"
#include "ReportBuffer.h"
#include "Runtime/GpuAbi.h"
#include "TensorMaps.h"

#include <algorithm>
#include <array>

using namespace kernelc;
using namespace kernelc::gpu_step;
using cuda::CUdeviceptr;
namespace gpu = abi::gpu;

/// A grid that loops gets fewer blocks rather than more workspace than this.
static constexpr int64_t kMaxWorkspaceBytes = int64_t{1} << 30;

/// A grid that takes more launches than this waits before it queues the rest.
static constexpr int64_t kMaxQueuedLaunches = 1024;

namespace {

class StepRunner {
public:
  StepRunner(GpuStream &stream, std::span<const GpuEntry> entries,
             ReportBuffer &reports, std::span<const int64_t> sizes,
             std::span<const ArrayView> arguments);

  Status run(std::span<const GpuStep> steps);

private:
  Status runStep(const Allocate &step);
  Status runStep(const Fetch &step);
  Status runStep(const RunGrid &step);

  /// With 0 in place of what is negative.
  Expected<Shape> evaluate(std::span<const Extent> extents,
                           std::string_view owner) const;
  Status runLoopingGrid(const RunGrid &grid, const GpuEntry &entry,
                        int64_t programs);
  Status launch(const RunGrid &grid, const GpuEntry &entry,
                int64_t firstProgram, int64_t blocks);

  GpuStream &stream;
  /// Those of the grids still to run.
  std::span<const GpuEntry> entries;
  ReportBuffer &reports;
  std::span<const ArrayView> arguments;
  /// What extents read.
  std::vector<int64_t> values;
  std::vector<int64_t> frame;
  /// The position in `frame` of the first temporary.
  size_t firstTemporary = 0;
  std::vector<int64_t> temporaryBytes;
  bool isCancelled = false;
};

} // namespace

StepRunner::StepRunner(GpuStream &stream, std::span<const GpuEntry> entries,
                       ReportBuffer &reports, std::span<const int64_t> sizes,
                       std::span<const ArrayView> arguments)
    : stream(stream), entries(entries), reports(reports), arguments(arguments),
      values(sizes.begin(), sizes.end()), frame(gpu::NumFrameWords) {
  values.push_back(stream.chip.multiprocessors);
  frame[gpu::NumWorkers] = stream.chip.multiprocessors;
  frame[gpu::Reports] = static_cast<int64_t>(reports.getAddress());
  frame.insert(frame.end(), sizes.begin(), sizes.end());
  for (const ArrayView &argument : arguments) {
    frame.push_back(static_cast<int64_t>(getAddress(argument)));
    frame.insert(frame.end(), argument.strides.begin(), argument.strides.end());
  }
  firstTemporary = frame.size();
}

Status StepRunner::run(std::span<const GpuStep> steps) {
  for (const GpuStep &step : steps)
    if (std::holds_alternative<Allocate>(step))
      frame.push_back(0);
  for (const GpuStep &step : steps) {
    Status status =
        std::visit([&](const auto &each) { return runStep(each); }, step);
    if (!status || isCancelled)
      return status;
  }
  return {};
}

Expected<Shape> StepRunner::evaluate(std::span<const Extent> extents,
                                     std::string_view owner) const {
  Shape shape;
  for (const Extent &extent : extents) {
    Expected<int64_t> value = extent.evaluate(values);
    if (!value)
      return makeError("cannot compute an extent of ", owner, ": ",
                       value.error().message);
    shape.push_back(std::max<int64_t>(*value, 0));
  }
  return shape;
}

Status StepRunner::runStep(const Allocate &step) {
  Expected<Shape> shape = evaluate(step.shape, "a temporary");
  if (!shape)
    return shape.error();
  std::optional<int64_t> bytes = checkedProduct(*shape, step.elementBytes);
  if (!bytes)
    return makeError("a temporary of shape ", formatShape(*shape),
                     " has more bytes than 64 bits can count");
  Expected<CUdeviceptr> address = stream.allocate(*bytes, "a temporary");
  if (!address)
    return address.error();
  frame[firstTemporary + temporaryBytes.size()] =
      static_cast<int64_t>(*address);
  temporaryBytes.push_back(*bytes);
  return {};
}

Status StepRunner::runStep(const Fetch &step) {
  int64_t &value = values.emplace_back();
  if (static_cast<size_t>(step.temporary) >= temporaryBytes.size() ||
      std::cmp_less(temporaryBytes[step.temporary], sizeof(value)))
    return makeError("the launch rules read temporary ", step.temporary,
                     ", which holds no number");
  Expected<bool> hasFailed = reports.hasAssertFailed();
  if (!hasFailed)
    return hasFailed.error();
  isCancelled = *hasFailed;
  return stream.download(frame[firstTemporary + step.temporary], &value,
                         sizeof(value));
}

Status StepRunner::runStep(const RunGrid &step) {
  const GpuEntry &entry = entries.front();
  entries = entries.subspan(1);
  if (!step.extents)
    return runLoopingGrid(step, entry, INT64_MAX);

  Expected<Shape> extents = evaluate(*step.extents, "a grid");
  if (!extents)
    return extents.error();
  std::optional<int64_t> programs = checkedProduct(*extents);
  if (!programs)
    return makeError("a grid of extents ", formatShape(*extents),
                     " has more programs than 64 bits can count");
  if (step.loops && programs != 0)
    return runLoopingGrid(step, entry, *programs);
  for (int64_t done = 0, count = 1; done < *programs; ++count) {
    if (count % kMaxQueuedLaunches == 0)
      if (Status status = stream.synchronize(); !status)
        return status;
    int64_t blocks = std::min<int64_t>(*programs - done, stream.chip.maxBlocks);
    if (Status status = launch(step, entry, done, blocks); !status)
      return status;
    done += blocks;
  }
  return {};
}

Status StepRunner::runLoopingGrid(const RunGrid &grid, const GpuEntry &entry,
                                  int64_t programs) {
  int64_t clusterSize = std::max<int64_t>(grid.clusterSize, 1);
  int64_t clusters =
      std::min((programs - 1) / clusterSize + 1,
               std::min<int64_t>(entry.residentBlocks, stream.chip.maxBlocks) /
                   clusterSize);
  int64_t bytes = std::max<int64_t>(grid.workspaceBytes, 0) * clusterSize;
  if (bytes != 0)
    clusters = std::clamp<int64_t>(kMaxWorkspaceBytes / bytes, 1, clusters);

  // Where memory is short, fewer blocks do the work.
  int64_t counterBytes = grid.queued ? gpu::kBufferAlignment : 0;
  auto allocate = [&] {
    return stream.allocate(counterBytes + clusters * bytes, "workspace");
  };
  Expected<CUdeviceptr> workspace = allocate();
  while (!workspace && clusters > 1) {
    clusters /= 2;
    workspace = allocate();
  }
  if (!workspace)
    return workspace.error();
  frame[gpu::Workspace] = static_cast<int64_t>(*workspace) + counterBytes;
  Status status;
  if (grid.queued)
    status =
        stream.driver.check(stream.driver.api.memsetD8Async(
                                *workspace, 0, gpu::kWordBytes, stream.handle),
                            "reset the queue of programs");
  if (status)
    status = launch(grid, entry, 0, clusters * clusterSize);
  stream.freeLatest();
  return status;
}

Status StepRunner::launch(const RunGrid &grid, const GpuEntry &entry,
                          int64_t firstProgram, int64_t blocks) {
  frame[gpu::FirstProgram] = firstProgram;
  std::vector<cuda::CUtensorMap> maps(grid.tensorMaps.size());
  for (size_t i = 0; i < maps.size(); ++i)
    if (Status status =
            encode(stream.driver, grid.tensorMaps[i], arguments, maps[i]);
        !status)
      return status;
  // The driver copies the parameters before it returns.
  std::array<void *, 2> parameters = {frame.data(), maps.data()};
  cuda::CUresult result = stream.driver.api.launchKernel(
      entry.function, blocks, 1, 1, grid.threads, 1, 1, grid.sharedBytes,
      stream.handle, parameters.data(), nullptr);
  if (result == cuda::CUDA_SUCCESS)
    return {};
  return stream.driver.check(result, concat("launch ", grid.entry, " on ",
                                            plural(blocks, "block"), " of ",
                                            plural(grid.threads, "thread")));
}

Status kernelc::runOnGpu(const LoadedGpuVariant &code,
                         StagedArguments &arguments,
                         const CheckedLaunch &launch, GpuStream &stream) {
  Expected<std::span<const GpuEntry>> entries = code.getEntries(stream);
  if (!entries)
    return entries.error();
  ReportBuffer reports(stream, code.variant.sites);
  if (Status status = reports.allocate(); !status)
    return status;
  if (Status status = arguments.copyIn(stream); !status)
    return status;

  Status ran =
      StepRunner(stream, *entries, reports, launch.sizes, arguments.getViews())
          .run(code.variant.steps);
  // As on the CPU, the outputs hold what was written before a failure. An
  // assert that failed earlier may well be what explains a failed step.
  if (Status status = arguments.copyOut(stream); !status)
    return status;
  Status reported = reports.deliver(launch.reports);
  return reported ? ran : reported;
}
