//===- Instructions.h - The instructions of one thread ----------*- C++ -*-===//

#ifndef KERNELC_LIB_CONVERSION_KERNELTONVVM_INSTRUCTIONS_H
#define KERNELC_LIB_CONVERSION_KERNELTONVVM_INSTRUCTIONS_H

#include "Conversion/Common/CodeBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::kernel::gpu {

enum AddressSpace : uint8_t { kGlobalSpace = 1, kSharedSpace = 3 };

bool isShared(Value pointer);

/// Inline PTX, with LLVM's constraints. Returns its results.
Values emitPtx(CodeBuilder &b, TypeRange results, ValueRange operands,
               const std::string &text, std::string constraints,
               bool hasEffects = true);

/// Makes `function` an entry for blocks of exactly `threads`.
void markAsEntry(LLVM::LLVMFuncOp function, int64_t threads);

// These are i32.
Value readThreadId(CodeBuilder &b);
Value readBlockId(CodeBuilder &b);
Value readNumBlocks(CodeBuilder &b);

/// For all threads of the block.
void emitBarrier(CodeBuilder &b);
void emitWarpBarrier(CodeBuilder &b);

/// The i32 `value` of the first lane. ptxas knows that all lanes then agree,
/// and keeps what follows from it in uniform registers.
Value makeUniform(CodeBuilder &b, Value value);

/// `value` of the lane whose number differs in the bits of `laneMask`.
Value shuffleXor(CodeBuilder &b, Value value, int64_t laneMask);

/// `value`, but LLVM cannot tell how it was computed. It is an f32, an f64 or a
/// pointer to global memory.
Value hideOrigin(CodeBuilder &b, Value value);

/// The integer whose bits are `elements`, the first in its low end.
Value packWord(CodeBuilder &b, ArrayRef<Value> elements);
Values unpackWord(CodeBuilder &b, Value word, Type element);

// These move 1 to 16 bytes, aligned to their size. A null predicate is true.

/// Gives zeros where the predicate fails.
Values loadVector(CodeBuilder &b, Value pointer, Type element, int64_t count,
                  Value predicate = {}, bool isConstant = false);
void storeVector(CodeBuilder &b, Value pointer, ArrayRef<Value> elements,
                 Value predicate = {});
/// Writes zeros where the predicate fails.
void emitCopyAsync(CodeBuilder &b, Value target, Value source, int64_t bytes,
                   Value predicate);

// These are relaxed atomics on integers of 16 to 64 bits, and give the old
// bits.
Value loadRelaxed(CodeBuilder &b, Value pointer, Type type);
Value compareAndSwap(CodeBuilder &b, Value pointer, Value expected,
                     Value desired);

/// The threads that can reach `pointer`, as LLVM names them.
StringRef getScope(Value pointer);

void emitCommit(CodeBuilder &b);
void emitWait(CodeBuilder &b, unsigned pending);

/// One word of each of 1, 2 or 4 matrices.
Values loadMatrices(CodeBuilder &b, Value pointer, unsigned count,
                    bool isTransposed);

/// The word of the nearest TF32. Left to itself, `mma` would truncate.
Value roundToTf32(CodeBuilder &b, Value value);

struct MmaOperand {
  Values words;
  bool isUnsigned;
};

/// Adds the product of two fragments of `element` to the four `sums`.
Values emitMma(CodeBuilder &b, Type element, const MmaOperand &lhs,
               const MmaOperand &rhs, ArrayRef<Value> sums);

} // namespace mlir::kernel::gpu

#endif // KERNELC_LIB_CONVERSION_KERNELTONVVM_INSTRUCTIONS_H
