//===- ModuleFuzzer.cpp - Fuzzes the reading and launching of modules -----===//
//
// All that the runtime does with a module is covered, short of running its
// code: stand-ins take the place of the CPU's code and of the PTX.
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"

#include "../unit/Runtime/Jump.h"
#include "Runtime/CpuExecutable.h"
#include "Runtime/Gpu/Driver.h"
#include "Runtime/GpuAbi.h"
#include "Runtime/GpuExecutable.h"
#include "Runtime/LoadedImage.h"
#include "Runtime/Support.h"
#include "Simulator/Simulator.h"

#include <algorithm>
#include <array>
#include <zlib.h>

using namespace kernelc;
using namespace kernelc::cuda;
using namespace kernelc::fuzz;

static constexpr int64_t kMaxElements = 1024;
static constexpr size_t kMaxOperands = 8;

//===----------------------------------------------------------------------===//
// Mutations
//===----------------------------------------------------------------------===//

/// Text and code are nearly all of a module, and the reader only copies them.
static void dropBulk(ModuleContents &module) {
  module.ir.clear();
  for (CompiledKernel &kernel : module.kernels) {
    for (Variant &variant : kernel.variants)
      for (CodeImage::Segment &segment : variant.image.segments)
        segment.contents.resize(std::min<size_t>(segment.contents.size(), 8));
    for (GpuVariant &variant : kernel.gpuVariants)
      variant.ptx.clear();
  }
}

/// Makes the header agree with the payload, as docs/runtime.md lays it out.
static void seal(uint8_t *file, size_t size) {
  constexpr size_t kHeaderBytes = 24;
  if (size < kHeaderBytes)
    return;
  uint64_t payloadSize = size - kHeaderBytes;
  uint32_t checksum = crc32_z(0, file + kHeaderBytes, payloadSize);
  std::memcpy(file + 12, &checksum, sizeof(checksum));
  std::memcpy(file + 16, &payloadSize, sizeof(payloadSize));
}

/// Mutants are whole files, so a tool can open a finding.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  if (Expected<ModuleContents> module =
          ModuleContents::deserialize(asText(data, size))) {
    dropBulk(*module);
    size = giveMutant(module->serialize(), data, maxSize);
  }
  // Most changes of length would only put all later fields out of step.
  if (seed % 4 == 0)
    size = LLVMFuzzerMutate(data, size, maxSize);
  else if (size_t start = size ? seed / 4 % size : 0; start + 8 <= size)
    LLVMFuzzerMutate(data + start, 8, 8);
  if (seed % 64 != 0)
    seal(data, size);
  return size;
}

//===----------------------------------------------------------------------===//
// Stand-ins
//===----------------------------------------------------------------------===//

/// How many sites the CPU's stand-in reports.
static int64_t numSitesToReport;
/// Valid rules may ask for billions of launches.
static int launchesLeft;

static void reportSites(abi::Worker *worker, const int64_t *) {
  static constexpr std::array<int64_t, kMaxElements> kZeros{};
  std::array<const void *, kMaxOperands> operands;
  operands.fill(kZeros.data());
  for (int64_t site = 0; site < numSitesToReport; ++site)
    worker->services->report(worker, site, &site, 1, operands.data());
}

static bool fitsStandIn(const ReportSite &site) {
  auto fits = [](const ReportSite::Operand &operand) {
    return checkedProduct(operand.shape).value_or(INT64_MAX) <= kMaxElements;
  };
  return site.operands.size() <= kMaxOperands &&
         std::ranges::all_of(site.operands, fits);
}

static const GpuDevice &getGpu(GpuTarget target);

/// Fills the report buffer with records of site 0 that hold zeros.
static CUresult launchKernel(CUfunction, unsigned blocks, unsigned, unsigned,
                             unsigned threads, unsigned, unsigned, unsigned,
                             CUstream stream, void **parameters, void **) {
  require(blocks != 0 && threads != 0, "a launch has blocks and threads");
  if (launchesLeft-- <= 0)
    return CUDA_ERROR_INVALID_VALUE;
  CUdeviceptr reports = static_cast<int64_t *>(*parameters)[abi::gpu::Reports];
  if (reports == 0)
    return CUDA_SUCCESS;
  const Driver &api = getGpu(GpuTarget::Sm80).driver->api;
  std::array<int64_t, abi::gpu::NumReportWords> header{};
  api.memcpyDtoH(header.data(), reports, sizeof(header));
  header[abi::gpu::Used] = header[abi::gpu::Capacity];
  api.memsetD8(reports, 0, sizeof(header) + 8 * header[abi::gpu::Used]);
  return api.memcpyHtoD(reports, header.data(), sizeof(header));
}

