//===- ModuleTest.cpp - The module file and the loader --------------------===//

#include "Testing.h"

#include "Runtime/File.h"
#include "Runtime/LoadedImage.h"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <unistd.h>
#include <zlib.h>

namespace kernelc::testing {
namespace {

using Protection = CodeImage::Protection;
constexpr uint64_t kData = CodeImage::kSegmentAlignment;
constexpr uint64_t kZeros = 2 * kData;

void countCall(abi::Worker *worker, const int64_t *) { ++worker->numWorkers; }

/// The entry jumps, through a relocation, to a second jump to `countCall`.
CodeImage makeImage() {
  std::vector<std::byte> code = makeJump(nullptr);
  std::ranges::copy(makeJump(countCall), std::back_inserter(code));
  return {.segments = {{Protection::ReadExecute, 0, 32, code},
                       {Protection::ReadOnly, kData, 8, {}},
                       {Protection::ReadWrite, kZeros, 8, {}}},
          .symbols = {{"kernel.copy", 16, 16}},
          .relocations = {{8, 16}},
          .imports = {{"cbrtf", kData}}};
}

ModuleContents makeModule() {
  Variant variant{
      {"riscv64", CpuIsa::Avx2, {LaunchPredicate::UnitStride}, true},
      {{ReportSite::Kind::Print, "{}", "a:1:2", {{DType::I8, {4}}}}},
      makeImage()};
  GpuVariant gpuVariant{
      .spec = {GpuTarget::Sm90a, true, false},
      .alignedArguments = {1},
      .steps = {gpu_step::Allocate{{Extent::size(0)}, 8}, gpu_step::Fetch{0},
                gpu_step::RunGrid{"first", {{Extent::size(3)}}},
                gpu_step::RunGrid{"second", std::nullopt, true, 64, 16, 256}},
      .ptx = ".version 8.0"};
  return {"kernel.func ...", {{makeCopySignature(), {variant}, {gpuVariant}}}};
}

/// The protection of the mapping that holds `address`, such as "r-x".
std::string getProtection(const std::byte *address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uintptr_t begin = 0, end = 0;
    char dash = 0;
    std::string flags;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> flags;
    if (reinterpret_cast<uintptr_t>(address) - begin < end - begin)
      return flags.substr(0, 3);
  }
  return "unmapped";
}

TEST(Module, RoundTrips) {
  ModuleContents original = makeModule();
  Expected<ModuleContents> module =
      ModuleContents::deserialize(original.serialize());
  ASSERT_EQ(getOutcome(module), "ok");
  EXPECT_EQ(module->serialize(), original.serialize());
  EXPECT_EQ(module->ir, original.ir);
  const auto &[signature, variants, gpuVariants] = module->kernels.at(0);
  EXPECT_EQ(signature.parameters.at(1).access, Access::Out);
  EXPECT_EQ(signature.parameters[1].shape.at(1).toString(signature.sizeNames),
            "N");
  EXPECT_EQ(variants.at(0).spec, original.kernels[0].variants[0].spec);
  EXPECT_EQ(variants[0].sites.at(0).operands.at(0).shape, Shape{4});
  EXPECT_EQ(variants[0].image.relocations.at(0).target, 16);
  EXPECT_EQ(variants[0].image.imports.at(0).name, "cbrtf");
  EXPECT_EQ(gpuVariants.at(0).spec, original.kernels[0].gpuVariants[0].spec);
  EXPECT_EQ(gpuVariants[0].ptx, ".version 8.0");
  EXPECT_TRUE(std::get<gpu_step::RunGrid>(gpuVariants[0].steps.at(2)).extents);
  const auto &grid = std::get<gpu_step::RunGrid>(gpuVariants[0].steps.at(3));
  EXPECT_FALSE(grid.extents);
  EXPECT_EQ(grid.workspaceBytes, 256);
}

TEST(Module, NoticesEveryTruncationAndEveryChangedByte) {
  std::string bytes = makeModule().serialize();
  for (size_t i = 0; i < bytes.size(); ++i) {
    ASSERT_THAT(getOutcome(ModuleContents::deserialize(bytes.substr(0, i))),
                HasSubstr(i == 0 ? "not a kernel module" : "truncated"));
    std::string damaged = bytes;
    damaged[i] ^= 0x10;
    ASSERT_FALSE(ModuleContents::deserialize(damaged)) << "byte " << i;
  }
  EXPECT_THAT(getOutcome(ModuleContents::deserialize(bytes + "x")),
              HasSubstr("damaged"));
  bytes[8] = 99;
  EXPECT_THAT(getOutcome(ModuleContents::deserialize(bytes)),
              HasSubstr("format version 99"));
}

TEST(Module, ChecksBoundsBehindAValidChecksum) {
  std::string original = makeModule().serialize();
  int refused = 0;
  for (size_t i = 24; i < original.size(); ++i) {
    std::string bytes = original;
    bytes[i] = '\xff';
    uint32_t checksum =
        crc32_z(0, reinterpret_cast<Bytef *>(&bytes[24]), bytes.size() - 24);
    std::memcpy(&bytes[12], &checksum, sizeof(checksum));
    Expected<ModuleContents> module = ModuleContents::deserialize(bytes);
    refused += !module;
    if (module)
      ASSERT_EQ(module->serialize(), bytes);
    else
      ASSERT_THAT(module.error().message, HasSubstr("malformed near byte"));
  }
  EXPECT_GT(refused, 100);
}

TEST(Module, RefusesNumbersThatNoCompilerWrites) {
  using namespace gpu_step;
  auto withStep = [](GpuStep step) {
    ModuleContents module = makeModule();
    module.kernels[0].gpuVariants[0].steps.push_back(std::move(step));
    return module;
  };
  auto withOperand = [](Shape shape) {
    ModuleContents module = makeModule();
    module.kernels[0].variants[0].sites[0].operands[0].shape = std::move(shape);
    return module;
  };
  ModuleContents withIndices = makeModule();
  withIndices.kernels[0].signature.parameters[0].type = DType::Index;

  int position = 0;
  for (const ModuleContents &module : {
           withStep(Allocate{.elementBytes = -4}),
           withStep(RunGrid{.threads = int64_t{1} << 32}),
           withStep(RunGrid{.sharedBytes = -1}),
           withStep(RunGrid{.workspaceBytes = INT64_MAX, .clusterSize = 2}),
           withStep(RunGrid{.clusterSize = int64_t{1} << 40}),
           withStep(RunGrid{.tensorMaps = {{.rows = 0, .rowBytes = 128}}}),
           withStep(RunGrid{.tensorMaps = {{.rows = 8, .rowBytes = 48}}}),
           withOperand({INT64_MAX}),
           withOperand({INT64_MAX, 0}),
           withOperand(Shape(100'000, 1)),
           withIndices,
       })
    EXPECT_THAT(getOutcome(ModuleContents::deserialize(module.serialize())),
                HasSubstr("malformed near byte"))
        << "case " << position++;
}

TEST(Module, FindsKernels) {
  EXPECT_EQ(getOutcome(ModuleContents().findKernel("")), "there is no kernel");
  ModuleContents module = makeModule();
  EXPECT_EQ(*module.findKernel(""), &module.kernels[0]);
  module.kernels.push_back({{"other"}});
  EXPECT_EQ(*module.findKernel("other"), &module.kernels[1]);
  EXPECT_THAT(getOutcome(module.findKernel("")),
              HasSubstr("one of copy, other"));
  EXPECT_EQ(getOutcome(module.findKernel("x")),
            "there is no kernel 'x', only copy, other");
}

TEST(Loader, RelocatesImportsAndProtects) {
  Expected<LoadedImage> image = LoadedImage::load(makeImage());
  ASSERT_EQ(getOutcome(image), "ok");
  abi::Worker worker{};
  image->getEntry()(&worker, nullptr);
  EXPECT_EQ(worker.numWorkers, 1);

  const auto *base = reinterpret_cast<const std::byte *>(image->getEntry());
  EXPECT_FLOAT_EQ(
      (*reinterpret_cast<float (*const *)(float)>(base + kData))(27), 3);
  EXPECT_EQ(*reinterpret_cast<const uint64_t *>(base + kZeros), 0U);
  EXPECT_EQ(getProtection(base), "r-x");
  EXPECT_EQ(getProtection(base + kData), "r--");
  EXPECT_EQ(getProtection(base + kZeros), "rw-");
}

TEST(Loader, RefusesBrokenImages) {
  auto load = [](void (*damage)(CodeImage &)) {
    CodeImage image = makeImage();
    damage(image);
    return getOutcome(LoadedImage::load(image));
  };
  EXPECT_THAT(load([](CodeImage &i) { i.imports[0].name = "puts"; }),
              HasSubstr("imports 'puts'"));
  EXPECT_THAT(load([](CodeImage &i) { i.entry = kData; }),
              HasSubstr("no executable segment"));
  EXPECT_THAT(load([](CodeImage &i) { i.relocations[0].offset = 25; }),
              HasSubstr("offset 25, outside"));
  EXPECT_THAT(load([](CodeImage &i) { i.segments[1].offset = 0; }),
              HasSubstr("misplaced"));
  EXPECT_THAT(load([](CodeImage &i) { i.segments[0].size = 8; }),
              HasSubstr("misplaced"));
  EXPECT_THAT(load([](CodeImage &i) { i.segments[2].size = UINT64_MAX; }),
              HasSubstr("misplaced"));
}

TEST(Loader, NamesFunctionsForPerfOnRequest) {
  std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  unsetenv("KERNELC_PERF_MAP");
  ASSERT_TRUE(LoadedImage::load(makeImage()));
  EXPECT_FALSE(readFile(path));

  setenv("KERNELC_PERF_MAP", "1", 1);
  Expected<LoadedImage> image = LoadedImage::load(makeImage());
  unsetenv("KERNELC_PERF_MAP");
  Expected<std::string> map = readFile(path);
  std::remove(path.c_str());
  ASSERT_TRUE(image && map);
  std::ostringstream line;
  line << std::hex << reinterpret_cast<uintptr_t>(image->getEntry()) + 16
       << " 10 kernel.copy\n";
  EXPECT_EQ(*map, line.str());
}

} // namespace
} // namespace kernelc::testing
