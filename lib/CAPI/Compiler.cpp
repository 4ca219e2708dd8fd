//===- Compiler.cpp - The C API of the compiler ---------------------------===//

#include "kernelc-c/Compiler.h"

#include "Compiler/Compiler.h"
#include "Handles.h"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>

using namespace kernelc;
using namespace kernelc::capi;

static KernelSource parse(const char *ir, size_t size, const char *name) {
  std::span text = readList(ir, size, "ir");
  return take(KernelSource::parse({text.data(), text.size()},
                                  std::string(readText(name, "<ir>"))));
}

/// A launch may compile after the program has changed its folder.
static std::string makeAbsolute(std::string_view folder) {
  if (folder.empty() || folder.starts_with('/'))
    return std::string(folder);
  std::unique_ptr<char, void (*)(void *)> current(getcwd(nullptr, 0), free);
  if (!current)
    check(makeError("cannot find the cache folder ", folder, ": ",
                    describeErrno(errno)));
  return concat(current.get(), "/", folder);
}

static CompileOptions makeOptions(const char *cacheFolder,
                                  const KernelcDiagnosticHandler *diagnostics) {
  CompileOptions options{.cache = {makeAbsolute(readText(cacheFolder))}};
  if (diagnostics && diagnostics->receive)
    options.onRemark = [diagnostics](std::string_view remark) {
      deliver(diagnostics, KernelcSeverityRemark, std::string(remark).c_str());
    };
  return options;
}

static std::vector<std::string> splitAtCommas(std::string_view list) {
  std::vector<std::string> items;
  for (size_t start = 0; !list.empty() && start <= list.size();) {
    size_t end = std::min(list.find(',', start), list.size());
    items.emplace_back(list.substr(start, end - start));
    start = end + 1;
  }
  return items;
}

static ModuleOptions readTargets(const KernelcCompileOptions &given) {
  checkFlags(given.flags, KernelcCompileTrace);
  ModuleOptions targets;
  targets.architecture = readText(given.cpuArch, getHostArchitecture());
  targets.trace = given.flags & KernelcCompileTrace;
  check(targets.setTargets(splitAtCommas(readText(given.targets, "cpu"))));
  for (const std::string &name : splitAtCommas(readText(given.cpuIsas)))
    targets.isas.push_back(take(parseCpuIsa(name)));
  return targets;
}

KernelcStatus kernelcCompile(const char *ir, size_t size,
                             const KernelcCompileOptions *options,
                             KernelcModule **module,
                             const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    KernelcModule *&result = clearResult(module, "module");
    KernelcCompileOptions given = readOptions(options);
    ModuleOptions targets = readTargets(given);
    KernelSource source = parse(ir, size, given.sourceName);
    result = new KernelcModule(take(source.compileModule(
        std::move(targets), makeOptions(given.cacheFolder, diagnostics))));
  });
}

KernelcStatus kernelcJit(const char *ir, size_t size,
                         const KernelcJitOptions *options,
                         KernelcExecutable **executable,
                         const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    KernelcExecutable *&result = clearResult(executable, "executable");
    KernelcJitOptions given = readOptions(options);
    DeviceOptions device{take(parseDevice(readText(given.device, "cpu")))};
    KernelSource source = parse(ir, size, given.sourceName);
    // With `compileNow` no later variant makes remarks, so `diagnostics` is not
    // kept.
    CompileOptions settings = makeOptions(given.cacheFolder, diagnostics);
    settings.compileNow = true;
    result = new KernelcExecutable(take(
        source.createExecutable(readText(given.kernel), device, settings)));
  });
}
