//===- Runtime.h - The C API: loading and launching kernels -------*- C -*-===//
//
// These rules hold for every header of the C API. docs/embedding.md is the
// guide.
//
// - Any number of threads may use a handle at once, until it is destroyed. It
//   keeps nothing that the caller passed in, and may outlive what made it.
// - A call that can fail returns a status, and gives its reason to
//   `diagnostics`. A handle that it was to make is then null.
// - A struct that starts with `structSize` may gain fields. Set that to the
//   struct's `sizeof`; any other field takes its default if it is zero. A null
//   pointer stands for all the defaults.
// - A struct that the library returns may gain fields too. It lives as long as
//   its handle, as do strings.
// - A `Get` function answers a null handle, or an index out of range, with zero
//   or null. A `Destroy` function ignores null.
// - A callback must return: no exception or `longjmp` may leave it. What it is
//   given lives until then.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_C_RUNTIME_H
#define KERNELC_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Grows with each release that adds to the C API.
#define KERNELC_API_VERSION 1

/// `KERNELC_API_VERSION` of the library that is loaded.
int32_t kernelcGetApiVersion(void);
/// The release, such as "0.1.0".
const char *kernelcGetVersion(void);

//===--- Failures ---------------------------------------------------------===//

/// Later versions may add failures, so compare with `KernelcOk`.
typedef int32_t KernelcStatus;
enum {
  KernelcOk = 0,
  /// Any failure that has no status of its own, though a later version may give
  /// it one: bad IR, a damaged module, arrays that do not suit the kernel, a
  /// failed assert, a missing GPU, no memory for a launch.
  KernelcFailed = 1,
  /// A null pointer, an unknown constant or a wrong `structSize`.
  KernelcInvalidCall = 2,
  /// The launch failed, and its `KernelcStopFlag` is set.
  KernelcStopped = 3
};

typedef int32_t KernelcSeverity;
enum {
  /// Why the call fails. Each failed call has exactly one.
  KernelcSeverityError = 1,
  /// The compiler's advice, such as why a kernel is slow.
  KernelcSeverityRemark = 2
};

typedef struct KernelcDiagnostic {
  KernelcSeverity severity;
  /// One about IR starts with "file:line:column: ", and may have several lines.
  const char *message;
} KernelcDiagnostic;

/// Receives the diagnostics of one call, on the calling thread. Without one,
/// errors go to standard error and remarks are dropped.
typedef struct KernelcDiagnosticHandler {
  void (*receive)(void *data, const KernelcDiagnostic *diagnostic);
  void *data;
} KernelcDiagnosticHandler;

/// Receives the next part of some output. Any result but 0 fails the call.
typedef int32_t (*KernelcWriteFn)(void *data, const void *bytes, size_t size);

//===--- Arrays -----------------------------------------------------------===//

typedef int32_t KernelcDType;
enum {
  /// One byte, 0 or 1.
  KernelcDTypeBool = 1,
  KernelcDTypeI8 = 2,
  KernelcDTypeI16 = 3,
  KernelcDTypeI32 = 4,
  KernelcDTypeI64 = 5,
  KernelcDTypeU8 = 6,
  KernelcDTypeU16 = 7,
  KernelcDTypeU32 = 8,
  KernelcDTypeU64 = 9,
  KernelcDTypeF16 = 10,
  KernelcDTypeBF16 = 11,
  KernelcDTypeF32 = 12,
  KernelcDTypeF64 = 13
};

/// "bool", "i32", "bf16" and so on.
const char *kernelcDTypeGetName(KernelcDType dtype);
/// The bytes of one element.
size_t kernelcDTypeGetSize(KernelcDType dtype);

typedef int32_t KernelcMemory;
enum { KernelcMemoryHost = 0, KernelcMemoryCuda = 1 };

