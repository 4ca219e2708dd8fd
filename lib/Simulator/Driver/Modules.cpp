//===- Modules.cpp - Modules, kernels and launches ------------------------===//

#include "Simulator/Driver/State.h"
#include "Simulator/Machine/Launch.h"

namespace kernelc::sim {

/// CUDA 11.x reads PTX 7.x, and so on. 12.6 and 12.7 brought 8.5 and 8.6, and
/// 12.8 and 12.9 brought 8.7 and 8.8.
static unsigned newestPtxVersion(int driverVersion) {
  int major = driverVersion / 1000, minor = driverVersion % 1000 / 10;
  return std::max(0, (major - 4) * 10 + minor - (major == 12 && minor >= 6));
}

static CUresult compile(const Context &context, const char *text,
                        Program &program, std::string &log) {
  Status parsed = parseProgram(text, program);
  if (unsigned newest = newestPtxVersion(state().configuration.driverVersion);
      program.version > newest) {
    log = "this driver reads PTX up to version " + std::to_string(newest / 10) +
          "." + std::to_string(newest % 10);
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  }
  unsigned capability = context.chip.capability;
  if (program.target > capability ||
      (program.isTargetExact && program.target != capability)) {
    log =
        "the module's target does not run on sm_" + std::to_string(capability);
    return CUDA_ERROR_INVALID_PTX;
  }
  if (!parsed) {
    log = parsed.error().message;
    return program.version ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_INVALID_IMAGE;
  }
  for (const Function &function : program.functions)
    if (function.isKernel &&
        program.layOutShared(function).staticBytes > maxDefaultSharedBytes) {
      log = "'" + function.name +
            "' has more than 48 KiB of static shared memory";
      return CUDA_ERROR_INVALID_PTX;
    }
  return CUDA_SUCCESS;
}

static void freeVariables(const Module &module) {
  for (uint64_t address : module.addresses)
    state().memory.free(address);
}

static CUresult allocateVariables(Module &module) {
  for (const Variable &variable : module.program.variables) {
    module.addresses.push_back(0);
    if (variable.space == Space::Shared)
      continue;
    const Allocation *allocation =
        allocate(*module.context, variable.bytes,
                 variable.space == Space::Const ? Allocation::Constant
                                                : Allocation::Variable,
                 variable.alignment);
    if (!allocation) {
      freeVariables(module);
      return CUDA_ERROR_OUT_OF_MEMORY;
    }
    std::fill_n(allocation->data.get(), variable.bytes, std::byte());
    std::copy(variable.initializer.begin(), variable.initializer.end(),
              allocation->data.get());
    module.addresses.back() = allocation->address;
  }
  return CUDA_SUCCESS;
}

CUresult api::moduleLoadDataEx(CUmodule *handle, const void *image,
                               unsigned numOptions, CUjit_option *options,
                               void **values) {
  Module module;
  KERNELC_TRY(getCurrent(module.context));
  if (!handle || !image || (numOptions && (!options || !values)))
    return CUDA_ERROR_INVALID_VALUE;
  std::string errors;
  CUresult result = compile(*module.context, static_cast<const char *>(image),
                            module.program, errors);

  // A size is passed in place of a pointer, and comes back as the log's length.
  auto writeLog = [&](CUjit_option bufferOption, CUjit_option sizeOption,
                      const std::string &log) {
    size_t buffer =
        std::find(options, options + numOptions, bufferOption) - options;
    size_t size =
        std::find(options, options + numOptions, sizeOption) - options;
    if (buffer == numOptions || size == numOptions || !values[buffer])
      return;
    auto *text = static_cast<char *>(values[buffer]);
    if (unsigned capacity = reinterpret_cast<uintptr_t>(values[size])) {
      size_t length = log.copy(text, capacity - 1);
      text[length] = 0;
      values[size] = reinterpret_cast<void *>(length);
    }
  };
  writeLog(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  writeLog(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, errors);
  KERNELC_TRY(result);
  KERNELC_TRY(allocateVariables(module));
  return give(handle, state().modules.add(std::move(module)));
}

CUresult api::moduleLoadData(CUmodule *handle, const void *image) {
  return moduleLoadDataEx(handle, image, 0, nullptr, nullptr);
}

CUresult api::moduleUnload(CUmodule handle) {
  std::shared_ptr<Module> module;
  KERNELC_TRY(state().modules.get(handle, module));
  KERNELC_TRY(synchronize(*module->context));
  freeVariables(*module);
  for (const auto &[name, kernel] : module->kernels)
    state().kernels.objects.erase(kernel);
  state().modules.objects.erase(handle);
  return CUDA_SUCCESS;
}

CUresult api::moduleGetFunction(CUfunction *result, CUmodule handle,
                                const char *name) {
  std::shared_ptr<Module> module;
  KERNELC_TRY(state().modules.get(handle, module));
  if (!name)
    return CUDA_ERROR_INVALID_VALUE;
  for (const Function &function : module->program.functions) {
    if (!function.isKernel || !function.isDefined || function.name != name)
      continue;
    CUfunction &kernel = module->kernels[name];
    if (!kernel) {
      SharedLayout layout = module->program.layOutShared(function);
      int rest = maxDefaultSharedBytes - layout.staticBytes;
      kernel = state().kernels.add(
          {module->context, module.get(), &function, std::move(layout), rest});
    }
    return give(result, kernel);
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult api::moduleGetGlobal(CUdeviceptr *address, size_t *bytes,
                              CUmodule handle, const char *name) {
  std::shared_ptr<Module> module;
  KERNELC_TRY(state().modules.get(handle, module));
  if (!name || (!address && !bytes))
    return CUDA_ERROR_INVALID_VALUE;
  const std::vector<Variable> &variables = module->program.variables;
  for (size_t i = 0; i < variables.size(); ++i)
    if (variables[i].name == name && variables[i].space != Space::Shared) {
      // Either may be null.
      give(address, module->addresses[i]);
      give(bytes, variables[i].bytes);
      return CUDA_SUCCESS;
    }
  return CUDA_ERROR_NOT_FOUND;
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static uint64_t maxThreadsOf(const Function &function) {
  Dim3 limit = function.requiredThreads.value_or(
      function.maxThreads.value_or(Dim3{maxThreadsPerBlock}));
  return std::min<uint64_t>(limit.volume(), maxThreadsPerBlock);
}

/// Registers are not allocated here, so a real chip may hold fewer.
static unsigned blocksPerMultiprocessor(const Kernel &kernel,
                                        uint64_t numThreads,
                                        uint64_t dynamicSharedBytes) {
  if (numThreads > maxThreadsOf(*kernel.function) ||
      dynamicSharedBytes > uint64_t(kernel.maxDynamicSharedBytes))
    return 0;
  uint64_t sharedBytes =
      alignUp(sharedBase + kernel.layout.staticBytes + dynamicSharedBytes, 128);
  return std::min<uint64_t>(
      {maxBlocksPerMultiprocessor,
       maxThreadsPerMultiprocessor / alignUp(numThreads, warpSize),
       kernel.context->chip.sharedBytesPerMultiprocessor / sharedBytes});
}

CUresult api::funcGetAttribute(int *value, CUfunction_attribute attribute,
                               CUfunction handle) {
  std::shared_ptr<Kernel> kernel;
  KERNELC_TRY(state().kernels.get(handle, kernel));
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return give(value, maxThreadsOf(*kernel->function));
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return give(value, kernel->layout.staticBytes);
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
    return give(value, kernel->function->localBytes);
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    return give(value, kernel->module->program.target);
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
    return give(value, kernel->context->chip.capability);
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return give(value, kernel->maxDynamicSharedBytes);
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    return give(value, kernel->carveout);
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult api::funcSetAttribute(CUfunction handle,
                               CUfunction_attribute attribute, int value) {
  std::shared_ptr<Kernel> kernel;
  KERNELC_TRY(state().kernels.get(handle, kernel));
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT &&
      value >= -1 && value <= 100)
    return give(&kernel->carveout, value);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
      value >= 0 &&
      value <= maxSharedBytes(kernel->context->chip) -
                   int(kernel->layout.staticBytes))
    return give(&kernel->maxDynamicSharedBytes, value);
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult api::maxActiveBlocksPerMultiprocessor(int *count, CUfunction handle,
                                               int numThreads,
                                               size_t dynamicSharedBytes) {
  std::shared_ptr<Kernel> kernel;
  KERNELC_TRY(state().kernels.get(handle, kernel));
  if (numThreads <= 0)
    return CUDA_ERROR_INVALID_VALUE;
  return give(count,
              blocksPerMultiprocessor(*kernel, numThreads, dynamicSharedBytes));
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

static bool fits(Dim3 size, Dim3 limit) {
  return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

/// Larger ones need an attribute that is not offered.
static bool isPortable(Dim3 cluster) {
  return fits(cluster, {8, 8, 8}) && cluster.volume() <= 8;
}

static bool divides(Dim3 cluster, Dim3 grid) {
  return !(grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z);
}

/// A real chip may hold fewer, as a cluster must fit in one group of its
/// multiprocessors.
CUresult api::maxActiveClusters(int *count, CUfunction handle,
                                const CUlaunchConfig *config) {
  std::shared_ptr<Kernel> kernel;
  KERNELC_TRY(state().kernels.get(handle, kernel));
  if (!config || (config->numAttrs && !config->attrs))
    return CUDA_ERROR_INVALID_VALUE;
  std::optional<Dim3> cluster = kernel->function->requiredCluster;
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_IGNORE)
      continue;
    if (config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      return CUDA_ERROR_NOT_SUPPORTED;
    auto [x, y, z] = config->attrs[i].value.clusterDim;
    if (cluster && *cluster != Dim3{x, y, z})
      return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    cluster = {x, y, z};
  }
  const Chip &chip = kernel->context->chip;
  Dim3 grid{config->gridDimX, config->gridDimY, config->gridDimZ},
      block{config->blockDimX, config->blockDimY, config->blockDimZ};
  if (!fits(grid, maxGridDim) || !fits(block, maxBlockDim))
    return CUDA_ERROR_INVALID_VALUE;
  if (chip.capability < 90 || !cluster || !isPortable(*cluster) ||
      !divides(*cluster, grid))
    return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  return give(count, chip.multiprocessors / cluster->volume() *
                         blocksPerMultiprocessor(*kernel, block.volume(),
                                                 config->sharedMemBytes));
}

/// From pointers to each argument, or else from one buffer named in `extra`.
static CUresult packParameters(const Function &function, void **arguments,
                               void **extra, std::vector<std::byte> &buffer) {
  buffer.resize(function.parameterBytes);
  if (arguments && extra)
    return CUDA_ERROR_INVALID_VALUE;
  if (extra) {
    // CU_LAUNCH_PARAM_BUFFER_POINTER and CU_LAUNCH_PARAM_BUFFER_SIZE.
    void *values[3] = {};
    for (; *extra; extra += 2) {
      auto key = reinterpret_cast<uintptr_t>(*extra);
      if (key > 2)
        return CUDA_ERROR_INVALID_VALUE;
      values[key] = extra[1];
    }
    if (!values[1] || !values[2] ||
        *static_cast<size_t *>(values[2]) != buffer.size())
      return CUDA_ERROR_INVALID_VALUE;
    std::copy_n(static_cast<std::byte *>(values[1]), buffer.size(),
                buffer.data());
    return CUDA_SUCCESS;
  }
  for (Slot slot : function.parameters) {
    if (!arguments || !*arguments)
      return CUDA_ERROR_INVALID_VALUE;
    std::memcpy(&buffer[slot.offset], *arguments++, slot.bytes);
  }
  return CUDA_SUCCESS;
}

static CUresult errorOf(Report::Kind kind) {
  switch (kind) {
  case Report::Kind::OutOfBounds:
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  case Report::Kind::Misaligned:
    return CUDA_ERROR_MISALIGNED_ADDRESS;
  case Report::Kind::IllegalOperand:
    return CUDA_ERROR_ILLEGAL_INSTRUCTION;
  case Report::Kind::Deadlock:
  case Report::Kind::Timeout:
    return CUDA_ERROR_LAUNCH_TIMEOUT;
  default:
    return CUDA_ERROR_LAUNCH_FAILED;
  }
}

static void execute(Context &context, const LaunchRequest &request) {
  // This stays if the host runs out of memory on the way.
  context.stickyError = CUDA_ERROR_OUT_OF_MEMORY;
  Launch launch(request, state().memory, state().counters);
  launch.run();
  context.stickyError =
      launch.report ? errorOf(launch.report->kind) : CUDA_SUCCESS;
  if (launch.report)
    state().lastReport = std::move(launch.report);
}

CUresult api::launchKernel(CUfunction handle, unsigned gridX, unsigned gridY,
                           unsigned gridZ, unsigned blockX, unsigned blockY,
                           unsigned blockZ, unsigned sharedBytes,
                           CUstream streamHandle, void **arguments,
                           void **extra) {
  Context *context;
  std::shared_ptr<Stream> stream;
  std::shared_ptr<Kernel> kernel;
  KERNELC_TRY(getCurrent(context));
  KERNELC_TRY(getStream(streamHandle, stream));
  KERNELC_TRY(state().kernels.get(handle, kernel));
  if (kernel->context != context || stream->context != context)
    return CUDA_ERROR_INVALID_HANDLE;

  const Function &function = *kernel->function;
  const Module &module = *kernel->module;
  Dim3 grid{gridX, gridY, gridZ}, block{blockX, blockY, blockZ};
  if (!fits(grid, maxGridDim) || !fits(block, maxBlockDim) ||
      block != function.requiredThreads.value_or(block))
    return CUDA_ERROR_INVALID_VALUE;
  unsigned occupancy =
      blocksPerMultiprocessor(*kernel, block.volume(), sharedBytes);
  if (!occupancy)
    return CUDA_ERROR_INVALID_VALUE;
  Dim3 cluster = function.requiredCluster.value_or(Dim3());
  if ((function.needsCluster && !function.requiredCluster) ||
      !isPortable(cluster) || !divides(cluster, grid))
    return CUDA_ERROR_INVALID_CLUSTER_SIZE;

  LaunchRequest request{module.program,
                        function,
                        context->chip,
                        context->device,
                        module.addresses,
                        grid,
                        block,
                        uint32_t(kernel->layout.staticBytes),
                        sharedBytes};
  KERNELC_TRY(packParameters(function, arguments, extra, request.parameters));
  for (size_t i = 0; i < module.addresses.size(); ++i)
    if (module.program.variables[i].space == Space::Shared)
      request.variableAddresses[i] = kernel->layout.offsets[i];
  request.maxResidentBlocks =
      occupancy * std::max(context->chip.multiprocessors, 1u);
  request.seed = state().seed;
  request.stop = state().stop;
  request.instructionLimit = state().configuration.instructionLimit;
  request.clusterDim = cluster;
  request.waivers = state().configuration.waivers;
  enqueue(stream, [context, request = std::move(request)] {
    execute(*context, request);
  });
  return CUDA_SUCCESS;
}

} // namespace kernelc::sim
