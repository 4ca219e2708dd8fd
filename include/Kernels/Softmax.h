//===- Softmax.h - Softmax along the last axis ------------------*- C++ -*-===//

#ifndef KERNELC_KERNELS_SOFTMAX_H
#define KERNELC_KERNELS_SOFTMAX_H

#include "Kernels/Context.h"

namespace kernelc::ops {

/// `x` is f32, f16 or bf16, and `y` has its type and shape.
Status softmax(const ArrayView &x, const ArrayView &y,
               const Context &context = {});

/// `y` is the result of `softmax`, and `dy` its gradient.
Status softmaxBackward(const ArrayView &y, const ArrayView &dy,
                       const ArrayView &dx, const Context &context = {});

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_SOFTMAX_H
