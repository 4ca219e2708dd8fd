//===- version-1.c - What programs built for version 1 rely on ------------===//
//
// This compiles only while no constant has changed and no field has moved. Add
// to it with each version, and never edit a line.
//
//===----------------------------------------------------------------------===//

#include <kernelc-c/Compiler.h>
#include <kernelc-c/Ops.h>

#define HOLDS(condition) extern char holds[(condition) ? 1 : -1]
#define FIELD(Struct, field, offset, size)                                     \
  HOLDS(offsetof(Struct, field) == offset && sizeof((Struct *)0)->field == size)

HOLDS(KernelcOk == 0);
HOLDS(KernelcFailed == 1);
HOLDS(KernelcInvalidCall == 2);
HOLDS(KernelcStopped == 3);
HOLDS(KernelcSeverityError == 1);
HOLDS(KernelcSeverityRemark == 2);
HOLDS(KernelcBool == 1);
HOLDS(KernelcI8 == 2);
HOLDS(KernelcI16 == 3);
HOLDS(KernelcI32 == 4);
HOLDS(KernelcI64 == 5);
HOLDS(KernelcU8 == 6);
HOLDS(KernelcU16 == 7);
HOLDS(KernelcU32 == 8);
HOLDS(KernelcU64 == 9);
HOLDS(KernelcF16 == 10);
HOLDS(KernelcBF16 == 11);
HOLDS(KernelcF32 == 12);
HOLDS(KernelcF64 == 13);
HOLDS(KernelcMemoryHost == 0);
HOLDS(KernelcMemoryCuda == 1);
HOLDS(KernelcIn == 1);
HOLDS(KernelcOut == 2);
HOLDS(KernelcInOut == 3);
HOLDS(KernelcCompileTrace == 1);
HOLDS(KernelcAttentionCausal == 1);

FIELD(KernelcDiagnostic, severity, 0, 4);
FIELD(KernelcDiagnostic, message, 8, 8);

FIELD(KernelcDiagnostics, receive, 0, 8);
FIELD(KernelcDiagnostics, data, 8, 8);
HOLDS(sizeof(KernelcDiagnostics) == 16);

FIELD(KernelcArray, data, 0, 8);
FIELD(KernelcArray, dtype, 8, 4);
FIELD(KernelcArray, rank, 12, 4);
FIELD(KernelcArray, shape, 16, 8);
FIELD(KernelcArray, strides, 24, 8);
FIELD(KernelcArray, memory, 32, 4);
FIELD(KernelcArray, ordinal, 36, 4);
HOLDS(sizeof(KernelcArray) == 40);

FIELD(KernelcParameter, name, 0, 8);
FIELD(KernelcParameter, access, 8, 4);
FIELD(KernelcParameter, dtype, 12, 4);
FIELD(KernelcParameter, rank, 16, 4);
FIELD(KernelcParameter, shape, 24, 8);
FIELD(KernelcParameter, extents, 32, 8);

FIELD(KernelcSize, name, 0, 8);
FIELD(KernelcSize, value, 8, 8);
HOLDS(sizeof(KernelcSize) == 16);

FIELD(KernelcTraceValue, label, 0, 8);
FIELD(KernelcTraceValue, dtype, 8, 4);
FIELD(KernelcTraceValue, real, 16, 8);
FIELD(KernelcTraceValue, integer, 24, 8);
FIELD(KernelcTraceValue, point, 32, 8);
FIELD(KernelcTraceValue, rank, 40, 4);
FIELD(KernelcTraceValue, thread, 44, 4);
FIELD(KernelcTraceValue, time, 48, 8);

FIELD(KernelcTraceSpan, grid, 0, 8);
FIELD(KernelcTraceSpan, begin, 8, 8);
FIELD(KernelcTraceSpan, end, 16, 8);
FIELD(KernelcTraceSpan, thread, 24, 4);
FIELD(KernelcTraceSpan, startTime, 32, 8);
FIELD(KernelcTraceSpan, endTime, 40, 8);

FIELD(KernelcExecutableOptions, structSize, 0, 8);
FIELD(KernelcExecutableOptions, kernel, 8, 8);
FIELD(KernelcExecutableOptions, device, 16, 8);

FIELD(KernelcLaunchOptions, structSize, 0, 8);
FIELD(KernelcLaunchOptions, threads, 8, 8);
FIELD(KernelcLaunchOptions, parallelFor, 16, 8);
FIELD(KernelcLaunchOptions, parallelForData, 24, 8);
FIELD(KernelcLaunchOptions, stream, 32, 8);
FIELD(KernelcLaunchOptions, print, 40, 8);
FIELD(KernelcLaunchOptions, printData, 48, 8);
FIELD(KernelcLaunchOptions, stop, 56, 8);
FIELD(KernelcLaunchOptions, trace, 64, 8);

FIELD(KernelcCompileOptions, structSize, 0, 8);
FIELD(KernelcCompileOptions, sourceName, 8, 8);
FIELD(KernelcCompileOptions, cacheFolder, 16, 8);
FIELD(KernelcCompileOptions, targets, 24, 8);
FIELD(KernelcCompileOptions, cpuArch, 32, 8);
FIELD(KernelcCompileOptions, cpuIsas, 40, 8);
FIELD(KernelcCompileOptions, flags, 48, 8);

FIELD(KernelcJitOptions, structSize, 0, 8);
FIELD(KernelcJitOptions, sourceName, 8, 8);
FIELD(KernelcJitOptions, cacheFolder, 16, 8);
FIELD(KernelcJitOptions, kernel, 24, 8);
FIELD(KernelcJitOptions, device, 32, 8);

FIELD(KernelcOpOptions, structSize, 0, 8);
FIELD(KernelcOpOptions, device, 8, 8);
FIELD(KernelcOpOptions, launch, 16, 8);

FIELD(KernelcAttentionOptions, structSize, 0, 8);
FIELD(KernelcAttentionOptions, flags, 8, 8);
FIELD(KernelcAttentionOptions, window, 16, 8);
FIELD(KernelcAttentionOptions, offset, 24, 8);
FIELD(KernelcAttentionOptions, mask, 32, 8);
FIELD(KernelcAttentionOptions, qSegmentIds, 40, 8);
FIELD(KernelcAttentionOptions, kvSegmentIds, 48, 8);
FIELD(KernelcAttentionOptions, scale, 56, 8);
FIELD(KernelcAttentionOptions, softCap, 64, 8);
FIELD(KernelcAttentionOptions, sinks, 72, 8);
