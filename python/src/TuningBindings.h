//===- TuningBindings.h - The tuner, for Python -----------------*- C++ -*-===//

#ifndef KERNELC_PYTHON_SRC_TUNINGBINDINGS_H
#define KERNELC_PYTHON_SRC_TUNINGBINDINGS_H

#include <nanobind/nanobind.h>

namespace kernelc::python {

void bindTuning(nanobind::module_ &compiler);

} // namespace kernelc::python

#endif // KERNELC_PYTHON_SRC_TUNINGBINDINGS_H
