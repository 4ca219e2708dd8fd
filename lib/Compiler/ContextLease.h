//===- ContextLease.h - Reusing MLIR contexts -------------------*- C++ -*-===//

#ifndef KERNELC_LIB_COMPILER_CONTEXTLEASE_H
#define KERNELC_LIB_COMPILER_CONTEXTLEASE_H

#include "mlir/IR/MLIRContext.h"

#include <memory>

namespace kernelc {

/// The sole use of a context that knows our dialects and has no locks.
///
/// Loading dialects is a tenth of compiling a small kernel, so the process
/// keeps one idle context for the next lease. A context never frees a type or
/// an attribute, so it serves only a bounded amount of text.
class ContextLease {
public:
  /// For IR that is parsed from `textBytes` of text.
  explicit ContextLease(size_t textBytes);
  ~ContextLease();

  mlir::MLIRContext *get() const;

  struct Context;

private:
  std::unique_ptr<Context> context;
};

} // namespace kernelc

#endif // KERNELC_LIB_COMPILER_CONTEXTLEASE_H
