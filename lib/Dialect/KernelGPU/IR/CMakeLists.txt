add_library(KernelGPULayouts STATIC
  Fragments.cpp
  Layout.cpp
  Panels.cpp
  Swizzle.cpp
)
target_link_libraries(KernelGPULayouts PUBLIC KernelcMLIR)

kernelc_add_mlir_library(KernelGPUDialect
  HopperOps.cpp
  Ops.cpp
  Types.cpp
  LINK KernelGPULayouts KernelUtils
)
