//===- GpuDriverTest.cpp - Drivers, chips, contexts and variants ----------===//

#include "GpuTesting.h"
#include "Runtime/Module.h"

#include <filesystem>

namespace kernelc::testing {
namespace {

class GpuDrivers : public GpuTest {};

template <CUresult Result>
CUresult failToStart(unsigned) {
  return Result;
}

std::string open(const std::string &symbol, void *function) {
  return getOutcome(openChanged({{symbol, function}}));
}

TEST_F(GpuDrivers, SayWhyTheyCannotStart) {
  Setting setting("KERNELC_CUDA_DRIVER", "/nowhere/libcuda.so.1");
  EXPECT_THAT(getOutcome(GpuDevice::open(Device::Cuda)),
              AllOf(HasSubstr("there is no CUDA driver (/nowhere/libcuda"),
                    HasSubstr("install NVIDIA's driver, or use the device")));
  EXPECT_THAT(open("cuInit", toSymbol(failToStart<CUDA_ERROR_STUB_LIBRARY>)),
              HasSubstr("only the toolkit's stub"));
  EXPECT_THAT(open("cuInit", toSymbol(failToStart<CUDA_ERROR_NO_DEVICE>)),
              HasSubstr("finds no GPU; check nvidia-smi and CUDA_VISIBLE"));
  EXPECT_THAT(open("cuDeviceGetCount", toSymbol(answer<0>)),
              HasSubstr("finds no GPU"));
  EXPECT_THAT(
      open("cuInit", toSymbol(failToStart<CUDA_ERROR_SYSTEM_DRIVER_MISMATCH>)),
      HasSubstr("(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH); see whether nvidia-smi"));
  EXPECT_THAT(
      getOutcome(openChanged({{"cuDriverGetVersion", toSymbol(answer<11010>)},
                              {"cuMemAllocAsync", nullptr}})),
      HasSubstr("too old: it supports CUDA 11.1, and kernels need"));
  EXPECT_THAT(open("cuMemAllocAsync", nullptr),
              HasSubstr("lacks the function cuMemAllocAsync"));
  EXPECT_THAT(open("cuDeviceGetAttribute",
                   toSymbol(answerAttribute<
                            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 7>)),
              HasSubstr("is too old: it has compute capability 7.0"));
}

TEST_F(GpuDrivers, PassOverAnOldGpu) {
  GpuDevice device = *openChanged(
      {{"cuDeviceGetAttribute",
        toSymbol([](int *value, CUdevice_attribute asked, CUdevice gpu) {
          return gpu == 0
                     ? answerAttribute<
                           CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 6>(
                           value, asked, gpu)
                     : getSimulator().deviceGetAttribute(value, asked, gpu);
        })}});
  EXPECT_EQ(*device.getTarget(), GpuTarget::Sm90a);
  EXPECT_EQ(findMark(*makeAdd(device)), "1");
  device.ordinal = 0;
  EXPECT_THAT(findMark(*makeAdd(device)), HasSubstr("too old"));
}

TEST_F(GpuDrivers, ComeFromASharedLibrary) {
  // Under a sanitizer, $ORIGIN would be the folder of its own library.
  std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe");
  std::string driver = program.parent_path() / "../libsimulated-cuda.so";
  Setting setting("KERNELC_CUDA_DRIVER", driver.c_str());
  Module module({.kernels = {{makeCopySignature(), {}, {makeAddVariant()}}}});
  auto add = module.createExecutable("", {Device::Cuda});
  ASSERT_EQ(getOutcome(add), "ok");
  EXPECT_EQ(findMark(**add), "1");
}

TEST_F(GpuDrivers, SayWhyPtxDoesNotLoad) {
  GpuVariant variant = makeAddVariant();
  variant.ptx.replace(variant.ptx.find("7.1"), 3, "9.9");
  EXPECT_THAT(findMark(*makeAdd(openSimulated(), {variant})),
              HasSubstr("driver is too old for the kernel's PTX"));
  variant.ptx = kPtxHeader + makeEntry("add", 12, "frobnicate.b32 %r;");
  EXPECT_THAT(findMark(*makeAdd(openSimulated(), {variant})),
              AllOf(HasSubstr("cannot load the kernel's PTX"),
                    HasSubstr("frobnicate")));
}

TEST_F(GpuDrivers, SayThatAFaultNeedsANewProcessOrContext) {
  static unsigned long long generation;
  GpuDevice device = *openChanged(
      {{"cuCtxGetId", toSymbol([](CUcontext, unsigned long long *id) {
          *id = generation;
          return CUDA_SUCCESS;
        })}});
  auto add = makeAdd(device);
  EXPECT_EQ(findMark(*add), "1");
  GpuVariant variant = makeAddVariant();
  variant.ptx = kPtxHeader + makeEntry("add", 12, "st.global.b64 [%w0], %a;");
  EXPECT_THAT(findMark(*makeAdd(device, {variant})),
              AllOf(HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"),
                    HasSubstr("start it again")));
  EXPECT_THAT(findMark(*add), HasSubstr("start it again"));

  ASSERT_EQ(getSimulator().primaryCtxReset(0), CUDA_SUCCESS);
  ++generation;
  EXPECT_EQ(findMark(*add), "1");
}

TEST_F(GpuDrivers, UseTheCallersContextAndStream) {
  static CUstream launchedOn;
  static int loads;
  GpuDevice device = *openChanged(
      {{"cuLaunchKernel",
        toSymbol([](CUfunction f, unsigned x, unsigned y, unsigned z,
                    unsigned threads, unsigned, unsigned, unsigned shared,
                    CUstream stream, void **parameters, void **extra) {
          launchedOn = stream;
          return getSimulator().launchKernel(f, x, y, z, threads, 1, 1, shared,
                                             stream, parameters, extra);
        })},
       {"cuModuleLoadDataEx", toSymbol([](CUmodule *module, const void *ptx,
                                          unsigned, CUjit_option *, void **) {
          ++loads;
          return getSimulator().moduleLoadData(module, ptx);
        })}});
  auto add =
      makeAdd(device, {makeAddVariant(80),
                       makeAddVariant(90, {.target = GpuTarget::Sm90a})});
  loads = 0;
  EXPECT_EQ(findMark(*add), "80");

  const Driver &api = getSimulator();
  CUcontext second = nullptr, popped = nullptr;
  CUstream stream = nullptr;
  ASSERT_EQ(api.primaryCtxRetain(&second, 1), CUDA_SUCCESS);
  ASSERT_EQ(api.ctxPushCurrent(second), CUDA_SUCCESS);
  ASSERT_EQ(api.streamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  EXPECT_EQ(findMark(*add), "90");
  api.ctxPopCurrent(&popped);
  EXPECT_EQ(popped, second);
  EXPECT_EQ(findMark(*add, 3, {.stream = stream}), "90");
  EXPECT_EQ(launchedOn, stream);
  EXPECT_EQ(findMark(*add), "80");
  EXPECT_EQ(loads, 2);

  GpuArray x = *GpuArray::allocate(device, DType::F32, {1, 2}, 0);
  GpuArray y = *GpuArray::allocate(device, DType::F32, {1, 2}, 0);
  EXPECT_THAT(
      getOutcome(add->launch(std::array{x.getView(), y.getView()},
                             {.stream = stream})),
      HasSubstr("stream and the arrays of the launch are on different"));

  // The caller might have destroyed its context, so the module there waits for
  // a sign of life.
  add.reset();
  EXPECT_EQ(sim::liveResources().modules, 1U);
  api.ctxPushCurrent(second);
  EXPECT_EQ(findMark(*makeAdd(device)), "1");
  api.streamDestroy(stream);
  api.ctxPopCurrent(&popped);
}

TEST_F(GpuDrivers, AllocateFromAPoolOfTheirOwn) {
  static_assert(sizeof(PoolProperties) == 88);
  static uint64_t threshold;
  static int allocations;
  GpuDevice device = *openChanged(
      {{"cuMemPoolCreate",
        toSymbol([](MemoryPool *pool, const PoolProperties *) {
          *pool = reinterpret_cast<MemoryPool>(&threshold);
          return CUDA_SUCCESS;
        })},
       {"cuMemPoolSetAttribute", toSymbol([](MemoryPool, int, void *value) {
          threshold = *static_cast<uint64_t *>(value);
          return CUDA_SUCCESS;
        })},
       {"cuMemAllocFromPoolAsync",
        toSymbol([](CUdeviceptr *address, size_t bytes, MemoryPool pool,
                    CUstream stream) {
          allocations += pool == reinterpret_cast<MemoryPool>(&threshold);
          return getSimulator().memAllocAsync(address, bytes, stream);
        })}});
  EXPECT_EQ(findMark(*makeAdd(device)), "1");
  EXPECT_EQ(allocations, 2);
  EXPECT_EQ(threshold, 256U << 20);
}

TEST_F(GpuDrivers, DoWithoutPools) {
  GpuDevice device = *openChanged(
      {{"cuMemAllocAsync", toSymbol([](CUdeviceptr *, size_t, CUstream) {
          return CUDA_ERROR_NOT_SUPPORTED;
        })}});
  EXPECT_EQ(findMark(*makeAdd(device)), "1");
}

TEST_F(GpuDrivers, ExplainAnArrayThatDoesNotFit) {
  EXPECT_THAT(getOutcome(GpuArray::allocate(openSimulated(), DType::F32,
                                            {1 << 20, 1 << 20})),
              HasSubstr("out of GPU memory: cannot allocate an array of "
                        "[1048576, 1048576] f32 on GPU 0"));
}

class GpuVariants : public GpuTest {};

TEST_F(GpuVariants, FollowTheChipAndTheDriver) {
  GpuVariant older = makeAddVariant(80);
  GpuVariant newer = makeAddVariant(90, {.target = GpuTarget::Sm90a});
  GpuDevice hopper = openSimulated(Device::SimSm90a);
  EXPECT_EQ(findMark(*makeAdd(hopper, {older, newer})), "90");
  EXPECT_EQ(findMark(*makeAdd(hopper, {older})), "80");
  EXPECT_EQ(findMark(*makeAdd(openSimulated(), {older, newer})), "80");
  EXPECT_THAT(findMark(*makeAdd(openSimulated(), {newer})),
              AllOf(HasSubstr("was built for sm_90a, which GPU 0"),
                    HasSubstr("compile it for sm_80")));
  for (const Symbols &changed : std::vector<Symbols>{
           {{"cuDriverGetVersion", toSymbol(answer<11080>)}},
           {{"cuDeviceGetAttribute",
             toSymbol(answerAttribute<
                      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 10>)}}}) {
    GpuDevice device = *openChanged(changed);
    device.ordinal = 1;
    EXPECT_EQ(findMark(*makeAdd(device, {older, newer})), "80");
  }
  EXPECT_THAT(getOutcome(createGpuExecutable({makeCopySignature()}, hopper)),
              HasSubstr("has no code for a GPU"));
}

TEST_F(GpuVariants, FollowAlignmentAndTracing) {
  GpuVariant aligned = makeAddVariant(2, {.aligned = true});
  GpuVariant traced = makeAddVariant(3, {.traced = true});
  traced.sites = {{ReportSite::Kind::TraceValue}};
  Trace trace;
  auto add = makeAdd(openSimulated(), {traced, makeAddVariant(1), aligned});
  EXPECT_EQ(findMark(*add, 4), "2");
  EXPECT_EQ(findMark(*add, 6), "1");
  EXPECT_EQ(findMark(*add, 4, {.trace = &trace}), "3");
  EXPECT_EQ(findMark(*makeAdd(openSimulated(), {traced})), "3");
  EXPECT_THAT(findMark(*makeAdd(openSimulated(), {aligned}), 3),
              HasSubstr("no variant for arrays of this alignment"));
  EXPECT_THAT(findMark(*makeAdd(), 3, {.trace = &trace}),
              HasSubstr("no variant that can trace"));
}

TEST_F(GpuVariants, AreBuiltOnFirstNeed) {
  std::vector<GpuVariantSpec> asked;
  auto provider = [&](const GpuVariantSpec &spec) -> Expected<GpuVariant> {
    asked.push_back(spec);
    if (spec.traced)
      return Error{"no traces today"};
    return makeAddVariant(spec.aligned ? 2 : 1, spec);
  };
  GpuDevice hopper = openSimulated(Device::SimSm90a);
  auto add = makeAdd(hopper, {}, {provider, true});
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(findMark(*add, 3), "1");
    EXPECT_EQ(findMark(*add, 4), "2");
  }
  EXPECT_THAT(asked, ElementsAre(GpuVariantSpec{GpuTarget::Sm90a, false},
                                 GpuVariantSpec{GpuTarget::Sm90a, true}));
  Trace trace;
  EXPECT_EQ(findMark(*add, 4, {.trace = &trace}), "no traces today");

  EXPECT_EQ(findMark(*makeAdd(hopper, {makeAddVariant()}, {provider}), 4), "2");
  EXPECT_EQ(asked.back(), (GpuVariantSpec{GpuTarget::Sm80, true}));
}

} // namespace
} // namespace kernelc::testing
