//===- version-1.c - What programs built for version 1 rely on ------------===//
//
// This compiles only while no constant, field or function has changed. Add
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
HOLDS(KernelcDTypeBool == 1);
HOLDS(KernelcDTypeI8 == 2);
HOLDS(KernelcDTypeI16 == 3);
HOLDS(KernelcDTypeI32 == 4);
HOLDS(KernelcDTypeI64 == 5);
HOLDS(KernelcDTypeU8 == 6);
HOLDS(KernelcDTypeU16 == 7);
HOLDS(KernelcDTypeU32 == 8);
HOLDS(KernelcDTypeU64 == 9);
HOLDS(KernelcDTypeF16 == 10);
HOLDS(KernelcDTypeBF16 == 11);
HOLDS(KernelcDTypeF32 == 12);
HOLDS(KernelcDTypeF64 == 13);
HOLDS(KernelcMemoryHost == 0);
HOLDS(KernelcMemoryCuda == 1);
HOLDS(KernelcAccessIn == 1);
HOLDS(KernelcAccessOut == 2);
HOLDS(KernelcAccessInOut == 3);
HOLDS(KernelcCompileTrace == 1);
HOLDS(KernelcAttentionCausal == 1);
HOLDS(KernelcAttentionLeft == 2);
HOLDS(KernelcAttentionRight == 4);

FIELD(KernelcDiagnostic, severity, 0, 4);
FIELD(KernelcDiagnostic, message, 8, 8);

FIELD(KernelcDiagnosticHandler, receive, 0, 8);
FIELD(KernelcDiagnosticHandler, data, 8, 8);
HOLDS(sizeof(KernelcDiagnosticHandler) == 16);

FIELD(KernelcArray, data, 0, 8);
FIELD(KernelcArray, dtype, 8, 4);
FIELD(KernelcArray, rank, 12, 4);
FIELD(KernelcArray, shape, 16, 8);
FIELD(KernelcArray, strides, 24, 8);
FIELD(KernelcArray, memory, 32, 4);
FIELD(KernelcArray, ordinal, 36, 4);
FIELD(KernelcArray, flags, 40, 8);
HOLDS(sizeof(KernelcArray) == 48);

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
FIELD(KernelcAttentionOptions, left, 16, 8);
FIELD(KernelcAttentionOptions, right, 24, 8);
FIELD(KernelcAttentionOptions, offset, 32, 8);
FIELD(KernelcAttentionOptions, mask, 40, 8);
FIELD(KernelcAttentionOptions, qSegmentIds, 48, 8);
FIELD(KernelcAttentionOptions, kvSegmentIds, 56, 8);
FIELD(KernelcAttentionOptions, scale, 64, 8);
FIELD(KernelcAttentionOptions, softCap, 72, 8);
FIELD(KernelcAttentionOptions, sinks, 80, 8);

// A second declaration compiles only while it agrees with the first.
// NOLINTBEGIN(readability-redundant-declaration)
extern KernelcWriteFn writeFn;
extern int32_t (*writeFn)(void *, const void *, size_t);
extern KernelcTaskFn taskFn;
extern void (*taskFn)(void *, int32_t);

int32_t kernelcGetApiVersion(void);
const char *kernelcGetVersion(void);
const char *kernelcDTypeGetName(KernelcDType);
size_t kernelcDTypeGetSize(KernelcDType);
const char *kernelcSignatureGetName(const KernelcSignature *);
size_t kernelcSignatureGetNumParameters(const KernelcSignature *);
const KernelcParameter *kernelcSignatureGetParameter(const KernelcSignature *,
                                                     size_t);
size_t kernelcSignatureGetNumSizes(const KernelcSignature *);
const char *kernelcSignatureGetSizeName(const KernelcSignature *, size_t);
KernelcStatus kernelcSignatureInferShape(const KernelcSignature *, size_t,
                                         const KernelcArray *, size_t,
                                         const KernelcSize *, size_t, int64_t *,
                                         const KernelcDiagnosticHandler *);
