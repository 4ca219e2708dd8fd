//===- Norms.h - Layer norm and RMS norm ------------------------*- C++ -*-===//
//
// Both work along the last axis. `x`, `y` and their gradients share a shape and
// one of the types f32, f16 and bf16. `weight`, `bias` and their gradients are
// vectors that share any of those types.
//
//===----------------------------------------------------------------------===//

#ifndef KERNELC_KERNELS_NORMS_H
#define KERNELC_KERNELS_NORMS_H

#include "Kernels/Context.h"

namespace kernelc::ops {

inline constexpr double kDefaultNormEps = 1e-5;

/// y = (x - mean) / sqrt(variance + eps) * weight + bias.
Status layerNorm(const ArrayView &x, const ArrayView &weight,
                 const std::optional<ArrayView> &bias, const ArrayView &y,
                 double eps = kDefaultNormEps, const Context &context = {});

/// y = x / sqrt(mean(x²) + eps) * weight + bias.
Status rmsNorm(const ArrayView &x, const ArrayView &weight,
               const std::optional<ArrayView> &bias, const ArrayView &y,
               double eps = kDefaultNormEps, const Context &context = {});

/// The gradients to compute.
struct NormGradients {
  ArrayView dx;
  std::optional<ArrayView> dweight;
  std::optional<ArrayView> dbias;
};

Status layerNormBackward(const ArrayView &x, const ArrayView &weight,
                         const ArrayView &dy, const NormGradients &gradients,
                         double eps = kDefaultNormEps,
                         const Context &context = {});

Status rmsNormBackward(const ArrayView &x, const ArrayView &weight,
                       const ArrayView &dy, const NormGradients &gradients,
                       double eps = kDefaultNormEps,
                       const Context &context = {});

} // namespace kernelc::ops

#endif // KERNELC_KERNELS_NORMS_H
