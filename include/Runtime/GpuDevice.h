//===- GpuDevice.h - Real and simulated GPUs, and their arrays --*- C++ -*-===//
//
// A `stream` here is a CUstream, or null for the default stream.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_RUNTIME_GPUDEVICE_H
#define KERNELC_RUNTIME_GPUDEVICE_H

#include "Runtime/Device.h"
#include "Runtime/GpuTarget.h"

namespace kernelc {

class GpuDriver;

struct GpuDevice {
  /// `device` must run PTX. Fails if there is no driver, or no GPU that serves.
  static Expected<GpuDevice> open(Device device);

  /// The best target for a launch on host arrays from this thread.
  Expected<GpuTarget> getTarget() const;

  /// The name of the GPU that `getTarget` is for, such as "NVIDIA A100".
  Expected<std::string> getModel() const;

  /// Internal. Copies from the memory of that GPU, on the default stream, and
  /// waits.
  Status download(const void *from, std::span<std::byte> to) const;

  /// Waits for the work queued on `stream`.
  Status synchronize(std::optional<int> gpu = {}, void *stream = nullptr) const;

  /// Internal.
  std::shared_ptr<GpuDriver> driver;
  /// The only GPU to use. Without it, each launch finds its own.
  std::optional<int> ordinal;
  /// Internal. It takes the place of `KERNELC_SIM_SEED`.
  std::optional<uint64_t> seed;
};

/// A row-major array that owns its memory on a GPU.
class GpuArray {
public:
  /// It has any contents, and lies on the GPU that a launch would take unless
  /// `gpu` names one.
  static Expected<GpuArray> allocate(const GpuDevice &device, DType type,
                                     Shape shape, std::optional<int> gpu = {});

  const ArrayView &getView() const { return view; }

  // These copy on the default stream, and wait. `host` has the array's type and
  // shape.
  Status copyFrom(const ArrayView &host) const;
  Status copyTo(const ArrayView &host) const;

private:
  GpuArray() = default;

  GpuDevice device;
  ArrayView view;
  /// Frees the memory, once the GPU has finished all its work.
  std::shared_ptr<void> owner;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_GPUDEVICE_H
