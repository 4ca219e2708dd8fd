//===- Copies.cpp - Trials that leave the caller's arrays alone -----------===//

#include "Tuning/Tuner.h"

#include "Runtime/GpuDevice.h"

#include <algorithm>
#include <chrono>
#include <cstring>

using namespace kernelc;
using namespace kernelc::tuning;

/// No code tells addresses apart that are equal modulo this.
static constexpr int64_t kAlignment = 256;
/// Fills an output before a trial, so that no candidate passes on what an
/// earlier one wrote.
static constexpr int kUnwritten = 0x5A;

namespace {

/// The bytes from the lowest element of an array to the end of its highest.
struct Footprint {
  explicit Footprint(const ArrayView &array) : size(getByteWidth(array.type)) {
    for (size_t dim = 0; dim < array.shape.size(); ++dim) {
      int64_t reach = (array.shape[dim] - 1) * array.strides[dim] *
                      getByteWidth(array.type);
      size += std::abs(reach);
      origin -= std::min<int64_t>(reach, 0);
    }
  }

  int64_t size;
  /// Where `data` points.
  int64_t origin = 0;
};

/// Takes the place of one argument, with its strides and its alignment, since
/// those choose the variant.
class StandIn {
public:
  /// `gpu` is where it lies, if not on the host.
  static Expected<StandIn> create(const ArrayView &argument, Access access,
                                  const std::optional<GpuDevice> &gpu);

  ArrayView getView() const {
    return placeIn(onGpu ? onGpu->getView() : onHost->getView());
  }
  /// Gives it the contents that it started with.
  Status restore() const;
  Expected<Array> read() const;

  Access access;

private:
  StandIn(Access access, ArrayView layout, int64_t origin, Array initial)
      : access(access), layout(std::move(layout)), origin(origin),
        initial(std::move(initial)) {}

  ArrayView placeIn(const ArrayView &bytes) const {
    return {static_cast<std::byte *>(bytes.data) + origin, layout.type,
            layout.shape, layout.strides, bytes.gpu};
  }

  ArrayView layout;
  int64_t origin;
  // These hold bytes.
  Array initial;
  std::optional<Array> onHost;
  std::optional<GpuArray> onGpu;
};

/// The arrays that all candidates run on.
class Rig {
public:
  Status setUp(const Signature &signature, std::span<const ArrayView> arguments,
               Device device, const LaunchOptions &launch);
  bool isReady() const { return ready; }

  /// Runs `executable` on fresh arrays, and returns copies of those it wrote.
  Expected<std::vector<Array>> run(const Executable &executable) const;
  Expected<double> time(const Executable &executable) const;

private:
  Status openGpu(std::span<const ArrayView> arguments, void *stream);
  Status launch(const Executable &executable) const;

  bool ready = false;
  std::optional<GpuDevice> gpu;
  LaunchOptions options;
  std::vector<StandIn> standIns;
  std::vector<ArrayView> views;
};

} // namespace

Expected<StandIn> StandIn::create(const ArrayView &argument, Access access,
                                  const std::optional<GpuDevice> &gpu) {
  // A launch gives a GPU row-major copies of the host's arrays.
  ArrayView layout =
      gpu && !argument.gpu
          ? ArrayView::rowMajor(nullptr, argument.type, argument.shape)
          : argument;
  Footprint footprint(layout);
  auto lead = static_cast<int64_t>(
      (reinterpret_cast<uintptr_t>(layout.data) - footprint.origin) %
      kAlignment);
  Shape shape = {lead + footprint.size};
  Expected<Array> initial = Array::zeros(DType::U8, shape);
  if (!initial)
    return initial.error();
  std::span<std::byte> bytes = initial->getBytes();
  StandIn standIn(access, layout, lead + footprint.origin, std::move(*initial));

  Status status;
  if (access == Access::Out)
    std::memset(bytes.data(), layout.type == DType::Bool ? 1 : kUnwritten,
                bytes.size());
  else if (argument.gpu)
    status = gpu->download(static_cast<std::byte *>(argument.data) -
                               footprint.origin,
                           bytes.subspan(lead));
  else
    copyElements(argument, standIn.placeIn(standIn.initial.getView()));
  if (!status)
    return status.error();

  if (gpu) {
    Expected<GpuArray> memory = GpuArray::allocate(*gpu, DType::U8, shape);
    if (!memory)
      return memory.error();
    standIn.onGpu = std::move(*memory);
  } else {
    Expected<Array> memory = Array::zeros(DType::U8, shape);
    if (!memory)
      return memory.error();
    standIn.onHost = std::move(*memory);
  }
  if (status = standIn.restore(); !status)
    return status.error();
  return standIn;
}

