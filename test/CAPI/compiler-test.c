//===- compiler-test.c - Tests of kernelc-c/Compiler.h and Ops.h ----------===//
//
// It writes to the current folder.
//
//===----------------------------------------------------------------------===//

#include "Testing.h"

#include <kernelc-c/Compiler.h>
#include <kernelc-c/Ops.h>

#include <fenv.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define IR(text) text, strlen(text)
#define CHECK_NEAR(actual, expected) CHECK(fabs((actual) - (expected)) < 1e-5)

static const char *const kSquare =
    "kernel.func @square(%x: in [N] f32, %y: out [N] f32) {\n"
    "  %N = kernel.size N\n"
    "  kernel.grid (%i in %N parallel) {\n"
    "    %value = kernel.load %x[%i] : !kernel.ref<?xf32>\n"
    "    kernel.trace_value \"value\", %value : f32\n"
    "    %square = arith.mulf %value, %value : f32\n"
    "    kernel.store %square, %y[%i] : !kernel.ref<?xf32>\n"
    "  }\n"
    "}\n";

/// Its programs depend on each other, and the last reads past the end.
static const char *const kShift =
    "kernel.func @shift(%x: inout [N] f32) {\n"
    "  %N = kernel.size N\n"
    "  %one = arith.constant 1 : index\n"
    "  kernel.grid (%i in %N) {\n"
    "    %next = arith.addi %i, %one : index\n"
    "    %value = kernel.load %x[%next] : !kernel.ref<?xf32>\n"
    "    kernel.store %value, %x[%i] : !kernel.ref<?xf32>\n"
    "  }\n"
    "}\n";

static void checkTraces(const KernelcExecutable *square) {
  KernelcTrace *trace;
  checkSquares(square, 5, 1, OPTIONS(KernelcLaunchOptions, .trace = &trace));
  CHECK(kernelcTraceGetNumValues(trace) == 40);
  CHECK(kernelcTraceGetValue(trace, 1)->real == 6);
  kernelcTraceDestroy(trace);
}

static void testCompile(void) {
  KernelcModule *module;
  KernelcExecutable *square;
  CHECK_OK(kernelcCompile(IR(kSquare),
                          OPTIONS(KernelcCompileOptions,
                                  .targets = "cpu,sm_90a", .cpuIsas = "generic",
                                  .flags = KernelcCompileTrace),
                          &module, NULL));
  CHECK_OK(kernelcModuleSave(module, "square.kmod", NULL));
  CHECK_OK(kernelcExecutableCreate(module, NULL, &square, NULL));
  checkTraces(square);
  kernelcExecutableDestroy(square);

  CHECK_OK(kernelcJit(IR(kernelcModuleGetIr(module)),
                      OPTIONS(KernelcJitOptions, .device = "interp"), &square,
                      NULL));
  kernelcModuleDestroy(module);
  checkTraces(square);
  kernelcExecutableDestroy(square);

#ifdef __x86_64__
  const char *foreign = "aarch64";
#else
  const char *foreign = "x86_64";
#endif
  CHECK_OK(kernelcCompile(IR(kSquare),
                          OPTIONS(KernelcCompileOptions, .cpuArch = foreign),
                          &module, NULL));
  CHECK_FAILS(kernelcExecutableCreate(module, NULL, &square, sink),
              KernelcFailed, foreign);
  kernelcModuleDestroy(module);
}

