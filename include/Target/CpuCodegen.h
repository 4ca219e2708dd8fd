//===- CpuCodegen.h - From the LLVM dialect to CPU code ---------*- C++ -*-===//

#ifndef KERNELC_TARGET_CPUCODEGEN_H
#define KERNELC_TARGET_CPUCODEGEN_H

#include "Runtime/CodeImage.h"
#include "Runtime/CpuTarget.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::kernel::cpu {

/// One level of one architecture.
struct Processor {
  StringRef architecture;
  kernelc::CpuIsa isa;
  /// LLVM's name for it.
  StringRef llvmName;
  unsigned vectorBits;
  unsigned vectorRegisters;
  /// Whether it converts between f16 and f32 in hardware.
  bool f16Conversions;
  /// Whether one instruction adds two products of bf16 to each f32 lane.
  bool bf16Dots = false;
  /// What it has beyond `llvmName`.
  StringRef llvmFeatures;
};

/// Fails for an unknown architecture, or a level that it does not have.
kernelc::Expected<Processor> findProcessor(StringRef architecture,
                                           kernelc::CpuIsa isa);

// These take a module in the LLVM dialect, and record the data layout in it.
// Whatever LLVM cannot compile is an error, even where LLVM calls it fatal.

/// Optimised LLVM IR, as text.
kernelc::Expected<std::string> emitLLVM(ModuleOp module,
                                        const Processor &processor);

kernelc::Expected<std::string> emitAssembly(ModuleOp module,
                                            const Processor &processor);

/// Code that starts at the function `entry`. It may call only what the runtime
/// offers for import.
kernelc::Expected<kernelc::CodeImage>
emitImage(ModuleOp module, const Processor &processor, StringRef entry);

} // namespace mlir::kernel::cpu

#endif // KERNELC_TARGET_CPUCODEGEN_H
