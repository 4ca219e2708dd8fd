//===- HopperOptions.cpp - Switches for the sm_90a target -----------------===//

#include "Compiler/HopperOptions.h"

#include "llvm/ADT/StringExtras.h"

namespace kernelc {

/// In the order of `HopperStep`.
static constexpr std::array<llvm::StringLiteral, 7> kStepNames = {
    "wgmma",      "tma",      "producer", "overlap",
    "persistent", "epilogue", "multicast"};

Status HopperOptions::switchOff(std::string_view names) {
  for (llvm::StringRef name : llvm::split(names, ',')) {
    const auto *found = llvm::find(kStepNames, name);
    if (found != kStepNames.end())
      off.insert(static_cast<HopperStep>(found - kStepNames.begin()));
    else if (!name.empty())
      return Error{"unknown step '" + name.str() + "': expected some of " +
                   llvm::join(kStepNames, ",")};
  }
  return {};
}

std::string HopperOptions::getSuffix() const {
  std::string suffix;
  for (HopperStep step : off)
    suffix += "-no-" + kStepNames[static_cast<size_t>(step)].str();
  if (waitSeconds > 0)
    suffix += "-wait-" + std::to_string(waitSeconds);
  return suffix;
}

} // namespace kernelc