static void testRefusals(void) {
  const struct {
    KernelcCompileOptions options;
    KernelcStatus status;
    const char *words;
  } cases[] = {
      {{.targets = "cpu,tpu"}, KernelcFailed, "unknown target 'tpu'"},
      {{.targets = "cpu,"}, KernelcFailed, "unknown target ''"},
      {{.cpuIsas = "generic,mmx"}, KernelcFailed, "'mmx'"},
      {{.cpuArch = "vax"}, KernelcFailed, "'vax'"},
      {{.targets = "sm_80", .cpuIsas = "avx2"}, KernelcFailed, "not among"},
      {{.flags = 7}, KernelcInvalidCall, "does not have the flags 6"}};
  KernelcModule *module;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    KernelcCompileOptions options = cases[i].options;
    options.structSize = sizeof options;
    CHECK_FAILS(kernelcCompile(IR(kSquare), &options, &module, sink),
                cases[i].status, cases[i].words);
  }
  CHECK_FAILS(kernelcCompile(NULL, 1, NULL, &module, sink), KernelcInvalidCall,
              "kernelcCompile: 'ir' is null");
  CHECK_FAILS(kernelcCompile(NULL, 0, NULL, &module, sink), KernelcFailed,
              "<ir>: error: expected a 'kernel.func'");
  // The size ends the text.
  CHECK_FAILS(
      kernelcCompile(kSquare, 60,
                     OPTIONS(KernelcCompileOptions, .sourceName = "mine.mlir"),
                     &module, sink),
      KernelcFailed, "mine.mlir:2:");
  CHECK(!module);

  KernelcExecutable *executable;
  CHECK_FAILS(kernelcJit(IR(kSquare),
                         OPTIONS(KernelcJitOptions, .kernel = "cube"),
                         &executable, sink),
              KernelcFailed, "there is no kernel 'cube'");
}

static void testRemarksAndInterpreter(void) {
  Log log = {0};
  KernelcDiagnosticHandler diagnostics = {record, &log};
  KernelcModule *module;
  CHECK_OK(kernelcCompile(IR(kShift), NULL, &module, &diagnostics));
  CHECK(log.remarks == 1 && strstr(log.last, "<ir>:4:3: remark: "));
  kernelcModuleDestroy(module);

  KernelcExecutable *shift;
  CHECK_OK(kernelcJit(IR(kShift), NULL, &shift, &diagnostics));
  CHECK(log.remarks == 2);
  // A launch that compiles does not use the diagnostics of the earlier call.
  float x[] = {1, 2, 3, 4};
  KernelcArray array = {x, KernelcDTypeF32, 1, &(int64_t){2}, &(int64_t){2}};
  CHECK_OK(kernelcLaunch(shift, &array, 1, NULL, NULL));
  CHECK(x[0] == 3 && x[2] == 0 && log.remarks == 2 && log.errors == 0);
  kernelcExecutableDestroy(shift);

  CHECK_OK(kernelcJit(IR(kShift),
                      OPTIONS(KernelcJitOptions, .sourceName = "shift.mlir",
                              .device = "interp"),
                      &shift, NULL));
  CHECK_FAILS(kernelcLaunch(shift, &array, 1, NULL, sink), KernelcFailed,
              "shift.mlir:6:14: ");
  kernelcExecutableDestroy(shift);
}

static void testRelativeCacheFolder(void) {
  KernelcExecutable *square;
  CHECK_OK(kernelcJit(IR(kSquare),
                      OPTIONS(KernelcJitOptions, .cacheFolder = "cache"),
                      &square, NULL));
  CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
  checkSquares(square, 0, 2, NULL);
  CHECK(chdir("..") == 0);
  kernelcExecutableDestroy(square);
}

static void compileBesideOthers(void *shared, int32_t thread) {
  // These race to compile the variants that it lacks.
  checkSquares(shared, thread, 2, NULL);
  checkTraces(shared);

  const char *devices[] = {"cpu", "interp", "sim:sm_80"};
  KernelcExecutable *own;
  if (thread % 4 == 3) {
    KernelcModule *module;
    CHECK_OK(kernelcCompile(IR(kSquare), NULL, &module, NULL));
    CHECK_OK(kernelcExecutableCreate(module, NULL, &own, NULL));
    kernelcModuleDestroy(module);
  } else {
    CHECK_OK(kernelcJit(
        IR(kSquare), OPTIONS(KernelcJitOptions, .device = devices[thread % 4]),
        &own, NULL));
  }
  checkSquares(own, thread, 1, NULL);
  kernelcExecutableDestroy(own);

  char name[32];
  snprintf(name, sizeof name, "thread-%d.mlir", thread);
  CHECK_FAILS(kernelcJit(IR("nonsense"),
                         OPTIONS(KernelcJitOptions, .sourceName = name), &own,
                         sink),
              KernelcFailed, name);

  float x[] = {0, logf(thread + 1)}, y[2];
  CHECK_OK(kernelcSoftmax(&ARRAY(x, KernelcDTypeF32, 2),
                          &ARRAY(y, KernelcDTypeF32, 2), NULL, NULL));
  CHECK_NEAR(y[0], 1.0 / (thread + 2));
}

