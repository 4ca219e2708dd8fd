//===- CompilerModule.cpp - The extension module kernelc._compiler --------===//

#include "BuilderBindings.h"
#include "Compiler/Compiler.h"
#include "Errors.h"
#include "Handles.h"
#include "MaskBindings.h"
#include "Ops.h"
#include "TuningBindings.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace kernelc;
using namespace kernelc::python;

/// With `logRemark`, a GPU's code waits for the first launch.
static Expected<ExecutableHandle> compileKernel(const KernelSource &source,
                                                std::string_view name,
                                                std::string_view deviceName,
                                                RemarkFn logRemark = nullptr) {
  Expected<Device> device = parseDevice(deviceName);
  if (!device)
    return device.error();
  Expected<CompileOptions> options = CompileOptions::fromEnvironment();
  if (!options)
    return options.error();

  ExecutableHandle handle{.device = *device};
  // Only the shapes of a launch tell which variant a GPU needs.
  options->compileNow = !logRemark || !runsPtx(*device);
  options->onRemark = logRemark;
  if (options->compileNow)
    options->onRemark = [&](std::string_view remark) {
      handle.remarks.emplace_back(remark);
    };
  auto executable = source.createExecutable(name, {*device}, *options);
  if (!executable)
    return executable.error();
  handle.executable = std::move(*executable);
  return handle;
}

static Expected<ExecutableHandle>
compileText(std::string_view ir, std::string_view device, RemarkFn logRemark) {
  Expected<KernelSource> source = KernelSource::parse(ir, "<kernel>");
  if (!source)
    return source.error();
  return compileKernel(*source, "", device, logRemark);
}

static std::vector<ExecutableHandle> compileAll(const KernelSource &source,
                                                const std::string &device) {
  std::vector<ExecutableHandle> handles;
  for (const Signature &signature : source.getSignatures())
    handles.push_back(checkWithoutGil(kCompileError, [&] {
      return compileKernel(source, signature.name, device);
    }));
  return handles;
}

/// The only kernel of `source`. Each variant waits for a launch that needs it.
static ExecutableHandle prepare(const KernelSource &source,
                                const std::string &device,
                                const std::string &isa, uint64_t seed) {
  DeviceOptions where{.device = check(kCompileError, parseDevice(device)),
                      .simulatorSeed = seed};
  if (!isa.empty())
    where.maxIsa = check(kCompileError, parseCpuIsa(isa));
  CompileOptions options =
      check(kCompileError, CompileOptions::fromEnvironment());
  return {.executable =
              check(kCompileError, source.createExecutable("", where, options)),
          .device = where.device};
}

static void save(const KernelSource &source, const std::filesystem::path &path,
                 const std::vector<std::string> &targets,
                 const std::vector<std::string> &isas) {
  // A loaded module has no compiler to build a traced variant later.
  ModuleOptions options{.trace = true};
  check(kCompileError, options.setTargets(targets));
  for (const std::string &isa : isas)
    options.isas.push_back(check(kCompileError, parseCpuIsa(isa)));
  CompileOptions settings =
      check(kCompileError, CompileOptions::fromEnvironment());
  Module module = checkWithoutGil(
      kCompileError, [&] { return source.compileModule(options, settings); });
  checkWithoutGil(kModuleFileError, [&] { return module.save(path); });
}

NB_MODULE(_compiler, module) {
  // It has the classes of the handles.
  nb::module_::import_("kernelc._runtime");

  nb::class_<KernelSource>(module, "Source")
      .def_static("parse",
                  [](const std::string &text, const std::string &name) {
                    return checkWithoutGil(kCompileError, [&] {
                      return KernelSource::parse(text, name);
                    });
                  })
      .def_static("load",
                  [](const std::filesystem::path &path) {
                    return checkWithoutGil(kCompileError, [&] {
                      return KernelSource::load(path);
                    });
                  })
      .def("compile", compileAll)
      .def("prepare", prepare)
      .def("save", save);
  module.def("get_handle", [] { return CompilerHandle{compileText}; });
  module.def("get_library", [] {
    return LibraryHandle{ops::findOp, ops::inferOutputs, ops::run};
  });
  module.def("count_library_kernels", ops::getNumBuiltKernels);
  bindBuilder(module);
  bindMasks(module);
  bindTuning(module);
}
