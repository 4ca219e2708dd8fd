//===- ModuleContents.h - What a module file holds --------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_MODULECONTENTS_H
#define KERNELC_RUNTIME_MODULECONTENTS_H

#include "Runtime/CodeImage.h"
#include "Runtime/CpuTarget.h"
#include "Runtime/GpuCode.h"
#include "Runtime/Report.h"
#include "Runtime/Signature.h"

namespace kernelc {

/// A condition on the arguments of a launch. Module files store these numbers.
enum class LaunchPredicate : uint8_t {
  /// The last dimension of every argument has stride 1 or at most one element.
  UnitStride,
};

/// What a variant is built for.
struct VariantSpec {
  std::string architecture{getHostArchitecture()};
  CpuIsa isa = CpuIsa::Generic;
  /// The variant serves only launches that meet all of these.
  std::vector<LaunchPredicate> predicates;
  /// The code reports every `kernel.trace_value`. Set it for a kernel that has
  /// none, so that one variant serves launches with and without a trace.
  bool traced = false;

  bool assumes(LaunchPredicate predicate) const;
  bool operator==(const VariantSpec &) const = default;
};

/// Native CPU code for one kernel.
struct Variant {
  VariantSpec spec;
  /// Indexed by the `site` that the code reports.
  std::vector<ReportSite> sites;
  CodeImage image;
};

struct CompiledKernel {
  Signature signature;
  std::vector<Variant> variants;
  std::vector<GpuVariant> gpuVariants;
};

struct ModuleContents {
  static constexpr uint32_t kFormatVersion = 1;

  /// The kernels as text, for the interpreter and for further variants.
  std::string ir;
  std::vector<CompiledKernel> kernels;

  /// Whether `bytes` starts as a module file does, however soon it ends.
  static bool isModuleFile(std::string_view bytes);

  /// Fails on bytes that are truncated, damaged or of another format version.
  static Expected<ModuleContents> deserialize(std::string_view bytes);
  std::string serialize() const;

  static Expected<ModuleContents> load(const std::string &path);
  /// Replaces the file whole, or leaves it as it was.
  Status save(const std::string &path) const;

  /// The kernel of that name, or the only one if `name` is empty.
  Expected<const CompiledKernel *> findKernel(std::string_view name) const;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_MODULECONTENTS_H