static void testManyThreads(void) {
  KernelcExecutable *square;
  CHECK_OK(kernelcJit(IR(kSquare), NULL, &square, NULL));
  runOnThreads(NULL, 12, compileBesideOthers, square);
  kernelcExecutableDestroy(square);
}

static void testMatmul(void) {
  float a[] = {1, 2, 3, 4}, c[4];
  KernelcArray lhs = ARRAY(a, KernelcDTypeF32, 2, 2), rhs = lhs,
               result = ARRAY(c, KernelcDTypeF32, 2, 2);
  rhs.strides = (int64_t[]){1, 2};
  KernelcTrace *trace;
  CHECK_OK(kernelcMatmul(
      &lhs, &rhs, &result,
      OPTIONS(KernelcOpOptions,
              .launch = OPTIONS(KernelcLaunchOptions, .trace = &trace)),
      NULL));
  CHECK(c[0] == 5 && c[1] == 11 && c[2] == 11 && c[3] == 25);
  CHECK(kernelcTraceGetNumSpans(trace) > 0);
  kernelcTraceDestroy(trace);

  CHECK_FAILS(kernelcMatmul(&lhs, NULL, &result, NULL, sink),
              KernelcInvalidCall, "kernelcMatmul: 'b' is null");
  CHECK_FAILS(
      kernelcMatmul(&lhs, &rhs, &ARRAY(c, KernelcDTypeF32, 4), NULL, sink),
      KernelcFailed, "matmul: argument 'c' must have the shape [2, 2]");
  CHECK_FAILS(kernelcMatmul(&lhs, &rhs, &result,
                            OPTIONS(KernelcOpOptions, .device = "tpu"), sink),
              KernelcFailed, "unknown device 'tpu'");
}

/// Constants are folded under the default modes, whatever the caller's are.
static void testRoundingMode(void) {
  static const char ir[] = "kernel.func @e(%y: out [] f32) { kernel.grid () {\n"
                           "  %one = arith.constant 1.0 : f32\n"
                           "  %e = math.exp %one : f32\n"
                           "  kernel.store %e, %y : !kernel.ref<f32>\n"
                           "} }";
  KernelcExecutable *e;
  fesetround(FE_UPWARD);
  CHECK_OK(kernelcJit(ir, strlen(ir), NULL, &e, NULL));
  CHECK(fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);
  float y = 0;
  CHECK_OK(
      kernelcLaunch(e, &(KernelcArray){&y, KernelcDTypeF32}, 1, NULL, NULL));
  CHECK(y == 0x1.5bf0a8p+1f);
  kernelcExecutableDestroy(e);
}

static void testOverflowingShape(void) {
  float value = 0;
  KernelcArray huge = ARRAY(&value, KernelcDTypeF32, 1LL << 40, 1LL << 40, 4);
  CHECK_FAILS(kernelcSoftmax(&huge, &huge, NULL, sink), KernelcFailed,
              "fewer than 2^63 elements");
}

