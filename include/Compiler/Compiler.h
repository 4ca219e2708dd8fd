//===- Compiler.h - Kernel IR in, modules and executables out ---*- C++ -*-===//
//
// An error about the IR is a whole diagnostic: "file:line:column: error: ...",
// then the source line and any notes.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_COMPILER_COMPILER_H
#define KERNELC_COMPILER_COMPILER_H

#include "Runtime/GpuTarget.h"
#include "Runtime/Module.h"

#include <memory>
#include <set>

namespace mlir::kernel {
class FuncOp;
} // namespace mlir::kernel

namespace kernelc {

namespace builder {
class Kernel;
} // namespace builder

struct Switches;

/// Compiled code that is kept on disk. See docs/cache.md.
struct CacheOptions {
  /// Empty for no cache.
  std::string folder;
  /// Beyond this, the entries that were used longest ago are removed.
  uint64_t maxBytes = uint64_t{256} << 20;
};

struct CompileOptions {
  /// The cache and the dump folder that the environment asks for, which by
  /// default is the user's cache. Fails on a setting that makes no sense.
  static Expected<CompileOptions> fromEnvironment();

  /// Receives each remark or warning as a whole diagnostic, without a final
  /// newline, on the thread that asked for the code.
  std::function<void(std::string_view)> onRemark;
  CacheOptions cache;
  /// If not empty, receives the IR of each stage.
  std::string dumpFolder;
  /// `createExecutable` compiles at once the variant that most launches take,
  /// so that its errors show. Only that one makes remarks then.
  bool compileNow = false;
  /// Internal.
  std::shared_ptr<const Switches> switches;
};

/// Which variants a module gets: for each CPU level and GPU target, the one for
/// contiguous or aligned arrays and the general one.
struct ModuleOptions {
  /// Sets `cpu` and `gpuTargets` from "cpu", "sm_80" and "sm_90a".
  Status setTargets(std::span<const std::string> names);

  std::string architecture{getHostArchitecture()};
  /// Empty for every level of the architecture, so that any host runs it.
  std::vector<CpuIsa> isas;
  /// Add variants that report `kernel.trace_value`.
  bool trace = false;
  bool cpu = true;
  std::set<GpuTarget> gpuTargets;
};

/// One or more verified kernels. Copies are cheap, any thread may use one, and
/// what it creates may outlive it.
class KernelSource {
public:
  /// `name` stands for the file in locations.
  static Expected<KernelSource> parse(std::string_view text, std::string name);
  /// The file holds IR or a module.
  static Expected<KernelSource> load(const std::string &path);
  /// The IR that a module carries, with its original locations.
  static Expected<KernelSource> fromModule(const Module &module);

  std::span<const Signature> getSignatures() const { return signatures; }
  /// As it was parsed, with any kernels that `select` has left out.
  const std::string &getText() const { return *text; }
  const std::string &getName() const { return name; }

  /// The kernel of that name alone, or the only one if `kernel` is empty.
  Expected<KernelSource> select(std::string_view kernel) const;

  /// Compiles every kernel ahead of time.
  Expected<Module> compileModule(ModuleOptions moduleOptions = {},
                                 const CompileOptions &options = {}) const;

  /// `kernel` is as for `select`. Each variant is compiled by the first launch
  /// that needs it.
  Expected<std::unique_ptr<Executable>>
  createExecutable(std::string_view kernel = "",
                   const DeviceOptions &device = {},
                   const CompileOptions &options = {}) const;

private:
  friend class builder::Kernel;
  KernelSource() = default;

  /// `parse`, for the text of a verified `kernel` that is still at hand.
  static Expected<KernelSource> fromKernel(mlir::kernel::FuncOp kernel,
                                           std::string text, std::string name);

  std::shared_ptr<const std::string> text;
  std::string name;
  /// The selected kernels. The text may hold more.
  std::vector<Signature> signatures;
};

} // namespace kernelc

#endif // KERNELC_COMPILER_COMPILER_H
