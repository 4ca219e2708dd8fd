# It needs no compiler, and it walks over every element.
add_library(KernelCompare STATIC Compare.cpp)
target_link_libraries(KernelCompare PUBLIC KernelRuntime)
kernelc_optimize(KernelCompare)

kernelc_add_mlir_library(KernelTuning Copies.cpp Search.cpp Tuner.cpp
  Winners.cpp
  LINK KernelCompare KernelCompiler)
