//===- Testing.h - Checks for the tests in C ----------------------*- C -*-===//

#ifndef KERNELC_TEST_CAPI_TESTING_H
#define KERNELC_TEST_CAPI_TESTING_H

#include <kernelc-c/Runtime.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, "", __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == KernelcOk)
#define CHECK_TEXT(text, expected) CHECK(strcmp(text, expected) == 0)

/// `call` names `sink` as its diagnostics. It must give `status`, and one error
/// that holds `words`.
#define CHECK_FAILS(call, status, words)                                       \
  do {                                                                         \
    Log log = {0};                                                             \
    const KernelcDiagnosticHandler *sink =                                     \
        &(KernelcDiagnosticHandler){record, &log};                             \
    int isRight = (call) == (status) && log.errors == 1;                       \
    check(isRight && strstr(log.last, words), #call, log.last, __FILE__,       \
          __LINE__);                                                           \
  } while (0)

/// A struct of options, with its size and the fields given.
#define OPTIONS(Type, ...) (&(Type){.structSize = sizeof(Type), __VA_ARGS__})

/// A row-major array on the host.
#define ARRAY(pointer, type, ...)                                              \
  ((KernelcArray){pointer, type,                                               \
                  sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),          \
                  (int64_t[]){__VA_ARGS__}})

static inline void check(int holds, const char *what, const char *detail,
                         const char *file, int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, what, detail);
  exit(1);
}

typedef struct Log {
  int errors;
  int remarks;
  char last[1024];
} Log;

static inline void record(void *data, const KernelcDiagnostic *diagnostic) {
  Log *log = data;
  log->errors += diagnostic->severity == KernelcSeverityError;
  log->remarks += diagnostic->severity == KernelcSeverityRemark;
  snprintf(log->last, sizeof log->last, "%s", diagnostic->message);
}

/// Always ends in a 0, which `size` does not count.
typedef struct Bytes {
  char *data;
  size_t size;
} Bytes;

static inline int32_t append(void *data, const void *part, size_t size) {
  Bytes *bytes = data;
  bytes->data = realloc(bytes->data, bytes->size + size + 1);
  memcpy(bytes->data + bytes->size, part, size);
  bytes->size += size;
  bytes->data[bytes->size] = 0;
  return 0;
}

typedef struct Task {
  KernelcTaskFn function;
  void *data;
  int32_t index;
  pthread_t thread;
} Task;

static inline void *runTask(void *data) {
  Task *task = data;
  task->function(task->data, task->index);
  return NULL;
}

/// A `parallelFor` with a thread for each task. It adds their number to
/// `counter`, an int, unless that is null.
static inline void runOnThreads(void *counter, int32_t count,
                                KernelcTaskFn function, void *data) {
  Task *tasks = calloc(count, sizeof(Task));
  for (int32_t i = 0; i < count; ++i) {
    tasks[i] = (Task){function, data, i};
    CHECK(pthread_create(&tasks[i].thread, NULL, runTask, &tasks[i]) == 0);
  }
  for (int32_t i = 0; i < count; ++i)
    pthread_join(tasks[i].thread, NULL);
  free(tasks);
  if (counter)
    *(int *)counter += count;
}

/// Launches a kernel that squares, on every `step`th element from `first` up.
static inline void checkSquares(const KernelcExecutable *square, int first,
                                int64_t step,
                                const KernelcLaunchOptions *options) {
  enum { kCount = 40 };
  float x[kCount * 2], y[kCount] = {0};
  for (int i = 0; i < kCount * 2; ++i)
    x[i] = first + i;
  KernelcArray arrays[] = {ARRAY(x, KernelcDTypeF32, kCount),
                           ARRAY(y, KernelcDTypeF32, kCount)};
  arrays[0].strides = &step;
  CHECK_OK(kernelcLaunch(square, arrays, 2, options, NULL));
  for (int i = 0; i < kCount; ++i)
    CHECK(y[i] == x[i * step] * x[i * step]);
}

#endif // KERNELC_TEST_CAPI_TESTING_H
