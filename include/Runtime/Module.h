//===- Module.h - Compiled kernels ------------------------------*- C++ -*-===//

#ifndef KERNELC_RUNTIME_MODULE_H
#define KERNELC_RUNTIME_MODULE_H

#include "Runtime/Device.h"

namespace kernelc {

struct ModuleContents;

/// Compiled kernels, as a module file holds them. It is native code: load only
/// what you would run. Copies are cheap, and any thread may use one.
class Module {
public:
  static Expected<Module> load(const std::string &path);
  /// Fails on bytes that are truncated, damaged or from a later format.
  static Expected<Module> deserialize(std::string_view bytes);

  /// Replaces the file whole, or leaves it as it was.
  Status save(const std::string &path) const;
  std::string serialize() const;

  std::span<const Signature> getSignatures() const { return signatures; }
  /// The kernels as IR, which the compiler takes again.
  const std::string &getIr() const;

  /// For the kernel of that name, or the only one if `kernel` is empty. It runs
  /// the module's own code, so the device cannot be the interpreter. It may
  /// outlive the module.
  Expected<std::unique_ptr<Executable>>
  createExecutable(std::string_view kernel = "",
                   const DeviceOptions &device = {}) const;

  /// Internal.
  explicit Module(ModuleContents contents);
  /// Internal.
  const ModuleContents &getContents() const { return *contents; }

private:
  std::shared_ptr<const ModuleContents> contents;
  std::vector<Signature> signatures;
};

} // namespace kernelc

#endif // KERNELC_RUNTIME_MODULE_H
