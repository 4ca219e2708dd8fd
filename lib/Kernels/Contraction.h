//===- Contraction.h - The product behind matmul and its gradients -*- C++
//-*-===//

#ifndef KERNELC_LIB_KERNELS_CONTRACTION_H
#define KERNELC_LIB_KERNELS_CONTRACTION_H

#include "Launcher.h"

namespace kernelc::ops {

/// c[..., M, N] = a[..., M, K] b[..., K, N], for arrays of one rank.
///
/// Along a batch dimension, an extent of 1 in `a` or `b` is broadcast, and one
/// in `c` is summed over. `names` are those of the three arrays in errors.
Status contract(ArrayView a, ArrayView b, ArrayView c,
                const std::array<std::string_view, 3> &names,
                const Launcher &launcher);

} // namespace kernelc::ops

#endif // KERNELC_LIB_KERNELS_CONTRACTION_H
