//===- Interpreter.h - The checking interpreter -----------------*- C++ -*-===//

#ifndef KERNELC_INTERPRETER_INTERPRETER_H
#define KERNELC_INTERPRETER_INTERPRETER_H

#include "Dialect/Kernel/IR/Ops.h"
#include "Runtime/CheckedLaunch.h"

namespace mlir::kernel {

/// Gives "file:line:column", or nothing for a location that has none.
using LocationFormatter = std::string (*)(Location);

/// The device `interp`. It runs a kernel as written, on the launching thread.
/// An access out of bounds, a use of unwritten memory or a race fails the
/// launch with one line that gives the location and the grid point.
class Interpreter final : public kernelc::Executable {
public:
  /// For each argument, whether each element, in row-major order, was never
  /// written. Empty for an argument that has no such element.
  using UnwrittenElements = std::vector<std::vector<bool>>;

  /// `kernel` is verified, has `signature`, and does not change or die before
  /// the interpreter, which holds on to `owner` to that end.
  Interpreter(FuncOp kernel, kernelc::Signature signature,
              LocationFormatter formatLocation,
              std::shared_ptr<const void> owner = nullptr);

  /// `launch`, which also tells what the kernel left unspecified.
  kernelc::Expected<UnwrittenElements>
  launchAndFindUnwritten(std::span<const kernelc::ArrayView> arguments,
                         const kernelc::LaunchOptions &options = {}) const;

private:
  kernelc::Status run(const kernelc::CheckedLaunch &launch) const override;

  FuncOp kernel;
  LocationFormatter formatLocation;
  std::shared_ptr<const void> owner;
};

} // namespace mlir::kernel

#endif // KERNELC_INTERPRETER_INTERPRETER_H
