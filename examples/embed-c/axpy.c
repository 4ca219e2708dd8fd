// Runs a kernel that the build compiled into this program. It needs no LLVM.

#include "axpy.kmod.h"

#include <kernelc-c/Runtime.h>
#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3}, y[] = {10, 20, 30};
  int64_t shape[] = {3};
  KernelcArray arrays[] = {
      {.data = x, .dtype = KernelcDTypeF32, .rank = 1, .shape = shape},
      {.data = y, .dtype = KernelcDTypeF32, .rank = 1, .shape = shape}};

  // Null asks for the default options, and for errors on standard error.
  KernelcModule *module = NULL;
  KernelcExecutable *axpy = NULL;
  int failed =
      kernelcModuleDeserialize(axpy_kmod, axpy_kmod_size, &module, NULL) ||
      kernelcExecutableCreate(module, NULL, &axpy, NULL) ||
      kernelcLaunch(axpy, arrays, 2, NULL, NULL);
  if (!failed)
    printf("%g %g %g\n", y[0], y[1], y[2]);

  kernelcExecutableDestroy(axpy);
  kernelcModuleDestroy(module);
  return failed;
}
