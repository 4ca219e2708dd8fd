//===- Passes.td - Conversions between dialects ------------*- tablegen -*-===//

#ifndef KERNELC_CONVERSION_PASSES_TD
#define KERNELC_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertKernelToVectorPass : Pass<"convert-kernel-to-vector", "::mlir::ModuleOp"> {
  let summary = "Turn kernels into functions that loop over SIMD vectors";
  let description = [{
    Takes what `kernel-cpu-plan-arena` leaves. Each kernel becomes an entry
    function and each grid a function that runs a range of programs, made of
    `scf`, `arith`, `math`, `vector` and `llvm` ops.

    A fusion becomes a rolled loop nest, so the output does not grow with the
    tiles. In each row a loop without bounds checks runs as far as every access
    is in bounds, and a masked loop does the rest. A dot becomes a
    register-blocked microkernel, and a map runs one element in each lane.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect",
  ];
  let options = [
    Option<"vectorBits", "vector-bits", "unsigned", "256",
           "Width of a vector register">,
    Option<"vectorRegisters", "vector-registers", "unsigned", "16",
           "Number of vector registers">,
    Option<"unitStride", "unit-stride", "bool", "true",
           "The last dimension of every argument is contiguous">,
  ];
}

def ConvertKernelToNVVMPass : Pass<"convert-kernel-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Turn each grid into the function that one GPU thread runs";
  let description = [{
    Takes what `kernel-gpu-insert-barriers` leaves, and gives `scf`, `arith`,
    `math`, `llvm` and `nvvm` ops on scalars. A tile becomes the elements that
    its layout gives the thread. The steps that the host takes for each kernel
    are left in the module attribute `kernel_gpu.launches`.
  }];
  let options = [
    Option<"waitSeconds", "wait-seconds", "int64_t", "0",
           "If positive, a longer wait for a channel traps">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::NVVM::NVVMDialect",
    "::mlir::scf::SCFDialect",
  ];
}

def EmulateNarrowFloatsPass : Pass<"kernel-emulate-narrow-floats"> {
  let summary = "Hold f16 and bf16 in i16, and compute on them in f32";
  let description = [{
    Each operation extends its operands, computes in f32 and rounds its result.
    Conversions round once, to nearest even, and keep subnormals. Afterwards no
    value is a bf16, and none is an f16 outside a hardware conversion, so LLVM
    has no reason to call a support library.
  }];
  let options = [
    Option<"f16Conversions", "f16-conversions", "bool", "false",
           "The target converts between f16 and f32 in hardware">,
    Option<"native", "native", "bool", "false",
           "The target holds, converts, adds and multiplies both types itself: "
           "keep the types, and emulate only the other operations">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
}

def ExpandMathPass : Pass<"kernel-expand-math", "::mlir::ModuleOp"> {
  let summary = "Expand math functions into vector code or C library calls";
  let description = [{
    Leaves only the `arith` and `math` ops that are single LLVM instructions or
    intrinsics. `docs/numerics.md` says which functions become polynomials, and
    how accurate those are.

    Operands are scalars or 1-D vectors. The pass runs after
    `kernel-make-total` and `kernel-emulate-narrow-floats`.
  }];
  let options = [
    Option<"nvptx", "nvptx", "bool", "false",
           "Build `exp` and `exp2` of f32 on NVIDIA's `ex2.approx`">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def ConvertUpstreamToLLVMPass : Pass<"convert-upstream-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Turn `arith`, `cf`, `math`, `ub` and `vector` ops into the LLVM dialect";
  let description = [{
    Applies upstream's patterns for all five dialects in one sweep, without
    folding, which is quicker than a pass for each.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // KERNELC_CONVERSION_PASSES_TD