KernelcStatus kernelcModuleLoad(const char *, KernelcModule **,
                                const KernelcDiagnosticHandler *);
KernelcStatus kernelcModuleDeserialize(const void *, size_t, KernelcModule **,
                                       const KernelcDiagnosticHandler *);
void kernelcModuleDestroy(KernelcModule *);
KernelcStatus kernelcModuleSave(const KernelcModule *, const char *,
                                const KernelcDiagnosticHandler *);
KernelcStatus kernelcModuleSerialize(const KernelcModule *, KernelcWriteFn,
                                     void *, const KernelcDiagnosticHandler *);
size_t kernelcModuleGetNumKernels(const KernelcModule *);
const KernelcSignature *kernelcModuleGetSignature(const KernelcModule *,
                                                  size_t);
const char *kernelcModuleGetIr(const KernelcModule *);
void kernelcTraceDestroy(KernelcTrace *);
size_t kernelcTraceGetNumValues(const KernelcTrace *);
const KernelcTraceValue *kernelcTraceGetValue(const KernelcTrace *, size_t);
size_t kernelcTraceGetNumSpans(const KernelcTrace *);
const KernelcTraceSpan *kernelcTraceGetSpan(const KernelcTrace *, size_t);
KernelcStatus kernelcTraceWriteJson(const KernelcTrace *, KernelcWriteFn,
                                    void *, const KernelcDiagnosticHandler *);
KernelcStatus kernelcExecutableCreate(const KernelcModule *,
                                      const KernelcExecutableOptions *,
                                      KernelcExecutable **,
                                      const KernelcDiagnosticHandler *);
void kernelcExecutableDestroy(KernelcExecutable *);
const KernelcSignature *
kernelcExecutableGetSignature(const KernelcExecutable *);
KernelcStatus kernelcStopFlagCreate(KernelcStopFlag **,
                                    const KernelcDiagnosticHandler *);
void kernelcStopFlagSet(KernelcStopFlag *);
void kernelcStopFlagDestroy(KernelcStopFlag *);
KernelcStatus kernelcLaunch(const KernelcExecutable *, const KernelcArray *,
                            size_t, const KernelcLaunchOptions *,
                            const KernelcDiagnosticHandler *);
KernelcStatus kernelcCompile(const char *, size_t,
                             const KernelcCompileOptions *, KernelcModule **,
                             const KernelcDiagnosticHandler *);
KernelcStatus kernelcJit(const char *, size_t, const KernelcJitOptions *,
                         KernelcExecutable **,
                         const KernelcDiagnosticHandler *);
KernelcStatus kernelcMatmul(const KernelcArray *, const KernelcArray *,
                            const KernelcArray *, const KernelcOpOptions *,
                            const KernelcDiagnosticHandler *);
KernelcStatus kernelcSoftmax(const KernelcArray *, const KernelcArray *,
                             const KernelcOpOptions *,
                             const KernelcDiagnosticHandler *);
KernelcStatus kernelcLayerNorm(const KernelcArray *, const KernelcArray *,
                               const KernelcArray *, const KernelcArray *,
                               double, const KernelcOpOptions *,
                               const KernelcDiagnosticHandler *);
KernelcStatus kernelcRmsNorm(const KernelcArray *, const KernelcArray *,
                             const KernelcArray *, const KernelcArray *, double,
                             const KernelcOpOptions *,
                             const KernelcDiagnosticHandler *);
KernelcStatus kernelcAttention(const KernelcArray *, const KernelcArray *,
                               const KernelcArray *, const KernelcArray *,
                               const KernelcArray *,
                               const KernelcAttentionOptions *,
                               const KernelcOpOptions *,
                               const KernelcDiagnosticHandler *);
// NOLINTEND(readability-redundant-declaration)
