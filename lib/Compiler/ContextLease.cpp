//===- ContextLease.cpp - Reusing MLIR contexts ---------------------------===//

#include "ContextLease.h"

#include "Compiler/Registration.h"

#include <atomic>

using namespace mlir;

namespace kernelc {

static constexpr size_t kMaxLeases = 64;
static constexpr size_t kMaxTextBytes = size_t{1} << 20;

struct ContextLease::Context {
  Context() {
    DialectRegistry registry;
    kernel::registerKernelDialects(registry);
    mlir.appendDialectRegistry(registry);
    mlir.printOpOnDiagnostic(false);
  }

  MLIRContext mlir{MLIRContext::Threading::DISABLED};
  size_t leases = 0;
  size_t textBytes = 0;
};

/// No lock, so a fork at any moment leaves the child a usable state. Never
/// destroyed: other threads may compile while the process exits.
static std::atomic<ContextLease::Context *> idle;

ContextLease::ContextLease(size_t textBytes) : context(idle.exchange(nullptr)) {
  if (!context)
    context = std::make_unique<Context>();
  ++context->leases;
  context->textBytes += textBytes;
}

ContextLease::~ContextLease() {
  // An interpreter turns the locks on.
  if (context->leases < kMaxLeases && context->textBytes < kMaxTextBytes &&
      !context->mlir.isMultithreadingEnabled())
    context.reset(idle.exchange(context.release()));
}

MLIRContext *ContextLease::get() const { return &context->mlir; }

} // namespace kernelc
