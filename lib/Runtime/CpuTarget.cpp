//===- CpuTarget.cpp - Architectures and instruction sets -----------------===//

#include "Runtime/CpuTarget.h"

#include "CpuFeatures.h"
#include "Settings.h"
#include "Support.h"

#include <algorithm>
#include <array>
#include <vector>

using namespace kernelc;

static constexpr std::array<std::string_view, 4> kIsaNames = {
    "generic", "avx2", "avx512", "avx512bf16"};

std::string_view kernelc::getName(CpuIsa isa) {
  return kIsaNames[static_cast<size_t>(isa)];
}

Expected<CpuIsa> kernelc::parseCpuIsa(std::string_view name) {
  const auto *found = std::ranges::find(kIsaNames, name);
  if (found == kIsaNames.end())
    return makeError("unknown CPU instruction set '", name,
                     "'; expected one of ", join(kIsaNames));
  return static_cast<CpuIsa>(found - kIsaNames.begin());
}

std::string_view kernelc::getHostArchitecture() {
#if defined(__x86_64__)
  return "x86_64";
#elif defined(__aarch64__)
  return "aarch64";
#elif defined(__riscv) && __riscv_xlen == 64
  return "riscv64";
#elif defined(__powerpc64__)
  return "powerpc64le";
#elif defined(__loongarch64)
  return "loongarch64";
#else
  return "unknown";
#endif
}

namespace {
struct Feature {
  std::string_view name;
  CpuIsa level;
  bool present;
};
} // namespace

// The builtin counts a vector feature only if the operating system saves its
// registers.
#if defined(__x86_64__)
#define FEATURE(name, level)                                                   \
  Feature{name, CpuIsa::level, __builtin_cpu_supports(name) != 0}
#else
#define FEATURE(name, level)                                                   \
  Feature { name, CpuIsa::level, false }
#endif

/// In order of level.
static auto detectFeatures() {
  return std::array{
      FEATURE("sse3", Avx2),
      FEATURE("ssse3", Avx2),
      FEATURE("sse4.1", Avx2),
      FEATURE("sse4.2", Avx2),
      FEATURE("popcnt", Avx2),
      FEATURE("avx", Avx2),
      FEATURE("avx2", Avx2),
      FEATURE("bmi", Avx2),
      FEATURE("bmi2", Avx2),
      FEATURE("f16c", Avx2),
      FEATURE("fma", Avx2),
      FEATURE("lzcnt", Avx2),
      FEATURE("movbe", Avx2),
      FEATURE("avx512f", Avx512),
      FEATURE("avx512bw", Avx512),
      FEATURE("avx512cd", Avx512),
      FEATURE("avx512dq", Avx512),
      FEATURE("avx512vl", Avx512),
      FEATURE("avx512vnni", Avx512Bf16),
      FEATURE("avx512bf16", Avx512Bf16),
  };
}
#undef FEATURE

static CpuIsa detectIsa() {
  for (const Feature &feature : detectFeatures())
    if (!feature.present)
      return static_cast<CpuIsa>(static_cast<int>(feature.level) - 1);
  return CpuIsa::Avx512Bf16;
}

Expected<CpuIsa> kernelc::getUsableCpuIsa(std::optional<CpuIsa> cap) {
  CpuIsa isa = std::min(detectIsa(), cap.value_or(CpuIsa::Avx512Bf16));
  std::string variable = readSetting("KERNELC_CPU_ISA");
  if (variable.empty())
    return isa;
  Expected<CpuIsa> limit = parseCpuIsa(variable);
  if (!limit)
    return makeError("KERNELC_CPU_ISA: ", limit.error().message);
  return std::min(isa, *limit);
}

std::string kernelc::describeMissingFeatures(CpuIsa needed, CpuIsa usable) {
  bool capped = usable < detectIsa();
  std::vector<std::string_view> missing;
  for (const Feature &feature : detectFeatures())
    if (feature.level <= needed && feature.level > usable &&
        (capped || !feature.present))
      missing.push_back(feature.name);
  return concat(
      join(missing),
      capped ? concat(" (the host is capped at ", getName(usable), ")") : "");
}
