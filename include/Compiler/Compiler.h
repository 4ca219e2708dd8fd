//===- Compiler.h - Kernel IR in, modules and executables out ---*- C++ -*-===//
//
// An error about the IR is a whole diagnostic: "file:line:column: error: ...",
// then the source line and any notes.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_COMPILER_COMPILER_H
#define KERNELC_COMPILER_COMPILER_H

#include "Compiler/HopperOptions.h"
#include "Runtime/Device.h"

#include <memory>
#include <set>

namespace mlir::kernel {
class FuncOp;
class Interpreter;
} // namespace mlir::kernel

namespace kernelc {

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
  /// For tests: shape the code for the vector width and register count of this
  /// level, whichever level's instructions it uses.
  std::optional<CpuIsa> vectorShape;
  HopperOptions hopper;
  CacheOptions cache;
  /// If not empty, receives the IR of each stage.
  std::string dumpFolder;
};

/// Which variants a module gets: for each CPU level and GPU target, the one for
/// contiguous or aligned arrays and the general one.
struct ModuleOptions {
  /// Sets `cpu` and `gpuTargets` from "cpu", "sm_80" and "sm_90a".
  Status setTargets(std::span<const std::string> names);

  std::string architecture{getHostArchitecture()};
  /// Empty for `getDefaultCpuIsa(architecture)`.
  std::vector<CpuIsa> isas;
  /// Add variants that report `kernel.trace_value`.
  bool trace = false;
  bool cpu = true;
  std::set<GpuTarget> gpuTargets;
};

/// Where an executable runs.
struct DeviceOptions {
  Device device = Device::Cpu;
  /// For `cpu`: behave as if the host had no level above this.
  std::optional<CpuIsa> maxIsa;
  /// For a simulated GPU: the order of its blocks and warps.
  std::optional<uint64_t> seed;
  /// From IR, compile at once the variant that most launches take, so that its
  /// errors show. Only that one makes remarks then.
  bool compileNow = false;
};

/// What a tool shows: a diagnostic as it is, so that editors find its location,
/// and any other error after "TOOL: error: ".
std::string formatError(std::string_view tool, const Error &error);

enum class CodeText : uint8_t { LLVM, Assembly };

/// The best usable level for the host's architecture, and generic for another.
Expected<CpuIsa> getDefaultCpuIsa(std::string_view architecture);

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
  /// `parse`, for the text of a verified `kernel` that is still at hand.
  static Expected<KernelSource> fromKernel(mlir::kernel::FuncOp kernel,
                                           std::string text, std::string name);

  std::span<const Signature> getSignatures() const { return signatures; }

  /// The kernel of that name alone, or the only one if `kernel` is empty.
  Expected<KernelSource> select(std::string_view kernel) const;

  /// Compiles every kernel ahead of time.
  Expected<Module> compileModule(ModuleOptions moduleOptions = {},
                                 const CompileOptions &options = {}) const;

  /// One variant of every kernel, as text.
  Expected<std::string> compileToText(CodeText format, const VariantSpec &spec,
                                      const CompileOptions &options = {}) const;
  Expected<std::string> compileToPtx(const GpuVariantSpec &spec,
                                     const CompileOptions &options = {}) const;
  /// That PTX, assembled by `ptxas`.
  Expected<std::string>
  compileToCubin(const GpuVariantSpec &spec,
                 const CompileOptions &options = {}) const;

  // In what follows, `kernel` is as for `select`.

  Expected<Variant> compileVariant(std::string_view kernel,
                                   const VariantSpec &spec,
                                   const CompileOptions &options = {}) const;
  Expected<GpuVariant>
  compileGpuVariant(std::string_view kernel, const GpuVariantSpec &spec,
                    const CompileOptions &options = {}) const;

  /// Each variant is compiled by the first launch that needs it.
  Expected<std::unique_ptr<Executable>>
  createExecutable(std::string_view kernel, const DeviceOptions &device = {},
                   const CompileOptions &options = {}) const;

  /// Device `interp`, as its own class. Callers include
  /// "Interpreter/Interpreter.h".
  Expected<std::unique_ptr<mlir::kernel::Interpreter>>
  createInterpreter(std::string_view kernel,
                    const CompileOptions &options = {}) const;

  /// A hash of the text, its name and the selection.
  std::string getDigest() const;

private:
  KernelSource() = default;

  std::shared_ptr<const std::string> text;
  std::string name;
  /// The selected kernels. The text may hold more.
  std::vector<Signature> signatures;
};

/// For a kernel of a compiled module. A variant that the module lacks, such as
/// a traced one, is compiled from its IR, but only for a level or target that
/// the module has: code that the device cannot run is an error.
Expected<std::unique_ptr<Executable>>
createExecutable(const Module &module, std::string_view kernel,
                 const DeviceOptions &device = {},
                 const CompileOptions &options = {});

} // namespace kernelc

#endif // KERNELC_COMPILER_COMPILER_H
