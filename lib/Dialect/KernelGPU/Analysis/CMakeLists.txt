kernelc_add_mlir_library(KernelGPUAnalysis
  Alignment.cpp
  Anchors.cpp
  Banks.cpp
  Effects.cpp
  HostExtents.cpp
  ScalarSlice.cpp
  Windows.cpp
  LINK KernelAnalysis KernelGPUDialect
)
