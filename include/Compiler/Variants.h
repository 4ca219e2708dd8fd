//===- Variants.h - Compiling a source one variant at a time ----*- C++ -*-===//

#ifndef KERNELC_COMPILER_VARIANTS_H
#define KERNELC_COMPILER_VARIANTS_H

#include "Compiler/Compiler.h"
#include "Runtime/ModuleContents.h"

namespace mlir::kernel {
class Interpreter;
} // namespace mlir::kernel

namespace kernelc {

/// A hash of the text, its name and the selection.
std::string getDigest(const KernelSource &source);

/// The best usable level for the host's architecture, and generic for another.
Expected<CpuIsa> getDefaultCpuIsa(std::string_view architecture);

enum class CodeText : uint8_t { LLVM, Assembly };

/// One variant of every kernel, as text.
Expected<std::string> compileToText(const KernelSource &source, CodeText format,
                                    const VariantSpec &spec,
                                    const CompileOptions &options = {});
Expected<std::string> compileToPtx(const KernelSource &source,
                                   const GpuVariantSpec &spec,
                                   const CompileOptions &options = {});
/// That PTX, assembled by `ptxas`.
Expected<std::string> compileToCubin(const KernelSource &source,
                                     const GpuVariantSpec &spec,
                                     const CompileOptions &options = {});

// In what follows, `kernel` is as for `KernelSource::select`.

Expected<Variant> compileVariant(const KernelSource &source,
                                 std::string_view kernel,
                                 const VariantSpec &spec,
                                 const CompileOptions &options = {});
Expected<GpuVariant> compileGpuVariant(const KernelSource &source,
                                       std::string_view kernel,
                                       const GpuVariantSpec &spec,
                                       const CompileOptions &options = {});

/// Device `interp`, as its own class. Callers include
/// "Interpreter/Interpreter.h".
Expected<std::unique_ptr<mlir::kernel::Interpreter>>
createInterpreter(const KernelSource &source, std::string_view kernel,
                  const CompileOptions &options = {});

/// `Module::createExecutable`, for every device. A variant that the module
/// lacks, such as a traced one, is compiled from its IR, but only for a level
/// or target that the module has: code that the device cannot run is an error.
Expected<std::unique_ptr<Executable>>
createCompilingExecutable(const Module &module, std::string_view kernel,
                          const DeviceOptions &device = {},
                          const CompileOptions &options = {});

} // namespace kernelc

#endif // KERNELC_COMPILER_VARIANTS_H