static void testNorms(const KernelcOpOptions *options) {
  float values[] = {1, 7}, weights[] = {2, 3}, biases[] = {10, 20}, out[2];
  KernelcArray x = ARRAY(values, KernelcDTypeF32, 2),
               y = ARRAY(out, KernelcDTypeF32, 2),
               weight = ARRAY(weights, KernelcDTypeF32, 2),
               bias = ARRAY(biases, KernelcDTypeF32, 2);
  CHECK_OK(kernelcLayerNorm(&x, &weight, &bias, &y, 7, options, NULL));
  CHECK_NEAR(out[0], -3.0 / 4 * 2 + 10);
  CHECK_NEAR(out[1], 3.0 / 4 * 3 + 20);
  CHECK_OK(kernelcRmsNorm(&x, &weight, NULL, &y, 11, options, NULL));
  CHECK_NEAR(out[0], 1.0 / 6 * 2);
  CHECK_NEAR(out[1], 7.0 / 6 * 3);
}

/// Two queries of 2 attend to five keys of 1. Value `j` is 2 to the `j`, so an
/// output tells which keys its query saw.
static void checkAttention(KernelcAttentionOptions attention, double first,
                           double second, double firstLse,
                           const KernelcOpOptions *options) {
  float q[] = {2, 2}, k[] = {1, 1, 1, 1, 1}, v[] = {1, 2, 4, 8, 16};
  float out[2], lse[2];
  attention.structSize = sizeof attention;
  CHECK_OK(kernelcAttention(&ARRAY(q, KernelcDTypeF32, 1, 1, 2, 1),
                            &ARRAY(k, KernelcDTypeF32, 1, 1, 5, 1),
                            &ARRAY(v, KernelcDTypeF32, 1, 1, 5, 1),
                            &ARRAY(out, KernelcDTypeF32, 1, 1, 2, 1),
                            &ARRAY(lse, KernelcDTypeF32, 1, 1, 2), &attention,
                            options, NULL));
  CHECK_NEAR(out[0], first);
  CHECK_NEAR(out[1], second);
  CHECK_NEAR(lse[0], firstLse);
}

static void testAttention(const KernelcOpOptions *options) {
  typedef KernelcAttentionOptions Options;
  const uint64_t causal = KernelcAttentionCausal;
  checkAttention((Options){0}, 6.2, 6.2, 2 + log(5), options);
  checkAttention((Options){.flags = causal, .scale = 3}, 1, 1.5, 6, options);
  checkAttention(
      (Options){.flags = causal | KernelcAttentionLeft, .left = 1, .offset = 3},
      6, 12, 2 + log(2), options);
  checkAttention(
      (Options){.flags = KernelcAttentionLeft | KernelcAttentionRight,
                .left = 1,
                .right = 1,
                .softCap = 4},
      1.5, 7.0 / 3, 4 * tanh(0.5) + log(2), options);
  checkAttention(
      (Options){.flags = KernelcAttentionLeft | KernelcAttentionRight,
                .right = 1},
      1.5, 3, 2 + log(2), options);

  uint8_t allowed[] = {1, 0, 0, 1, 1, 0, 1, 0, 1, 0};
  checkAttention((Options){.flags = causal,
                           .offset = 3,
                           .mask = &ARRAY(allowed, KernelcDTypeBool, 2, 5)},
                 4.5, 5, 2 + log(2), options);
  int32_t qIds[] = {0, 1}, kvIds[] = {0, 0, 1, 1, 1};
  checkAttention((Options){.qSegmentIds = &ARRAY(qIds, KernelcDTypeI32, 1, 2),
                           .kvSegmentIds = &ARRAY(kvIds, KernelcDTypeI32, 1, 5),
                           .sinks = &ARRAY(&(float){2}, KernelcDTypeF32, 1)},
                 1, 7, 2 + log(3), options);
}

int main(void) {
  testManyThreads();
  testCompile();
  testRefusals();
  testRemarksAndInterpreter();
  testRelativeCacheFolder();
  testRoundingMode();
  testOverflowingShape();
  testMatmul();
  // Nothing is compiled for this device, which keeps the test quick.
  KernelcOpOptions interpreted = {sizeof interpreted, "interp"};
  testNorms(&interpreted);
  testAttention(&interpreted);
  puts("passed");
  return 0;
}
