//===- CompilerTest.cpp - The compile API ---------------------------------===//

#include "Compiler/Variants.h"
#include "Interpreter/Interpreter.h"
#include "Runtime/Stop.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

using namespace kernelc;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

constexpr const char *kKernels = R"(
kernel.func @twice(%x: in [N] i32, %y: out [N] i32) {
  %N = kernel.size N
  kernel.grid (%i in %N parallel) {
    %value = kernel.load %x[%i] : !kernel.ref<?xi32>
    kernel.trace_value "value", %value : i32
    %sum = arith.addi %value, %value : i32
    kernel.store %sum, %y[%i] : !kernel.ref<?xi32>
  }
}
kernel.func @idle(%a: in [M, N] ui8, %b: inout [N ceildiv 4 + 1, M mod 3] bf16,
                  %c: out [2 * M - N floordiv 2] i1) {
}
)";

KernelSource parseKernels() { return *KernelSource::parse(kKernels, "k.mlir"); }

/// Runs @twice on three elements of 1, 2, 3, ..., `stride` apart.
std::vector<int32_t> runTwice(const Executable &executable, int64_t stride) {
  int32_t x[] = {1, 2, 3, 4, 5};
  std::vector<int32_t> y(3);
  ArrayView arguments[] = {{x, DType::I32, {3}, {stride}},
                           {y.data(), DType::I32, {3}, {1}}};
  Status status = executable.launch(arguments);
  EXPECT_TRUE(status) << status.error().message;
  return y;
}

TEST(Compiler, StopsOnRequestAndKeepsNothing) {
  // The remark on the serial axis comes between MLIR's passes and LLVM's.
  KernelSource source = *KernelSource::parse(R"(
    kernel.func @last(%y: out [] i64) {
      kernel.grid (%i in 4) {
        %number = arith.index_cast %i : index to i64
        %old = kernel.atomic exchange %number, %y : !kernel.ref<i64>
        kernel.store %number, %y : !kernel.ref<i64>
      }
    })",
                                             "k.mlir");
  for (Device device : {Device::Cpu, Device::SimSm80}) {
    std::atomic<bool> stop = false;
    int remarks = 0;
    CompileOptions options{
        .onRemark = [&](std::string_view) { stop = stop || ++remarks == 1; }};
    auto executable = source.createExecutable("", {device}, options);
    int64_t last = -1;
    ArrayView arguments[] = {{&last, DType::I64}};
    Status status = (*executable)->launch(arguments, {.stop = &stop});
    EXPECT_THAT(status.error().message, HasSubstr("stopped on request"));
    EXPECT_EQ(last, -1);
    {
      StopScope scope(&stop);
      Expected<Module> module = source.compileModule();
      ASSERT_FALSE(module);
      EXPECT_EQ(module.error().message, "stopped on request");
    }
    EXPECT_TRUE((*executable)->launch(arguments));
    EXPECT_EQ(last, 3);
  }
}

TEST(Compiler, DerivesSignatures) {
  KernelSource source = parseKernels();
  ASSERT_EQ(source.getSignatures().size(), 2u);
  const Signature &signature = source.getSignatures()[1];
  EXPECT_EQ(signature.name, "idle");
  EXPECT_THAT(signature.sizeNames, ElementsAre("M", "N"));

  const int64_t sizes[] = {8, 9};
  std::vector<std::tuple<std::string, Access, DType, Shape>> parameters;
  for (const Parameter &parameter : signature.parameters) {
    Shape shape;
    for (const Extent &extent : parameter.shape)
      shape.push_back(*extent.evaluate(sizes));
    parameters.emplace_back(parameter.name, parameter.access, parameter.type,
                            shape);
  }
  using testing::FieldsAre;
  EXPECT_THAT(
      parameters,
      ElementsAre(FieldsAre("a", Access::In, DType::U8, Shape{8, 9}),
                  FieldsAre("b", Access::InOut, DType::BF16, Shape{4, 2}),
                  FieldsAre("c", Access::Out, DType::Bool, Shape{12})));
}

TEST(Compiler, EarlierCompilationsLeaveNoTrace) {
  auto compile = [] {
    KernelSource source = parseKernels();
    return *compileToText(source, CodeText::Assembly, {}) +
           *compileToPtx(source, {.target = GpuTarget::Sm80});
  };
  std::string first = compile();
  // Enough for contexts to be both reused and replaced.
  for (int i = 0; i < 150; ++i) {
    auto refused = KernelSource::parse("\"kernel.nothing\"() : () -> ()", "a");
    ASSERT_FALSE(refused);
    EXPECT_THAT(refused.error().message, testing::StartsWith("a:1:"));
    if (i % 50 == 0)
      EXPECT_EQ(compile(), first);
  }
}

