//===- Inputs.h - From files to the inputs of a kernel ----------*- C++ -*-===//

#ifndef KERNELC_TOOLS_KERNEL_RUN_INPUTS_H
#define KERNELC_TOOLS_KERNEL_RUN_INPUTS_H

#include "Runtime/Signature.h"

namespace kernelc {

/// An array of the right type for each `in` and `inout` parameter. Those of a
/// .npz file go to the parameters of their names. A .npy file, or an array that
/// `np.savez` got without a name, goes to the next parameter that is left.
Expected<std::vector<Array>> readInputs(const Signature &signature,
                                        const std::vector<std::string> &paths);

} // namespace kernelc

#endif // KERNELC_TOOLS_KERNEL_RUN_INPUTS_H
