//===- Device.cpp - Where a kernel can run --------------------------------===//

#include "Runtime/Device.h"

#include "Support.h"

#include <algorithm>
#include <array>

using namespace kernelc;

static constexpr std::array<std::string_view, 5> kNames = {
    "cpu", "interp", "cuda", "sim:sm_80", "sim:sm_90a"};

std::string_view kernelc::getName(Device device) {
  return kNames[static_cast<size_t>(device)];
}

Expected<Device> kernelc::parseDevice(std::string_view name) {
  const auto *found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    return makeError("unknown device '", name, "': expected one of ",
                     join(kNames));
  return static_cast<Device>(found - kNames.begin());
}
