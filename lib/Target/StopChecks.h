//===- StopChecks.h - Letting long loops be stopped -------------*- C++ -*-===//

#ifndef KERNELC_LIB_TARGET_STOPCHECKS_H
#define KERNELC_LIB_TARGET_STOPCHECKS_H

namespace llvm {
class Function;
} // namespace llvm

namespace kernelc {

/// Makes `function` return soon after the flag of its first argument, an
/// `abi::Worker`, is set. Loops that are sure to be short, as those
/// over a tile are, stay as they were.
void insertStopChecks(llvm::Function &function);

} // namespace kernelc

#endif // KERNELC_LIB_TARGET_STOPCHECKS_H