/// An array in the caller's memory.
typedef struct KernelcArray {
  /// The element whose indices are all 0.
  void *data;
  KernelcDType dtype;
  int32_t rank;
  const int64_t *shape;
  /// Counted in elements; null for row-major order. They may be negative, and 0
  /// in an array that is only read.
  const int64_t *strides;
  KernelcMemory memory;
  /// Which GPU holds it, for `KernelcMemoryCuda`.
  int32_t ordinal;
  /// Must be 0. This struct is passed in arrays, so it cannot gain fields.
  uint64_t flags;
} KernelcArray;

//===--- Signatures -------------------------------------------------------===//

/// The arrays that a kernel takes. It belongs to a module or an executable.
typedef struct KernelcSignature KernelcSignature;

typedef int32_t KernelcAccess;
/// `KernelcAccessInOut` has the bits of both others.
enum { KernelcAccessIn = 1, KernelcAccessOut = 2, KernelcAccessInOut = 3 };

typedef struct KernelcParameter {
  const char *name;
  KernelcAccess access;
  KernelcDType dtype;
  int32_t rank;
  /// -1 for an extent that depends on a named size.
  const int64_t *shape;
  /// Each extent as text, such as "64" or "N ceildiv 4".
  const char *const *extents;
} KernelcParameter;

/// The name of the kernel.
const char *kernelcSignatureGetName(const KernelcSignature *signature);
size_t kernelcSignatureGetNumParameters(const KernelcSignature *signature);
const KernelcParameter *
kernelcSignatureGetParameter(const KernelcSignature *signature, size_t index);
size_t kernelcSignatureGetNumSizes(const KernelcSignature *signature);
const char *kernelcSignatureGetSizeName(const KernelcSignature *signature,
                                        size_t index);

typedef struct KernelcSize {
  const char *name;
  int64_t value;
} KernelcSize;

/// Fills `shape` with the extents that the parameter at `index` has in a launch
/// on `inputs`: the `in` and `inout` arrays in order, whose data is not read.
/// `sizes` gives the named sizes that no input does.
KernelcStatus kernelcSignatureInferShape(
    const KernelcSignature *signature, size_t index, const KernelcArray *inputs,
    size_t numInputs, const KernelcSize *sizes, size_t numSizes, int64_t *shape,
    const KernelcDiagnosticHandler *diagnostics);

//===--- Modules ----------------------------------------------------------===//

/// Compiled kernels. It is native code: load only what you would run.
typedef struct KernelcModule KernelcModule;

KernelcStatus kernelcModuleLoad(const char *path, KernelcModule **module,
                                const KernelcDiagnosticHandler *diagnostics);
/// From the bytes of a module file, which need no alignment.
KernelcStatus
kernelcModuleDeserialize(const void *bytes, size_t size, KernelcModule **module,
                         const KernelcDiagnosticHandler *diagnostics);
void kernelcModuleDestroy(KernelcModule *module);

/// Replaces the file whole, or leaves it as it was.
KernelcStatus kernelcModuleSave(const KernelcModule *module, const char *path,
                                const KernelcDiagnosticHandler *diagnostics);
KernelcStatus
kernelcModuleSerialize(const KernelcModule *module, KernelcWriteFn write,
                       void *data, const KernelcDiagnosticHandler *diagnostics);

size_t kernelcModuleGetNumKernels(const KernelcModule *module);
const KernelcSignature *kernelcModuleGetSignature(const KernelcModule *module,
                                                  size_t index);
/// The kernels as IR, which the compiler takes again.
const char *kernelcModuleGetIr(const KernelcModule *module);

//===--- Traces -----------------------------------------------------------===//

/// What one launch recorded. Times are nanoseconds of `CLOCK_MONOTONIC`.
typedef struct KernelcTrace KernelcTrace;

/// One execution of a `kernel.trace_value`.
typedef struct KernelcTraceValue {
  const char *label;
  /// An `index` is a `KernelcDTypeI64`.
  KernelcDType dtype;
  /// The value, which is exact for floats and for integers up to 2^53.
  double real;
  /// The value of an integer or a bool; for `KernelcDTypeU64`, its bits.
  int64_t integer;
  /// The coordinates of the program.
  const int64_t *point;
  int32_t rank;
  int32_t thread;
  int64_t time;
} KernelcTraceValue;