TEST(Compiler, InterpreterOutlivesItsSource) {
  auto interpreter = createInterpreter(parseKernels(), "twice");
  ASSERT_TRUE(interpreter) << interpreter.error().message;
  EXPECT_THAT(runTwice(**interpreter, 1), ElementsAre(2, 4, 6));
}

TEST(Compiler, BuildsVariantsAsLaunchesNeedThem) {
  auto executable = parseKernels().createExecutable("twice");
  ASSERT_TRUE(executable) << executable.error().message;
  std::jthread other(
      [&] { EXPECT_THAT(runTwice(**executable, 2), ElementsAre(2, 6, 10)); });
  EXPECT_THAT(runTwice(**executable, 1), ElementsAre(2, 4, 6));
}

TEST(Compiler, ListsTheVariantsOfAModule) {
  Expected<Module> module = parseKernels().compileModule(
      {"x86_64", {CpuIsa::Avx2, CpuIsa::Generic, CpuIsa::Avx2}, true});
  ASSERT_TRUE(module) << module.error().message;

  auto describe = [](const CompiledKernel &kernel) {
    std::string text;
    for (const Variant &variant : kernel.variants) {
      text += getName(variant.spec.isa);
      text += variant.spec.assumes(LaunchPredicate::UnitStride) ? " unit" : "";
      text += variant.spec.traced ? " traced;" : ";";
    }
    return text;
  };
  EXPECT_EQ(describe(module->getContents().kernels[0]),
            "generic unit;generic;generic unit traced;generic traced;"
            "avx2 unit;avx2;avx2 unit traced;avx2 traced;");
  // Without a trace_value, the same code serves traced launches.
  EXPECT_EQ(describe(module->getContents().kernels[1]),
            "generic unit traced;generic traced;avx2 unit traced;avx2 traced;");

  EXPECT_TRUE(module->getContents().kernels[0].variants[0].sites.empty());
  const std::vector<ReportSite> &sites =
      module->getContents().kernels[0].variants[2].sites;
  ASSERT_EQ(sites.size(), 1u);
  EXPECT_EQ(sites[0].kind, ReportSite::Kind::TraceValue);
  EXPECT_EQ(sites[0].text, "value");
  EXPECT_EQ(sites[0].location, "k.mlir:6:5");
  ASSERT_EQ(sites[0].operands.size(), 1u);
  EXPECT_EQ(sites[0].operands[0].type, DType::I32);
}

TEST(Compiler, ReadsAModulesIROnlyForAMissingVariant) {
  Expected<Module> module =
      parseKernels().compileModule({.isas = {CpuIsa::Generic}});
  ASSERT_TRUE(module) << module.error().message;
  ModuleContents contents = module->getContents();
  contents.ir = "nonsense";
  auto executable = createCompilingExecutable(Module(contents), "twice");
  ASSERT_TRUE(executable) << executable.error().message;
  EXPECT_THAT(runTwice(**executable, 1), ElementsAre(2, 4, 6));
  EXPECT_THAT(runTwice(**executable, 2), ElementsAre(2, 6, 10));

  int32_t x = 0, y = 0;
  ArrayView arguments[] = {ArrayView::rowMajor(&x, DType::I32, {1}),
                           ArrayView::rowMajor(&y, DType::I32, {1})};
  Trace trace;
  Status status = (*executable)->launch(arguments, {.trace = &trace});
  ASSERT_FALSE(status);
  EXPECT_THAT(status.error().message, HasSubstr("nonsense"));
}

TEST(Compiler, CachesEachVariantOfEachKernel) {
  std::string folder = testing::TempDir() + "kernelc-cache-XXXXXX";
  ASSERT_TRUE(mkdtemp(folder.data()));
  auto compile = [&] {
    return parseKernels()
        .compileModule({.isas = {CpuIsa::Generic}, .trace = true},
                       {.cache = {folder}})
        ->serialize();
  };
  std::string cold = compile();
  EXPECT_EQ(compile(), cold);
  // The folder, four variants of @twice and two of @idle.
  EXPECT_EQ(std::filesystem::remove_all(folder), 7u);
}

} // namespace
