//===- Matmul.h - Matrix products -------------------------------*- C++ -*-===//

#ifndef KERNELC_KERNELS_MATMUL_H
#define KERNELC_KERNELS_MATMUL_H

#include "Kernels/Context.h"

namespace kernelc::ops {

/// c = a b, with NumPy's rules for batches and vectors. All three are f32, f16
/// or bf16; or `a` and `b` are i8 and `c` is i32. To transpose an array, swap
/// its last two extents and strides.
Status matmul(const ArrayView &a, const ArrayView &b, const ArrayView &c,
              const Context &context = {});

/// The gradients to compute. Each is summed over the batch dimensions along
/// which its operand was broadcast.
struct MatmulGradients {
  std::optional<ArrayView> da;
  std::optional<ArrayView> db;
};

Status matmulBackward(const ArrayView &a, const ArrayView &b,
                      const ArrayView &dc, const MatmulGradients &gradients,
                      const Context &context = {});

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_MATMUL_H
