//===- RuntimeModule.cpp - The extension module kernelc._runtime ----------===//

#include "Arrays.h"
#include "Errors.h"
#include "Handles.h"
#include "Ops.h"
#include "Reports.h"
#include "Runtime/File.h"
#include "Runtime/Module.h"
#include "XlaHandler.h"

#include <bit>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace kernelc;
using namespace kernelc::python;

namespace {
/// The arguments of one launch.
class Arguments {
public:
  /// `placement` is a `kernelc._cuda.Placement`, or None for host arrays alone.
  Arguments(const Signature &signature, nb::handle placement)
      : views(signature.parameters.size()), signature(signature),
        placement(placement) {
    owners.reserve(views.size());
    if (placement.is_none())
      return;
    stream =
        std::bit_cast<void *>(nb::cast<uintptr_t>(placement.attr("stream")));
    if (nb::cast<bool>(placement.attr("joins_library")))
      return;
    device = check(kLaunchError, GpuDevice::open(Device::Cuda));
    gpu = nb::cast<int>(placement.attr("gpu"));
  }

  void borrow(size_t i, nb::handle object) {
    nb::object exported =
        placement.is_none() ? nb::none() : placement.attr("export")(object);
    bool isOnGpu = !exported.is_none();
    PythonArray array = importArray(isOnGpu ? exported : object, signature,
                                    signature.parameters[i], isOnGpu);
    views[i] = std::move(array.view);
    owners.push_back(std::move(array.owner));
  }

  nb::object allocate(size_t i, Shape shape, bool asNumPy) {
    DType type = signature.parameters[i].type;
    if (!placement.is_none() && !device) {
      nb::object object =
          placement.attr("allocate")(shape, decode(getName(type)));
      borrow(i, object);
      return object;
    }
    NewArray array =
        device ? allocateGpuArray(*device, gpu, type, std::move(shape))
               : allocateArray(type, std::move(shape), asNumPy);
    views[i] = std::move(array.view);
    return array.object;
  }

  Status launch(const Executable &executable, int threads) const {
    Status launched = launchAndReport(executable, views,
                                      {.threads = threads, .stream = stream});
    // A launch that failed may have queued work, too.
    Status waited = device ? device->synchronize(gpu, stream) : Status();
    return launched ? waited : launched;
  }

  std::vector<ArrayView> views;

private:
  const Signature &signature;
  nb::handle placement;
  std::vector<nb::ndarray<nb::ro>> owners;
  void *stream = nullptr;
  /// Only if it falls to us to allocate on the GPU, and to wait for it.
  std::optional<GpuDevice> device;
  int gpu = 0;
};
} // namespace

/// `objects` has one entry for each parameter. If `allocate`, those of `out`
/// parameters are ignored, and are replaced with new arrays.
static void launch(const ExecutableHandle &handle, const nb::list &objects,
                   bool allocate, bool asNumPy, const SizeValues &sizes,
                   int threads, nb::handle placement) {
  const Signature &signature = handle.executable->getSignature();
  const std::vector<Parameter> &parameters = signature.parameters;
  auto isNew = [&](size_t i) { return allocate && !parameters[i].isInput(); };

  Arguments arguments(signature, placement);
  for (size_t i = 0; i < parameters.size(); ++i)
    if (!isNew(i))
      arguments.borrow(i, objects[i]);

  if (allocate) {
    std::vector<ArrayView> inputs;
    inputs.reserve(parameters.size());
    for (size_t i = 0; i < parameters.size(); ++i)
      if (!isNew(i))
        inputs.push_back(arguments.views[i]);
    std::vector<Shape> shapes =
        check(kLaunchError, signature.inferShapes(inputs, sizes));
    for (size_t i = 0; i < parameters.size(); ++i)
      if (isNew(i))
        objects[i] = arguments.allocate(i, std::move(shapes[i]), asNumPy);
  }

  checkWithoutGil(kLaunchError, [&] {
    return arguments.launch(*handle.executable, threads);
  });
}

static nb::list describeParameters(const ExecutableHandle &handle) {
  const Signature &signature = handle.executable->getSignature();
  nb::list descriptions;
  for (const Parameter &parameter : signature.parameters) {
    std::vector<std::string> shape;
    shape.reserve(parameter.shape.size());
    for (const Extent &extent : parameter.shape)
      shape.push_back(extent.toString(signature.sizeNames));
    const char *access = parameter.isInput() ? "inout" : "out";
    descriptions.append(nb::make_tuple(decode(parameter.name),
                                       parameter.isOutput() ? access : "in",
                                       decode(getName(parameter.type)), shape));
  }
  return descriptions;
}

static std::vector<ExecutableHandle>
createExecutables(const Module &module, const std::string &name) {
  Device device = check(kModuleFileError, parseDevice(name));
  std::vector<ExecutableHandle> handles;
  for (const Signature &signature : module.getSignatures())
    handles.push_back(
        {.executable = check(kModuleFileError,
                             module.createExecutable(signature.name, {device})),
         .device = device});
  return handles;
}

static void replaceFile(const std::filesystem::path &path,
                        const std::string &text) {
  Status status = withoutGil([&] { return writeFile(path, text); });
  if (status)
    return;
  PyErr_SetObject(PyExc_OSError, decode(status.error().message).ptr());
  throw nb::python_error();
}

NB_MODULE(_runtime, module) {
  // Caches, JAX's among them, hold kernels until the process ends.
  nb::set_leak_warnings(false);
  setMainThread(nb::cast<pthread_t>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident")));

  nb::class_<CompilerHandle> compilerClass(module, "Compiler");
  nb::class_<ExecutableHandle>(module, "Executable")
      .def_prop_ro("name",
                   [](const ExecutableHandle &handle) {
                     return decode(handle.executable->getSignature().name);
                   })
      .def_prop_ro("parameters", describeParameters)
      // Python's GPU arrays are real, so the simulator cannot take them.
      .def_prop_ro("takes_gpu_arrays",
                   [](const ExecutableHandle &handle) {
                     return handle.device == Device::Cuda;
                   })
      .def("log_remarks", logRemarks)
      .def("launch", launch, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none());
  nb::class_<Module>(module, "ModuleFile")
      .def_static("load",
                  [](const std::filesystem::path &path) {
                    return checkWithoutGil(kModuleFileError,
                                           [&] { return Module::load(path); });
                  })
      .def("save",
           [](const Module &file, const std::filesystem::path &path) {
             checkWithoutGil(kModuleFileError, [&] { return file.save(path); });
           })
      .def("create_executables", createExecutables);
  module.def("write_file", replaceFile);
  bindOps(module);
  bindReports(module);
  bindXlaHandler(module);
}
