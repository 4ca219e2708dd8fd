//===- runtime-test.c - Tests of kernelc-c/Runtime.h ----------------------===//
//
// usage: c-runtime-test MODULE COPY, with the module of Inputs/kernels.mlir.
//
//===----------------------------------------------------------------------===//

#include "Testing.h"

#include <dlfcn.h>
#include <time.h>

static KernelcExecutable *create(const KernelcModule *module,
                                 const char *kernel, const char *device) {
  KernelcExecutable *executable;
  CHECK_OK(kernelcExecutableCreate(
      module,
      OPTIONS(KernelcExecutableOptions, .kernel = kernel, .device = device),
      &executable, NULL));
  return executable;
}

static void testConstants(void) {
  CHECK(kernelcGetApiVersion() == KERNELC_API_VERSION);
  CHECK(strchr(kernelcGetVersion(), '.') != NULL);
  const char *names[] = {"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                         "u32",  "u64", "f16", "bf16", "f32", "f64"};
  size_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  for (KernelcDType dtype = KernelcDTypeBool; dtype <= KernelcDTypeF64;
       ++dtype) {
    CHECK_TEXT(kernelcDTypeGetName(dtype), names[dtype - 1]);
    CHECK(kernelcDTypeGetSize(dtype) == sizes[dtype - 1]);
  }
  CHECK(!kernelcDTypeGetName(0) && !kernelcDTypeGetSize(KernelcDTypeF64 + 1));
}

static void testModuleFiles(const KernelcModule *module, const char *copyPath) {
  CHECK_OK(kernelcModuleSave(module, copyPath, NULL));
  CHECK(strstr(kernelcModuleGetIr(module), "kernel.func") != NULL);

  // One byte comes first, so the module is not aligned.
  Bytes bytes = {0};
  append(&bytes, "", 1);
  CHECK_OK(kernelcModuleSerialize(module, append, &bytes, NULL));
  char *start = bytes.data + 1;
  size_t size = bytes.size - 1;
  KernelcModule *copy, *none = (KernelcModule *)module;
  CHECK_OK(kernelcModuleDeserialize(start, size, &copy, NULL));

  CHECK_FAILS(kernelcModuleDeserialize(start, size / 2, &none, sink),
              KernelcFailed, "truncated");
  CHECK(!none);
  start[size / 2] ^= 1;
  CHECK_FAILS(kernelcModuleDeserialize(start, size, &none, sink), KernelcFailed,
              "checksum");
  CHECK_FAILS(kernelcModuleLoad("absent.kmod", &none, sink), KernelcFailed,
              "absent.kmod: ");
  CHECK_FAILS(kernelcModuleSave(module, "absent/copy.kmod", sink),
              KernelcFailed, "absent/copy.kmod: ");

  // Nothing depends on what it was made from.
  free(bytes.data);
  KernelcExecutable *square = create(copy, "square", NULL);
  kernelcModuleDestroy(copy);
  checkSquares(square, 0, 1, NULL);
  CHECK_TEXT(kernelcSignatureGetName(kernelcExecutableGetSignature(square)),
             "square");
  kernelcExecutableDestroy(square);
}

static void testSignature(const KernelcModule *module) {
  CHECK(kernelcModuleGetNumKernels(module) == 4);
  CHECK(!kernelcModuleGetSignature(module, 4));
  const KernelcSignature *shapes = kernelcModuleGetSignature(module, 2);
  CHECK_TEXT(kernelcSignatureGetName(shapes), "shapes");
  CHECK(kernelcSignatureGetNumSizes(shapes) == 2);
  CHECK_TEXT(kernelcSignatureGetSizeName(shapes, 1), "K");
  CHECK(!kernelcSignatureGetSizeName(shapes, 2));
  CHECK(kernelcSignatureGetNumParameters(shapes) == 3);
  CHECK(!kernelcSignatureGetParameter(shapes, 3));

  const KernelcParameter *a = kernelcSignatureGetParameter(shapes, 0),
                         *b = kernelcSignatureGetParameter(shapes, 1),
                         *c = kernelcSignatureGetParameter(shapes, 2);
  CHECK_TEXT(a->name, "a");
  CHECK(a->access == KernelcAccessIn && a->dtype == KernelcDTypeBF16 &&
        a->rank == 2);
  CHECK(a->shape[0] == -1 && a->shape[1] == 3);
  CHECK(b->access == KernelcAccessInOut && b->dtype == KernelcDTypeU8 &&
        b->rank == 0);
  CHECK(c->access == KernelcAccessOut && c->dtype == KernelcDTypeBool);
  CHECK_TEXT(a->extents[1], "3");
  CHECK_TEXT(c->extents[0], "M ceildiv 4");

  KernelcArray inputs[] = {ARRAY(NULL, KernelcDTypeBF16, 9, 3),
                           {NULL, KernelcDTypeU8}};
  KernelcSize sizes[] = {{"K", 5}, {"K", 6}};
  int64_t shape[2];
  CHECK_OK(
      kernelcSignatureInferShape(shapes, 2, inputs, 2, sizes, 1, shape, NULL));
  CHECK(shape[0] == 3 && shape[1] == 5);
  CHECK_FAILS(
      kernelcSignatureInferShape(shapes, 2, inputs, 2, NULL, 0, shape, sink),
      KernelcFailed, "size K of kernel @shapes needs a value");
  CHECK_FAILS(
      kernelcSignatureInferShape(shapes, 2, inputs, 2, sizes, 2, shape, sink),
      KernelcInvalidCall, "'sizes' gives K twice");
  CHECK_FAILS(
      kernelcSignatureInferShape(shapes, 3, inputs, 2, sizes, 1, shape, sink),
      KernelcInvalidCall, "has 3 parameters");
}

static void testNulls(const KernelcModule *module) {
  KernelcModule *none;
  KernelcExecutable *executable;
  CHECK(kernelcModuleLoad(NULL, &none, NULL) == KernelcInvalidCall);
  CHECK_FAILS(kernelcModuleLoad("x", NULL, sink), KernelcInvalidCall,
              "kernelcModuleLoad: 'module' is null");
  CHECK_FAILS(kernelcModuleDeserialize(NULL, 9, &none, sink),
              KernelcInvalidCall, "'bytes' is null");
  CHECK_FAILS(kernelcModuleDeserialize(NULL, 0, &none, sink), KernelcFailed,
              "module");
  CHECK_FAILS(kernelcModuleSave(NULL, "x", sink), KernelcInvalidCall,
              "'module' is null");
  CHECK_FAILS(kernelcModuleSerialize(module, NULL, NULL, sink),
              KernelcInvalidCall, "'write' is null");
  CHECK_FAILS(kernelcExecutableCreate(NULL, NULL, &executable, sink),
              KernelcInvalidCall, "'module' is null");
  CHECK_FAILS(kernelcLaunch(NULL, NULL, 0, NULL, sink), KernelcInvalidCall,
              "'executable' is null");
  CHECK_FAILS(kernelcTraceWriteJson(NULL, append, NULL, sink),
              KernelcInvalidCall, "'trace' is null");
  CHECK_FAILS(kernelcSignatureInferShape(NULL, 0, NULL, 0, NULL, 0, NULL, sink),
              KernelcInvalidCall, "'signature' is null");

  CHECK(!kernelcModuleGetNumKernels(NULL) && !kernelcModuleGetIr(NULL));
  CHECK(!kernelcModuleGetSignature(NULL, 0));
  CHECK(!kernelcExecutableGetSignature(NULL) && !kernelcSignatureGetName(NULL));
  CHECK(!kernelcSignatureGetNumParameters(NULL));
  CHECK(!kernelcSignatureGetParameter(NULL, 0));
  CHECK(!kernelcSignatureGetSizeName(NULL, 0));
  CHECK(!kernelcTraceGetNumValues(NULL) && !kernelcTraceGetValue(NULL, 0));
  CHECK(!kernelcTraceGetNumSpans(NULL) && !kernelcTraceGetSpan(NULL, 0));
  kernelcModuleDestroy(NULL);
  kernelcExecutableDestroy(NULL);
  kernelcTraceDestroy(NULL);
  kernelcStopFlagSet(NULL);
  kernelcStopFlagDestroy(NULL);
}

static void testOptionsOfOtherVersions(const KernelcModule *module) {
  KernelcExecutable *executable;
  KernelcExecutableOptions earlier = {
      offsetof(KernelcExecutableOptions, device), "square", "unread"};
  CHECK_OK(kernelcExecutableCreate(module, &earlier, &executable, NULL));
  kernelcExecutableDestroy(executable);

  struct {
    KernelcExecutableOptions known;
    int64_t added;
  } later = {{sizeof later, "square"}, 0};
  CHECK_OK(kernelcExecutableCreate(module, &later.known, &executable, NULL));
  kernelcExecutableDestroy(executable);
  later.added = 1;
  CHECK_FAILS(kernelcExecutableCreate(module, &later.known, &executable, sink),
              KernelcInvalidCall, "use a later library");
  CHECK(!executable);

  size_t wrongSizes[] = {0, 12, (size_t)1 << 40};
  for (int i = 0; i < 3; ++i) {
    earlier.structSize = wrongSizes[i];
    CHECK_FAILS(kernelcExecutableCreate(module, &earlier, &executable, sink),
                KernelcInvalidCall, "set it to the sizeof");
  }
}

static void testRefusedExecutables(const KernelcModule *module) {
  const char *cases[][3] = {{NULL, NULL, "name one of square, report"},
                            {"cube", NULL, "there is no kernel 'cube'"},
                            {"square", "tpu", "unknown device 'tpu'"},
                            {"square", "interp", "give kernelcJit"}};
  for (int i = 0; i < 4; ++i) {
    KernelcExecutableOptions options = {sizeof options, cases[i][0],
                                        cases[i][1]};
    KernelcExecutable *executable;
    CHECK_FAILS(kernelcExecutableCreate(module, &options, &executable, sink),
                KernelcFailed, cases[i][2]);
  }
}

static void testArrays(const KernelcExecutable *square) {
  checkSquares(square, 1, 1, NULL);
  checkSquares(square, 1, 2, NULL);
  checkSquares(square, 1, 0, NULL);

  float x[] = {1, 2, 3}, y[] = {9, 9, 9};
  int64_t three = 3, two = 2, backwards = -1;
  const struct {
    KernelcArray y;
    KernelcStatus status;
    const char *words;
  } cases[] = {
      {{y, 0, 1, &three}, KernelcInvalidCall, "'arrays[1]' has the unknown"},
      {{y, KernelcDTypeF32, -1}, KernelcInvalidCall, "negative rank"},
      {{y, KernelcDTypeF32, 1}, KernelcInvalidCall, "no shape"},
      {{y, KernelcDTypeF32, 1, &three, NULL, 7},
       KernelcInvalidCall,
       "memory 7"},
      {{y, KernelcDTypeF32, 1, &three, .flags = 4},
       KernelcInvalidCall,
       "unknown flags 4"},
      {{y, KernelcDTypeI32, 1, &three}, KernelcFailed, "must have type f32"},
      {{y, KernelcDTypeF32, 1, &two}, KernelcFailed, "N = 3 (from 'x')"},
      {{y, KernelcDTypeF32, 1, &backwards}, KernelcFailed, "negative extent"},
      {{NULL, KernelcDTypeF32, 1, &three}, KernelcFailed, "address is null"},
      {{x, KernelcDTypeF32, 1, &three}, KernelcFailed, "overlaps"},
      {{y, KernelcDTypeF32, 1, &three, NULL, KernelcMemoryCuda, 2},
       KernelcFailed,
       "is on GPU 2"}};
  KernelcArray arrays[] = {{x + 2, KernelcDTypeF32, 1, &three, &backwards},
                           {0}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    arrays[1] = cases[i].y;
    CHECK_FAILS(kernelcLaunch(square, arrays, 2, NULL, sink), cases[i].status,
                cases[i].words);
  }
  arrays[1] = ARRAY(y, KernelcDTypeF32, 3);
  CHECK_FAILS(kernelcLaunch(square, arrays, 1, NULL, sink), KernelcFailed,
              "takes 2 arguments");
  CHECK_FAILS(kernelcLaunch(square, NULL, 2, NULL, sink), KernelcInvalidCall,
              "'arrays' is null");
  CHECK_FAILS(kernelcLaunch(square, arrays, 2,
                            OPTIONS(KernelcLaunchOptions, .threads = 1LL << 32),
                            sink),
              KernelcInvalidCall, "'threads' must be from 0 to 4096");
  CHECK(x[0] == 1 && y[0] == 9 && y[1] == 9 && y[2] == 9);

  CHECK_OK(kernelcLaunch(square, arrays, 2, NULL, NULL));
  CHECK(y[0] == 9 && y[1] == 4 && y[2] == 1);
}

static void testHostThreads(const KernelcExecutable *square) {
  int tasks = 0;
  checkSquares(square, 1, 1,
               OPTIONS(KernelcLaunchOptions, .threads = 3,
                       .parallelFor = runOnThreads, .parallelForData = &tasks));
  CHECK(tasks == 3);
  checkSquares(square, 1, 1,
               OPTIONS(KernelcLaunchOptions, .parallelFor = runOnThreads));
}

static void appendLine(void *bytes, const char *line) {
  append(bytes, line, strlen(line));
  append(bytes, ";", 1);
}

static int64_t readClock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void testReports(const KernelcModule *module) {
  KernelcExecutable *report = create(module, "report", NULL);
  float x[] = {7, 0.5f, -1};
  CHECK_OK(kernelcLaunch(report, &ARRAY(x, KernelcDTypeF32, 1), 1, NULL, NULL));

  Bytes lines = {0}, json = {0};
  KernelcTrace *trace, *partial;
  KernelcLaunchOptions options = {sizeof options, .print = appendLine,
                                  .printData = &lines, .trace = &trace};
  int64_t start = readClock();
  CHECK_OK(
      kernelcLaunch(report, &ARRAY(x, KernelcDTypeF32, 2), 1, &options, NULL));
  int64_t end = readClock();
  CHECK_TEXT(lines.data, "x is 7;x is 0.5;");

  options.trace = &partial;
  CHECK_FAILS(
      kernelcLaunch(report, &ARRAY(x, KernelcDTypeF32, 3), 1, &options, sink),
      KernelcFailed, "kernels.mlir:19:5: assertion failed at grid point (2)");
  CHECK(kernelcTraceGetNumValues(partial) == 6);
  kernelcTraceDestroy(partial);
  CHECK_FAILS(kernelcLaunch(NULL, NULL, 0, &options, sink), KernelcInvalidCall,
              "is null");
  CHECK(!partial);
  kernelcExecutableDestroy(report);

  CHECK(kernelcTraceGetNumValues(trace) == 4 &&
        !kernelcTraceGetValue(trace, 4));
  const KernelcTraceValue *value = kernelcTraceGetValue(trace, 2),
                          *place = kernelcTraceGetValue(trace, 3);
  CHECK_TEXT(value->label, "value");
  CHECK(value->dtype == KernelcDTypeF32 && value->real == 0.5);
  CHECK(value->rank == 1 && value->point[0] == 1);
  CHECK(place->dtype == KernelcDTypeI64 && place->integer == 1 &&
        place->real == 1);
  CHECK(start <= value->time && value->time <= end);

  CHECK(kernelcTraceGetNumSpans(trace) == 2 && !kernelcTraceGetSpan(trace, 2));
  const KernelcTraceSpan *span = kernelcTraceGetSpan(trace, 0);
  if (span->begin == 0)
    span = kernelcTraceGetSpan(trace, 1);
  CHECK(span->grid == 0 && span->begin == 1 && span->end == 2);
  CHECK(span->thread == value->thread);
  CHECK(span->startTime <= value->time && value->time <= span->endTime);

  CHECK_OK(kernelcTraceWriteJson(trace, append, &json, NULL));
  CHECK(strstr(json.data, "\"report\"") && strstr(json.data, "\"place\""));
  kernelcTraceDestroy(trace);
  free(lines.data);
  free(json.data);
}

static void *stopSoon(void *flag) {
  nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  kernelcStopFlagSet(flag);
  return NULL;
}

static void testStopping(const KernelcModule *module,
                         const KernelcExecutable *square) {
  KernelcStopFlag *flag;
  CHECK_OK(kernelcStopFlagCreate(&flag, NULL));
  KernelcLaunchOptions options = {sizeof options, .stop = flag};
  checkSquares(square, 1, 1, &options);

  KernelcExecutable *spin = create(module, "spin", NULL);
  int64_t state = 3;
  KernelcArray array = {&state, KernelcDTypeI64};
  pthread_t stopper;
  CHECK(pthread_create(&stopper, NULL, stopSoon, flag) == 0);
  CHECK_FAILS(kernelcLaunch(spin, &array, 1, &options, sink), KernelcStopped,
              "stopped");
  pthread_join(stopper, NULL);
  kernelcExecutableDestroy(spin);
  kernelcStopFlagDestroy(flag);
}

static void *findInDriver(const char *symbol) {
  void *address =
      dlsym(dlopen(getenv("KERNELC_CUDA_DRIVER"), RTLD_NOW), symbol);
  CHECK(address != NULL);
  return address;
}

/// Calls a function of the CUDA driver, whose parameters have the `types`.
#define CUDA(symbol, types, ...)                                               \
  do {                                                                         \
    int(*function) types;                                                      \
    *(void **)&function = findInDriver(#symbol);                               \
    CHECK(function(__VA_ARGS__) == 0);                                         \
  } while (0)

static void testCallersGpuMemoryAndStream(const KernelcModule *module) {
  enum { kNonBlocking = 1 };
  void *context, *stream, *memory;
  float host[8] = {1, 2, 3, 4};
  CUDA(cuInit, (unsigned), 0);
  CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
  CUDA(cuCtxSetCurrent, (void *), context);
  CUDA(cuStreamCreate, (void **, unsigned), &stream, kNonBlocking);
  CUDA(cuMemAlloc_v2, (void **, size_t), &memory, sizeof host);
  CUDA(cuMemcpyHtoDAsync_v2, (void *, void *, size_t, void *), memory, host,
       sizeof host, stream);

  KernelcExecutable *square = create(module, "square", "cuda");
  KernelcArray arrays[] = {ARRAY(memory, KernelcDTypeF32, 4),
                           ARRAY((float *)memory + 4, KernelcDTypeF32, 4)};
  arrays[0].memory = arrays[1].memory = KernelcMemoryCuda;
  CHECK_OK(kernelcLaunch(square, arrays, 2,
                         OPTIONS(KernelcLaunchOptions, .stream = stream),
                         NULL));
  // The simulator runs only what is waited for, so a kernel on another stream
  // would leave zeros.
  CUDA(cuMemcpyDtoHAsync_v2, (void *, void *, size_t, void *), host, memory,
       sizeof host, stream);
  CUDA(cuStreamSynchronize, (void *), stream);
  CHECK(host[4] == 1 && host[5] == 4 && host[6] == 9 && host[7] == 16);
  kernelcExecutableDestroy(square);
}

typedef struct Shared {
  const KernelcModule *module;
  const KernelcExecutable *square;
} Shared;

static void useSharedHandles(void *data, int32_t thread) {
  const Shared *shared = data;
  KernelcExecutable *own =
      create(shared->module, "square", thread % 2 ? "cpu" : "sim:sm_80");
  checkSquares(own, thread, 1, NULL);
  kernelcExecutableDestroy(own);

  // Each thread gets its own errors and traces.
  char words[64];
  snprintf(words, sizeof words, "but has shape [%d]", thread);
  KernelcArray wrong[] = {ARRAY(words, KernelcDTypeF32, 99),
                          ARRAY(words, KernelcDTypeF32, thread)};
  for (int round = 0; round < 100; ++round) {
    KernelcTrace *trace = NULL;
    checkSquares(shared->square, thread + round, 1 + round % 2,
                 OPTIONS(KernelcLaunchOptions, .threads = round % 3,
                         .trace = round % 5 ? NULL : &trace));
    CHECK(kernelcTraceGetNumSpans(trace) == (round % 5 ? 0 : 40));
    kernelcTraceDestroy(trace);
    CHECK_FAILS(kernelcLaunch(shared->square, wrong, 2, NULL, sink),
                KernelcFailed, words);
  }
}

typedef struct Thief {
  const KernelcExecutable *square;
  KernelcStopFlag *flag;
} Thief;

/// A pool whose waiting thread does other work, as one that steals tasks does.
static void runOtherWork(void *data, int32_t count, KernelcTaskFn task,
                         void *taskData) {
  const Thief *thief = data;
  kernelcStopFlagSet(thief->flag);
  checkSquares(thief->square, 1, 1, NULL);
  runOnThreads(NULL, count, task, taskData);
}

static void testStoppingOneOfTwoOnAThread(const KernelcExecutable *square) {
  Thief thief = {square};
  CHECK_OK(kernelcStopFlagCreate(&thief.flag, NULL));
  KernelcLaunchOptions options = {sizeof options, 2, runOtherWork, &thief,
                                  .stop = thief.flag};
  float x[40] = {0}, y[40];
  KernelcArray arrays[] = {ARRAY(x, KernelcDTypeF32, 40),
                           ARRAY(y, KernelcDTypeF32, 40)};
  CHECK_FAILS(kernelcLaunch(square, arrays, 2, &options, sink), KernelcStopped,
              "stopped");
  kernelcStopFlagDestroy(thief.flag);
}

static int32_t refuseToWrite(void *data, const void *bytes, size_t size) {
  return 28;
}

static void testFailuresLeaveNothing(const KernelcModule *module,
                                     const KernelcExecutable *square) {
  CHECK_FAILS(kernelcModuleSerialize(module, refuseToWrite, NULL, sink),
              KernelcFailed, "failed with 28");
  KernelcTrace *trace = (KernelcTrace *)&trace;
  struct {
    KernelcLaunchOptions known;
    int64_t later;
  } options = {{sizeof options, .trace = &trace}, 1};
  CHECK_FAILS(kernelcLaunch(square, NULL, 0, &options.known, sink),
              KernelcInvalidCall, "does not have");
  CHECK(!trace);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  KernelcModule *module;
  CHECK_OK(kernelcModuleLoad(argv[1], &module, NULL));
  KernelcExecutable *square = create(module, "square", NULL);

  // First, so that the threads also race to start the library.
  runOnThreads(NULL, 16, useSharedHandles, &(Shared){module, square});
  testConstants();
  testModuleFiles(module, argv[2]);
  testSignature(module);
  testNulls(module);
  testOptionsOfOtherVersions(module);
  testRefusedExecutables(module);
  testArrays(square);
  testHostThreads(square);
  testReports(module);
  testStopping(module, square);
  testStoppingOneOfTwoOnAThread(square);
  testFailuresLeaveNothing(module, square);
  testCallersGpuMemoryAndStream(module);

  kernelcExecutableDestroy(square);
  kernelcModuleDestroy(module);
  puts("passed");
  return 0;
}
