//===- MaskBindings.h - Plans and snake orders in Python --------*- C++ -*-===//

#ifndef KERNELC_PYTHON_SRC_MASKBINDINGS_H
#define KERNELC_PYTHON_SRC_MASKBINDINGS_H

#include <nanobind/nanobind.h>

namespace kernelc::python {

/// Adds the submodule `masks`.
void bindMasks(nanobind::module_ &parent);

} // namespace kernelc::python

#endif // KERNELC_PYTHON_SRC_MASKBINDINGS_H