/// The simulator, which keeps contexts and memory, without its PTX.
static std::shared_ptr<GpuDriver> makeDriver() {
  setenv("KERNELC_GPU_REPORT_BYTES", "1024", 1);
  sim::Configuration configuration;
  for (sim::Chip &chip : configuration.chips)
    chip.memoryBytes = 1 << 20;
  sim::configure(configuration);

  auto driver = std::make_shared<GpuDriver>();
  require(static_cast<bool>(driver->initialize(sim::findSymbol)),
          "the simulator starts");
  auto succeed = [](auto...) { return CUDA_SUCCESS; };
  auto countFour = [](int *count, auto...) {
    *count = 4;
    return CUDA_SUCCESS;
  };
  driver->api.moduleLoadDataEx = succeed;
  driver->api.moduleUnload = succeed;
  driver->api.moduleGetFunction = succeed;
  driver->api.funcSetAttribute = succeed;
  driver->api.maxActiveBlocksPerMultiprocessor = countFour;
  driver->api.maxActiveClusters = countFour;
  driver->api.launchKernel = launchKernel;
  return driver;
}

static const GpuDevice &getGpu(GpuTarget target) {
  static const std::shared_ptr<GpuDriver> driver = makeDriver();
  static const std::array gpus = {GpuDevice{driver, 0}, GpuDevice{driver, 1}};
  return gpus[target == GpuTarget::Sm90a];
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

/// With every named size at `size`. An array that cannot be had so is a scalar,
/// which the launch must refuse.
static std::vector<Array> makeArrays(const Signature &signature, int64_t size) {
  std::vector<int64_t> sizes(signature.sizeNames.size(), size);
  std::vector<Array> arrays;
  for (const Parameter &parameter : signature.parameters) {
    Shape shape;
    for (const Extent &extent : parameter.shape) {
      Expected<int64_t> value = extent.evaluate(sizes);
      shape.push_back(value ? *value : 1);
      extent.toString(signature.sizeNames);
    }
    if (checkedProduct(shape).value_or(INT64_MAX) > 64 * kMaxElements)
      shape.clear();
    arrays.push_back(std::move(*Array::zeros(parameter.type, shape)));
  }
  return arrays;
}

static void launch(const Expected<std::unique_ptr<Executable>> &executable) {
  if (!executable)
    return;
  const Signature &signature = (*executable)->getSignature();
  for (int64_t size : {0, 3, 8}) {
    std::vector<Array> arrays = makeArrays(signature, size);
    std::vector<ArrayView> views, inputs;
    for (size_t i = 0; i < arrays.size(); ++i) {
      views.push_back(arrays[i].getView());
      if (signature.parameters[i].isInput())
        inputs.push_back(views.back());
    }
    (void)signature.inferShapes(inputs);
    Trace trace;
    launchesLeft = 16;
    (void)(*executable)
        ->launch(views, {.threads = 1,
                         .trace = size == 3 ? &trace : nullptr,
                         .print = [](std::string_view) {}});
    trace.toJson(signature.name);
  }
}

static void launchOnCpu(CompiledKernel kernel) {
  numSitesToReport = 4;
  for (Variant &variant : kernel.variants) {
    (void)LoadedImage::load(variant.image);
    variant.image = {.segments = {{CodeImage::Protection::ReadExecute, 0, 16,
                                   testing::makeJump(reportSites)}}};
    if (!std::ranges::all_of(variant.sites, fitsStandIn))
      numSitesToReport = 0;
  }
  launch(createCpuExecutable(std::move(kernel)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Expected<ModuleContents> module =
      ModuleContents::deserialize(asText(data, size));
  if (!module)
    return 0;
  require(module->serialize() == asText(data, size),
          "a module has one encoding");
  (void)module->findKernel("");
  for (const CompiledKernel &kernel : module->kernels) {
    launchOnCpu(kernel);
    for (GpuTarget target : {GpuTarget::Sm80, GpuTarget::Sm90a})
      launch(createGpuExecutable(kernel, getGpu(target)));
  }
  require(sim::liveResources().allocations == 0, "a launch frees its memory");
  return 0;
}