Status StandIn::restore() const {
  if (onGpu)
    return onGpu->copyFrom(initial.getView());
  copyElements(initial.getView(), onHost->getView());
  return {};
}

Expected<Array> StandIn::read() const {
  if (!onGpu)
    return Array::copyOf(getView());
  Expected<Array> bytes = Array::zeros(DType::U8, onGpu->getView().shape);
  if (!bytes)
    return bytes;
  if (Status status = onGpu->copyTo(bytes->getView()); !status)
    return status.error();
  return Array::copyOf(placeIn(bytes->getView()));
}

Status Rig::openGpu(std::span<const ArrayView> arguments, void *stream) {
  Expected<GpuDevice> device = GpuDevice::open(Device::Cuda);
  if (!device)
    return device.error();
  for (const ArrayView &argument : arguments)
    if (argument.gpu)
      device->ordinal = argument.gpu;
  gpu = std::move(*device);
  // Trials take the default stream, and the caller's may still be writing.
  return gpu->synchronize(gpu->ordinal, stream);
}

Status Rig::setUp(const Signature &signature,
                  std::span<const ArrayView> arguments, Device device,
                  const LaunchOptions &launch) {
  *this = Rig();
  if (auto sizes = signature.bindSizes(arguments); !sizes)
    return sizes.error();
  if (device == Device::Cuda) {
    if (Status status = openGpu(arguments, launch.stream); !status)
      return status;
  } else if (std::ranges::any_of(arguments, [](auto &a) { return !!a.gpu; })) {
    return Error{"an array on a GPU needs the device cuda"};
  }
  options = {.threads = launch.threads,
             .threadPool = launch.threadPool,
             .print = [](std::string_view) {}};

  for (size_t i = 0; i < arguments.size(); ++i) {
    const ArrayView &argument = arguments[i];
    Access access = signature.parameters[i].access;
    if (argument.getNumElements() == 0 ||
        (access == Access::In && !gpu == !argument.gpu)) {
      views.push_back(argument);
      continue;
    }
    Expected<StandIn> standIn = StandIn::create(argument, access, gpu);
    if (!standIn)
      return standIn.error();
    views.push_back(standIns.emplace_back(std::move(*standIn)).getView());
  }
  // One array on the host, even an empty one, would make a launch stage it.
  if (!standIns.empty())
    for (ArrayView &view : views)
      view.gpu = standIns.front().getView().gpu;
  ready = true;
  return {};
}

Status Rig::launch(const Executable &executable) const {
  Status status = executable.launch(views, options);
  return status && gpu ? gpu->synchronize(gpu->ordinal) : status;
}

Expected<std::vector<Array>> Rig::run(const Executable &executable) const {
  for (const StandIn &standIn : standIns)
    if (standIn.access != Access::In)
      if (Status status = standIn.restore(); !status)
        return status.error();
  if (Status status = launch(executable); !status)
    return status.error();

  std::vector<Array> outputs;
  for (const StandIn &standIn : standIns) {
    if (standIn.access == Access::In)
      continue;
    Expected<Array> output = standIn.read();
    if (!output)
      return output.error();
    outputs.push_back(std::move(*output));
  }
  return outputs;
}

Expected<double> Rig::time(const Executable &executable) const {
  for (const StandIn &standIn : standIns)
    if (standIn.access == Access::InOut)
      if (Status status = standIn.restore(); !status)
        return status.error();
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  if (Status status = launch(executable); !status)
    return status.error();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

StartFn tuning::launchOnCopies(BuildFn build,
                               std::span<const ArrayView> arguments,
                               Device device, const LaunchOptions &options) {
  return [=, build = std::move(build), rig = std::make_shared<Rig>()](
             const Choice &choice) -> Expected<Trial> {
    Expected<std::shared_ptr<const Executable>> built = build(choice);
    if (!built)
      return built.error();
    std::shared_ptr<const Executable> executable = std::move(*built);
    if (!rig->isReady())
      if (Status status = rig->setUp(executable->getSignature(), arguments,
                                     device, options);
          !status)
        return status.error();
    Expected<std::vector<Array>> outputs = rig->run(*executable);
    if (!outputs)
      return outputs.error();
    return Trial{std::move(*outputs), [=] { return rig->time(*executable); }};
  };
}
