//===- Lowering.cpp - What compiling is like for every target -------------===//

#include "Lowering.h"

#include "Runtime/FloatEnvironment.h"
#include "Runtime/Stop.h"
#include "StageDump.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"

using namespace mlir;

namespace kernelc {

namespace {
struct StopBetweenPasses : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (StopScope::getFlag())
      signalPassFailure(pass);
  }
};
} // namespace

bool hasTraceValues(Operation *op) {
  return op->walk([](kernel::TraceValueOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static void deliverRemarks(ArrayRef<std::string> remarks,
                           const CompileOptions &options) {
  if (options.onRemark)
    for (const std::string &remark : remarks)
      options.onRemark(remark);
}

Status Lowering::run(ParsedSource &source, std::string_view digest,
                     const CompileOptions &options) const {
  ModuleOp module = source.getModule();
  StageDump dump(options.dumpFolder, module, digest, variantName);
  for (const Stage &stage : stages) {
    auto passes = PassManager::on<ModuleOp>(module.getContext());
    passes.enableVerifier(false);
    passes.addInstrumentation(std::make_unique<StopBetweenPasses>());
    stage.build(passes);
    if (Status status = dump.writeBefore(passes, stage.name); !status)
      return status;
    LogicalResult result = passes.run(module);
    if (Status status = StopScope::check(); !status)
      return status;
    if (failed(result))
      return source.getDiagnostics().getError();
  }
  std::string command = llvm::formatv("kernel-translate {0} {1}",
                                      StageDump::kInputFile, translateOptions);
  if (Status status = dump.writeLast("This prints " + product, command);
      !status)
    return status;
  // Checking once is cheap, and translation may crash on invalid IR.
  if (failed(verify(module)))
    return source.getDiagnostics().getError();

  deliverRemarks(source.getDiagnostics().getRemarks(), options);
  return {};
}

Expected<AnyVariant> findOrBuildVariant(const KernelSource &source,
                                        std::string_view digest,
                                        std::string_view variantName,
                                        const CompileOptions &options,
                                        BuildVariantFn build) {
  CacheSlot slot(options.cache, {digest, variantName});
  // A dump shows the compiler at work, so the compiler has to run.
  if (options.dumpFolder.empty()) {
    if (std::optional<CacheEntry> hit = slot.load()) {
      deliverRemarks(hit->remarks, options);
      return std::move(hit->variant);
    }
  }

  if (Status status = StopScope::check(); !status)
    return status.error();
  // LLVM and MLIR fold constants with the host's math library.
  DefaultFloatEnvironment environment;
  auto parsed = ParsedSource::parse(source);
  if (!parsed)
    return parsed.error();
  std::string ir = slot.isEnabled() ? (*parsed)->print() : "";
  Expected<AnyVariant> variant = build(**parsed);
  if (variant && slot.isEnabled())
    slot.store({*variant, (*parsed)->getDiagnostics().getRemarks()},
               source.getSignatures().front(), ir);
  return variant;
}

} // namespace kernelc
