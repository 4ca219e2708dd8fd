//===- Tuning.h - Tuning a kernel that is text ------------------*- C++ -*-===//

#ifndef KERNELC_TOOLS_KERNEL_RUN_TUNING_H
#define KERNELC_TOOLS_KERNEL_RUN_TUNING_H

#include "Options.h"

namespace kernelc {

using CompileFn =
    std::function<Expected<std::unique_ptr<Executable>>(const std::string &ir)>;

/// `ir` with the winning values in place of the numbers that its "// blocks:"
/// line lists. `compile` builds a candidate.
Expected<std::string> findTunedText(const std::string &ir,
                                    const Signature &signature,
                                    std::span<const ArrayView> arrays,
                                    const RunOptions &options,
                                    const CompileFn &compile);

} // namespace kernelc

#endif // KERNELC_TOOLS_KERNEL_RUN_TUNING_H
