// An MLIR tool with kernelc's dialects and pipelines, and a pass of its own.
//
//   nan-opt axpy.mlir --forbid-nan --mlir-print-debuginfo -o checked.mlir
//   nan-opt axpy.mlir --forbid-nan --kernel-to-cpu

#include <kernelc/Compiler/Registration.h>
#include <kernelc/Dialect/Kernel/IR/Ops.h>

#include <mlir/Pass/Pass.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

using namespace mlir;

namespace {
struct ForbidNan : PassWrapper<ForbidNan, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForbidNan)

  StringRef getArgument() const override { return "forbid-nan"; }
  StringRef getDescription() const override {
    return "Fail the launch at a store of NaN";
  }

  void runOnOperation() override {
    getOperation().walk([](kernel::StoreOp store) {
      Value value = store.getValue();
      // What a mask leaves out may be anything.
      if (store.getMask() || !isa<FloatType>(getElementTypeOrSelf(value)))
        return;
      OpBuilder builder(store);
      Value isNumber = arith::CmpFOp::create(
          builder, store.getLoc(), arith::CmpFPredicate::ORD, value, value);
      kernel::AssertOp::create(builder, store.getLoc(), isNumber,
                               "this stores NaN", ValueRange());
    });
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  kernel::registerKernelDialects(registry);
  kernel::registerKernelPasses();
  PassRegistration<ForbidNan>();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "Runs passes on kernel IR\n", registry));
}
