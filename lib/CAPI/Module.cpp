//===- Module.cpp - The C API of modules ----------------------------------===//

#include "Handles.h"

using namespace kernelc;
using namespace kernelc::capi;

KernelcModule::KernelcModule(Module compiled) : module(std::move(compiled)) {
  for (const Signature &signature : module.getSignatures())
    signatures.emplace_back(signature);
}

KernelcStatus kernelcModuleLoad(const char *path, KernelcModule **module,
                                const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    KernelcModule *&result = clearResult(module, "module");
    result = new KernelcModule(take(Module::load(require(path, "path"))));
  });
}

KernelcStatus
kernelcModuleDeserialize(const void *bytes, size_t size, KernelcModule **module,
                         const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    KernelcModule *&result = clearResult(module, "module");
    std::span file = readList(static_cast<const char *>(bytes), size, "bytes");
    result = new KernelcModule(
        take(Module::deserialize({file.data(), file.size()})));
  });
}

void kernelcModuleDestroy(KernelcModule *module) { delete module; }

KernelcStatus kernelcModuleSave(const KernelcModule *module, const char *path,
                                const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    check(require(module, "module")->module.save(require(path, "path")));
  });
}

KernelcStatus
kernelcModuleSerialize(const KernelcModule *module, KernelcWriteFn write,
                       void *data,
                       const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    writeAll(write, data, require(module, "module")->module.serialize());
  });
}

size_t kernelcModuleGetNumKernels(const KernelcModule *module) {
  return module ? module->signatures.size() : 0;
}

const KernelcSignature *kernelcModuleGetSignature(const KernelcModule *module,
                                                  size_t index) {
  return module ? findItem(module->signatures, index) : nullptr;
}

const char *kernelcModuleGetIr(const KernelcModule *module) {
  return module ? module->module.getIr().c_str() : nullptr;
}
