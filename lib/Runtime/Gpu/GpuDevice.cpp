//===- GpuDevice.cpp - Real and simulated GPUs, and their arrays ----------===//

#include "Runtime/GpuDevice.h"

#include "../ProcessState.h"
#include "../Settings.h"
#include "../Support.h"
#include "Runtime/GpuExecutable.h"
#include "Stream.h"

using namespace kernelc;

namespace {
/// By path. A failure is not kept, since a later attempt may succeed.
struct LoadedDrivers {
  std::map<std::string, std::shared_ptr<GpuDriver>> drivers;
};
} // namespace

static Expected<GpuDevice> openCuda() {
  std::string path = readSetting("KERNELC_CUDA_DRIVER", "libcuda.so.1");
  ProcessState<LoadedDrivers> loaded;
  std::shared_ptr<GpuDriver> &driver = loaded->drivers[path];
  if (!driver) {
    Expected<std::shared_ptr<GpuDriver>> opened = GpuDriver::load(path);
    if (!opened)
      return opened.error();
    driver = *opened;
  }
  return GpuDevice{driver};
}

Expected<GpuDevice> GpuDevice::open(Device device) {
  if (!runsPtx(device))
    return makeError("the device ", getName(device), " is no GPU");
  if (device == Device::Cuda)
    return openCuda();
  return openSimulator(device == Device::SimSm80 ? GpuTarget::Sm80
                                                 : GpuTarget::Sm90a);
}

Expected<GpuDevice> kernelc::openGpu(const DeviceOptions &options) {
  Expected<GpuDevice> gpu = GpuDevice::open(options.device);
  if (gpu)
    gpu->seed = options.simulatorSeed;
  return gpu;
}

Expected<GpuTarget> GpuDevice::getTarget() const {
  Expected<const GpuChip *> chip = driver->findChip(ordinal);
  if (!chip)
    return chip.error();
  Expected<std::vector<GpuTarget>> targets = driver->listTargets(**chip);
  if (!targets)
    return targets.error();
  return targets->front();
}

Expected<std::string> GpuDevice::getModel() const {
  Expected<const GpuChip *> chip = driver->findChip(ordinal);
  if (!chip)
    return chip.error();
  return (*chip)->name;
}

Status GpuDevice::download(const void *from, std::span<std::byte> to) const {
  return driver->withStream(*this, ordinal, nullptr, [&](GpuStream &stream) {
    return stream.download(reinterpret_cast<uintptr_t>(from), to.data(),
                           to.size());
  });
}

Status GpuDevice::synchronize(std::optional<int> gpu, void *stream) const {
  return driver->withStream(*this, gpu, stream, &GpuStream::synchronize);
}

Expected<GpuArray> GpuArray::allocate(const GpuDevice &device, DType type,
                                      Shape shape, std::optional<int> gpu) {
  std::string action =
      concat("allocate an array of ", formatShape(shape), " ", getName(type));
  std::optional<int64_t> bytes = checkedProduct(shape, getByteWidth(type));
  if (!bytes)
    return makeError("cannot ", action, ": its size is out of range");

  GpuArray array;
  array.device = device;
  array.view = ArrayView::rowMajor(nullptr, type, std::move(shape));
  // The array outlives any stream, so its memory is not stream-ordered.
  auto allocate = [&](GpuStream &stream) -> Status {
    array.view.gpu = stream.chip.ordinal;
    if (bytes == 0)
      return {};
    std::shared_ptr<GpuDriver> driver = device.driver;
    driver->releaseRetired(stream.context);
    cuda::CUdeviceptr address = 0;
    if (cuda::CUresult result = driver->api.memAlloc(&address, *bytes))
      return driver->check(result, action + " on " + stream.chip.describe());
    array.view.data = toPointer(address);
    array.owner.reset(array.view.data,
                      [driver, address, context = stream.context](void *) {
                        driver->retire(context, [free = driver->api.memFree,
                                                 address] { free(address); });
                      });
    return {};
  };
  if (Status status = device.driver->withStream(device, gpu, nullptr, allocate);
      !status)
    return status.error();
  return array;
}

Status GpuArray::copyFrom(const ArrayView &host) const {
  return device.driver->withStream(
      device, view.gpu, nullptr,
      [&](GpuStream &stream) { return stream.upload(host, getAddress(view)); });
}

Status GpuArray::copyTo(const ArrayView &host) const {
  return device.driver->withStream(
      device, view.gpu, nullptr, [&](GpuStream &stream) {
        return stream.download(getAddress(view), host);
      });
}
