//===- MaskedAccesses.h - A short way round full masks ----------*- C++ -*-===//

#ifndef KERNELC_LIB_TARGET_MASKEDACCESSES_H
#define KERNELC_LIB_TARGET_MASKEDACCESSES_H

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace kernelc {

/// Gives each masked access that is slow on `machine` a twin without a mask,
/// which runs when every lane is on.
void bypassFullMasks(llvm::Function &function,
                     const llvm::TargetMachine &machine);

} // namespace kernelc

#endif // KERNELC_LIB_TARGET_MASKEDACCESSES_H
