# The parts that need no compiler, and that walk over every element.
add_library(KernelRunSupport STATIC Arrays.cpp Options.cpp Timing.cpp)
target_link_libraries(KernelRunSupport PUBLIC KernelRuntime)
kernelc_optimize(KernelRunSupport)

kernelc_add_mlir_tool(kernel-run kernel-run.cpp Tuning.cpp
  LINK KernelCompiler KernelInterpreter KernelRunSupport KernelTuning)