/// The time that one thread spent on the programs [begin, end) of a grid.
typedef struct KernelcTraceSpan {
  int64_t grid;
  int64_t begin;
  int64_t end;
  int32_t thread;
  int64_t startTime;
  int64_t endTime;
} KernelcTraceSpan;

void kernelcTraceDestroy(KernelcTrace *trace);

size_t kernelcTraceGetNumValues(const KernelcTrace *trace);
/// Values are in grid order.
const KernelcTraceValue *kernelcTraceGetValue(const KernelcTrace *trace,
                                              size_t index);
size_t kernelcTraceGetNumSpans(const KernelcTrace *trace);
const KernelcTraceSpan *kernelcTraceGetSpan(const KernelcTrace *trace,
                                            size_t index);
/// The Chrome trace-event JSON that Perfetto opens.
KernelcStatus
kernelcTraceWriteJson(const KernelcTrace *trace, KernelcWriteFn write,
                      void *data, const KernelcDiagnosticHandler *diagnostics);

//===--- Launches ---------------------------------------------------------===//

/// One kernel, ready to launch on one device.
typedef struct KernelcExecutable KernelcExecutable;

typedef struct KernelcExecutableOptions {
  size_t structSize;
  /// Needed if the module has several kernels.
  const char *kernel;
  /// "cpu" (the default), "cuda", "sim:sm_80" or "sim:sm_90a".
  const char *device;
} KernelcExecutableOptions;

KernelcStatus
kernelcExecutableCreate(const KernelcModule *module,
                        const KernelcExecutableOptions *options,
                        KernelcExecutable **executable,
                        const KernelcDiagnosticHandler *diagnostics);
void kernelcExecutableDestroy(KernelcExecutable *executable);

const KernelcSignature *
kernelcExecutableGetSignature(const KernelcExecutable *executable);

/// Ends the launches that it was given to. It stays set.
typedef struct KernelcStopFlag KernelcStopFlag;

KernelcStatus
kernelcStopFlagCreate(KernelcStopFlag **flag,
                      const KernelcDiagnosticHandler *diagnostics);
/// Any thread or signal handler may call it.
void kernelcStopFlagSet(KernelcStopFlag *flag);
void kernelcStopFlagDestroy(KernelcStopFlag *flag);

typedef void (*KernelcTaskFn)(void *taskData, int32_t index);

typedef struct KernelcLaunchOptions {
  size_t structSize;

  /// Up to 4096. The default is one for each CPU that the caller may use.
  int64_t threads;
  /// Replaces the library's threads. It must call `task` once with each index
  /// in [0, count), and return when all those calls have. No task waits for
  /// another, so they may run in any order on any number of threads.
  void (*parallelFor)(void *data, int32_t count, KernelcTaskFn task,
                      void *taskData);
  void *parallelForData;

  /// The `CUstream` or `cudaStream_t` of a launch on a GPU.
  void *stream;

  /// Gets each line that the kernel prints, without a newline, on the calling
  /// thread. By default lines go to standard output.
  void (*print)(void *data, const char *line);
  void *printData;

  /// Once it is set, the launch ends soon, with its outputs partly written. A
  /// real GPU finishes its work.
  const KernelcStopFlag *stop;

  /// Turns tracing on, and receives a trace for the caller to destroy. A launch
  /// that fails gives what it had recorded, or null.
  KernelcTrace **trace;
} KernelcLaunchOptions;

/// Takes one array for each parameter, outputs included. It returns when the
/// kernel has ended or, if all the arrays are on a GPU, when it is queued. If
/// the arrays are refused, nothing has been written.
KernelcStatus kernelcLaunch(const KernelcExecutable *executable,
                            const KernelcArray *arrays, size_t numArrays,
                            const KernelcLaunchOptions *options,
                            const KernelcDiagnosticHandler *diagnostics);

#ifdef __cplusplus
}
#endif

#endif // KERNELC_C_RUNTIME_H
