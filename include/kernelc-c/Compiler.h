//===- Compiler.h - The C API: compiling kernels ------------------*- C -*-===//
//
// The rules at the top of Runtime.h hold here too. `ir` is the text of one or
// more `kernel.func`, and needs no terminator.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_C_COMPILER_H
#define KERNELC_C_COMPILER_H

#include <kernelc-c/Runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /// Adds the code that a traced launch needs to report `kernel.trace_value`.
  KernelcCompileTrace = 1
};

typedef struct KernelcCompileOptions {
  size_t structSize;
  /// Stands for the file in diagnostics.
  const char *sourceName;
  /// A folder that keeps compiled code for later calls and processes. By
  /// default there is none.
  const char *cacheFolder;
  /// Any of "cpu" (the default), "sm_80" and "sm_90a", with commas between.
  const char *targets;
  /// "x86_64" or "aarch64". The default is the host's.
  const char *cpuArch;
  /// Any of "generic", "avx2", "avx512" and "avx512bf16", with commas between.
  /// The default is all that the architecture has, so that any host runs it.
  const char *cpuIsas;
  /// `KernelcCompileTrace` or 0.
  uint64_t flags;
} KernelcCompileOptions;

/// Compiles every kernel, for arrays of any layout.
KernelcStatus kernelcCompile(const char *ir, size_t size,
                             const KernelcCompileOptions *options,
                             KernelcModule **module,
                             const KernelcDiagnosticHandler *diagnostics);

typedef struct KernelcJitOptions {
  size_t structSize;
  /// As in `KernelcCompileOptions`.
  const char *sourceName;
  const char *cacheFolder;
  /// Needed if the IR has several kernels.
  const char *kernel;
  /// "cpu" (the default), "interp", "cuda", "sim:sm_80" or "sim:sm_90a".
  const char *device;
} KernelcJitOptions;

/// Compiles one kernel for contiguous arrays on one device. Code for other
/// layouts, or for tracing, is compiled by the first launch that needs it.
KernelcStatus kernelcJit(const char *ir, size_t size,
                         const KernelcJitOptions *options,
                         KernelcExecutable **executable,
                         const KernelcDiagnosticHandler *diagnostics);

#ifdef __cplusplus
}
#endif

#endif // KERNELC_C_COMPILER_H
