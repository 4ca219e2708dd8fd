//===- Ops.h - Calls of the library's ops -----------------------*- C++ -*-===//

#ifndef KERNELC_PYTHON_SRC_OPS_H
#define KERNELC_PYTHON_SRC_OPS_H

#include "Kernels/Op.h"

#include <nanobind/nanobind.h>

namespace kernelc::python {

/// The kernel library, which lives with the compiler.
struct LibraryHandle {
  decltype(&ops::findOp) findOp = nullptr;
  decltype(&ops::inferOutputs) inferOutputs = nullptr;
  decltype(&ops::run) run = nullptr;
};

void bindOps(nanobind::module_ &runtime);

} // namespace kernelc::python

#endif // KERNELC_PYTHON_SRC_OPS_H
