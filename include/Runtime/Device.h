//===- Device.h - Where a kernel can run ------------------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_DEVICE_H
#define KERNELC_RUNTIME_DEVICE_H

#include "Runtime/CpuTarget.h"
#include "Runtime/Executable.h"

namespace kernelc {

enum class Device : uint8_t { Cpu, Interpreter, Cuda, SimSm80, SimSm90a };

/// "cpu", "interp", "cuda", "sim:sm_80" or "sim:sm_90a".
std::string_view getName(Device device);
Expected<Device> parseDevice(std::string_view name);

constexpr bool isSimulated(Device device) {
  return device == Device::SimSm80 || device == Device::SimSm90a;
}

constexpr bool runsPtx(Device device) {
  return device == Device::Cuda || isSimulated(device);
}

/// Where an executable runs.
struct DeviceOptions {
  Device device = Device::Cpu;
  /// For `cpu`: behave as if the host had no level above this.
  std::optional<CpuIsa> maxIsa;
  /// For a simulated GPU: the order of its blocks and warps.
  std::optional<uint64_t> simulatorSeed;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_DEVICE_H
